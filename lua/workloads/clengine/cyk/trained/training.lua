--- Reads a grammar off a treebank.
local Lexicon = require "clengine.cyk.trained.lexicon"
local Phrases = require "clengine.cyk.trained.phrases"
local Tally = require "clengine.cyk.trained.tally"
local errors = require "clengine.errors"
local file = require "clengine.cyk.trained.file"
local lists = require "clengine.cyk.lists"
local options = require "clengine.options"
local splits = require "clengine.cyk.trained.splits"
local symbols = require "clengine.cyk.trained.symbols"
local treebank = require "clengine.cyk.treebank"

local training = {}

---@class clengine.cyk.TrainingOptions
---@field vertical integer?
---@field horizontal integer?
---@field smoothing number?
---@field rare integer?
---@field split_gain number?

training.options = options.declare {
  "Training",
  {
    "vertical",
    options.integer(1, 4),
    default = 2,
    help = "Markov order upwards: 1 for plain labels, 2 adds the parent, 3 the grandparent.",
  },
  {
    "horizontal",
    options.integer(0, 9),
    default = 2,
    help = "Markov order sideways: the earlier siblings that a child depends on.",
  },
  { "smoothing", options.number(0, 100), default = 1, help = "The weight of unseen rules; 0 adds none." },
  {
    "rare",
    options.integer(1),
    default = 2,
    help = "Words seen at most this often stand for unknown ones of their shape and ending.",
  },
  {
    "split_gain",
    options.positive(),
    default = 250,
    help = "The log likelihood that a label's split must gain. Less gives a larger, slower grammar.",
  },
}

--- Trees that a script has made must be ones that a file could hold.
---@param node any
---@param depth integer
local function check_tree(node, depth)
  local function check_name(name)
    local is_right = type(name) == "string" and not name:find "[%s()]"
    errors.expect(is_right and name ~= "", "cyk.train", "a label or word with no space or bracket", name)
  end
  treebank.check(node, "cyk.train")
  if depth > treebank.MAX_DEPTH then
    errors.raise("cyk.train: a tree is nested past the limit of %d brackets", treebank.MAX_DEPTH)
  end
  if depth > 1 or node.symbol ~= "" or treebank.is_tag(node) then check_name(node.symbol) end
  if treebank.is_tag(node) then return check_name(node[1]) end
  for i = 1, math.max(1, #node) do
    check_tree(node[i], depth + 1)
  end
end

--- The text of a grammar, for cyk.grammar or a file.
---@param trees clengine.cyk.TreebankTree[]
---@param given clengine.cyk.TrainingOptions?
---@return string
function training.train(trees, given)
  errors.expect(type(trees) == "table" and #trees > 0, "cyk.train", "a list of trees", trees)
  lists.check(trees, "cyk.train", "tree")
  local settings = training.options:check("cyk.train", given)
  for _, tree in ipairs(trees) do
    check_tree(tree, 1)
  end
  local chosen = splits.choose(trees, settings.split_gain)
  local phrases, lexicon = Phrases.new(settings), Lexicon.new(settings, chosen)

  ---@return clengine.cyk.Child
  local function count(node, ancestors, is_first, is_last)
    local label, split = node.symbol, splits.apply(chosen, node)
    local own = { label = label, split = split, symbol = split .. table.concat(ancestors), is_last = is_last }
    if treebank.is_tag(node) then
      lexicon:add(node[1], own, is_first)
      return own
    end
    local lineage, children = { "(^" .. label .. ")", table.unpack(ancestors) }, {}
    lineage[settings.vertical] = nil
    for i, child in ipairs(node) do
      children[i] = count(child, lineage, is_first and i == 1, i == #node)
    end
    phrases:add({ label = label, split = split, ancestors = ancestors }, children)
    return own
  end
  local rules, words = {}, {}
  for _, tree in ipairs(trees) do
    Tally.at(rules, symbols.START):add(count(tree, {}, true, true).symbol)
  end
  phrases:write(rules)
  lexicon:write(rules, words)

  local parts = { #trees .. " trees" }
  for _, name in ipairs(training.options.names) do
    parts[#parts + 1] = name .. " " .. settings[name]
  end
  return file.write(rules, words, table.concat(parts, ", "))
end

return training
