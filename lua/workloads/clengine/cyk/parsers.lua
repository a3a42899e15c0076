--- Makes the parser that suits a grammar, and declares the options that act before and after the chart.
local Grammar = require "clengine.cyk.grammar"
local Parser = require "clengine.cyk.parser"
local TrainedParser = require "clengine.cyk.trained.parser"
local declared = require "clengine.cyk.options"
local errors = require "clengine.errors"
local options = require "clengine.options"
local penn = require "clengine.cyk.penn"
local trees = require "clengine.cyk.trees"

local parsers = {}

---@class clengine.cyk.ParserOptions: clengine.cyk.Options
---@field penn boolean?
---@field tagged boolean?

local entries = table.move(declared.parser, 1, #declared.parser, 1, {})
table.insert(entries, {
  "penn",
  options.boolean,
  group = "Output",
  help = "Write brackets within words as -LRB- and -RRB-, and use no backslashes.",
})
table.insert(
  entries,
  { "tagged", options.boolean, group = "Input", help = "Read tokens as word/TAG, for a trained grammar." }
)
parsers.options = options.declare(entries)

--- Checks a parser's options without a device.
---@param given clengine.cyk.ParserOptions?
---@return clengine.cyk.ParserOptions checked a copy with the defaults
---@return clengine.cyk.Options chart_options those that the chart's parser knows
local function check(given)
  local checked, chart_options = parsers.options:check("cyk.parser", given), {}
  if checked.tagged and checked.chars then
    errors.refuse("cyk.parser", "tagged", "a single character has no tag")
  end
  for _, name in ipairs(declared.parser.names) do
    chart_options[name] = checked[name]
  end
  chart_options = declared.check(chart_options)
  for name, value in pairs(chart_options) do
    checked[name] = value
  end
  return checked, chart_options
end

---@param given clengine.cyk.ParserOptions?
---@return clengine.cyk.ParserOptions
function parsers.check(given)
  return (check(given))
end

--- Parser:parse goes through this too.
---@param parser clengine.cyk.Parser
---@param list (string|clengine.cyk.Symbol[])[]
---@return clengine.cyk.Result[]
local function parse_all_as_penn(parser, list)
  local results = Parser.parse_all(parser, list)
  for _, result in ipairs(results) do
    result.tree = result.derivation and penn.format(result.derivation)
    for _, entry in ipairs(result.trees or {}) do
      entry.tree = penn.format(entry.derivation)
    end
  end
  return results
end

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param given clengine.cyk.ParserOptions?
---@return clengine.cyk.Parser
function parsers.new(context, grammar, given)
  local checked, chart_options = check(given)
  if getmetatable(grammar) == Grammar and grammar.is_trained then
    local notation = checked.penn and penn or trees
    return TrainedParser.new(context, grammar, checked, chart_options, notation) --[[@as clengine.cyk.Parser]]
  end
  if checked.tagged then errors.refuse("cyk.parser", "tagged", "only a trained grammar has tags") end
  local parser = Parser.new(context, grammar, chart_options)
  if checked.penn then rawset(parser, "parse_all", parse_all_as_penn) end
  return parser
end

return parsers
