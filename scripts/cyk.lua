--- Parses sentences under a context-free grammar. Try: clengine scripts/cyk.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"
local cyk_flags = require "clengine.cyk.flags"
local cyk_report = require "clengine.cyk.report"
local cyk_treebank = require "clengine.cyk.treebank_modes"
local errors = require "clengine.errors"
local ranks = require "clengine.ranks"
local text = require "clengine.text"

local EXAMPLE_GRAMMAR = "A -> B C\nB -> C B\nB -> '1'\nC -> '2'"
local EXAMPLE_SENTENCE = "2 2 1 2"

--- A mistyped start symbol would reject every sentence.
---@param grammar clengine.cyk.Grammar
local function check_start(grammar)
  local defined, seen = {}, {}
  for _, rule in ipairs(grammar.rules) do
    if not seen[rule[1]] then
      seen[rule[1]], defined[#defined + 1] = true, rule[1]
    end
  end
  cli.check_usage(errors.check_choice, "--start", "nonterminal", grammar.start, defined)
end

---@param flags table
---@return clengine.cyk.Grammar
local function load_grammar(flags)
  local grammar = cyk.grammar(
    flags.grammar and ranks.from_root(text.read, flags.grammar, cyk.MOST_BYTES) or EXAMPLE_GRAMMAR,
    {
      name = flags.grammar == "-" and "standard input" or flags.grammar or "the example",
      start = flags.start,
      weights = flags.cheapest and "costs" or nil,
    }
  )
  if flags.start then check_start(grammar) end
  grammar:survey_terminals(flags.chars)
  cli.warn(grammar.name, grammar.warnings)
  if (flags.best or flags.nbest or flags.inside) and not flags.cheapest and not grammar.is_weighted then
    cli.warn(nil, { grammar.name .. " has no probabilities, so a symbol's rules count as equally likely" })
  elseif flags.cheapest and not grammar.is_weighted then
    cli.warn(nil, { grammar.name .. " has no costs, so every tree costs 0" })
  end
  return grammar
end

--- Rank 0 reads the sentences, and every rank gets each part.
---@param flags table
---@return fun(): string[]?, integer[]?
local function open_sentences(flags)
  local unread = { { EXAMPLE_SENTENCE } }
  local next_part = flags.grammar and ranks.is_root and cyk.sentences(flags.sentences)
    or function()
      return table.remove(unread), { 1 }
    end
  return function()
    return ranks.from_root(next_part)
  end
end

--- What to print for each sentence of a part, and the reasons for any refusals. Only rank 0 gets them.
---@param parser clengine.cyk.Parser
---@param lines string[]
---@param numbers integer[]
---@param format fun(result: clengine.cyk.Result, line: integer): string
---@return { text: string, refusal: string? }[]
local function parse_part(parser, lines, numbers, format)
  local indices = {}
  for i = 1, #lines do
    indices[i] = i
  end
  return ranks.map(indices, function(own)
    local sentences, reports = {}, {}
    for i, index in ipairs(own) do
      sentences[i] = lines[index]
    end
    for i, result in ipairs(parser:parse_all(sentences)) do
      local line = numbers[own[i]]
      local refusal = result.refused and ("line %d: %s"):format(line, result.reason)
      reports[i] = { text = format(result, line), refusal = refusal }
    end
    return reports
  end)
end

--- Prints results as they come, so that a long file needs no more memory than a short one. With --json, it leaves
--- the object open after them, unless a failure stops it.
---@param parser clengine.cyk.Parser
---@param next_part fun(): string[]?, integer[]?
---@param flags table
---@return string? refusals a line about them
local function print_results(parser, next_part, flags)
  local is_json = flags.json
  local function format(result, line)
    return (is_json and cyk_report.json or cyk_report.text)(result, line, flags.draw)
  end
  local done, refusals, first_refusal = 0, 0, nil
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      if failure and is_json and done > 0 then cli.print('],"error":%s}', cli.json(failure.message)) end
    end,
  })
  for lines, numbers in next_part do
    local texts = {}
    for i, report in ipairs(parse_part(parser, lines, numbers, format)) do
      texts[i] = is_json and (done + i == 1 and '{"results":[' or ",") .. report.text or report.text
      refusals, first_refusal = refusals + (report.refusal and 1 or 0), first_refusal or report.refusal
    end
    local printed = table.concat(texts, "\n")
    done = done + #lines -- first, since Ctrl-C during a slow write is raised once the text is out
    cli.print("%s", printed)
    if not cl.is_terminal(io.stdout) then cli.progress("%d sentences", done) end
  end
  if is_json and done == 0 then cli.print '{"results":[' end
  return first_refusal and first_refusal .. (refusals > 1 and (" (and %d more)"):format(refusals - 1) or "")
end

cli.run("cyk", function()
  local flags = cli.parse(cyk_flags.parser(), arg)
  if flags.train then return cyk_treebank.train(flags) end
  local parser_options = cyk_flags.options(flags)
  local gold = flags.gold[1] and cyk_treebank.load_gold(flags)
  local next_part = open_sentences(flags)
  local grammar = load_grammar(flags)
  if flags.tagged and not grammar.is_trained then cli.usage_error "--tagged needs a grammar from --train" end
  local context <close> = cl.context(ranks.device(flags.device))
  local parser <close> = cyk.parser(context, grammar, parser_options)
  if gold then return cyk_treebank.score(parser, gold, flags, context.device.name) end
  if not flags.grammar and not flags.json then cli.print("%s\n", EXAMPLE_GRAMMAR) end
  if flags.grammar and flags.sentences == "-" and cl.is_terminal(io.stdin) then
    cli.note "type one sentence a line; Ctrl-D ends"
  end

  local refusals = print_results(parser, next_part, flags)
  local summary = {
    seconds = math.max(table.unpack(ranks.gather(parser.seconds))),
    shares = ranks.shares(),
    device = context.device.name,
    warnings = cli.warnings,
  }
  if flags.json then cli.print("],%s", cli.json(summary):sub(2)) end
  if refusals then cli.fail("refused %s", refusals) end
end)
