--- Sorting along an axis. Short rows go through a sorting network. Long ones take one stable sort of all elements,
--- and then one by their rows.
local algorithms = require "clengine.algorithms"
local create = require "clengine.tensor.create"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local sorts = require "clengine.algorithms.sort"
local types = require "clengine.tensor.types"

---@class clengine.Tensor
local Tensor = object.methods
local named = types.named

---@param rows clengine.Tensor
---@param descending boolean?
---@param gives_positions boolean
---@return clengine.Tensor
local function sort_short_rows(rows, descending, gives_positions)
  local shape, keys = rows.dims, object.contiguous(rows)
  if keys.storage.count > shape.count then keys = object.computed(rows.device, object.value(keys)) end
  local results = devices.allocate(rows.device, gives_positions and named.long or rows.element, shape.count)
  local wanted = { descending = descending, positions = gives_positions }
  sorts.rows(keys.storage.buffer, shape[#shape], results.buffer, wanted)
  return object.over(results, shape)
end

---@param rows clengine.Tensor
---@param descending boolean?
---@param gives_positions boolean
---@return clengine.Tensor
local function sort_long_rows(rows, descending, gives_positions)
  local device, shape, options = rows.device, rows.dims, { descending = descending }
  local count, length, keys = shape.count, shape[#shape], object.computed(device, object.value(rows))
  if count == length and not gives_positions then
    algorithms.sort(keys.storage.buffer, options)
    return keys
  end
  local index = count < named.int.most and named.int or named.long
  local places = object.computed(device, graph.range(index, shape, 0, shape.strides))
  algorithms.sort_by_key(keys.storage.buffer, places.storage.buffer, options)
  if count > length then
    local row_numbers = object.stored(places // length)
    algorithms.sort_by_key(row_numbers.storage.buffer, (gives_positions and places or keys).storage.buffer)
  end
  return gives_positions and (places % math.max(length, 1)):cast "long" + 1 or keys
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
  local descending = sorts.OPTIONS:check(call, options).descending
  axis = dims.check_axis(call, self.dims, axis or -1)
  object.check_real(call, self)
  local order = dims.check_axes(call, self.dims, nil)
  order[axis], order[#order] = #order, axis
  local rows = self:transpose(order)
  -- The sort would put -0 before +0, which are equal and so must keep their order.
  if gives_positions and self.element.kind == "floating" then rows = rows + 0 end
  local is_short = self.dims.count > 0 and self.dims[axis] > 1 and self.dims[axis] <= sorts.LONGEST_ROW
  return (is_short and sort_short_rows or sort_long_rows)(rows, descending, gives_positions):transpose(order)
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
  local flags = object.stored(self:cast "bool")
  local positions = object.stored(create.range(self.context, self.dims.count))
  return create.view(algorithms.compact(positions.storage.buffer, flags.storage.buffer))
end
