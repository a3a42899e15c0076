--- Draws one volume again and again, redoing only what a change of options outdates.
local Grid = require "clengine.raycast.grid"
local cl = require "clengine"
local errors = require "clengine.errors"
local frame = require "clengine.raycast.frame"
local layout = require "clengine.raycast.layout"
local palette = require "clengine.raycast.palette"
local settings = require "clengine.raycast.settings"
local tiles = require "clengine.tiles"
local transfer = require "clengine.raycast.transfer"
local volumes = require "clengine.volume"

---@class clengine.raycast.Renderer
---@field context clengine.Context
---@field options clengine.raycast.Options the checked options; change them with set
---@field window number[]? the one that was chosen for the volume, once one was needed
---@field package grid clengine.raycast.Grid
---@field package held table<string, any> device objects
---@field package made_from table<string, string> for each thing that is prepared, what it depends on
---@field package pixels clengine.Array?
local Renderer = {}
Renderer.__index = Renderer

---@class clengine.raycast.Picture
---@field pixels clengine.Array uchar4, top row first; valid until the renderer's next frame
---@field width integer
---@field height integer
---@field samples integer how often the volume was sampled
---@field seconds number from the first launch until the pixels could be read

local HISTOGRAM_BINS = 1024
local GPU_GROUP_SIDE = 8

---@param context clengine.Context
---@param volume clengine.Volume
---@param options clengine.raycast.Options?
---@return clengine.raycast.Renderer
function Renderer.new(context, volume, options)
  errors.expect(cl.kind(context) == "context", "raycast", "a context", context)
  errors.expect(
    type(volume) == "table" and volume.affine and volume.voxels,
    "raycast",
    "a volume from clengine.volume",
    volume
  )
  local self = setmetatable(
    { context = context, options = settings.merge(options), held = {}, made_from = {} },
    Renderer
  )
  self.grid = Grid.upload(context, volume)
  self.held.frame = context:buffer(layout.Frame, 1)
  self.held.palette = context:buffer(layout.Palette, 1)
  self.held.counters = context:buffer("uint", 2 * layout.COUNTERS)
  return self
end

---@param call string
---@param self any
local function check_self(call, self)
  if getmetatable(self) ~= Renderer then
    errors.raise("%s: expected a renderer before a colon; write ':' and not '.'", call)
  end
end

--- Changes the options that are given. If one is refused, none changes.
---@param options clengine.raycast.Options?
function Renderer:set(options)
  check_self("renderer:set", self)
  self.options = settings.merge(options, self.options)
end

---@param self clengine.raycast.Renderer
---@param name string
---@param object any
local function hold(self, name, object)
  if self.held[name] then self.held[name]:close() end
  self.held[name] = object
end

--- Calls `make` unless it last succeeded with the same inputs.
---@param self clengine.raycast.Renderer
---@param name string
---@param inputs string
---@param make fun()
local function refresh(self, name, inputs, make)
  if self.made_from[name] == inputs then return end
  self.made_from[name] = nil
  make()
  self.made_from[name] = inputs
end

---@param self clengine.raycast.Renderer
---@return clengine.raycast.Variant
local function choose_variant(self)
  local options = self.options
  local nearest = options.sampling == "nearest"
  local packs = not nearest and self.grid:can_pack(options.pack_budget)
  return {
    voxel = self.grid.voxel,
    packing = not packs and "PLAIN" or options.shading and "GRADIENTS" or "CELLS",
    light = frame.light(options),
    nearest = nearest,
    width = math.tointeger(options.width or cl.vector_width(self.context.device)),
  }
end

---@param self clengine.raycast.Renderer
local function find_range(self)
  local grid = self.grid
  local voxels <close> = grid.voxels:slice(1, grid.count)
  local statistics = volumes.statistics(self.context, voxels, self.held.program)
  grid.min, grid.max =
    statistics.count > 0 and statistics.min or 0, statistics.count > 0 and statistics.max or 0
end

---@param self clengine.raycast.Renderer
---@return number[]
local function choose_window(self)
  local grid = self.grid
  local function histogram(low, high)
    local voxels <close> = grid.voxels:slice(1, grid.count)
    low, high = (low - grid.intercept) / grid.slope, (high - grid.intercept) / grid.slope
    local counts = volumes.histogram(
      self.context,
      voxels,
      math.min(low, high),
      math.max(low, high),
      HISTOGRAM_BINS,
      self.held.program
    )
    for bin = 1, grid.slope < 0 and #counts // 2 or 0 do
      counts[bin], counts[#counts + 1 - bin] = counts[#counts + 1 - bin], counts[bin]
    end
    return counts
  end
  local one, other = grid.min * grid.slope + grid.intercept, grid.max * grid.slope + grid.intercept
  return transfer.choose_window(math.min(one, other), math.max(one, other), histogram)
end

---@param self clengine.raycast.Renderer
---@return clengine.raycast.Knots
local function current_knots(self)
  local options = self.options
  local knots = options.transfer or options.window and transfer.window(table.unpack(options.window)) or nil
  ---@cast knots clengine.raycast.Knots?
  if options.ranges then return transfer.restrict(knots, options.ranges) end
  if knots then return knots end
  self.window = self.window or choose_window(self)
  return transfer.window(table.unpack(self.window))
end

---@param self clengine.raycast.Renderer
local function prepare_palette(self)
  local grid, held = self.grid, self.held
  local fields, knots = palette.describe(current_knots(self), grid, self.options.step * grid.finest_spacing)
  local described <close> = cl.array(layout.Palette, { fields })
  local listed <close> = cl.array(layout.Knot, knots)
  refresh(self, "colours", described:tostring() .. listed:tostring(), function()
    held.palette:write(described)
    hold(self, "colours", self.context:buffer("float4", fields.last_entry + 1))
    local knot_buffer <close> = self.context:buffer(listed)
    local tabulate <close> = held.program:kernel "tabulate"
    local group = self.context.device.type == "cpu" and 1 or nil
    tabulate:enqueue({ global = #held.colours, group = group }, held.palette, knot_buffer, held.colours)
  end)
  local skipping = self.options.skipping
  refresh(self, "map", skipping and string.pack("ffff", table.unpack(fields.bands)) or "", function()
    if skipping then
      grid:map_empty_space(held.program, held.palette)
    else
      grid.map:fill(0)
    end
  end)
end

--- The side of a work-group, in patches.
---@param self clengine.raycast.Renderer
---@return integer
local function group_side(self)
  local is_wide = self.context.device.type ~= "cpu" and self.held.render.max_group >= GPU_GROUP_SIDE ^ 2
  return is_wide and GPU_GROUP_SIDE or 1
end

---@param self clengine.raycast.Renderer
---@param tile clengine.Tile in work-groups
local function launch(self, tile)
  local side = group_side(self)
  self.held.render:enqueue {
    global = { tile.global[1] * side, tile.global[2] * side },
    offset = { tile.offset[1] * side + layout.FIRST_PATCH, tile.offset[2] * side + layout.FIRST_PATCH },
    group = { side, side },
  }
end

---@param self clengine.raycast.Renderer
---@return integer width of the program's vectors
local function prepare(self)
  local grid, held, size = self.grid, self.held, self.options.size ---@cast size -nil
  local variant = choose_variant(self)
  refresh(
    self,
    "program",
    ("%s %s %s %d"):format(variant.packing, variant.light, variant.nearest, variant.width),
    function()
      hold(self, "program", layout.build(self.context, variant))
      hold(self, "render", held.program:kernel "render")
    end
  )
  refresh(self, "range", "", function()
    find_range(self)
  end)
  held.frame:write { frame.describe(self.options, grid) }
  refresh(self, "packed", variant.packing, function()
    grid:pack(held.program, variant.packing)
  end)
  prepare_palette(self)
  refresh(self, "picture", tostring(size[1] * size[2]), function()
    hold(self, "picture", self.context:buffer("uchar4", size[1] * size[2]))
  end)
  held.counters:fill(0)
  local arguments = {
    held.frame,
    grid.description,
    held.palette,
    grid.voxels,
    grid.packed or grid.voxels,
    grid.map,
    held.colours,
    held.picture,
    held.counters,
  }
  held.render:set(arguments)
  -- A driver may finish compiling at the first launch, so that one lies outside the picture.
  refresh(self, "compiled", self.made_from.program, function()
    launch(self, { offset = size, global = { 1, 1 } })
  end)
  self.context:finish()
  return variant.width
end

--- Tiles are rounded up to whole work-groups of patches. The kernel leaves out what passes the picture's edge.
---@param self clengine.raycast.Renderer
---@param patch integer pixels across
local function launch_tiles(self, patch)
  local size = self.options.size ---@cast size -nil
  local function groups(pixels)
    return math.ceil(pixels / (patch * group_side(self)))
  end
  for tile in tiles.cover(groups(size[1]), groups(size[2]), groups(self.options.tile)) do
    launch(self, tile)
  end
end

---@param counters clengine.Buffer
---@return integer
local function count_samples(counters)
  local words <close> = counters:read()
  local samples = 0
  for low = 1, #words, 2 do
    samples = samples + words[low] + (words[low + 1] << 32)
  end
  return samples
end

--- Draws a frame, after setting any options that are given.
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function Renderer:render(options)
  check_self("renderer:render", self)
  if not self.held.frame then errors.raise "renderer:render: the renderer is closed" end
  if options then self:set(options) end
  if self.pixels then self.pixels:close() end
  local patch = prepare(self)
  local started = cl.clock()
  launch_tiles(self, patch)
  self.pixels = self.held.picture:map "read"
  local seconds = cl.clock() - started
  local width, height = table.unpack(self.options.size)
  return {
    pixels = self.pixels,
    width = math.floor(width),
    height = math.floor(height),
    samples = count_samples(self.held.counters),
    seconds = seconds,
  }
end

--- Releases every device object. The context stays open.
function Renderer:close()
  check_self("renderer:close", self)
  for name in pairs(self.held) do
    hold(self, name, nil)
  end
  self.grid:close()
end

Renderer.__close = Renderer.close

return Renderer
