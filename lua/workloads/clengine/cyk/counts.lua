--- Counts of trees as the kernels hold them: digits * 2^scale, with 64 unsigned digits and a scale of 0 while exact.
local errors = require "clengine.errors"

local counts = {}

local INFINITE_SCALE, MAX_SCALE = 1 << 60, 1 << 24

---@alias clengine.cyk.Count { digits: integer, scale: integer }

counts.ZERO = { digits = 0, scale = 0 }
counts.ONE = { digits = 1, scale = 0 }
counts.INFINITE = { digits = 1, scale = INFINITE_SCALE }

---@param digits integer
---@return number
local function unsigned(digits)
  return digits < 0 and digits + 2 ^ 64 or digits + 0.0
end

--- For a count of 2^64 or more.
---@param value number
---@param scale integer
---@return clengine.cyk.Count
local function approximate(value, scale)
  while value >= 2 ^ 64 do
    value, scale = value / 2, scale + 1
  end
  if scale > MAX_SCALE then
    errors.raise("empty rules give more than 2^%d trees, too many to count", MAX_SCALE)
  end
  return { digits = math.tointeger(value - 2 ^ 64), scale = scale }
end

---@param a clengine.cyk.Count
---@param b clengine.cyk.Count
---@return clengine.cyk.Count
function counts.plus(a, b)
  local scale, sum = math.max(a.scale, b.scale), a.digits + b.digits
  if scale == INFINITE_SCALE then return counts.INFINITE end
  if scale == 0 and not math.ult(sum, a.digits) then return { digits = sum, scale = 0 } end
  local value = unsigned(a.digits) * 2 ^ (a.scale - scale) + unsigned(b.digits) * 2 ^ (b.scale - scale)
  return approximate(scale == 0 and math.max(value, 2 ^ 64) or value, scale)
end

--- Neither is zero.
---@param a clengine.cyk.Count
---@param b clengine.cyk.Count
---@return clengine.cyk.Count
function counts.times(a, b)
  local scale, product = a.scale + b.scale, unsigned(a.digits) * unsigned(b.digits)
  if scale >= INFINITE_SCALE then return counts.INFINITE end
  -- The whole product has wrapped round if it is far from the rounded one.
  local digits = a.digits * b.digits
  if math.abs(product - unsigned(digits)) < 2 ^ 62 then return { digits = digits, scale = scale } end
  return approximate(math.max(product, 2 ^ 64), scale)
end

--- Decimal digits, "inf", or seven significant digits and a power of ten.
---@param count clengine.cyk.Count
---@return string text
---@return boolean is_approximate
function counts.format(count)
  local digits = count.digits
  if count.scale >= INFINITE_SCALE then return "inf", false end
  if count.scale == 0 then
    local tens = (digits >> 1) // 5
    return (tens > 0 and tens or "") .. digits - tens * 10, false
  end
  local log10 = math.log(unsigned(digits), 10) + count.scale * math.log(2, 10)
  local leading, carry = ("%.6e"):format(10 ^ (log10 % 1)):match "(.*)e(.*)"
  return ("%se+%d"):format(leading, math.floor(log10) + tonumber(carry)), true
end

return counts
