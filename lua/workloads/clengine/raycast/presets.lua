--- Named transfer functions. Each is drawn up for one window, and stretches with it to any other.
local presets = {}

---@class clengine.raycast.Preset
---@field knots clengine.raycast.Knots
---@field window number[] centre and width, for which the knots are written
---@field fit (fun(survey: clengine.raycast.Survey): number[])? the window for a volume whose values have no fixed scale
---@field greys number[]? the window in which a radiologist would read it, for projections and cut faces

local SOLID = 1 -- at any spacing, since less would be per mm
local UNIT = { 0.5, 1 }

---@param low number
---@param high number
---@return number[]
local function from_to(low, high)
  return { (low + high) / 2, high - low }
end

---@param survey clengine.raycast.Survey
---@return number[]
local function at_surface(survey)
  return survey.surface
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
    fit = function(survey)
      return from_to(survey:span(survey.edge, 0.995))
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
    fit = function(survey)
      return from_to(survey:span(survey:quantile(0.06, survey.edge), 0.9))
    end,
    knots = {
      { 0, 0.62, 0.3, 0.3, 0 },
      { 0.2, 0.92, 0.66, 0.62, 0.6 },
      { 0.55, 1, 0.86, 0.8, SOLID },
      { 1, 1, 1, 0.95, SOLID },
    },
  },
  ["mr-vessels"] = {
    window = UNIT,
    fit = function(survey)
      return from_to(survey:span(survey:quantile(0.985, survey.edge), 0.9))
    end,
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
      { -30, 0.6, 0.25, 0.15, 0 },
      { 20, 0.75, 0.25, 0.2, 0.3 },
      { 70, 0.9, 0.42, 0.33, 0.7 },
      { 150, 1, 0.72, 0.55, 0.8 },
      { 300, 1, 0.97, 0.9, SOLID },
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
}

--- Whether a preset is written in Hounsfield units.
---@param name string
---@return boolean
function presets.is_for_ct(name)
  return presets.BY_NAME[name].fit == nil
end

return presets
