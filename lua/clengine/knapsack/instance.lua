--- An instance in whole numbers: decimals are scaled by a power of ten, one for profits and one for weights.
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"

local instance = {}

--- An instance as a script writes it. Amounts are numbers or strings of decimal digits, and none is negative.
---@class clengine.knapsack.Problem
---@field profits (number|string)[]
---@field weights (number|string)[]
---@field capacity number|string
---@field name string?
---@field names string[]? the items'

---@class clengine.knapsack.Instance
---@field profits integer[] in units of 10^-profit_places
---@field weights integer[] in units of 10^-weight_places
---@field capacity integer in the weights' units, rounded down, which changes no answer
---@field profit_places integer
---@field weight_places integer
---@field exact_capacity string as it was given
---@field name string?
---@field names string[]?
local Instance = {}

---@param amounts clengine.knapsack.Decimal[]
---@param what string for a message
---@return integer[] scaled
---@return integer places
local function scale(amounts, what)
  local places, scaled, total = 0, {}, 0
  for _, amount in ipairs(amounts) do
    places = math.max(places, amount.places)
  end
  for i, amount in ipairs(amounts) do
    scaled[i] = decimal.shift(amount.digits, places - amount.places)
    total = total + (scaled[i] or decimal.LIMIT)
    if total >= decimal.LIMIT then
      local unit = places > 0 and (" units of 1e-%d; round them to fewer decimals"):format(places) or ""
      errors.raise("%s add up to more than the limit of 2^62%s", what, unit)
    end
  end
  return scaled, places
end

---@class clengine.knapsack.Decimals
---@field profits clengine.knapsack.Decimal[]
---@field weights clengine.knapsack.Decimal[]
---@field capacity clengine.knapsack.Decimal
---@field name string?
---@field names string[]?

---@param parts clengine.knapsack.Decimals
---@return clengine.knapsack.Instance
function instance.new(parts)
  local prefix, capacity = parts.name and parts.name .. ": " or "", parts.capacity
  local profits, profit_places = scale(parts.profits, prefix .. "the profits")
  local weights, weight_places = scale(parts.weights, prefix .. "the weights")
  return setmetatable({
    profits = profits,
    weights = weights,
    -- A capacity past the limit holds everything, and so does the limit.
    capacity = decimal.shift(capacity.digits, weight_places - capacity.places) or decimal.LIMIT,
    profit_places = profit_places,
    weight_places = weight_places,
    exact_capacity = decimal.format(capacity.digits, capacity.places),
    name = parts.name,
    names = parts.names,
  }, Instance)
end

--- A script's amount as a decimal, or an error that says what it is.
---@param value any
---@param what string
---@param position integer?
---@return clengine.knapsack.Decimal
function instance.amount(value, what, position)
  local word = type(value) == "number" and decimal.spell(value) or type(value) == "string" and value or ""
  local amount, fault = decimal.parse(word)
  if not amount then
    errors.raise("%s%s, %s, %s", what, position and " " .. position or "", errors.describe(value), fault)
  end
  return amount --[[@as clengine.knapsack.Decimal]]
end

--- Checks and scales a problem. An instance is returned as it is.
---@param problem clengine.knapsack.Problem|clengine.knapsack.Instance
---@return clengine.knapsack.Instance
function instance.from(problem)
  if getmetatable(problem) == Instance then
    return problem --[[@as clengine.knapsack.Instance]]
  end
  errors.expect(type(problem) == "table", "solve", "a table of profits, weights and capacity", problem)
  errors.check_options("solve", problem, { "profits", "weights", "capacity", "name", "names" })
  errors.expect(type(problem.profits) == "table", "solve: profits", "a list", problem.profits)
  errors.expect(type(problem.weights) == "table", "solve: weights", "a list", problem.weights)
  if #problem.profits ~= #problem.weights then
    errors.raise("solve: there are %d profits and %d weights", #problem.profits, #problem.weights)
  end
  local profits, weights = {}, {}
  for i = 1, #problem.profits do
    profits[i] = instance.amount(problem.profits[i], "solve: profit", i)
    weights[i] = instance.amount(problem.weights[i], "solve: weight", i)
  end
  local capacity = instance.amount(problem.capacity, "solve: the capacity")
  return instance.new {
    profits = profits,
    weights = weights,
    capacity = capacity,
    name = problem.name,
    names = problem.names,
  }
end

--- Adds a solution up from the instance's own figures, and raises unless it fits and has no item twice.
---@param self clengine.knapsack.Instance
---@param positions integer[] ascending
---@return integer value
---@return integer weight
function instance.check(self, positions)
  local value, weight = 0, 0
  for i, position in ipairs(positions) do
    if position == positions[i - 1] then
      errors.raise("the answer failed its check: it has item %d twice", position)
    end
    value, weight = value + self.profits[position], weight + self.weights[position]
  end
  if weight > self.capacity then errors.raise "the answer failed its check: it is over the capacity" end
  return value, weight
end

return instance
