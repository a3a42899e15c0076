--- The cyk command's flags: from words to the library's options.
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"
local declared = require "clengine.cyk.options"
local options = require "clengine.options"
local training = require "clengine.cyk.trained.training"

local flags = {}

local USAGE = [=[
Usage: clengine cyk [GRAMMAR [SENTENCES]] [OPTIONS]
       clengine cyk --train TREES... -o GRAMMAR
       clengine cyk GRAMMAR --gold TREES]=]

local EXAMPLES = {
  { "clengine cyk", "Shows a built-in example and its chart." },
  { "clengine cyk --count --draw", "Also counts its trees, and draws the best." },
  {
    "clengine cyk english.pcfg sentences.txt --nbest 3 --draw",
    "Draws each sentence's three most probable trees.",
  },
  { "clengine cyk --train train.mrg -o english.grammar", "Trains a grammar on bracketed trees." },
  { "clengine cyk english.grammar --gold test.mrg", "Scores it on other trees." },
}
local COMMON = {
  "--count",
  "--best",
  "--nbest",
  "--table",
  "--draw",
  "--chars",
  "--train",
  "--output",
  "--gold",
  "--json",
}

local COMMAND_OPTIONS = options.declare {
  "Output",
  {
    "cheapest",
    options.boolean,
    help = "Read the weights as costs, and give the tree with the least total.",
  },
  {
    "table",
    options.boolean,
    help = "Print the chart: a row for each span length, a column for each start.",
  },
  { "draw", options.boolean, help = "Draw each tree too." },
  "Scoring",
  {
    "gold",
    options.list(options.of_type "string"),
    each = "gold",
    form = "TREES",
    help = "Parse the words of these trees, and print labelled precision, recall and F1. It may be repeated.",
  },
  { "max_length", options.integer(1), help = "Score only the sentences of up to this many tokens." },
}

local TRAINING_OPTIONS = options.declare {
  "Training",
  { "train", options.boolean, help = "Read a grammar off the bracketed trees in the files." },
  {
    "output",
    options.of_type "string",
    form = "FILE",
    aliases = { "o" },
    help = "Where to write that grammar.",
  },
}

---@return any
function flags.parser()
  local parser = cli.parser(
    "cyk",
    "Parses sentences under a context-free grammar, or trains one on a treebank.",
    { examples = EXAMPLES, common = COMMON }
  )
  parser:usage(USAGE)
  parser
    :argument(
      "grammar",
      "A CFG or PCFG in NLTK's text format, or a trained one. Without one, a built-in example."
    )
    :args "?"
  parser:argument("sentences", "One sentence a line; - is standard input.", "-")
  parser:argument("more"):args "*":hidden(true)
  cli.add_options(
    parser,
    declared.parser,
    declared.grammar,
    COMMAND_OPTIONS,
    TRAINING_OPTIONS,
    training.options
  )
  return parser
end

--- What --train was given.
---@param parsed table
---@return string[] paths
---@return clengine.cyk.TrainingOptions
function flags.training(parsed)
  cli.forbid(parsed, "is for parsing, not for --train", declared.parser, declared.grammar, COMMAND_OPTIONS)
  if not parsed.grammar then cli.usage_error "--train needs at least one file of trees" end
  if not parsed.output then cli.usage_error "--train needs -o FILE, for the grammar" end
  local paths = { parsed.grammar }
  if parsed.sentences ~= "-" or #parsed.more > 0 then paths[2] = parsed.sentences end
  return table.move(parsed.more, 1, #parsed.more, #paths + 1, paths), cli.options(training.options, parsed)
end

---@param parsed table
local function check_scoring(parsed)
  if not parsed.grammar then cli.usage_error "--gold needs a grammar" end
  if parsed.sentences ~= "-" then cli.usage_error "--gold has the sentences, so it takes no file of them" end
  for _, name in ipairs { "count", "table", "draw", "nbest", "inside", "chars", "penn" } do
    if parsed[name] then
      cli.usage_error("--gold prints only scores, so it takes no %s", options.mention(name))
    end
  end
end

---@param parsed table
---@return clengine.cyk.Options
function flags.options(parsed)
  cli.forbid(parsed, "is only for --train", TRAINING_OPTIONS, training.options)
  local own = cli.options(COMMAND_OPTIONS, parsed)
  if parsed.more and parsed.more[1] then cli.usage_error "too many arguments (see --help)" end
  if own.gold then
    check_scoring(parsed)
  elseif own.max_length then
    cli.usage_error "--max-length is only for --gold"
  elseif parsed.grammar == "-" and parsed.sentences == "-" then
    cli.usage_error "the grammar and the sentences cannot both come from standard input"
  end
  if parsed.best and parsed.cheapest then cli.usage_error "choose one of --best and --cheapest" end
  local given = cli.given(declared.parser, parsed)
  given.best = parsed.best or parsed.cheapest or parsed.penn or own.draw or own.gold and true
  given.chart = parsed.table or not parsed.grammar
  return cli.check_usage(cyk.options, given)
end

return flags
