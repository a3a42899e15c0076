--- Shapes. Equal ones are one table, which nothing changes, so that comparing them costs nothing.
local errors = require "clengine.errors"

local dims = {}

local MAX_AXES, MAX_COUNT = 16, 2.0 ^ 56
dims.MAX_AXES = MAX_AXES

---@class clengine.tensor.Dims
---@field [integer] integer the length of each axis
---@field count integer
---@field strides integer[] with the last axis fastest
---@field text string as messages show it
---@field identity clengine.tensor.Map? kept here for the planner

---@type table<string, clengine.tensor.Dims>
local known = setmetatable({}, { __mode = "v" })

---@param lengths integer[] which become the result, if the shape is new
---@return clengine.tensor.Dims
function dims.of(lengths)
  local text = "{" .. table.concat(lengths, ", ") .. "}"
  local found = known[text]
  if found then return found end
  local strides, count, room = {}, 1, 1.0
  for axis = #lengths, 1, -1 do
    strides[axis], count, room = count, count * lengths[axis], room * math.max(lengths[axis], 1)
  end
  if #lengths > MAX_AXES then errors.raise("tensor: %d axes are over the limit of %d", #lengths, MAX_AXES) end
  if room > MAX_COUNT then errors.raise("tensor: the shape %s has more than 2^56 elements", text) end
  found = lengths --[[@as clengine.tensor.Dims]]
  found.count, found.strides, found.text, known[text] = count, strides, text, found
  return found
end

dims.SCALAR = dims.of {}

---@param shape integer[]
---@return integer[]
function dims.copy(shape)
  return { table.unpack(shape) }
end

--- A shape with one axis of another length, or without that axis.
---@param shape clengine.tensor.Dims
---@param axis integer
---@param length integer?
---@return clengine.tensor.Dims
function dims.with(shape, axis, length)
  local lengths = dims.copy(shape)
  if length then
    lengths[axis] = length
  else
    table.remove(lengths, axis)
  end
  return dims.of(lengths)
end

---@param call string
---@param what string
---@param value any
---@return integer
function dims.check_whole(call, what, value)
  local whole = type(value) == "number" and math.tointeger(value)
  if not whole then errors.expect(false, call, "a whole number for " .. what, value) end
  return whole --[[@as integer]]
end

--- A user's shape: a list of lengths, or one length.
---@param call string
---@param shape any
---@param count integer? of the elements, which lets one length be -1 for what is left
---@return clengine.tensor.Dims
function dims.check(call, shape, count)
  if type(shape) == "number" then shape = { shape } end
  local is_list = type(shape) == "table"
    and not getmetatable(shape)
    and (#shape > 0 or not next(shape) or shape == dims.SCALAR)
  errors.expect(is_list, call, "a shape such as { 2, 3 }", shape)
  local lengths, open, product = {}, nil, 1
  for axis = 1, #shape do
    local length = dims.check_whole(call, "each length", shape[axis])
    if length == -1 and count and not open then
      open, length = axis, 1
    end
    errors.expect(length >= 0, call, "lengths from 0", length)
    lengths[axis], product = length, product * length
  end
  if open then lengths[open] = product > 0 and count // product or 0 end
  return dims.of(lengths)
end

--- An axis from 1, or from -1 for the last.
---@param call string
---@param shape clengine.tensor.Dims
---@param axis any
---@return integer
function dims.check_axis(call, shape, axis)
  axis = dims.check_whole(call, "the axis", axis)
  if axis == 0 or axis > #shape or axis < -#shape then
    local hint = axis == 0 and "; axes count from 1" or ""
    errors.raise("%s: the shape %s has no axis %d%s", call, shape.text, axis, hint)
  end
  return axis < 0 and axis + #shape + 1 or axis
end

--- One axis, a list of different ones, or nil for all.
---@param call string
---@param shape clengine.tensor.Dims
---@param given any
---@return integer[] axes in the order given
---@return table<integer, true> chosen
function dims.check_axes(call, shape, given)
  local axes, chosen = {}, {}
  if given ~= nil and (type(given) ~= "table" or getmetatable(given)) then given = { given } end
  for position = 1, #(given or shape) do
    local axis = given and dims.check_axis(call, shape, given[position]) or position
    if chosen[axis] then errors.raise("%s: axis %d is named twice", call, axis) end
    axes[position], chosen[axis] = axis, true
  end
  return axes, chosen
end

--- NumPy's broadcasting: shapes line up at their last axes, and a length of 1 stretches.
---@param call string
---@param a clengine.tensor.Dims
---@param b clengine.tensor.Dims
---@return clengine.tensor.Dims
function dims.broadcast(call, a, b)
  if a == b or #b == 0 then return a end
  if #a == 0 then return b end
  local lengths, rank = {}, math.max(#a, #b)
  for axis = 1, rank do
    local left, right = a[axis - rank + #a] or 1, b[axis - rank + #b] or 1
    if left ~= right and left ~= 1 and right ~= 1 then
      errors.raise(
        "%s: the shapes %s and %s do not broadcast: %d is not %d",
        call,
        a.text,
        b.text,
        left,
        right
      )
    end
    lengths[axis] = left == 1 and right or left
  end
  return dims.of(lengths)
end

--- Whether strides put the elements in order with no gaps.
---@param shape clengine.tensor.Dims
---@param strides integer[]
---@return boolean
function dims.is_contiguous(shape, strides)
  if strides == shape.strides or shape.count == 0 then return true end
  for axis, length in ipairs(shape) do
    if length > 1 and strides[axis] ~= shape.strides[axis] then return false end
  end
  return true
end

return dims
