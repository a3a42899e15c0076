--- A grammar as its author wrote it: checked, with warnings, and with a cost for each rule.
local class = require "clengine.class"
local declared = require "clengine.cyk.options"
local errors = require "clengine.errors"
local lists = require "clengine.cyk.lists"
local reader = require "clengine.cyk.reader"
local symbols = require "clengine.cyk.trained.symbols"
local text = require "clengine.text"
local trained_file = require "clengine.cyk.trained.file"
local warnings = require "clengine.cyk.warnings"

local MAX_WEIGHT = 1e15
local MAX_SYMBOLS = 1200000 -- on right sides, which memory follows more closely than it does rules or bytes

---@alias clengine.cyk.Symbol string|number

--- The left side and then the right side, in which a terminal stands in braces: { "S", "NP", { "and" }, "NP" }.
---@class clengine.cyk.Rule
---@field [integer] any
---@field weight number?
---@field label any
---@field line integer? in a grammar's text

---@class clengine.cyk.Grammar
---@field name string
---@field rules clengine.cyk.Rule[]
---@field start clengine.cyk.Symbol
---@field weights "probabilities"|"costs"
---@field is_weighted boolean whether any rule has a weight
---@field is_trained boolean? whether cyk.train wrote it
---@field terminals table<clengine.cyk.Symbol, true>
---@field warnings string[]
local Grammar = class.new "grammar"
Grammar.MOST_BYTES = 32 << 20

local WEIGHT_CHECKS = {
  probabilities = function(weight, written)
    if weight == 0 and written and written:find "^[^eE]*[1-9]" then
      return "a probability that a double can hold: 0, or at least 5e-324"
    end
    return not (weight >= 0 and weight <= 1) and "a probability from 0 to 1 (unless read as a cost)" or nil
  end,
  costs = function(weight, written)
    if written and written:find "^%s*[-+]?[1-9]%d?%d?,%d%d%d%s*$" then
      return "a cost without this comma, which could mark thousands or decimals"
    end
    return not (weight >= -MAX_WEIGHT and weight <= MAX_WEIGHT) and "a cost from -1e15 to 1e15" or nil
  end,
}

---@param value any
---@return boolean
function Grammar.is_symbol(value)
  return type(value) == "string" or (type(value) == "number" and value == value)
end

--- Text that tells any two symbols apart.
---@param symbol any
---@return string
local function spell(symbol)
  if type(symbol) == "table" then return "'" .. spell(symbol[1]) end
  if type(symbol) == "string" then return symbol .. "\0" .. #symbol end
  return ("#%q"):format(math.tointeger(symbol) or symbol)
end

---@param rule clengine.cyk.Rule
---@return string
local function spell_rule(rule)
  if #rule == 2 then return spell(rule[1]) .. " " .. spell(rule[2]) end -- a lexicon needs no lists
  local parts = {}
  for i, symbol in ipairs(rule) do
    parts[i] = spell(symbol)
  end
  return table.concat(parts, " ")
end

--- By left side: what its rules' probabilities add up to, and how many have none. A repeated rule counts once,
--- with its greatest probability.
---@return table<clengine.cyk.Symbol, { sum: number, unweighted: integer, rule: clengine.cyk.Rule }>
function Grammar:totals()
  local distinct, totals = {}, {}
  for _, rule in ipairs(self.rules) do
    local spelling = spell_rule(rule)
    local known = distinct[spelling]
    if not known or (rule.weight or -1) > (known.weight or -1) then distinct[spelling] = rule end
    totals[rule[1]] = totals[rule[1]] or { units = 0, unweighted = 0, rule = rule }
  end
  -- Whole units add up to the same in any order.
  for _, rule in pairs(distinct) do
    local total = totals[rule[1]]
    total.units = total.units + math.floor((rule.weight or 0) * 2 ^ 44 + 0.5)
    total.unweighted = total.unweighted + (rule.weight and 0 or 1)
  end
  for _, total in pairs(totals) do
    total.sum = total.units / 2 ^ 44
  end
  return totals
end

--- Each rule's cost, which for a probability is its negative log2, and the rules in an order that does not depend
--- on the order given, so that neither does the choice among equally good trees.
---@return table<clengine.cyk.Rule, number> costs
---@return clengine.cyk.Rule[] rules
function Grammar:costs()
  local costs, by_key, keys, totals = {}, {}, {}, nil
  for _, rule in ipairs(self.rules) do
    local cost = rule.weight or 0
    if self.weights == "probabilities" and rule.weight then
      cost = -math.log(rule.weight, 2)
    elseif self.weights == "probabilities" then
      totals = totals or self:totals()
      local total = totals[rule[1]]
      cost = -math.log(math.max(0, 1 - total.sum) / math.max(1, total.unweighted), 2)
    end
    local key = ("%s %a %s"):format(
      spell_rule(rule),
      cost,
      Grammar.is_symbol(rule.label) and rule.label or ""
    )
    if not by_key[key] then
      costs[rule], by_key[key], keys[#keys + 1] = cost, rule, key
    end
  end
  table.sort(keys)
  for i, key in ipairs(keys) do
    keys[i] = by_key[key]
  end
  return costs, keys
end

--- Adds a warning of the terminals that no token of a line of text can equal.
---@param by_characters boolean? whether each character is a token
function Grammar:survey_terminals(by_characters)
  class.check(Grammar, self, "survey_terminals")
  warnings.of_terminals(self, by_characters)
end

---@param rule any
---@param what string
---@param check_weight fun(weight: number): string?
---@return clengine.cyk.Rule
local function copy_rule(rule, what, check_weight)
  errors.expect(type(rule) == "table", what, "a table", rule)
  errors.expect(Grammar.is_symbol(rule[1]), what, "a string or number as left side", rule[1])
  local copy = {}
  for key, value in pairs(rule) do
    if math.type(key) == "integer" then
      local is_terminal = type(value) == "table" and #value == 1 and Grammar.is_symbol(value[1])
      errors.expect(
        is_terminal or Grammar.is_symbol(value),
        what,
        "a symbol, or one terminal in braces",
        value
      )
      errors.expect(key == 1 or rule[key - 1] ~= nil, what, "a symbol at position " .. key - 1, nil)
      copy[key] = is_terminal and { value[1] } or value
    else
      errors.check_choice(what, "field", key, { "weight", "label", "line" })
      copy[key] = value
    end
  end
  errors.expect(rule.line == nil or math.type(rule.line) == "integer", what, "a line number", rule.line)
  if rule.weight ~= nil then
    local expected = type(rule.weight) ~= "number" and "a number as weight" or check_weight(rule.weight)
    errors.expect(not expected, what, expected or "", rule.weight)
  end
  return copy
end

---@param name string
local function refuse_size(name)
  errors.raise("%s has more than the limit of %d symbols on the right sides of its rules", name, MAX_SYMBOLS)
end

---@param rules any[]
---@param name string
local function check_size(rules, name)
  local size = 0
  for _, rule in ipairs(rules) do
    size = size + math.max(1, type(rule) == "table" and #rule - 1 or 0)
    if size > MAX_SYMBOLS then refuse_size(name) end
  end
end

--- From text in NLTK's format or from cyk.train, or from a list of rules.
---@param source string|clengine.cyk.Rule[]
---@param options clengine.cyk.GrammarOptions?
---@return clengine.cyk.Grammar
function Grammar.new(source, options)
  options = declared.grammar:check("cyk.grammar", options)
  local name, check_weight = options.name or "grammar", WEIGHT_CHECKS[options.weights]
  local rules, start, is_trained = {}, nil, nil
  if type(source) == "string" then
    source = text.normalise(source)
    if trained_file.is_trained(source) then
      if options.start or options.weights == "costs" then
        errors.raise("%s is a trained grammar, which has probabilities and its own start symbol", name)
      end
      rules, start, is_trained = trained_file.read(source, name), symbols.START, true
    else
      if reader.exceeds(source, MAX_SYMBOLS) then refuse_size(name) end
      rules, start = reader.read(source, name, check_weight)
    end
    check_size(rules, name)
  else
    errors.expect(type(source) == "table", "cyk.grammar", "text or a list of rules", source)
    check_size(source, name)
    lists.check(source, "cyk.grammar", "rule")
    for i, rule in ipairs(source) do
      rules[i] = copy_rule(rule, "cyk.grammar: rule " .. i, check_weight)
    end
  end
  if #rules == 0 then errors.raise("%s has no rules", name) end

  local grammar = setmetatable({
    name = name,
    rules = rules,
    start = options.start or start or rules[1][1],
    weights = options.weights,
    is_weighted = false,
    is_trained = is_trained,
    terminals = {},
    warnings = {},
  }, Grammar)
  for _, rule in ipairs(rules) do
    grammar.is_weighted = grammar.is_weighted or rule.weight ~= nil
    for i = 2, #rule do
      if type(rule[i]) == "table" then grammar.terminals[rule[i][1]] = true end
    end
  end
  warnings.of_symbols(grammar)
  if grammar.is_weighted and grammar.weights == "probabilities" then warnings.of_probabilities(grammar) end
  return grammar
end

--- From a file of such text; "-" is standard input.
---@param path string
---@param options clengine.cyk.GrammarOptions?
---@return clengine.cyk.Grammar
function Grammar.load(path, options)
  errors.expect(type(path) == "string", "cyk.load", "a path", path)
  options = declared.grammar:check("cyk.load", options)
  options.name = options.name or (path == "-" and "standard input" or path)
  return Grammar.new(text.read(path, Grammar.MOST_BYTES), options)
end

return Grammar
