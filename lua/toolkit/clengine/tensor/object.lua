--- A tensor: a name for some elements, which are stored, or still to be computed, or a view of such a tensor.
local dims = require "clengine.tensor.dims"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local run = require "clengine.tensor.run"

local object = {}

--- It has a storage, or a node, or a parent and axes. Its fields' names keep clear of those that scripts use.
---@class clengine.Tensor
---@field shape integer[] a new list each time
---@field type string
---@field count integer of its elements
---@field context clengine.Context
---@field device clengine.tensor.Device
---@field element clengine.tensor.Type
---@field dims clengine.tensor.Dims
---@field storage clengine.tensor.Storage|false
---@field offset integer
---@field strides integer[]
---@field node clengine.tensor.Node|false
---@field viewed { parent: clengine.Tensor, axes: clengine.tensor.Along[]}|false
---@field [integer] any
---@operator add(any): clengine.Tensor
---@operator sub(any): clengine.Tensor
---@operator mul(any): clengine.Tensor
---@operator div(any): clengine.Tensor
---@operator idiv(any): clengine.Tensor
---@operator mod(any): clengine.Tensor
---@operator pow(any): clengine.Tensor
---@operator band(any): clengine.Tensor
---@operator bor(any): clengine.Tensor
---@operator bxor(any): clengine.Tensor
---@operator unm: clengine.Tensor
---@operator bnot: clengine.Tensor
local Tensor = {}
object.methods = Tensor

local metatable = { __name = "tensor" }
object.metatable = metatable

--- A stored tensor's latest load, for as long as an expression has it.
---@type table<clengine.Tensor, clengine.tensor.Node>
local loads = setmetatable({}, { __mode = "kv" })

---@param value any
---@return boolean
function object.is_tensor(value)
  return getmetatable(value) == metatable
end

--- Raises unless a method was called on a tensor.
---@param call string
---@param self any
function object.check(call, self)
  if getmetatable(self) ~= metatable then errors.check_receiver(false, call, "a tensor", self) end
end

--- Raises for complex numbers, which have no order.
---@param call string
---@param self clengine.Tensor
function object.check_real(call, self)
  if self.element.kind == "complex" then
    errors.raise("%s: not defined for %s; take :real() or :abs()", call, self.type)
  end
end

--- Raises if a method got an argument after its last.
---@param call string
---@param extra any
function object.check_end(call, extra)
  if extra ~= nil then errors.raise("%s: one argument too many: %s", call, errors.describe(extra)) end
end

--- Raises unless a value is a tensor in the same context as another.
---@param call string
---@param value any
---@param other clengine.Tensor
function object.check_beside(call, value, other)
  errors.expect(getmetatable(value) == metatable, call, "a tensor", value)
  if value.device ~= other.device then
    errors.raise("%s: the tensors are in different contexts; move one with tensor.new(ctx, t)", call)
  end
end

---@param device clengine.tensor.Device
---@param element clengine.tensor.Type
---@param shape clengine.tensor.Dims
---@param node clengine.tensor.Node|false
---@return clengine.Tensor
local function new(device, element, shape, node)
  -- stylua: ignore
  return setmetatable({
    device = device, element = element, dims = shape, node = node, storage = false, offset = 0, strides = shape.strides, viewed = false,
  }, metatable)
end

--- The tensor of a new node.
---@param device clengine.tensor.Device
---@param node clengine.tensor.Node
---@return clengine.Tensor
function object.lazy(device, node)
  graph.limit(device, node)
  return new(device, node.type, node.dims, node)
end

--- A tensor over a storage, by default all of it in order.
---@param storage clengine.tensor.Storage
---@param shape clengine.tensor.Dims
---@param offset integer?
---@param strides integer[]?
---@return clengine.Tensor
function object.over(storage, shape, offset, strides)
  local self = new(storage.device, storage.type, shape, false)
  self.storage, self.offset, self.strides = storage, offset or 0, strides or shape.strides
  return self
end

--- Whether a tensor is stored by now. One that has become so since its last use learns where.
---@param self clengine.Tensor
---@return boolean
local function settle(self)
  if self.storage then return true end
  local node, view = self.node, self.viewed
  if node and node.home then
    self.storage, self.node, node.home, loads[self] = node.home, false, nil, node
  elseif view and settle(view.parent) then
    local parent, strides = view.parent, {}
    for axis = 1, #self.dims do
      strides[axis] = 0
    end
    self.storage, self.offset, self.strides, self.viewed = parent.storage, parent.offset, strides, false
    for axis, along in ipairs(view.axes) do
      self.offset = self.offset + along.start * parent.strides[axis]
      if along.axis then strides[along.axis] = along.step * parent.strides[axis] end
    end
  end
  return self.storage ~= false
end

--- A view, which shares its parent's elements.
---@param parent clengine.Tensor
---@param shape clengine.tensor.Dims
---@param axes clengine.tensor.Along[]
---@return clengine.Tensor
function object.view(parent, shape, axes)
  local self = new(parent.device, parent.element, shape, false)
  self.viewed = { parent = parent, axes = axes }
  settle(self)
  return self
end

--- A tensor's present value, to be an operand.
---@param self clengine.Tensor
---@param shifts boolean? whether the operation moves its elements
---@return clengine.tensor.Node
function object.value(self, shifts)
  if self.storage or settle(self) then
    local node = loads[self]
    if node and node.storage == self.storage then return node end
    node = graph.load(self.dims, self --[[@as clengine.tensor.Layout]])
    loads[self] = node
    return node
  end
  local node, view = self.node, self.viewed
  if node then
    graph.use(self.device, node, shifts)
    return node
  end ---@cast view -false
  node = graph.node("view", self.element, self.dims, object.value(view.parent, true))
  node.axes = view.axes
  return node
end

--- The node that must be evaluated for a tensor to be stored.
---@param self clengine.Tensor
---@return clengine.tensor.Node|false
local function pending(self)
  while not settle(self) and self.viewed do
    self = self.viewed.parent
  end
  return self.node
end

--- Queues the work that some tensors still need: one kernel for those of each shape.
---@param tensors clengine.Tensor[]
function object.evaluate(tensors)
  local nodes, seen = {}, {}
  for _, self in ipairs(tensors) do
    local node = self.device == tensors[1].device and pending(self)
    if node and not seen[node] then
      nodes[#nodes + 1], seen[node] = node, true
    end
  end
  if nodes[1] then run.evaluate(tensors[1].device, nodes) end
  for _, self in ipairs(tensors) do
    object.stored(self)
  end
end

--- The tensor itself, once it is stored.
---@param self clengine.Tensor
---@return clengine.Tensor
function object.stored(self)
  local node = pending(self)
  if node then run.evaluate(self.device, { node }) end
  settle(self)
  return self
end

--- The tensor itself, stored unless it is a view of a vast expression. It is about to be read piece by piece.
---@param self clengine.Tensor
---@return clengine.Tensor
function object.readable(self)
  local node = pending(self)
  return node and graph.is_worth_storing(node) and object.stored(self) or self
end

--- A new stored tensor with a node's value.
---@param device clengine.tensor.Device
---@param node clengine.tensor.Node
---@return clengine.Tensor
function object.computed(device, node)
  local target = { offset = 0, strides = node.dims.strides, type = node.type }
  run.map(device, node.dims, { node }, { target })
  return object.over(target.storage, node.dims)
end

--- A stored tensor whose elements are in order with no gaps: this one, or a copy.
---@param self clengine.Tensor
---@return clengine.Tensor
function object.contiguous(self)
  if (settle(self) or self.node) and dims.is_contiguous(self.dims, self.strides) then
    return object.stored(self)
  end
  return object.computed(self.device, object.value(self))
end

return object
