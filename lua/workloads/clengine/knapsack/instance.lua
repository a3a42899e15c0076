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
  { "quantities", options.any },
  { "capacity", options.any },
  declared.reading.by_name.decimals,
  { "name", options.of_type "string" },
  { "names", options.any },
}

--- An instance as a script writes it. Amounts are numbers or strings of decimal digits, and none is negative.
---@class clengine.knapsack.Problem
---@field profits (number|string)[]|clengine.Array
---@field weights (number|string)[]|clengine.Array
---@field quantities (number|string)[]|clengine.Array|nil how many there are of each item; by default one
---@field capacity number|string
---@field decimals integer? rounds profits and weights to this many places
---@field name string?
---@field names string[]? the items'

---@class clengine.knapsack.Instance
---@field profits integer[] in units of 10^-profit_places
---@field weights integer[] in units of 10^-weight_places
---@field quantities integer[]? how many there are of each item, from 0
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
---@field quantities integer[]?
---@field capacity clengine.knapsack.Long? which instance.new needs
---@field name string?
---@field names string[]?
---@field warnings string[]?

--- Holds the sums over all the copies that could fit to the limit. A capacity at the limit stands for any larger one,
--- so every copy counts there.
---@param self clengine.knapsack.Instance
local function check_copies(self)
  local weights, capacity = self.weights, self.capacity
  for _, field in ipairs { "profits", "weights" } do
    local amounts, room = self[field], decimal.LIMIT - 1
    for i, copies in ipairs(self.quantities or {}) do
      if weights[i] > 0 and capacity < decimal.LIMIT then
        copies = math.min(copies, capacity // weights[i])
      end
      if copies > 0 and amounts[i] > room // copies then
        local message = "%s: the %s times the quantities add up to more than the limit of 2^62, at item %d"
        errors.raise(message, self.name or "solve", field, i)
      end
      room = room - copies * amounts[i]
    end
  end
end

---@param parts clengine.knapsack.Parts
---@return clengine.knapsack.Instance
function instance.new(parts)
  local capacity = assert(parts.capacity)
  local profits, profit_places = parts.profits:scale(parts.weights)
  local weights, weight_places = parts.weights:scale(parts.profits)
  local self = setmetatable({
    profits = profits,
    weights = weights,
    quantities = parts.quantities,
    -- A capacity past the limit holds everything, and so does the limit.
    capacity = decimal.units(capacity, weight_places) or decimal.LIMIT,
    profit_places = profit_places,
    weight_places = weight_places,
    exact_capacity = decimal.format(capacity.significant, -capacity.power),
    name = parts.name,
    names = parts.names,
    warnings = parts.warnings or {},
  }, Instance)
  check_copies(self)
  return self
end

---@param amounts clengine.knapsack.Column
---@param values any[]
local function fill(amounts, values)
  for i = 1, #values do
    local fault = amounts:add(decimal.digits(values[i]))
    if fault then errors.raise("solve: %s %d, %s, %s", amounts.role, i, errors.describe(values[i]), fault) end
  end
end

---@param problem table
---@param field string
---@return any[]
local function list_of(problem, field)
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
  return list
end

--- A problem's profits, weights and any quantities, as lists of one length.
---@param problem table
---@return any[] profits
---@return any[] weights
---@return any[]? quantities
local function lists_of(problem)
  local profits = list_of(problem, "profits")
  local function beside_profits(field)
    local list = list_of(problem, field)
    if #list ~= #profits then
      errors.raise("solve: there are %d profits and %d %s", #profits, #list, field)
    end
    return list
  end
  return profits, beside_profits "weights", problem.quantities ~= nil and beside_profits "quantities" or nil
end

---@param values any[]
---@return integer[]
local function read_quantities(values)
  local quantities = {}
  for i, value in ipairs(values) do
    local quantity, fault = column.quantity(decimal.digits(value))
    if fault then errors.raise("solve: quantity %d, %s, %s", i, errors.describe(value), fault) end
    quantities[i] = quantity
  end
  return quantities
end

--- A script may have changed an instance since it was read, so its figures are checked again.
---@param self clengine.knapsack.Instance
function instance.check_figures(self)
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
  local quantities = self.quantities
  errors.expect(
    not quantities or type(quantities) == "table",
    "solve: the instance's quantities",
    "a list",
    quantities
  )
  for i = 1, quantities and count or 0 do
    local quantity = self.quantities[i]
    if math.type(quantity) ~= "integer" or quantity < 0 or quantity >= decimal.LIMIT then
      errors.expect(
        false,
        "solve: the instance's quantity " .. i,
        "an integer from 0 to below 2^62",
        quantity
      )
    end
  end
  check_copies(self)
end

--- Checks and scales a problem. An instance is only checked.
---@param problem clengine.knapsack.Problem|clengine.knapsack.Instance
---@return clengine.knapsack.Instance
function instance.from(problem)
  if getmetatable(problem) == Instance then
    -- The device checks plain amounts as it takes them, many times as fast.
    local profits, weights, capacity = problem.profits, problem.weights, problem.capacity
    local is_plain = type(profits) == "table"
      and type(weights) == "table"
      and #profits == #weights
      and #profits > 0
    if not (is_plain and math.type(capacity) == "integer" and capacity >= 0) or problem.quantities ~= nil then
      instance.check_figures(problem --[[@as clengine.knapsack.Instance]])
    end
    return problem --[[@as clengine.knapsack.Instance]]
  end
  errors.expect(type(problem) == "table", "solve", "a table of profits, weights and capacity", problem)
  if getmetatable(problem[1]) == Instance then
    errors.raise "solve: expected one instance, got a list of them; pass its [1]"
  end
  problem = PROBLEM:check("solve", problem)
  local given_profits, given_weights, quantities = lists_of(problem)
  local profits, weights = column.pair(problem.name, problem.decimals)
  fill(profits, given_profits)
  fill(weights, given_weights)
  local capacity, fault = decimal.parse_long(decimal.digits(problem.capacity))
  if fault then errors.raise("solve: the capacity, %s, %s", errors.describe(problem.capacity), fault) end
  return instance.new {
    profits = profits,
    weights = weights,
    quantities = quantities and read_quantities(quantities),
    capacity = capacity,
    name = problem.name,
    names = problem.names,
  }
end

return instance
