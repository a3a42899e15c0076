--- Reductions and running totals. Each is queued at once, in one kernel with the expression that it ends.
---
--- On a CPU, totals of rows that keep their axis wait instead. They mostly go back into their rows, as in a softmax, and
--- one kernel can then make all its passes over a row while that is in the cache.
local algorithms = require "clengine.algorithms"
local arrange = require "clengine.tensor.arrange"
local create = require "clengine.tensor.create"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local reducing = require "clengine.tensor.source.reducing"
local run = require "clengine.tensor.run"
local types = require "clengine.tensor.types"
local views = require "clengine.tensor.views"

---@class clengine.Tensor
local Tensor = object.methods
local named = types.named

--- A running total is serial, so a long one with few neighbours goes in blocks.
local BLOCK, ENOUGH_ROWS = 256, 4096
local SHORTEST_ROW = 32
local FIRST_AXIS = { true }

---@class clengine.tensor.Axes
---@field is_reduced table<integer, true>
---@field length integer of the elements that reduce to one
---@field result clengine.tensor.Dims
---@field kept clengine.tensor.Dims with 1 for each reduced axis
---@field options table

---@alias clengine.tensor.Reduction fun(self: clengine.Tensor, axis: integer|integer[]|nil, options: { keep: boolean? }?): clengine.Tensor

--- Reads a reduction's arguments, of which the axis may be left out.
---@param call string
---@param self clengine.Tensor
---@param axis any
---@param options any
---@param names string[]? of the options
---@return clengine.tensor.Axes
local function read_axes(call, self, axis, options, names)
  object.check(call, self)
  if type(axis) == "table" and options == nil and not getmetatable(axis) and axis[1] == nil then
    axis, options = nil, axis
  end
  if type(options) == "table" and (options.keepdims ~= nil or options.axis ~= nil) then
    errors.raise(
      "%s: write %s(AXIS, { keep = true }), where either may be left out",
      call,
      call:gsub("tensor", "t")
    )
  end
  options = errors.check_options(call, options, names or { "keep" })
  local _, is_reduced = dims.check_axes(call, self.dims, axis)
  local left, kept, length = {}, {}, 1
  for index, size in ipairs(self.dims) do
    kept[index], length = is_reduced[index] and 1 or size, length * (is_reduced[index] and size or 1)
    left[#left + 1] = not is_reduced[index] and size or nil
  end
  local shape = dims.of(kept)
  return {
    is_reduced = is_reduced,
    length = length,
    kept = shape,
    result = options.keep and shape or dims.of(left),
    options = options,
  }
end

--- Reduces values, or finds which of their positions has the extreme one.
---@param device clengine.tensor.Device
---@param shape clengine.tensor.Dims
---@param nodes clengine.tensor.Node[]
---@param reduction string
---@param axes { is_reduced: table<integer, true>, length: integer, kept: clengine.tensor.Dims }
---@param element clengine.tensor.Type of the result
---@return clengine.tensor.Storage
local function reduce(device, shape, nodes, reduction, axes, element)
  local strides = dims.copy(axes.kept.strides)
  for axis in pairs(axes.is_reduced) do
    strides[axis] = 0
  end
  local targets = { { offset = 0, strides = strides, type = element } }
  local parts = run.job(device, {
    dims = shape,
    nodes = nodes,
    targets = targets,
    is_reduced = axes.is_reduced,
    length = axes.length,
    reduction = reduction,
  })
  if parts == 1 then return targets[1].storage end
  local partial, totals = dims.of { parts, axes.kept.count }, {}
  for index, target in ipairs(targets) do
    totals[index] = graph.load(partial, { storage = target.storage, offset = 0, strides = partial.strides })
  end
  local across = { is_reduced = FIRST_AXIS, length = parts, kept = dims.with(partial, 1, 1) }
  return reduce(device, partial, totals, reduction, across, element)
end

---@param self clengine.Tensor
---@param reduction "add"|"multiply"|"minimum"|"maximum"
---@param axes clengine.tensor.Axes
---@param element clengine.tensor.Type
---@return clengine.Tensor
local function total(self, reduction, axes, element)
  if axes.length == 0 then
    local empty = object.over(devices.allocate(self.device, element, axes.result.count), axes.result)
    return empty:assign(reduction == "multiply" and 1 or 0)
  end
  local node = graph.cast(object.value(self), element == named.half and named.float or element)
  local device, shape = self.device, self.dims
  local function compute()
    return reduce(device, shape, { node }, reduction, axes, element)
  end
  local is_of_rows = axes.is_reduced[#shape] and axes.length == shape[#shape] and axes.result == axes.kept
  local suits_cache = axes.length >= SHORTEST_ROW
    and axes.length <= reducing.LONGEST_ROW
    and shape.count > axes.length
  local has_cpu_floats = device.width > 1 and element == node.type and element.kind == "floating"
  if not (is_of_rows and suits_cache and has_cpu_floats) then return object.over(compute(), axes.result) end
  local totals = graph.node("row_total", element, axes.kept, node)
  totals.reduction, totals.compute = reduction, compute
  return object.lazy(device, totals)
end

---@param call string
---@param self clengine.Tensor
---@param axes clengine.tensor.Axes
local function check_ordered(call, self, axes)
  if axes.length == 0 then
    errors.raise("%s: the shape %s has no elements to choose from", call, self.dims.text)
  end
  object.check_real(call, self)
end

for name, reduction in pairs { sum = "add", prod = "multiply", any = "add", all = "multiply" } do
  local call = "tensor:" .. name
  Tensor[name] = function(self, axis, options)
    local axes = read_axes(call, self, axis, options)
    return total(
      self,
      reduction,
      axes,
      (name == "any" or name == "all") and named.bool or types.total(self.element)
    )
  end
end

for name, reduction in pairs { min = "minimum", max = "maximum" } do
  Tensor[name] = function(self, axis, options)
    local call = "tensor:" .. name
    if object.is_tensor(axis) then
      errors.raise("%s: expected an axis; for two tensors, use a:%s(b)", call, reduction)
    end
    local axes = read_axes(call, self, axis, options)
    check_ordered(call, self, axes)
    return total(self, reduction, axes, self.element)
  end
  Tensor["arg" .. name] = function(self, axis, options)
    local call = "tensor:arg" .. name
    local axes = read_axes(call, self, axis, options)
    check_ordered(call, self, axes)
    local shape, strides, stride = self.dims, {}, 1
    for index = #shape, 1, -1 do
      strides[index] = axes.is_reduced[index] and stride or 0
      stride = stride * (axes.is_reduced[index] and shape[index] or 1)
    end
    local values = graph.cast(object.value(self), self.element == named.bool and named.char or self.element)
    local positions = graph.range(axes.length < named.int.most and named.int or named.long, shape, 1, strides)
    return object.over(
      reduce(self.device, shape, { values, positions }, reduction, axes, named.long),
      axes.result
    )
  end
end

--- The sum behind each value's latest mean. A variance mostly follows, and is then spared a pass.
---@type table<clengine.tensor.Node, { kept: clengine.tensor.Dims, sum: clengine.Tensor }>
local summed = setmetatable({}, { __mode = "k" })

---@param self clengine.Tensor
---@param axes clengine.tensor.Axes
---@return clengine.Tensor
local function floating_sum(self, axes)
  local element = self.element
  if element.is_integer or element == named.bool then
    element = self.device.narrowed[named.double] or named.double
  end
  return total(self, "add", axes, element == named.half and named.float or element)
end

---@param sum clengine.Tensor
---@param divisor number
---@param terms clengine.Tensor
---@return clengine.Tensor
local function average(sum, divisor, terms)
  return terms.element == named.half and (sum / divisor):cast "half" or sum / divisor
end

---@type clengine.tensor.Reduction
function Tensor:mean(axis, options)
  local axes = read_axes("tensor:mean", self, axis, options)
  local node, sum = object.value(self), floating_sum(self, axes)
  summed[node] = { kept = axes.kept, sum = sum }
  return average(sum, axes.length, self)
end

for _, name in ipairs { "var", "std" } do
  Tensor[name] = function(self, axis, options)
    local call = "tensor:" .. name
    local axes = read_axes(call, self, axis, options, { "keep", "ddof" })
    local earlier = summed[object.value(self)]
    local sum = earlier and earlier.kept == axes.kept and earlier.sum or floating_sum(self, axes)
    local mean = average(sum, axes.length, self)
    local distance = (self - (mean.dims == axes.kept and mean or mean:reshape(axes.kept))):abs()
    local freedom = axes.length - dims.check_whole(call, "ddof", axes.options.ddof or 0)
    local variance = average(floating_sum(distance * distance, axes), math.max(freedom, 0), self)
    return name == "std" and variance:sqrt() or variance
  end
end

---@param self clengine.Tensor of the result's type
---@param axis integer
---@param reduction "add"|"multiply"
---@return clengine.Tensor
local function running(self, axis, reduction)
  local shape, element = self.dims, self.element
  local length = shape[axis]
  if length > 4 * BLOCK and shape.count // length < ENOUGH_ROWS and shape.count > 0 then
    if shape.count == length and reduction == "add" and element.kind ~= "complex" then
      local copy = object.computed(self.device, object.value(self))
      algorithms.scan(copy.storage.buffer)
      return copy
    end
    local neutral, blocks, widths = reduction == "add" and 0 or 1, (length + BLOCK - 1) // BLOCK, {}
    local lengths = dims.copy(dims.with(shape, axis, BLOCK))
    table.insert(lengths, axis, blocks)
    for index = 1, #shape do
      widths[index] = index == axis and { 0, blocks * BLOCK - length } or 0
    end
    local within = running(self:pad(widths, { value = neutral }):reshape(lengths), axis + 1, reduction)
    local ends = views.part(views.part(within, axis + 1, BLOCK - 1, 1), axis, 0, blocks - 1)
    local start = views.part(ends, axis, 0, 1):copy():assign(neutral)
    local before = arrange.concatenate({ start, running(ends, axis, reduction) }, axis)
    local whole = reduction == "add" and within + before or within * before
    return object.contiguous(
      views.part(whole:reshape(dims.with(shape, axis, blocks * BLOCK)), axis, 0, length)
    )
  end
  local target = { offset = 0, strides = shape.strides, type = element }
  run.job(self.device, {
    dims = shape,
    nodes = { object.value(self) },
    targets = { target },
    is_reduced = { [axis] = true },
    length = length,
    reduction = reduction,
    is_running = true,
  })
  return object.over(target.storage, shape)
end

for name, reduction in pairs { cumsum = "add", cumprod = "multiply" } do
  Tensor[name] = function(self, axis, extra)
    local call = "tensor:" .. name
    object.check(call, self)
    object.check_end(call, extra)
    local terms = (axis == nil and self:reshape(-1) or self):cast(types.total(self.element).name)
    return running(terms, dims.check_axis(call, terms.dims, axis or 1), reduction)
  end
end

--- Slides a small filter over the tensor, as scipy.ndimage.convolve does. The result has the tensor's shape.
---@param filter clengine.Tensor|table with as many axes, or fewer for the first ones
---@param options { mode: string?, value: number? }? what lies beyond the edges, as for `pad`
---@return clengine.Tensor
function Tensor:convolve(filter, options)
  local call = "tensor:convolve"
  object.check(call, self)
  options = errors.check_options(call, options, { "mode", "value" })
  errors.check_choice(call, "mode", options.mode or "constant", arrange.PAD_MODES)
  if not object.is_tensor(filter) then
    local element = types.floating(self.element).real == named.double and named.double or named.float
    filter = create.from_list(call, self.device, filter, self.device.narrowed[element] or element)
  end
  object.check_beside(call, filter, self)
  local rank, taps = #self.dims, filter.dims
  if #taps > rank or #taps == 0 or taps.count == 0 then
    errors.raise("%s: a filter of shape %s does not suit the shape %s", call, taps.text, self.dims.text)
  end
  local widths, lengths, over_taps = {}, dims.copy(self.dims), {}
  for axis = 1, rank do
    widths[axis] = taps[axis] and { (taps[axis] - 1) // 2, taps[axis] // 2 } or 0
  end
  local padded = object.stored(self:pad(widths, options))
  local strides, offset = dims.copy(padded.strides), padded.offset
  for axis, length in ipairs(taps) do
    lengths[rank + axis], strides[rank + axis], over_taps[axis] = length, -strides[axis], rank + axis
    offset = offset + (length - 1) * strides[axis]
  end
  local windows =
    object.over(padded.storage --[[@as clengine.tensor.Storage]], dims.of(lengths), offset, strides)
  return (windows * filter):sum(over_taps)
end
