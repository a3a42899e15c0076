local algorithms = require "clengine.algorithms"
local fixture = require "algorithms.fixture"
local support = require "support"

local function real(type, value)
  return type == "ulong" and value < 0 and value + 2.0 ^ 64 or value + 0.0
end

-- Each term is divided first, so that the mean of the largest doubles is finite.
local function plain_statistics(type, values)
  local finite, mean, largest = {}, 0, 0
  for _, value in ipairs(values) do
    if math.abs(value) < math.huge then finite[#finite + 1] = value end
  end
  table.sort(finite, type == "ulong" and math.ult or nil)
  for _, value in ipairs(finite) do
    mean, largest = mean + real(type, value) / #finite, math.max(largest, math.abs(real(type, value)))
  end
  return { count = #finite, min = finite[1] or 0, max = finite[#finite] or 0 }, mean, largest
end

describe("algorithms.statistics", function()
  fixture.each(
    it,
    "describes the finite elements",
    { native = "uchar short long float double", gpu = "half" },
    function(ctx, type)
      for _, count in ipairs(fixture.LENGTHS) do
        local small = fixture.list(count, function()
          return math.random(type:find "^u" and 0 or -100, 100)
        end)
        for _, values in ipairs { fixture.values(type, count), small } do
          local buffer <close> = ctx:buffer(type, values)
          local expected, mean, largest = plain_statistics(type, buffer:read():totable())
          local found = algorithms.statistics(buffer)
          assert.are.same(expected, { count = found.count, min = found.min, max = found.max })
          assert.is_true(
            math.abs(found.mean - mean) <= largest * 1e-12,
            ("%g for %g"):format(found.mean, mean)
          )
        end
      end
    end
  )

  it("keeps a small term beside large ones that cancel", function()
    local ctx <close> = fixture.context()
    for type, large in pairs { long = 1 << 62, float = 2 ^ 50, double = 2 ^ 60 } do
      assert.are.equal(1, algorithms.statistics(ctx:buffer(type, { large, 3, -large })).mean)
    end
  end)

  it("leaves out the NaN that wins a reduction", function()
    local ctx <close> = fixture.context()
    local buffer = ctx:buffer("float", { 2, 0 / 0, -math.huge, 7 })
    assert.are.same({ count = 2, min = 2, max = 7, mean = 4.5 }, algorithms.statistics(buffer))
    local greatest = algorithms.reduce(buffer, "max")
    assert.is_true(greatest ~= greatest)
  end)

  it("names what is wrong", function()
    local ctx <close> = fixture.context()
    support.assert_raises(function()
      algorithms.statistics(ctx:buffer("float2", 1))
    end, "algorithms.statistics: expected a buffer of a scalar type")
  end)
end)
