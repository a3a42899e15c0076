--- Walks through the lines of a published instance that hold something, as lists of words. It keeps only the next
--- one, so a long file costs no more memory than its numbers.
local column = require "clengine.knapsack.column"
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"
local numbers = require "clengine.sheet.numbers"
local text = require "clengine.text"

local cursor = {}

---@alias clengine.knapsack.Words { line: integer, [integer]: string }

---@class clengine.knapsack.Cursor
---@field path string
---@field decimals integer? rounds profits and weights
---@field next_line fun(): integer?, string?
---@field word_pattern string
---@field gap_pattern string the usual gap between words
---@field row clengine.knapsack.Words? the next one
---@field previous clengine.knapsack.Words?
---@field advise (fun(): string)? what follows the message of any fault
local Cursor = {}
Cursor.__index = Cursor

---@param contents string
---@param path string
---@param has_commas boolean whether a comma always separates words
---@param decimals integer?
---@return clengine.knapsack.Cursor
function cursor.new(contents, path, has_commas, decimals)
  local self = setmetatable({
    path = path,
    decimals = decimals,
    next_line = text.lines(contents),
    word_pattern = has_commas and '[^%s;,"]+' or '[^%s;"]+',
    gap_pattern = has_commas and ", *" or "[ \t]+",
  }, Cursor)
  self:skip()
  return self
end

---@param row { line: integer }
---@param format string
---@param ... any
function Cursor:fail(row, format, ...)
  local advice = self.advise and self.advise() or ""
  errors.raise("%s, line %d: %s%s", self.path, row.line, format:format(...), advice)
end

---@param number integer
---@param line string
---@return clengine.knapsack.Words? row unless it has no words
function Cursor:split(number, line)
  local row = { line = number }
  if line:find "[#,;]" then
    line = line:gsub("#.*", "")
    if line:find "%w *[,;] *[,;][,; ]*%d" then self:fail(row, "a cell is empty") end
    line = line:gsub(", ", " ")
  end
  for word in line:gmatch(self.word_pattern) do
    row[#row + 1] = word
  end
  return row[1] and row
end

--- Moves on by a row, and returns the one that it leaves.
---@param consume (fun(line: string): boolean)? is offered each line first, and says whether it has dealt with it
---@return clengine.knapsack.Words
function Cursor:skip(consume)
  self.previous, self.row = self.row, nil
  for number, line in self.next_line do
    if consume and consume(line) then
      self.previous.line = number
    else
      self.row = self:split(number, line)
      if self.row then break end
    end
  end
  return self.previous
end

--- Raises because the next row, or the end, is not what was expected.
---@param expected string
function Cursor:refuse(expected)
  if not self.row then self:fail(self.previous, "the file ends here, before %s", expected) end
  self:fail(self.row, "expected %s, got %s", expected, errors.describe(table.concat(self.row, " ")))
end

--- The next row, which must have one of the given numbers of words.
---@param expected string for a message
---@param fewest integer
---@param most integer?
---@return clengine.knapsack.Words
function Cursor:take(expected, fewest, most)
  if not self.row or #self.row < fewest or #self.row > (most or fewest) then self:refuse(expected) end
  return self:skip()
end

--- A number's word, with a point for any decimal comma.
---@param row clengine.knapsack.Words
---@param at integer
---@param what string
---@return string
function Cursor:with_point(row, at, what)
  local word = row[at]
  if not word:find(",", 1, true) then return word end
  if numbers.is_ambiguous(word) then
    self:fail(
      row,
      "the %s %s may have decimals or thousands; write it with a point or with no mark",
      what,
      word
    )
  end
  return (word:gsub(",", "."))
end

---@param row clengine.knapsack.Words
---@param at integer
---@param what string
---@param fault string?
function Cursor:check(row, at, what, fault)
  if fault then self:fail(row, "%s", column.complaint(what, row[at], fault)) end
end

---@param row clengine.knapsack.Words
---@param at integer
---@return clengine.knapsack.Long
function Cursor:capacity(row, at)
  local capacity, fault = decimal.parse_long(self:with_point(row, at, "capacity"))
  self:check(row, at, "capacity", fault)
  return capacity --[[@as clengine.knapsack.Long]]
end

---@param row clengine.knapsack.Words
---@param at integer
---@return integer
function Cursor:count(row, at)
  local count, places, fault = decimal.parse(self:with_point(row, at, "number of items"))
  self:check(row, at, "number of items", fault)
  if places > 0 then self:fail(row, "the number of items, %s, is not whole", errors.describe(row[at])) end
  if count > column.MOST_ITEMS then
    self:fail(row, "%d items are more than the limit of %d", count, column.MOST_ITEMS)
  end
  return count --[[@as integer]]
end

--- Reads lines of a profit and a weight, which start at a word and may have further words after them.
---@param count integer
---@param at integer
---@param most integer words
---@param name string? the instance's, if it is not the file's
---@return clengine.knapsack.Parts
function Cursor:items(count, at, most, name)
  name = name or self.path
  local first, profits, weights = self.row or {}, column.pair(name, self.decimals)
  local first_line, gap, done = first.line, self.gap_pattern, 0
  local before, after = ("%d+" .. gap):rep(at - 1), (gap .. "%d+"):rep(math.min(#first, most) - at - 1)
  local whole_numbers = "^%s*" .. before .. "(%d+)" .. gap .. "(%d+)" .. after .. "%s*$"
  -- Most lines are only whole numbers, which one match reads several times as fast.
  local function consume(line)
    local profit, weight = line:match(whole_numbers)
    if not profit or #profit > 18 or #weight > 18 or done == count then return false end
    profits:append(tonumber(profit, 10), 0)
    weights:append(tonumber(weight, 10), 0)
    done = done + 1
    return true
  end
  while done < count do
    done = done + 1
    local row = self.row
    if not row or #row <= at or #row > most then
      self:refuse(
        ("the %sprofit and weight of item %d of %d"):format(at > 1 and "number, " or "", done, count)
      )
    end
    ---@cast row -nil
    if #row ~= #first then self:fail(row, "%d numbers, where line %d has %d", #row, first_line, #first) end
    self:check(row, at, "profit", profits:add(self:with_point(row, at, "profit")))
    self:check(row, at + 1, "weight", weights:add(self:with_point(row, at + 1, "weight")))
    self:skip(consume)
  end
  return { profits = profits, weights = weights, name = name }
end

return cursor
