--- A solver: it times an attempt at each instance, stops it when it must, and checks the answer.
local attempts = require "clengine.knapsack.attempt"
local cl = require "clengine"
local class = require "clengine.class"
local decimal = require "clengine.knapsack.decimal"
local declared = require "clengine.knapsack.options"
local errors = require "clengine.errors"
local instances = require "clengine.knapsack.instance"
local kernels = require "clengine.knapsack.kernels"
local mention = require("clengine.options").mention
local shapes = require "clengine.shapes"
local tables = require "clengine.knapsack.tables"

local solver = {}

---@class clengine.knapsack.Solution
---@field value number
---@field weight number
---@field optimal boolean whether no solution is better
---@field bound number that no solution's value passes
---@field gap number? between the two, as a fraction of the bound, unless it is optimal
---@field stopped "time limit"|"memory"|"interrupted"|nil why it is not known to be optimal
---@field message string? the same in a sentence
---@field exact { value: string, weight: string } the same in decimal digits, of which a float may lose some
---@field items integer[] positions from 1, ascending
---@field exact_bound string
---@field counts integer[]? of each of those, if the problem has quantities
---@field seconds number without building kernels
---@field cells integer of dense tables
---@field states integer of sparse ones

---@class clengine.knapsack.Solver: clengine.Closable
---@field context clengine.Context
---@field options clengine.knapsack.Options
---@field tables clengine.knapsack.Tables
---@field kernels clengine.knapsack.Kernels
local Solver = class.new "solver"

---@param context clengine.Context
---@param options clengine.knapsack.Options?
---@return clengine.knapsack.Solver
function solver.new(context, options)
  local call = "knapsack.new"
  errors.expect(cl.kind(context) == "context", call, "a context", context)
  local complete = declared.solving:check(call, options)
  complete.schedule = complete.schedule or (shapes.is_cpu(context.device) and "blocked" or "split")
  complete.width = shapes.width(context.device, complete.width)
  return setmetatable({
    context = context,
    options = complete,
    tables = tables.new(context, complete),
    kernels = kernels.new(context, complete.width),
  }, Solver)
end

--- What to tell a caller who gets no answer.
---@param stop clengine.knapsack.Stop
---@return string
local function advice(stop)
  local format = "%s. Allow more with %s, or take the best items found with %s"
  return format:format(stop.message, mention "memory", mention "time_limit")
end

--- Runs an attempt to its end, or to a stop after which the caller wants the best so far.
---@param attempt clengine.knapsack.Attempt
---@return clengine.knapsack.Stop?
function Solver:run(attempt)
  attempt:start()
  local has_finished, stop = pcall(attempt.finish, attempt)
  if has_finished then return nil end ---@cast stop any
  local options = self.options
  if cl.is_interruption(stop) and options.partial then
    return { reason = "interrupted", message = "interrupted" }
  end
  if type(stop) ~= "table" or not stop.reason then error(stop, 0) end
  if not (options.partial or options.time_limit) then errors.raise("%s", advice(stop)) end
  return stop
end

--- Finds an optimal solution.
---@param problem clengine.knapsack.Instance|clengine.knapsack.Problem
---@return clengine.knapsack.Solution
function Solver:solve(problem)
  class.check(Solver, self, "solve")
  local instance, options = instances.from(problem), self.options
  local function clock()
    return cl.clock() - self.kernels.build_seconds - self.tables.build_seconds
  end
  local function as_profit(units)
    return decimal.format(units, instance.profit_places)
  end
  local start, attempt = clock(), nil
  attempt = attempts.new(self, instance, function() ---@cast attempt -nil
    if options.on_bounds then
      options.on_bounds(
        as_profit(attempt:value_of(attempt.goal.gain)),
        as_profit(attempt:value_of(attempt.goal.bound))
      )
    end
    if options.time_limit and clock() - start >= options.time_limit then
      error({ reason = "time limit", message = "the time limit was reached" }, 0)
    end
  end)
  local _ <close> = attempt
  local stop = instance.weights[1] and self:run(attempt)
  local positions, counts, value, weight = attempt:answer()
  local bound = stop and attempt:value_of(attempt.goal.bound) or value
  local exact = { value = as_profit(value), weight = decimal.format(weight, instance.weight_places) }
  stop = (bound > value or stop and stop.reason == "interrupted") and stop or nil
  return {
    value = tonumber(exact.value),
    weight = tonumber(exact.weight),
    optimal = bound == value,
    gap = bound > value and (bound - value) / bound or nil,
    bound = tonumber(as_profit(bound)),
    stopped = stop and stop.reason,
    message = stop and (stop.reason == "memory" and not options.time_limit and advice(stop) or stop.message),
    exact = exact,
    exact_bound = as_profit(bound),
    items = positions,
    counts = counts,
    seconds = clock() - start,
    cells = math.floor(attempt.cells),
    states = attempt.states,
  }
end

class.closable(Solver, function(self)
  self.tables:close()
  self.kernels:close()
end)

return solver
