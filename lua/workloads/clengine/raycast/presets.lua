--- Named transfer functions. Each is drawn up for one window, and stretches with it to any other.
local transfer = require "clengine.raycast.transfer"

local presets = {}

---@class clengine.raycast.Preset
---@field knots clengine.raycast.Knots
---@field window number[] centre and width, for which the knots are written
---@field fit (fun(scan: clengine.raycast.Layer): number[])? the window for a volume whose values have no fixed scale
---@field subject clengine.raycast.Subject? the only kind of scan that it suits
---@field greys number[]? the window in which a radiologist would read it, for projections and cut faces

local SOLID = 1 -- at any spacing, since less would be per mm
local UNIT = { 0.5, 1 }
local SPARSE = 0.03

---@param scan clengine.raycast.Layer
---@return number[]
local function at_surface(scan)
  return scan:survey().surface
end

--- From one quantile of the subject to another of what lies above that.
---@param scan clengine.raycast.Layer
---@param low number
---@param high number
---@return number[]
local function between_quantiles(scan, low, high)
  local survey = scan:survey()
  return transfer.between(survey:span(low > 0 and survey:quantile(low, survey.edge) or survey.edge, high))
end

---@param scan clengine.raycast.Layer
---@return number[]
local function at_cortex(scan)
  return between_quantiles(scan, 0.06, 0.9)
end

--- Where all but the vessels is masked out, they are the whole subject.
---@param scan clengine.raycast.Layer
---@return number[]
local function at_vessels(scan)
  local survey = scan:survey()
  if survey:share_above(survey.edge) > SPARSE then return between_quantiles(scan, 0.985, 0.9) end
  return transfer.between(survey:span(survey.background + 0.3 * (survey.edge - survey.background), 0.6))
end

---@type table<string, clengine.raycast.Preset>
presets.BY_NAME = {
  surface = {
    window = UNIT,
    fit = at_surface,
    knots = { { 0, 0.9, 0.62, 0.5, 0 }, { 0.5, 1, 0.82, 0.68, SOLID / 2 }, { 1, 1, 0.87, 0.75, SOLID } },
  },
  outline = {
    window = UNIT,
    fit = at_surface,
    knots = { { 0, 0.8, 0.86, 0.95, 0 }, { 0.5, 0.8, 0.86, 0.95, 0.25 }, { 1, 0.8, 0.86, 0.95, 0 } },
  },
  translucent = {
    window = UNIT,
    fit = function(scan)
      return between_quantiles(scan, 0, 0.995)
    end,
    knots = {
      { 0, 0.55, 0.25, 0.2, 0 },
      { 0.25, 0.9, 0.55, 0.42, 0.006 },
      { 0.55, 1, 0.88, 0.72, 0.03 },
      { 1, 1, 1, 1, 0.12 },
    },
  },
  ["mr-brain"] = {
    window = UNIT,
    fit = at_cortex,
    knots = {
      { 0, 0.62, 0.3, 0.3, 0 },
      { 0.2, 0.92, 0.66, 0.62, 0.6 },
      { 0.55, 1, 0.86, 0.8, SOLID },
      { 1, 1, 1, 0.95, SOLID },
    },
  },
  ["mr-vessels"] = {
    window = UNIT,
    fit = at_vessels,
    knots = { { 0, 0.7, 0.08, 0.06, 0 }, { 0.4, 0.95, 0.25, 0.18, 0.6 }, { 1, 1, 0.85, 0.7, SOLID } },
  },
  ["ct-bone"] = {
    window = { 240, 200 },
    greys = { 400, 1600 },
    knots = {
      { 140, 0.8, 0.55, 0.42, 0 },
      { 240, 0.96, 0.86, 0.72, SOLID / 2 },
      { 340, 1, 0.95, 0.84, SOLID },
      { 1000, 1, 1, 0.96, SOLID },
    },
  },
  ["ct-soft-tissue"] = {
    window = { 40, 400 },
    greys = { 40, 400 },
    knots = {
      { 0, 0.95, 0.78, 0.55, 0 },
      { 18, 0.95, 0.72, 0.5, 0.07 },
      { 36, 0.85, 0.26, 0.22, 0.12 },
      { 54, 0.56, 0.2, 0.3, 0.3 },
      { 85, 0.75, 0.42, 0.22, 0.4 },
      { 130, 1, 0.8, 0.35, 0.5 },
      { 190, 1, 0.3, 0.25, 0.6 },
      { 270, 1, 0.95, 0.86, 0.9 },
      { 400, 1, 1, 0.96, SOLID },
    },
  },
  ["ct-vessels"] = {
    window = { 300, 400 },
    greys = { 250, 600 },
    knots = {
      { 100, 0.5, 0.05, 0.04, 0 },
      { 160, 0.82, 0.14, 0.1, 0.15 },
      { 260, 1, 0.4, 0.26, 0.6 },
      { 380, 1, 0.85, 0.68, 0.85 },
      { 500, 1, 1, 0.95, SOLID },
    },
  },
  ["ct-lung"] = {
    window = { -600, 600 },
    greys = { -600, 1500 },
    knots = {
      { -900, 0.3, 0.5, 0.85, 0 },
      { -780, 0.4, 0.62, 0.95, 0.012 },
      { -620, 0.95, 0.7, 0.68, 0.06 },
      { -480, 1, 0.6, 0.52, 0.1 },
      { -400, 1, 0.6, 0.52, 0 },
    },
  },
  neutral = {
    window = UNIT,
    fit = at_surface,
    knots = {
      { 0, 0.78, 0.8, 0.82, 0 },
      { 0.5, 0.84, 0.86, 0.88, SOLID / 2 },
      { 1, 0.88, 0.89, 0.91, SOLID },
    },
  },
  ["neutral-brain"] = {
    subject = "brain",
    window = UNIT,
    fit = at_cortex,
    knots = {
      { 0, 0.6, 0.6, 0.62, 0 },
      { 0.2, 0.82, 0.82, 0.84, 0.6 },
      { 0.55, 0.92, 0.92, 0.93, SOLID },
      { 1, 1, 1, 1, SOLID },
    },
  },
  density = {
    subject = "density",
    window = UNIT,
    fit = function(scan)
      local survey = scan:survey()
      local level = survey:quantile(0.93, -math.huge)
      return transfer.between(survey:span(math.max(level, survey.edge), 0.2))
    end,
    knots = { { 0, 0.55, 0.7, 0.88, 0 }, { 0.5, 0.62, 0.76, 0.92, SOLID / 2 }, { 1, 0.7, 0.82, 0.95, SOLID } },
  },
  glass = {
    window = UNIT,
    fit = at_surface,
    knots = { { 0, 0.9, 0.94, 1, 0 }, { 0.5, 0.9, 0.94, 1, 0.09 }, { 1, 0.9, 0.94, 1, 0 } },
  },
  signed = {
    subject = "statistic",
    window = { 0, 2 },
    fit = function(scan)
      local magnitudes = scan:magnitudes()
      local high, least = magnitudes:quantile(0.997), magnitudes:quantile(0)
      -- A map that is thresholded already must be solid from there on.
      if least > high / 5 then high = math.min(high, 2.2 * least) end
      return { 0, 2 * math.max(high, magnitudes.bin_width) }
    end,
    knots = {
      { -1, 0.23, 0.3, 0.75, SOLID },
      { -0.5, 0.55, 0.69, 1, 0.25 },
      { -0.36, 0.64, 0.74, 0.96, 0.012 },
      { -0.03, 0.85, 0.86, 0.88, 0.006 },
      { -0.01, 0.87, 0.87, 0.87, 0 },
      { 0.01, 0.87, 0.87, 0.87, 0 },
      { 0.03, 0.87, 0.85, 0.84, 0.006 },
      { 0.36, 0.93, 0.68, 0.59, 0.012 },
      { 0.5, 0.96, 0.6, 0.48, 0.25 },
      { 1, 0.71, 0.02, 0.15, SOLID },
    },
  },
  -- Its values are drawn as labels.
  atlas = {
    subject = "atlas",
    window = UNIT,
    fit = at_surface,
    knots = { { 0, 0, 0, 0, 0 }, { 1, 0, 0, 0, 0 } },
  },
}

presets.NAMES = {
  "surface",
  "translucent",
  "outline",
  "ct-bone",
  "ct-soft-tissue",
  "ct-vessels",
  "ct-lung",
  "mr-brain",
  "mr-vessels",
  "neutral",
  "neutral-brain",
  "glass",
  "density",
  "signed",
  "atlas",
}

--- For each preset in flesh colours, one in grey.
presets.PLAIN = { surface = "neutral", ["mr-brain"] = "neutral-brain" }

--- Whether a preset is written in Hounsfield units.
---@param name string
---@return boolean
function presets.is_for_ct(name)
  return presets.BY_NAME[name].fit == nil
end

return presets
