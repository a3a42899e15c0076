--- Reads items from a spreadsheet: a header that names the profit and weight columns, an item a row, and perhaps totals.
local column = require "clengine.knapsack.column"
local sheets = require "clengine.sheet"

local COLUMNS, LABELS =
  { { "profit", "value" }, { "weight" } }, { "name", "item", "label", "description", "id" }
local TOTALS = { total = true, totals = true, subtotal = true, ["grand total"] = true, sum = true }
local CELLS_IN_A_PATTERN = 100 -- Lua's patterns nest 200 deep

--- Before any row is read, refuses a sum that the long plain numbers alone take past its limit.
---@param sheet clengine.Sheet
local function check_sums(sheet)
  local separator = sheet.header.separator
  for index, amounts in ipairs { column.pair(sheet.name) } do
    local cells_before = sheet.header[index][1] - 1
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

--- The items of a spreadsheet, or nil if the text has no header.
---@param contents string
---@param path string
---@param options clengine.knapsack.ReadOptions
---@return clengine.knapsack.Parts? parts without a capacity
---@return string? mark as given, or as the numbers show it
return function(contents, path, options)
  local layout =
    { columns = COLUMNS, labels = LABELS, decimal_mark = options.decimal_mark, most_rows = column.MOST_ITEMS }
  local sheet = sheets.parse(contents, path, layout)
  if not sheet then return nil end
  check_sums(sheet)
  -- The sums and the last row are taken before any rounding.
  local columns, sums, last = { column.pair(path, options.decimals) }, { 0, 0 }, { 0, 0 }
  local names, last_line, total_line, total_position = {}, 0, nil, nil
  for line, row, name in sheet:rows() do
    for index = 1, #columns do
      local fault = columns[index]:add(row[index])
      if fault then sheet:fail(line, "%s", column.complaint(columns[index].role, row[index], fault)) end
      sums[index], last[index] = sums[index] + last[index], tonumber(row[index]) + 0.0
    end
    names[#names + 1], last_line = name, line
    if name and not total_line and TOTALS[name:lower():gsub(":$", "")] then
      total_line, total_position = line, #names
    end
  end
  local profits, weights = columns[1], columns[2]
  local has_sums = #profits.digits > 1
    and math.abs(sums[1] - last[1]) <= 1e-9 * last[1]
    and math.abs(sums[2] - last[2]) <= 1e-9 * last[2]
  if has_sums and names_totals(names) then
    names[#names] = nil
    profits:drop_last()
    weights:drop_last()
  elseif has_sums then
    local warning =
      "line %d: the last row equals the sums of the others, but counts as an item; if it is their total, remove it%s"
    table.insert(sheet.warnings, warning:format(last_line, names[1] and " or call it Total" or ""))
  end
  if total_line and names[total_position] then
    sheet:fail(
      total_line,
      "'%s' is not a last row with the sums of the others; remove or rename it",
      names[total_position]
    )
  end
  local parts = { profits = profits, weights = weights, name = path, warnings = sheet.warnings }
  parts.names = sheet.label_position and names
  return parts, sheet.decimal_mark
end
