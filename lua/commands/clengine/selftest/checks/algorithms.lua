--- Each algorithm against a plain loop.
local algorithms = require "clengine.algorithms"
local assert_close = require("clengine.testing").assert_close
local cl = require "clengine"
local lists = require "clengine.selftest.lists"
local volumes = require "clengine.volume"

local COUNT = 150001 -- several spans on any device, and a ragged end

--- Whole numbers, so that every type holds them exactly, and their buffer.
---@param context clengine.Context
---@param type string
---@param low integer
---@param high integer
---@return integer[]
---@return clengine.Buffer
local function sample(context, type, low, high)
  local values = lists.random(COUNT, low, high)
  return values, context:buffer(type, values)
end

---@param values number[]
---@return number[]
local function running_sums(values)
  local sum = 0
  return lists.tabulate(#values, function(position)
    sum = sum + values[position]
    return sum
  end)
end

--- The positions in a stable ascending order.
---@param values integer[]
---@return integer[]
local function order_of(values)
  local order = lists.tabulate(#values, math.tointeger)
  table.sort(order, function(a, b)
    return values[a] < values[b] or values[a] == values[b] and a < b
  end)
  return order
end

---@param values integer[]
---@param low integer
---@param width integer
---@param bins integer
---@return integer[]
local function count_bins(values, low, width, bins)
  local counts = lists.random(bins, 0, 0)
  for _, value in ipairs(values) do
    local bin = value == low + bins * width and bins or (value - low) // width + 1
    if counts[bin] then counts[bin] = counts[bin] + 1 end
  end
  return counts
end

---@param values integer[]
---@return table
local function statistics_of(values)
  local min, max, sum = math.huge, -math.huge, 0
  for _, value in ipairs(values) do
    min, max, sum = math.min(min, value), math.max(max, value), sum + value
  end
  return { count = #values, min = min, max = max, mean = sum / #values }
end

--- A block of Philox4x32-10, as Salmon, Moraes, Dror and Shaw define it.
---@param seed integer of 32 bits
---@param block integer the same
---@return integer[]
local function philox(seed, block)
  local a, b, c, d = block, 0, 0, 0
  for round = 0, 9 do
    local first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
    a, c = (second >> 32) ~ b ~ (seed + round * 0x9E3779B9), (first >> 32) ~ d ~ (round * 0xBB67AE85)
    a, b, c, d = a & 0xFFFFFFFF, second & 0xFFFFFFFF, c & 0xFFFFFFFF, first & 0xFFFFFFFF
  end
  return { a, b, c, d }
end

--- It calls each function of maths.h, and its angles fall on both sides of the limit for the quick reduction.
local MATHS = [[
  #include "clengine/maths.h"
  kernel void formula(global const float *input, global float *output) {
    const size_t first = get_global_id(0) * WIDTH;
    const floatv n = simd_load(input + first), x = n * 0x1p-17f;
    const floatv waves = simd_sin(n) + simd_cos(n);
    simd_store(waves + simd_exp(-x) + simd_log(x) + simd_tanh(x) + simd_pow(x, 1.5f), output + first);
  }]]

--- What that kernel computes.
---@param n integer
---@return number
local function formula(n)
  local x = n * 0x1p-17
  return math.sin(n) + math.cos(n) + math.exp(-x) + math.log(x) + 1 - 2 / (math.exp(2 * x) + 1) + x ^ 1.5
end

---@type clengine.selftest.Check[]
return {
  {
    name = "map",
    run = function(context, measure)
      local values, x = sample(context, "float", 0, 9999)
      local y = context:buffer("float", COUNT)
      measure(COUNT, "elements", function()
        algorithms.map(y, "a * sqrt(x) + i % 7", { a = 2.5, x = x })
      end)
      local expected = lists.tabulate(COUNT, function(position)
        return 2.5 * math.sqrt(values[position]) + (position - 1) % 7
      end)
      assert_close(y, expected)
    end,
  },
  {
    name = "maths",
    run = function(context, measure)
      local values = lists.random(1 << 16, 1, 300000)
      local input, output = context:buffer("float", values), context:buffer("float", #values)
      local kernel = context:program(MATHS):kernel "formula"
      measure(#values, "elements", function()
        kernel:enqueue(#values // cl.vector_width(context.device), input, output)
      end)
      local expected = lists.tabulate(#values, function(position)
        return formula(values[position])
      end)
      assert_close(output, expected)
      local source = "sin(n) + cos(n) + exp(-x) + log(x) + tanh(x) + pow(x, 1.5f)"
      local x = algorithms.map(output, "n * 0x1p-17f", { n = input })
      assert_close(algorithms.map(output, source, { n = input, x = x }), expected)
    end,
  },
  {
    name = "reduce",
    run = function(context, measure)
      local values, floats = sample(context, "float", -999, 9999)
      local sum = measure(COUNT, "elements", function()
        return algorithms.reduce(floats)
      end)
      assert_close(sum, running_sums(values)[COUNT], 1e-9)
    end,
  },
  {
    name = "argmin",
    run = function(context, measure)
      local values, buffer = sample(context, "int", -9999, 9999)
      local found = measure(COUNT, "elements", function()
        return { algorithms.argmin(buffer) }
      end)
      local first = order_of(values)[1]
      assert_close(found, { first, values[first] })
    end,
  },
  {
    name = "scan",
    run = function(context, measure)
      local values, buffer = sample(context, "int", -999, 9999)
      local into = context:buffer("int", COUNT)
      measure(COUNT, "elements", function()
        algorithms.scan(buffer, { into = into })
      end)
      assert_close(into, running_sums(values))
    end,
  },
  {
    name = "compact",
    run = function(context, measure)
      local values, buffer = sample(context, "int", 0, 9999)
      local kept, expected =
        measure(COUNT, "elements", function()
          return algorithms.compact(buffer, "x % 3 == 1")
        end), {}
      for _, value in ipairs(values) do
        expected[#expected + 1] = value % 3 == 1 and value or nil
      end
      assert_close(kept, expected)
    end,
  },
  {
    name = "sort",
    run = function(context, measure)
      local values, unsorted = sample(context, "float", -(1 << 24), 1 << 24)
      local buffer = context:buffer("float", COUNT)
      measure(COUNT, "keys", function()
        buffer:copy(unsorted)
        algorithms.sort(buffer)
      end)
      table.sort(values)
      assert_close(buffer, values, 0)
    end,
  },
  {
    name = "sort_by_key",
    run = function(context, measure)
      local values, unsorted = sample(context, "int", -99999, 99999)
      local counting = context:buffer("uint", lists.tabulate(COUNT, math.tointeger))
      local keys, positions = context:buffer("int", COUNT), context:buffer("uint", COUNT)
      measure(COUNT, "keys", function()
        keys:copy(unsorted)
        positions:copy(counting)
        algorithms.sort_by_key(keys, positions)
      end)
      assert_close(positions, order_of(values))
      table.sort(values)
      assert_close(keys, values)
    end,
  },
  {
    name = "histogram and statistics",
    run = function(context, measure)
      local values, buffer = sample(context, "float", -600, 1100)
      local counts = measure(COUNT, "elements", function()
        return (algorithms.histogram(buffer, { bins = 96, low = -512, high = 1024 }))
      end)
      assert_close(counts, count_bins(values, -512, 16, 96))
      assert_close(algorithms.statistics(buffer), statistics_of(values), 1e-9)
    end,
  },
  {
    name = "volume statistics",
    run = function(context, measure)
      local values = lists.random(4 * COUNT, -1100, 3100)
      local voxels = context:buffer("short", values)
      local found = measure(#values, "voxels", function()
        return volumes.statistics(context, voxels)
      end)
      assert_close(found, statistics_of(values), 1e-9)
      assert_close(volumes.histogram(context, voxels, -1024, 3072, 128), count_bins(values, -1024, 32, 128))
    end,
  },
  {
    name = "random",
    run = function(context, measure)
      local words, block = context:buffer("uint", COUNT), {}
      measure(COUNT, "numbers", function()
        algorithms.random(42):uniform(words)
      end)
      local expected = lists.tabulate(COUNT, function(position)
        block = position % 4 == 1 and philox(42, position // 4) or block
        return block[(position - 1) % 4 + 1]
      end)
      assert_close(words, expected)

      local normal, moments =
        algorithms.random(42):normal(context:buffer("float", COUNT)):read(), { 0, 0, 0, 0 }
      for _, value in ipairs(normal) do
        for power = 1, #moments do
          moments[power] = moments[power] + value ^ power / COUNT
        end
      end
      assert_close(moments, { 0, 1, 0, 3 }, 0.03)
    end,
  },
}
