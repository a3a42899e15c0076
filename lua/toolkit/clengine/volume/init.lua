--- Scans as arrays placed in the patient's space. docs/volumes.md is the reference.
local cl = require "clengine"
local describe = require "clengine.volume.describe"
local downsample = require "clengine.volume.downsample"
local errors = require "clengine.errors"
local file = require "clengine.volume.file"
local formats = require "clengine.volume.formats"
local grid = require "clengine.volume.grid"
local load_options = require "clengine.volume.options"
local mention = require("clengine.options").mention
local statistics = require "clengine.volume.statistics"
local views = require "clengine.volume.views"

local volume = {
  new = grid.new,
  statistics = statistics.summarise,
  histogram = statistics.histogram,
  MAX_SAMPLE = statistics.MAX_SAMPLE,
}

local MAX_CHANNELS = require("clengine.volume.series").MAX_CHANNELS

--- A stream's slabs are small enough to stay in a cache on their way.
local STREAM_VOXELS = 1 << 20

--- What a caller may add to a volume's buffer, such as padding for vector loads.
local SPARE_BYTES = 1 << 12

---@param options clengine.LoadOptions
---@param is_streamed boolean?
---@return number
local function most_bytes(options, is_streamed)
  local given = options.max_bytes or math.huge
  return type(given) == "function" and given(is_streamed) or given --[[@as number]]
end

---@param series clengine.VolumeSeries
local function warn_of_assumptions(series)
  local spacing, orientation = series.assumed.spacing, series.assumed.orientation
  if spacing then
    local warning = "the spacing is unknown; taking %s, and %s sets it"
    table.insert(series.warnings, 1, warning:format(spacing, mention("spacing", "X,Y,Z")))
  end
  if orientation then
    local warning = "the orientation is unknown, so left and right may be swapped; taking "
    table.insert(series.warnings, 1, warning .. orientation)
  end
end

---@param call string
---@param path any
---@param options any
---@return clengine.VolumeSeries
---@return clengine.LoadOptions
local function open(call, path, options)
  errors.expect(type(path) == "string" and path:find "^%Z+$", call, "a file's name", path)
  options = load_options.check(call, options)
  function options.fits(dims, voxel_bytes)
    local count = downsample.count(dims, options.downsample or 1)
    return count * voxel_bytes <= most_bytes(options, false) and count <= (options.max_voxels or math.huge)
  end
  local series = formats.open(path, options)
  local volumes, channels = views.volume_count(series), views.channel_count(series)
  if (options.index or 1) > volumes then
    file.refuse(path, "there is no volume %d; it has %d", options.index, volumes)
  end
  if (options.channel or 1) > channels then
    file.refuse(path, "there is no channel %d; it has %d", options.channel, channels)
  end
  if options.spacing then series = views.with_spacing(series, options.spacing) end
  if options.channel then series = views.of_channel(series, options.channel) end
  warn_of_assumptions(series)
  return series, options
end

---@param path string
---@param series clengine.VolumeSeries
---@param options clengine.LoadOptions
---@param is_streamed boolean?
local function check_fit(path, series, options, is_streamed)
  local max_bytes, max_voxels = most_bytes(options, is_streamed), options.max_voxels or math.huge
  local side, size =
    options.downsample or 1, cl.sizeof(series.grid_type) * math.min(views.channel_count(series), MAX_CHANNELS)
  local count = downsample.count(series.grid_dims, side)
  local longest = math.max(table.unpack(series.grid_dims))
  local max_axis = options.max_axis or longest
  local least_side = (longest - 1) // max_axis + 1
  if count * size <= max_bytes and count <= max_voxels and side >= least_side then return end
  local along = (longest - 1) // side + 1
  local room = most_bytes(options, false) - SPARE_BYTES -- a downsampled volume is whole
  repeat
    side = math.max(side + 1, least_side)
  until downsample.count(series.grid_dims, side) <= math.min(room / size, max_voxels) or side >= longest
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
  local count = views.volume_count(series)
  if options.index or count == 1 then return end
  local notice = "there are %d volumes; taking the first, and %s picks another"
  table.insert(warnings, notice:format(count, mention("index", "N")))
end

--- Visits the volumes of some times, each with its channels.
---@param series clengine.VolumeSeries
---@param options clengine.LoadOptions
---@param first integer
---@param last integer
---@param visit fun(volume: clengine.Volume)
local function read_some(series, options, first, last, visit)
  local side, count = options.downsample or 1, views.channel_count(series)
  local function read(from, to, take)
    if side > 1 then return downsample.each(series, from, to, side, take) end
    series.each(from, to, take)
  end
  if count == 1 then return read(first, last, visit) end
  for before = (first - 1) * count, (last - 1) * count, count do
    local channels = {}
    read(before + 1, before + math.min(count, MAX_CHANNELS), function(one)
      table.insert(channels, one)
      one.channel = series.channels[#channels]
    end)
    if count > MAX_CHANNELS then
      local notice = "there are %d channels; taking the first %d, and %s picks any one"
      table.insert(channels[1].warnings, notice:format(count, MAX_CHANNELS, mention("channel", "N")))
    end
    channels[1].channels, channels[1].is_rgb = channels, series.is_rgb
    visit(channels[1])
  end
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
  local index, count = 0, views.volume_count(series)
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
  return views.volume_count(series)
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
  local is_streamed = series.has_slabs and views.channel_count(series) == 1 and (checked.downsample or 1) == 1
  check_fit(path, series, checked, is_streamed)
  if not is_streamed then return read_one(series, checked) end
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
  return {
    dims = dims,
    type = series.type_of and series.type_of(index) or series.grid_type,
    each_slab = each_slab,
  } --[[@as table]]
end

--- What a file or a volume holds, with the range and mean of its rescaled values. With an index or
--- downsampling, it is the volume that `load` gives.
---@param context clengine.Context
---@param source string|clengine.Volume
---@param options clengine.LoadOptions?
---@return clengine.VolumeDescription
function volume.describe(context, source, options)
  errors.expect(cl.kind(context) == "context", "volume.describe", "a context", context)
  if type(source) == "table" and source.voxels then return describe(context, views.of_volume(source)) end
  local series, checked = open("volume.describe", source, options)
  if not (checked.index or checked.downsample) then return describe(context, series) end
  if checked.index and (checked.downsample or 1) == 1 then
    return describe(context, views.at_time(series, checked.index))
  end
  local one = read_one(series, checked)
  local _ <close> = setmetatable(one, { __close = volume.close })
  return describe(context, views.of_volume(one))
end

return errors.strict("volume", volume)
