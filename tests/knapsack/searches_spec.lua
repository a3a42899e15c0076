-- The searches and bounds one by one, and what is left when a solver stops early.
local cardinality = require "clengine.knapsack.cardinality"
local cl = require "clengine"
local instances = require "clengine.knapsack.instance"
local items = require "clengine.knapsack.items"
local kernels = require "clengine.knapsack.kernels"
local knapsack = require "clengine.knapsack"
local prepared = require "clengine.knapsack.prepared"
local searches = require "clengine.knapsack.searches"
local support = require "support"

-- Every subset of each half of the items, and the best pair of those.
local function enumerate(problem)
  local function subsets(first, last)
    local sums = { { 0, 0 } }
    for i = first, last do
      for j = 1, #sums do
        sums[#sums + 1] = { sums[j][1] + problem.weights[i], sums[j][2] + problem.profits[i] }
      end
    end
    table.sort(sums, function(a, b)
      return a[1] < b[1]
    end)
    return sums
  end
  local middle = #problem.weights // 2
  local left, right = subsets(1, middle), subsets(middle + 1, #problem.weights)
  local best, richest, next_right = 0, nil, 1
  for i = #left, 1, -1 do
    while right[next_right] and right[next_right][1] + left[i][1] <= problem.capacity do
      richest, next_right = math.max(richest or 0, right[next_right][2]), next_right + 1
    end
    best = math.max(best, richest and richest + left[i][2] or 0)
  end
  return best
end

-- Profits lie on a line of the weights, near one, or anywhere; some weights come in groups.
local function random_problem(seed, count, heaviest)
  math.randomseed(seed)
  local problem, total = { profits = {}, weights = {} }, 0
  for i = 1, count do
    local weight = seed % 3 == 0 and (heaviest >> math.random(1, 4)) + math.random(99)
      or math.random(heaviest)
    local profits = {
      weight,
      weight + heaviest // 10,
      math.max(weight - heaviest // 10, 1),
      weight + math.random(99),
      math.random(heaviest),
    }
    problem.profits[i], problem.weights[i], total = profits[seed % 5 + 1], weight, total + weight
  end
  problem.capacity = math.random(total // 3, total // 3 * 2)
  return problem
end

local function assert_feasible(problem, solution)
  local value, weight = 0, 0
  for i, position in ipairs(solution.items) do
    local count = solution.counts and solution.counts[i] or 1
    assert.is_true(count >= 1 and count <= (problem.quantities and problem.quantities[position] or 1))
    value, weight = value + count * problem.profits[position], weight + count * problem.weights[position]
  end
  assert.are.same({ value, weight, true }, { solution.value, solution.weight, weight <= problem.capacity })
end

describe("the knapsack's", function()
  for _, width in ipairs { 1, 8 } do
    it("searches find the optimum, and no bound is below it on the way, at width " .. width, function()
      local context <close> = cl.context()
      local built, tightened = kernels.new(context, width), 0
      for seed = 1, support.full and 300 or 30 do
        local problem = random_problem(seed, 14, seed % 2 == 0 and 5000 or 1 << 57)
        local optimum = enumerate(problem)
        local own <close> = prepared.new(built)
        assert.is_true(own:load(instances.from(problem)))
        local wanted = optimum // own.profit_unit - own.profit
        local linear = items.times_ratio(own.slack, own.rate_profit, own.rate_weight)
        local counted = cardinality(own, own.profit + linear, 0) - own.profit
        assert.is_true(wanted <= counted and counted <= linear, seed)
        tightened = tightened + (counted < linear and 1 or 0)
        for _, kind in ipairs { "core", "meet_in_the_middle" } do
          local goal = {
            sorted = own,
            gain = own.greedy_gain,
            changes = context:buffer(own.greedy:read()),
            bound = linear,
            on_step = function() end,
          }
          local search <close> = searches[kind](built, goal, { bytes = 1 << 24 }, own:list())
          while goal.gain < goal.bound do
            assert.is_true(search:advance(2 * search.work + 1))
            if goal.gain < goal.bound then search:tighten() end
            assert.is_true(goal.gain <= wanted and wanted <= goal.bound, kind .. seed)
          end
          local chosen, changes = {}, goal.changes:read()
          for position, item in ipairs(own:list()) do
            if (position <= own.split) == (changes[position] == 0) then chosen[#chosen + 1] = item end
          end
          assert.are.equal(wanted, items.total(chosen, "profit") - own.profit)
          assert.is_true(items.total(chosen, "weight") <= own.capacity)
        end
      end
      assert.is_true(tightened > 5)
    end)

    it("solver takes invoices, and lists that all cores merge, at width " .. width, function()
      local context <close> = cl.context()
      local solver <close> = knapsack.new(context, { width = width })
      local problem = random_problem(5, width == 1 and 26 or 33, 1 << 45)
      local solution = solver:solve(problem)
      assert.are.same(
        { enumerate(problem), true, solution.value },
        { solution.value, solution.optimal, solution.bound }
      )
      assert_feasible(problem, solution)
    end)

    it("solver agrees with the whole table on every class, at width " .. width, function()
      local context <close> = cl.context()
      local solver <close> = knapsack.new(context, { width = width })
      local whole <close> = knapsack.new(context, { method = "whole" })
      for _, class in ipairs(knapsack.CLASSES) do
        for seed = 1, support.full and 20 or 2 do
          local problem = knapsack.generate(150 * seed, class, seed)
          assert.are.equal(whole:solve(problem).value, solver:solve(problem).value, class)
        end
      end
    end)
  end

  it("order is exact where floats tie, or have it backwards", function()
    local context <close> = cl.context()
    local problem = { profits = {}, weights = {}, capacity = 1 << 55 }
    math.randomseed(1)
    for i = 1, 300 do
      problem.profits[i], problem.weights[i] =
        (1 << 50) + math.random(1 << 20), (1 << 50) + math.random(1 << 20)
    end
    local own <close> = prepared.new(kernels.new(context, 8))
    own:load(instances.from(problem))
    assert.are.same(items.sort(own:list()), own:list())
    assert.is_true(own.kernels.is_warm.merge_runs)
  end)

  it("times_ratio floors a product past 64 bits", function()
    local large = (1 << 62) - 1
    assert.are.equal(large - 2, items.times_ratio(large - 1, large - 1, large))
    assert.are.equal(1 - large, items.times_ratio(1 - large, large - 1, large))
    assert.are.same({ 17, -18 }, { items.times_ratio(5, 7, 2), items.times_ratio(-5, 7, 2) })
  end)

  it("quantities give what as many single items give", function()
    local context <close> = cl.context()
    local single <close> = knapsack.new(context, { method = "whole" })
    for _, method in ipairs(knapsack.METHODS) do
      local solver <close> = knapsack.new(context, { method = method })
      for seed = 1, 25 do
        local problem, spread = random_problem(seed, 7, 60), { profits = {}, weights = {} }
        problem.quantities, problem.capacity, problem.weights[1] = {}, problem.capacity * 4, seed % 4
        problem.profits[3], problem.weights[3] = problem.profits[2], problem.weights[2]
        for i = 1, 7 do
          problem.quantities[i] = math.random(0, 12)
          for _ = 1, problem.quantities[i] do
            table.insert(spread.profits, problem.profits[i])
            table.insert(spread.weights, problem.weights[i])
          end
        end
        spread.capacity = problem.capacity
        local solution = solver:solve(problem)
        assert.are.equal(single:solve(spread).value, solution.value, method .. seed)
        assert_feasible(problem, solution)
      end
    end
    local vast = {
      profits = { 5, 3 },
      weights = { 3, 2 },
      quantities = { 1 << 60, 1 << 60 },
      capacity = 3 * (1 << 50) + 2,
    }
    local solver <close> = knapsack.new(context)
    assert.are.same({ 1 << 50, 1 }, solver:solve(vast).counts)
  end)

  describe("early stop", function()
    local problem = random_problem(5, 34, 1 << 56)
    local function interrupt()
      error "interrupted"
    end
    local STOPS = {
      ["time limit"] = { time_limit = 0 },
      memory = { memory = 1 << 20, partial = true },
      interrupted = { partial = true, on_bounds = interrupt },
    }
    local optimum
    for reason, options in pairs(STOPS) do
      it(("by %s has items that fit, and a bound that holds"):format(reason), function()
        local context <close> = cl.context()
        local solver <close> = knapsack.new(context, options)
        local solution = solver:solve(problem)
        optimum = optimum or enumerate(problem)
        assert.are.same({ false, reason }, { solution.optimal, solution.stopped })
        assert.is_true(
          solution.value <= optimum and optimum <= solution.bound and solution.value < solution.bound
        )
        assert_feasible(problem, solution)
      end)
    end

    it("raises for a caller who did not ask for it", function()
      local context <close> = cl.context()
      for message, options in pairs {
        time_limit = { memory = 1 << 20 },
        interrupted = { on_bounds = interrupt },
      } do
        local solver <close> = knapsack.new(context, options)
        support.assert_raises(function()
          solver:solve(problem)
        end, message)
      end
    end)
  end)
end)
