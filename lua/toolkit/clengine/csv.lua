--- Writes rows of results as CSV.
local errors = require "clengine.errors"

local csv = {}

--- Every name that some row has, in order.
---@param call string
---@param rows table[]
---@return string[]
function csv.column_names(call, rows)
  local names, seen = {}, {}
  for _, row in ipairs(rows) do
    errors.expect(type(row) == "table", call, "rows that are tables", row)
    for name in pairs(row) do
      if type(name) == "string" and not seen[name] then
        names[#names + 1], seen[name] = name, true
      end
    end
  end
  table.sort(names)
  return names
end

--- A value as a table or a chart shows it. A list, such as a work-group's sizes, becomes "8x8",
--- and a record "h=2 w=1".
---@param value any
---@return string
function csv.label(value)
  if type(value) ~= "table" then return value == nil and "" or tostring(value) end
  local parts, fields = {}, {}
  for position, part in ipairs(value) do
    parts[position] = csv.label(part)
  end
  for name, part in pairs(value) do
    if not parts[name] then fields[#fields + 1] = csv.label(name) .. "=" .. csv.label(part) end
  end
  table.sort(fields)
  if #parts > 0 then table.insert(fields, 1, table.concat(parts, "x")) end
  return table.concat(fields, " ")
end

--- A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
---@param value any
---@return string
function csv.cell(value)
  local label = csv.label(value)
  if label:find "^[=+%-@\t\r]" and type(value) ~= "number" and not tonumber(label) then
    label = "'" .. label
  end
  return label:find '[",;\t\r\n]' and '"' .. label:gsub('"', '""') .. '"' or label
end

--- A header, then a line for each row.
---@param rows table[]
---@param columns string[]
---@return string
function csv.encode(rows, columns)
  local lines = {}
  for position = 0, #rows do
    local cells = {}
    for index, column in ipairs(columns) do
      cells[index] = csv.cell(position == 0 and column or rows[position][column])
    end
    lines[position + 1] = table.concat(cells, ",") .. "\n"
  end
  return table.concat(lines)
end

return errors.strict("csv", csv)
