--- The ray caster's options: what each accepts, and its default.
local colours = require "clengine.raycast.colours"
local import = require "clengine.raycast.import"
local knots = require "clengine.raycast.knots"
local layout = require "clengine.raycast.layout"
local presets = require "clengine.raycast.presets"
local rules = require "clengine.raycast.rules"
local volumes = require "clengine.volume"

local options = {}

--- Any option that has no default is unset again by false.
---@class clengine.raycast.Options
---@field size integer[]? width and height
---@field supersample integer? rays across a pixel
---@field background number[]|string|nil red, green and blue; a name; "#rrggbb"; or "transparent"
---@field marker boolean?
---@field tile integer?
---@field from string? a side of the patient, which sets the azimuth and the elevation
---@field azimuth number?
---@field elevation number?
---@field distance number|false|nil
---@field turn number? degrees by which the camera, however it was placed, goes on around its target
---@field eye clengine.Vector|false|nil
---@field look_at clengine.Vector|false|nil
---@field up clengine.Vector|false|nil
---@field fov number?
---@field projection "perspective"|"parallel"|nil
---@field step number?
---@field sampling "trilinear"|"nearest"|nil
---@field mode "composite"|"maximum"|"average"|"isosurface"|nil
---@field iso number|false|nil
---@field preset string|false|nil
---@field colour_map number[][]|string|false|nil a name, knots, or a file of them
---@field labels clengine.Volume|string|false|nil a segmentation, or its file
---@field label_opacity number?
---@field label_colours number[][]|false|nil each a label, red, green and blue
---@field transfer number[][]|string|false|nil knots, or a file of them
---@field window number[]|false|nil centre and width
---@field ranges number[][]|false|nil one or two of { low, high } or { low, high, red, green, blue }
---@field clip number[]|false|nil two opposite corners
---@field cut boolean?
---@field shading boolean?
---@field ambient number?
---@field diffuse number?
---@field specular number?
---@field exponent number?
---@field light clengine.Vector|false|nil
---@field attenuation number[]? constant, linear and quadratic
---@field skipping boolean?
---@field pack_budget number? MiB
---@field width integer|false|nil lanes

options.MAX_SIDE = 65536
options.MAX_PIXELS = 1 << 28
options.MODES = { "composite", "maximum", "average", "isosurface" }

local FARTHEST = 1e9
local LARGEST = 1e38

local between, flag, list_of, one_of = rules.between, rules.flag, rules.list_of, rules.one_of
local angle = between(-FARTHEST, FARTHEST, "degrees")
local coordinate = between(-FARTHEST, FARTHEST)
local level = between(-LARGEST, LARGEST)
local place = list_of(3, coordinate, "x, y and z in mm")
local strength = between(0, 1000)
local colour = list_of(3, between(0, 1), "")

---@param range any
---@return boolean
local function is_range(range)
  if type(range) ~= "table" or not list_of(#range == 5 and 5 or 2, level, "").accepts(range) then
    return false
  end
  return range[1] <= range[2] and (#range == 2 or colour.accepts { table.unpack(range, 3) })
end

---@param entries any
---@return boolean
local function are_label_colours(entries)
  if type(entries) ~= "table" or #entries == 0 then return false end
  for _, entry in ipairs(entries) do
    local is_label = list_of(4, between(0, layout.LAST_LABEL), "").accepts(entry) and entry[1] >= 1
    if not (is_label and entry[1] % 1 == 0 and colour.accepts { table.unpack(entry, 2) }) then
      return false
    end
  end
  return true
end

---@param value table|string
---@return clengine.raycast.Knots
local function take_knots(value)
  return type(value) == "string" and import.read(value) or knots.check(value --[[@as table]])
end

--- Each option's rule and default.
---@type table<string, { [1]: clengine.raycast.Rule, [2]: any }>
options.BY_NAME = {
  size = {
    list_of(
      2,
      rules.count_to(options.MAX_SIDE, ""),
      ("a width and height of 1 to %d pixels, and at most %d in all"):format(
        options.MAX_SIDE,
        options.MAX_PIXELS
      ),
      function(size)
        return size[1] * size[2] <= options.MAX_PIXELS
      end
    ),
    { 1024, 1024 },
  },
  tile = { rules.count_to(2 ^ 53, "a whole number, 1 or more"), 512 },
  azimuth = { angle, 30 },
  elevation = { angle, 10 },
  turn = { angle, 0 },
  distance = { between(0, FARTHEST, "mm, from 0 to 1e9") },
  eye = { place },
  look_at = { place },
  up = {
    list_of(3, coordinate, "a direction", function(up)
      return up[1] ^ 2 + up[2] ^ 2 + up[3] ^ 2 > 0
    end),
  },
  fov = { between(1e-6, 179, "more than 0 and at most 179 degrees"), 30 },
  projection = { one_of("perspective", "parallel"), "perspective" },
  step = { between(1e-3, 1e4, "from 0.001 to 10000 voxels"), 0.5 },
  sampling = { one_of("trilinear", "nearest"), "trilinear" },
  transfer = {
    {
      expected = "a list of knots or a file's name",
      accepts = function(value)
        return type(value) == "table" or type(value) == "string"
      end,
      take = take_knots,
    },
  },
  mode = { one_of(table.unpack(options.MODES)), "composite" },
  iso = { level },
  preset = { one_of(table.unpack(presets.NAMES)) },
  colour_map = {
    {
      expected = table.concat(colours.MAP_NAMES, ", ") .. " or a transfer function's file",
      accepts = function(value)
        return type(value) == "table" or colours.map(value) or type(value) == "string" and value:find "[./]"
      end,
      take = function(value)
        return colours.map(value) and value or take_knots(value)
      end,
    },
  },
  labels = {
    {
      expected = "a volume from clengine.volume or a file's name",
      accepts = function(value)
        return type(value) == "string" or type(value) == "table" and value.affine and value.voxels
      end,
      take = function(value)
        return type(value) == "string" and volumes.load(value) or value
      end,
    },
  },
  label_opacity = { between(0, 1), 0.8 },
  label_colours = {
    {
      expected = ("a list of a label from 1 to %d, and red, green and blue from 0 to 1"):format(
        layout.LAST_LABEL
      ),
      accepts = are_label_colours,
    },
  },
  background = {
    {
      expected = 'red, green and blue from 0 to 1, "#rrggbb", black, grey, white or transparent',
      accepts = function(value)
        return value == "transparent"
          or type(value) == "string" and colours.parse(value)
          or colour.accepts(value)
      end,
      take = function(value)
        return type(value) == "table" and { table.unpack(value) } or colours.parse(value) or value
      end,
    },
    { 0, 0, 0 },
  },
  supersample = { one_of(1, 2, 3, 4), 1 },
  marker = { flag, false },
  window = {
    list_of(2, level, "a centre and a width above 0", function(window)
      return window[2] > 0
    end),
  },
  ranges = {
    {
      expected = "one or two ranges, each a low and a high value and perhaps red, green and blue from 0 to 1",
      accepts = function(ranges)
        return type(ranges) == "table"
          and #ranges <= 2
          and is_range(ranges[1])
          and (#ranges == 1 or is_range(ranges[2]))
      end,
    },
  },
  clip = { list_of(6, coordinate, "two corners in mm") },
  cut = { flag, false },
  shading = { flag, true },
  ambient = { strength, 0.2 },
  diffuse = { strength, 0.7 },
  specular = { strength, 0.3 },
  exponent = { between(0, 10000), 20 },
  light = { place },
  attenuation = {
    list_of(3, between(0, FARTHEST), "three terms of 0 or more, not all 0", function(terms)
      return terms[1] + terms[2] + terms[3] > 0
    end),
    { 1, 0, 0 },
  },
  skipping = { flag, true },
  pack_budget = { between(0, math.huge, "MiB, 0 or more"), 512 },
  width = { one_of(1, 4, 8, 16) },
}

return options
