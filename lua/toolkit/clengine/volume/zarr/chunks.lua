--- From an array's chunks to volumes and slabs. The native module decodes them.
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"

local chunks = {}

local MAX_CHUNK_BYTES, MAX_CHUNKS = 2047 << 20, 1 << 26

local NO_CHUNKS = "none of its chunks exists, so every voxel is the fill value; the copy may be incomplete"

--- What the native module reads: an encoding's fields, and those of zarr_region in engine/modules/zarr/zarr.h.
---@class clengine.ZarrChunks: clengine.ZarrEncoding
---@field axes table<string, integer>[] for x, y, z, channels and time

--- The distance between neighbours along each axis, and how many there are in all.
---@param order integer[]
---@param sizes integer[]
---@return integer[] strides
---@return number total
local function strides_of(order, sizes)
  local strides, stride, total = {}, 1, 1.0
  for position = #order, 1, -1 do
    local axis = order[position]
    strides[axis], stride, total = stride, stride * sizes[axis], total * sizes[axis]
  end
  return strides, total
end

---@param store clengine.ZarrStore
---@param array clengine.ZarrArray
---@param roles clengine.ZarrRoles
---@return clengine.ZarrChunks
local function describe(store, array, roles)
  local encoding, per_file, in_volume = array.encoding, {}, 1.0
  for axis, size in ipairs(array.file_shape) do
    per_file[axis] = size // encoding.chunk[axis]
  end
  local strides, elements = strides_of(encoding.order, encoding.chunk)
  local index_strides, in_shard = strides_of(encoding.index_order or encoding.order, per_file)
  local axes = {}
  for role = 1, 5 do
    local axis = roles[role] or 0
    local chunk, size = encoding.chunk[axis] or 1, array.shape[axis] or 1
    in_volume = in_volume * (role <= 3 and (size - 1) // chunk + 1 or 1)
    axes[role] = {
      position = axis,
      chunk = chunk,
      stride = strides[axis] or 0,
      per_file = per_file[axis] or 1,
      index_stride = index_strides[axis] or 0,
      first = 0,
      count = role <= 2 and size or 1,
    }
  end
  local bytes, most = elements * #array.fill, math.max(in_volume, in_shard)
  if bytes > MAX_CHUNK_BYTES then
    store:refuse("a chunk takes %.15g bytes, and the limit is %d MiB", bytes, MAX_CHUNK_BYTES >> 20)
  end
  if most > MAX_CHUNKS then
    store:refuse("a volume or a shard has %.15g chunks, and the limit is %d", most, MAX_CHUNKS)
  end
  local fields =
    { root = store.root, prefix = array.prefix, separator = array.separator, fill = array.fill, axes = axes }
  return setmetatable(fields, { __index = encoding }) --[[@as clengine.ZarrChunks]]
end

--- How many slices are decoded at once when slabs are asked for: whole chunks, and enough of them for all cores.
---@param array clengine.ZarrArray
---@param roles clengine.ZarrRoles
---@param dims integer[]
---@return integer
function chunks.band_layers(array, roles, dims)
  if 1.0 * dims[1] * dims[2] >= 2 ^ 53 then return 1 end
  return math.min(dims[3], series.slab_layers(dims, array.encoding.chunk[roles[3]] or 1))
end

--- Arrays that are closed when the list is, unless they have been taken out of it.
local HELD = {
  __close = function(held)
    for _, voxels in pairs(held) do
      voxels:close()
    end
  end,
}

---@param store clengine.ZarrStore
---@param array clengine.ZarrArray
---@param roles clengine.ZarrRoles
---@param layout clengine.VoxelLayout
---@param channels integer how many of the fourth axis are volumes
---@return clengine.VolumeSeries
function chunks.series(store, array, roles, layout, channels)
  local made, described = series.new(layout), describe(store, array, roles)
  local _, _, z, channel, time = table.unpack(described.axes)
  local area, depth = layout.dims[1] * layout.dims[2], layout.dims[3]
  local band_layers = chunks.band_layers(array, roles, layout.dims)
  local has_chunks = false

  local function allocate(layers)
    return file.allocate(store.path, layout.element, layers * area)
  end

  --- Reads slices of one volume into each target, from the volume at `index`.
  local function read(index, first, count, ...)
    z.first, z.count = first, count
    time.first, channel.first, channel.count =
      (index - 1) // channels, (index - 1) % channels, select("#", ...)
    local has_any, key, fault = store.native.read(described, ...)
    if key then store:refuse("its %s %s: %s", described.index_location and "shard" or "chunk", key, fault) end
    has_chunks = has_chunks or has_any
  end

  --- Only a volume's last slab can tell that nothing was there.
  local function volume_of(stored, index, is_last)
    local volume = series.volume(layout, stored, index)
    if is_last and not has_chunks then table.insert(volume.warnings, NO_CHUNKS) end
    return volume
  end

  --- Visits the volume at `index` and those after it in the same chunks, and returns how many.
  local function visit_whole(index, last, visit)
    local first = (index - 1) % channels
    local count =
      math.min(series.MAX_CHANNELS, last + 1 - index, channels - first, channel.chunk - first % channel.chunk)
    local held <close> = setmetatable({}, HELD)
    for position = 1, count do
      held[position] = allocate(depth)
    end
    read(index, 0, depth, table.unpack(held))
    for position = 1, count do
      local stored = held[position]
      held[position] = nil
      visit(volume_of(stored, index + position - 1, true))
    end
    return count
  end

  --- Slabs are cut from bands of whole chunks, so that no chunk is decoded twice.
  local function visit_slabs(index, layers, visit)
    local band <close> = allocate(band_layers)
    for first, slices in series.slabs(depth, layers) do
      local slice, after = first, first + slices
      local held <close> = setmetatable({ allocate(slices) }, HELD)
      while slice < after do
        local offset = slice % band_layers
        if offset == 0 then read(index, slice, math.min(band_layers, depth - slice), band) end
        local count = math.min(band_layers - offset, after - slice)
        local source <close> = band:slice(offset * area + 1, count * area)
        local target <close> = held[1]:slice((slice - first) * area + 1, count * area)
        target:copy(source)
        slice = slice + count
      end
      visit(volume_of(table.remove(held), index, after == depth))
    end
    return 1
  end

  function made.each(first, last, visit, layers)
    while first <= last do
      first = first
        + (layers and layers < depth and visit_slabs(first, layers, visit) or visit_whole(first, last, visit))
    end
  end
  made.has_slabs = grid.TYPES[layout.element] and band_layers < depth
  return made
end

return chunks
