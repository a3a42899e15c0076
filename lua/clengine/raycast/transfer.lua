--- Makes transfer functions: lists of knots { value, red, green, blue, opacity per mm }, linear between and
--- level beyond the ends. Two knots at one value make a step.
local transfer = {}

---@alias clengine.raycast.Knots number[][]

local SOLID = 1 -- at any spacing, since less would be per mm
local RANGE_COLOURS = { { 0.95, 0.74, 0.62 }, { 0.95, 0.95, 0.9 } }
local STRAY_SHARE, MAX_CLOSER_LOOKS = 1e-3, 14
local BONE_WINDOW = { 240, 200 }

--- Clear below the window and solid above it.
---@param centre number
---@param width number
---@return clengine.raycast.Knots
function transfer.window(centre, width)
  return {
    { centre - width / 2, 0.9, 0.62, 0.5, 0 },
    { centre, 1, 0.82, 0.68, SOLID / 2 },
    { centre + width / 2, 1, 0.87, 0.75, SOLID },
  }
end

--- Otsu's method: the cut that best parts a histogram in two. Of equally good cuts it takes the middle.
---@param counts integer[]
---@return number cut in bins
---@return number background the mean below it, in bins
local function split(counts)
  local total, total_sum = 0, 0
  for bin, count in ipairs(counts) do
    total, total_sum = total + count, total_sum + (bin - 0.5) * count
  end
  local below, sum, best, first, last, background = 0, 0, -1, #counts / 2, #counts / 2, 0
  for bin, count in ipairs(counts) do
    below, sum = below + count, sum + (bin - 0.5) * count
    if below > 0 and below < total then
      local contrast = (sum / below - (total_sum - sum) / (total - below)) ^ 2 * below * (total - below)
      if contrast > best then
        best, first, background = contrast, bin, sum / below
      end
      if contrast == best then last = bin end
    end
  end
  return (first + last) / 2, background
end

--- The first and last bins once a few stray values at each end are left out.
---@param counts integer[]
---@return integer
---@return integer
local function bulk_of(counts)
  local total = 0
  for _, count in ipairs(counts) do
    total = total + count
  end
  local function skip_strays(bin, direction)
    local skipped = counts[bin]
    while skipped <= total * STRAY_SHARE and counts[bin + direction] do
      bin = bin + direction
      skipped = skipped + counts[bin]
    end
    return bin
  end
  return skip_strays(1, 1), skip_strays(#counts, -1)
end

--- Strays far from the rest squeeze it into a few bins, so this looks closer. If the rest turns out to be one value,
--- the strays were the subject.
---@param min number
---@param max number
---@param histogram fun(low: number, high: number): integer[]
---@return integer[] counts
---@return number low
---@return number high
local function without_strays(min, max, histogram)
  local whole = histogram(min, max)
  local counts, low, high = whole, min, max
  for _ = 1, MAX_CLOSER_LOOKS do
    local first, last = bulk_of(counts)
    if last - first >= #counts // 16 then return counts, low, high end
    local bin_width = (high - low) / #counts
    low, high = low + (first - 1) * bin_width, low + last * bin_width
    if high - low <= 1e-4 * math.abs(high) then break end
    counts = histogram(low, high)
  end
  return whole, min, max
end

--- A window that shows bone in a CT scan, and otherwise the surface between the subject and its background.
---@param min number
---@param max number
---@param histogram fun(low: number, high: number): integer[] even bins
---@return number[] window centre and width
function transfer.choose_window(min, max, histogram)
  if min == max then return min == 0 and { 1, 1 } or { min - math.abs(min), math.abs(min) } end
  local counts
  counts, min, max = without_strays(min, max, histogram)
  local bin_width = (max - min) / #counts

  -- Hounsfield units give themselves away by much air near -1000, and something as dense as bone.
  local total, air = 0, 0
  for bin, count in ipairs(counts) do
    total, air = total + count, air + (math.abs(min + (bin - 0.5) * bin_width + 975) < 100 and count or 0)
  end
  if air > total / 25 and max > BONE_WINDOW[1] + BONE_WINDOW[2] then return BONE_WINDOW end

  local cut, background = split(counts)
  local gap = (cut - background) * bin_width
  return { min + background * bin_width + 0.75 * gap, 0.3 * gap }
end

--- The function's knot at a value. At a step, `side` picks the one from below (-1) or from above (1).
---@param knots clengine.raycast.Knots
---@param value number
---@param side -1|1
---@return number[]
local function knot_at(knots, value, side)
  local after = 1
  while knots[after] and (knots[after][1] < value or side == 1 and knots[after][1] == value) do
    after = after + 1
  end
  local low, high = knots[after - 1] or knots[1], knots[after] or knots[#knots]
  local share, knot = low == high and 0 or (value - low[1]) / (high[1] - low[1]), { value }
  for channel = 2, 5 do
    knot[channel] = low[channel] + share * (high[channel] - low[channel])
  end
  return knot
end

--- The ranges in order of value, each with its colour. Where they overlap, the first keeps the values.
---@param ranges number[][]
---@param keeps_colours boolean whether a range with no colour leaves the function's own
---@return { low: number, high: number, colour: number[]? }[]
local function separate(ranges, keeps_colours)
  local pieces = {}
  for position, range in ipairs(ranges) do
    local colour = range[3] and { table.unpack(range, 3) }
      or not keeps_colours and RANGE_COLOURS[position]
      or nil
    local low, high, first = range[1], range[2], ranges[1]
    if position == 1 then
      pieces[1] = { low = low, high = high, colour = colour }
    else
      if high > first[2] then
        table.insert(pieces, { low = math.max(low, first[2]), high = high, colour = colour })
      end
      if low < first[1] then
        table.insert(pieces, 1, { low = low, high = math.min(high, first[1]), colour = colour })
      end
    end
  end
  return pieces
end

--- Shows only the values in the ranges, ends included. With no function to take opacity from, they are solid.
---@param knots clengine.raycast.Knots?
---@param ranges number[][]
---@return clengine.raycast.Knots
function transfer.restrict(knots, ranges)
  local source, result = knots or { { 0, 1, 1, 1, SOLID } }, {}
  for _, piece in ipairs(separate(ranges, knots ~= nil)) do
    local function add(knot, opacity)
      local colour = piece.colour or { table.unpack(knot, 2, 4) }
      result[#result + 1] = { knot[1], colour[1], colour[2], colour[3], opacity or knot[5] }
    end
    local first, last = knot_at(source, piece.low, 1), knot_at(source, piece.high, -1)
    add(first, 0)
    add(first)
    for _, knot in ipairs(source) do
      if knot[1] > piece.low and knot[1] < piece.high then add(knot) end
    end
    add(last)
    add(last, 0)
  end
  return result
end

return transfer
