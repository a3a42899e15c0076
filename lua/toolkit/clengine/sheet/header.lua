--- Finds a sheet's header, and in it the position of each column.
local numbers = require "clengine.sheet.numbers"
local prose = require "clengine.sheet.prose"
local text = require "clengine.text"

local headers = {}

local SEPARATORS = { "\t", ";", ",", "|", " " }
headers.MOST_LINES = 30 -- titles and notes may come first

---@class clengine.sheet.Header
---@field line integer? nil if no row of the sheet is a header: a comment gives the order, or nothing does
---@field separator string
---@field cells string[]? nil if nothing names the columns
---@field width integer
---@field keeps_margin boolean? whether empty cells at the start of a row count
---@field [integer] integer[] for each column, the positions that could be its own

--- The separators that are worth trying on a line, in order.
---@param line string
---@return string[]
function headers.separators(line)
  local found = {}
  for _, separator in ipairs(SEPARATORS) do
    if separator == " " or line:find(separator, 1, true) then found[#found + 1] = separator end
  end
  return found
end

---@param line string
---@param separator string
---@param keeps_margin any
---@return string[]
local function split(line, separator, keeps_margin)
  local cells = text.cells(line, separator)
  while not keeps_margin and cells[1] == "" do
    table.remove(cells, 1)
  end
  return cells
end

--- The positions that have the best of some headings. "Weight (kg)" counts as "weight", and "Net weight" does if
--- nothing is better. In free form, the first cell that starts with any of them has it.
---@param cells string[]
---@param headings string[]
---@param is_free_form boolean?
---@return integer[]
function headers.positions(cells, headings, is_free_form)
  local words = " " .. table.concat(headings, " ") .. " "
  for position, cell in ipairs(is_free_form and cells or {}) do
    if words:find(" " .. (cell:lower():match "%a+" or "") .. " ", 1, true) then return { position } end
  end
  for _, form in ipairs(is_free_form and {} or { "^%ss?$", "%%f[%%a]%ss?%%f[%%A]" }) do
    for _, heading in ipairs(headings) do
      local found, pattern = {}, form:format(heading:gsub("%p", "%%%0"))
      for position, cell in ipairs(cells) do
        if cell:lower():gsub("[(%[].*", ""):gsub("%f[%s]%s+$", ""):find(pattern) then
          found[#found + 1] = position
        end
      end
      if found[1] then return found end
    end
  end
  return {}
end

--- For how many columns a line has a heading anywhere in it. This is quick, and rules most lines out.
---@param line string
---@param layout clengine.sheet.Layout
---@return integer
local function count_headings(line, layout)
  local count, lower = 0, line:lower()
  for _, headings in ipairs(line:find "%a" and layout.columns or {}) do
    local has_one = false
    for _, heading in ipairs(headings) do
      has_one = has_one or lower:find(heading, 1, true) ~= nil
    end
    count = count + (has_one and 1 or 0)
  end
  return count
end

--- A line as a header, if it names every column. In free form, most will do, and a lone unknown heading is the first
--- column's; but a comment must have nothing else.
---@param line string
---@param number integer? nil for a comment
---@param layout clengine.sheet.Layout
---@return clengine.sheet.Header?
local function match(line, number, layout)
  local count, is_free_form = #layout.columns, layout.free_form
  local plain = is_free_form and line:lower():gsub("%b()", ""):gsub("%b[]", ""):gsub("[ _-]per[ _-]mm", "")
    or line
  for _, separator in ipairs(count_headings(plain, layout) > count / 2 and headers.separators(plain) or {}) do
    local cells, taken, named, unknown = split(plain, separator, number), {}, 0, count * (count + 1) // 2
    local header =
      { line = number, separator = separator, cells = text.cells(line, separator), width = #cells }
    header.keeps_margin = number ~= nil
    -- Under a lone heading, a space is part of a number.
    if separator == " " and not plain:gsub("%s*[(%[].*", ""):find "%S%s+%S" then
      cells = { plain:match "^%s*(.-)%s*$" }
      header.separator, header.cells, header.width = "\t", cells, 1
    end
    for index, headings in ipairs(layout.columns) do
      header[index] = headers.positions(cells, headings, is_free_form)
      local position = header[index][1]
      if position and not taken[position] then
        taken[position], named, unknown = true, named + 1, unknown - position
      end
    end
    local is_full = #cells == count
    if is_full and named == count - 1 and not header[1][1] then header[1][1] = unknown end
    local has_most = is_free_form and number and named > count / 2 and (is_full or named == count - 1)
    if has_most or named == count and (number or is_full) then return header end
  end
end

--- A free-form line's cells, by the separator that gives the most numbers.
---@param line string
---@param header clengine.sheet.Header
---@return string[] cells
---@return string separator
---@return boolean is_row whether every column has a number
function headers.split_freely(line, header)
  local best, best_separator, most = {}, " ", 0
  for _, separator in ipairs(headers.separators(line)) do
    local cells, count = split(line, separator, header.keeps_margin), 0
    for index = 1, #header do
      local cell = cells[header[index][1]]
      count = count + (cell and numbers.is_number(cell) and 1 or 0)
    end
    if count == #header and #cells <= header.width then return cells, separator, true end
    if count > most or count == most and #cells > #best then
      best, best_separator, most = cells, separator, count
    end
  end
  return best, best_separator, false
end

--- Whether a line has the shape of a header of so many columns, whatever its words.
---@param line string
---@param count integer
---@return boolean
function headers.could_be(line, count)
  line = line:gsub("%b()", ""):gsub("%b[]", "")
  local separator = headers.separators(line)[1]
  local cells = split(line, separator)
  return #cells == count or #cells > count and separator ~= " "
end

--- Of the lines above the numbers that name the columns, the last: a title may mention them too.
---@param contents string
---@param layout clengine.sheet.Layout
---@return clengine.sheet.Header?
function headers.find(contents, layout)
  local found
  for number, line in text.lines(contents) do
    local cells, is_row = found and text.cells(line, found.separator), found ~= nil
    for _, positions in ipairs(found or {}) do
      is_row = is_row and numbers.bare(cells[positions[1]] or ""):find "^%A*%d" ~= nil
    end
    if is_row or number > headers.MOST_LINES then break end
    local header = not line:find "^%s*#[^,;\t]" and match(line, number, layout)
    if header and (not found or found.separator == " " or header.separator ~= " " and not line:find "%d") then
      found = header
    end
  end
  return found
end

--- The first header row above the numbers; or else the last comment that names the columns; or else their own order.
---@param contents string
---@param layout clengine.sheet.Layout
---@return clengine.sheet.Header
function headers.find_optional(contents, layout)
  local found, commented = { separator = " ", width = #layout.columns }, nil
  for index in ipairs(layout.columns) do
    found[index] = { index }
  end
  for number, whole in text.lines(contents) do
    local line, comment = "", ""
    if whole ~= "" then
      line, comment = prose.split_comment(whole)
    end
    if #line > prose.MOST_LINE_BYTES then break end
    local may_be_row = line:find "%d"
    if
      may_be_row
      and commented
      and not line:find "^[,;|\t]"
      and select(3, headers.split_freely(line, commented))
    then
      commented.line = found.line
      return commented
    end
    if may_be_row and select(3, headers.split_freely(line, found)) then break end
    if not found.line and whole:find "%a" then
      local header = match(line == "" and comment or line, line ~= "" and number or nil, layout)
      -- A column may be called "#" or "Lesion #". The first row shows whether the line was a comment after all.
      local numbered = comment:find "^ ?[,;|\t]"
        and match(whole:sub(1, prose.MOST_LINE_BYTES), number, layout)
      found, commented = numbered or header or found, numbered and line == "" and header
    end
  end
  return found
end

return headers
