--- Sorting along an axis: one stable sort of all elements, and then one by their rows.
local algorithms = require "clengine.algorithms"
local dims = require "clengine.tensor.dims"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local types = require "clengine.tensor.types"

---@class clengine.Tensor
local Tensor = object.methods

---@param self clengine.Tensor
---@return clengine.Tensor copy
---@return clengine.Buffer
local function copy_of(self)
  local copy = object.computed(self.device, object.value(self))
  return copy, copy.storage.buffer
end

---@param call string
---@param self clengine.Tensor
---@param axis any
---@param options any
---@param gives_positions boolean
---@return clengine.Tensor
local function sort(call, self, axis, options, gives_positions)
  object.check(call, self)
  if type(axis) == "table" and options == nil then
    axis, options = nil, axis
  end
  options = errors.check_options(call, options, { "descending" })
  axis = dims.check_axis(call, self.dims, axis or -1)
  object.check_real(call, self)
  local count, length = self.dims.count, self.dims[axis]
  local order = dims.check_axes(call, self.dims, nil)
  order[axis], order[#order] = #order, axis
  local rows = self:transpose(order)
  -- The sort would put -0 before +0, which are equal and so must keep their order.
  local keys, key_buffer = copy_of(gives_positions and self.element.kind == "floating" and rows + 0 or rows)
  if count == length and not gives_positions then
    algorithms.sort(key_buffer, options)
    return keys:transpose(order)
  end
  local index = count < types.named.int.most and types.named.int or types.named.long
  local places = object.computed(self.device, graph.range(index, keys.dims, 0, keys.dims.strides))
  algorithms.sort_by_key(key_buffer, places.storage.buffer, options)
  if count > length then
    local row_numbers = object.stored(places // length)
    algorithms.sort_by_key(row_numbers.storage.buffer, (gives_positions and places or keys).storage.buffer)
  end
  return (gives_positions and (places % math.max(length, 1)):cast "long" + 1 or keys):transpose(order)
end

--- A sorted copy, with NaNs last.
---@param axis integer? the last by default
---@param options { descending: boolean? }?
---@return clengine.Tensor
function Tensor:sort(axis, options)
  return sort("tensor:sort", self, axis, options, false)
end

--- The positions that would sort an axis. Equal elements keep their order.
---@param axis integer? the last by default
---@param options { descending: boolean? }?
---@return clengine.Tensor
function Tensor:argsort(axis, options)
  return sort("tensor:argsort", self, axis, options, true)
end

--- The positions, among all elements in order, of those that are true or not zero. It waits for their number.
---@return clengine.Tensor
function Tensor:nonzero()
  object.check("tensor:nonzero", self)
  local is_zero = self:reshape(-1):eq(0)
  return is_zero:argsort():slice(1, 1, is_zero.count - is_zero:sum():item())
end
