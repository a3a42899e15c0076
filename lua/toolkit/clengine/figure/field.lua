--- A grid of numbers as a picture, through a colour map.
local cl = require "clengine"
local colours = require "clengine.colours"
local declarations = require "clengine.figure.declarations"
local errors = require "clengine.errors"

local TABLE_COLOURS, MAX_VALUE = 1021, declarations.MAX_VALUE

--- Evenly spaced colours along a map's knots, which are evenly spaced too.
---@param knots number[][]
---@return clengine.Array
local function colour_table(knots)
  local entries = cl.array("uchar4", TABLE_COLOURS)
  for index = 1, TABLE_COLOURS do
    local place = (index - 1) / (TABLE_COLOURS - 1) * (#knots - 1)
    local below, entry = math.min(math.floor(place), #knots - 2), { 0, 0, 0, 255 }
    for channel = 1, 3 do
      local from, to = knots[below + 1][channel + 1], knots[below + 2][channel + 1]
      entry[channel] = math.floor(255 * (from + (to - from) * (place - below)) + 0.5)
    end
    entries[index] = entry
  end
  return entries
end

---@param map string
---@param low number? of the finite values, if there are any
---@param high number?
---@return number[]
local function default_range(map, low, high)
  low, high =
    math.max(math.min(low or 0, MAX_VALUE), -MAX_VALUE), math.max(math.min(high or 0, MAX_VALUE), -MAX_VALUE)
  if low == high then
    low, high = math.min(low, 0), high == 0 and 1 or math.max(high, 0)
  end
  local reach = math.max(-low, high)
  return colours.diverges(map) and { -reach, reach } or { low, high }
end

---@param call string
---@param canvases table clengine.canvas
---@param values any
---@param options any
---@return { pixels: clengine.Array, width: integer, height: integer } picture
---@return table spec the options, with their defaults
---@return number[][] knots of the colour bar
local function colour_field(call, canvases, values, options)
  local kind = cl.kind(values)
  errors.expect(kind == "array" or kind == "buffer", call, "an array or a buffer", values)
  local spec = declarations.field:check(call, options)
  local columns, rows = table.unpack(spec.size)
  if #values ~= columns * rows then
    errors.refuse(
      call,
      "size",
      "%dx%d is %d values, and there are %d",
      columns,
      rows,
      columns * rows,
      #values
    )
  end
  local element = values.type
  local is_scalar = type(element) == "string" and element:find "^%l+$"
  errors.expect(is_scalar, call, "values of a scalar type", element)
  local copy <close> = kind == "buffer" and (values --[[@as clengine.Buffer]]):read() or nil
  local host = copy or values --[[@as clengine.Array]]
  local low, high = table.unpack(spec.range or default_range(spec.map, canvases.range(host)))
  local knots = assert(colours.map(spec.map))
  local entries <close> = colour_table(knots)
  local pixels = canvases.map(host, entries, low, high)
  for _, knot in ipairs(knots) do
    knot[1] = math.min(low + knot[1] * (high + 0.0 - low), high)
  end
  return { pixels = pixels, width = columns, height = rows }, spec, knots
end

return colour_field
