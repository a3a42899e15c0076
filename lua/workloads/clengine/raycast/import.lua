--- Transfer functions from other programs: 3D Slicer's volume properties (.vp, .vp.json) and ParaView's presets (.json).
--- Both keep colour and opacity as separate curves, which are merged into knots.
local blends = require "clengine.raycast.blends"
local errors = require "clengine.errors"
local json = require "clengine.json"
local knots = require "clengine.raycast.knots"
local text = require "clengine.text"
local transfer = require "clengine.raycast.transfer"

local import = {}

local reach = json.reach

local MAX_FILE_BYTES = 8 << 20
local MAX_POINTS = 4096
--- Reading stops in a list of more numbers than this, which no curve has.
local MAX_NUMBERS = 8 * MAX_POINTS
local MAX_NESTING = 32
--- A curve that is not straight between two points is followed in up to this many pieces.
local MOST_PIECES = 32
local VP_OPACITY, VP_GRADIENT_OPACITY, VP_COLOUR = 7, 8, 9
local GRADIENT_WARNING = "its opacity by gradient is not used"

---@param place string
local function refuse_as_long(place)
  errors.raise("%s: there are more points than the limit of %d", place, MAX_POINTS)
end

--- Cuts a flat list into points, each a value and then numbers from 0 to 1.
---@param place string
---@param numbers any
---@param width integer
---@return number[][]
local function points_of(place, numbers, width)
  if type(numbers) ~= "table" or #numbers == 0 or #numbers % width ~= 0 then
    local found = type(numbers) == "table" and #numbers .. " numbers" or errors.describe(numbers)
    errors.raise("%s: expected a list of points with %d numbers each, got %s", place, width, found)
  end
  if #numbers > MAX_POINTS * width then refuse_as_long(place) end
  local points = {}
  for position = 1, #numbers // width do
    local point, where = {}, ("%s, point %d"):format(place, position)
    for column = 1, width do
      local number = numbers[(position - 1) * width + column]
      errors.expect(
        type(number) == "number" and math.abs(number) < math.huge,
        where,
        "a finite number",
        number
      )
      errors.expect(column == 1 or number > -1e-3 and number < 1.001, where, "a number from 0 to 1", number)
      point[column] = column == 1 and number or math.max(0, math.min(number, 1))
    end
    if position > 1 and point[1] < points[position - 1][1] then
      errors.raise(
        "%s: values must not decrease, but %.10g follows %.10g",
        where,
        point[1],
        points[position - 1][1]
      )
    end
    points[position] = point
  end
  return points
end

--- Knots through the points. `between` gives the knot at a share of the way, or nil where the way is straight.
---@param points number[][]
---@param to_knot fun(point: number[]): number[]
---@param between (fun(low: number[], high: number[], share: number): number[]?)?
---@return clengine.raycast.Knots
local function follow(points, to_knot, between)
  local list, pieces = {}, math.min(MOST_PIECES, MAX_POINTS // #points)
  for position, low in ipairs(points) do
    list[#list + 1] = to_knot(low)
    local high = points[position + 1]
    for piece = 1, between and high and pieces - 1 or 0 do
      local point = between and between(low, high, piece / pieces)
      if point then
        list[#list + 1] = to_knot { low[1] + (high[1] - low[1]) * piece / pieces, table.unpack(point) }
      end
    end
  end
  return list
end

---@param point number[]
---@return number[]
local function colour_knot(point)
  return { point[1], point[2], point[3], point[4], 1 }
end

---@param point number[]
---@return number[]
local function opacity_knot(point)
  return { point[1], 1, 1, 1, point[2] }
end

--- The numbers of a .vp file's curve, which starts with their count.
---@param row { place: string, line: string }
---@return number[]
local function counted_numbers(row)
  local numbers = {}
  for word in row.line:gmatch "%S+" do
    numbers[#numbers + 1] = text.number(word)
    errors.expect(text.number(word), row.place, "a number", word)
    if #numbers > MAX_NUMBERS then refuse_as_long(row.place) end
  end
  local count = table.remove(numbers, 1)
  if count ~= #numbers then
    errors.raise("%s: the line promises %s numbers, but holds %d", row.place, count, #numbers)
  end
  return numbers
end

--- Six lines of lighting, and then the curves of opacity, gradient opacity and colour.
---@param contents string
---@param name string
---@return clengine.raycast.Knots
---@return string[] warnings
local function parse_slicer(contents, name)
  local rows = {}
  for number, line in text.lines(contents) do
    if line:find "%S" then rows[#rows + 1] = { place = ("%s, line %d"):format(name, number), line = line } end
  end
  if #rows ~= VP_COLOUR then
    errors.raise("%s: expected the %d lines of a 3D Slicer volume property, found %d", name, VP_COLOUR, #rows)
  end
  local function curve(row, width)
    return points_of(rows[row].place, counted_numbers(rows[row]), width)
  end
  local warnings, by_gradient = {}, counted_numbers(rows[VP_GRADIENT_OPACITY])
  for position = 2, #by_gradient, 2 do
    if by_gradient[position] ~= 1 then warnings[1] = GRADIENT_WARNING end
  end
  return transfer.combine(
    follow(curve(VP_COLOUR, 4), colour_knot),
    follow(curve(VP_OPACITY, 2), opacity_knot)
  ),
    warnings
end

---@param contents string
---@param name string
---@return any
local function decode_json(contents, name)
  local excess = json.excess(contents, MAX_NESTING, MAX_NUMBERS)
  if excess == "length" then refuse_as_long(name) end
  if excess then errors.raise("%s: the JSON is nested more than %d deep", name, MAX_NESTING) end
  local decoded, after, reason = json.decode(contents, false)
  if reason then errors.raise("%s is not valid JSON: %s", name, reason) end
  if contents:find("%S", after) then errors.raise("%s is not valid JSON: more text follows its end", name) end
  return decoded
end

--- A curve of a .vp.json file, whose points are objects.
---@param name string
---@param component any
---@param key string
---@param rest_of fun(point: any): any, any, any what follows a point's value
---@return number[][]
local function slicer_curve(name, component, key, rest_of)
  local place, points, numbers = ("%s: %s"):format(name, key), reach(component, key, "points"), {}
  errors.expect(type(points) == "table", place, "a list of points", points)
  for _, point in ipairs(points) do
    local row = { reach(point, "x"), rest_of(point) }
    for column = 1, 4 do
      numbers[#numbers + 1] = row[column] or false
    end
  end
  return points_of(place, numbers, 4)
end

---@param properties any
---@param name string
---@return clengine.raycast.Knots
---@return string[] warnings
local function from_slicer_json(properties, name)
  local component, warnings = reach(properties, 1, "components", 1), {}
  local colours = slicer_curve(name, component, "rgbTransferFunction", function(point)
    return reach(point, "color", 1), reach(point, "color", 2), reach(point, "color", 3)
  end)
  local opacities = slicer_curve(name, component, "scalarOpacity", function(point)
    return reach(point, "y"), reach(point, "midpoint") or 0.5, reach(point, "sharpness") or 0
  end)
  local unit = component.scalarOpacityUnitDistance or 1
  errors.expect(
    type(unit) == "number" and unit > 0,
    name .. ": scalarOpacityUnitDistance",
    "mm above 0",
    unit
  )
  local function per_mm(point)
    return opacity_knot { point[1], unit == 1 and point[2] or 1 - (1 - point[2]) ^ (1 / unit) }
  end
  --- In another unit, a straight way becomes a curve.
  local function between(low, high, share)
    return blends.opacity(low, high, share) or unit ~= 1 and { low[2] + share * (high[2] - low[2]) } or nil
  end
  local by_gradient = not component.disableGradientOpacity and reach(component, "gradientOpacity", "points")
  for _, point in ipairs(type(by_gradient) == "table" and by_gradient or {}) do
    if reach(point, "y") ~= 1 then warnings[1] = GRADIENT_WARNING end
  end
  if #properties > 1 then
    table.insert(warnings, ("it has %d volume properties; taking the first"):format(#properties))
  end
  return transfer.combine(follow(colours, colour_knot), follow(opacities, per_mm, between)), warnings
end

---@param contents string
---@param name string
---@return clengine.raycast.Knots
---@return string[] warnings
local function parse_json(contents, name)
  local decoded, warnings = decode_json(contents, name), {}
  if reach(decoded, "volumeProperties") then return from_slicer_json(decoded.volumeProperties, name) end
  local preset = reach(decoded, 1) or decoded
  if not reach(preset, "RGBPoints") then
    errors.raise('%s: expected ParaView\'s "RGBPoints" or 3D Slicer\'s "volumeProperties"', name)
  end
  if #decoded > 1 then warnings[1] = ("it has %d presets; taking the first"):format(#decoded) end
  local space = preset.ColorSpace or "RGB"
  errors.check_choice(name, "ColorSpace", space, blends.SPACES)
  local colours = points_of(name .. ": RGBPoints", preset.RGBPoints, 4)
  local ramp = { colours[1][1], 0, 0.5, 0, colours[#colours][1], 1, 0.5, 0 }
  local opacities = points_of(name .. ": Points", preset.Points or ramp, 4)
  return transfer.combine(
    follow(colours, colour_knot, blends.colour(space)),
    follow(opacities, opacity_knot, blends.opacity)
  ),
    warnings
end

--- Whether a file starts as a volume property does, with lines of one number each.
---@param contents string
---@return boolean
local function is_slicer(contents)
  return contents:find "^%s*%d[ \t]*\n%s*%d[ \t]*\n" ~= nil
end

--- Reads a transfer function in any of the formats, which it tells by content or else by name.
---@param path string "-" is standard input
---@return clengine.raycast.Knots
---@return string[] warnings
function import.read(path)
  errors.expect(type(path) == "string", "import.read", "a file's name", path)
  local contents, extension = text.read(path, MAX_FILE_BYTES), path:lower():match "%.(%w+)$"
  local is_json = contents:find('^%[?%s*{%s*"', contents:match "^%s*()") or extension == "json"
  local parse = is_json and parse_json or (is_slicer(contents) or extension == "vp") and parse_slicer
  if not parse then return knots.parse(contents, path) end
  local list, warnings = parse(contents, path)
  list[2] = list[2] or list[1]
  return knots.check(list, path), warnings
end

return errors.strict("import", import)
