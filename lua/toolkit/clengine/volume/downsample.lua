--- Smaller volumes, for scans that a device cannot hold.
local affine = require "clengine.volume.affine"
local cl = require "clengine"
local geometry = require "clengine.geometry"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"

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

--- Slabs of a type that is wider than float are each narrowed on a scale of their own. This puts all on the coarsest.
---@param voxels clengine.Array
---@param slabs { first: integer, count: integer, slope: number, intercept: number }[]
---@return { slope: number, intercept: number }
local function unify_scales(voxels, slabs)
  local common = slabs[1]
  for _, slab in ipairs(slabs) do
    local gain = math.abs(slab.slope) - math.abs(common.slope)
    if gain > 0 or gain == 0 and math.abs(slab.intercept) < math.abs(common.intercept) then common = slab end
  end
  for _, slab in ipairs(slabs) do
    if slab.slope ~= common.slope or slab.intercept ~= common.intercept then
      local part <close> = voxels:slice(slab.first, slab.count)
      grid
        .native()
        .mix(part, (slab.intercept - common.intercept) / common.slope, part, slab.slope / common.slope)
    end
  end
  return common
end

--- The smaller volume, which lies in the same place.
---@param voxels clengine.Array
---@param slabs table[] as for unify_scales
---@param volume clengine.Volume any slab of the original
---@param original_dims integer[]
---@param side integer
---@return clengine.Volume
local function assemble(voxels, slabs, volume, original_dims, side)
  local scale, sides, centre = unify_scales(voxels, slabs), {}, {}
  for axis, size in ipairs(original_dims) do
    sides[axis] = math.min(side, size)
    centre[axis] = (sides[axis] - 1) / 2
  end
  local matrix = affine.scale_columns(volume.affine, sides)
  for row = 1, 3 do
    matrix[row][4] = matrix[row][4] + geometry.dot(volume.affine[row], centre)
  end
  local smaller = grid.new {
    voxels = voxels,
    dims = shrunk(original_dims, side),
    affine = matrix,
    slope = scale.slope,
    intercept = scale.intercept,
    warnings = volume.warnings,
    modality = volume.modality,
  }
  smaller.label_colours, smaller.label_names = volume.label_colours, volume.label_names
  smaller.unit, smaller.channel = volume.unit, volume.channel
  return smaller
end

--- Reads some volumes of a series, a slab at a time, as the mean of each block's finite voxels.
---@param found clengine.VolumeSeries
---@param first_index integer
---@param last_index integer
---@param side integer
---@param visit fun(volume: clengine.Volume)
function downsample.each(found, first_index, last_index, side, visit)
  side = math.min(side, math.max(table.unpack(found.grid_dims)))
  local width, height = table.unpack(found.grid_dims)
  local dims = shrunk(found.grid_dims, side)
  local area, filled, slabs = dims[1] * dims[2], 0, {}
  local voxels ---@type clengine.Array
  found.each(first_index, last_index, function(slab)
    local stored <close> = slab.voxels
    local depth, first = slab.dims[3], filled + 1
    if filled == 0 then voxels = cl.array(stored.type, area * dims[3]) end
    for slice = 0, depth - 1, side do
      local source <close> =
        stored:slice(slice * width * height + 1, math.min(side, depth - slice) * width * height)
      local target <close> = voxels:slice(filled + 1, area)
      grid.native().shrink(target, source, width, height, side)
      filled = filled + area
    end
    slabs[#slabs + 1] =
      { first = first, count = filled + 1 - first, slope = slab.slope, intercept = slab.intercept }
    if filled < #voxels then return end
    local smaller = assemble(voxels, slabs, slab, found.grid_dims, side)
    filled, slabs = 0, {}
    stored:close()
    visit(smaller)
  end, series.slab_layers(found.grid_dims, side))
end

return downsample
