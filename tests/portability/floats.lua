-- Enough floats for two spans, which a CPU sorts by a chart of their ranks.
local algorithms = require "clengine.algorithms"

local context <close> = require("clengine").context()
local count = require("clengine").vector_width(context.device) > 1 and 33000 or 2100
local floats = algorithms.random(1):normal(context:buffer("float", count))
local least = algorithms.reduce(floats, "min")
local sorted = algorithms.sort(floats):read()
assert(sorted[1] == least)
for position = 2, count do
  assert(sorted[position - 1] <= sorted[position])
end
print "sorted"
