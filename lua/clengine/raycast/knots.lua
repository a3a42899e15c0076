--- The knots of a transfer function, from a file or a list. A file has `value red green blue opacity` on each
--- line, typed by hand or saved from a spreadsheet.
local errors = require "clengine.errors"
local text = require "clengine.text"

local knots = {}

--- Value, red, green, blue and opacity per mm, in that order.
---@alias clengine.Knot number[]

--- Where a file keeps the five numbers.
---@class clengine.KnotColumns
---@field width integer how many cells a row may have
---@field is_declared boolean? by a header row, so that cells before the first number count too
---@field [integer] integer the cell of each of the five

local NAMES = { "value", "red", "green", "blue", "opacity" }
local ALIASES = { "value intensity scalar hu x", "red r", "green g", "blue b", "opacity alpha a" }
local LAYOUT = "5 numbers (value red green blue opacity)"
local STANDARD_COLUMNS = { 1, 2, 3, 4, 5, width = 5 }
local SEPARATORS = { ";", "\t", "|", ",", " " }
local PAST_FIVE_NUMBERS = "^" .. ("%D*%d+%f[%D]"):rep(#NAMES) .. "()"
local MAX_KNOTS, MAX_FILE_BYTES, MAX_LINE_BYTES = 1 << 16, 8 << 20, 1000

local COLUMN_BY_NAME = {}
for column, aliases in ipairs(ALIASES) do
  for alias in aliases:gmatch "%a+" do
    COLUMN_BY_NAME[alias] = column
  end
end

--- Raises unless a knot may follow the one before.
---@param place string
---@param knot clengine.Knot
---@param previous clengine.Knot?
---@param order_hint string?
local function check_knot(place, knot, previous, order_hint)
  for column = 2, #NAMES do
    local number = knot[column]
    if number < 0 or number > 1 then
      local hint = column < #NAMES and number >= 2 and number <= 255 and "; divide 8-bit colours by 255" or ""
      errors.raise("%s: %s must be from 0 to 1, got %.10g%s", place, NAMES[column], number, hint)
    end
  end
  if previous and knot[1] < previous[1] then
    local fault = ("%.10g follows %.10g"):format(knot[1], previous[1])
    errors.raise("%s: values must not decrease, but %s%s", place, fault, order_hint or "")
  end
end

---@param name string
---@param count integer
local function check_count(name, count)
  if count < 2 then errors.raise("%s: expected at least 2 knots of %s, found %d", name, LAYOUT, count) end
  if count > MAX_KNOTS then errors.raise("%s: there are more knots than the limit of %d", name, MAX_KNOTS) end
end

--- Checks knots given in Lua, and returns a copy.
---@param list clengine.Knot[]
---@param name string? what messages call the list
---@return clengine.Knot[]
function knots.check(list, name)
  name = name or "transfer function"
  errors.expect(type(list) == "table", name, "a list of knots", list)
  check_count(name, #list)
  local checked, shape = {}, "a list of " .. LAYOUT
  for position = 1, #list do
    local knot, place = list[position], ("%s: knot %d"):format(name, position)
    errors.expect(type(knot) == "table", place, shape, knot)
    errors.expect(#knot == #NAMES, place, shape, #knot)
    for column, column_name in ipairs(NAMES) do
      local is_finite = type(knot[column]) == "number" and math.abs(knot[column]) < math.huge
      if not is_finite then
        errors.raise(
          "%s: %s: expected a finite number, got %s",
          place,
          column_name,
          errors.describe(knot[column])
        )
      end
    end
    checked[position] = table.move(knot, 1, #NAMES, 1, {})
    check_knot(place, knot, checked[position - 1])
  end
  return checked
end

--- The mark that would be a thousands separator, if a cell such as 1,000 or 12.345 can be read both ways.
---@param cell string
---@return string?
local function doubtful_mark(cell)
  return cell:match "^[-+]?[1-9]%d?%d?([.,])%d%d%d$"
end

--- A cell's number, with any doubtful mark taken as decimal. 1,234.5 and 1.234,5 leave no doubt.
---@param cell string
---@return number?
local function number_of(cell)
  if cell:find "^%-?%d+%.?%d*$" then return text.number(cell) end
  local head, grouping, tail, mark = cell:match "^([-+]?[1-9]%d?%d?)([., '])(%d%d%d([.,]?)%d*)$"
  local is_grouped = head and (mark ~= "" and mark ~= grouping or #tail == 3 and not grouping:find "[.,]")
  if is_grouped then return text.number(head .. tail) end
  local percentage = text.number(cell:match "^(.-) ?%%$" or "")
  return percentage and percentage / 100 or text.number(cell)
end

---@param line string
---@param separator string
---@param keeps_margin boolean? whether empty cells at the start count
---@return string[]
local function split(line, separator, keeps_margin)
  local cells = text.cells(line, separator)
  while not keeps_margin and cells[1] == "" do
    table.remove(cells, 1)
  end
  return cells
end

--- Those that are worth trying on a line, in order.
---@param line string
---@return string[]
local function separators_in(line)
  local found = {}
  for _, separator in ipairs(SEPARATORS) do
    if separator == " " or line:find(separator, 1, true) then found[#found + 1] = separator end
  end
  return found
end

--- The columns that a line names, all or some, if it is a header.
---@param line string
---@param is_comment boolean
---@return clengine.KnotColumns?
local function find_header(line, is_comment)
  if select(2, line:gsub("%a+", "")) < 3 then return nil end
  local plain = line:lower():gsub("%b()", ""):gsub("%b[]", ""):gsub("[ _-]per[ _-]mm", "")
  for _, separator in ipairs(separators_in(plain)) do
    local cells = split(plain, separator, not is_comment)
    local columns, named = { width = #cells, is_declared = not is_comment }, 0
    for position, cell in ipairs(cells) do
      local column = COLUMN_BY_NAME[cell:match "%a+"]
      if column and not columns[column] then
        columns[column], named = position, named + 1
      end
    end
    if is_comment and named == #NAMES and #cells == #NAMES then return columns end
    if not is_comment and (named >= 4 or named == 3 and #cells == #NAMES) then return columns end
  end
end

--- Raises unless a header has all five columns. A lone unknown one, such as "Density", is the value.
---@param place string
---@param columns clengine.KnotColumns
local function complete_header(place, columns)
  local unknown = 1 + 2 + 3 + 4 + 5
  for column = 2, #NAMES do
    if not columns[column] then errors.raise('%s: the header has no column "%s"', place, NAMES[column]) end
    unknown = unknown - columns[column]
  end
  columns[1] = columns[1] or columns.width == #NAMES and unknown or nil
  if not columns[1] then errors.raise('%s: the header has no column "value"', place) end
end

--- Whether a line is prose rather than an attempt at a knot. In doubt it is a knot, and gets a message.
---@param line string
---@param is_above_header boolean
---@return boolean
local function is_title(line, is_above_header)
  local words, figures, starts_with_word = 0, 0, false
  for token in line:lower():gmatch '[^%s,;|"]+' do
    local is_word = token:find "[%a\128-\255][%a\128-\255]"
      and not (token:find "^%W?nan$" or token:find "^%W?inf$")
    if is_word and words + figures == 0 then starts_with_word = true end
    if is_word then
      words = words + 1
    elseif token:find "%w" then
      figures = figures + 1
    end
  end
  if words == 0 then return figures == 0 end
  if is_above_header then return figures < 4 or words > figures end
  return starts_with_word and (figures < 3 or words > figures)
end

--- Whether a line above the first knot is a title or, under a header, a row of units.
---@param line string
---@param columns clengine.KnotColumns
---@return boolean
local function is_preamble(line, columns)
  if not columns.is_declared then return is_title(line, false) end
  local without_units = line:gsub("%b()", "unit"):gsub("%b[]", "unit"):gsub("1/mm", "unit")
  return not without_units:find "%d" and not without_units:find "#" and is_title(without_units, true)
end

--- A row's five cells, by the separator that makes sense of it, or else a message for the one that comes nearest.
---@param place string
---@param line string
---@param columns clengine.KnotColumns
---@return string[]
local function pick_cells(place, line, columns)
  local nearest, nearest_separator, most_numbers = {}, " ", 0
  for _, separator in ipairs(separators_in(line)) do
    local cells, picked, numbers = split(line, separator, columns.is_declared), {}, 0
    for column = 1, #NAMES do
      picked[column] = cells[columns[column]] or ""
      numbers = numbers + (number_of(picked[column]) and 1 or 0)
    end
    if numbers == #NAMES and #cells <= columns.width then return picked end
    if numbers >= most_numbers then
      nearest, nearest_separator, most_numbers = cells, separator, numbers
    end
  end
  if #nearest > columns.width and nearest_separator == "," and not line:find "%." then
    errors.raise(
      "%s: found %d cells, not %d; if commas both separate cells and mark decimals, separate with semicolons",
      place,
      #nearest,
      columns.width
    )
  end
  local fits = #nearest == columns.width or columns.is_declared and #nearest < columns.width
  for column = 1, fits and #NAMES or 0 do
    local cell = nearest[columns[column]] or ""
    errors.expect(number_of(cell), place .. ": " .. NAMES[column], "a number", cell)
  end
  errors.raise("%s: expected %s, found %d cells in %s", place, LAYOUT, #nearest, errors.describe(line))
  return nearest
end

--- Splits off a comment. A # is text in a quoted cell, in a column of names before a knot's numbers, and in a
--- spreadsheet's error values, such as #N/A. A last cell that starts with one is a comment even if quoted.
---@param line string
---@param columns clengine.KnotColumns
---@return string content
---@return string comment
local function split_comment(line, columns)
  if not line:find("#", 1, true) then return line, "" end
  local masked = line:gsub('""', "  ")
  masked = masked:gsub('(%b"")()', function(quoted, after)
    return (not quoted:find '^"#' or masked:find("[^%s,;|]", after)) and ("_"):rep(#quoted)
  end)
  local may_have_names = columns.width > #NAMES and not masked:find '^[%s,;|"]*#'
  local start = masked:find('"?#', may_have_names and line:match(PAST_FIVE_NUMBERS) or 1)
  local is_error_value = start and (line:find('^"?#N/A', start) or line:find('^"?#%u[%u/0]+[!?]', start))
  if not start or is_error_value then return line, "" end
  return line:sub(1, start - 1), (line:sub(start, start + MAX_LINE_BYTES):gsub("#", "", 1))
end

--- How many cells a line has by its likeliest separator, and that separator.
---@param line string
---@return integer
---@return string
local function count_cells(line)
  local separator = separators_in(line)[1]
  return #split(line, separator), separator
end

--- A warning if a skipped line looks like a header, since its order may be another.
---@param line string
---@return string?
local function doubt_title(line)
  local count, separator = count_cells((line:gsub("%b()", ""):gsub("%b[]", "")))
  if count < #NAMES or count > #NAMES and separator == " " then return nil end
  local warning =
    "the column names in %s are not known, so the order is taken to be %s; a header of those names sets another"
  return warning:format(errors.describe(line), table.concat(NAMES, ", "))
end

--- The lines that are not blank or comments, after any header; and the columns.
---@param contents string
---@param name string
---@return { place: string, line: string }[]
---@return clengine.KnotColumns
---@return string[] warnings
local function find_rows(contents, name)
  local rows, columns, has_begun, as_comment = {}, STANDARD_COLUMNS, false, nil
  for number, whole in text.lines(contents) do
    local place, line, comment = ("%s, line %d"):format(name, number), split_comment(whole, columns)
    if #line > MAX_LINE_BYTES then
      errors.raise("%s: the line is longer than %d bytes", place, MAX_LINE_BYTES)
    end
    local is_blank, seeks_header = not line:find '[^%s,;|"]', not (has_begun or columns.is_declared)
    local header = seeks_header and find_header(is_blank and comment or line, is_blank)
    -- A column may be called "#" or "Lesion #". The first knot shows whether the line was a comment after all.
    local numbered = seeks_header and comment:find "^ ?[,;|\t]" and find_header(line .. "#" .. comment, false)
    if numbered then
      header, as_comment = numbered, is_blank and header
    end
    if header then
      complete_header(place, header)
      columns, rows = header, header.is_declared and {} or rows
    elseif not is_blank then
      rows[#rows + 1], has_begun = { place = place, line = line }, has_begun or not is_title(line, true)
      if #rows > MAX_KNOTS then check_count(name, #rows) end
    end
  end
  local first, warnings = 1, {}
  while rows[first] and is_preamble(rows[first].line, columns) do
    warnings[1] = warnings[1] or columns == STANDARD_COLUMNS and doubt_title(rows[first].line) or nil
    first = first + 1
  end
  if as_comment and rows[first] then
    local row = rows[first].line
    if not row:find "^[,;|\t]" and count_cells(row) <= #NAMES then columns = as_comment end
  end
  return table.move(rows, first, #rows, 1, {}), columns, warnings
end

--- Which of point and comma a table's other numbers show to be its decimal mark.
---@param rows string[][]
---@return table<string, boolean>
local function decimal_marks(rows)
  local marks = {}
  for _, cells in ipairs(rows) do
    for column, cell in ipairs(cells) do
      local mark = cell:match "([.,])%d[^.,]*$"
      if mark and not (column == 1 and doubtful_mark(cell)) then marks[mark] = true end
    end
  end
  return marks
end

--- A knot's value, the only number that can reach a thousand. Spreadsheets that group with a point separate with
--- neither commas nor spaces, so between those a point needs no evidence to be decimal.
---@param row { place: string, line: string }
---@param cell string
---@param marks table<string, boolean>
---@return number?
local function value_of(row, cell, marks)
  local mark = doubtful_mark(cell)
  if not mark then return number_of(cell) end
  local is_decimal, is_grouping = marks[mark], marks[mark == "," and "." or ","]
  is_decimal = is_decimal or mark == "." and not is_grouping and not row.line:find "[;|\t]"
  local ungrouped = cell:gsub("[.,]", "")
  if is_decimal and not is_grouping then return number_of(cell) end
  if is_grouping and not is_decimal then return text.number(ungrouped) end
  local message = '%s: the value %s is ambiguous, since "%s" may mark thousands or decimals; write %s or %s0'
  errors.raise(message, row.place, cell, mark, ungrouped, cell)
end

--- For values out of order, if a mark in this one was taken as decimal and might not be.
---@param cell string
---@param knot clengine.Knot
---@return string?
local function thousands_hint(cell, knot)
  if not doubtful_mark(cell) or math.abs(knot[1]) >= 1000 then return nil end
  return ("; if %s has a thousands mark, write %s"):format(cell, (cell:gsub("[.,]", "")))
end

--- Reads knots from text.
---@param contents string
---@param name string? what messages call it
---@return clengine.Knot[]
---@return string[] warnings
function knots.parse(contents, name)
  errors.expect(type(contents) == "string", "knots.parse", "text", contents)
  name = name or "transfer function"
  -- Spreadsheets and word processors write no-break spaces and a minus sign of their own.
  local plain = text.normalise(contents):gsub("\u{A0}", " "):gsub("\u{202F}", " "):gsub("\u{2212}", "-")
  local rows, columns, warnings = find_rows(plain, name)
  local cells, list = {}, {}
  for position, row in ipairs(rows) do
    cells[position] = pick_cells(row.place, row.line, columns)
  end
  local marks, hint = decimal_marks(cells), nil
  for position, row in ipairs(rows) do
    local knot = { value_of(row, cells[position][1], marks) }
    for column = 2, #NAMES do
      knot[column] = number_of(cells[position][column])
    end
    local own_hint = thousands_hint(cells[position][1], knot)
    check_knot(row.place, knot, list[position - 1], own_hint or hint)
    list[position], hint = knot, own_hint
  end
  check_count(name, #list)
  return list, warnings
end

--- Reads knots from a file; "-" is standard input.
---@param path string
---@return clengine.Knot[]
---@return string[] warnings
function knots.read(path)
  errors.expect(type(path) == "string", "knots.read", "a file's name", path)
  return knots.parse(text.read(path, MAX_FILE_BYTES), path)
end

return knots
