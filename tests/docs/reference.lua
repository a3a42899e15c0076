-- The docs' tables of flags and options, from the declarations. A page asks for one with a pair of markers:
--   <!-- begin flags COMMAND -->                        the command's flags, but those in this page's options tables
--   <!-- begin options MODULE [FIELD][: COMMAND] -->    a declaration's options, and the command's flag for each
local options = require "clengine.options"
local text = require "clengine.text"

local reference = {}

local BLOCK = "(<!%-%- begin (%l+) ([^\n]-) %-%->\n).-(<!%-%- end [^\n]-%-%->)"

-- Plain text as a table's cell, with flags as code.
local function cell(words)
  return (
    (" " .. words)
      :gsub("[|*<]", "\\%0")
      :gsub("([ (])(%-%-%l[%w-]*)", "%1`%2`")
      :gsub("clengine `", "`clengine ")
      :gsub("%s+", " ")
      :sub(2)
  )
end

local function code(words)
  return "`" .. words:gsub("|", "\\|") .. "`"
end

-- A string among the rows is a heading. A column that is empty throughout is left out.
local function markdown(headings, rows)
  local is_used, rule, lines = {}, {}, {}
  for column in ipairs(headings) do
    rule[column] = "---"
    for _, row in ipairs(rows) do
      is_used[column] = is_used[column] or type(row) == "table" and row[column] ~= ""
    end
  end
  for position, row in ipairs { headings, rule, table.unpack(rows) } do
    local cells = {}
    for column in ipairs(headings) do
      cells[#cells + 1] = is_used[column]
          and (type(row) == "table" and row[column] or column == 1 and "**" .. row .. "**" or "")
        or nil
    end
    lines[position] = "| " .. table.concat(cells, " | ") .. " |\n"
  end
  return table.concat(lines)
end

local function parser_of(command)
  options.spellings = {}
  return require("clengine." .. command .. ".flags").parser()
end

local function spelling_of(element)
  local words = table.concat(element:_get_argument_list(), " ")
  return code(table.concat(element._public_aliases, ", ") .. (words ~= "" and " " .. words or ""))
end

local function lua_value(value)
  if type(value) == "number" then return text.spell(value) end
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for position, item in ipairs(value) do
    items[position] = lua_value(item)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

-- Adds the flags that it shows to the set `listed`.
local function options_table(request, listed)
  local module, field, command = request:match "^([%w_.]+) ?([%w_]*):? ?(%l*)$"
  local declaration = require(module)
  declaration = field ~= "" and declaration[field] or declaration
  assert(declaration.by_name, request .. " is no declaration")
  local elements, rows, group = {}, {}, nil
  for _, element in ipairs(command ~= "" and parser_of(command)._options or {}) do
    elements[element._target or element] = element
  end
  for _, option in ipairs(declaration) do
    local name, kind = option[1], option[2]
    local element = option.help and elements[declaration.prefix:gsub("%.", "_") .. name]
    local flag = element and spelling_of(element)
    if flag then listed[command .. flag] = true end
    local has_groups = declaration[1].group ~= declaration[#declaration].group
    if has_groups and option.group ~= group then table.insert(rows, option.group) end
    group = option.group
    local default, meaning = option.default, option.about or option.help or ""
    if flag and kind.is_switch and default then
      meaning = option.about and option.about .. " The flag turns that off."
        or "If false, or with the flag: " .. meaning
    end
    local is_hidden = default == nil or type(default) == "function" or option.hides_default
    table.insert(rows, {
      code(name) .. (flag and "<br>" .. flag or ""),
      cell(option.expected or kind.expected),
      option.required and "required" or is_hidden and "" or code(lua_value(default)),
      cell(meaning),
    })
  end
  return markdown({ command ~= "" and "Option and flag" or "Option", "Value", "Default", "Meaning" }, rows)
end

local function flags_table(command, listed)
  local parser, rows = parser_of(command), {}
  local members, headings, heading_of = { [""] = {} }, { "" }, {}
  for _, group in ipairs(parser._groups) do
    if not members[group.name] then
      members[group.name], headings[#headings + 1] = {}, group.name
    end
    for _, element in ipairs(group) do
      heading_of[element] = group.name
    end
  end
  for _, element in ipairs(parser._options) do
    local flag = spelling_of(element)
    if not (element._hidden or listed[command .. flag] or flag:find "%-%-help") then
      table.insert(members[heading_of[element] or ""], { flag, cell(element._description or "") })
    end
  end
  for _, heading in ipairs(headings) do
    if heading ~= "" and members[heading][1] then table.insert(rows, heading) end
    table.move(members[heading], 1, #members[heading], #rows + 1, rows)
  end
  return markdown({ "Flag", "Meaning" }, rows)
end

-- The page with each table written anew.
function reference.fill(page)
  local listed = {}
  for _, pass in ipairs { { "options", options_table }, { "flags", flags_table } } do
    page = page:gsub(BLOCK, function(opening, kind, request, closing)
      return kind == pass[1] and opening .. pass[2](request, listed) .. closing
    end)
  end
  return page
end

return reference
