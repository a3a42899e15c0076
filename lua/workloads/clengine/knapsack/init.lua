--- Exact 0/1 and bounded knapsack on an OpenCL device. docs/knapsack.md is the reference.
local declared = require "clengine.knapsack.options"
local errors = require "clengine.errors"
local generate = require "clengine.knapsack.generate"
local reader = require "clengine.knapsack.reader"
local solver = require "clengine.knapsack.solver"
local sweep = require "clengine.knapsack.sweep"

return errors.strict("knapsack", {
  new = solver.new,
  read = reader.read,
  parse = reader.parse,
  generate = generate.instance,
  sweep = sweep.run,
  sweep_options = sweep.options,
  MOST_BYTES = reader.MOST_BYTES,
  CLASSES = generate.CLASSES,
  METHODS = declared.solving.by_name.method[2].choices,
})
