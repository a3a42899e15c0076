--- The knots of a transfer function, from a file or a list. A file has `value red green blue opacity` on each
--- line, typed by hand or saved from a spreadsheet.
local errors = require "clengine.errors"
local numbers = require "clengine.sheet.numbers"
local sheets = require "clengine.sheet"
local text = require "clengine.text"

local knots = {}

--- Value, red, green, blue and opacity per mm, in that order.
---@alias clengine.Knot number[]

local NAMES = { "value", "red", "green", "blue", "opacity" }
local COLUMNS = {
  { "value", "intensity", "scalar", "hu", "x" },
  { "red", "r" },
  { "green", "g" },
  { "blue", "b" },
  { "opacity", "alpha", "a" },
}
local LAYOUT = "5 numbers (value red green blue opacity)"
local MAX_KNOTS, MAX_FILE_BYTES = 1 << 16, 8 << 20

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

--- Reads knots from text.
---@param contents string
---@param name string? what messages call it
---@return clengine.Knot[]
---@return string[] warnings
function knots.parse(contents, name)
  errors.expect(type(contents) == "string", "knots.parse", "text", contents)
  name = name or "transfer function"
  local layout = { columns = COLUMNS, small_from = 2, most_rows = MAX_KNOTS, free_form = true }
  local sheet, list, hint = assert(sheets.parse(contents, name, layout)), {}, nil
  for line, row in sheet:rows() do
    local knot = {}
    for column = 1, #NAMES do
      knot[column] = tonumber(row[column])
    end
    -- For values out of order, if a mark was taken as decimal and might not be.
    local own_hint = numbers.is_ambiguous(row[1])
        and ("; if %s has a thousands mark, write %s"):format(row[1], (row[1]:gsub("%.", "")))
      or nil
    check_knot(("%s, line %d"):format(name, line), knot, list[#list], own_hint or hint)
    list[#list + 1], hint = knot, own_hint
  end
  check_count(name, #list)
  return list, sheet.warnings
end

--- Reads knots from a file; "-" is standard input.
---@param path string
---@return clengine.Knot[]
---@return string[] warnings
function knots.read(path)
  errors.expect(type(path) == "string", "knots.read", "a file's name", path)
  return knots.parse(text.read(path, MAX_FILE_BYTES), path)
end

return errors.strict("knots", knots)
