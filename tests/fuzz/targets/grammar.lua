local cyk = require "clengine.cyk"

return {
  seeds = {
    "S -> NP VP\nNP -> 'the' N | N\nVP -> \"runs\" | VP 'and' VP\nN -> 'dog' | 'cat'\n",
    "%start B # a comment\nA -> 'a' [0.25] | A A [0,5]\n  | [0.25]\nB \u{2192} A \\\n  B/x [1.0] | 'é'\n",
    "S -> | S S | '(' S ')' | T\r\nT -> S | U\r\n",
  },
  words = { "->", "%start", "[1]", "[0]", "''", "S", "\\\n", "\u{2192}", "\u{201C}" },
  parse = function(input)
    cyk.grammar(input, { weights = #input % 2 == 0 and "costs" or nil }):costs()
  end,
}
