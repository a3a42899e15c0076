--- A volume on the device, with what is derived from it: the packed layout and the map of empty space.
local Survey = require "clengine.raycast.survey"
local cl = require "clengine"
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local volumes = require "clengine.volume"

---@class clengine.raycast.Grid
---@field context clengine.Context
---@field voxel string the type
---@field dims integer[]
---@field count integer
---@field slope number
---@field intercept number
---@field modality string?
---@field min number as stored; find_range sets both
---@field max number
---@field centre clengine.Vector
---@field half_axes clengine.Vector[] from there to the middles of three faces of its box
---@field radius number
---@field finest_spacing number
---@field to_voxels number[][]
---@field map_dims integer[]
---@field description clengine.Buffer one Grid struct
---@field voxels clengine.Buffer
---@field map clengine.Buffer
---@field packed clengine.Buffer?
local Grid = {}
Grid.__index = Grid

--- Finer blocks save samples, until the map no longer stays in the cache.
local MAX_BLOCKS = 1 << 21
local HISTOGRAM_BINS = 1024

--- A volume that is one voxel thin gets a second layer, and spans that voxel's thickness.
---@param self clengine.raycast.Grid
---@param volume clengine.Volume
local function measure(self, volume)
  local affine, middle = volume.affine, {}
  self.dims, self.half_axes, self.finest_spacing = {}, {}, math.huge
  for axis, column in ipairs(geometry.transpose(affine)) do
    self.dims[axis], middle[axis] = math.max(volume.dims[axis], 2), (volume.dims[axis] - 1) / 2
    self.half_axes[axis] = geometry.scale(column, (self.dims[axis] - 1) / 2)
    self.finest_spacing = math.min(self.finest_spacing, geometry.length(column))
  end
  self.centre =
    geometry.advance({ affine[1][4], affine[2][4], affine[3][4] }, geometry.transform(affine, middle), 1)
  self.to_voxels, self.radius = geometry.invert(affine), 0
  for _, corner in ipairs(self:corners(self.centre)) do
    self.radius = math.max(self.radius, geometry.length(corner))
  end
  self.count = self.dims[1] * self.dims[2] * self.dims[3]
end

---@param self clengine.raycast.Grid
local function check_limits(self)
  local dims, bytes = self.dims, (self.count + layout.VOXEL_PADDING) * cl.sizeof(self.voxel)
  if self.count > layout.MAX_VOXELS or math.max(table.unpack(dims)) > layout.MAX_AXIS then
    errors.raise(
      "a volume of %dx%dx%d passes the limits of %d voxels and %d along an axis; try --downsample 2",
      dims[1],
      dims[2],
      dims[3],
      layout.MAX_VOXELS,
      layout.MAX_AXIS
    )
  end
  local limit = self.context.device.max_allocation
  if bytes > limit then
    errors.raise(
      "the volume takes %d bytes, and the device allows %d in one allocation; try --downsample %d",
      bytes,
      limit,
      math.max(2, math.ceil((bytes / limit) ^ (1 / 3)))
    )
  end
end

---@param self clengine.raycast.Grid
---@param volume clengine.Volume
local function upload(self, volume)
  self.voxels = self.context:buffer(self.voxel, self.count + layout.VOXEL_PADDING)
  local dims = volume.dims
  if self.count == #volume.voxels then
    self.voxels:write(volume.voxels)
    return
  end
  for layer = 0, 7 do
    local offset = { layer & 1, layer >> 1 & 1, layer >> 2 }
    if
      offset[1] + dims[1] <= self.dims[1]
      and offset[2] + dims[2] <= self.dims[2]
      and offset[3] + dims[3] <= self.dims[3]
    then
      cl.copy_rect {
        target = self.voxels,
        target_shape = self.dims,
        target_offset = offset,
        source = volume.voxels,
        size = dims,
      }
    end
  end
end

---@param self clengine.raycast.Grid
local function describe(self)
  local shift, map_dims, last_inside = 0, {}, {}
  repeat
    shift = shift + 1
    for axis, size in ipairs(self.dims) do
      map_dims[axis], last_inside[axis] = ((size - 2) >> shift) + 1, (size - 1) * (1 - 2 ^ -23)
    end
  until map_dims[1] * map_dims[2] * map_dims[3] <= MAX_BLOCKS
  local map_row = -(-map_dims[1] // layout.MAP_RUN) * layout.MAP_RUN
  self.map_dims = map_dims
  self.map = self.context:buffer("uchar", map_row * map_dims[2] * map_dims[3] + layout.VOXEL_PADDING)
  self.description = self.context:buffer(layout.Grid, {
    {
      size = self.dims,
      last_inside = last_inside,
      row = self.dims[1],
      slice = self.dims[1] * self.dims[2],
      block_shift = shift,
      map_row = map_row,
      map_slice = map_row * map_dims[2],
    },
  })
end

--- Copies a volume to the device. The host's array is not needed afterwards.
---@param context clengine.Context
---@param volume clengine.Volume
---@return clengine.raycast.Grid
function Grid.upload(context, volume)
  local self = setmetatable(
    { context = context, voxel = volume.voxels.type, slope = volume.slope, intercept = volume.intercept },
    Grid
  )
  self.modality = volume.modality
  measure(self, volume)
  check_limits(self)
  upload(self, volume)
  describe(self)
  return self
end

--- Where the corners of the volume's box lie from a place.
---@param place clengine.Vector
---@return clengine.Vector[]
function Grid:corners(place)
  local corners = {}
  for signs = 0, 7 do
    local corner = geometry.advance(self.centre, place, -1)
    for axis, half in ipairs(self.half_axes) do
      corner = geometry.advance(corner, half, signs >> (axis - 1) & 1 == 0 and 1 or -1)
    end
    corners[signs + 1] = corner
  end
  return corners
end

---@param program clengine.Program
function Grid:find_range(program)
  local voxels <close> = self.voxels:slice(1, self.count)
  local found = volumes.statistics(self.context, voxels, program)
  self.min, self.max = found.min, found.max
end

--- Surveys the rescaled values, once their range is found.
---@param program clengine.Program
---@return clengine.raycast.Survey
function Grid:survey(program)
  local voxels <close> = self.voxels:slice(1, self.count)
  local slope, intercept = self.slope, self.intercept
  local function histogram(low, high)
    local one, other = (low - intercept) / slope, (high - intercept) / slope
    low, high = math.min(one, other), math.max(one, other)
    local counts = volumes.histogram(self.context, voxels, low, high, HISTOGRAM_BINS, program)
    for bin = 1, slope < 0 and #counts // 2 or 0 do
      counts[bin], counts[#counts + 1 - bin] = counts[#counts + 1 - bin], counts[bin]
    end
    return counts
  end
  local one, other = self.min * slope + intercept, self.max * slope + intercept
  return Survey.take(math.min(one, other), math.max(one, other), histogram, self.modality)
end

--- Whether a packed layout, at four times the volume, fits in the budget and on the device.
---@param budget number MiB
---@return boolean
function Grid:can_pack(budget)
  local device = self.context.device
  return 4 * self.voxels.bytes <= math.min(budget * 2 ^ 20, device.max_allocation, device.global_memory / 2)
end

--- Rows are long, so on a CPU each is a work-group; PoCL then compiles for one size, whatever the volume.
---@param dims integer[]
---@return table range
function Grid:by_rows(dims)
  return { global = { dims[2], dims[3] }, group = self.context.device.type == "cpu" and { 1, 1 } or nil }
end

--- Fills the layout that the program was built for.
---@param program clengine.Program
---@param packing string
function Grid:pack(program, packing)
  if packing == "PLAIN" then
    if self.packed then self.packed:close() end
    self.packed = nil
    return
  end
  self.packed = self.packed or self.context:buffer(self.voxel, 4 * #self.voxels)
  local kernel <close> = program:kernel "pack"
  kernel:enqueue(self:by_rows(self.dims), self.description, self.voxels, self.packed)
end

--- Maps the space that is empty under a palette's bands.
---@param program clengine.Program
---@param palette clengine.Buffer
function Grid:map_empty_space(program, palette)
  local rows <close> = program:kernel "map_rows"
  rows:enqueue(self:by_rows(self.map_dims), self.description, palette, self.voxels, self.map)
  self:widen_map(program, self.map)
end

--- Makes a map's distances along x into distances along any axis.
---@param program clengine.Program
---@param map clengine.Buffer
function Grid:widen_map(program, map)
  local range = self:by_rows(self.map_dims)
  local halfway <close> = self.context:buffer("uchar", #map)
  local across <close> = program:kernel "map_across"
  across:enqueue(range, self.description, cl.value("int", 1), map, halfway)
  across:enqueue(range, self.description, cl.value("int", 2), halfway, map)
end

function Grid:close()
  for _, name in ipairs { "description", "voxels", "map", "packed" } do
    if self[name] then self[name]:close() end
  end
end

return Grid
