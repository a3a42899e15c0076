--- An instance on the device, as sorted bundles; kernels/knapsack/prepare.cl describes them. No step here loops over the
--- items in Lua.
local cl = require "clengine"
local errors = require "clengine.errors"
local items = require "clengine.knapsack.items"
local shapes = require "clengine.shapes"

local prepared = {}

local KIND_WORDS, KEYED_WORDS = 4, 2
-- stylua: ignore
local SUMMARY = {
  "kinds", "count", "weightless", "weightless_profit", "profit_unit", "capacity", "split", "profit", "slack", "greedy_gain",
  "prefix_items", "total_weight", "total_profit", "largest_weight", "largest_profit", "rate_weight", "rate_profit",
  "is_valid", "is_sorted", "listed", "solution_weight", "solution_profit",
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
---@field figures any[] the kernels' arguments for the instance
---@field is_valid integer
---@field is_sorted integer
---@field listed integer
---@field solution_weight integer
---@field solution_profit integer
---@field kinds integer
---@field capacity integer
---@field weightless_profit integer in the instance's own units
---@field profit_unit integer
---@field greedy clengine.Buffer marks the later bundles that still fit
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

--- Launches a kernel on one work-item, with the instance and then its other arguments.
---@param name string
---@param ... clengine.Buffer|boolean
function Prepared:launch(name, ...)
  local figures = self.figures
  self.kernels:alone(name, self.positions, figures[1], figures[2], figures[3], figures[4], figures[5], ...)
end

function Prepared:read_summary()
  local summary <close> = self.buffers.summary:read()
  for position, name in ipairs(SUMMARY) do
    self[name] = summary[position]
  end
end

function Prepared:merge_sort()
  local kernels, buffers, count, run = self.kernels, self.buffers, self.positions, 0
  local workers, range = kernels:workers("merge_runs", count, count)
  while run < count do
    local arguments = { count, shapes.pieces(count, workers), run, table.unpack(self.figures) }
    table.move({ buffers.order, buffers.spare }, 1, 2, #arguments + 1, arguments)
    kernels:launch("merge_runs", range, table.unpack(arguments))
    buffers.order, buffers.spare, run = buffers.spare, buffers.order, math.max(2 * run, 1)
  end
end

--- Fills an object that `prepared.new` gave.
---@param instance clengine.knapsack.Instance with an item at least
---@return boolean is_valid whether its amounts are, without which nothing is filled
function Prepared:load(instance)
  local kernels, buffers, count = self.kernels, self.buffers, #instance.weights
  local context = kernels.context
  self.positions, self.has_quantities = count, instance.quantities ~= nil
  kernels:build_preparation()
  for _, name in ipairs { "profits", "weights", "quantities" } do
    local is_whole, buffer = pcall(context.buffer, context, "long", instance[name] or 1)
    if not is_whole and cl.is_interruption(buffer) then error(buffer, 0) end
    if not is_whole then return false end
    buffers[name] = buffer
  end
  self.figures =
    { instance.capacity, self.has_quantities, buffers.profits, buffers.weights, buffers.quantities }
  buffers.summary = context:buffer("long", #SUMMARY)
  buffers.order, buffers.spare = context:buffer("ulong", count), context:buffer("ulong", count)
  local bundles = most_bundles(instance)
  errors.expect(bundles < 1 << 31, "knapsack", "fewer than 2^31 bundles of items", bundles)
  buffers.kinds, buffers.items =
    context:buffer("long", KIND_WORDS * count), context:buffer("long", 2 * bundles)
  buffers.greedy = context:buffer("char", bundles)
  local function prepare(is_sorted)
    local order, spare = buffers.order, buffers.spare
    self:launch(
      "prepare",
      is_sorted,
      order,
      spare,
      buffers.kinds,
      buffers.items,
      buffers.greedy,
      buffers.summary
    )
    self:read_summary()
  end
  prepare(false)
  if self.is_valid == 0 then return false end
  if self.is_sorted == 0 then
    self:merge_sort()
    prepare(true)
  end
  self.items, self.greedy, self.is_wide = buffers.items, buffers.greedy, is_wide(self)
  return true
end

--- The sums over the best set of at most so many items, or at least as many, if weight costs price / scale.
---@param limit integer
---@param is_least boolean
---@param price integer
---@param scale integer
---@return integer weight
---@return integer profit
function Prepared:best_subset(limit, is_least, price, scale)
  local buffers = self.buffers
  buffers.sums = buffers.sums or self.kernels.context:buffer("long", 2)
  buffers.keyed = buffers.keyed or self.kernels.context:buffer("long", KEYED_WORDS * self.kinds)
  self.kernels:alone(
    "best_subset",
    self.kinds,
    limit,
    is_least,
    price,
    scale,
    buffers.kinds,
    buffers.keyed,
    buffers.sums
  )
  local sums <close> = buffers.sums:read()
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

--- A solution in the instance's terms. It overwrites the bundles.
---@param marks clengine.Buffer of the bundles in which it differs from the prefix
---@return integer[] positions ascending
---@return integer[]? counts of each, if the instance has quantities
---@return integer value
---@return integer weight
function Prepared:solution(marks)
  local buffers = self.buffers
  self:launch(
    "list_solution",
    buffers.summary,
    buffers.order,
    buffers.kinds,
    marks,
    buffers.items,
    buffers.spare
  )
  self:read_summary()
  local positions <close> = buffers.items:read { count = self.listed }
  local counts <close> = self.has_quantities and buffers.spare:read { count = self.listed } or nil
  return positions:totable(), counts and counts:totable(), self.solution_profit, self.solution_weight
end

function Prepared:__close()
  for _, buffer in pairs(self.buffers) do
    buffer:close()
  end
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
