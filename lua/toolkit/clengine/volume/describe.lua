--- What a series holds, with the range and mean of its values, in one pass of slabs.
local affine = require "clengine.volume.affine"
local slab_layers = require("clengine.volume.series").slab_layers
local statistics = require "clengine.volume.statistics"
local views = require "clengine.volume.views"

---@class clengine.ListedSeries
---@field uid string?
---@field modality string?
---@field description string?
---@field dims integer[]
---@field fault string? why it cannot be read as a volume
---@field taken boolean?

---@class clengine.VolumeDescription
---@field dims integer[] as stored, with any beyond the third
---@field type string as stored, such as "int16"
---@field volumes integer
---@field channels integer numbers in a voxel
---@field bounds number[][] the least and the greatest x, y and z of the voxel centres as loaded, in mm
---@field unit string? for a specimen
---@field level integer? of a pyramid
---@field levels integer?
---@field channel_names string[]? if the file names them all
---@field series clengine.ListedSeries[]? all that a DICOM file or folder has
---@field spacing number[]
---@field orientation string
---@field min number? rescaled, over all the file's volumes; nil if no value is finite
---@field max number?
---@field mean number?
---@field modality string?
---@field warnings string[]

--- A volume is described in parts of this size, which any device can hold.
local PART_VOXELS = 1 << 24

--- For a series whose volumes are as stored.
---@param series clengine.VolumeSeries
---@param add fun(voxels: clengine.Array, slope: number, intercept: number)
---@return table fields
local function each_stored(series, add)
  local fields
  series.each(1, series.count, function(one)
    local voxels <close> = one.voxels
    add(voxels, one.slope, one.intercept)
    fields = {
      bounds = affine.bounds(one.affine, series.grid_dims),
      spacing = one.spacing,
      orientation = one.orientation,
      modality = one.modality,
      unit = one.unit,
      warnings = one.warnings,
    }
  end, slab_layers(series.grid_dims, 1))
  return fields
end

---@param context clengine.Context
---@param series clengine.VolumeSeries
---@return clengine.VolumeDescription
local function describe(context, series)
  local description = {
    dims = views.dims(series),
    type = series.type,
    volumes = views.volume_count(series),
    channels = series.all_channels or views.channel_count(series),
    channel_names = views.channel_names(series),
    level = series.level,
    levels = series.levels,
    series = series.listed,
  }
  local count = 0

  ---@param part clengine.Array
  ---@param slope number
  ---@param intercept number
  local function add_part(part, slope, intercept)
    local buffer <close> = context:buffer(part)
    local found = statistics.summarise(context, buffer)
    if found.count == 0 then return end
    local one, other = found.min * slope + intercept, found.max * slope + intercept
    local share = found.count / (count + found.count)
    description.min = math.min(description.min or one, one, other)
    description.max = math.max(description.max or one, one, other)
    description.mean = (description.mean or 0) * (1 - share) + (found.mean * slope + intercept) * share
    count = count + found.count
  end

  local function add(voxels, slope, intercept)
    for first = 1, #voxels, PART_VOXELS do
      add_part(voxels:slice(first, math.min(PART_VOXELS, #voxels - first + 1)), slope, intercept)
    end
  end

  for name, value in pairs(series.each_stored and series.each_stored(add) or each_stored(series, add)) do
    description[name] = value
  end
  return description --[[@as clengine.VolumeDescription]]
end

return describe
