--- Writes rows of results as CSV.
local csv = {}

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
local function cell(value)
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
      cells[index] = cell(position == 0 and column or rows[position][column])
    end
    lines[position + 1] = table.concat(cells, ",") .. "\n"
  end
  return table.concat(lines)
end

return csv
