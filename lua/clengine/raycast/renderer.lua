--- Draws one volume again and again, as its options change.
local Cache = require "clengine.raycast.cache"
local Scene = require "clengine.raycast.scene"
local Tracer = require "clengine.raycast.tracer"
local camera = require "clengine.raycast.camera"
local cl = require "clengine"
local errors = require "clengine.errors"
local finish = require "clengine.raycast.finish"
local presets = require "clengine.raycast.presets"
local settings = require "clengine.raycast.settings"
local team = require "clengine.raycast.team"

---@class clengine.raycast.Renderer
---@field context clengine.Context
---@field options clengine.raycast.Options the checked options; change them with set
---@field preset string? the last frame's, given or chosen; none with a transfer function
---@field window number[]? the same
---@field warnings string[] about the last frame
---@field package scene clengine.raycast.Scene
---@field package cache clengine.raycast.Cache
---@field package finisher clengine.Kernel?
---@field package pixels clengine.Array?
---@field package is_closed boolean?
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
  return setmetatable({
    context = context,
    options = settings.merge(options),
    scene = Scene.new(context, volume),
    cache = Cache.new(),
    warnings = {},
  }, Renderer)
end

---@param call string
---@param self any
local function check_self(call, self)
  errors.check_receiver(getmetatable(self) == Renderer, call, "a renderer", self)
end

---@param call string
---@param self any
local function check_open(call, self)
  check_self(call, self)
  if self.is_closed then errors.raise("%s: the renderer is closed", call) end
end

--- Changes the options that are given. If one is refused, none changes.
---@param options clengine.raycast.Options?
function Renderer:set(options)
  check_self("renderer:set", self)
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

--- Does all that comes before a frame's first launch.
---@param self clengine.raycast.Renderer
---@param changes clengine.raycast.Options?
---@return clengine.raycast.Tracer
---@return clengine.Buffer? finished for the picture, unless the rays are that
local function begin_frame(self, changes)
  if changes then self:set(changes) end
  if self.pixels then self.pixels:close() end
  local options = self.options
  local view = self.scene:view(options)
  self.preset, self.warnings = view.look.preset, view.warnings
  self.window = view.look.window and { table.unpack(view.look.window) }

  local size, finishes = finish.ray_size(options), finish.is_needed(options)
  local finished = provide_picture(self, "finished", finishes and options.size or nil)
  if finishes then self.finisher = self.finisher or finish.build(self.context) end
  local tracer = self.cache:get("tracer", { view.program }, function()
    return Tracer.new(self.context, view)
  end)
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
  check_open("renderer:render", self)
  local tracer, finished = begin_frame(self, options)
  local started = cl.clock()
  for tile in tracer:tiles(self.options.tile) do
    tracer:launch(tile)
  end
  return end_frame(self, tracer, finished, started)
end

--- The same frame, with its tiles shared among ranks that all call this.
---@param ranks clengine.raycast.Team
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture? picture only at rank 0
function Renderer:render_together(ranks, options)
  check_open("renderer:render_together", self)
  errors.expect(type(ranks) == "table" and ranks.map, "renderer:render_together", "clengine.ranks", ranks)
  local tracer, finished = begin_frame(self, options)
  local outcome = team.trace(ranks, tracer, self.options.tile)
  if not outcome then return nil end
  local picture = end_frame(self, tracer, finished, outcome.started)
  picture.samples, picture.exchange_seconds = outcome.samples, outcome.exchange_seconds
  return picture
end

--- Whether the next frame must first build a program, which can take seconds.
---@return boolean
function Renderer:needs_build()
  check_open("renderer:needs_build", self)
  return not self.scene:has_program(self.options) or finish.is_needed(self.options) and not self.finisher
end

--- Where the current options put the camera.
---@return clengine.raycast.Camera
function Renderer:camera()
  check_self("renderer:camera", self)
  return camera.place(self.options, self.scene.grid)
end

--- The sphere that holds the volume, in the patient's space.
---@return clengine.Vector centre
---@return number radius
function Renderer:sphere()
  check_self("renderer:sphere", self)
  return { table.unpack(self.scene.grid.centre) }, self.scene.grid.radius
end

--- Whether a preset makes sense for the volume: those for CT need Hounsfield units.
---@param preset string
---@return boolean
function Renderer:suits(preset)
  check_open("renderer:suits", self)
  errors.check_choice("renderer:suits", "preset", preset, presets.NAMES)
  return not presets.is_for_ct(preset) or self.scene:survey(self.options).is_ct
end

--- Releases every device object. The context stays open.
function Renderer:close()
  check_self("renderer:close", self)
  self.is_closed = true
  self.cache:close()
  if self.finisher then self.finisher:close() end
  self.scene:close()
end

Renderer.__close = Renderer.close

return Renderer
