--- New tensors from the elements of others: rolled, joined, padded, or taken by position.
local create = require "clengine.tensor.create"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local elementwise = require "clengine.tensor.elementwise"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local operations = require "clengine.tensor.operations"
local types = require "clengine.tensor.types"
local views = require "clengine.tensor.views"

local arrange = {}

---@class clengine.Tensor
local Tensor = object.methods

--- A fused kernel computes every part of a concatenation for each element, so more parts are written one by one.
local MOST_FUSED_PARTS = 4
arrange.PAD_MODES = { "constant", "edge", "reflect", "symmetric", "wrap" }

--- Moves elements along an axis; those that leave at one end come in at the other.
---@param shift integer
---@param axis integer? by default over all elements in order
---@return clengine.Tensor
function Tensor:roll(shift, axis)
  local call = "tensor:roll"
  object.check(call, self)
  shift = dims.check_whole(call, "the shift", shift)
  if axis == nil and #self.dims ~= 1 then return self:reshape(-1):roll(shift, 1):reshape(self.dims) end
  axis = dims.check_axis(call, self.dims, axis or 1)
  if self.dims[axis] < 2 then return self:copy() end
  local node = graph.node("roll", self.element, self.dims, object.value(self, true))
  node.axis, node.shift = axis, shift % self.dims[axis]
  return object.lazy(self.device, node)
end

---@param parts clengine.Tensor[] none empty along the axis
---@param axis integer
---@param element clengine.tensor.Type
---@return clengine.Tensor
local function fuse(parts, axis, element)
  local node
  for _, part in ipairs(parts) do
    local value = graph.cast(object.value(part, true), element)
    if node then
      local shape = dims.with(part.dims, axis, node.dims[axis] + part.dims[axis])
      value = graph.node("concatenate", element, shape, node, value)
      value.axis = axis
    end
    node = value
  end
  if #parts == 1 then node = graph.node(operations.named.copy, element, node.dims, node) end
  return object.lazy(parts[1].device, node)
end

---@param call string
---@param list any
local function check_list(call, list)
  errors.expect(type(list) == "table" and not getmetatable(list) and list[1], call, "a list of tensors", list)
  for _, part in ipairs(list) do
    object.check_beside(call, part, list[1])
  end
end

--- Joins tensors along an axis, in which alone their shapes may differ.
---@param list clengine.Tensor[]
---@param axis integer? 1 by default
---@return clengine.Tensor
function arrange.concatenate(list, axis)
  local call = "tensor.concatenate"
  check_list(call, list)
  local first = list[1]
  axis = dims.check_axis(call, first.dims, axis or 1)
  local element, length, parts = first.element, 0, {}
  for _, part in ipairs(list) do
    if #part.dims ~= #first.dims or dims.with(part.dims, axis) ~= dims.with(first.dims, axis) then
      errors.raise(
        "%s: the shapes %s and %s differ outside axis %d",
        call,
        first.dims.text,
        part.dims.text,
        axis
      )
    end
    element, length = element.promoted[part.element], length + part.dims[axis]
    parts[#parts + 1] = part.dims.count > 0 and part or nil
  end
  element = first.device.narrowed[element] or element
  if parts[1] and #parts <= MOST_FUSED_PARTS then return fuse(parts, axis, element) end
  local shape, filled = dims.with(first.dims, axis, length), 0
  local whole = object.over(devices.allocate(first.device, element, shape.count), shape)
  for _, part in ipairs(parts) do
    views.part(whole, axis, filled, part.dims[axis]):assign(part)
    filled = filled + part.dims[axis]
  end
  return whole
end

--- Joins tensors of one shape along a new axis.
---@param list clengine.Tensor[]
---@param axis integer? 1 by default
---@return clengine.Tensor
function arrange.stack(list, axis)
  local call = "tensor.stack"
  check_list(call, list)
  local shape, parts = list[1].dims, {}
  local lengths = dims.copy(shape)
  table.insert(lengths, dims.check_axis(call, dims.of { #list, table.unpack(shape) }, axis or 1), 1)
  for index, part in ipairs(list) do
    if part.dims ~= shape then
      errors.raise("%s: the shapes %s and %s differ", call, shape.text, part.dims.text)
    end
    parts[index] = part:reshape(lengths)
  end
  return arrange.concatenate(parts, axis)
end

--- Pads one axis. A mirror or a wrap reaches only as far as the elements do, so a wide margin takes several rounds.
---@param self clengine.Tensor
---@param axis integer
---@param before integer
---@param after integer
---@param mode string
---@param filling clengine.Tensor
---@return clengine.Tensor
local function pad_axis(self, axis, before, after, mode, filling)
  local period = self.dims[axis]
  local skipped = mode == "reflect" and 1 or 0
  while before + after > 0 do
    local size = self.dims[axis]
    local is_flat = mode == "constant" or mode == "edge" or period == 1
    local reach = is_flat and math.maxinteger or (size - skipped) // (period - skipped) * (period - skipped)
    local lengths, sides = { math.min(before, reach), math.min(after, reach) }, {}
    before, after = before - lengths[1], after - lengths[2]
    for side, length in ipairs(lengths) do
      if is_flat then
        local edge = mode == "constant" and filling or views.part(self, axis, side == 1 and 0 or size - 1, 1)
        sides[side] = views.stretched(edge, dims.with(self.dims, axis, length))
      elseif mode == "wrap" then
        sides[side] = views.part(self, axis, side == 1 and reach - length or size - reach, length)
      else
        sides[side] =
          views.part(self, axis, side == 1 and length - 1 + skipped or size - 1 - skipped, length, -1)
      end
    end
    self = arrange.concatenate({ sides[1], self, sides[2] }, axis)
  end
  return self
end

--- Adds margins, as NumPy's pad does.
---@param widths integer|(integer|integer[])[] one for all, or for each axis a width or { before, after }
---@param options { mode: string?, value: number? }? "constant" and 0 by default
---@return clengine.Tensor
function Tensor:pad(widths, options)
  local call = "tensor:pad"
  object.check(call, self)
  options = errors.check_options(call, options, { "mode", "value" })
  local mode, padded = options.mode or "constant", self
  errors.check_choice(call, "mode", mode, arrange.PAD_MODES)
  if type(widths) == "table" and #widths ~= #self.dims then
    errors.raise(
      "%s: the shape %s needs %d widths, each N or { before, after }, got %d",
      call,
      self.dims.text,
      #self.dims,
      #widths
    )
  end
  local value = elementwise.operand(call, options.value or 0, self)
  errors.expect(value.dims == dims.SCALAR, call .. ": value", "a number", options.value)
  local filling = object.lazy(self.device, graph.node(operations.named.copy, self.element, value.dims, value))
  for axis, size in ipairs(self.dims) do
    local width = type(widths) ~= "table" and widths or widths and widths[axis]
    local pair = type(width) == "table" and width or { width, width }
    local before, after =
      dims.check_whole(call, "a width", pair[1]), dims.check_whole(call, "a width", pair[2])
    errors.expect(math.min(before, after) >= 0, call, "widths from 0", math.min(before, after))
    if size == 0 and mode ~= "constant" and before + after > 0 then
      errors.raise(
        "%s: axis %d of the shape %s is empty, so it takes only a constant",
        call,
        axis,
        self.dims.text
      )
    end
    padded = pad_axis(padded, axis, before, after, mode, filling)
  end
  return rawequal(padded, self) and self:copy() or padded
end

--- The same as `take`, for positions that are known to be right.
---@param self clengine.Tensor
---@param positions clengine.Tensor
---@param axis integer
---@return clengine.Tensor
function arrange.gather(self, positions, axis)
  local lengths =
    table.move(positions.dims, 1, #positions.dims, axis, { table.unpack(self.dims, 1, axis - 1) })
  table.move(self.dims, axis + 1, #self.dims, #lengths + 1, lengths)
  local index = graph.cast(object.value(positions), types.named.long)
  local node = graph.node("take", self.element, dims.of(lengths), index, object.value(object.stored(self)))
  node.axis = axis
  return object.lazy(self.device, node)
end

--- Raises unless a tensor's elements are positions from 1 to a size. It waits for them.
---@param call string
---@param positions clengine.Tensor
---@param size integer
---@param place string what has that size
function arrange.check_positions(call, positions, size, place)
  if not positions.element.is_integer then
    local hint = positions.type == "bool" and "; mask:nonzero() gives a mask's" or ""
    errors.raise("%s: positions must be of an integer type, got %s%s", call, positions.type, hint)
  end
  if not (object.stored(positions):lt(1) | positions:gt(size)):any():item() then return end
  local least = positions:min():item()
  local hint = least < 1 and "; positions count from 1" or ""
  errors.raise(
    "%s: %s has no position %d%s",
    call,
    place,
    least < 1 and least or positions:max():item(),
    hint
  )
end

--- The elements at some positions along an axis, which the positions' own axes replace.
---@param positions clengine.Tensor|integer[]
---@param axis integer? by default among all elements in order
---@return clengine.Tensor
function Tensor:take(positions, axis)
  local call = "tensor:take"
  object.check(call, self)
  local source = axis == nil and self:reshape(-1) or self
  axis = dims.check_axis(call, source.dims, axis or 1)
  if not object.is_tensor(positions) then
    positions = create.from_list(call, self.device, positions, types.named.long)
  end
  object.check_beside(call, positions, self)
  arrange.check_positions(
    call,
    positions,
    source.dims[axis],
    ("axis %d of the shape %s"):format(axis, source.dims.text)
  )
  return arrange.gather(source, positions, axis)
end

return arrange
