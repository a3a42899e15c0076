--- Whether a device can hold a volume, and what to try if not.
local Store = require "clengine.raycast.store"
local cl = require "clengine"
local errors = require "clengine.errors"
local layout = require "clengine.raycast.layout"
local options = require "clengine.options"
local shapes = require "clengine.shapes"

local fit = {}

--- How the device can hold a volume, if at all.
---@param dims integer[]
---@param voxel string
---@param device clengine.Device
---@return clengine.raycast.Partition?
local function try(dims, voxel, device)
  local count = 1.0 * dims[1] * dims[2] * dims[3]
  local is_within = count <= layout.MAX_VOXELS
    and math.max(table.unpack(dims)) <= layout.MAX_AXIS
    and count * cl.sizeof(voxel) <= device.global_memory
  return is_within and Store.plan(dims, voxel, device) or nil
end

--- A volume that is one voxel thin gets a second layer, and spans that voxel's thickness.
---@param dims integer[]
---@param side integer of the blocks that would be averaged
---@return integer[]
local function grid_dims(dims, side)
  local made = {}
  for axis, size in ipairs(dims) do
    made[axis] = math.max(shapes.pieces(size, side), 2)
  end
  return made
end

---@param dims integer[]
---@param voxel string
---@param device clengine.Device
---@return any never
local function refuse(dims, voxel, device)
  local count, side = dims[1] * dims[2] * dims[3], 2
  while side < layout.MAX_AXIS and not try(grid_dims(dims, side), voxel, device) do
    side = side + 1
  end
  local cause = (count > layout.MAX_VOXELS or math.max(table.unpack(dims)) > layout.MAX_AXIS)
      and ("passes the limits of %d voxels and %d along an axis"):format(layout.MAX_VOXELS, layout.MAX_AXIS)
    or ("takes %d bytes, and the device has %d, of which one allocation may take %d"):format(
      count * cl.sizeof(voxel),
      device.global_memory,
      device.max_allocation
    )
  local advice = options.mention("downsample", side)
  return errors.raise("a volume of %s %s; try %s", table.concat(dims, "x"), cause, advice)
end

---@param dims integer[] the volume's
---@param voxel string
---@param device clengine.Device
---@return clengine.raycast.Partition
function fit.plan(dims, voxel, device)
  dims = grid_dims(dims, 1)
  return try(dims, voxel, device) or refuse(dims, voxel, device)
end

return fit
