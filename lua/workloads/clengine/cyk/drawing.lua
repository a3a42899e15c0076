--- Draws a tree as text, with the root at the top and each symbol above the middle of its children.
local errors = require "clengine.errors"
local treebank = require "clengine.cyk.treebank"
local unicode = require "clengine.cyk.unicode"

local drawing = {}

local GAP = 2

---@class clengine.cyk.Box
---@field [integer] clengine.cyk.Box
---@field name string
---@field width integer
---@field middle integer the column of its stem, from its left edge
---@field offset integer of its left edge, from its parent's

---@param node any a tree or a token
---@return clengine.cyk.Box
local function measure(node)
  local is_tree = type(node) == "table"
  local name = errors.escape(tostring(is_tree and node.symbol or node))
  local box, edge = { name = name == "" and "()" or name, offset = 0 }, 0 ---@type table, integer
  for i, child in ipairs(is_tree and node or {}) do
    box[i] = measure(child)
    box[i].offset, edge = edge, edge + box[i].width + GAP
  end
  local first, last, width = box[1], box[#box], math.max(1, unicode.width(box.name))
  local middle = first and (first.middle + last.offset + last.middle) // 2 or 0
  for i = 2, #box - 1 do
    local stem = box[i].offset + box[i].middle
    if math.abs(stem - middle) == 1 then middle = stem end -- a straight line looks better than an exact middle
  end
  local shift = math.max(0, (width - 1) // 2 - middle)
  for i = 1, #box do
    box[i].offset = box[i].offset + shift
  end
  box.middle = middle + shift
  box.width = math.max(edge - GAP + shift, box.middle + width // 2 + 1)
  return box
end

--- The line from a box to its children, and the column of the box at which it starts.
---@param box clengine.cyk.Box
---@return string
---@return integer
local function branches(box)
  if #box == 1 then return "│", box.middle end
  local first, last, marks = box[1].offset + box[1].middle, box[#box].offset + box[#box].middle, {}
  for column = first, last do
    marks[column - first + 1] = column == box.middle and "┴" or "─"
  end
  for _, child in ipairs(box) do
    local column = child.offset + child.middle
    marks[column - first + 1] = column == box.middle and "┼" or "┬"
  end
  marks[1], marks[#marks] = "┌", "┐"
  return table.concat(marks), first
end

---@param tree clengine.cyk.Tree|clengine.cyk.TreebankTree
---@return string
function drawing.tree(tree)
  treebank.check(tree, "cyk.draw")
  local rows = {}
  local function put(row_number, column, piece)
    local row = rows[row_number] or { width = 0 }
    row[#row + 1] = (" "):rep(column - row.width) .. piece
    rows[row_number], row.width = row, column + unicode.width(piece)
  end
  local function draw(box, row_number, left)
    put(row_number, left + box.middle - math.max(0, unicode.width(box.name) - 1) // 2, box.name)
    if #box == 0 then return end
    local line, start = branches(box)
    put(row_number + 1, left + start, line)
    for _, child in ipairs(box) do
      draw(child, row_number + 2, left + child.offset)
    end
  end
  draw(measure(tree), 1, 0)
  for i, row in ipairs(rows) do
    rows[i] = table.concat(row)
  end
  return table.concat(rows, "\n")
end

return drawing
