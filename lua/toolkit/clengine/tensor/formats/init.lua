--- Tensors' files, to and from host arrays. It needs no device. docs/tensors.md is the reference.
local cl = require "clengine"
local errors = require "clengine.errors"

local formats = {}

---@class clengine.TensorData
---@field shape integer[]
---@field type string a scalar type, "bool" (in uchar), "cfloat" (in float2) or "cdouble" (in double2)
---@field array clengine.Array? the elements, unless the matrix is sparse
---@field order "C"|"F"|nil whether the last axis or the first varies fastest
---@field names string[]? of a table's columns
---@field rows clengine.Array? a sparse matrix's, as longs from 1
---@field columns clengine.Array? likewise
---@field values clengine.Array?

--- Raises if there is no room for a tensor. A format may ask before it reads the elements.
---@alias clengine.TensorCheck fun(type: string, shape: integer[])

--- What each file of this folder returns. It checks its own options.
---@class clengine.TensorFormat
---@field read fun(path: string, options: table?, check: clengine.TensorCheck?): clengine.TensorData
---@field write fun(path: string, data: clengine.TensorData, options: table?, ending: string)

-- stylua: ignore
local FORMATS = {
  npy = "npy", csv = "csv", tsv = "csv", txt = "csv", png = "picture", jpg = "picture", jpeg = "picture", mtx = "mtx",
}
local ARRAY_TYPES = { bool = "uchar", cfloat = "float2", cdouble = "double2" }

---@param call string
---@param path string
---@return clengine.TensorFormat
---@return string ending
local function choose(call, path)
  errors.expect(type(path) == "string", call, "a path", path)
  local ending = path:lower():match "%.(%w+)$"
  if not FORMATS[ending] then
    local known = {}
    for name in pairs(FORMATS) do
      known[#known + 1] = "." .. name
    end
    table.sort(known)
    errors.raise(
      "%s: %s has no known ending; expected %s",
      call,
      errors.escape(path),
      table.concat(known, ", ")
    )
  end
  return require("clengine.tensor.formats." .. FORMATS[ending]), ending
end

---@param path string
---@param options table?
---@param check clengine.TensorCheck?
---@return clengine.TensorData
function formats.read(path, options, check)
  return choose("tensor.load", path).read(path, options, check)
end

--- Writes a file whole or not at all. The elements are in C order.
---@param path string
---@param data clengine.TensorData
---@param options table?
function formats.write(path, data, options)
  local format, ending = choose("tensor:save", path)
  if data.values and ending ~= "mtx" then
    errors.raise("cannot write %s: a sparse matrix is saved as .mtx", path)
  end
  local array, count = data.values or data.array, 1
  for _, length in ipairs(data.shape) do
    count = count * length
  end
  local is_typed = array and cl.kind(array) == "array" and array.type == (ARRAY_TYPES[data.type] or data.type)
  if not is_typed or #array ~= (data.values and #data.rows or count) or data.order == "F" then
    errors.raise("cannot write %s: the array does not have its type and shape, in C order", path)
  end
  format.write(path, data, options, ending)
end

return errors.strict("formats", formats)
