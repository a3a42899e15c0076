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
  for file, optimum in support.read(folder .. "MANIFEST.tsv"):gmatch "\n([^\t]+)\t%d+\t[^\t]+\t([^\t]+)" do
    if is_wanted(file) then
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
    each_file(function(file)
      return not file:find "%.csv$" and not file:find "c_10000000000_g_14" -- whose optimum is not published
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

  it("reach those of the faults' files, within a small budget", function()
    local folder = support.data "../faults/knapsack/"
    if not folder then return pending(support.NO_DATA) end
    local context <close> = cl.context()
    local solver <close> = knapsack.new(context, { memory = 64 << 20 })
    for file, optimum in pairs {
      jooken_800_items = 9718521407,
      subset30 = 7768205560,
      subset60 = 1431553312,
      subset100 = 271500249,
      strong1000 = 3235056080,
    } do
      assert_optimum(solver, folder .. file .. ".in", optimum)
    end
  end)
end)
