--- Voxels on the device, in as many buffers as it takes. kernels/raycast/store.h describes the parts.
local cl = require "clengine"
local layout = require "clengine.raycast.layout"

--- How a volume is divided into parts.
---@class clengine.raycast.Partition
---@field dims integer[]
---@field lead integer voxels in each part before its own slices
---@field shift integer a part has 2^shift slices of its own
---@field parts integer

---@class clengine.raycast.Part
---@field buffer clengine.Buffer
---@field bytes clengine.Buffer the same, as kernels take it
---@field own integer[] its own slices, counted from 0: the first, and the one after the last
---@field held integer[] the same with their neighbours

---@class clengine.raycast.Store
---@field partition clengine.raycast.Partition
---@field parts clengine.raycast.Part[]
local Store = {}
Store.__index = Store

--- A part's own voxels start at a multiple of this, so that they can be a sub-buffer.
local ALIGNMENT = 1 << 12

---@param partition clengine.raycast.Partition
---@param slices integer
---@return integer
local function part_length(partition, slices)
  local row, rows = table.unpack(partition.dims)
  return partition.lead + ((slices + 2) * rows + 1) * row + layout.VOXEL_PADDING
end

--- The fewest parts that each fit an allocation.
---@param dims integer[]
---@param voxel string
---@param device clengine.Device
---@return clengine.raycast.Partition? nil if there are none
function Store.plan(dims, voxel, device)
  local partition = { dims = dims, lead = (dims[1] * dims[2] // ALIGNMENT + 1) * ALIGNMENT }
  -- Labels are divided the same way, and may take two bytes each.
  local most = math.min(device.max_allocation // math.max(cl.sizeof(voxel), 2), layout.MOST_IN_PART)
  for shift = math.ceil(math.log(layout.MAX_AXIS, 2)), 0, -1 do
    partition.shift, partition.parts = shift, ((dims[3] - 1) >> shift) + 1
    if partition.parts > layout.MAX_PARTS then return nil end
    if part_length(partition, math.min(1 << shift, dims[3])) <= most then return partition end
  end
end

--- All its voxels are 0.
---@param context clengine.Context
---@param voxel string
---@param partition clengine.raycast.Partition
---@return clengine.raycast.Store
function Store.new(context, voxel, partition)
  local self, depth = setmetatable({ partition = partition, parts = {} }, Store), partition.dims[3]
  for first = 0, depth - 1, 1 << partition.shift do
    local after = math.min(first + (1 << partition.shift), depth)
    local buffer = context:buffer(voxel, part_length(partition, after - first))
    self.parts[#self.parts + 1] = {
      buffer = buffer,
      bytes = buffer:view "uchar",
      own = { first, after },
      held = { math.max(first - 1, 0), math.min(after + 2, depth) },
    }
  end
  return self
end

--- Writes whole slices to every part that holds them.
---@param voxels clengine.Array
---@param first_slice integer from 0
function Store:write(voxels, first_slice)
  local area = self.partition.dims[1] * self.partition.dims[2]
  for _, part in ipairs(self.parts) do
    local first = math.max(first_slice, part.held[1])
    local count = math.min(first_slice + #voxels // area, part.held[2]) - first
    if count > 0 then
      local slices <close> = voxels:slice((first - first_slice) * area + 1, count * area)
      part.buffer:write(slices, { first = self.partition.lead + (first - part.own[1]) * area + 1 }):close()
    end
  end
end

--- One voxel, as stored.
---@param voxel integer[] counted from 0
---@return number
function Store:read(voxel)
  local dims, part = self.partition.dims, self.parts[(voxel[3] >> self.partition.shift) + 1]
  local index = ((voxel[3] - part.own[1]) * dims[2] + voxel[2]) * dims[1] + voxel[1]
  local one <close> = part.buffer:read { first = self.partition.lead + index + 1, count = 1 }
  return one[1]
end

--- Visits each voxel once, in a buffer for each part.
---@param visit fun(voxels: clengine.Buffer)
function Store:each(visit)
  local area = self.partition.dims[1] * self.partition.dims[2]
  for _, part in ipairs(self.parts) do
    local own <close> = part.buffer:slice(self.partition.lead + 1, (part.own[2] - part.own[1]) * area)
    visit(own)
  end
end

--- Appends what a kernel takes for STORE_PARAMETERS.
---@param arguments any[]
---@return any[] arguments
function Store:append_to(arguments)
  for slot = 1, layout.part_slots(self.partition) do
    arguments[#arguments + 1] = self.parts[math.min(slot, #self.parts)].bytes
  end
  return arguments
end

function Store:close()
  for _, part in ipairs(self.parts) do
    part.bytes:close()
    part.buffer:close()
  end
end

return Store
