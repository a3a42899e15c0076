--- One row of the table on the device, which kernels/knapsack/table.cl carries through a list of items.
---
--- The buffers are a window on the row. When the band of capacities reaches the window's end, what still matters is
--- copied to the start of the spare buffer, so memory follows the band's width and not the capacity.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local ALIGNMENT = 16 -- cells; a multiple of every vector width
local ROOMY_WINDOW = 1 << 17 -- cells; a smaller window would slide too often
local LAUNCH_CELLS = 1 << 28 -- a blocked launch ends after about this many, so that progress shows
local SPLIT_GROUP = 256
local LONGEST_RUN = 256 -- items that a tile is carried through

local row = {}

---@class clengine.knapsack.TableKernels
---@field context clengine.Context
---@field cell string the cells' type
---@field width integer
---@field advance clengine.Kernel of the schedule
---@field is_blocked boolean
---@field tiled { kernel: clengine.Kernel, group: integer, cells: integer }? for several items on the split schedule
---@field join clengine.Kernel
---@field trace clengine.Kernel

---@class clengine.knapsack.Row
---@field kernels clengine.knapsack.TableKernels
---@field half clengine.knapsack.Half
---@field queue clengine.Queue?
---@field group integer work-items in a group of the split schedule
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
    group = shapes.group(kernels.advance, { cpu = SPLIT_GROUP, gpu = SPLIT_GROUP }),
    origin = lows[0] & -ALIGNMENT,
    steps = context:buffer("long", steps),
    cells = context:buffer(kernels.cell, size),
    spare = buffers == 2 and context:buffer(kernels.cell, size) or nil,
    choices = context:buffer(choices_type(width), options.records and words + 1 or 1),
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
  self.spare:copy(self.cells, { from = origin - self.origin + 1, count = count, queue = self.queue }):close()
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

--- Launches a kernel of the split schedule from the row into the spare buffer, which then is the row.
---@param kernel clengine.Kernel
---@param range clengine.Range
---@param steps integer of one work-item
---@param ... any its arguments between the steps and the origin
---@return clengine.Event last
function Row:launch_across(kernel, range, steps, ...)
  local arguments, event = { self.cells, self.spare, self.steps, ... }, nil
  table.move({ cl.value("long", self.origin), self.choices, self.records }, 1, 3, #arguments + 1, arguments)
  range.queue = self.queue
  for part in shapes.parts(self.kernels.context, range, steps) do
    if event then event:close() end
    event = kernel:enqueue(part, table.unpack(arguments))
  end
  self.cells, self.spare = self.spare, self.cells
  return event --[[@as clengine.Event]]
end

--- Launches one item.
---@param i integer
---@param group integer work-items in a group, or 0 for the driver's choice
---@return integer last
---@return clengine.Event
function Row:launch_split(i, group)
  local width = self.kernels.width
  local range = shapes.padded(self.half.highs[i] // width - self.half.lows[i] // width + 1, group)
  return i, self:launch_across(self.kernels.advance, range, width, cl.value("int", i - 1))
end

--- Launches as many items from `first` on as a tile allows: while their weights fill at most half of it, or while it
--- holds all their bands.
---@param first integer
---@return integer last
---@return clengine.Event
function Row:launch_tiled(first)
  local tiled, lows, highs = assert(self.kernels.tiled), self.half.lows, self.half.highs
  local last, reach, halo = first, 0, 0
  for i = first, math.min(#self.half.items, first + LONGEST_RUN - 1) do
    reach = reach + self.half.items[i].weight
    local is_one_tile = highs[i] - lows[first - 1] < tiled.cells
    if highs[i] - self.origin >= #self.cells or not (is_one_tile or reach <= tiled.cells // 2) then break end
    last, halo = i, is_one_tile and lows[first] - lows[first - 1] or reach
  end
  if last == first then return self:launch_split(first, self.group) end
  local tiles = shapes.pieces(highs[last] - lows[first] + 1, tiled.cells - halo)
  return last,
    self:launch_across(
      tiled.kernel,
      shapes.padded(tiles * tiled.group, tiled.group),
      tiled.cells // tiled.group * (last - first + 1),
      cl.value("int", first - 1),
      cl.value("int", last),
      cl.value("int", halo)
    )
end

--- Launches the next items, without waiting.
---@param done integer how many have been launched
---@param group integer? for the split schedule, to launch one item in work-groups of this size
---@return integer done
---@return clengine.Event
function Row:advance(done, group)
  self:slide_to(done + 1)
  if self.kernels.is_blocked then return self:launch_blocked(done + 1) end
  if self.kernels.tiled and not group then return self:launch_tiled(done + 1) end
  return self:launch_split(done + 1, group or self.group)
end

--- Queues the marking of the items that make up the last row's value at a capacity. The row must have recorded its
--- choices.
---@param capacity integer
---@param taken clengine.Buffer a char for each item
---@param before integer how many of those belong to another row
function Row:trace(capacity, taken, before)
  local count, offset = cl.value("int", #self.half.items), cl.value("int", before)
  self.kernels.trace:launch(1, self.steps, count, self.choices, cl.value("long", capacity), taken, offset)
end

function Row:__close()
  for _, buffer in pairs { self.steps, self.cells, self.choices, self.spare } do
    buffer:close()
  end
end

return row
