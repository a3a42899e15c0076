--- A volume on the device, with its map of empty space.
local Store = require "clengine.raycast.store"
local cl = require "clengine"
local fit = require "clengine.raycast.fit"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local lengths = require "clengine.lengths"
local shapes = require "clengine.shapes"
local volumes = require "clengine.volume"

---@class clengine.raycast.Grid
---@field context clengine.Context
---@field voxel string the type
---@field dims integer[]
---@field count integer
---@field slope number
---@field intercept number
---@field modality string?
---@field unit string? for a specimen
---@field is_channel boolean
---@field is_rgb boolean?
---@field label_names table<integer, string>?
---@field label_colours number[][]?
---@field min number as stored; find_range sets these four
---@field max number
---@field is_finite boolean whether every voxel is
---@field has_values boolean whether any is
---@field centre clengine.Vector
---@field half_axes clengine.Vector[] from there to the middles of three faces of its box
---@field radius number
---@field finest_spacing number
---@field coarsest_spacing number
---@field axes clengine.Vector[] from a voxel to the next
---@field to_voxels number[][]
---@field map_dims integer[]
---@field description clengine.Buffer one Grid struct
---@field voxels clengine.raycast.Store
---@field map clengine.Buffer
local Grid = {}
Grid.__index = Grid

--- Finer blocks save samples, until the map no longer stays in the cache.
local MAX_BLOCKS = 1 << 21
--- A volume up to this size stays in a CPU's last cache.
local CACHED_BYTES = 1 << 24
local HISTOGRAM_BINS = 1024
local FLOAT_MAX = 3.4e38

---@param self clengine.raycast.Grid
---@param volume clengine.Volume
local function measure(self, volume)
  local affine, middle = volume.affine, {}
  self.slope, self.intercept, self.modality = volume.slope, volume.intercept, volume.modality
  self.label_names, self.label_colours = volume.label_names, volume.label_colours
  self.unit, self.is_rgb, self.is_channel = volume.unit, volume.is_rgb, volume.channel ~= nil
  self.axes, self.half_axes, self.finest_spacing = geometry.transpose(affine), {}, math.huge
  for axis, column in ipairs(self.axes) do
    middle[axis] = (volume.dims[axis] - 1) / 2
    self.half_axes[axis] = geometry.scale(column, (self.dims[axis] - 1) / 2)
    self.finest_spacing = math.min(self.finest_spacing, geometry.length(column))
    self.coarsest_spacing = math.max(self.coarsest_spacing or 0, geometry.length(column))
  end
  self.centre =
    geometry.advance({ affine[1][4], affine[2][4], affine[3][4] }, geometry.transform(affine, middle), 1)
  self.to_voxels, self.radius = geometry.invert(affine), 0
  for _, corner in ipairs(self:corners(self.centre)) do
    self.radius = math.max(self.radius, geometry.length(corner))
  end
end

--- Doubles a slab's rows or columns where it has only one.
---@param self clengine.raycast.Grid
---@param slab clengine.Volume
---@return clengine.Array
local function thicken(self, slab)
  local dims, shape = slab.dims, { self.dims[1], self.dims[2], slab.dims[3] }
  local thick <close> = self.context:buffer(self.voxel, shape[1] * shape[2] * shape[3])
  for y = 0, shape[2] - dims[2] do
    for x = 0, shape[1] - dims[1] do
      local _ <close> = cl.copy_rect {
        target = thick,
        target_shape = shape,
        target_offset = { x, y, 0 },
        source = slab.voxels,
        size = dims,
      }
    end
  end
  return (thick:read())
end

---@param self clengine.raycast.Grid
---@param volume clengine.Volume|clengine.VolumeStream
local function upload(self, volume)
  local first_slice = 0
  ---@param slab clengine.Volume
  local function write(slab)
    local thick <close> = math.min(slab.dims[1], slab.dims[2]) == 1 and thicken(self, slab) or nil
    for copy = 0, self.dims[3] - volume.dims[3] do
      self.voxels:write(thick or slab.voxels, first_slice + copy)
    end
    first_slice = first_slice + slab.dims[3]
  end
  if volume.voxels then
    return write(volume --[[@as clengine.Volume]])
  end
  ---@cast volume clengine.VolumeStream
  volume:each_slab(write)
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
  local map_row = shapes.pieces(map_dims[1], layout.MAP_RUN) * layout.MAP_RUN
  self.map_dims = map_dims
  self.map = self.context:buffer("uchar", map_row * map_dims[2] * map_dims[3] + layout.VOXEL_PADDING)
  self.description = self.context:buffer(layout.Grid, {
    {
      size = self.dims,
      last_inside = last_inside,
      row = self.dims[1],
      slice = self.dims[1] * self.dims[2],
      lead = self.voxels.partition.lead,
      part_shift = self.voxels.partition.shift,
      is_large = self.count * cl.sizeof(self.voxel) > CACHED_BYTES and 1 or 0,
      block_shift = shift,
      map_row = map_row,
      map_slice = map_row * map_dims[2],
    },
  })
end

--- Copies a volume to the device. The host's array is not needed afterwards.
---@param context clengine.Context
---@param volume clengine.Volume|clengine.VolumeStream
---@return clengine.raycast.Grid
function Grid.upload(context, volume)
  local voxel = tostring(volume.voxels and volume.voxels.type or volume.type)
  local partition = fit.plan(volume.dims, voxel, context.device)
  local dims = partition.dims
  local self =
    setmetatable({ context = context, voxel = voxel, dims = dims, count = dims[1] * dims[2] * dims[3] }, Grid)
  self.voxels = Store.new(context, voxel, partition)
  upload(self, volume)
  measure(self, volume --[[@as clengine.Volume]])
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

--- Where its first voxel lies from a place.
---@param place clengine.Vector
---@return clengine.Vector
function Grid:first_voxel(place)
  return self:corners(place)[8]
end

--- The least and the greatest coordinates in the volume's box.
---@return clengine.Vector low
---@return clengine.Vector high
function Grid:bounds()
  return geometry.bounds(self:corners { 0, 0, 0 })
end

--- Those bounds, for a message.
---@return string
function Grid:describe_bounds()
  local low, high = self:bounds()
  local spans, unit = {}, self.unit or "mm"
  for axis, name in ipairs { "x", "y", "z" } do
    spans[axis] = ("%s %.5g to %.5g"):format(
      name,
      low[axis] / lengths.unit(unit),
      high[axis] / lengths.unit(unit)
    )
  end
  local advice = lengths.unit(unit) ~= 1 and "; a place is in mm unless it has a unit, as in z=4um" or ""
  return ("%s, %s and %s %s%s"):format(spans[1], spans[2], spans[3], unit, advice)
end

---@param low clengine.Vector
---@param high clengine.Vector
---@return boolean
function Grid:misses_box(low, high)
  local own_low, own_high = self:bounds()
  for axis = 1, 3 do
    if high[axis] < own_low[axis] or low[axis] > own_high[axis] then return true end
  end
  return false
end

---@param point clengine.Vector
---@param normal clengine.Vector
---@return boolean
function Grid:misses_plane(point, normal)
  local least, most, slack = math.huge, -math.huge, 1e-4 * self.finest_spacing
  for _, corner in ipairs(self:corners(point)) do
    local along = geometry.dot(corner, geometry.unit(normal))
    least, most = math.min(least, along), math.max(most, along)
  end
  return least > slack or most < -slack
end

--- A place's position among the voxels, counted from 0.
---@param place clengine.Vector
---@return clengine.Vector
function Grid:position(place)
  local offset = geometry.transform(self.to_voxels, geometry.advance(place, self.centre, -1))
  return geometry.advance(offset, geometry.advance(self.dims, { 1, 1, 1 }, -1), 0.5)
end

--- The voxel that is nearest to a place, counted from 0.
---@param place clengine.Vector
---@return integer[]? nil outside the volume
function Grid:nearest(place)
  local voxel = self:position(place)
  for axis, size in ipairs(self.dims) do
    if not (voxel[axis] >= -0.5 and voxel[axis] < size - 0.5) then return nil end -- luacheck: ignore 581
    voxel[axis] = math.floor(voxel[axis] + 0.5)
  end
  return voxel
end

--- That voxel's rescaled value.
---@param place clengine.Vector
---@return number?
function Grid:value_at(place)
  local voxel = self:nearest(place)
  return voxel and self.voxels:read(voxel) * self.slope + self.intercept
end

--- A rescaled value as it would be stored, within a float's range.
---@param value number
---@return number
function Grid:stored(value)
  return math.max(-FLOAT_MAX, math.min((value - self.intercept) / self.slope, FLOAT_MAX))
end

---@param self clengine.raycast.Grid
---@return clengine.Affine
local function affine_of(self)
  local affine = geometry.transpose(self.axes)
  for axis, coordinate in ipairs(self:first_voxel { 0, 0, 0 }) do
    affine[axis][4] = coordinate
  end
  return affine
end

--- A volume with no spacing and this one's size, such as a mask that was made from it, lies on its grid.
---@param volume clengine.Volume
---@return clengine.Volume
function Grid:adopt(volume)
  local fits = volume.unit == "px" and table.concat(volume.dims, " ") == table.concat(self.dims, " ")
  return fits and setmetatable({ affine = affine_of(self) }, { __index = volume }) or volume
end

--- A copy on the host.
---@return clengine.Volume
function Grid:download()
  local voxels, first = cl.array(self.voxel, self.count), 1
  self.voxels:each(function(part)
    local room <close> = voxels:slice(first, #part)
    part:read { into = room }
    first = first + #part
  end)
  local volume = volumes.new {
    voxels = voxels,
    dims = self.dims,
    affine = affine_of(self),
    slope = self.slope,
    intercept = self.intercept,
  }
  volume.label_names, volume.label_colours = self.label_names, self.label_colours
  return volume
end

---@param program clengine.Program
function Grid:find_range(program)
  local min, max, finite = math.huge, -math.huge, 0
  self.voxels:each(function(voxels)
    local found = volumes.statistics(self.context, voxels, program)
    if found.count == 0 then return end
    min, max, finite = math.min(min, found.min), math.max(max, found.max), finite + found.count
  end)
  self.min, self.max, self.is_finite = finite > 0 and min or 0, finite > 0 and max or 0, finite == self.count
  self.has_values = finite > 0
end

--- A large buffer's histogram counts a sample. Parts differ in size, so each one's is weighted.
---@param self clengine.raycast.Grid
---@param program clengine.Program
---@param low number
---@param high number
---@return integer[]
local function count_values(self, program, low, high)
  local totals = {}
  self.voxels:each(function(voxels)
    local weight = shapes.pieces(#voxels, volumes.MAX_SAMPLE)
    for bin, count in ipairs(volumes.histogram(self.context, voxels, low, high, HISTOGRAM_BINS, program)) do
      totals[bin] = (totals[bin] or 0) + count * (#self.voxels.parts > 1 and weight or 1)
    end
  end)
  return totals
end

--- Counts of the rescaled values in even bins.
---@param program clengine.Program
---@param low number
---@param high number
---@return integer[]
function Grid:histogram(program, low, high)
  local one, other = (low - self.intercept) / self.slope, (high - self.intercept) / self.slope
  local counts = count_values(self, program, math.min(one, other), math.max(one, other))
  for bin = 1, self.slope < 0 and #counts // 2 or 0 do
    counts[bin], counts[#counts + 1 - bin] = counts[#counts + 1 - bin], counts[bin]
  end
  return counts
end

--- The least and the greatest rescaled value, once the range is found.
---@return number
---@return number
function Grid:range()
  local one, other = self.min * self.slope + self.intercept, self.max * self.slope + self.intercept
  return math.min(one, other), math.max(one, other)
end

--- Appends what a kernel takes to sample and classify the volume, or labels that lie on its grid.
---@param arguments any[]
---@param painting { palette: clengine.Buffer, colours: clengine.Buffer }
---@param source { map: clengine.Buffer, voxels: clengine.raycast.Store }? by default its own
---@return any[] arguments
function Grid:append_to(arguments, painting, source)
  source = source or self
  table.move(
    { self.description, painting.palette, source.map, painting.colours },
    1,
    4,
    #arguments + 1,
    arguments
  )
  return source.voxels:append_to(arguments)
end

--- Maps the space that is empty under a palette's bands.
---@param program clengine.Program
---@param palette clengine.Buffer
function Grid:map_empty_space(program, palette)
  local kernel <close> = program:kernel "mark_blocks"
  local marks <close> = self:new_marks()
  local arguments = self.voxels:append_to { self.description, palette, marks }
  shapes.by_rows(kernel, { self.dims[1], self.map_dims[2], self.map_dims[3] }, table.unpack(arguments))
  self:measure_distances(program, marks, self.map)
end

--- A map in which no block is marked yet.
---@return clengine.Buffer
function Grid:new_marks()
  local marks = self.context:buffer("uchar", #self.map)
  marks:fill(layout.FARTHEST):close()
  return marks
end

--- Writes each block's distance to the nearest marked one into `map`. It overwrites the marks.
---@param program clengine.Program
---@param marks clengine.Buffer
---@param map clengine.Buffer
function Grid:measure_distances(program, marks, map)
  local kernel <close> = program:kernel "widen_map"
  for axis, length in ipairs(self.map_dims) do
    shapes.by_rows(
      kernel,
      self.map_dims,
      self.description,
      cl.value("int", axis - 1),
      cl.value("int", length),
      marks,
      map
    )
    marks, map = map, marks
  end
end

function Grid:close()
  for _, name in ipairs { "description", "voxels", "map" } do
    if self[name] then self[name]:close() end
  end
end

return Grid
