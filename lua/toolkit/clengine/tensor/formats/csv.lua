--- Tables of numbers in text. clengine.sheet decides the dialect, and reads the cells that are not plain numbers.
local cl = require "clengine"
local codecs = require "clengine.codecs"
local csv = require "clengine.csv"
local dialects = require "clengine.sheet.dialect"
local errors = require "clengine.errors"
local file = require "clengine.tensor.formats.file"
local numbers = require "clengine.sheet.numbers"
local options = require "clengine.options"
local prose = require "clengine.sheet.prose"
local text = require "clengine.text"

local format = {}

local SEPARATORS = { csv = ",", tsv = "\t", txt = " " }

-- stylua: ignore
format.READING = options.declare {
  { "columns", options.of_type "table", expected = "a list of positions or names",
    about = "The columns to load, in this order. The others may hold text" },
  { "missing", options.of_type "number",
    about = "What empty cells hold, such as `0/0`. With it, a line of separators alone is a row" },
  { "header", options.boolean, about = "True if the first line names the columns, even with numbers; false if no line does" },
  { "skip", options.integer(0), about = "Lines to pass over first" },
  { "separator", options.choice { ",", ";", "\t", "|", " " }, expected = '",", ";", "\\t", "|" or " "',
    about = "A space stands for any run of spaces and tabs" },
  { "decimal_mark", options.choice { ".", "," }, expected = '"." or ","',
    about = "For a file whose numbers leave it open, as `1,234` does" },
}
local WRITE_OPTIONS = options.declare { { "names", options.list(options.of_type "string") } }

---@param path string
---@param dialect clengine.sheet.Dialect
---@param column any a position or a name
---@return integer position with the margin
local function find_column(path, dialect, column)
  local count, found = dialect.width - dialect.margin, nil
  local function refuse(...)
    errors.refuse("tensor.load", "columns", ...)
  end
  if type(column) ~= "string" then
    found = math.type(column) and math.tointeger(column)
    if found and found >= 1 and found <= count then return found + dialect.margin end
    refuse("%s has columns 1 to %d, and no column %s", path, count, errors.describe(column))
  end
  if not dialect.names then
    refuse("%s has no header to name %s; give positions", path, errors.describe(column))
  end
  for _, fold in ipairs { tostring, string.lower } do
    for position, name in ipairs(not found and dialect.names or {}) do
      if fold(name) == fold(column) then
        if found then refuse("%s has two columns %s; give a position", path, errors.describe(name)) end
        found = position
      end
    end
  end
  if not found then errors.check_choice("tensor.load: " .. path, "column", column, dialect.names) end
  return found --[[@as integer]]
end

--- For each column of the file that is read, its position in the result.
---@param path string
---@param dialect clengine.sheet.Dialect
---@param columns any[]?
---@return table<integer, integer> targets
---@return integer count
local function choose_columns(path, dialect, columns)
  local targets, count = {}, columns and #columns or dialect.width - dialect.margin
  if columns and count == 0 then
    errors.refuse("tensor.load", "columns", "expected a list of at least one")
  end
  for target = 1, count do
    local position = columns and find_column(path, dialect, columns[target]) or target + dialect.margin
    if targets[position] then
      errors.refuse("tensor.load", "columns", "column %d is given twice", position - dialect.margin)
    end
    targets[position] = target
  end
  return targets, count
end

--- The decimal mark that the first rows show in the columns that are read.
---@param dialect clengine.sheet.Dialect
---@param targets table<integer, integer>
---@return string?
local function find_mark(dialect, targets)
  for _, row in ipairs(dialect.rows) do
    for position, cell in ipairs(row.cells) do
      local mark = targets[position]
        and cell:find "[.,]"
        and numbers.is_number(cell)
        and numbers.mark_of(numbers.bare(cell))
      if mark then return mark end
    end
  end
end

--- What to do about a word in a column.
---@param dialect clengine.sheet.Dialect
---@param line integer
---@param position integer
---@return string
local function advise(dialect, line, position)
  local has_numbers = false
  for _, row in ipairs(dialect.rows) do
    has_numbers = has_numbers or dialects.is_number(row.cells[position] or "")
  end
  if not has_numbers then return "; to leave out a column of text, list the others in the option columns" end
  if line > dialect.rows[1].line then return "" end
  if dialect.names then
    return ("; if the line is no row, make it a comment or give skip = %d"):format(line)
  end
  return "; if the line is a header, give header = true"
end

--- The reader of the cells that are not plain numbers.
---@param path string
---@param dialect clengine.sheet.Dialect
---@param mark string?
---@param missing number?
---@return function
local function converter(path, dialect, mark, missing)
  local function fail(line, position, ...)
    local name = dialect.names and dialect.names[position] or ""
    local heading = name ~= "" and " (" .. errors.describe(name) .. ")" or ""
    errors.raise(
      "%s, line %d, column %d%s: %s",
      path,
      line,
      position - dialect.margin,
      heading,
      string.format(...)
    )
  end
  return function(cell, line, position)
    if cell == "" then
      return missing
        or fail(line, position, "the cell is empty; the option missing gives a number for such cells")
    end
    local word = numbers.bare(cell)
    if not mark and word:find "[.,]" and numbers.is_number(cell) then
      mark = numbers.mark_of(word) or dialect.separator ~= ";" and word:match "%."
      if not mark then
        fail(
          line,
          position,
          "%s is ambiguous, since its mark may be for thousands or decimals; give the option decimal_mark",
          word
        )
      end
    end
    local digits = numbers.digits(word, mark)
    if digits then return tonumber(digits), mark end
    local advice = numbers.is_number(cell) and (" with the decimal mark '%s'"):format(mark)
      or advise(dialect, line, position)
    fail(line, position, "%s is not a number%s", errors.describe(cell), advice)
  end
end

---@param path string
---@param given table?
---@return clengine.TensorData
function format.read(path, given)
  given = format.READING:check("tensor.load", given)
  local contents = file.read_text(path)
  local dialect = dialects.find(contents, path, given)
  local first, width = dialect.rows[1], dialect.width
  local targets, count = choose_columns(path, dialect, given.columns)
  local mark = given.decimal_mark or find_mark(dialect, targets)
  local array, rows = codecs.scan(contents, {
    start = first.start,
    line = first.line,
    separator = dialect.separator,
    mark = mark,
    comment = "#",
    is_comment = function(rest)
      return prose.split_comment(rest) == ""
    end,
    width = width,
    targets = targets,
    limits = {},
    keeps_empty_rows = given.missing ~= nil,
    convert = converter(path, dialect, mark, given.missing),
    ragged = function(row, line)
      local reference = dialect.names and "the header" or "line " .. first.line
      local found = #text.cells(row, dialect.separator)
      file.fail(
        path,
        line,
        "expected %d cells as in %s, found %d in %s",
        width,
        reference,
        found,
        errors.describe(row)
      )
    end,
  })
  local names = dialect.names and {}
  for position, target in pairs(names and targets or {}) do
    names[target] = dialect.names[position]
  end
  local shape = { rows, count > 1 and count or nil }
  return { array = file.trim(array, rows * count), shape = shape, type = "double", order = "C", names = names }
end

--- The names as a line. If any could pass for a number, a comment or two names, all are quoted.
---@param names string[]
---@param separator string
---@return string
local function header_line(names, separator)
  local cells, is_quoted = {}, dialects.is_row(names)
  for position, name in ipairs(names) do
    cells[position] = csv.cell(name)
    is_quoted = is_quoted or name == "" or name:find("[#|" .. separator .. "]") ~= nil
  end
  for position, cell in ipairs(is_quoted and cells or {}) do
    cells[position] = cell:find '^"' and cell or '"' .. cell .. '"'
  end
  return table.concat(cells, separator) .. "\n"
end

---@param path string
---@param data clengine.TensorData
---@param given table?
---@param ending string
function format.write(path, data, given, ending)
  local names, separator = WRITE_OPTIONS:check("tensor:save", given).names or data.names, SEPARATORS[ending]
  if data.array.type ~= data.type and data.type ~= "bool" then
    errors.raise(
      "cannot write %s: a table holds no complex numbers; save the real and imaginary parts, or use .npy",
      path
    )
  end
  if #data.shape > 2 then file.refuse_shape(path, data, "at most two axes") end
  local rows, width = data.shape[1] or 1, data.shape[2] or 1
  if names and #names ~= width then
    errors.refuse("tensor:save", "names", "expected %d for the columns of %s, got %d", width, path, #names)
  end
  if width == 0 then return cl.write_file(path, "") end
  file.write_table(path, names and header_line(names, separator) or "", separator, rows, width, 1, data.array)
end

return format
