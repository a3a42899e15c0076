--- A search over the sparse table of kernels/knapsack/states.h, which can be run a little at a time.
local cl = require "clengine"
local items = require "clengine.knapsack.items"
local shapes = require "clengine.shapes"

local STATE_WORDS, ENTRY_WORDS = 3, 3 -- of 8 and of 4 bytes
local FIRST_SIZE, GROWTH = 1024, 4
local GROUP_GROWTH = 16 -- on a GPU, where each costs a wait and unused memory is never touched
local LAUNCH_WORK = 1 << 22 -- states between two looks at the search
local MOST_ENTRIES = 1 << 31
local GROUP, PER_ITEM, MOST_SPANS, TURN_WORDS = 256, 4, 512, 16 -- as in kernels/knapsack/merge_path.cl
local STEPS_PER_CANDIDATE = 8
local QUEUED_TURNS = 32 -- the most long merges to a wait

local states = {}

---@class clengine.knapsack.StateKernels
---@field context clengine.Context
---@field advance clengine.Kernel
---@field trace clengine.Kernel
---@field group integer? where work-groups merge
---@field merge_spans clengine.Kernel?
---@field pack_spans clengine.Kernel?

---@class clengine.knapsack.Search
---@field kernels clengine.knapsack.StateKernels
---@field relaxation clengine.knapsack.Relaxation
---@field memory integer
---@field enough integer
---@field is_wide boolean
---@field buffers table<string, clengine.Buffer>
---@field target integer one more than the best profit found, or else the first target
---@field work integer states handled so far
---@field count integer states in the list
---@field logged integer
---@field is_done boolean whether nothing better is left to find
local Search = {}
Search.__index = Search

---@param kernels clengine.knapsack.StateKernels
---@param relaxation clengine.knapsack.Relaxation
---@param options { target: integer, enough: integer?, memory: integer } `enough` is the optimum, if it is known
---@return clengine.knapsack.Search
function states.search(kernels, relaxation, options)
  local context, pairs_of = kernels.context, {}
  for i, item in ipairs(relaxation.items) do
    pairs_of[2 * i - 1], pairs_of[2 * i] = item.weight, item.profit
  end
  return setmetatable({
    kernels = kernels,
    relaxation = relaxation,
    memory = options.memory,
    enough = options.enough and options.enough - relaxation.profit or math.maxinteger,
    is_wide = items.are_wide(relaxation.items),
    buffers = {
      items = context:buffer("long", pairs_of),
      saved = context:buffer("long", { 0, 1, 1, 0, options.target - relaxation.profit, 0, 0, 0, 0 }),
      first = context:buffer("long", STATE_WORDS * FIRST_SIZE),
      second = context:buffer("long", STATE_WORDS * FIRST_SIZE),
      log = context:buffer("uint", ENTRY_WORDS * FIRST_SIZE),
      turn = kernels.group and context:buffer("long", TURN_WORDS),
      counts = kernels.group and context:buffer("uint", MOST_SPANS),
    },
    target = options.target,
    work = 0,
    count = 1,
    logged = 1,
    is_done = false,
  }, Search)
end

--- Makes a buffer hold at least `needed` elements, within a share of the memory.
---@param name string
---@param used integer how many of its elements to keep
---@param needed integer
---@return boolean
function Search:grow(name, used, needed)
  local old, context = self.buffers[name], self.kernels.context
  if needed <= #old then return true end
  local share = self.memory // 4 -- two lists, the log, and a buffer that is being replaced
  local most = math.min(share, context.device.max_allocation) // cl.sizeof(old.type)
  if needed > most then return false end
  self.buffers[name] = context:buffer(
    old.type,
    math.min(math.max(needed, #old * (self.kernels.group and GROUP_GROWTH or GROWTH)), most)
  )
  self.buffers[name]:copy(old, { count = used }):close()
  old:close()
  return true
end

--- Queues turns for work-groups. Each launch learns from the one before what there is to do, which may be nothing.
---@param arguments any[] of `advance`
---@param quota integer
function Search:enqueue_turns(arguments, quota)
  local kernels, buffers = self.kernels, self.buffers
  local group = kernels.group --[[@as integer]]
  local size, tile = #buffers.first // STATE_WORDS, group * PER_ITEM
  local spans = math.min(shapes.pieces(size, tile), MOST_SPANS)
  local function launch(kernel, last_argument)
    local range, count = shapes.padded(spans * group, group), cl.value("uint", spans)
    for part in shapes.parts(kernels.context, range, STEPS_PER_CANDIDATE * size / (spans * group)) do
      kernel:launch(part, buffers.turn, buffers.first, buffers.second, count, buffers.counts, last_argument)
    end
  end
  for _ = 1, size <= tile and 1 or math.min(shapes.pieces(quota - self.work, self.count), QUEUED_TURNS) do
    kernels.advance:launch(shapes.padded(group, group), table.unpack(arguments))
    launch(kernels.merge_spans, buffers.log)
    launch(kernels.pack_spans, buffers.saved)
  end
end

---@param quota integer
function Search:launch(quota)
  local buffers, relaxation = self.buffers, self.relaxation
  local arguments = {
    buffers.items,
    cl.value("long", #relaxation.items),
    cl.value("long", relaxation.split),
    cl.value("long", relaxation.slack),
    cl.value("long", self.enough),
    cl.value("int", self.is_wide and 1 or 0),
    buffers.saved,
    buffers.first,
    buffers.second,
    cl.value("long", #buffers.first // STATE_WORDS),
    buffers.log,
    cl.value("long", #buffers.log // ENTRY_WORDS),
    cl.value("long", quota),
    buffers.turn,
  }
  if self.kernels.group then
    self:enqueue_turns(arguments, quota)
  else
    self.kernels.advance:launch(1, table.unpack(arguments))
  end
  local saved <close> = buffers.saved:read()
  local turn, count, logged, work, gain = table.unpack(saved:totable())
  self.count, self.logged, self.work, self.target = count, logged, work, relaxation.profit + gain
  self.is_done = turn == #relaxation.items or count == 0 or gain > self.enough
end

--- Goes on until the search is done or has handled `quota` states in all.
---@param quota integer
---@return boolean fits false if it stopped because it needs more memory than it may have
function Search:advance(quota)
  while not self.is_done and self.work < quota do
    local words, entries = self.count * STATE_WORDS, self.logged + 2 * self.count + 1
    local fits = entries < MOST_ENTRIES
      and self:grow("first", words, 2 * words)
      and self:grow("second", words, 2 * words)
      and self:grow("log", self.logged * ENTRY_WORDS, entries * ENTRY_WORDS)
    if not fits then return false end
    self:launch(math.min(quota, self.work + LAUNCH_WORK))
  end
  return true
end

--- The items of the best solution found.
---@return clengine.knapsack.Item[]
function Search:best()
  local sorted, split = self.relaxation.items, self.relaxation.split
  local marks <close> = self.kernels.context:buffer("char", #sorted)
  local count = cl.value("long", #sorted)
  self.kernels.trace:launch(1, self.buffers.saved, self.buffers.log, count, cl.value("long", split), marks)
  local chosen = {}
  local found <close> = marks:read()
  for i, mark in ipairs(found:totable()) do
    if (i <= split) == (mark == 0) then chosen[#chosen + 1] = sorted[i] end
  end
  return chosen
end

function Search:__close()
  for _, buffer in pairs(self.buffers) do
    buffer:close()
  end
end

--- Builds the kernels, and warms them up on one item.
---@param context clengine.Context
---@param width integer
---@return clengine.knapsack.StateKernels
function states.build(context, width)
  local is_cpu = shapes.is_cpu(context.device, width)
  local program <close>, group = shapes.build(context.device, is_cpu and 1 or GROUP, function(group)
    if is_cpu then return context:program_file "clengine/knapsack/states.cl" end
    return context:program_file(
      "clengine/knapsack/merge_path.cl",
      { defines = { GROUP = group, PER_ITEM = PER_ITEM } }
    )
  end)
  ---@type table<string, any>
  local kernels = { context = context, group = not is_cpu and group or nil }
  for _, name in ipairs(program.kernel_names) do
    kernels[name] = program:kernel(name)
  end
  local relaxation = {
    items = { { weight = 1, profit = 1 } },
    capacity = 0,
    split = 0,
    profit = 0,
    slack = 0,
    rate = 1,
    rounding = 0,
  }
  local search <close> = states.search(kernels, relaxation, { target = 1, memory = 0 })
  shapes.warm_up(kernels.advance, function()
    search:launch(1)
    search:best()
  end)
  return kernels
end

---@param kernels clengine.knapsack.StateKernels
function states.close(kernels)
  for _, kernel in pairs { kernels.advance, kernels.trace, kernels.merge_spans, kernels.pack_spans } do
    kernel:close()
  end
end

return states
