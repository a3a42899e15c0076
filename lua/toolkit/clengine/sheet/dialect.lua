--- Finds from its first lines how a table of numbers is written, when no heading is known beforehand. In doubt a line is
--- a row, so that it gets a message and is not lost.
local errors = require "clengine.errors"
local headers = require "clengine.sheet.header"
local numbers = require "clengine.sheet.numbers"
local prose = require "clengine.sheet.prose"
local text = require "clengine.text"

local dialect = {}

local SAMPLE_LINES, SAMPLE_BYTES = 2 * headers.MOST_LINES, 1 << 12
local SPECIAL = { nan = true, inf = true, infinity = true }
local GAPS = { na = true, ["n/a"] = true, ["#n/a"] = true, null = true, ["-"] = true, ["?"] = true }

---@class clengine.sheet.Record
---@field line integer
---@field start integer its position in the text
---@field text string without its comment
---@field cells string[]
---@field comment string? the line before, if that is a comment
---@field follows_gap boolean? whether the line before is blank or a comment

---@class clengine.sheet.Dialect
---@field separator string
---@field names string[]?
---@field margin integer how many columns at the left are empty
---@field width integer with the margin
---@field rows clengine.sheet.Record[] the first few

---@class clengine.sheet.DialectOptions
---@field separator string?
---@field header boolean? whether the first line that holds anything names the columns
---@field skip integer? lines to pass over first

---@param cell string
---@return boolean
local function is_plain_number(cell)
  return text.number(cell) ~= nil or SPECIAL[cell:lower():match "^[-+]?(.*)"] == true
end

---@param cell string
---@return boolean
function dialect.is_number(cell)
  return is_plain_number(cell) or numbers.is_number(cell)
end

---@param cells string[]
---@param test fun(cell: string): any
---@return boolean
local function any(cells, test)
  for _, cell in ipairs(cells) do
    if test(cell) then return true end
  end
  return false
end

--- Whether all cells but the empty ones pass a test.
---@param cells string[]
---@param test fun(cell: string): any
---@return boolean
local function all(cells, test)
  return not any(cells, function(cell)
    return cell ~= "" and not test(cell)
  end)
end

--- Whether cells are data: one is a number, or none is a word.
---@param cells string[]
---@return boolean
function dialect.is_row(cells)
  return any(cells, dialect.is_number)
    or all(cells, function(cell)
      return GAPS[cell:lower()] or cell:find "^[-+.]*%d"
    end)
end

--- The first lines that hold anything. A quoted cell may span lines.
---@param contents string with any line ends
---@param skip integer
---@return clengine.sheet.Record[]
local function sample(contents, skip)
  local records, position, line = {}, contents:find "^\xEF\xBB\xBF" and 4 or 1, 0
  local function next_line()
    local whole, after = contents:match("^([^\r\n]*)\r?\n?()", position)
    position, line = after, line + 1
    return whole
  end
  local comment, follows_gap
  while position <= #contents and #records < SAMPLE_LINES do
    local has_row = #records > 3 or #records > 1 and records[#records].text:find "^%s*[-+.]?%d"
    if has_row and position - records[1].start > SAMPLE_BYTES then break end
    local record = { start = position, line = line + 1, comment = comment, follows_gap = follows_gap }
    local whole = next_line()
    while line > skip and line - record.line < headers.MOST_LINES and whole:find('"', 1, true) do
      if whole:find "^%s*#" or not whole:gsub('""', ""):gsub('%b""', "_"):find '%f[^\0%s;,|]"' then break end
      whole = whole .. "\n" .. next_line()
    end
    local content, remark = prose.split_comment(whole)
    -- After words, as in "Item #" and "Flat #3", the sign is text.
    if content:find "%a[%s,;|]*$" and not remark:find "^ " then content = whole end
    if line > skip and content ~= "" then
      record.text, comment, follows_gap = content, nil, false
      records[#records + 1] = record
    else
      comment, follows_gap = line > skip and remark ~= "" and remark or nil, true
    end
  end
  return records
end

--- The first separator that splits a line into plain numbers, or else into numbers, or else gives any number.
---@param line string
---@return string?
---@return boolean? is_plain
local function separator_of(line)
  local is_cut = #line > prose.MOST_LINE_BYTES
  line = line:sub(1, prose.MOST_LINE_BYTES):match "^%s*(.*%S)" or ""
  local for_all, for_some
  for _, separator in ipairs(headers.separators(line)) do
    local cells = text.cells(line, separator)
    if is_cut and #cells > 1 then cells[#cells] = nil end
    if all(cells, is_plain_number) then return separator, true end
    for_all = for_all or separator ~= " " and all(cells, dialect.is_number) and separator or nil
    for_some = for_some or any(cells, dialect.is_number) and separator or nil
  end
  return for_all or for_some
end

--- The separator of most lines. A lone number speaks for none, and tabs among spaces are white space.
---@param records clengine.sheet.Record[]
---@return string
local function find_separator(records)
  local votes, best, has_spaced_row = {}, nil, false
  for _, record in ipairs(records) do
    local separator, is_plain = separator_of(record.text)
    if separator and (separator ~= " " or record.text:find "%S%s+%S") then
      votes[separator] = (votes[separator] or 0) + 1
      has_spaced_row = has_spaced_row or separator == " " and is_plain == true
      if votes[separator] >= (votes[best] or 0) then best = separator end
    end
  end
  if best == "\t" and has_spaced_row then return " " end
  local last = records[#records]
  return best or last and headers.separators(last.text)[1] or " "
end

--- Whether a line of numbers is all in quotes, above one that has none.
---@param record clengine.sheet.Record
---@param below clengine.sheet.Record?
---@return boolean
local function is_quoted_header(record, below)
  return below ~= nil and not (record.text:gsub('%b""', ""):find "[^%s,;|]" or below.text:find '"')
end

--- Takes the titles, the header and any units in brackets from the records.
---@param records clengine.sheet.Record[]
---@param separator string
---@return clengine.sheet.Record? header or else the last title
local function take_preamble(records, separator)
  local body, above = records[#records].cells, nil
  while records[1] do
    local record, cells = records[1], records[1].cells
    local is_full, has_header = #cells == #body, above and #above.cells == #body
    local is_units = has_header and not record.text:gsub("%b()", ""):gsub("%b[]", ""):find '[^%s,;|"]'
    if has_header and not (is_units or record.follows_gap or separator == " " or #cells == 1) then break end
    if dialect.is_row(cells) and not is_units then
      local is_title = not (is_full or has_header)
        and dialect.is_number(body[1] or "")
        and prose.is_title(record.text)
      if not (is_title or not has_header and is_full and is_quoted_header(record, records[2])) then break end
    end
    table.remove(records, 1)
    if not is_units and (is_full or not has_header) then above = record end
  end
  return above
end

--- The cells in a row: those of the first, with the empty ones at its end that others fill.
---@param rows clengine.sheet.Record[]
---@param separator string
---@return integer
local function find_width(rows, separator)
  local width = #rows[1].cells
  for _, row in ipairs(separator ~= " " and rows or {}) do
    if #row.cells > width and #row.cells <= #text.cells(rows[1].text .. "x", separator) then
      width = #row.cells
    end
  end
  return width
end

--- The columns' names, from the line above the rows or from a comment there, as NumPy writes them.
---@param self clengine.sheet.Dialect
---@param above clengine.sheet.Record?
---@param name string
---@param given clengine.sheet.DialectOptions
---@return string[]?
local function find_names(self, above, name, given)
  local separator, first = self.separator, self.rows[1]
  if not above then
    local cells = text.cells(first.comment or "", separator)
    return #cells == self.width and #cells > 1 and not dialect.is_row(cells) and cells or nil
  end
  local cells = above.cells
  if self.width == 1 and separator == " " then return text.cells(above.text, "\t") end
  if given.header or #cells == self.width or #cells > 1 and separator ~= " " and not above.text:find ", " then
    return cells
  end
  local could_be_one_column = #cells == 1 and separator == "," and not given.separator
  for _, row in ipairs(self.rows) do
    could_be_one_column = could_be_one_column and row.text:find "^%s*[-+]?%d+,?%d*%s*$" ~= nil
  end
  if could_be_one_column then
    local message =
      '%s, line %d: %s under one heading may be one number or two; give separator = ";" for one or "," for two'
    errors.raise(message, name, first.line, errors.describe(first.text))
  end
end

---@param self clengine.sheet.Dialect
---@param position integer
---@return boolean
local function is_empty(self, position)
  for _, row in ipairs(self.rows) do
    if row.cells[position] ~= "" then return false end
  end
  return not self.names or self.names[position] == ""
end

---@param contents string with any line ends
---@param name string what messages call it
---@param given clengine.sheet.DialectOptions
---@return clengine.sheet.Dialect
function dialect.find(contents, name, given)
  local rows = sample(contents, given.skip or 0)
  local separator = given.separator or find_separator(rows)
  for _, record in ipairs(rows) do
    record.cells = text.cells(record.text, separator)
  end
  local above = given.header and table.remove(rows, 1)
    or given.header == nil and rows[1] and take_preamble(rows, separator)
    or nil
  if not rows[1] then errors.raise("%s has no rows of numbers in its first %d lines", name, SAMPLE_LINES) end
  local self = { separator = separator, rows = rows, margin = 0, width = find_width(rows, separator) }
  self.names = given.header ~= false and find_names(self, above, name, given) or nil
  self.width = math.max(self.names and #self.names or self.width, 1)
  -- Only a header, or the whole of a short file, shows that a column stays empty.
  local is_known = self.names or #rows < headers.MOST_LINES and #contents < SAMPLE_BYTES
  while is_known and is_empty(self, self.margin + 1) do
    self.margin = self.margin + 1
  end
  return self
end

return errors.strict("dialect", dialect)
