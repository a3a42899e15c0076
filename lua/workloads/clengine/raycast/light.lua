--- The lattice that soft lighting reads, which kernels/raycast/light.h describes. It holds for every camera.
local cl = require "clengine"
local frame = require "clengine.raycast.frame"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local shapes = require "clengine.shapes"

---@class clengine.raycast.Light
---@field lattice table the fields of a Lattice
---@field planes clengine.Buffer
local Light = {}
Light.__index = Light

--- What casts shadows: the scan, or its labels.
---@class clengine.raycast.Caster
---@field program clengine.Program with the kernel of density.cl
---@field takes_nearest boolean
---@field is_clear boolean?
---@field append_to fun(arguments: any[], cell: number): any[] its grid, palette, map, colours and voxels

local MOST_CELLS, MOST_A_SIDE, MARGIN, ROW_UNIT, SKY_PLANES = 1.2e6, 256, 3, 16, 4
--- In voxels. Finer cells would show nothing new.
local FINEST_CELL = 0.75
--- Each a distance in cells, a plane, and the cells that it stands for. Far matter counts for less than its length,
--- so that the inside of a hollow is not black.
local TAPS =
  { { 1.6, 1, 1 }, { 3, 1, 1.4 }, { 5, 1, 1.8 }, { 8, 2, 2.2 }, { 12, 2, 2.2 }, { 18, 3, 1.8 }, { 26, 3, 1 } }

local CONES = {}
for index, direction in ipairs(geometry.directions(layout.CONES // 2)) do
  CONES[index] = { direction = direction, taps = {}, lengths = {} }
  for position, tap in ipairs(TAPS) do
    local offset = geometry.scale(direction, tap[1])
    for axis = 1, 3 do
      offset[axis] = math.floor(offset[axis] + 0.5)
    end
    offset[4] = tap[2]
    CONES[index].taps[position], CONES[index].lengths[position] = offset, tap[3]
  end
end

---@param grid clengine.raycast.Grid
---@param points clengine.Vector[] around what is visible
---@return table
local function lattice_around(grid, points)
  local low, high = geometry.bounds(points)
  local sides, reach = geometry.advance(high, low, -1), 0
  local cell = math.max(
    (sides[1] * sides[2] * sides[3] / MOST_CELLS) ^ (1 / 3),
    math.max(table.unpack(sides)) / MOST_A_SIDE,
    FINEST_CELL * grid.finest_spacing
  )
  local size, origin = {}, {}
  for axis, side in ipairs(sides) do
    size[axis] = math.ceil(side / cell) + 2 * MARGIN
    origin[axis] = (low[axis] + high[axis] - (size[axis] - 1) * cell) / 2 - grid.centre[axis]
    reach = math.max(reach, geometry.length(grid.to_voxels[axis]) * cell)
  end
  size[1] = shapes.pieces(size[1], ROW_UNIT) * ROW_UNIT
  return { size = size, origin = origin, to_voxels = grid.to_voxels, cell = cell, reach = reach }
end

---@param grid clengine.raycast.Grid
---@param options clengine.raycast.Options
---@param points clengine.Vector[] around what is visible
---@param casters clengine.raycast.Caster[] the first is the scan, whose program has the other kernels
---@return clengine.raycast.Light
function Light.new(grid, options, points, casters)
  local context, lattice = grid.context, lattice_around(grid, points)
  local size = lattice.size
  local plane_bytes = size[1] * size[2] * size[3] + layout.LATTICE_PADDING
  local planes = context:buffer("uchar", (layout.BLURS + SKY_PLANES) * plane_bytes + layout.LATTICE_PADDING)
  local described <close> = context:buffer(layout.Lattice, { lattice })
  local region <close> = context:buffer(layout.Region, { frame.region(options, grid) })
  for _, caster in ipairs { table.unpack(casters, casters[1].is_clear and 2 or 1) } do
    local adder <close> = caster.program:kernel "add_density"
    local arguments = { described, planes, region, cl.value("int", caster.takes_nearest and 1 or 0) }
    shapes.by_rows(adder, size, table.unpack(caster.append_to(arguments, lattice.cell)))
  end
  local blurrer <close> = casters[1].program:kernel "blur_density"
  for plane = 1, layout.BLURS - 1 do
    shapes.by_rows(blurrer, size, described, planes, cl.value("int", plane))
  end
  local cones <close> = context:buffer(layout.Cone, CONES)
  local measurer <close> = casters[1].program:kernel "measure_sky"
  shapes.by_rows(measurer, size, described, planes, cones)
  return setmetatable({ lattice = lattice, planes = planes }, Light)
end

function Light:close()
  self.planes:close()
end

return Light
