local cl = require "clengine"
local cyk = require "clengine.cyk"
local shapes = require "clengine.shapes"
local support = require "support"

describe("the parser", function()
  local context = cl.context()
  teardown(function()
    context:close()
  end)

  local function parse_all(source, sentences, options, grammar_options)
    local parser <close> = cyk.parser(context, cyk.grammar(source, grammar_options), options)
    return parser:parse_all(sentences)
  end
  local function parse(source, sentence, ...)
    return parse_all(source, { sentence }, ...)[1]
  end
  local COUNT, BEST, COSTS = { count = true }, { best = true, width = 4 }, { weights = "costs" }

  describe("sums", function()
    local function total(source, sentence, width)
      return parse(source, sentence, { inside = true, layout = "dense", width = width or 16 }).log2_inside
    end

    it("200 tokens to Catalan's number of trees, each far below a double's range", function()
      local expected = 199 * math.log(0.5, 2) + 200 * math.log(1e-5, 2)
      for n = 1, 199 do
        expected = expected + math.log((4 * n - 2) / (n + 1), 2)
      end
      for _, width in ipairs(support.full and { 1, 4, 8, 16 } or { 16 }) do
        assert.near(expected, total("S -> S S [0.5] | 'a' [1e-5]", ("a "):rep(200), width), 1e-4)
      end
    end)

    it("a symbol that is far less likely than another over the same span", function()
      local source =
        "S -> A 'x' [0.5] | B 'y' [0.5]\nA -> A 'a' [0.5] | 'a' [0.5]\nB -> B 'a' [1e-300] | 'a' [1]"
      assert.near(-1 + 19 * math.log(1e-300, 2), total(source, ("a "):rep(20) .. "y"), 1e-4)
    end)

    it("cycles that plain iteration would take too long over", function()
      assert.near(0, total("S -> S [0.999999] | 'a' [0.000001]", "a"), 1e-6)
      assert.near(0, total("S -> E 'a'\nE -> E E [0.5] | [0.5]", "a"), 1e-5)
    end)

    it("to infinity if the sum diverges, unless its trees have probability 0", function()
      assert.are.equal(math.huge, total("S -> S [1.0] | 'a' [0.5]", "a"))
      assert.are.equal(math.huge, total("S -> E 'a'\nE -> E E [0.9] | [0.9]", "a"))
      assert.are.equal(-math.huge, total("S -> A A [0]\nA -> A [1.0] | 'a' [0.5]", "a a"))
      assert.are.equal(-2, total("S -> A A [0] | 'a' 'a' [0.25]\nA -> A [1.0] | 'a' [0.5]", "a a"))
    end)

    it("no costs", function()
      assert.error_matches(function()
        parse("S -> 'a' [3]", "a", { inside = true }, COSTS)
      end, "inside: needs a grammar of probabilities")
    end)
  end)

  describe("ranks", function()
    local function rank(source, sentence, nbest, memory)
      return parse(source, sentence, { nbest = nbest, layout = "dense", width = 16, memory = memory })
    end

    it("all the trees if there are fewer than asked for, and those of probability 0 last", function()
      assert.are.equal(429, #rank("S -> S S | 'a'", ("a "):rep(8), 1000).trees)
      assert.are.same(
        { { tree = "(S a)", log2p = -1 }, { tree = "(S (A a))", log2p = -math.huge } },
        rank("S -> A [0] | 'a' [0.5]\nA -> 'a'", "a", 5).trees
      )
    end)

    it("trees that take more room than most, as far as the budget allows", function()
      local source = "S -> A1 [1]\nA200 -> A200 [0.5] | 'a' [0.5]\n"
      for level = 1, 199 do
        source = source .. ("A%d -> A%d [1]\n"):format(level, level + 1)
      end
      assert.are.equal(-30, rank(source, "a", 30).trees[30].log2p)
      local result = rank(source, "a", 30, 0.25)
      assert.are.same({ false, true }, { result.accepted, result.refused })
      assert.are.equal("the 30 best trees need more than 0.25 MiB", result.reason)
    end)

    it("over several launches as in one", function()
      local source, options = "S -> S S [0.3] | S [0.2] | 'a' [0.4] | [0.1]", { nbest = 40, width = 1 }
      local whole, steps = parse(source, "a a a", options), shapes.LAUNCH_STEPS
      finally(function()
        shapes.LAUNCH_STEPS = steps
      end)
      shapes.LAUNCH_STEPS = 20000
      assert.are.same(whole, parse(source, "a a a", options))
    end)

    it("no more than the limit", function()
      assert.error_matches(function()
        cyk.options { nbest = 1001 }
      end, "nbest.*1000")
    end)
  end)

  describe("counts", function()
    it("Catalan's numbers exactly up to 64 bits, and approximately beyond", function()
      local results = parse_all("S -> S S | 'a'", { ("a "):rep(37), ("a "):rep(38), ("a "):rep(201) }, COUNT)
      assert.are.same({ "11959798385860453492" }, { results[1].count, results[1].approximate })
      assert.are.same({ "4.595080e+19", true }, { results[2].count, results[2].approximate })
      assert.are.equal("5.122015e+116", results[3].count)
    end)

    it("2^64 - 1 exactly, and 2^64 approximately", function()
      local source =
        "S -> A S | 'b' T | 'b'\nT -> A T | 'c'\nA -> 'a' | B\nB -> 'a'\nU -> A U | 'a' V | 'a'\nV -> 'a' V | 'a'"
      local sums = parse_all(source, { ("a "):rep(64), ("a "):rep(65) }, COUNT, { start = "U" })
      assert.are.same({ "18446744073709551615", "3.689349e+19" }, { sums[1].count, sums[2].count })
      local power = parse(source, ("a "):rep(64) .. "b", COUNT)
      assert.are.same({ "1.844674e+19", true }, { power.count, power.approximate })
    end)

    it("empty trees, past a double's range too", function()
      local source = "E0 -> | F\nF ->\n"
      for level = 1, 11 do
        source = source
          .. ("E%d -> E%d E%d\nS%d -> E%d 'a' E0\n"):format(level, level - 1, level - 1, level, level)
      end
      assert.are.equal("8589934592", parse(source, "a", COUNT, { start = "S5" }).count)
      assert.are.equal("1.844674e+19", parse(source, "", COUNT, { start = "E6" }).count)
      assert.are.equal("6.463401e+616", parse(source, "a", COUNT, { start = "S11" }).count)
    end)

    it("infinitely many only where a tree can use the cycle", function()
      local results =
        parse_all("S -> 'a' | L | L 'x'\nL -> L | 'b' | 'a' 'a'", { "a", "b", "a x", "a a x" }, COUNT)
      assert.are.same(
        { "1", "inf", "0", "inf" },
        { results[1].count, results[2].count, results[3].count, results[4].count }
      )
    end)

    it("a repeated rule once", function()
      assert.are.equal("1", parse("S -> A 'a' | A 'a'\nA -> | ", "a", COUNT).count)
    end)

    it("when cells hold far more symbols than usual", function()
      local source = ""
      for i = 1, 300 do
        source = source .. ("S -> A%d\nA%d -> 'a' | 'a' A%d\n"):format(i, i, i)
      end
      local results = parse_all(source .. "S -> 'b'", { "b", ("a "):rep(12) }, COUNT)
      assert.are.same({ "1", "300" }, { results[1].count, results[2].count })
    end)
  end)

  describe("finds the best tree", function()
    it("in the grammar's own symbols, with its probability", function()
      local source =
        "S -> 'if' C 'then' S E [0.25] | '(x)' [0.75]\nE -> [0.5] | 'else' S [0.5]\nC -> D [1]\nD -> 'c' [1]"
      local result = parse(source, "if c then (x)", BEST)
      assert.are.equal([[(S if (C (D c)) then (S \(x\)) (E))]], result.tree)
      assert.near(math.log(0.25 * 0.75 * 0.5, 2), result.log2p, 1e-12)
    end)

    it("below the range of a double", function()
      assert.near(
        99 * math.log(1e-9, 2),
        parse("S -> 'a' S [1e-9] | 'a' [1]", ("a "):rep(100), BEST).log2p,
        1e-8
      )
    end)

    it("through a cycle of probability 1, and a rule of probability 0", function()
      assert.are.equal("(S (T a))", parse("S -> S [1] | T [1]\nT -> S [1] | 'a' [1]", "a", BEST).tree)
      local result = parse("S -> 'a' 'a' [0] | 'b' [1]", "a a", BEST)
      assert.are.same({ "(S a a)", -math.huge }, { result.tree, result.log2p })
    end)

    it("with the spare probability shared among unweighted rules", function()
      assert.near(-2, parse("S -> 'a' [0.5] | 'b' | 'c'", "b", BEST).log2p, 1e-12)
    end)

    it("of least weight, with numbers as symbols: a matrix chain", function()
      local sizes, rules, tokens = { 30, 35, 15, 5, 10, 20, 25 }, {}, {}
      for i = 1, 6 do
        tokens[i], rules[#rules + 1] = i, { 11 * i, { i } }
        for j = i + 1, 6 do
          for k = i, j - 1 do
            local weight = sizes[i] * sizes[k + 1] * sizes[j + 1]
            rules[#rules + 1] = { 10 * i + j, 10 * i + k, 10 * (k + 1) + j, weight = weight, label = k }
          end
        end
      end
      local result = parse(rules, tokens, BEST, { start = 16, weights = "costs" })
      assert.are.same({ 15125, { 3, 1, 2, 5, 4 } }, { result.weight, result.labels })
    end)

    it("among large costs that differ by one, and negative ones", function()
      local source = "S -> A [1000000000001] | B [1000000000000]\nA -> 'a' [-1] | 'b'\nB -> 'a' [1] | 'b'"
      local results = parse_all(source, { "a", "b" }, BEST, COSTS)
      assert.are.same({ "(S (A a))", "(S (B b))" }, { results[1].tree, results[2].tree })
    end)

    it("or says that a negative cycle leaves none", function()
      for _, source in ipairs { "S -> S [-1] | 'a'", "S -> S S [-1] | 'a' |" } do
        support.assert_raises(function()
          parse(source, "a", BEST, COSTS)
        end, "negative", "cycle")
      end
    end)

    it("down a unary chain of 50,000 symbols, and refuses a longer chain or a deeper tree", function()
      local function parse_chain(length, sentence)
        local rules = { { length, { "a" } }, { length, { "b" }, 1 } }
        for i = 1, length - 1 do
          rules[i + 2] = { i, i + 1, weight = 1 }
        end
        return parse(rules, sentence, { best = true }, { start = 1, weights = "costs" })
      end
      assert.are.equal(49999, parse_chain(50000, "a").weight)
      support.assert_raises(function()
        parse_chain(50001, "a")
      end, "chain", "limit of 50000")
      support.assert_raises(function()
        parse_chain(3000, ("b "):rep(17) .. "a")
      end, "deeper than the limit of 50000")
    end)
  end)

  for _, width in ipairs(support.widths) do
    it("recognises brackets across words of bits at width " .. width, function()
      math.randomseed(width)
      local function balanced(count)
        if count == 0 then return "" end
        local inner = math.random(0, count - 1)
        return (math.random(2) == 1 and "(%s)%s" or "[%s]%s"):format(
          balanced(inner),
          balanced(count - 1 - inner)
        )
      end
      local words, expected, verdicts = {}, {}, {}
      for _, count in ipairs { 15, 16, 17, 64, 128, 129, 256, 257, 300 } do
        local word, at = balanced(count), math.random(2 * count)
        local other = ({ ["("] = "[", ["["] = "(", [")"] = "]", ["]"] = ")" })[word:sub(at, at)]
        table.move({ word, word:sub(1, at - 1) .. other .. word:sub(at + 1) }, 1, 2, #words + 1, words)
        table.move({ true, false }, 1, 2, #expected + 1, expected)
      end
      local options =
        { chars = true, width = width, schedule = (width == 1 or width == 16) and "rows" or nil }
      for i, result in ipairs(parse_all("S -> '(' S ')' S | '[' S ']' S |", words, options)) do
        verdicts[i] = result.accepted
      end
      assert.are.same(expected, verdicts)
    end)
  end

  it("names an unknown word, tells 1 from '1', and goes on", function()
    local results = parse_all({ { "S", { 1 }, { 2 } } }, { { 1, "2" }, { 1.0, 2 }, { 2, 1 } }, COUNT)
    assert.are.same({ word = "2", position = 2 }, results[1].unknown)
    assert.are.same({ "0", "1", "0" }, { results[1].count, results[2].count, results[3].count })
  end)

  it("says what the grammar has in place of an unknown word", function()
    local rules = { { "S", { 7 }, { "8" }, { "é" }, { "\xFC" }, { "Bob" }, { "(" }, { ")" } } }
    local parser <close> = cyk.parser(context, cyk.grammar(rules), COUNT)
    for word, hint in pairs {
      ["7"] = "as a number",
      [8] = "as a string",
      ["\xE9"] = "in UTF-8",
      ["ü"] = "in Latin-1",
      bob = 'has "Bob"',
      ["()"] = "use the option chars",
    } do
      support.assert_contains(parser:parse({ word }).reason, hint)
    end
    assert.are.equal('unknown word "(日" at position 1', parser:parse("(日").reason)
  end)

  it("splits at any space, except within a terminal", function()
    for _, space in ipairs { "\u{A0}", "\u{2009}", "\u{200B}", "\u{3000}", "\u{FEFF}" } do
      assert.is_true(parse("S -> 'à' 'b'", space .. "à" .. space .. "b", COUNT).accepted)
      assert.is_true(parse("S -> 'à' 'b'", "à" .. space .. "b", { count = true, chars = true }).accepted)
      assert.is_true(parse(("S -> '1%s000'"):format(space), "1" .. space .. "000", COUNT).accepted)
    end
  end)

  it("lines up a chart over wide, combining and control characters", function()
    local result = { chart = { { { "A" }, { "B" }, { "C" } } }, tokens = { "日本", "e\u{301}", "\t" } }
    assert.are.equal("1 | A    | B | C    |\n    日本   e\u{301}   \\x09", cyk.format_chart(result))
  end)

  it("splits characters in UTF-8 or Latin-1, and keeps a space only if it is a terminal", function()
    local options = { chars = true, count = true }
    assert.is_true(parse("S -> 'é' 'a'", " é a", options).accepted)
    assert.is_true(parse("S -> '\xE9' ' ' '\xA9'", "\xE9 \xA9", options).accepted)
  end)

  it("parses the longest sentence that the budget allows, and refuses the next", function()
    local parser <close> =
      cyk.parser(context, cyk.grammar "S -> 'a' S | 'a'", { count = true, memory = 0.25 })
    local refused = parser:parse(("a "):rep(5000))
    assert.is_true(refused.refused)
    support.assert_contains(refused.reason, "5000 tokens", "0.25 MiB")
    local limit = tonumber(refused.reason:match "limit is (%d+) tokens")
    local results = parser:parse_all { "a", ("a "):rep(limit + 1), ("a "):rep(limit), ("a "):rep(limit) }
    assert.are.same(
      { "1", true, "1", "1" },
      { results[1].count, results[2].refused, results[3].count, results[4].count }
    )
  end)

  it("refuses a line of millions of tokens without splitting it all", function()
    for _, options in ipairs { COUNT, { count = true, chars = true } } do
      local result = parse("S -> 'a' S | 'a'", ("a "):rep(2000000), options)
      assert.are.same({ true }, { result.refused, result.length })
      support.assert_contains(result.reason, "the first 1048576 tokens need", "the limit is")
    end
  end)

  it("takes a whole float as its width, and tells which option it refuses", function()
    local errors = require "clengine.errors"
    assert.are.equal("integer", math.type(cyk.options({ width = 4.0 }).width))
    assert.is_true(parse("S -> 'a' S | 'a'", "a a a", { width = 4.0 }).accepted)
    for name, value in pairs { width = 4.5, memory = 0, schedule = "row", count = 1, layout = "bits" } do
      assert.are.equal(name, errors.option(select(2, pcall(cyk.options, { [name] = value, best = true }))))
    end
    assert.are.equal(
      "weights",
      errors.option(select(2, pcall(cyk.grammar, "S -> 'a'", { weights = "cost" })))
    )
    support.assert_raises(function()
      return cyk.gramar
    end, "did you mean 'grammar'")
  end)

  it("refuses misuse", function()
    local grammar = cyk.grammar "S -> 'a'"
    local parser = cyk.parser(context, grammar, COUNT)
    for message, action in pairs {
      ["a context first"] = { cyk.parser, grammar },
      ["a grammar after"] = { cyk.parser, context, "S -> 'a'" },
      ["count"] = { cyk.parser, context, grammar, { cuont = true } },
      ["only accept or reject"] = { cyk.parser, context, grammar, { layout = "bits", best = true } },
      ["a sentence"] = { parser.parse, parser },
      ["parser:parse: expected a parser before a colon"] = { parser.parse, "a" },
      ["parser:close: expected a parser"] = { parser.close },
      ["expected a grammar before a colon"] = { grammar.survey_terminals },
      ["cyk.sentences: expected a path"] = { cyk.sentences },
      ["token 2 is nil"] = { parser.parse, parser, { [1] = "a", [3] = "a" } },
      ['the key "words"'] = { parser.parse, parser, { words = "a" } },
      ["sentence 2 is nil"] = { parser.parse_all, parser, { [1] = "a", [3] = "a" } },
      ["rule 2 is nil"] = { cyk.grammar, { { "S" }, nil, { "S" } } },
      ['the key "start"'] = { cyk.grammar, { { "S" }, start = "T" } },
      ["chart = true"] = { cyk.format_chart, {} },
      ["token 2"] = { parser.parse, parser, { "a", {} } },
    } do
      support.assert_raises(function()
        action[1](table.unpack(action, 2))
      end, message)
    end
    parser:close()
    support.assert_raises(function()
      parser:parse "a"
    end, "closed")
  end)

  describe("matches the published", function()
    it("counts for CommandTalk", function()
      local folder = support.data "grammars/"
      if not folder then return pending(support.NO_DATA) end
      local sentences, expected, counts = {}, {}, {}
      for count, sentence in support.read(folder .. "commandtalk_sentences.txt"):gmatch "\n(%d+) : ([^\n]*)" do
        sentences[#sentences + 1], expected[#expected + 1] = sentence, count
      end
      local parser <close> = cyk.parser(context, cyk.load(folder .. "commandtalk.cfg"), COUNT)
      for i, result in ipairs(parser:parse_all(sentences)) do
        counts[i] = result.count
      end
      assert.are.equal(162, #counts)
      assert.are.same(expected, counts)
    end)

    for name, options in pairs {
      ["by sentences"] = { best = true },
      ["by rows"] = { best = true, schedule = "rows" },
      ["in work-groups"] = { best = true, width = 1 },
    } do
      it("scores for GUM, " .. name, function()
        local folder = support.data "grammars/"
        if not folder then return pending(support.NO_DATA) end
        local sentences, scores = {}, {}
        for score, sentence in
          support.read(folder .. "gum_viterbi.tsv"):gmatch "\n%d+\t(%S+)\t[^\t]*\t([^\n]*)"
        do
          sentences[#sentences + 1], scores[#scores + 1] = sentence, tonumber(score)
        end
        assert.are.equal(25, #sentences)
        local parser <close> = cyk.parser(context, cyk.load(folder .. "gum.pcfg"), options)
        for i, result in ipairs(parser:parse_all(sentences)) do
          assert.near(scores[i], result.log2p, 1e-7)
        end
      end)
    end
  end)
end)
