--- Reads the values to draw from rows.
local csv = require "clengine.csv"
local errors = require "clengine.errors"

local columns = {}

---@param names string|string[]|nil
---@return string[]
function columns.as_list(names)
  return type(names) == "table" and names or { names }
end

---@param value any
---@param is_logarithmic any
---@return boolean
function columns.is_drawable(value, is_logarithmic)
  if type(value) ~= "number" then return value ~= nil end
  return math.abs(value) < math.huge and (value > 0 or not is_logarithmic)
end

---@param rows table[]
---@param column string
---@return boolean
function columns.holds_numbers(rows, column)
  for _, row in ipairs(rows) do
    if row[column] ~= nil and type(row[column]) ~= "number" then return false end
  end
  return true
end

--- A column's distinct values, rising if they are numbers and else as they first appear.
---@param rows table[]
---@param column string
---@return any[] values
---@return table<string, integer> positions by label
function columns.categories(rows, column)
  local values, positions = {}, {}
  for _, row in ipairs(rows) do
    local value = row[column]
    if columns.is_drawable(value) and not positions[csv.label(value)] then
      values[#values + 1], positions[csv.label(value)] = value, 0
    end
  end
  if columns.holds_numbers(rows, column) then table.sort(values) end
  for position, value in ipairs(values) do
    positions[csv.label(value)] = position
  end
  return values, positions
end

---@param call string
---@param row table
---@param column string
---@param is_logarithmic any
---@return number? value nil if there is none that can be drawn
function columns.measurement(call, row, column, is_logarithmic)
  local value = row[column]
  if value ~= nil and type(value) ~= "number" then
    errors.raise("%s: column %s: expected numbers, got %s", call, column, errors.describe(value))
  end
  return columns.is_drawable(value, is_logarithmic) and value or nil
end

return columns
