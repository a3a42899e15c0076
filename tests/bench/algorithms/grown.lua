-- Usage: grown.lua TASK COUNT FOLDER. One task of the scale case, at a size.
local algorithms = require "clengine.algorithms"
local chart = require "clengine.chart"
local cl = require "clengine"
local cli = require "clengine.cli"
local tune = require "clengine.tune"

local task, count, folder = arg[1], math.tointeger(arg[2]), arg[3]

local function wave()
  local rows = {}
  for i = 1, count do
    rows[i] = { x = i, y = math.sin(20 * i / count) + math.sin(i * i) / 4 }
  end
  return rows
end

-- stylua: ignore
local ALGORITHMS = {
  argmin = algorithms.argmin, reduce = algorithms.reduce, scan = algorithms.scan, sort = algorithms.sort,
  histogram = algorithms.histogram,
  compact = function(keys) return algorithms.compact(keys, "x & 1") end,
  map = function(keys) return algorithms.map(keys, "3 * x + 1", { x = keys }) end,
  random = function(keys) return algorithms.random(2):uniform(keys) end,
}

local TASKS = {}

function TASKS.sweep()
  local sizes = {}
  for i = 1, count // 10 do
    sizes[i] = i
  end
  tune.sweep {
    sizes = sizes,
    groups = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 },
    repeats = 1,
    warmup = 0,
    setup = function(ctx, config)
      local buffer = ctx:buffer("int", 4096)
      return {
        run = function()
          return buffer:fill(config.size)
        end,
      }
    end,
    journal = folder .. "/sweep.journal",
    output = { folder .. "/sweep.csv", folder .. "/sweep.json" },
  }
end

-- The oldest event is closed as each new one comes, as by a script that keeps some work in flight.
function TASKS.commands()
  local buffer, events = cl.context():buffer("int", 4), {}
  for i = 1, count do
    local _ <close> = events[i % 1000]
    events[i % 1000] = buffer:fill(i)
  end
end

function TASKS.line()
  chart.line(folder .. "/line.png", wave(), { x = "x", y = "y" })
end

function TASKS.heatmap()
  local rows = wave()
  for i, row in ipairs(rows) do
    row.x, row.y, row.value = i // 100, i % 100, row.y
  end
  chart.heatmap(folder .. "/heatmap.png", rows, { x = "x", y = "y", value = "value" })
end

-- Prints the least seconds that each algorithm takes.
function TASKS.algorithms()
  local ctx <close> = cl.context()
  local keys, seconds = ctx:buffer("uint", count), {}
  for name, run in pairs(ALGORITHMS) do
    for _ = 1, name == "sort" and 2 or 4 do
      algorithms.random(1):uniform(keys)
      ctx:finish()
      local start = cl.clock()
      local result = run(keys)
      ctx:finish()
      seconds[name] = math.min(seconds[name] or math.huge, cl.clock() - start)
      if cl.kind(result) and result ~= keys then result:close() end
    end
  end
  cli.print_json(seconds)
end

TASKS[task]()
