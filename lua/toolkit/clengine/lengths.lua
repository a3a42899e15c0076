--- Lengths as people type and read them. Within the engine they are in mm.
local errors = require "clengine.errors"

local lengths = {}

--- A pixel counts as a mm where a file gives no spacing.
lengths.MM_PER_UNIT = {
  m = 1e3,
  cm = 10,
  mm = 1,
  px = 1,
  um = 1e-3,
  ["µm"] = 1e-3,
  ["μm"] = 1e-3,
  nm = 1e-6,
  A = 1e-7,
  ["Å"] = 1e-7,
}

--- The mm in numbers with commas between, of which the last may have a unit for all, as in "0.3,0.3,1um".
---@param word string
---@return number[]?
function lengths.parse(word)
  errors.expect_types("lengths.parse", "string", word)
  local numbers, unit = word:match "^(.-[%d.])%s*([^%d.]*)$"
  local scale, parsed = lengths.MM_PER_UNIT[unit == "" and "mm" or unit], {}
  if not scale then return nil end
  for cell in (numbers .. ","):gmatch "([^,x]*)[,x]" do
    if not tonumber(cell) then return nil end
    parsed[#parsed + 1] = tonumber(cell) * scale
  end
  return parsed
end

return errors.strict("lengths", lengths)
