--- Which of an array's axes are x, y, z, channels and time, and where OME's transformations put its voxels.
local affine = require "clengine.volume.affine"
local grid = require "clengine.volume.grid"
local json = require "clengine.json"
local lengths = require "clengine.lengths"

local axes = {}

local Z, CHANNEL, TIME = 3, 4, 5
local BY_NAME = { x = 1, y = 2, z = Z, c = CHANNEL, channel = CHANNEL, t = TIME, time = TIME }
local BY_TYPE = { channel = CHANNEL, time = TIME }

--- The array's axis, if it has one, for each of x, y, z, channels and time.
---@class clengine.ZarrRoles
---@field [integer] integer?
---@field has_channels boolean? false if the fourth only counts volumes

--- An axis takes the role that its type or name gives. The others take what is left, from x for the last.
---@param store clengine.ZarrStore
---@param listed any OME's axes, or an array's names for them
---@param rank integer
---@return clengine.ZarrRoles
function axes.roles(store, listed, rank)
  local roles, others = {}, {}
  for position = rank, 1, -1 do
    local axis = json.reach(listed, position)
    local name, kind = tostring(json.reach(axis, "name") or axis):lower(), json.reach(axis, "type")
    local role = BY_TYPE[kind] or BY_NAME[name] ---@type integer?
    if kind == "space" and role and role > Z then role = nil end
    if role and roles[role] then store:refuse("its axis %s has the same meaning as another", name) end
    if role then
      roles[role] = position
    else
      others[#others + 1] =
        { position = position, least = type(axis) == "table" and kind ~= "space" and CHANNEL or 1 }
    end
  end
  roles.has_channels = roles[CHANNEL] ~= nil
  for _, other in ipairs(others) do
    local role = other.least
    while roles[role] do
      role = role + 1
    end
    if role > TIME then store:refuse "it has more than two axes that are not in space" end
    roles[role] = other.position
  end
  return roles
end

--- Applies a list of coordinate transformations to each axis's step and origin.
---@param store clengine.ZarrStore
---@param list any
---@param steps number[]
---@param origin number[]
local function transform(store, list, steps, origin)
  for _, transformation in ipairs(type(list) == "table" and list or {}) do
    local kind = json.reach(transformation, "type")
    if kind ~= "scale" and kind ~= "translation" and kind ~= "identity" then
      store:refuse("its coordinate transformation %s is not supported", json.encode(kind))
    end
    for axis = 1, kind == "identity" and 0 or #steps do
      local value = json.reach(transformation, kind, axis)
      if not grid.is_finite(value) or #transformation[kind] ~= #steps then
        store:refuse("its %s is not a list of %d numbers", kind, #steps)
      end
      steps[axis] = steps[axis] * (kind == "scale" and value or 1)
      origin[axis] = kind == "scale" and origin[axis] * value or origin[axis] + value
    end
  end
end

--- The millimetres in a unit of x, y and z. An axis without one borrows another's.
---@param listed any
---@param roles clengine.ZarrRoles
---@param dims integer[]
---@param warnings string[]
---@return number[]? units nil if no axis has one
local function units_of(listed, roles, dims, warnings)
  local units, known = {}, nil
  for role = Z, 1, -1 do
    local unit = json.reach(listed, roles[role] or 0, "unit")
    units[role] = type(unit) == "string" and lengths.unit(unit) or nil
    known = units[role] and unit or known
    if unit and not units[role] then
      warnings[#warnings + 1] = ("the unit %s of %s is unknown"):format(
        json.encode(unit):sub(1, 40),
        ("xyz"):sub(role, role)
      )
    end
  end
  for role = 1, known and Z or 0 do
    if not units[role] and dims[role] > 1 then
      warnings[#warnings + 1] = ("taking %s as the unit of %s"):format(known, ("xyz"):sub(role, role))
    end
    units[role] = units[role] or known and lengths.unit(known)
  end
  return known and units
end

--- Sets a layout's affine and unit.
---@param store clengine.ZarrStore
---@param layout clengine.VoxelLayout
---@param multiscale table empty for a bare array
---@param level integer
---@param roles clengine.ZarrRoles
---@param rank integer
function axes.place(store, layout, multiscale, level, roles, rank)
  local steps, origin = table.move({ 1.0, 1.0, 1.0, 1.0, 1.0 }, 1, rank, 1, {}), { 0.0, 0.0, 0.0, 0.0, 0.0 }
  transform(store, json.reach(multiscale.datasets, level, "coordinateTransformations"), steps, origin)
  transform(store, multiscale.coordinateTransformations, steps, origin)
  local units = units_of(multiscale.axes, roles, layout.dims, layout.warnings)
  local matrix, is_scaled = affine.diagonal { 1, 1, 1 }, false
  for role = 1, Z do
    -- A picture's one slice is as thick as its pixels are wide.
    local unit, step = units and units[role] or 1, steps[roles[role]] or math.abs(steps[roles[1]] or 1)
    matrix[role][role], matrix[role][4] = step * unit, (origin[roles[role]] or 0) * unit
    is_scaled = is_scaled or step ~= 1
  end
  layout.affine = matrix
  if units then
    layout.unit = units[1] < lengths.unit "nm" and "Å" or units[1] < 1 and "µm" or "mm"
  else
    layout.unit = "px"
    layout.assumed.spacing = is_scaled and "its scale as mm" or "1 mm"
  end
end

return axes
