--- Decides how values look, from the options and from a survey of the volume.
local colours = require "clengine.colours"
local presets = require "clengine.raycast.presets"
local transfer = require "clengine.raycast.transfer"

local look = {}

---@class clengine.raycast.Look
---@field knots clengine.raycast.Knots
---@field unit number the length in mm that their opacities are for
---@field preset string? unless a transfer function, or ranges alone, took its place
---@field window number[]? that the preset or a projection's greys are stretched over
---@field face_greys number[]? the values that are darkest and brightest on a cut face
---@field least_value number? lower ones are padding, and count as this in a mean

local UNIT = { 0.5, 1 }
local LEAST_HOUNSFIELD = -1024
local GREY_RAMP = { { 0, 0, 0, 0, 0 }, { 0, 0, 0, 0, 1 }, { 1, 1, 1, 1, 1 } }
--- For a minimum, in which values below the window count too.
local WHOLE_RAMP = { GREY_RAMP[2], GREY_RAMP[3] }
--- The spacings in mm that our presets are written for. Beyond them, their opacities are per voxel.
local FINEST_CLINICAL, COARSEST_CLINICAL = 0.2, 50
--- A PET scan is read up to this many times the uptake of ordinary tissue.
local UPTAKES = 6
--- What can be noticed: an optical depth over a tenth of the scan, and a projection's difference from its lowest colour.
local LEAST_DEPTH, LEAST_CONTRAST = 0.1, 0.06

--- Whether each ray gives one value, rather than light that builds up.
---@param options clengine.raycast.Options
---@return boolean
function look.projects(options)
  return options.mode == "maximum" or options.mode == "average" or options.mode == "minimum"
end

---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return boolean
local function diverges(options, scan)
  if not colours.diverges(options.colour_map) then return false end
  local survey = scan:survey()
  local min, max = scan.grid:range()
  return options.preset == "signed" or min < 0 and max > 0 and not survey.is_ct
end

--- The window for values that are read from zero: those of a diverging map, or of an emission scan.
---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return number[]?
function look.window_about_zero(options, scan)
  if diverges(options, scan) then return presets.BY_NAME.signed.fit(scan) end
  if scan:subject() ~= "emission" then return nil end
  local magnitudes = scan:magnitudes()
  return transfer.between(
    0,
    math.max(
      math.min(math.max(UPTAKES * magnitudes:quantile(0.5), magnitudes:quantile(0.995)), magnitudes.peak),
      magnitudes.bin_width
    )
  )
end

---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return string
local function default_preset(options, scan)
  if options.mode == "composite" and options.colour_map then
    return not options.window and diverges(options, scan) and "signed" or "translucent"
  end
  if scan:survey().has_bone then return "ct-bone" end
  local hides_labels = options.labels
    and not (options.window or options.clip or options.plane or look.projects(options))
  return hides_labels and "outline" or "surface"
end

---@param options clengine.raycast.Options
---@param preset clengine.raycast.Preset
---@param scan clengine.raycast.Layer
---@return number[]
local function default_window(options, preset, scan)
  if not look.projects(options) then return preset.fit and preset.fit(scan) or preset.window end
  if options.mode == "minimum" and not options.preset and scan:survey().is_ct then
    preset = presets.BY_NAME["ct-lung"]
  end
  local usual = options.mode ~= "average" and (preset.greys or look.window_about_zero(options, scan))
  if usual then return usual end
  local survey = scan:survey()
  local low, high = survey:span(survey.background, 0.9999)
  if options.mode ~= "maximum" then high = math.max(survey.subject, low + survey.bin_width) end
  return transfer.between(low, high)
end

---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return clengine.raycast.Look
local function from_preset(options, scan)
  local name = options.preset or default_preset(options, scan)
  local preset, spacing = presets.BY_NAME[name], scan.grid.finest_spacing
  local window = options.window or default_window(options, preset, scan)
  local ramp = options.mode == "minimum" and WHOLE_RAMP or GREY_RAMP
  return {
    knots = look.projects(options) and transfer.stretch(ramp, UNIT, window)
      or transfer.stretch(preset.knots, preset.window, window),
    preset = name,
    window = window,
    unit = (spacing < FINEST_CLINICAL or spacing > COARSEST_CLINICAL) and spacing or 1,
  }
end

--- A preset is level where it is solid, so a cut through it would show nothing without these.
---@param chosen clengine.raycast.Look
---@param scan clengine.raycast.Layer
---@return number[]
local function face_greys(chosen, scan)
  local greys = presets.BY_NAME[chosen.preset].greys
  if greys then return { greys[1] - greys[2] / 2, greys[1] + greys[2] / 2 } end
  local survey = scan:survey()
  return { survey:span(survey:quantile(0.02, chosen.knots[1][1]), 0.96) }
end

--- All that `choose` takes from the options.
---@param options clengine.raycast.Options
---@return table
function look.inputs(options)
  local inputs = { is_cut = (options.clip or options.plane) ~= nil, has_labels = options.labels ~= nil }
  for _, name in ipairs { "mode", "iso", "preset", "window", "transfer", "colour_map", "ranges" } do
    inputs[name] = options[name]
  end
  return inputs
end

--- A survey costs a histogram, so the scan is asked for one only when it is needed.
---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return clengine.raycast.Look
function look.choose(options, scan)
  local has_only_ranges = options.ranges
    and options.mode == "composite"
    and not (options.transfer or options.window or options.preset or options.colour_map)
  if has_only_ranges then return { knots = transfer.restrict(nil, options.ranges), unit = 1 } end

  local given = options.transfer --[[@as clengine.raycast.Knots?]]
  local chosen = given and { knots = given, unit = 1 } or from_preset(options, scan)
  local window = chosen.window or transfer.extent(chosen.knots)
  if options.colour_map then
    local map = colours.map(options.colour_map) or options.colour_map --[[@as clengine.raycast.Knots]]
    chosen.knots = transfer.combine(transfer.stretch(map, transfer.extent(map), window), chosen.knots)
  end
  if options.mode == "isosurface" then
    chosen.knots = transfer.solid_from(chosen.knots, options.iso or window[1])
  end
  if options.mode == "average" then
    chosen.least_value = scan:survey().is_ct and LEAST_HOUNSFIELD or scan:survey().least
  end
  if (options.clip or options.plane) and chosen.preset and not options.colour_map then
    chosen.face_greys = face_greys(chosen, scan)
  end
  if options.ranges then chosen.knots = transfer.restrict(chosen.knots, options.ranges) end
  return chosen
end

--- Solid for the values that a viewer would notice, which are those to frame.
---@param chosen clengine.raycast.Look
---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@return clengine.raycast.Knots
function look.noticeable(chosen, options, grid)
  local knots, most = chosen.knots, 0
  local lowest = knots[1]
  local function measure(knot)
    if not look.projects(options) then return knot[5] end
    local contrast =
      math.max(math.abs(knot[2] - lowest[2]), math.abs(knot[3] - lowest[3]), math.abs(knot[4] - lowest[4]))
    return knot[5] > 0 and contrast or 0
  end
  for _, knot in ipairs(knots) do
    most = math.max(most, measure(knot))
  end
  if most == 0 then return knots end
  local level = look.projects(options) and LEAST_CONTRAST or LEAST_DEPTH * chosen.unit / (grid.radius / 5)
  return transfer.where(knots, measure, math.min(level, most / 4))
end

return look
