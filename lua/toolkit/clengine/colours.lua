--- Colour maps and named colours. A colour is red, green and blue from 0 to 1.
local errors = require "clengine.errors"

local colours = {}

--- Evenly spaced stops. Viridis and magma are Stéfan van der Walt and Nathaniel Smith's, and in the public domain.
local MAPS = {
  grey = { 0x000000, 0xffffff },
  bone = { 0x000000, 0x38384e, 0x707b8f, 0xa9c7c7, 0xffffff },
  hot = { 0x000000, 0xff0000, 0xffff00, 0xffffff },
  viridis = { 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725 },
  magma = { 0x000004, 0x1c1044, 0x4f127b, 0x812581, 0xb5367a, 0xe55064, 0xfb8761, 0xfec287, 0xfcfdbf },
  ["cool-warm"] = { 0x3b4cc0, 0x8db0fe, 0xdddddd, 0xf49a7b, 0xb40426 },
  ["inverted-grey"] = { 0xffffff, 0x000000 },
  warm = { 0xd81000, 0xff8800, 0xffff40 },
  cool = { 0x1030e0, 0x0098ff, 0x60ffff },
  green = { 0x007820, 0x20c830, 0xc0ff90 },
  violet = { 0x7010c0, 0xc040f0, 0xffb8ff },
}
MAPS.gray, MAPS["inverted-gray"] = MAPS.grey, MAPS["inverted-grey"]
local NAMED = { black = 0x000000, white = 0xffffff, grey = 0x808080, gray = 0x808080 }

colours.MAP_NAMES = {
  "grey",
  "bone",
  "hot",
  "viridis",
  "magma",
  "cool-warm",
  "inverted-grey",
  "warm",
  "cool",
  "green",
  "violet",
}

---@param hex integer
---@return number red
---@return number green
---@return number blue
local function channels(hex)
  return (hex >> 16) / 255, (hex >> 8 & 255) / 255, (hex & 255) / 255
end

--- A colour map as opaque knots `{ value, red, green, blue, 1 }` from 0 to 1, if there is one of that name.
---@param name any
---@return number[][]?
function colours.map(name)
  local stops, knots = MAPS[name], {}
  for position, hex in ipairs(stops or {}) do
    local red, green, blue = channels(hex)
    knots[position] = { (position - 1) / (#stops - 1), red, green, blue, 1 }
  end
  return stops and knots
end

--- Whether a map is neutral in its middle, which should then stand for zero.
---@param name any
---@return boolean
function colours.diverges(name)
  return name == "cool-warm"
end

--- A colour from its name or from "#rrggbb".
---@param word string
---@return number[]?
function colours.parse(word)
  errors.expect_types("colours.parse", "string", word)
  local hex = NAMED[word] or word:find "^#?%x%x%x%x%x%x$" and tonumber(word:sub(-6), 16)
  return hex and { channels(hex) } or nil
end

return errors.strict("colours", colours)
