--- Lengths as ImageJ and OME-XML spell them.
local grid = require "clengine.volume.grid"

local units = {}

-- stylua: ignore
local MILLIMETRES = {
  pm = 1e-9, ["\u{C5}"] = 1e-7, ["\u{212B}"] = 1e-7, angstrom = 1e-7, nm = 1e-6, nanometer = 1e-6, nanometre = 1e-6,
  um = 1e-3, ["\u{B5}m"] = 1e-3, ["\u{3BC}m"] = 1e-3, ["\xB5m"] = 1e-3, micron = 1e-3, micrometer = 1e-3,
  micrometre = 1e-3, mm = 1, millimeter = 1, millimetre = 1, cm = 10, centimeter = 10, centimetre = 10, dm = 100,
  m = 1e3, meter = 1e3, metre = 1e3, ["in"] = 25.4, inch = 25.4, inche = 25.4,
}

--- A length in mm, if it is one. A unit that is unknown gets a warning.
---@param length number?
---@param unit string?
---@param warnings string[]
---@return number?
function units.millimetres(length, unit, warnings)
  local name = unit and unit:lower():gsub("s$", "")
  if not grid.is_length(length) or not unit or name == "pixel" or name == "" then return nil end
  if MILLIMETRES[name] then return length * MILLIMETRES[name] end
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
