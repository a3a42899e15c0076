--- Launches the rays of one program, tile by tile, and counts their samples.
local layout = require "clengine.raycast.layout"
local tiles = require "clengine.tiles"

---@class clengine.raycast.Tracer
---@field rays clengine.Buffer their colours
---@field size integer[] of the rays
---@field unit integer a work-group's side in rays, a power of two
---@field private kernel clengine.Kernel
---@field private counters clengine.Buffer
---@field private group integer a work-group's side in patches
---@field private is_compiled boolean?
local Tracer = {}
Tracer.__index = Tracer

local GPU_GROUP_SIDE = 8

---@param context clengine.Context
---@param view clengine.raycast.View
---@return clengine.raycast.Tracer
function Tracer.new(context, view)
  local kernel = view.program:kernel "render"
  local is_wide = context.device.type ~= "cpu" and kernel.max_group >= GPU_GROUP_SIDE ^ 2
  local group = is_wide and GPU_GROUP_SIDE or 1
  local counters = context:buffer("uint", 2 * layout.COUNTERS)
  return setmetatable(
    { kernel = kernel, counters = counters, group = group, unit = group * view.width },
    Tracer
  )
end

--- Gets ready for a frame, and waits until the device is.
---@param view clengine.raycast.View
---@param rays clengine.Buffer
---@param size integer[]
function Tracer:aim(view, rays, size)
  self.rays, self.size = rays, size
  self.counters:fill(0)
  self.kernel:set { rays, self.counters, table.unpack(view.arguments) }
  -- A driver may finish compiling at the first launch, so that one lies outside the picture.
  if not self.is_compiled then self:launch { offset = { size[1] + self.unit, 0 }, global = { 1, 1 } } end
  rays.context:finish()
  self.is_compiled = true
end

--- The kernel leaves out what passes the picture's edge.
---@param tile clengine.Tile in rays, starting at a whole unit
function Tracer:launch(tile)
  local global, offset = {}, {}
  for axis = 1, 2 do
    global[axis] = math.ceil(tile.global[axis] / self.unit) * self.group
    offset[axis] = tile.offset[axis] // self.unit * self.group + layout.FIRST_PATCH
  end
  self.kernel:enqueue { global = global, offset = offset, group = { self.group, self.group } }
end

--- Tiles that cover the rays.
---@param side number rounded up to a whole unit
---@param unit integer? a multiple of the tracer's own
---@return fun(): clengine.Tile?
function Tracer:tiles(side, unit)
  unit = unit or self.unit
  return tiles.cover(math.floor(self.size[1]), math.floor(self.size[2]), math.ceil(side / unit) * unit)
end

--- Waits for the launches.
---@return integer
function Tracer:count_samples()
  local words <close> = self.counters:read()
  local samples = 0
  for low = 1, #words, 2 do
    samples = samples + words[low] + (words[low + 1] << 32)
  end
  return samples
end

function Tracer:close()
  self.kernel:close()
  self.counters:close()
end

return Tracer
