--- Makes transfer functions: lists of knots { value, red, green, blue, opacity per mm }, linear between and
--- level beyond the ends. Two knots at one value make a step.
local transfer = {}

---@alias clengine.raycast.Knots number[][]

local SOLID = 1 -- at any spacing, since less would be per mm
local FOOT = 0.15
local RANGE_COLOURS = { { 0.95, 0.74, 0.62 }, { 0.95, 0.95, 0.9 } }

--- The function's knot at a value. At a step, `side` picks the one from below (-1) or from above (1).
---@param knots clengine.raycast.Knots
---@param value number
---@param side -1|1
---@return number[]
local function knot_at(knots, value, side)
  local after, limit = 1, #knots + 1
  while after < limit do
    local halfway = (after + limit) // 2
    if knots[halfway][1] < value or side == 1 and knots[halfway][1] == value then
      after = halfway + 1
    else
      limit = halfway
    end
  end
  local low, high = knots[after - 1] or knots[1], knots[after] or knots[#knots]
  local share, knot = low == high and 0 or (value - low[1]) / (high[1] - low[1]), { value }
  for channel = 2, 5 do
    knot[channel] = share == 1 and high[channel] or low[channel] + share * (high[channel] - low[channel])
  end
  return knot
end

--- The window between two values.
---@param low number
---@param high number
---@return number[] centre and width
function transfer.between(low, high)
  return { (low + high) / 2, high - low }
end

--- The window from the last clear knot before anything shows to the last knot.
---@param knots clengine.raycast.Knots
---@return number[] centre and width
function transfer.extent(knots)
  local first = 1
  while first < #knots - 1 and knots[first][5] == 0 and knots[first + 1][5] == 0 do
    first = first + 1
  end
  local low, high = knots[first][1], knots[#knots][1]
  return { (low + high) / 2, high > low and high - low or 1 }
end

--- Moves and scales a function's values so that one window becomes another.
---@param knots clengine.raycast.Knots
---@param from number[] centre and width
---@param to number[]
---@return clengine.raycast.Knots
function transfer.stretch(knots, from, to)
  local stretched = {}
  for position, knot in ipairs(knots) do
    stretched[position] = { to[1] + (knot[1] - from[1]) * (to[2] / from[2]), table.unpack(knot, 2, 5) }
  end
  return stretched
end

--- The part of a function between two values, as one from 0 to 1. It runs backward if they do.
---@param knots clengine.raycast.Knots
---@param from number
---@param to number
---@return clengine.raycast.Knots
function transfer.part(knots, from, to)
  local part = { knot_at(knots, from, 1), knot_at(knots, to, 1) }
  for _, knot in ipairs(knots) do
    part[#part + 1] = (knot[1] - from) * (to - knot[1]) > 0 and { table.unpack(knot) } or nil
  end
  for _, knot in ipairs(part) do
    knot[1] = (knot[1] - from) / (to - from)
  end
  table.sort(part, function(one, other)
    return one[1] < other[1]
  end)
  return part
end

--- Solid where a measure of the function's knots reaches a level, and clear elsewhere. The foot of a ramp is left
--- out, since specks that only just pass it do not show.
---@param knots clengine.raycast.Knots
---@param measure fun(knot: number[]): number
---@param level number
---@return clengine.raycast.Knots
function transfer.where(knots, measure, level)
  local solid = {}
  for position, knot in ipairs(knots) do
    local before, own = knots[position - 1], measure(knot) - level
    local earlier = before and measure(before) - level
    if earlier and (earlier < 0) ~= (own < 0) then
      local share = earlier / (earlier - own)
      share = own < 0 and math.min(share, 1 - FOOT) or math.max(share, FOOT)
      local value = before[1] + (knot[1] - before[1]) * share
      table.insert(solid, { value, 0, 0, 0, own < 0 and SOLID or 0 })
      table.insert(solid, { value, 0, 0, 0, own < 0 and 0 or SOLID })
    end
    table.insert(solid, { knot[1], 0, 0, 0, own < 0 and 0 or SOLID })
  end
  return solid
end

--- One function's colours with another's opacity.
---@param colours clengine.raycast.Knots
---@param opacities clengine.raycast.Knots
---@return clengine.raycast.Knots
function transfer.combine(colours, opacities)
  local values, combined = {}, {}
  for _, knots in ipairs { colours, opacities } do
    for _, knot in ipairs(knots) do
      values[#values + 1] = knot[1]
    end
  end
  table.sort(values)
  for position, value in ipairs(values) do
    if value ~= values[position - 1] then
      local below, above = knot_at(colours, value, -1), knot_at(colours, value, 1)
      below[5], above[5] = knot_at(opacities, value, -1)[5], knot_at(opacities, value, 1)[5]
      combined[#combined + 1] = below
      local is_step = below[2] ~= above[2]
        or below[3] ~= above[3]
        or below[4] ~= above[4]
        or below[5] ~= above[5]
      if is_step then combined[#combined + 1] = above end
    end
  end
  return combined
end

--- A function's colours without its opacity, as for a colour bar.
---@param knots clengine.raycast.Knots
---@return clengine.raycast.Knots
function transfer.opaque(knots)
  return transfer.combine(knots, { { knots[1][1], 0, 0, 0, SOLID } })
end

--- Clear below a value and solid from it on, in the colour that a function has there.
---@param knots clengine.raycast.Knots
---@param value number
---@return clengine.raycast.Knots
function transfer.solid_from(knots, value)
  local red, green, blue = table.unpack(knot_at(knots, value, 1), 2)
  return { { value, red, green, blue, 0 }, { value, red, green, blue, SOLID } }
end

--- Solid from a magnitude on, to both sides of zero.
---@param level number
---@return clengine.raycast.Knots
function transfer.beyond(level)
  return {
    { -level, 0, 0, 0, SOLID },
    { -level, 0, 0, 0, 0 },
    { level, 0, 0, 0, 0 },
    { level, 0, 0, 0, SOLID },
  }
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
