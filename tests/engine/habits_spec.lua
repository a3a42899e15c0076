local cl = require "clengine"
local support = require "support"

local ctx = cl.context()
local LONG_NAME = ("k"):rep(300)
local program = ctx:program([[
  typedef struct { float x; int y; } Mixed;
  typedef struct { char tag; Mixed inner[2]; } Outer;
  kernel void first(Outer outer, global float *out) { out[0] = outer.inner[1].x; }
  kernel void ]] .. LONG_NAME .. [[() {}
  kernel void roomy(global float *out) {
    float own[100000];
    for (int i = 0; i < 100000; i++) own[i] = i + get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = own[(int)out[get_global_id(0)] + 5];
  }]])

local function refuses(part, action, ...)
  local arguments = table.pack(...)
  support.assert_raises(function()
    action(table.unpack(arguments, 1, arguments.n))
  end, part)
end

describe("a habit from elsewhere", function()
  it("gets the type that NumPy's name means", function()
    refuses("did you mean 'double'", cl.array, "float64", 1)
    refuses("NumPy's type of that name is uchar", cl.array, "uint8", { 1, 2, 3 })
  end)

  it("is pointed to enqueue, and told that queues have no options", function()
    refuses("kernel:enqueue", program:kernel "first", 1)
    refuses("every queue is in order", ctx.queue, ctx, { out_of_order = true })
  end)

  it("can walk an array with pairs", function()
    local seen = {}
    for position, value in pairs(cl.array("int", { 7, 8 })) do
      seen[position] = value
    end
    assert.are.same({ 7, 8 }, seen)
  end)

  it("finds coroutines as in the stock interpreter", function()
    local code = [[
      local function depth(n) return n == 0 and 0 or 1 + coroutine.wrap(depth)(n - 1) end
      local step = coroutine.wrap(function(...)
        local _ <close> = setmetatable({}, { __close = function() error("closing", 0) end })
        print(coroutine.yield(...))
        error {}
      end)
      print(depth(150), step(1, nil, 3))
      print(pcall(function() step(4, 5) end))
      print(pcall(function() step() end))
      print(coroutine.resume(coroutine.create(error), "why"))
      print(coroutine.resume(coroutine.running()))]]
    assert.are.same(support.run { "lua5.4", "-e", code }, support.clengine { "-e", code })
  end)
end)

describe("a struct that the source declares by itself", function()
  local function outer(...)
    return cl.struct("Outer", { { "tag", "char" }, { "inner", cl.struct("Mixed", { ... }), 2 } })
  end

  it("takes only one with the same fields", function()
    local first, out = program:kernel "first", ctx:buffer("float", 1)
    for _, wrong in ipairs { outer({ "y", "int" }, { "x", "float" }), outer({ "x", "int" }, { "y", "int" }) } do
      refuses("names, types and order must agree", first.set, first, 1, wrong {})
    end
    first:enqueue(1, outer({ "x", "float" }, { "y", "int" }) { inner = { {}, { x = 1.5 } } }, out)
    assert.are.equal(1.5, out:read()[1])
  end)
end)

describe("a typed value", function()
  it("is checked against its typedef in silence", function()
    local result = support.clengine {
      "-e",
      [[
      local cl = require "clengine"
      local kernel = cl.context():program("typedef struct { float x; } One; kernel void k(One one) {}"):kernel "k"
      kernel:set(1, cl.struct("One", { { "x", "float" } }) { x = 1 })]],
    }
    assert.are.same({ status = 0, output = "", errors = "" }, result)
  end)
end)

describe("what would abort PoCL", function()
  it("is refused, for a very long kernel name", function()
    refuses("the limit is 200", program.kernel, program, LONG_NAME)
  end)

  it("has room, for large private arrays around a barrier", function()
    if not support.is_pocl() then return pending "the stack is PoCL's" end
    local out = ctx:buffer("float", 256)
    program:kernel("roomy"):enqueue(256, out)
    assert.are.equal(260, out:read()[256])
  end)
end)
