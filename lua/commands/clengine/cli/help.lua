--- A command's --help: its examples first, and perhaps only its common flags, with the rest in --help-all.
local console = require "clengine.console"
local errors = require "clengine.errors"
local options = require "clengine.options"

local help = {}

---@class clengine.HelpOptions
---@field examples string[][]? each a command line and what it does
---@field common string[]? the flags that --help shows, in order

local STRING = options.of_type "string"
local OPTIONS = options.declare {
  {
    "examples",
    options.list(options.list(STRING, 2)),
    expected = "a list of { command line, what it does }",
  },
  { "common", options.list(STRING), expected = 'a list of flags such as "--output"' },
}

--- Leaves the parser with only the common flags, in one group.
---@param parser any
---@param common string[]
local function abridge(parser, common)
  local by_flag, names, shown = {}, {}, {}
  for _, element in ipairs(parser._options) do
    for _, flag in ipairs(element._aliases) do
      by_flag[flag], names[#names + 1] = element, flag
    end
  end
  for position, flag in ipairs(common) do
    errors.check_choice("cli.parser: common", "flag", flag, names)
    shown[position] = by_flag[flag]
  end
  parser:epilog(("--help-all has %d more flags."):format(#parser._options - #shown - 2))
  parser._options, parser._groups = shown, {}
end

--- argparse gives each name of a flag its own line, aligned to the right.
---@param element any
---@return string[]
local function label_on_one_line(element)
  return {
    table.concat(
      { table.concat(element._public_aliases, ", "), table.unpack(element:_get_argument_list()) },
      " "
    ),
  }
end

--- Adds --help to a new parser, and --help-all if that is longer.
---@param parser any
---@param description string
---@param given clengine.HelpOptions?
function help.add(parser, description, given)
  local chosen = OPTIONS:check("cli.parser", given)
  local lines = { description, chosen.examples and "\nExamples:" }
  for _, example in ipairs(chosen.examples or {}) do
    lines[#lines + 1] = ("   %s\n      %s"):format(example[1], example[2])
  end
  ---@param common string[]?
  local function shower(common)
    return function()
      if common then abridge(parser, common) end
      for _, element in ipairs(parser._options) do
        element._get_label_lines = label_on_one_line
      end
      if not console.is_silent then print(parser:get_help()) end
      os.exit(0, true)
    end
  end
  parser:description(table.concat(lines, "\n"))
  parser:add_help { action = shower(chosen.common) }
  if chosen.common then parser:flag("--help-all", "Show every flag and exit."):action(shower()) end
end

return help
