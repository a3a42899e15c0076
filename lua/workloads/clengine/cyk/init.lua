--- The CYK parser. docs/cyk.md is the reference.
local Grammar = require "clengine.cyk.grammar"
local display = require "clengine.cyk.display"
local drawing = require "clengine.cyk.drawing"
local errors = require "clengine.errors"
local parsers = require "clengine.cyk.parsers"
local penn = require "clengine.cyk.penn"
local scoring = require "clengine.cyk.scoring"
local sentences = require "clengine.cyk.sentences"
local training = require "clengine.cyk.trained.training"
local treebank = require "clengine.cyk.treebank"

return errors.strict("cyk", {
  grammar = Grammar.new,
  load = Grammar.load,
  parser = parsers.new,
  options = parsers.check,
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
