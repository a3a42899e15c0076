--- Undoes training in what the parser returns, so that trees and charts have the treebank's labels and shape.
local symbols = require "clengine.cyk.trained.symbols"

local restore = {}

--- How a tree is written: clengine.cyk.trees or clengine.cyk.penn.
---@alias clengine.cyk.Notation { format: (fun(tree: clengine.cyk.Tree): string), escape: fun(name: any): string }

--- The same grammar with numbers for its nonterminals, which makes the text of a derivation far shorter.
---@param grammar clengine.cyk.Grammar
---@param labels (string|false)[] grows by the label of each new number, or false if it is hidden
---@return clengine.cyk.Grammar
function restore.numbered(grammar, labels)
  local numbers, copy = {}, {}
  local function number(symbol)
    if type(symbol) ~= "string" then return symbol end
    if not numbers[symbol] then
      labels[#labels + 1] = symbols.label(symbol) or false
      numbers[symbol] = #labels
    end
    return numbers[symbol]
  end
  for key, value in pairs(grammar) do
    copy[key] = value
  end
  copy.start, copy.rules = number(grammar.start), {}
  for i, rule in ipairs(grammar.rules) do
    copy.rules[i] = { number(rule[1]), number(rule[2]), number(rule[3]), weight = rule.weight }
  end
  return setmetatable(copy, getmetatable(grammar))
end

--- Adds to a parent the visible nodes at the top of a derivation.
---@param parent table
---@param node clengine.cyk.Tree
---@param sentence clengine.cyk.Sentence
---@param labels (string|false)[]
---@param offset integer the tokens of the sentence before those of the derivation
function restore.append(parent, node, sentence, labels, offset)
  local label, first = labels[node.symbol], node.first + offset
  local tree = label and { symbol = label, first = first, last = node.last + offset } or parent
  if label then parent[#parent + 1] = tree end
  for i = 1, #node do
    local child = node[i]
    if type(child) == "table" then
      restore.append(tree, child, sentence, labels, offset)
    else
      tree.symbol, tree[#tree + 1] = sentence.tags[first] or tree.symbol, sentence.words[first]
    end
  end
end

---@param derivation clengine.cyk.Tree
---@param sentence clengine.cyk.Sentence
---@param labels (string|false)[]
---@return clengine.cyk.Tree
function restore.tree(derivation, sentence, labels)
  local top = { symbol = "", first = 1, last = #sentence.words }
  restore.append(top, derivation, sentence, labels, 0)
  return #top == 1 and type(top[1]) == "table" and top[1] or top
end

--- A function from a derivation's bracket form to its tree's, as a format with a %s for each word. A sentence's best
--- trees share most subtrees, so this takes a small part of the time that building each as tables would.
---@param openings table<string, string> for each visible symbol as text, how its bracket begins
---@return fun(text: string): string
function restore.rewriter(openings)
  local known = {}
  local function rewrite(text)
    local symbol, left, after = text:match "^%((%d+) (%b())()"
    local inner = "%s"
    if left then
      inner = known[left] or rewrite(left)
      if after < #text then
        local right = text:sub(after + 1, -2)
        inner = inner .. " " .. (known[right] or rewrite(right))
      end
    end
    local opening = openings[symbol or text:match "%d+"]
    local rewritten = opening and opening .. inner .. ")" or inner
    known[text] = rewritten
    return rewritten
  end
  return rewrite
end

---@param labels (string|false)[]
---@param notation clengine.cyk.Notation
---@return table<string, string> openings for `restore.rewriter`
function restore.openings(labels, notation)
  local openings = {}
  for number, label in ipairs(labels) do
    openings[tostring(number)] = label and "(" .. notation.escape(label):gsub("%%", "%%%%") .. " " or nil
  end
  return openings
end

--- Leaves each cell with its labels, once each.
---@param chart any[][][]
---@param label_of (string|false)[]
function restore.chart(chart, label_of)
  for _, row in ipairs(chart) do
    for start, cell in ipairs(row) do
      local labels, is_listed = {}, { [""] = true }
      for _, symbol in ipairs(cell) do
        local label = label_of[symbol] or ""
        if not is_listed[label] then
          is_listed[label], labels[#labels + 1] = true, label
        end
      end
      table.sort(labels)
      row[start] = labels
    end
  end
end

return restore
