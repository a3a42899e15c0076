--- What the mouse and the keys do. Each control looks at a renderer, and gives the options to change.
--- Numbers are rounded as they change, so that a command line repeats them exactly and stays short.
local colours = require "clengine.colours"
local geometry = require "clengine.geometry"
local presets = require "clengine.raycast.presets"
local settings = require "clengine.raycast.settings"
local slices = require "clengine.raycast.slices"
local transfer = require "clengine.raycast.transfer"

local controls = {}

controls.HELP = [[
Drag: orbit
Wheel, + and -: zoom
Middle drag, Shift + drag: pan
Right drag: window (across) and level (up)
C: cut a box out, keep it, or neither
Ctrl + drag, X, Y, Z: move the box
P: preset    M: mode    K: colour map
(Shift goes the other way)
V: three slices; click one to move the crosshair
T: the next volume in time
1 to 6: front, back, left, right, top, bottom
Arrows: orbit    O: marker    R: reset
S: save the picture and its command line
H: this list    Q, Esc: quit]]

--- A drag's distances are in heights of the window.
local DEGREES_PER_HEIGHT, WIDTHS_PER_HEIGHT, DOUBLINGS_PER_HEIGHT = 270, 4, 4
local ZOOM_PER_STEP, DEGREES_PER_KEY, RADII_PER_KEY = 1.12, 15, 0.02
--- In radii of the volume.
local NEAREST, FARTHEST = 0.01, 1000

--- To about five digits of `scale`.
---@param number number
---@param scale number
---@return number
local function round(number, scale)
  local exponent = math.floor(math.log(scale, 10)) - 4
  return tonumber(("%.0fe%d"):format(number / 10 ^ exponent, exponent)) + 0.0
end

---@param place clengine.Vector
---@param radius number
---@return clengine.Vector
local function round_place(place, radius)
  return { round(place[1], radius), round(place[2], radius), round(place[3], radius) }
end

--- The orbit that has the camera where it is now, however it was placed.
---@param renderer clengine.raycast.Renderer
---@return clengine.raycast.Options
function controls.as_orbit(renderer)
  if not renderer.options.eye then return {} end
  local view = renderer:camera()
  local x, y, z = table.unpack(geometry.scale(view.forward, -1))
  return {
    azimuth = math.deg(math.atan(x, y)),
    elevation = math.deg(math.atan(z, math.sqrt(x * x + y * y))),
    distance = view.distance,
    turn = 0,
  }
end

--- Fixes those of our choices that would otherwise jump at the user's first change.
---@param renderer clengine.raycast.Renderer
---@return clengine.raycast.Options
function controls.as_chosen(renderer)
  local chosen, changes = renderer:choices(), {}
  for name in ("background azimuth elevation projection mode colour_map lighting label_opacity"):gmatch "%S+" do
    changes[name] = chosen[name]
  end
  local _, radius = renderer:sphere()
  changes.preset = renderer:resolve().preset
  changes.look_at = renderer.options.look_at or round_place(chosen.look_at --[[@as table]], radius)
  changes.distance = renderer.options.distance
    or round(chosen.distance --[[@as number]], chosen.distance --[[@as number]])
  return changes
end

--- The default distance follows the view, so a turn pins it, or the volume would swell and shrink.
---@param renderer clengine.raycast.Renderer
---@param right number degrees
---@param down number
---@return clengine.raycast.Options
local function turn(renderer, right, down)
  local options = renderer.options
  local changes = options.distance and {} or controls.zoom(renderer, 0)
  changes.azimuth = round((options.azimuth + right) % 360, 100)
  changes.elevation = round(math.max(-90, math.min(options.elevation + down, 90)), 100)
  return changes
end

---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.raycast.Options
function controls.orbit(renderer, right, down)
  return turn(renderer, right * DEGREES_PER_HEIGHT, down * DEGREES_PER_HEIGHT)
end

---@param renderer clengine.raycast.Renderer
---@param steps number inward
---@return clengine.raycast.Options
function controls.zoom(renderer, steps)
  local _, radius = renderer:sphere()
  local distance = renderer:camera().distance / ZOOM_PER_STEP ^ steps
  distance = math.max(NEAREST * radius, math.min(distance, FARTHEST * radius))
  return { distance = round(distance, distance) }
end

--- How far something at the target must move to stay under the mouse.
---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.Vector
local function dragged(renderer, right, down)
  local view = renderer:camera()
  local height = 2 * view.distance * math.tan(math.rad(renderer.options.fov) / 2)
  return geometry.advance(geometry.scale(view.right, right * height), view.down, down * height)
end

---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.raycast.Options
function controls.pan(renderer, right, down)
  local centre, radius = renderer:sphere()
  local target = geometry.advance(renderer.options.look_at or centre, dragged(renderer, right, down), -1)
  local changes = controls.zoom(renderer, 0)
  changes.look_at = round_place(target, radius)
  return changes
end

---@param old number[] centre and width
---@param right number
---@param down number
---@return number[]
local function dragged_window(old, right, down)
  local width = old[2] * 2 ^ (right * DOUBLINGS_PER_HEIGHT)
  if width < 1e-6 * math.abs(old[1]) or width < 1e-30 or width > 1e30 then width = old[2] end
  return { round(old[1] - down * WIDTHS_PER_HEIGHT * old[2], width), round(width, width) }
end

---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.raycast.Options
local function channel_windows(renderer, right, down)
  local windows = {}
  for number, channel in ipairs(renderer.scene:channels()) do
    windows[number] = dragged_window(channel:window(renderer.options), right, down)
  end
  return { channel_windows = windows }
end

--- Moves and scales whatever decides which values show: an isosurface's value, a transfer function or the window.
---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.raycast.Options
function controls.window(renderer, right, down)
  local options = renderer.options
  local knots = options.transfer --[[@as clengine.raycast.Knots?]]
  if renderer.scene.channel and not (knots or options.preset or options.iso) then
    return channel_windows(renderer, right, down)
  end
  local old = knots and transfer.extent(knots) or options.window or renderer.window
  if not old then return {} end
  if options.iso and options.mode == "isosurface" then
    return { iso = dragged_window({ options.iso, old[2] }, 0, down)[1] }
  end
  local new = dragged_window(old, right, down)
  if knots then return { transfer = transfer.stretch(knots, old, new) } end
  local greys = options.slice_window or slices.window(renderer.scene.scan, renderer:resolve())
  return { window = new, preset = renderer.preset, slice_window = not renderer.scene.channel and greys or nil }
end

--- The same for the slices' greys.
---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.raycast.Options
function controls.slice_window(renderer, right, down)
  if renderer.scene.channel then return channel_windows(renderer, right, down) end
  return {
    slice_window = dragged_window(renderer:choices().slice_window --[[@as table]], right, down),
  }
end

--- The slices meet at a place, or as near to it as the scan's bounds allow.
---@param renderer clengine.raycast.Renderer
---@param place clengine.Vector
---@return clengine.raycast.Options
function controls.cross_at(renderer, place)
  local at, low, high = round_place(place, select(2, renderer:sphere())), renderer.scene.grid:bounds()
  for axis, coordinate in ipairs(at) do
    at[axis] = math.max(low[axis], math.min(coordinate, high[axis]))
  end
  return { at = at }
end

--- The eighth of space that faces the camera, from the volume's centre to well beyond its edge.
---@param renderer clengine.raycast.Renderer
---@return number[]
local function facing_box(renderer)
  local centre, radius = renderer:sphere()
  local box = round_place(centre, radius)
  for axis, away in ipairs(renderer:camera().forward) do
    box[axis + 3] = round(centre[axis] + (away > 0 and -2 or 2) * radius, radius)
  end
  return box
end

---@param renderer clengine.raycast.Renderer
---@param offset clengine.Vector
---@return clengine.raycast.Options
local function shift_box(renderer, offset)
  local options, _, radius = renderer.options, renderer:sphere()
  local box, moved = options.clip or facing_box(renderer), {}
  for position, coordinate in ipairs(box) do
    moved[position] = round(coordinate + offset[(position - 1) % 3 + 1], radius)
  end
  return { clip = moved, cut = options.cut or not options.clip }
end

---@param renderer clengine.raycast.Renderer
---@param right number
---@param down number
---@return clengine.raycast.Options
function controls.move_box(renderer, right, down)
  return shift_box(renderer, dragged(renderer, right, down))
end

---@generic T
---@param list T[]
---@param current any
---@param direction 1|-1
---@return T
local function neighbour(list, current, direction)
  for position, item in ipairs(list) do
    if item == current then return list[(position - 1 + direction) % #list + 1] end
  end
  return list[1]
end

--- By key. The direction is -1 with Shift.
---@type table<string, fun(renderer: clengine.raycast.Renderer, direction: 1|-1): clengine.raycast.Options>
controls.KEYS = {
  p = function(renderer, direction)
    local names = {}
    for _, name in ipairs(presets.NAMES) do
      if renderer:suits(name) then names[#names + 1] = name end
    end
    return { preset = neighbour(names, renderer.options.preset or renderer.preset, direction), ranges = false }
  end,
  m = function(renderer, direction)
    return { mode = neighbour(settings.MODES, renderer.options.mode, direction), window = false }
  end,
  k = function(renderer, direction)
    local names = { false, table.unpack(colours.MAP_NAMES) }
    return { colour_map = neighbour(names, renderer.options.colour_map or false, direction) }
  end,
  c = function(renderer)
    if not renderer.options.clip then return { clip = facing_box(renderer), cut = true } end
    return renderer.options.cut and { cut = false } or { clip = false }
  end,
  v = function(renderer)
    return { panels = not renderer.options.panels and { "3d", "ortho" } }
  end,
  o = function(renderer)
    return { marker = not renderer.options.marker }
  end,
}

for position, side in ipairs(settings.SIDES) do
  controls.KEYS[tostring(position)] = function()
    return { from = side }
  end
end

for key, axis in pairs { x = { 1, 0, 0 }, y = { 0, 1, 0 }, z = { 0, 0, 1 } } do
  controls.KEYS[key] = function(renderer, direction)
    local _, radius = renderer:sphere()
    return shift_box(renderer, geometry.scale(axis, direction * RADII_PER_KEY * radius))
  end
end

for key, way in pairs { left = { -1, 0 }, right = { 1, 0 }, up = { 0, -1 }, down = { 0, 1 } } do
  controls.KEYS[key] = function(renderer)
    return turn(renderer, way[1] * DEGREES_PER_KEY, way[2] * DEGREES_PER_KEY)
  end
end

for key, steps in pairs { ["+"] = 1, ["="] = 1, ["keypad +"] = 1, ["-"] = -1, ["keypad -"] = -1 } do
  controls.KEYS[key] = function(renderer)
    return controls.zoom(renderer, steps)
  end
end

return controls
