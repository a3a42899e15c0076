--- The options of a parser and of a grammar. Those with help are also flags of the command.
local errors = require "clengine.errors"
local options = require "clengine.options"

local MAX_MEMORY = 32768 -- MiB; this keeps a chart's entries countable in 32 bits
local MEMORY = options.like(
  options.positive(MAX_MEMORY),
  { form = "MIB", expected = ("more than 0 and at most %d MiB"):format(MAX_MEMORY) }
)
local MAX_TREES = 1000
local SYMBOL = options.either(options.of_type "string", options.number())

---@class clengine.cyk.Options
---@field count boolean?
---@field best boolean?
---@field nbest integer? how many of the best trees to give; it implies `best`
---@field inside boolean?
---@field penn boolean?
---@field chart boolean?
---@field tagged boolean?
---@field chars boolean? whether a sentence given as a string is split into characters
---@field memory number? MiB for charts
---@field schedule "rows"|"sentences"|nil
---@field layout "bits"|"dense"|"sparse"|nil
---@field precision "single"|"double"|nil
---@field width integer?

local parser = options.declare {
  "Output",
  { "count", options.boolean, help = "Count the trees." },
  { "best", options.boolean, help = "Give the most probable tree, and its log2 probability." },
  { "nbest", options.integer(1, MAX_TREES), form = "N", help = "Give the N best trees, in order." },
  { "inside", options.boolean, help = "Give the log2 of the total probability of all trees." },
  {
    "penn",
    options.boolean,
    help = "Write brackets within words as -LRB- and -RRB-, and use no backslashes.",
  },
  { "chart", options.boolean, about = "Give the chart, as `--table` does." },
  "Input",
  { "chars", options.boolean, help = "Make each character a token." },
  { "tagged", options.boolean, help = "Read tokens as word/TAG, for a trained grammar." },
  "Resources",
  { "memory", MEMORY, default = 1024, help = "The budget for charts. It limits a sentence's length." },
  { "schedule", options.choice { "rows", "sentences" }, help = "By default, whichever suits the batch." },
  { "precision", options.choice { "single", "double" }, help = "For comparing trees." },
  {
    "layout",
    options.choice { "bits", "dense", "sparse" },
    about = "By default, whichever suits the grammar.",
  },
  { "width", options.width, about = "The vector width. By default, the device's." },
}

---@class clengine.cyk.GrammarOptions
---@field start clengine.cyk.Symbol? by default, the first rule's left side
---@field weights "probabilities"|"costs"|nil
---@field name string? what messages call the grammar

local grammar = options.declare {
  "Input",
  { "start", SYMBOL, form = "SYMBOL", help = "The start symbol, instead of the grammar's own." },
  { "weights", options.choice { "probabilities", "costs" }, default = "probabilities" },
  { "name", options.of_type "string" },
}

--- Checks a parser's options without a device, and returns a copy with the defaults.
---@param given clengine.cyk.Options?
---@return clengine.cyk.Options
local function check(given)
  local checked = parser:check("cyk.parser", given)
  if
    checked.layout == "bits"
    and (checked.count or checked.best or checked.nbest or checked.inside or checked.chart)
  then
    errors.refuse("cyk.parser", "layout", "bits can only accept or reject")
  end
  if checked.tagged and checked.chars then
    errors.refuse("cyk.parser", "tagged", "a single character has no tag")
  end
  return checked
end

return { parser = parser, grammar = grammar, check = check }
