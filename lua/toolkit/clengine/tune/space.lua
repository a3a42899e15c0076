--- The configurations of a sweep: the product of its devices, sizes, parameters, defines and groups.
local cl = require "clengine"
local errors = require "clengine.errors"
local results = require "clengine.tune.results"

local space = {}

local MAX_CONFIGURATIONS, MAX_DEPTH = 1000000, 8

--- A value for each axis by name, with `index`, `device` (its name) and `device_index`.
---@alias clengine.Configuration table<string, any>

---@alias clengine.Axis { name: string, values: any[] }

---@param named table<string, any[]>?
---@return string[]
function space.names(named)
  local names = {}
  for name in pairs(named or {}) do
    errors.expect(type(name) == "string", "tune.sweep", "names as keys, as in { TILE = { 8, 16 } }", name)
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

--- Text that is the same only for equal values, in any process. Raises unless the value is plain data.
---@param axis string
---@param value any
---@param depth integer
---@return string
local function literal(axis, value, depth)
  local kind = type(value)
  if kind ~= "table" then
    local is_plain = kind == "number" or kind == "string" or kind == "boolean" or kind == "nil"
    errors.expect(is_plain, "tune.sweep: " .. axis, "numbers, text, booleans or tables of them", value)
    return ("%q"):format(value)
  end
  if depth == MAX_DEPTH then errors.raise("tune.sweep: %s has tables over %d deep", axis, MAX_DEPTH) end
  local fields = {}
  for name, field in pairs(value) do
    fields[#fields + 1] = literal(axis, name, depth + 1) .. "=" .. literal(axis, field, depth + 1)
  end
  table.sort(fields)
  return "{" .. table.concat(fields, ",") .. "}"
end

---@param count number
local function refuse_count(count)
  errors.raise("tune.sweep: %.0f configurations are over the limit of %d", count, MAX_CONFIGURATIONS)
end

--- Every axis but the device, slowest first. A lone value stands for a list of one.
---@param plan clengine.SweepPlan
---@return clengine.Axis[]
function space.axes(plan)
  local axes, taken = {}, { size = true, group = true }
  local function add(name, values)
    if values == nil then return end
    values = type(values) == "table" and values or { values }
    if #values == 0 then errors.raise("tune.sweep: %s has no values", name) end
    if #values > MAX_CONFIGURATIONS then refuse_count(#values) end
    for _, value in ipairs(values) do
      literal(name, value, 1)
    end
    axes[#axes + 1] = { name = name, values = values }
  end
  add("size", plan.sizes)
  for _, option in ipairs { "parameters", "defines" } do
    errors.expect(
      type(plan[option] or {}) == "table",
      "tune.sweep: " .. option,
      "lists by name",
      plan[option]
    )
    for _, name in ipairs(space.names(plan[option])) do
      if taken[name] or results.is_reserved(name) then
        errors.raise("tune.sweep: %s: there is already a column named '%s'", option, name)
      end
      taken[name] = true
      add(name, plan[option][name])
    end
  end
  add("group", plan.groups)
  return axes
end

--- Text that is the same for two configurations only if they agree on the names.
---@param configuration clengine.Configuration
---@param names string[]
---@return string
function space.key(configuration, names)
  local parts = {}
  for position, name in ipairs(names) do
    parts[position] = name .. "=" .. literal(name, configuration[name], 0)
  end
  return table.concat(parts, " ")
end

---@param selectors clengine.Selector|clengine.Selector[]|nil
---@return clengine.Device[]
local function select_devices(selectors)
  if type(selectors) ~= "table" or selectors.index then return cl.select_devices(selectors) end
  local devices, seen = {}, {}
  for _, selector in ipairs(selectors) do
    for _, device in ipairs(cl.select_devices(selector)) do
      if not seen[device.index] then
        devices[#devices + 1], seen[device.index] = device, true
      end
    end
  end
  if #devices == 0 then errors.raise "tune.sweep: devices has no values" end
  return devices
end

--- Those that pass `where`, in the order in which a sweep runs them.
---@param plan clengine.SweepPlan
---@return clengine.Configuration[]
function space.configurations(plan)
  local axes, devices = space.axes(plan), select_devices(plan.devices)
  local count = #devices + 0.0
  for _, axis in ipairs(axes) do
    count = count * #axis.values
  end
  if count > MAX_CONFIGURATIONS then refuse_count(count) end
  local configurations = {}
  for number = 0, math.tointeger(count) - 1 do
    local configuration, rest = {}, number
    for position = #axes, 1, -1 do
      local values = axes[position].values
      configuration[axes[position].name], rest = values[rest % #values + 1], rest // #values
    end
    local device = devices[rest + 1]
    configuration.device, configuration.device_index = device.name, device.index
    if not plan.where or plan.where(configuration, device) then
      configuration.index = #configurations + 1
      configurations[configuration.index] = configuration
    end
  end
  return configurations
end

return space
