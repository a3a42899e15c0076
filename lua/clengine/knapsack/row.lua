--- One row of the table on the device, which kernels/knapsack/table.cl carries through a list of items.
---
--- The buffers are a window on the row. When the band of capacities reaches the window's end, what still matters is
--- copied to the start of the spare buffer, so memory follows the band's width and not the capacity.
local cl = require "clengine"

local ALIGNMENT = 16 -- cells; a multiple of every vector width
local ROOMY_WINDOW = 1 << 17 -- cells; a smaller window would slide too often
local LAUNCH_CELLS = 1 << 28 -- a blocked launch ends after about this many, so that progress shows

local row = {}

---@class clengine.knapsack.TableKernels
---@field context clengine.Context
---@field cell string the cells' type
---@field width integer
---@field advance clengine.Kernel of the schedule
---@field is_blocked boolean
---@field join clengine.Kernel
---@field trace clengine.Kernel

---@class clengine.knapsack.Row
---@field kernels clengine.knapsack.TableKernels
---@field half clengine.knapsack.Half
---@field queue clengine.Queue?
---@field origin integer the capacity of the first cell
---@field cells clengine.Buffer
---@field spare clengine.Buffer?
---@field steps clengine.Buffer
---@field choices clengine.Buffer
---@field records clengine.Value
local Row = {}
Row.__index = Row

--- How many cells a window has, and how many buffers of that size the row needs.
---@param half clengine.knapsack.Half
---@param is_blocked boolean
---@param allowance integer cells for one buffer, which are exceeded only if a band needs it
---@return integer cells
---@return integer buffers
function row.size(half, is_blocked, allowance)
  local lows, highs, span = half.lows, half.highs, 0
  for i = 0, #half.items do
    span = math.max(span, highs[i] - (lows[i - 1] or lows[0]) + ALIGNMENT)
  end
  local extent = highs[#half.items] - (lows[0] & -ALIGNMENT) + 1
  local window = math.max(span, math.min(allowance, math.max(2 * math.min(span, allowance), ROOMY_WINDOW)))
  if extent <= window or (is_blocked and extent // 2 <= window and extent <= allowance) then
    return extent, is_blocked and 1 or 2
  end
  return window, 2
end

--- The type that holds one vector's choices, a bit each.
---@param width integer
---@return string
local function choices_type(width)
  return width == 16 and "ushort" or "uchar"
end

--- About how many bytes it takes to record the choices of so many cells.
---@param cells number
---@param width integer
---@return number
function row.choice_bytes(cells, width)
  return cells / width * cl.sizeof(choices_type(width))
end

--- A row of zeros, before the first item.
---@param kernels clengine.knapsack.TableKernels
---@param half clengine.knapsack.Half
---@param options { allowance: integer, records: boolean?, queue: clengine.Queue? } `records` keeps every choice
---@return clengine.knapsack.Row
function row.new(kernels, half, options)
  local context, lows, highs = kernels.context, half.lows, half.highs
  local steps, words, width = {}, 0, kernels.width
  for i, item in ipairs(half.items) do
    local at, taking = 6 * i, math.min(math.max(lows[i], lows[i - 1] + item.weight), highs[i] + 1)
    steps[at - 5], steps[at - 4], steps[at - 3] = item.weight, item.profit, lows[i]
    steps[at - 2], steps[at - 1], steps[at] = taking, highs[i] + 1, words - taking // width
    words = words + highs[i] // width + 1 - taking // width
  end
  local size, buffers = row.size(half, kernels.is_blocked, options.allowance)
  return setmetatable({
    kernels = kernels,
    half = half,
    queue = options.queue,
    origin = lows[0] & -ALIGNMENT,
    steps = context:buffer("long", steps),
    cells = context:buffer(kernels.cell, size),
    spare = buffers == 2 and context:buffer(kernels.cell, size) or nil,
    choices = context:buffer(choices_type(width), options.records and words or 0),
    records = cl.value("int", options.records and 1 or 0),
  }, Row)
end

--- Moves the window, if need be, so that it holds item i's band and the one before. What lies beyond the copy is
--- left from lower capacities, and so is merely too low.
---@param i integer
function Row:slide_to(i)
  if self.half.highs[i] - self.origin < #self.cells then return end
  local origin = self.half.lows[i - 1] & -ALIGNMENT
  local count = self.half.highs[i - 1] - origin + 1
  self.spare:copy(self.cells, { from = origin - self.origin + 1, count = count, queue = self.queue })
  self.cells, self.spare, self.origin = self.spare, self.cells, origin
end

--- Launches as many items from `first` on as the window holds.
---@param first integer
---@return integer last
---@return clengine.Event
function Row:launch_blocked(first)
  local lows, highs, last, cells = self.half.lows, self.half.highs, first, 0
  local window_end = self.origin + #self.cells
  while highs[last + 1] and highs[last + 1] < window_end and cells < LAUNCH_CELLS do
    last, cells = last + 1, cells + highs[last] - lows[last]
  end
  return last,
    self.kernels.advance:enqueue(
      { global = { 1 }, queue = self.queue },
      self.cells,
      self.steps,
      cl.value("int", first - 1),
      cl.value("int", last),
      cl.value("long", self.origin),
      self.choices,
      self.records
    )
end

--- Launches one item.
---@param i integer
---@param group integer work-items in a group, or 0 for the driver's choice
---@return integer last
---@return clengine.Event
function Row:launch_split(i, group)
  local width = self.kernels.width
  local work_items = self.half.highs[i] // width - self.half.lows[i] // width + 1
  -- A driver can only choose among the divisors of the range, so it gets a range that has good ones.
  local multiple = group > 0 and group or 1024
  local event = self.kernels.advance:enqueue(
    { global = { work_items + -work_items % multiple }, group = group, queue = self.queue },
    self.cells,
    self.spare,
    self.steps,
    cl.value("int", i - 1),
    cl.value("long", self.origin),
    self.choices,
    self.records
  )
  self.cells, self.spare = self.spare, self.cells
  return i, event
end

--- Launches the next items, without waiting.
---@param done integer how many have been launched
---@param group integer? for the split schedule
---@return integer done
---@return clengine.Event
function Row:advance(done, group)
  self:slide_to(done + 1)
  if self.kernels.is_blocked then return self:launch_blocked(done + 1) end
  return self:launch_split(done + 1, group or math.min(256, self.kernels.advance.max_group))
end

--- Adds the items that make up the last row's value at a capacity to a list. The row must have recorded its choices.
---@param capacity integer
---@param chosen clengine.knapsack.Item[]
function Row:trace(capacity, chosen)
  local list = self.half.items
  if #list == 0 then return end
  local taken <close> = self.kernels.context:buffer("char", #list)
  self.kernels.trace:enqueue(
    1,
    self.steps,
    cl.value("int", #list),
    self.choices,
    cl.value("long", capacity),
    taken
  )
  for i, is_taken in ipairs(taken:read():totable()) do
    if is_taken ~= 0 then chosen[#chosen + 1] = list[i] end
  end
end

function Row:__close()
  for _, buffer in pairs { self.steps, self.cells, self.choices, self.spare } do
    buffer:close()
  end
end

return row
