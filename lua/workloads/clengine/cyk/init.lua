--- The CYK parser. docs/cyk.md is the reference.
local Grammar = require "clengine.cyk.grammar"
local Parser = require "clengine.cyk.parser"
local TrainedParser = require "clengine.cyk.trained.parser"
local cl = require "clengine"
local declared = require "clengine.cyk.options"
local display = require "clengine.cyk.display"
local drawing = require "clengine.cyk.drawing"
local errors = require "clengine.errors"
local penn = require "clengine.cyk.penn"
local scoring = require "clengine.cyk.scoring"
local sentences = require "clengine.cyk.sentences"
local training = require "clengine.cyk.trained.training"
local treebank = require "clengine.cyk.treebank"

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param options clengine.cyk.Options?
---@return clengine.cyk.Parser
local function new_parser(context, grammar, options)
  errors.expect(cl.kind(context) == "context", "cyk.parser", "a context first", context)
  errors.expect(getmetatable(grammar) == Grammar, "cyk.parser", "a grammar after the context", grammar)
  options = declared.check(options)
  if grammar.is_trained then
    return TrainedParser.new(context, grammar, options) --[[@as clengine.cyk.Parser]]
  end
  if options.tagged then errors.refuse("cyk.parser", "tagged", "only a trained grammar has tags") end
  if options.inside and grammar.weights == "costs" then
    errors.refuse("cyk.parser", "inside", "needs a grammar of probabilities, not of costs")
  end
  return Parser.new(context, grammar, options)
end

return errors.strict("cyk", {
  grammar = Grammar.new,
  load = Grammar.load,
  parser = new_parser,
  options = declared.check,
  format_chart = display.chart,
  format_penn = penn.format,
  draw = drawing.tree,
  sentences = sentences.parts,
  trees = treebank.read,
  load_trees = treebank.load,
  leaves = treebank.leaves,
  train = training.train,
  score = scoring.score,
  MOST_BYTES = Grammar.MOST_BYTES,
})
