--- The ray caster's options: their defaults, and what each accepts.
local colours = require "clengine.raycast.colours"
local errors = require "clengine.errors"
local import = require "clengine.raycast.import"
local knots = require "clengine.raycast.knots"
local layout = require "clengine.raycast.layout"
local presets = require "clengine.raycast.presets"
local volumes = require "clengine.volume"

local settings = {}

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

settings.MAX_SIDE = 65536
settings.MAX_PIXELS = 1 << 28
settings.MODES = { "composite", "maximum", "average", "isosurface" }
settings.SIDES = { "front", "back", "left", "right", "top", "bottom" }

--- Azimuth and elevation. From above and below, the patient's front is at the top.
local VIEWS = {
  front = { 0, 0 },
  back = { 180, 0 },
  left = { -90, 0 },
  right = { 90, 0 },
  top = { 180, 90 },
  bottom = { 0, -90 },
}
VIEWS.anterior, VIEWS.posterior, VIEWS.superior, VIEWS.inferior =
  VIEWS.front, VIEWS.back, VIEWS.top, VIEWS.bottom

local FARTHEST = 1e9
local LARGEST = 1e38

---@class clengine.raycast.Rule
---@field expected string
---@field accepts fun(value: any): any
---@field take (fun(value: any): any)? what is kept of it, if not a copy

---@param low number
---@param high number
---@param expected string?
---@return clengine.raycast.Rule
local function between(low, high, expected)
  return {
    expected = expected or ("a number from %g to %g"):format(low, high),
    accepts = function(value)
      return type(value) == "number" and value >= low and value <= high
    end,
  }
end

---@param count integer
---@param element clengine.raycast.Rule
---@param expected string
---@param also (fun(list: number[]): any)?
---@return clengine.raycast.Rule
local function list_of(count, element, expected, also)
  local function accepts(value)
    if type(value) ~= "table" or #value ~= count then return false end
    for position = 1, count do
      if not element.accepts(value[position]) then return false end
    end
    return not also or also(value)
  end
  return { expected = expected, accepts = accepts }
end

---@param ... string|integer
---@return clengine.raycast.Rule
local function one_of(...)
  local choices = {}
  for _, choice in ipairs { ... } do
    choices[choice] = true
  end
  return {
    expected = table.concat({ ... }, ", "):gsub(", ([^,]*)$", " or %1"),
    accepts = function(value)
      return choices[value]
    end,
  }
end

local flag = {
  expected = "true or false",
  accepts = function(value)
    return type(value) == "boolean"
  end,
}
local angle = between(-FARTHEST, FARTHEST, "degrees")
local coordinate = between(-FARTHEST, FARTHEST)
local level = between(-LARGEST, LARGEST)
local place = list_of(3, coordinate, "x, y and z in mm")
local strength = between(0, 1000)
local side = {
  expected = ("a whole number from 1 to %d"):format(settings.MAX_SIDE),
  accepts = function(value)
    return between(1, settings.MAX_SIDE).accepts(value) and value % 1 == 0
  end,
}

---@param range any
---@return boolean
local function is_range(range)
  if type(range) ~= "table" or not list_of(#range == 5 and 5 or 2, level, "").accepts(range) then
    return false
  end
  return range[1] <= range[2]
    and (#range == 2 or list_of(3, between(0, 1), "").accepts { table.unpack(range, 3) })
end

local colour = list_of(3, between(0, 1), "")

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
local OPTIONS = {
  size = {
    list_of(
      2,
      side,
      ("a width and height of 1 to %d pixels, and at most %d in all"):format(
        settings.MAX_SIDE,
        settings.MAX_PIXELS
      ),
      function(size)
        return size[1] * size[2] <= settings.MAX_PIXELS
      end
    ),
    { 1024, 1024 },
  },
  tile = {
    {
      expected = "a whole number, 1 or more",
      accepts = function(value)
        return between(1, 2 ^ 53).accepts(value) and value % 1 == 0
      end,
    },
    512,
  },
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
  mode = { one_of(table.unpack(settings.MODES)), "composite" },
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

--- Setting one of an option's rivals unsets it.
local REPLACED_BY = {
  eye = { "azimuth", "elevation", "distance" },
  transfer = { "window", "preset" },
  window = { "transfer", "preset" },
  preset = { "transfer" },
}

---@type string[]
settings.NAMES = {}
for name in pairs(OPTIONS) do
  table.insert(settings.NAMES, name)
end
table.sort(settings.NAMES)
local ACCEPTED_NAMES = { "from", table.unpack(settings.NAMES) }

--- Copies lists, so that a caller's later change to one cannot get past the checks.
---@param value any
---@return any
local function copy(value)
  if type(value) ~= "table" then return value end
  local copied = {}
  for position, item in ipairs(value) do
    copied[position] = copy(item)
  end
  return copied
end

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) ~= "table" or #value == 0 or #value > 8 or depth > 2 then return errors.describe(value) end
  local items = {}
  for position, item in ipairs(value) do
    items[position] = show(item, depth + 1)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

--- Spells out the options that stand for others.
---@param changes clengine.raycast.Options
---@return clengine.raycast.Options
local function expand(changes)
  local expanded = setmetatable({}, { __index = changes })
  if changes.iso and changes.mode == nil then expanded.mode = "isosurface" end
  if changes.from == nil then return expanded end
  errors.expect(VIEWS[changes.from], "from", one_of(table.unpack(settings.SIDES)).expected, changes.from)
  if changes.azimuth or changes.elevation or changes.eye then
    errors.raise "from: a side places the camera, so leave out azimuth, elevation and eye"
  end
  expanded.azimuth, expanded.elevation = table.unpack(VIEWS[changes.from])
  return expanded
end

--- Raises if options that are each right do not go together.
---@param options clengine.raycast.Options
local function check_together(options)
  local eye, target, size, factor = options.eye, options.look_at, options.size, options.supersample ---@cast size -nil
  if eye and target and table.concat(eye, " ") == table.concat(target, " ") then
    errors.raise "the eye is at the point that it looks at"
  end
  if options.transfer and options.window then
    errors.raise "give a transfer function or a window, not both"
  end
  if options.transfer and options.preset then
    errors.raise "give a transfer function or a preset, not both"
  end
  if options.cut and not options.clip then
    errors.raise "cut: there is no clip box to remove; give one with clip"
  end
  if not OPTIONS.size[1].accepts { size[1] * factor, size[2] * factor } then
    errors.raise(
      "supersample: %dx%d rays pass the limits of %d a side and %d in all",
      size[1] * factor,
      size[2] * factor,
      settings.MAX_SIDE,
      settings.MAX_PIXELS
    )
  end
end

--- Checked options: `changes` over `base`, or over the defaults. A transfer file becomes its knots.
---@param changes clengine.raycast.Options?
---@param base clengine.raycast.Options?
---@return clengine.raycast.Options
function settings.merge(changes, base)
  changes = expand(errors.check_options("raycast", changes, ACCEPTED_NAMES))
  local merged = {}
  for _, name in ipairs(settings.NAMES) do
    local rule, default = OPTIONS[name][1], OPTIONS[name][2]
    local value = changes[name]
    if value == nil then
      merged[name] = default
      if base then merged[name] = base[name] end
    elseif value or default ~= nil then
      if not rule.accepts(value) then
        errors.raise("%s: expected %s, got %s", name, rule.expected, show(value, 1))
      end
      merged[name] = (rule.take or copy)(value)
    end
  end
  for name, rivals in pairs(REPLACED_BY) do
    for _, rival in ipairs(rivals) do
      if changes[rival] and changes[name] == nil then merged[name] = nil end
    end
  end
  check_together(merged)
  return merged
end

return settings
