--- A segmentation on the device, resampled to a scan's grid.
local colours = require "clengine.raycast.colours"
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"

---@class clengine.raycast.Labels
---@field words clengine.Buffer
---@field map clengine.Buffer
---@field colours clengine.Buffer
---@field own_colours number[][] those that the file gives
---@field warnings string[]
local Labels = {}
Labels.__index = Labels

local FARTHEST_LABEL = 255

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

---@param grid clengine.raycast.Grid
---@param program clengine.Program
---@param volume clengine.Volume
---@param target clengine.Buffer
---@return string[] warnings
local function resample(grid, program, volume, target)
  local context = grid.context
  local source <close> = context:buffer(volume.voxels)
  local placed <close> = context:buffer(layout.Placement, { placement(volume, grid) })
  local findings <close> = context:buffer("int", 2)
  local kernel <close> = program:kernel "resample"
  kernel:enqueue(grid:by_rows(grid.dims), grid.description, placed, source, target, findings)
  local found <close> = findings:read()
  if found[2] ~= 0 then
    errors.raise "labels: expected a segmentation, of whole numbers from 0, but some values are negative or fractions"
  end
  return found[1] == 0 and { "no label lies within the scan; are both in the same space?" } or {}
end

---@param grid clengine.raycast.Grid
---@param caster clengine.Program the ray caster's
---@param volume clengine.Volume
---@return clengine.raycast.Labels
function Labels.upload(grid, caster, volume)
  local context = grid.context
  local program <close> = context:program_file("clengine/raycast/labels.cl", {
    structs = { layout.Grid, layout.Placement },
    defines = {
      LABEL = volume.voxels.type --[[@as string]],
      LABEL_BITS = layout.LABEL_BITS,
      NORMAL_BITS = layout.NORMAL_BITS,
      FARTHEST_LABEL = FARTHEST_LABEL,
    },
  })
  local resampled <close> = context:buffer("ushort", grid.count)
  local self = setmetatable({ warnings = resample(grid, program, volume, resampled) }, Labels)
  self.own_colours = volume.label_colours or {}
  self.words = context:buffer("uint", grid.count + layout.VOXEL_PADDING)
  self.map = context:buffer("uchar", #grid.map)
  self.colours = context:buffer("float3", layout.LAST_LABEL + 1)
  local add_normals <close> = program:kernel "add_normals"
  local map_rows <close> = program:kernel "map_label_rows"
  add_normals:enqueue(grid:by_rows(grid.dims), grid.description, resampled, self.words)
  map_rows:enqueue(grid:by_rows(grid.map_dims), grid.description, resampled, self.map)
  grid:widen_map(caster, self.map)
  return self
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
  self.colours:write(all)
end

function Labels:close()
  self.words:close()
  self.map:close()
  self.colours:close()
end

return Labels
