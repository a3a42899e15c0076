--- The colours of labels.
local colours = {}

local GOLDEN_TURN = (math.sqrt(5) - 1) / 2
--- By the measure of `difference`, for which black and white are 3 apart.
local CLEARLY_DIFFERENT = 0.75

---@param hue number in turns
---@param saturation number
---@param value number
---@return number[]
function colours.from_hsv(hue, saturation, value)
  local colour = {}
  for channel, offset in ipairs { 5, 3, 1 } do
    local sixths = (offset + 6 * hue) % 6
    colour[channel] = value * (1 - saturation * math.max(0, math.min(sixths, 4 - sixths, 1)))
  end
  return colour
end

--- For labels whose own colour is too like a neighbour's: hues in strong, pale and dark shades.
local SPARES = {}
for _, shade in ipairs { { 0.8, 1 }, { 0.35, 1 }, { 0.8, 0.62 } } do
  for hue = 0, 17 do
    table.insert(SPARES, colours.from_hsv(hue / 18, shade[1], shade[2]))
  end
end

--- The eye tells greens apart best.
---@param one number[]
---@param other number[]
---@return number
local function difference(one, other)
  return math.sqrt(3 * (one[1] - other[1]) ^ 2 + 4 * (one[2] - other[2]) ^ 2 + 2 * (one[3] - other[3]) ^ 2)
end

--- Labels with near numbers get far hues.
---@param label integer
---@return number[]
function colours.of_label(label)
  return colours.from_hsv((label - 1) * GOLDEN_TURN, 0.75 - 0.15 * ((label - 1) % 3), 1)
end

--- How far a colour is from the nearest of some others, up to what is clearly different.
---@param colour number[]
---@param others table<number[], true>
---@return number
local function clearance(colour, others)
  local least = CLEARLY_DIFFERENT
  for other in pairs(others) do
    least = math.min(least, difference(colour, other))
  end
  return least
end

--- Some programs cycle through a few colours, which no legend could tell apart. Only a pair, such as a left and a
--- right, may share one.
---@param numbers integer[]
---@param from_file table<integer, number[]>
---@return table<integer, number[]>
local function without_cycles(numbers, from_file)
  local sharing, kept = {}, {}
  for _, number in ipairs(numbers) do
    local key = table.concat(from_file[number] or {}, " ")
    sharing[key] = sharing[key] or {}
    table.insert(sharing[key], number)
  end
  for _, group in pairs(sharing) do
    for position = 1, #group > 2 and 1 or #group do
      kept[group[position]] = from_file[group[position]]
    end
  end
  return kept
end

--- A label keeps its hue unless a neighbour has one too like it, and its file's colour unless a neighbour has the
--- very same. It then takes the spare that differs most from all of theirs, with a lean toward those little used.
---@param numbers integer[]
---@param neighbours table<integer, integer[]>
---@param painted table<integer, number[]> those that the user fixed; it gets the rest
---@param from_file table<integer, number[]>
---@return table<integer, number[]> painted
function colours.of_labels(numbers, neighbours, painted, from_file)
  local uses = {}
  from_file = without_cycles(numbers, from_file)
  for _, number in ipairs(numbers) do
    local settled, expected = {}, {}
    for _, other in ipairs(not painted[number] and neighbours[number] or {}) do
      if painted[other] then settled[painted[other]] = true end
      if painted[other] or from_file[other] then expected[painted[other] or from_file[other]] = true end
    end
    local best = painted[number] or from_file[number] or colours.of_label(number)
    local score = from_file[number] and clearance(best, settled) > 0 and CLEARLY_DIFFERENT
      or clearance(best, expected)
    for _, spare in ipairs(score < CLEARLY_DIFFERENT and SPARES or {}) do
      local its_score = clearance(spare, expected) - 0.01 * (uses[spare] or 0)
      if its_score > score then
        best, score = spare, its_score
      end
    end
    painted[number], uses[best] = best, (uses[best] or 0) + 1
  end
  return painted
end

return colours
