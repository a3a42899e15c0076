--- Finds a spreadsheet's header, and in it the columns of profits, weights and names.
local text = require "clengine.text"

local headers = {}

local SEPARATORS = { "\t", ";", ",", "|", " " }
local HEADER_LINES = 30 -- titles and notes may come first
-- What a heading may be called, the likeliest first.
local HEADINGS = {
  profit = { "profit", "value" },
  weight = { "weight" },
  name = { "name", "item", "label", "description", "id" },
}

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
---@field units string[]? the row under it, once that is known to hold units
---@field columns table<string, integer[]>

---@param line string
---@param header clengine.knapsack.Header
---@return boolean
local function is_item(line, header)
  local cells = text.cells(line, header.separator)
  local profit, weight = cells[header.columns.profit[1]] or "", cells[header.columns.weight[1]] or ""
  return profit:find "^%A*%d" ~= nil and weight:find "^%A*%d" ~= nil
end

--- Of the lines above the numbers that name both columns, the last: a title may mention them too.
---@param contents string
---@return clengine.knapsack.Header?
function headers.find(contents)
  local found
  for number, line in text.lines(contents) do
    if number > HEADER_LINES or (found and is_item(line, found)) then break end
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

--- The column of names: one that is headed so, or else the first that holds neither amount and starts with a word.
---@param header clengine.knapsack.Header
---@param first_row string[]?
---@return integer?
function headers.name_column(header, first_row)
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

return headers
