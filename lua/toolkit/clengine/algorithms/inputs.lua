--- Binds the named buffers and scalars of an element-wise expression to a kernel's parameters.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local types = require "clengine.algorithms.types"

local inputs = {}

---@alias clengine.algorithms.Inputs table<string, clengine.Buffer|clengine.Value|number|boolean>

---@class clengine.algorithms.Binding
---@field parameters { name: string, type: string }[] the expression's
---@field arguments any[] the kernel's
---@field defines table INPUTS and EVALUATE, as kernels/algorithms/map.cl describes them
---@field structs clengine.Struct[]
---@field bytes integer of the widest element in any of the buffers
---@field are_scalars boolean whether all the buffers hold scalars

--- The names in order, so that one expression is always one program.
---@param call string
---@param given any
---@return string[]
function inputs.names(call, given)
  errors.expect(type(given) == "table", call, "a table of named inputs, as in { x = buffer }", given)
  local names = {}
  for name in pairs(given) do
    local is_name = type(name) == "string" and name:find "^[%a_][%w_]*$"
    errors.expect(is_name, call, "names as the inputs' keys, as in { x = buffer }", name)
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

--- The types that plain numbers take among some buffers: one for floats and, unless all the buffers are floating
--- point, one for integers.
---@param buffers clengine.Buffer[]
---@return string real
---@return clengine.algorithms.Scalar? whole
local function number_types(buffers)
  local real, whole = "float", nil
  for _, buffer in ipairs(buffers) do
    local scalar = types.component(buffer.type) or types.scalars.int
    if scalar.name == "double" then real = "double" end
    if not scalar.floating then
      scalar = scalar.bytes < 4 and types.scalars.int or scalar
      if not whole or scalar.bytes > whole.bytes or (scalar.bytes == whole.bytes and scalar.signed) then
        whole = scalar
      end
    end
  end
  return real, whole
end

---@param what string
---@param value any
---@param buffers clengine.Buffer[]
---@return clengine.Value
local function typed(what, value, buffers)
  if cl.kind(value) == "value" then return value end
  if type(value) == "boolean" then return cl.value("int", value and 1 or 0) end
  errors.expect(type(value) == "number", what, "a buffer, a number, a boolean or a cl.value", value)
  local real, whole = number_types(buffers)
  if math.type(value) == "float" or not whole then return check.value(what, real, value) end
  local fits = whole.bytes == 8 or (value >= whole.least and value <= whole.most)
  return cl.value(fits and whole.name or "long", value)
end

--- A type's name in a kernel. A struct joins the list, after those within it.
---@param element clengine.Type
---@param structs clengine.Struct[]
---@return string
function inputs.declare(element, structs)
  if type(element) == "string" then return element end
  for _, known in ipairs(structs) do
    if known == element then return element.name end
  end
  structs[#structs + 1] = element
  return element.name
end

--- Raises for a vector of halves, which a kernel cannot hold without an extension.
---@param what string
---@param context clengine.Context
---@param element clengine.Type
function inputs.check_type(what, context, element)
  check.supported(what, context, element)
  if types.component(element) == types.scalars.half and element ~= "half" then
    errors.raise('%s: an expression cannot use %s; view("half") gives its components', what, element)
  end
end

---@param call string
---@param given clengine.algorithms.Inputs
---@param model clengine.Buffer whose length and context the other buffers must have
---@param model_name string
---@return clengine.algorithms.Binding
function inputs.bind(call, given, model, model_name)
  local names, buffers = inputs.names(call, given), { model }
  for _, name in ipairs(names) do
    if cl.kind(given[name]) == "buffer" then
      check.buffer(call .. ": " .. name, given[name], "read")
      check.alike(call, model_name, model, name, given[name] --[[@as clengine.Buffer]])
      buffers[#buffers + 1] = given[name] --[[@as clengine.Buffer]]
    end
  end

  local parameters, arguments, structs, declared, passed = {}, {}, {}, {}, {}
  for position, name in ipairs(names) do
    local what, is_buffer = call .. ": " .. name, cl.kind(given[name]) == "buffer"
    local argument = is_buffer and given[name] or typed(what, given[name], buffers) --[[@as any]]
    inputs.check_type(what, model.context, argument.type)
    local element, scalar = inputs.declare(argument.type, structs), types.scalars[argument.type]
    errors.expect(is_buffer or element ~= "half", what, "a float in place of a half", argument)
    parameters[position], arguments[position] =
      { name = name, type = scalar and scalar.value or element }, argument
    declared[position] = (is_buffer and ", global const %s *input%d" or ", %s input%d"):format(
      element,
      position
    )
    passed[position] = is_buffer
        and ("load_one(%s, input%d + at)"):format(scalar and scalar.storage or "plain", position)
      or "input" .. position
  end
  if given.i == nil then
    parameters[#parameters + 1], passed[#passed + 1] = { name = "i", type = "long" }, "at"
  end
  local bytes, are_scalars = 0, true
  for _, buffer in ipairs(buffers) do
    bytes, are_scalars =
      math.max(bytes, cl.sizeof(buffer.type)), are_scalars and types.scalars[buffer.type] ~= nil
  end
  local defines = {
    INPUTS = table.concat(declared),
    ["EVALUATE(at)"] = ("expression(%s)"):format(table.concat(passed, ", ")),
  }
  return {
    parameters = parameters,
    arguments = arguments,
    defines = defines,
    structs = structs,
    bytes = bytes,
    are_scalars = are_scalars,
  }
end

--- Adds LOAD_QUADS and EVALUATE_LANE, as kernels/algorithms/map.cl describes them.
---@param bound clengine.algorithms.Binding whose buffers hold scalars
function inputs.add_quads(bound)
  local loads, passed = {}, {}
  for position, parameter in ipairs(bound.parameters) do
    local argument = bound.arguments[position]
    passed[position] = argument and "input" .. position or "at + lane"
    if cl.kind(argument) == "buffer" then
      local storage = types.scalars[argument.type].storage
      loads[#loads + 1] = ("const QUAD(%s) quad%d = load_quad(%s, %s, input%d + at);"):format(
        parameter.type,
        position,
        storage,
        argument.type,
        position
      )
      passed[position] = ("quad%d.s##lane"):format(position)
    end
  end
  bound.defines["LOAD_QUADS(at)"] = table.concat(loads, " ")
  bound.defines["EVALUATE_LANE(at, lane)"] = ("expression(%s)"):format(table.concat(passed, ", "))
end

return inputs
