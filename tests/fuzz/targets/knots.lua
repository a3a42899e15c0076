local knots = require "clengine.raycast.knots"

return {
  seeds = {
    "# value red green blue opacity\n-1000 0 0 0 0\n300 1 0.5 0.25 0.1 # bone\n1500 1 1 1 1\n",
    'Bone\nOpacity (1/mm);HU;R;G;B\n(1/mm);;;;\n0;-1.000,5;0;0;0\n"50%";1 200;1;0,5;1\n',
    ",value,r,g,b,a\r\n,0,0,0,0,0\r\n,1e3,1,1,1,0.5\r\n",
  },
  words = { "value", "red", "alpha", "density", "#N/A", "per mm", "\u{2212}", "%" },
  parse = function(input)
    knots.parse(input)
  end,
}
