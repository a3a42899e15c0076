--- Scans as arrays placed in the patient's space. docs/volumes.md is the reference.
local affine = require "clengine.volume.affine"
local cl = require "clengine"
local downsample = require "clengine.volume.downsample"
local errors = require "clengine.errors"
local file = require "clengine.volume.file"
local formats = require "clengine.volume.formats"
local grid = require "clengine.volume.grid"
local load_options = require "clengine.volume.options"
local mention = require("clengine.options").mention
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
---@field unit string? for what is no patient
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

local volume = {
  new = grid.new,
  statistics = statistics.summarise,
  histogram = statistics.histogram,
  MAX_SAMPLE = statistics.MAX_SAMPLE,
}

local MAX_CHANNELS = 4

--- A volume is described in parts of this size, which any device can hold.
local PART_VOXELS = 1 << 24

--- A stream's slabs are small enough to stay in a cache on their way.
local STREAM_VOXELS = 1 << 20

--- What a caller may add to a volume's buffer, such as padding for vector loads.
local SPARE_BYTES = 1 << 12

---@param call string
---@param path any
---@param options any
---@return clengine.VolumeSeries
---@return clengine.LoadOptions
local function open(call, path, options)
  errors.expect(type(path) == "string" and path:find "^%Z+$", call, "a file's name", path)
  options = load_options.check(call, options)
  function options.fits(dims, element, channels)
    local count, given =
      downsample.count({ grid_dims = dims } --[[@as table]], options.downsample or 1), options.max_bytes
    local bytes = count
      * (grid.TYPES[element] and cl.sizeof(element) or 4)
      * (options.channel and 1 or math.min(channels, MAX_CHANNELS))
    local most = type(given) == "function" and given(false) or given or math.huge
    return bytes <= most and count <= (options.max_voxels or math.huge)
  end
  local series = formats.open(path, options)
  local channels = views.channel_count(series)
  if (options.index or 1) > series.count // channels then
    file.refuse(path, "there is no volume %d; it has %d", options.index, series.count // channels)
  end
  if (options.channel or 1) > channels then
    file.refuse(path, "there is no channel %d; it has %d", options.channel, channels)
  end
  if options.spacing then series = views.with_spacing(series, options.spacing) end
  if options.channel then series = views.of_channel(series, options.channel) end
  return series, options
end

---@param path string
---@param series clengine.VolumeSeries
---@param options clengine.LoadOptions
---@param is_streamed boolean?
local function check_fit(path, series, options, is_streamed)
  local given, max_voxels = options.max_bytes or math.huge, options.max_voxels or math.huge
  local function most_bytes(in_slabs)
    return type(given) == "function" and given(in_slabs) or given
  end
  local max_bytes = most_bytes(is_streamed)
  local side, size =
    options.downsample or 1, cl.sizeof(series.grid_type) * math.min(views.channel_count(series), MAX_CHANNELS)
  local count = downsample.count(series, side)
  local longest = math.max(table.unpack(series.grid_dims))
  local max_axis = options.max_axis or longest
  local least_side = (longest - 1) // max_axis + 1
  if count * size <= max_bytes and count <= max_voxels and side >= least_side then return end
  local along = (longest - 1) // side + 1
  local room = most_bytes(false) - SPARE_BYTES -- a downsampled volume is whole
  repeat
    side = math.max(side + 1, least_side)
  until downsample.count(series, side) <= math.min(room / size, max_voxels) or side >= longest
  local cause = count * size > max_bytes
      and ("takes %.0f bytes, and the device allows %d"):format(count * size, max_bytes)
    or count > max_voxels and ("has %.0f voxels, and the limit is %d"):format(count, max_voxels)
    or ("has %d voxels along an axis, and the limit is %d"):format(along, max_axis)
  errors.raise("%s %s; try %s", path, cause, mention("downsample", side))
end

---@param warnings string[]
---@param series clengine.VolumeSeries
---@param options clengine.LoadOptions
local function note_others(warnings, series, options)
  local count = series.count // views.channel_count(series)
  if options.index or count == 1 then return end
  local notice = "there are %d volumes; taking the first, and %s picks another"
  table.insert(warnings, notice:format(count, mention("index", "N")))
end

---@param series clengine.VolumeSeries
---@param options clengine.LoadOptions
---@param first integer
---@param last integer
---@param visit fun(volume: clengine.Volume)
local function read_some(series, options, first, last, visit)
  local side, count = options.downsample or 1, views.channel_count(series)
  for index = first, count > 1 and last or 0 do
    local channels = {}
    for channel = 1, math.min(count, MAX_CHANNELS) do
      read_some(views.of_channel(series, channel), options, index, index, function(one)
        channels[channel] = one
      end)
    end
    local notice = "there are %d channels; taking the first %d, and %s picks any one"
    if count > MAX_CHANNELS then
      table.insert(channels[1].warnings, notice:format(count, MAX_CHANNELS, mention("channel", "N")))
    end
    channels[1].channels, channels[1].is_rgb = channels, series.is_rgb
    visit(channels[1])
  end
  if count > 1 then return end
  if side > 1 then return downsample.each(series, first, last, side, visit) end
  series.each(first, last, visit)
end

---@param series clengine.VolumeSeries
---@param options clengine.LoadOptions
---@return clengine.Volume
local function read_one(series, options)
  local loaded ---@type clengine.Volume
  read_some(series, options, options.index or 1, options.index or 1, function(found)
    loaded = found
  end)
  note_others(loaded.warnings, series, options)
  return loaded
end

--- Closes a volume's voxels, and those of its other channels.
---@param one clengine.Volume|clengine.VolumeStream
function volume.close(one)
  errors.expect(type(one) == "table" and one.dims, "volume.close", "a volume", one)
  for _, channel in ipairs(one.channels or { one }) do
    if channel.voxels then channel.voxels:close() end
  end
end

--- Reads one 3-D volume of a file or a DICOM folder.
---@param path string
---@param options clengine.LoadOptions?
---@return clengine.Volume
function volume.load(path, options)
  local series, checked = open("volume.load", path, options)
  check_fit(path, series, checked)
  return read_one(series, checked)
end

--- Goes through all the 3-D volumes of a file in one pass. A volume's voxels last for its visit.
---@param path string
---@param options clengine.LoadOptions? without an index
---@param visit fun(volume: clengine.Volume, index: integer, count: integer)
function volume.each(path, options, visit)
  errors.expect(type(visit) == "function", "volume.each", "a function after the path and the options", visit)
  if type(options) == "table" and options.index then
    errors.refuse("volume.each", "index", "every volume is visited; leave it out, or use volume.load")
  end
  local series, checked = open("volume.each", path, options)
  check_fit(path, series, checked)
  local index, count = 0, series.count // views.channel_count(series)
  read_some(series, checked, 1, count, function(one)
    local _ <close> = one.voxels
    index = index + 1
    visit(one, index, count)
    volume.close(one)
  end)
end

--- How many 3-D volumes a file or a DICOM folder has. No voxels are read.
---@param path string
---@param options clengine.LoadOptions?
---@return integer
function volume.count(path, options)
  local series = open("volume.count", path, options)
  return series.count // views.channel_count(series)
end

--- A volume that is yet to be read. Once it has been, it has a volume's other fields too, but no voxels.
---@class clengine.VolumeStream: clengine.Volume
---@field type string of the slabs' arrays
---@field each_slab fun(self: clengine.VolumeStream, visit: fun(slab: clengine.Volume)) a slab lasts for its visit

--- Opens what `load` would read, to go through it in slabs of whole slices. Where that would be slower or give
--- other values, the result is what `load` gives.
---@param path string
---@param options clengine.LoadOptions?
---@return clengine.VolumeStream|clengine.Volume
function volume.stream(path, options)
  local series, checked = open("volume.stream", path, options)
  local index, dims = checked.index or 1, series.grid_dims
  local element = views.channel_count(series) == 1
    and series.slab_type
    and (checked.downsample or 1) == 1
    and series.slab_type(index)
  check_fit(path, series, checked, element and true)
  if not element then return read_one(series, checked) end
  local function each_slab(stream, visit)
    series.each(index, index, function(slab)
      local _ <close> = slab.voxels
      for name, value in pairs(slab) do
        if name ~= "voxels" and name ~= "dims" then stream[name] = value end
      end
      visit(slab)
    end, math.max(1, STREAM_VOXELS // (dims[1] * dims[2])))
    note_others(stream.warnings, series, checked)
  end
  return { dims = dims, type = element, each_slab = each_slab } --[[@as table]]
end

--- The visitor closes what it is given, so it gets a view of the voxels.
---@param one clengine.Volume
---@return clengine.VolumeSeries
local function series_of(one)
  local channels = one.channels or { one }
  local function each(_, _, visit)
    for _, channel in ipairs(channels) do
      visit(setmetatable({ voxels = channel.voxels:slice(1) }, { __index = channel }))
    end
  end
  local dims = { one.dims[1], one.dims[2], one.dims[3], one.channels and #channels }
  return {
    dims = dims,
    grid_dims = one.dims,
    type = grid.TYPE_NAMES[one.voxels.type],
    count = #channels,
    channels = one.channels,
    each = each,
  }
end

--- For a series that has no survey of its own, since its volumes are as stored.
---@param series clengine.VolumeSeries
---@param add fun(voxels: clengine.Array, slope: number, intercept: number)
---@return table fields
local function survey(series, add)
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

--- With an index or downsampling, what is described is the volume that `load` gives.
---@param source string|clengine.Volume
---@param options clengine.LoadOptions?
---@return clengine.VolumeSeries
---@return clengine.Array? own voxels to close afterwards
local function to_describe(source, options)
  if type(source) == "table" and source.voxels then return series_of(source) end
  local series, checked = open("volume.describe", source, options)
  if not (checked.index or checked.downsample) then return series end
  if checked.index and (checked.downsample or 1) == 1 then return (views.at_time(series, checked.index)) end
  local one = read_one(series, checked)
  return series_of(one), one.voxels
end

--- What a file or a volume holds, with the range and mean of its rescaled values.
---@param context clengine.Context
---@param source string|clengine.Volume
---@param options clengine.LoadOptions?
---@return clengine.VolumeDescription
function volume.describe(context, source, options)
  errors.expect(cl.kind(context) == "context", "volume.describe", "a context", context)
  local series, own = to_describe(source, options)
  local _ <close> = own
  local channels = views.channel_count(series)
  local description, count =
    {
      dims = views.dims(series),
      type = series.type,
      volumes = series.count // channels,
      channels = series.all_channels or channels,
      channel_names = views.channel_names(series),
      level = series.level,
      levels = series.levels,
    }, 0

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

  for name, value in pairs(series.survey and series.survey(add) or survey(series, add)) do
    description[name] = value
  end
  return description --[[@as clengine.VolumeDescription]]
end

return errors.strict("volume", volume)
