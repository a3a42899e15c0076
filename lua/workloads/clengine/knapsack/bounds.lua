--- What the linear relaxation says about a sorted list of items.
---
--- The relaxation takes the prefix that fits, and a fraction of the next item, whose profit per weight is the rate.
--- Any solution falls short of that bound by its losses: |profit - rate * weight| for each item in which it differs
--- from the prefix, and the rate for each unit of capacity that it leaves unused. To reach a target, its losses must
--- stay within the gap between the two. That fixes most items, and keeps the rest near the prefix's weight.
local items = require "clengine.knapsack.items"

local bounds = {}

---@class clengine.knapsack.Relaxation
---@field items clengine.knapsack.Item[] sorted; they do not all fit
---@field capacity integer
---@field split integer how many items the prefix has
---@field profit integer the prefix's
---@field slack integer the capacity that the prefix leaves
---@field rate number
---@field rounding number more than floating point can get wrong in any sum of losses

---@param sorted clengine.knapsack.Item[] they must not all fit
---@param capacity integer
---@return clengine.knapsack.Relaxation
function bounds.relax(sorted, capacity)
  local split, profit, slack = 0, 0, capacity
  while sorted[split + 1].weight <= slack do
    split = split + 1
    profit, slack = profit + sorted[split].profit, slack - sorted[split].weight
  end
  local rate = sorted[split + 1].profit / sorted[split + 1].weight
  return {
    items = sorted,
    capacity = capacity,
    split = split,
    profit = profit,
    slack = slack,
    rate = rate,
    rounding = (#sorted + 8) * 2.0 ^ -50 * (profit + rate * capacity),
  }
end

--- The prefix, and every later item that still fits.
---@param relaxation clengine.knapsack.Relaxation
---@return clengine.knapsack.Item[] chosen
---@return integer profit
function bounds.greedy(relaxation)
  local sorted, profit, room = relaxation.items, relaxation.profit, relaxation.slack
  local chosen = table.move(sorted, 1, relaxation.split, 1, {})
  for i = relaxation.split + 2, #sorted do
    local item = sorted[i]
    if item.weight <= room then
      chosen[#chosen + 1], profit, room = item, profit + item.profit, room - item.weight
    end
  end
  return chosen, profit
end

--- The losses that a solution worth `target` can afford; negative if there is none.
---@param relaxation clengine.knapsack.Relaxation
---@param target integer
---@return number
function bounds.gap(relaxation, target)
  return (relaxation.profit - target) + relaxation.rate * relaxation.slack + relaxation.rounding
end

--- Items in the order in which a table takes them. After item i, only capacities lows[i] to highs[i] matter.
---@class clengine.knapsack.Half
---@field items clengine.knapsack.Item[]
---@field lows integer[] from 0, never falling
---@field highs integer[] from 0, never falling

--- Two tables, whose last rows share the capacity between them.
---@class clengine.knapsack.Plan
---@field fixed clengine.knapsack.Item[] in every solution of interest
---@field capacity integer what those leave
---@field ceiling number no set of the other items that fits is worth more
---@field halves clengine.knapsack.Half[]
---@field cells number in all bands

--- Follows the most weight that can change among the items so far without losing more than the gap. Each new item
--- loses less per weight than those before, so the latest ones make up that weight.
---@param gap number
---@return fun(weight: integer, loss: number): integer
local function weight_within(gap)
  local weights, losses, first, last, weight_sum, loss_sum = {}, {}, 1, 0, 0, 0.0
  return function(weight, loss)
    last, weight_sum, loss_sum = last + 1, weight_sum + weight, loss_sum + loss
    weights[last], losses[last] = weight, loss
    while loss_sum > gap and first < last do
      first, weight_sum, loss_sum = first + 1, weight_sum - weights[first], loss_sum - losses[first]
    end
    if first == 1 then return weight_sum end
    local fraction = (gap - loss_sum) / losses[first - 1]
    return weight_sum + (fraction < 1 and math.ceil(fraction * weights[first - 1]) or weights[first - 1])
  end
end

--- Takes every other free item, from both ends towards the split, so that the band stays narrow until the end.
---@param free clengine.knapsack.Item[] sorted
---@param split integer how many of them are in the prefix
---@param first integer 1 or 2
---@param rate number
---@param gap number
---@param unused integer the most capacity that an optimal solution leaves
---@return clengine.knapsack.Half
local function banded_half(free, split, first, rate, gap, unused)
  local order, lows, highs = {}, { [0] = 0 }, { [0] = unused }
  local removable, addable = weight_within(gap), weight_within(gap)
  local prefix, removed, added = 0, 0, 0
  local front, back = first, #free - (#free - first) % 2
  for i = 1, (#free - first) // 2 + 1 do
    local a, b = free[front], free[back]
    if back <= split or (front <= split and a.profit / a.weight - rate > rate - b.profit / b.weight) then
      order[i], front, prefix = a, front + 2, prefix + a.weight
      removed = removable(a.weight, math.abs(a.profit - rate * a.weight))
    else
      order[i], back = b, back - 2
      added = addable(b.weight, math.abs(b.profit - rate * b.weight))
    end
    lows[i], highs[i] = math.max(prefix - removed, lows[i - 1]), prefix + added + unused
  end
  return { items = order, lows = lows, highs = highs }
end

--- Keeps the capacities from which a half can still end between `low` and `high`, and counts them.
---@param half clengine.knapsack.Half
---@param low integer
---@param high integer
---@return number? cells nil if a band is empty
local function narrow(half, low, high)
  local lows, highs, cells = half.lows, half.highs, 0.0
  for i = #half.items, 0, -1 do
    if lows[i] > low then low = lows[i] end
    if highs[i] < high then high = highs[i] end
    if low > high then return nil end
    lows[i], highs[i] = low, high
    if i > 0 then
      cells, low = cells + (high - low + 1), low - half.items[i].weight
    end
  end
  return cells
end

--- The smallest tables that find an optimal solution if it is worth `target` or more.
---@param relaxation clengine.knapsack.Relaxation
---@param target integer
---@return clengine.knapsack.Plan? plan nil if the bounds show that there is none
function bounds.plan(relaxation, target)
  local gap, rate = bounds.gap(relaxation, target), relaxation.rate
  if gap < 0 then return nil end
  local fixed, free, split, capacity, profit = {}, {}, 0, relaxation.capacity, relaxation.profit
  for i, item in ipairs(relaxation.items) do
    if math.abs(item.profit - rate * item.weight) <= gap then
      free[#free + 1] = item
      if i <= relaxation.split then split = #free end
    elseif i <= relaxation.split then
      fixed[#fixed + 1], capacity, profit = item, capacity - item.weight, profit - item.profit
    end
  end
  local _, heaviest = items.total(free, "weight")
  local unused = gap / rate < heaviest and math.floor(gap / rate) or heaviest
  local halves, cells = {}, 0
  for first = 1, 2 do
    halves[first] = banded_half(free, split, first, rate, gap, unused)
  end
  for index, half in ipairs(halves) do
    local other = halves[3 - index]
    local count = narrow(half, capacity - other.highs[#other.items], capacity - other.lows[#other.items])
    if not count then return nil end
    cells = cells + count
  end
  local ceiling = profit + rate * relaxation.slack + relaxation.rounding
  return { fixed = fixed, capacity = capacity, ceiling = ceiling, halves = halves, cells = cells }
end

--- A table of every item and every capacity.
---@param list clengine.knapsack.Item[]
---@param capacity integer
---@return clengine.knapsack.Half
function bounds.whole(list, capacity)
  local lows, highs = {}, {}
  for i = 0, #list do
    lows[i], highs[i] = 0, capacity
  end
  return { items = list, lows = lows, highs = highs }
end

--- The plan that uses no bound.
---@param list clengine.knapsack.Item[]
---@param capacity integer
---@return clengine.knapsack.Plan
function bounds.whole_plan(list, capacity)
  local middle = #list // 2
  return {
    fixed = {},
    capacity = capacity,
    ceiling = items.total(list, "profit"),
    halves = {
      bounds.whole(table.move(list, 1, middle, 1, {}), capacity),
      bounds.whole(table.move(list, middle + 1, #list, 1, {}), capacity),
    },
    cells = #list * (capacity + 1.0),
  }
end

return bounds
