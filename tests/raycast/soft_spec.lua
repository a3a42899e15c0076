-- Soft lighting, on shapes whose occlusion and shadows are known.
local cl = require "clengine"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"

local ctx = cl.context()

-- Solid where a signed distance is positive.
local function shape(distance)
  return scenes.sample("float", { 64, 64, 44 }, { 1, 1, 1 }, function(x, y, z)
    return 100 + 10 * math.max(-4, math.min(distance(x, y, z), 4))
  end)
end

-- From above, with a pixel for each mm: column 32 + x, row 32 - y.
local ABOVE = {
  transfer = scenes.SOLID,
  lighting = "soft",
  size = { 65, 65 },
  from = "top",
  projection = "parallel",
  distance = 32.5 / math.tan(math.rad(15)),
  step = 0.5,
}
local SKY_ALONE = scenes.with(ABOVE, { ambient = 0.5, diffuse = 0, specular = 0 })

local function floor(_, _, z)
  return -12 - z
end

local function ball_over_floor(x, y, z)
  return math.max(floor(x, y, z), 7 - math.sqrt(x * x + y * y + z * z))
end

describe("ambient occlusion", function()
  it("leaves a plane and a lone ball evenly lit, however the plane is tilted", function()
    for _, distance in ipairs {
      floor,
      function(x, y, z)
        return (0.2 * x - 0.13 * y - z) / 1.03
      end,
      function(x, y, z)
        return 18 - math.sqrt(x * x + y * y + z * z)
      end,
    } do
      scenes.assert_near(function(column, row)
        if (column - 32) ^ 2 + (row - 32) ^ 2 < 15 ^ 2 then return 204, 204, 204 end
      end, raycast.render(ctx, shape(distance), SKY_ALONE), 6)
    end
  end)

  it("darkens a trench's bed by the share of the sky that its walls hide", function()
    local last = 255
    for _, half_width in ipairs { 12, 6, 3 } do
      local trench = shape(function(x, _, z)
        return math.max(-8 - z, math.min(math.abs(x) - half_width, -z))
      end)
      local found = scenes.pixels(raycast.render(ctx, trench, SKY_ALONE))(32, 32)
      local seen = half_width / math.sqrt(half_width ^ 2 + 8 ^ 2)
      assert.near(seen, found / 204, 0.13)
      assert.is_true(found < last - 20)
      last = found
    end
  end)

  it("fades smoothly with the distance from a ball, alike on every side", function()
    local at = scenes.pixels(raycast.render(ctx, shape(ball_over_floor), SKY_ALONE))
    assert.is_true(at(41, 32) < at(56, 32) - 10)
    for radius = 9, 22 do
      assert.is_true(at(32 + radius + 1, 32) >= at(32 + radius, 32) - 1)
      for _, other in ipairs { (at(32 - radius, 32)), (at(32, 32 + radius)), (at(32, 32 - radius)) } do
        assert.near(at(32 + radius, 32), other, 9)
      end
    end
  end)
end)

describe("the key light", function()
  local volume = shape(ball_over_floor)

  it("casts a ball's shadow where geometry puts it, with a soft edge", function()
    local options = { light = { -1e4, 0, 8e3 }, ambient = 0, diffuse = 1, specular = 0 }
    local at = scenes.pixels(raycast.render(ctx, volume, scenes.with(ABOVE, options)))
    -- The shadow's centre is at x = 15, and it reaches 7 mm along y.
    local lit, dark = at(32 - 15, 32 + 22), at(32 + 15, 32)
    assert.is_true(dark < 0.6 * lit)
    assert.near(lit, at(32 + 15, 32 + 22), 12)
    local between = 0
    for row = 32, 32 + 22 do
      local level = at(32 + 15, row)
      between = between + (level > dark + 10 and level < lit - 10 and 1 or 0)
    end
    assert.is_true(between >= 3 and between <= 14)
  end)

  it("gives the same pixels on every run, at any tile size, and after other views", function()
    local options = { transfer = scenes.SOLID, lighting = "soft", size = { 150, 110 }, step = 0.5 }
    local expected = raycast.render(ctx, volume, options).pixels:tostring()
    local renderer <close> = raycast.new(ctx, volume, options)
    renderer:render { azimuth = 200 }
    local prepared = renderer.scene.cache.made + renderer.scene.scan.cache.made
    assert.is_true(expected == renderer:render({ azimuth = 30, tile = 1 }).pixels:tostring())
    assert.are.equal(prepared, renderer.scene.cache.made + renderer.scene.scan.cache.made)
  end)

  it("casts no shadow of what a plane has cut away", function()
    local cut = raycast.render(ctx, volume, scenes.with(ABOVE, { plane = { 0, 0, -9, 0, 0, 1 } }))
    assert.is_true(scenes.psnr(cut, raycast.render(ctx, shape(floor), ABOVE)) > 40)
  end)
end)
