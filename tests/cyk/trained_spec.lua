local cl = require "clengine"
local cyk = require "clengine.cyk"
local json = require "dkjson"
local support = require "support"

local TREES = [[
( (S (NP-SBJ (DT the) (NN dog)) (VP (VBD barked)) (. .)))
( (S (NP-SBJ (PRP$ my) (JJ old) (NN cat)) (VP (VBD chased) (NP (DT a) (NN bird))) (. .)))
( (S (NP-SBJ-1 (NNP Ann)) (VP (VBD walked) (NP (-NONE- *-1)) (PP (IN to) (NP (DT the) (NN park)))) (. .)))
( (S (NP (DT a) (NN bird)) (VP (VBD pecked) (NP (NP (DT the) (NN cake)) (PP (IN on) (NP (DT a) (NN plate))))) (. .)))
( (S (NP (NNP Bob)) (VP (VBD jumped) (NP (DT the) (NN gate)) (PP (IN in) (NP (NNP May)))) (. .)))
( (S (NP (NNP Cy)) (VP (VBD waved) (PRN% (-LRB- -LRB-) ('' ") (-RRB- -RRB-))) (. .)))
]]
local AMBIGUOUS = "the dog chased a cat in the park on a plate to the okapi ."

local function train(options)
  return cyk.grammar(cyk.train(cyk.trees(TREES), options))
end

describe("a trained grammar", function()
  local context, grammar = cl.context(), train()
  teardown(function()
    context:close()
  end)
  local function parse(sentence, options, other)
    local parser <close> = cyk.parser(context, other or grammar, options or { best = true })
    return parser:parse(sentence)
  end

  it("gives back the treebank's labels and shape, whatever the orders", function()
    for _, orders in ipairs { { 1, 0 }, { 1, 1 }, { 2, 1 }, { 3, 2 }, { 4, 9 } } do
      local other = train { vertical = orders[1], horizontal = orders[2], split_gain = 0.1, smoothing = 0.1 }
      assert.are.same({}, other.warnings)
      local parser <close> = cyk.parser(context, other, { best = true })
      for _, number in ipairs { 1, 2, 3, 6 } do
        local tree = cyk.trees(TREES)[number]
        local result = parser:parse((cyk.leaves(tree)))
        assert.are.same({ cyk.format_penn(tree) }, { result.tree, result.fallback })
      end
    end
  end)

  it("names parents and siblings only as far as the orders say", function()
    local function has(options, name)
      options.split_gain = 1e9
      return cyk.train(cyk.trees(TREES:rep(40)), options):find(name, 1, true) ~= nil
    end
    assert.are.same({ false, true }, { has({ vertical = 1 }, "(^VP)"), has({}, "(^VP)") })
    assert.are.same({ false, true }, { has({}, "(^VP)(^S)"), has({ vertical = 3 }, "(^VP)(^S)") })
    assert.are.same({ false, true }, { has({ horizontal = 0 }, "(>JJ)"), has({}, "(>JJ)") })
    assert.are.same({ false, true }, { has({ horizontal = 1 }, "(>VP)(>NP)"), has({}, "(>VP)(>NP)") })
  end)

  it("tags unknown words by their shape and ending, and keeps them in the tree", function()
    local result = parse "Zoe hopped to the café ."
    assert.are.equal(
      "( (S (NP (NNP Zoe)) (VP (VBD hopped) (PP (IN to) (NP (DT the) (NN café)))) (. .)))",
      result.tree
    )
    assert.are.same({ true, 6 }, { result.accepted, result.derivation.last, result.fallback, result.unknown })
  end)

  it("marks a fallback, which has the phrases that could be found", function()
    local result = parse(". the dog barked", { nbest = 3, inside = true }, train { smoothing = 0 })
    assert.are.same({ true, true, 1 }, { result.accepted, result.fallback, #result.trees })
    support.assert_contains(result.tree, "( (. .) (NP (DT the) (NN dog))")
    assert.are.same({ result.tree, result.log2p }, { result.trees[1].tree, result.log2_inside })
    assert.are.same({ true, "()" }, { parse({}).fallback, parse({}).tree })
  end)

  it("covers a sentence that is too long for the budget", function()
    local sentence = ("the dog barked . "):rep(200)
    local result = parse(sentence, { best = true, memory = 8 })
    assert.are.same({ true, true }, { result.accepted, result.fallback, result.refused })
    assert.are.equal(sentence, table.concat(cyk.leaves(result.derivation), " ") .. " ")
    assert.are.equal(800, result.derivation[#result.derivation].last)
  end)

  it("has one derivation for each tree, so that the best are distinct and sum to the total", function()
    for _, options in ipairs { { vertical = 3, smoothing = 9 }, { split_gain = 5, smoothing = 9 } } do
      local other = cyk.grammar(cyk.train(cyk.trees(TREES:rep(6)), options))
      local result = parse(AMBIGUOUS, { nbest = 300, inside = true, penn = true }, other)
      local seen, sum = {}, 0
      assert.is_true(#result.trees > 3)
      assert.are.equal(result.tree, result.trees[1].tree)
      for i, entry in ipairs(result.trees) do
        assert.is_nil(seen[entry.tree])
        assert.are.equal(cyk.format_penn(entry.derivation), entry.tree)
        assert.is_true(i == 1 or entry.log2p <= result.trees[i - 1].log2p)
        seen[entry.tree], sum = true, sum + 2 ^ (entry.log2p - result.log2_inside)
      end
      assert.is_near(1, sum, 1e-4)
    end
  end)

  it("keeps the user's tags", function()
    local options = { nbest = 2, tagged = true }
    local result = parse("1/2/NNP dog/VBD barked/DT the/NN .", options)
    assert.are.equal("( (S (NP (NNP 1/2)) (VP (VBD dog) (NP (DT barked) (NN the))) (. .)))", result.tree)
    assert.is_nil(result.fallback)
    result = parse("the/DT dog/NOUN barked/VBD ./.", options)
    assert.are.same({ true, 'unknown tag "NOUN" at position 2' }, { result.fallback, result.reason })
    support.assert_contains(result.trees[1].tree, "(NOUN dog)")
    result = parse(AMBIGUOUS:gsub("dog", "dog/NOUN"), options, train { smoothing = 9 })
    assert.are_not.equal(result.trees[1].tree, result.trees[2].tree)
    support.assert_contains(result.trees[2].tree, "(NOUN dog)")
  end)

  it("shows the treebank's labels in a chart", function()
    local result = parse("the okapi", { chart = true }, train { smoothing = 0 })
    assert.are.same({ { "the", "okapi" }, { "DT" } }, { result.tokens, result.chart[1][1] })
  end)

  it("is refused if its file is of another version, cut short or damaged", function()
    local contents = cyk.train(cyk.trees(TREES))
    for message, damaged in pairs {
      ['g:1: expected format version 1, got "2"'] = contents:gsub("1", "2", 1),
      ["g is cut short"] = contents:gsub("%%end\n$", ""),
      ["g:5: expected a probability"] = contents:gsub("\n%d", "\nx", 1),
    } do
      support.assert_raises(function()
        cyk.grammar(damaged, { name = "g" })
      end, message)
    end
  end)

  it("is not made from trees that no file could hold", function()
    for _, tree in ipairs { { symbol = "A", "a b" }, { symbol = "A(", "a" }, { symbol = "A" }, "(A a)" } do
      support.assert_raises(function()
        cyk.train { tree }
      end, "cyk.train")
    end
  end)
end)

describe("the cyk command with a treebank", function()
  local folder = support.folder()
  local function run(words, input)
    return support.clengine({ "cyk", table.unpack(words) }, { input = input, folder = folder })
  end
  local function output(words, input)
    local result = run(words, input)
    assert.are.equal(0, result.status, result.errors)
    return result.output
  end
  setup(function()
    local first, second, rest = TREES:match "(.-\n)(.-\n)(.*)"
    for name, contents in pairs { a = first, b = second, c = rest, bad = "(A a)\n(S (A a)" } do
      support.write(folder .. "/" .. name, contents)
    end
    assert.are.equal(6, json.decode(output { "--train", "a", "b", "c", "-o", "g", "--json" }).trees)
  end)

  it("writes what the library does", function()
    assert.are.equal(cyk.train(cyk.trees(TREES)), support.read(folder .. "/g"))
  end)

  it("prints lists, totals and drawings", function()
    local words = { "g", "--nbest", "2", "--inside", "--draw" }
    support.assert_contains(output(words, AMBIGUOUS), "log2 inside = -", "\n1.2: log2 p = -", "┌")
    local result = json.decode(output({ "--json", table.unpack(words) }, AMBIGUOUS)).results[1]
    assert.is_true(result.log2_inside > result.log2p and result.log2p >= result.trees[2].log2p)
    assert.are.same({ "string" }, { type(result.trees[2].drawing), result.trees[2].derivation })
  end)

  it("scores the sentences up to a length", function()
    support.assert_contains(output { "g", "--gold", "a", "--gold", "b" }, "sentences  2", "F1         100.00")
    local score = json.decode(output { "g", "--gold", "c", "--max-length", "6", "--tagged", "--json" })
    assert.are.same({ 2, 100 }, { score.sentences, score.tagging })
  end)

  it("prints trees with --penn that NLTK reads, with the sentence's own leaves", function()
    local script = [[
import json, sys, nltk
for result in json.load(sys.stdin)["results"]:
    print(*{" ".join(nltk.Tree.fromstring(entry["tree"]).leaves()) for entry in [result, *result["trees"] ]})
]]
    support.write(folder .. "/plain", "S -> '(' A ')' | 'a\\'\nA -> | 'f(x)'")
    for grammar, sentences in pairs {
      g = AMBIGUOUS .. '\nCy waved ( " ) .\n) :-) a\\ \\( 100% %s [ é\n. . .\n',
      plain = "( f(x) )\n( )\na\\\n",
    } do
      local printed = output({ grammar, "--penn", "--nbest", "5", "--json" }, sentences)
      local read = support.run({ "/usr/bin/python3", "-X", "utf8", "-c", script }, { input = printed })
      assert.are.equal(sentences:gsub("%(", "-LRB-"):gsub("%)", "-RRB-"), read.output, read.errors)
    end
  end)

  it("names a mistake, and writes nothing", function()
    support.assert_refused(run { "--train", "a", "bad", "-o", "h" }, 1, "bad:2: unbalanced")
    assert.is_nil(support.read(folder .. "/h"))
    support.assert_refused(run { "--train", "a", "b", "-o", "./a" }, 1, "a is in the way")
    support.assert_refused(run { "--train", "-o", "a", "b" }, 1, "a is in the way")
    support.assert_refused(run { "--train", "a" }, 2, "-o FILE")
    support.assert_refused(run { "--train", "a", "-o", "h", "--best" }, 2, "--best is for parsing")
    support.assert_refused(run { "g", "--vertical", "1" }, 2, "--vertical is only for --train")
    support.assert_refused(run { "g", "a", "b" }, 2, "too many arguments")
    support.assert_refused(run { "--tagged" }, 2, "--tagged needs a grammar from --train")
  end)

  if support.full then
    it("reaches an F1 of 70 on GUM", function()
      local trees = support.data "treebank/gum_train.ptb"
      if not trees then return pending(support.NO_DATA) end
      output { "--train", trees, "-o", "gum" }
      local words = { "gum", "--gold", support.data "treebank/gum_test.ptb", "--max-length", "40", "--json" }
      assert.is_true(json.decode(output(words)).f1 >= 70)
    end)
  end
end)

describe("a grammar trained on unusual trees", function()
  local UNUSUAL =
    "<s id=1> (S (grup-nom (N a) (N/A b)) (VP-1 (CD 1\\/2))) </s>\n(S (grup-nom (N a) (N/A c)) (VP (V d)))"
  local function parse(sentence, ...)
    local path = support.folder() .. "/small.grammar"
    local trained = support.clengine { "cyk", "--train", support.write(path .. ".mrg", UNUSUAL), "-o", path }
    support.assert_contains(trained.errors, "from 2 trees")
    local result = support.clengine({ "cyk", path, "--penn", "--json", ... }, { input = sentence })
    return require("dkjson").decode(result.output).results[1]
  end

  it("keeps hyphens in labels and slashes in tags, and knows escaped words", function()
    local wanted = "(S (grup-nom (N a) (N/A b)) (VP (CD 1/2)))"
    assert.are.same({ wanted, wanted }, { parse("a b 1/2").tree, parse("a/N b/N/A 1/2/CD", "--tagged").tree })
  end)

  it("has a fallback in shorter parts when the budget is small", function()
    local result = parse(("a b d "):rep(40), "--memory", "0.05")
    assert.are.same({ true, true }, { result.accepted, result.fallback })
  end)
end)
