--- Decimal numbers without rounding: whole digits, and how many of them follow the point.
local decimal = {}

--- Every amount, and every sum of them, stays below this, so that two can be added.
decimal.LIMIT = 1 << 62
local MOST_PLACES = 18

---@class clengine.knapsack.Decimal
---@field digits integer
---@field places integer

--- digits * 10^power, rounded down; nil at or past the limit.
---@param digits integer
---@param power integer
---@return integer?
function decimal.shift(digits, power)
  for _ = power, -1 do
    digits = digits // 10
  end
  for _ = 1, power do
    if digits > decimal.LIMIT // 10 then return nil end
    digits = digits * 10
  end
  return digits < decimal.LIMIT and digits or nil
end

--- Reads a number such as 12, 0.25 or 1.5e6.
---@param word string
---@return clengine.knapsack.Decimal? number
---@return string? fault to follow the word in a sentence
function decimal.parse(word)
  local sign, whole, fraction, rest = word:match "^([+-]?)(%d*)%.?(%d*)(.*)$"
  local exponent = rest == "" and 0 or tonumber(rest:match "^[eE]([+-]?%d%d?%d?)$" or "")
  if not exponent or whole .. fraction == "" then return nil, "is not a number" end
  local significant = (whole .. fraction):gsub("^0+", ""):match "^.*[1-9]"
  if not significant then return { digits = 0, places = 0 } end
  if sign == "-" then return nil, "is negative" end
  local power = exponent - #fraction + #(whole .. fraction):match ".*[1-9](0*)$"
  local leading = tonumber(significant) --[[@as integer]]
  local fits = math.type(leading) == "integer" and power >= -MOST_PLACES
  local digits = fits and decimal.shift(leading, math.max(power, 0))
  if not digits then return nil, "has more digits than the 18 that can be kept exactly" end
  return { digits = digits, places = math.max(-power, 0) }
end

--- The shortest decimal that gives a Lua number back, so that 0.1 means one tenth.
---@param number number
---@return string
function decimal.spell(number)
  if math.type(number) == "integer" then return tostring(number) end
  for precision = 15, 16 do
    local word = ("%." .. precision .. "g"):format(number)
    if tonumber(word) == number then return word end
  end
  return ("%.17g"):format(number)
end

---@param digits integer
---@param places integer
---@return string
function decimal.format(digits, places)
  local padded = ("%0" .. places + 1 .. "d"):format(digits)
  local fraction = padded:sub(#padded - places + 1):gsub("0+$", "")
  return padded:sub(1, #padded - places) .. (fraction ~= "" and "." .. fraction or "")
end

return decimal
