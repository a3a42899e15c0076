--- Lengths as people and headers spell them. Within the engine they are in mm.
local errors = require "clengine.errors"

local lengths = {}

--- The mm in each, the unit that a specimen of that scale is shown in, and its names in the singular.
local UNITS = {
  { 1e6, nil, "km kilometer kilometre" },
  { 1000, nil, "m meter metre" },
  { 914.4, nil, "yd yard" },
  { 304.8, nil, "ft foot feet" },
  { 100, nil, "dm decimeter decimetre" },
  { 25.4, nil, "in inch inches" },
  { 10, nil, "cm centimeter centimetre" },
  { 1, nil, "mm millimeter millimetre" },
  { 1e-3, "µm", "um \u{B5}m \u{3BC}m \xB5m micron micrometer micrometre" },
  { 1e-6, "µm", "nm nanometer nanometre" },
  { 1e-7, "Å", "a \u{C5} \u{212B} \u{E5} \xC5 angstrom \u{C5}ngstr\u{F6}m \u{E5}ngstr\u{F6}m" },
  { 1e-9, "Å", "pm picometer picometre" },
}
local BY_NAME = {}
for _, unit in ipairs(UNITS) do
  for name in unit[3]:gmatch "[^ ]+" do
    BY_NAME[name] = unit
  end
end

--- The mm in a unit, by its name in any case. A pixel counts as one.
---@param name string
---@return number? mm nil if it is unknown
---@return ("µm"|"Å")? shown only if the unit is too small for a patient
function lengths.unit(name)
  errors.expect_types("lengths.unit", "string", name)
  local word = name:lower()
  local unit = BY_NAME[word] or BY_NAME[word:match "^(...+)s$"] or {}
  return word == "px" and 1 or unit[1], unit[2]
end

--- The mm in numbers with commas between, of which the last may have a unit for all, as in "0.3,0.3,1um".
---@param word string
---@return number[]?
function lengths.parse(word)
  errors.expect_types("lengths.parse", "string", word)
  local numbers, unit = word:match "^(.-[%d.])%s*([^%d.]*)$"
  local scale, parsed = unit and lengths.unit(unit == "" and "mm" or unit), {}
  if not scale then return nil end
  for cell in (numbers .. ","):gmatch "([^,x]*)[,x]" do
    if not tonumber(cell) then return nil end
    parsed[#parsed + 1] = tonumber(cell) * scale
  end
  return parsed
end

--- A header's unit. An unknown one counts as mm, with one warning however often it is named.
---@param name string? none is mm
---@param warnings string[]
---@return number mm
---@return ("µm"|"Å")? shown only if the unit is too small for a patient
function lengths.in_mm(name, warnings)
  local word = (name or ""):lower():match "%S+.*" or "mm"
  local mm, shown = lengths.unit(word)
  if mm then return mm, shown end
  local warning = ('the unit "%s" is unknown; taking mm'):format(word:sub(1, 40):gsub("[^ -~]", "?"))
  for _, earlier in ipairs(warnings) do
    if earlier == warning then return 1 end
  end
  warnings[#warnings + 1] = warning
  return 1
end

return errors.strict("lengths", lengths)
