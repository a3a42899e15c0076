--- Labelled precision, recall and F1, by the conventions of EVALB with Collins's parameters.
local errors = require "clengine.errors"
local penn = require "clengine.cyk.penn"
local treebank = require "clengine.cyk.treebank"

local scoring = {}

local PUNCTUATION = { [","] = true, [":"] = true, ["``"] = true, ["''"] = true, ["."] = true }
local WRAPPERS = { [""] = true, TOP = true, ROOT = true }
local SAME_LABELS = { PRT = "ADVP" }

--- The four rates are percentages.
---@class clengine.cyk.Score
---@field sentences integer
---@field unparsed integer sentences with no tree, whose gold brackets count as missed
---@field gold integer brackets
---@field proposed integer
---@field matched integer
---@field precision number
---@field recall number
---@field f1 number
---@field exact number of sentences whose brackets all match
---@field tagging number of words with the gold tag, punctuation apart

--- A label and span for each phrase, with repeats.
---@param tree table
---@param gold_tags string[] they decide what is punctuation, so that both trees lose the same words
---@return string[]
local function brackets_of(tree, gold_tags)
  local brackets, position, kept = {}, 0, 0
  local function visit(node)
    local first, label = kept, treebank.category(tostring(node.symbol))
    for _, child in ipairs(node) do
      if type(child) == "table" then
        visit(child)
      else
        position = position + 1
        kept = kept + (PUNCTUATION[gold_tags[position]] and 0 or 1)
      end
    end
    if kept > first and not treebank.is_tag(node) and not WRAPPERS[label] then
      brackets[#brackets + 1] = ("%d %d %s"):format(first, kept, SAME_LABELS[label] or label)
    end
  end
  visit(tree)
  return brackets
end

---@param gold string[]
---@param proposed string[]
---@return integer
local function count_matches(gold, proposed)
  local unmatched, matched = {}, 0
  for _, bracket in ipairs(gold) do
    unmatched[bracket] = (unmatched[bracket] or 0) + 1
  end
  for _, bracket in ipairs(proposed) do
    if (unmatched[bracket] or 0) > 0 then
      unmatched[bracket], matched = unmatched[bracket] - 1, matched + 1
    end
  end
  return matched
end

---@param number integer
---@param gold_words string[]
---@param words string[]
local function check_words(number, gold_words, words)
  for i = 1, math.max(#gold_words, #words) do
    if not (words[i] and gold_words[i]) or penn.word(words[i]) ~= penn.word(gold_words[i]) then
      local found, expected = errors.describe(words[i]), errors.describe(gold_words[i])
      errors.raise("cyk.score: word %d of tree %d is %s, but %s in the gold tree", i, number, found, expected)
    end
  end
end

---@param part number
---@param whole number
---@return number
local function percentage(part, whole)
  return whole > 0 and 100 * part / whole or 0.0
end

---@param gold_trees clengine.cyk.TreebankTree[]
---@param trees (clengine.cyk.Tree|clengine.cyk.TreebankTree|false)[] false for a sentence with no tree
---@return clengine.cyk.Score
function scoring.score(gold_trees, trees)
  errors.expect_types("cyk.score", "table table", gold_trees, trees)
  if #trees ~= #gold_trees then errors.raise("cyk.score: %d trees for %d gold trees", #trees, #gold_trees) end
  local score = { sentences = #gold_trees, unparsed = 0, gold = 0, proposed = 0, matched = 0 }
  local exact, word_count, well_tagged = 0, 0, 0
  for number, gold_tree in ipairs(gold_trees) do
    treebank.check(gold_tree, "cyk.score")
    local gold_words, gold_tags = treebank.leaves(gold_tree)
    local tree, gold, tags = trees[number], brackets_of(gold_tree, gold_tags), {}
    score.gold = score.gold + #gold
    if tree then
      treebank.check(tree, "cyk.score")
      local words
      words, tags = treebank.leaves(tree)
      check_words(number, gold_words, words)
      local proposed = brackets_of(tree, gold_tags)
      local matched = count_matches(gold, proposed)
      score.proposed, score.matched = score.proposed + #proposed, score.matched + matched
      if matched == #gold and matched == #proposed then exact = exact + 1 end
    else
      score.unparsed = score.unparsed + 1
    end
    for i, tag in ipairs(gold_tags) do
      if not PUNCTUATION[tag] then
        word_count, well_tagged = word_count + 1, well_tagged + (tags[i] == tag and 1 or 0)
      end
    end
  end
  score.precision = percentage(score.matched, score.proposed)
  score.recall = percentage(score.matched, score.gold)
  score.f1 = percentage(2 * score.matched, score.gold + score.proposed)
  score.exact, score.tagging = percentage(exact, score.sentences), percentage(well_tagged, word_count)
  return score
end

return scoring
