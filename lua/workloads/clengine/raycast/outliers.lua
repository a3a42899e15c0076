--- Floats that stand for missing data, such as -3.4e38 or 1e20. They become NaN, since beside them all true
--- differences would be lost in rounding.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local outliers = {}

--- Such a value is at least this large, and so many doublings beyond all true ones.
local LEAST, LEAST_GAP = 1e12, 24
local BIAS, LAST_EXPONENT, ROW = 127, 254, 1 << 16
local DEFINES = { TABLES = 61 }

---@param grid clengine.raycast.Grid
---@param program clengine.Program
---@param name string
---@param argument any
local function launch(grid, program, name, argument)
  local kernel <close> = program:kernel(name)
  for _, part in ipairs(grid.voxels.parts) do
    local voxels <close> = part.buffer:view(name == "note_exponents" and "uint" or "float")
    local count, length = cl.value("ulong", #voxels), cl.value("int", ROW)
    shapes.by_rows(kernel, { ROW, shapes.pieces(#voxels, ROW) }, voxels, count, length, argument)
  end
end

--- The grid's range must have been found.
---@param grid clengine.raycast.Grid
---@param programs clengine.raycast.Programs
---@return boolean whether there were any
function outliers.blank(grid, programs)
  if math.max(-grid.min, grid.max) < LEAST then return false end
  local program = programs:get(grid, "outliers.cl", DEFINES)
  local tables <close> = grid.context:buffer("uchar", DEFINES.TABLES * 256)
  launch(grid, program, "note_exponents", tables)
  local noted <close> = tables:read()
  local occurs, below = {}, nil
  for position = 1, #noted do
    if noted[position] ~= 0 then occurs[(position - 1) % 256] = true end
  end
  for exponent = 1, LAST_EXPONENT do
    local size = 2.0 ^ (exponent - BIAS)
    if occurs[exponent] then
      if below and exponent - below > LEAST_GAP and size >= LEAST / 2 and 2.0 ^ (below - BIAS) < LEAST then
        launch(grid, program, "replace_beyond", cl.value("float2", { size, 0 / 0 }))
        return true
      end
      below = exponent
    end
  end
  return false
end

--- For a map in which no data means nothing to show. A cell that touches NaN would be clear, and eat into what is there.
---@param grid clengine.raycast.Grid
---@param programs clengine.raycast.Programs
function outliers.make_zero(grid, programs)
  if grid.is_finite then return end
  local change = cl.value("float2", { math.huge, grid:stored(0) })
  launch(grid, programs:get(grid, "outliers.cl", DEFINES), "replace_beyond", change)
  grid.min, grid.max = math.min(grid.min, grid:stored(0)), math.max(grid.max, grid:stored(0))
end

return outliers
