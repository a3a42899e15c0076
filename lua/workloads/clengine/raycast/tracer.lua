--- Launches the rays of a frame, tile by tile, and counts their samples.
local cl = require "clengine"
local layout = require "clengine.raycast.layout"
local shapes = require "clengine.shapes"
local tiles = require "clengine.tiles"

---@class clengine.raycast.Tracer
---@field rays clengine.Buffer their colours
---@field size integer[] of the rays
---@field unit integer a work-group's side in rays, a power of two
---@field private kernels clengine.Kernel[] for each pass
---@field private counters clengine.Buffer
---@field private counts clengine.Array their copy
---@field private steps number of a work-item, at most
---@field private group integer a work-group's side in patches
local Tracer = {}
Tracer.__index = Tracer

--- What a sample costs one compute unit, in the steps that bound a launch.
local SAMPLE_STEPS = 32

---@param context clengine.Context
---@param view clengine.raycast.View
---@return clengine.raycast.Tracer
function Tracer.new(context, view)
  local kernels, items = {}, layout.GPU_GROUP
  for pass, program in ipairs(view.programs) do
    kernels[pass] = program:kernel(view.kernels[pass])
    items = shapes.group(kernels[pass], { gpu = items })
  end
  local group = 1 << math.floor(math.log(items, 2) / 2)
  local counters = context:buffer("uint", 2 * layout.COUNTERS)
  return setmetatable({
    kernels = kernels,
    counters = counters,
    counts = cl.array("uint", #counters),
    group = group,
    unit = group * view.width,
  }, Tracer)
end

--- Gets ready for a frame. It waits for any preparation, which is no part of the frame's time.
---@param view clengine.raycast.View
---@param rays clengine.Buffer
---@param size integer[]
---@param depths clengine.Buffer? a word for each ray, if the view keeps them
function Tracer:aim(view, rays, size, depths)
  self.rays, self.size = rays, size
  self.steps = view.longest_ray * view.width * SAMPLE_STEPS / rays.context.device.compute_units
  self.counters:fill(0):close()
  for pass, kernel in ipairs(self.kernels) do
    local arguments = { rays, depths or cl.null, view.kernels[pass] == "render" and self.counters or nil }
    kernel:set(table.move(view.arguments[pass], 1, #view.arguments[pass], #arguments + 1, arguments))
  end
  shapes.warm_up(self.kernels[1], function()
    self:launch { offset = { size[1] + self.unit, 0 }, global = { 1, 1 } } -- outside the picture
  end)
  if not view.is_steady then rays.context:finish() end
end

--- The kernel leaves out what passes the picture's edge.
---@param tile clengine.Tile in rays, starting at a whole unit
function Tracer:launch(tile)
  local range = { global = {}, offset = {}, group = { self.group, self.group } }
  for axis = 1, 2 do
    range.global[axis] = shapes.pieces(tile.global[axis], self.unit) * self.group
    range.offset[axis] = tile.offset[axis] // self.unit * self.group + layout.FIRST_PATCH
  end
  for part in shapes.parts(self.rays.context, range, self.steps) do
    for _, kernel in ipairs(self.kernels) do
      kernel:launch(part)
    end
  end
end

--- Tiles that cover the rays.
---@param side number rounded up to a whole unit
---@param unit integer? a multiple of the tracer's own
---@return fun(): clengine.Tile?
function Tracer:tiles(side, unit)
  unit = unit or self.unit
  return tiles.cover(math.floor(self.size[1]), math.floor(self.size[2]), math.ceil(side / unit) * unit)
end

--- Queues the reading of the samples' count, which one wait can then cover with the pixels.
function Tracer:conclude()
  select(2, self.counters:read { into = self.counts, wait = false }):close()
end

--- Waits for that.
---@return integer
function Tracer:count_samples()
  local words, samples = self.counts, 0
  for low = 1, #words, 2 do
    samples = samples + words[low] + (words[low + 1] << 32)
  end
  return samples
end

function Tracer:close()
  for _, kernel in ipairs(self.kernels) do
    kernel:close()
  end
  self.counters:close()
  self.counts:close()
end

return Tracer
