--- The orientation marker: the patient's axes and their letters, as strokes for finish.cl.
local geometry = require "clengine.geometry"

local marker = {}

--- Lines through x, y pairs in a box from -1 to 1, with y downward.
-- stylua: ignore
local LETTERS = {
  R = { { -1, 1, -1, -1, 0.5, -1, 1, -0.7, 1, -0.25, 0.5, 0.05, -1, 0.05 }, { 0.1, 0.05, 1, 1 } },
  L = { { -0.8, -1, -0.8, 1, 1, 1 } },
  A = { { -1.1, 1, 0, -1, 1.1, 1 }, { -0.7, 0.35, 0.7, 0.35 } },
  P = { { -1, 1, -1, -1, 0.5, -1, 1, -0.7, 1, -0.15, 0.5, 0.15, -1, 0.15 } },
  S = { { 1, -0.7, 0.5, -1, -0.5, -1, -1, -0.7, -1, -0.3, -0.5, -0.05, 0.5, 0.05, 1, 0.3, 1, 0.7, 0.5, 1, -0.5, 1, -1, 0.7 } },
  I = { { 0, -1, 0, 1 }, { -0.6, -1, 0.6, -1 }, { -0.6, 1, 0.6, 1 } },
}
local ENDS = {
  { letter = "R", direction = { 1, 0, 0 }, colour = { 1, 0.45, 0.4, 1 } },
  { letter = "L", direction = { -1, 0, 0 }, colour = { 1, 0.45, 0.4, 1 } },
  { letter = "A", direction = { 0, 1, 0 }, colour = { 0.45, 0.9, 0.45, 1 } },
  { letter = "P", direction = { 0, -1, 0 }, colour = { 0.45, 0.9, 0.45, 1 } },
  { letter = "S", direction = { 0, 0, 1 }, colour = { 0.5, 0.7, 1, 1 } },
  { letter = "I", direction = { 0, 0, -1 }, colour = { 0.5, 0.7, 1, 1 } },
}
local HALO = { 0, 0, 0, 1 }
-- As shares of the marker's side.
local REACH, LETTER_HEIGHT, LETTER_WIDTH, LETTER_ROOM, PEN = 0.38, 0.065, 0.042, 0.11, 0.009

--- The marker's side in pixels. It sits at the bottom left.
---@param size integer[] of the picture
---@return integer
function marker.side(size)
  local shorter = math.min(size[1], size[2])
  return math.floor(math.min(shorter, math.max(shorter / 6, 40)))
end

--- The ends of the axes, farthest first. One that lies right behind the middle is left out.
---@param view clengine.raycast.Camera
---@return { letter: string, colour: number[], x: number, y: number, depth: number }[]
local function visible_ends(view)
  local ends = {}
  for _, axis in ipairs(ENDS) do
    local x, y, depth =
      table.unpack(geometry.transform({ view.right, view.down, view.forward }, axis.direction))
    if depth < 0.93 then
      ends[#ends + 1] =
        { letter = axis.letter, colour = axis.colour, x = REACH * x, y = REACH * y, depth = depth }
    end
  end
  table.sort(ends, function(one, other)
    return one.depth > other.depth or one.depth == other.depth and one.letter < other.letter
  end)
  return ends
end

--- Strokes in the order in which they are drawn.
---@param view clengine.raycast.Camera
---@param size integer[] of the picture
---@return table[]
function marker.strokes(view, size)
  local side, strokes = marker.side(size), {}
  local pen = math.max(PEN * side, 0.6)
  local function place(x, y)
    return { (0.5 + x) * side, size[2] - (0.5 - y) * side }
  end
  local function draw(lines, colour, radius)
    for _, ink in ipairs { { HALO, radius + 1.5 * pen }, { colour, radius } } do
      for _, line in ipairs(lines) do
        strokes[#strokes + 1] = { colour = ink[1], from = line[1], to = line[2], radius = ink[2] }
      end
    end
  end

  local ends = visible_ends(view)
  for _, tip in ipairs(ends) do
    local share = 1 - LETTER_ROOM / math.sqrt(tip.x ^ 2 + tip.y ^ 2)
    if share > 0 then
      draw({ { place(0, 0), place(share * tip.x, share * tip.y) } }, tip.colour, 0.7 * pen)
    end
  end
  for _, tip in ipairs(ends) do
    local lines = {}
    for _, path in ipairs(LETTERS[tip.letter]) do
      local function point(first)
        return place(tip.x + LETTER_WIDTH * path[first], tip.y + LETTER_HEIGHT * path[first + 1])
      end
      for first = 1, #path - 2, 2 do
        lines[#lines + 1] = { point(first), point(first + 2) }
      end
    end
    draw({ { place(tip.x, tip.y), place(tip.x, tip.y) } }, HALO, LETTER_HEIGHT * side)
    draw(lines, tip.colour, pen)
  end
  return strokes
end

return marker
