local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local fixture = require "algorithms.fixture"
local maths = require "support.maths"
local support = require "support"
local testing = require "clengine.testing"

describe("algorithms.map", function()
  fixture.each(it, "carries every value", { native = "half double", gpu = "ulong" }, function(ctx, type)
    for _, count in ipairs(fixture.LENGTHS) do
      local x, y = fixture.values(type, count), fixture.values(type, count)
      local target = ctx:buffer(type, y)
      assert.are.equal(
        target,
        algorithms.map(target, "i % 3 ? x : y", { x = ctx:buffer(type, x), y = target })
      )
      fixture.assert_holds(
        fixture.list(count, function(i)
          return (i - 1) % 3 ~= 0 and x[i] or y[i]
        end),
        target
      )
    end
  end)

  it("gives plain numbers the buffers' kind of type", function()
    local ctx <close> = fixture.context()
    local floats = algorithms.map("float", "x + 1 / n", { x = ctx:buffer("float", { 1, 2 }), n = 4 })
    fixture.assert_holds({ 1.25, 2.25 }, floats)
    local inputs =
      { x = ctx:buffer("uint", { 3, 9 }), cap = 5, big = 1 << 40, on = true, bit = cl.value("uchar", 1) }
    fixture.assert_holds(
      { 4, 6 },
      algorithms.map("uint", "min(x, cap) * (big >> 40) * on + sizeof(bit)", inputs)
    )
    fixture.assert_holds({ 0.1, 0.1 }, algorithms.map(ctx:buffer("double", 2), "a", { a = 0.1 }))
  end)

  it("takes vectors, structs, comments and the names of its own macros", function()
    local ctx <close> = fixture.context()
    local Body = cl.struct("Body", { { "position", "float2" }, { "mass", "float" } })
    local bodies = ctx:buffer(Body, { { position = { 1, 2 }, mass = 3 } })
    local moments = algorithms.map("float2", "at.position * at.mass // a moment; (\r\n + WIDTH + step", {
      at = bodies,
      WIDTH = cl.value("float2", { 10, 20 }),
      step = 0.5,
    })
    assert.are.same({ { 13.5, 26.5 } }, moments:read():totable())
  end)

  it("keeps OpenCL's bounds and special values in the functions that it inlines", function()
    local ctx <close> = fixture.context()
    local xs, ys = maths.arguments()
    local inputs = { x = ctx:buffer(xs), y = ctx:buffer(ys) }
    for _, entry in ipairs(maths.FUNCTIONS) do
      local results = algorithms.map("float", ("%s(%s)"):format(entry.name, entry.parameters), inputs)
      maths.assert_accurate(entry, xs, ys, results:read())
    end
  end)

  it("leaves those functions their other types, and their names free", function()
    local ctx <close> = fixture.context()
    if not ctx.device.double then return pending "the device has no double precision" end
    local inputs = { x = ctx:buffer("float", { 1, 2 }), cos = 0.0 }
    local source = "exp((double)x) + sizeof(log((float2)x)) + (sin(x) > 0) + cos"
    local expected = { math.exp(1) + 9, math.exp(2) + 9 }
    testing.assert_close(algorithms.map("double", source, inputs), expected, 1e-14)
  end)

  it("gives a whole power exactly, where a float holds it", function()
    if not support.is_pocl() then return pending "OpenCL does not promise it" end
    local ctx <close> = fixture.context()
    local bases, exponents, powers = {}, {}, {}
    for base = -4096, 4096 do
      for exponent = 1, 24 do
        local at, power = #powers + 1, base ^ exponent
        if math.abs(power) > 1 << 24 then break end
        bases[at], exponents[at], powers[at] = base, exponent, power
      end
    end
    local inputs = { x = ctx:buffer("float", bases), y = ctx:buffer("float", exponents) }
    fixture.assert_holds(powers, algorithms.map("float", "pow(x, y)", inputs))
  end)

  it("shows the user's own text, and changes nothing", function()
    local ctx <close> = fixture.context()
    local x = ctx:buffer("float", { 1, 2 })
    for source, expected in pairs {
      ["2 * x\n\t+ z"] = "'z' (the names are x, i), in the expression\n    2 * x\n    \t+ z\n    \t  ^",
      ["x *"] = "expected expression at the end, in the expression\n    x *",
      ["sin(x, x)"] = "'sin', in the expression\n    sin(x, x)\n    ^",
      ["(float2)(x, x)"] = "incompatible result type 'float'",
      ["sin(x"] = "'(' is not closed, in the expression\n    sin(x",
      ["x) + (x"] = "unexpected ')'",
      ["0,5 * x"] = "unexpected ','",
      ["x;"] = "unexpected ';'",
      ["x /* twice"] = "a comment is not closed",
      [" "] = "there is nothing to compute",
    } do
      local message = support.assert_raises(function()
        algorithms.map(x, source, { x = x })
      end, "map_spec.lua", "algorithms.map: ", expected)
      assert.is_nil(message:find "kernels/" or message:find "user_" or message:find "_cl_", message)
    end
    fixture.assert_holds({ 1, 2 }, x)
  end)

  it("names a wrong input", function()
    local ctx <close> = fixture.context()
    local x = ctx:buffer("float", 2)
    for expected, inputs in pairs {
      ["unequal lengths: 2 for the target and 5 for y"] = { x = x, y = ctx:buffer("float", 5) },
      ["x: expected a buffer, a number, a boolean or a cl.value, got an array"] = { x = x:read() },
      ["names as the inputs' keys"] = { x },
      ["x: expected float"] = { x = 1e300 },
      ["the name 'local' is a word of OpenCL C"] = { a = 1, ["local"] = 1, x = x },
      ['view("half")'] = { x = ctx:buffer("half2", 2) },
    } do
      support.assert_raises(function()
        algorithms.map(x, "x", inputs)
      end, expected)
    end
    support.assert_raises(function()
      algorithms.map("float", "i")
    end, "the length is unknown")
  end)
end)

describe("algorithms.compact", function()
  fixture.each(
    it,
    "keeps what meets a condition",
    { native = "uchar half", gpu = "float" },
    function(ctx, type)
      for _, count in ipairs(fixture.LENGTHS) do
        local values, kept = fixture.values(type, count), {}
        for i, value in ipairs(values) do
          local is_above = value > 1 or (type == "ulong" and value < 0)
          kept[#kept + 1] = (is_above or (i - 1) % 5 == 4) and value or nil
        end
        fixture.assert_holds(
          kept,
          algorithms.compact(ctx:buffer(type, values), "x > least || i % 5 == 4", { least = 1 })
        )
      end
    end
  )

  it("takes flags, for elements of any type", function()
    local ctx <close> = fixture.context()
    local count = 70001
    local points = ctx:buffer(
      "int3",
      fixture.list(count, function(i)
        return { i, -i, 7 }
      end)
    )
    local flags = ctx:buffer("uchar", count)
    assert.are.equal(0, #algorithms.compact(points, flags))
    flags:fill(2, { first = count })
    assert.are.same({ { count, -count, 7 } }, algorithms.compact(points, flags):read():totable())
    flags:fill(1)
    assert.is_true(points:read():tostring() == algorithms.compact(points, flags):read():tostring())
    support.assert_raises(function()
      algorithms.compact(points, ctx:buffer("int", 2))
    end, "unequal lengths: 70001 for the buffer and 2 for flags")
    support.assert_raises(function()
      algorithms.compact(points, print)
    end, 'a condition such as "x > 0"')
  end)
end)
