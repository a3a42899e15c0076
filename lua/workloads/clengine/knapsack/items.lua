--- Puts items in the form that the bounds need: without common divisors, in order of profit per weight, and with
--- equal ones bundled.
local items = {}

---@class clengine.knapsack.Item
---@field profit integer above 0
---@field weight integer above 0
---@field [integer] integer the positions in the instance that it stands for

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

--- Whether sums of products of profits and weights can pass 64 bits.
---@param list clengine.knapsack.Item[]
---@return boolean
function items.are_wide(list)
  local profit, largest_profit = items.total(list, "profit")
  local weight, largest_weight = items.total(list, "weight")
  return (profit + 1.0) * largest_weight + (weight + 0.0) * largest_profit >= 2.0 ^ 61
end

--- Divides a field of every item by their greatest common divisor, and returns that.
---@param list clengine.knapsack.Item[]
---@param field "profit"|"weight"
---@return integer
function items.divide(list, field)
  local divisor = 0
  for _, item in ipairs(list) do
    local other = item[field]
    while other ~= 0 do
      divisor, other = other, divisor % other
    end
    if divisor == 1 then return 1 end
  end
  for _, item in ipairs(list) do
    item[field] = item[field] // divisor
  end
  return math.max(divisor, 1)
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

---@param a clengine.knapsack.Item
---@param b clengine.knapsack.Item
---@return boolean
local function precedes(a, b)
  return a.profit * b.weight > b.profit * a.weight
end

---@param a clengine.knapsack.Item
---@param b clengine.knapsack.Item
---@return boolean
local function precedes_wide(a, b)
  return compare_ratios(a.profit, a.weight, b.profit, b.weight) > 0
end

--- A copy in order of falling profit per weight, exactly.
---
--- Sorting is most of the time of an easy instance, and integers sort several times as fast as anything that needs a
--- function. So each item becomes its rounded ratio above its position, and the exact order is only a second resort.
---@param list clengine.knapsack.Item[]
---@return clengine.knapsack.Item[]
function items.sorted(list)
  local count, highest, keys, sorted = #list, 0.0, {}, {}
  for i = 1, count do
    keys[i] = list[i].profit / list[i].weight
    if keys[i] > highest then highest = keys[i] end
  end
  local scale = 2.0 ^ 61 / (count + 1) / highest
  for i = 1, count do
    keys[i] = i - (keys[i] * scale // 1 | 0) * (count + 1)
  end
  table.sort(keys)
  local is_before, is_exact = items.are_wide(list) and precedes_wide or precedes, true
  for i = 1, count do
    sorted[i] = list[keys[i] % (count + 1)]
    if i > 1 and is_before(sorted[i], sorted[i - 1]) then is_exact = false end
  end
  if not is_exact then table.sort(sorted, is_before) end
  return sorted
end

--- Replaces equal items by bundles of 1, 2, 4 and so on, which can make up any number of them that fits.
---@param list clengine.knapsack.Item[] each for one position
---@param capacity integer
---@return clengine.knapsack.Item[]
function items.bundle(list, capacity)
  local bundles, firsts, copies = {}, {}, {}
  for _, item in ipairs(list) do
    local key = item.profit * 0x9E3779B97F4A7C15 + item.weight -- a collision only leaves items unbundled
    local first = firsts[key]
    if first and first.weight == item.weight and first.profit == item.profit then
      copies[first] = copies[first] or {}
      table.insert(copies[first], item[1])
    else
      firsts[key], bundles[#bundles + 1] = item, item
    end
  end
  for i = 1, #bundles do
    local first, positions = bundles[i], copies[bundles[i]]
    local used, wanted = 0, positions and math.min(#positions, capacity // first.weight - 1) or 0
    while used < wanted do
      local size = math.min(used + 2, wanted - used)
      local bundle = { profit = first.profit * size, weight = first.weight * size }
      bundles[#bundles + 1], used = table.move(positions, used + 1, used + size, 1, bundle), used + size
    end
  end
  return bundles
end

return items
