--- Each layout of the chart, on both schedules, against the textbook's CYK.
local assert_close = require("clengine.testing").assert_close
local cyk = require "clengine.cyk"
local lists = require "clengine.selftest.lists"

local SYMBOLS, PAIRS_EACH, CLASSES = 15, 6, 3
local LENGTHS = { 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 19, 21, 34, 37 }
local WORD = { count = 1, total = 1, log2p = 0, second = -math.huge }

--- Rules in Chomsky normal form. A symbol derives only tokens whose sum is congruent to it, so that many sentences
--- are rejected.
---@return table[]
local function make_rules()
  local rules = {}
  for symbol = 0, SYMBOLS - 1 do
    rules[#rules + 1] = { symbol, { symbol % CLASSES }, weight = math.random(2, 9) / 64 }
    for pair = 1, PAIRS_EACH do
      local left = (symbol + 2 * pair) % SYMBOLS
      local right = (symbol - left) % CLASSES + CLASSES * math.random(0, SYMBOLS // CLASSES - 1)
      rules[#rules + 1] = { symbol, left, right, weight = math.random(2, 9) / 64 }
    end
  end
  return rules
end

--- The number of trees, their total probability, and the log2 probabilities of the best two, or nil.
---@param rules table[]
---@param tokens integer[]
---@return { count: number, total: number, log2p: number, second: number }?
local function parse(rules, tokens)
  local chart = lists.tabulate(#tokens, function()
    return {}
  end)
  for last = 1, #tokens do
    for first = last, 1, -1 do
      local cell = {}
      local function add(rule, left, right)
        local entry = cell[rule[1]] or { count = 0.0, total = 0.0, log2p = -math.huge, second = -math.huge }
        local own = math.log(rule.weight, 2)
        local best = own + left.log2p + right.log2p
        local second = own + math.max(left.log2p + right.second, left.second + right.log2p)
        entry.count = entry.count + left.count * right.count
        entry.total = entry.total + rule.weight * left.total * right.total
        entry.second = math.max(entry.second, second, math.min(entry.log2p, best))
        entry.log2p = math.max(entry.log2p, best)
        cell[rule[1]] = entry
      end
      for _, rule in ipairs(rules) do
        if first == last and not rule[3] and rule[2][1] == tokens[first] then add(rule, WORD, WORD) end
        for split = first, rule[3] and last - 1 or 0 do
          local left, right = chart[first][split][rule[2]], chart[split + 1][last][rule[3]]
          if left and right then add(rule, left, right) end
        end
      end
      chart[first][last] = cell
    end
  end
  return chart[1][#tokens][0]
end

---@param options table of the parser
---@return function
local function parses(options)
  return function(context, measure)
    local rules, sentences, expected = make_rules(), {}, {}
    for position, length in ipairs(LENGTHS) do
      local tokens, sum = lists.random(length, 0, CLASSES - 1), 0
      for _, token in ipairs(tokens) do
        sum = sum + token
      end
      if position % 2 == 1 then tokens[1] = (tokens[1] - sum) % CLASSES end
      local root = parse(rules, tokens)
      sentences[position], expected[position] =
        tokens, {
          accepted = root ~= nil,
          count = root and options.count and root.count,
          log2p = root and options.best and root.log2p,
          log2_inside = root and options.inside and math.log(root.total, 2),
          second = root and options.nbest and root.count > 1 and root.second or nil,
        }
    end
    for _, schedule in ipairs { "sentences", "rows" } do
      options.schedule = schedule
      local parser <close> = cyk.parser(context, cyk.grammar(rules), options)
      local results = measure(#sentences, "sentences", function()
        return parser:parse_all(sentences)
      end)
      for _, result in ipairs(results) do
        result.count = tonumber(result.count)
        result.second = result.trees and result.trees[2] and result.trees[2].log2p
      end
      assert_close(results, expected, 1e-5)
    end
  end
end

---@type clengine.selftest.Check[]
return {
  { name = "bits, accepting", run = parses { layout = "bits" } },
  { name = "dense, best tree", run = parses { layout = "dense", best = true } },
  { name = "sparse, best tree and count", run = parses { layout = "sparse", best = true, count = true } },
  { name = "dense, best trees and total", run = parses { layout = "dense", nbest = 2, inside = true } },
  { name = "sparse, best trees and total", run = parses { layout = "sparse", nbest = 2, inside = true } },
}
