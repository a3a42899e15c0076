--- What every format's reader returns, and the steps from stored voxels to volumes that they share.
local affine = require "clengine.volume.affine"
local cl = require "clengine"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"

local series = {}

--- The 3-D volumes in one file or folder, not yet read.
---@class clengine.VolumeSeries
---@field dims integer[] as stored, and at least three
---@field type string as stored, such as "int16"
---@field count integer how many volumes there are: each channel of the first time, then of the second, and so on
---@field channels clengine.Channel[]? if there are several, or the file says how to show its one
---@field is_rgb boolean? whether they are red, green and blue
---@field all_channels integer? that the file has, in a view of one
---@field warnings string[] which each volume gets a copy of
---@field assumed clengine.Assumptions
---@field listed clengine.ListedSeries[]? all the series of a DICOM file or folder
---@field grid_dims integer[] of each volume
---@field grid_type string the type of each volume's array
---@field level integer? of a Zarr: which resolution this is, from 1 for the finest
---@field levels integer? how many it has
---@field each fun(first: integer, last: integer, visit: fun(volume: clengine.Volume), layers: integer?) reads some, in order; where the format allows, in slabs of so many slices, each with its volume's affine
---@field has_slabs boolean? whether slabs cost no more than the whole, and share a scale
---@field type_of (fun(index: integer): string)? where the volumes' arrays differ in type
---@field each_stored (fun(add: fun(voxels: clengine.Array, slope: number, intercept: number)): table)? where `each` rearranges the voxels: gives them all as stored, and returns fields for a description

--- What a reader took where the file is silent, in words for a warning.
---@class clengine.Assumptions
---@field orientation string? such as "RAS"
---@field spacing string? such as "1 mm"

--- What a file says of a channel.
---@class clengine.Channel
---@field name string?
---@field colour number[]? red, green and blue from 0 to 1
---@field range number[]? the values that are darkest and brightest

--- How a file's voxels are arranged.
---@class clengine.VoxelLayout
---@field path string
---@field dims integer[] x fastest; any beyond the third count volumes
---@field element string
---@field part string? half of a complex element
---@field is_swapped boolean?
---@field affine clengine.Affine
---@field slope number?
---@field intercept number?
---@field warnings string[]
---@field assumed clengine.Assumptions
---@field modality string?
---@field channels clengine.Channel[]? one for each; with several, they are the fourth of `dims`
---@field is_rgb boolean?
---@field samples integer? numbers stored side by side for each voxel, of which the fourth of `dims` are read
---@field unit ("mm"|"µm"|"Å"|"px")? only for a specimen: the unit that its sizes are shown in. The affine is in mm
---@field labels (fun(index: integer): clengine.LabelTable?)? what the file says of a volume's labels

--- A slab has at most this many voxels, unless one slice or block has more.
series.SLAB_VOXELS = 1 << 25

--- A volume has at most this many channels.
series.MAX_CHANNELS = 4

--- Up to this many voxels, speed matters more than memory, and a gzip file is inflated in one piece.
local MOST_INFLATED = 1 << 28

--- A channel is picked from this many numbers at a time, which stay in a cache.
local PICKED_NUMBERS = 1 << 18

series.HOST_IS_BIG_ENDIAN = ("=I2"):pack(1) == "\0\1"

--- Whether an array is a picture of rows, columns and colours. No scan is three voxels across and many high.
---@param element string
---@param shape integer[] the last axis varies fastest
---@return boolean
function series.looks_like_rgb(element, shape)
  local rank = #shape
  return element == "uchar"
    and rank >= 3
    and (shape[rank] == 3 or shape[rank] == 4)
    and math.min(shape[rank - 1], shape[rank - 2]) > 4
end

--- Makes red, green and blue the fourth axis of a layout.
---@param layout clengine.VoxelLayout
function series.add_rgb(layout)
  table.insert(layout.dims, 4, 3)
  layout.is_rgb = true
  layout.channels = { { colour = { 1, 0, 0 } }, { colour = { 0, 1, 0 } }, { colour = { 0, 0, 1 } } }
end

--- Makes a fourth axis of the numbers that are stored side by side for each voxel. A colour's alpha is left out.
---@param layout clengine.VoxelLayout
---@param samples integer
---@param is_rgb boolean?
function series.interleave(layout, samples, is_rgb)
  layout.samples = samples
  if is_rgb then return series.add_rgb(layout) end
  table.insert(layout.dims, 4, samples)
end

--- Refuses sizes that make no volume, and gives at least three. One voxel in three dimensions is a volume.
---@param path string
---@param sizes integer[]
---@return integer[]
function series.check_dims(path, sizes)
  local shown, long_axes = table.concat(sizes, "x"), 0
  for axis, size in ipairs(sizes) do
    if not grid.is_count(size) then file.refuse(path, "its header gives the impossible size %s", shown) end
    if axis <= 3 and size > 1 then long_axes = long_axes + 1 end
  end
  if #sizes == 0 then file.refuse(path, "it holds a single number, not a volume") end
  if long_axes == 1 or #sizes == 1 then
    file.refuse(path, "it is 1-D in space (size %s), not a volume", shown)
  end
  return table.move(sizes, 1, #sizes, 1, { 1, 1, 1 })
end

--- A float, since a bad header's product may overflow an integer.
---@param layout clengine.VoxelLayout
---@return number
function series.bytes(layout)
  local bytes = cl.sizeof(layout.element) * 1.0
  for _, size in ipairs(layout.dims) do
    bytes = bytes * size
  end
  return bytes
end

--- The same with any alpha, as the file holds them.
---@param layout clengine.VoxelLayout
---@return number
function series.stored_bytes(layout)
  local bytes = series.bytes(layout)
  return layout.samples and bytes / layout.dims[4] * layout.samples or bytes
end

--- Some voxels of one volume, out of a run of stored numbers. Interleaved ones are picked from a slab at a time.
---@param layout clengine.VoxelLayout
---@param index integer the volume
---@param first integer its first voxel that is wanted, from 0
---@param count integer
---@param read fun(first: integer, count: integer, is_last: boolean): clengine.Array stored numbers, from 0
---@return clengine.Array
function series.gather(layout, index, first, count, read)
  local voxels, samples = layout.dims[1] * layout.dims[2] * layout.dims[3], layout.samples
  if not samples then return read((index - 1) * voxels + first, count, true) end
  local time, channel = (index - 1) // layout.dims[4], (index - 1) % layout.dims[4]
  local picked, step =
    file.allocate(layout.path, layout.element, count), math.max(1, PICKED_NUMBERS // samples)
  for done = 0, count - 1, step do
    local length = math.min(step, count - done)
    local slab <close> =
      read((time * voxels + first + done) * samples, length * samples, done + length == count)
    local part <close> = picked:slice(done + 1, length)
    grid.native().pick(part, slab, channel)
  end
  return picked
end

--- Makes a volume of an array as stored, and closes the array unless the volume has it.
---@param layout clengine.VoxelLayout
---@param stored clengine.Array whole slices
---@param index integer? which of the file's volumes they are of, if it may have labels
---@return clengine.Volume
function series.volume(layout, stored, index)
  local _ <close> = not grid.TYPES[stored.type] and stored or nil
  if layout.is_swapped then grid.native().swap(stored:view(layout.part or layout.element)) end
  local voxels, step, origin = stored, 1, 0
  if stored.type == "half" then
    voxels = cl.array("float", stored)
  elseif not grid.TYPES[stored.type] then
    voxels, step, origin = grid.native().narrow(stored)
  end
  local slope, intercept = layout.slope or 1, layout.intercept or 0
  if not (grid.is_finite(slope * step) and grid.is_finite(intercept + slope * origin)) then
    file.refuse(layout.path, "its values overflow when multiplied by its slope of %g", slope)
  end
  local volume = grid.new {
    voxels = voxels,
    dims = { layout.dims[1], layout.dims[2], #voxels // (layout.dims[1] * layout.dims[2]) },
    affine = layout.affine,
    slope = slope * step,
    intercept = intercept + slope * origin,
    warnings = layout.warnings,
    modality = layout.modality,
  }
  volume.unit = layout.unit
  local labels = index and layout.labels and layout.labels(index)
  if labels then
    volume.label_names = next(labels.names) and labels.names
    volume.label_colours = labels.colours[1] and labels.colours
  end
  return volume
end

--- How many slices to read at once, so that a scan larger than memory can be gone through.
---@param dims integer[]
---@param multiple integer
---@return integer
function series.slab_layers(dims, multiple)
  return math.max(1, series.SLAB_VOXELS // (dims[1] * dims[2]) // multiple) * multiple
end

--- Goes through the slabs of a volume, and gives each one's first slice, from 0, and its number of slices.
---@param depth integer
---@param layers integer? by default the volume is one slab
---@return fun(): integer?, integer
function series.slabs(depth, layers)
  local after = 0
  return function()
    local first = after
    after = math.min(first + (layers or depth), depth)
    return first < depth and first or nil, after - first
  end
end

--- A series whose `each` is still to be set.
---@param layout clengine.VoxelLayout
---@return clengine.VolumeSeries
---@return integer voxels in one volume
function series.new(layout)
  local dims, bytes = layout.dims, series.bytes(layout)
  if bytes >= 2 ^ 53 then
    file.refuse(layout.path, "its header gives the impossible size %s", table.concat(dims, "x"))
  end
  if not affine.is_usable(layout.affine) then
    file.refuse(layout.path, "its header gives an impossible spacing or direction")
  end
  local voxels = dims[1] * dims[2] * dims[3]
  local made = {
    dims = dims,
    type = grid.TYPE_NAMES[layout.element] or layout.element,
    count = math.floor(bytes) // cl.sizeof(layout.element) // voxels,
    channels = layout.channels,
    is_rgb = layout.is_rgb,
    warnings = layout.warnings,
    assumed = layout.assumed,
    grid_dims = { table.unpack(dims, 1, 3) },
    grid_type = grid.TYPES[layout.element] and layout.element or "float",
  }
  return made, voxels
end

--- Volumes that follow one another in a plain or gzip file, whose size is checked now.
---@param layout clengine.VoxelLayout
---@param start number the bytes before them
---@param open fun(): clengine.VoxelFile
---@return clengine.VolumeSeries
function series.contiguous(layout, start, open)
  local checked <close> = open()
  checked:expect(start + series.stored_bytes(layout))
  local made = series.new(layout)
  local area, depth = layout.dims[1] * layout.dims[2], layout.dims[3]
  made.has_slabs = grid.TYPES[layout.element] and (not checked.is_gzip or area * depth > MOST_INFLATED)
  function made.each(first, last, visit, layers)
    local source <close> = open()
    source:expect(checked.promised)
    for index = first, last do
      for slice, count in series.slabs(depth, layers) do
        local is_last = index == last and slice + count == depth
        local stored = series.gather(
          layout,
          index,
          slice * area,
          count * area,
          function(skipped, length, ends)
            local offset = math.floor(start) + skipped * cl.sizeof(layout.element)
            return source:read(offset, layout.element, length, is_last and ends)
          end
        )
        visit(series.volume(layout, stored, index))
      end
    end
  end
  return made
end

return series
