local algorithms = require "clengine.algorithms"
local fixture = require "algorithms.fixture"
local support = require "support"

local INFINITY = math.huge

-- Lua compares integers with floats exactly.
local function count_in(values, edges)
  local counts = fixture.list(#edges - 1, function()
    return 0
  end)
  for _, value in ipairs(values) do
    if value >= edges[1] and value <= edges[#edges] then
      local low, high = 1, #counts
      while low < high do
        local middle = (low + high + 1) // 2
        low, high = edges[middle] <= value and middle or low, edges[middle] <= value and high or middle - 1
      end
      counts[low] = counts[low] + 1
    end
  end
  return counts
end

describe("algorithms.histogram", function()
  fixture.each(
    it,
    "counts what lies between its edges",
    { native = "char long half float", gpu = "short" },
    function(ctx, type)
      if type == "ulong" then return end
      for _, count in ipairs { 0, 1, 17, 40001 } do
        local values = fixture.values(type, count)
        for i = 2, count, 2 do
          values[i] = fixture.FLOATS[type] and math.random(0, 100) / 10 or math.random(0, 100)
        end
        local buffer = ctx:buffer(type, values)
        values = buffer:read():totable()
        for _, options in ipairs {
          { bins = 100, low = 0, high = 10 },
          { bins = 5000, low = -300.5, high = 70000 },
          { bins = 7, low = -1e308, high = 1e308 },
          { bins = 3, low = 0.25, high = 0.5 },
          { bins = 2, low = 1, high = 1 },
          { bins = 2, low = 1e300, high = 1e301 },
          { edges = { -INFINITY, -1e39, -1, 0, 0, 1e-50, 2.5, 1e5, INFINITY } },
        } do
          local counts, edges = algorithms.histogram(buffer, options)
          fixture.assert_holds(count_in(values, edges), counts)
        end
      end
    end
  )

  it("spans the finite values by default", function()
    local ctx <close> = fixture.context()
    local counts, edges =
      algorithms.histogram(ctx:buffer("float", { 0 / 0, 1, 2, 2.5, 5, -INFINITY, INFINITY }), { bins = 4 })
    assert.are.same({ { 1, 2, 0, 1 }, { 1, 2, 3, 4, 5 } }, { counts:totable(), edges })
    counts, edges = algorithms.histogram(ctx:buffer("float", { 0 / 0 }), { bins = 1 })
    assert.are.same({ { 0 }, { 0, 0 } }, { counts:totable(), edges })
    assert.are.equal(10, #algorithms.histogram(ctx:buffer("float", 0)))
  end)

  for _, device in ipairs { "native", "gpu" } do
    it("counts a sample from all over the buffer, on " .. device, function()
      local ctx <close> = fixture.context(device)
      local buffer = ctx:buffer(
        "short",
        fixture.list(64000, function(i)
          return (i - 1) // 16000
        end)
      )
      for sample, each in pairs { [1600] = 400, [1615] = 400, [64000] = 16000 } do
        local counts = algorithms.histogram(buffer, { bins = 4, low = 0, high = 4, sample = sample })
        assert.are.same({ each, each, each, each }, counts:totable())
      end
    end)
  end

  it("carries a count beyond 32 bits", function()
    local ctx <close> = fixture.context()
    local program = ctx:program(
      '#include "clengine/algorithms/statistics.cl"\nkernel void add(global long *n) { cle_add_to(n, 3000000000u); }',
      { defines = { CLE_ELEMENT = "uchar", CLE_VALUE = "uchar" } }
    )
    local total = ctx:buffer("long", 1)
    program:kernel("add"):launch(5, total)
    assert.are.equal(15000000000, total:read()[1])
  end)

  it("tells neighbouring 64-bit integers apart", function()
    local ctx <close> = fixture.context()
    local third = 0x5555555555555555
    local buffer = ctx:buffer("ulong", { 0, third - 1, third, 2 * third - 1, 2 * third, -2, -1 })
    local counts, edges = algorithms.histogram(buffer, { bins = 3, low = 0, high = -1 })
    assert.are.same({ { 2, 2, 3 }, { 0, third, 2 * third, -1 } }, { counts:totable(), edges })
    assert.are.same({ 3, 4 }, algorithms.histogram(buffer, { bins = 2, low = 0, high = 2 ^ 64 }):totable())
    assert.are.same({ 0, 1, 1 }, algorithms.histogram(buffer, { edges = { -4, -3, -1, -1 } }):totable())
    assert.are.same({ 0, 1 }, algorithms.histogram(buffer, { edges = { -9.5, -0.5, 0.5 } }):totable())
  end)

  it("names what is wrong", function()
    local ctx <close> = fixture.context()
    for expected, options in pairs {
      ["bins: expected a whole number from 1 to 1048576, got 0"] = { bins = 0 },
      ["sample: expected a whole number from 16, got 15"] = { sample = 15 },
      ["got 2.5"] = { bins = 2.5 },
      ["got 1099511627776"] = { bins = 1 << 40 },
      ["high: expected a finite number, got inf"] = { high = INFINITY },
      ["low is 2, above high, which is 1"] = { low = 2, high = 1 },
      ["but 1 follows 2"] = { edges = { 0, 2, 1 } },
      ["edges: expected 2 to"] = { edges = { 0 } },
      ["give either edges"] = { edges = { 0, 1 }, bins = 1 },
    } do
      support.assert_raises(function()
        algorithms.histogram(ctx:buffer("int", 1), options)
      end, expected)
    end
  end)
end)
