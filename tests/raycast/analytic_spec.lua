local cl = require "clengine"
local raycast = require "clengine.raycast"
local reference = require "support.reference_marcher"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()
local ORIGIN, EVEN = { 0, 0, 0 }, { 1, 1, 1 }

local function block()
  return scenes.sample("float", { 21, 14, 9 }, { 1, 1, 2 }, scenes.constant(100))
end

-- White fog over the length of each ray that `length(origin, heading)` gives.
local function fog_picture(options, opacity, length)
  return function(column, row)
    local level = 255 * (1 - (1 - opacity) ^ length(reference.ray(options, column, row)))
    return level, level, level
  end
end

local function within(box)
  return function(origin, heading)
    local near, far = reference.chord(origin, heading, box)
    return far - near
  end
end

local FOG =
  { size = { 33, 25 }, eye = { 30, 41, 18 }, look_at = ORIGIN, transfer = scenes.fog(0.06), shading = false }

describe("fog", function()
  local function assert_fog(changes, length)
    local options = scenes.with(FOG, changes)
    scenes.assert_near(
      fog_picture(options, options.transfer[1][5], length),
      raycast.render(ctx, block(), options),
      1
    )
  end
  local inside_block = within(reference.bounds(block()))

  for _, step in ipairs { 0.25, 0.7, 1, 2, 50 } do
    it("has the opacity of its thickness at step " .. step, function()
      assert_fog({ step = step }, inside_block)
    end)
  end

  it("follows the distance to the exit from a camera inside it", function()
    assert_fog({ eye = { 3, 2, 1 }, fov = 100, step = 1 }, inside_block)
  end)

  it("leaves no line where rays are parallel to an axis", function()
    for _, projection in ipairs { "perspective", "parallel" } do
      assert_fog({ eye = { 0, 50, 0 }, projection = projection }, inside_block)
      assert_fog({ eye = { 0, 0, -50 }, up = { 1, 0, 0 }, projection = projection }, inside_block)
    end
  end)

  it("keeps the opacity of a clip box that is thinner than a step, from every angle", function()
    for _, eye in ipairs { { 0, 50, 0 }, { 30, 41, 18 }, { 50, 3, 1 }, { -9, -20, -40 } } do
      local changes = { eye = eye, step = 2, clip = { 5, 1.3, 6, -8, 1, -7 }, transfer = scenes.fog(0.5) }
      assert_fog(changes, within { -8, 1, -7, 5, 1.3, 6 })
    end
  end)

  it("loses the clip box's share in a cut", function()
    local box = { -4, -3, -5, 6, 2, 8 }
    assert_fog({ clip = box, cut = true, step = 1 }, function(origin, heading)
      return inside_block(origin, heading) - within(box)(origin, heading)
    end)
  end)

  it("is one voxel thick in a volume of one slice", function()
    local slice = scenes.sample("float", { 21, 1, 9 }, { 1, 3, 2 }, scenes.constant(100))
    scenes.assert_near(
      fog_picture(FOG, 0.06, within { -10, -1.5, -8, 10, 1.5, 8 }),
      raycast.render(ctx, slice, FOG),
      1
    )
  end)

  it("is sampled once for each step of each ray", function()
    local options, expected = scenes.with(FOG, { step = 0.7 }), 0
    for pixel = 0, 33 * 25 - 1 do
      expected = expected + math.ceil(inside_block(reference.ray(options, pixel % 33, pixel // 33)) / 0.7)
    end
    assert.are.equal(expected, raycast.render(ctx, block(), options).samples)
  end)

  it("ends a ray that it has made opaque", function()
    local thin = raycast.render(ctx, block(), FOG).samples
    assert.is_true(
      raycast.render(ctx, block(), scenes.with(FOG, { transfer = scenes.fog(0.9) })).samples < thin / 2
    )
  end)

  it("shows no speckle when it is shaded", function()
    for _, volume in ipairs {
      block(),
      scenes.sample("uchar", { 21, 14, 9 }, { 1, 1, 2 }, scenes.constant(100)),
    } do
      local unlit = fog_picture(FOG, 0.06, inside_block)
      scenes.assert_near(function(column, row)
        return 0.9 * unlit(column, row)
      end, raycast.render(ctx, volume, scenes.with(FOG, { shading = true })), 1)
    end
  end)

  if support.full then
    it("has its samples counted past 2^32", function()
      local options = scenes.with(
        FOG,
        { size = { 16, 16 }, eye = { 0, 3000, 0 }, fov = 0.01, step = 2 ^ -9, transfer = scenes.fog(1e-4) }
      )
      local volume = scenes.sample("float", { 2, 2, 2 }, { 1, 1024, 1 }, scenes.constant(100))
      local picture =
        raycast.render(ctx, volume, scenes.with(options, { size = { 96, 96 }, projection = "parallel" }))
      assert.is_true(math.abs(picture.samples - (96 * 96 << 19)) <= 96 * 96)
    end)
  end
end)

describe("a solid sphere", function()
  local RADIUS = 14
  local VIEW =
    { size = { 49, 49 }, look_at = ORIGIN, eye = { 40, 55, 25 }, step = 1, transfer = scenes.SOLID }

  -- Its rim is left out, where half a step decides whether a ray hits.
  local function analytic(options)
    return function(column, row)
      local origin, heading = reference.ray(options, column, row)
      local closest = -(origin[1] * heading[1] + origin[2] * heading[2] + origin[3] * heading[3])
      local miss = math.sqrt(math.max(0, origin[1] ^ 2 + origin[2] ^ 2 + origin[3] ^ 2 - closest ^ 2))
      if miss > RADIUS + 0.3 then return 0, 0, 0 end
      if miss > RADIUS - 1.5 then return end
      -- The one sample is half a step under the surface.
      local depth = closest - math.sqrt(RADIUS ^ 2 - miss ^ 2) + options.step / 2
      local point =
        { origin[1] + depth * heading[1], origin[2] + depth * heading[2], origin[3] + depth * heading[3] }
      local tint, shine = reference.phong(options, point, point, heading)
      return 255 * math.min(tint + shine, 1)
    end
  end

  it("shades like the analytic one, without rings or facets", function()
    local volume = scenes.sample("float", { 40, 40, 40 }, EVEN, scenes.ball(RADIUS))
    assert.is_true(scenes.assert_near(analytic(VIEW), raycast.render(ctx, volume, VIEW), 1.5) > 600)
  end)

  it("shows no rings through a soft edge either", function()
    local volume = scenes.sample("float", { 40, 40, 40 }, EVEN, scenes.ball(RADIUS))
    local options = scenes.with(
      VIEW,
      { size = { 301, 301 }, shading = false, transfer = { { 100, 0, 0, 0, 0 }, { 120, 1, 1, 1, 0.9 } } }
    )
    local pixel = scenes.pixels(raycast.render(ctx, volume, options))
    -- From the middle outward the picture only darkens.
    local darkest = 255
    for column = 150, 250 do
      assert.is_true(pixel(column, 150) <= darkest + 1, "a ring at " .. column)
      darkest = math.min(darkest, (pixel(column, 150)))
    end
    assert.is_true(darkest > 100)
  end)

  it("has no holes or rings as a shell that is thinner than a step, met from below or above", function()
    for _, sign in ipairs { 1, -1 } do
      local volume = scenes.sample("float", { 40, 40, 40 }, EVEN, function(...)
        return sign * scenes.ball(RADIUS)(...)
      end)
      local range = { math.min(100 * sign, 102 * sign), math.max(100 * sign, 102 * sign), 1, 1, 1 }
      local options = scenes.with(VIEW, { transfer = false, ranges = { range, { 500, 600 } } })
      scenes.assert_near(analytic(scenes.with(VIEW, { step = 0.2 })), raycast.render(ctx, volume, options), 3)
    end
  end)

  it("is the same along each axis of a 1x1x3 mm grid", function()
    local volume = scenes.sample("float", { 44, 44, 17 }, { 1, 1, 3 }, scenes.ball(RADIUS))
    for _, eye in ipairs { { 70, 0, 0 }, { 0, 70, 0 }, { 0, 0, 70 } } do
      local options = scenes.with(VIEW, { eye = eye, up = EVEN })
      scenes.assert_near(analytic(options), raycast.render(ctx, volume, options), 5)
    end
  end)

  it("is round on a sheared grid", function()
    local shear = math.tan(math.rad(18.5))
    local volume = scenes.sample("float", { 40, 54, 40 }, EVEN, function(x, y, z)
      return scenes.ball(RADIUS)(x, y + shear * z, z)
    end)
    local affine = volume.affine
    affine[2][3], affine[2][4] = shear, affine[2][4] + shear * affine[3][4]
    local options = scenes.with(VIEW, { eye = { 70, 0, 0 } })
    local sheared = volumes.new { voxels = volume.voxels, dims = volume.dims, affine = affine }
    scenes.assert_near(analytic(options), raycast.render(ctx, sheared, options), 2)
  end)

  it("is not harmed by NaN around it, which is transparent", function()
    local volume = scenes.sample("float", { 40, 40, 40 }, EVEN, function(x, y, z)
      local value = scenes.ball(RADIUS)(x, y, z)
      return value < 81 and 0 / 0 or value
    end)
    scenes.assert_near(analytic(VIEW), raycast.render(ctx, volume, VIEW), 6)
    local fog = scenes.pixels(raycast.render(ctx, volume, scenes.with(VIEW, { transfer = scenes.fog(0.5) })))
    assert.are.equal(0, (fog(1, 24)))
    assert.is_true(fog(24, 24) > 200)
  end)

  it("shades beside NaN as it would if the values went on", function()
    local function slope(x, y, z)
      return 100 + 3 * x + 4 * y + 2 * z
    end
    local whole = scenes.sample("float", { 24, 24, 24 }, EVEN, slope)
    -- The holes lie more than a cell from the surface, where only its gradient reads them.
    local holed = scenes.sample("float", { 24, 24, 24 }, EVEN, function(x, y, z)
      return slope(x, y, z) < 90.5 and 0 / 0 or slope(x, y, z)
    end)
    local options =
      { size = { 32, 32 }, eye = { -40, -60, -20 }, fov = 8, transfer = scenes.SOLID, step = 0.1 }
    scenes.assert_near(
      scenes.pixels(raycast.render(ctx, whole, options)),
      raycast.render(ctx, holed, options),
      1
    )
  end)

  it("takes one sample of a stretch, however short, in which nothing shows", function()
    local volume = scenes.sample("float", { 9, 9, 9 }, EVEN, scenes.constant(5))
    local picture = raycast.render(ctx, volume, {
      size = { 4, 4 },
      from = "front",
      projection = "parallel",
      distance = 10,
      clip = { -9, 0, -9, 9, 1e-9, 9 },
      transfer = scenes.SOLID,
      skipping = false,
    })
    assert.are.equal(16, picture.samples)
  end)

  it("gives the same picture on every run", function()
    local volume = scenes.sample("float", { 40, 40, 40 }, EVEN, scenes.ball(RADIUS))
    scenes.assert_near(scenes.pixels(raycast.render(ctx, volume, VIEW)), raycast.render(ctx, volume, VIEW), 0)
  end)
end)
