local import = require "clengine.raycast.import"

local function preset(space)
  return ('{ "ColorSpace": "%s", "RGBPoints": [0, 0.2, 0.3, 0.8, 50, 1, 1, 1, 90, 0.7, 0, 0.1] }'):format(
    space
  )
end

local seeds = {
  '[{ "Name": "a\\u00e9\\n", "Points": [0, 0, 0.3, 0.5, 9, 1, 0.5, 1], "RGBPoints": [0, 0, 0, 0, 9, 1, 1, 1] }, {}]',
}
for _, space in ipairs(require("clengine.raycast.blends").SPACES) do
  seeds[#seeds + 1] = preset(space)
end

return {
  seeds = seeds,
  words = { "null", "true", "{}", "[]", '"Points":', '"RGBPoints":', '"]"', "/*", "*/", "//", "\\ud800", ":" },
  parse = function(_, path)
    import.read(path)
  end,
}
