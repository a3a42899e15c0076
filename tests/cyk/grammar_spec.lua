local cyk = require "clengine.cyk"
local support = require "support"

local function rules_of(source)
  local rules = cyk.grammar(source).rules
  for _, rule in ipairs(rules) do
    rule.line = nil
  end
  return rules
end

describe("a grammar's text", function()
  local RULES = {
    { "S", "NP-SBJ", "V/P", weight = 0.75 },
    { "S", { "it's" }, { '#"|' }, weight = 0.25 },
    { "NP-SBJ", weight = 1 },
    { "V/P", { "ó" }, weight = 1 },
  }
  local CLEAN = [[
S -> NP-SBJ V/P [0.75] | "it's" '#"|' [0.25]
NP-SBJ -> [1]
V/P -> 'ó' [1]
]]

  for name, source in pairs {
    ["as NLTK writes it"] = CLEAN,
    ["with a byte-order mark and CRLF"] = "\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n"),
    ["with CR alone"] = CLEAN:gsub("\n", "\r"),
    ["with no final newline"] = CLEAN:sub(1, -2),
    ["with comments and blank lines"] = "# it's\n\n" .. CLEAN:gsub("\n", " # S -> '\n \t\n"),
    ["with tabs"] = CLEAN:gsub(" ", "\t"),
    ["with tight arrows"] = CLEAN:gsub(" %-> ", "->"),
    ["with a line that starts with a bar"] = CLEAN:gsub(" | ", "\n\n   | "),
    ["with a continued line"] = CLEAN:gsub(" V/P %[", " \\\n  V/P ["),
    ["with decimal commas and exponents"] = CLEAN:gsub("0%.75", "0,75"):gsub("0%.25", " 2.5e-1 "),
    ["with wide spaces"] = CLEAN:gsub(" ", "\u{3000}\u{2009}"),
    ["when joined from files with byte-order marks"] = CLEAN:gsub("\n", "\n\u{FEFF}"),
    ["with typeset arrows and spaces"] = CLEAN:gsub(" %-> ", "\u{A0}\u{2192}\u{A0}"),
  } do
    it("is read " .. name, function()
      assert.are.same(RULES, rules_of(source))
      assert.are.same({}, cyk.grammar(source).warnings)
    end)
  end

  it("starts at the option, else %start, else the first rule", function()
    assert.are.equal("A", cyk.grammar("A -> B\nB -> 'b'").start)
    assert.are.equal("B", cyk.grammar("A -> B\n%start B\nB -> 'b'").start)
    assert.are.equal("A", cyk.grammar("%start B\nA -> B\nB -> 'b'", { start = "A" }).start)
  end)

  it("may have any name that begins a rule", function()
    for name in ("PRP$ -LRB- , . : `` '' $ E' S+VP ADVP|PRT NP|<J-,>^<S> ''^<S>"):gmatch "%S+" do
      local source = ("S -> @ A [0.5] | A @ | @[0.5] # or @\n  @ -> 'x'\nA->'a'\n%start @"):gsub("@", name)
      assert.are.same({
        { "S", name, "A", weight = 0.5 },
        { "S", "A", name },
        { "S", name, weight = 0.5 },
        { name, { "x" } },
        { "A", { "a" } },
      }, rules_of(source))
      assert.are.equal(name, cyk.grammar(source).start)
    end
  end)

  it("has a rule for the tag # only beside other such names", function()
    assert.are.same({ { "S", "A" } }, rules_of "S -> A # B\n# -> '#'")
    assert.are.same({ { "$", "#", "$" }, { "#", { "#" } } }, rules_of "$ -> # $\n# -> '#'\n# a note")
  end)

  it("finds no odd name in a comment, a terminal or a continued line", function()
    assert.are.same(
      { { "S", "B", { "->" } }, { "S", { "a->" } } },
      rules_of "#, -> x\nS -> \\\nB'->'\n|'a->'"
    )
  end)

  it("may begin with the heading that NLTK prints", function()
    local grammar =
      cyk.grammar "Grammar with 2 productions (start state = S)\n    V -> 'v' [1.0]\n    S -> V [1.0]"
    assert.are.same({ "S", 2, 3 }, { grammar.start, #grammar.rules, grammar.rules[2].line })
  end)

  it("has an empty rule for each blank alternative", function()
    assert.are.same({ { "S" }, { "S", { "a" } }, { "S" } }, rules_of "S -> | 'a' |")
  end)

  for source, message in pairs {
    ["S -> A\nA 'a'"] = 'g:2:3: expected -> after "A"',
    ["S ::= A"] = "g:1:3: expected ->",
    ["S -> 'é' 'a\nA -> 'b'"] = "g:1:10: this quote is not closed",
    ["S -> A \\\n  B + C"] = 'g:2:5: expected a symbol, got "+"',
    ["S -> 'a' PRP$ NN"] = 'g:1:13: "PRP$" cannot be a nonterminal: a name has only letters',
    ["E -> 'a' | T E'"] = [["E'" cannot be a nonterminal]],
    ["E -> E+T"] = "quote what is a terminal",
    ["S -> NP , VP"] = "a terminal needs quotes, and a name has only letters",
    ["S -> 'a'$"] = 'g:1:9: expected a symbol, got "$"',
    ["S -> A[0.5"] = "g:1:7: this [ is not closed",
    ["S -> A->B"] = "g:1:7: a second arrow",
    ["S -> A [0.5"] = "g:1:8: this [ is not closed",
    ["S -> A [half]"] = 'g:1:9: expected a number, got "half"',
    ["S -> A [1.5]"] = "g:1:9: expected a probability from 0 to 1",
    ["S -> A [1e-400]"] = "g:1:9: expected a probability that a double can hold",
    ["S -> A [1] B"] = "g:1:12: expected | or the line's end",
    ["S -> A B -> C"] = "g:1:10: a second arrow",
    ["S -> \u{2018}a\u{2019}"] = "g:1:6: a typographic quote",
    ["\n| 'a'"] = "g:2:1: expected a nonterminal",
    ["'a' -> S"] = "g:1:1: expected a nonterminal",
    ["%begin S"] = "g:1:1: expected %start",
    ["%start S\n%start T"] = "g:2:1: the start symbol is already S",
    ["# nothing"] = "g has no rules",
  } do
    it("names the mistake: " .. message, function()
      support.assert_raises(function()
        cyk.grammar(source, { name = "g" })
      end, message)
    end)
  end

  for source, warning in pairs {
    ["S -> 'a'\nS -> Verb"] = "derive nothing: Verb (line 2)",
    ["%start T\nS -> 'a'"] = "T (the start symbol)",
    ["S -> A B C D E F G"] = "E (line 1) and 2 more",
    ["S -> 'a' [0.5] | 'b' [0.3]"] = "do not sum to 1: S has 0.8 (line 1)",
    ["S -> 'a' [0.5] | 'a' [0.5]"] = "S has 0.5",
    ["S -> 'a' [0.5] | 'b'"] = "rules without a probability",
    ["S -> 'a' | ''"] = "'' matches no word",
  } do
    it("warns: " .. warning, function()
      local warnings = cyk.grammar(source).warnings
      assert.are.equal(1, #warnings)
      support.assert_contains(warnings[1], warning)
    end)
  end

  it("refuses a cost whose comma is ambiguous", function()
    local costs = { weights = "costs" }
    support.assert_raises(function()
      cyk.grammar("S -> 'a' [1,000]", costs)
    end, "1:11:", "thousands")
    assert.are.equal(0.125, cyk.grammar("S -> 'a' [0,125]", costs).rules[1].weight)
  end)

  it("may hold costs, which need not sum to anything", function()
    assert.are.same({}, cyk.grammar("S -> 'a' [7] | 'b' [-2]", { weights = "costs" }).warnings)
  end)
end)

describe("a grammar's size", function()
  local LIMIT = "limit of 1200000 symbols on the right sides"

  it("is counted in the symbols of right sides, before any rule is read", function()
    local seven = "%start S\nS -> A-B 'a | b' [0.5] | # C | D\n | \"it's\" \\\n é\nA-B\u{2192}|'#'\n"
    local full = "S -> + \n" .. seven .. "S -> " .. ("A "):rep(1200000 - 8)
    support.assert_raises(function()
      cyk.grammar(full)
    end, "1:6: expected a symbol")
    for _, more in ipairs { "A", "'a'", "|", "\nA ->" } do
      support.assert_raises(function()
        cyk.grammar(full .. more)
      end, LIMIT)
    end
  end)

  it("is limited for tables too", function()
    local rule, rules = { "S", "S", { "a" } }, { { "S" } }
    for i = 2, 600001 do
      rules[i] = rule
    end
    support.assert_raises(function()
      cyk.grammar(rules)
    end, LIMIT)
  end)

  it("is limited in the pairs that have an empty half", function()
    local grammar = cyk.grammar("A -> | 'a'\nS -> " .. ("A "):rep(100002))
    local context <close> = require("clengine").context()
    support.assert_raises(function()
      cyk.parser(context, grammar)
    end, "limit of 100000 pairs")
  end)

  it("is limited in bytes for a file", function()
    local path = support.write(support.folder() .. "/large.cfg", ("#"):rep(cyk.MOST_BYTES + 1))
    support.assert_raises(function()
      cyk.load(path)
    end, "limit of 33554432 bytes")
  end)
end)

describe("rules as tables", function()
  for message, rule in pairs {
    ["rule 2: expected a table"] = "S -> 'a'",
    ["as left side"] = { { "a" }, "S" },
    ["one terminal in braces"] = { "S", { "a", "b" } },
    ["a symbol at position 2"] = { "S", nil, "S" },
    ["weight"] = { "S", wieght = 1 },
    ["a number as weight"] = { "S", weight = "1" },
    ["a probability"] = { "S", weight = 0 / 0 },
  } do
    it("are refused with: " .. message, function()
      support.assert_raises(function()
        cyk.grammar { { "S", { "a" } }, rule }
      end, message)
    end)
  end
end)

describe("a file of sentences", function()
  local function read(contents)
    local all = {}
    for lines, numbers in cyk.sentences(support.write(support.folder() .. "/sentences", contents)) do
      for i, line in ipairs(lines) do
        all[numbers[i]] = line
      end
    end
    return all
  end

  it("keeps its line numbers with any line ending, wherever a block ends", function()
    for _, ending in ipairs { "\n", "\r\n", "\r" } do
      for length = 65529, 65534 do
        local long = ("a"):rep(length)
        assert.are.same(
          { long, [3] = "b c" },
          read("\xEF\xBB\xBF" .. long .. ending .. " " .. ending .. "b c")
        )
      end
    end
  end)

  it("is refused if it is UTF-16", function()
    support.assert_raises(function()
      read "a\0\n\0"
    end, "UTF-16")
  end)
end)
