--- Draws one volume again and again, as its options change.
local Cache = require "clengine.raycast.cache"
local Scene = require "clengine.raycast.scene"
local Tracer = require "clengine.raycast.tracer"
local camera = require "clengine.raycast.camera"
local cl = require "clengine"
local class = require "clengine.class"
local distributed = require "clengine.raycast.distributed"
local errors = require "clengine.errors"
local finish = require "clengine.raycast.finish"
local frame = require "clengine.raycast.frame"
local presets = require "clengine.raycast.presets"
local sampling = require "clengine.raycast.sampling"
local settings = require "clengine.raycast.settings"

local BURST_TILE, BURST_SECONDS, MOST_IN_BURST = 64, 0.02, 8

---@class clengine.raycast.Renderer: clengine.Closable
---@field context clengine.Context
---@field options clengine.raycast.Options the checked options; change them with set
---@field preset string? the last frame's, given or chosen; none with a transfer function
---@field window number[]? the same
---@field warnings string[] about the last frame
---@field package scene clengine.raycast.Scene
---@field package cache clengine.raycast.Cache
---@field package finisher clengine.Kernel
---@field package pixels clengine.Array?
local Renderer = class.new "renderer"

---@class clengine.raycast.Picture
---@field pixels clengine.Array uchar4, top row first; valid until the renderer's next frame
---@field width integer
---@field height integer
---@field is_transparent boolean whether alpha varies
---@field samples integer how often the volume was sampled
---@field seconds number from the first launch until the pixels could be read
---@field exchange_seconds number? from several ranks: the part of that beyond the slowest one's tracing

---@param context clengine.Context
---@param volume clengine.Volume|clengine.VolumeStream
---@param options clengine.raycast.Options?
---@return clengine.raycast.Renderer
function Renderer.new(context, volume, options)
  errors.expect(cl.kind(context) == "context", "raycast", "a context", context)
  errors.expect(
    type(volume) == "table" and (volume.affine and volume.voxels or volume.each_slab),
    "raycast",
    "a volume from clengine.volume",
    volume
  )
  return setmetatable({
    context = context,
    options = settings.merge(options),
    scene = Scene.new(context, volume),
    cache = Cache.new(),
    warnings = {},
  }, Renderer)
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
---@return clengine.Buffer
local function provide_picture(self, name, size)
  local count = size and size[1] * size[2]
  return self.cache:get(name, { count }, function()
    return count and self.context:buffer("uchar4", count)
  end)
end

---@param self clengine.raycast.Renderer
---@param view clengine.raycast.View
---@return clengine.raycast.Tracer
local function provide_tracer(self, view)
  return self.cache:get("tracer", { view.program }, function()
    return Tracer.new(self.context, view)
  end)
end

---@param self clengine.raycast.Renderer
---@return clengine.raycast.Sampling
local function provide_sampling(self)
  local given = settings.given_step(self.options)
  if given then return { step = given, seek_steps = 1 } end
  if not frame.allows(self.scene.grid, sampling.CONVERGED.step) then return sampling.USUAL end
  return self.cache:get("sampling", sampling.inputs(self.options), function()
    return sampling.choose(self.options, function(options, tried)
      local view = self.scene:view(options, tried)
      local tracer, size = provide_tracer(self, view), finish.ray_size(options)
      tracer:aim(view, provide_picture(self, "trial", size), size)
      tracer:launch { offset = { 0, 0 }, global = size }
      local pixels <close> = tracer.rays:read()
      return pixels:tostring()
    end)
  end)
end

--- Does all that comes before a frame's first launch.
---@param self clengine.raycast.Renderer
---@param changes clengine.raycast.Options?
---@return clengine.raycast.Tracer
---@return clengine.Buffer? finished for the picture, unless the rays are that
local function begin_frame(self, changes)
  if changes then self:set(changes) end
  if self.pixels then self.pixels:close() end
  local options, sampled = self.options, provide_sampling(self)
  local view = self.scene:view(options, sampled)
  if not settings.given_step(options) then settings.note_chosen_step(options, sampled.step) end
  self.preset, self.warnings = view.look.preset, view.warnings
  self.window = view.look.window and { table.unpack(view.look.window) }

  local size, finishes = finish.ray_size(options), finish.is_needed(options)
  local finished = provide_picture(self, "finished", finishes and options.size or nil)
  self.finisher = self.cache:get("finisher", {}, function()
    return view.preparer:kernel "finish_rows"
  end)
  local tracer = provide_tracer(self, view)
  tracer:aim(view, provide_picture(self, "rays", size), size)
  return tracer, finished
end

---@param self clengine.raycast.Renderer
---@param tracer clengine.raycast.Tracer
---@param finished clengine.Buffer?
---@param started number
---@return clengine.raycast.Picture
local function end_frame(self, tracer, finished, started)
  if finished then finish.enqueue(self.finisher, self.options, self.scene.grid, tracer.rays, finished) end
  self.pixels = (finished or tracer.rays):map "read"
  local seconds = cl.clock() - started
  local width, height = table.unpack(self.options.size)
  return {
    pixels = self.pixels,
    width = math.floor(width),
    height = math.floor(height),
    is_transparent = self.options.background == "transparent",
    samples = tracer:count_samples(),
    seconds = seconds,
  }
end

--- Draws a frame, after setting any options that are given.
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function Renderer:render(options)
  class.check(Renderer, self, "render")
  local tracer, finished = begin_frame(self, options)
  local started = cl.clock()
  for tile in tracer:tiles(self.options.tile) do
    tracer:launch(tile)
  end
  tracer:conclude()
  return end_frame(self, tracer, finished, started)
end

--- The same frame in short bursts of tiles, between which the caller can give it up.
---@param goes_on fun(): any asked after each burst
---@return clengine.raycast.Picture? picture nil if that said no
function Renderer:render_while(goes_on)
  class.check(Renderer, self, "render_while")
  errors.expect(type(goes_on) == "function", "renderer:render_while", "a function", goes_on)
  local tracer, finished = begin_frame(self)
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
  return end_frame(self, tracer, finished, started)
end

--- The same frame, with its tiles shared among ranks that all call this.
---@param ranks clengine.raycast.Ranks
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture? picture only at rank 0
function Renderer:render_together(ranks, options)
  class.check(Renderer, self, "render_together")
  errors.expect(type(ranks) == "table" and ranks.map, "renderer:render_together", "clengine.ranks", ranks)
  local tracer, finished = begin_frame(self, options)
  local outcome = distributed.trace(ranks, tracer, self.options.tile)
  if not outcome then return nil end
  local picture = end_frame(self, tracer, finished, outcome.started)
  picture.samples, picture.exchange_seconds = outcome.samples, outcome.exchange_seconds
  return picture
end

--- Whether the next frame must first build a program, which can take seconds.
---@return boolean
function Renderer:needs_build()
  class.check(Renderer, self, "needs_build")
  return not self.scene:has_program(self.options)
end

--- Where the current options put the camera.
---@return clengine.raycast.Camera
function Renderer:camera()
  class.check_receiver(Renderer, self, "camera")
  return camera.place(self.options, self.scene.grid)
end

--- The sphere that holds the volume, in the patient's space.
---@return clengine.Vector centre
---@return number radius
function Renderer:sphere()
  class.check_receiver(Renderer, self, "sphere")
  return { table.unpack(self.scene.grid.centre) }, self.scene.grid.radius
end

--- Whether a preset makes sense for the volume: those for CT need Hounsfield units.
---@param preset string
---@return boolean
function Renderer:suits(preset)
  class.check(Renderer, self, "suits")
  errors.check_choice("renderer:suits", "preset", preset, presets.NAMES)
  return not presets.is_for_ct(preset) or self.scene:survey().is_ct
end

-- The context stays open.
class.closable(Renderer, function(self)
  self.cache:close()
  self.scene:close()
end)

return Renderer
