--- Element-wise expressions.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local expression = require "clengine.algorithms.expression"
local inputs = require "clengine.algorithms.inputs"
local launch = require "clengine.algorithms.launch"
local shapes = require "clengine.shapes"
local types = require "clengine.algorithms.types"

local CALL = "algorithms.map"
local WIDE_BYTES = 8 -- a GPU takes narrower scalars four at a time

--- The buffer that was given, or else a new one of that type.
---@param target any
---@param given clengine.algorithms.Inputs
---@return clengine.Buffer target
---@return string name of what decides its length
local function find_target(target, given)
  if type(target) ~= "string" and cl.kind(target) ~= "struct" then return target, "the target" end
  local first
  for _, name in ipairs(inputs.names(CALL, given)) do
    first = first or (cl.kind(given[name]) == "buffer" and name)
  end
  if not first then
    errors.raise("%s: no input is a buffer, so the length is unknown; give a buffer as the target", CALL)
  end
  local model = given[first] --[[@as clengine.Buffer]]
  check.buffer(CALL .. ": " .. first, model, "read")
  return model.context:buffer(target, #model), tostring(first)
end

--- Sets each element of the target to the expression's value there. `i` is the element's offset, from 0.
---@param target clengine.Buffer|clengine.Type a buffer, which may be an input too, or the type of a new one
---@param source string an expression in OpenCL C
---@param given clengine.algorithms.Inputs?
---@return clengine.Buffer target
return function(target, source, given)
  given = given == nil and {} or given --[[@as clengine.algorithms.Inputs]]
  local output, name = find_target(target, given)
  check.buffer(CALL .. ": target", output, "write")
  inputs.check_type(CALL .. ": target", output.context, output.type)
  local bound, scalar = inputs.bind(CALL, given, output, name), types.scalars[output.type]
  local element = inputs.declare(output.type, bound.structs)
  bound.defines.TARGET, bound.defines.TARGET_STORAGE = element, scalar and scalar.storage or "plain"
  bound.defines.WIDTH = 1
  local lanes = bound.are_scalars
      and bound.bytes < WIDE_BYTES
      and not shapes.is_cpu(output.context.device)
      and 4
    or 1
  if lanes > 1 then
    inputs.add_quads(bound)
    bound.defines.TARGET_VALUE = scalar.value
  end
  local program = expression.program(output.context, "map.cl", bound.defines, {
    call = CALL,
    text = source,
    result = scalar and scalar.value or element,
    parameters = bound.parameters,
    structs = bound.structs,
  })
  launch.each(
    program,
    "map_elements",
    { count = #output, per_item = lanes, bytes = bound.bytes },
    output,
    cl.value("ulong", #output),
    table.unpack(bound.arguments)
  )
  return output
end
