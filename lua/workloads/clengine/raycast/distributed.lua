--- One picture from several ranks. Each traces some tiles, and rank 0 lays their rays beside its own, so all
--- that follows the rays is the same as with one rank.
local cl = require "clengine"

local distributed = {}

local TILES_PER_RANK, LEAST_TILE = 16, 32

---@class clengine.raycast.Ranks what clengine.ranks has
---@field is_root boolean
---@field gather fun(value: any): any[]
---@field map fun(items: any[], work: fun(own: any[]): any[]): any[]

--- A tile side that gives every rank enough tiles to even out the empty ones.
---@param size integer[]
---@param ranks integer
---@param largest integer
---@return integer
function distributed.tile_side(size, ranks, largest)
  local side = largest
  while side > LEAST_TILE and size[1] * size[2] < TILES_PER_RANK * ranks * side * side do
    side = side // 2
  end
  return side
end

---@param tracer clengine.raycast.Tracer
---@param own clengine.Tile[] in rays
---@param is_root boolean
---@return table[] results the first also has this rank's figures
local function trace(tracer, own, is_root)
  local started, results = cl.clock(), {}
  for _, tile in ipairs(own) do
    tracer:launch(tile)
  end
  tracer:conclude()
  local samples = tracer:count_samples() -- it waits for the launches
  local seconds = cl.clock() - started
  for index, tile in ipairs(own) do
    local rays = not is_root and cl.array("uchar4", tile.global[1] * tile.global[2]) or nil
    if rays then
      local _ <close> = cl.copy_rect {
        size = tile.global,
        source = tracer.rays,
        source_shape = tracer.size,
        source_offset = tile.offset,
        target = rays,
        wait = false,
      }
    end
    results[index] = { rays = rays }
  end
  results[1].samples, results[1].seconds = samples, seconds
  return results
end

--- Every rank calls this. At rank 0, it leaves the tracer's buffer whole.
---@param ranks clengine.raycast.Ranks
---@param tracer clengine.raycast.Tracer
---@param side number of a tile
---@return { started: number, samples: integer, exchange_seconds: number }? outcome only at rank 0
function distributed.trace(ranks, tracer, side)
  -- Tiles must be whole work-groups on every rank's device. Asking also lines the ranks up.
  local unit, pieces = math.max(table.unpack(ranks.gather(tracer.unit))), {}
  local started = cl.clock()
  for tile in tracer:tiles(side, unit) do
    pieces[#pieces + 1] = tile
  end
  local results = ranks.map(pieces, function(own)
    return trace(tracer, own, ranks.is_root)
  end)
  if not ranks.is_root then return nil end

  local samples, longest = 0, 0
  for index, result in ipairs(results) do
    samples, longest = samples + (result.samples or 0), math.max(longest, result.seconds or 0)
    if result.rays then
      local _ <close> = cl.copy_rect {
        size = pieces[index].global,
        source = result.rays,
        target = tracer.rays,
        target_shape = tracer.size,
        target_offset = pieces[index].offset,
        wait = false,
      }
    end
  end
  tracer.rays.context:finish()
  return { started = started, samples = samples, exchange_seconds = cl.clock() - started - longest }
end

return distributed
