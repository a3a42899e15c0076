--- Merges a change of options into those before it, so that each is sound and all go together.
local catalogue = require "clengine.raycast.options"
local errors = require "clengine.errors"
local rules = require "clengine.raycast.rules"

local settings = {}

settings.MODES = catalogue.MODES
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

--- Setting one of an option's rivals unsets it.
local REPLACED_BY = {
  eye = { "azimuth", "elevation", "distance" },
  transfer = { "window", "preset" },
  window = { "transfer", "preset" },
  preset = { "transfer" },
}

---@type string[]
settings.NAMES = {}
for name in pairs(catalogue.BY_NAME) do
  table.insert(settings.NAMES, name)
end
table.sort(settings.NAMES)
local ACCEPTED_NAMES = { "from", table.unpack(settings.NAMES) }

--- Copies lists, so that a caller's later change to one cannot get past the checks, or alter a default.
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
  errors.expect(
    VIEWS[changes.from],
    "from",
    rules.one_of(table.unpack(settings.SIDES)).expected,
    changes.from
  )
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
  if not catalogue.BY_NAME.size[1].accepts { size[1] * factor, size[2] * factor } then
    errors.raise(
      "supersample: %dx%d rays pass the limits of %d a side and %d in all",
      size[1] * factor,
      size[2] * factor,
      catalogue.MAX_SIDE,
      catalogue.MAX_PIXELS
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
    local rule, default = catalogue.BY_NAME[name][1], catalogue.BY_NAME[name][2]
    local value = changes[name]
    if value == nil and base then
      merged[name] = base[name]
    elseif value == nil then
      merged[name] = copy(default)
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
