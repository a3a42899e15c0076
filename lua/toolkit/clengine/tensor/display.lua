--- A tensor as text: its type and shape, then its elements in columns. A large one shows only its corners.
local arrange = require "clengine.tensor.arrange"
local object = require "clengine.tensor.object"
local views = require "clengine.tensor.views"

local MOST_ELEMENTS, MOST_IN_ROW, EDGE = 200, 12, 3

---@param number number
---@param element clengine.tensor.Type
---@return string
local function real_text(number, element)
  if element.kind == "unsigned" and number < 0 then
    local tens = (number >> 1) // 5
    return ("%d%d"):format(tens, number - tens * 10)
  end
  if element.is_integer then return ("%d"):format(number) end
  return number ~= number and "nan" or (element.bytes == 2 and "%.4g" or "%.6g"):format(number)
end

---@param value any
---@param element clengine.tensor.Type
---@return string
local function text_of(value, element)
  if element.kind == "bool" then return tostring(value) end
  if element.kind ~= "complex" then return real_text(value, element) end
  local imaginary = real_text(value[2], element.real)
  return real_text(value[1], element.real) .. (imaginary:find "^-" and "" or "+") .. imaginary .. "i"
end

---@param self clengine.Tensor
---@return string
return function(self)
  local title, rank, element = self.type .. " " .. self.dims.text, #self.dims, self.element
  if self.context.closed then return title .. ", in a closed context" end
  if rank == 0 then return text_of(self:item(), element) end
  if self.dims.count == 0 then return title end
  local shown, is_cut = object.readable(self), {}
  for axis, length in ipairs(self.dims) do
    is_cut[axis] = length
      > (self.dims.count > MOST_ELEMENTS and 2 * EDGE or axis == rank and MOST_IN_ROW or length)
    if is_cut[axis] then
      local ends = { views.part(shown, axis, 0, EDGE), views.part(shown, axis, length - EDGE, EDGE) }
      shown = arrange.concatenate(ends, axis)
    end
  end
  local values, width = shown:totable(), 0
  local function spell(list, axis)
    for index, value in ipairs(list) do
      list[index] = axis < rank and spell(value, axis + 1) or text_of(value, element)
      width = math.max(width, axis == rank and rank > 1 and #list[index] or 0)
    end
    return list
  end
  local function join(list, axis)
    for index, value in ipairs(list) do
      list[index] = axis < rank and join(value, axis + 1) or (" "):rep(width - #value) .. value
    end
    if is_cut[axis] then table.insert(list, EDGE + 1, "...") end
    local gap = axis == rank and " " or ("\n"):rep(rank - axis) .. (" "):rep(axis)
    return "{" .. table.concat(list, "," .. gap) .. "}"
  end
  return title .. (rank == 1 and " " or "\n") .. join(spell(values, 1), 1)
end
