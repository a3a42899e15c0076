--- Each method and size of cell against Bellman's table.
local assert_close = require("clengine.testing").assert_close
local knapsack = require "clengine.knapsack"
local lists = require "clengine.selftest.lists"

local ITEMS, CAPACITY = 60, 30011

---@param problem { profits: integer[], weights: integer[], capacity: integer }
---@return integer
local function optimum(problem)
  local best = {}
  for item, weight in ipairs(problem.weights) do
    local profit = problem.profits[item]
    for room = problem.capacity, weight, -1 do
      best[room] = math.max(best[room] or 0, (best[room - weight] or 0) + profit)
    end
  end
  return best[problem.capacity]
end

--- Profits follow weights closely, so that bounds alone decide little.
---@param method string
---@param scale integer of the profits, which decides the size of a cell
---@return function
local function solves(method, scale)
  return function(context, measure)
    local weights = lists.random(ITEMS, 100, 2000)
    local profits = lists.tabulate(ITEMS, function(item)
      return (weights[item] + 200) * scale + math.random(0, scale)
    end)
    local problem = { profits = profits, weights = weights, capacity = CAPACITY }
    local solver <close> = knapsack.new(context, { method = method })
    local solution = measure(ITEMS, "items", function()
      return solver:solve(problem)
    end)
    local profit, weight, best = 0, 0, optimum(problem)
    for _, item in ipairs(solution.items) do
      profit, weight = profit + profits[item], weight + weights[item]
    end
    assert_close(
      { value = solution.value, profit = profit, fits = weight <= CAPACITY },
      { value = best, profit = best, fits = true }
    )
  end
end

--- Amounts too large for a table, each near a power of two, so that the best subset is known.
---@param context clengine.Context
---@param measure function
local function solves_invoices(context, measure)
  local weights = lists.tabulate(24, function(item)
    return (1 << 30 + item) + 2 * item * item
  end)
  local optimum_weight = 0
  for item = 1, #weights, 2 do
    optimum_weight = optimum_weight + weights[item]
  end
  local solver <close> = knapsack.new(context)
  local solution = measure(#weights, "items", function()
    return solver:solve { profits = weights, weights = weights, capacity = optimum_weight + (1 << 29) }
  end)
  assert_close(solution.value, optimum_weight, 0)
end

---@type clengine.selftest.Check[]
return {
  { name = "sparse", run = solves("sparse", 100) },
  { name = "meet in the middle", run = solves_invoices },
  { name = "dense, 32-bit cells", run = solves("dense", 100) },
  { name = "dense, 64-bit cells", run = solves("dense", 1 << 30) },
  { name = "whole, 16-bit cells", run = solves("whole", 1) },
}
