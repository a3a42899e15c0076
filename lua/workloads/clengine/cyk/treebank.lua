--- Reads bracketed trees as treebanks ship them, and leaves out traces and function tags.
local errors = require "clengine.errors"
local text = require "clengine.text"
local unicode = require "clengine.cyk.unicode"

local lpeg = errors.require("lpeg", "lua-lpeg")
local C, Cc, Cp, P, S = lpeg.C, lpeg.Cc, lpeg.Cp, lpeg.P, lpeg.S

local treebank = { MAX_DEPTH = 1000 }

local MOST_BYTES = 128 << 20
local TRACE = "-NONE-"

local delimiter = S "() \t\n\v\f"
local space = (S " \t\n\v\f" + unicode.space) ^ 0
local letter = 1 - delimiter - unicode.space
-- A space beyond ASCII may lie within a word, as in a French number.
local word = letter * (unicode.space ^ 0 * letter) ^ 0
local opening = "(" * space * C(letter ^ 0) * space * (C(word) * space + Cc(false)) * Cp()
local closing = ")" * space * Cp()
-- Between trees: comments, the Penn Treebank's copyright notice, and the Chinese Treebank's SGML.
local comment = (S "#%;" + "*x*") * (1 - P "\n") ^ 0
local markup = "<" * (1 - S "\n(") ^ 0 * (#P "\n" + -1) + "<" * (1 - S "\n>") ^ 0 * ">"
local preamble = space * ((comment + markup) * space) ^ 0 * Cp()

--- Its list holds one word, which makes the symbol a tag, or else trees.
---@class clengine.cyk.TreebankTree
---@field [integer] clengine.cyk.TreebankTree|string
---@field symbol string empty for an unnamed root

--- NP for NP-SBJ-1 or NP=2. A label such as -NONE- or grup-nom is whole.
---@param label string
---@return string
function treebank.category(label)
  return label:match "^([^-=]+)[-=][%u%d]" or label
end

---@param node table
---@return boolean
function treebank.is_tag(node)
  return #node == 1 and type(node[1]) ~= "table"
end

---@param contents string
---@param name string? what messages call the text
---@return clengine.cyk.TreebankTree[]
function treebank.read(contents, name)
  errors.expect_types("cyk.trees", "string string", contents, name or "")
  contents, name = text.normalise(contents), name or "trees"
  local function fail(position, format, ...)
    local line = select(2, contents:sub(1, position - 1):gsub("\n", "")) + 1
    errors.raise("%s:%d: %s", name, line, format:format(...))
  end

  local trees, open, depth, position = {}, {}, 0, preamble:match(contents)
  local tree_start = position
  while position <= #contents do
    local label, token, after = opening:match(contents, position)
    local node = open[depth]
    if label then
      if depth == treebank.MAX_DEPTH then
        fail(tree_start, "this tree is nested past the limit of %d brackets", treebank.MAX_DEPTH)
      elseif node and type(node[1]) == "string" then
        fail(position, "unbalanced brackets: expected ) after the word %s", errors.describe(node[1]))
      elseif
        node
        and label == ""
        and (node[1] or node.symbol ~= "")
        and contents:byte(position - 1) == 10
      then
        fail(tree_start, "unbalanced brackets: this tree is not closed before the next one")
      end
      depth = depth + 1
      open[depth] = { token or nil, symbol = token and label or treebank.category(label) }
    else
      after = closing:match(contents, position)
      if not after then
        local found = errors.describe(contents:match("^[^%s()]+", position))
        if node then
          fail(position, "expected a bracket, got %s; each word needs its own (TAG word)", found)
        end
        fail(position, "expected ( to begin a tree, got %s", found)
      elseif not node then
        fail(position, "unbalanced brackets: this ) closes nothing")
      end
      open[depth], depth = nil, depth - 1
      if node[1] and node.symbol ~= TRACE then
        if depth > 0 and node.symbol == "" then fail(position, "a bracket within a tree has no label") end
        table.insert(open[depth] or trees, node)
      end
      if depth == 0 then
        after = preamble:match(contents, after)
        tree_start = after
      end
    end
    position = after
  end
  if depth > 0 then fail(tree_start, "unbalanced brackets: the tree that begins here is not closed") end
  if #trees == 0 then errors.raise("%s has no trees with words", name) end
  return trees
end

--- The trees of some files, in order; "-" is standard input.
---@param paths string|string[]
---@return clengine.cyk.TreebankTree[]
function treebank.load(paths)
  local trees = {}
  for _, path in ipairs(type(paths) == "table" and paths or { paths or false }) do
    errors.expect(type(path) == "string", "cyk.load_trees", "a path or a list of paths", path)
    ---@cast path string
    local more = treebank.read(text.read(path, MOST_BYTES), path == "-" and "standard input" or path)
    table.move(more, 1, #more, #trees + 1, trees)
  end
  return trees
end

--- Raises unless a value has the form of a tree.
---@param tree any
---@param call string
function treebank.check(tree, call)
  errors.expect(type(tree) == "table" and tree.symbol ~= nil, call, "a tree as tables", tree)
end

--- A tree's words, and the symbol above each.
---@param tree clengine.cyk.TreebankTree|clengine.cyk.Tree
---@return string[] words
---@return string[] tags
function treebank.leaves(tree)
  treebank.check(tree, "cyk.leaves")
  local words, tags = {}, {}
  local function visit(node)
    for _, child in ipairs(node) do
      if type(child) == "table" then
        visit(child)
      else
        words[#words + 1], tags[#tags + 1] = child, node.symbol
      end
    end
  end
  visit(tree)
  return words, tags
end

return treebank
