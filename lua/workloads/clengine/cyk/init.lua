--- The CYK parser. docs/cyk.md is the reference.
local Grammar = require "clengine.cyk.grammar"
local Parser = require "clengine.cyk.parser"
local display = require "clengine.cyk.display"
local errors = require "clengine.errors"
local options = require "clengine.cyk.options"
local sentences = require "clengine.cyk.sentences"

return errors.strict("cyk", {
  grammar = Grammar.new,
  load = Grammar.load,
  parser = Parser.new,
  options = options.check,
  format_chart = display.chart,
  sentences = sentences.parts,
  MOST_BYTES = Grammar.MOST_BYTES,
})
