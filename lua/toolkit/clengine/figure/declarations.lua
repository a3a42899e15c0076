--- The options of a figure's calls.
local colours = require "clengine.colours"
local options = require "clengine.options"

local MAX_SIDE, MAX_PIXELS, MAX_PANELS, MAX_BARS = 32000, 1 << 28, 2000, 5

local MAX_VALUE = 1e300

local text, fraction = options.of_type "string", options.number(0, 1)
local length, value = options.number(1e-30, 1e30), options.number(-MAX_VALUE, MAX_VALUE)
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

-- stylua: ignore
return {
  MAX_VALUE = MAX_VALUE,
  size = size,
  new = options.declare {
    { "panels", options.list(panel, 1, MAX_PANELS), required = true,
      about = "Their shapes, in one unit and at one scale. A lone panel that `fills` takes the whole free area." },
    { "size", size, about = "Of the whole figure. By default it fits the panels, with even sides of at most 2,400." },
    { "panel_size", side, default = 512, about = "Without `size`, the pixels of the longest side of any panel." },
    { "columns", options.integer(1), about = "By default, the count that makes the panels largest. Rows are centred." },
    { "title", text, about = "Above the panels." },
    { "background", background, default = { 0, 0, 0 }, about = "Red, green and blue." },
    { "annotation", options.boolean, default = true, about = "`false` leaves only the pictures, with no margins." },
    { "captions", options.boolean, default = true, about = "`false` reserves no line under the panels." },
    { "bars", options.list(bar, 0, MAX_BARS), default = {},
      about = "Colour bars. A knot is `{ value, red, green, blue, alpha }`." },
    { "legend", options.list(entry, 0, math.huge), default = {}, expected = "a list of { colour, label }",
      about = 'Past a third of the figure it ends with "and N more".' },
  },
  notes = options.declare {
    { "caption", text, about = "Under the panel. A long one loses its middle." },
    { "letters", letters, about = "At the box's sides, inside it." },
    { "mm_per_pixel", options.number(1e-40, 1e40), about = "For a pixel of the box. It draws a scale bar." },
    { "unit", options.choice { "m", "cm", "mm", "µm", "nm", "Å" }, about = "The scale bar's, in place of the one that fits." },
    { "crosshair", options.list(options.number(-1e15, 1e15), 2),
      about = "A place in the box, where 0, 0 is the centre of its top left pixel." },
  },
  encoding = options.declare { { "quality", options.integer(1, 100) } },
  field = options.declare {
    { "size", size, required = true, about = "Columns and rows." },
    { "map", map, default = "viridis", about = "The colour map." },
    { "range", options.list(value, 2), expected = "two finite numbers, the lower first",
      where = function(range) return range[1] < range[2] end,
      about = "By default that of the finite values, and symmetric about zero for `cool-warm`." },
    { "title", text, about = "As for a page." },
    { "label", text, about = "The colour bar's." },
    { "mm_per_pixel", length, about = "The width of one value. It draws a scale bar." },
    { "background", background, about = "As for a page." },
    { "panel_size", side, about = "As for a page." },
  },
}
