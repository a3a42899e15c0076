--- One instance's way to its optimum, which can be cut short at any point and still has an answer.
---
--- Most instances end within a short core search, helped by a bound on the number of items. Those that do not get both
--- searches in turns, until the dense tables look cheaper than going on. Each better solution narrows those tables. If
--- they do not record their choices they only say what each half of the items contributes, and each half is then solved
--- in the same way, with its optimum known.
local bounds = require "clengine.knapsack.bounds"
local cardinality = require "clengine.knapsack.cardinality"
local cl = require "clengine"
local errors = require "clengine.errors"
local instances = require "clengine.knapsack.instance"
local items = require "clengine.knapsack.items"
local prepared = require "clengine.knapsack.prepared"
local searches = require "clengine.knapsack.searches"
local tables = require "clengine.knapsack.tables"

local attempt = {}

local FIRST_QUOTA, QUICK_QUOTA, QUICK_GROWTH, GROWTH = 1 << 11, 1 << 17, 4, 2 -- states
--- The core search gets as much work as the other up to here, and then a share.
local EVEN_QUOTA, CORE_SHARE = 1 << 23, 1 / 4
local CELLS_PER_STATE = 60 -- the searches get one state for this many dense cells
local PROGRESS_CELLS = 1e9 -- smaller tables are not watched
local LEAST_BUDGET = 1 << 20
--- The lists outgrow their buffers, which the allocator does not always give back at once.
local USABLE_SHARE = 3 / 4
local MISMATCH = "the answer failed its check: the items do not add up to the table's value"

--- What an attempt raises when it must stop.
---@class clengine.knapsack.Stop
---@field reason "time limit"|"memory"|"interrupted"
---@field message string

---@class clengine.knapsack.Attempt
---@field solver clengine.knapsack.Solver
---@field instance clengine.knapsack.Instance
---@field prepared clengine.knapsack.Prepared
---@field goal clengine.knapsack.Goal over all bundles
---@field on_step fun() may raise a stop
---@field method string the solver's, unless its whole table does not fit
---@field whole clengine.knapsack.Item[]? the optimum, if the whole table found it without bundles
---@field cells number
---@field states integer
local Attempt = {}
Attempt.__index = Attempt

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
  if items.total(chosen, "profit") ~= profit then errors.raise(MISMATCH) end
  return chosen
end

--- The bytes that the states, or else the dense tables, may take. Unless the user says, the states leave most of the
--- device's memory alone, since what they will need is not known beforehand.
---@return integer states
---@return integer dense
function Attempt:budgets()
  local given, all = self.solver.options.memory, self.solver.context.device.global_memory
  if not given then return math.max(all // 4, math.min(all // 2, 1 << 30)), all end
  given = math.min(math.max(given, LEAST_BUDGET), all)
  return given, given
end

--- Why a plan's dense tables do not fit their budget, or nil if they do.
---@param plan clengine.knapsack.Plan
---@return string?
function Attempt:obstacle(plan)
  local _, budget = self:budgets()
  return self.solver.tables:obstacle(plan, budget)
end

---@return clengine.knapsack.Budget
function Attempt:state_budget()
  return { bytes = math.floor(self:budgets() * USABLE_SHARE) }
end

---@param obstacle string? the dense table's
function Attempt:run_out(obstacle)
  local cause = "the states need more than the memory budget of " .. tables.size((self:budgets()))
  cause = obstacle and cause .. ", and " .. obstacle or cause
  error({ reason = "memory", message = "too large: " .. cause }, 0)
end

--- Gives a search some work, and notes how much it did.
---@param search clengine.knapsack.Search
---@param quota number
---@return boolean fits
function Attempt:advance(search, quota)
  local before = search.work
  local _ <close> = setmetatable({}, {
    __close = function()
      self.states = self.states + search.work - before
    end,
  })
  return search:advance(quota)
end

--- The short core search.
function Attempt:try_quickly()
  local goal, own = self.goal, self.prepared
  local search <close> = searches.core(self.solver.kernels, goal, self:state_budget())
  local quota, has_counted = FIRST_QUOTA, false
  while goal.gain < goal.bound and quota <= QUICK_QUOTA and self:advance(search, quota) do
    -- That bound costs about as much as a few states for each kind of item, so it waits for as many.
    if not has_counted and goal.gain < goal.bound and quota >= math.min(2 * own.kinds, QUICK_QUOTA) then
      has_counted = true
      goal.bound = cardinality(own, own.profit + goal.bound, own.profit + goal.gain) - own.profit
    end
    quota = quota * QUICK_GROWTH
  end
end

--- Runs the searches in turns. If memory runs short, each in turn gets it all.
---@param goal clengine.knapsack.Goal
---@param list clengine.knapsack.Item[]
---@param allowance fun(): number how many states they may handle in all
---@return boolean fits false if neither does
function Attempt:race(goal, list, allowance)
  local kernels, budget, quota, first_states =
    self.solver.kernels, self:state_budget(), QUICK_QUOTA, self.states
  local function goes_on()
    return goal.gain < goal.bound and self.states - first_states < allowance()
  end
  local function take_turn(search, share)
    local fits =
      self:advance(search, math.min(quota * share, search.work + allowance() - (self.states - first_states)))
    if goal.gain < goal.bound and search.work > EVEN_QUOTA / 64 then search:tighten() end
    return fits
  end
  local function run_alone(search)
    while goes_on() do
      quota = math.max(search.work, QUICK_QUOTA) * GROWTH
      if not take_turn(search, 1) then return false end
    end
    return true
  end
  if not goes_on() then return true end
  do
    local meeting <close> = searches.meet_in_the_middle(kernels, goal, budget, list)
    local core <close> = searches.core(kernels, goal, budget)
    while goes_on() and take_turn(meeting, 1) do
      local share = math.min(math.max(EVEN_QUOTA / quota, CORE_SHARE), 1)
      if goes_on() and not take_turn(core, share) then break end
      quota = quota * GROWTH
    end
    core:close()
    if run_alone(meeting) then return true end
  end
  local core <close> = searches.core(kernels, goal, budget)
  return run_alone(core)
end

--- An optimal solution from dense tables, if it is worth the target.
---@param plan clengine.knapsack.Plan
---@param target integer
---@param is_certain boolean whether one is known to be
---@param on_optimum fun(profit: integer)? hears its profit before its items are recovered
---@return clengine.knapsack.Item[]?
function Attempt:tabulate(plan, target, is_certain, on_optimum)
  local own, options = self.solver.tables, self.solver.options
  local obstacle = self:obstacle(plan)
  if obstacle then self:run_out(obstacle) end
  local fixed_profit = items.total(plan.fixed, "profit")
  self.on_step()
  local shares, chosen = own:run(plan, {
    target = target - fixed_profit,
    is_certain = is_certain,
    progress = plan.cells >= PROGRESS_CELLS and function(fraction)
      self.on_step()
      if options.progress then options.progress(fraction, plan.cells) end
    end or nil,
  })
  self.cells = self.cells + plan.cells
  if not shares then return nil end
  if on_optimum then on_optimum(fixed_profit + shares[1].profit + shares[2].profit) end
  if not chosen then
    chosen = {}
    for index, share in ipairs(shares) do
      append(chosen, self:recover(plan.halves[index].items, share.capacity, share.profit))
    end
  end
  append(confirmed(chosen, shares[1].profit + shares[2].profit), plan.fixed)
  return chosen
end

--- Meets a goal by the searches, or else by the dense tables.
---@param goal clengine.knapsack.Goal
---@param relaxation clengine.knapsack.Relaxation of the same items
---@param is_certain boolean whether its bound is known to be reached
---@return clengine.knapsack.Item[]? chosen by the tables, if they beat the goal's own solution
function Attempt:meet(goal, relaxation, is_certain)
  local method, planned_for, plan, obstacle = self.method, nil, nil, nil
  local function allowance()
    if planned_for ~= goal.gain then
      planned_for, plan = goal.gain, bounds.plan(relaxation, relaxation.profit + goal.gain + 1)
      obstacle = plan and self:obstacle(plan)
    end
    if not plan or method == "dense" and not obstacle then return 0 end
    return (obstacle or method == "sparse") and math.huge or plan.cells / CELLS_PER_STATE
  end
  local fits = self:race(goal, relaxation.items, allowance)
  allowance()
  if goal.gain >= goal.bound or not plan then return nil end
  if not fits and method == "sparse" then self:run_out() end
  return self:tabulate(plan, relaxation.profit + goal.gain + 1, is_certain, function(profit)
    goal.bound = profit - relaxation.profit
  end)
end

--- A subset of some items with a profit that is known to be their optimum.
---@param given clengine.knapsack.Item[]
---@param capacity integer
---@param optimum integer
---@return clengine.knapsack.Item[]
function Attempt:recover(given, capacity, optimum)
  local list = {}
  for _, item in ipairs(given) do
    if item.weight <= capacity then list[#list + 1] = item end
  end
  if items.total(list, "weight") <= capacity then return list end
  if self.method == "whole" then return assert(self:tabulate(bounds.whole_plan(list, capacity), 0, true)) end
  local relaxation = bounds.relax(items.sort(list), capacity)
  local greedy, profit = bounds.greedy(relaxation)
  if profit >= optimum then return greedy end
  local sorted <close> = prepared.upload(self.solver.context, relaxation)
  local gain = optimum - relaxation.profit
  local goal = { sorted = sorted, gain = gain - 1, bound = gain, on_step = self.on_step }
  local chosen = self:meet(goal, relaxation, true)
  local marks <close> = goal.changes
  if chosen then return chosen end
  local changes <close> = marks and marks:read()
  chosen = {}
  for position, item in ipairs(changes and list or {}) do
    if (position <= relaxation.split) == (changes[position] == 0) then chosen[#chosen + 1] = item end
  end
  return confirmed(chosen, optimum)
end

--- The whole table of the instance's own items, which shares nothing with the other methods.
function Attempt:tabulate_whole()
  local instance, list, chosen = self.instance, {}, {}
  for position, weight in ipairs(instance.weights) do
    local item = { position, profit = instance.profits[position], weight = weight }
    if item.profit > 0 then table.insert(weight == 0 and chosen or list, item) end
  end
  append(chosen, self:recover(list, instance.capacity, 0))
  self.whole = chosen
end

--- The best solution so far, added up from the instance's own figures and checked.
---@return integer[] positions ascending
---@return integer[]? counts of each, if the instance has quantities
---@return integer value
---@return integer weight
function Attempt:answer()
  local positions, counts, value, weight = {}, self.instance.quantities and {}, 0, 0
  if self.whole then
    for index, item in ipairs(self.whole) do
      positions[index], value, weight = item[1], value + item.profit, weight + item.weight
    end
    table.sort(positions)
  elseif self.goal then
    positions, counts, value, weight = self.prepared:solution(self.goal.changes)
    if value ~= self:value_of(self.goal.gain) then errors.raise(MISMATCH) end
  end
  if weight > self.instance.capacity then
    errors.raise "the answer failed its check: it is over the capacity"
  end
  return positions, counts, value, weight
end

--- Sorts the items and takes the greedy solution. After this there is always an answer.
function Attempt:start()
  local own = self.prepared
  if not own:load(self.instance) then
    instances.check_figures(self.instance)
    errors.raise "solve: the device cannot hold the items"
  end
  local bound = own.split < own.count and items.times_ratio(own.slack, own.rate_profit, own.rate_weight) or 0
  self.goal =
    { sorted = own, gain = own.greedy_gain, bound = bound, changes = own.greedy, on_step = self.on_step }
end

--- Finds the optimum, or raises a stop.
function Attempt:finish()
  local goal, own = self.goal, self.prepared
  if self.method == "whole" then
    local ceiling, half = self:value_of(own.total_profit), bounds.whole({}, self.instance.capacity)
    local rows = { fixed = {}, capacity = 0, ceiling = ceiling, halves = { half, half }, cells = 0 }
    if self:obstacle(rows) then self.method = "auto" end
  end
  local method = self.method
  if method == "whole" and not own.has_quantities then return self:tabulate_whole() end
  if goal.gain < goal.bound and (method == "auto" or method == "sparse") then self:try_quickly() end
  if goal.gain >= goal.bound then return end
  local list = own:list()
  local chosen = method == "whole" and self:recover(list, own.capacity, 0)
    or self:meet(goal, bounds.relax(list, own.capacity), false)
  if chosen then
    local changes <close> = cl.array("char", own.count)
    changes:slice(1, own.split):fill(1):close()
    for _, item in ipairs(chosen) do
      changes[item[1]] = 1 - changes[item[1]]
    end
    local _ <close> = goal.changes
    goal.gain, goal.changes = items.total(chosen, "profit") - own.profit, self.solver.context:buffer(changes)
  end
  goal.bound = goal.gain
end

--- A gain as the instance's profit.
---@param gain integer
---@return integer
function Attempt:value_of(gain)
  local own = self.prepared
  return own.weightless_profit + own.profit_unit * math.min(own.profit + gain, own.total_profit)
end

function Attempt:__close()
  local _ <close> = self.prepared
  if self.goal then self.goal.changes:close() end
end

---@param solver clengine.knapsack.Solver
---@param instance clengine.knapsack.Instance with an item at least
---@param on_step fun()
---@return clengine.knapsack.Attempt
function attempt.new(solver, instance, on_step)
  local own = prepared.new(solver.kernels)
  return setmetatable({
    solver = solver,
    instance = instance,
    prepared = own,
    on_step = on_step,
    method = solver.options.method,
    cells = 0,
    states = 0,
  }, Attempt)
end

return attempt
