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

--- The voxels that a volume would have.
---@param dims integer[]
---@param side integer
---@return number
function downsample.count(dims, side)
  local x, y, z = table.unpack(shrunk(dims, side))
  return 1.0 * x * y * z
end

---@param one { slope: number, intercept: number }
---@param other { slope: number, intercept: number }
---@return boolean
local function is_coarser(one, other)
  local gain = math.abs(one.slope) - math.abs(other.slope)
  return gain > 0 or gain == 0 and math.abs(one.intercept) < math.abs(other.intercept)
end

--- Slabs of a type that is wider than float are each narrowed on a scale of their own. This puts all on the coarsest.
---@param voxels clengine.Array
---@param slabs { first: integer, count: integer, slope: number, intercept: number }[]
---@return { slope: number, intercept: number }
local function unify_scales(voxels, slabs)
  local common = slabs[1]
  for _, slab in ipairs(slabs) do
    if is_coarser(slab, common) then common = slab end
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

--- Adds some slices to a slice of the smaller volume, whose blocks reach through several slabs.
---@param layer { totals: clengine.Array, slope: number, intercept: number }
---@param slab clengine.Volume
---@param target clengine.Array
---@param source clengine.Array
---@param side integer
local function accumulate(layer, slab, target, source, side)
  if is_coarser(slab, layer) then
    layer.slope, layer.intercept = slab.slope, slab.intercept
  end
  -- Integers share one scale, and round as in one piece only without it.
  local scales = source.type == "float" and { slab.slope, slab.intercept, layer.slope, layer.intercept } or {}
  grid.native().shrink(target, source, slab.dims[1], slab.dims[2], side, layer.totals, table.unpack(scales))
end

--- Reads some volumes of a series, a slab at a time, as the mean of each block's finite voxels.
---@param found clengine.VolumeSeries
---@param first_index integer
---@param last_index integer
---@param side integer
---@param visit fun(volume: clengine.Volume)
function downsample.each(found, first_index, last_index, side, visit)
  side = math.min(side, math.max(table.unpack(found.grid_dims)))
  local width, height, depth = table.unpack(found.grid_dims)
  local dims = shrunk(found.grid_dims, side)
  local area, z, layers = dims[1] * dims[2], 0, {}
  local voxels ---@type clengine.Array
  -- Where slices are large, even one layer of blocks may be more than memory holds.
  local multiple = side <= series.slab_layers(found.grid_dims, 1) and side or 1
  found.each(first_index, last_index, function(slab)
    local stored <close> = slab.voxels
    local top, bottom = z, z + slab.dims[3]
    if z == 0 then voxels = cl.array(stored.type, area * dims[3]) end
    while z < bottom do
      local place, layer_end = z // side + 1, math.min((z // side + 1) * side, depth)
      local count = math.min(layer_end, bottom) - z
      layers[place] = layers[place]
        or { first = (place - 1) * area + 1, count = area, slope = slab.slope, intercept = slab.intercept }
      local layer = layers[place]
      local source <close> = stored:slice((z - top) * width * height + 1, count * width * height)
      local target <close> = voxels:slice(layer.first, area)
      z = z + count
      if layer.totals or z < layer_end then
        layer.totals = layer.totals or cl.array("double", 2 * area)
        local _ <close> = z == layer_end and layer.totals or nil
        accumulate(layer, slab, target, source, side)
      else
        grid.native().shrink(target, source, width, height, side)
      end
    end
    if z < depth then return end
    local smaller = assemble(voxels, layers, slab, found.grid_dims, side)
    z, layers = 0, {}
    stored:close()
    visit(smaller)
  end, series.slab_layers(found.grid_dims, multiple))
end

return downsample
