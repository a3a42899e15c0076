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

--- The axis that the camera turns about.
---@param options clengine.raycast.Options
---@return clengine.Vector
function camera.axis(options)
  return geometry.unit(options.up or Z)
end

--- Without a target and a distance, the result has only its directions.
---@param options clengine.raycast.Options
---@return clengine.raycast.Camera
function camera.place(options)
  local target, distance = options.look_at, options.distance
  local backward, up = orbit(options)
  if options.eye then
    local offset = geometry.advance(options.eye, target --[[@as table]], -1)
    distance = geometry.length(offset)
    if distance < 1e-9 then errors.raise "the eye is at the point that it looks at" end
    backward, up = geometry.unit(offset), Z
  end

  local axis, turn = camera.axis(options), -math.rad(options.turn)
  local forward = geometry.scale(backward, -1)
  local right = geometry.rotate(right_of(forward, options.up or up), axis, turn)
  forward = geometry.rotate(forward, axis, turn)
  return {
    forward = forward,
    right = right,
    down = geometry.cross(forward, right),
    distance = distance --[[@as number]],
    eye = target and distance and geometry.advance(target, forward, -distance) --[[@as table]],
  }
end

return camera
