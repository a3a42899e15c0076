--- The kinds of value that an option can take.
local errors = require "clengine.errors"

local kinds = {}

---@class clengine.OptionKind
---@field expected string for messages, such as "a whole number from 1"
---@field accept fun(value: any): any the value as it is kept, or nil if it is not of this kind
---@field form string? how help shows its word, such as "X,Y,Z"
---@field is_numeric boolean? whether its word is numbers
---@field item clengine.OptionKind? of a list
---@field is_switch boolean? whether its flag takes no word
---@field choices any[]?
---@field names string[]? among what it takes, to suggest the nearest
---@field fields clengine.Declaration? of each of its tables

---@param call string
---@param kind any
local function check_kind(call, kind)
  errors.expect(type(kind) == "table" and kind.accept, call, "a kind such as options.number(0, 1)", kind)
end
kinds.check = check_kind

--- Any kind, by what it expects and a function that gives an accepted value's normal form, or else nil.
---@param expected string
---@param accept fun(value: any): any
---@return clengine.OptionKind
function kinds.kind(expected, accept)
  errors.expect_types("options.kind", "string function", expected, accept)
  return { expected = expected, accept = accept }
end

--- A kind with some other fields. `where` among them is a further test of an accepted value.
---@param kind clengine.OptionKind
---@param fields table
---@return clengine.OptionKind
function kinds.like(kind, fields)
  check_kind("options.like", kind)
  errors.expect_types("options.like", "table", fields)
  local changed = setmetatable(fields, { __index = kind })
  local accept, where = changed.accept, rawget(fields, "where")
  function changed.accept(value)
    value = accept(value)
    if value ~= nil and (not where or where(value)) then return value end
  end
  return changed
end

---@param noun string
---@param least number?
---@param most number?
---@param convert fun(number: number): number?
---@return clengine.OptionKind
local function numeric(noun, least, most, convert)
  local function bound(word, number)
    errors.expect(type(number or 0) == "number", "options: a limit", "a number", number)
    return number and (math.type(number) == "integer" and " %s %d" or " %s %g"):format(word, number) or ""
  end
  return {
    expected = noun .. bound("from", least) .. bound(least and "to" or "up to", most),
    form = "N",
    is_numeric = true,
    accept = function(value)
      local number = type(value) == "number" and convert(value)
      return number and number >= (least or -math.huge) and number <= (most or math.huge) and number or nil
    end,
  }
end

--- A number within limits, which are included. NaN is none.
---@param least number?
---@param most number?
---@return clengine.OptionKind
function kinds.number(least, most)
  return numeric("a number", least, most, tonumber)
end

--- A number above 0.
---@param most number?
---@return clengine.OptionKind
function kinds.positive(most)
  return numeric("a number above 0", nil, most, function(number)
    return number > 0 and number or nil
  end)
end

--- A whole number within limits. 4.0 becomes 4.
---@param least integer?
---@param most integer?
---@return clengine.OptionKind
function kinds.integer(least, most)
  return numeric("a whole number", least, most, math.tointeger)
end

--- One of some names or numbers.
---@param choices (string|integer)[]
---@return clengine.OptionKind
function kinds.choice(choices)
  errors.expect(
    type(choices) == "table" and #choices > 0,
    "options.choice",
    "a list of names or numbers",
    choices
  )
  local by_value, is_numeric = {}, type(choices[1]) == "number"
  for _, choice in ipairs(choices) do
    by_value[choice] = choice
  end
  return {
    expected = table.concat(choices, ", ", 1, #choices - 1)
      .. (#choices > 1 and " or " or "")
      .. choices[#choices],
    form = is_numeric and "N" or "NAME",
    is_numeric = is_numeric,
    choices = choices,
    accept = function(value)
      return by_value[value]
    end,
  }
end

--- A list of one kind, which is copied. It has `least` items, or up to `most`; without either, at least one.
---@param item clengine.OptionKind
---@param least integer?
---@param most number?
---@return clengine.OptionKind
function kinds.list(item, least, most)
  check_kind("options.list", item)
  least, most = least or 1, most or least or math.huge
  errors.expect_types("options.list", "number number", least, most)
  local count = least == most and least or most < math.huge and least .. " to " .. most or least .. " or more"
  return {
    expected = ("a list of %s, each %s"):format(count, item.expected),
    form = "LIST",
    is_numeric = item.is_numeric,
    item = item,
    accept = function(value)
      if type(value) ~= "table" or #value < least or #value > most then return nil end
      local list = {}
      for position = 1, #value do
        list[position] = item.accept(value[position])
        if list[position] == nil then return nil end
      end
      return list
    end,
  }
end

--- The first of two kinds that accepts a value.
---@param first clengine.OptionKind
---@param second clengine.OptionKind
---@return clengine.OptionKind
function kinds.either(first, second)
  check_kind("options.either", first)
  check_kind("options.either", second)
  local kind = kinds.kind(first.expected .. ", or " .. second.expected, function(value)
    local accepted = first.accept(value)
    if accepted == nil then return second.accept(value) end
    return accepted
  end)
  kind.is_numeric = first.is_numeric or second.is_numeric
  return kind
end

--- Any value of a Lua type, such as "string" or "function".
---@param name type
---@return clengine.OptionKind
function kinds.of_type(name)
  errors.expect_types("options.of_type", "string", name)
  return kinds.kind("a " .. name, function(value)
    if type(value) == name then return value end
  end)
end

kinds.boolean = kinds.of_type "boolean"
kinds.boolean.expected, kinds.boolean.is_switch = "true or false", true

--- For an option that its user checks, or takes as true whatever it is.
kinds.any = kinds.kind("a value", function(value)
  return value or nil
end)

--- The lanes of a kernel written over simd.h.
kinds.width = kinds.choice { 1, 4, 8, 16 }

return kinds
