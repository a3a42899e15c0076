--- A file's series as the options see it: one of its channels, or with another spacing.
local affine = require "clengine.volume.affine"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"

local views = {}

--- Below this many mm, what is no patient is measured in µm.
local MICROSCOPIC = 0.05

---@param found clengine.VolumeSeries
---@return integer
function views.channel_count(found)
  return found.channels and #found.channels or 1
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
    count = found.count // count,
    dims = views.dims(found),
    channels = false,
    all_channels = count,
    survey = false,
  }, { __index = found })
  function view.each(first, last, visit, layers)
    for index = first, last do
      found.each(number_of(index), number_of(index), function(volume)
        volume.channel = found.channels[channel]
        visit(volume)
      end, layers)
    end
  end
  view.slab_type = found.slab_type and function(index)
    return found.slab_type(number_of(index))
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
  local view = { dims = dims, type = grid.TYPE_NAMES[found.grid_type], count = count, survey = false }
  function view.each(_, _, visit, layers)
    found.each((index - 1) * count + 1, index * count, visit, layers)
  end
  return setmetatable(view, { __index = found }) --[[@as clengine.VolumeSeries]]
end

--- Removes the warnings of one kind, which share their words up to a semicolon.
---@param warnings string[]
---@param example string
---@return boolean whether there was any
local function forget(warnings, example)
  local count, start = #warnings, example:match "^[^;]*"
  for position = count, 1, -1 do
    if warnings[position]:sub(1, #start) == start then table.remove(warnings, position) end
  end
  return #warnings < count
end

---@param volume clengine.Volume
---@param spacing number[]
local function respace(volume, spacing)
  local factors, own = {}, affine.spacing(volume.affine)
  for axis, length in ipairs(spacing) do
    factors[axis] = length / own[axis]
  end
  volume.affine = affine.scale_columns(volume.affine, factors)
  volume.spacing = affine.spacing(volume.affine)
  forget(volume.warnings, series.unknown_spacing "")
  local is_small = math.min(table.unpack(spacing)) < MICROSCOPIC
  if volume.unit == "px" or is_small and forget(volume.warnings, series.unknown_orientation "") then
    volume.unit = is_small and "µm" or "mm"
  end
end

--- The same volumes with other distances between their voxels. The first voxel stays where it is.
---@param found clengine.VolumeSeries
---@param spacing number[] mm
---@return clengine.VolumeSeries
function views.with_spacing(found, spacing)
  local view = setmetatable({ survey = false }, { __index = found })
  function view.each(first, last, visit, layers)
    found.each(first, last, function(volume)
      respace(volume, spacing)
      visit(volume)
    end, layers)
  end
  return view --[[@as clengine.VolumeSeries]]
end

return views
