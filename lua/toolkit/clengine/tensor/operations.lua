--- The element-wise operations: the types that each takes and gives, and its OpenCL C for each kind of type.
---
--- In the code, $1 to $3 are the operands, $T their type, $L its lane's type and $M its mask's. The most particular
--- entry serves: `single` (half and float) before `floating`, and `signed` or `unsigned` before `integer`, then `real`.
local types = require "clengine.tensor.types"

local operations = {}

---@class clengine.tensor.Operation
---@field name string
---@field arity integer
---@field takes? fun(promoted: clengine.tensor.Type): clengine.tensor.Type the type that the operands become
---@field gives? fun(taken: clengine.tensor.Type): clengine.tensor.Type the result's, if it is another
---@field code table<clengine.tensor.Type, string|false|nil> for each type that it takes

---@type table<string, clengine.tensor.Operation>
local named = {}
operations.named = named

local function to_bool()
  return types.named.bool
end

---@param type clengine.tensor.Type
local function to_real(type)
  return type.real
end

---@param type clengine.tensor.Type
local function to_number(type)
  return type.kind == "bool" and types.named.char or type
end

---@param type clengine.tensor.Type
local function to_quotient(type)
  return (type.is_integer or type.kind == "bool") and types.named.double or type
end

---@param name string
---@param arity integer
---@param code table<string, string|false>
---@param takes function?
---@param gives function?
local function define(name, arity, code, takes, gives)
  named[name] = { name = name, arity = arity, takes = takes, gives = gives, code = {} }
  for _, type in pairs(types.named) do
    local found = type.kind == "floating" and type.lane == "float" and code.single or code[type.kind]
    if found == nil and type.kind ~= "complex" then found = type.is_integer and code.integer or code.real end
    named[name].code[type] = found
  end
end

---@param code string in which @ stands for each part's name
---@return string
local function by_parts(code)
  return ("make_$T(%s, %s)"):format(code:gsub("@", "re"), code:gsub("@", "im"))
end

---@param condition string
---@return string
local function truth(condition)
  return "CONVERT(int, " .. condition .. ")"
end

local NEGATED = "($Tv)WRAPPING(($Tv)0, -, $1)"

-- stylua: ignore start
define("add", 2, { bool = "$1 | $2", integer = "WRAPPING($1, +, $2)", floating = "$1 + $2", complex = by_parts "$1.@ + $2.@" })
define("subtract", 2, { integer = "WRAPPING($1, -, $2)", floating = "$1 - $2", complex = by_parts "$1.@ - $2.@" })
define("multiply", 2, { bool = "$1 & $2", integer = "WRAPPING($1, *, $2)", floating = "$1 * $2", complex = "multiply_$T($1, $2)" })
define("divide", 2, { floating = "$1 / $2", complex = "divide_$T($1, $2)" }, to_quotient)
define("negate", 1, { integer = NEGATED, floating = "-$1", complex = by_parts "-$1.@" })
define("floor_divide", 2, { real = "floor_divide_$L($1, $2)" }, to_number)
define("modulo", 2, { real = "modulo_$L($1, $2)" }, to_number)
define("power", 2, {
  integer = "power_$T($1, $2)", single = "simd_pow($1, $2)", floating = "pow($1, $2)", complex = "power_$T($1, $2)",
}, to_number)
define("minimum", 2, { bool = "$1 & $2", real = "($1 < $2) | ($1 != $1) ? $1 : $2" })
define("maximum", 2, { bool = "$1 | $2", real = "($1 > $2) | ($1 != $1) ? $1 : $2" })
define("abs", 1, {
  real = "$1", signed = "$1 < ($Tv)0 ? " .. NEGATED .. " : $1", floating = "fabs($1)", complex = "hypot_$L($1.re, $1.im)",
}, nil, to_real)
define("sign", 1, { bool = false, real = "$1 > ($Tv)0 ? ($Tv)1 : $1 < ($Tv)0 ? ($Tv)($L)-1 : $1" })

define("and", 2, { bool = "$1 & $2", integer = "$1 & $2" })
define("or", 2, { bool = "$1 | $2", integer = "$1 | $2" })
define("xor", 2, { bool = "$1 ^ $2", integer = "$1 ^ $2" })
define("not", 1, { bool = "!$1", integer = "~$1" })
define("shift_left", 2, { integer = "shift_left_$T($1, $2)" }, to_number)
define("shift_right", 2, { integer = "shift_right_$T($1, $2)" }, to_number)

define("eq", 2, { real = truth "$1 == $2", complex = truth "($1.re == $2.re) & ($1.im == $2.im)" }, nil, to_bool)
define("ne", 2, { real = truth "$1 != $2", complex = truth "($1.re != $2.re) | ($1.im != $2.im)" }, nil, to_bool)
define("isnan", 1, { real = truth "$1 != $1", complex = truth "($1.re != $1.re) | ($1.im != $1.im)" }, nil, to_bool)
define("isfinite", 1, {
  floating = truth "isfinite($1)", complex = truth "isfinite($1.re) & isfinite($1.im)",
}, types.floating, to_bool)

define("isinf", 1, {
  floating = truth "isinf($1)", complex = truth "isinf($1.re) | isinf($1.im)",
}, types.floating, to_bool)

define("real", 1, { real = "$1", complex = "$1.re" }, nil, to_real)
define("imag", 1, { real = "0", complex = "$1.im" }, nil, to_real)
define("conj", 1, { real = "$1", complex = "make_$T($1.re, -$1.im)" })
define("angle", 1, { floating = "atan2(($Tv)0, $1)", complex = "atan2($1.im, $1.re)" }, types.floating, to_real)
define("complex", 2, { floating = "make_c$L($1, $2)" }, types.floating, types.complex)

define("sqrt", 1, { floating = "sqrt($1)", complex = "sqrt_$T($1)" }, types.floating)
define("atan2", 2, { floating = "atan2($1, $2)" }, types.floating)
define("hypot", 2, { floating = "hypot_$L($1, $2)" }, types.floating)
define("where", 3, { real = "CONVERT($M, $1) ? $2 : $3", complex = by_parts "CONVERT($M, $1) ? $2.@ : $3.@" })
define("copy", 1, { real = "$1", complex = "$1" })
-- stylua: ignore end

for name, symbol in pairs { lt = "<", le = "<=", gt = ">", ge = ">=" } do
  define(name, 2, { real = truth("$1 " .. symbol .. " $2") }, to_number, to_bool)
end
for name in ("exp log sin cos tanh"):gmatch "%S+" do
  local code = { single = "simd_" .. name .. "($1)", floating = name .. "($1)", complex = name .. "_$T($1)" }
  define(name, 1, code, types.floating)
end
for name in ("tan asin acos atan sinh cosh log2 log10 log1p expm1 erf"):gmatch "%S+" do
  define(name, 1, { floating = name .. "($1)" }, types.floating)
end
for name, builtin in pairs { floor = "floor", ceil = "ceil", round = "rint" } do
  define(name, 1, { real = "$1", floating = builtin .. "($1)" })
end

--- The code that converts $1 from one type to another, as NumPy's astype does.
---@param from clengine.tensor.Type
---@param to clengine.tensor.Type
---@return string
function operations.conversion(from, to)
  if from == to then return "$1" end
  if to.kind == "bool" then
    return truth(from.kind == "complex" and "($1.re != 0) | ($1.im != 0)" or "$1 != ($Tv)0")
  end
  local value = from.kind == "bool" and "$1 & 1" or from.kind == "complex" and "$1.re" or "$1"
  -- By way of a wider integer, a negative float wraps around.
  if to.is_integer and from.real.kind == "floating" and to.name ~= "ulong" then
    value = ("CONVERT(%s, %s)"):format(
      to.name == "uint" and "long" or to.bytes < 4 and "int" or to.lane,
      value
    )
  end
  value = ("CONVERT(%s, %s)"):format(to.lane, value)
  if to.kind ~= "complex" then return value end
  local imaginary = from.kind == "complex" and ("CONVERT(%s, $1.im)"):format(to.lane) or "0"
  return ("make_%s(%s, %s)"):format(to.name, value, imaginary)
end

--- Fills in an operation's code.
---@param code string
---@param type clengine.tensor.Type
---@param ... string the operands
---@return string
function operations.expand(code, type, ...)
  local words = { T = type.name, L = type.lane, M = type.mask }
  words["1"], words["2"], words["3"] = ...
  return (code:gsub("%$([TLM123])", words))
end

--- Every lane set to a scalar.
---@param type clengine.tensor.Type
---@param scalar string
---@return string
function operations.splat(type, scalar)
  local lanes = ("(%sv)(%s)(%s)"):format(type.lane, type.lane, scalar)
  if type.kind == "complex" then return ("make_%s(%s, 0)"):format(type.name, lanes) end
  return type.kind == "bool" and lanes .. " != 0" or lanes
end

return operations
