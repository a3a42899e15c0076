--- Decimal numbers without rounding: whole digits, and how many of them follow the point.
local options = require "clengine.options"
local text = require "clengine.text"

local decimal = {}

--- Every amount, and every sum of them, stays below this, so that two can be added.
decimal.LIMIT = 1 << 62
decimal.MOST_PLACES = 18

--- A number of any length, as a capacity may be: significant * 10^power.
---@class clengine.knapsack.Long
---@field significant string digits with no zero at either end; empty for 0
---@field power integer

--- digits * 10^power for a power of 0 or more; nil at or past the limit.
---@param digits integer
---@param power integer
---@return integer?
function decimal.shift(digits, power)
  for _ = 1, power do
    if digits > decimal.LIMIT // 10 then return nil end
    digits = digits * 10
  end
  return digits < decimal.LIMIT and digits or nil
end

--- Reads a number such as 12, 0.25 or 1.5e6, of any length.
---@param word string
---@return clengine.knapsack.Long? number
---@return string? fault to follow the word in a sentence
function decimal.parse_long(word)
  local sign, whole, fraction, rest = word:match "^([+-]?)(%d*)%.?(%d*)(.*)$"
  local exponent = rest == "" and 0 or tonumber(rest:match "^[eE]([+-]?%d%d?%d?)$" or "")
  if not exponent or whole .. fraction == "" then return nil, "is not a number" end
  local significant, zeros = (whole .. fraction):gsub("^0+", ""):match "^(.*[1-9])(0*)$"
  if not significant then return { significant = "", power = 0 } end
  if sign == "-" then return nil, "is negative" end
  return { significant = significant, power = exponent - #fraction + #zeros }
end

--- How many whole units of 10^-places a number holds; nil at or past the limit.
---@param long clengine.knapsack.Long
---@param places integer
---@return integer?
function decimal.units(long, places)
  local power = long.power + places
  local leading = tonumber("0" .. long.significant:sub(1, math.min(power, 0) - 1)) --[[@as integer]]
  return math.type(leading) == "integer" and decimal.shift(leading, power) or nil
end

--- Reads a profit or a weight.
---@param word string
---@param decimals integer? rounds to this many places, a half upwards
---@return integer? digits
---@return integer places how many of them follow the point
---@return string? fault to follow the word in a sentence
function decimal.parse(word, decimals)
  if #word <= 18 then
    if word:find "^%d+$" then return tonumber(word, 10), 0 end
    local whole, fraction = word:match "^(%d+)%.(%d*[1-9])0*$"
    if whole and #fraction <= (decimals or #fraction) then
      return tonumber(whole .. fraction, 10), #fraction
    end
  end
  local long, fault = decimal.parse_long(word)
  if not long then return nil, 0, fault end
  local places = math.max(math.min(-long.power, decimals or math.maxinteger), 0)
  local digits = places <= decimal.MOST_PLACES and decimal.units(long, places)
  if not digits then
    local remedy = decimal.units(long, 0) and "; round it with " .. options.mention "decimals" or ""
    return nil, 0, "has more digits than the 18 that can be kept exactly" .. remedy
  end
  local dropped = -long.power - places
  if dropped > 0 and long.significant:sub(-dropped, -dropped) >= "5" then digits = digits + 1 end
  while places > 0 and digits % 10 == 0 do
    digits, places = digits // 10, places - 1
  end
  return digits, places
end

--- A script's amount as text, in which the float 0.1 is one tenth. Anything but a number or a string is empty.
---@param value any
---@return string
function decimal.digits(value)
  return type(value) == "number" and text.spell(value) or type(value) == "string" and value or ""
end

--- digits * 10^-places, written out.
---@param digits integer|string
---@param places integer
---@return string
function decimal.format(digits, places)
  local padded = ("0"):rep(places + 1 - #tostring(digits)) .. digits .. ("0"):rep(-places)
  places = math.max(places, 0)
  local fraction = padded:sub(#padded - places + 1):match "^.*[1-9]" or ""
  return padded:sub(1, #padded - places) .. (fraction ~= "" and "." .. fraction or "")
end

return decimal
