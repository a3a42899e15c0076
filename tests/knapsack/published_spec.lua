-- Published instances against their published optima.
local cl = require "clengine"
local knapsack = require "clengine.knapsack"
local support = require "support"

local function each_file(is_wanted, check)
  local folder = support.data "knapsack/"
  if not folder then return pending(support.NO_DATA) end
  local context <close> = cl.context()
  local solver <close> = knapsack.new(context)
  local checked = 0
  for file, capacity, optimum in
    support.read(folder .. "MANIFEST.tsv"):gmatch "\n([^\t]+)\t%d+\t([^\t]+)\t([^\t]+)"
  do
    if is_wanted(file, tonumber(capacity) or 0) then
      check(solver, folder .. file, tonumber(optimum))
      checked = checked + 1
    end
  end
  assert.is_true(checked > 0)
end

-- The manifest rounds the one optimum that has decimals to four places.
local function assert_optimum(solver, path, optimum)
  assert.is_near(optimum, solver:solve(knapsack.read(path)[1]).value, 5e-5, path)
end

describe("published knapsack instances", function()
  it("reach their optima", function()
    each_file(function(file, capacity)
      return not file:find "%.csv$" and capacity <= (support.full and 1e8 or 1e8 - 1)
    end, assert_optimum)
  end)

  it("reach the optimum of every block of Pisinger's CSV files", function()
    each_file(function(file)
      return file:find "%.csv$"
    end, function(solver, path)
      local optima, values = {}, {}
      for optimum in support.read(path):gmatch "\nz (%d+)" do
        optima[#optima + 1] = tonumber(optimum)
      end
      for i, instance in ipairs(knapsack.read(path)) do
        values[i] = solver:solve(instance).value
      end
      assert.are.same(optima, values)
    end)
  end)

  it("are solved or refused with a size at a capacity of 1e10", function()
    each_file(function(file, capacity)
      return capacity > 1e8 and (support.full or file:find "_g_2_" or file:find "_g_14_")
    end, function(solver, path, optimum)
      if path:find "_g_[26]_" then return assert_optimum(solver, path, optimum) end
      support.assert_raises(function()
        solver:solve(knapsack.read(path)[1])
      end, "too large", "GiB")
    end)
  end)
end)
