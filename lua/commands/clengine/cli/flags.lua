--- Flags for numbers and for declared options, and the way back from options to a command line.
local errors = require "clengine.errors"
local options = require "clengine.options"
local parsing = require "clengine.cli.parser"
local run = require "clengine.cli.run"
local shell = require "clengine.shell"
local text = require "clengine.text"

local flags = {}

--- Finite numbers with commas or an x between, as in 1,2,3 or 800x600.
---@param word string
---@return number[] numbers none if any is not one
local function split_numbers(word)
  local numbers = {}
  for cell in (word:gsub("[xX]", ",") .. ","):gmatch "([^,]*)," do
    local number = tonumber(cell)
    if not (number and math.abs(number) < math.huge) then return {} end
    numbers[#numbers + 1] = math.tointeger(number) or number
  end
  return numbers
end

--- A converter for argparse.
---@param flag string
---@param read fun(word: string): any, string?
---@return fun(word: string): any, string?
local function converter(flag, read)
  return function(word)
    local value, expected = read(word)
    if value ~= nil then return value end
    return nil, ("%s: expected %s, got '%s'"):format(flag, expected, word)
  end
end

--- A converter for an argparse option that takes numbers.
---@param flag string
---@param form string such as "X,Y,Z" or "WxH"; one number alone is returned bare
---@return fun(word: string): number|number[]|nil, string?
function flags.numbers(flag, form)
  local count = select(2, form:gsub("[,x]", "")) + 1
  return converter(flag, function(word)
    local numbers = split_numbers(word)
    if #numbers ~= count then return nil, count == 1 and "a number" or form end
    return count == 1 and numbers[1] or numbers
  end)
end

--- Adds an option that takes numbers, as cli.numbers reads them.
---@param parser any
---@param names string such as "-s --size"
---@param form string
---@param description string
---@return any option
function flags.number_option(parser, names, form, description)
  return parser:option(names, description):argname(form):convert(flags.numbers(names:match "%S+", form))
end

--- Adds an option that takes one whole number within limits.
---@param parser any
---@param names string
---@param limits integer[] the least, and the most if there is one
---@param description string
---@return any option
function flags.whole_option(parser, names, limits, description)
  local kind = options.integer(limits[1], limits[2])
  return parser:option(names, description):argname("N"):convert(converter(names:match "%S+", function(word)
    return kind.accept(flags.numbers("", "N")(word)), kind.expected
  end))
end

---@param call string
---@param declaration any
local function check_declaration(call, declaration)
  errors.expect(
    type(declaration) == "table" and declaration.by_name,
    call,
    "what options.declare returns",
    declaration
  )
end

---@param option clengine.Option
---@return string
local function form_of(option)
  return option.form or (option.each and option[2].item or option[2]).form or option[1]:upper()
end

--- An option's key among the parsed flags.
---@param declaration clengine.Declaration
---@param option clengine.Option
---@return string
local function key_of(declaration, option)
  return declaration.prefix:gsub("%.", "_") .. option[1]
end

--- A switch that is on by default has a flag that turns it off.
---@param declaration clengine.Declaration
---@param option clengine.Option
---@param name string?
---@return string
local function flag_of(declaration, option, name)
  if name and #name == 1 then return "-" .. name end
  local start = option[2].is_switch and option.default and "--no-" or "--"
  return start .. (declaration.prefix .. (name or option.each or option[1])):gsub("[._]", "-")
end

--- A value as it would be typed.
---@param option clengine.Option
---@param value any
---@return string
local function word_of(option, value)
  if type(value) == "number" then return text.spell(value) end
  if type(value) ~= "table" then return tostring(value) end
  local cells = {}
  for position, item in ipairs(value) do
    cells[position] = word_of(option, item)
  end
  return table.concat(cells, form_of(option):find "%ux%u" and "x" or ",")
end

--- A word is the first of its readings that the kind takes. If none is, but it has the right form, the refusal is
--- left to the declaration, which shows the value.
---@param option clengine.Option
---@return fun(word: string): any, string?
local function reader_of(option)
  local kind, form = option.each and option[2].item or option[2], form_of(option)
  return option.read
    or function(word)
      if not (kind.is_numeric or kind.item) then return word end
      local numbers, cells = split_numbers(word), text.cells(word, ",")
      for _, reading in ipairs { #numbers == 1 and numbers[1] or numbers, numbers, word, cells } do
        if kind.accept(reading) ~= nil then return reading end
      end
      local most = select(2, form:gsub("[,x]", "")) + 1
      if kind.item and most > 1 and #numbers ~= most and not (#numbers > 0 and form:find "%[") then
        return nil, form
      end
      if not option.each and #numbers > 0 and (kind.item or #numbers == 1) then
        return kind.item and numbers or numbers[1]
      end
      return nil, option.expected or kind.expected
    end
end

---@param option clengine.Option
---@return string
local function help_of(option)
  local kind, default = option[2], option.default
  local sentences = { option.help ~= "" and option.help or nil }
  sentences[#sentences + 1] = kind.choices and ("One of %s."):format(kind.expected)
  if default ~= nil and not (kind.is_switch or option.hides_default) then
    sentences[#sentences + 1] = ("Default: %s."):format(word_of(option, default))
  end
  return table.concat(sentences, " ")
end

---@param parser any
---@param declaration clengine.Declaration
---@param option clengine.Option
---@return any element
local function add_flag(parser, declaration, option)
  local flag = flag_of(declaration, option)
  local names = { flag }
  for _, alias in ipairs(option.aliases or {}) do
    table.insert(names, #alias == 1 and 1 or #names + 1, flag_of(declaration, option, alias))
  end
  options.spellings[declaration.prefix .. option[1]] = flag
  local add = option[2].is_switch and parser.flag or parser.option
  local element = add(parser, table.concat(names, " "), help_of(option)):target(key_of(declaration, option))
  if option[2].is_switch then return element:action(option.default and "store_false" or "store_true") end
  element:argname(form_of(option)):convert(converter(flag, reader_of(option)))
  return option.each and element:count "*" or element
end

--- Adds a flag for each declared option that has help, under its group's heading.
---@param parser any
---@param ... clengine.Declaration
---@return table<string, any> elements argparse's, by the options' names
function flags.add_options(parser, ...)
  local elements, headings, groups = {}, {}, {}
  for _, declaration in ipairs { ... } do
    check_declaration("cli.add_options", declaration)
    for _, option in ipairs(declaration) do
      local element, heading = option.help and add_flag(parser, declaration, option), option.group
      elements[key_of(declaration, option)] = element
      if element and heading then
        headings[#headings + 1] = not groups[heading] and heading or nil
        groups[heading] = groups[heading] or {}
        table.insert(groups[heading], element)
      end
    end
  end
  for _, heading in ipairs(headings) do
    parser:group(heading, table.unpack(groups[heading]))
  end
  return elements
end

--- The declared options that were typed, unchecked and with no defaults.
---@param declaration clengine.Declaration
---@param parsed table
---@return table
function flags.given(declaration, parsed)
  check_declaration("cli.given", declaration)
  errors.expect_types("cli.given", "table", parsed)
  local given = {}
  for _, option in ipairs(declaration) do
    local value = parsed[key_of(declaration, option)]
    if option.help and not (option.each and value and #value == 0) then given[option[1]] = value end
  end
  return given
end

--- The same, checked and with defaults. A wrong one is wrong usage.
---@param declaration clengine.Declaration
---@param parsed table
---@return table
function flags.options(declaration, parsed)
  check_declaration("cli.options", declaration)
  return parsing.check_usage(declaration.check, declaration, "options", flags.given(declaration, parsed))
end

--- Wrong usage if a flag of these declarations was typed. The message is that flag and the complaint.
---@param parsed table
---@param complaint string
---@param ... clengine.Declaration
function flags.forbid(parsed, complaint, ...)
  for _, declaration in ipairs { ... } do
    local given = flags.given(declaration, parsed)
    for _, option in ipairs(declaration) do
      if given[option[1]] ~= nil then run.usage_error("%s %s", flag_of(declaration, option), complaint) end
    end
  end
end

--- The flags that give some options again, quoted for a shell. Those at their defaults are left out.
---@param declaration clengine.Declaration
---@param values table
---@param always table<string, boolean?>? the names of those to give even then
---@return string
function flags.command_line(declaration, values, always)
  check_declaration("cli.command_line", declaration)
  errors.expect_types("cli.command_line", "table", values)
  local words = {}
  for _, option in ipairs(declaration) do
    local name, flag = option[1], flag_of(declaration, option)
    local value, default = values[name], option.default
    if option.help and option[2].is_switch then
      words[#words + 1] = value ~= nil and not value ~= not default and flag or nil
    elseif option.help and value then
      local is_needed = always and always[name]
        or word_of(option, value) ~= (default and word_of(option, option[2].accept(default)))
      for _, item in ipairs(not is_needed and {} or option.each and value or { value }) do
        local word = word_of(option, item)
        words[#words + 1] = word:find "^%-" and shell.word(flag .. "=" .. word)
          or flag .. " " .. shell.word(word)
      end
    end
  end
  return table.concat(words, " ")
end

return flags
