local knapsack = require "clengine.knapsack"

local OPTIONS = { { capacity = "10.5" }, { capacity = 7, decimals = 2 } }

return {
  seeds = {
    "3 10\n5 4\n6.5 5 # a comment\n3 2e0\n1 0 1\n",
    "2\n10\n\n5 4\n6 5\n",
    "2\n0 5 4\n1 6 5\n10\n",
    "first\nn 2\nc 10\nz 11\ntime 0.00\n1,5,4,1\n2,6,5,1\n-----\n\nsecond\nn 1\nc 3\n1,2,2,0\n-----\n",
    'Trip\nItem,Value ($),Weight (kg)\n"Tent, ""big""","$1,200.50",4\n"Two\nlines",6,5.5\nTotal,1206.5,9.5\n',
    "name;PROFIT;weight\r\nrope;1 200,5 €;4\r\nlamp;6;0,25\r\n",
  },
  words = { "weight", "profit", "value", "name", "total", "n", "c", "z", "€", "$", "e999", '""' },
  parse = function(input)
    knapsack.parse(input, "items", OPTIONS[#input % 2 + 1])
  end,
}
