--- Checks each of a GPU's tiled kernels against plain Lua, and so in any driver. Usage: tiles.lua COUNT [GROUP]
local algorithms = require "clengine.algorithms"
local cl = require "clengine"

local count = math.tointeger(arg[1])
local ctx <close> = cl.context()
ctx.device.compute_units = 1 -- few spans, so that each has several tiles
ctx.device.max_group = math.tointeger(arg[2]) or ctx.device.max_group
math.randomseed(5)

local function list(make)
  local values = {}
  for i = 1, count do
    values[i] = make(i)
  end
  return values
end

local function check(what, expected, buffer)
  assert(cl.array(buffer.type, expected):tostring() == buffer:read():tostring(), what .. " is wrong")
end

local numbers = list(function()
  return math.random(-500, 500)
end)
local shorts, floats = ctx:buffer("short", numbers), ctx:buffer("float", numbers)

local sum, least, kept, bins = 0, 1, {}, { 0, 0, 0, 0 }
local sums = list(function(i)
  local number = numbers[i]
  local bin = (number + 512) // 256 + 1
  sum, least, bins[bin] = sum + number, number < numbers[least] and i or least, bins[bin] + 1
  kept[#kept + 1] = number % 3 == 0 and number or nil
  return sum
end)
assert(algorithms.reduce(floats) == sum and algorithms.argmin(shorts) == least)
check("the scan", sums, algorithms.scan(floats, { into = ctx:buffer("float", count) }))
check("the compaction", kept, algorithms.compact(shorts, "x % 3 == 0"))
check("the map", numbers, algorithms.map("int", "x + y + i - (int)y - i", { x = shorts, y = floats }))
local found = algorithms.statistics(floats)
assert(found.count == count and found.min == numbers[least] and found.mean == sum / count)
assert(
  table.concat(algorithms.histogram(floats, { bins = 4, low = -512, high = 512 }):totable(), " ")
    == table.concat(bins, " ")
)

-- The composition of maps x -> ax + b, which is not commutative.
local COMPOSE = "(uint2)(a.x * b.x, a.y * b.x + b.y)"
local maps = list(function()
  return { math.random(1 << 30) * 2 + 1, math.random(1 << 30) }
end)
local composed = { 1, 0 }
local before = list(function(i)
  local earlier, factor = composed, maps[i][1]
  composed = { earlier[1] * factor & 0xFFFFFFFF, earlier[2] * factor + maps[i][2] & 0xFFFFFFFF }
  return earlier
end)
local pairs_of = ctx:buffer("uint2", maps)
assert(algorithms.reduce(pairs_of, COMPOSE, { identity = { 1, 0 } })[2] == composed[2])
check(
  "the scan in order",
  before,
  algorithms.scan(pairs_of, { operator = COMPOSE, identity = { 1, 0 }, exclusive = true })
)

local positions, order = list(math.abs), list(math.abs)
table.sort(order, function(i, j)
  return numbers[i] > numbers[j] or (numbers[i] == numbers[j] and i < j)
end)
local _, moved = algorithms.sort_by_key(shorts, ctx:buffer("int", positions), { descending = true })
check("the order of the values", order, moved)
check(
  "the order of the keys",
  list(function(i)
    return numbers[order[i]]
  end),
  shorts
)
print "agreed"
