--- A segmentation on the device, resampled to a scan's grid.
local Store = require "clengine.raycast.store"
local cl = require "clengine"
local colours = require "clengine.raycast.colours"
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local options = require "clengine.options"
local shapes = require "clengine.shapes"

---@class clengine.raycast.Labels
---@field voxels clengine.raycast.Store
---@field bytes integer of a label
---@field runs clengine.Buffer
---@field normals clengine.Buffer
---@field map clengine.Buffer
---@field colours clengine.Buffer
---@field own_colours number[][] those that the file gives
---@field warnings string[]
local Labels = {}
Labels.__index = Labels

--- The segmentation visits the device in so many slabs, to keep the peak of memory low.
local SOURCE_SLABS = 8

--- Where the scan's voxels lie among the segmentation's.
---@param volume clengine.Volume
---@param grid clengine.raycast.Grid
---@return table
local function placement(volume, grid)
  local affine, to_labels = volume.affine, geometry.invert(volume.affine)
  local axes = geometry.transpose(geometry.invert(grid.to_voxels))
  local origin = geometry.advance(grid.centre, { affine[1][4], affine[2][4], affine[3][4] }, -1)
  for axis = 1, 3 do
    origin = geometry.advance(origin, axes[axis], -(grid.dims[axis] - 1) / 2)
    axes[axis] = geometry.transform(to_labels, axes[axis])
  end
  return {
    axes = axes,
    origin = geometry.transform(to_labels, origin),
    size = volume.dims,
    slope = volume.slope,
    intercept = volume.intercept,
  }
end

---@param self clengine.raycast.Labels
---@param grid clengine.raycast.Grid
---@param program clengine.Program
---@param volume clengine.Volume
---@return boolean whether every label fits its type
local function resample(self, grid, program, volume)
  local context, placed, area = grid.context, placement(volume, grid), volume.dims[1] * volume.dims[2]
  local findings <close> = context:buffer("int", 3)
  local kernel <close> = program:kernel "resample"
  local most = math.min(volume.voxels.bytes // SOURCE_SLABS, context.device.max_allocation)
  local depth = math.max(1, most // (area * cl.sizeof(volume.voxels.type)))
  for first = 0, volume.dims[3] - 1, depth do
    placed.slab = { first, math.min(first + depth, volume.dims[3]) }
    local slab <close> = volume.voxels:slice(first * area + 1, (placed.slab[2] - first) * area)
    local source <close> = context:buffer(slab)
    local described <close> = context:buffer(layout.Placement, { placed })
    for _, part in ipairs(self.voxels.parts) do
      local rows = { grid.dims[1], grid.dims[2], part.held[2] - part.held[1] }
      local held, own = cl.value("int", part.held[1]), cl.value("int", part.own[1])
      shapes.by_rows(kernel, rows, grid.description, described, source, held, own, part.buffer, findings)
    end
    context:finish() -- so that the slab's memory is free for the next
  end
  local found <close> = findings:read()
  if found[2] ~= 0 then
    errors.raise "labels: expected a segmentation, of whole numbers from 0, but some values are negative or fractions"
  end
  self.warnings = found[1] == 0 and { "no label lies within the scan; are both in the same space?" } or {}
  return found[3] == 0
end

--- Finds the voxels on surfaces, and gives each a normal.
---@param self clengine.raycast.Labels
---@param grid clengine.raycast.Grid
---@param program clengine.Program
---@param marks clengine.Buffer
local function add_normals(self, grid, program, marks)
  local context, dims = grid.context, grid.dims
  self.runs = context:buffer("uint2", shapes.pieces(dims[1], layout.SURFACE_RUN) * dims[2] * dims[3])
  local totals <close> = context:buffer("uint", 2)
  local finder <close> = program:kernel "find_surfaces"
  shapes.by_rows(
    finder,
    dims,
    table.unpack(self.voxels:append_to { grid.description, self.runs, totals, marks })
  )
  local found <close> = totals:read()
  if found[2] ~= 0 then
    errors.raise "labels: more than 2^31 voxels lie on their surfaces; is it a segmentation?"
  end
  self.normals = context:buffer("char4", found[1] + 1)
  local adder <close> = program:kernel "add_normals"
  shapes.by_rows(
    adder,
    dims,
    table.unpack(self.voxels:append_to { grid.description, self.runs, self.normals })
  )
end

---@param self clengine.raycast.Labels
---@param grid clengine.raycast.Grid
---@param volume clengine.Volume
---@param label string the type to keep them in
---@return clengine.Program? preparer nil if that is too narrow
local function store_as(self, grid, volume, label)
  local needed, room =
    grid.count * (cl.sizeof(grid.voxel) + cl.sizeof(label)), grid.context.device.global_memory
  if needed > room then
    local cause = "labels: with the scan they take %d bytes, and the device has %d; try %s for the scan"
    errors.raise(cause, needed, room, options.mention("downsample", 2))
  end
  local program = layout.build(grid, "labels.cl", { SOURCE = volume.voxels.type, LABEL = label })
  self.voxels, self.bytes = Store.new(grid.context, label, grid.voxels.cut), cl.sizeof(label)
  if resample(self, grid, program, volume) then return program end
  self.voxels:close()
  program:close()
end

---@param grid clengine.raycast.Grid
---@param preparer clengine.Program the grid's
---@param volume clengine.Volume
---@return clengine.raycast.Labels
function Labels.upload(grid, preparer, volume)
  local context, self = grid.context, setmetatable({ own_colours = volume.label_colours or {} }, Labels)
  local program <close> = store_as(self, grid, volume, "uchar")
    or assert(store_as(self, grid, volume, "ushort"))
  local marks <close> = grid:new_marks()
  add_normals(self, grid, program, marks)
  self.map = context:buffer("uchar", #grid.map)
  grid:measure_distances(preparer, marks, self.map)
  self.colours = context:buffer("float3", layout.LAST_LABEL + 1)
  return self
end

--- Appends what the kernel takes for LABEL_PARAMETERS.
---@param arguments any[]
function Labels:append_to(arguments)
  table.move({ self.map, self.colours, self.runs, self.normals }, 1, 4, #arguments + 1, arguments)
  self.voxels:append_to(arguments)
end

---@param chosen number[][] each a label, red, green and blue
function Labels:paint(chosen)
  local all = { { 0, 0, 0 } }
  for label = 1, layout.LAST_LABEL do
    all[label + 1] = colours.of_label(label)
  end
  for _, entries in ipairs { self.own_colours, chosen } do
    for _, entry in ipairs(entries) do
      all[(entry[1] - 1) % layout.LAST_LABEL + 2] = { table.unpack(entry, 2) }
    end
  end
  self.colours:write(all):close()
end

function Labels:close()
  for _, name in ipairs { "voxels", "runs", "normals", "map", "colours" } do
    self[name]:close()
  end
end

return Labels
