--- Shaped device arrays whose expressions are fused into kernels. docs/tensors.md is the manual.
---
--- An operation adds a node to a graph. When a value is needed, `plan` flattens its nodes into steps, `loops` picks
--- the loops, `binding` separates the arguments from the form, and `source` writes a kernel for a form that is new.
--- `signature` spares a job all that if it has run before.
local arrange = require "clengine.tensor.arrange"
local create = require "clengine.tensor.create"
local dims = require "clengine.tensor.dims"
local elementwise = require "clengine.tensor.elementwise"
local errors = require "clengine.errors"
local object = require "clengine.tensor.object"
local views = require "clengine.tensor.views"

for _, part in ipairs { "algebra", "exchange", "reductions", "sorting" } do
  require("clengine.tensor." .. part)
end

local methods, metatable = object.methods, object.metatable

local tensor = {
  complex = elementwise.complex,
  concatenate = arrange.concatenate,
  is_tensor = object.is_tensor,
  linspace = create.linspace,
  load = require("clengine.tensor.files").load,
  new = create.new,
  normal = create.normal,
  range = create.range,
  sparse = require("clengine.tensor.sparse").new,
  stack = arrange.stack,
  uniform = create.uniform,
  view = create.view,
  where = elementwise.where,
}

--- Queues the work that some tensors still need, in one kernel for those of each shape.
---@param ... clengine.Tensor
---@return clengine.Tensor ...
function tensor.evaluate(...)
  if select("#", ...) == 1 and object.is_tensor(...) then return object.stored(...) end
  local list = table.pack(...)
  for index = 1, list.n do
    errors.expect(object.is_tensor(list[index]), "tensor.evaluate", "tensors", list[index])
  end
  object.evaluate(list)
  return ...
end

-- stylua: ignore
local FROM_NUMPY = {
  T = "t:transpose()", amax = "t:max()", amin = "t:min()", absolute = "t:abs()", arange = "tensor.range(ctx, first, last)",
  arccos = "t:acos()", arcsin = "t:asin()", arctan = "t:atan()", arctan2 = "y:atan2(x)", array = "tensor.new(ctx, list)",
  asarray = "tensor.new(ctx, list)", astype = "t:cast(type)", conjugate = "t:conj()", dot = "a:matmul(b)",
  dtype = "t.type", empty = "tensor.new(ctx, type, shape)", equal = "a:eq(b)", expand_dims = "t:reshape(shape)",
  eye = "i:eq(i:reshape { -1, 1 }), where i is a range", fft2 = "t:fft()", fftn = "t:fft()", fill = "t:assign(value)",
  flatten = "t:reshape(-1)", flip = "t:slice(axis, -1, 1, -1)", full = "tensor.new(ctx, type, shape, value)",
  greater = "a:gt(b)", hstack = "tensor.concatenate(list, 2)", ifft2 = "t:ifft()", ifftn = "t:ifft()",
  less = "a:lt(b)", loadtxt = "tensor.load(ctx, path)", logical_and = "a & b", logical_not = "~t", logical_or = "a | b",
  ndim = "#t.shape", norm = "(t:abs() ^ 2):sum():sqrt()", ones = "tensor.new(ctx, type, shape, 1)",
  ones_like = "tensor.new(ctx, t.type, t.shape, 1)", pow = "a ^ b", power = "a ^ b", rand = "tensor.uniform(ctx, shape)",
  randn = "tensor.normal(ctx, shape)", random = "tensor.uniform(ctx, shape)", ravel = "t:reshape(-1)",
  savetxt = "t:save(path)", size = "t.count", square = "t ^ 2", squeeze = "t:reshape(shape)", tolist = "t:totable()",
  vstack = "tensor.concatenate(list, 1)", zeros = "tensor.new(ctx, type, shape)",
  zeros_like = "tensor.new(ctx, t.type, t.shape)", allclose = "(a - b):abs():max():item() < tolerance",
  bincount = "algorithms.histogram(t:buffer(), options)", count_nonzero = "t:ne(0):sum()",
  diff = "t:slice(axis, 2) - t:slice(axis, 1, -2)", fftfreq = "(tensor.range(ctx, -(n // 2), (n - 1) // 2) / n):ifftshift()",
  genfromtxt = "tensor.load(ctx, path, { missing = 0 / 0 })", greater_equal = "a:ge(b)",
  identity = "i:eq(i:reshape { -1, 1 }), where i is a range", less_equal = "a:le(b)",
  linalg = "a:matmul(b); there are no factorisations", logspace = "10 ^ tensor.linspace(ctx, first, last, count)",
  median = "the middle of t:sort()", meshgrid = "x and y:reshape { -1, 1 }, which broadcast", not_equal = "a:ne(b)",
  outer = "a:reshape { -1, 1 } * b", randint = 'tensor.uniform(ctx, shape, { type = "int", low = a, high = b })',
  rfft = "t:fft(-1):slice(-1, 1, n // 2 + 1)", swapaxes = "t:transpose(axes)", tile = "tensor.concatenate({ t, t }, axis)",
  view = "tensor.view(t:buffer():view(type))", close = "nothing: a tensor goes when it is dropped",
}

---@type table<any, fun(self: clengine.Tensor): any>
local PROPERTIES = {
  shape = function(self)
    return dims.copy(self.dims)
  end,
  type = function(self)
    return self.element.name
  end,
  count = function(self)
    return self.dims.count
  end,
  context = function(self)
    return self.device.context
  end,
}

local method_names, function_hints = {}, setmetatable({}, { __index = FROM_NUMPY })
for _, names in ipairs { methods, PROPERTIES } do
  for name in pairs(names) do
    method_names[#method_names + 1], function_hints[name] =
      name, methods[name] and "t:" .. name .. "(...)" or "t." .. name
  end
end
table.sort(method_names)

--- As with the engine's objects, a name that is near none of ours gives nil, since libraries probe for their own.
---@param self clengine.Tensor
---@param key any
---@return any
function metatable.__index(self, key)
  local method = methods[key]
  if method then return method end
  if PROPERTIES[key] then return PROPERTIES[key](self) end
  if type(key) == "number" then
    if key == #self + 1 then return nil end
    if #self.dims == 1 then return views.row(object.readable(self), key):item() end
    return views.row(self, key)
  end
  if type(key) == "table" then
    errors.raise "tensor[]: expected a position; use t:slice, t:take, or t:take(mask:nonzero())"
  end
  local known = FROM_NUMPY[key] or rawget(tensor, key) and ("tensor.%s(...)"):format(key)
  local hint = known and "; use " .. known or errors.suggestion(key, method_names)
  if hint ~= "" then errors.raise("tensor: unknown method '%s'%s", errors.escape(key), hint) end
end

---@param self clengine.Tensor
---@param key any
---@param value any
function metatable.__newindex(self, key, value)
  if type(key) ~= "number" then
    local hint = object.is_tensor(key) and "t:assign(tensor.where(mask, value, t))"
      or "reshape, cast or assign"
    errors.raise("tensor: %s cannot be set; use %s", errors.describe(key), hint)
  end
  views.row(self, key):assign(value)
end

---@param self clengine.Tensor
---@return integer
function metatable.__len(self)
  return self.dims[dims.check_axis("#tensor", self.dims, 1)]
end

metatable.__tostring = require "clengine.tensor.display"

---@return string
function metatable.__concat(a, b)
  return tostring(a) .. tostring(b)
end

return errors.strict("tensor", tensor, function_hints)
