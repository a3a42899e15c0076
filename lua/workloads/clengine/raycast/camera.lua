--- Places the camera. World space is the patient's, in mm: +x right, +y front, +z up.
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"

local camera = {}

---@class clengine.raycast.Camera
---@field eye clengine.Vector
---@field distance number to its target
---@field forward clengine.Vector
---@field right clengine.Vector
---@field down clengine.Vector

local Z = { 0, 0, 1 }
--- The share of the picture's width or height that the volume's box may fill.
local FRAMED_SHARE = 0.99

--- How far some points can reach in a direction, while they turn about an axis.
---@param points clengine.Vector[]
---@param axis clengine.Vector a unit vector
---@param direction clengine.Vector
---@return number
local function reach(points, axis, direction)
  local along, across, farthest =
    geometry.dot(direction, axis), geometry.length(geometry.cross(direction, axis)), 0
  for _, point in ipairs(points) do
    farthest = math.max(
      farthest,
      along * geometry.dot(point, axis) + across * geometry.length(geometry.cross(point, axis))
    )
  end
  return farthest
end

--- The least distance from which the volume's box stays in the picture over a full turn.
---@param options clengine.raycast.Options
---@param view clengine.raycast.Camera its directions
---@param corners clengine.Vector[] from the target
---@param axis clengine.Vector of the turn
---@return number
local function framing_distance(options, view, corners, axis)
  local tangent, backward =
    FRAMED_SHARE * math.tan(math.rad(options.fov) / 2), geometry.scale(view.forward, -1)
  local distance = reach(corners, axis, backward)
  -- In perspective, a point that lies nearer than the target needs that much more distance.
  local nearness = options.projection == "parallel" and { 0, 0, 0 } or backward
  for side, slope in pairs { down = tangent, right = tangent * options.size[1] / options.size[2] } do
    for _, sign in ipairs { 1, -1 } do
      distance =
        math.max(distance, reach(corners, axis, geometry.advance(nearness, view[side], sign / slope)))
    end
  end
  return distance
end

--- The orbit's own up vector tilts with it, so the poles are like any other place.
---@param options clengine.raycast.Options
---@return clengine.Vector backward
---@return clengine.Vector up
local function orbit(options)
  local azimuth, elevation = math.rad(options.azimuth), math.rad(options.elevation)
  local level = { math.sin(azimuth), math.cos(azimuth), 0 }
  return geometry.advance(geometry.scale(level, math.cos(elevation)), Z, math.sin(elevation)),
    geometry.advance(geometry.scale(level, -math.sin(elevation)), Z, math.cos(elevation))
end

--- Looking along the up vector, the picture is turned as the orbit's would be at azimuth 0.
---@param forward clengine.Vector
---@param up clengine.Vector
---@return clengine.Vector
local function right_of(forward, up)
  local right = geometry.cross(forward, geometry.unit(up))
  if geometry.length(right) < 1e-9 then right = geometry.cross(forward, Z) end
  return geometry.length(right) < 1e-9 and { -1, 0, 0 } or geometry.unit(right)
end

---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@return clengine.raycast.Camera
function camera.place(options, grid)
  local target, distance = options.look_at or grid.centre, options.distance
  local backward, up = orbit(options)
  if options.eye then
    local offset = geometry.advance(options.eye, target, -1)
    distance = geometry.length(offset)
    if distance < 1e-9 then errors.raise "the eye is at the point that it looks at" end
    backward, up = geometry.unit(offset), Z
  end

  local axis, turn = geometry.unit(options.up or Z), -math.rad(options.turn)
  local forward = geometry.scale(backward, -1)
  local right = geometry.rotate(right_of(forward, options.up or up), axis, turn)
  forward = geometry.rotate(forward, axis, turn)
  local view = { forward = forward, right = right, down = geometry.cross(forward, right) }
  view.distance = distance or framing_distance(options, view, grid:corners(target), axis)
  view.eye = geometry.advance(target, forward, -view.distance)
  return view
end

return camera
