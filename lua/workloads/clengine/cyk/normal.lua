--- Brings any context-free grammar into the form that the kernels parse, keeping every tree and its weight.
---
--- A right side becomes a chain of pairs, each a head symbol and a tail, which rules with the same ending share.
--- A rule is then an edge from a pair, symbol or word to its left side. Both halves of a pair cover tokens. Where
--- one could be empty, a hidden symbol stands for the sequence, with a further edge from the other half alone.
local counts = require "clengine.cyk.counts"
local empty = require "clengine.cyk.empty"
local errors = require "clengine.errors"

--- Chains of rules and trees are walked by recursion, and Lua's stack holds a little more than this many calls.
local normal = { MAX_DEPTH = 50000, MAX_COST = 2.0 ^ 90 }

-- A rule of probability 0 still derives its sentences, so it gets a cost that is finite but beyond any other.
local IMPOSSIBLE = 2.0 ^ 70
local MAX_HIDDEN = 100000 -- each takes more memory than any symbol of a rule

--- A symbol, a pair or a word. Its list holds the edges from it.
---@class clengine.cyk.Node
---@field [integer] clengine.cyk.Edge
---@field name clengine.cyk.Symbol? of one of the grammar's own nonterminals
---@field head clengine.cyk.Node? of a pair
---@field tail clengine.cyk.Node?
---@field pairs clengine.cyk.Node[]? those that a symbol heads
---@field halves clengine.cyk.Node[]? of a hidden symbol for a sequence
---@field is_nullable boolean?
---@field is_wide boolean? whether it can cover more than one token
---@field component integer? shared by the symbols of a cycle
---@field number integer? in the kernels' tables; a word has none

---@class clengine.cyk.Edge
---@field source clengine.cyk.Node
---@field target clengine.cyk.Node
---@field rule clengine.cyk.Rule? none for an edge to a hidden symbol
---@field before clengine.cyk.Node? what is empty before the source
---@field after clengine.cyk.Node? what is empty after it
---@field log2p number? where probabilities are summed

---@class clengine.cyk.Form
---@field symbols clengine.cyk.Node[] each before those that its edges lead to, cycles apart
---@field words clengine.cyk.Node[]
---@field word_numbers table<clengine.cyk.Symbol, integer>
---@field start clengine.cyk.Node
---@field nothing clengine.cyk.Node the source of the rules with no right side, which the kernels never see
---@field pair_count integer
---@field phrase_rules integer how many rules have a nonterminal or several items on the right
---@field longest_rule integer
---@field longest_chain integer a bound on the edges in a row over one span of a cheapest tree
---@field empty_rules clengine.cyk.Rule[]

---@param length integer
local function check_chain(length)
  if length > normal.MAX_DEPTH then
    errors.raise(
      "the grammar has a chain of unary or empty rules past the limit of %d symbols",
      normal.MAX_DEPTH
    )
  end
end

--- Orders the symbols by Tarjan's method, and numbers their cycles.
---@param symbols clengine.cyk.Node[]
---@return clengine.cyk.Node[]
local function sort_symbols(symbols)
  local sorted, free, stack, depth_of = {}, #symbols, {}, {}
  local function visit(symbol)
    local depth = #stack + 1
    local lowest = depth
    check_chain(depth)
    stack[depth], depth_of[symbol] = symbol, depth
    for _, edge in ipairs(symbol) do
      if not edge.target.component then
        lowest = math.min(lowest, depth_of[edge.target] or visit(edge.target))
      end
    end
    if lowest == depth then
      local component = free
      for i = #stack, depth, -1 do
        stack[i].component, sorted[free], free = component, stack[i], free - 1
        stack[i] = nil
      end
    end
    return lowest
  end
  for _, symbol in ipairs(symbols) do
    if not symbol.component then visit(symbol) end
  end
  return table.move(sorted, 1, #symbols, 1, {})
end

---@param symbols clengine.cyk.Node[] sorted; a component is numbered as its last member
---@return integer
local function longest_chain(symbols)
  local reached, longest = {}, 0
  for i, symbol in ipairs(symbols) do
    local component = symbol.component --[[@as integer]]
    local length = (reached[component] or 0) + component - i + 1
    if i > 1 and symbols[i - 1].component == component then length = reached[component] end
    reached[component], longest = length, math.max(longest, length)
    for _, edge in ipairs(symbol) do
      reached[edge.target.component] = math.max(reached[edge.target.component] or 0, length)
    end
  end
  return longest
end

---@param wide clengine.cyk.Node[] the pairs; it grows
local function mark_wide(wide)
  for _, node in ipairs(wide) do
    for _, edge in ipairs(node) do
      if not edge.target.is_wide then
        edge.target.is_wide, wide[#wide + 1] = true, edge.target
      end
    end
  end
end

---@param rules clengine.cyk.Rule[]
---@param start clengine.cyk.Symbol
---@param keeps_repeats boolean whether a repeated rule gets an edge of its own, as it must if its cost may differ
---@return clengine.cyk.Form
function normal.form(rules, start, keeps_repeats)
  local symbols, words, pairs_made, word_numbers = {}, {}, {}, {}
  local nonterminals, stand_ins, sequences = {}, {}, {}
  local empty_rules, nullable = empty.rules(rules)

  local function add(list, node)
    list[#list + 1] = node
    return node
  end
  local function nonterminal(name)
    nonterminals[name] = nonterminals[name] or add(symbols, { name = name, is_nullable = nullable[name] })
    return nonterminals[name]
  end
  local function word(token)
    if not word_numbers[token] then
      word_numbers[token] = #words + 1
      return add(words, {})
    end
    return words[word_numbers[token]]
  end
  local function symbol_for(item)
    if type(item) ~= "table" then return nonterminals[item] or nonterminal(item) end
    local source = word(item[1])
    stand_ins[source] = stand_ins[source]
      or add(source, { source = source, target = add(symbols, {}) }).target
    return stand_ins[source]
  end
  local hidden_count = 0
  local function new_sequence(head, tail)
    local pair = add(pairs_made, { head = head, tail = tail, is_wide = true })
    add(head.pairs, pair)
    if not (head.is_nullable or tail.is_nullable) then return pair end
    hidden_count = hidden_count + 1
    if hidden_count > MAX_HIDDEN then
      errors.raise(
        "the grammar has more than the limit of %d pairs with a half that can be empty",
        MAX_HIDDEN
      )
    end
    local hidden =
      add(symbols, { halves = { head, tail }, is_nullable = head.is_nullable and tail.is_nullable })
    add(pair, { source = pair, target = hidden })
    if head.is_nullable then add(tail, { source = tail, target = hidden, before = head }) end
    if tail.is_nullable then add(head, { source = head, target = hidden, after = tail }) end
    return hidden
  end
  local nothing = {}
  local function right_side(rule)
    if #rule == 1 then return nothing end
    if #rule == 2 and type(rule[2]) == "table" then return word(rule[2][1]) end
    local tail = symbol_for(rule[#rule])
    for i = #rule - 1, 2, -1 do
      local head = symbol_for(rule[i])
      if not head.pairs then
        head.pairs, sequences[head] = {}, {}
      end
      local by_tail = sequences[head]
      by_tail[tail] = by_tail[tail] or new_sequence(head, tail)
      tail = by_tail[tail]
    end
    return tail
  end

  local is_dropped, longest_rule, phrase_rules, targets_of = {}, 1, 0, {}
  -- A source's first edge needs no set of targets, and most words of a lexicon have no other.
  local function is_repeat(source, target)
    if not source[1] then return false end
    local targets = targets_of[source] or { [source[1].target] = true }
    local is_known = targets[target]
    targets_of[source], targets[target] = targets, true
    return is_known
  end
  for _, rule in ipairs(rules) do
    local target, source = nonterminal(rule[1]), right_side(rule)
    if keeps_repeats or not is_repeat(source, target) then
      source[#source + 1] = { source = source, target = target, rule = rule }
      longest_rule = math.max(longest_rule, #rule - 1)
      if #rule > 2 or #rule == 2 and type(rule[2]) ~= "table" then phrase_rules = phrase_rules + 1 end
    else
      is_dropped[rule] = true
    end
  end

  local form = { words = words, word_numbers = word_numbers, longest_rule = longest_rule, empty_rules = {} }
  for _, rule in ipairs(empty_rules) do
    if not is_dropped[rule] then add(form.empty_rules, rule) end
  end
  form.phrase_rules = phrase_rules
  form.start, form.nothing, form.pair_count = nonterminal(start), nothing, #pairs_made
  form.symbols = sort_symbols(symbols)
  form.longest_chain = longest_chain(form.symbols)
  check_chain(form.longest_chain)
  mark_wide(pairs_made)
  return form
end

--- Every node that an edge can come from.
---@param form clengine.cyk.Form
---@return clengine.cyk.Node[]
function normal.sources(form)
  local sources = table.move(form.words, 1, #form.words, 2, { form.nothing })
  for _, symbol in ipairs(form.symbols) do
    sources[#sources + 1] = symbol
    if symbol.pairs then table.move(symbol.pairs, 1, #symbol.pairs, #sources + 1, sources) end
  end
  return sources
end

---@param source clengine.cyk.Node
---@param is_kept fun(edge: clengine.cyk.Edge): boolean
function normal.keep_edges(source, is_kept)
  local count = 0
  for i = 1, #source do
    local edge = source[i]
    source[i] = nil
    if is_kept(edge) then
      count = count + 1
      source[count] = edge
    end
  end
end

--- For each edge, the one that counts: itself, or the first of the cheapest if its rule is repeated.
---@param form clengine.cyk.Form
---@param rule_costs table<clengine.cyk.Rule, number>
---@return table<clengine.cyk.Edge, clengine.cyk.Edge>
function normal.cheapest_repeats(form, rule_costs)
  local kept = {}
  for _, source in ipairs(normal.sources(form)) do
    local by_target = {}
    for _, edge in ipairs(source) do
      local known = by_target[edge.target]
      if edge.rule and (not known or rule_costs[edge.rule] < rule_costs[known.rule]) then
        by_target[edge.target] = edge
      end
    end
    for _, edge in ipairs(source) do
      kept[edge] = by_target[edge.target] or edge
    end
  end
  return kept
end

--- The value of a nullable node's empty trees, from those of the nonterminals.
---@generic T
---@param by_name table<clengine.cyk.Symbol, T>
---@param times fun(a: T, b: T): T
---@return fun(node: clengine.cyk.Node): T
local function empty_values(by_name, times)
  local known = {}
  local function value_of(node)
    known[node] = known[node]
      or by_name[node.name]
      or times(value_of(node.halves[1]), value_of(node.halves[2]))
    return known[node]
  end
  return value_of
end

---@param edge clengine.cyk.Edge
---@return boolean
local function is_on_cycle(edge)
  return edge.source.component == edge.target.component
end

--- In how many ways an edge can be taken, and the count for an empty sentence.
---@param form clengine.cyk.Form
---@return fun(edge: clengine.cyk.Edge): clengine.cyk.Count
---@return clengine.cyk.Count
function normal.counts(form)
  local by_name = empty.counts(form.empty_rules)
  local empty_count = empty_values(by_name, counts.times)
  return function(edge)
    local skipped = edge.before or edge.after
    return is_on_cycle(edge) and counts.INFINITE or skipped and empty_count(skipped) or counts.ONE
  end,
    by_name[form.start.name] or counts.ZERO
end

--- What an edge costs, the rule at the top of each nullable nonterminal's cheapest empty tree, and that tree's cost.
---@param form clengine.cyk.Form
---@param rule_costs table<clengine.cyk.Rule, number>
---@return fun(edge: clengine.cyk.Edge): number
---@return table<clengine.cyk.Symbol, clengine.cyk.Rule>
---@return fun(node: clengine.cyk.Node): number
function normal.costs(form, rule_costs)
  local function rule_cost(rule)
    return math.min(rule_costs[rule], IMPOSSIBLE) + 0.0
  end
  local by_name, choices = empty.costs(form.empty_rules, rule_cost)
  local empty_cost = empty_values(by_name, function(a, b)
    return a + b
  end)
  return function(edge)
    local skipped = edge.before or edge.after
    local cost = edge.rule and rule_cost(edge.rule) or skipped and empty_cost(skipped) or 0
    if cost < 0 and is_on_cycle(edge) then
      local subject = edge.rule and "a rule for " .. edge.rule[1] or "an empty tree"
      errors.raise("%s has the negative cost %g on a cycle of unary or empty rules", subject, cost)
    end
    return math.max(-normal.MAX_COST, math.min(cost, normal.MAX_COST))
  end,
    choices,
    empty_cost
end

return normal
