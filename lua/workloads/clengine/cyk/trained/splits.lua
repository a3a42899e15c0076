--- Splits a label where that tells much about its surroundings: a tag by its word, a phrase by its first child.
--- These stand in for a linguist's splits, such as of prepositions from complementisers, and need no knowledge of
--- the labels. Each follows from the tree, so a tree still has only one derivation.
local Tally = require "clengine.cyk.trained.tally"
local symbols = require "clengine.cyk.trained.symbols"
local treebank = require "clengine.cyk.treebank"

local splits = {}

local COST_OF_CONTEXT = 1 -- in nats; it offsets what any sample gains by chance

---@param tag string
---@param word string
---@return string
function splits.of_word(tag, word)
  return tag .. "(=" .. word:lower() .. ")"
end

---@param node clengine.cyk.TreebankTree
---@return string
local function candidate(node)
  local first = node[1]
  if type(first) == "string" then return splits.of_word(node.symbol, first) end
  return node.symbol .. "(=" .. first.symbol .. (node[2] and ")" or ")(only)")
end

--- A child's parent and left neighbour; then for a tag its right neighbour, and for a phrase whether it has one.
---@param parent clengine.cyk.TreebankTree
---@param i integer
---@return string
local function surroundings(parent, i)
  local before, after = parent[i - 1], parent[i + 1]
  local right = after and (
      treebank.is_tag(parent[i] --[[@as table]]) and after.symbol or "more"
    ) or ""
  return parent.symbol .. " " .. (before and before.symbol or "") .. " " .. right
end

--- The splits that raise the log likelihood of their nodes' surroundings by at least so much.
---@param trees clengine.cyk.TreebankTree[]
---@param least_gain number
---@return table<string, true>
function splits.choose(trees, least_gain)
  local by_label, by_split, chosen = {}, {}, {}
  local function visit(node)
    if treebank.is_tag(node) then return end
    for i, child in ipairs(node) do
      local context = surroundings(node, i)
      Tally.at(by_label, child.symbol):add(context)
      Tally.at(by_split, candidate(child)):add(context)
      visit(child)
    end
  end
  for _, tree in ipairs(trees) do
    visit(tree)
  end
  for split, contexts in pairs(by_split) do
    local all, gain = by_label[symbols.label(split)], 0
    for _, context in ipairs(contexts) do
      gain = gain + contexts.counts[context] * math.log(contexts:share(context) / all:share(context))
    end
    chosen[split] = gain - COST_OF_CONTEXT * #contexts >= least_gain or nil
  end
  return chosen
end

--- A node's label, split if that was chosen.
---@param chosen table<string, true>
---@param node clengine.cyk.TreebankTree
---@return string
function splits.apply(chosen, node)
  local split = candidate(node)
  return chosen[split] and split or symbols.of_label(node.symbol)
end

return splits
