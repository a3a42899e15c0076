--- Draws one volume again and again, redoing only what a change of options outdates.
local Grid = require "clengine.raycast.grid"
local Labels = require "clengine.raycast.labels"
local Survey = require "clengine.raycast.survey"
local camera = require "clengine.raycast.camera"
local cl = require "clengine"
local errors = require "clengine.errors"
local finish = require "clengine.raycast.finish"
local frame = require "clengine.raycast.frame"
local layout = require "clengine.raycast.layout"
local look = require "clengine.raycast.look"
local palette = require "clengine.raycast.palette"
local presets = require "clengine.raycast.presets"
local settings = require "clengine.raycast.settings"
local team = require "clengine.raycast.team"
local tiles = require "clengine.tiles"
local volumes = require "clengine.volume"

---@class clengine.raycast.Renderer
---@field context clengine.Context
---@field options clengine.raycast.Options the checked options; change them with set
---@field preset string? the last frame's, given or chosen; none with a transfer function
---@field window number[]? the same
---@field warnings string[] about the last frame
---@field package survey clengine.raycast.Survey?
---@field package grid clengine.raycast.Grid
---@field package held table<string, any> device objects
---@field package programs table<string, clengine.Program> by variant
---@field package program clengine.Program the one in use
---@field package made_from table<string, string> for each thing that is prepared, what it depends on
---@field package labelled any the segmentation that is on the device
---@field package pixels clengine.Array?
local Renderer = {}
Renderer.__index = Renderer

---@class clengine.raycast.Picture
---@field pixels clengine.Array uchar4, top row first; valid until the renderer's next frame
---@field width integer
---@field height integer
---@field is_transparent boolean whether alpha varies
---@field samples integer how often the volume was sampled
---@field seconds number from the first launch until the pixels could be read
---@field exchange_seconds number? from several ranks: the part of that beyond the slowest one's tracing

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
  local self = setmetatable({
    context = context,
    options = settings.merge(options),
    held = {},
    programs = {},
    made_from = {},
    warnings = {},
  }, Renderer)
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
  local light, projects = frame.light(options), look.projects(options)
  local lights_scan = light ~= "UNLIT" and not projects
  return {
    voxel = self.grid.voxel,
    packing = not packs and "PLAIN" or lights_scan and "GRADIENTS" or "CELLS",
    light = light,
    projects = projects,
    has_faces = lights_scan and options.clip ~= nil,
    has_labels = options.labels ~= nil,
    nearest = nearest,
    width = math.tointeger(options.width or cl.vector_width(self.context.device)),
  }
end

---@param self clengine.raycast.Renderer
local function find_range(self)
  local grid = self.grid
  local voxels <close> = grid.voxels:slice(1, grid.count)
  local statistics = volumes.statistics(self.context, voxels, self.program)
  grid.min, grid.max =
    statistics.count > 0 and statistics.min or 0, statistics.count > 0 and statistics.max or 0
end

---@param self clengine.raycast.Renderer
---@return clengine.raycast.Survey
local function survey_of(self)
  if self.survey then return self.survey end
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
      self.program
    )
    for bin = 1, grid.slope < 0 and #counts // 2 or 0 do
      counts[bin], counts[#counts + 1 - bin] = counts[#counts + 1 - bin], counts[bin]
    end
    return counts
  end
  local one, other = grid.min * grid.slope + grid.intercept, grid.max * grid.slope + grid.intercept
  self.survey = Survey.take(math.min(one, other), math.max(one, other), histogram, grid.modality)
  return self.survey
end

---@param self clengine.raycast.Renderer
---@return clengine.raycast.Look
local function choose_look(self)
  local chosen = look.choose(self.options, function()
    return survey_of(self)
  end)
  self.preset, self.window = chosen.preset, chosen.window and { table.unpack(chosen.window) }
  return chosen
end

---@param self clengine.raycast.Renderer
---@param chosen clengine.raycast.Look
local function prepare_palette(self, chosen)
  local grid, held = self.grid, self.held
  local fields, knots = palette.describe(chosen.knots, grid, self.options.step * grid.finest_spacing)
  local described <close> = cl.array(layout.Palette, { fields })
  local listed <close> = cl.array(layout.Knot, knots)
  refresh(self, "colours", described:tostring() .. listed:tostring(), function()
    held.palette:write(described)
    hold(self, "colours", self.context:buffer("float4", fields.last_entry + 1))
    local knot_buffer <close> = self.context:buffer(listed)
    local tabulate <close> = self.program:kernel "tabulate"
    local group = self.context.device.type == "cpu" and 1 or nil
    tabulate:enqueue({ global = #held.colours, group = group }, held.palette, knot_buffer, held.colours)
  end)
  local skipping = self.options.skipping and self.options.mode ~= "average"
  refresh(self, "map", skipping and string.pack("ffff", table.unpack(fields.bands)) or "", function()
    if skipping then
      grid:map_empty_space(self.program, held.palette)
    else
      grid.map:fill(0)
    end
  end)
end

--- The kernel's arguments for the segmentation, if there is one.
---@param self clengine.raycast.Renderer
---@return clengine.Buffer ...
local function prepare_labels(self)
  local held, volume = self.held, self.options.labels
  if volume ~= self.labelled then
    self.labelled, self.made_from.label_colours = nil, nil
    hold(self, "labels", volume and Labels.upload(self.grid, self.program, volume --[[@as clengine.Volume]]))
    self.labelled = volume
  end
  self.warnings = volume and held.labels.warnings or {}
  if not volume then return end
  local chosen, described = self.options.label_colours or {}, {}
  for position, entry in ipairs(chosen) do
    described[position] = table.concat(entry, ",")
  end
  refresh(self, "label_colours", table.concat(described, " "), function()
    held.labels:paint(chosen)
  end)
  return held.labels.words, held.labels.map, held.labels.colours
end

--- The buffer that the rays fill, and the one for the finished picture if that is another.
---@param self clengine.raycast.Renderer
local function prepare_pictures(self)
  local function provide(name, size)
    refresh(self, name, tostring(size and size[1] * size[2]), function()
      hold(self, name, size and self.context:buffer("uchar4", size[1] * size[2]))
    end)
  end
  local finishes = finish.is_needed(self.options)
  provide("picture", finish.ray_size(self.options))
  provide("finished", finishes and self.options.size or nil)
  if finishes then self.held.finish = self.held.finish or finish.build(self.context) end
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
  local grid, held, size = self.grid, self.held, finish.ray_size(self.options)
  local variant = choose_variant(self)
  -- Programs are kept, so that going back to a mode costs no build.
  local name = layout.name_of(variant)
  refresh(self, "program", name, function()
    self.programs[name] = self.programs[name] or layout.build(self.context, variant)
    self.program = self.programs[name]
    hold(self, "render", self.program:kernel "render")
  end)
  refresh(self, "range", "", function()
    find_range(self)
  end)
  local chosen = choose_look(self)
  held.frame:write { frame.describe(self.options, grid, chosen) }
  refresh(self, "packed", variant.packing, function()
    grid:pack(self.program, variant.packing)
  end)
  prepare_palette(self, chosen)
  prepare_pictures(self)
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
    prepare_labels(self),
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
  local size = finish.ray_size(self.options)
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

---@param self clengine.raycast.Renderer
---@param call string
---@param options clengine.raycast.Options?
---@return integer patch pixels across
local function begin_frame(self, call, options)
  check_self(call, self)
  if not self.held.frame then errors.raise("%s: the renderer is closed", call) end
  if options then self:set(options) end
  if self.pixels then self.pixels:close() end
  return prepare(self)
end

---@param self clengine.raycast.Renderer
---@param started number
---@return clengine.raycast.Picture
local function end_frame(self, started)
  local held = self.held
  if held.finished then finish.enqueue(held.finish, self.options, self.grid, held.picture, held.finished) end
  self.pixels = (held.finished or held.picture):map "read"
  local seconds = cl.clock() - started
  local width, height = table.unpack(self.options.size)
  return {
    pixels = self.pixels,
    width = math.floor(width),
    height = math.floor(height),
    is_transparent = self.options.background == "transparent",
    samples = count_samples(self.held.counters),
    seconds = seconds,
  }
end

--- Draws a frame, after setting any options that are given.
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function Renderer:render(options)
  local patch = begin_frame(self, "renderer:render", options)
  local started = cl.clock()
  launch_tiles(self, patch)
  return end_frame(self, started)
end

--- The same frame, with its tiles shared among ranks that all call this.
---@param ranks clengine.raycast.Team
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture? picture only at rank 0
function Renderer:render_together(ranks, options)
  local patch = begin_frame(self, "renderer:render_together", options)
  errors.expect(type(ranks) == "table" and ranks.map, "renderer:render_together", "clengine.ranks", ranks)
  local outcome = team.trace(ranks, {
    rays = self.held.picture,
    size = finish.ray_size(self.options),
    tile = self.options.tile,
    unit = patch * group_side(self),
    launch = function(tile)
      launch(self, tile)
    end,
    count_samples = function()
      return count_samples(self.held.counters)
    end,
  })
  if not outcome then return nil end
  local picture = end_frame(self, outcome.started)
  picture.samples, picture.exchange_seconds = outcome.samples, outcome.exchange_seconds
  return picture
end

--- Whether the next frame must first build a program, which can take seconds.
---@return boolean
function Renderer:needs_build()
  check_self("renderer:needs_build", self)
  return not self.programs[layout.name_of(choose_variant(self))]
    or finish.is_needed(self.options) and not self.held.finish
end

--- Where the current options put the camera.
---@return clengine.raycast.Camera
function Renderer:camera()
  check_self("renderer:camera", self)
  return camera.place(self.options, self.grid.centre, self.grid.radius)
end

--- The sphere that holds the volume, in the patient's space.
---@return clengine.Vector centre
---@return number radius
function Renderer:sphere()
  check_self("renderer:sphere", self)
  return { table.unpack(self.grid.centre) }, self.grid.radius
end

--- Whether a preset makes sense for the volume: those for CT need Hounsfield units.
---@param preset string
---@return boolean
function Renderer:suits(preset)
  check_self("renderer:suits", self)
  errors.check_choice("renderer:suits", "preset", preset, presets.NAMES)
  if not self.made_from.range then prepare(self) end
  return not presets.is_for_ct(preset) or survey_of(self).is_ct
end

--- Releases every device object. The context stays open.
function Renderer:close()
  check_self("renderer:close", self)
  for name in pairs(self.held) do
    hold(self, name, nil)
  end
  for _, program in pairs(self.programs) do
    program:close()
  end
  self.grid:close()
end

Renderer.__close = Renderer.close

return Renderer
