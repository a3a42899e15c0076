--- The checks of arguments that the algorithms share.
local cl = require "clengine"
local errors = require "clengine.errors"
local types = require "clengine.algorithms.types"

local check = {}

--- Raises unless the value is an open buffer that kernels may use as they need to.
---@param what string the call, and the argument if there are several
---@param buffer any
---@param access clengine.Access
function check.buffer(what, buffer, access)
  local hint = (cl.kind(buffer) == "array" or type(buffer) == "table") and " (context:buffer makes one)" or ""
  errors.expect(cl.kind(buffer) == "buffer", what, "a buffer" .. hint, buffer)
  if buffer.closed then errors.raise("%s: the buffer is closed", what) end
  if buffer.access ~= "read_write" and buffer.access ~= access then
    errors.raise('%s: the buffer was made with access "%s", and this needs "%s"', what, buffer.access, access)
  end
end

--- Raises unless the device computes in a type.
---@param what string
---@param context clengine.Context
---@param element clengine.Type
function check.supported(what, context, element)
  if types.component(element) == types.scalars.double and not context.device.double then
    errors.raise("%s: %s has no double precision; use float", what, context.device.name)
  end
end

--- The same as `check.buffer`, for one that must hold plain numbers.
---@param what string
---@param buffer any
---@param access clengine.Access
---@return clengine.algorithms.Scalar
function check.scalars(what, buffer, access)
  check.buffer(what, buffer, access)
  local element = buffer.type
  if not types.scalars[element] then
    local component = types.component(element)
    errors.raise(
      "%s: expected a buffer of a scalar type, got one of %s%s",
      what,
      component and element or element.name,
      component and ('; view("%s") gives its components'):format(component.name) or ""
    )
  end
  return types.scalars[element]
end

--- Raises unless two buffers pair up element by element.
---@param call string
---@param name string
---@param buffer clengine.Buffer
---@param other_name string
---@param other clengine.Buffer
function check.alike(call, name, buffer, other_name, other)
  if buffer.context ~= other.context then
    errors.raise("%s: %s and %s are in different contexts", call, name, other_name)
  end
  if #buffer ~= #other then
    errors.raise("%s: unequal lengths: %d for %s and %d for %s", call, #buffer, name, #other, other_name)
  end
end

--- An element of a type, as a kernel's argument.
---@param what string
---@param element clengine.Type
---@param value any
---@return clengine.Value
function check.value(what, element, value)
  local fits, typed = pcall(cl.value, element, value)
  if fits then return typed end
  local parts = errors.parts(typed)
  if not parts or cl.is_interruption(typed) then error(typed, 0) end
  errors.raise("%s: %s", what, parts.cause)
  return typed
end

return check
