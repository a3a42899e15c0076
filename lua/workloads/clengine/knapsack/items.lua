--- Lists of items on the host: their sums, and their exact order by profit per weight.
local items = {}

---@class clengine.knapsack.Item
---@field profit integer above 0
---@field weight integer above 0
---@field [integer] integer its number, as the first

---@param list clengine.knapsack.Item[]
---@param field "profit"|"weight"
---@return integer sum
---@return integer largest
function items.total(list, field)
  local sum, largest = 0, 0
  for i = 1, #list do
    local amount = list[i][field]
    sum = sum + amount
    if amount > largest then largest = amount end
  end
  return sum, largest
end

---@param a integer
---@param b integer
---@return integer
function items.common_divisor(a, b)
  while b ~= 0 do
    a, b = b, a % b
  end
  return a
end

--- amount * numerator // denominator, by long multiplication. Each of those, and the result, is below 2^62 in size.
---@param amount integer
---@param numerator integer not negative
---@param denominator integer above 0
---@return integer
function items.times_ratio(amount, numerator, denominator)
  local size, whole, part = math.abs(amount), numerator // denominator, numerator % denominator
  local quotient, rest = 0, 0
  for bit = 62, 0, -1 do
    quotient, rest = 2 * quotient + 2 * rest // denominator, 2 * rest % denominator + (size >> bit & 1) * part
    quotient, rest = quotient + rest // denominator, rest % denominator
  end
  quotient = quotient + size * whole
  return amount >= 0 and quotient or -quotient - (rest > 0 and 1 or 0)
end

--- The sign of a / b - c / d, by continued fractions, in which nothing overflows.
---@param a integer
---@param b integer
---@param c integer
---@param d integer
---@return integer
local function compare_ratios(a, b, c, d)
  if a // b ~= c // d then return a // b - c // d end
  a, c = a % b, c % d
  if a == 0 or c == 0 then return a - c end
  return compare_ratios(d, c, b, a)
end

--- Sorts a list by falling profit per weight.
---@param list clengine.knapsack.Item[]
---@return clengine.knapsack.Item[] list
function items.sort(list)
  table.sort(list, function(a, b)
    return compare_ratios(a.profit, a.weight, b.profit, b.weight) > 0
  end)
  return list
end

return items
