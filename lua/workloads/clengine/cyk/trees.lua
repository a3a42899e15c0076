--- Turns the edges that the device reports into a tree of the grammar's own rules.
local errors = require "clengine.errors"
local normal = require "clengine.cyk.normal"

local trees = {}

-- Nested empty rules can make a tree that is exponentially large in the grammar.
local MAX_EMPTY_NODES = 1000000

--- Its list holds its children: trees and tokens.
---@class clengine.cyk.Tree
---@field [integer] clengine.cyk.Tree|clengine.cyk.Symbol
---@field symbol clengine.cyk.Symbol
---@field label any its rule's
---@field first integer the position of its first token
---@field last integer that of its last; first - 1 if it is empty

--- How trees are shown.
---@class clengine.cyk.Notation
---@field escape fun(name: clengine.cyk.Symbol): string for the bracket form
---@field symbols table<clengine.cyk.Symbol, clengine.cyk.Symbol|false> by nonterminal; false leaves only its children

---@param escape fun(name: clengine.cyk.Symbol): string
---@param rename (fun(nonterminal: string): string?)? by default each is shown as it is
---@return clengine.cyk.Notation
function trees.notation(escape, rename)
  local function look_up(symbols, nonterminal)
    symbols[nonterminal] = not rename and nonterminal or rename and rename(nonterminal) or false
    return symbols[nonterminal]
  end
  return { escape = escape, symbols = setmetatable({}, { __index = look_up }) }
end

--- Adds a rule's node to a tree, and returns what takes the rule's children.
---@param parent table
---@param rule clengine.cyk.Rule
---@param position integer how many tokens come before it
---@param notation clengine.cyk.Notation
---@return table
function trees.open(parent, rule, position, notation)
  local symbol = notation.symbols[rule[1]]
  if not symbol then return parent end
  parent[#parent + 1] = { symbol = symbol, label = rule.label, first = position + 1, last = position }
  return parent[#parent]
end

--- Calls `fill` on an unnamed root, and returns its only child if it has one.
---@param fill fun(root: table)
---@return clengine.cyk.Tree
function trees.rooted(fill)
  local root = { symbol = "", first = 1 }
  fill(root)
  return #root == 1 and type(root[1]) == "table" and root[1] or root
end

---@param engine clengine.cyk.Engine
---@param tokens clengine.cyk.Symbol[]
---@param steps integer[]? edge numbers in leftmost order; none for an empty sentence
---@return clengine.cyk.Tree tree
---@return any[] labels in the order of the leftmost derivation
---@return number cost
function trees.build(engine, tokens, steps)
  local edges, rule_costs, empty_choices = engine.tables.edges, engine.rule_costs, engine.empty_choices
  local labels, cost, taken, position, empty_nodes = {}, 0, 0, 0, 0

  local function check_depth(depth)
    if depth > normal.MAX_DEPTH then
      errors.raise("the best tree is deeper than the limit of %d", normal.MAX_DEPTH)
    end
  end
  local function open(parent, rule)
    labels[#labels + 1], cost = rule.label, cost + rule_costs[rule]
    return trees.open(parent, rule, position, engine.notation)
  end
  local function add_empty_tree(parent, name, depth)
    check_depth(depth)
    empty_nodes = empty_nodes + 1
    if empty_nodes > MAX_EMPTY_NODES then
      errors.raise("the best tree has more than %d empty nodes", MAX_EMPTY_NODES)
    end
    local rule = empty_choices[name]
    local tree = open(parent, rule)
    for i = 2, #rule do
      add_empty_tree(tree, rule[i], depth + 1)
    end
  end
  local function add_empty(parent, node, depth)
    if not node.halves then return add_empty_tree(parent, node.name, depth) end
    add_empty(parent, node.halves[1], depth)
    return add_empty(parent, node.halves[2], depth)
  end
  local function add_step(parent, depth)
    check_depth(depth)
    taken = taken + 1
    local edge = edges[assert(steps)[taken] + 1]
    local tree, source = edge.rule and open(parent, edge.rule) or parent, edge.source
    if edge.before then add_empty(tree, edge.before, depth + 1) end
    if not source.number then -- a word
      position = position + 1
      tree[#tree + 1] = tokens[position]
    else
      repeat
        add_step(tree, depth + 1)
        source = source.tail
      until not source
    end
    if edge.after then add_empty(tree, edge.after, depth + 1) end
    tree.last = position
  end

  local tree = trees.rooted(function(root)
    if steps then return add_step(root, 1) end
    add_empty(root, engine.form.start, 1)
  end)
  return tree, labels, cost
end

--- Puts a backslash before a bracket, backslash or space.
---@param name clengine.cyk.Symbol
---@return string
function trees.escape(name)
  return (tostring(name):gsub("[()\\%s]", "\\%0"))
end

--- The bracket form, on one line.
---@param tree clengine.cyk.Tree
---@param escape? fun(name: clengine.cyk.Symbol): string by default `trees.escape`
---@return string
function trees.format(tree, escape)
  escape = escape or trees.escape
  local parts = {}
  local function add(prefix, name)
    local count = #parts
    parts[count + 1], parts[count + 2] = prefix, escape(name)
  end
  local function add_tree(prefix, node)
    add(prefix, node.symbol)
    for i = 1, #node do
      if type(node[i]) == "table" then
        add_tree(" (", node[i])
      else
        add(" ", node[i])
      end
    end
    parts[#parts + 1] = ")"
  end
  add_tree("(", tree)
  return table.concat(parts)
end

return trees
