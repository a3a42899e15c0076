--- Scans as arrays placed in the patient's space. docs/volumes.md is the reference.
local cl = require "clengine"
local errors = require "clengine.errors"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local nifti = require "clengine.volume.nifti"
local statistics = require "clengine.volume.statistics"

--- What a format's reader gives: the 3-D volumes in one file, not yet read.
---@class clengine.VolumeSeries
---@field dims integer[] as stored, and at least three
---@field type string as stored, such as "int16"
---@field count integer how many volumes there are
---@field each fun(first: integer, last: integer, visit: fun(volume: clengine.Volume)) reads some, in order

---@class clengine.VolumeDescription
---@field dims integer[] as stored, with any beyond the third
---@field type string as stored, such as "int16"
---@field spacing number[]
---@field orientation string
---@field min number? rescaled, over all the file's volumes; nil if no value is finite
---@field max number?
---@field mean number?
---@field modality string?
---@field warnings string[]

local volume = { new = grid.new, statistics = statistics.summarise, histogram = statistics.histogram }

--- A volume is described in parts of this size, which any device can hold.
local PART_VOXELS = 1 << 24

---@param call string
---@param path any
---@return clengine.VolumeSeries
local function open(call, path)
  errors.expect(type(path) == "string" and path:find "^%Z+$", call, "a file's name", path)
  return nifti.open(path)
end

--- Reads one 3-D volume of a file.
---@param path string
---@param options clengine.LoadOptions?
---@return clengine.Volume
function volume.load(path, options)
  local index = errors.check_options("volume.load", options, { "index" }).index
  errors.expect(index == nil or grid.is_count(index), "volume.load: index", "a whole number from 1", index)
  local series, chosen = open("volume.load", path), math.floor(index or 1)
  if chosen > series.count then
    file.refuse(path, "there is no volume %d; it has %d", chosen, series.count)
  end
  local loaded ---@type clengine.Volume
  series.each(chosen, chosen, function(found)
    loaded = found
  end)
  if not index and series.count > 1 then
    table.insert(loaded.warnings, ("the file has %d volumes; taking the first"):format(series.count))
  end
  return loaded
end

--- The visitor closes what it is given, so it gets a view of the voxels.
---@param one clengine.Volume
---@return clengine.VolumeSeries
local function series_of(one)
  local function each(_, _, visit)
    visit(setmetatable({ voxels = one.voxels:slice(1) }, { __index = one }))
  end
  return { dims = one.dims, type = one.voxels.type, count = 1, each = each }
end

--- What a file or a volume holds, with the range and mean of its rescaled values.
---@param context clengine.Context
---@param source string|clengine.Volume
---@param _ clengine.LoadOptions?
---@return clengine.VolumeDescription
function volume.describe(context, source, _)
  errors.expect(cl.kind(context) == "context", "volume.describe", "a context", context)
  local series = type(source) == "table" and source.voxels and series_of(source)
    or open("volume.describe", source)
  local description, count = { dims = series.dims, type = series.type }, 0
  local programs <close> = setmetatable({}, {
    __close = function(built)
      for _, program in pairs(built) do
        program:close()
      end
    end,
  })

  ---@param part clengine.Array
  ---@param slope number
  ---@param intercept number
  local function add(part, slope, intercept)
    programs[part.type] = programs[part.type] or statistics.build(context, part.type)
    local buffer <close> = context:buffer(part)
    local found = statistics.summarise(context, buffer, programs[part.type])
    if found.count == 0 then return end
    local one, other = found.min * slope + intercept, found.max * slope + intercept
    local share = found.count / (count + found.count)
    description.min = math.min(description.min or one, one, other)
    description.max = math.max(description.max or one, one, other)
    description.mean = (description.mean or 0) * (1 - share) + (found.mean * slope + intercept) * share
    count = count + found.count
  end

  series.each(1, series.count, function(one)
    local voxels <close> = one.voxels
    for first = 1, #voxels, PART_VOXELS do
      add(voxels:slice(first, math.min(PART_VOXELS, #voxels - first + 1)), one.slope, one.intercept)
    end
    description.spacing, description.orientation = one.spacing, one.orientation
    description.modality, description.warnings = one.modality, one.warnings
  end)
  return description --[[@as clengine.VolumeDescription]]
end

return volume
