local cl = require "clengine"
local knapsack = require "clengine.knapsack"
local support = require "support"

local function brute_force(problem)
  local function best(i, room)
    if i == 0 then return 0 end
    local without, weight = best(i - 1, room), problem.weights[i]
    return weight <= room and math.max(without, problem.profits[i] + best(i - 1, room - weight)) or without
  end
  return best(#problem.weights, problem.capacity)
end

local function textbook(problem)
  local row = {}
  for c = 0, problem.capacity do
    row[c] = 0
  end
  for i, weight in ipairs(problem.weights) do
    local profit = problem.profits[i]
    for c = problem.capacity, weight, -1 do
      if row[c - weight] + profit > row[c] then row[c] = row[c - weight] + profit end
    end
  end
  return row[problem.capacity]
end

local function assert_solves(solver, problem, optimum, label)
  local solution, value, weight = solver:solve(problem), 0, 0
  for i, position in ipairs(solution.items) do
    assert(position > (solution.items[i - 1] or 0), label)
    value, weight = value + problem.profits[position], weight + problem.weights[position]
  end
  assert.are.same({ optimum, optimum, weight }, { solution.value, value, solution.weight }, label)
  assert(weight <= problem.capacity, label)
  return solution
end

-- Loose and tight correlations, equal ratios, equal items, zeros and common divisors all turn up.
local function random_problem(seed, most_items, heaviest, profit_scale)
  math.randomseed(seed)
  local problem, total = { profits = {}, weights = {} }, 0
  local kind, range, divisor = seed % 5, math.random(3, heaviest), seed % 7 == 0 and 3 or 1
  for i = 1, math.random(most_items // 3, most_items) do
    local weight = math.random(0, range)
    local profits = { math.random(0, range), weight + range // 8, weight, weight + math.random(0, 3) }
    local profit = (profits[kind + 1] or profits[2]) * profit_scale + math.random(0, profit_scale - 1)
    problem.profits[i], problem.weights[i] = profit * divisor, weight * divisor
    if kind == 4 and i > 3 then
      local twin = math.random(3)
      problem.profits[i], problem.weights[i] = problem.profits[twin], problem.weights[twin]
    end
    total = total + problem.weights[i]
  end
  problem.capacity = math.random(0, total)
  return problem
end

describe("the knapsack solver", function()
  local context
  setup(function()
    context = cl.context()
  end)
  teardown(function()
    context:close()
  end)

  local known = {}
  local function assert_agrees(options, oracle, seeds, ...)
    local solver <close> = knapsack.new(context, options)
    local cells, states = 0, 0
    for seed = 1, support.full and 10 * seeds or seeds do
      local problem, key = random_problem(seed, ...), table.concat({ seed, ... }, " ")
      known[key] = known[key] or oracle(problem)
      local solution = assert_solves(solver, problem, known[key], key)
      cells, states = cells + solution.cells, states + solution.states
    end
    return cells, states
  end

  for _, width in ipairs(support.widths) do
    for _, schedule in ipairs { "blocked", "split" } do
      it(
        ("agrees with brute force at width %d, %s, with and without reductions"):format(width, schedule),
        function()
          for _, method in ipairs { "dense", "whole" } do
            local options = { width = width, schedule = schedule, method = method }
            assert.is_true(assert_agrees(options, brute_force, 60, 13, 300, 1 << 17) > 0)
            options.memory = 2000 -- windows slide, and only the smallest tables record
            assert.is_true(assert_agrees(options, brute_force, 40, 13, 300, 1 << 17) > 0)
          end
        end
      )
    end
  end

  for _, method in ipairs(knapsack.METHODS) do
    it(("agrees with the textbook table on longer lists by the %s method"):format(method), function()
      local cells, states = assert_agrees({ method = method }, textbook, 60, 150, 120, 1)
      assert.is_true(method == "sparse" and cells == 0 or method == "auto" or cells > 0)
      assert.are.equal(method == "sparse" or method == "auto", states > 0)
    end)

    it(("is exact in 64-bit cells by the %s method"):format(method), function()
      assert_agrees({ method = method }, brute_force, 40, 13, 100, 1 << 49)
    end)

    it(("solves the edge cases by the %s method"):format(method), function()
      local solver <close> = knapsack.new(context, { method = method })
      for name, case in pairs {
        ["no items"] = { {}, {}, 10, 0 },
        ["capacity 0"] = { { 5, 6 }, { 1, 2 }, 0, 0 },
        ["weight 0"] = { { 5, 6, 7 }, { 0, 2, 0 }, 0, 12 },
        ["profit 0"] = { { 0, 0 }, { 1, 2 }, 2, 0 },
        ["everything fits"] = { { 5, 6 }, { 1, 2 }, 1 << 61, 11 },
        ["nothing fits"] = { { 5, 6 }, { 11, 12 }, 10, 0 },
        ["a value of 2^16"] = { { 32767, 32769, 40001 }, { 5, 5, 6 }, 10, 65536 },
        ["a value of 2^32"] = { { (1 << 31) - 1, (1 << 31) + 1, 3000000001 }, { 5, 5, 6 }, 10, 1 << 32 },
        ["ratios that floats cannot tell apart"] = {
          { (1 << 59) + 1, 1 << 59, (1 << 59) + 3 },
          { 7, 7, 7 },
          15,
          (1 << 60) + 4,
        },
      } do
        assert_solves(solver, { profits = case[1], weights = case[2], capacity = case[3] }, case[4], name)
      end
    end)
  end

  it("is exact with weights far past 2^32", function()
    assert_agrees({}, brute_force, 100, 14, 1 << 55, 1)
    assert_agrees({}, brute_force, 100, 14, 1 << 34, 1)
  end)

  it("turns to dense tables when the states outgrow the budget", function()
    local problem = { profits = {}, weights = {}, capacity = 60001 }
    math.randomseed(1)
    for i = 1, 120 do
      problem.weights[i] = 3 * math.random(1000) + (i == 1 and 60000 - 3000 + 2 or 0)
      problem.profits[i] = i == 1 and 1 or problem.weights[i]
    end
    local solver <close> = knapsack.new(context, { memory = 1 << 20 })
    assert.is_true(assert_solves(solver, problem, textbook(problem)).cells > 0)
    local sparse <close> = knapsack.new(context, { memory = 1 << 20, method = "sparse" })
    support.assert_raises(function()
      sparse:solve(problem)
    end, "too large", "memory budget of 1 MiB")
  end)

  it("keeps to a budget that the chosen table would pass", function()
    local problem = random_problem(16, 20, 1 << 24, 1)
    for _, method in ipairs { "dense", "whole" } do
      local solver <close> = knapsack.new(context, { memory = 1 << 20, method = method })
      assert.are.equal(0, assert_solves(solver, problem, brute_force(problem)).cells)
    end
  end)

  it("gives one optimum by every method and schedule on rows of many tiles", function()
    local sparse <close> = knapsack.new(context, { method = "sparse" })
    for _, options in ipairs {
      {},
      { method = "whole" },
      { method = "dense", memory = 1 << 16 },
      { method = "dense", schedule = "split", memory = 1 << 20 },
    } do
      local solver <close> = knapsack.new(context, options)
      for _, class in ipairs(knapsack.CLASSES) do
        local problem = knapsack.generate(300, class, 7)
        assert_solves(solver, problem, sparse:solve(problem).value, class)
      end
      local heavy = random_problem(16, 60, 60000, 1)
      assert_solves(solver, heavy, sparse:solve(heavy).value, "heavy")
    end
  end)

  it("recovers the items of a whole table in one pass, if the budget holds its choices", function()
    local problem = knapsack.generate(300, "strongly-correlated")
    local cells = 300 * (problem.capacity + 1)
    local sparse <close> = knapsack.new(context, { method = "sparse" })
    local roomy <close> = knapsack.new(context, { method = "whole" })
    local tight <close> = knapsack.new(context, { method = "whole", memory = 1 << 22 })
    local optimum = sparse:solve(problem).value
    assert.are.equal(cells, assert_solves(roomy, problem, optimum).cells)
    assert.is_true(assert_solves(tight, problem, optimum).cells > cells)
  end)

  it("shrinks the table", function()
    local solver <close> = knapsack.new(context, { method = "dense" })
    local problem = knapsack.generate(1000)
    local cells = solver:solve(problem).cells
    assert.is_true(cells < 1000 * problem.capacity / 100)
    for i, weight in ipairs(problem.weights) do
      problem.weights[i] = weight * 1000003
    end
    problem.capacity = problem.capacity * 1000003 + 5
    assert.are.equal(cells, solver:solve(problem).cells)
  end)

  it("reports progress through a large table", function()
    local fractions = {}
    local solver <close> = knapsack.new(context, {
      method = "whole",
      progress = function(fraction)
        fractions[#fractions + 1] = fraction
      end,
    })
    solver:solve(knapsack.generate(2200))
    assert.is_true(#fractions > 0 and fractions[1] > 0 and fractions[#fractions] < 1)
  end)

  it("adds decimals exactly", function()
    local solver <close> = knapsack.new(context)
    local solution =
      solver:solve { profits = { 0.1, "0.2", 0.25 }, weights = { 0.1, 0.2, 0.3 }, capacity = 0.3 }
    assert.are.same({ { 1, 2 }, { value = "0.3", weight = "0.3" } }, { solution.items, solution.exact })
    assert.are.same({ 1 }, solver:solve({ profits = { 2, 1 }, weights = { 2, 1 }, capacity = 2.999 }).items)
  end)

  it("takes a capacity of any length", function()
    local solver <close> = knapsack.new(context)
    for capacity, optimum in pairs {
      [math.maxinteger] = 3,
      [1e30] = 3,
      [1 / 3000] = 0,
      ["2.99999999999999999999999"] = 2,
    } do
      assert.are.equal(
        optimum,
        solver:solve({ profits = { 1, 2 }, weights = { 1, 2 }, capacity = capacity }).value
      )
    end
  end)

  it("rounds computed floats when asked, and takes arrays", function()
    local solver <close> = knapsack.new(context)
    local problem = { profits = { 2000 / 3, 1 }, weights = { 0.1 + 0.2, 50 }, capacity = 0.3 }
    support.assert_raises(function()
      solver:solve(problem)
    end, "decimals = 15 or fewer")
    problem.decimals = 15
    assert.are.same({ 1 }, solver:solve(problem).items)
    problem.decimals, problem.weights = 2, cl.array("float", { 0.3, 50 })
    assert.are.same({ value = "666.67", weight = "0.3" }, solver:solve(problem).exact)
  end)

  it("checks an instance that a script has changed", function()
    local solver <close> = knapsack.new(context)
    for message, change in pairs {
      ["capacity: expected an integer"] = { "capacity", 4.5 },
      ["weight 2: expected an integer"] = { "weights", { 1, -3 } },
      ["3 profits and 2 weights"] = { "profits", { 1, 2, 3 } },
      ["limit of 2^62"] = { "profits", { 1, math.maxinteger } },
    } do
      local instance = knapsack.parse("2 3\n1 2\n3 2\n", "file")[1]
      instance[change[1]] = change[2]
      support.assert_raises(function()
        solver:solve(instance)
      end, message)
    end
  end)

  it("refuses a table that the device cannot hold, with its size, and stays usable", function()
    local solver <close> = knapsack.new(context, { memory = 1 << 20 })
    local problem = { profits = {}, weights = {}, capacity = 1 << 50 }
    math.randomseed(1)
    for i = 1, 80 do
      problem.weights[i] = math.random(1 << 46)
      problem.profits[i] = problem.weights[i]
    end
    support.assert_raises(function()
      solver:solve(problem)
    end, "too large", "GiB")
    assert_solves(solver, { profits = { 3, 4, 5 }, weights = { 2, 3, 4 }, capacity = 7 }, 9)
  end)

  it("refuses a dot for the colon, and a closed solver", function()
    local solver, problem = knapsack.new(context), knapsack.generate(3)
    support.assert_raises(function()
      solver.solve(problem)
    end, "solver:solve", "write ':'")
    support.assert_raises(solver.close, "solver:close", "write ':'")
    solver:close()
    solver:close()
    support.assert_raises(function()
      solver:solve(problem)
    end, "the solver is closed")
  end)

  it("names what is wrong with a problem or an option", function()
    local solver <close> = knapsack.new(context)
    for message, problem in pairs {
      ["2 profits and 1 weights"] = { profits = { 1, 2 }, weights = { 1 }, capacity = 1 },
      ["weight 2, -1, is negative"] = { profits = { 1, 2 }, weights = { 1, -1 }, capacity = 1 },
      ['the key "tent"'] = { profits = { tent = 1 }, weights = { tent = 1 }, capacity = 1 },
      ["the key 0"] = { profits = { [0] = 5, 1 }, weights = { [0] = 1, 1 }, capacity = 1 },
      ["a list of them"] = knapsack.parse("0 1", "file"),
      ["name: expected a string"] = { profits = {}, weights = {}, capacity = 1, name = {} },
      ["from 0 to 18"] = { profits = {}, weights = {}, capacity = 1, decimals = -1 },
      ["the capacity, nil, is not a number"] = { profits = {}, weights = {} },
      ["profit 1, inf, is not a number"] = { profits = { math.huge }, weights = { 1 }, capacity = 1 },
      ["limit of 2^62"] = { profits = { 1 << 61, 1 << 61 }, weights = { 1, 1 }, capacity = 1 },
    } do
      support.assert_raises(function()
        solver:solve(problem)
      end, message)
    end
    for message, options in pairs {
      dense = { method = "dens" },
      ["1, 4, 8 or 16"] = { width = 3 },
      ["a function"] = { progress = true },
      bytes = { memory = 0 },
    } do
      support.assert_raises(function()
        knapsack.new(context, options)
      end, message)
    end
  end)
end)
