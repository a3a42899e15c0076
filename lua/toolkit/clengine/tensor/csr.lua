--- Sparse matrices in compressed sparse row form, as kernels/tensor/csr.cl describes it, and their products.
local algorithms = require "clengine.algorithms"
local backend = require "clengine.tensor.backend"
local cl = require "clengine"
local errors = require "clengine.errors"
local shapes = require "clengine.shapes"

local csr = {}

local LIMIT = (1 << 32) - 2 -- of rows, columns and entries, which a uint counts
local MOST_SHARERS = 32 -- of a row, on a GPU

---@class clengine.tensor.Csr
---@field rows integer
---@field columns integer
---@field count integer of its entries
---@field type string
---@field starts clengine.Buffer of uint: each row's first entry, from 0, and then `count`
---@field indices clengine.Buffer of uint: each entry's column, from 0
---@field values clengine.Buffer
---@field package width integer
---@field package product clengine.tensor.CsrProduct?

--- A matrix's kernel, with all arguments set but the dense matrices.
---@class clengine.tensor.CsrProduct
---@field kernel clengine.Kernel
---@field n integer
---@field range clengine.Range
---@field steps integer? of each work-item on a GPU, if the launch must be cut into parts

--- A matrix from triplets in any order. Those of one place are summed, in their order.
---@param context clengine.Context
---@param rows integer
---@param columns integer
---@param row_of clengine.Buffer of long, from 1 to `rows`
---@param column_of clengine.Buffer of long, from 1 to `columns`
---@param values clengine.Buffer
---@param width integer? 1 takes a GPU's shape
---@return clengine.tensor.Csr
function csr.build(context, rows, columns, row_of, column_of, values, width)
  local type = values.type --[[@as string]]
  local triplets = #values
  if math.max(rows, columns, triplets) > LIMIT then
    errors.raise("a sparse matrix has at most %d rows, columns and entries", LIMIT)
  end
  width = shapes.is_cpu(context.device, width) and shapes.width(context.device, width) or 1
  local function new_matrix(count)
    return {
      rows = rows,
      columns = columns,
      count = count,
      type = type,
      starts = context:buffer("uint", rows + 1),
      indices = context:buffer("uint", count),
      values = context:buffer(type, count),
      width = width,
    }
  end
  if triplets == 0 then return new_matrix(0) end

  local program, row_length = backend.program(context, "csr.cl", type, width), cl.value("ulong", columns)
  local keys <close> = context:buffer("ulong", triplets)
  local sorted <close> = context:buffer(type, triplets)
  local marks <close> = context:buffer("uint", triplets)
  backend.launch(program, "csr_keys", triplets, keys, row_of, column_of, row_length)
  sorted:copy(values):close()
  algorithms.sort_by_key(keys, sorted)
  backend.launch(program, "csr_heads", triplets, marks, keys)
  local heads <close> = algorithms.compact(marks, "x != UINT_MAX")

  local matrix = new_matrix(#heads)
  local given, distinct = cl.value("ulong", triplets), cl.value("ulong", #heads)
  backend.launch(
    program,
    "csr_merge",
    #heads,
    matrix.indices,
    matrix.values,
    heads,
    keys,
    sorted,
    given,
    row_length
  )
  backend.launch(program, "csr_starts", rows + 1, matrix.starts, heads, keys, distinct, row_length)
  return matrix
end

---@param matrix clengine.tensor.Csr
---@param n integer
---@return clengine.tensor.CsrProduct
local function prepare(matrix, n)
  local context = matrix.values.context
  local kernel = matrix.product and matrix.product.kernel
    or backend.program(context, "csr.cl", matrix.type, matrix.width):kernel "csr_multiply"
  kernel:set {
    matrix.starts,
    matrix.indices,
    matrix.values,
    cl.value("uint", matrix.rows),
    [8] = cl.value("ulong", n),
  }
  if matrix.width > 1 then
    local parts = shapes.spans(context.device, (matrix.count + matrix.rows) * n)
    return { kernel = kernel, n = n, range = { global = parts, group = 1 } }
  end

  -- With several columns, adjacent work-items already read adjacent elements.
  local group, row_length, sharers =
    shapes.group(kernel, { width = 1 }), shapes.pieces(matrix.count, matrix.rows), 1
  while 2 * sharers * n <= math.min(row_length, MOST_SHARERS, group) do
    sharers = 2 * sharers
  end
  kernel:set { [9] = cl.value("uint", sharers), [10] = cl.local_memory(matrix.type, group) }
  local range, steps = shapes.padded(matrix.rows * n * sharers, group), shapes.pieces(row_length, sharers)
  local is_long = range.global * steps > shapes.LAUNCH_STEPS
  return { kernel = kernel, n = n, range = range, steps = is_long and steps or nil }
end

--- Sets `output`, which is rows by n, to the matrix times `input`, on the default queue.
---@param matrix clengine.tensor.Csr
---@param output clengine.Buffer
---@param input clengine.tensor.Source columns by n, contiguous, and not in the output
---@param n integer
function csr.multiply(matrix, output, input, n)
  if matrix.count == 0 then
    output:fill(0):close()
    return
  end
  local product = matrix.product
  if not (product and product.n == n) then product = prepare(matrix, n) end
  matrix.product = product
  local kernel = product.kernel:set(5, output):set(6, input.buffer):set(7, cl.value("ulong", input.offset))
  if not product.steps then return kernel:launch(product.range) end
  for part in shapes.parts(output.context, product.range, product.steps) do
    kernel:launch(part)
  end
end

return csr
