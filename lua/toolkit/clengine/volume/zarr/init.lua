--- OME-Zarr images and bare Zarr arrays on a local disk.
local array = require "clengine.volume.zarr.array"
local axes = require "clengine.volume.zarr.axes"
local chunks = require "clengine.volume.zarr.chunks"
local grid = require "clengine.volume.grid"
local json = require "clengine.json"
local mention = require("clengine.options").mention
local ome = require "clengine.volume.zarr.ome"
local open_store = require("clengine.volume.zarr.store").open
local series = require "clengine.volume.series"

local zarr = {}

local MAX_CHANNELS = 1 << 16
local RGB_NAMES = { "t", "z", "y", "x", "c" }

--- One resolution of an image.
---@class clengine.ZarrLevel
---@field array clengine.ZarrArray
---@field attributes table the array's own
---@field roles clengine.ZarrRoles
---@field sizes integer[] along x, y, z, channels and time
---@field channels integer
---@field is_rgb boolean?

---@param store clengine.ZarrStore
---@param image clengine.ZarrImage
---@param number integer
---@return clengine.ZarrLevel
local function open_level(store, image, number)
  local path, listed = json.reach(image.multiscale.datasets, number, "path"), image.multiscale.axes
  local node = store:node(image.prefix, path)
  if not (node and node.array) then return store:refuse("its level %d has no array at %s", number, path) end
  local found = array.parse(store, node)
  local rank = #found.shape
  if listed and (type(listed) ~= "table" or #listed ~= rank) then
    store:refuse("its axes do not match the %d of its array", rank)
  end
  listed = listed or found.names
  local is_rgb = not listed and series.looks_like_rgb(found.element, found.shape) or nil
  local roles = axes.roles(store, is_rgb and { table.unpack(RGB_NAMES, 6 - rank) } or listed, rank)
  local sizes = {}
  for role = 1, 5 do
    sizes[role] = role == 4 and is_rgb and 3 or found.shape[roles[role]] or 1
  end
  local channels = roles.has_channels and sizes[4] or 1
  if channels > MAX_CHANNELS then
    store:refuse("it has %d channels, and the limit is %d", channels, MAX_CHANNELS)
  end
  return {
    array = found,
    attributes = node.attributes,
    roles = roles,
    sizes = sizes,
    channels = channels,
    is_rgb = is_rgb,
  }
end

---@param store clengine.ZarrStore
---@param level clengine.ZarrLevel
---@param options clengine.LoadOptions
---@return boolean
local function fits(store, level, options)
  local dims, element, size = { table.unpack(level.sizes, 1, 3) }, level.array.element, #level.array.fill
  local area, side = 1.0 * dims[1] * dims[2], options.downsample or 1
  local held = options.channel and 1 or math.min(level.channels, series.MAX_CHANNELS)
  local is_narrowed = not grid.TYPES[element] -- to float, beside the stored values
  local bytes = area * dims[3] / side ^ 3 * held * (is_narrowed and size + 4 or size)
  if side > 1 then
    bytes = bytes + area * size * (side + chunks.band_layers(level.array, level.roles, dims))
  end
  return bytes <= store.native.memory()
    and (not options.fits or options.fits(dims, held * (is_narrowed and 4 or size)))
end

--- If none fits, it is the coarsest, which the caller refuses or goes through in slabs.
---@param store clengine.ZarrStore
---@param image clengine.ZarrImage
---@param options clengine.LoadOptions
---@param warnings string[]
---@return clengine.ZarrLevel
---@return integer number
local function choose_level(store, image, options, warnings)
  local count, number = #image.multiscale.datasets, options.level or 1
  if number > count then store:refuse("there is no level %d; it has %d", number, count) end
  local level = open_level(store, image, number)
  while not options.level and number < count and not fits(store, level, options) do
    number = number + 1
    level = open_level(store, image, number)
  end
  if number > 1 and not options.level then
    local notice = "taking level %d of %d, with %s voxels, since no finer one fits; %s picks another"
    warnings[#warnings + 1] =
      notice:format(number, count, table.concat(level.sizes, "x", 1, 3), mention("level", "N"))
  end
  return level, number
end

---@param path string a Zarr's folder, or one of its metadata files
---@param _ string
---@param options clengine.LoadOptions
---@return clengine.VolumeSeries
function zarr.open(path, _, options)
  local store, warnings = open_store(path, not grid.native().list(path)), {}
  local root = store:node("", "") or store:refuse "it has no zarr.json, .zarray or .zgroup"
  local image = root.array and { prefix = "", multiscale = { datasets = { { path = "" } } }, attributes = {} }
    or ome.find_image(store, root, warnings)
  local level, number = choose_level(store, image, options, warnings)
  local dims = series.check_dims(path, { table.unpack(level.sizes, 1, 3) })
  for role = 4, 5 do
    dims[#dims + 1] = level.sizes[role] > 1 and level.sizes[role] or nil
  end
  local labels, slope, intercept =
    ome.labels(image), level.attributes.scale_factor, level.attributes.add_offset
  local layout = {
    path = path,
    dims = dims,
    element = level.array.element,
    is_swapped = level.array.encoding.is_swapped,
    -- xarray packs values by the CF conventions.
    slope = grid.is_finite(slope) and slope or nil,
    intercept = grid.is_finite(intercept) and intercept or nil,
    warnings = warnings,
    assumed = {},
    channels = ome.channels(image, level.channels),
    is_rgb = level.is_rgb,
    labels = function()
      return labels
    end,
  }
  axes.place(store, layout, image.multiscale, number, level.roles, #level.array.shape)
  local made = chunks.series(store, level.array, level.roles, layout, level.sizes[4])
  made.level, made.levels = number, #image.multiscale.datasets
  return made
end

return zarr
