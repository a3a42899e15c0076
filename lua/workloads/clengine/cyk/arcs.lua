--- Lays out the ways to derive each symbol, from which kernels/cyk/rank.h enumerates trees.
---
--- An arc has up to two parts. The first arcs are the edges, whose parts are the source and what is empty beside it.
--- Empty trees have ranks too, so each nullable symbol gets a second node, after all others, with arcs of its own.
local normal = require "clengine.cyk.normal"

local arcs = {}

local NONE = 0xffffffff

---@class clengine.cyk.Arcs
---@field rules (clengine.cyk.Rule|false)[] by arc + 1; false for a hidden symbol's
---@field is_word boolean[] by arc + 1
---@field slacks number[] how much more than the cheapest each arc of an empty tree costs

---@class clengine.cyk.EmptyArc
---@field [integer] clengine.cyk.Node its parts
---@field rule clengine.cyk.Rule?
---@field slack number

--- Each nullable symbol's arcs, the cheapest first.
---@param form clengine.cyk.Form
---@param rule_costs table<clengine.cyk.Rule, number>
---@param kept table<clengine.cyk.Edge, clengine.cyk.Edge>
---@return table<clengine.cyk.Node, clengine.cyk.EmptyArc[]>
local function empty_arcs(form, rule_costs, kept)
  local cost_of, choices, empty_cost = normal.costs(form, rule_costs)
  local lists = {}
  for _, symbol in ipairs(form.symbols) do
    if symbol.is_nullable then
      lists[symbol] = { symbol.halves and { symbol.halves[1], symbol.halves[2], slack = 0 } }
    end
  end
  local function add_arcs(source)
    for _, edge in ipairs(source) do
      local target, part = edge.target, source.is_nullable and source or nil
      local arc = { part, rule = kept[edge].rule }
      if edge.rule and edge.rule == choices[target.name] then
        arc.slack = 0
        table.insert(lists[target], 1, arc)
      elseif edge.rule and kept[edge] == edge then
        arc.slack = cost_of(edge) + (part and empty_cost(part) or 0) - empty_cost(target)
        table.insert(lists[target], arc)
      end
    end
  end
  add_arcs(form.nothing)
  for _, symbol in ipairs(form.symbols) do
    if symbol.is_nullable then add_arcs(symbol) end
  end
  for _, list in pairs(lists) do
    for i = #list, 2, -1 do
      if list[i].rule == list[1].rule then table.remove(list, i) end -- the choice was a repeat of it
    end
  end
  return lists
end

--- Fills in `arcs_into`, `arcs`, `arc_of` and `arc_parts`.
---@param result clengine.cyk.Tables
---@param parts table<string, integer[]>
---@param form clengine.cyk.Form
---@param rule_costs table<clengine.cyk.Rule, number>
---@return clengine.cyk.Arcs
function arcs.lay_out(result, parts, form, rule_costs)
  local sizes, kept = result.sizes, normal.cheapest_repeats(form, rule_costs)
  local laid, into, numbers = { rules = {}, is_word = {}, slacks = {} }, {}, {}
  local empty_nodes, nullable = {}, {}
  for _, symbol in ipairs(form.symbols) do
    if symbol.is_nullable then
      empty_nodes[symbol], nullable[#nullable + 1] = sizes.nodes + #nullable, symbol
    end
  end
  local function add(rule, target, left, right)
    local arc = #laid.rules
    laid.rules[arc + 1] = rule or false
    parts.arc_parts[2 * arc + 1], parts.arc_parts[2 * arc + 2] = left or NONE, right or NONE
    if target then
      into[target] = into[target] or {}
      table.insert(into[target], arc)
    end
  end

  for i, edge in ipairs(result.edges) do
    local source = edge.source.number
    local target = source and kept[edge] == edge and edge.target.number
    numbers[edge], laid.is_word[i] = i - 1, not source
    add(
      edge.rule,
      target,
      empty_nodes[edge.before] or source,
      edge.before and source or empty_nodes[edge.after]
    )
  end
  for i, edge in ipairs(result.edges) do
    parts.arc_of[i] = numbers[kept[edge]]
  end
  local lists = empty_arcs(form, rule_costs, kept)
  for _, symbol in ipairs(nullable) do
    for _, arc in ipairs(lists[symbol]) do
      add(arc.rule, empty_nodes[symbol], empty_nodes[arc[1]], empty_nodes[arc[2]])
      table.insert(laid.slacks, math.min(arc.slack, normal.MAX_COST))
    end
  end
  for node = sizes.first_symbol, sizes.nodes + #nullable do
    local list = into[node] or {}
    table.insert(parts.arcs_into, #parts.arcs)
    table.move(list, 1, #list, #parts.arcs + 1, parts.arcs)
  end
  sizes.empty_start, sizes.empty_slacks = empty_nodes[form.start] or NONE, sizes.edges + #result.strip_edges
  return laid
end

return arcs
