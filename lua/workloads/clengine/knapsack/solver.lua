--- Decides how an instance is solved, and checks the answer.
---
--- The sparse table goes first: it soon finds a solution that is optimal or nearly so, and often the proof. Each
--- better solution narrows the dense tables, which take over once they look cheaper than going on. Dense tables that
--- do not record their choices only say what each half of the items contributes, and each half is then
--- solved in the same way, with its optimum known.
local bounds = require "clengine.knapsack.bounds"
local cl = require "clengine"
local class = require "clengine.class"
local decimal = require "clengine.knapsack.decimal"
local declared = require "clengine.knapsack.options"
local errors = require "clengine.errors"
local instances = require "clengine.knapsack.instance"
local items = require "clengine.knapsack.items"
local shapes = require "clengine.shapes"
local states = require "clengine.knapsack.states"
local tables = require "clengine.knapsack.tables"

local FIRST_QUOTA = 1 << 14 -- states
-- The sparse table gets one state for this many dense cells. On a CPU, the split schedule has all cores against one.
local CELLS_PER_STATE, CELLS_PER_SERIAL_STATE = 200, 4000
-- Where no dense table fits, the sparse one gets a state for this many bytes of the budget, so that a refusal is quick.
local BYTES_PER_STATE = 16
local PROGRESS_CELLS = 1e9 -- smaller tables report no progress

local solver = {}

---@class clengine.knapsack.Solution
---@field value number
---@field weight number
---@field exact { value: string, weight: string } the same in decimal digits, of which a float may lose some
---@field items integer[] positions from 1, ascending
---@field seconds number without building kernels
---@field cells integer of dense tables
---@field states integer of sparse ones

---@class clengine.knapsack.Solver: clengine.Closable
---@field context clengine.Context
---@field options clengine.knapsack.Options
---@field tables clengine.knapsack.Tables
---@field state_kernels clengine.knapsack.StateKernels?
---@field build_seconds number
---@field cells number
---@field states integer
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
  return setmetatable(
    { context = context, options = complete, tables = tables.new(context, complete), build_seconds = 0 },
    Solver
  )
end

---@param list clengine.knapsack.Item[]
---@param more clengine.knapsack.Item[]
local function append(list, more)
  table.move(more, 1, #more, #list + 1, list)
end

--- Raises unless recovered items are worth what the table said.
---@param chosen clengine.knapsack.Item[]
---@param profit integer
---@return clengine.knapsack.Item[] chosen
local function confirmed(chosen, profit)
  if items.total(chosen, "profit") ~= profit then
    errors.raise "the answer failed its check: the items do not add up to the table's value"
  end
  return chosen
end

--- How many states the sparse table may handle before a plan takes over.
---@param plan clengine.knapsack.Plan
---@return number
function Solver:states_allowed(plan)
  if self.options.method == "sparse" then return math.huge end
  if self.tables:obstacle(plan) then return self.options.memory // BYTES_PER_STATE end
  local is_uneven = self.options.schedule == "split" and not self.state_kernels.group
  return plan.cells / (is_uneven and CELLS_PER_SERIAL_STATE or CELLS_PER_STATE)
end

--- Runs the sparse table until it is done or the dense ones are the better way on.
---@param relaxation clengine.knapsack.Relaxation
---@param target integer
---@param optimum integer?
---@return clengine.knapsack.Item[]? best if it found a solution worth the target
---@return integer target what a better one would be worth
---@return clengine.knapsack.Plan? plan for finding that, unless there is none
function Solver:search(relaxation, target, optimum)
  if not self.state_kernels then
    local start = cl.clock()
    self.state_kernels = states.build(self.context, self.options.width)
    self.build_seconds = self.build_seconds + cl.clock() - start
  end
  local memory = self.options.memory --[[@as integer]]
  local search <close> =
    states.search(self.state_kernels, relaxation, { target = target, enough = optimum, memory = memory })
  local quota, plan, planned_for, allowed = FIRST_QUOTA, nil, nil, 0
  repeat
    local fits = search:advance(quota)
    if search.is_done then
      plan = nil
    elseif search.target ~= planned_for then
      plan, planned_for = bounds.plan(relaxation, search.target), search.target
      allowed = plan and self:states_allowed(plan) or 0
    end
    if plan and not fits and self.options.method == "sparse" then
      errors.raise(
        "too large: %d states and their history are more than the memory budget holds",
        2 * search.count
      )
    end
    quota = math.ceil(math.min(4 * search.work, allowed))
  until not plan or not fits or search.work >= allowed
  self.states = self.states + search.work
  if search.target == target then return nil, target, plan end
  return confirmed(search:best(), search.target - 1), search.target, plan
end

--- An optimal solution from dense tables, if it is worth the target.
---@param plan clengine.knapsack.Plan
---@param target integer
---@param is_certain boolean whether one is known to be
---@return clengine.knapsack.Item[]?
function Solver:tabulate(plan, target, is_certain)
  local obstacle = self.tables:obstacle(plan)
  if obstacle then errors.raise("too large: %s. Round the weights to fewer digits", obstacle) end
  local report = plan.cells >= PROGRESS_CELLS and self.options.progress
  local shares, chosen = self.tables:run(plan, {
    target = target - items.total(plan.fixed, "profit"),
    is_certain = is_certain,
    progress = report and function(fraction)
      report(fraction, plan.cells)
    end or nil,
  })
  self.cells = self.cells + plan.cells
  if not shares then return nil end
  if not chosen then
    chosen = {}
    for index, share in ipairs(shares) do
      local list = plan.halves[index].items
      if self.options.method ~= "whole" then list = items.sorted(list) end
      append(chosen, self:choose(list, share.capacity, share.profit))
    end
  end
  append(confirmed(chosen, shares[1].profit + shares[2].profit), plan.fixed)
  return chosen
end

--- An optimal subset.
---@param list clengine.knapsack.Item[] sorted, if there are reductions
---@param capacity integer
---@param optimum integer? its profit, if that is known
---@return clengine.knapsack.Item[]
function Solver:choose(list, capacity, optimum)
  local fitting = {}
  for _, item in ipairs(list) do
    if item.weight <= capacity then fitting[#fitting + 1] = item end
  end
  if items.total(fitting, "weight") <= capacity then return fitting end
  if self.options.method == "whole" then
    return assert(self:tabulate(bounds.whole_plan(fitting, capacity), 0, true))
  end

  local relaxation = bounds.relax(fitting, capacity)
  local best, profit = bounds.greedy(relaxation)
  local target = optimum or profit + 1
  if profit >= target or bounds.gap(relaxation, target) < 0 then return best end
  local found, plan
  if self.options.method ~= "dense" then
    found, target, plan = self:search(relaxation, target, optimum)
  else
    plan = bounds.plan(relaxation, target)
  end
  return plan and self:tabulate(plan, target, optimum ~= nil) or found or best
end

--- The positions of an optimal solution's items.
---@param instance clengine.knapsack.Instance
---@return integer[]
function Solver:positions(instance)
  local list, positions, capacity = {}, {}, instance.capacity
  for position, weight in ipairs(instance.weights) do
    local profit = instance.profits[position]
    if profit > 0 and weight == 0 then
      positions[#positions + 1] = position
    elseif profit > 0 and weight <= capacity then
      list[#list + 1] = { position, profit = profit, weight = weight }
    end
  end
  if self.options.method ~= "whole" then
    items.divide(list, "profit")
    capacity = capacity // items.divide(list, "weight")
    list = items.sorted(items.bundle(list, capacity))
  end
  for _, item in ipairs(self:choose(list, capacity)) do
    table.move(item, 1, #item, #positions + 1, positions)
  end
  table.sort(positions)
  return positions
end

--- Finds an optimal solution.
---@param problem clengine.knapsack.Instance|clengine.knapsack.Problem
---@return clengine.knapsack.Solution
function Solver:solve(problem)
  class.check(Solver, self, "solve")
  local instance = instances.from(problem)
  local function clock()
    return cl.clock() - self.build_seconds - self.tables.build_seconds
  end
  local start = clock()
  self.cells, self.states = 0, 0
  local positions = self:positions(instance)
  local value, weight = instances.check(instance, positions)
  local exact = {
    value = decimal.format(value, instance.profit_places),
    weight = decimal.format(weight, instance.weight_places),
  }
  return {
    value = tonumber(exact.value),
    weight = tonumber(exact.weight),
    exact = exact,
    items = positions,
    seconds = clock() - start,
    cells = math.floor(self.cells),
    states = self.states,
  }
end

class.closable(Solver, function(self)
  self.tables:close()
  if self.state_kernels then states.close(self.state_kernels) end
end)

return solver
