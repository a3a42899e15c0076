--- Whole-buffer operations on the device. docs/algorithms.md is the reference.
local fold = require "clengine.algorithms.fold"
local sort = require "clengine.algorithms.sort"

return {
  argmax = fold.argmax,
  argmin = fold.argmin,
  compact = require "clengine.algorithms.compact",
  histogram = require "clengine.algorithms.histogram",
  map = require "clengine.algorithms.map",
  random = require "clengine.algorithms.random",
  reduce = fold.reduce,
  scan = fold.scan,
  sort = sort.sort,
  sort_by_key = sort.sort_by_key,
}
