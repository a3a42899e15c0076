--- Decides how values look, from the options and from a survey of the volume.
local colours = require "clengine.raycast.colours"
local presets = require "clengine.raycast.presets"
local transfer = require "clengine.raycast.transfer"

local look = {}

---@class clengine.raycast.Look
---@field knots clengine.raycast.Knots
---@field preset string? unless a transfer function, or ranges alone, took its place
---@field window number[]? that the preset or a projection's greys are stretched over
---@field face_greys number[]? the values that are darkest and brightest on a cut face
---@field least_value number? lower ones are padding, and count as this in a mean

--- A survey costs a histogram, so it is asked for only when needed.
---@alias clengine.raycast.Surveyor fun(): clengine.raycast.Survey

local UNIT = { 0.5, 1 }
local LEAST_HOUNSFIELD = -1024
local GREY_RAMP = { { 0, 0, 0, 0, 0 }, { 0, 0, 0, 0, 1 }, { 1, 1, 1, 1, 1 } }

--- Whether each ray gives one value, rather than light that builds up.
---@param options clengine.raycast.Options
---@return boolean
function look.projects(options)
  return options.mode == "maximum" or options.mode == "average"
end

---@param options clengine.raycast.Options
---@param survey clengine.raycast.Survey
---@return string
local function default_preset(options, survey)
  if options.mode == "composite" and options.colour_map then return "translucent" end
  if survey.has_bone then return "ct-bone" end
  local hides_labels = options.labels and not (options.window or options.clip or look.projects(options))
  return hides_labels and "outline" or "surface"
end

---@param options clengine.raycast.Options
---@param preset clengine.raycast.Preset
---@param surveyor clengine.raycast.Surveyor
---@return number[]
local function default_window(options, preset, surveyor)
  if not look.projects(options) then return preset.fit and preset.fit(surveyor()) or preset.window end
  if options.mode == "maximum" and preset.greys then return preset.greys end
  local survey = surveyor()
  local low, high = survey:span(survey.background, 0.9999)
  if options.mode == "average" then high = math.max(survey.subject, low + survey.bin_width) end
  return { (low + high) / 2, high - low }
end

---@param options clengine.raycast.Options
---@param surveyor clengine.raycast.Surveyor
---@return clengine.raycast.Look
local function from_preset(options, surveyor)
  local name = options.preset or default_preset(options, surveyor())
  local preset = presets.BY_NAME[name]
  local window = options.window or default_window(options, preset, surveyor)
  local knots = look.projects(options) and transfer.stretch(GREY_RAMP, UNIT, window)
    or transfer.stretch(preset.knots, preset.window, window)
  return { knots = knots, preset = name, window = window }
end

--- A preset is level where it is solid, so a cut through it would show nothing without these.
---@param chosen clengine.raycast.Look
---@param surveyor clengine.raycast.Surveyor
---@return number[]
local function face_greys(chosen, surveyor)
  local greys = presets.BY_NAME[chosen.preset].greys
  if greys then return { greys[1] - greys[2] / 2, greys[1] + greys[2] / 2 } end
  local survey = surveyor()
  return { survey:span(survey:quantile(0.02, chosen.knots[1][1]), 0.96) }
end

--- All that `choose` takes from the options.
---@param options clengine.raycast.Options
---@return table
function look.inputs(options)
  local inputs = { has_clip = options.clip ~= nil, has_labels = options.labels ~= nil }
  for _, name in ipairs { "mode", "iso", "preset", "window", "transfer", "colour_map", "ranges" } do
    inputs[name] = options[name]
  end
  return inputs
end

---@param options clengine.raycast.Options
---@param surveyor clengine.raycast.Surveyor
---@return clengine.raycast.Look
function look.choose(options, surveyor)
  local has_only_ranges = options.ranges
    and options.mode == "composite"
    and not (options.transfer or options.window or options.preset or options.colour_map)
  if has_only_ranges then return { knots = transfer.restrict(nil, options.ranges) } end

  local given = options.transfer --[[@as clengine.raycast.Knots?]]
  local chosen = given and { knots = given } or from_preset(options, surveyor)
  local window = chosen.window or transfer.extent(chosen.knots)
  if options.colour_map then
    local map = colours.map(options.colour_map) or options.colour_map --[[@as clengine.raycast.Knots]]
    chosen.knots = transfer.combine(transfer.stretch(map, transfer.extent(map), window), chosen.knots)
  end
  if options.mode == "isosurface" then
    chosen.knots = transfer.solid_from(chosen.knots, options.iso or window[1])
  end
  if options.mode == "average" then
    chosen.least_value = surveyor().is_ct and LEAST_HOUNSFIELD or surveyor().least
  end
  if options.clip and chosen.preset and not options.colour_map then
    chosen.face_greys = face_greys(chosen, surveyor)
  end
  if options.ranges then chosen.knots = transfer.restrict(chosen.knots, options.ranges) end
  return chosen
end

return look
