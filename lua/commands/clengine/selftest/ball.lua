--- A ball whose values fall evenly from its centre, and its pictures by formula: no voxel, table or skipping.
local cl = require "clengine"
local geometry = require "clengine.geometry"
local lists = require "clengine.selftest.lists"
local volumes = require "clengine.volume"

local advance, dot, length, unit = geometry.advance, geometry.dot, geometry.length, geometry.unit

local DIMS, SPACING, CENTRE = { 53, 47, 43 }, { 1, 1.1, 1.2 }, { 27, 24, 26 }
local PEAK, FALL = 240, 11 -- the value at the centre, and what it loses in each mm
local STEP = 0.25 -- mm

local ball = { CENTRE = CENTRE }

---@param point number[]
---@return number
local function value_at(point)
  return math.max(0, PEAK - FALL * length(advance(point, CENTRE, -1)))
end

ball.value_at = value_at

--- The volume, with `gain` stored units in each unit of value.
---@param type string
---@param gain number
---@param field (fun(point: number[]): number)? instead of the ball's
---@return clengine.Volume
function ball.volume(type, gain, field)
  local values = lists.tabulate(DIMS[1] * DIMS[2] * DIMS[3], function(position)
    local row, x = (position - 1) // DIMS[1], (position - 1) % DIMS[1]
    local point = { x * SPACING[1], row % DIMS[2] * SPACING[2], row // DIMS[2] * SPACING[3] }
    return math.floor(gain * (field or value_at)(point) + 0.5)
  end)
  return volumes.new { voxels = cl.array(type, values), dims = DIMS, spacing = SPACING, slope = 1 / gain }
end

--- The unit heading of the ray through a place in the picture, in pixels from its top left corner.
---@param options table
---@param x number
---@param y number
---@return number[]
function ball.heading(options, x, y)
  local forward = unit(advance(options.look_at, options.eye, -1))
  local right = unit(geometry.cross(forward, { 0, 0, 1 }))
  local pitch = 2 * math.tan(math.rad(options.fov) / 2) / options.size[2]
  local across = advance(forward, right, (x - options.size[1] / 2) * pitch)
  return unit(advance(across, geometry.cross(right, forward), (options.size[2] / 2 - y) * pitch))
end

--- The distance along a ray to its nearest approach to a point, and by how much it misses.
---@param options table
---@param heading number[]
---@param point number[]
---@return number along
---@return number miss
function ball.approach(options, heading, point)
  local offset = advance(point, options.eye, -1)
  local along = dot(offset, heading)
  return along, length(advance(offset, heading, -along))
end

--- Phong's model, for a normal of any length and either sign.
---@param options table
---@param colour number[]
---@param normal number[]
---@param heading number[]
---@param distance number along the ray
---@return number[]
function ball.shade(options, colour, normal, heading, distance)
  if options.shading == false then return colour end
  normal = geometry.scale(unit(normal), dot(normal, heading) > 0 and -1 or 1)
  local to_light = unit(advance(options.light or options.eye, advance(options.eye, heading, distance), -1))
  local facing = math.max(0, dot(normal, to_light))
  local mirrored = facing > 0 and dot(to_light, heading) - 2 * facing * dot(normal, heading) or 0
  local shine = options.specular * math.max(0, mirrored) ^ options.exponent
  return advance({ shine, shine, shine }, colour, options.ambient + options.diffuse * facing)
end

--- The light along a ray, for a transfer function of two knots of which the first is clear.
---@param options table
---@param heading number[]
---@return number[] colour
---@return number transmittance
function ball.composite(options, heading)
  local low, high = table.unpack(options.transfer)
  local along, miss = ball.approach(options, heading, CENTRE)
  local reach, sum, passing = math.sqrt(math.max(0, ((PEAK - low[1]) / FALL) ^ 2 - miss ^ 2)), { 0, 0, 0 }, 1
  for distance = along - reach + STEP / 2, along + reach, STEP do
    local point = advance(options.eye, heading, distance)
    local share = math.min((value_at(point) - low[1]) / (high[1] - low[1]), 1)
    local colour = lists.tabulate(3, function(channel)
      return low[channel + 1] + share * (high[channel + 1] - low[channel + 1])
    end)
    local weight = passing * (1 - (1 - share * high[5]) ^ STEP)
    sum = advance(sum, ball.shade(options, colour, advance(point, CENTRE, -1), heading, distance), weight)
    passing = passing - weight
  end
  return sum, passing
end

--- The greatest value on a ray, and the mean along its way through the volume's box.
---@param options table
---@param heading number[]
---@return number maximum
---@return number mean
function ball.project(options, heading)
  local near, far, sum = 0, math.huge, 0
  for axis = 1, 3 do
    local one = -options.eye[axis] / heading[axis]
    local other = one + (DIMS[axis] - 1) * SPACING[axis] / heading[axis]
    near, far = math.max(near, math.min(one, other)), math.min(far, math.max(one, other))
  end
  for distance = near + STEP / 2, far, STEP do
    sum = sum + STEP * value_at(advance(options.eye, heading, distance))
  end
  local along = ball.approach(options, heading, CENTRE)
  return value_at(advance(options.eye, heading, along)), near < far and sum / (far - near) or 0
end

--- The radius at which the ball has a value.
---@param value number
---@return number
function ball.radius_at(value)
  return (PEAK - value) / FALL
end

return ball
