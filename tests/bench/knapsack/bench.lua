--- The knapsack solver beside OR-Tools, on the classes that defeat branch and bound.
local cl = require "clengine"
local growth = require "bench.growth"
local harness = require "bench.harness"
local knapsack = require "clengine.knapsack"

local FOLDER = harness.root .. "/tests/bench/knapsack/"
local ORTOOLS = { os.getenv "CLENGINE_ORTOOLS_PYTHON", FOLDER .. "ortools_driver.py" }
local COUNT = 1000
local KPLIB = {
  ["strongly-correlated"] = { "02StronglyCorrelated" },
  spanner = { "07SpannerUncorrelated", "08SpannerWeaklyCorrelated", "09SpannerStronglyCorrelated" },
  ["profit-ceiling"] = { "11ProfitCeiling" },
  circle = { "12Circle" },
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

--- Each command's median milliseconds. Their optima must agree.
local function in_turns(commands)
  local contenders, optimum = {}, nil
  for name, command in pairs(commands) do
    contenders[name] = function()
      local report = harness.run_json(command)
      local result = report.results[1]
      optimum = optimum or result.value
      assert(result.value == optimum, "the optima differ")
      harness.versions["OR-Tools"] = report.version or harness.versions["OR-Tools"]
      return 1e3 * result.seconds
    end
  end
  return harness.in_turns(contenders)
end

local function solving(class)
  local function compare(label, problem)
    local path = save(problem)
    local figures = in_turns {
      clengine = { harness.clengine, "knapsack", "--json", path },
      ["OR-Tools"] = { ORTOOLS, path },
    }
    harness.compare { label = label, unit = "ms", figures = figures, target = 8, aim = 20 }
  end
  for _, name in ipairs(harness.data and KPLIB[class] or {}) do
    compare(
      "kplib " .. name,
      knapsack.read(("%s/knapsack/kplib/%s_n01000_R01000_s000.kp"):format(harness.data, name))[1]
    )
  end
  compare("Generated " .. class, knapsack.generate(COUNT, class))
end

local function whole_table()
  local problem = knapsack.generate(COUNT, "strongly-correlated")
  local path = save(problem)
  local function rate(milliseconds)
    return COUNT * (problem.capacity + 1) / milliseconds / 1e6
  end
  local times = in_turns {
    kernel = { harness.clengine, FOLDER .. "table_driver.lua", path },
    recovery = { harness.clengine, "knapsack", "--json", "--method", "whole", path },
    ["OR-Tools"] = { ORTOOLS, path },
  }
  local function compare(label, milliseconds, target)
    local figures = { clengine = rate(milliseconds), ["OR-Tools"] = rate(times["OR-Tools"]) }
    harness.compare {
      label = label,
      unit = "G cells/s",
      figures = figures,
      higher_is_better = true,
      target = target,
    }
  end
  compare("Whole table, the optimum alone", times.kernel, 10)
  compare("Whole table, with the items", times.recovery)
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
end

local cases = {}
for _, class in ipairs { "strongly-correlated", "spanner", "profit-ceiling", "circle" } do
  cases[#cases + 1] = {
    name = class,
    run = function()
      solving(class)
    end,
  }
end
cases[#cases + 1] = { name = "table", run = whole_table }
cases[#cases + 1] = { name = "sweep", run = default_sweep }
cases[#cases + 1] = { name = "scale", run = scale }

harness.main {
  name = "knapsack",
  title = "Knapsack",
  cases = cases,
  method = [[
Instances have 1,000 items. A time is that of one solution with its items in a new process, without reading the file or
building kernels, and the optima must agree. OR-Tools runs its divide-and-conquer solver, on one core. The kplib rows are
the `n01000/R01000/s000` instances, and need `CLENGINE_TEST_DATA`. The whole table has no reduction, and its rates count
items times capacities once. OR-Tools' one figure includes recovering the items, so only the second of those rows
compares equal work.

The rows of growth give the wall time and peak resident memory of the whole command, driver included, and their ratio.
The items are strongly correlated, and so are the 1,000 whose weights are scaled with the capacity. That ratio varies
with the instance, and the larger table runs from memory instead of the cache. A file has 1,000 uncorrelated items, and
the spreadsheet has names and decimal commas.
]],
}
