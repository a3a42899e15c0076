--- Colour maps, named colours and the colours of labels.
local colours = {}

--- Evenly spaced stops. Viridis and magma are Stéfan van der Walt and Nathaniel Smith's, and in the public domain.
local MAPS = {
  grey = { 0x000000, 0xffffff },
  bone = { 0x000000, 0x38384e, 0x707b8f, 0xa9c7c7, 0xffffff },
  hot = { 0x000000, 0xff0000, 0xffff00, 0xffffff },
  viridis = { 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725 },
  magma = { 0x000004, 0x1c1044, 0x4f127b, 0x812581, 0xb5367a, 0xe55064, 0xfb8761, 0xfec287, 0xfcfdbf },
  ["cool-warm"] = { 0x3b4cc0, 0x8db0fe, 0xdddddd, 0xf49a7b, 0xb40426 },
}
MAPS.gray = MAPS.grey
local NAMED = { black = 0x000000, white = 0xffffff, grey = 0x808080, gray = 0x808080 }
local GOLDEN_TURN = (math.sqrt(5) - 1) / 2

colours.MAP_NAMES = { "grey", "bone", "hot", "viridis", "magma", "cool-warm" }

---@param hex integer
---@return number red
---@return number green
---@return number blue
local function channels(hex)
  return (hex >> 16) / 255, (hex >> 8 & 255) / 255, (hex & 255) / 255
end

--- A colour map as opaque knots from 0 to 1, if there is one of that name.
---@param name any
---@return clengine.raycast.Knots?
function colours.map(name)
  local stops, knots = MAPS[name], {}
  for position, hex in ipairs(stops or {}) do
    local red, green, blue = channels(hex)
    knots[position] = { (position - 1) / (#stops - 1), red, green, blue, 1 }
  end
  return stops and knots
end

--- Red, green and blue from a name or from "#rrggbb".
---@param word string
---@return number[]?
function colours.parse(word)
  local hex = NAMED[word] or word:find "^#?%x%x%x%x%x%x$" and tonumber(word:sub(-6), 16)
  return hex and { channels(hex) } or nil
end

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

--- Labels with near numbers, which are often neighbours, get far hues.
---@param label integer
---@return number[]
function colours.of_label(label)
  return colours.from_hsv((label - 1) * GOLDEN_TURN, 0.75 - 0.15 * ((label - 1) % 3), 1)
end

return colours
