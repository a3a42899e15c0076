--- The options of a figure's calls.
local colours = require "clengine.colours"
local options = require "clengine.options"

local MAX_SIDE, MAX_PIXELS, MAX_PANELS, MAX_BARS = 32000, 1 << 28, 2000, 5

local text, fraction = options.of_type "string", options.number(0, 1)
local length, value = options.number(1e-30, 1e30), options.number(-1e300, 1e300)
local colour, side = options.list(fraction, 3), options.integer(1, MAX_SIDE)

--- A table of options within another. A fault in it raises, so that the message can name the field.
---@param call string
---@param name string
---@param list clengine.Option[]
---@return clengine.OptionKind
local function record(call, name, list)
  local declaration = options.declare(list, name)
  return options.kind(("{ %s }"):format(table.concat(declaration.names, ", ")), function(given)
    return type(given) == "table" and declaration:check(call, given) or nil
  end)
end

local size = options.like(options.list(side, 2), {
  expected = ("two whole numbers from 1 to %d, with a product up to %d"):format(MAX_SIDE, MAX_PIXELS),
  where = function(sides)
    return sides[1] * sides[2] <= MAX_PIXELS
  end,
})

local knots = options.like(options.list(options.list(value, 4, 5), 1, 32768), {
  expected = "a list of { value, red, green, blue, alpha } in order of value, with the others from 0 to 1",
  where = function(list)
    for index, knot in ipairs(list) do
      if index > 1 and knot[1] < list[index - 1][1] then return false end
      if math.min(table.unpack(knot, 2)) < 0 or math.max(table.unpack(knot, 2)) > 1 then return false end
    end
    return true
  end,
})

-- A map may have a second spelling, which the list of names leaves out.
local map = options.like(options.choice(colours.MAP_NAMES), {
  accept = function(name)
    return colours.map(name) and name
  end,
})

local background = options.either(colour, options.choice { "transparent" })
local panel = record("figure.new", "panels", {
  { "width", length, required = true },
  { "height", length, required = true },
  { "fills", options.boolean },
})
local bar = record("figure.new", "bars", { { "knots", knots, required = true }, { "label", text } })
local entry = record(
  "figure.new",
  "legend",
  { { "colour", colour, required = true }, { "label", text, required = true } }
)
local letters =
  record("page:draw", "letters", { { "left", text }, { "right", text }, { "top", text }, { "bottom", text } })

return {
  size = size,
  new = options.declare {
    { "panels", options.list(panel, 1, MAX_PANELS), required = true },
    { "size", size },
    { "panel_size", side, default = 512 },
    { "columns", options.integer(1) },
    { "title", text },
    { "background", background, default = { 0, 0, 0 } },
    { "annotation", options.boolean, default = true },
    { "captions", options.boolean, default = true },
    { "bars", options.list(bar, 0, MAX_BARS), default = {} },
    { "legend", options.list(entry, 0, math.huge), default = {} },
  },
  notes = options.declare {
    { "caption", text },
    { "letters", letters },
    { "mm_per_pixel", options.number(1e-40, 1e40) },
    { "unit", options.choice { "m", "cm", "mm", "µm", "nm", "Å" } },
    { "crosshair", options.list(options.number(-1e15, 1e15), 2) },
  },
  encoding = options.declare { { "quality", options.integer(1, 100) } },
  field = options.declare {
    { "size", size, required = true },
    { "map", map, default = "viridis" },
    {
      "range",
      options.list(value, 2),
      expected = "two finite numbers, the lower first",
      where = function(range)
        return range[1] < range[2]
      end,
    },
    { "title", text },
    { "label", text },
    { "mm_per_pixel", length },
    { "background", background },
    { "panel_size", side },
  },
}
