--- A search over the sparse table of kernels/knapsack/states.cl, which can be run a little at a time.
local cl = require "clengine"
local items = require "clengine.knapsack.items"

local STATE_WORDS, ENTRY_WORDS = 3, 3 -- of 8 and of 4 bytes
local FIRST_SIZE, GROWTH = 1024, 4
local LAUNCH_WORK = 1 << 22 -- states; a display's driver ends a launch that takes seconds
local MOST_ENTRIES = 1 << 31

local states = {}

---@class clengine.knapsack.StateKernels
---@field context clengine.Context
---@field advance clengine.Kernel
---@field trace clengine.Kernel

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
      saved = context:buffer("long", { 0, 1, 0, 0, options.target - relaxation.profit, 0, 0, 0xffffffff, 0 }),
      first = context:buffer("long", STATE_WORDS * FIRST_SIZE),
      second = context:buffer("long", STATE_WORDS * FIRST_SIZE),
      log = context:buffer("uint", ENTRY_WORDS * FIRST_SIZE),
    },
    target = options.target,
    work = 0,
    count = 1,
    logged = 0,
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
  self.buffers[name] = context:buffer(old.type, math.min(math.max(needed, #old * GROWTH), most))
  self.buffers[name]:copy(old, { count = used })
  old:close()
  return true
end

---@param quota integer
function Search:launch(quota)
  local buffers, relaxation = self.buffers, self.relaxation
  self.kernels.advance:enqueue(
    1,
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
    cl.value("long", quota)
  )
  local turn, count, logged, work, gain = table.unpack(buffers.saved:read():totable())
  self.count, self.logged, self.work, self.target = count, logged, work, relaxation.profit + gain
  self.is_done = turn == #relaxation.items or count == 0 or gain > self.enough
end

--- Goes on until the search is done or has handled `quota` states in all.
---@param quota integer
---@return boolean fits false if it stopped because it needs more memory than it may have
function Search:advance(quota)
  while not self.is_done and self.work < quota do
    local words, entries = self.count * STATE_WORDS, self.logged + 2 * self.count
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
  self.kernels.trace:enqueue(1, self.buffers.saved, self.buffers.log, count, cl.value("long", split), marks)
  local chosen = {}
  for i, mark in ipairs(marks:read():totable()) do
    if (i <= split) == (mark == 0) then chosen[#chosen + 1] = sorted[i] end
  end
  return chosen
end

function Search:__close()
  for _, buffer in pairs(self.buffers) do
    buffer:close()
  end
end

--- Builds the kernels. A driver may finish compiling at a kernel's first launch, so this solves one item too.
---@param context clengine.Context
---@return clengine.knapsack.StateKernels
function states.build(context)
  local program <close> = context:program_file "clengine/knapsack/states.cl"
  local kernels = { context = context, advance = program:kernel "advance", trace = program:kernel "trace" }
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
  search:launch(1)
  search:best()
  return kernels
end

return states
