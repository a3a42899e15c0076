--- Writes trees by the Penn Treebank's convention, which has no escapes.
local treebank = require "clengine.cyk.treebank"
local trees = require "clengine.cyk.trees"
local unicode = require "clengine.cyk.unicode"

local penn = {}

local BRACKETS = { ["("] = "-LRB-", [")"] = "-RRB-" }

--- A word as a treebank spells it.
---@param word clengine.cyk.Symbol
---@return string
function penn.word(word)
  return (tostring(word):gsub("[()]", BRACKETS))
end

--- A word or label as it stands in a tree. White space would split it, and Python counts the characters from 28 to 31
--- as such. Some readers would take a final backslash for an escape of the bracket after it.
---@param name clengine.cyk.Symbol
---@return string
function penn.escape(name)
  local word = penn.word(name)
  if word:find "[\128-\255]" then word = unicode.with_plain_spaces(word) end
  return (word:gsub("[%s\28-\31]", "_"):gsub("\\$", "\\ "))
end

---@param tree clengine.cyk.Tree|clengine.cyk.TreebankTree
---@return string
function penn.format(tree)
  treebank.check(tree, "cyk.format_penn")
  return trees.format(tree --[[@as clengine.cyk.Tree]], penn.escape)
end

return penn
