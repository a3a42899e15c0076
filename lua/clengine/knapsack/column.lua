--- The profits or the weights of an instance while they are read, each with its own decimal places until the last
--- has shown how many they all need.
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"

-- No rounding, and no dropping of a row of totals, brings such a sum back within the limit.
local HOPELESS_SUM = 4.0 * decimal.LIMIT

local column = {}

---@class clengine.knapsack.Column
---@field role "profit"|"weight"
---@field source string? what messages call the instance
---@field decimals integer? the places to which amounts are rounded
---@field digits integer[]
---@field places integer[]
---@field sum number
local Column = {}
Column.__index = Column

--- Checks an option `decimals`.
---@param call string
---@param decimals any
---@return integer?
function column.check_decimals(call, decimals)
  local places = math.type(decimals) and math.tointeger(decimals) or nil
  local is_valid = decimals == nil or places and places >= 0 and places <= decimal.MOST_PLACES
  errors.expect(is_valid, call .. ": decimals", "a whole number from 0 to " .. decimal.MOST_PLACES, decimals)
  return places
end

---@param source string?
---@param decimals integer?
---@return clengine.knapsack.Column profits
---@return clengine.knapsack.Column weights
function column.pair(source, decimals)
  local function new(role)
    local fields = { role = role, source = source, decimals = decimals, digits = {}, places = {}, sum = 0.0 }
    return setmetatable(fields, Column)
  end
  return new "profit", new "weight"
end

---@param detail string
function Column:refuse(detail)
  local place = self.source and self.source .. ": " or ""
  errors.raise("%sthe %ss add up to more than the limit of 2^62%s", place, self.role, detail)
end

---@param word string
---@return string? fault to follow the word in a sentence, if it is not an amount
function Column:add(word)
  local digits, places, fault = decimal.parse(word, self.decimals)
  if not digits then return fault end
  local count = #self.digits + 1
  self.digits[count], self.places[count], self.sum = digits, places, self.sum + digits / 10 ^ places
  if self.sum > HOPELESS_SUM then self:refuse "" end
end

function Column:drop_last()
  self.sum = self.sum - table.remove(self.digits) / 10 ^ table.remove(self.places)
end

--- The amounts as whole numbers of one unit.
---@param other clengine.knapsack.Column which the advice in a refusal must suit too
---@return integer[] scaled
---@return integer places
function Column:scale(other)
  local digits, own_places, places, scaled, total = self.digits, self.places, 0, {}, 0
  for i = 1, #digits do
    if own_places[i] > places then places = own_places[i] end
  end
  for i = 1, #digits do
    scaled[i] = decimal.shift(digits[i], places - own_places[i])
    total = total + (scaled[i] or decimal.LIMIT)
    if total >= decimal.LIMIT then
      local fitting = math.floor(math.log(0.999 * decimal.LIMIT / math.max(1, self.sum, other.sum), 10))
      local units = places > 0 and (" units of 1e-%d"):format(places) or ""
      local can_round = fitting >= 0 and fitting < places
      self:refuse(units .. (can_round and ("; round them with --decimals %d or fewer"):format(fitting) or ""))
    end
  end
  return scaled, places
end

return column
