--- Turns a plan's axes into loops: joins neighbours, picks the one that runs across the lanes, and shares out the work.
local shapes = require "clengine.shapes"

local loops = {}

--- A sum's error grows with its steps in a row. A longer reduction is cut into parts, which are reduced in turn.
local MOST_IN_A_ROW, CPU_PART, GPU_PART = 1024, 256, 32
--- A short body waits for its own results, so on a long row it takes two registers at a time.
local LONG_ROW, FEW_STEPS = 256, 16
local GPU_LANES = 32
local ITEMS_PER_UNIT, LEAST_WORK = 8, 1 << 16
--- An access that strides across the lanes uses a cache line for each. A tile this wide uses them again in time.
local TILE = 64
--- A load that is read so often, in a job this large, is worth copying into the lanes' order.
local LEAST_REUSE, LEAST_FOR_COPY = 32, 1 << 20

--- The plan's `sizes` has 1 for an axis that needs no loop.
---@class clengine.tensor.Loops
---@field width integer
---@field lane integer the axis whose neighbours are in one vector, or on a GPU in neighbouring work-items
---@field kept integer[] the other axes of the result, slowest first
---@field reduced integer[] the other reduced axes
---@field is_lane_reduced boolean
---@field cut integer? the reduced axis that is cut into parts
---@field parts integer
---@field part_length integer
---@field rows integer combinations of the kept axes and the part
---@field rows_each integer for one work-item
---@field span integer of a kept lane axis, for one work-item
---@field pieces integer of that length
---@field items integer
---@field misordered clengine.tensor.Access? a load to copy first

---@param plan clengine.tensor.Plan
---@param outer integer
---@param inner integer
---@return boolean
local function can_join(plan, outer, inner)
  for _, split in ipairs(plan.splits) do
    if split.axis == outer or split.axis == inner then return false end
  end
  if plan.has_row_totals and inner == #plan.sizes then return false end
  local length = plan.sizes[inner]
  for _, access in ipairs(plan.accesses) do
    if access[outer] ~= access[inner] * length then return false end
  end
  return true
end

--- The axes that are left, after each has joined the next if every access runs on from one to the other.
---@param plan clengine.tensor.Plan
---@param is_reduced table<integer, true>
---@return integer[]
local function join(plan, is_reduced)
  local sizes, axes = plan.sizes, {}
  for axis = 1, #sizes do
    if sizes[axis] > 1 then
      local outer = axes[#axes]
      if outer and is_reduced[outer] == is_reduced[axis] and can_join(plan, outer, axis) then
        sizes[axis], sizes[outer], axes[#axes] = sizes[axis] * sizes[outer], 1, axis
      else
        axes[#axes + 1] = axis
      end
    end
  end
  return axes
end

---@param access clengine.tensor.Access
---@param count integer of the job's elements
---@return boolean
local function is_worth_copying(access, count)
  local node = access.storage and access.node
  return node and not node.is_reordered and count >= LEAST_FOR_COPY and count >= LEAST_REUSE * node.dims.count
    or false
end

--- Roughly the instructions for each element, with an axis across the lanes.
---@param plan clengine.tensor.Plan
---@param job clengine.tensor.Job
---@param axis integer
---@param width integer
---@return number
local function cost(plan, job, axis, width)
  local size, is_reduced = plan.sizes[axis], job.is_reduced[axis]
  local vector, tail = #plan.steps + 0.0, 0
  for _, access in ipairs(plan.accesses) do
    local stride, share = access[axis], access.is_store and not job.is_running and 1 / job.length or 1
    if stride ~= 0 and (access.storage or access.is_store) then
      local is_whole = stride == 1 or is_worth_copying(access, job.dims.count)
      vector, tail = vector + share * (is_whole and 1 or 2 * width), tail + share * (16 + size % width)
    end
  end
  local fold = is_reduced and 2 * width * size / job.length or 0
  return (shapes.pieces(size, width) * vector + (size % width > 0 and tail or 0) + fold) / size
end

---@param plan clengine.tensor.Plan
---@param job clengine.tensor.Job
---@param axes integer[]
---@param width integer
---@return integer
local function choose_lane(plan, job, axes, width)
  local best, least = nil, math.huge
  for _, axis in ipairs(axes) do
    if not (job.is_running and job.is_reduced[axis]) then
      local price = #axes > 1 and cost(plan, job, axis, width) or 0
      if price <= least then
        best, least = axis, price
      end
    end
  end
  if best then return best end
  best = #plan.sizes + 1
  plan.sizes[best] = 1
  for _, access in ipairs(plan.accesses) do
    access[best] = 0
  end
  return best
end

--- Cuts the longest reduced axis. A GPU prefers the lane axis, so that neighbours read neighbours.
---@param self clengine.tensor.Loops
---@param sizes integer[]
---@param length integer of the whole reduction
---@param width integer
local function cut_reduction(self, sizes, length, width)
  local lanes = self.is_lane_reduced and width or 1
  local is_spread = width == 1 and self.is_lane_reduced and sizes[self.lane] >= 4 * GPU_LANES
  if length // lanes <= MOST_IN_A_ROW and not is_spread then return end
  local cut, steps = self.lane, self.is_lane_reduced and sizes[self.lane] // width or 0
  for _, axis in ipairs(self.reduced) do
    if sizes[axis] > steps and not is_spread then
      cut, steps = axis, sizes[axis]
    end
  end
  local wanted = shapes.pieces(length // lanes, width > 1 and CPU_PART or GPU_PART)
  local unit = cut == self.lane and width or 1
  self.cut, self.part_length =
    cut, shapes.pieces(steps, is_spread and math.max(wanted, GPU_LANES) or wanted) * unit
  self.parts = shapes.pieces(sizes[cut], self.part_length)
end

--- Gives each of a CPU's work-items some rows, or a piece of one.
---@param self clengine.tensor.Loops
---@param plan clengine.tensor.Plan
---@param device clengine.tensor.Device
---@param count integer of the job's elements
local function share_out(self, plan, device, count)
  local wanted = math.max(math.min(device.units * ITEMS_PER_UNIT, count // (LEAST_WORK // #plan.steps)), 1)
  if plan.has_row_totals then
    self.span = plan.sizes[self.lane]
  elseif not self.is_lane_reduced then
    local size, is_strided = plan.sizes[self.lane], false
    for _, access in ipairs(plan.accesses) do
      is_strided = is_strided or math.abs(access[self.lane]) > 1
    end
    local span = is_strided and self.rows > 1 and TILE
      or shapes.pieces(size, shapes.pieces(wanted, self.rows))
    self.span = span + -span % self.width
    self.pieces = shapes.pieces(size, self.span)
  end
  self.rows_each = shapes.pieces(self.rows, shapes.pieces(wanted, self.pieces))
  self.items = self.pieces * shapes.pieces(self.rows, self.rows_each)
end

---@param plan clengine.tensor.Plan
---@param job clengine.tensor.Job
---@param device clengine.tensor.Device
---@return clengine.tensor.Loops
function loops.new(plan, job, device)
  local is_reduced, sizes, width = job.is_reduced, plan.sizes, device.width
  local axes = join(plan, is_reduced)
  local lane = plan.has_row_totals and #sizes
    or choose_lane(plan, job, axes, width > 1 and width or GPU_LANES)
  if width > 1 and sizes[lane] >= LONG_ROW and #plan.steps <= FEW_STEPS then
    width = math.min(2 * width, 16)
  end
  ---@type clengine.tensor.Loops
  local self = {
    width = width,
    lane = lane,
    kept = {},
    reduced = {},
    is_lane_reduced = is_reduced[lane] or false,
    parts = 1,
    part_length = 0,
    rows = 1,
    rows_each = 1,
    span = 1,
    pieces = 1,
    items = 1,
  }
  for _, axis in ipairs(axes) do
    if axis ~= lane then
      table.insert(is_reduced[axis] and self.reduced or self.kept, axis)
      if not is_reduced[axis] then self.rows = self.rows * sizes[axis] end
    end
  end
  for _, access in ipairs(job.dims.count >= LEAST_FOR_COPY and plan.accesses or {}) do
    local stride = access[lane]
    if stride ~= 0 and stride ~= 1 and is_worth_copying(access, job.dims.count) then
      self.misordered = access
    end
  end
  if job.reduction and not job.is_running then cut_reduction(self, sizes, job.length, width) end
  self.rows = self.rows * self.parts
  if width > 1 then
    share_out(self, plan, device, job.dims.count)
  else
    self.rows = self.rows * (self.is_lane_reduced and 1 or sizes[lane])
    self.items = self.rows
  end
  return self
end

return loops
