--- Matrix Market files: dense ("array") and sparse ("coordinate").
local codecs = require "clengine.codecs"
local errors = require "clengine.errors"
local file = require "clengine.tensor.formats.file"
local text = require "clengine.text"

local format = {}

local LAYOUTS = { coordinate = 2, array = 0 } -- the indices in an entry
local FIELDS = { real = 1, double = 1, integer = 1, ["unsigned-integer"] = 1, complex = 2, pattern = 0 } -- and its other numbers
--- What the real and imaginary parts are multiplied by across the diagonal.
local SYMMETRIES =
  { general = {}, symmetric = { 1, 1 }, ["skew-symmetric"] = { -1, -1 }, hermitian = { 1, -1 } }
local FIELD_OF_TYPE =
  { half = "real", float = "real", double = "real", cfloat = "complex", cdouble = "complex" }
local MOST_SIDE = (1 << 53) - 1 -- indices are read as doubles

---@class clengine.MatrixMarketHeader
---@field indices integer
---@field lanes integer
---@field signs integer[]
---@field shape integer[]
---@field count number of the entries that are stored
---@field line integer that of the sizes
---@field start integer the position of the next line

---@param path string
---@param banner string
---@return integer indices
---@return integer lanes
---@return integer[] signs
local function read_banner(path, banner)
  local layout, field, symmetry =
    banner:lower():match "^%s*%%%%?matrixmarket%s+matrix%s+(%S+)%s+(%S+)%s+(%S+)"
  if not layout then
    local example = "%%MatrixMarket matrix coordinate real general"
    errors.raise('%s is not a Matrix Market matrix, which starts with a line such as "%s"', path, example)
  end
  local function look_up(choices, word, expected)
    return choices[word] or file.fail(path, 1, "expected %s, got %s", expected, errors.describe(word))
  end
  if layout == "array" and field == "pattern" then file.fail(path, 1, "an array cannot be a pattern") end
  return look_up(LAYOUTS, layout, "coordinate or array"),
    look_up(FIELDS, field, "real, integer, complex or pattern"),
    look_up(SYMMETRIES, symmetry, "general, symmetric, skew-symmetric or hermitian")
end

---@param path string
---@param contents string
---@return clengine.MatrixMarketHeader
local function read_header(path, contents)
  local start, line = contents:find "^\xEF\xBB\xBF" and 4 or 1, 0
  local function next_line(skipped)
    local whole
    repeat
      if start > #contents then errors.raise("%s ends before the line of its sizes", path) end
      whole, start = contents:match("^([^\r\n]*)\r?\n?()", start)
      line = line + 1
    until not whole:gsub(skipped, ""):find "^%s*$"
    return whole
  end
  local indices, lanes, signs = read_banner(path, next_line "^$")
  local whole, sizes = next_line "%%.*", {}
  for position, word in ipairs(text.cells(whole:match "[^%%]*", " ")) do
    sizes[position] = word:find "^%d+$" and tonumber(word) <= MOST_SIDE and tonumber(word)
  end
  local rows, columns, count = sizes[1], sizes[2], sizes[3]
  if not (rows and columns and (indices == 0 and #sizes == 2 or indices > 0 and count and #sizes == 3)) then
    local expected = indices > 0 and "rows, columns and entries" or "rows and columns"
    file.fail(path, line, "expected the numbers of %s, got %s", expected, errors.describe(whole))
  end
  if signs[1] and rows ~= columns then
    file.fail(path, line, "a matrix of %d by %d is not square, so it has no symmetry", rows, columns)
  end
  count = count or signs[1] and rows / 2 * (rows + signs[1]) or 1.0 * rows * columns
  if count * 2.0 * (indices + lanes) > #contents - start + 2 then
    file.fail(
      path,
      line,
      "%.0f entries cannot fit in the %d bytes that follow; the file may be truncated",
      count,
      #contents - start + 1
    )
  end
  return {
    indices = indices,
    lanes = lanes,
    signs = signs,
    shape = { rows, columns },
    count = count,
    line = line,
    start = start,
  }
end

---@param path string
---@param contents string
---@param header clengine.MatrixMarketHeader
---@return clengine.Array numbers
---@return integer count of entries
local function read_entries(path, contents, header)
  local width = header.indices + header.lanes
  if header.indices > 0 and header.count > 0 and math.min(table.unpack(header.shape)) == 0 then
    file.fail(path, header.line, "an empty matrix has no entries")
  end
  local numbers, count = codecs.scan(contents, {
    start = header.start,
    line = header.line + 1,
    separator = " ",
    mark = ".",
    comment = "%",
    is_comment = function()
      return true
    end,
    width = width,
    targets = { 1, 2, 3, 4 },
    limits = header.indices > 0 and header.shape or {},
    convert = function(cell, line, position)
      local index = ("a %s from 1 to %d"):format(
        position == 1 and "row" or "column",
        header.shape[position] or 0
      )
      return file.fail(
        path,
        line,
        "expected %s, got %s",
        position <= header.indices and index or "a number",
        errors.describe(cell)
      )
    end,
    ragged = function(row, line)
      file.fail(
        path,
        line,
        "expected %d number%s, got %s",
        width,
        width > 1 and "s" or "",
        errors.describe(row)
      )
    end,
  })
  if count ~= header.count then
    file.fail(path, header.line, "the sizes promise %.0f entries, and the file has %d", header.count, count)
  end
  return numbers, count
end

---@param path string
---@param options table?
---@return clengine.TensorData
function format.read(path, options)
  file.check_no_options("tensor.load", path, options)
  local contents = file.read_text(path)
  local header = read_header(path, contents)
  local numbers, count = read_entries(path, contents, header)
  local lanes, signs = header.lanes, header.signs
  local data = { shape = header.shape, type = lanes == 2 and "cdouble" or "double" }
  if header.indices > 0 then
    data.rows, data.columns, data.values = codecs.entries(numbers, count, lanes, signs[1], signs[2])
    numbers:close()
  elseif signs[1] then
    data.array, data.order = codecs.unpack_triangle(numbers, header.shape[1], lanes, signs[1], signs[2]), "C"
    numbers:close()
  else
    local array = file.trim(numbers, count * lanes)
    data.array, data.order = lanes == 2 and array:view "double2" or array, "F"
  end
  return data
end

---@param path string
---@param data clengine.TensorData
---@param options table?
function format.write(path, data, options)
  file.check_no_options("tensor:save", path, options)
  if #data.shape > 2 then file.refuse_shape(path, data, "at most two axes") end
  local rows, columns, values = data.shape[1] or 1, data.shape[2] or 1, data.values
  local head = ("%%%%MatrixMarket matrix %s %s general\n%d %d%s\n"):format(
    values and "coordinate" or "array",
    FIELD_OF_TYPE[data.type] or "integer",
    rows,
    columns,
    values and " " .. #values or ""
  )
  if values then return file.write_table(path, head, " ", #values, 1, 1, data.rows, data.columns, values) end
  file.write_table(path, head, " ", rows * columns, 1, rows, data.array)
end

return format
