local import = require "clengine.raycast.import"

return {
  seeds = {
    "1\n1\n0.9\n0.1\n0.2\n10\n6 -1000 0 300 0.5 3000 1\n4 0 1 255 1\n8 -1000 0 0 0 3000 1 0.9 0.8\n",
    "0\r\n0\r\n1\r\n0\r\n0\r\n1\r\n2 5 1\r\n4 0 0 9 1\r\n4 5 1 1 1\r\n",
    [=[{ "volumeProperties": [{ "components": [{ "scalarOpacityUnitDistance": 2,
      "rgbTransferFunction": { "points": [{ "x": 0, "color": [0, 0, 0] }, { "x": 9, "color": [1, 0.5, 1] }] },
      "scalarOpacity": { "points": [{ "x": 0, "y": 0, "midpoint": 0.3, "sharpness": 0.5 }, { "x": 9, "y": 1 }] },
      "gradientOpacity": { "points": [{ "x": 0, "y": 0.5 }] } }] }] }]=],
  },
  words = { "0\n", "2 0 1\n", " 1", "null", "true", "[]", "{}" },
  parse = function(_, path)
    import.read(path)
  end,
}
