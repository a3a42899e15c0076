--- Parses sentences under a context-free grammar. Try: clengine scripts/cyk.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"

local EXAMPLE_GRAMMAR = "A -> B C\nB -> C B\nB -> '1'\nC -> '2'"
local EXAMPLE_SENTENCE = "2 2 1 2"

---@return any
local function make_parser()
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
    parser
      :option("--memory", "The budget for charts (default 1024). It limits a sentence's length.")
      :argname("MIB")
      :convert(cli.numbers("--memory", "MIB")),
    parser:option("--schedule", "rows or sentences (default: whichever suits the batch)."):argname "NAME",
    parser:option("--precision", "single or double, for comparing trees."):argname "NAME"
  )
  return parser
end

---@param flags table
---@return clengine.cyk.Options
local function options_from(flags)
  if flags.grammar == "-" and (flags.sentences or "-") == "-" then
    cli.usage_error "the grammar and the sentences cannot both come from standard input"
  end
  if flags.best and flags.cheapest then cli.usage_error "choose one of --best and --cheapest" end
  return cli.check_usage(cyk.options, {
    count = flags.count,
    best = flags.best or flags.cheapest,
    chart = flags.table or not flags.grammar,
    chars = flags.chars,
    memory = flags.memory,
    schedule = flags.schedule,
    precision = flags.precision,
  })
end

---@param flags table
---@return clengine.cyk.Grammar
local function load_grammar(flags)
  local options = { start = flags.start, weights = flags.cheapest and "costs" or nil }
  local grammar = flags.grammar and cyk.load(flags.grammar, options) or cyk.grammar(EXAMPLE_GRAMMAR, options)
  for _, warning in ipairs(grammar.warnings) do
    cli.note("warning: %s: %s", grammar.name, warning)
  end
  if flags.best and not grammar.is_weighted then
    cli.note("warning: %s has no probabilities, so a symbol's rules count as equally likely", grammar.name)
  end
  return grammar
end

---@param result clengine.cyk.Result
---@param line integer
---@return string
local function as_text(result, line)
  local parts = { result.refused and "refused" or result.accepted and "accepted" or "rejected" }
  parts[#parts + 1] = result.reason
  if result.accepted and result.count then
    local count = result.count == "inf" and "infinitely many" or result.count
    parts[#parts + 1] = (result.approximate and "about " or "")
      .. count
      .. (count == "1" and " tree" or " trees")
  end
  parts[#parts + 1] = result.log2p and ("log2 p = %.6f"):format(result.log2p)
  parts[#parts + 1] = result.weight and ("weight %.14g"):format(result.weight)
  local lines = { result.chart and cyk.format_chart(result) }
  lines[#lines + 1] = ("%d: %s"):format(line, table.concat(parts, ", "))
  lines[#lines + 1] = result.tree
  return table.concat(lines, "\n")
end

---@param result table
---@param line integer
---@return string
local function as_json(result, line)
  result.line, result.derivation, result.labels = line, nil, nil
  return cli.json(result)
end

---@param flags table
---@return fun(): string[]?, integer[]?
local function open_sentences(flags)
  if flags.grammar then return (cyk.sentences(flags.sentences or "-")) end
  local unread = { { EXAMPLE_SENTENCE } }
  return function()
    return table.remove(unread), { 1 }
  end
end

--- Results are printed as they come, so that a long file needs no more memory than a short one.
---@param flags table
local function parse(flags)
  local options, next_part = options_from(flags), open_sentences(flags)
  local grammar = load_grammar(flags)
  local context <close> = cl.context(flags.device)
  local parser <close> = cyk.parser(context, grammar, options)
  if not flags.grammar and not flags.json then cli.print("%s\n", EXAMPLE_GRAMMAR) end
  if flags.grammar and (flags.sentences or "-") == "-" and cl.is_terminal(io.stdin) then
    cli.note "type one sentence a line; Ctrl-D ends"
  end

  local format, separator = flags.json and as_json or as_text, flags.json and ",\n" or "\n"
  local done, refusals, first_refusal = 0, 0, nil
  for lines, numbers in next_part do
    local texts = {}
    for i, result in ipairs(parser:parse_all(lines)) do
      if result.refused then
        refusals, first_refusal =
          refusals + 1, first_refusal or ("line %d: %s"):format(numbers[i], result.reason)
      end
      texts[i] = format(result, numbers[i])
    end
    cli.print(
      "%s%s",
      flags.json and (done == 0 and '{"results":[\n' or ",") or "",
      table.concat(texts, separator)
    )
    done = done + #lines
    if not cl.is_terminal(io.stdout) then cli.progress("%d sentences", done) end
  end

  if flags.json then
    local summary =
      cli.json { seconds = parser.seconds, device = context.device.name, warnings = grammar.warnings }
    cli.print("%s],%s", done == 0 and '{"results":[' or "", summary:sub(2))
  end
  if refusals > 0 then
    cli.stop(
      1,
      ("refused %s%s"):format(first_refusal, refusals > 1 and (", and %d more"):format(refusals - 1) or "")
    )
  end
end

cli.run("cyk", function()
  parse(cli.parse(make_parser(), arg))
end)
