--- Draws a volume again and again, as its options change.
local Cache = require "clengine.raycast.cache"
local Programs = require "clengine.raycast.programs"
local Scene = require "clengine.raycast.scene"
local Tracer = require "clengine.raycast.tracer"
local camera = require "clengine.raycast.camera"
local choices = require "clengine.raycast.choices"
local cl = require "clengine"
local class = require "clengine.class"
local defaults = require "clengine.raycast.defaults"
local distributed = require "clengine.raycast.distributed"
local errors = require "clengine.errors"
local finish = require "clengine.raycast.finish"
local framing = require "clengine.raycast.framing"
local options_of = require "clengine.raycast.options"
local panels = require "clengine.raycast.panels"
local presets = require "clengine.raycast.presets"
local settings = require "clengine.raycast.settings"
local slices = require "clengine.raycast.slices"

local BURST_TILE, BURST_SECONDS, MOST_IN_BURST = 64, 0.02, 8

---@class clengine.raycast.Renderer: clengine.Closable
---@field context clengine.Context
---@field options clengine.raycast.Options the checked options; change them with set
---@field preset string? the last frame's, given or chosen; none with a transfer function
---@field window number[]? the same
---@field step number? the last frame's
---@field warnings string[] about the last frame
---@field scene clengine.raycast.Scene
---@field package programs clengine.raycast.Programs
---@field package cache clengine.raycast.Cache
---@field package pixels clengine.Array?
local Renderer = class.new "renderer"

--- A slice has a Placing's fields too.
---@class clengine.raycast.Picture: clengine.raycast.Placing, clengine.FigurePicture
---@field pixels clengine.Array uchar4, top row first; valid until the renderer's next frame
---@field width integer
---@field height integer
---@field is_transparent boolean whether alpha varies
---@field samples integer how often the volume was sampled
---@field seconds number from the first launch until the pixels could be read
---@field panels clengine.raycast.Panel[]? of a figure
---@field exchange_seconds number? from several ranks: the part of that beyond the slowest one's tracing

---@param call string
---@param volume any
local function check_volume(call, volume)
  local is_volume = type(volume) == "table" and (volume.affine and volume.voxels or volume.each_slab)
  errors.expect(is_volume, call, "a volume from clengine.volume", volume)
end

---@param context clengine.Context
---@param volume clengine.Volume|clengine.VolumeStream
---@param options clengine.raycast.Options?
---@return clengine.raycast.Renderer
function Renderer.new(context, volume, options)
  errors.expect(cl.kind(context) == "context", "raycast", "a context", context)
  check_volume("raycast", volume)
  local programs = Programs.new()
  return setmetatable({
    context = context,
    options = settings.merge(options),
    programs = programs,
    scene = Scene.new(context, programs, volume),
    cache = Cache.new(),
    warnings = {},
  }, Renderer)
end

--- Goes on with another volume, the same options and the programs that are built.
---@param volume clengine.Volume|clengine.VolumeStream
function Renderer:replace(volume)
  class.check(Renderer, self, "replace")
  check_volume("renderer:replace", volume)
  local earlier = self.scene
  self.scene = Scene.new(self.context, self.programs, volume)
  earlier:close()
end

--- Changes the options that are given. If one is refused, none changes.
---@param options clengine.raycast.Options?
function Renderer:set(options)
  class.check_receiver(Renderer, self, "set")
  self.options = settings.merge(options, self.options)
end

---@param self clengine.raycast.Renderer
---@param name string
---@param size integer[]? nil if there is no need for it
---@param element string?
---@return clengine.Buffer
local function provide_picture(self, name, size, element)
  local count = size and size[1] * size[2]
  return self.cache:get(name, { count }, function()
    return count and self.context:buffer(element or "uchar4", count)
  end)
end

--- Gets a tracer ready to draw into one of the renderer's buffers.
---@param self clengine.raycast.Renderer
---@param options clengine.raycast.Options with their camera framed
---@param sampled clengine.raycast.Sampling
---@param name string
---@return clengine.raycast.Tracer
local function aim(self, options, sampled, name)
  local view, size = self.scene:view(options, sampled), finish.ray_size(options)
  local tracer = self.cache:get(
    "tracer",
    settings.with(view.programs, { names = table.concat(view.kernels) }),
    function()
      return Tracer.new(self.context, view)
    end
  )
  local depths = provide_picture(self, name .. " depths", view.keeps_depths and size or nil, "uint")
  tracer:aim(view, provide_picture(self, name, size), size, depths)
  return tracer
end

---@param self clengine.raycast.Renderer
---@return clengine.raycast.Trial
local function trial_of(self)
  return function(options, sampled)
    local framed = settings.with(options, framing.of_box(options, self.scene.grid))
    local tracer = aim(self, framed, sampled, "trial")
    tracer:launch { offset = { 0, 0 }, global = tracer.size }
    local pixels <close> = tracer.rays:read()
    return pixels:tostring()
  end
end

--- The options with our look and light where the user gave none. The camera is yet to be framed.
---@return clengine.raycast.Options
function Renderer:resolve()
  class.check(Renderer, self, "resolve")
  return choices.look(self.options, self.scene, trial_of(self))
end

--- Does all that comes before a frame's first launch.
---@param self clengine.raycast.Renderer
---@param changes clengine.raycast.Options?
---@return clengine.raycast.Tracer
---@return clengine.raycast.Options
local function begin_frame(self, changes)
  if changes then self:set(changes) end
  if self.pixels then self.pixels:close() end
  local options = choices.camera(self.options, self.scene, self:resolve())
  local sampled = choices.sampling(self.options, self.scene, options, trial_of(self))
  local tracer, chosen = aim(self, options, sampled, "rays"), self.scene:look(options)
  if not settings.given(self.options, "step") then settings.note_chosen_step(self.options, sampled.step) end
  self.preset, self.warnings, self.step = chosen.preset, self.scene:warnings(options), sampled.step
  self.window = chosen.window and { table.unpack(chosen.window) }
  provide_picture(self, "finished", finish.is_needed(options) and options.size or nil)
  return tracer, options
end

--- Finishes the rays if they are not yet the picture, and maps it.
---@param self clengine.raycast.Renderer
---@param options clengine.raycast.Options
---@param rays clengine.Buffer
---@param finishes boolean
---@param started number
---@return clengine.raycast.Picture
local function take_picture(self, options, rays, finishes, started)
  local finished = provide_picture(self, "finished", finishes and options.size or nil)
  if finished then
    local kernel <close> = self.scene.scan:preparer():kernel "finish_rows"
    finish.enqueue(kernel, options, rays, finished)
  end
  self.pixels = (finished or rays):map "read"
  return {
    pixels = self.pixels,
    width = math.floor(options.size[1]),
    height = math.floor(options.size[2]),
    is_transparent = options.background == "transparent",
    samples = 0,
    seconds = cl.clock() - started,
  } --[[@as clengine.raycast.Picture]]
end

---@param self clengine.raycast.Renderer
---@param tracer clengine.raycast.Tracer
---@param options clengine.raycast.Options
---@param started number
---@return clengine.raycast.Picture
local function end_frame(self, tracer, options, started)
  local picture = take_picture(self, options, tracer.rays, finish.is_needed(options), started)
  picture.samples = tracer:count_samples()
  return picture
end

--- Draws a frame, after setting any options that are given.
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function Renderer:render(options)
  class.check(Renderer, self, "render")
  local tracer, resolved = begin_frame(self, options)
  local started = cl.clock()
  for tile in tracer:tiles(self.options.tile) do
    tracer:launch(tile)
  end
  tracer:conclude()
  return end_frame(self, tracer, resolved, started)
end

--- The same frame in short bursts of tiles, between which the caller can give it up.
---@param goes_on fun(): any asked after each burst
---@return clengine.raycast.Picture? picture nil if that said no
function Renderer:render_while(goes_on)
  class.check(Renderer, self, "render_while")
  errors.expect(type(goes_on) == "function", "renderer:render_while", "a function", goes_on)
  local tracer, resolved = begin_frame(self)
  local started, burst, launched = cl.clock(), 1, 0
  local burst_started = started
  for tile in tracer:tiles(BURST_TILE) do
    if launched == burst then
      self.context:finish()
      local gain = BURST_SECONDS / (cl.clock() - burst_started)
      if not goes_on() then return nil end
      class.check(Renderer, self, "render_while")
      -- Empty tiles take no time, and say little of those to come.
      burst, launched, burst_started =
        math.ceil(math.min(burst * gain, 2 * burst, MOST_IN_BURST)), 0, cl.clock()
    end
    tracer:launch(tile)
    launched = launched + 1
  end
  tracer:conclude()
  return end_frame(self, tracer, resolved, started)
end

--- The same frame, with its tiles shared among ranks that all call this.
---@param ranks clengine.raycast.Ranks
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture? picture only at rank 0
function Renderer:render_together(ranks, options)
  class.check(Renderer, self, "render_together")
  errors.expect(type(ranks) == "table" and ranks.map, "renderer:render_together", "clengine.ranks", ranks)
  local tracer, resolved = begin_frame(self, options)
  local outcome = distributed.trace(ranks, tracer, self.options.tile)
  if not outcome then return nil end
  local picture = end_frame(self, tracer, resolved, outcome.started)
  picture.samples, picture.exchange_seconds = outcome.samples, outcome.exchange_seconds
  return picture
end

--- The values in a plane, with any overlays and labels, in a picture of the options' size.
---@param point clengine.Vector
---@param normal clengine.Vector
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function Renderer:slice(point, normal, options)
  class.check(Renderer, self, "slice")
  errors.expect_types("renderer:slice", "table table", point, normal)
  options_of:check("renderer:slice", { plane = { point[1], point[2], point[3], table.unpack(normal) } })
  if options then self:set(options) end
  if self.pixels then self.pixels:close() end
  local resolved = settings.with(defaults.fill(self.options, self.scene.scan), { marker = false })
  local section, size =
    slices.section(self.scene.grid, point, normal, resolved.radiological), finish.ray_size(resolved)
  self.warnings = self.scene:warnings(resolved)
  local rays, started = provide_picture(self, "rays", size), cl.clock()
  slices.draw(self.scene, resolved, section, rays, size)
  return settings.with(
    take_picture(self, resolved, rays, true, started),
    slices.place(section, resolved.size)
  ) --[[@as table]]
end

--- The options' panels, with their title, colour bars and legend.
---@param options clengine.raycast.Options?
---@param ranks clengine.raycast.Ranks? that all call this
---@return clengine.raycast.Figure? figure with ranks, only at rank 0
function Renderer:figure(options, ranks)
  class.check(Renderer, self, "figure")
  errors.expect(
    ranks == nil or type(ranks) == "table" and ranks.map,
    "renderer:figure",
    "clengine.ranks",
    ranks
  )
  if options then self:set(options) end
  return panels.draw(self, ranks)
end

--- The nearest voxels' values at a place, and the label there.
---@param place clengine.Vector
---@return { value: number?, label: integer?, name: string?, overlays: (number|false)[], channels: number[]? }
function Renderer:probe(place)
  class.check(Renderer, self, "probe")
  errors.expect(options_of.by_name.at[2].accept(place), "renderer:probe", "x, y and z in mm", place)
  local options = self:resolve()
  local labels, found = self.scene:labels(options), { value = self.scene.grid:value_at(place), overlays = {} }
  for number, channel in ipairs(self.scene:channels()) do
    found.channels = found.channels or {}
    found.channels[number] = channel.layer.grid:value_at(place)
  end
  local label = labels and labels:at(place)
  found.label, found.name = label and label.number, label and label.name
  for position, overlay in ipairs(self.scene:overlays(options)) do
    found.overlays[position] = overlay.layer.grid:value_at(place) or false
  end
  return found
end

--- The options with every choice of ours spelt out, so that they give the same picture whatever the defaults are.
---@return clengine.raycast.Options
function Renderer:choices()
  class.check(Renderer, self, "choices")
  return choices.all(self.options, self.scene, trial_of(self))
end

--- Whether the next frame must first build a program, which can take seconds.
---@return boolean
function Renderer:needs_build()
  class.check(Renderer, self, "needs_build")
  return not (self.scene.grid.min and self.scene:has_programs(defaults.fill(self.options, self.scene.scan)))
end

--- Where the current options put the camera.
---@return clengine.raycast.Camera
function Renderer:camera()
  class.check_receiver(Renderer, self, "camera")
  if not self.closed then return camera.place(choices.camera(self.options, self.scene, self:resolve())) end
  return camera.place(settings.with(self.options, framing.of_box(self.options, self.scene.grid)))
end

--- The sphere that holds the volume, in the patient's space.
---@return clengine.Vector centre
---@return number radius
function Renderer:sphere()
  class.check_receiver(Renderer, self, "sphere")
  return { table.unpack(self.scene.grid.centre) }, self.scene.grid.radius
end

--- Whether a preset makes sense for the volume: those for CT need Hounsfield units, for example.
---@param preset string
---@return boolean
function Renderer:suits(preset)
  class.check(Renderer, self, "suits")
  errors.check_choice("renderer:suits", "preset", preset, presets.NAMES)
  local scan, needed = self.scene.scan, presets.BY_NAME[preset].subject
  if presets.is_for_ct(preset) then return scan:survey().is_ct end
  return not needed or needed == scan:subject()
end

-- The context stays open.
class.closable(Renderer, function(self)
  self.cache:close()
  self.scene:close()
  self.programs:close()
end)

return Renderer
