local cyk = require "clengine.cyk"
local support = require "support"

local function read(contents)
  local texts = {}
  for i, tree in ipairs(cyk.trees(contents, "t")) do
    texts[i] = cyk.format_penn(tree)
  end
  return table.concat(texts, "\n")
end

describe("bracketed trees", function()
  local CLEAN = "(S (NP (PRP$ my) (NN-TL é)) (-LRB- -LRB-))\n( (X (# #)))"

  for name, source in pairs {
    ["one to a line"] = CLEAN,
    ["over many lines"] = CLEAN:gsub(" ", "\n\t"),
    ["with no spaces between brackets"] = CLEAN:gsub("%s%(", "("),
    ["with spaces within brackets"] = CLEAN:gsub("[()]", " %0 "),
    ["with a byte-order mark and CRLF"] = "\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n\u{FEFF}"),
    ["with wide spaces"] = CLEAN:gsub(" ", "\u{A0}"),
    ["after notices and comments"] = "*x* (c) *x*\n" .. CLEAN:gsub("\n", "\n# one (of two\n<S ID=2>\n"),
    ["with function tags and indices"] = CLEAN:gsub("NP", "NP-SBJ-1"):gsub("X", "X=2"),
    ["with traces"] = CLEAN:gsub("%(NP", "(SBAR (-NONE- 0) (S (-NONE- *T*-1))) (NP") .. "(S (-NONE- *)) (())",
  } do
    it("are read " .. name, function()
      assert.are.equal(CLEAN, read(source))
    end)
  end

  for source, message in pairs {
    ["(A a)\n(S\n (A a)\n(S (A a))"] = "t:2: unbalanced brackets: the tree that begins here is not closed",
    ["(A a)\n( (S\n (A a))\n( (S (A a)))"] = "t:2: unbalanced brackets",
    ["(S\n (A a)))\n(A a)"] = "t:2: unbalanced brackets: this ) closes nothing",
    ["(S\n (A a\n (B b))"] = 't:3: unbalanced brackets: expected ) after the word "a"',
    ["(S (A a) b)"] = 't:1: expected a bracket, got "b"',
    ["(S ((A a)))"] = "t:1: a bracket within a tree has no label",
    ["\nS -> A"] = 't:2: expected ( to begin a tree, got "S"',
    ["# nothing"] = "t has no trees",
  } do
    it("name the mistake: " .. message, function()
      support.assert_raises(function()
        read(source)
      end, message)
    end)
  end

  it("may be nested up to a limit", function()
    local deepest = ("(A "):rep(1000) .. "a" .. (")"):rep(1000)
    assert.are.equal(deepest, read(deepest))
    assert.is_true(cyk.grammar(cyk.train(cyk.trees(deepest))).is_trained)
    support.assert_raises(function()
      read("\n(A " .. deepest)
    end, "t:2:", "limit of 1000")
  end)

  it("are drawn with each symbol above its children", function()
    local lines = {
      "          S",
      "   ┌──────┼─────┐",
      "   NP     V   LONGER",
      " ┌─┴─┐    │     │",
      " D   N   ran    .",
      " │   │",
      "the  犬",
    }
    local tree = cyk.trees("(S (NP (D the) (N 犬)) (V ran) (LONGER .))")[1]
    assert.are.equal(table.concat(lines, "\n"), cyk.draw(tree))
  end)
end)

describe("a score", function()
  local function counts(gold, proposed)
    local score = cyk.score(cyk.trees(gold), cyk.trees(proposed))
    return { score.matched, score.gold, score.proposed }
  end

  it("counts phrases by label and span, without tags or the root's wrapper", function()
    local gold = "(ROOT (S (NP-SBJ (D a) (N b)) (VP (V c) (NP (N d)))))"
    assert.are.same({ 4, 4, 4 }, counts(gold, "( (S (NP (X a) (N b)) (VP (V c) (NP (N d)))))"))
    assert.are.same({ 1, 4, 3 }, counts(gold, "(TOP (S (NP (D a)) (N b) (PP (V c) (N d))))"))
  end)

  it("passes over what the gold tags call punctuation", function()
    local gold = "(S (NP (N a) (, ,)) (VP (V b)) (X (. .)))"
    assert.are.same({ 3, 3, 3 }, counts(gold, "(S (NP (N a)) (VP (N ,) (V b) (. .)))"))
  end)

  it("takes PRT for ADVP, and matches a repeated bracket once", function()
    assert.are.same({ 1, 1, 1 }, counts("(PRT (R up))", "(ADVP (R up))"))
    assert.are.same({ 1, 1, 2 }, counts("(NP (N a))", "(NP (NP (N a)))"))
  end)

  it("sums over sentences, and misses all of one with no tree", function()
    local gold = cyk.trees "(S (NP (N a)) (V b)) (S (NP (N a)) (V b)) (S (N a) (V b) (V c) (V d))"
    local score = cyk.score(gold, { gold[1], false, cyk.trees("(S (X (N a)) (N b) (V c) (V d))")[1] })
    assert.are.same({ 75, 60, 1, 62.5 }, { score.precision, score.recall, score.unparsed, score.tagging })
    assert.is_near(200 / 3, score.f1, 1e-9)
    assert.is_near(100 / 3, score.exact, 1e-9)
  end)

  it("is refused for other words", function()
    support.assert_raises(function()
      counts("(S (N a) (V b))", "(S (N a))")
    end, "word 2 of tree 1")
  end)
end)
