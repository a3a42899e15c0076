--- The picture that each kind of scan gets where the user's options leave it to us.
local presets = require "clengine.raycast.presets"
local settings = require "clengine.raycast.settings"

local defaults = {}

--- Giving any of these is choosing the look, or the light.
local LOOK = { "transfer", "preset", "window", "colour_map", "ranges", "iso", "mode" }
local LIGHT = { "ambient", "diffuse", "specular", "exponent", "light", "attenuation" }

---@type table<clengine.raycast.Subject, clengine.raycast.Options>
local BY_SUBJECT = {
  ct = { preset = "ct-bone" },
  atlas = { preset = "atlas", label_opacity = 1, elevation = 25 },
  statistic = { preset = "signed", colour_map = "cool-warm", azimuth = 180, elevation = 70 },
  emission = {
    mode = "maximum",
    colour_map = "inverted-grey",
    background = { 1, 1, 1 },
    projection = "parallel",
    azimuth = 0,
    elevation = 0,
  },
  angiogram = { preset = "mr-vessels", elevation = 35 },
  brain = { preset = "mr-brain", azimuth = 55, elevation = 20 },
  -- Down the optical axis, with the pictures' first row at the top.
  fluorescence = {
    mode = "maximum",
    projection = "parallel",
    azimuth = 180,
    elevation = -90,
    up = { 0, -1, 0 },
  },
  density = { preset = "density", elevation = 25 },
  body = { preset = "surface" },
  material = { preset = "neutral", elevation = 25 },
}

---@param options clengine.raycast.Options
---@param names string[]
---@return string[] those that the user gave
local function given_among(options, names)
  local given = {}
  for _, name in ipairs(names) do
    given[#given + 1] = settings.given(options, name) and name or nil
  end
  return given
end

--- Labels and overlays must stand out from the scan, which is then plain, or glass where it would hide labels.
---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return clengine.raycast.Options
local function usual_look(options, scan)
  local kind = scan:subject()
  if kind == "ct" and not scan:survey().has_bone then kind = "body" end
  local usual = BY_SUBJECT[kind]
  local background = settings.given(options, "background")
  if kind == "emission" and type(background) == "table" and math.max(table.unpack(background)) < 0.5 then
    return settings.with(usual, { colour_map = "grey" })
  end
  if kind == "ct" or kind == "atlas" or usual.mode then return usual end
  if options.labels and not (options.clip or options.plane) then return { preset = "glass" } end
  if not (options.labels or options.overlays) or kind == "statistic" then return usual end
  return settings.with(usual, { preset = presets.PLAIN[usual.preset] })
end

--- How much of the picture the subject must span, for the framing of a whole turn to serve. A user who sets the look
--- may be drawing a turn by its azimuth, so then that framing serves more often.
---@param options clengine.raycast.Options
---@return number
function defaults.least_share(options)
  return settings.given(options, "turn") and 0 or given_among(options, LOOK)[1] and 0.65 or 0.85
end

--- Whether the user's look only adjusts the projection that the scan gets anyway.
---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@param look string the names of the options that set it
---@return boolean
local function keeps_projection(options, scan, look)
  local rest = options.mode == "maximum" and look:gsub("mode", "") or look
  if scan.grid.is_channel then rest = rest:gsub("window", ""):gsub("colour_map", "") end
  return not rest:find "%a" and BY_SUBJECT[scan:subject()].mode ~= nil
end

--- The options, with our choices for those that the user did not give. The camera is yet to be framed.
---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return clengine.raycast.Options
function defaults.fill(options, scan)
  local chosen, look = {}, table.concat(given_among(options, LOOK), " ")
  if look == "" or keeps_projection(options, scan, look) then
    chosen = usual_look(options, scan)
  elseif options.preset == "atlas" and look == "preset" then
    chosen = BY_SUBJECT.atlas
  end
  local filled = settings.with(options, {})
  for name, value in pairs(chosen) do
    if not settings.given(options, name) then filled[name] = value end
  end
  -- A camera that the user placed in part keeps the rest of its documented place.
  if #given_among(options, { "azimuth", "elevation", "eye", "distance", "look_at" }) > 0 then
    for _, name in ipairs { "azimuth", "elevation", "up", "projection" } do
      filled[name] = options[name]
    end
  end
  filled.lighting = options.lighting
    or next(chosen) and #given_among(options, LIGHT) == 0 and "soft"
    or "phong"
  return filled
end

return defaults
