--- What the algorithms need to know about element types.
local cl = require "clengine"

local types = {}

---@class clengine.algorithms.Scalar
---@field name string
---@field bytes integer
---@field value string the type that a kernel reads it as
---@field storage "plain"|"half" as in kernels/algorithms/spans.h
---@field floating boolean?
---@field signed boolean
---@field least number the least finite value
---@field most number the greatest finite value; for ulong, its 64 bits
---@field fraction_bits integer? of a floating type
---@field least_exponent integer? of a floating type's normal numbers

---@type table<any, clengine.algorithms.Scalar>
types.scalars = {}

types.SIGNED = { [1] = "char", [2] = "short", [4] = "int", [8] = "long" }
types.UNSIGNED = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong" }

---@param name string
---@param facts table
local function define(name, facts)
  facts.name, facts.bytes = name, cl.sizeof(name)
  facts.value, facts.storage = name == "half" and "float" or name, name == "half" and "half" or "plain"
  types.scalars[name] = facts
end

for bytes, name in pairs(types.SIGNED) do
  local all_bits = -1 >> 64 - 8 * bytes
  define(name, { signed = true, least = ~(all_bits >> 1), most = all_bits >> 1 })
  define(types.UNSIGNED[bytes], { signed = false, least = 0, most = all_bits })
end

for name, format in pairs { half = { 10, 15 }, float = { 23, 127 }, double = { 52, 1023 } } do
  local fraction_bits, most_exponent = table.unpack(format)
  local most = (2 - 2.0 ^ -fraction_bits) * 2.0 ^ most_exponent
  define(name, {
    floating = true,
    signed = true,
    least = -most,
    most = most,
    fraction_bits = fraction_bits,
    least_exponent = 1 - most_exponent,
  })
end

--- The scalar type of a scalar or a vector; nil for a struct.
---@param element clengine.Type
---@return clengine.algorithms.Scalar?
function types.component(element)
  return type(element) == "string" and types.scalars[element:match "^%a+"] or nil
end

--- The defines with which a kernel moves an element of any type as whole words.
---@param element clengine.Type
---@param defines table
---@return table defines
function types.add_payload(element, defines)
  local bytes = cl.sizeof(element)
  local word = math.min(bytes & -bytes, 8)
  defines.PAYLOAD_WORD, defines.PAYLOAD_WORDS = types.UNSIGNED[word], bytes // word
  return defines
end

--- The least value of a floating type that is not below a number; infinity if there is no other.
---@param scalar clengine.algorithms.Scalar
---@param number number
---@return number
function types.round_up(scalar, number)
  if number > scalar.most then return math.huge end
  if number < scalar.least then return number == -math.huge and number or scalar.least end
  local exponent = (string.unpack("i8", string.pack("d", number)) >> 52 & 0x7FF) - 1023
  local spacing = 2.0 ^ (math.max(exponent, scalar.least_exponent) - scalar.fraction_bits)
  local steps = math.ceil(number / spacing)
  return (steps == 0 and number > 0 and 1 or steps) * spacing
end

--- A number as a float, for arithmetic. For ulong, an integer stands for its 64 bits.
---@param scalar clengine.algorithms.Scalar
---@param number number
---@return number
function types.real(scalar, number)
  local wraps = scalar.name == "ulong" and math.type(number) == "integer" and number < 0
  return wraps and number + 2.0 ^ 64 or number + 0.0
end

--- Whether one number is less than another.
---@param scalar clengine.algorithms.Scalar
---@param a number
---@param b number
---@return boolean
function types.less(scalar, a, b)
  if scalar.name ~= "ulong" then return a < b end
  if math.type(a) == "integer" and math.type(b) == "integer" then return math.ult(a, b) end
  return types.real(scalar, a) < types.real(scalar, b)
end

---@param number any
---@return boolean
function types.is_finite(number)
  return type(number) == "number" and number > -math.huge and number < math.huge
end

--- A number as an integer, if it is whole. Unlike math.tointeger, it takes no string.
---@param number any
---@return integer?
function types.whole(number)
  return type(number) == "number" and math.tointeger(number) or nil
end

return types
