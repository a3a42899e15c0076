--- An instance on the device, as sorted bundles; kernels/knapsack/prepare.cl describes them. No step here loops over the
--- items in Lua.
local items = require "clengine.knapsack.items"
local shapes = require "clengine.shapes"

local prepared = {}

local PLACED_WORDS, KIND_WORDS, KEYED_WORDS = 3, 4, 2
-- stylua: ignore
local SUMMARY = {
  "kinds", "count", "weightless", "weightless_profit", "profit_unit", "capacity", "split", "profit", "slack", "greedy_gain",
  "prefix_items", "total_weight", "total_profit", "largest_weight", "largest_profit", "rate_weight", "rate_profit",
}

--- Sorted items on the device that do not all fit, and their greedy prefix.
---@class clengine.knapsack.Sorted
---@field items clengine.Buffer of weights and profits in turn
---@field count integer
---@field split integer how many items the prefix has
---@field profit integer the prefix's
---@field slack integer the capacity that it leaves
---@field rate_weight integer of the first item that does not fit
---@field rate_profit integer
---@field is_wide boolean whether sums of products of profits and weights can pass 64 bits

--- Its profits and weights are without their common divisors, and it may be that all fit.
---@class clengine.knapsack.Prepared: clengine.knapsack.Sorted
---@field kernels clengine.knapsack.Kernels
---@field buffers table<string, clengine.Buffer>
---@field positions integer how many the instance has
---@field has_quantities boolean
---@field kinds integer
---@field capacity integer
---@field weightless_profit integer in the instance's own units
---@field profit_unit integer
---@field greedy clengine.Array marks the later bundles that still fit
---@field greedy_gain integer
---@field prefix_items integer how many whole items the linear relaxation takes
---@field total_weight integer
---@field total_profit integer
---@field largest_weight integer
---@field largest_profit integer
local Prepared = {}
Prepared.__index = Prepared

---@param sums { total_profit: integer, total_weight: integer, largest_profit: integer, largest_weight: integer }
---@return boolean
local function is_wide(sums)
  return (sums.total_profit + 1.0) * sums.largest_weight + (sums.total_weight + 0.0) * sums.largest_profit
    >= 2.0 ^ 61
end

---@param instance clengine.knapsack.Instance
---@return integer
local function most_bundles(instance)
  if not instance.quantities then return #instance.weights end
  local count = 0
  for _, quantity in ipairs(instance.quantities) do
    count = count + math.ceil(math.log(quantity + 1.0, 2)) + 1
  end
  return count
end

--- Sorts the instance's items into `buffers.sorted`.
---@param instance clengine.knapsack.Instance
function Prepared:sort(instance)
  local kernels, buffers, count = self.kernels, self.buffers, self.positions
  local context = kernels.context
  local profits <close> = context:buffer("long", instance.profits)
  local weights <close> = context:buffer("long", instance.weights)
  local workers, range = kernels:workers(count, count)
  local span = shapes.pieces(count, workers)
  buffers.sorted, buffers.spare =
    context:buffer("long", PLACED_WORDS * count), context:buffer("long", PLACED_WORDS * count)
  kernels:launch("place_items", range, count, span, instance.capacity, profits, weights, buffers.sorted)
  local run = 1
  while run < count do
    kernels:launch("merge_runs", range, count, span, run, buffers.sorted, buffers.spare)
    buffers.sorted, buffers.spare, run = buffers.spare, buffers.sorted, 2 * run
  end
end

--- Fills an object that `prepared.new` gave.
---@param instance clengine.knapsack.Instance with an item at least
function Prepared:load(instance)
  local kernels, buffers, count = self.kernels, self.buffers, #instance.weights
  local context, bundles = kernels.context, most_bundles(instance)
  self.positions, self.has_quantities = count, instance.quantities ~= nil
  kernels:build_preparation()
  self:sort(instance)
  buffers.quantities = context:buffer("long", instance.quantities or 1)
  buffers.kinds, buffers.summary =
    context:buffer("long", KIND_WORDS * count), context:buffer("long", #SUMMARY)
  buffers.items = context:buffer("long", 2 * bundles)
  local marks <close> = context:buffer("char", bundles)
  kernels:alone(
    "find_kinds",
    count,
    instance.capacity,
    self.has_quantities,
    buffers.sorted,
    buffers.quantities,
    buffers.kinds,
    buffers.summary
  )
  kernels:alone("make_bundles", count, buffers.kinds, buffers.items, marks, buffers.summary)
  local greedy, arrival = marks:read { wait = false }
  arrival:close()
  self.items, self.greedy = buffers.items, greedy
  local summary <close> = buffers.summary:read()
  for position, name in ipairs(SUMMARY) do
    self[name] = summary[position]
  end
  self.is_wide = is_wide(self)
end

--- The sums over the best set of at most so many items, or at least as many, if weight costs price / scale.
---@param limit integer
---@param is_least boolean
---@param price integer
---@param scale integer
---@return integer weight
---@return integer profit
function Prepared:best_subset(limit, is_least, price, scale)
  local result <close> = self.kernels.context:buffer("long", KEYED_WORDS)
  local buffers = self.buffers
  self.kernels:alone(
    "best_subset",
    self.kinds,
    limit,
    is_least,
    price,
    scale,
    buffers.kinds,
    buffers.spare,
    result
  )
  local sums <close> = result:read()
  return sums[1], sums[2]
end

--- The bundles, each with its own number from 1.
---@return clengine.knapsack.Item[]
function Prepared:list()
  local words <close> = self.items:read { count = 2 * self.count }
  local list = {}
  for number = 1, self.count do
    list[number] = { number, weight = words[2 * number - 1], profit = words[2 * number] }
  end
  return list
end

--- A solution in the instance's terms.
---@param changes clengine.Array marks the bundles in which it differs from the prefix
---@return integer[] positions ascending
---@return integer[]? counts of each, if the instance has quantities
function Prepared:solution(changes)
  local context, buffers, count = self.kernels.context, self.buffers, self.positions
  local marks <close> = context:buffer(changes)
  local positions <close> = context:buffer("long", count + 1)
  local counts <close> = context:buffer("long", count)
  self.kernels:alone(
    "list_solution",
    count,
    self.has_quantities,
    buffers.summary,
    buffers.sorted,
    buffers.quantities,
    buffers.kinds,
    marks,
    positions,
    counts
  )
  local listed <close> = positions:read()
  local chosen <close> = listed:slice(2, listed[1])
  local copies <close> = self.has_quantities and counts:read { count = #chosen } or nil
  return chosen:totable(), copies and copies:totable()
end

function Prepared:__close()
  for _, buffer in pairs(self.buffers) do
    buffer:close()
  end
  if self.greedy then self.greedy:close() end
end

--- Sorted items from the host.
---@param context clengine.Context
---@param relaxation clengine.knapsack.Relaxation
---@return clengine.knapsack.Sorted
function prepared.upload(context, relaxation)
  local list, words, sums = relaxation.items, {}, {}
  for position, item in ipairs(list) do
    words[2 * position - 1], words[2 * position] = item.weight, item.profit
  end
  sums.total_weight, sums.largest_weight = items.total(list, "weight")
  sums.total_profit, sums.largest_profit = items.total(list, "profit")
  local buffer, rate = context:buffer("long", words), list[relaxation.split + 1]
  return setmetatable({
    buffers = { buffer },
    items = buffer,
    count = #list,
    split = relaxation.split,
    profit = relaxation.profit,
    slack = relaxation.slack,
    rate_weight = rate.weight,
    rate_profit = rate.profit,
    is_wide = is_wide(sums),
  }, Prepared)
end

---@param kernels clengine.knapsack.Kernels
---@return clengine.knapsack.Prepared
function prepared.new(kernels)
  return setmetatable({ kernels = kernels, buffers = {} }, Prepared)
end

return prepared
