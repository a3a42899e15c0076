--- An upper bound from the number of items, which settles instances whose profits lie along a line of their weights.
---
--- The linear relaxation takes k whole items and a fraction. Every solution has at most k or at least k + 1. For
--- either case and any price of weight, the best such set, plus the price of the capacity that it leaves, bounds it. That
--- is convex in the price, so the lowest is found by crossing the lines of a set that fits and one that does not.
local items = require "clengine.knapsack.items"

local MOST_ROUNDS = 12

--- A price in lowest terms, or one near it at which no item's key overflows. Any price gives a true bound.
---@param prepared clengine.knapsack.Prepared
---@param price integer
---@param scale integer
---@return integer price
---@return integer scale
local function usable(prepared, price, scale)
  local divisor = math.max(items.common_divisor(price, scale), 1)
  price, scale = price // divisor, scale // divisor
  while (price + 0.0) * prepared.largest_weight + (scale + 0.0) * prepared.largest_profit >= 2.0 ^ 62 do
    price, scale = price // 2, scale // 2
  end
  return price, scale
end

---@param prepared clengine.knapsack.Prepared
---@param limit integer
---@param is_least boolean
---@param bound integer that is known
---@param enough integer
---@return integer bound
local function bound_case(prepared, limit, is_least, bound, enough)
  local capacity, heavy, light = prepared.capacity, nil, nil
  local price, scale = prepared.rate_profit, prepared.rate_weight
  for _ = 1, MOST_ROUNDS do
    price, scale = usable(prepared, price, scale)
    local weight, profit = prepared:best_subset(limit, is_least, price, scale)
    local slack = capacity - weight
    if scale == 0 and price > 0 and slack < 0 then return 0 end
    if scale > 0 and math.abs(slack + 0.0) * price / scale < 2.0 ^ 62 then
      bound = math.min(bound, profit + items.times_ratio(slack, price, scale))
    end
    local known = slack < 0 and heavy or slack >= 0 and light
    if bound <= enough or known and known.weight == weight and known.profit == profit then break end
    if slack < 0 then
      heavy = { weight = weight, profit = profit }
    else
      light = { weight = weight, profit = profit }
    end
    if heavy and light then
      price, scale = math.max(heavy.profit - light.profit, 0), heavy.weight - light.weight
    else
      price, scale = heavy and 1 or 0, heavy and 0 or 1
    end
  end
  return bound
end

--- A bound on the profit of the bundles, no higher than the known one.
---@param prepared clengine.knapsack.Prepared
---@param bound integer that is known
---@param enough integer a profit that is reached, below which no bound need go
---@return integer
return function(prepared, bound, enough)
  local more = math.max(bound_case(prepared, prepared.prefix_items + 1, true, bound, enough), enough)
  if more == bound then return bound end
  return math.max(bound_case(prepared, prepared.prefix_items, false, bound, more), more)
end
