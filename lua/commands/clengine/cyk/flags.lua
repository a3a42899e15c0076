--- The cyk command's flags: from words to the library's options.
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"
local declared = require "clengine.cyk.options"
local options = require "clengine.options"

local flags = {}

local COMMAND_OPTIONS = options.declare {
  "Output",
  {
    "cheapest",
    options.boolean,
    help = "Read the weights as costs, and give the tree with the least total.",
  },
  { "table", options.boolean, help = "Print the chart." },
}

---@return any
function flags.parser()
  local parser = cli.parser("cyk", "Accepts or rejects sentences under a context-free grammar.")
  parser:usage "Usage: clengine cyk [GRAMMAR [SENTENCES]] [OPTIONS]"
  parser:argument("grammar", "A CFG or PCFG in NLTK's text format. Without one, a built-in example."):args "?"
  parser:argument("sentences", "One sentence a line; - is standard input.", "-")
  cli.add_options(parser, declared.parser, declared.grammar, COMMAND_OPTIONS)
  return parser
end

---@param parsed table
---@return clengine.cyk.Options
function flags.options(parsed)
  if parsed.grammar == "-" and parsed.sentences == "-" then
    cli.usage_error "the grammar and the sentences cannot both come from standard input"
  end
  if parsed.best and parsed.cheapest then cli.usage_error "choose one of --best and --cheapest" end
  local given = cli.given(declared.parser, parsed)
  given.best, given.chart = parsed.best or parsed.cheapest, parsed.table or not parsed.grammar
  return cli.check_usage(cyk.options, given)
end

return flags
