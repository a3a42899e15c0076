--- Options that are declared once. A declaration checks a call's table and fills in its defaults; clengine.cli
--- makes flags, help and command lines from the same one.
local class = require "clengine.class"
local errors = require "clengine.errors"
local kinds = require "clengine.options.kinds"

local options = {
  any = kinds.any,
  boolean = kinds.boolean,
  choice = kinds.choice,
  either = kinds.either,
  integer = kinds.integer,
  kind = kinds.kind,
  like = kinds.like,
  list = kinds.list,
  number = kinds.number,
  of_type = kinds.of_type,
  positive = kinds.positive,
  width = kinds.width,
}

---@class clengine.Option
---@field [1] string its name
---@field [2] clengine.OptionKind
---@field default any
---@field hides_default boolean? help leaves the default out, as when the library may choose otherwise
---@field required boolean?
---@field where (fun(value: any): any)? a further test of a value of the right kind
---@field expected string? for messages, in place of the kind's words
---@field help string? without it, the option has no flag
---@field about string? its meaning in a reference, if it has no help or needs other words than a flag
---@field group string? the heading that it is under in help
---@field form string? how help shows its word; an x, as in "WxH", goes between a list's numbers
---@field aliases string[]? further names on a command line, such as "o"
---@field each string? for a list that is typed an item at a time, the name of an item
---@field read (fun(word: string): any, string?)? its word's value; or nil, and what was expected

local FIELDS = {
  "default",
  "hides_default",
  "required",
  "where",
  "expected",
  "help",
  "about",
  "group",
  "form",
  "aliases",
  "each",
  "read",
}

--- Its list part has the options in order.
---@class clengine.Declaration
---@field [integer] clengine.Option
---@field names string[]
---@field by_name table<string, clengine.Option>
---@field prefix string such as "raw.", for options that lie within another
local Declaration = class.new "declaration"

---@param option any
local function check_entry(option)
  errors.expect(
    type(option) == "table" and type(option[1]) == "string",
    "options.declare",
    "{ name, kind }",
    option
  )
  local what, kind = "options.declare: " .. option[1], option[2]
  kinds.check(what, kind)
  for field in pairs(option) do
    if field ~= 1 and field ~= 2 then errors.check_choice(what, "field", field, FIELDS) end
  end
  local is_sound = option.default == nil or kind.accept(option.default) ~= nil
  errors.expect(is_sound, what .. ": default", kind.expected, option.default)
end

---@param list (clengine.Option|string)[] a string is the group of the options after it
---@param parent string? the option whose table these are the fields of
---@return clengine.Declaration
function options.declare(list, parent)
  local call = "options.declare"
  errors.expect(type(list) == "table", call, "a list of options", list)
  local declaration = { names = {}, by_name = {}, prefix = parent and parent .. "." or "" }
  local group
  for _, option in ipairs(list) do
    if type(option) == "string" then
      group = option
    else
      check_entry(option)
      if declaration.by_name[option[1]] then errors.raise("%s: %s: it is declared twice", call, option[1]) end
      option.group, declaration.by_name[option[1]] = option.group or group, option
      table.insert(declaration, option)
      table.insert(declaration.names, option[1])
    end
  end
  return setmetatable(declaration, Declaration)
end

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) ~= "table" or #value == 0 or depth > 2 then return errors.describe(value) end
  if #value > 8 then return ("a table of %d"):format(#value) end
  local items = {}
  for position = 1, #value do
    items[position] = show(value[position], depth + 1)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

--- A copy of the options that were given, with the rest from `base`, or else their defaults. False stands for
--- the default, except in a boolean.
---@param call string
---@param given table?
---@param base table? an earlier result
---@return table
function Declaration:check(call, given, base)
  class.check(Declaration, self, "check")
  errors.expect(type(call) == "string", "declaration:check", "the call's name first", call)
  given = errors.check_options(call, given, self.names)
  local checked = {}
  for _, option in ipairs(self) do
    local name, kind = option[1], option[2]
    local value = given[name]
    if value == nil and base then
      checked[name] = base[name]
    else
      if value == nil or value == false and kind.accept(false) == nil then value = option.default end
      if value ~= nil then checked[name] = kind.accept(value) end
      local is_right = checked[name] ~= nil and (not option.where or option.where(checked[name]))
      if not is_right and (value ~= nil or option.required) then
        errors.refuse(
          call,
          self.prefix .. name,
          "expected %s, got %s%s",
          option.expected or kind.expected,
          show(value, 1),
          errors.suggestion(value, kind.choices or kind.names or {})
        )
      end
    end
  end
  return checked
end
errors.checks[Declaration.check] = true

--- What the user types for each option, by its name. A command fills this in as it adds its flags.
---@type table<string, string>
options.spellings = {}

--- An option, and perhaps a value, as the user would write them: for advice within a message.
---@param name string
---@param value any
---@return string
function options.mention(name, value)
  local spelling = options.spellings[name]
  if value == nil then return spelling or ("the option " .. name) end
  return (spelling and spelling .. " " or name .. " = ") .. tostring(value)
end

return errors.strict("options", options)
