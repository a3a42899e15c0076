local cyk = require "clengine.cyk"

return {
  seeds = {
    "(ROOT (S (NP-SBJ (DT The) (NN dog)) (VP (VBZ barks)) (. .)))\n(ROOT\n  (NP (-LRB- -LRB-) (NN é)))\n",
    "*x* notice\n( (S (NP-SBJ-1 (-NONE- *)) (VP (VB Go) (NP=2 (PRP$ my) (CD 1\\/2)))) )\r\n(())\r\n",
    "# a comment\n(S (A a) (S (A a) (B b)))(A a)",
  },
  words = { "(", ")", "( (", "))", "-NONE-", "(X x)", "=", "\u{A0}", "(start)", "->" },
  parse = function(input)
    local trees = cyk.trees(input)
    local score = cyk.score(trees, trees)
    assert(score.matched == score.gold)
    assert(cyk.trees(cyk.format_penn(trees[1]))[1])
    cyk.draw(trees[1])
    local grammar = cyk.grammar(cyk.train(trees, { vertical = #input % 3 + 1, horizontal = #input % 4 }))
    assert(#grammar.warnings == 0, grammar.warnings[1])
  end,
}
