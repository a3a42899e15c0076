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

---@class clengine.raycast.Scene
---@field grid clengine.raycast.Grid
---@field package cache clengine.raycast.Cache
---@field package programs table<string, clengine.Program> by variant, so that going back to one costs no build
---@field package frame clengine.Buffer one Frame struct
---@field package palette clengine.Buffer one Palette struct
---@field package bands number[] the palette's
local Scene = {}
Scene.__index = Scene

--- A scene as one frame sees it.
---@class clengine.raycast.View
---@field program clengine.Program
---@field width integer of its vectors
---@field arguments clengine.Buffer[] what its kernel "render" reads
---@field look clengine.raycast.Look
---@field warnings string[]

---@param context clengine.Context
---@param volume clengine.Volume
---@return clengine.raycast.Scene
function Scene.new(context, volume)
  return setmetatable({
    grid = Grid.upload(context, volume),
    cache = Cache.new(),
    programs = {},
    frame = context:buffer(layout.Frame, 1),
    palette = context:buffer(layout.Palette, 1),
  }, Scene)
end

---@param grid clengine.raycast.Grid
---@param options clengine.raycast.Options
---@return clengine.raycast.Variant
local function choose_variant(grid, options)
  local nearest = options.sampling == "nearest"
  local packs = not nearest and grid:can_pack(options.pack_budget)
  local light, projects = frame.light(options), look.projects(options)
  local lights_scan = light ~= "UNLIT" and not projects
  return {
    voxel = grid.voxel,
    packing = not packs and "PLAIN" or lights_scan and "GRADIENTS" or "CELLS",
    light = light,
    projects = projects,
    has_faces = lights_scan and options.clip ~= nil,
    has_labels = options.labels ~= nil,
    nearest = nearest,
    width = math.tointeger(options.width or cl.vector_width(grid.context.device)),
  }
end

---@param options clengine.raycast.Options
---@return boolean
function Scene:has_program(options)
  return self.programs[layout.name_of(choose_variant(self.grid, options))] ~= nil
end

--- Any program can also measure the volume, so the first one does.
---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return clengine.Program
---@return clengine.raycast.Variant
local function provide_program(self, options)
  local variant = choose_variant(self.grid, options)
  local name = layout.name_of(variant)
  self.programs[name] = self.programs[name] or layout.build(self.grid.context, variant)
  if not self.grid.min then self.grid:find_range(self.programs[name]) end
  return self.programs[name], variant
end

---@param options clengine.raycast.Options
---@return clengine.raycast.Survey
function Scene:survey(options)
  return self.cache:get("survey", {}, function()
    return self.grid:survey((provide_program(self, options)))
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
  self.palette:write { fields }
  self.bands = fields.bands
  local colours = context:buffer("float4", fields.last_entry + 1)
  local listed <close> = context:buffer(layout.Knot, structs)
  local kernel <close> = program:kernel "tabulate"
  local group = context.device.type == "cpu" and 1 or nil
  kernel:enqueue({ global = #colours, group = group }, self.palette, listed, colours)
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
---@return clengine.raycast.View
function Scene:view(options)
  local grid, cache = self.grid, self.cache
  local program, variant = provide_program(self, options)
  local chosen = cache:get("look", look.inputs(options), function()
    return look.choose(options, function()
      return self:survey(options)
    end)
  end)
  self.frame:write { frame.describe(options, grid, chosen) }
  cache:get("packed", { variant.packing }, function()
    grid:pack(program, variant.packing)
  end)
  local colours = cache:get("colours", { chosen, options.step }, function()
    return tabulate(self, program, chosen.knots, options.step)
  end)
  local skips = options.skipping and options.mode ~= "average"
  cache:get("map", skips and self.bands or {}, function()
    if skips then
      grid:map_empty_space(program, self.palette)
    else
      grid.map:fill(0)
    end
  end)
  local labels = provide_labels(self, program, options)
  local arguments = {
    self.frame,
    grid.description,
    self.palette,
    grid.voxels,
    grid.packed or grid.voxels,
    grid.map,
    colours,
    table.unpack(labels and { labels.words, labels.map, labels.colours } or {}),
  }
  return {
    program = program,
    width = variant.width,
    arguments = arguments,
    look = chosen,
    warnings = labels and labels.warnings or {},
  }
end

function Scene:close()
  self.cache:close()
  for _, program in pairs(self.programs) do
    program:close()
  end
  self.frame:close()
  self.palette:close()
  self.grid:close()
end

return Scene
