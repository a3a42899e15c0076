--- Operators and functions that work element by element, with NumPy's broadcasting and promotion.
local dims = require "clengine.tensor.dims"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local operations = require "clengine.tensor.operations"
local types = require "clengine.tensor.types"

local elementwise = {}

---@class clengine.Tensor
local Tensor = object.methods
local metatable, named, value_of, lazy = object.metatable, types.named, object.value, object.lazy

---@alias clengine.tensor.Operand clengine.Tensor|number|boolean

---@param call string
---@param operand any
local function check_plain(call, operand)
  if type(operand) == "number" or type(operand) == "boolean" then return end
  local hint = type(operand) == "table"
      and not getmetatable(operand)
      and [[; tensor.new(ctx, list) makes one, and tensor.new(ctx, "cfloat", {}, { 0, 1 }) makes i]]
    or ""
  errors.raise("%s: expected a tensor or a number, got %s%s", call, errors.describe(operand), hint)
end

--- An operand's value as a type. A Lua number must fit it.
---@param call string
---@param operand clengine.tensor.Operand
---@param element clengine.tensor.Type
---@return clengine.tensor.Node
local function node_as(call, operand, element)
  if getmetatable(operand) == metatable then
    local node = value_of(operand --[[@as clengine.Tensor]])
    return node.type == element and node or graph.cast(node, element)
  end
  local number = operand == true and 1 or operand or 0 --[[@as number]]
  if element.kind == "bool" then
    number = number ~= 0 and 1 or 0
  elseif element.is_integer then
    number = math.tointeger((math.modf(number))) --[[@as integer]]
    if not (number and types.holds(element, number)) then
      errors.raise(
        "%s: %s does not fit the type %s; cast the tensor to a wider one",
        call,
        operand,
        element.name
      )
    end
  end
  return graph.constant(element, number)
end

--- The same for any argument that is to be written into a tensor.
---@param call string
---@param operand any
---@param into clengine.Tensor
---@return clengine.tensor.Node
function elementwise.operand(call, operand, into)
  if getmetatable(operand) == metatable then
    object.check_beside(call, operand, into)
    if operand.element.kind == "complex" and into.element.kind ~= "complex" then
      errors.raise("%s: %s does not fit the type %s; take :real() or :abs()", call, operand.type, into.type)
    end
  else
    check_plain(call, operand)
  end
  return node_as(call, operand, into.element)
end

--- What two operands give together. At least one is a tensor.
---@param call string
---@param a any
---@param b any
---@return clengine.tensor.Device
---@return clengine.tensor.Type
---@return clengine.tensor.Dims
local function combine(call, a, b)
  if getmetatable(a) ~= metatable then
    check_plain(call, a)
    errors.expect(getmetatable(b) == metatable, call, "a tensor", b)
    a, b = b, a
  end
  if getmetatable(b) ~= metatable then
    if type(b) ~= "number" then check_plain(call, b) end
    return a.device, types.with_number(a.element, b), a.dims
  end
  if a.device ~= b.device then object.check_beside(call, b, a) end
  return a.device,
    a.element.promoted[b.element],
    a.dims == b.dims and a.dims or dims.broadcast(call, a.dims, b.dims)
end

---@param operand clengine.tensor.Operand
---@return string
local function type_name(operand)
  return type(operand) == "table" and operand.type or "the number " .. tostring(operand)
end

--- The type that an operation takes for a promoted one, and the type that it gives.
---@param call string
---@param operation clengine.tensor.Operation
---@param device clengine.tensor.Device
---@param element clengine.tensor.Type
---@param a clengine.tensor.Operand
---@param b clengine.tensor.Operand?
---@return clengine.tensor.Type taken
---@return clengine.tensor.Type given
local function signature(call, operation, device, element, a, b)
  local taken = operation.takes and operation.takes(element) or element
  taken = device.narrowed[taken] or taken
  if not operation.code[taken] then
    local hint = taken.kind == "complex" and "take :real() or :abs()" or "cast to another type"
    errors.raise(
      "%s: not defined for %s%s; %s",
      call,
      type_name(a),
      b ~= nil and " and " .. type_name(b) or "",
      hint
    )
  end
  return taken, operation.gives and operation.gives(taken) or taken
end

---@param name string
---@param call string
---@return fun(a: clengine.Tensor, extra: any): clengine.Tensor
local function unary(name, call)
  local operation = operations.named[name]
  return function(a, extra)
    object.check(call, a)
    -- Lua gives a unary operator its operand twice.
    if not rawequal(extra, a) then object.check_end(call, extra) end
    local taken, given = signature(call, operation, a.device, a.element, a)
    return lazy(a.device, graph.node(operation, given, a.dims, node_as(call, a, taken)))
  end
end

---@param operand any
---@return boolean
local function is_integer(operand)
  return getmetatable(operand) == metatable and operand.element.is_integer
end

--- Compares a ulong with a signed integer. No type holds both, so a negative one is settled first.
---@param compare function
---@param a any
---@param b any
---@return clengine.Tensor
local function compare_signs(compare, a, b)
  local is_first_signed = a.element.kind == "signed"
  local signed = is_first_signed and a or b
  local below = is_first_signed and compare(signed, 0) or compare(0, signed)
  return elementwise.where(signed:lt(0), below, compare(a:cast "ulong", b:cast "ulong"))
end

---@param name string
---@param call string
---@return fun(a: clengine.tensor.Operand, b: clengine.tensor.Operand): clengine.Tensor
local function binary(name, call)
  local operation = operations.named[name]
  local compares = operation.gives and operation.gives(named.float) == named.bool
  return function(a, b)
    local device, element, shape = combine(call, a, b)
    if compares and element == named.double and is_integer(a) and is_integer(b) then
      return compare_signs(Tensor[name], a, b)
    elseif compares and element.is_integer then
      local number = math.type(b) and b or math.type(a) and a
      if
        number and not types.holds(element, number --[[@as integer]])
      then
        element = element.promoted[named.long]
      end
    end
    local taken, given = signature(call, operation, device, element, a, b)
    return lazy(device, graph.node(operation, given, shape, node_as(call, a, taken), node_as(call, b, taken)))
  end
end

-- stylua: ignore
local OPERATORS = {
  __add = { "add", "+" }, __sub = { "subtract", "-" }, __mul = { "multiply", "*" }, __div = { "divide", "/" },
  __idiv = { "floor_divide", "//" }, __mod = { "modulo", "%" }, __pow = { "power", "^" }, __unm = { "negate", "-" },
  __band = { "and", "&" }, __bor = { "or", "|" }, __bxor = { "xor", "~" }, __bnot = { "not", "~" },
  __shl = { "shift_left", "<<" }, __shr = { "shift_right", ">>" },
}
local is_operator = { where = true, complex = true, log = true, round = true }
for event, operator in pairs(OPERATORS) do
  local name = operator[1]
  local make = operations.named[name].arity == 1 and unary or binary
  is_operator[name] = true
  rawset(metatable, event, make(name, "tensor " .. operator[2]))
end
for name, operation in pairs(operations.named) do
  local make = operation.arity == 1 and unary or binary
  if not is_operator[name] then rawset(Tensor, name, make(name, "tensor:" .. name)) end
end
elementwise.complex = binary("complex", "tensor.complex")

local power, log, round = metatable.__pow, unary("log", "tensor:log"), unary("round", "tensor:round")

---@param base number? e by default
---@return clengine.Tensor
function Tensor:log(base)
  errors.expect(base == nil or type(base) == "number", "tensor:log", "a number as the base", base)
  return base and log(self) / math.log(base) or log(self)
end

--- Halves go to the even neighbour.
---@param places integer? after the decimal point
---@return clengine.Tensor
function Tensor:round(places)
  if not places then return round(self) end
  local scale = 10.0 ^ dims.check_whole("tensor:round", "the decimal places", places)
  if places >= 0 and self.element.is_integer then return self:copy() end
  return (round(self * scale) / scale):cast(self.type)
end

--- The commonest powers are products or a root, which are quicker and no less exact.
---@param base any
---@param exponent any
---@return clengine.Tensor
function metatable.__pow(base, exponent)
  if type(exponent) ~= "number" then return power(base, exponent) end
  local element = types.with_number(base.element, exponent)
  if exponent < 0 and element.is_integer then
    errors.raise("tensor ^: a %s has no negative powers; write the exponent as %d.0", base.type, exponent)
  end
  if element ~= base.element or element == named.half then return power(base, exponent) end
  if exponent == 2 then return base * base end
  if exponent == 3 then return base * base * base end
  if exponent == 0.5 then return base:sqrt() end
  return exponent == -1 and 1 / base or power(base, exponent)
end

function metatable.__lt()
  errors.raise "tensor: Lua's < and > give one boolean; use a:lt(b), le, gt or ge, or compare t:item()"
end
metatable.__le = metatable.__lt

--- Elements from `a` where the condition is true or not zero, and else from `b`.
---@param condition clengine.Tensor
---@param a clengine.tensor.Operand
---@param b clengine.tensor.Operand
---@return clengine.Tensor
function elementwise.where(condition, a, b)
  local call = "tensor.where"
  errors.expect(object.is_tensor(condition), call, "a tensor as the condition, such as x:gt(0)", condition)
  local device, shape = condition.device, condition.dims
  local element
  if object.is_tensor(a) or object.is_tensor(b) then
    object.check_beside(call, object.is_tensor(a) and a or b, condition)
    device, element, shape = combine(call, a, b)
    shape = dims.broadcast(call, condition.dims, shape)
  else
    check_plain(call, a)
    check_plain(call, b)
    element = types.with_number(types.with_number(named.bool, a --[[@as number]]), b --[[@as number]])
  end
  element = device.narrowed[element] or element
  local chooser = node_as(call, condition, named.bool)
  local first, second = node_as(call, a, element), node_as(call, b, element)
  return lazy(device, graph.node(operations.named.where, element, shape, chooser, first, second))
end

--- Converts as NumPy's astype does. A float loses its fraction, and a complex number its imaginary part.
---@param name string
---@return clengine.Tensor
function Tensor:cast(name)
  object.check("tensor:cast", self)
  local element = types.check("tensor:cast", name, self.device)
  return lazy(self.device, graph.node("cast", element, self.dims, value_of(self)))
end

---@param low clengine.tensor.Operand?
---@param high clengine.tensor.Operand?
---@return clengine.Tensor
function Tensor:clip(low, high)
  object.check("tensor:clip", self)
  local element = self.element
  if element.is_integer and math.type(low) == "integer" and low < element.least then low = nil end
  if
    element.is_integer
    and math.type(high) == "integer"
    and high > 0
    and not types.holds(element, high --[[@as integer]])
  then
    high = nil
  end
  local raised = low and self:maximum(low) or self:copy()
  return high and raised:minimum(high) or raised
end

return elementwise
