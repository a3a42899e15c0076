--- Places the camera. World space is the patient's, in mm: +x right, +y front, +z up.
local errors = require "clengine.errors"
local geometry = require "clengine.raycast.geometry"

local camera = {}

---@class clengine.raycast.Camera
---@field eye clengine.Vector
---@field distance number to its target
---@field forward clengine.Vector
---@field right clengine.Vector
---@field down clengine.Vector

local Z = { 0, 0, 1 }

--- From this far the whole volume is in the picture, from any side.
---@param options clengine.raycast.Options
---@param radius number
---@return number
local function framing_distance(options, radius)
  local tangent = math.tan(math.rad(options.fov) / 2) * math.min(1, options.size[1] / options.size[2])
  if options.projection == "parallel" then return math.max(radius, radius / tangent) end
  return radius / math.sin(math.atan(tangent))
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
---@param centre clengine.Vector of the volume
---@param radius number of the sphere that holds it
---@return clengine.raycast.Camera
function camera.place(options, centre, radius)
  local target = options.look_at or centre
  local backward, up = orbit(options)
  local distance = options.distance
    or framing_distance(options, radius + geometry.length(geometry.advance(target, centre, -1)))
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
  return {
    eye = geometry.advance(target, forward, -distance),
    distance = distance,
    forward = forward,
    right = right,
    down = geometry.cross(forward, right),
  }
end

return camera
