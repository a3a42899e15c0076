--- Sparse matrices as scripts see them. csr.lua has their form and their kernels.
local arrange = require "clengine.tensor.arrange"
local class = require "clengine.class"
local create = require "clengine.tensor.create"
local csr = require "clengine.tensor.csr"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local elementwise = require "clengine.tensor.elementwise"
local errors = require "clengine.errors"
local formats = require "clengine.tensor.formats"
local object = require "clengine.tensor.object"
local types = require "clengine.tensor.types"

local sparse = {}

---@class clengine.SparseMatrix
---@field shape integer[]
---@field type string
---@field count integer of its entries
---@field context clengine.Context
---@field package dims clengine.tensor.Dims
---@field package element clengine.tensor.Type
---@field package device clengine.tensor.Device
---@field package forms table<clengine.tensor.Type, clengine.tensor.Csr> by the type of a product
local Matrix = class.new "sparse matrix"

local named = types.named

---@param device clengine.tensor.Device
---@param element clengine.tensor.Type
---@return clengine.tensor.Type type a floating or complex one, and no half
local function computed_type(device, element)
  element = types.floating(element).promoted[named.float]
  return device.narrowed[element] or element
end

---@param rows clengine.Tensor
---@param columns clengine.Tensor
---@param values clengine.Tensor
---@param shape clengine.tensor.Dims
---@param element clengine.tensor.Type
---@return clengine.tensor.Csr
local function build(rows, columns, values, shape, element)
  local row_of, column_of = rows:cast("long"):buffer(), columns:cast("long"):buffer()
  return csr.build(values.context, shape[1], shape[2], row_of, column_of, values:cast(element.name):buffer())
end

--- A matrix from its entries, in any order. Those of one place are summed.
---@param rows clengine.Tensor positions from 1
---@param columns clengine.Tensor
---@param values clengine.Tensor
---@param shape integer[]
---@return clengine.SparseMatrix
function sparse.new(rows, columns, values, shape)
  local call = "tensor.sparse"
  for _, part in ipairs { rows or false, columns or false, values or false } do
    object.check_beside(call, part, rows)
  end
  local wanted, device = dims.check(call, shape), rows.device
  errors.expect(#wanted == 2, call, "a shape of rows and columns", wanted.text)
  if rows.dims ~= values.dims or columns.dims ~= values.dims then
    local given = ("%s, %s and %s"):format(rows.dims.text, columns.dims.text, values.dims.text)
    errors.raise("%s: the rows, columns and values need one shape, got %s", call, given)
  end
  arrange.check_positions(call, rows, wanted[1], "axis 1 of the shape " .. wanted.text)
  arrange.check_positions(call, columns, wanted[2], "axis 2 of the shape " .. wanted.text)
  local element = computed_type(device, values.element)
  local form = build(rows, columns, values, wanted, element)
  return setmetatable({
    shape = dims.copy(wanted),
    type = element.name,
    count = form.count,
    context = device.context,
    dims = wanted,
    element = element,
    device = device,
    forms = { [element] = form },
  }, Matrix)
end

--- The entries, row by row.
---@return clengine.Tensor rows
---@return clengine.Tensor columns
---@return clengine.Tensor values
function Matrix:entries()
  class.check_receiver(Matrix, self, "entries")
  local form = self.forms[self.element]
  local entries = create.range(self.context, 0, form.count - 1)
  -- Sorted among the rows' starts, an entry comes after as many of them as its row's number.
  local is_entry = arrange.concatenate({ create.view(form.starts), entries }):argsort():gt(form.rows + 1)
  return is_entry:nonzero() - entries - 1,
    create.view(form.indices):cast "long" + 1,
    create.view(form.values):copy()
end

--- The product with a vector, or with a matrix of columns.
---@param dense clengine.Tensor
---@return clengine.Tensor
function Matrix:matmul(dense)
  local call = "sparse matrix:matmul"
  class.check_receiver(Matrix, self, "matmul")
  object.check_beside(call, dense, self --[[@as any]])
  if dense.dims[1] ~= self.dims[2] then
    local rule = "the first's columns must be as many as the second's rows"
    errors.raise("%s: the shapes %s and %s do not fit: %s", call, self.dims.text, dense.dims.text, rule)
  end
  local element, shape =
    computed_type(self.device, self.element.promoted[dense.element]), dims.with(dense.dims, 1, self.dims[1])
  if shape.count == 0 or dense.dims.count == 0 then return create.new(self.context, element.name, shape) end
  if not self.forms[element] then
    local rows, columns, values = self:entries()
    self.forms[element] = build(rows, columns, values, self.dims, element)
  end
  local input = object.contiguous(dense.element == element and dense or dense:cast(element.name))
  local output = devices.allocate(self.device, element, shape.count)
  local source = { buffer = input.storage.buffer, offset = input.offset }
  csr.multiply(self.forms[element], output.buffer, source, shape.count // shape[1])
  return object.over(output, shape)
end

---@return clengine.SparseMatrix
function Matrix:transpose()
  class.check_receiver(Matrix, self, "transpose")
  local rows, columns, values = self:entries()
  return sparse.new(columns, rows, values, { self.dims[2], self.dims[1] })
end

--- A column with the sum of the values that fall on each position.
---@param positions clengine.Tensor
---@param values clengine.Tensor
---@param count integer
---@return clengine.Tensor
local function scatter(positions, values, count)
  local column = sparse.new(positions, positions * 0 + 1, values, { count, 1 })
  return column:matmul(create.new(values.context, values.type, 1, 1))
end

---@return clengine.Tensor
function Matrix:dense()
  class.check_receiver(Matrix, self, "dense")
  local rows, columns, values = self:entries()
  return scatter((rows - 1) * self.dims[2] + columns, values, self.dims.count):reshape(self.dims)
end

---@return clengine.Tensor
function Matrix:diagonal()
  class.check_receiver(Matrix, self, "diagonal")
  local rows, columns, values = self:entries()
  local length = math.min(self.dims[1], self.dims[2])
  return scatter(rows:minimum(length), elementwise.where(rows:eq(columns), values, 0), length)
end

--- Writes a Matrix Market file, whole or not at all.
---@param path string
function Matrix:save(path)
  class.check_receiver(Matrix, self, "save")
  local rows, columns, values = self:entries()
  local data = { shape = dims.copy(self.dims), type = self.type }
  data.rows, data.columns, data.values = rows:read(), columns:read(), values:read()
  formats.write(path, data)
end

--- A multiple.
---@return clengine.SparseMatrix
function Matrix.__mul(a, b)
  local matrix, factor = type(a) == "number" and b or a, type(a) == "number" and a or b
  errors.expect(type(factor) == "number", "sparse matrix *", "a number; the product is A:matmul(x)", factor)
  local rows, columns, values = matrix:entries()
  return sparse.new(rows, columns, values * factor, matrix.dims)
end

---@return clengine.SparseMatrix
function Matrix.__add(a, b)
  local call = "sparse matrix +"
  errors.expect(getmetatable(a) == getmetatable(b), call, "another one", getmetatable(a) == Matrix and b or a)
  if a.dims ~= b.dims then errors.raise("%s: the shapes %s and %s differ", call, a.dims.text, b.dims.text) end
  local entries, more = { a:entries() }, { b:entries() }
  for index, part in ipairs(more) do
    entries[index] = arrange.concatenate { entries[index], part }
  end
  return sparse.new(entries[1], entries[2], entries[3], a.dims)
end

---@return clengine.SparseMatrix
function Matrix.__sub(a, b)
  return a + b * -1
end

function Matrix:__tostring()
  return ("sparse %s %s with %d entries"):format(self.type, self.dims.text, self.count)
end

return sparse
