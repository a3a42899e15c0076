--- The cyk command's flags: from words to the library's options.
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"

local flags = {}

---@return any
function flags.parser()
  local parser = cli.parser("cyk", "Parses sentences under a context-free grammar.")
  parser:usage "Usage: clengine cyk [GRAMMAR [SENTENCES]] [OPTIONS]"
  parser:argument("grammar", "A CFG or PCFG in NLTK's text format. Without one, a built-in example."):args "?"
  parser:argument("sentences", "One sentence a line. The default is -, standard input."):args "?"
  parser:group(
    "Besides accepting or rejecting",
    parser:flag("--count", "Count the trees."),
    parser:flag("--best", "Give the most probable tree, and its log2 probability."),
    parser:flag("--cheapest", "Read the weights as costs, and give the tree with the least total."),
    parser:flag("--table", "Print the chart.")
  )
  parser:group(
    "Input",
    parser:flag("--chars", "Make each character a token."),
    parser:option("--start", "The start symbol, instead of the grammar's own."):argname "SYMBOL"
  )
  parser:group(
    "Resources",
    cli.number_option(
      parser,
      "--memory",
      "MIB",
      "The budget for charts (default 1024). It limits a sentence's length."
    ),
    parser:option("--schedule", "rows or sentences (default: whichever suits the batch)."):argname "NAME",
    parser:option("--precision", "single or double, for comparing trees."):argname "NAME"
  )
  return parser
end

---@param parsed table
---@return clengine.cyk.Options
function flags.options(parsed)
  if parsed.grammar == "-" and (parsed.sentences or "-") == "-" then
    cli.usage_error "the grammar and the sentences cannot both come from standard input"
  end
  if parsed.best and parsed.cheapest then cli.usage_error "choose one of --best and --cheapest" end
  return cli.check_usage(cyk.options, {
    count = parsed.count,
    best = parsed.best or parsed.cheapest,
    chart = parsed.table or not parsed.grammar,
    chars = parsed.chars,
    memory = parsed.memory,
    schedule = parsed.schedule,
    precision = parsed.precision,
  })
end

return flags
