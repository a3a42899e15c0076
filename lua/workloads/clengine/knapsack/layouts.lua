--- Reads the layouts in which instances are published, telling them apart by their first lines.
local column = require "clengine.knapsack.column"
local cursors = require "clengine.knapsack.cursor"
local errors = require "clengine.errors"

local FIRST_LINE =
  "the number of items and the capacity, or a header with profit and weight columns (head what an item is worth `value`, and what it uses up `weight`)"
local SWAPPED = "; the first two numbers may be swapped: the number of items comes before the capacity"
local SAMPLE_BYTES = 1 << 20 -- show the layout and the separator

local layouts = {}

--- `n c`, the items, and perhaps a solution as n zeros and ones.
---@param cursor clengine.knapsack.Cursor
---@return clengine.knapsack.Parts
local function pisinger_plain(cursor)
  local head = cursor:take(FIRST_LINE, 2)
  local count, capacity = cursor:count(head, 1), cursor:capacity(head, 2)
  local parts = cursor:items(count, 1, 2)
  local last = cursor.row
  if last and #last == count and table.concat(last, " "):find "^[01 ]+$" and #table.concat(last) == count then
    cursor:skip()
  end
  parts.capacity = capacity
  return parts
end

--- `n`, `c`, the items.
---@param cursor clengine.knapsack.Cursor
---@return clengine.knapsack.Parts
local function kplib(cursor)
  local count = cursor:count(cursor:take("the number of items", 1), 1)
  local capacity = cursor:capacity(cursor:take("the capacity", 1), 1)
  local parts = cursor:items(count, 1, 2)
  parts.capacity = capacity
  return parts
end

--- `n`, numbered items, `c`.
---@param cursor clengine.knapsack.Cursor
---@return clengine.knapsack.Parts
local function jooken(cursor)
  local parts = cursor:items(cursor:count(cursor:take("the number of items", 1), 1), 2, 3)
  parts.capacity = cursor:capacity(cursor:take("the capacity", 1), 1)
  return parts
end

--- A name, `n N`, `c C`, perhaps `z OPTIMUM` and `time T`, numbered items, and dashes.
---@param cursor clengine.knapsack.Cursor
---@return clengine.knapsack.Parts
local function pisinger_block(cursor)
  local function next_word()
    return cursor.row and cursor.row[1]:lower() or ""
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
    cursor:skip()
  end
  local parts = cursor:items(count, 2, 4, name and ("%s (%s)"):format(cursor.path, errors.escape(name)))
  if next_word():find "^%-+$" then cursor:skip() end
  parts.capacity = capacity
  return parts
end

---@param contents string
---@return boolean
local function has_block(contents)
  -- A plain search is many times as fast as a pattern, and most files have no letters.
  return (contents:find("n", 1, true) or contents:find("N", 1, true)) ~= nil
    and ("\n" .. contents):find '\n[ \t,;"]*[nN][ \t,;"]+%w[^\n]*\n[%s,;"]*[cC][ \t,;"]' ~= nil
end

--- Whether something other than a comma stands between two numbers, so that a comma may be a decimal mark.
---@param contents string
---@return boolean
local function has_other_separator(contents)
  local uncommented = contents:find("#", 1, true) and contents:gsub("#[^\n]*", "") or contents
  return uncommented:find '[%d"][ \t;]+[%d"]' ~= nil
end

--- Whether the second number, and not the first, counts the rows of two numbers that follow.
---@param scout clengine.knapsack.Cursor at the start
---@return boolean
local function has_capacity_first(scout)
  local head = scout:skip()
  local second = head[2] or scout.row and scout:skip()[1]
  local count, rows = tonumber(second or ""), 0
  if not count or count == tonumber(head[1]) or count > column.MOST_ITEMS then return false end
  while rows <= count and scout.row and #scout.row == 2 do
    scout:skip()
    rows = rows + 1
  end
  return rows > 0 and rows == count
end

---@param contents string normalised
---@param path string
---@param decimals integer? rounds profits and weights
---@return clengine.knapsack.Parts[]
function layouts.parse(contents, path, decimals)
  local sample = contents:sub(1, SAMPLE_BYTES)
  local has_blocks = has_block(sample)
  local has_commas = has_blocks or not has_other_separator(sample)
  local cursor, list = cursors.new(contents, path, has_commas, decimals), {}
  if not cursor.row then errors.raise("%s is empty", path) end
  if not has_blocks and not table.concat(cursor.row):find "%d" then cursor:refuse(FIRST_LINE) end
  local scout = cursors.new(contents, path, has_commas)
  local first = scout:skip()
  local second = scout.row
  local layout = has_blocks and pisinger_block
    or #first > 1 and pisinger_plain
    or second and #second == 3 and jooken
    or kplib
  if layout == pisinger_plain or layout == kplib then
    function cursor.advise()
      return has_capacity_first(cursors.new(contents, path, has_commas)) and SWAPPED or ""
    end
  end
  repeat
    list[#list + 1] = layout(cursor)
  until not (has_blocks and cursor.row)
  if cursor.row then
    cursor:fail(
      cursor.row,
      "there is more than the %d items that line %d announces",
      #list[1].profits.digits,
      first.line
    )
  end
  return list
end

return layouts
