--- The knapsack solver beside OR-Tools, on the classes that defeat branch and bound.
local cl = require "clengine"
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

local function save(problem)
  local lines, path = { #problem.weights .. " " .. problem.capacity }, harness.work .. "/instance.txt"
  for i, weight in ipairs(problem.weights) do
    lines[i + 1] = problem.profits[i] .. " " .. weight
  end
  cl.write_file(path, table.concat(lines, "\n"))
  return path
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

harness.main {
  name = "knapsack",
  title = "Knapsack",
  cases = cases,
  method = [[
Instances have 1,000 items. A time is that of one solution with its items in a new process, without reading the file or
building kernels, and the optima must agree. OR-Tools runs its divide-and-conquer solver, on one core. The kplib rows are
the `n01000/R01000/s000` instances, and need `CLENGINE_TEST_DATA`. The whole table has no reduction, and its rates count
items times capacities once. Recovering the items computes about twice as many cells, and OR-Tools' one figure includes
that, so only the second of those rows compares equal work.
]],
}
