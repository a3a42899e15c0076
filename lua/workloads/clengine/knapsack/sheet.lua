--- Reads items from a spreadsheet: a header that names the profit and weight columns, an item a row, and perhaps totals.
--- In a subset sum, such as a list of invoices, one column of amounts is both.
local column = require "clengine.knapsack.column"
local errors = require "clengine.errors"
local mention = require("clengine.options").mention
local sheets = require "clengine.sheet"

local COLUMNS, LABELS =
  { { "profit", "value" }, { "weight" } }, { "name", "item", "label", "description", "id" }
local AMOUNT = { "amount" } -- beside a profit and a weight, it may be a quantity or a price
local QUANTITIES = {
  "quantity",
  "quantities",
  "qty",
  "count",
  "copies",
  "available",
  "stock",
  "on hand",
  "pieces",
  "pcs",
  "units",
}
local CONSTRAINTS = {
  "weight",
  "mass",
  "volume",
  "size",
  "space",
  "area",
  "length",
  "cost",
  "budget",
  "time",
  "duration",
  "hours",
}
local TOTALS = { total = true, totals = true, subtotal = true, ["grand total"] = true, sum = true }
local CELLS_IN_A_PATTERN = 100 -- Lua's patterns nest 200 deep

--- Before any row is read, refuses a sum that the long plain numbers alone take past its limit.
---@param sheet clengine.Sheet
local function check_sums(sheet)
  local separator = sheet.header.separator
  for index, amounts in ipairs { column.pair(sheet.name) } do
    local cells_before = (sheet.header[index] or sheet.header[1])[1] - 1
    if separator ~= " " and cells_before < CELLS_IN_A_PATTERN then
      local before = ('[^\n"' .. separator .. "]*" .. separator):rep(cells_before)
      for digits in sheet.body:gmatch("\n" .. before .. " *(" .. ("%d"):rep(12) .. "%d+)%f[%s.,;|]") do
        amounts:append(tonumber(digits) --[[@as integer]], 0)
      end
    end
  end
end

--- Whether the last name is that of a row of totals: it says so, or is blank under one that is not.
---@param names string[]
---@return boolean
local function names_totals(names)
  local count = #names
  if count < 2 then return false end
  local name = names[count]:lower()
  local is_called_so = name:find "%f[%a]totals?%f[%A]" or name:find "^sum%f[%A]"
  return is_called_so ~= nil or (name == "" and count > 2 and names[count - 1] ~= "")
end

--- Whether the last row holds the sums of the others, each either plain or multiplied by the quantities.
---@param figures number[][] the profits and the weights, before any rounding
---@param quantities integer[]
---@return boolean
local function ends_in_sums(figures, quantities)
  for _, list in ipairs(figures) do
    local last, plain, multiplied = list[#list], 0, 0
    for i = 1, #list - 1 do
      plain, multiplied = plain + list[i], multiplied + list[i] * (quantities[i] or 1)
    end
    if #list < 2 or math.min(math.abs(plain - last), math.abs(multiplied - last)) > 1e-9 * last then
      return false
    end
  end
  return true
end

--- Warns of the unread columns that may have been meant to change the answer.
---@param sheet clengine.Sheet
---@param reads_quantities boolean?
---@return boolean ignores_quantities
local function warn_of_ignored(sheet, reads_quantities)
  local warned = {}
  local function warn(headings, consequence)
    for _, heading in ipairs(sheet:ignored(headings)) do
      if not warned[heading] then
        local warning = "line %d: the column %s is ignored; %s"
        table.insert(sheet.warnings, warning:format(sheet.header.line, errors.describe(heading), consequence))
      end
      warned[heading] = true
    end
  end
  local unasked = ("each row is one item unless %s is given"):format(mention "quantities")
  for _, headings in ipairs { QUANTITIES, AMOUNT } do
    warn(headings, reads_quantities and "another column has the quantities" or unasked)
  end
  local ignores_quantities = not reads_quantities and next(warned) ~= nil
  warn(CONSTRAINTS, "only the weight is held to a capacity")
  return ignores_quantities
end

--- The sheet with a profit and a weight column, or else with amounts and nothing like those.
---@param contents string
---@param path string
---@param decimal_mark string?
---@return clengine.Sheet?
local function find_sheet(contents, path, decimal_mark)
  local layout =
    { columns = COLUMNS, labels = LABELS, decimal_mark = decimal_mark, most_rows = column.MOST_ITEMS }
  local sheet = sheets.parse(contents, path, layout)
  if sheet then return sheet end
  layout.columns = { AMOUNT }
  sheet = sheets.parse(contents, path, layout)
  return sheet and not sheet:ignored({ "profit", "value", "price", "weight" })[1] and sheet or nil
end

--- The items of a spreadsheet, or nil if the text has no header.
---@param contents string
---@param path string
---@param options clengine.knapsack.ReadOptions
---@return clengine.knapsack.Parts? parts without a capacity
---@return string? mark as given, or as the numbers show it
return function(contents, path, options)
  local sheet = find_sheet(contents, path, options.decimal_mark)
  if not sheet then return nil end
  local weight_at = #sheet.header
  check_sums(sheet)
  if options.quantities then
    sheet:add_column(not sheet:ignored(QUANTITIES)[1] and sheet:ignored(AMOUNT)[1] and AMOUNT or QUANTITIES)
  end
  local columns, figures, quantities = { column.pair(path, options.decimals) }, { {}, {} }, {}
  local names, count, last_line, total_line, total_position = {}, 0, 0, nil, nil
  local function check(line, what, word, fault)
    if fault then sheet:fail(line, "%s", column.complaint(what, word, fault)) end
  end
  -- A row of totals needs no quantity, so a row is held to one only once it is known to be an item.
  local function require_quantity()
    if options.quantities and #quantities < count then
      sheet:fail(last_line, "the quantity is missing; expected a whole number")
    end
  end
  for line, row, name in sheet:rows() do
    require_quantity()
    count, last_line = count + 1, line
    for index, amounts in ipairs(columns) do
      local word = row[math.min(index, weight_at)]
      check(line, weight_at == 1 and "amount" or amounts.role, word, amounts:add(word))
      figures[index][count] = tonumber(word) + 0.0
    end
    if options.quantities and row[#row] ~= "" then
      local quantity, fault = column.quantity(row[#row])
      check(line, "quantity", row[#row], fault)
      quantities[count] = quantity
    end
    names[count] = name
    if name and not total_line and TOTALS[name:lower():gsub(":$", "")] then
      total_line, total_position = line, count
    end
  end
  local profits, weights, has_sums = columns[1], columns[2], ends_in_sums(figures, quantities)
  if has_sums and names_totals(names) then
    names[count], quantities[count], count = nil, nil, count - 1
    profits:drop_last()
    weights:drop_last()
  elseif has_sums then
    local warning =
      "line %d: the last row equals the sums of the others, but counts as an item; if it is their total, remove it%s"
    table.insert(sheet.warnings, warning:format(last_line, names[1] and " or call it Total" or ""))
  elseif count == 0 then
    table.insert(sheet.warnings, ("line %d: the header has no items under it"):format(sheet.header.line))
  end
  local ignores_quantities = warn_of_ignored(sheet, options.quantities)
  if total_line and names[total_position] then
    sheet:fail(
      total_line,
      "'%s' is not a last row with the sums of the others; remove or rename it%s",
      names[total_position],
      ignores_quantities and (", or give %s if it counts them"):format(mention "quantities") or ""
    )
  end
  require_quantity()
  local parts = { profits = profits, weights = weights, name = path, warnings = sheet.warnings }
  parts.names, parts.quantities = sheet.label_position and names, options.quantities and quantities or nil
  return parts, sheet.decimal_mark
end
