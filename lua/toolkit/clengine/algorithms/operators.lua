--- Chooses the type, the identity and the program with which a reduction or a scan applies its operator.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local expression = require "clengine.algorithms.expression"
local inputs = require "clengine.algorithms.inputs"
local launch = require "clengine.algorithms.launch"
local types = require "clengine.algorithms.types"

local operators = {}

local BUILT_IN = { "sum", "product", "min", "max" }
local GROUP_BYTES = 2048 -- of one element for each item; a tile in local memory has eight times that

---@class clengine.algorithms.Request
---@field operator any
---@field identity any
---@field type any what a custom operator computes in
---@field target clengine.Buffer? a scan's output
---@field exclusive boolean?

---@class clengine.algorithms.Plan
---@field program clengine.Program
---@field total string the type that is computed in
---@field identity clengine.Value
---@field compensated boolean

--- Integers are unsigned, which wrap without undefined behaviour and have the same low bits.
---@param result clengine.algorithms.Scalar
---@param device clengine.Device
---@param is_scan boolean
---@return string
local function arithmetic_type(result, device, is_scan)
  if result.floating then return device.double and "double" or "float" end
  return is_scan and result.bytes <= 4 and "uint" or "ulong"
end

---@param buffer clengine.Buffer
---@param request clengine.algorithms.Request
---@return table defines
---@return number identity
local function built_in(buffer, request)
  local operator, scalar = request.operator, types.scalars[buffer.type]
  if operator == "min" or operator == "max" then
    local defines = { TOTAL = scalar.value, OPERATOR = "operator_" .. operator }
    if not scalar.floating then return defines, operator == "min" and scalar.most or scalar.least end
    defines.OPERATOR, defines.TOTAL_BITS =
      "operator_float_" .. operator, types.SIGNED[cl.sizeof(scalar.value)]
    return defines, operator == "min" and math.huge or -math.huge
  end
  local result = types.scalars[(request.target or buffer).type]
  local total = arithmetic_type(result, buffer.context.device, request.target ~= nil)
  local defines = { TOTAL = total, OPERATOR = "operator_" .. operator }
  if operator == "product" then return defines, 1 end
  defines.COMPENSATED = result.floating and (total == result.value or total == scalar.value)
  -- Only -0 leaves every float as it is; an exclusive scan starts with the usual zero.
  return defines, result.floating and not request.exclusive and -0.0 or 0
end

---@param call string
---@param buffer clengine.Buffer
---@param request clengine.algorithms.Request
---@return table defines
local function custom(call, buffer, request)
  local result = (request.target or buffer).type
  local total = request.type or (result == "half" and "float" or result)
  for _, element in ipairs { total, buffer.type, result } do
    errors.expect(types.component(element), call .. ": type", "a scalar or vector type", element)
    inputs.check_type(call, buffer.context, element)
    if element ~= total and not (types.scalars[element] and types.scalars[total]) then
      errors.raise("%s: cannot convert between %s and %s", call, element, total)
    end
  end
  errors.expect(total ~= "half", call .. ": type", "float in place of half", total)
  if request.identity == nil then
    errors.raise(
      '%s: the operator "%s" needs an identity, the value that changes nothing, as in { identity = 0 }',
      call,
      request.operator
    )
  end
  return {
    TOTAL = total,
    OPERATOR = "operator_custom",
    IN_ORDER = 1,
    WIDTH = 1,
    GROUP = GROUP_BYTES // math.max(cl.sizeof(total), 8),
  }
end

---@param defines table
---@param buffer clengine.Buffer
---@param target clengine.Buffer
local function add_buffers(defines, buffer, target)
  local input, output = types.scalars[buffer.type], types.scalars[target.type]
  defines.ELEMENT, defines.STORAGE = buffer.type, input and input.storage or "plain"
  defines.TARGET, defines.TARGET_STORAGE = target.type, output and output.storage or "plain"
  defines.TARGET_VALUE = output and output.value or target.type
end

---@param call string
---@param buffer clengine.Buffer
---@param request clengine.algorithms.Request
---@return clengine.algorithms.Plan
function operators.plan(call, buffer, request)
  local operator, context, target = request.operator, buffer.context, request.target or buffer
  local expected = '"sum", "product", "min", "max" or an expression in a and b'
  errors.expect(type(operator) == "string", call .. ": operator", expected, operator)
  if operator:find "^%a%a+$" or operator:find "^%p$" then
    errors.check_choice(call, "operator", operator, BUILT_IN)
    if request.identity ~= nil or request.type ~= nil then
      errors.raise(
        '%s: identity and type go with an expression such as "a + b", not with "%s"',
        call,
        operator
      )
    end
    local from, to =
      check.scalars(call, buffer, "read"), check.scalars(call .. ": into", target, target.access)
    if from.floating and not to.floating then
      errors.raise("%s: into: a buffer of %s cannot hold the results for one of %s", call, to.name, from.name)
    end
    check.supported(call, context, from.name)
    check.supported(call, context, to.name)
    local defines, identity = built_in(buffer, request)
    defines.IN_ORDER = 0
    add_buffers(defines, buffer, target)
    return {
      program = launch.program(context, "fold.cl", defines),
      total = defines.TOTAL,
      identity = cl.value(defines.TOTAL, identity),
      compensated = defines.COMPENSATED == true,
    }
  end

  local defines = custom(call, buffer, request)
  local total = defines.TOTAL
  local identity = check.value(call .. ": identity", total, request.identity)
  add_buffers(defines, buffer, target)
  local parameters = { { name = "a", type = total }, { name = "b", type = total } }
  local program = expression.program(
    context,
    "fold.cl",
    defines,
    { call = call, text = operator, result = total, parameters = parameters }
  )
  return { program = program, total = total, identity = identity, compensated = false }
end

return operators
