--- Parses under a trained grammar: words become its terminals, and a sentence with no tree gets a fallback.
local Parser = require "clengine.cyk.parser"
local cl = require "clengine"
local class = require "clengine.class"
local errors = require "clengine.errors"
local fallback = require "clengine.cyk.trained.fallback"
local sentences = require "clengine.cyk.sentences"
local symbols = require "clengine.cyk.trained.symbols"
local tokens = require "clengine.cyk.trained.tokens"
local trees = require "clengine.cyk.trees"

---@class clengine.cyk.Result
---@field fallback boolean? under a trained grammar: the tree is not one of its own

---@class clengine.cyk.Sentence
---@field unknown_tags table<integer, string>? by position, the user's tags that the grammar lacks
---@field reason string? names the first of them

---@class clengine.cyk.TrainedParser: clengine.Closable
---@field grammar clengine.cyk.Grammar
---@field options clengine.cyk.Options
---@field seconds number
---@field private context clengine.Context
---@field private inner clengine.cyk.Parser its grammar has any terminals for tags
---@field private for_fallbacks clengine.cyk.Parser? made when the first is needed
local TrainedParser = class.new "parser"

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param options clengine.cyk.Options checked
---@return clengine.cyk.TrainedParser
function TrainedParser.new(context, grammar, options)
  local inner =
    Parser.new(context, options.tagged and tokens.with_tags(grammar) or grammar, options, symbols.label)
  local parser = { context = context, grammar = grammar, options = options, inner = inner, seconds = 0 }
  return setmetatable(parser, TrainedParser)
end

class.closable(TrainedParser, function(self)
  self.inner:close()
  if self.for_fallbacks then self.for_fallbacks:close() end
end)

--- Takes any tags off a sentence's tokens, and finds their terminals.
---@private
---@param sentence clengine.cyk.Sentence
function TrainedParser:look_up(sentence)
  local known, words, terminals = self.inner.grammar.terminals, {}, {}
  for i, token in ipairs(sentence.tokens) do
    local word, tag = tostring(token), nil
    if self.options.tagged then
      word, tag = tokens.untag(known, word)
    end
    if tag and not tokens.has_tag(known, tag) then
      sentence.reason = sentence.reason or ("unknown tag %s at position %d"):format(errors.describe(tag), i)
      sentence.unknown_tags = sentence.unknown_tags or {}
      sentence.unknown_tags[i], tag = tag, nil
    end
    words[i], terminals[i] = word, tokens.terminal(known, word, i == 1, tag)
  end
  sentence.tokens, sentence.terminals = words, terminals
end

---@param tree clengine.cyk.Tree
---@param tags table<integer, string>
local function retag(tree, tags)
  for _, child in ipairs(tree) do
    if type(child) == "table" then
      retag(child, tags)
    else
      tree.symbol = tags[tree.first] or tree.symbol
    end
  end
end

---@private
---@param result clengine.cyk.Result accepted
---@param sentence clengine.cyk.Sentence
function TrainedParser:complete(result, sentence)
  if sentence.unknown_tags then
    result.fallback, result.reason = true, result.reason or sentence.reason
    for _, entry in ipairs(result.trees or { result.derivation and result }) do
      retag(entry.derivation, sentence.unknown_tags)
      entry.tree = trees.format(entry.derivation, self.inner.notation.escape)
    end
  end
  -- The list is ordered in double precision, so it may begin with a slightly better tree than the traced one.
  local best = result.trees and result.trees[1] or result
  result.tree, result.derivation, result.log2p = best.tree, best.derivation, best.log2p
end

---@private
---@param results clengine.cyk.Result[] with no tree
---@param list clengine.cyk.Sentence[] theirs
function TrainedParser:fall_back(results, list)
  local options = self.options
  if not self.for_fallbacks then
    local started, own = cl.clock(), { best = true, memory = options.memory, width = options.width }
    self.for_fallbacks = Parser.new(self.context, fallback.grammar(self.inner.grammar), own, symbols.label)
    self.for_fallbacks.build_seconds = cl.clock() - started
  end
  for i, cover in ipairs(fallback.cover(self.for_fallbacks, fallback.root(self.grammar), list)) do
    local result = results[i]
    if cover then
      result.accepted, result.fallback, result.refused = true, true, nil
      cover.tree = trees.format(cover.derivation, self.inner.notation.escape)
      if options.best or options.nbest then
        result.tree, result.derivation, result.log2p, result.labels =
          cover.tree, cover.derivation, cover.log2p, {}
      end
      result.trees = options.nbest and { cover } or nil
      result.log2_inside = options.inside and cover.log2p or nil
    end
  end
end

--- A clock that stands still while kernels are built.
---@private
---@return number
function TrainedParser:clock()
  return cl.clock()
    - self.inner.build_seconds
    - (self.for_fallbacks and self.for_fallbacks.build_seconds or 0)
end

---@param given (string|clengine.cyk.Symbol[])[]
---@return clengine.cyk.Result[]
function TrainedParser:parse_all(given)
  class.check(TrainedParser, self, "parse_all")
  local started = self:clock()
  local list = sentences.read_all(given, self.inner.grammar.terminals, self.options.chars)
  for _, sentence in ipairs(list) do
    self:look_up(sentence)
  end
  local results, failed, failed_sentences = self.inner:parse_sentences(list), {}, {}
  for i, result in ipairs(results) do
    if not (result.accepted or list[i].is_cut or result.refused and self.options.chart) then
      failed[#failed + 1], failed_sentences[#failed + 1] = result, list[i]
    end
  end
  if failed[1] then self:fall_back(failed, failed_sentences) end
  for i, result in ipairs(results) do
    if result.accepted then self:complete(result, list[i]) end
  end
  self.seconds = self.seconds + self:clock() - started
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
