--- An instance in whole numbers: decimals are scaled by a power of ten, one for profits and one for weights.
local cl = require "clengine"
local column = require "clengine.knapsack.column"
local decimal = require "clengine.knapsack.decimal"
local declared = require "clengine.knapsack.options"
local errors = require "clengine.errors"
local options = require "clengine.options"

local instance = {}

local PROBLEM = options.declare {
  { "profits", options.any },
  { "weights", options.any },
  { "capacity", options.any },
  declared.reading.by_name.decimals,
  { "name", options.of_type "string" },
  { "names", options.any },
}

--- An instance as a script writes it. Amounts are numbers or strings of decimal digits, and none is negative.
---@class clengine.knapsack.Problem
---@field profits (number|string)[]|clengine.Array
---@field weights (number|string)[]|clengine.Array
---@field capacity number|string
---@field decimals integer? rounds profits and weights to this many places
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
---@field warnings string[] about its file
local Instance = {}

--- What a reader has found.
---@class clengine.knapsack.Parts
---@field profits clengine.knapsack.Column
---@field weights clengine.knapsack.Column
---@field capacity clengine.knapsack.Long? which instance.new needs
---@field name string?
---@field names string[]?
---@field warnings string[]?

---@param parts clengine.knapsack.Parts
---@return clengine.knapsack.Instance
function instance.new(parts)
  local capacity = assert(parts.capacity)
  local profits, profit_places = parts.profits:scale(parts.weights)
  local weights, weight_places = parts.weights:scale(parts.profits)
  return setmetatable({
    profits = profits,
    weights = weights,
    -- A capacity past the limit holds everything, and so does the limit.
    capacity = decimal.units(capacity, weight_places) or decimal.LIMIT,
    profit_places = profit_places,
    weight_places = weight_places,
    exact_capacity = decimal.format(capacity.significant, -capacity.power),
    name = parts.name,
    names = parts.names,
    warnings = parts.warnings or {},
  }, Instance)
end

---@param amounts clengine.knapsack.Column
---@param values any[]
local function fill(amounts, values)
  for i = 1, #values do
    local fault = amounts:add(decimal.digits(values[i]))
    if fault then errors.raise("solve: %s %d, %s, %s", amounts.role, i, errors.describe(values[i]), fault) end
  end
end

--- A problem's profits and weights, as lists of one length.
---@param problem table
---@return any[] profits
---@return any[] weights
local function lists_of(problem)
  local lists = {}
  for i, field in ipairs { "profits", "weights" } do
    local list = problem[field]
    list = cl.kind(list) == "array" and list:totable() or list
    errors.expect(type(list) == "table", "solve: " .. field, "a list or an array", list)
    local count = #list
    for key in pairs(list) do
      if math.type(key) ~= "integer" or key < 1 or key > count then
        errors.raise(
          "solve: %s: expected a list from 1 with no gaps, got the key %s",
          field,
          errors.describe(key)
        )
      end
    end
    lists[i] = list
  end
  if #lists[1] ~= #lists[2] then
    errors.raise("solve: there are %d profits and %d weights", #lists[1], #lists[2])
  end
  return lists[1], lists[2]
end

--- A script may have changed an instance since it was read, so its figures are checked again.
---@param self clengine.knapsack.Instance
local function check_figures(self)
  local function refuse(what, value, places)
    errors.expect(
      false,
      "solve: the instance's " .. what,
      ("an integer of 0 or more, in units of 1e-%d"):format(places),
      value
    )
  end
  local count = #lists_of(self)
  for _, role in ipairs { "profit", "weight" } do
    local list, total = self[role .. "s"], 0
    for i = 1, count do
      local amount = list[i]
      if math.type(amount) ~= "integer" or amount < 0 then
        refuse(role .. " " .. i, amount, self[role .. "_places"])
      end
      if amount >= decimal.LIMIT - total then
        errors.raise("solve: the %ss add up to more than the limit of 2^62", role)
      end
      total = total + amount
    end
  end
  if math.type(self.capacity) ~= "integer" or self.capacity < 0 then
    refuse("capacity", self.capacity, self.weight_places)
  end
end

--- Checks and scales a problem. An instance is only checked.
---@param problem clengine.knapsack.Problem|clengine.knapsack.Instance
---@return clengine.knapsack.Instance
function instance.from(problem)
  if getmetatable(problem) == Instance then
    check_figures(problem --[[@as clengine.knapsack.Instance]])
    return problem --[[@as clengine.knapsack.Instance]]
  end
  errors.expect(type(problem) == "table", "solve", "a table of profits, weights and capacity", problem)
  if getmetatable(problem[1]) == Instance then
    errors.raise "solve: expected one instance, got a list of them; pass its [1]"
  end
  problem = PROBLEM:check("solve", problem)
  local given_profits, given_weights = lists_of(problem)
  local profits, weights = column.pair(problem.name, problem.decimals)
  fill(profits, given_profits)
  fill(weights, given_weights)
  local capacity, fault = decimal.parse_long(decimal.digits(problem.capacity))
  if fault then errors.raise("solve: the capacity, %s, %s", errors.describe(problem.capacity), fault) end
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
