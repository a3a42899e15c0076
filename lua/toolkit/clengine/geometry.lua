--- Three-dimensional vectors as lists, and matrices as lists of rows.
local errors = require "clengine.errors"

local geometry = {}

---@alias clengine.Vector number[]

--- A quick test first, since a frame makes hundreds of these calls.
---@param call string
---@param a any
---@param b any
local function check(call, a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    errors.expect_types("geometry." .. call, "table table", a, b)
  end
end

---@param a clengine.Vector
---@param b clengine.Vector
---@return number
function geometry.dot(a, b)
  check("dot", a, b)
  return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

---@param a clengine.Vector
---@param b clengine.Vector
---@return clengine.Vector
function geometry.cross(a, b)
  check("cross", a, b)
  return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end

---@param v clengine.Vector
---@param factor number
---@return clengine.Vector
function geometry.scale(v, factor)
  check("scale", v, v)
  return { v[1] * factor, v[2] * factor, v[3] * factor }
end

--- origin + distance * direction
---@param origin clengine.Vector
---@param direction clengine.Vector
---@param distance number
---@return clengine.Vector
function geometry.advance(origin, direction, distance)
  check("advance", origin, direction)
  return {
    origin[1] + distance * direction[1],
    origin[2] + distance * direction[2],
    origin[3] + distance * direction[3],
  }
end

---@param v clengine.Vector
---@return number
function geometry.length(v)
  return math.sqrt(geometry.dot(v, v))
end

---@param v clengine.Vector
---@return clengine.Vector
function geometry.unit(v)
  return geometry.scale(v, 1 / geometry.length(v))
end

--- Uses the first three columns.
---@param rows number[][]
---@param v clengine.Vector
---@return clengine.Vector
function geometry.transform(rows, v)
  check("transform", rows, v)
  return { geometry.dot(rows[1], v), geometry.dot(rows[2], v), geometry.dot(rows[3], v) }
end

---@param rows number[][]
---@return number[][]
function geometry.transpose(rows)
  check("transpose", rows, rows)
  local columns = {}
  for axis = 1, 3 do
    columns[axis] = { rows[1][axis], rows[2][axis], rows[3][axis] }
  end
  return columns
end

---@param rows number[][]
---@return number[][]
function geometry.invert(rows)
  local x, y, z = table.unpack(geometry.transpose(rows))
  local inverse_volume = 1 / geometry.dot(x, geometry.cross(y, z))
  return {
    geometry.scale(geometry.cross(y, z), inverse_volume),
    geometry.scale(geometry.cross(z, x), inverse_volume),
    geometry.scale(geometry.cross(x, y), inverse_volume),
  }
end

--- The least and the greatest coordinates of some points.
---@param points clengine.Vector[]
---@return clengine.Vector low
---@return clengine.Vector high
function geometry.bounds(points)
  check("bounds", points, points)
  local low, high = { math.huge, math.huge, math.huge }, { -math.huge, -math.huge, -math.huge }
  for _, point in ipairs(points) do
    for axis = 1, 3 do
      low[axis], high[axis] = math.min(low[axis], point[axis]), math.max(high[axis], point[axis])
    end
  end
  return low, high
end

--- The centre of those bounds.
---@param points clengine.Vector[]
---@return clengine.Vector
function geometry.middle(points)
  local low, high = geometry.bounds(points)
  return geometry.scale(geometry.advance(low, high, 1), 0.5)
end

--- Which of its components is longest: 1, 2 or 3.
---@param v clengine.Vector
---@return integer
function geometry.main_axis(v)
  check("main_axis", v, v)
  local x, y, z = math.abs(v[1]), math.abs(v[2]), math.abs(v[3])
  return x >= y and x >= z and 1 or y >= z and 2 or 3
end

--- Pairs of opposite unit vectors, spread evenly over the sphere along a Fibonacci spiral.
---@param count integer of pairs
---@return clengine.Vector[]
function geometry.directions(count)
  errors.expect_types("geometry.directions", "number", count)
  local directions = {}
  for index = 1, count do
    local z, angle = (index - 0.5) / count, index * math.pi * (3 - math.sqrt(5))
    local radius = math.sqrt(1 - z * z)
    directions[2 * index - 1] = { radius * math.cos(angle), radius * math.sin(angle), z }
    directions[2 * index] = geometry.scale(directions[2 * index - 1], -1)
  end
  return directions
end

--- Turns a vector anticlockwise about a unit axis.
---@param v clengine.Vector
---@param axis clengine.Vector
---@param radians number
---@return clengine.Vector
function geometry.rotate(v, axis, radians)
  local turned =
    geometry.advance(geometry.scale(v, math.cos(radians)), geometry.cross(axis, v), math.sin(radians))
  return geometry.advance(turned, axis, geometry.dot(axis, v) * (1 - math.cos(radians)))
end

return errors.strict("geometry", geometry)
