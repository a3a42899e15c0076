--- An instance in whole numbers: decimals are scaled by a power of ten, one for profits and one for weights.
local cl = require "clengine"
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"

local instance = {}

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
local Instance = {}

--- The most places to which both columns can be rounded and stay within the limit; negative if there are none.
---@param parts clengine.knapsack.Decimals
---@return integer
local function places_that_fit(parts)
  local largest = 1.0
  for _, amounts in ipairs { parts.profits, parts.weights } do
    local total = 0.0
    for _, amount in ipairs(amounts) do
      total = total + amount.digits / 10 ^ amount.places
    end
    largest = math.max(largest, total)
  end
  return math.floor(math.log(0.999 * decimal.LIMIT / largest, 10))
end

---@param parts clengine.knapsack.Decimals
---@param field "profits"|"weights"
---@return integer[] scaled
---@return integer places
local function scale(parts, field)
  local amounts = parts[field]
  local places, scaled, total = 0, {}, 0
  for _, amount in ipairs(amounts) do
    places = math.max(places, amount.places)
  end
  for i, amount in ipairs(amounts) do
    scaled[i] = decimal.shift(amount.digits, places - amount.places)
    total = total + (scaled[i] or decimal.LIMIT)
    if total >= decimal.LIMIT then
      local fitting = places_that_fit(parts)
      errors.raise(
        "%sthe %s add up to more than the limit of 2^62%s%s",
        parts.name and parts.name .. ": " or "",
        field,
        places > 0 and (" units of 1e-%d"):format(places) or "",
        fitting >= 0 and fitting < places and ("; round them with --decimals %d or fewer"):format(fitting)
          or ""
      )
    end
  end
  return scaled, places
end

---@class clengine.knapsack.Decimals
---@field profits clengine.knapsack.Decimal[]
---@field weights clengine.knapsack.Decimal[]
---@field capacity clengine.knapsack.Long
---@field name string?
---@field names string[]?

---@param parts clengine.knapsack.Decimals
---@return clengine.knapsack.Instance
function instance.new(parts)
  local capacity = parts.capacity
  local profits, profit_places = scale(parts, "profits")
  local weights, weight_places = scale(parts, "weights")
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
  }, Instance)
end

--- A script's amount as a parser reads it, or an error that says what it is.
---@param value any
---@param parse fun(word: string): table?, string?
---@param what string
---@param position integer?
---@return table
function instance.amount(value, parse, what, position)
  local word = type(value) == "number" and decimal.spell(value) or type(value) == "string" and value or ""
  local amount, fault = parse(word)
  if not amount then
    errors.raise("%s%s, %s, %s", what, position and " " .. position or "", errors.describe(value), fault)
  end
  return amount --[[@as table]]
end

--- The parser of profits and weights for an option `decimals`, which it checks.
---@param call string
---@param decimals any
---@return fun(word: string): clengine.knapsack.Decimal?, string?
function instance.parser(call, decimals)
  if decimals == nil then return decimal.parse end
  local places = math.type(decimals) and math.tointeger(decimals)
  local is_valid = places and places >= 0 and places <= decimal.MOST_PLACES
  errors.expect(is_valid, call .. ": decimals", "a whole number from 0 to " .. decimal.MOST_PLACES, decimals)
  return function(word)
    return decimal.parse(word, places)
  end
end

--- A problem's profits and weights, as lists of one length.
---@param problem table
---@return any[] profits
---@return any[] weights
local function columns(problem)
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
  local count = #columns(self)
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
  errors.check_options("solve", problem, { "profits", "weights", "capacity", "decimals", "name", "names" })
  local given_profits, given_weights = columns(problem)
  local parse, profits, weights = instance.parser("solve", problem.decimals), {}, {}
  for i = 1, #given_profits do
    profits[i] = instance.amount(given_profits[i], parse, "solve: profit", i)
    weights[i] = instance.amount(given_weights[i], parse, "solve: weight", i)
  end
  local capacity = instance.amount(problem.capacity, decimal.parse_long, "solve: the capacity")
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
