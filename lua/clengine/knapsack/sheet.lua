--- Reads a spreadsheet's export: a header that names the profit and weight columns, then an item a row.
local column = require "clengine.knapsack.column"
local errors = require "clengine.errors"
local headers = require "clengine.knapsack.header"
local marks = require "clengine.knapsack.marks"
local text = require "clengine.text"

local sheet = {}

local LINES_IN_A_CELL = 30 -- more show that a quote was left open
local CELLS_IN_A_PATTERN = 100 -- Lua's patterns nest 200 deep
local ROLES = { "profit", "weight" }
local TOTALS = { total = true, totals = true, subtotal = true, ["grand total"] = true, sum = true }

---@param cells string[]
---@param other string[]?
---@return boolean
local function repeats(cells, other)
  return other ~= nil and cells[1] == other[1] and table.concat(cells, "\n") == table.concat(other, "\n")
end

--- Iterates over the rows under the header that hold anything, giving each one's line and cells. A quoted cell may
--- span lines. The header and its units may be repeated, as on each page of a report.
---@param contents string
---@param header clengine.knapsack.Header
---@param path string
---@return fun(): integer?, string[]?
local function rows_under(contents, header, path)
  local next_line = text.lines(contents)
  local opens_cell = "%f[^\0" .. header.separator .. '] *"[^"]*$'
  local function has_odd_quotes(line)
    return line:find('"', 1, true) and select(2, line:gsub('"', "")) % 2 == 1
  end
  local function complete(start, line)
    if not (has_odd_quotes(line) and line:gsub('""', ""):find(opens_cell)) then return line end
    for number, more in next_line do
      line = line .. " " .. more
      if has_odd_quotes(more) then return line end
      if number - start > LINES_IN_A_CELL then break end
    end
    errors.raise("%s: line %d: a quote is never closed", path, start)
  end
  for _ = 1, header.line do
    next_line()
  end
  return function()
    for number, line in next_line do
      local cells = text.cells(complete(number, line), header.separator)
      if cells[1] and not (repeats(cells, header.cells) or repeats(cells, header.units)) then
        return number, cells
      end
    end
  end
end

---@class clengine.knapsack.Sheet
---@field contents string
---@field path string
---@field header clengine.knapsack.Header
---@field mark string? the decimal mark, once it is known
---@field warnings string[]
---@field has_looked_ahead boolean?
---@field excess table<string, number> by role, before any rounding: the sum of all amounts but the last
---@field last table<string, number> by role, before any rounding
local Sheet = {}
Sheet.__index = Sheet

---@param line integer
---@param format string
---@param ... any
function Sheet:fail(line, format, ...)
  errors.raise("%s: line %d: %s", self.path, line, format:format(...))
end

---@param line integer
---@param format string
---@param ... any
function Sheet:warn(line, format, ...)
  table.insert(self.warnings, ("line %d: %s"):format(line, format:format(...)))
end

--- Refuses too many rows before any is read, and a sum that the long plain numbers alone take past its limit.
function Sheet:check_limits()
  local body = self.contents:gsub("[^\n]*\n?", "\n", self.header.line)
  if select(2, body:gsub("%d[^\n]*", "", column.MOST_ITEMS + 1)) > column.MOST_ITEMS then
    errors.raise("%s has more than the limit of %d lines of items", self.path, column.MOST_ITEMS)
  end
  local separator = self.header.separator
  for _, amounts in ipairs { column.pair(self.path) } do
    local cells_before = self.header.columns[amounts.role][1] - 1
    if separator ~= " " and cells_before < CELLS_IN_A_PATTERN then
      local before = ('[^\n"' .. separator .. "]*" .. separator):rep(cells_before)
      for digits in body:gmatch("\n" .. before .. " *(" .. ("%d"):rep(12) .. "%d+)%f[%s.,;|]") do
        amounts:append(tonumber(digits) --[[@as integer]], 0)
      end
    end
  end
end

--- Passes over a first row that has text but no number for its amounts, such as EUR and m3, and finds the names.
---@return integer? named the column of names
function Sheet:read_top()
  local header = self.header
  local next_row = rows_under(self.contents, header, self.path)
  local line, cells = next_row()
  if not (line and cells) then return headers.name_column(header) end
  local amounts = (cells[header.columns.profit[1]] or "") .. " " .. (cells[header.columns.weight[1]] or "")
  if amounts == " " or amounts:gsub("%a%^?[23]%f[%W]", ""):find "%d" then
    return headers.name_column(header, cells)
  end
  header.units = cells
  local named = headers.name_column(header, select(2, next_row()))
  if (cells[named] or ""):find "[%w\128-\255]" then
    self:warn(line, "%s has no numbers, so it is skipped as a row of units", errors.describe(cells[named]))
  end
  return named
end

--- The decimal mark for a number that has a point or a comma: the first that any amount shows.
---@param word string
---@return string?
function Sheet:mark_for(word)
  if not (self.mark or self.has_looked_ahead) then
    self.has_looked_ahead = true
    for _, cells in rows_under(self.contents, self.header, self.path) do
      for _, role in ipairs(ROLES) do
        self.mark = self.mark or marks.shown(marks.bare(cells[self.header.columns[role][1]] or ""))
      end
      if self.mark then break end
    end
  end
  -- Semicolons come from places that write a decimal comma, so only there is 1.234 in doubt.
  return self.mark or (self.header.separator ~= ";" and not word:find "," and "." or nil)
end

--- Adds a row's profit or weight to its column.
---@param amounts clengine.knapsack.Column
---@param line integer
---@param cells string[]
function Sheet:add(amounts, line, cells)
  local role = amounts.role
  local cell = cells[self.header.columns[role][1]] or ""
  if cell == "" then self:fail(line, "the %s is missing", role) end
  local word, fault = marks.bare(cell), nil ---@type string?, string?
  if word and word:find "[.,]" then
    word, fault = marks.plain(word, self:mark_for(word))
  end
  fault = fault or amounts:add(word --[[@as string]])
  if fault then self:fail(line, "%s", column.complaint(role, cell, fault)) end
  self.excess[role], self.last[role] = self.excess[role] + self.last[role], tonumber(word) + 0.0
end

--- Whether the last row is the sum of the others in both columns.
---@return boolean
function Sheet:ends_in_sums()
  for role, total in pairs(self.last) do
    if math.abs(self.excess[role] - total) > 1e-9 * total then return false end
  end
  return true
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

---@param decimals integer?
---@return clengine.knapsack.Parts
function Sheet:items(decimals)
  local header, profits, weights = self.header, column.pair(self.path, decimals)
  local named = self:read_top()
  local most_cells = (header.separator == "," or header.separator == " ") and #header.cells or math.huge
  local names, first_total, last_line = {}, nil, 0
  for line, cells in rows_under(self.contents, header, self.path) do
    last_line = line
    if #cells > most_cells then
      self:fail(
        line,
        "%d cells under %d headings; quote a cell that has a separator in it",
        #cells,
        most_cells
      )
    end
    self:add(profits, line, cells)
    self:add(weights, line, cells)
    if named then
      local name = cells[named] or ""
      names[#names + 1] = name
      if not first_total and TOTALS[name:lower():gsub(":$", "")] then
        first_total = { line = line, position = #names }
      end
    end
  end
  local has_sums = #profits.digits > 1 and self:ends_in_sums()
  if has_sums and names_totals(names) then
    names[#names] = nil
    profits:drop_last()
    weights:drop_last()
  elseif has_sums then
    self:warn(
      last_line,
      "the last row equals the sums of the others, but counts as an item; if it is their total, remove it%s",
      named and " or call it Total" or ""
    )
  end
  local stray = first_total and names[first_total.position]
  if first_total and stray then
    self:fail(
      first_total.line,
      "'%s' is not a last row with the sums of the others; remove or rename it",
      stray
    )
  end
  return {
    profits = profits,
    weights = weights,
    names = named and names,
    name = self.path,
    warnings = self.warnings,
  }
end

--- The items of a spreadsheet, or nil if the text has no header.
---@param contents string normalised
---@param path string
---@param mark string? the decimal mark
---@param decimals integer? rounds profits and weights
---@return clengine.knapsack.Parts? parts without a capacity
---@return string? mark as given, or as the numbers show it
function sheet.parse(contents, path, mark, decimals)
  local header = headers.find(contents)
  if not header then return nil end
  local self = setmetatable({ contents = contents, path = path, header = header, mark = mark }, Sheet)
  self:check_limits()
  self.warnings, self.excess, self.last = {}, { profit = 0, weight = 0 }, { profit = 0, weight = 0 }
  for _, role in ipairs(ROLES) do
    local first, second = table.unpack(header.columns[role], 1, 2)
    if second then
      self:fail(header.line, "columns %d and %d could both be the %s; rename one", first, second, role)
    end
  end
  return self:items(decimals), self.mark
end

return sheet
