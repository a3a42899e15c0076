--- The types of a tensor's elements, and NumPy 2's rules for mixing them.
local errors = require "clengine.errors"
local scalars = require "clengine.algorithms.types"

local types = {}

---@class clengine.tensor.Type
---@field name string
---@field kind "bool"|"signed"|"unsigned"|"floating"|"complex"
---@field bytes integer
---@field element string the type of a buffer that holds it
---@field lane string the OpenCL type that it, or each of its parts, is computed in
---@field mask string the OpenCL type of a comparison of those
---@field real clengine.tensor.Type of its parts, or itself
---@field is_integer boolean
---@field least number?
---@field most number? for ulong, its 64 bits
---@field promoted table<clengine.tensor.Type, clengine.tensor.Type> what it gives with each other type

---@type table<any, clengine.tensor.Type>
local named = {}
types.named = named

for name, scalar in pairs(scalars.scalars) do
  named[name] = {
    name = name,
    kind = scalar.floating and "floating" or scalar.signed and "signed" or "unsigned",
    bytes = scalar.bytes,
    element = name,
    lane = scalar.value,
    mask = scalars.SIGNED[name == "half" and 4 or scalar.bytes],
    is_integer = not scalar.floating,
    least = scalar.least,
    most = scalar.most,
  } --[[@as any]]
end
named.bool = { name = "bool", kind = "bool", bytes = 1, element = "uchar", lane = "int", mask = "int" } --[[@as any]]
for _, part in ipairs { named.float, named.double } do
  local name = "c" .. part.name
  named[name] = {
    name = name,
    kind = "complex",
    bytes = 2 * part.bytes,
    element = part.name .. "2",
    lane = part.lane,
    mask = part.mask,
    real = part,
  } --[[@as any]]
end

local NAMES = {}
local FLOATING = { named.half, named.float, [4] = named.double, [8] = named.double }
-- stylua: ignore
local FROM_NUMPY = {
  int8 = "char", uint8 = "uchar", int16 = "short", uint16 = "ushort", int32 = "int", uint32 = "uint",
  int64 = "long", uint64 = "ulong", float16 = "half", float32 = "float", float64 = "double",
  complex = "cfloat", complex64 = "cfloat", complex128 = "cdouble", float2 = "cfloat", double2 = "cdouble",
}

--- The least floating or complex type that holds a type's values.
---@param type clengine.tensor.Type
---@return clengine.tensor.Type
function types.floating(type)
  return (type.is_integer or type.kind == "bool") and FLOATING[type.bytes] or type
end

--- The least complex type that does.
---@param type clengine.tensor.Type
---@return clengine.tensor.Type
function types.complex(type)
  return types.floating(type).real == named.double and named.cdouble or named.cfloat
end

---@param a clengine.tensor.Type
---@param b clengine.tensor.Type
---@return clengine.tensor.Type
local function promote(a, b)
  if a.kind == "bool" or b.kind == "bool" then return a.kind == "bool" and b or a end
  if a.kind == b.kind then return a.bytes > b.bytes and a or b end
  if a.kind == "complex" or b.kind == "complex" then return promote(types.complex(a), types.complex(b)) end
  if not (a.is_integer and b.is_integer) then return promote(types.floating(a), types.floating(b)) end
  local signed, unsigned = a.kind == "signed" and a or b, a.kind == "signed" and b or a
  return named[scalars.SIGNED[math.max(signed.bytes, 2 * unsigned.bytes)] or "double"]
end

for name, type in pairs(named) do
  NAMES[#NAMES + 1], type.real, type.promoted = name, type.real or type, {}
end
table.sort(NAMES)
for _, a in pairs(named) do
  for _, b in pairs(named) do
    a.promoted[b] = promote(a, b)
  end
end

--- What a tensor's type gives with a Lua number or boolean: its own, if that is of the number's kind.
---@param type clengine.tensor.Type
---@param value number|boolean
---@return clengine.tensor.Type
function types.with_number(type, value)
  if value == true or value == false or not (type.is_integer or type.kind == "bool") then return type end
  return math.type(value) == "float" and named.double or type.is_integer and type or named.long
end

--- Whether an integer type holds an integer.
---@param type clengine.tensor.Type
---@param value integer
---@return boolean
function types.holds(type, value)
  return value >= type.least and (value <= type.most or type == named.ulong)
end

--- The type of a sum.
---@param type clengine.tensor.Type
---@return clengine.tensor.Type
function types.total(type)
  if type.kind == "unsigned" then return named.ulong end
  return (type.is_integer or type.kind == "bool") and named.long or type
end

---@param call string
---@param name any
---@param device clengine.tensor.Device that must have it
---@return clengine.tensor.Type
function types.check(call, name, device)
  local narrowed = device.narrowed[named[name]]
  if narrowed then errors.raise("%s: the device has no double precision; use %s", call, narrowed.name) end
  if named[name] then return named[name] end
  errors.expect(type(name) == "string", call, 'a type such as "float"', name)
  if FROM_NUMPY[name] then errors.raise("%s: unknown type '%s'; use '%s'", call, name, FROM_NUMPY[name]) end
  errors.check_choice(call, "type", name, NAMES)
  return named[name]
end

return types
