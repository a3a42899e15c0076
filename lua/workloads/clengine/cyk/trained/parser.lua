--- Parses under a trained grammar: words become terminals before the chart, and trees the treebank's after it.
local Grammar = require "clengine.cyk.grammar"
local Parser = require "clengine.cyk.parser"
local cl = require "clengine"
local class = require "clengine.class"
local errors = require "clengine.errors"
local fallback = require "clengine.cyk.trained.fallback"
local lists = require "clengine.cyk.lists"
local restore = require "clengine.cyk.trained.restore"
local sentences = require "clengine.cyk.sentences"
local tokens = require "clengine.cyk.trained.tokens"

---@class clengine.cyk.Result
---@field fallback boolean? under a trained grammar: the tree is not one of its own

---@class clengine.cyk.Sentence
---@field words string[]
---@field tags table<integer, string> the user's
---@field terminals string[]
---@field strange_tag string? the first that the grammar lacks
---@field is_cut boolean? whether its line was too long to split

---@class clengine.cyk.TrainedParser: clengine.Closable
---@field grammar clengine.cyk.Grammar
---@field options clengine.cyk.ParserOptions
---@field seconds number
---@field private context clengine.Context
---@field private notation clengine.cyk.Notation
---@field private source clengine.cyk.Grammar with any terminals for tags
---@field private labels (string|false)[] by the inner parsers' numbers for symbols
---@field private openings table<string, string>
---@field private inner clengine.cyk.Parser
---@field private spare clengine.cyk.Parser? for fallbacks; made when the first is needed
---@field private root string
local TrainedParser = class.new "parser"

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param options clengine.cyk.ParserOptions checked
---@param chart_options clengine.cyk.Options those of them that are for the inner parser
---@param notation clengine.cyk.Notation
---@return clengine.cyk.TrainedParser
function TrainedParser.new(context, grammar, options, chart_options, notation)
  local source, labels = options.tagged and tokens.with_tags(grammar) or grammar, {}
  local inner = Parser.new(context, restore.numbered(source, labels), chart_options)
  return setmetatable({
    context = context,
    grammar = grammar,
    options = options,
    notation = notation,
    source = source,
    labels = labels,
    openings = restore.openings(labels, notation),
    inner = inner,
    root = fallback.root(grammar),
    seconds = 0,
  }, TrainedParser)
end

class.closable(TrainedParser, function(self)
  self.inner:close()
  if self.spare then self.spare:close() end
end)

---@private
---@param given string|clengine.cyk.Symbol[]
---@return clengine.cyk.Sentence
function TrainedParser:read(given)
  local terminals, list = self.inner.grammar.terminals, given
  local sentence = { words = {}, tags = {}, terminals = {} }
  if type(given) == "string" then
    list, sentence.is_cut = (self.options.chars and sentences.characters or sentences.words)(given, terminals)
  end
  errors.expect(type(list) == "table", "parse", "a sentence: a string or a list of tokens", given)
  ---@cast list clengine.cyk.Symbol[]
  if list == given then lists.check(list, "parse", "token") end
  for i, token in ipairs(list) do
    if not Grammar.is_symbol(token) then
      errors.expect(false, "parse: token " .. i, "a string or a number", token)
    end
    local word, tag = tostring(token), nil
    if self.options.tagged then
      word, tag = tokens.untag(terminals, word)
    end
    sentence.words[i], sentence.tags[i] = word, tag
    if tag and not tokens.has_tag(terminals, tag) then
      sentence.strange_tag = sentence.strange_tag
        or ("unknown tag %s at position %d"):format(errors.describe(tag), i)
      tag = nil
    end
    sentence.terminals[i] = tokens.terminal(terminals, word, i == 1, tag)
  end
  return sentence
end

--- Training gives each tree one derivation, so the list stays distinct and in order.
---@private
---@param list table[] the inner parser's best trees
---@param sentence clengine.cyk.Sentence
function TrainedParser:restore_list(list, sentence)
  local words, originals, rewrite = {}, {}, restore.rewriter(self.openings)
  for i, word in ipairs(sentence.words) do
    words[i] = self.notation.escape(word)
  end
  local lazy = {
    __index = function(entry, key)
      if key ~= "derivation" then return nil end
      entry.derivation = restore.tree(originals[entry].derivation, sentence, self.labels)
      return entry.derivation
    end,
  }
  for i, original in ipairs(list) do
    local entry = setmetatable({ log2p = original.log2p }, lazy)
    list[i], originals[entry] = entry, original
    if sentence.strange_tag then
      entry.tree = self.notation.format(entry.derivation)
    else
      entry.tree = rewrite(original.tree):format(table.unpack(words))
    end
  end
end

---@private
---@param result clengine.cyk.Result
---@param sentence clengine.cyk.Sentence
function TrainedParser:restore(result, sentence)
  if result.trees then
    -- The list is ordered in double precision, so it may begin with a slightly better tree than the traced one.
    self:restore_list(result.trees, sentence)
    local best = result.trees[1]
    result.tree, result.derivation, result.log2p = best.tree, best.derivation, best.log2p
  elseif result.derivation then
    result.derivation = restore.tree(result.derivation, sentence, self.labels)
    result.tree = self.notation.format(result.derivation)
  end
  if result.chart then
    restore.chart(result.chart, self.labels)
    result.tokens = sentence.words
  end
  if sentence.is_cut then result.length = nil end
  if result.accepted and sentence.strange_tag then
    result.fallback, result.reason = true, sentence.strange_tag
  end
end

---@private
---@param results clengine.cyk.Result[] with no tree
---@param list clengine.cyk.Sentence[] theirs
function TrainedParser:fall_back(results, list)
  local options = self.options
  for i, cover in ipairs(fallback.cover(self.spare, self.labels, self.root, list)) do
    local result = results[i]
    if cover then
      result.accepted, result.fallback, result.refused = true, true, nil
      result.reason = result.reason or list[i].strange_tag
      cover.tree = self.notation.format(cover.derivation)
      if options.best or options.nbest then
        result.tree, result.derivation, result.log2p, result.labels =
          cover.tree, cover.derivation, cover.log2p, {}
      end
      result.trees = options.nbest and { cover } or nil
      result.log2_inside = options.inside and cover.log2p or nil
    end
  end
end

--- Runs an action, and returns the seconds of it that a parser did not count as parsing.
---@param parser clengine.cyk.Parser
---@param action fun()
---@return number
local function building_time(parser, action)
  local started, counted = cl.clock(), parser.seconds
  action()
  return cl.clock() - started - (parser.seconds - counted)
end

---@param list (string|clengine.cyk.Symbol[])[]
---@return clengine.cyk.Result[]
function TrainedParser:parse_all(list)
  class.check(TrainedParser, self, "parse_all")
  errors.expect(type(list) == "table", "parse_all", "a list of sentences", list)
  lists.check(list, "parse_all", "sentence")
  local started, read, terminals, results = cl.clock(), {}, {}, {}
  for i, given in ipairs(list) do
    read[i] = self:read(given)
    terminals[i] = read[i].terminals
  end
  local building = building_time(self.inner, function()
    results = self.inner:parse_all(terminals)
  end)

  local failed, failed_sentences = {}, {}
  for i, result in ipairs(results) do
    self:restore(result, read[i])
    if not (result.accepted or read[i].is_cut or result.refused and self.options.chart) then
      failed[#failed + 1], failed_sentences[#failed + 1] = result, read[i]
    end
  end
  self.seconds = self.seconds + cl.clock() - started - building
  if #failed > 0 then
    local options = { best = true, memory = self.options.memory, width = self.options.width }
    self.spare = self.spare
      or Parser.new(self.context, restore.numbered(fallback.grammar(self.source), self.labels), options)
    local counted = self.spare.seconds
    self:fall_back(failed, failed_sentences)
    self.seconds = self.seconds + self.spare.seconds - counted
  end
  return results
end

---@param sentence string|clengine.cyk.Symbol[]
---@return clengine.cyk.Result
function TrainedParser:parse(sentence)
  class.check(TrainedParser, self, "parse")
  errors.expect(sentence ~= nil, "parse", "a sentence: a string or a list of tokens", sentence)
  return self:parse_all({ sentence })[1]
end

return TrainedParser
