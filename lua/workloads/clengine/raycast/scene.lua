--- All that the rays read on the device: the program, the volume, its colours and its labels. A change of options
--- redoes only what it outdates.
local Cache = require "clengine.raycast.cache"
local Grid = require "clengine.raycast.grid"
local Labels = require "clengine.raycast.labels"
local cl = require "clengine"
local frame = require "clengine.raycast.frame"
local layout = require "clengine.raycast.layout"
local look = require "clengine.raycast.look"
local palette = require "clengine.raycast.palette"
local shapes = require "clengine.shapes"
local texture = require "clengine.raycast.texture"

---@class clengine.raycast.Scene
---@field grid clengine.raycast.Grid
---@field package cache clengine.raycast.Cache
---@field package programs table<string, clengine.Program> by variant, so that going back to one costs no build
---@field package preparer clengine.Program? one of those
---@field package frame clengine.Buffer one Frame struct
---@field package staged_frame clengine.Array what is written to that, so that the write need not wait
---@field package palette clengine.Buffer one Palette struct
---@field package bands number[] the palette's
local Scene = {}
Scene.__index = Scene

--- A scene as one frame sees it.
---@class clengine.raycast.View
---@field program clengine.Program
---@field preparer clengine.Program with every kernel but "render"
---@field width integer of its vectors
---@field arguments any[] what its kernel "render" reads
---@field look clengine.raycast.Look
---@field warnings string[]
---@field longest_ray number in steps
---@field is_steady boolean whether nothing had to be prepared for it

---@param context clengine.Context
---@param volume clengine.Volume|clengine.VolumeStream
---@return clengine.raycast.Scene
function Scene.new(context, volume)
  return setmetatable({
    grid = Grid.upload(context, volume),
    cache = Cache.new(),
    programs = {},
    frame = context:buffer(layout.Frame, 1),
    staged_frame = cl.array(layout.Frame, 1),
    palette = context:buffer(layout.Palette, 1),
  }, Scene)
end

--- All that the rays' program depends on. Other options are branches in it, since each build takes seconds.
---@class clengine.raycast.Variant
---@field WIDTH integer
---@field GENERAL boolean? whether it has the branches that few pictures need
---@field LABEL_BYTES integer?
---@field FILTERED boolean? follows from the width and the volume

---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@param labels clengine.raycast.Labels?
---@return clengine.raycast.Variant
local function choose_variant(self, options, labels)
  return {
    WIDTH = math.tointeger(shapes.width(self.grid.context.device, options.width)),
    GENERAL = (labels or options.clip or options.sampling == "nearest" or look.projects(options)) and true
      or nil,
    LABEL_BYTES = labels and labels.bytes,
  }
end

---@param variant clengine.raycast.Variant
---@return string
local function name_of(variant)
  return ("%d %s %s"):format(variant.WIDTH, variant.GENERAL, variant.LABEL_BYTES)
end

--- The program that prepares the volume for any options. It draws plain pictures too, unless that may be done
--- from an image, which only the volume's measures can decide.
---@param self clengine.raycast.Scene
---@return clengine.Program
local function provide_preparer(self)
  local grid = self.grid
  if not self.preparer then
    local may_filter = texture.is_offered(grid.context.device)
    self.preparer =
      layout.build(grid, "raycast.cl", { PREPARES = true, DRAWS = not may_filter, FILTERED = may_filter })
    self.programs[may_filter and "none" or name_of { WIDTH = shapes.width(grid.context.device) }] =
      self.preparer
  end
  if not grid.min then grid:find_range(self.preparer) end
  return self.preparer
end

---@param self clengine.raycast.Scene
---@param variant clengine.raycast.Variant
---@return clengine.Program
local function provide_drawer(self, variant)
  local name, defines = name_of(variant), { DRAWS = true }
  for define, value in pairs(variant) do
    defines[define] = value
  end
  self.programs[name] = self.programs[name] or layout.build(self.grid, "raycast.cl", defines)
  return self.programs[name]
end

---@param options clengine.raycast.Options
---@return boolean
function Scene:has_program(options)
  local labels = self.cache:peek("labels", { options.labels })
  return (labels or not options.labels)
    and self.programs[name_of(choose_variant(self, options, labels))] ~= nil
end

---@return clengine.raycast.Survey
function Scene:survey()
  return self.cache:get("survey", {}, function()
    return self.grid:survey(provide_preparer(self))
  end)
end

--- Writes the palette, and makes its table of colours.
---@param self clengine.raycast.Scene
---@param program clengine.Program
---@param knots clengine.raycast.Knots
---@param step number voxels
---@return clengine.Buffer
local function tabulate(self, program, knots, step)
  local context = self.grid.context
  local fields, structs = palette.describe(knots, self.grid, step * self.grid.finest_spacing)
  self.palette:write { fields }:close()
  self.bands = fields.bands
  local colours = context:buffer("float4", fields.last_entry + 2)
  local listed <close> = context:buffer(layout.Knot, structs)
  local kernel <close> = program:kernel "tabulate"
  kernel:launch(shapes.exact(context.device, { #colours - 1 }), self.palette, listed, colours)
  return colours
end

---@param self clengine.raycast.Scene
---@param program clengine.Program
---@param options clengine.raycast.Options
---@return clengine.raycast.Labels?
local function provide_labels(self, program, options)
  local volume = options.labels --[[@as clengine.Volume?]]
  local labels = self.cache:get("labels", { volume }, function()
    return volume and Labels.upload(self.grid, program, volume)
  end)
  self.cache:get("label colours", { labels, options.label_colours }, function()
    if labels then labels:paint(options.label_colours or {}) end
  end)
  return labels
end

--- Brings the device up to date with the options.
---@param options clengine.raycast.Options
---@param sampling clengine.raycast.Sampling
---@return clengine.raycast.View
function Scene:view(options, sampling)
  local grid, cache, made = self.grid, self.cache, self.cache.made
  local preparer = provide_preparer(self)
  local labels = provide_labels(self, preparer, options)
  local variant = choose_variant(self, options, labels)
  local image = variant.WIDTH == 1
    and cache:get("image", {}, function()
      return texture.suits(grid) and texture.make(grid, preparer) or nil
    end)
  variant.FILTERED = image and true
  local chosen = cache:get("look", look.inputs(options), function()
    return look.choose(options, function()
      return self:survey()
    end)
  end)
  local fields = frame.describe(options, grid, chosen, sampling)
  self.staged_frame[1] = fields
  self.frame:write(self.staged_frame, { wait = false }):close()
  local colours = cache:get("colours", { chosen, sampling.step }, function()
    return tabulate(self, preparer, chosen.knots, sampling.step)
  end)
  local skips = options.skipping and options.mode ~= "average"
  cache:get("map", skips and self.bands or {}, function()
    if skips then
      grid:map_empty_space(preparer, self.palette)
    else
      grid.map:fill(0):close()
    end
  end)
  local arguments = grid.voxels:append_to { self.frame, grid.description, self.palette, grid.map, colours }
  arguments[#arguments + 1] = image or nil
  if labels then labels:append_to(arguments) end
  return {
    program = provide_drawer(self, variant),
    preparer = preparer,
    width = variant.WIDTH,
    arguments = arguments,
    look = chosen,
    longest_ray = 2 * grid.radius / fields.step,
    is_steady = cache.made == made,
    warnings = labels and labels.warnings or {},
  }
end

function Scene:close()
  self.cache:close()
  for _, program in pairs(self.programs) do
    program:close()
  end
  self.frame:close()
  self.staged_frame:close()
  self.palette:close()
  self.grid:close()
end

return Scene
