-- Solves with work-groups, on lists and rows of several tiles, against Bellman's table.
-- Usage: knapsack_groups.lua INSTANCES ITEMS HEAVIEST
local cl = require "clengine"
local knapsack = require "clengine.knapsack"
local shapes = require "clengine.shapes"

local INSTANCES, ITEMS, HEAVIEST = tonumber(arg[1]), tonumber(arg[2]), tonumber(arg[3])
local context <close> = cl.context()

local function bellman(problem)
  local row = {}
  for i, weight in ipairs(problem.weights) do
    for c = problem.capacity, weight, -1 do
      row[c] = math.max(row[c] or 0, (row[c - weight] or 0) + problem.profits[i])
    end
  end
  return row[problem.capacity]
end

-- Even weights never fill an odd capacity, so the bounds end no search early. One odd weight hides that divisor.
local function hard_problem(seed)
  math.randomseed(seed)
  local problem, total = { profits = { 1 }, weights = { HEAVIEST | 1 } }, 0
  for i = 2, ITEMS do
    local weight = 2 * math.random(i % 3 == 0 and HEAVIEST // 2 or HEAVIEST // 16)
    problem.weights[i], total = weight, total + weight
    problem.profits[i] = 1000 * weight
      + (seed % 2 == 0 and math.random(0, 40) or 0)
      + (1 << 17) // ITEMS * (seed % 3 // 2)
  end
  problem.capacity = total // 2 | 1
  return problem
end

local launched, launch, enqueue = {}, cl.methods.kernel.launch, cl.methods.kernel.enqueue
for name, method in pairs { launch = launch, enqueue = enqueue } do
  cl.methods.kernel[name] = function(kernel, range, ...)
    if type(range) == "table" and range.offset then launched[kernel.name] = "in parts" end
    return method(kernel, range, ...)
  end
end

local whole_launch = shapes.LAUNCH_STEPS
for _, options in ipairs {
  { method = "sparse" },
  { method = "whole" },
  { method = "dense", memory = 40 * HEAVIEST },
} do
  options.width = 1
  local solver <close> = knapsack.new(context, options)
  for seed = 1, INSTANCES do
    shapes.LAUNCH_STEPS = seed > 1 and whole_launch
      or options.method == "sparse" and 16 * HEAVIEST
      or HEAVIEST // 2
    local problem = hard_problem(seed)
    local solution, value, weight = solver:solve(problem), 0, 0
    for _, item in ipairs(solution.items) do
      value, weight = value + problem.profits[item], weight + problem.weights[item]
    end
    assert(
      value == bellman(problem) and value == solution.value and weight <= problem.capacity,
      options.method
    )
  end
end
for _, name in ipairs { "merge_spans", "pack_spans", "advance_tiled", "advance_split" } do
  assert(launched[name], name .. " never had several work-groups to launch in parts")
end
print "agreed"
