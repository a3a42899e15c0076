--- Whole-buffer operations on the device. docs/algorithms.md is the reference.
local errors = require "clengine.errors"
local fold = require "clengine.algorithms.fold"
local sort = require "clengine.algorithms.sort"

local algorithms = {
  argmax = fold.argmax,
  argmin = fold.argmin,
  compact = require "clengine.algorithms.compact",
  histogram = require("clengine.algorithms.histogram").histogram,
  map = require "clengine.algorithms.map",
  random = require "clengine.algorithms.random",
  reduce = fold.reduce,
  scan = fold.scan,
  sort = sort.sort,
  sort_by_key = sort.sort_by_key,
  statistics = require("clengine.algorithms.statistics").statistics,
}

return errors.strict("algorithms", algorithms, {
  sum = 'algorithms.reduce(buffer, "sum")',
  product = 'algorithms.reduce(buffer, "product")',
  min = 'algorithms.reduce(buffer, "min")',
  max = 'algorithms.reduce(buffer, "max")',
  mean = "algorithms.statistics(buffer).mean",
  cumsum = "algorithms.scan(buffer)",
  argsort = "algorithms.sort_by_key(keys, positions)",
  filter = "algorithms.compact(buffer, condition)",
})
