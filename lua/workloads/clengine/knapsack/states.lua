--- A list of states of the sparse table in kernels/knapsack/states.h, which takes its stages a few at a time.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local states = {}

local STAGE_WORDS, STATE_WORDS, ENTRY_WORDS, FIND_WORDS = 8, 3, 3, 3 -- of 8 bytes, but an entry's are of 4
local HANDOVER_WORDS, LIMIT_WORDS = 16, 11
local FIRST_SIZE = 1024
local SMALL_BYTES, GROWTH = 1 << 22, 4
local MOST_ENTRIES, MOST_SPANS = 1 << 31, 512
local STEPS_PER_CANDIDATE = 8
local QUEUED_STAGES = 32 -- the most long merges to a wait
local BEST = -1

--- The memory that some lists share.
---@class clengine.knapsack.Budget
---@field bytes integer that are left

--- What one step of a search may do.
---@class clengine.knapsack.Step
---@field target integer the least gain of interest
---@field enough integer a gain that cannot be beaten
---@field work integer states to handle
---@field last_stage integer
---@field longest integer? it stops at a list that is longer

---@class clengine.knapsack.StateList
---@field kernels clengine.knapsack.Kernels
---@field sorted clengine.knapsack.Sorted
---@field budget clengine.knapsack.Budget
---@field taken integer bytes of that
---@field buffers table<string, clengine.Buffer>
---@field stages integer one for each item that the bounds left free at the start
---@field stage integer how many it has taken
---@field count integer states in the list
---@field logged integer
---@field work integer states handled so far
---@field current "first"|"second" the buffer that has the list
local List = {}
List.__index = List

--- The list of the prefix alone.
---@param kernels clengine.knapsack.Kernels
---@param sorted clengine.knapsack.Sorted
---@param budget clengine.knapsack.Budget
---@param target integer the least gain of interest
---@param order integer[]? of all items, from 0; by default outwards from the split
---@return clengine.knapsack.StateList
function states.new(kernels, sorted, budget, target, order)
  kernels:build_states()
  local context = kernels.context
  local start <close> = cl.array("long", STATE_WORDS * FIRST_SIZE):copy { sorted.slack }
  local buffers = {
    stages = context:buffer("long", STAGE_WORDS * sorted.count),
    saved = context:buffer("long", { 0, 1, 1, 0, 0, 0, 0, 0, 0 }),
    limits = context:buffer("long", LIMIT_WORDS),
    first = context:buffer(start),
    second = context:buffer("long", #start),
    log = context:buffer("uint", 2 * ENTRY_WORDS * FIRST_SIZE),
    handover = context:buffer("long", HANDOVER_WORDS),
    counts = context:buffer("uint", MOST_SPANS),
  }
  local listed <close> = context:buffer("long", order or 1)
  kernels:alone(
    "order_stages",
    sorted.count,
    sorted.split,
    sorted.slack,
    target,
    order ~= nil,
    sorted.items,
    listed,
    buffers.stages,
    buffers.limits
  )
  local stages <close> = buffers.limits:read { count = 1 }
  budget.bytes = budget.bytes - buffers.stages.bytes
  return setmetatable({
    kernels = kernels,
    sorted = sorted,
    budget = budget,
    taken = buffers.stages.bytes,
    buffers = buffers,
    stages = stages[1],
    stage = 0,
    count = 1,
    logged = 1,
    work = 0,
    current = "first",
  }, List)
end

--- Makes a buffer hold at least `needed` elements, if the budget allows.
---@param name string
---@param used integer how many of its elements to keep
---@param needed integer
---@return boolean
function List:grow(name, used, needed)
  local old, context, budget = self.buffers[name], self.kernels.context, self.budget
  if needed <= #old then return true end
  local element, old_bytes = old.type, old.bytes
  local size = cl.sizeof(element)
  local most = math.min(budget.bytes + (used == 0 and old_bytes or 0), context.device.max_allocation) // size
  if needed > most then return false end
  -- Room to spare takes only a share of what is left, since the other buffers must grow too.
  local spare = needed * (GROWTH - 1)
  if used == 0 then old:close() end
  local new = context:buffer(element, needed + math.min(spare, (most - needed) // 8))
  self.buffers[name], self.taken, budget.bytes =
    new, self.taken + new.bytes - old_bytes, budget.bytes - new.bytes + old_bytes
  if used == 0 then return true end
  new:copy(old, { count = used, wait = old_bytes > SMALL_BYTES }):close()
  old:close()
  return true
end

--- Queues stages. Each launch learns from the one before what there is to do, which may be nothing.
---@param size integer of each buffer, in states
---@param work integer
function List:enqueue_stages(size, work)
  local kernels, buffers, group = self.kernels, self.buffers, self.kernels.group
  local is_short = size <= 2 * kernels.longest_alone
  local spans = math.min(
    kernels.is_cpu and 2 * kernels.units or shapes.pieces(size, 2 * kernels.longest_alone),
    MOST_SPANS
  )
  local function share(name, last_argument)
    local range = shapes.padded(spans * group, group)
    for part in shapes.parts(kernels.context, range, STEPS_PER_CANDIDATE * size / (spans * group)) do
      kernels:launch(
        name,
        part,
        spans,
        buffers.handover,
        buffers.first,
        buffers.second,
        buffers.counts,
        last_argument
      )
    end
  end
  local may_be_long = not (is_short or kernels.is_cpu and self.count <= kernels.longest_alone)
  for _ = 1, may_be_long and math.min(shapes.pieces(work, self.count), QUEUED_STAGES) or 1 do
    kernels:launch(
      "advance",
      shapes.padded(group, group),
      true,
      buffers.limits,
      buffers.stages,
      buffers.saved,
      buffers.first,
      buffers.second,
      buffers.log,
      buffers.handover
    )
    if not is_short then
      share("merge_spans", buffers.log)
      share("pack_spans", buffers.saved)
    end
  end
end

--- Takes some stages.
---@param step clengine.knapsack.Step
---@return boolean fits false if even one needs more memory than there is
---@return integer? gain of a solution that it found, which `mark` gives with no state
function List:advance(step)
  local buffers, sorted, words = self.buffers, self.sorted, self.count * STATE_WORDS
  local entries = self.logged + 2 * self.count + 1
  local fits = entries < MOST_ENTRIES
    and self:grow(self.current == "first" and "second" or "first", 0, 2 * words)
    and self:grow(self.current, words, 2 * words)
    and self:grow("log", self.logged * ENTRY_WORDS, entries * ENTRY_WORDS)
  if not fits then return false end
  local size = math.min(#buffers.first, #buffers.second) // STATE_WORDS
  -- stylua: ignore
  local limits <close> = cl.array("long", {
    step.last_stage, self.work + step.work, step.longest or size, size, #buffers.log // ENTRY_WORDS,
    step.target, step.enough, sorted.slack, sorted.rate_weight, sorted.rate_profit, sorted.is_wide and 1 or 0,
  })
  buffers.limits:write(limits, { wait = false }):close()
  self:enqueue_stages(size, step.work)
  local saved <close> = buffers.saved:read()
  self.stage, self.count, self.logged, self.work = saved[1], saved[2], saved[3], saved[4]
  self.current = saved[6] == 0 and "first" or "second"
  return true, saved[5] > step.target and saved[5] - 1 or nil
end

--- The best find of a kernel in kernels/knapsack/queries.h.
---@param name string
---@param elements integer that its workers share
---@param ... integer|clengine.Buffer its arguments between the workers and the finds
---@return integer gain
---@return integer first
---@return integer second
function List:query(name, elements, ...)
  local workers, range = self.kernels:workers(name, elements)
  local buffer <close> = self.kernels.context:buffer("long", FIND_WORDS * workers)
  local arguments = { workers, ... }
  arguments[#arguments + 1] = buffer
  self.kernels:launch(name, range, table.unpack(arguments))
  local finds <close> = buffer:read()
  local best = 1
  for at = 1 + FIND_WORDS, #finds, FIND_WORDS do
    if finds[at] > finds[best] then best = at end
  end
  return finds[best], finds[best + 1], finds[best + 2]
end

--- The best solution that is a state and the change of one later stage.
---@return integer gain
---@return integer state
---@return integer stage
function List:pair()
  local last = self.stages
  return self:query(
    "pair_items",
    last - self.stage,
    self.count,
    self.stage,
    last,
    self.buffers.stages,
    self.buffers[self.current]
  )
end

--- The best solution that is a state of this list and one of another, which has changed other items.
---@param other clengine.knapsack.StateList
---@return integer gain
---@return integer state
---@return integer other_state
function List:join(other)
  local own, theirs = self.buffers[self.current], other.buffers[other.current]
  return self:query("join_lists", self.count, self.count, other.count, self.sorted.slack, own, theirs)
end

--- A gain that no solution beats, between one that is reached and one that is known not to be beaten.
---@param low integer
---@param high integer
---@return integer
function List:bound(low, high)
  if self.stage == 0 then return high end
  return (
    self:query(
      "bound_states",
      self.count,
      self.count,
      self.stage - 1,
      low,
      high,
      self.buffers.stages,
      self.buffers[self.current]
    )
  )
end

--- Marks the items that a state has changed.
---@param marks clengine.Buffer
---@param state integer? from 0; by default the best that `advance` found
---@param stage integer? whose change comes too
function List:mark(marks, state, stage)
  local buffers = self.buffers
  self.kernels:alone(
    "trace",
    state and state + 1 or BEST,
    stage ~= nil,
    stage or 0,
    buffers.saved,
    buffers.handover,
    buffers.stages,
    buffers[self.current],
    buffers.log,
    marks
  )
end

function List:close()
  for _, buffer in pairs(self.buffers) do
    buffer:close()
  end
  self.budget.bytes, self.taken = self.budget.bytes + self.taken, 0
end
List.__close = List.close

return states
