--- Carries out a plan: fills its two tables side by side, and finds how best to share the capacity between them.
local bounds = require "clengine.knapsack.bounds"
local cl = require "clengine"
local row = require "clengine.knapsack.row"
local shapes = require "clengine.shapes"

local CELL_TYPES = { { "ushort", 2.0 ^ 16 }, { "uint", 2.0 ^ 32 }, { "ulong", math.huge } }
local MOST_CHOICE_BYTES = 32 << 20 -- past this, halving the problem again costs less than the memory does
local DEFAULT_MEMORY = 1 << 30
local SMALL_TABLE = 8 << 20 -- cells; it costs less than a build, and its choices less than more launches
local JOIN_GROUP, JOIN_GROUPS, MOST_JOIN_STEPS = 64, 32, 1 << 16
local TILE_GROUP, TILE_BYTES_PER_ITEM = 256, 96 -- 24 KiB of the 32 KiB of local memory that every device has

local tables = {}

---@class clengine.knapsack.Tables
---@field context clengine.Context
---@field options clengine.knapsack.Options
---@field memory integer that windows and choices share
---@field queues clengine.Queue[]
---@field built table<string, clengine.knapsack.TableKernels>
---@field build_seconds number
local Tables = {}
Tables.__index = Tables

---@param context clengine.Context
---@param options clengine.knapsack.Options complete
---@return clengine.knapsack.Tables
function tables.new(context, options)
  -- A blocked table is one work-item, so each has a queue. A split one has the whole device.
  local queues = options.schedule == "blocked" and { context:queue(), context:queue() } or {}
  return setmetatable({
    context = context,
    options = options,
    memory = options.memory or DEFAULT_MEMORY,
    queues = queues,
    built = {},
    build_seconds = 0,
  }, Tables)
end

--- The narrowest type that holds a profit.
---@param ceiling number
---@return string
local function cell_type(ceiling)
  local index = 1
  while ceiling >= CELL_TYPES[index][2] do
    index = index + 1
  end
  return CELL_TYPES[index][1]
end

--- Builds the kernels for a type of cell, and launches none.
---@param context clengine.Context
---@param cell string
---@param width integer
---@param is_blocked boolean
---@return clengine.knapsack.TableKernels
function tables.build(context, cell, width, is_blocked)
  local has_tiles, per_item =
    width == 1 and not is_blocked, TILE_BYTES_PER_ITEM // math.max(cl.sizeof(cell), 4)
  local program <close>, group = shapes.build(context.device, has_tiles and TILE_GROUP or 1, function(group)
    local defines = { CELL = cell, WIDTH = width }
    if has_tiles then
      defines.GROUP, defines.PER_ITEM = group, per_item
    end
    return context:program_file("clengine/knapsack/table.cl", { defines = defines })
  end)
  return {
    context = context,
    cell = cell,
    width = width,
    is_blocked = is_blocked,
    advance = program:kernel(is_blocked and "advance_blocked" or "advance_split"),
    tiled = has_tiles
        and { kernel = program:kernel "advance_tiled", group = group, cells = group * per_item }
      or nil,
    join = program:kernel "join",
    trace = program:kernel "trace",
  }
end

--- Cells for one of the four buffers, with a share of the budget left for choices and steps.
---@param cell string
---@return integer
function Tables:allowance(cell)
  return math.min(self.memory // 5, self.context.device.max_allocation) // cl.sizeof(cell)
end

---@return integer bytes
function Tables:choice_allowance()
  return math.min(MOST_CHOICE_BYTES, self.memory // 8)
end

--- An amount of memory, for a message.
---@param bytes number
---@return string
function tables.size(bytes)
  return bytes < 1 << 30 and ("%.4g MiB"):format(bytes / (1 << 20)) or ("%.3g GiB"):format(bytes / (1 << 30))
end

--- Why a plan's rows do not fit, or nil if they do.
---@param plan clengine.knapsack.Plan
---@param budget integer bytes
---@return string?
function Tables:obstacle(plan, budget)
  local cell, device = cell_type(plan.ceiling), self.context.device
  local longest, total = 0, 0.0
  for _, half in ipairs(plan.halves) do
    local size, buffers = row.size(half, self.options.schedule == "blocked", self:allowance(cell))
    longest, total = math.max(longest, size), total + (size + 0.0) * buffers
  end
  local bytes = cl.sizeof(cell) + 0.0
  if total * bytes + self:choice_allowance() > budget then
    return ("the dense table needs %s"):format(tables.size(total * bytes + self:choice_allowance()))
  end
  if longest * bytes <= device.max_allocation then return nil end
  return ("the dense table needs rows of %s, and the device allows %s"):format(
    tables.size(longest * bytes),
    tables.size(device.max_allocation)
  )
end

---@param rows clengine.knapsack.Row[]
---@param progress fun(fraction: number)?
local function fill(rows, progress)
  local done, previous = { 0, 0 }, {}
  local counts = { #rows[1].half.items, #rows[2].half.items }
  while done[1] < counts[1] or done[2] < counts[2] do
    local i = done[1] < counts[1] and (done[1] <= done[2] or done[2] == counts[2]) and 1 or 2
    local after, event = rows[i]:advance(done[i])
    -- Waiting for the launch before this one keeps the device busy. It is worth it only after much work.
    local earlier <close> = previous[i]
    if progress and earlier then
      earlier:wait()
      progress(done[i] / counts[i])
    end
    done[i], previous[i] = after, event
  end
  for _, event in pairs(previous) do
    event:close()
  end
  if not rows[1].queue then return end
  for _, each in ipairs(rows) do
    each.queue:flush()
  end
  for _, each in ipairs(rows) do
    each.queue:finish()
  end
end

---@class clengine.knapsack.Share
---@field capacity integer
---@field profit integer

--- The best way to share a capacity between two finished rows.
---@param rising clengine.knapsack.Row
---@param falling clengine.knapsack.Row
---@param capacity integer
---@return clengine.knapsack.Share[]
local function join(rising, falling, capacity)
  local kernels, a, b = rising.kernels, rising.half, falling.half
  local low = math.max(a.lows[#a.items], capacity - b.highs[#b.items])
  local high = math.min(a.highs[#a.items], capacity - b.lows[#b.items])
  local group = shapes.group(kernels.join, { gpu = JOIN_GROUP, width = kernels.width })
  local count = high - low + 1
  local work_items = group
    * math.max(math.min(JOIN_GROUPS, (count - 1) // 4096 + 1), count // MOST_JOIN_STEPS // group)
  local buffer <close> = kernels.context:buffer("long", 3 * work_items)
  for part in shapes.parts(kernels.context, shapes.padded(work_items, group), count / work_items) do
    kernels.join:launch(
      part,
      rising.cells,
      cl.value("long", low - rising.origin),
      falling.cells,
      cl.value("long", capacity - low - falling.origin),
      cl.value("long", count),
      cl.value("long", work_items),
      buffer
    )
  end
  local joined <close> = buffer:read()
  local reports, best = joined:totable(), 1
  for at = 4, #reports, 3 do
    if reports[at] > reports[best] then best = at end
  end
  local sum, place, part = table.unpack(reports, best, best + 2)
  return {
    { capacity = low + place, profit = part },
    { capacity = capacity - low - place, profit = sum - part },
  }
end

--- The items that make up the shares of two rows that recorded their choices.
---@param first clengine.knapsack.Row
---@param second clengine.knapsack.Row
---@param shares clengine.knapsack.Share[]
---@return clengine.knapsack.Item[]
local function trace(first, second, shares)
  local a, b, chosen = first.half.items, second.half.items, {}
  local taken <close> = first.kernels.context:buffer("char", #a + #b)
  first:trace(shares[1].capacity, taken, 0)
  second:trace(shares[2].capacity, taken, #a)
  local flags <close> = taken:read()
  for i, is_taken in ipairs(flags:totable()) do
    if is_taken ~= 0 then chosen[#chosen + 1] = a[i] or b[i - #a] end
  end
  return chosen
end

---@class clengine.knapsack.TableGoal
---@field target integer the least profit of interest
---@field is_certain boolean? whether the target is known to be within reach
---@field progress fun(fraction: number)?

--- Recording slows a table by half, which is wasted if the table only proves that the target is out of reach.
---@param plan clengine.knapsack.Plan
---@param goal clengine.knapsack.TableGoal
---@return boolean
function Tables:records(plan, goal)
  return (goal.is_certain or plan.cells <= SMALL_TABLE)
    and row.choice_bytes(plan.cells, self.options.width) <= self:choice_allowance()
end

---@param kernels clengine.knapsack.TableKernels
---@param plan clengine.knapsack.Plan
---@param goal clengine.knapsack.TableGoal
---@return clengine.knapsack.Share[]?
---@return clengine.knapsack.Item[]?
function Tables:run_with(kernels, plan, goal)
  local records = self:records(plan, goal)
  local function new_row(index)
    local options =
      { allowance = self:allowance(kernels.cell), records = records, queue = self.queues[index] }
    return row.new(kernels, plan.halves[index], options)
  end
  local first <close> = new_row(1)
  local second <close> = new_row(2)
  if first.queue then self.context:finish() end -- the buffers are cleared on another queue
  fill({ first, second }, goal.progress)
  local shares = join(first, second, plan.capacity)
  if shares[1].profit + shares[2].profit < goal.target then return nil end
  if not records then return shares end
  return shares, trace(first, second, shares)
end

--- Building includes the warm-up, on tables of two cells.
---@param cell string
---@return clengine.knapsack.TableKernels
function Tables:kernels(cell)
  if not self.built[cell] then
    local start, options = cl.clock(), self.options
    local kernels = tables.build(self.context, cell, options.width, options.schedule == "blocked")
    local half = bounds.whole({ { weight = 1, profit = 1 } }, 1)
    local run = bounds.whole({ half.items[1], half.items[1] }, 1)
    local plan = { fixed = {}, capacity = 1, ceiling = 1, halves = { half, run }, cells = 0 }
    shapes.warm_up(kernels.advance, function()
      self:run_with(kernels, plan, { target = 0 })
    end)
    self.built[cell], self.build_seconds = kernels, self.build_seconds + cl.clock() - start
  end
  return self.built[cell]
end

--- Finds the best profit of the plan's two halves together.
---@param plan clengine.knapsack.Plan
---@param goal clengine.knapsack.TableGoal
---@return clengine.knapsack.Share[]? shares nil if the target is out of reach
---@return clengine.knapsack.Item[]? chosen if the tables recorded their choices
function Tables:run(plan, goal)
  local cell = cell_type(plan.ceiling)
  if plan.cells <= SMALL_TABLE and not self.built[cell] then
    cell = cell == "ushort" and self.built.uint and "uint" or self.built.ulong and "ulong" or cell
  end
  return self:run_with(self:kernels(cell), plan, goal)
end

function Tables:close()
  for _, kernels in pairs(self.built) do
    kernels.advance:close()
    if kernels.tiled then kernels.tiled.kernel:close() end
    kernels.join:close()
    kernels.trace:close()
  end
  for _, queue in ipairs(self.queues) do
    queue:close()
  end
end

return tables
