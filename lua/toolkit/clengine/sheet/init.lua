--- Reads columns of numbers from a spreadsheet's export, or from a table typed by hand. docs/toolkit.md is the reference.
local class = require "clengine.class"
local errors = require "clengine.errors"
local headers = require "clengine.sheet.header"
local numbers = require "clengine.sheet.numbers"
local options = require "clengine.options"
local prose = require "clengine.sheet.prose"
local text = require "clengine.text"

local sheet = {}

local LINES_IN_A_CELL = 30 -- more show that a quote was left open
local SAMPLE_ROWS = 30 -- show whether a column holds numbers
local FINITE_DIGITS = 300 -- fewer cannot overflow a float
local HEADINGS = options.list(options.of_type "string")

---@class clengine.sheet.Layout
---@field columns string[][] for each, its headings in lower case; messages use the first
---@field labels string[]? the headings of a column of names
---@field small_from integer? the columns from this one on stay under a thousand, so that 1.250 has decimals
---@field decimal_mark "."|","|nil
---@field most_rows integer?
---@field free_form boolean? whether it may be typed by hand: with comments, no header, and each line in its own style

-- stylua: ignore
sheet.LAYOUT = options.declare {
  { "columns", options.list(HEADINGS), required = true, expected = "a list of lists of headings",
    about = "For each column, its headings, in lower case and the likeliest first" },
  { "labels", HEADINGS, expected = "a list of headings", about = "The headings of a column of names. If none matches, the first further column of text serves" },
  { "small_from", options.integer(1), about = "The columns from this one on stay under a thousand, so `1.250` there has decimals" },
  { "decimal_mark", options.choice { ".", "," }, expected = '"." or ","', about = "For a sheet whose numbers leave it open" },
  { "most_rows", options.integer(0), about = "More lines with a digit are refused before any is read" },
  { "free_form", options.boolean, default = false, about = "Reads tables typed by hand too" },
}

---@class clengine.Sheet
---@field name string
---@field warnings string[]
---@field decimal_mark string? as given, or once the rows have shown it
---@field label_position integer? of the column of names, if there is one
---@field package layout clengine.sheet.Layout
---@field header clengine.sheet.Header
---@field body string the text, with the header and the lines above it left empty
---@field package skipped integer the last line that is above the rows
---@field package units string[]? the row under the header, if it holds units
---@field package first_row string[]?
---@field package added_from integer the columns from this one on may have empty cells
---@field package marks table<string, boolean>? the decimal marks that the numbers show
local Sheet = class.new "sheet"

--- Raises an error about a line.
---@param line integer
---@param format string
---@param ... any
function Sheet:fail(line, format, ...)
  errors.raise("%s, line %d: %s", self.name, line, format:format(...))
end

---@param self clengine.Sheet
---@return string
local function column_names(self)
  local names = {}
  for index, headings in ipairs(self.layout.columns) do
    names[index] = headings[1]
  end
  return table.concat(names, ", ")
end

---@param cells string[]
---@param other string[]?
---@return boolean
local function repeats(cells, other)
  return other ~= nil and cells[1] == other[1] and table.concat(cells, "\n") == table.concat(other, "\n")
end

--- Iterates over the lines that hold anything, giving each one's number, cells, separator and text. A quoted cell may
--- span lines. The header and its units may be repeated, as on each page of a report.
---@param self clengine.Sheet
---@return function
local function records(self)
  local next_line, header, is_free_form = text.lines(self.body), self.header, self.layout.free_form
  local opens_cell = "%f[^\0" .. header.separator .. '] *"[^"]*$'
  local past_names = header.width > #header and #header or nil
  local function has_odd_quotes(line)
    return line:find('"', 1, true) and select(2, line:gsub('"', "")) % 2 == 1
  end
  local function complete(start, line)
    if not (has_odd_quotes(line) and line:gsub('""', ""):find(opens_cell)) then return line end
    for number, more in next_line do
      line = line .. " " .. more
      if has_odd_quotes(more) then return line end
      if number - start > LINES_IN_A_CELL then break end
    end
    self:fail(start, "a quote is never closed")
  end
  return function()
    for number, line in next_line do
      local cells, separator = nil, header.separator
      if is_free_form and line ~= "" then
        line = prose.split_comment(complete(number, (prose.split_comment(line, past_names))), past_names)
        if #line > prose.MOST_LINE_BYTES then
          self:fail(number, "the line is longer than %d bytes", prose.MOST_LINE_BYTES)
        end
        if line ~= "" then
          cells, separator = headers.split_freely(line, header)
        end
      elseif line ~= "" then
        cells = text.cells(complete(number, line), separator)
      end
      if
        cells
        and cells[1]
        and number > self.skipped
        and not (repeats(cells, header.cells) or repeats(cells, self.units))
      then
        return number, cells, separator, line
      end
    end
  end
end

--- The decimal mark by the sheet's numbers: the first that one shows, or in free form the only one. Without any, a point
--- is decimal, but not between the separators of places that may group thousands with it.
---@param self clengine.Sheet
---@param word string
---@param line string
---@return string?
local function mark_for(self, word, line)
  local marks, layout = self.marks or {}, self.layout
  if not self.marks then
    for _, cells in records(self) do
      for index, positions in ipairs(self.header) do
        local mark = numbers.mark_of(numbers.bare(cells[positions[1]] or ""), index >= layout.small_from)
        if mark and (layout.free_form or not next(marks)) then marks[mark] = true end
      end
      if next(marks) and not layout.free_form then break end
    end
    self.marks, self.decimal_mark = marks, not (marks["."] and marks[","]) and next(marks) or nil
  end
  if next(marks) or word:find "," then return self.decimal_mark end
  return not (layout.free_form and line:find "[;|\t]" or self.header.separator == ";") and "." or nil
end

--- A cell's number in plain digits.
---@param self clengine.Sheet
---@param number integer
---@param line string
---@param index integer of its column
---@param cell string
---@return string
local function read_cell(self, number, line, index, cell)
  -- Most cells are only digits and the known decimal mark.
  local whole, point, fraction = cell:match "^(%d+)([.,]?)(%d*)$"
  if whole and #cell < FINITE_DIGITS and (point == "" or point == self.decimal_mark) then
    return point == "," and whole .. "." .. fraction or cell
  end
  local layout, word = self.layout, numbers.bare(cell)
  local name, mark = layout.columns[index][1], nil
  if word:find "[.,]" then
    local own = layout.free_form and numbers.mark_of(word, index >= layout.small_from)
    mark = layout.decimal_mark or own or mark_for(self, word, line)
    if not mark then
      local message =
        "the %s %s is ambiguous, since its mark may be for thousands or decimals; write %s or %s0%s"
      local advice = not layout.free_form and ", or give the mark with " .. options.mention "decimal_mark"
      self:fail(number, message, name, word, word:gsub("[.,]", ""), word, advice or "")
    end
  end
  local digits = numbers.digits(word, mark)
  if digits then return digits end
  if cell == "" and index >= self.added_from then return cell end
  if cell == "" then self:fail(number, "the %s is missing; expected a number", name) end
  local fault = not utf8.len(cell) and "has a character in another encoding; save the file as UTF-8"
    or "is not a number" .. (mark and (" with the decimal mark '%s'"):format(mark) or "")
  return self:fail(number, "the %s %s %s", name, errors.describe(cell), fault) --[[@as string]]
end

--- Iterates over the rows, giving each one's line, its numbers as decimal strings, and its name.
---@return function
function Sheet:rows()
  class.check(Sheet, self, "rows")
  local next_record, header = records(self), self.header
  return function()
    local number, cells, separator, line = next_record()
    if not number then return nil end
    -- Cells past a header's last are notes, unless the separator can also be part of a number.
    if
      header.line and #cells > header.width and separator:find "[, ]"
      or not header.line and #cells ~= header.width
    then
      local fault = header.line and ("%d cells under %d headings"):format(#cells, header.width)
        or ("expected %d numbers (%s), found %d cells"):format(#header, column_names(self), #cells)
      local advice = #cells > header.width
        and "; quote a cell that has a separator in it, or separate with semicolons"
      self:fail(number, "%s in %s%s", fault, errors.describe(line), advice or "")
    end
    local row = {}
    for index = 1, #header do
      row[index] = read_cell(self, number, line, index, cells[header[index][1]] or "")
    end
    return number, row, self.label_position and (cells[self.label_position] or "")
  end
end

--- The headings, with those of the columns that are read left empty.
---@param self clengine.Sheet
---@return string[]
local function other_headings(self)
  local cells = self.header.line and self.header.cells or {}
  local others = table.move(cells, 1, #cells, 1, {})
  for _, positions in ipairs(self.header.line and self.header or {}) do
    others[positions[1]] = ""
  end
  return others
end

--- The column of names: one that is headed so, or else the first that is not asked for and starts with a word.
---@param self clengine.Sheet
---@return integer?
local function find_labels(self)
  local taken, labels = {}, self.layout.labels
  if not (labels and self.header.line) then return nil end
  for _, positions in ipairs(self.header) do
    taken[positions[1]] = true
  end
  for _, position in ipairs(headers.positions(self.header.cells, labels)) do
    if not taken[position] then return position end
  end
  for position, cell in ipairs(self.first_row or {}) do
    if not taken[position] and cell:find "^[%a\128-\255]" then return position end
  end
end

--- Raises unless a column has exactly one position.
---@param self clengine.Sheet
---@param index integer
local function check_position(self, index)
  local line, column = self.header.line or 0, self.layout.columns[index][1]
  local first, second = table.unpack(self.header[index], 1, 2)
  if not first then self:fail(line, 'the header has no column "%s"', column) end
  if second then
    self:fail(line, "columns %d and %d could both be the %s; rename one", first, second, column)
  end
end

--- Reads one of the other columns too, as each row's next number, which is "" for an empty cell.
---@param headings string[]
function Sheet:add_column(headings)
  class.check(Sheet, self, "add_column")
  errors.expect(HEADINGS.accept(headings) ~= nil, "add_column", "a list of headings", headings)
  if not self.header.line then errors.raise("%s has no header, so no column can be added", self.name) end
  local index = #self.header + 1
  self.layout.columns = table.move(self.layout.columns, 1, index - 1, 1, { [index] = headings })
  self.header[index] = headers.positions(other_headings(self), headings)
  check_position(self, index)
  self.label_position = find_labels(self)
end

---@param self clengine.Sheet
---@param position integer
---@return boolean
local function has_numbers(self, position)
  local next_record = records(self)
  for _ = 1, SAMPLE_ROWS do
    local _, cells = next_record()
    if cells and numbers.is_number(cells[position] or "") then return true end
  end
  return false
end

--- The headings, as written, of the columns of numbers that are not read and have one of some words.
---@param words string[]
---@return string[]
function Sheet:ignored(words)
  class.check(Sheet, self, "ignored")
  errors.expect(HEADINGS.accept(words) ~= nil, "ignored", "a list of headings", words)
  local found = {}
  for position, heading in ipairs(other_headings(self)) do
    if headers.positions({ heading }, words)[1] and has_numbers(self, position) then
      found[#found + 1] = heading
    end
  end
  return found
end

--- Whether a line under a header has text but no number, such as EUR and m3.
---@param self clengine.Sheet
---@param cells string[]
---@param line string
---@return boolean
local function is_units(self, cells, line)
  if self.layout.free_form then
    return not line:gsub("%b()", ""):gsub("%b[]", ""):gsub("1/mm", ""):find "[%d#]"
  end
  local figures = ""
  for _, positions in ipairs(self.header) do
    figures = figures .. " " .. (cells[positions[1]] or "")
  end
  return not self.units and figures:find "%S" ~= nil and not figures:gsub("%a%^?[23]%f[%W]", ""):find "%d"
end

--- Passes over the titles and units above the rows, and returns the first row's cells.
---@param self clengine.Sheet
---@return string[]?
local function skip_preamble(self)
  local header = self.header
  for number, cells, _, line in records(self) do
    if not (header.line and is_units(self, cells, line) or not header.line and prose.is_title(line)) then
      return cells
    end
    -- A title may be a header in another language, and so in another order.
    if not (header.cells or self.warnings[1]) and headers.could_be(line, #header) then
      local warning =
        "the column names in %s are not known, so the order is taken to be %s; a header of those names sets another"
      self.warnings[1] = warning:format(errors.describe(line), column_names(self))
    end
    self.skipped, self.units = number, header.line and cells
  end
end

--- The sheet in a text, or nil if that has no header and needs one.
---@param contents string
---@param name string what messages call it
---@param layout clengine.sheet.Layout
---@return clengine.Sheet?
function sheet.parse(contents, name, layout)
  errors.expect(type(contents) == "string", "sheet.parse", "a text", contents)
  errors.expect(type(name) == "string", "sheet.parse", "a name for the text", name)
  layout, contents = sheet.LAYOUT:check("sheet.parse", layout), text.normalise(contents)
  layout.small_from = layout.small_from or math.maxinteger
  if layout.free_form then contents = numbers.plain_signs(contents) end
  local header = (layout.free_form and headers.find_optional or headers.find)(contents, layout)
  if not header then return nil end
  local self =
    setmetatable({ name = name, layout = layout, header = header, warnings = {}, skipped = 0 }, Sheet)
  self.body, self.decimal_mark = contents:gsub("[^\n]*\n?", "\n", header.line or 0), layout.decimal_mark
  self.added_from = #header + 1
  for index in ipairs(header) do
    check_position(self, index)
  end
  local most, body = layout.most_rows, layout.free_form and self.body:gsub("#[^\n]*", "") or self.body
  if most and select(2, body:gsub("%d[^\n]*", "", most + 1)) > most then
    errors.raise("%s has more than the limit of %d lines of numbers", name, most)
  end
  self.first_row = skip_preamble(self)
  self.label_position = find_labels(self)
  local label = self.units and self.units[self.label_position] or ""
  if label:find "[%w\128-\255]" then
    local warning = "line %d: %s has no numbers, so it is skipped as a row of units"
    self.warnings[1] = warning:format(self.skipped, errors.describe(label))
  end
  return self
end

return errors.strict("sheet", sheet)
