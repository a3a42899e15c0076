--- Chooses the camera's target and distance where the user has not.
local camera = require "clengine.raycast.camera"
local geometry = require "clengine.geometry"

local framing = {}

--- Shares of the picture's width or height: the most that the volume's box may fill, the most that what is visible
--- may, and what it gets where it would be too small.
local BOX_SHARE, MOST_SHARE, CLOSER_SHARE = 0.99, 0.97, 0.94
local REFINEMENTS = 4

--- The least distance from which some points stay in the picture over a full turn.
---@param options clengine.raycast.Options
---@param view clengine.raycast.Camera its directions
---@param points clengine.Vector[]
---@param target clengine.Vector
---@param share number
---@return number distance
---@return number rise of the target along the turn's axis that would give the top and the bottom equal room
local function turning_distance(options, view, points, target, share)
  local axis, heights, radii = camera.axis(options), {}, {}
  for index, point in ipairs(points) do
    local x, y, z = point[1] - target[1], point[2] - target[2], point[3] - target[3]
    local height = x * axis[1] + y * axis[2] + z * axis[3]
    heights[index], radii[index] = height, math.sqrt(math.max(x * x + y * y + z * z - height * height, 0))
  end
  local function reach(direction)
    local along, across, farthest =
      geometry.dot(direction, axis), geometry.length(geometry.cross(direction, axis)), 0
    for index, height in ipairs(heights) do
      local reached = along * height + across * radii[index]
      if reached > farthest then farthest = reached end
    end
    return farthest
  end

  local tangent, backward = share * math.tan(math.rad(options.fov) / 2), geometry.scale(view.forward, -1)
  local distance, excess, gain = reach(backward), 0, 0
  -- In perspective, a point that lies nearer than the target needs that much more distance.
  local nearness = options.projection == "parallel" and { 0, 0, 0 } or backward
  for side, slope in pairs { down = tangent, right = tangent * options.size[1] / options.size[2] } do
    for _, sign in ipairs { 1, -1 } do
      local direction = geometry.advance(nearness, view[side], sign / slope)
      local needed = reach(direction)
      distance = math.max(distance, needed)
      if side == "down" then
        excess, gain = excess + sign * needed, gain + sign * geometry.dot(direction, axis)
      end
    end
  end
  return distance, math.abs(gain) > 1 / tangent and excess / gain or 0
end

--- How some points appear from a target and a distance.
---@param options clengine.raycast.Options
---@param seen clengine.Vector[] right, down and forward
---@param target clengine.Vector the same
---@param distance number
---@return number share of the picture that they span
---@return clengine.Vector middle the target that would centre them
---@return number nearest the least distance that keeps them in front of the camera
local function appearance(options, seen, target, distance)
  local flat, nearest = {}, 0
  for index, point in ipairs(seen) do
    local depth = point[3] - target[3]
    local gain = options.projection == "parallel" and 1 or distance / (distance + depth)
    flat[index], nearest =
      { (point[1] - target[1]) * gain, (point[2] - target[2]) * gain, 0 }, math.max(nearest, -depth)
  end
  local low, high = geometry.bounds(flat)
  local span = math.max((high[1] - low[1]) * options.size[2] / options.size[1], high[2] - low[2])
  return span / (2 * distance * math.tan(math.rad(options.fov) / 2)),
    geometry.advance(target, geometry.advance(low, high, 1), 0.5),
    nearest
end

--- The volume's box, in view over a full turn.
---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@return clengine.raycast.Options changes
function framing.of_box(options, grid)
  local target = options.look_at or grid.centre
  if options.eye or options.distance then return { look_at = target } end
  local corners = grid:corners { 0, 0, 0 }
  return {
    look_at = target,
    distance = (turning_distance(options, camera.place(options), corners, target, BOX_SHARE)),
  }
end

--- Whether the user's options leave the framing to us.
---@param options clengine.raycast.Options
---@return boolean
function framing.is_free(options)
  return not (options.eye or options.distance or options.look_at)
end

--- One framing serves a whole turn, unless this view would then be too small.
---@param options clengine.raycast.Options
---@param points clengine.Vector[] around what is visible
---@param least_share number that this view may have; 0 for a part of a turn
---@return clengine.raycast.Options? changes nil if the points span nothing
function framing.of_points(options, points, least_share)
  local centre, view = geometry.middle(points), camera.place(options)
  centre = geometry.advance(
    centre,
    camera.axis(options),
    select(2, turning_distance(options, view, points, centre, MOST_SHARE))
  )
  local distance = turning_distance(options, view, points, centre, MOST_SHARE)
  if distance == 0 then return nil end
  if least_share == 0 then return { look_at = centre, distance = distance } end
  local axes, seen, target = { view.right, view.down, view.forward }, {}, { 0, 0, 0 }
  for index, point in ipairs(points) do
    seen[index] = geometry.transform(axes, geometry.advance(point, centre, -1))
  end
  for round = 1, REFINEMENTS do
    local share, middle, nearest = appearance(options, seen, target, distance)
    if round == 1 and (share >= least_share or share == 0) then break end
    -- In perspective, sizes go with the distance to the near side.
    local fixed = options.projection == "parallel" and 0 or nearest / 2
    target, distance = middle, math.max(fixed + (distance - fixed) * share / CLOSER_SHARE, 1.05 * nearest)
  end
  return {
    look_at = geometry.advance(centre, geometry.transform(geometry.transpose(axes), target), 1),
    distance = distance,
  }
end

return framing
