local cl = require "clengine"
local cyk = require "clengine.cyk"
local naive = require "cyk.naive"
local support = require "support"
local trees = require "clengine.cyk.trees"

local GRAMMARS, NBEST = support.full and 150 or 12, 20
local NONTERMINALS, TERMINALS = { "S", "A", "B", "C", "D" }, { "a", "b" }

local function pick(list)
  return list[math.random(#list)]
end

-- Every third grammar is free of empty rules, since those make most counts infinite.
local function random_rules(seed)
  local rules = { { "S", { "a" } }, { "A", { "b" } }, { "B", { "a" } } }
  for _ = 1, math.random(6, 13) do
    local rule = { NONTERMINALS[math.random(4)] }
    for position = 2, 1 + pick { seed % 3 == 0 and 2 or 0, 1, 1, 2, 2, 2, 3, 4 } do
      rule[position] = math.random(4) == 1 and { pick(TERMINALS) } or NONTERMINALS[math.random(4 + seed % 2)]
    end
    rules[#rules + 1] = rule
  end
  for label, rule in ipairs(rules) do
    rule.label, rule.weight = label, math.random(0, 9)
  end
  return rules
end

local function make_case(seed)
  math.randomseed(seed)
  local case = { seed = seed, rules = random_rules(seed), sentences = {}, expected = {} }
  case.grammar = cyk.grammar(case.rules, { start = "S", weights = "costs" })
  for i, length in ipairs { 3, 0, 1, 1, 2, 2, 6, 3, 4, 4, 5, 5 } do
    case.sentences[i] = {}
    for position = 1, length do
      case.sentences[i][position] = pick(TERMINALS)
    end
    case.expected[i] = naive.parse(case.rules, "S", case.sentences[i])
  end
  return case
end

-- The same rules with probabilities, of which a left side's add up to less than 1.
local function add_probabilities(case)
  local sums, probabilities, costs = {}, {}, {}
  for _, rule in ipairs(case.rules) do
    sums[rule[1]] = (sums[rule[1]] or 1) + rule.weight + 1
  end
  for i, rule in ipairs(case.rules) do
    local probability = (rule.weight + 1) / sums[rule[1]]
    probabilities[i] = table.move(rule, 1, #rule, 1, { weight = probability })
    costs[i] = table.move(rule, 1, #rule, 1, { weight = -math.log(probability, 2) })
  end
  case.pcfg, case.totals = cyk.grammar(probabilities, { start = "S" }), {}
  for i, tokens in ipairs(case.sentences) do
    case.totals[i] = case.expected[i].accepted and math.log(naive.parse(costs, "S", tokens).total(), 2) or nil
  end
end

-- Checks that each node is the rule that its label names, and returns the weight.
local function check_tree(tree, rules, tokens, labels)
  local rule, position = rules[tree.label], tree.first
  local weight = rule.weight
  labels[#labels + 1] = tree.label
  assert.are.same({ rule[1], #rule - 1 }, { tree.symbol, #tree })
  for i, child in ipairs(tree) do
    if type(child) == "table" then
      assert.are.same({ rule[i + 1], position }, { child.symbol, child.first })
      weight, position = weight + check_tree(child, rules, tokens, labels), child.last + 1
    else
      assert.are.same({ rule[i + 1][1], tokens[position] }, { child, child })
      position = position + 1
    end
  end
  assert.are.equal(position - 1, tree.last)
  return weight
end

local function check_ranking(result, expected, rules, tokens, where)
  local weights, seen = {}, {}
  for rank, entry in ipairs(result.trees) do
    assert.is_nil(seen[entry.tree], where)
    weights[rank], seen[entry.tree] = entry.weight, true
    assert.are.equal(entry.weight, check_tree(entry.derivation, rules, tokens, {}), where)
    assert.are.same({ entry.tree, #tokens }, { trees.format(entry.derivation), entry.derivation.last }, where)
  end
  assert.are.same(expected.least_costs(NBEST), weights, where)
  assert.are.equal(result.tree, result.trees[1].tree, where)
end

describe("random grammars", function()
  local context, cases = cl.context(), {}
  for seed = 1, GRAMMARS do
    cases[seed] = make_case(seed)
    add_probabilities(cases[seed])
  end
  teardown(function()
    context:close()
  end)

  local function agree(options)
    for _, case in ipairs(cases) do
      local parser <close> = cyk.parser(context, options.inside and case.pcfg or case.grammar, options)
      for i, result in ipairs(parser:parse_all(case.sentences)) do
        local expected, tokens = case.expected[i], case.sentences[i]
        local where = ("seed %d, '%s'"):format(case.seed, table.concat(tokens, " "))
        assert.are.equal(expected.accepted, result.accepted, where)
        if options.chart then assert.are.same(expected.chart, result.chart, where) end
        if options.count then
          assert.are.equal(
            expected.count,
            result.count == "inf" and math.huge or tonumber(result.count),
            where
          )
        end
        if options.inside and expected.accepted then
          assert.is_near(case.totals[i], result.log2_inside, 1e-5, where)
        end
        if options.nbest and expected.accepted then
          check_ranking(result, expected, case.rules, tokens, where)
        end
        if options.best and expected.accepted then
          local labels = {}
          assert.are.equal(expected.weight, result.weight, where)
          assert.are.equal(expected.weight, check_tree(result.derivation, case.rules, tokens, labels), where)
          assert.are.same(
            { "S", #tokens, labels },
            { result.derivation.symbol, result.derivation.last, result.labels }
          )
        end
      end
    end
  end

  it("cover rejection, ambiguity, infinite counts and the empty sentence", function()
    local seen = {}
    for _, case in ipairs(cases) do
      for i, expected in ipairs(case.expected) do
        seen[expected.count == math.huge and "infinite" or math.min(expected.count, 2)] = true
        seen.empty = seen.empty or (#case.sentences[i] == 0 and expected.accepted)
      end
    end
    assert.are.same({ [0] = true, true, true, infinite = true, empty = true }, seen)
  end)

  for _, schedule in ipairs { "sentences", "rows" } do
    it("are counted as by a naive parser, by " .. schedule, function()
      agree { count = true, chart = true, schedule = schedule }
    end)

    it("give the cheapest tree in the sparse layout, by " .. schedule, function()
      agree { best = true, layout = "sparse", schedule = schedule }
    end)

    for _, width in ipairs(support.widths) do
      -- A CPU runs whole sentences, and a GPU rows.
      if support.full or width == 16 or (width == 1) == (schedule == "rows") then
        it(("give the cheapest tree and the chart at width %d, by %s"):format(width, schedule), function()
          agree {
            best = true,
            chart = true,
            layout = "dense",
            precision = "single",
            width = width,
            schedule = schedule,
          }
        end)

        it(("are recognised in bits at width %d, by %s"):format(width, schedule), function()
          agree { layout = "bits", width = width, schedule = schedule }
        end)
      end
    end
  end

  -- Each variant costs a build, so the quick run has only the usual ones of a CPU and of a GPU.
  local IS_QUICK = { ["dense 16 sentences"] = true, ["dense 1 rows"] = true, ["sparse 4 sentences"] = true }
  for _, layout in ipairs { "dense", "sparse" } do
    for _, width in ipairs(layout == "dense" and { 1, 4, 8, 16 } or { 1, 4 }) do
      for _, schedule in ipairs { "sentences", "rows" } do
        local variant = ("%s %d %s"):format(layout, width, schedule)
        if support.full or IS_QUICK[variant] then
          it("give the total probability: " .. variant, function()
            agree { inside = true, chart = true, layout = layout, width = width, schedule = schedule }
          end)

          it("give the best trees in order: " .. variant, function()
            local precision = layout == "dense" and "single" or nil
            agree { nbest = NBEST, layout = layout, width = width, schedule = schedule, precision = precision }
          end)
        end
      end
    end
  end

  it("with many rules to a symbol give the same chart and weight in every layout", function()
    math.randomseed(1)
    local rules, sentences = {}, {}
    for i = 1, 900 do
      rules[i] = { math.random(6), weight = math.random(1000) }
      for position = 2, math.random(3, 5) do
        rules[i][position] = math.random(14)
      end
    end
    for word = 1, 20 do
      rules[#rules + 1] = { 7 + word % 8, { word }, weight = word }
      sentences[word % 3 + 1] = sentences[word % 3 + 1] or {}
      table.insert(sentences[word % 3 + 1], word)
      table.insert(sentences[word % 3 + 1], math.random(20))
    end
    local function answers(layout, width, schedule)
      local options = { best = true, chart = true, layout = layout, width = width, schedule = schedule }
      options.precision = layout == "dense" and "single" or nil
      local parser <close> = cyk.parser(context, cyk.grammar(rules, { weights = "costs" }), options)
      local list = {}
      for i, result in ipairs(parser:parse_all(sentences)) do
        assert.is_true(result.accepted)
        list[i] = { result.weight, result.chart }
      end
      return list
    end
    local expected = answers "sparse"
    for _, width in ipairs(support.widths) do
      assert.are.same(expected, answers("dense", width))
    end
    assert.are.same(expected, answers("dense", 16, "rows"))
  end)

  it("give the same answers and trees in any order of their rules", function()
    for _, case in ipairs(cases) do
      local shuffled = {}
      for i, rule in ipairs(case.rules) do
        table.insert(shuffled, math.random(i), rule)
      end
      local reordered, options =
        cyk.grammar(shuffled, { start = "S", weights = "costs" }), { count = true, best = true, width = 4 }
      local first <close> = cyk.parser(context, case.grammar, options)
      local second <close> = cyk.parser(context, reordered, options)
      assert.are.same(first:parse_all(case.sentences), second:parse_all(case.sentences))
    end
  end)
end)
