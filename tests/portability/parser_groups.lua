-- Parses with a work-group to a cell. Verdicts, counts, weights and charts must be the naive parser's, and trees those
-- of one work-item to a cell, among many ties. Usage: parser_groups.lua GRAMMARS LONGEST
package.path = arg[0]:gsub("portability/[^/]*$", "?.lua;") .. package.path
local assert_close = require("clengine.testing").assert_close
local cl = require "clengine"
local cyk = require "clengine.cyk"
local naive = require "cyk.naive"
local shapes = require "clengine.shapes"

local GRAMMARS, LONGEST = tonumber(arg[1]), tonumber(arg[2])
local context <close> = cl.context()

local function parse(rules, sentences, options)
  options.precision = "single"
  local parser <close> = cyk.parser(context, cyk.grammar(rules, { start = 1, weights = "costs" }), options)
  return parser:parse_all(sentences)
end

-- Every other grammar has unary cycles. The first ones have more pairs than a work-group has members, and a symbol
-- with more edges than a node may have inputs.
local function random_rules(seed)
  local symbols, rules = seed <= 2 and 9 or 4, {}
  for symbol = 1, symbols do
    rules[symbol] = { symbol, { symbol % 2 } }
  end
  for i = 1, seed <= 2 and 110 or 3 * seed % 17 + 4 do
    local rule = { math.min(math.random(symbols), math.random(symbols)) }
    if i % 5 > 0 then
      for position = 2, math.random(3, 4) do
        rule[position] = math.random(symbols)
      end
    else
      rule[2] = seed % 2 == 1 and math.random(symbols) or math.random(rule[1] + 1, symbols + 1)
    end
    rules[#rules + 1] = rule
  end
  for label, rule in ipairs(rules) do
    rule.label, rule.weight = label, math.random(0, 2)
  end
  return rules
end

local whole_launch = shapes.LAUNCH_STEPS
for seed = 1, GRAMMARS do
  math.randomseed(seed)
  local rules, sentences = random_rules(seed), {}
  for i, length in ipairs { LONGEST, LONGEST - 1, 1 } do
    sentences[i] = {}
    for position = 1, length do
      sentences[i][position] = math.random(0, 1)
    end
  end
  -- With so few steps to a launch, rows go in parts and a trace takes several launches.
  shapes.LAUNCH_STEPS = seed % 3 == 1 and 20000 or whole_launch
  local schedule = seed % 3 == 2 and "sentences" or "rows"
  -- The layouts number their pairs differently, so each has its own choice among trees that tie.
  local serial = {}
  for _, layout in ipairs { "dense", "sparse" } do
    serial[layout] =
      parse(rules, sentences, { best = true, layout = layout, width = 4, schedule = "sentences" })
  end
  local dense = parse(rules, sentences, { best = true, layout = "dense", width = 1, schedule = schedule })
  local sparse =
    parse(rules, sentences, { best = true, count = true, layout = "sparse", width = 1, schedule = schedule })
  local bits = parse(rules, sentences, { layout = "bits", width = 1 })
  local chart = parse(rules, { sentences[2] }, { chart = true, layout = "dense", width = 1 })[1].chart
  for i, tokens in ipairs(sentences) do
    local expected = naive.parse(rules, 1, tokens)
    for layout, result in pairs { dense = dense[i], sparse = sparse[i] } do
      local best = { weight = expected.accepted and expected.weight or nil, tree = serial[layout][i].tree }
      assert_close({ weight = result.weight, tree = result.tree }, best)
      assert_close(result.labels or {}, serial[layout][i].labels or {})
    end
    assert(bits[i].accepted == expected.accepted)
    assert((sparse[i].count == "inf" and math.huge or tonumber(sparse[i].count)) == expected.count)
    if i == 2 then assert_close(chart, expected.chart) end
  end
end

-- With one pair, a work-group shares out the splits. The count is a Catalan number.
local length, catalan = math.min(6 * LONGEST - 14, 30), 1
for n = 1, length - 1 do
  catalan = catalan * (4 * n - 2) // (n + 1)
end
local rules, sentence = { { 1, 1, 1 }, { 1, { "a" } } }, { ("a "):rep(length) }
local result = parse(rules, sentence, { count = true, best = true, width = 1 })[1]
assert_close({ result.count, result.tree }, {
  tostring(catalan),
  parse(rules, sentence, { best = true, layout = "sparse", width = 4, schedule = "sentences" })[1].tree,
})
print "agreed"
