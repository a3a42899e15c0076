--- Series made from others: one channel, one time, another spacing, or a volume in memory.
local affine = require "clengine.volume.affine"
local grid = require "clengine.volume.grid"

local views = {}

--- Below this many mm, a specimen is measured in µm.
local MICROSCOPIC = 0.05

---@param found clengine.VolumeSeries
---@return integer
function views.channel_count(found)
  return found.channels and #found.channels or 1
end

--- How many volumes there are, with all the channels of one time as one.
---@param found clengine.VolumeSeries
---@return integer
function views.volume_count(found)
  return found.count // views.channel_count(found)
end

---@param found clengine.VolumeSeries
---@return string[]? nil unless each has one
function views.channel_names(found)
  local names = {}
  for number, channel in ipairs(found.channels or {}) do
    if not channel.name then return nil end
    names[number] = channel.name
  end
  return names[1] and names
end

--- The sizes as stored, without that of the channels.
---@param found clengine.VolumeSeries
---@return integer[]
function views.dims(found)
  local dims = { table.unpack(found.dims) }
  if views.channel_count(found) > 1 then table.remove(dims, 4) end
  return dims
end

--- The volumes of one channel, which each get what the file says of it.
---@param found clengine.VolumeSeries
---@param channel integer
---@return clengine.VolumeSeries
function views.of_channel(found, channel)
  local count = views.channel_count(found)
  if count == 1 then return found end
  local function number_of(index)
    return (index - 1) * count + channel
  end
  local view = setmetatable({
    count = views.volume_count(found),
    dims = views.dims(found),
    channels = false,
    all_channels = count,
    each_stored = false,
  }, { __index = found })
  function view.each(first, last, visit, layers)
    for index = first, last do
      found.each(number_of(index), number_of(index), function(volume)
        volume.channel = found.channels[channel]
        visit(volume)
      end, layers)
    end
  end
  return view --[[@as clengine.VolumeSeries]]
end

--- The channels of one time, as they would be loaded.
---@param found clengine.VolumeSeries
---@param index integer
---@return clengine.VolumeSeries
function views.at_time(found, index)
  local count, dims = views.channel_count(found), { table.unpack(found.grid_dims) }
  dims[4] = count > 1 and count or nil
  local view = { dims = dims, type = grid.TYPE_NAMES[found.grid_type], count = count, each_stored = false }
  function view.each(_, _, visit, layers)
    found.each((index - 1) * count + 1, index * count, visit, layers)
  end
  return setmetatable(view, { __index = found }) --[[@as clengine.VolumeSeries]]
end

---@param spacing number[]
---@return boolean
local function is_microscopic(spacing)
  return math.min(table.unpack(spacing)) < MICROSCOPIC
end

---@param volume clengine.Volume
---@param spacing number[]
---@param is_specimen boolean
local function respace(volume, spacing, is_specimen)
  local factors, own = {}, affine.spacing(volume.affine)
  for axis, length in ipairs(spacing) do
    factors[axis] = length / own[axis]
  end
  volume.affine = affine.scale_columns(volume.affine, factors)
  volume.spacing = affine.spacing(volume.affine)
  if is_specimen or volume.unit == "px" then volume.unit = is_microscopic(spacing) and "µm" or "mm" end
end

--- The same volumes with other distances between their voxels. The first voxel stays where it is.
---@param found clengine.VolumeSeries
---@param spacing number[] mm
---@return clengine.VolumeSeries
function views.with_spacing(found, spacing)
  local is_specimen = found.assumed.orientation ~= nil and is_microscopic(spacing)
  local assumed = { orientation = not is_specimen and found.assumed.orientation or nil }
  local view = setmetatable({ each_stored = false, assumed = assumed }, { __index = found })
  function view.each(first, last, visit, layers)
    found.each(first, last, function(volume)
      respace(volume, spacing, is_specimen)
      visit(volume)
    end, layers)
  end
  return view --[[@as clengine.VolumeSeries]]
end

--- A volume in memory as a series. The visitor closes what it is given, so it gets a view of the voxels.
---@param one clengine.Volume
---@return clengine.VolumeSeries
function views.of_volume(one)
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
  } --[[@as table]]
end

return views
