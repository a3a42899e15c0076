--- The cyk command's two uses of a treebank: --train and --gold.
local cl = require "clengine"
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"
local cyk_flags = require "clengine.cyk.flags"
local ranks = require "clengine.ranks"

local modes = {}

local BATCH = 2000 -- sentences between reports of progress

---@param flags table
function modes.train(flags)
  local paths, options = cyk_flags.training(flags)
  if not ranks.is_root then return end
  cli.check_outputs { flags.output }
  -- In `--train -o *.mrg`, the output is a treebank.
  if not flags.output:find "^/dev/" then
    cli.check_replaceable(flags.output, function(head)
      return head:find "^%%trained%-grammar" or not head:find "%([^%s()]+%s+[^%s()]+%)"
    end)
  end
  local started = cl.clock()
  local trees = cyk.load_trees(paths)
  local contents = cyk.train(trees, options)
  cl.write_file(flags.output, contents)
  local rules = select(2, contents:gsub("\n%d", ""))
  if flags.json then
    cli.print_json { output = flags.output, trees = #trees, rules = rules, seconds = cl.clock() - started }
  else
    cli.note("wrote %s: %d rules from %d trees", flags.output, rules, #trees)
  end
end

--- The gold trees that are short enough. Only rank 0 has them.
---@param flags table
---@return clengine.cyk.TreebankTree[]
function modes.load_gold(flags)
  local kept = {}
  for _, tree in ipairs(ranks.is_root and cyk.load_trees(flags.gold) or {}) do
    if #cyk.leaves(tree) <= (flags.max_length or math.huge) then kept[#kept + 1] = tree end
  end
  if ranks.is_root and #kept == 0 then
    cli.fail("no gold tree is within --max-length %d", flags.max_length)
  end
  return kept
end

---@param tree clengine.cyk.TreebankTree
---@param is_tagged boolean?
---@return string[]
local function tokens_of(tree, is_tagged)
  local tokens, tags = cyk.leaves(tree)
  for i = 1, is_tagged and #tokens or 0 do
    tokens[i] = tokens[i] .. "/" .. tags[i]
  end
  return tokens
end

--- Rank 0 does it all.
---@param parser clengine.cyk.Parser
---@param gold clengine.cyk.TreebankTree[]
---@param flags table
---@param device string
function modes.score(parser, gold, flags, device)
  if not ranks.is_root then return end
  local trees, fallbacks = {}, 0
  for first = 1, #gold, BATCH do
    local sentences = {}
    for i = first, math.min(#gold, first + BATCH - 1) do
      sentences[#sentences + 1] = tokens_of(gold[i], flags.tagged)
    end
    for _, result in ipairs(parser:parse_all(sentences)) do
      trees[#trees + 1], fallbacks = result.derivation or false, fallbacks + (result.fallback and 1 or 0)
    end
    cli.progress("%d of %d sentences", #trees, #gold)
  end
  local score = cyk.score(gold, trees) --[[@as table]]
  if flags.json then
    score.fallbacks, score.seconds, score.device, score.warnings =
      fallbacks, parser.seconds, device, cli.warnings
    return cli.print_json(score)
  end
  cli.print("sentences  %d (%d with a fallback, %d with no tree)", score.sentences, fallbacks, score.unparsed)
  cli.print("precision  %.2f\nrecall     %.2f\nF1         %.2f", score.precision, score.recall, score.f1)
  cli.print("exact      %.2f\ntagging    %.2f", score.exact, score.tagging)
end

return modes
