--- Turns the lines that kernels/cyk/rank.h writes into a sentence's best trees. They share most of their subtrees,
--- and a line is one such subtree, so its text and cost are worked out once.
local errors = require "clengine.errors"
local normal = require "clengine.cyk.normal"
local trees = require "clengine.cyk.trees"

local ranked = {}

local MAX_TEXT_BYTES = 1 << 28 -- of all a sentence's subtrees, which empty rules can make exponentially large
local ROUNDING = 1e-12 -- by how much of itself a sum of costs may depend on its order

---@class clengine.cyk.RankedTree
---@field tree string
---@field log2p number?
---@field weight number?
---@field derivation clengine.cyk.Tree built when it is first read

---@param engine clengine.cyk.Engine
---@param tokens clengine.cyk.Symbol[]
---@param lines integer[] four numbers each
---@param root integer
---@return clengine.cyk.Tree
local function build(engine, tokens, lines, root)
  local rules, is_word, position = engine.tables.arcs.rules, engine.tables.arcs.is_word, 0
  local function add(parent, line, depth)
    if depth > 2 * normal.MAX_DEPTH then
      errors.raise("a tree is deeper than the limit of %d", normal.MAX_DEPTH)
    end
    local arc, left, right = lines[4 * line - 3], lines[4 * line - 2], lines[4 * line - 1]
    local tree = rules[arc] and trees.open(parent, rules[arc], position, engine.notation) or parent
    if is_word[arc] then
      position = position + 1
      tree[#tree + 1] = tokens[position]
    end
    if left > 0 then add(tree, left, depth + 1) end
    if right > 0 then add(tree, right, depth + 1) end
    tree.last = position
  end
  return trees.rooted(function(top)
    add(top, root, 1)
  end)
end

--- The sentence's trees in order of their costs, summed in double.
---@param engine clengine.cyk.Engine
---@param tokens clengine.cyk.Symbol[]
---@param lines integer[]
---@return { text: string, cost: number, line: integer? }[]
local function read(engine, tokens, lines)
  local is_word, openings, arc_costs = engine.tables.arcs.is_word, engine.openings, engine.arc_costs
  local texts, costs, words, roots, bytes = {}, { [0] = 0 }, {}, {}, 0
  for position, token in ipairs(tokens) do
    words[position] = engine.notation.escape(token)
  end
  for line = 1, #lines // 4 do
    local at = 4 * line
    local arc, left, right, place = lines[at - 3], lines[at - 2], lines[at - 1], lines[at]
    local opening, text, cost = openings[arc], texts[left], costs[left] + costs[right] + arc_costs[arc]
    if right > 0 then
      text = text .. " " .. texts[right]
    elseif is_word[arc] then
      text = words[place // 2 + 1]
    end
    if opening then text = text and opening .. " " .. text .. ")" or opening .. ")" end
    texts[line], costs[line], bytes = text, cost, bytes + #text
    if bytes > MAX_TEXT_BYTES then
      errors.raise("the best trees take more than the limit of %d MiB", MAX_TEXT_BYTES >> 20)
    end
    if place & 1 == 1 then roots[#roots + 1] = { text = text, cost = cost, line = line } end
  end
  table.sort(roots, function(a, b)
    return a.cost < b.cost or a.cost == b.cost and a.line < b.line
  end)
  return roots
end

--- Puts the traced tree before those that are as good.
---@param roots { text: string, cost: number, line: integer? }[]
---@param text string
---@param cost number
local function lead_with(roots, text, cost)
  if cost - roots[1].cost > ROUNDING * math.abs(cost) then return end
  local place = 1
  while place < #roots and roots[place].text ~= text do
    place = place + 1
  end
  table.remove(roots, place)
  table.insert(roots, 1, { text = text, cost = cost })
end

---@param engine clengine.cyk.Engine
---@param tokens clengine.cyk.Symbol[]
---@param lines integer[]
---@param best clengine.cyk.Result with its best tree
---@return clengine.cyk.RankedTree[]
function ranked.list(engine, tokens, lines, best)
  local roots, list, line_of = read(engine, tokens, lines), {}, {}
  lead_with(roots, best.tree, best.weight or -best.log2p)
  local least = roots[1].cost
  tokens = table.move(tokens, 1, #tokens, 1, {}) -- the caller may change its list before a tree is built
  local best_derivation, lazy = best.derivation, {}
  function lazy.__index(entry, key)
    if key ~= "derivation" then return nil end
    entry.derivation = line_of[entry] and build(engine, tokens, lines, line_of[entry]) or best_derivation
    return entry.derivation
  end
  for i, root in ipairs(roots) do
    local cost = math.max(root.cost, least)
    local entry = best.weight and { tree = root.text, weight = cost }
      or { tree = root.text, log2p = 0.0 - cost }
    list[i], line_of[entry] = setmetatable(entry, lazy), root.line
  end
  return list
end

--- By a line's arc: how its bracket begins, if it has one, and its cost.
---@param engine clengine.cyk.Engine
---@return (string|false)[] openings
---@return number[] costs
function ranked.describe_arcs(engine)
  local notation, openings, costs = engine.notation, {}, { [0] = 0 }
  for arc, rule in ipairs(engine.tables.arcs.rules) do
    local symbol = rule and notation.symbols[rule[1]]
    openings[arc], costs[arc] =
      symbol and "(" .. notation.escape(symbol), rule and engine.rule_costs[rule] or 0
  end
  return openings, costs
end

return ranked
