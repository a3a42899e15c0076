--- The profits or the weights of an instance while they are read, each with its own decimal places until the last
--- has shown how many they all need.
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"
local options = require "clengine.options"

local PAST_LIMIT = (1 + 1e-6) * decimal.LIMIT -- by more than the error of a float's sum
-- So many amounts are read in a moment, and a refusal that has seen them all can say which rounding fits.
local FEW_AMOUNTS = 20000

local column = { MOST_ITEMS = 1000000 }

---@class clengine.knapsack.Column
---@field role "profit"|"weight"
---@field source string? what messages call the instance
---@field decimals integer? the places to which amounts are rounded
---@field digits integer[]
---@field places integer[]
---@field sum number
---@field most_places integer of any amount so far
local Column = {}
Column.__index = Column

--- What is wrong with a number in a file. Another encoding comes first, since a message cannot show its bytes.
---@param what string
---@param word string
---@param fault string
---@return string
function column.complaint(what, word, fault)
  if not utf8.len(word) then fault = "has a character in another encoding; save the file as UTF-8" end
  return ("the %s %s %s"):format(what, errors.describe(word), fault)
end

--- Reads a number of copies, which is never rounded.
---@param word string
---@return integer? quantity
---@return string? fault to follow the word in a sentence
function column.quantity(word)
  if #word <= 18 and word:find "^%d+$" then return tonumber(word, 10) end
  local long, fault = decimal.parse_long(word)
  if not long then return nil, fault end
  if long.power < 0 then return nil, "is not a whole number" end
  local quantity = decimal.units(long, 0)
  return quantity, not quantity and "is past the limit of 2^62" or nil
end

---@param source string?
---@param decimals integer?
---@return clengine.knapsack.Column profits
---@return clengine.knapsack.Column weights
function column.pair(source, decimals)
  local function new(role)
    local fields = { role = role, source = source, decimals = decimals, digits = {}, places = {} }
    fields.sum, fields.most_places = 0.0, 0
    return setmetatable(fields, Column)
  end
  return new "profit", new "weight"
end

---@param places integer of the unit
---@param rounding string? the option that would help
function Column:refuse(places, rounding)
  local place = self.source and self.source .. ": " or ""
  local units = places > 0 and (" units of 1e-%d"):format(places) or ""
  local remedy = rounding and "; round them with " .. rounding or ""
  errors.raise("%sthe %ss add up to more than the limit of 2^62%s%s", place, self.role, units, remedy)
end

--- Only the amounts before this one are held to the limit, since it may be a row of totals.
---@param digits integer
---@param places integer
function Column:append(digits, places)
  local count, sum, most_places = #self.digits + 1, self.sum, self.most_places
  if sum > PAST_LIMIT then self:refuse(0) end
  if most_places > 0 and count > FEW_AMOUNTS and sum * 10 ^ most_places > PAST_LIMIT then
    self:refuse(most_places, options.mention "decimals")
  end
  if places > most_places then self.most_places = places end
  self.digits[count], self.places[count] = digits, places
  self.sum = sum + (places > 0 and digits / 10 ^ places or digits)
end

---@param word string
---@return string? fault to follow the word in a sentence, if it is not an amount
function Column:add(word)
  local digits, places, fault = decimal.parse(word, self.decimals)
  if not digits then return fault end
  self:append(digits, places)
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
    scaled[i] = own_places[i] == places and digits[i] or decimal.shift(digits[i], places - own_places[i])
    total = total + (scaled[i] or decimal.LIMIT)
    if total >= decimal.LIMIT then
      local fitting = math.floor(math.log(0.999 * decimal.LIMIT / math.max(1, self.sum, other.sum), 10))
      local can_round = fitting >= 0 and fitting < places
      self:refuse(places, can_round and options.mention("decimals", fitting) .. " or fewer" or nil)
    end
  end
  return scaled, places
end

return column
