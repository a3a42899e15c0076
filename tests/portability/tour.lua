-- Runs every algorithm on COUNT elements and checks each against the others. Usage: tour.lua COUNT
local algorithms = require "clengine.algorithms"
local cl = require "clengine"

local count = math.tointeger(arg[1])
local ctx <close> = cl.context()
local keys = algorithms.random(1):uniform(ctx:buffer("uint", count))
local positions = algorithms.map(ctx:buffer("int", count), "i + first", { first = 1 })
local position, least = algorithms.argmin(keys)
local lower = algorithms.compact(keys, "x < 1u << 31")
assert(algorithms.histogram(keys, { bins = 2, low = 0, high = 1 << 32 })[1] == #lower)
assert(algorithms.statistics(keys).min == least)

algorithms.sort_by_key(keys, positions)
assert(keys:read()[1] == least and positions:read()[1] == position)
local sum = algorithms.reduce(keys)
local sums = algorithms.scan(keys):read()
assert(sums[#lower] == algorithms.reduce(lower) & 0xFFFFFFFF and sums[count] == sum & 0xFFFFFFFF)
print "agreed"
