--- Matrix products and Fourier transforms: their shapes and types, above the libraries that compute them.
local gemm = require "clengine.tensor.gemm"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local errors = require "clengine.errors"
local fourier = require "clengine.tensor.fourier"
local object = require "clengine.tensor.object"
local types = require "clengine.tensor.types"
local views = require "clengine.tensor.views"

---@class clengine.Tensor
local Tensor = object.methods
local named = types.named

--- A stack of matrices { batches, rows, columns } as BLAS takes it: in place if its rows or its columns are
--- contiguous, and else a copy.
---@param stack clengine.Tensor
---@return clengine.tensor.Matrices
local function matrices(stack)
  local shape, strides = stack.dims, object.stored(stack).strides
  for _, transposed in ipairs { false, true } do
    local outer, inner = transposed and 3 or 2, transposed and 2 or 3
    local leading = shape[outer] > 1 and strides[outer] or shape[inner]
    local batch_stride = shape[1] > 1 and strides[1] or 0
    if (strides[inner] == 1 or shape[inner] == 1) and leading >= shape[inner] and batch_stride >= 0 then
      -- The storage comes too, so that its buffer is not lent out again meanwhile.
      local storage = stack.storage --[[@as clengine.tensor.Storage]]
      -- stylua: ignore
      return {
        storage = storage, buffer = storage.buffer, offset = stack.offset, leading = leading, transposed = transposed,
        batch_stride = batch_stride,
      }
    end
  end
  return matrices(object.computed(stack.device, object.value(stack)))
end

--- An operand as { batches, rows, columns }, where one matrix may stand for every batch.
---@param self clengine.Tensor
---@param batch clengine.tensor.Dims
---@param rows integer
---@param columns integer
---@return clengine.Tensor
local function stack_of(self, batch, rows, columns)
  if self.dims.count == rows * columns then return self:reshape { 1, rows, columns } end
  local lengths = table.move({ rows, columns }, 1, 2, #batch + 1, dims.copy(batch))
  return views.stretched(self, dims.of(lengths)):reshape { batch.count, rows, columns }
end

--- The matrix product, by NumPy's rules: a vector is a row on the left and a column on the right, and axes before the
--- last two broadcast.
---@param other clengine.Tensor
---@return clengine.Tensor
function Tensor:matmul(other)
  local call = "tensor:matmul"
  object.check(call, self)
  object.check_beside(call, other, self)
  local left, right, device = self.dims, other.dims, self.device
  local m, k, n = left[#left - 1] or 1, left[#left], #right > 1 and right[#right] or 1
  if not k or k ~= right[math.max(#right - 1, 1)] then
    local rule = "the first's last axis must be as long as the second's rows"
    errors.raise("%s: the shapes %s and %s do not fit: %s", call, left.text, right.text, rule)
  end
  local batches =
    { dims.of { table.unpack(left, 1, #left - 2) }, dims.of { table.unpack(right, 1, #right - 2) } }
  local batch = dims.broadcast(
    ("%s: the batches of %s and %s"):format(call, left.text, right.text),
    table.unpack(batches)
  )
  local lengths = dims.copy(batch)
  lengths[#lengths + 1] = #left > 1 and m or nil
  lengths[#lengths + 1] = #right > 1 and n or nil
  local shape, element = dims.of(lengths), self.element.promoted[other.element]
  element = device.narrowed[element] or element
  if k == 0 or shape.count == 0 then
    return object.over(devices.allocate(device, element, shape.count, shape.count), shape)
  end

  local computed = element == named.half and named.float or element
  local a = stack_of(self.element == computed and self or self:cast(computed.name), batch, m, k)
  local b = stack_of(other.element == computed and other or other:cast(computed.name), batch, k, n)
  local product
  -- No library has integers, and a dot product fuses with the expressions that it is of.
  if computed.is_integer or computed == named.bool or m * n == 1 then
    product = (a:reshape { -1, m, k, 1 } * b:reshape { -1, 1, k, n }):sum(3)
  else
    local first, second = matrices(a), matrices(b)
    product = object.over(devices.allocate(device, computed, shape.count), dims.of { batch.count, m, n })
    -- CLBlast may make padded copies of both factors.
    devices.reserve(device, (a.count + b.count) * computed.bytes)
    gemm.multiply(matrices(product), first, second, m, n, k, batch.count, device.width)
  end
  product = product:reshape(shape)
  return product.element == element and product or product:cast(element.name)
end

---@param call string
---@param self clengine.Tensor
---@param given any
---@param inverse boolean
---@return clengine.Tensor
local function transform(call, self, given, inverse)
  object.check(call, self)
  local device, shape = self.device, self.dims
  local axes = dims.check_axes(call, shape, given)
  table.sort(axes)
  local element = self.element.is_integer and named.cdouble or types.complex(self.element)
  element = device.narrowed[element] or element
  if shape.count == 0 or not axes[1] then return self:cast(element.name) end
  local input = object.contiguous(self.element.real == element.real and self or self:cast(element.real.name))
  local output = devices.allocate(device, element, shape.count)
  local source = { buffer = input.storage.buffer, offset = input.offset }
  -- A transform of real numbers may pack them into a buffer of its own.
  if input.element ~= element then devices.reserve(device, shape.count * input.element.bytes) end
  fourier.transform(output.buffer, source, dims.copy(shape), axes, inverse, device.width)
  return object.over(output, shape)
end

for name, inverse in pairs { fft = false, ifft = true } do
  Tensor[name] = function(self, axes, extra)
    object.check_end("tensor:" .. name, extra)
    return transform("tensor:" .. name, self, axes, inverse)
  end
end

for name, sign in pairs { fftshift = 1, ifftshift = -1 } do
  Tensor[name] = function(self, axes, extra)
    local call = "tensor:" .. name
    object.check(call, self)
    object.check_end(call, extra)
    local shifted = self:copy()
    for _, axis in ipairs((dims.check_axes(call, self.dims, axes))) do
      shifted = shifted:roll(sign * (self.dims[axis] // 2), axis)
    end
    return shifted
  end
end
