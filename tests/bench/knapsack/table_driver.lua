--- Times one pass over a file's whole table, which gives the optimum but not the items, and reports as
--- knapsack.lua --json does.
local bounds = require "clengine.knapsack.bounds"
local cl = require "clengine"
local cli = require "clengine.cli"
local knapsack = require "clengine.knapsack"

local instance, list = knapsack.read(arg[1])[1], {}
for i, weight in ipairs(instance.weights) do
  list[i] = { profit = instance.profits[i], weight = weight }
end
local context <close> = cl.context()
local tables = knapsack.new(context).tables
local start = cl.clock()
local shares = assert(tables:run(bounds.whole_plan(list, instance.capacity), { target = 0 }))
local seconds = cl.clock() - start - tables.build_seconds
print(cli.json { results = { { value = shares[1].profit + shares[2].profit, seconds = seconds } } })
