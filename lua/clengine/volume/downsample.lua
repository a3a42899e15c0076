--- Smaller volumes, for scans that a device cannot hold.
local affine = require "clengine.volume.affine"
local geometry = require "clengine.geometry"
local cl = require "clengine"
local grid = require "clengine.volume.grid"

local downsample = {}

---@param dims integer[]
---@param side integer
---@return integer[]
local function shrunk(dims, side)
  return { (dims[1] - 1) // side + 1, (dims[2] - 1) // side + 1, (dims[3] - 1) // side + 1 }
end

--- The voxels that each volume of a series would have.
---@param found clengine.VolumeSeries
---@param side integer
---@return number
function downsample.count(found, side)
  local x, y, z = table.unpack(shrunk(found.grid_dims, side))
  return 1.0 * x * y * z
end

--- A new volume in the same place, with the mean of each block's finite voxels.
---@param volume clengine.Volume
---@param side integer
---@return clengine.Volume
function downsample.apply(volume, side)
  side = math.min(side, math.max(table.unpack(volume.dims)))
  local width, height, depth = table.unpack(volume.dims)
  local dims, sides, centre = shrunk(volume.dims, side), {}, {}
  local area = dims[1] * dims[2]
  local voxels = cl.array(volume.voxels.type, area * dims[3])
  for slice = 0, dims[3] - 1 do
    local layers = math.min(side, depth - slice * side)
    local source <close> = volume.voxels:slice(slice * side * width * height + 1, layers * width * height)
    local target <close> = voxels:slice(slice * area + 1, area)
    grid.native().shrink(target, source, width, height, side)
  end

  for axis, size in ipairs(volume.dims) do
    sides[axis] = math.min(side, size)
    centre[axis] = (sides[axis] - 1) / 2
  end
  local matrix = affine.scale_columns(volume.affine, sides)
  for row = 1, 3 do
    matrix[row][4] = matrix[row][4] + geometry.dot(volume.affine[row], centre)
  end
  local smaller = grid.new {
    voxels = voxels,
    dims = dims,
    affine = matrix,
    slope = volume.slope,
    intercept = volume.intercept,
    warnings = volume.warnings,
    modality = volume.modality,
  }
  smaller.label_colours = volume.label_colours
  return smaller
end

return downsample
