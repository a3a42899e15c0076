--- Merges a change of options into those before it, so that all go together.
local declared = require "clengine.raycast.options"
local errors = require "clengine.errors"
local mention = require("clengine.options").mention

local settings = {
  MODES = declared.by_name.mode[2].choices,
  SIDES = declared.by_name.from[2].choices,
}

--- Azimuth and elevation. From above and below, the patient's front is at the top.
local VIEWS = {
  front = { 0, 0 },
  back = { 180, 0 },
  left = { -90, 0 },
  right = { 90, 0 },
  top = { 180, 90 },
  bottom = { 0, -90 },
}

--- Setting one of an option's rivals unsets it.
local REPLACED_BY = {
  eye = { "from", "azimuth", "elevation", "distance" },
  transfer = { "window", "preset" },
  window = { "transfer", "preset" },
  preset = { "transfer" },
}

--- For each table of checked options, the values in it that are only defaults, and so are ours to choose.
---@type table<clengine.raycast.Options, table<string, any>>
local defaults_in = setmetatable({}, { __mode = "k" })

--- An option's value if the user gave it, or else false.
---@param options clengine.raycast.Options
---@param name string
---@return any
function settings.given(options, name)
  local value, defaults = options[name], defaults_in[options]
  return not (defaults and value == defaults[name]) and value or false
end

--- Shows the step that was chosen in the options, and leaves the next choice free.
---@param options clengine.raycast.Options
---@param step number
function settings.note_chosen_step(options, step)
  options.step, defaults_in[options].step = step, step
end

--- A copy with changes that are not checked.
---@param options table
---@param changes table
---@return any
function settings.with(options, changes)
  local copy = {}
  for _, source in ipairs { options, changes } do
    for name, value in pairs(source) do
      copy[name] = value
    end
  end
  return copy
end

--- Raises if options that are each right do not go together.
---@param options clengine.raycast.Options
local function check_together(options)
  local eye, target, size, factor = options.eye, options.look_at, options.size, options.supersample ---@cast size -nil
  if eye and target and table.concat(eye, " ") == table.concat(target, " ") then
    errors.raise "the eye is at the point that it looks at"
  end
  if options.transfer and (options.window or options.preset) then
    errors.raise("give a transfer function or a %s, not both", options.window and "window" or "preset")
  end
  if options.cut and not options.clip then
    errors.refuse("raycast", "cut", "there is no clip box to remove; give one with %s", mention "clip")
  end
  for _, panel in ipairs(options.panels or {}) do
    if panel == "plane" and not options.plane then
      errors.refuse("raycast", "panels", "there is no plane to show; give one with %s", mention "plane")
    end
  end
  local kind, width, height = declared.by_name.size[2], size[1] * factor, size[2] * factor
  if not kind.accept { width, height } then
    errors.refuse("raycast", "supersample", "%dx%d rays pass the limits: %s", width, height, kind.expected)
  end
end

--- Checked options: `changes` over `base`, or over the defaults. A transfer file becomes its knots.
---@param changes clengine.raycast.Options?
---@param base clengine.raycast.Options?
---@return clengine.raycast.Options
function settings.merge(changes, base)
  local merged = declared:check("raycast", changes, base)
  changes = changes or {}
  local defaults = {}
  for _, name in ipairs(declared.names) do
    local source = changes[name] == nil and base or changes
    defaults[name] = not settings.given(source, name) and merged[name] or nil
  end
  defaults_in[merged] = defaults
  if changes.iso and changes.mode == nil then merged.mode = "isosurface" end
  if merged.from then
    if changes.azimuth or changes.elevation or changes.eye then
      errors.refuse("raycast", "from", "a side places the camera, so leave out azimuth, elevation and eye")
    end
    merged.from, merged.azimuth, merged.elevation = nil, table.unpack(VIEWS[merged.from])
    defaults.azimuth, defaults.elevation = nil, nil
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
