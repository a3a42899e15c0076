--- Reads the names and colours of labels from another program's colour table, or from a typed list.
--- docs/volumes.md has the formats. A header says what the columns are; without one, the numbers' places do.
local colours = require "clengine.colours"
local errors = require "clengine.errors"
local label_xml = require "clengine.volume.label_xml"
local text = require "clengine.text"

local label_table = {}

---@class clengine.LabelTable
---@field names table<integer, string> by label
---@field colours number[][] each a label, then red, green and blue from 0 to 1

--- A line of the file. `label`, `name`, `colour`, `red`, `green` and `blue` are its cells, once they are known.
---@alias clengine.LabelRow table

local MOST_BYTES, MOST_LINE_BYTES = 4 << 20, 4096
local SEPARATORS = { "\t", ";", "|", ",", ":", "=", " " }
local ITK_SNAP_NUMBERS = 6 -- red, green, blue, opacity and two switches

--- Each column's headings, the best first. "label" heads the numbers only if nothing else does.
local COLUMNS = {
  { "label", "index labelvalue labelid id idx value number no key label" },
  { "name", "name labelname structure region description label" },
  { "colour", "color colour hex" },
  { "red", "r red colorr" },
  { "green", "g green colorg" },
  { "blue", "b blue colorb" },
}

---@param row clengine.LabelRow
---@param format string
---@param ... any
local function fail(row, format, ...)
  errors.raise("%s, line %d: %s", row.path, row.number, format:format(...))
end

--- The position of each column, if the line is a header.
---@param line string
---@return table?
local function as_header(line)
  for _, separator in ipairs(SEPARATORS) do
    local cells, positions = text.cells(line, separator), {}
    local header = { line = line, separator = separator, width = #cells }
    for position, cell in ipairs(cells) do
      positions[cell:lower():gsub("%(.*", ""):gsub("%A", "")] = position
    end
    for _, column in ipairs(COLUMNS) do
      for heading in column[2]:gmatch "%a+" do
        if not header[column[1]] then
          header[column[1]], positions[heading] = positions[heading], nil
        end
      end
    end
    if header.label and (header.name or header.colour or header.red) then return header end
  end
end

--- A line's cells by the separator that follows its first number; nil if it starts with no number.
---@param line string
---@return string[]?
---@return string? separator
local function split(line)
  for _, separator in ipairs(SEPARATORS) do
    local cells = line:find(separator, 1, true) and text.cells(line:match "^[%s,;|]*(.*)", separator)
    if cells and text.number(cells[1] or "") then return cells, separator end
  end
end

--- Whether a line has a figure and several cells, and so is an attempt at a row of the header's table.
---@param line string
---@param header table
---@return boolean
local function is_under(line, header)
  local cells = text.cells(line, header.separator)
  if header.separator == " " then return text.number(cells[header.label] or "") ~= nil end
  return cells[2] ~= nil and line:find "%f[%w]%d" ~= nil
end

--- The lines under any titles and header, less comments and empty ones.
---@param path string
---@param contents string
---@param warnings string[]
---@return clengine.LabelRow[]
---@return table? header
local function find_rows(path, contents, warnings)
  local rows, header, title = {}, nil, nil
  for number, line in text.lines(contents) do
    local row = { path = path, number = number }
    if #line > MOST_LINE_BYTES then fail(row, "the line is longer than %d bytes", MOST_LINE_BYTES) end
    line = line:gsub("\u{A0}", " "):gsub('%s#%s[^"]*$', "")
    -- A row may start with # too: as a colour, or as a spreadsheet's error value.
    local has_content = line:find '^[%s,;|"]*[^%s,;|"#]'
      or header and line:find '^"?#%x%x%x%x%x%x"?[\t,;|]'
      or line:find "^#%u[%u/0]+[!?][\t,;]"
      or line:find "^#N/A"
    if has_content and line ~= (header and header.line) then
      row.line, row.cells, row.separator = line, split(line)
      if rows[1] or row.cells or header and is_under(line, header) then
        rows[#rows + 1] = row
      else
        header, title = as_header(line) or header, row
      end
    end
  end
  local first = not header and rows[1]
  if first and title and #text.cells(title.line, first.separator) == #first.cells then
    local warning = "line %d: %s does not start with a label's number, so it is skipped as a title"
    local is_like_row = first.separator ~= " " or title.line:find "%d%s*$"
    warnings[1] = is_like_row and warning:format(title.number, errors.describe(title.line)) or nil
  end
  return rows, header
end

--- Takes each row's cells from under their headings, unless spaces part both the columns and a name's words.
---@param rows clengine.LabelRow[]
---@param header table
---@return boolean
local function take_by_header(rows, header)
  for _, row in ipairs(header.separator == " " and rows or {}) do
    if #text.cells(row.line, " ") ~= header.width then return false end
  end
  for _, row in ipairs(rows) do
    local cells = text.cells(row.line, header.separator)
    if #cells > header.width and header.separator == "," then
      fail(row, "%d cells under %d headings; quote a name that has a comma in it", #cells, header.width)
    end
    for _, column in ipairs(COLUMNS) do
      local cell = cells[header[column[1]]]
      row[column[1]] = cell ~= "" and cell ~= "n/a" and cell or nil
    end
  end
  return true
end

--- How many numbers follow one another from a position, in a direction. The label does not count.
---@param cells string[]
---@param from integer
---@param step integer
---@return integer
local function count_numbers(cells, from, step)
  local position = from
  while position > 1 and text.number(cells[position] or "") do
    position = position + step
  end
  return (position - from) * step
end

--- How many numbers stand before each row's name, and how many after it.
---@param rows clengine.LabelRow[]
---@return integer
---@return integer
local function count_columns(rows)
  local before, after, coloured = ITK_SNAP_NUMBERS, math.maxinteger, 0
  for _, row in ipairs(rows) do
    local leading, trailing = count_numbers(row.cells, 2, 1), count_numbers(row.cells, #row.cells, -1)
    row.has_colour = math.max(leading, trailing) >= 3
    before, after = math.min(before, leading), math.min(after, trailing)
    coloured = coloured + (row.has_colour and 1 or 0)
  end
  local stems, distinct = {}, 0
  for _, row in ipairs(rows) do
    if coloured > 0 and not row.has_colour then
      fail(row, "expected red, green and blue, as on other lines, in %s", errors.describe(row.line))
    end
    local stem = table.concat(row.cells, " ", 2, #row.cells - after)
    distinct, stems[stem] = distinct + (stems[stem] and 0 or 1), true
  end
  if before >= 3 then return before, 0 end
  -- In "Area 4" and "Area 6", the number is what tells the names apart.
  local is_numbered = rows[1].separator == " " and after ~= 0 and after ~= 3 and distinct <= #rows / 2
  return 0, is_numbered and after - 1 or after
end

---@param rows clengine.LabelRow[]
---@param warnings string[]
local function take_by_place(rows, warnings)
  for _, row in ipairs(rows) do
    if not row.cells then
      fail(row, "expected a label's number and then its name, got %s", errors.describe(row.line))
    end
    -- FreeSurfer's tables line their columns up with tabs and spaces alike.
    local words = row.separator == "\t" and text.cells(row.line, " ")
    if words and math.max(count_numbers(words, 2, 1), count_numbers(words, #words, -1)) >= 3 then
      row.cells, row.separator = words, " "
    end
    row.colour = row.cells[#row.cells]:find "^#%x%x%x%x%x%x$" and table.remove(row.cells) or nil
  end
  local before, after = count_columns(rows)
  for _, row in ipairs(rows) do
    local cells, last = row.cells, #row.cells - after
    if last > before + 2 and row.separator:find "[,;|]" then
      fail(row, "the name could be any of %d cells; quote it, or add a header", last - before - 1)
    end
    row.label, row.name = cells[1], table.concat(cells, " ", before + 2, last)
    if math.max(before, after) >= 3 then
      row.red, row.green, row.blue = table.unpack(cells, before > 0 and 2 or last + 1)
    end
  end
  -- MRIcron's lists, which are named after their atlas, end each line with a code.
  if (after == 1 or after == 2) and rows[1].separator == " " and not rows[1].path:find "%.nii%.txt$" then
    warnings[#warnings + 1] =
      "the number that ends each line is taken for a code; if it is part of the name, put a comma after the label"
  end
end

--- A row's red, green and blue as they are written, if it has any.
---@param row clengine.LabelRow
---@return number[]?
local function read_channels(row)
  if not (row.red or row.green or row.blue) then return nil end
  local channels = {}
  for position, name in ipairs { "red", "green", "blue" } do
    local value = text.number(row[name] or "")
    if not value or value < 0 or value > 255 then
      fail(row, "expected %s from 0 to 255, got %s", name, errors.describe(row[name] or ""))
    end
    channels[position] = value
  end
  return channels
end

---@param rows clengine.LabelRow[]
---@param warnings string[]
---@return clengine.LabelTable
local function collect(rows, warnings)
  local found, seen, scale, repeated = { names = {}, colours = {} }, {}, 1, nil
  for _, row in ipairs(rows) do
    row.channels = read_channels(row)
    if row.channels and math.max(table.unpack(row.channels)) > 1 then scale = 255 end
  end
  for _, row in ipairs(rows) do
    local digits = (row.label or ""):gsub("[.,]0?0?$", ""):match "^%+?%d+$"
    local label, name = math.tointeger(tonumber(digits or "")), (row.name or ""):gsub("%c", " ")
    local colour = row.colour and colours.parse(row.colour:lower())
    if not label then
      fail(row, "expected a whole number from 0 as the label, got %s", errors.describe(row.label or ""))
    elseif row.colour and not colour and not row.channels then
      fail(row, "expected a colour such as #ff8000, got %s", errors.describe(row.colour))
    elseif not utf8.len(name) then
      fail(row, "the name has a character in another encoding; save the file as UTF-8")
    elseif seen[label] then
      local warning = "line %d: label %d is on line %d too; taking the first"
      repeated = repeated or warning:format(row.number, label, seen[label])
    elseif label > 0 then
      local unit, channels = row.channels and scale or 1, row.channels or colour
      seen[label], found.names[label] = row.number, name ~= "" and name or nil
      found.colours[#found.colours + 1] = channels
        and { label, channels[1] / unit, channels[2] / unit, channels[3] / unit }
    end
  end
  warnings[#warnings + 1] = repeated
  return found
end

--- Reads a colour table. Label 0, the background, is left out.
---@param path string
---@return clengine.LabelTable
---@return string[] warnings
function label_table.read(path)
  errors.expect_types("label_table.read", "string", path)
  local contents, warnings = text.read(path, MOST_BYTES), {}
  local found ---@type clengine.LabelTable?
  if contents:find "^%s*<" then
    found = label_xml.parse(contents)[1]
  else
    local rows, header = find_rows(path, contents, warnings)
    if rows[1] and not (header and take_by_header(rows, header)) then take_by_place(rows, warnings) end
    found = rows[1] and collect(rows, warnings)
  end
  if not found then errors.raise("%s has no labels; expected lines such as: 1 liver 221 130 101", path) end
  return assert(found), warnings
end

return errors.strict("label_table", label_table)
