--- Reads the layouts in which instances are published, telling them apart by their first lines.
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"
local instances = require "clengine.knapsack.instance"
local sheet = require "clengine.knapsack.sheet"
local text = require "clengine.text"

local FIRST_LINE = "the number of items and the capacity, or a header with profit and weight columns"

local layouts = { MOST_BYTES = 64 << 20 }

--- Walks through the lines that hold something, as lists of words.
---@class clengine.knapsack.Cursor
---@field path string
---@field rows { line: integer, [integer]: string }[]
---@field at integer the next row
---@field parse fun(word: string): clengine.knapsack.Decimal?, string? for profits and weights
local Cursor = {}
Cursor.__index = Cursor

---@param contents string
---@param path string
---@param has_commas boolean whether a comma always separates words
---@param parse function
---@return clengine.knapsack.Cursor
local function cursor_over(contents, path, has_commas, parse)
  local rows = {}
  for number, line in text.lines(contents) do
    local row = { line = number }
    if line:find "%w *[,;] *[,;][,; ]*%d" then errors.raise("%s: line %d: a cell is empty", path, number) end
    for word in line:gsub("#.*", ""):gsub(", ", " "):gmatch(has_commas and '[^%s;,"]+' or '[^%s;"]+') do
      row[#row + 1] = word
    end
    if row[1] then rows[#rows + 1] = row end
  end
  return setmetatable({ path = path, rows = rows, at = 1, parse = parse }, Cursor)
end

---@param row { line: integer }
---@param format string
---@param ... any
function Cursor:fail(row, format, ...)
  errors.raise("%s: line %d: %s", self.path, row.line, format:format(...))
end

--- The next row, which must have one of the given numbers of words.
---@param expected string for a message
---@param fewest integer
---@param most integer?
---@return { line: integer, [integer]: string }
function Cursor:take(expected, fewest, most)
  local row = self.rows[self.at]
  if not row then self:fail(self.rows[#self.rows], "the file ends here, before %s", expected) end
  if #row < fewest or #row > (most or fewest) then
    self:fail(row, "expected %s, got %s", expected, errors.describe(table.concat(row, " ")))
  end
  self.at = self.at + 1
  return row
end

---@param row { line: integer, [integer]: string }
---@param column integer
---@param what string
---@param parse fun(word: string): table?, string?
---@return table
function Cursor:amount(row, column, what, parse)
  local word = row[column]
  if word:find "^[1-9]%d?%d?,%d%d%d$" then
    self:fail(
      row,
      "the %s %s may have decimals or thousands; write it with a point or with no mark",
      what,
      word
    )
  end
  local amount, fault = parse((word:gsub(",", ".")))
  if not amount then self:fail(row, "the %s %s %s", what, errors.describe(word), fault) end
  return amount --[[@as table]]
end

---@param row { line: integer, [integer]: string }
---@param column integer
---@return clengine.knapsack.Long
function Cursor:capacity(row, column)
  return self:amount(row, column, "capacity", decimal.parse_long)
end

---@param row { line: integer, [integer]: string }
---@param column integer
---@return integer
function Cursor:count(row, column)
  local count = self:amount(row, column, "number of items", decimal.parse)
  if count.places > 0 then
    self:fail(row, "the number of items, %s, is not whole", errors.describe(row[column]))
  end
  return count.digits
end

--- Reads lines of a profit and a weight, which start at a column and may have further words after them.
---@param count integer
---@param column integer
---@param most integer
---@return table parts
function Cursor:items(count, column, most)
  local profits, weights, first = {}, {}, self.rows[self.at]
  local form = column == 1 and "profit and weight" or "number, profit and weight"
  for i = 1, count do
    local row = self:take(("the %s of item %d of %d"):format(form, i, count), column + 1, most)
    if #row ~= #first then self:fail(row, "%d numbers, where line %d has %d", #row, first.line, #first) end
    profits[i] = self:amount(row, column, "profit", self.parse)
    weights[i] = self:amount(row, column + 1, "weight", self.parse)
  end
  return { profits = profits, weights = weights, name = self.path }
end

--- `n c`, the items, and perhaps a solution as n zeros and ones.
---@param cursor clengine.knapsack.Cursor
---@return table parts
local function pisinger_plain(cursor)
  local head = cursor:take(FIRST_LINE, 2)
  local count, capacity = cursor:count(head, 1), cursor:capacity(head, 2)
  local parts = cursor:items(count, 1, 2)
  local last = cursor.rows[cursor.at]
  if last and #last == count and table.concat(last, " "):find "^[01 ]+$" and #table.concat(last) == count then
    cursor.at = cursor.at + 1
  end
  parts.capacity = capacity
  return parts
end

--- `n`, `c`, the items.
---@param cursor clengine.knapsack.Cursor
---@return table parts
local function kplib(cursor)
  local count = cursor:count(cursor:take("the number of items", 1), 1)
  local capacity = cursor:capacity(cursor:take("the capacity", 1), 1)
  local parts = cursor:items(count, 1, 2)
  parts.capacity = capacity
  return parts
end

--- `n`, numbered items, `c`.
---@param cursor clengine.knapsack.Cursor
---@return table parts
local function jooken(cursor)
  local parts = cursor:items(cursor:count(cursor:take("the number of items", 1), 1), 2, 3)
  parts.capacity = cursor:capacity(cursor:take("the capacity", 1), 1)
  return parts
end

--- A name, `n N`, `c C`, perhaps `z OPTIMUM` and `time T`, numbered items, and dashes.
---@param cursor clengine.knapsack.Cursor
---@return table parts
local function pisinger_block(cursor)
  local function next_word()
    return cursor.rows[cursor.at] and cursor.rows[cursor.at][1]:lower() or ""
  end
  local function labelled(label, expected)
    local row = cursor:take(expected, 2)
    if row[1]:lower() ~= label then
      cursor:fail(row, "expected %s, got %s", expected, errors.describe(row[1]))
    end
    return row
  end
  local name
  while next_word() ~= "n" and not next_word():find "^%d+$" do -- a title may come before the name
    name = table.concat(cursor:take("n and the number of items", 1, math.maxinteger), " ")
  end
  local count = cursor:count(labelled("n", "n and the number of items"), 2)
  local capacity = cursor:capacity(labelled("c", "c and the capacity"), 2)
  while next_word() == "z" or next_word() == "time" do
    cursor.at = cursor.at + 1
  end
  local parts = cursor:items(count, 2, 4)
  if next_word():find "^%-+$" then cursor.at = cursor.at + 1 end
  parts.capacity, parts.name =
    capacity, name and ("%s (%s)"):format(cursor.path, errors.escape(name)) or cursor.path
  return parts
end

---@param contents string
---@param path string
---@param parse function for profits and weights
---@return table[] parts of each instance
local function read_published(contents, path, parse)
  local has_blocks = ("\n" .. contents):find '\n[ "]*[nN][ \t]+%S[^\n]*%f[\n]%s*\n[ "]*[cC][ \t]' ~= nil
  local has_commas = has_blocks or not contents:gsub("#[^\n]*", ""):find '[%d"][ \t;]+[%d"]'
  local cursor, list = cursor_over(contents, path, has_commas, parse), {}
  local first, second = cursor.rows[1], cursor.rows[2]
  if not first then errors.raise("%s is empty", path) end
  if not has_blocks and not table.concat(first):find "%d" then
    cursor:fail(first, "expected %s, got %s", FIRST_LINE, errors.describe(table.concat(first, " ")))
  end
  local layout = has_blocks and pisinger_block
    or #first > 1 and pisinger_plain
    or second and #second == 3 and jooken
    or kplib
  repeat
    list[#list + 1] = layout(cursor)
  until not (has_blocks and cursor.rows[cursor.at])
  if cursor.rows[cursor.at] then
    cursor:fail(
      cursor.rows[cursor.at],
      "there is more than the %d items that line %d announces",
      #list[1].profits,
      first.line
    )
  end
  return list
end

---@class clengine.knapsack.ReadOptions
---@field capacity number|string|nil needed for a spreadsheet; it replaces that of any other file
---@field decimal_mark "."|","|nil a spreadsheet's, where its numbers leave that open
---@field decimals integer? rounds profits and weights to this many places

--- The instances in a text.
---@param contents string
---@param path string what messages and the instances are called
---@param options clengine.knapsack.ReadOptions?
---@return clengine.knapsack.Instance[]
function layouts.parse(contents, path, options)
  errors.expect(type(contents) == "string", "knapsack.parse", "a text", contents)
  errors.expect(type(path) == "string", "knapsack.parse", "a name for the text", path)
  options = errors.check_options("knapsack.read", options, { "capacity", "decimal_mark", "decimals" })
  local parse = instances.parser("knapsack.read", options.decimals)
  if options.decimal_mark then
    errors.check_choice("knapsack.read", "decimal mark", options.decimal_mark, { ".", "," })
  end
  local capacity = options.capacity and instances.amount(options.capacity, decimal.parse_long, "the capacity")
  contents = text.normalise(contents)
  local parts, mark = sheet.parse(contents, path, options.decimal_mark, parse)
  if parts and not capacity then
    errors.raise("%s lists items but no capacity: give one with --capacity", path)
  end
  local given = options.capacity
  if mark == "," and type(given) == "string" and given:find "^[1-9]%d?%d?%.%d%d%d$" then
    errors.raise(
      "%s has decimal commas, so the capacity %s may have decimals or thousands; write %s0 or %s",
      path,
      given,
      given,
      (given:gsub("%.", ""))
    )
  end
  local list = parts and { parts } or read_published(contents, path, parse)
  for i, each in ipairs(list) do
    each.capacity = capacity or each.capacity
    list[i] = instances.new(each)
  end
  return list
end

--- The instances in a file; "-" is standard input.
---@param path string
---@param options clengine.knapsack.ReadOptions?
---@return clengine.knapsack.Instance[]
function layouts.read(path, options)
  errors.expect(type(path) == "string", "knapsack.read", "a path", path)
  return layouts.parse(text.read(path, layouts.MOST_BYTES), path, options)
end

return layouts
