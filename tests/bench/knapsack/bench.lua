--- The knapsack solver beside combo, the specialist, on kplib's classes, Jooken's hard instances and subset sums.
local cl = require "clengine"
local cli = require "clengine.cli"
local growth = require "bench.growth"
local harness = require "bench.harness"
local knapsack = require "clengine.knapsack"

local FOLDER = harness.root .. "/tests/bench/knapsack/"
local SOLVE = { harness.clengine, "knapsack", "--json" }
local COMBO = not harness.alone and os.getenv "CLENGINE_COMBO_DRIVER"
local COUNT, MOST_SECONDS = 1000, 60
local NO_ANSWER = math.huge
local KPLIB = {
  "00Uncorrelated",
  "01WeaklyCorrelated",
  "02StronglyCorrelated",
  "03InverseStronglyCorrelated",
  "04AlmostStronglyCorrelated",
  "05SubsetSum",
  "06UncorrelatedWithSimilarWeights",
  "07SpannerUncorrelated",
  "08SpannerWeaklyCorrelated",
  "09SpannerStronglyCorrelated",
  "10MultipleStronglyCorrelated",
  "11ProfitCeiling",
  "12Circle",
}
local SEEDED_JOOKEN = {
  { count = 600, capacity = 1e8, groups = 6, fraction = 0.2, epsilon = 1e-3, noise = 200 },
  { count = 600, capacity = 1e8, groups = 10, fraction = 0.1, epsilon = 1e-5, noise = 100 },
  { count = 800, capacity = 1e8, groups = 14, fraction = 0.3, epsilon = 1e-2, noise = 300 },
  { count = 600, capacity = 1e10, groups = 6, fraction = 0.3, epsilon = 1e-5, noise = 300 },
  { count = 1000, capacity = 1e10, groups = 2, fraction = 0.2, epsilon = 1e-1, noise = 200 },
}

local function write(name, lines)
  local path = harness.work .. "/" .. name
  cl.write_file(path, table.concat(lines, "\n"))
  return path
end

local function save(problem)
  local lines = { #problem.weights .. " " .. problem.capacity }
  for i, weight in ipairs(problem.weights) do
    lines[i + 1] = problem.profits[i] .. " " .. weight
  end
  return write(("%d-%d.txt"):format(#problem.weights, problem.capacity), lines)
end

--- The instance in an outside file, if that is there.
local function published(name)
  local path = ("%s/knapsack/%s"):format(harness.data or harness.skip "CLENGINE_TEST_DATA", name)
  local file <close> = io.open(path)
  return file and knapsack.read(path)[1]
end

--- A command's first result, unless it fails or runs out of time.
local function attempt(command)
  local limited =
    { "sh", "-c", 'timeout --foreground --kill-after=5 "$@" || true', "sh", MOST_SECONDS, command }
  local report = cli.require("dkjson", "lua-dkjson").decode(harness.run(limited).output)
  local result = type(report) == "table" and report.results and report.results[1]
  return result and result.value and result
end

--- Each command's median milliseconds on a problem, or NO_ANSWER. Their optima must agree. Neither the one that is
--- named `once` nor one that has failed gets another turn.
local function in_turns(commands, problem, once)
  local path, contenders, optimum = save(problem), {}, nil
  for name, command in pairs(commands) do
    local milliseconds
    contenders[name] = function()
      if milliseconds and (name == once or milliseconds == NO_ANSWER) then return milliseconds end
      local result = attempt { command, path }
      if result then
        optimum = optimum or result.value
        assert(result.value == optimum, "the optima differ on " .. (problem.name or path))
      end
      milliseconds = result and 1e3 * result.seconds or NO_ANSWER
      return milliseconds
    end
  end
  return harness.in_turns(contenders)
end

local function beside_combo(problem, once)
  return in_turns({ clengine = SOLVE, combo = COMBO and { COMBO } or nil }, problem, once)
end

--- Without combo, a row has only our figure.
local function compare(comparison)
  if COMBO then return harness.compare(comparison) end
  harness.limit { label = comparison.label, unit = comparison.unit, figure = comparison.figures.clengine }
end

local function kplib()
  for _, class in ipairs(KPLIB) do
    local worst, largest_share = nil, -1
    for _, count in ipairs { 1000, 10000 } do
      local problem = published(("kplib/%s_n%05d_R01000_s000.kp"):format(class, count))
      if problem then
        local figures = beside_combo(problem)
        local combo = figures.combo or 0
        assert(combo ~= NO_ANSWER, "combo has no answer on " .. problem.name)
        local allowed = math.max(combo + 3, 2 * combo)
        if figures.clengine / allowed > largest_share then
          local label = ("kplib %s, %d items"):format(class:sub(3), count)
          worst = { label = label, unit = "ms", figures = figures, target = combo / allowed }
          largest_share = figures.clengine / allowed
        end
      end
    end
    compare(worst or harness.skip("kplib's " .. class))
  end
end

--- Adds a row for the total time over the problems that combo solves, and one for how many each solves.
local function hard_set(label, problems)
  local seconds, solved = {}, {}
  for _, problem in ipairs(problems) do
    local figures = beside_combo(problem, "combo")
    local counts = (figures.combo or figures.clengine) ~= NO_ANSWER
    for name, milliseconds in pairs(figures) do
      seconds[name] = (seconds[name] or 0) + (counts and milliseconds / 1e3 or 0)
      solved[name] = (solved[name] or 0) + (milliseconds ~= NO_ANSWER and 1 or 0)
    end
  end
  compare { label = label .. ", total time", unit = "s", figures = seconds, target = 2, aim = 5 }
  compare {
    label = label .. ", solved",
    unit = "of " .. #problems,
    figures = solved,
    higher_is_better = true,
    target = 1,
  }
end

local function jooken()
  local problems = {}
  for _, capacity in ipairs { 1e8, 1e10 } do
    for groups = 2, 14, 4 do
      local name = ("jooken/n_400_c_%d_g_%d_f_0.1_eps_0.0001_s_100.in"):format(capacity, groups)
      problems[#problems + 1] = published(name) or harness.skip(name)
    end
  end
  hard_set("Jooken's instances", problems)
end

--- Jooken, Leyman and De Causmaecker's formula: profits and weights in group i are 2^-i + epsilon of the capacity,
--- plus noise. The last group, a fraction of the items, is only noise.
local function generate_jooken(shape, seed)
  local problem = { profits = {}, weights = {}, capacity = math.tointeger(shape.capacity) }
  local in_a_group = (shape.count - math.floor(shape.count * shape.fraction)) // (shape.groups - 1)
  math.randomseed(seed)
  for i = 1, shape.count do
    local group = (i - 1) // in_a_group + 1
    local base = group < shape.groups and math.floor((2 ^ -group + shape.epsilon) * shape.capacity) or 0
    problem.profits[i], problem.weights[i] = base + math.random(shape.noise), base + math.random(shape.noise)
  end
  return problem
end

local function seeded_jooken()
  local problems = {}
  for seed, shape in ipairs(SEEDED_JOOKEN) do
    problems[seed] = generate_jooken(shape, seed)
  end
  hard_set("Jooken's formula", problems)
end

local function invoices()
  for _, count in ipairs { 30, 45, 60 } do
    local amounts, sum = {}, 0
    math.randomseed(count)
    for i = 1, count do
      amounts[i] = math.random(1000000000)
      sum = sum + amounts[i]
    end
    local figures = beside_combo({ profits = amounts, weights = amounts, capacity = sum // 2 }, "combo")
    local peer = figures.combo == NO_ANSWER and " (combo: no answer)"
      or figures.combo and (" (combo: %.3g s)"):format(figures.combo / 1e3)
    local label = ("%d invoices%s"):format(count, peer or "")
    harness.limit { label = label, unit = "s", figure = figures.clengine / 1e3, at_most = 1 }
  end
end

local function whole_table()
  local problem = knapsack.generate(COUNT, "strongly-correlated")
  local times = in_turns({
    kernel = { harness.clengine, FOLDER .. "table_driver.lua" },
    recovery = { SOLVE, "--method", "whole" },
  }, problem)
  local function add_row(label, milliseconds)
    assert(milliseconds ~= NO_ANSWER, label .. ": no answer")
    local rate = COUNT * (problem.capacity + 1) / milliseconds / 1e6
    harness.limit { label = label, unit = "G cells/s", figure = rate }
  end
  add_row("Whole table, the optimum alone", times.kernel)
  add_row("Whole table, with the items", times.recovery)
end

local function default_sweep()
  local result = harness.run { harness.clengine, "knapsack", "-o", harness.work .. "/sweep.txt" }
  harness.limit { label = "The default sweep", unit = "s", figure = result.seconds, at_most = 60 }
end

local function scale()
  local solve, linear = { harness.clengine, "knapsack" }, { time = 12, memory = 2 }
  growth.measure("%s items", 10000, function(count)
    return { solve, save(knapsack.generate(count, "strongly-correlated")) }
  end, linear)
  growth.measure("Capacity, %s million", 25, function(millions)
    local problem, heaviest = { profits = {}, weights = {}, capacity = millions * 1000000 }, millions * 4000
    math.randomseed(1) -- the same draws at both sizes, since one instance can be ten times as hard as the next
    for i = 1, COUNT do
      problem.weights[i] = math.floor(math.random() * heaviest) + 1
      problem.profits[i] = problem.weights[i] + heaviest // 10
    end
    return { solve, save(problem) }
  end, { time = 12, memory = 10 })
  growth.measure("%s files", 30, function(count)
    local paths = {}
    for seed = 1, count do
      paths[seed] = save(knapsack.generate(COUNT, "uncorrelated", seed))
    end
    return { solve, paths }
  end, linear)
  growth.measure("%s rows of a spreadsheet", 10000, function(count)
    local problem, lines = knapsack.generate(count), { "Item;Value;Weight (kg)" }
    for i, weight in ipairs(problem.weights) do
      lines[i + 1] = ("thing %d;%d,%02d;%d,5"):format(i, problem.profits[i], i % 100, weight)
    end
    return { solve, write(count .. ".csv", lines), "--capacity", problem.capacity }
  end, linear)
  growth.measure("%s rows with quantities", 5000, function(count)
    local problem, lines = knapsack.generate(count), { "Value,Weight,Quantity" }
    for i, weight in ipairs(problem.weights) do
      lines[i + 1] = ("%d,%d,%d"):format(problem.profits[i], weight, i % 100)
    end
    return { solve, write(count .. "-stock.csv", lines), "--quantities", "--capacity", 50 * problem.capacity }
  end, linear)
end

harness.main {
  name = "knapsack",
  cases = {
    { name = "kplib", run = kplib },
    { name = "jooken", run = jooken },
    { name = "jooken-seeded", run = seeded_jooken },
    { name = "invoices", run = invoices },
    { name = "table", run = whole_table },
    { name = "sweep", run = default_sweep },
    { name = "scale", run = scale },
  },
}
