--- Prepares a normal form for adding up the probabilities of all trees. Empty rules and cycles give infinitely many
--- trees over one span, so their sums are solved here, and the device gets edges without cycles.
local linear = require "clengine.cyk.linear"
local normal = require "clengine.cyk.normal"

local sums = {}

local HUGE = math.huge
local plus, times = linear.plus, linear.times
local MAX_NEWTON_STEPS, SETTLED = 200, 1e-14
-- The device's exponents for a probability of 0 and for a divergent sum. The first outweighs any number of the second.
local IMPOSSIBLE, DIVERGENT, MAX_EXPONENT = -2.0 ^ 100, 2.0 ^ 60, 2.0 ^ 30

--- The symbols of each cycle, and each other symbol alone, in the form's order.
---@param form clengine.cyk.Form
---@return clengine.cyk.Node[][]
local function components(form)
  local list = {}
  for i, symbol in ipairs(form.symbols) do
    if i == 1 or form.symbols[i - 1].component ~= symbol.component then list[#list + 1] = {} end
    table.insert(list[#list], symbol)
  end
  return list
end

---@alias clengine.cyk.Term { [integer]: clengine.cyk.Node, log2p: number } a probability times up to two unknowns

--- One step of Newton's method for x = f(x), which rises to the least solution even where plain iteration crawls.
---@param members clengine.cyk.Node[]
---@param terms table<clengine.cyk.Node, clengine.cyk.Term[]>
---@param totals table<clengine.cyk.Node, number>
---@return boolean is_settled
local function newton_step(members, terms, totals)
  local index, slopes, shortfalls, is_settled = {}, {}, {}, true
  for i, symbol in ipairs(members) do
    index[symbol] = i
  end
  for i, symbol in ipairs(members) do
    local sum, known = -HUGE, totals[symbol]
    for _, term in ipairs(terms[symbol]) do
      sum = plus(sum, times(term.log2p, times(totals[term[1]] or 0, totals[term[2]] or 0)))
      for side, part in ipairs(term) do
        local slope = times(term.log2p, totals[term[3 - side]] or 0)
        if index[part] then slopes[#slopes + 1] = { index[part], i, slope } end
      end
    end
    local is_short = sum > known and (sum == HUGE or sum - known > SETTLED * math.max(1, math.abs(sum)))
    shortfalls[i] = is_short and sum + math.log(1 - 2 ^ (known - sum), 2) or -HUGE
    is_settled = is_settled and not is_short
  end
  if is_settled then return true end
  for i, rise in ipairs(linear.solve(slopes, shortfalls)) do
    totals[members[i]] = plus(totals[members[i]], rise)
  end
  return false
end

--- The total probability of each nullable symbol's empty trees.
---@param form clengine.cyk.Form
---@param rule_log2p fun(edge: clengine.cyk.Edge): number
---@return table<clengine.cyk.Node, number>
local function empty_totals(form, rule_log2p)
  local terms, totals = {}, {}
  for _, symbol in ipairs(form.symbols) do
    if symbol.is_nullable then
      totals[symbol] = -HUGE
      terms[symbol] = { symbol.halves and { symbol.halves[1], symbol.halves[2], log2p = 0 } }
    end
  end
  for _, edge in ipairs(form.nothing) do
    table.insert(terms[edge.target], { log2p = rule_log2p(edge) })
  end
  for _, symbol in ipairs(form.symbols) do
    for _, edge in ipairs(symbol.is_nullable and symbol or {}) do
      if edge.rule then table.insert(terms[edge.target], { symbol, log2p = rule_log2p(edge) }) end
    end
  end
  for _, component in ipairs(components(form)) do
    local members = {}
    for _, symbol in ipairs(component) do
      members[#members + 1] = symbol.is_nullable and symbol or nil
    end
    for _ = 1, MAX_NEWTON_STEPS + #members do
      if newton_step(members, terms, totals) then break end
    end
  end
  return totals
end

--- Takes the edges within a component away, and returns its symbols behind hidden ones that stand for them.
---@param members clengine.cyk.Node[]
---@param inlets table<clengine.cyk.Node, clengine.cyk.Node> gains the symbol that takes each member's other edges
---@return clengine.cyk.Node[] symbols
---@return clengine.cyk.Edge[] edges that take the place of the cycles
local function unroll(members, inlets)
  local index, links, symbols, edges = {}, {}, {}, {}
  for i, symbol in ipairs(members) do
    index[symbol] = i
  end
  for i, symbol in ipairs(members) do
    for _, edge in ipairs(symbol) do
      if index[edge.target] then links[#links + 1] = { i, index[edge.target], edge.log2p } end
    end
  end
  if #links == 0 then return members, edges end
  for i, symbol in ipairs(members) do
    normal.keep_edges(symbol, function(edge)
      return not index[edge.target]
    end)
    inlets[symbol] = { is_wide = symbol.is_wide }
    symbols[i], symbols[2 * #members + 1 - i] = inlets[symbol], symbol
  end
  for i, link in ipairs(linear.factor(#members, links)) do
    edges[i] = { source = symbols[link[1]], target = symbols[link[2]], log2p = link[3] }
  end
  return symbols, edges
end

--- Gives each edge a `log2p`, and replaces repeated rules and cycles.
---@param form clengine.cyk.Form
---@param rule_costs table<clengine.cyk.Rule, number>
---@return number log2p the total for an empty sentence
function sums.prepare(form, rule_costs)
  local kept, sources = normal.cheapest_repeats(form, rule_costs), normal.sources(form)
  local function rule_log2p(edge)
    return edge.rule and -rule_costs[edge.rule] or 0
  end
  for _, source in ipairs(sources) do
    normal.keep_edges(source, function(edge)
      return kept[edge] == edge
    end)
  end
  local totals = empty_totals(form, rule_log2p)
  for _, source in ipairs(sources) do
    for _, edge in ipairs(source) do
      edge.log2p = totals[edge.before or edge.after] or rule_log2p(edge)
    end
  end

  local symbols, inlets, factors = {}, {}, {}
  for _, members in ipairs(components(form)) do
    local unrolled, edges = unroll(members, inlets)
    table.move(unrolled, 1, #unrolled, #symbols + 1, symbols)
    table.move(edges, 1, #edges, #factors + 1, factors)
  end
  for _, source in ipairs(sources) do
    for _, edge in ipairs(source) do
      edge.target = inlets[edge.target] or edge.target
    end
  end
  for _, edge in ipairs(factors) do
    table.insert(edge.source, edge)
  end
  form.symbols = symbols
  return totals[form.start] or -HUGE
end

--- A probability as kernels/cyk/probability.h holds it.
---@param log2p number
---@return number mantissa
---@return number exponent
function sums.encode(log2p)
  if log2p < -MAX_EXPONENT then return 1, IMPOSSIBLE end
  if log2p > MAX_EXPONENT then return 1, DIVERGENT end
  return 2 ^ (log2p % 1), log2p // 1
end

---@param mantissa number
---@param exponent number
---@return number log2p
function sums.decode(mantissa, exponent)
  if math.abs(exponent) > DIVERGENT / 2 then return exponent * HUGE end
  return exponent + math.log(mantissa, 2)
end

return sums
