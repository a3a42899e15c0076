--- Flattens expressions into the steps of one kernel.
---
--- Views, rolls and concatenations compute nothing. They change the map from the kernel's loop counters to a node's
--- positions, and the loads at the leaves turn that map into an offset and a stride for each loop. A roll or a
--- concatenation also splits its loop at a bound, on each side of which every access is regular.
local plan = {}

--- A node's position along one axis: start + step * (the counter of `axis`, less what rolls have wrapped).
---@class clengine.tensor.Position
---@field axis integer? nil for a constant
---@field start integer
---@field step integer
---@field wrap integer? the split of the innermost roll

--- Positions from the last axis to the first, so that broadcasting needs no new map.
---@class clengine.tensor.Map
---@field [integer] clengine.tensor.Position
---@field guard clengine.tensor.Guard? the part of a concatenation that this is in

---@class clengine.tensor.Guard
---@field split integer
---@field is_past boolean
---@field outer clengine.tensor.Guard?

---@class clengine.tensor.Split
---@field axis integer
---@field wrap integer?
---@field bound integer
---@field length integer? that a roll goes back by from the bound on

--- One value of the kernel. Its list has the numbers of its operands.
---@class clengine.tensor.Step
---@field [integer] integer
---@field op string|clengine.tensor.Operation
---@field type clengine.tensor.Type
---@field node clengine.tensor.Node
---@field access clengine.tensor.Access?
---@field split integer? of a concatenation

--- Where a load or a store is. Its list has a stride for each loop.
---@class clengine.tensor.Access
---@field [integer] integer
---@field storage clengine.tensor.Storage|false false for a range, whose value is the offset itself
---@field offset integer
---@field wraps table<integer, integer>? by axis
---@field guard clengine.tensor.Guard?
---@field pick integer? the stride of the axis that an index is given for
---@field node clengine.tensor.Node? the load, if it could be copied into another order
---@field map clengine.tensor.Map?
---@field is_store boolean?

---@class clengine.tensor.Plan
---@field sizes integer[] of the loops
---@field steps clengine.tensor.Step[]
---@field accesses clengine.tensor.Access[]
---@field splits clengine.tensor.Split[]
---@field results integer[] the steps whose values the job wants
---@field rows clengine.tensor.Dims? the shape whose rows' totals the kernel can take itself
---@field most_repeated integer the most elements of a node that is stored first
---@field has_row_totals boolean?
---@field needs clengine.tensor.Node? what must be evaluated first; the plan is then unfinished

--- A node that a job this large repeats so often is stored first. One that is constant along a row needs no storing,
--- since the kernel computes it outside that loop.
local LEAST_FOR_STORING, LEAST_REPEATS = 1 << 20, 32

local ORIGIN = { start = 0, step = 0 }

---@param shape clengine.tensor.Dims
---@return clengine.tensor.Map
local function identity(shape)
  if shape.identity then return shape.identity end
  local map = {}
  for axis, length in ipairs(shape) do
    map[#shape + 1 - axis] = length > 1 and { axis = axis, start = 0, step = 1 } or ORIGIN
  end
  shape.identity = map
  return map
end

---@param self clengine.tensor.Plan
---@param layout clengine.tensor.Layout
---@param shape integer[]
---@param map clengine.tensor.Map
---@return clengine.tensor.Access
local function add_access(self, layout, shape, map)
  local offset, strides, beyond = layout.offset, layout.strides, #shape + 1
  local access = { 0, 0, storage = layout.storage or false, offset = 0, guard = map.guard }
  for axis = 3, #self.sizes do
    access[axis] = 0
  end
  for axis = 1, beyond - 1 do
    if shape[axis] > 1 then
      local position, stride = map[beyond - axis], strides[axis]
      offset = offset + stride * position.start
      if position.axis then access[position.axis] = stride * position.step end
      if position.wrap then
        access.wraps = access.wraps or {}
        access.wraps[position.axis] = position.wrap
      end
    end
  end
  access.offset, self.accesses[#self.accesses + 1] = offset, access
  return access
end

---@param map clengine.tensor.Map
---@param from_last integer
---@param position clengine.tensor.Position
---@param guard clengine.tensor.Guard?
---@return clengine.tensor.Map
local function replace(map, from_last, position, guard)
  local changed = table.move(map, 1, #map, 1, { guard = guard or map.guard })
  changed[from_last] = position
  return changed
end

---@param position clengine.tensor.Position
---@param by integer
---@param wrap integer?
---@return clengine.tensor.Position
local function moved(position, by, wrap)
  return {
    axis = position.axis,
    start = position.start + by,
    step = position.step,
    wrap = wrap or position.wrap,
  }
end

--- Splits a position's loop where it reaches a bound.
---@param self clengine.tensor.Plan
---@param position clengine.tensor.Position
---@param bound integer
---@param length integer?
---@return integer
local function add_split(self, position, bound, length)
  local splits = self.splits
  bound = bound - position.start
  splits[#splits + 1] = { axis = position.axis, wrap = position.wrap, bound = bound, length = length }
  return #splits
end

---@param self clengine.tensor.Plan
---@param step clengine.tensor.Step
---@return integer
local function add_step(self, step)
  local number = #self.steps + 1
  self.steps[number] = step
  return number
end

---@type fun(self: clengine.tensor.Plan, node: clengine.tensor.Node, map: clengine.tensor.Map, seen: table): integer
local visit

--- How to plan each kind of node that is no element-wise operation.
---@type table<any, fun(self: clengine.tensor.Plan, node: clengine.tensor.Node, map: clengine.tensor.Map, seen: table): integer>
local planners = {}

function planners.constant(self, node)
  return add_step(self, { op = "constant", type = node.type, node = node })
end

function planners.load(self, node, map)
  local access = add_access(self, node --[[@as any]], node.dims, map)
  access.node, access.map = node, map
  return add_step(self, { op = node.op, type = node.type, node = node, access = access })
end
planners.range = planners.load

function planners.take(self, node, map)
  local index, source = node[1], node[2]
  local after = #source.dims - node.axis
  local index_map = table.move(map, after + 1, after + #index.dims, 1, { guard = map.guard })
  local source_map = table.move(map, 1, after, 1, { guard = map.guard })
  source_map[after + 1] = ORIGIN
  table.move(map, after + #index.dims + 1, #node.dims, after + 2, source_map)
  local chosen = visit(self, index, index_map, {})
  local access = add_access(self, source --[[@as any]], source.dims, source_map)
  access.pick = source.strides[node.axis]
  access.offset = access.offset - access.pick
  return add_step(self, { chosen, op = "load", type = node.type, node = node, access = access })
end

function planners.view(self, node, map)
  local axes, shape, inner = node.axes, node.dims, { guard = map.guard }
  for axis, along in ipairs(axes or {}) do
    local outer = along.axis and shape[along.axis] > 1 and map[#shape + 1 - along.axis] or ORIGIN
    inner[#axes + 1 - axis] = {
      axis = outer.axis,
      start = along.start + along.step * outer.start,
      step = along.step * outer.step,
      wrap = outer.wrap,
    }
  end
  return visit(self, node[1], inner, {})
end

function planners.roll(self, node, map)
  local from_last, length = #node.dims + 1 - node.axis, node.dims[node.axis]
  local position = moved(map[from_last], length - node.shift)
  if not position.axis then
    position.start = position.start % length
  elseif position.step == 1 then
    position.wrap = add_split(self, position, length, length)
  else
    self.needs = self.needs or node
  end
  return visit(self, node[1], replace(map, from_last, position), {})
end

function planners.concatenate(self, node, map, seen)
  local from_last, bound = #node.dims + 1 - node.axis, node[1].dims[node.axis]
  local position = map[from_last]
  if not position.axis then
    if position.start < bound then return visit(self, node[1], map, seen) end
    return visit(self, node[2], replace(map, from_last, moved(position, -bound)), {})
  end
  if position.step ~= 1 then self.needs = self.needs or node end
  local split = add_split(self, position, bound)
  local before = replace(map, from_last, position, { split = split, is_past = false, outer = map.guard })
  local after =
    replace(map, from_last, moved(position, -bound), { split = split, is_past = true, outer = map.guard })
  local first, second = visit(self, node[1], before, {}), visit(self, node[2], after, {})
  return add_step(self, { first, second, op = "concatenate", type = node.type, node = node, split = split })
end

---@param self clengine.tensor.Plan
function planners.row_total(self, node, map, seen)
  if not (self.rows == node[1].dims and map == self.rows.identity) then self.needs = self.needs or node end
  self.has_row_totals = true
  local terms = self.needs and 0 or visit(self, node[1], map, seen)
  return add_step(self, { terms, op = "row_total", type = node.type, node = node })
end

function visit(self, node, map, seen)
  local number = seen[node]
  if number then return number end
  local planner = planners[node.op]
  if planner then
    number = planner(self, node, map, seen)
  else
    local shape = node.dims
    if shape.count <= self.most_repeated and (shape[#shape] or 1) > 1 and not map.guard then
      self.needs = self.needs or node
    end
    local first = visit(self, node[1], map, seen)
    local second = node[2] and visit(self, node[2], map, seen)
    local third = node[3] and visit(self, node[3], map, seen)
    number = add_step(self, { first, second, third, op = node.op, type = node.type, node = node })
  end
  seen[node] = number
  return number
end

--- Plans a job's nodes, and its stores. The stores come first among the accesses.
---@param job clengine.tensor.Job
---@return clengine.tensor.Plan
function plan.new(job)
  local shape = job.dims
  local self = { sizes = { table.unpack(shape) }, steps = {}, accesses = {}, splits = {}, results = {} }
  local map, seen = identity(shape), {}
  self.most_repeated = shape.count >= LEAST_FOR_STORING and shape.count // LEAST_REPEATS or 0
  self.rows = not job.reduction and shape or nil
  for _, target in ipairs(job.targets) do
    add_access(self, target, shape, map).is_store = true
  end
  for index, node in ipairs(job.nodes) do
    self.results[index] = visit(self, node, map, seen)
  end
  return self
end

return plan
