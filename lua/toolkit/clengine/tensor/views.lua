--- Views, which share a tensor's elements, and writing through them.
local create = require "clengine.tensor.create"
local dims = require "clengine.tensor.dims"
local elementwise = require "clengine.tensor.elementwise"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local run = require "clengine.tensor.run"

local views = {}

---@class clengine.Tensor
local Tensor = object.methods

local FIRST = { start = 0, step = 0 }

---@param axis integer
---@return clengine.tensor.Along
local function along(axis)
  return { axis = axis, start = 0, step = 1 }
end

--- Positions from 0 along one axis. With no length it is one position, and the axis goes.
---@param self clengine.Tensor
---@param axis integer
---@param start integer
---@param length integer?
---@param step integer?
---@return clengine.Tensor
function views.part(self, axis, start, length, step)
  local axes = {}
  for other = 1, #self.dims do
    axes[other] = along(other > axis and not length and other - 1 or other)
  end
  axes[axis] = { axis = length and axis, start = length == 0 and 0 or start, step = step or 1 }
  return object.view(self, dims.with(self.dims, axis, length), axes)
end

--- The same elements in a shape that the tensor broadcasts to. Nothing may be written through it.
---@param self clengine.Tensor
---@param shape clengine.tensor.Dims
---@return clengine.Tensor
function views.stretched(self, shape)
  local axes = {}
  for axis, length in ipairs(self.dims) do
    axes[axis] = length == 1 and FIRST or along(axis + #shape - #self.dims)
  end
  return object.view(self, shape, axes)
end

--- How a shape's axes lie in another that differs only in axes of length 1, if it does.
---@param from clengine.tensor.Dims
---@param to clengine.tensor.Dims
---@return clengine.tensor.Along[]?
local function match_axes(from, to)
  local axes, matched = {}, 0
  for axis, length in ipairs(from) do
    while length ~= 1 do
      matched = matched + 1
      if to[matched] == length then break end
      if to[matched] ~= 1 then return nil end
    end
    axes[axis] = length == 1 and FIRST or along(matched)
  end
  return axes
end

--- The same elements in another shape, of which one length may be -1. It is a view, unless the elements are out of
--- order in memory.
---@param shape integer[]|integer
---@param extra nil
---@return clengine.Tensor
function Tensor:reshape(shape, extra)
  local call = "tensor:reshape"
  object.check(call, self)
  errors.expect(extra == nil, call, "one list, as in t:reshape { 2, 3 }", shape)
  local wanted = dims.check(call, shape, self.dims.count)
  if wanted.count ~= self.dims.count then
    local asked = type(shape) == "table" and "{" .. table.concat(shape, ", ") .. "}" or wanted.text
    errors.raise(
      "%s: the shape %s has %d elements, which do not fill %s",
      call,
      self.dims.text,
      self.dims.count,
      asked
    )
  end
  local axes = wanted.count > 0 and match_axes(self.dims, wanted)
  if axes then return object.view(self, wanted, axes) end
  local whole = object.contiguous(object.readable(self))
  return object.over(whole.storage --[[@as clengine.tensor.Storage]], wanted, whole.offset)
end

--- A view whose axes are those listed, by default all in reverse.
---@param order integer[]?
---@return clengine.Tensor
function Tensor:transpose(order)
  local call = "tensor:transpose"
  object.check(call, self)
  local rank, axes, lengths = #self.dims, {}, {}
  local sources = dims.check_axes(call, self.dims, order)
  if #sources ~= rank then
    errors.raise(
      "%s: the shape %s needs a list of all its %d axes, got %d",
      call,
      self.dims.text,
      rank,
      #sources
    )
  end
  for axis = 1, rank do
    local source = sources[order and axis or rank + 1 - axis]
    axes[source], lengths[axis] = along(axis), self.dims[source]
  end
  return object.view(self, dims.of(lengths), axes)
end

---@param call string
---@param self clengine.Tensor
---@param axis integer
---@param position integer
local function refuse_position(call, self, axis, position)
  local hint = position == 0 and "; positions count from 1" or ""
  errors.raise("%s: axis %d of the shape %s has no position %d%s", call, axis, self.dims.text, position, hint)
end

--- A view of some positions along an axis, with `last` included. A negative position counts from the end.
---@param axis integer
---@param first integer? by default the first, or with a negative step the last
---@param last integer? by default the other end
---@param step integer?
---@return clengine.Tensor
function Tensor:slice(axis, first, last, step)
  local call = "tensor:slice"
  object.check(call, self)
  axis, step = dims.check_axis(call, self.dims, axis), dims.check_whole(call, "the step", step or 1)
  errors.expect(step ~= 0, call, "a step other than 0", step)
  local size, ends = self.dims[axis], {}
  local given = { first or (step > 0 and 1 or size), last or (step > 0 and size or 1) }
  for index, position in ipairs(given) do
    given[index] = dims.check_whole(call, "a position", position)
    ends[index] = given[index] < 0 and given[index] + size + 1 or given[index]
  end
  local length = math.max((ends[2] - ends[1]) // step + 1, 0)
  -- An empty slice may end just outside, as 1 to 0 does.
  local margin = length == 0 and 1 or 0
  for index, position in ipairs(ends) do
    if position < 1 - margin or position > size + margin then
      refuse_position(call, self, axis, given[index])
    end
  end
  return views.part(self, axis, ends[1] - 1, length, length > 1 and step or 1)
end

--- The view at one position of the first axis.
---@param self clengine.Tensor
---@param position number
---@return clengine.Tensor
function views.row(self, position)
  local call = "tensor[]"
  local size = self.dims[dims.check_axis(call, self.dims, 1)]
  position = dims.check_whole(call, "a position", position)
  if position == 0 or position > size or position < -size then refuse_position(call, self, 1, position) end
  return views.part(self, 1, position < 0 and position + size or position - 1)
end

--- Writes a value into the tensor's elements, as its type. The value may be made from those same elements.
---@param value clengine.tensor.Operand|table
---@return clengine.Tensor self
function Tensor:assign(value)
  local call = "tensor:assign"
  object.check(call, self)
  local shape = self.dims
  if type(value) == "table" and not getmetatable(value) then
    value = create.from_list(call, self.device, value, self.element)
  end
  if object.is_tensor(value) then ---@cast value clengine.Tensor
    for axis, length in ipairs(value.dims) do
      if length ~= 1 and length ~= shape[axis - #value.dims + #shape] then
        errors.raise(
          "%s: a value of shape %s does not broadcast to the shape %s",
          call,
          value.dims.text,
          shape.text
        )
      end
    end
  end
  local node = elementwise.operand(call, value, self)
  local storage = object.stored(self).storage --[[@as clengine.tensor.Storage]]
  if storage.is_shared and storage.buffer.access == "read" then
    errors.raise("%s: the tensor's buffer is read-only", call)
  end
  if shape.count == 0 then return self end
  local target = { storage = storage, offset = self.offset, strides = self.strides, type = self.element }
  graph.prepare_write(shape, target)
  run.map(self.device, shape, { node }, { target })
  return self
end

return views
