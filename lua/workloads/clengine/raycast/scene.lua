--- All that the rays read on the device: the scan, its labels, its overlays and its light. A change of options
--- redoes only what it outdates. The options here have our defaults filled in.
local Cache = require "clengine.raycast.cache"
local Channel = require "clengine.raycast.channel"
local Labels = require "clengine.raycast.labels"
local Layer = require "clengine.raycast.layer"
local Light = require "clengine.raycast.light"
local Overlay = require "clengine.raycast.overlay"
local Segmentation = require "clengine.raycast.segmentation"
local cl = require "clengine"
local frame = require "clengine.raycast.frame"
local hull = require "clengine.raycast.hull"
local layout = require "clengine.raycast.layout"
local look = require "clengine.raycast.look"
local palette = require "clengine.raycast.palette"
local settings = require "clengine.raycast.settings"
local shapes = require "clengine.shapes"
local texture = require "clengine.raycast.texture"
local warnings = require "clengine.raycast.warnings"

---@class clengine.raycast.Scene
---@field scan clengine.raycast.Layer
---@field grid clengine.raycast.Grid the scan's
---@field channel clengine.raycast.Channel? that the scan is, if it is of a stack
---@field others clengine.raycast.Scene[] the further channels
---@field cache clengine.raycast.Cache
local Scene = {}
Scene.__index = Scene

--- A scene as one frame sees it. Its passes are the scan's, each further channel's, and then each overlay's.
---@class clengine.raycast.View
---@field programs clengine.Program[] for each pass
---@field kernels string[] their names
---@field keeps_depths boolean
---@field arguments any[][] what each pass's kernel reads
---@field width integer of their vectors
---@field longest_ray number in steps
---@field is_steady boolean whether nothing had to be prepared for it

---@param context clengine.Context
---@param programs clengine.raycast.Programs
---@param volume clengine.Volume|clengine.VolumeStream
---@return clengine.raycast.Scene
function Scene.new(context, programs, volume)
  local function of(one)
    local scan = Layer.new(context, programs, one)
    return setmetatable({ scan = scan, grid = scan.grid, cache = Cache.new(), others = {} }, Scene)
  end
  if not volume.channels then
    local self = of(volume)
    self.channel = volume.channel and Channel.new(self.scan, 1, volume)
    return self
  end
  local first = volume.is_rgb and Channel.brightness(context, volume) or volume
  local _ <close> = volume.is_rgb and first.voxels or nil
  local self, white = of(first), nil
  if volume.is_rgb then
    self.scan:preparer()
    white = self.grid.voxel == "uchar" and 255 or math.max(select(2, self.grid:range()), 1e-30)
  end
  self.channel = Channel.new(self.scan, volume.is_rgb and 0 or 1, volume, white)
  for number = self.channel.number + 1, #volume.channels do
    local other = of(volume.channels[number])
    other.channel = Channel.new(other.scan, number, volume, white)
    table.insert(self.others, other)
  end
  return self
end

--- The channels that have a colour, in order. There are none unless the scan is of a stack.
---@return clengine.raycast.Channel[]
function Scene:channels()
  local channels = { self.channel and self.channel.number > 0 and self.channel or nil }
  for _, other in ipairs(self.others) do
    table.insert(channels, other.channel)
  end
  return channels
end

--- The options for a further channel, which leaves labels and overlays to the first.
---@param options clengine.raycast.Options
---@return clengine.raycast.Options
local function bare(options)
  local copy = settings.with(options, {})
  copy.labels, copy.overlays = nil, nil
  return copy
end

--- Whether the further channels only colour what the scan draws.
---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return boolean
local function is_tinted(self, options)
  return self.channel ~= nil and self.channel.is_rgb and self.others[1] ~= nil and not look.projects(options)
end

---@param options clengine.raycast.Options
---@return clengine.raycast.Look
function Scene:look(options)
  options = self.channel and self.channel:styled(options) or options
  return self.cache:get("look", look.inputs(options), function()
    return look.choose(options, self.scan)
  end)
end

---@param options clengine.raycast.Options
---@return table
local function shown_labels(options)
  return {
    options.labels,
    options.preset == "atlas",
    options.label_table,
    options.show_labels,
    options.hide_labels,
    options.see_through_labels,
  }
end

--- The segmentation's labels; or with the preset for an atlas, the scan's own.
---@param options clengine.raycast.Options
---@return clengine.raycast.Labels?
function Scene:labels(options)
  local cache, is_atlas = self.cache, options.preset == "atlas"
  local segmentation = cache:get("segmentation", { options.labels or is_atlas }, function()
    local volume = options.labels or is_atlas and self.grid:download()
    return volume and Segmentation.list(self.scan, self.grid:adopt(volume --[[@as clengine.Volume]])) or nil
  end)
  local labels = cache:get("labels", shown_labels(options), function()
    return segmentation and Labels.upload(self.scan, segmentation, segmentation:describe(options))
  end)
  cache:get("label colours", { labels, options.label_colours, options.label_opacity }, function()
    if labels and segmentation then labels:paint(segmentation:describe(options)) end
  end)
  return labels
end

---@param options clengine.raycast.Options
---@return clengine.raycast.Overlay[]
function Scene:overlays(options)
  local overlays = {}
  for position, given in ipairs(options.overlays or {}) do
    overlays[position] = self.cache:get("overlay " .. position, { given.volume }, function()
      return Overlay.new(
        self.grid.context,
        self.scan.programs,
        self.grid:adopt(given.volume --[[@as clengine.Volume]])
      )
    end)
    overlays[position]:set(given, position)
  end
  return overlays
end

---@param options clengine.raycast.Options
---@return string[]
function Scene:warnings(options)
  local labels, found =
    self:labels(options), warnings.list(options, self.grid, self:overlays(options), self:channels())
  found[#found + 1] = labels and labels.warning
  return found
end

--- The scan's colours at a step, with the map to match.
---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@param purpose string
---@param step number mm
---@return clengine.raycast.Painting
local function paint(self, options, purpose, step)
  local chosen = self:look(options)
  local painting = self.scan:paint(purpose, chosen.knots, step / chosen.unit)
  self.scan:map_for(options.skipping and options.mode ~= "average" and painting or nil)
  return painting
end

--- Points around what shows of the scan and its labels.
---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return clengine.Vector[]
local function own_hull(self, options)
  local grid, chosen, labels = self.grid, self:look(options), self:labels(options)
  return self.cache:get("hull", { chosen, labels, options.clip, options.cut, options.plane }, function()
    paint(self, options, "light", grid.finest_spacing)
    local bands = palette.bands(look.noticeable(chosen, options, grid), grid)
    local points = hull.around(
      grid,
      { program = self.scan:preparer(), voxels = grid.voxels, bands = bands, map = grid.map },
      options
    )
    local around_labels = labels and hull.around(grid, labels:searched(), options) or {}
    return table.move(around_labels, 1, #around_labels, #points + 1, points)
  end)
end

--- Points around all that shows. There are none if nothing does.
---@param options clengine.raycast.Options
---@return clengine.Vector[]
function Scene:hull(options)
  local points = { table.unpack(own_hull(self, options)) }
  for _, other in ipairs(is_tinted(self, options) and {} or self.others) do
    local around = other:hull(bare(options))
    table.move(around, 1, #around, #points + 1, points)
  end
  for _, overlay in ipairs(self:overlays(options)) do
    local around = not self.grid:misses_box(overlay.layer.grid:bounds()) and overlay:hull(options) or {}
    table.move(around, 1, #around, #points + 1, points)
  end
  return points
end

---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return clengine.raycast.Light
local function provide_light(self, options)
  local points, labels = own_hull(self, options), self:labels(options)
  return self.cache:get("light", { points, options.label_opacity, options.sampling == "nearest" }, function()
    local scan = {
      program = self.scan:preparer(),
      takes_nearest = options.sampling == "nearest",
      is_clear = look.projects(options),
      append_to = function(arguments, cell)
        return self.grid:append_to(arguments, paint(self, options, "light", cell))
      end,
    }
    local around = points[1] and points or self.grid:corners { 0, 0, 0 }
    return Light.new(self.grid, options, around, { scan, labels and labels:caster() })
  end)
end

--- All that the rays' program depends on. Other options are branches in it, since each build takes seconds.
---@param self clengine.raycast.Scene
---@param options clengine.raycast.Options
---@param label_bytes integer?
---@return table defines
---@return clengine.Image? that the rays read in place of the voxels
local function choose_variant(self, options, label_bytes)
  local grid = self.grid
  local device = grid.context.device
  local width, preparing = shapes.width(device, options.width), Layer.preparing_defines(device)
  local is_general = (label_bytes or options.clip or options.plane or options.overlays or self.channel) ~= nil
    or options.sampling ~= "trilinear"
    or look.projects(options)
  if preparing.DRAWS and not is_general and width == shapes.width(device) then return preparing end
  local image = width == 1
    and self.cache:get("image", {}, function()
      local preparer = self.scan:preparer()
      return texture.suits(grid) and texture.make(grid, preparer) or nil
    end)
  return {
    DRAWS = true,
    WIDTH = width,
    GENERAL = is_general,
    LABEL_BYTES = label_bytes,
    FILTERED = image and true,
  },
    image or nil
end

--- Whether a view would build nothing.
---@param options clengine.raycast.Options
---@return boolean
function Scene:has_programs(options)
  local labels, are_kept = self.cache:peek("labels", shown_labels(options))
  if not are_kept and (options.labels or options.preset == "atlas") then return false end
  for position, given in ipairs(options.overlays or {}) do
    if not self.cache:peek("overlay " .. position, { given.volume }) then return false end
  end
  return self.scan.programs:peek(
    self.grid,
    "raycast.cl",
    (choose_variant(self, options, labels and labels.bytes))
  ) ~= nil
end

--- Brings the device up to date with the options, whose camera is framed.
---@param options clengine.raycast.Options
---@param sampling clengine.raycast.Sampling
---@param changes table? to the fields of its Frame
---@return clengine.raycast.View
function Scene:view(options, sampling, changes)
  local scan, grid = self.scan, self.grid
  local made = self.cache.made + scan.cache.made
  scan:preparer()
  local labels = self:labels(options)
  local defines, image = choose_variant(self, options, labels and labels.bytes)
  local fields = settings.with(frame.describe(options, grid, self:look(options), sampling), changes or {})
  if is_tinted(self, options) then fields.keeps_depths = 1 end
  local light = frame.lighting(options) == "SOFT" and provide_light(self, options) or nil
  fields.lattice = light and light.lattice
  local arguments =
    grid:append_to({ scan:stage(layout.Frame, fields) }, paint(self, options, "rays", fields.step))
  arguments[#arguments + 1] = light and light.planes or cl.null
  arguments[#arguments + 1] = image
  if labels then labels:append_to(arguments) end
  local view = {
    programs = { scan.programs:get(grid, "raycast.cl", defines) },
    kernels = { "render" },
    arguments = { arguments },
    keeps_depths = fields.keeps_depths == 1,
    width = shapes.width(grid.context.device, options.width),
    longest_ray = 2 * grid.radius / fields.step,
  }
  local function add_pass(kernel, program, its_arguments)
    local pass = #view.kernels + 1
    view.kernels[pass], view.programs[pass], view.arguments[pass] = kernel, program, its_arguments
  end
  for _, other in ipairs(self.others) do
    if is_tinted(self, options) then
      add_pass("tint_by_channel", other.channel:tinting(options, fields))
    else
      local own = other:view(bare(options), sampling, { adds = 1, least_alpha = fields.least_alpha })
      add_pass("render", own.programs[1], own.arguments[1])
    end
  end
  for _, overlay in ipairs(self:overlays(options)) do
    add_pass("blend_overlay", overlay:pass(options, scan))
  end
  view.is_steady = self.cache.made + scan.cache.made == made
  return view
end

function Scene:close()
  self.cache:close()
  self.scan:close()
  for _, other in ipairs(self.others) do
    other:close()
  end
end

return Scene
