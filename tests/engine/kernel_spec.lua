local cl = require "clengine"
local fixture = require "engine.fixture"
local tiles = require "clengine.tiles"
local holds, raises, refuses, sequence = fixture.holds, fixture.raises, fixture.refuses, fixture.sequence

local ctx, program = fixture.open()

describe("a kernel's arguments", function()
  it("are set by position or name, and stay set", function()
    local saxpy, x, y = program:kernel "saxpy", ctx:buffer("float", { 1, 2, 3 }), ctx:buffer("float", 3)
    saxpy:enqueue(#x, 2, x, y)
    saxpy:set({ a = 0.5 }):enqueue { global = { 3 } }
    saxpy:set(1, 100):set("y", y):enqueue { 3 }
    holds({ 102.5, 205, 307.5 }, y)
  end)

  it("are converted from the signature", function()
    local sum, longs, triples = ctx:buffer("float", 1), ctx:buffer("long", 8), ctx:buffer("float3", 3)
    local add = program:kernel "add"
    add:enqueue(1, sum, 3, 2.5)
    holds({ 5.5 }, sum)
    add:enqueue(1, sum, math.huge, cl.value("float", 1))
    holds({ math.huge }, sum)
    local extremes = { -128, 255, -32768, 65535, -(1 << 31), (1 << 32) - 1, math.mininteger, -1 }
    program:kernel("integers"):enqueue(1, longs, table.unpack(extremes))
    holds(extremes, longs)
    program:kernel("vectors"):enqueue(1, triples, { 1, 2, 3 }, { 4, 5.0 }, 6)
    holds({ { 0, 0, 0 }, { 1, 2, 3 }, { 4, 5, 6 } }, triples)
  end)

  it("are refused with the kernel, the parameter and the type", function()
    local integers = program:kernel "integers"
    refuses({ "kernel:set: kernel 'integers', parameter 6 'i' (int)", "got 2.5" }, integers, "set", "i", 2.5)
    refuses({ "'uc' (uchar)", "0 to 255", "got 256" }, integers, "set", "uc", 256)
    refuses({ "'ui' (uint)", "got -1" }, integers, "set", "ui", -1)
    refuses("'out' (long*): expected a buffer, got 5", integers, "set", "out", 5)
    refuses("expected a buffer, got nil", integers, "set", "out")
    refuses("a host array; upload it", integers, "set", "out", cl.array("long", 8))
    refuses("expected long elements, got ulong", integers, "set", "out", ctx:buffer("ulong", 8))
    refuses("belongs to another context", integers, "set", "out", cl.context():buffer("long", 8))
    refuses("expected int, got a buffer", integers, "set", "i", ctx:buffer("int", 1))
    refuses("expected int, got float", integers, "set", "i", cl.value("float", 1))
    refuses('got the string "1"', integers, "set", "i", "1")
    refuses(
      "expected a table of 3 float values, got a table of 4",
      program:kernel "vectors",
      "set",
      "a",
      sequence(4)
    )
  end)

  it("must be named rightly, and all be there", function()
    local saxpy, x = program:kernel "saxpy", ctx:buffer("float", 1)
    refuses("unknown parameter 'A'; did you mean 'a'?", saxpy, "set", { A = 1 })
    refuses("unknown parameter 'scale'; expected one of a, x, y", saxpy, "set", "scale", 1)
    refuses("a position from 1 to 3, got 0", saxpy, "set", 0, 1)
    refuses("expected a name and a value", saxpy, "set", 2, x, x)
    refuses("expected 3 arguments after the range, or none; got 2", saxpy, "enqueue", 1, 2, x)
    refuses("parameter 3 'y' (float*): the argument is not set", saxpy:set { a = 1, x = x }, "enqueue", 1)
    saxpy:set("y", ctx:buffer("float", 1))
    x:close()
    refuses("parameter 2 'x' (float*): the buffer is closed", saxpy, "enqueue", 1)
  end)

  it("keep their value when a new one is refused", function()
    local sum = ctx:buffer("float", 1)
    local add = program:kernel("add"):set { sum = sum, a = 1, b = 2 }
    refuses("expected float", add, "set", "a", "x")
    refuses("expected a buffer", add, "set", "sum", 0)
    add:enqueue(1)
    holds({ 3 }, sum)
  end)

  it("never guess a typedef", function()
    local typedefs, out = program:kernel "typedefs", ctx:buffer("float", 1)
    refuses("'a' (real): expected cl.value(type, value)", typedefs, "set", "a", 1.5)
    for name, wrong in pairs {
      a = cl.value("double", 1),
      c = cl.value("double", 1),
      [2] = cl.value("int", 1),
      b = cl.value("int4", sequence(4)),
    } do
      refuses("which is not what the program declares", typedefs, "set", name, wrong)
    end
    refuses("declares lookup to be", program:kernel "lookup_by_typedef", "set", 1, cl.value("int2", { 1, 2 }))
    typedefs:enqueue(1, out, cl.value("float", 1.5), cl.value("float4", sequence(4)), cl.value("long", 10))
    holds({ 15.5 }, out)
  end)

  it("may be a null pointer, but only by name", function()
    local pick = ctx
      :program([[
      kernel void pick(global int *out, global const int *first, constant int *second, int last) {
        *out = first ? *first : second ? *second : last;
      }]])
      :kernel "pick"
    local out, first, second = ctx:buffer("int", 1), ctx:buffer("int", { 5 }), ctx:buffer("int", { 6 })
    for _, case in ipairs {
      { 5, first, second },
      { 6, cl.null, second },
      { 7, cl.null, cl.null },
      { 5, first, cl.null },
    } do
      pick:launch(1, out, case[2], case[3], 7)
      holds({ case[1] }, out)
    end
    first:close()
    pick:set("first", cl.null):launch(1)
    holds({ 7 }, out)
    refuses("'first' (int*): expected a buffer, got nil", pick, "launch", 1, out, nil, second, 7)
    refuses("expected int, got cl.null", pick, "set", "last", cl.null)
    refuses(
      "expected cl.local_memory(type, count), got cl.null",
      program:kernel "sum_groups",
      "set",
      2,
      cl.null
    )
    assert.are.same({ "null", "null pointer" }, { cl.kind(cl.null), tostring(cl.null) })
  end)

  it("respect what kernels may do with a buffer", function()
    local saxpy = program:kernel "saxpy"
    local input, output =
      ctx:buffer("float", 1, { access = "read" }), ctx:buffer("float", 1, { access = "write" })
    saxpy:set { x = input, y = output }
    refuses("read-only for kernels", saxpy, "set", "y", input)
    refuses("write-only for kernels", saxpy, "set", "x", output)
  end)

  it("may be constant or local memory, within the device's limits", function()
    local sum, sums, device = program:kernel "sum_groups", ctx:buffer("int", 2), ctx.device
    sum:enqueue({ global = 8, group = 4 }, ctx:buffer("int", sequence(8)), cl.local_memory("int", 4), sums)
    holds({ 10, 26 }, sums)
    local constant_limit, local_limit = device.constant_memory, device.local_memory
    refuses(
      { constant_limit + 4 .. " bytes", constant_limit .. " of constant" },
      sum,
      "set",
      1,
      ctx:buffer("int", constant_limit // 4 + 1)
    )
    refuses(
      { local_limit + 4 .. " bytes", local_limit .. " of local" },
      sum,
      "set",
      2,
      cl.local_memory("int", local_limit // 4 + 1)
    )
    refuses("expected cl.local_memory(type, count), got 4", sum, "set", 2, 4)
    refuses("expected local memory of int, got float", sum, "set", 2, cl.local_memory("float", 4))
    local all = cl.local_memory("int", local_limit // 4)
    refuses(
      { 2 * local_limit .. " bytes of local memory", "has " .. local_limit },
      program:kernel "two_locals",
      "enqueue",
      1,
      all,
      all
    )
  end)

  it("print readably", function()
    assert.are.equal("float2 value {1, 2.5}", tostring(cl.value("float2", { 1, 2.5 })))
    assert.are.equal("float2", cl.value("float2", { 1, 2.5 }).type)
    assert.are.equal("local memory of 4 int", tostring(cl.local_memory("int", 4)))
  end)
end)

describe("a launch", function()
  it("covers a range of three dimensions from its offset", function()
    local counts, expected = ctx:buffer("uint", 4 * 3 * 3), {}
    program
      :kernel("count")
      :enqueue({ global = { 2, 2, 1 }, offset = { 1, 0, 2 }, group = { 1, 1, 1 } }, counts, 4, 3)
    for i = 0, #counts - 1 do
      expected[i + 1] = (i % 4 == 1 or i % 4 == 2) and i // 4 % 3 < 2 and i // 12 == 2 and 1 or 0
    end
    holds(expected, counts)
  end)

  it("covers each point once in tiles, whoever chooses the groups", function()
    local counts = ctx:buffer("uint", 7 * 5)
    local count = program:kernel("count"):set { counts, 7, 5 }
    for tile in tiles.cover(7, 5, 3) do
      count:enqueue(tile)
    end
    count:enqueue { global = { 7, 5 }, group = 0 }
    holds(cl.array("uint", #counts):fill(2):totable(), counts)
    assert.is_nil(tiles.cover(0, 5, 3)())
    raises("tiles.cover: side: expected a positive integer, got 0", tiles.cover, 1, 1, 0)
    raises("tiles.cover: width: expected an integer, 0 or more, got 1.5", tiles.cover, 1.5, 1, 1)
  end)

  it("uses a required group, and refuses another", function()
    local fixed, size = program:kernel "fixed_group", ctx:buffer("int", 1)
    fixed:enqueue({ 8, 2 }, size)
    holds({ 42 }, size)
    assert.are.same({ 4, 2, 1 }, fixed.required_group)
    refuses(
      "the work-group is 2x2x1, and the kernel requires 4x2x1",
      fixed,
      "enqueue",
      { global = { 8, 2 }, group = { 2, 2 } }
    )
  end)

  it("keeps default groups modest on a CPU, so that a barrier does not overflow the stack", function()
    if ctx.device.type ~= "cpu" then return pending "needs a CPU device" end
    local out = ctx:buffer("int", 3)
    program:kernel("hoard"):enqueue(1 << 16, out)
    assert.is_true(out:read()[1] >= 1 and out:read()[1] <= 256)
  end)

  it("explains a range that cannot run", function()
    local add = program:kernel("add"):set { ctx:buffer("float", 1), 1, 2 }
    local side = ctx.device.max_group_sizes[1]
    for message, range in pairs {
      ["kernel 'add': global size 1000 is not a multiple of work-group size 64"] = {
        global = 1000,
        group = 64,
      },
      [("%d items is more than this kernel's limit of %d"):format(2 * side, add.max_group)] = {
        global = { side, 2 },
        group = { side, 2 },
      },
      ["outside the device's range of 1 to " .. side] = { global = 2 * side, group = 2 * side },
      ["'group' has 1 dimensions and 'global' has 2"] = { global = { 2, 2 }, group = 2 },
      ["'offset' has 2 dimensions and 'global' has 1"] = { global = 2, offset = { 0, 0 } },
      ["more work-items than can be counted"] = { 1 << 40, 1 << 40 },
      ["work-groups are more than the limit"] = 1 << 50,
      ["for a launch without a group"] = { global = (1 << 61) - 1, group = 0 },
      ["expected one to three sizes, got a table of 4"] = { 1, 1, 1, 1 },
      ["expected a whole number, 0 or more, got -1"] = -1,
      ["expected a whole number, 0 or more, got 2.5"] = 2.5,
      ["'global' is missing"] = { group = 1 },
      ["the sizes go in global"] = { 8, group = 4 },
      ["did you mean 'global'?"] = { gobal = 1 },
      ["range: expected a number or"] = "8",
    } do
      refuses(message, add, "enqueue", range)
    end
  end)

  it("survives a division by zero, and lets printf reach standard output", function()
    local code = [[program:kernel("divide"):enqueue(1, ctx:buffer("int", { 1, 0 }))
      program:kernel("greet"):enqueue(1, 42):wait()]]
    assert.are.equal("hello 42\n", fixture.output_of(code))
  end)
end)

describe("a kernel", function()
  it("keeps what it loaded before a barrier, when the memory changes after it", function()
    local reverse = ctx:program [[kernel void reverse(global uint *output) {
      local uint shared[4];
      const size_t item = get_local_id(0);
      shared[item] = item;
      barrier(CLK_LOCAL_MEM_FENCE);
      const uint kept = shared[3 - item];
      barrier(CLK_LOCAL_MEM_FENCE);
      shared[item] = 100;
      barrier(CLK_LOCAL_MEM_FENCE);
      output[item] = kept + shared[item / 2];
    }]]
    local output = ctx:buffer("uint", 4)
    reverse:kernel("reverse"):launch({ global = 4, group = 4 }, output)
    holds({ 103, 102, 101, 100 }, output)
  end)

  it("describes itself", function()
    local sum = program:kernel "sum_groups"
    assert.are.equal("kernel sum_groups(int* values, int* scratch, int* sums)", tostring(sum))
    assert.are.same({
      { name = "values", type = "int*", kind = "constant" },
      { name = "scratch", type = "int*", kind = "local" },
      { name = "sums", type = "int*", kind = "global" },
    }, sum.parameters)
    assert.are.same({ "sum_groups", 0 }, { sum.name, sum.local_memory })
    assert.is_true(
      sum.group_multiple >= 1 and sum.max_group >= sum.group_multiple and sum.private_memory >= 0
    )
    assert.is_nil(sum.required_group)
  end)
end)
