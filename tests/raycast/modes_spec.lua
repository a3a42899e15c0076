local cl = require "clengine"
local raycast = require "clengine.raycast"
local reference = require "support.reference_marcher"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()
local EVEN = { 1, 1, 1 }
local VIEW = { size = { 37, 29 }, eye = { 30, 41, 18 }, look_at = { 0, 0, 0 }, step = 0.25 }
local BOX = { -10, -8, -7, 10, 8, 7 }
-- Each width is another build.
local WIDTHS = support.full and support.widths or { false }

local function block(field, slope, intercept)
  return scenes.sample("float", { 21, 17, 15 }, EVEN, field, slope, intercept)
end

local function ramp(x, y, z)
  return 100 + 4 * x - 2 * y + 3 * z
end

local function at(origin, heading, depth)
  return origin[1] + depth * heading[1], origin[2] + depth * heading[2], origin[3] + depth * heading[3]
end

-- The picture in which a ray through the box has the level that `level(origin, heading, near, far)` gives.
local function by_ray(options, box, level)
  return function(column, row)
    local origin, heading = reference.ray(options, column, row)
    local near, far = reference.chord(origin, heading, box)
    if far == near then return 0, 0, 0 end
    return level(origin, heading, near, far)
  end
end

for _, width in ipairs(WIDTHS) do
  describe(("projections%s"):format(width and " at width " .. width or ""), function()
    local GREYS = scenes.with(VIEW, { window = { 127.5, 255 }, width = width })
    local function greatest(origin, heading, near, far)
      return math.max(ramp(at(origin, heading, near)), ramp(at(origin, heading, far)))
    end

    it("take the greatest value on each ray, whatever the slope's sign", function()
      local negated = block(function(...)
        return (7 - ramp(...)) / 2
      end, -2, 7)
      for _, volume in ipairs { block(ramp), negated } do
        local picture = raycast.render(ctx, volume, scenes.with(GREYS, { mode = "maximum" }))
        scenes.assert_near(by_ray(VIEW, BOX, greatest), picture, 1.5)
      end
    end)

    it("take the mean over each ray, or over its part in the clip box", function()
      for _, box in ipairs { BOX, { -3, -8, 0, 5, 2, 4 } } do
        local picture = raycast.render(ctx, block(ramp), scenes.with(GREYS, { mode = "average", clip = box }))
        scenes.assert_near(
          by_ray(VIEW, box, function(origin, heading, near, far)
            return ramp(at(origin, heading, (near + far) / 2))
          end),
          picture,
          1
        )
      end
    end)

    it("count values below the window in a mean, and leave NaN out", function()
      local volume = block(function(x, y)
        return y > 4 and 0 / 0 or x > 0 and 200 or 0
      end)
      local options =
        scenes.with(GREYS, { mode = "average", window = { 100, 100 }, eye = { 900, 0, 0 }, fov = 0.2 })
      scenes.assert_near(scenes.constant(255 * 0.45), raycast.render(ctx, volume, options), 1)
      options.eye, options.look_at = { 5, 900, 0 }, { 5, 0, 0 }
      scenes.assert_near(scenes.constant(255), raycast.render(ctx, volume, options), 0)
    end)

    it("leap over what is below the window, and change no pixel by it", function()
      local volume, options =
        block(scenes.ball(2)), scenes.with(GREYS, { mode = "maximum", window = { 110, 40 } })
      local slow = raycast.render(ctx, volume, scenes.with(options, { skipping = false }))
      local fast = raycast.render(ctx, volume, options)
      scenes.assert_near(scenes.pixels(slow), fast, 0)
      assert.is_true(fast.samples < slow.samples / 2)
    end)

    it("take a colour map over the window", function()
      local options = scenes.with(GREYS, { mode = "maximum", colour_map = "hot", window = { 90, 60 } })
      local pixel = scenes.pixels(raycast.render(ctx, block(scenes.constant(90)), options))
      assert.is_true(math.abs(select(2, pixel(18, 14)) - 127.5) <= 1)
      assert.are.same({ 255, 0 }, { pixel(18, 14), (select(3, pixel(18, 14))) })
    end)
  end)
end

describe("an isosurface", function()
  it("is the solid that the value bounds", function()
    local volume, options =
      block(scenes.ball(4)), scenes.with(VIEW, { transfer = scenes.fog(0.01), iso = 80 })
    local solid = scenes.with(VIEW, { transfer = { { 80, 1, 1, 1, 0 }, { 80, 1, 1, 1, 1 } } })
    scenes.assert_near(
      scenes.pixels(raycast.render(ctx, volume, solid)),
      raycast.render(ctx, volume, options),
      0
    )
    local by_window =
      raycast.render(ctx, volume, scenes.with(VIEW, { mode = "isosurface", window = { 80, 30 } }))
    local by_value = raycast.render(ctx, volume, scenes.with(VIEW, { iso = 80, window = { 80, 30 } }))
    scenes.assert_near(scenes.pixels(by_value), by_window, 0)
  end)
end)

describe("a cut face", function()
  local INNER = { -6, -5, -4, 5, 4, 3 }
  local function rough(x, y, z)
    return 170 + 60 * math.sin(5 * x + 3 * y * y + 7 * z * x)
  end
  local function lit_face(options, box)
    return by_ray(options, box, function(origin, heading, near, far)
      if far - near < 0.1 then return end
      local point, normal = { at(origin, heading, near) }, {}
      for axis = 1, 3 do
        normal[axis] = math.abs(point[axis] - box[axis + 3]) < 1e-6 and 1 or 0
      end
      local tint, shine = reference.phong(options, normal, point, heading)
      return 255 * (tint + 0.2 * shine)
    end)
  end

  for _, width in ipairs(WIDTHS) do
    it("is lit by its own normal, on an uneven and rough grid, at width " .. tostring(width), function()
      local options = scenes.with(VIEW, { clip = INNER, transfer = scenes.SOLID, width = width })
      local volume = scenes.sample("float", { 21, 17, 8 }, { 1, 1, 2 }, rough)
      scenes.assert_near(lit_face(options, INNER), raycast.render(ctx, volume, options), 1)
    end)
  end

  it("is lit so behind a box that was cut out", function()
    local options =
      scenes.with(VIEW, { clip = { -50, 2, -50, 50, 50, 50 }, cut = true, transfer = scenes.SOLID })
    options.eye, options.fov = { 10, 50, 5 }, 8
    scenes.assert_near(
      lit_face(options, { -10, -8, -7, 10, 2, 7 }),
      raycast.render(ctx, block(rough), options),
      1
    )
  end)

  it("shows a preset's values in grey", function()
    local volume = block(function(x, y)
      return math.abs(y) > 6 and 0 or 150 + 5 * x
    end)
    local options = scenes.with(VIEW, { eye = { 0, 900, 0 }, fov = 0.8, clip = { -50, -50, -50, 50, 0, 50 } })
    local pixel = scenes.pixels(raycast.render(ctx, volume, options))
    for column = 4, 36, 4 do
      assert.is_true(select(3, pixel(column, 14)) < select(3, pixel(column - 4, 14)) - 5)
    end
  end)

  it("leaves thin matter lit as it was", function()
    -- The field is linear, so a block that ends where the box does has the same gradients.
    local options = scenes.with(VIEW, { transfer = scenes.fog(0.05) })
    local small = raycast.render(ctx, scenes.sample("float", { 11, 9, 7 }, EVEN, ramp), options)
    options.clip = { -5, -4, -3, 5, 4, 3 }
    scenes.assert_near(scenes.pixels(small), raycast.render(ctx, block(ramp), options), 1)
  end)
end)

describe("labels", function()
  local COLOURS = { { 1, 1, 0, 0 }, { 2000, 0, 1, 0 } }
  local ALONG_Y = scenes.with(VIEW, {
    eye = { 0, 900, 0 },
    size = { 21, 15 },
    fov = math.deg(2 * math.atan(7.5 / 900)),
    projection = "parallel",
    shading = false,
    label_colours = COLOURS,
    label_opacity = 0.5,
    transfer = scenes.fog(0),
  })
  -- A box of label 1 on the patient's right, with label 2000 within it.
  local function nested(x, y, z)
    if math.abs(x - 5) > 3 or math.abs(y) > 5 or math.abs(z) > 4 then return 0 end
    return math.abs(x - 5) < 2 and math.abs(y) < 3 and math.abs(z) < 2 and 2000 or 1
  end
  local function assert_colour(wanted, picture, x, z)
    local found = { scenes.pixels(picture)(10 - x, 7 - z) }
    for channel = 1, 3 do
      assert.is_true(math.abs(found[channel] - 255 * wanted[channel]) <= 1.5, table.concat(found, ","))
    end
  end

  for _, width in ipairs(WIDTHS) do
    it("lie in their places among the scan's samples, at width " .. tostring(width), function()
      local options = scenes.with(ALONG_Y, { labels = block(nested), width = width })
      local alone = raycast.render(ctx, block(ramp), options)
      assert_colour({ 0, 0, 0 }, alone, -5, 0)
      assert_colour({ 0.5, 0, 0 }, alone, 5, 3)
      assert_colour({ 0.5 + 0.125, 0.25, 0 }, alone, 5, 0)

      options.transfer = { { 0, 0, 0, 1, 0.1 }, { 255, 0, 0, 1, 0.1 } }
      local fogged, before, after = raycast.render(ctx, block(ramp), options), 0.9 ^ 2.5, 0.9 ^ 13.5
      assert_colour({ 0, 0, 1 - 0.9 ^ 16 }, fogged, -5, 0)
      assert_colour({ 0.5 * before, 0, 1 - before + 0.5 * before * (1 - after) }, fogged, 5, 3)
    end)
  end

  it("may have a grid of their own", function()
    local mirrored = scenes.sample("float", { 41, 33, 29 }, { -0.5, 0.5, 0.5 }, nested)
    local one = raycast.render(ctx, block(ramp), scenes.with(ALONG_Y, { labels = block(nested) }))
    scenes.assert_near(
      scenes.pixels(one),
      raycast.render(ctx, block(ramp), scenes.with(ALONG_Y, { labels = mirrored })),
      0
    )
  end)

  it("each have a colour, and can be taken away again", function()
    local stripes = block(function(x)
      return x + 11
    end)
    local options = scenes.with(ALONG_Y, { labels = stripes, label_colours = false, label_opacity = 1 })
    local renderer <close> = raycast.new(ctx, block(ramp), options)
    local pixel, seen = scenes.pixels(renderer:render()), {}
    for column = 1, 19 do
      local colour = table.concat({ pixel(column, 7) }, ",")
      assert.is_nil(seen[colour])
      seen[colour] = true
    end
    assert.are.equal(0, renderer:render({ labels = false }).samples)
  end)

  it("are shaded as smooth surfaces", function()
    local function ball(x, y, z)
      return x * x + y * y + z * z < 13 ^ 2 and 1 or 0
    end
    local volume = scenes.sample("float", { 36, 36, 36 }, EVEN, ball)
    local options = scenes.with(ALONG_Y, { labels = volume, shading = true, specular = 0, label_opacity = 1 })
    scenes.assert_near(function(column, row)
      local square = ((column - 10) ^ 2 + (row - 7) ^ 2) / 13 ^ 2
      if square < 0.6 then return 255 * (0.2 + 0.7 * math.sqrt(1 - square)), 0, 0 end
    end, raycast.render(ctx, volume, options), 12)
  end)

  it("lie over a projection, on the path that a GPU takes", function()
    local changes =
      { labels = block(nested), mode = "maximum", transfer = false, window = { 100, 200 }, width = 1 }
    local picture = raycast.render(ctx, block(scenes.constant(100)), scenes.with(ALONG_Y, changes))
    assert_colour({ 0.5, 0.5, 0.5 }, picture, -5, 0)
    assert_colour({ 0.75, 0.25, 0.25 }, picture, 5, 3)
  end)

  it("are refused if they are no whole numbers, and bring a warning if they lie elsewhere", function()
    local renderer <close> = raycast.new(ctx, block(ramp), ALONG_Y)
    support.assert_raises(function()
      renderer:render { labels = block(scenes.constant(0.5)) }
    end, "labels", "whole numbers")
    local far = block(nested)
    far.affine[1][4] = 500
    renderer:render { labels = volumes.new { voxels = far.voxels, dims = far.dims, affine = far.affine } }
    support.assert_contains(renderer.warnings[1], "no label lies within the scan")
  end)
end)
