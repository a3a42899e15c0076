--- A segmentation on the device, resampled to a scan's grid.
local Segmentation = require "clengine.raycast.segmentation"
local Store = require "clengine.raycast.store"
local cl = require "clengine"
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"
local hull = require "clengine.raycast.hull"
local layout = require "clengine.raycast.layout"
local options = require "clengine.options"
local shapes = require "clengine.shapes"

---@class clengine.raycast.Labels
---@field bytes integer of a label
---@field described clengine.raycast.Label[]
---@field warning string?
---@field package grid clengine.raycast.Grid
---@field package program clengine.Program
---@field voxels clengine.raycast.Store
---@field package runs clengine.Buffer
---@field package normals clengine.Buffer
---@field map clengine.Buffer
---@field colours clengine.Buffer red, green, blue and opacity, by label
---@field palette clengine.Buffer that takes a label to its place there
local Labels = {}
Labels.__index = Labels

local EVERY_LABEL = { 0.5, 1e9, 2e9, 2e9 }
--- A segmentation is coarser than the scan if one of its voxels spans this many of the scan's.
local COARSER = 1.25
local LONGEST_STRIDE = 4

--- Where the scan's voxels lie among the segmentation's.
---@param volume clengine.Volume
---@param grid clengine.raycast.Grid
---@return table
local function placement(volume, grid)
  local affine, to_labels = volume.affine, geometry.invert(volume.affine)
  local axes, origin = {}, grid:first_voxel { affine[1][4], affine[2][4], affine[3][4] }
  for axis, step in ipairs(grid.axes) do
    axes[axis] = geometry.transform(to_labels, step)
  end
  return { axes = axes, origin = geometry.transform(to_labels, origin) }
end

--- How many of the scan's voxels one of the segmentation's spans, along each of the scan's axes.
---@param placed table
---@return number[]
local function coarseness(placed)
  return {
    1 / geometry.length(placed.axes[1]),
    1 / geometry.length(placed.axes[2]),
    1 / geometry.length(placed.axes[3]),
  }
end

---@param self clengine.raycast.Labels
---@param segmentation clengine.raycast.Segmentation
---@param placed table
local function resample(self, segmentation, placed)
  local grid, context = self.grid, self.grid.context
  local flags <close> = cl.array("uchar", layout.LAST_LABEL + 1)
  for _, label in ipairs(self.described) do
    flags[Segmentation.fold(label.number) + 1] = label.is_hidden and 0 or 1
  end
  local is_shown <close> = context:buffer(flags)
  local has_label <close> = context:buffer("int", 1)
  local kernel <close> = self.program:kernel "resample"
  placed.is_coarser = math.max(table.unpack(coarseness(placed))) > COARSER and 1 or 0
  segmentation:each_slab(context, placed, function(described, source)
    for _, part in ipairs(self.voxels.parts) do
      local rows = { grid.dims[1], grid.dims[2], part.held[2] - part.held[1] }
      local held, own = cl.value("int", part.held[1]), cl.value("int", part.own[1])
      shapes.by_rows(
        kernel,
        rows,
        grid.description,
        described,
        source,
        is_shown,
        held,
        own,
        part.buffer,
        has_label
      )
    end
  end)
  local found <close> = has_label:read()
  if found[1] == 0 then
    self.warning = "no label lies within the scan; are both in the same space?"
  elseif not flags:tostring():find "\1" then
    self.warning = "no label is left to show: those that were picked are hidden, or have no voxels"
  end
end

--- Finds the voxels on surfaces, and gives each a normal.
---@param self clengine.raycast.Labels
---@param placed table
---@param marks clengine.Buffer
local function add_normals(self, placed, marks)
  local grid, program, stride = self.grid, self.program, coarseness(placed)
  local context, dims = grid.context, grid.dims
  for axis, voxels in ipairs(stride) do
    stride[axis] = math.max(1, math.min(math.floor(voxels / 1.5 + 0.5), LONGEST_STRIDE))
  end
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
    table.unpack(
      self.voxels:append_to { grid.description, cl.value("int3", stride), self.runs, self.normals }
    )
  )
end

--- Hidden labels are left out, so that they cost nothing and bend no normal.
---@param scan clengine.raycast.Layer
---@param segmentation clengine.raycast.Segmentation
---@param described clengine.raycast.Label[]
---@return clengine.raycast.Labels
function Labels.upload(scan, segmentation, described)
  local grid, context, bytes = scan.grid, scan.grid.context, cl.sizeof(segmentation.type)
  local needed, room = grid.count * (cl.sizeof(grid.voxel) + bytes), context.device.global_memory
  if needed > room then
    local cause = "labels: with the scan they take %d bytes, and the device has %d; try %s for the scan"
    errors.raise(
      cause,
      needed,
      room,
      options.mention("downsample", math.max(2, math.ceil((needed / room) ^ (1 / 3))))
    )
  end
  local self = setmetatable({
    grid = grid,
    bytes = bytes,
    described = described,
    program = segmentation:program(scan, segmentation.type),
    voxels = Store.new(context, segmentation.type, grid.voxels.partition),
    map = context:buffer("uchar", #grid.map),
    colours = context:buffer("float4", layout.LAST_LABEL + 1),
    palette = context:buffer(layout.Palette, {
      { bands = EVERY_LABEL, first_value = 1, entries_per_value = 1, last_entry = layout.LAST_LABEL - 1 },
    }),
  }, Labels)
  local placed = placement(segmentation.volume, grid)
  resample(self, segmentation, placed)
  local marks <close> = grid:new_marks()
  add_normals(self, placed, marks)
  grid:measure_distances(scan:preparer(), marks, self.map)
  return self
end

--- Appends what the kernel takes for LABEL_PARAMETERS.
---@param arguments any[]
function Labels:append_to(arguments)
  table.move({ self.map, self.colours, self.runs, self.normals }, 1, 4, #arguments + 1, arguments)
  self.voxels:append_to(arguments)
end

---@param described clengine.raycast.Label[] with the same ones hidden as before
function Labels:paint(described)
  local all <close> = cl.array("float4", #self.colours)
  for _, label in ipairs(described) do
    local red, green, blue = table.unpack(label.colour)
    all[Segmentation.fold(label.number) + 1] = { red, green, blue, label.opacity }
  end
  self.described = described
  self.colours:write(all):close()
end

---@param number integer? one label; by default all that are shown
---@return clengine.raycast.Searched
function Labels:searched(number)
  local label = number and Segmentation.fold(number)
  local bands = label and { label - 0.5, label + 0.5, EVERY_LABEL[3], EVERY_LABEL[4] } or EVERY_LABEL
  return { program = self.program, voxels = self.voxels, bands = bands, map = self.map }
end

--- The middle of those that are shown, or of the first whose middle lies in one.
---@return clengine.Vector?
function Labels:middle()
  local function middle_of(number)
    local points = hull.extremes(self.grid, self:searched(number))
    return points[1] and geometry.middle(points)
  end
  local of_all = middle_of()
  if not of_all or self:at(of_all) then return of_all end
  for _, label in ipairs(self.described) do
    local middle = not label.is_hidden and middle_of(label.number)
    if middle and self:at(middle) then return middle end
  end
  return of_all
end

---@return clengine.raycast.Caster
function Labels:caster()
  local function append_to(arguments)
    return self.grid:append_to(arguments, self, self)
  end
  return { program = self.program, takes_nearest = true, append_to = append_to }
end

--- Lays them over a slice.
---@param picture clengine.Buffer
---@param slice clengine.Buffer
---@param size integer[]
---@param tint number the share of its opacity with which each is filled
---@param line number pixels
function Labels:outline(picture, slice, size, tint, line)
  local kernel <close> = self.program:kernel "outline_labels"
  local arguments =
    { picture, slice, cl.value("float", tint), cl.value("float", line), self.grid.description, self.colours }
  shapes.by_rows(kernel, size, table.unpack(self.voxels:append_to(arguments)))
end

--- The label that is shown at a place.
---@param place clengine.Vector
---@return clengine.raycast.Label?
function Labels:at(place)
  local voxel = self.grid:nearest(place)
  local found = voxel and self.voxels:read(voxel)
  for _, label in ipairs(self.described) do
    if Segmentation.fold(label.number) == found then return label end
  end
end

function Labels:close()
  for _, name in ipairs { "voxels", "runs", "normals", "map", "colours", "palette" } do
    self[name]:close()
  end
end

return Labels
