--- Exact 0/1 knapsack on an OpenCL device. docs/knapsack.md is the reference.
local generate = require "clengine.knapsack.generate"
local layouts = require "clengine.knapsack.layouts"
local solver = require "clengine.knapsack.solver"
local sweep = require "clengine.knapsack.sweep"

return {
  new = solver.new,
  read = layouts.read,
  parse = layouts.parse,
  generate = generate.instance,
  sweep = sweep.run,
  sweep_options = sweep.options,
  MOST_BYTES = layouts.MOST_BYTES,
  CLASSES = generate.CLASSES,
  METHODS = solver.METHODS,
}
