--- Units of length, as headers spell them.
local lengths = {}

--- The mm in each, the unit that a specimen of that scale is shown in, and its names in the singular.
local UNITS = {
  { 1e6, nil, "km kilometer kilometre" },
  { 1000, nil, "m meter metre" },
  { 304.8, nil, "ft foot feet" },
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

--- An unknown unit counts as mm, with one warning however often it is named.
---@param name string? none is mm
---@param warnings string[]
---@return number mm
---@return ("µm"|"Å")? shown only if the unit is too small for a patient
function lengths.in_mm(name, warnings)
  local word = (name or ""):lower():match "%S+.*" or "mm"
  local unit = BY_NAME[word] or BY_NAME[word:match "^(...+)s$"]
  if unit then return unit[1], unit[2] end
  local warning = ('the unit "%s" is unknown; taking mm'):format(word:sub(1, 40):gsub("[^ -~]", "?"))
  for _, earlier in ipairs(warnings) do
    if earlier == warning then return 1 end
  end
  warnings[#warnings + 1] = warning
  return 1
end

return lengths
