--- A tensor's elements for the rest of the product: as numbers, arrays and buffers, and through the metamethods by
--- which kernels and MPI take a tensor as it stands.
local create = require "clengine.tensor.create"
local dims = require "clengine.tensor.dims"
local elementwise = require "clengine.tensor.elementwise"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"

---@class clengine.Tensor
local Tensor = object.methods
local metatable = object.metatable

--- The buffer that each tensor last gave out. It is a slice, so that closing it leaves the tensor whole.
---@type table<clengine.Tensor, clengine.Buffer>
local given = setmetatable({}, { __mode = "k" })

--- A new host array of the elements in order. A bool is a uchar there, and a complex number a pair.
---@return clengine.Array
function Tensor:read()
  object.check("tensor:read", self)
  local whole = object.contiguous(self)
  local count = whole.dims.count
  return (whole.storage.buffer:read { first = count > 0 and whole.offset + 1 or 1, count = count })
end

--- A copy with no device behind it, which `tensor.new` takes.
---@return clengine.tensor.Plain
function Tensor:plain()
  object.check("tensor:plain", self)
  return { array = self:read(), type = self.type, shape = self.shape }
end
metatable.__message = Tensor.plain

--- The elements as nested lists. A complex number is { real, imaginary }.
---@return any
function Tensor:totable()
  object.check("tensor:totable", self)
  local array <close> = self:read()
  local shape, is_bool, position = self.dims, self.element.kind == "bool", 0
  local function nest(axis)
    if axis > #shape then
      position = position + 1
      if is_bool then return array[position] ~= 0 end
      return array[position]
    end
    local list = {}
    for index = 1, shape[axis] do
      list[index] = nest(axis + 1)
    end
    return list
  end
  return nest(1)
end

---@param self clengine.Tensor
---@return string
function metatable.__tojson(self)
  return require("clengine.json").encode(self:totable())
end

--- The value of a tensor with one element.
---@return any
function Tensor:item()
  object.check("tensor:item", self)
  if self.dims.count ~= 1 then
    errors.raise(
      "tensor:item: the shape %s has %d elements, not one; use totable()",
      self.dims.text,
      self.dims.count
    )
  end
  return (#self.dims == 0 and self or self:reshape(dims.SCALAR)):totable()
end

--- Whether a slice of the tensor's buffer can hold just its elements.
---@param self clengine.Tensor
---@return boolean
local function is_sliceable(self)
  local alignment = object.stored(self).context.device.alignment_bits // 8
  return dims.is_contiguous(self.dims, self.strides) and self.offset * self.element.bytes % alignment == 0
end

--- The elements in order: the tensor's own memory, or a copy for a view whose elements are not laid out so.
---@return clengine.Buffer
function Tensor:buffer()
  object.check("tensor:buffer", self)
  local buffer = given[self]
  if buffer and not buffer.closed then return buffer end
  if not is_sliceable(self) then return object.computed(self.device, object.value(self)):buffer() end
  local storage = self.storage --[[@as clengine.tensor.Storage]]
  graph.share(storage)
  given[self] = storage.buffer:slice(self.dims.count > 0 and self.offset + 1 or 1, self.dims.count)
  return given[self]
end

---@param self clengine.Tensor
---@param use "read"|"write"|"value"
---@return any argument
---@return function? after the launch
function metatable.__argument(self, use)
  if use == "value" then return self:item() end
  local buffer = self:buffer()
  if given[self] == buffer then return buffer end
  -- Only what the kernel changed goes back, since another argument may overlap this one.
  local before = use == "write" and self:copy()
  return buffer,
    function()
      if not before then return end
      local after = create.view(buffer, self.dims)
      self:assign(elementwise.where(after:eq(before) | after:isnan() & before:isnan(), self, after))
    end
end

---@param self clengine.Tensor
---@return clengine.Array
---@return function write_back
function metatable.__array(self)
  local array = self:read()
  return array, function()
    self:assign(create.upload(self.device, array, self.element, self.dims))
  end
end

--- A scan of a tensor's { slices, rows, columns }, for the ray caster.
---@param options { spacing: number[]?, like: clengine.Volume? }? mm along x, y and z; or a scan whose place it takes
---@return clengine.Volume
function Tensor:volume(options)
  local call = "tensor:volume"
  object.check(call, self)
  options = errors.check_options(call, options, { "spacing", "like" })
  local shape, like, element = self.dims, options.like or {}, self.element
  if #shape ~= 3 or element.kind == "complex" then
    errors.raise("%s: expected three axes of real numbers, got %s %s", call, element.name, shape.text)
  end
  errors.expect(not options.like or type(like) == "table" and like.dims, call .. ": like", "a volume", like)
  local its_shape = like.dims and dims.of { like.dims[3], like.dims[2], like.dims[1] } or shape
  if its_shape ~= shape then
    errors.raise("%s: the shape %s is not the scan's %s", call, shape.text, its_shape.text)
  end
  return require("clengine.volume").new {
    voxels = ((element.bytes == 8 or element.name == "half") and self:cast "float" or self):read(),
    dims = { shape[3], shape[2], shape[1] },
    spacing = options.spacing,
    affine = not options.spacing and like.affine or nil,
    modality = like.modality,
  }
end
