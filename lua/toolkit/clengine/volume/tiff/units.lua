--- Lengths as ImageJ and OME-XML spell them.
local grid = require "clengine.volume.grid"
local lengths = require "clengine.lengths"

local units = {}

--- A length in mm, if it is one. A unit that is unknown gets a warning.
---@param length number?
---@param unit string?
---@param warnings string[]
---@return number?
function units.millimetres(length, unit, warnings)
  local name = unit and unit:lower():gsub("s$", "")
  if not grid.is_length(length) or not unit or name == "pixel" or name == "" then return nil end
  if lengths.unit(unit) then return length * lengths.unit(unit) end
  local warning = ('its unit "%s" is unknown'):format((unit:sub(1, 40):gsub("%c", "?")))
  if warnings[#warnings] ~= warning then table.insert(warnings, warning) end
  return nil
end

--- The width and height of a pixel in mm, from the resolution tags, which libtiff gives to seven digits.
---@param page clengine.TiffPage
---@param x_unit string?
---@param y_unit string?
---@param warnings string[]
---@return number[]
function units.pixel_size(page, x_unit, y_unit, warnings)
  return {
    units.millimetres(tonumber(("%.7g"):format(1 / page.x_resolution)), x_unit, warnings),
    units.millimetres(tonumber(("%.7g"):format(1 / page.y_resolution)), y_unit, warnings),
  }
end

return units
