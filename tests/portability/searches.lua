-- Both of the knapsack's searches and all its bounds, which only a far larger instance would make a solver use.
local cl = require "clengine"
local searches = require "clengine.knapsack.searches"

local context <close> = cl.context()
local kernels = require("clengine.knapsack.kernels").new(context, cl.vector_width(context.device))
local own <close> = require("clengine.knapsack.prepared").new(kernels)
local problem = { profits = { 23, 27, 17, 29, 21, 33 }, weights = { 13, 17, 7, 19, 11, 23 }, capacity = 42 }
own:load(require("clengine.knapsack.instance").from(problem))
print(require "clengine.knapsack.cardinality"(own, 1000, 0))
for _, kind in ipairs { "core", "meet_in_the_middle" } do
  local goal = { sorted = own, gain = own.greedy_gain, bound = 1000, on_step = function() end }
  local search <close> = searches[kind](kernels, goal, { bytes = 1 << 20 }, own:list())
  search:advance(1)
  search:tighten()
  search:advance(math.huge)
  print(own.profit + goal.gain)
end
