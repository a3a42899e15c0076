--- Adds to a grammar's warnings what its author probably did not mean.
local errors = require "clengine.errors"

local SUM_TOLERANCE = 0.01 -- NLTK's
local NAMES_IN_A_WARNING = 5

local warnings = {}

---@param grammar clengine.cyk.Grammar
---@param problem string
---@param cases string[]
local function warn(grammar, problem, cases)
  if #cases == 0 then return end
  local shown = table.concat(cases, ", ", 1, math.min(#cases, NAMES_IN_A_WARNING))
  local rest = #cases > NAMES_IN_A_WARNING and (" and %d more"):format(#cases - NAMES_IN_A_WARNING) or ""
  table.insert(grammar.warnings, ("%s: %s%s"):format(problem, shown, rest))
end

---@param subject any
---@param rule clengine.cyk.Rule
---@return string
local function with_line(subject, rule)
  return rule.line and ("%s (line %d)"):format(subject, rule.line) or tostring(subject)
end

---@param grammar clengine.cyk.Grammar
function warnings.of_symbols(grammar)
  local is_known, undefined, empty = {}, {}, {}
  for _, rule in ipairs(grammar.rules) do
    is_known[rule[1]] = true
  end
  if not is_known[grammar.start] then
    is_known[grammar.start], undefined[1] = true, grammar.start .. " (the start symbol)"
  end
  for _, rule in ipairs(grammar.rules) do
    for i = 2, #rule do
      local symbol = rule[i]
      if type(symbol) == "table" then
        if symbol[1] == "" and rule.line then empty[#empty + 1] = with_line(rule[1], rule) end
      elseif not is_known[symbol] then
        is_known[symbol], undefined[#undefined + 1] = true, with_line(symbol, rule)
      end
    end
  end
  warn(grammar, "undefined nonterminals, which derive nothing", undefined)
  warn(grammar, "'' matches no word; for an empty rule, leave the alternative blank", empty)
end

---@param grammar clengine.cyk.Grammar
function warnings.of_probabilities(grammar)
  local totals, wrong, partial = grammar:totals(), {}, {}
  for _, rule in ipairs(grammar.rules) do
    local total = totals[rule[1]]
    if total.rule == rule then
      if total.sum > 1 + SUM_TOLERANCE or (total.sum < 1 - SUM_TOLERANCE and total.unweighted == 0) then
        wrong[#wrong + 1] = with_line(("%s has %.6g"):format(rule[1], total.sum), rule)
      end
      if total.unweighted > 0 then partial[#partial + 1] = with_line(rule[1], rule) end
    end
  end
  warn(grammar, "probabilities do not sum to 1", wrong)
  warn(grammar, "rules without a probability share what their left side has to spare", partial)
end

---@param grammar clengine.cyk.Grammar
---@param by_characters boolean? whether each character is a token
function warnings.of_terminals(grammar, by_characters)
  local is_seen, unmatchable = {}, {}
  for _, rule in ipairs(grammar.rules) do
    for i = 2, #rule do
      local word = type(rule[i]) == "table" and rule[i][1]
      if type(word) == "string" and not is_seen[word] then
        if by_characters and (utf8.len(word) or #word) > 1 or not by_characters and word:find "%s" then
          is_seen[word], unmatchable[#unmatchable + 1] = true, with_line(errors.describe(word), rule)
        end
      end
    end
  end
  local problem = by_characters and "a token is one character, so longer terminals match nothing"
    or "tokens are split at white space, so terminals that hold any match nothing"
  warn(grammar, problem, unmatchable)
end

return warnings
