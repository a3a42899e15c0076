--- Compares a kernel's results with what was expected, for specs and sweeps.
local cl = require "clengine"
local errors = require "clengine.errors"

local testing = {}

--- Two numbers are close if they differ by no more than absolute + relative * |expected|. One number is both.
---@alias clengine.Tolerance number|{ absolute: number?, relative: number? }

local DEFAULT_TOLERANCES = { half = 1e-3, float = 1e-5, double = 1e-12 }

---@class clengine.Comparison
---@field absolute number
---@field relative number
---@field is_unsigned boolean whether a negative integer stands for a ulong's upper half
---@field fields table<string, clengine.Comparison> a struct's

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "table" or cl.kind(value) == "array"
end

--- Nearby integers are subtracted as integers, since a float would round 64 bits.
---@param actual number
---@param expected number
---@param comparison clengine.Comparison
---@return boolean
local function are_close(actual, expected, comparison)
  if actual == expected or (actual ~= actual and expected ~= expected) then return true end
  local function unsigned(number)
    return comparison.is_unsigned and math.type(number) == "integer" and number < 0 and number + 2.0 ^ 64
      or number + 0.0
  end
  local distance = math.abs(unsigned(actual) - unsigned(expected))
  if distance < 2 ^ 53 and math.type(actual) == "integer" and math.type(expected) == "integer" then
    distance = math.abs(actual - expected)
  end
  return distance < math.huge
    and distance <= comparison.absolute + comparison.relative * math.abs(unsigned(expected))
end

---@param value any
---@return string
local function show(value)
  return math.type(value) == "float" and ("%.15g"):format(value) or errors.describe(value)
end

--- Only the expected fields of a struct are compared.
---@param expected table|clengine.Array
---@return string[]
local function field_names(expected)
  local names = {}
  for name in pairs(type(expected) == "table" and expected or {}) do
    names[#names + 1] = type(name) == "string" and name or nil
  end
  table.sort(names)
  return names
end

---@param actual any
---@param expected any
---@param comparison clengine.Comparison
---@return string? path to the first difference, such as "[3].mass"
---@return string? difference
local function compare(actual, expected, comparison)
  if is_list(actual) and is_list(expected) then
    if #actual ~= #expected then return "", ("expected %d elements, got %d"):format(#expected, #actual) end
    for position = 1, #expected do
      local path, difference = compare(actual[position], expected[position], comparison)
      if path then return ("[%d]%s"):format(position, path), difference end
    end
    for _, name in ipairs(field_names(expected)) do
      local fields = type(actual) == "table" and actual or {}
      local path, difference = compare(fields[name], expected[name], comparison.fields[name] or comparison)
      if path then return ("." .. name .. path), difference end
    end
    return nil
  end
  local are_numbers = type(actual) == "number" and type(expected) == "number"
  if are_numbers and are_close(actual, expected, comparison) or actual == expected then return nil end
  local allowed = are_numbers and comparison.absolute + comparison.relative * math.abs(expected) or 0
  return "",
    ("expected %s%s, got %s"):format(
      show(expected),
      allowed > 0 and allowed < math.huge and (" within %.3g"):format(allowed) or "",
      show(actual)
    )
end

--- Raises unless the value is a tolerance or nil.
---@param call string
---@param tolerance any
---@return number absolute
---@return number relative
function testing.check_tolerance(call, tolerance)
  local parts = type(tolerance) == "table"
      and errors.check_options(call, tolerance, { "absolute", "relative" })
    or { absolute = tolerance, relative = tolerance }
  for _, part in pairs(parts) do
    errors.expect(type(part) == "number" and part >= 0, call, "a tolerance of 0 or more", part)
  end
  return parts.absolute or 0, parts.relative or 0
end

---@param element clengine.Type? nil for plain Lua values
---@param tolerance clengine.Tolerance?
---@return clengine.Comparison
local function comparison_for(element, tolerance)
  local scalar = type(element) == "string" and element:match "^%a+"
  local absolute, relative = testing.check_tolerance("tolerance", tolerance or DEFAULT_TOLERANCES[scalar])
  local fields = {}
  for _, field in ipairs(element and not scalar and element.fields or {}) do
    fields[field.name] = comparison_for(field.type, tolerance)
  end
  return { absolute = absolute, relative = relative, is_unsigned = scalar == "ulong", fields = fields }
end

--- Describes the first difference between two buffers, arrays, lists or single values; nil if there is none.
---@param actual any
---@param expected any
---@param tolerance clengine.Tolerance? by default 1e-3 for half, 1e-5 for float, 1e-12 for double, and else none
---@return string?
function testing.difference(actual, expected, tolerance)
  errors.expect(expected ~= nil, "testing.difference", "something to compare with", expected)
  local fetched_actual <close> = cl.kind(actual) == "buffer" and actual:read() or nil
  local fetched_expected <close> = cl.kind(expected) == "buffer" and expected:read() or nil
  actual, expected = fetched_actual or actual, fetched_expected or expected
  local typed = cl.kind(actual) == "array" and actual or cl.kind(expected) == "array" and expected
  local comparison = comparison_for(typed and typed.type or nil, tolerance)

  local path, difference = compare(actual, expected, comparison)
  if not path or path == "" then return difference end
  if not path:find "^%[" then return ("first difference at %s: %s"):format(path, difference) end
  local count = 0
  for position = 1, #expected do
    count = count + (compare(actual[position], expected[position], comparison) and 1 or 0)
  end
  return ("first difference at %s: %s (%d of %d elements differ)"):format(path, difference, count, #expected)
end

--- Raises, with the first difference, unless the two are close. Under busted that is a failure, not an error.
---@param actual any
---@param expected any
---@param tolerance clengine.Tolerance?
function testing.assert_close(actual, expected, tolerance)
  local difference = testing.difference(actual, expected, tolerance)
  if not difference then return end
  local busted = package.loaded.busted
  if type(busted) == "table" and busted.fail then busted.fail(difference, 2) end
  errors.raise("%s", difference)
end

return errors.strict("testing", testing)
