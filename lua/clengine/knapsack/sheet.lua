--- Reads a spreadsheet's export: a header that names the profit and weight columns, then an item a row.
local errors = require "clengine.errors"
local text = require "clengine.text"

local sheet = {}

local SEPARATORS = { "\t", ";", ",", "|", " " }
local HEADER_LINES = 30 -- titles and notes may come first
-- What a heading may be called, the likeliest first.
local HEADINGS = {
  profit = { "profit", "value" },
  weight = { "weight" },
  name = { "name", "item", "label", "description", "id" },
}
local TOTALS = { total = true, totals = true, subtotal = true, ["grand total"] = true, sum = true }
local CURRENCIES = { "%$", "€", "£", "¥" }
local GROUP_SPACES = { " ", "\u{A0}", "\u{202F}", "'" }
local OTHER_MARK = { ["."] = ",", [","] = "." }

--- The columns that have the best heading for a role. "Weight (kg)" counts as "weight", and "Net weight" does if
--- nothing is better.
---@param cells string[]
---@param role string
---@return integer[]
local function columns_for(cells, role)
  for _, form in ipairs { "^%ss?$", "%%f[%%a]%ss?%%f[%%A]" } do
    for _, heading in ipairs(HEADINGS[role]) do
      local columns = {}
      for column, cell in ipairs(cells) do
        if cell:lower():gsub("[(%[].*", ""):gsub("%f[%s]%s+$", ""):find(form:format(heading)) then
          columns[#columns + 1] = column
        end
      end
      if columns[1] then return columns end
    end
  end
  return {}
end

---@class clengine.knapsack.Header
---@field line integer
---@field separator string
---@field cells string[]
---@field columns table<string, integer[]>

--- Of the lines above the numbers that name both columns, the last: a title may mention them too.
---@param contents string
---@return clengine.knapsack.Header?
local function find_header(contents)
  local found
  for number, line in text.lines(contents) do
    if number > HEADER_LINES then break end
    for _, separator in
      ipairs(line:lower():find "weight" and not line:find "^%s*#[^,;\t]" and SEPARATORS or {})
    do
      local cells = text.cells(line, separator)
      local columns = { profit = columns_for(cells, "profit"), weight = columns_for(cells, "weight") }
      local is_better = not found
        or (found.separator == " " and found.line < number)
        or (separator ~= " " and not line:find "%d")
      if is_better and columns.profit[1] and columns.weight[1] and columns.profit[1] ~= columns.weight[1] then
        columns.name = columns_for(cells, "name")
        found = { line = number, separator = separator, cells = cells, columns = columns }
        break
      end
    end
  end
  return found
end

--- The rows under the header that hold anything. A quoted cell may span lines.
---@param contents string
---@param header clengine.knapsack.Header
---@param path string
---@return { line: integer, [integer]: string }[]
local function rows_under(contents, header, path)
  local rows, open, start = {}, nil, nil
  local headings = table.concat(header.cells, "\n")
  local opens_cell = "%f[^\0" .. header.separator .. '] *"[^"]*$'
  for number, line in text.lines(contents) do
    if number > header.line then
      line, start = open and open .. " " .. line or line, open and start or number
      open = select(2, line:gsub('"', "")) % 2 == 1
          and (open or line:gsub('""', ""):find(opens_cell))
          and line
        or nil
      if open and number - start > HEADER_LINES then break end
      local row = open and {} or text.cells(line, header.separator) --[[@as table]]
      if row[1] and table.concat(row, "\n") ~= headings then
        rows[#rows + 1], row.line = row, start
      end
    end
  end
  if open then errors.raise("%s: line %d: a quote is never closed", path, start) end
  return rows
end

--- A cell without its currency sign and the spaces between its thousands.
---@param cell string
---@return string
local function bare(cell)
  if cell:find "^[%d.,]*$" then return cell end
  for _, currency in ipairs(CURRENCIES) do
    cell = cell
      :gsub("^(%-?)" .. currency .. " ?", "%1")
      :gsub("\u{A0}" .. currency .. "$", "")
      :gsub(" ?" .. currency .. "$", "")
  end
  for _, space in ipairs(GROUP_SPACES) do
    cell = cell:gsub("%f[%D]" .. space .. "(%d%d%d)%f[%D]", "%1")
  end
  return cell
end

--- The decimal mark that a number shows to be in use. 1,234 and 1.234 show none.
---@param word string
---@return string?
local function mark_shown(word)
  local mark = word:match "([.,])[^.,]*$"
  if not mark or word:find "^[1-9]%d?%d?[.,]%d%d%d$" then return nil end
  return word:find("%" .. mark .. ".*%" .. mark) and OTHER_MARK[mark] or mark
end

---@param word string
---@param mark string? the decimal mark, if it is known
---@return string? plain with a decimal point and no thousands marks
---@return string? fault
local function plain_number(word, mark)
  if not word:find "[.,]" then return word end
  if not mark then return nil, "may have decimals or thousands: give the decimal mark with --decimal-mark" end
  local whole, rest = word:match("^([^%" .. mark .. "]*)(.*)$")
  local group = "%" .. OTHER_MARK[mark]
  if whole:find(group) and not whole:gsub(group .. "%d%d%d", "g"):find "^%-?[1-9]%d?%d?g+$" then
    return nil, ("is not a number with the decimal mark '%s'"):format(mark)
  end
  return whole:gsub(group, "") .. rest:gsub("^,", ".")
end

--- Whether the last row is a line of totals: called so or nameless, and the sum of the others in both columns.
---@param parts table
---@param figures number[][] the profits and the weights, before any rounding
---@return boolean
local function ends_in_totals(parts, figures)
  local count = #parts.profits
  if count < 2 or not parts.names then return false end
  local name = parts.names[count]:lower()
  local is_called_so = name:find "%f[%a]totals?%f[%A]" or name:find "^sum%f[%A]"
  if not (is_called_so or (name == "" and count > 2 and parts.names[count - 1] ~= "")) then return false end
  for _, amounts in ipairs(figures) do
    local excess, total = 0, amounts[count]
    for i = 1, count - 1 do
      excess = excess + amounts[i]
    end
    if math.abs(excess - total) > 1e-9 * total then return false end
  end
  return true
end

--- The column of names: one that is headed so, or else the first that holds neither amount and starts with a word.
---@param header clengine.knapsack.Header
---@param first_row string[]?
---@return integer?
local function name_column(header, first_row)
  local columns = header.columns
  local function is_free(column)
    return column ~= columns.profit[1] and column ~= columns.weight[1]
  end
  for _, column in ipairs(columns.name) do
    if is_free(column) then return column end
  end
  for column, cell in ipairs(first_row or {}) do
    if is_free(column) and cell:find "^[%a\128-\255]" then return column end
  end
end

--- The items of a spreadsheet, or nil if the text has no header.
---@param contents string normalised
---@param path string
---@param mark string? the decimal mark
---@param parse fun(word: string): clengine.knapsack.Decimal?, string? for profits and weights
---@return table? parts all of an instance but its capacity
---@return string? mark as given, or as the numbers show it
function sheet.parse(contents, path, mark, parse)
  local header = find_header(contents)
  if not header then return nil end
  local rows, roles = rows_under(contents, header, path), { "profit", "weight" }
  for _, role in ipairs(roles) do
    local first, second = table.unpack(header.columns[role])
    if second then
      errors.raise(
        "%s: line %d: columns %d and %d could both be the %s; rename one",
        path,
        header.line,
        first,
        second,
        role
      )
    end
    for _, row in ipairs(rows) do
      mark = mark or mark_shown(bare(row[first] or ""))
    end
  end

  local names = name_column(header, rows[1])
  local parts = { profits = {}, weights = {}, names = names and {}, name = path }
  local figures = { {}, {} }
  for i, row in ipairs(rows) do
    if #row > #header.cells and (header.separator == "," or header.separator == " ") then
      errors.raise(
        "%s: line %d: %d cells under %d headings; quote a cell that has a separator in it",
        path,
        row.line,
        #row,
        #header.cells
      )
    end
    for index, role in ipairs(roles) do
      local cell = row[header.columns[role][1]] or ""
      if cell == "" then errors.raise("%s: line %d: the %s is missing", path, row.line, role) end
      -- Semicolons come from places that write a decimal comma, so only there is 1.234 in doubt.
      local plain, fault =
        plain_number(bare(cell), mark or (header.separator ~= ";" and not cell:find "," and "." or nil))
      local amount
      if plain then
        amount, fault = parse(plain)
      end
      if not amount then
        errors.raise("%s: line %d: the %s %s %s", path, row.line, role, errors.describe(cell), fault)
      end
      parts[role .. "s"][i], figures[index][i] = amount, tonumber(plain) + 0.0
    end
    if names then parts.names[i] = row[names] or "" end
  end
  if ends_in_totals(parts, figures) then
    parts.profits[#rows], parts.weights[#rows], parts.names[#rows] = nil, nil, nil
  end
  for i, name in ipairs(parts.names or {}) do
    if TOTALS[name:lower():gsub(":$", "")] then
      errors.raise(
        "%s: line %d: '%s' is not a last row with the sums of the others; remove or rename it",
        path,
        rows[i].line,
        name
      )
    end
  end
  return parts, mark
end

return sheet
