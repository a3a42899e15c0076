--- What nonterminals derive from no tokens. A chart has no empty spans, so this is worked out beforehand.
local counts = require "clengine.cyk.counts"
local errors = require "clengine.errors"

local empty = {}

--- Calls `visit` on each rule once `visit` has returned true for a rule of each symbol on its right side.
--- It may do so only once for a symbol.
---@param rules clengine.cyk.Rule[]
---@param visit fun(rule: clengine.cyk.Rule): boolean
---@return table<any, clengine.cyk.Rule[]> users by symbol, the rules that have it on the right
local function bottom_up(rules, visit)
  local ready, missing, users = {}, {}, {}
  for _, rule in ipairs(rules) do
    if #rule == 1 then ready[#ready + 1] = rule end
  end
  if #ready == 0 then return users end
  for _, rule in ipairs(rules) do
    missing[rule] = #rule - 1
    for i = 2, #rule do
      users[rule[i]] = users[rule[i]] or {}
      table.insert(users[rule[i]], rule)
    end
  end
  for _, rule in ipairs(ready) do
    for _, user in ipairs(visit(rule) and users[rule[1]] or {}) do
      missing[user] = missing[user] - 1
      if missing[user] == 0 then ready[#ready + 1] = user end
    end
  end
  return users
end

--- The rules that can derive nothing, each after some rule for each of its symbols.
---@param rules clengine.cyk.Rule[]
---@return clengine.cyk.Rule[] rules
---@return table<clengine.cyk.Symbol, true> nullable
function empty.rules(rules)
  local found, nullable = {}, {}
  bottom_up(rules, function(rule)
    local is_first = not nullable[rule[1]]
    found[#found + 1], nullable[rule[1]] = rule, true
    return is_first
  end)
  return found, nullable
end

--- How many empty trees each nullable symbol has.
---@param rules clengine.cyk.Rule[] from empty.rules, with none repeated
---@return table<clengine.cyk.Symbol, clengine.cyk.Count>
function empty.counts(rules)
  local totals, unseen = {}, {}
  for _, rule in ipairs(rules) do
    totals[rule[1]], unseen[rule[1]] = counts.ZERO, (unseen[rule[1]] or 0) + 1
  end
  bottom_up(rules, function(rule)
    local left, product = rule[1], counts.ONE
    for i = 2, #rule do
      product = counts.times(product, totals[rule[i]])
    end
    totals[left], unseen[left] = counts.plus(totals[left], product), unseen[left] - 1
    return unseen[left] == 0
  end)
  for symbol, count in pairs(unseen) do
    if count > 0 then totals[symbol] = counts.INFINITE end -- it waits on a cycle
  end
  return totals
end

--- The cost of each nullable symbol's cheapest empty tree, and the rule at that tree's top.
---@param rules clengine.cyk.Rule[] from empty.rules
---@param cost_of fun(rule: clengine.cyk.Rule): number
---@return table<clengine.cyk.Symbol, number> costs
---@return table<clengine.cyk.Symbol, clengine.cyk.Rule> choices
function empty.costs(rules, cost_of)
  local costs, choices, improved = {}, {}, nil
  for _ = 0, #rules do
    improved = nil
    for _, rule in ipairs(rules) do
      local cost = cost_of(rule)
      for i = 2, #rule do
        cost = cost + costs[rule[i]]
      end
      if not costs[rule[1]] or cost < costs[rule[1]] then
        costs[rule[1]], choices[rule[1]], improved = cost, rule, rule[1]
      end
      if cost == -math.huge then improved = rule[1] end
    end
    if not improved then break end
  end
  if improved then
    errors.raise("%s has no cheapest empty tree: a cycle of rules has a negative cost", improved)
  end
  return costs, choices
end

return empty
