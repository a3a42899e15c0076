--- Two searches over lists of states. Each gets some work at a time, and tells a goal what it finds.
---
--- The core search takes items outwards from the greedy solution, which is where bounds prune best. The other meets in
--- the middle: one list takes items from the heaviest down and the other from the lightest up, whichever is shorter, and
--- the best pair of their states is the answer. It needs about the square root of the states where bounds are no help,
--- as among few large items, or items in groups of like weight.
local states = require "clengine.knapsack.states"

local searches = {}

local LAUNCH_WORK = 1 << 22 -- states between two looks at the goal
local SHORT_LIST, IMBALANCE = 512, 1.25

--- The best that is known about some sorted items. Gains are beyond their prefix's profit.
---@class clengine.knapsack.Goal
---@field sorted clengine.knapsack.Sorted
---@field gain integer only a higher one is of interest
---@field bound integer no gain is higher
---@field changes clengine.Buffer? marks the items in which a solution with that gain differs from the prefix
---@field on_step fun() may raise, to end the search

---@class clengine.knapsack.Search
---@field lists clengine.knapsack.StateList[]
---@field goal clengine.knapsack.Goal
---@field work integer states handled so far
local Search = {}
Search.__index = Search

---@param kernels clengine.knapsack.Kernels
---@param goal clengine.knapsack.Goal
---@param budget clengine.knapsack.Budget
---@return clengine.knapsack.Search
function searches.core(kernels, goal, budget)
  return setmetatable(
    { lists = { states.new(kernels, goal.sorted, budget, goal.gain + 1) }, goal = goal, work = 0 },
    Search
  )
end

---@param kernels clengine.knapsack.Kernels
---@param goal clengine.knapsack.Goal
---@param budget clengine.knapsack.Budget
---@param list clengine.knapsack.Item[] the sorted items
---@return clengine.knapsack.Search
function searches.meet_in_the_middle(kernels, goal, budget, list)
  local falling, rising = {}, {}
  for position = 1, #list do
    falling[position] = position - 1
  end
  table.sort(falling, function(a, b)
    return list[a + 1].weight > list[b + 1].weight
  end)
  for position, item in ipairs(falling) do
    rising[#list + 1 - position] = item
  end
  local lists = {
    states.new(kernels, goal.sorted, budget, goal.gain + 1, falling),
    states.new(kernels, goal.sorted, budget, goal.gain + 1, rising),
  }
  return setmetatable({ lists = lists, goal = goal, work = 0 }, Search)
end

--- Gives the goal a solution, if it is a better one.
---@param gain integer?
---@param mark fun(marks: clengine.Buffer)
function Search:offer(gain, mark)
  local goal = self.goal
  if not gain or gain <= goal.gain then return end
  local marks = self.lists[1].kernels.context:buffer("char", goal.sorted.count)
  mark(marks)
  local _ <close> = goal.changes
  goal.gain, goal.changes = gain, marks
end

--- Looks for a better solution among pairs: of the two lists' states, or of a state and an item that is still to come.
function Search:pair()
  local first, second = table.unpack(self.lists)
  local gain, state, other
  if second then
    gain, state, other = first:join(second)
  else
    gain, state, other = first:pair()
  end
  self:offer(gain, function(marks)
    first:mark(marks, state, not second and other or nil)
    if second then second:mark(marks, other) end
  end)
end

--- Lowers the goal's bound to what the states can still reach.
function Search:tighten()
  for _, list in ipairs(self.lists) do
    self.goal.bound = list:bound(self.goal.gain, self.goal.bound)
  end
end

--- Goes on until the goal is met, or it has handled so many states in all.
---@param quota number
---@return boolean fits false if it needs more memory than there is
function Search:advance(quota)
  local goal, fits, total = self.goal, true, self.lists[1].stages
  if total == 0 then goal.bound = goal.gain end
  while fits and goal.gain < goal.bound and self.work < quota do
    local list, other = table.unpack(self.lists)
    if other and other.count < list.count then
      list, other = other, list
    end
    local last_stage, before = total - (other and other.stage or 0), list.work
    local gain
    fits, gain = list:advance {
      target = goal.gain + 1,
      enough = goal.bound,
      work = math.ceil(math.min(quota - self.work, LAUNCH_WORK)),
      last_stage = last_stage,
      longest = other and math.max(math.ceil(other.count * IMBALANCE), SHORT_LIST),
    }
    self.work = self.work + list.work - before
    self:offer(gain, function(marks)
      list:mark(marks)
    end)
    if list.count == 0 or list.stage == last_stage then
      if other and list.count > 0 then self:pair() end
      goal.bound = goal.gain
    end
    if goal.gain < goal.bound then goal.on_step() end
  end
  if goal.gain < goal.bound then self:pair() end
  return fits
end

function Search:close()
  for _, list in ipairs(self.lists) do
    list:close()
  end
end
Search.__close = Search.close

return searches
