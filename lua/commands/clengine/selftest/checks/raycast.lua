--- The ray caster's pixels against formulas. Each program takes seconds to build, so between them four have every
--- size of voxel, way of reading them and kind of light.
local assert_close = require("clengine.testing").assert_close
local ball = require "clengine.selftest.ball"
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local raycast = require "clengine.raycast"

local advance, CENTRE = geometry.advance, ball.CENTRE

local BLACK, ORANGE, BLUE = { 0, 0, 0 }, { 1, 0.6, 0.2 }, { 0.2, 0.5, 1 }
local FOG = { { 40, 0.2, 0.5, 1, 0 }, { 200, 1, 0.6, 0.2, 0.12 } }
local LAMP, SURFACE, SKY_SHARE = { 150, 40, 120 }, 70, 1.6
local CLEAR = { { 0, 0, 0, 0, 0 }, { 1, 0, 0, 0, 0 } }
local SOLID = { { SURFACE, 1, 0.6, 0.2, 0 }, { SURFACE, 1, 0.6, 0.2, 1 } }
local VIEW = {
  size = { 67, 53 },
  eye = { 90, 110, 70 },
  look_at = { 25, 26, 25 },
  fov = 24,
  ambient = 0.2,
  diffuse = 0.6,
  specular = 0.2,
  exponent = 6,
}

--- Gives a ray's colour, or nil where voxels are too coarse to tell, as at an outline.
---@alias clengine.selftest.Formula fun(options: table, heading: number[]): number[]?

--- Where a ray enters a sphere, or false if it misses; nil if it grazes it.
---@param options table
---@param heading number[]
---@param centre number[]
---@param radius number
---@return number|false|nil
local function entry(options, heading, centre, radius)
  local along, miss = ball.approach(options, heading, centre)
  if math.abs(miss - radius) < 2 then return nil end
  return miss < radius and along - math.sqrt(radius ^ 2 - miss ^ 2)
end

---@param options table
---@param heading number[]
---@param centre number[]
---@param radius number
---@param colour number[]
---@return number[]?
local function sphere(options, heading, centre, radius, colour)
  local distance = entry(options, heading, centre, radius)
  if not distance then return distance == false and BLACK or nil end
  local normal = advance(advance(options.eye, heading, distance), centre, -1)
  return ball.shade(options, colour, normal, heading, distance)
end

---@type clengine.selftest.Formula
local function solid(options, heading)
  return sphere(options, heading, CENTRE, ball.radius_at(SURFACE), ORANGE)
end

--- The lower half of the solid ball, seen from above.
---@type clengine.selftest.Formula
local function half(options, heading)
  local to_face, radius = (CENTRE[3] - options.eye[3]) / heading[3], ball.radius_at(SURFACE)
  local offset = advance(advance(options.eye, heading, to_face), CENTRE, -1)
  local beyond_rim = geometry.length(offset) - radius
  if math.abs(beyond_rim) < 1.5 then return nil end
  if beyond_rim < 0 then return ball.shade(options, ORANGE, { 0, 0, 1 }, heading, to_face) end
  return geometry.dot(offset, heading) > 0 and BLACK or solid(options, heading)
end

---@type clengine.selftest.Formula
local function over_background(options, heading)
  local colour, passing = ball.composite(options, heading)
  return advance(colour, options.background, passing)
end

---@type clengine.selftest.Formula
local function projection(options, heading)
  local level = select(options.mode == "maximum" and 1 or 2, ball.project(options, heading))
    / options.window[2]
  return { level, level, level }
end

--- Under the sky alone, which nothing hides from a ball.
---@type clengine.selftest.Formula
local function under_sky(options, heading)
  local distance = entry(options, heading, CENTRE, ball.radius_at(SURFACE))
  if not distance then return distance == false and BLACK or nil end
  return geometry.scale(ORANGE, SKY_SHARE * options.ambient)
end

--- The whole ball in one colour.
---@type clengine.selftest.Formula
local function flat(options, heading)
  local _, miss = ball.approach(options, heading, CENTRE)
  return miss < ball.radius_at(60) and ORANGE or miss > ball.radius_at(0) + 2 and BLACK or nil
end

--- The ball as an overlay in grey, over nothing.
---@type clengine.selftest.Formula
local function overlaid(options, heading)
  local low, high = table.unpack(options.overlays[1].range)
  local level = math.max(ball.project(options, heading) - low, 0) / (high - low)
  return { level, level, level }
end

---@param pixels clengine.Array
---@param width integer
---@param expected fun(x: integer, y: integer): number[]?
---@param tolerance number levels
local function compare_pixels(pixels, width, expected, tolerance)
  for position = 1, #pixels do
    local x, y = (position - 1) % width, (position - 1) // width
    for channel, level in ipairs(expected(x, y) or {}) do
      local found = pixels[position][channel]
      if math.abs(found - 255 * level) > tolerance then
        errors.raise("channel %d of pixel %d,%d is %d, not %.0f", channel, x, y, found, 255 * level)
      end
    end
  end
end

--- An oblique slice, whose colours are known by their place.
---@param renderer clengine.raycast.Renderer
---@param options table
---@param colour_at fun(place: number[]): number[]?
local function compare_slice(renderer, options, colour_at)
  local picture = renderer:slice(CENTRE, { 0.1, 0.2, 1 }, options)
  compare_pixels(picture.pixels, picture.width, function(x, y)
    return colour_at(advance(advance(picture.origin, picture.right, x), picture.down, y))
  end, 6)
end

--- Draws a frame for each case in turn, which has changes to the options, their formula and the levels by which a pixel may differ.
---@param renderer clengine.raycast.Renderer
---@param measure clengine.selftest.Measure
---@param ... { [1]: table, [2]: clengine.selftest.Formula, [3]: number }
local function compare(renderer, measure, ...)
  for _, case in ipairs { ... } do
    local options, formula, tolerance = table.unpack(case)
    for name, value in pairs(VIEW) do
      options[name] = options[name] or value
    end
    local width, height = table.unpack(options.size)
    local pixels = measure(width * height, "pixels", function()
      return renderer:render(options)
    end).pixels
    compare_pixels(pixels, width, function(x, y)
      return formula(options, ball.heading(options, x + 0.5, y + 0.5))
    end, tolerance)
  end
end

--- Two balls of labels, side by side in the picture.
local LABELS = { { centre = { 38, 14, 26 }, colour = ORANGE }, { centre = { 15, 35, 24 }, colour = BLUE } }
local LABEL_RADIUS = 11

---@param point number[]
---@return integer
local function label_at(point)
  for label, shape in ipairs(LABELS) do
    if geometry.length(advance(point, shape.centre, -1)) < LABEL_RADIUS then return label end
  end
  return 0
end

---@type clengine.selftest.Formula
local function labelled(options, heading)
  for _, shape in ipairs(LABELS) do
    local colour = sphere(options, heading, shape.centre, LABEL_RADIUS, shape.colour)
    if colour ~= BLACK then return colour end
  end
  return BLACK
end

--- A voxel of the phantom, by its place in mm from the middle.
---@param volume clengine.Volume
---@param place number[]
---@return number
local function voxel_at(volume, place)
  local index = 0
  for axis = 3, 1, -1 do
    index = index * volume.dims[axis] + math.floor(place[axis] / volume.spacing[axis] + volume.dims[axis] / 2)
  end
  return volume.voxels[index + 1]
end

local PHANTOM_VOXELS = 160 * 200 * 200
--- Places in the phantom's air, neck, brain, ventricle, crown and chin, and their Hounsfield units.
local LANDMARKS = {
  { -90, 110, 110, value = -1000 },
  { 5, -22, -100, value = 50 },
  { 30, -40, 60, value = 35 },
  { -11, -10, 42, value = 5 },
  { 0, -14, 98.5, value = 1000 },
  { 3, 72, -87, value = 1000 },
}

---@type clengine.selftest.Check[]
return {
  {
    name = "phantom",
    run = function(context, measure)
      local volume = measure(PHANTOM_VOXELS, "voxels", function()
        return raycast.phantom(context)
      end)
      assert_close(#volume.voxels, PHANTOM_VOXELS)
      for _, landmark in ipairs(LANDMARKS) do
        assert_close(voxel_at(volume, landmark), landmark.value, { absolute = 1 })
      end
      local width, voxels = volume.dims[1], volume.voxels
      for first = 1, #voxels, 37 * width do
        for x = 0, width // 2 - 1 do
          if math.abs(voxels[first + x] - voxels[first + width - 1 - x]) > 2 then
            errors.raise("voxel %d differs from its mirror image", first + x)
          end
        end
      end
    end,
  },
  {
    name = "light, clip, overlay, slice",
    run = function(context, measure)
      local fog = { transfer = FOG, clip = { -99, -99, -99, 99, 99, 99 } }
      local surface = { transfer = SOLID, mode = "isosurface", iso = SURFACE }
      local clipped = { specular = 0, clip = { -99, -99, -99, 99, 99, CENTRE[3] } }
      local volume = ball.volume("short", -100)
      local soft = { lighting = "soft", clip = false, ambient = 0.5, diffuse = 0, specular = 0 }
      local overlays = { { volume = volume, range = { 40, 240 }, map = "grey", opacity = 1 } }
      local renderer <close> = raycast.new(context, volume)
      compare(
        renderer,
        measure,
        { fog, ball.composite, 4 },
        { surface, solid, 6 },
        { clipped, half, 6 },
        { soft, under_sky, 8 },
        { { transfer = CLEAR, mode = "composite", lighting = "phong", overlays = overlays }, overlaid, 12 }
      )
      compare_slice(
        renderer,
        { overlays = false, slice_window = { 127.5, 255 }, sampling = "cubic" },
        function(place)
          local level = ball.value_at(place) / 255
          return level < 0.85 and { level, level, level } or nil
        end
      )
    end,
  },
  {
    name = "floats, finish",
    run = function(context, measure)
      local fog = { transfer = FOG, shading = false }
      local finished = { background = { 0.1, 0.4, 0.3 }, supersample = 2, transfer = FOG, shading = false }
      local volume = ball.volume("float", 64)
      volume.voxels[1] = 1e30 -- which becomes NaN, and that keeps a GPU from reading through an image
      local renderer <close> = raycast.new(context, volume)
      compare(renderer, measure, { fog, ball.composite, 3 }, { finished, over_background, 4 })
      local corner = renderer:probe({ 0, 0, 0 }).value
      if corner == corner then errors.raise("a value that stands for no data is still %g", corner) end
    end,
  },
  {
    name = "parts, maximum, average",
    run = function(context, measure)
      local maximum, average =
        { mode = "maximum", window = { 125, 250 } }, { mode = "average", window = { 60, 120 } }
      local volume = ball.volume("ushort", 200)
      layout.MOST_IN_PART = #volume.voxels // 2 -- each check has a process of its own
      local renderer <close> = raycast.new(context, volume)
      compare(renderer, measure, { maximum, projection, 10 }, { average, projection, 3 })
    end,
  },
  {
    name = "red, green and blue",
    run = function(context, measure)
      local channels = {}
      for number, share in ipairs(ORANGE) do
        channels[number] = ball.volume("short", 1, function(point)
          return share * math.min(12 * ball.value_at(point), 255)
        end)
        channels[number].channel = {}
      end
      channels[1].channels, channels[1].is_rgb = channels, true
      local renderer <close> = raycast.new(context, channels[1])
      compare(
        renderer,
        measure,
        { { iso = 252, shading = false }, flat, 8 },
        { { mode = "maximum" }, flat, 3 }
      )
    end,
  },
  {
    name = "nearest, labels, a lamp",
    run = function(context, measure)
      local labels = {
        transfer = CLEAR,
        sampling = "nearest",
        light = LAMP,
        labels = ball.volume("uchar", 1, label_at),
        label_opacity = 1,
        label_colours = { { 1, table.unpack(LABELS[1].colour) }, { 2, table.unpack(LABELS[2].colour) } },
      }
      local fog = { transfer = FOG, light = LAMP, label_opacity = 0 }
      local renderer <close> = raycast.new(context, ball.volume("uchar", 1))
      compare(renderer, measure, { labels, labelled, 30 }, { fog, ball.composite, 10 })
      compare_slice(renderer, { preset = "atlas", label_opacity = 1 }, function(place)
        for _, shape in ipairs(LABELS) do
          local beyond = geometry.length(advance(place, shape.centre, -1)) - LABEL_RADIUS
          if beyond < 1.5 then return beyond < -1.5 and shape.colour or nil end
        end
        return BLACK
      end)
    end,
  },
}
