-- Overlays and labels in 3-D, the cutting plane and the minimum.
local cl = require "clengine"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"

local ctx = cl.context()

local function distance(x, y, z, centre)
  return math.sqrt((x - centre[1]) ^ 2 + (y - centre[2]) ^ 2 + (z - centre[3]) ^ 2)
end

local ball = scenes.sample("float", { 48, 48, 48 }, { 1, 1, 1 }, scenes.ball(20))
-- From the front, with a pixel for each mm: column 24 - x, row 24 - z.
local FRONT = {
  size = { 49, 49 },
  from = "front",
  projection = "parallel",
  distance = 24.5 / math.tan(math.rad(15)),
  step = 0.5,
}
local FLAT =
  scenes.with(FRONT, { transfer = { { 100, 0.5, 0.5, 0.5, 0 }, { 100, 0.5, 0.5, 0.5, 1 } }, shading = false })

local function spots(list)
  return scenes.sample("float", { 33, 33, 33 }, { 1.5, 1.5, 1.5 }, function(x, y, z)
    for _, spot in ipairs(list) do
      if distance(x, y, z, spot) < 3 then return spot[4] end
    end
    return 0
  end)
end

describe("an overlay", function()
  local map = spots { { 9, 13.5, 0, 8 }, { -9, 13.5, 0, -8 }, { 0, -12, 9, 8 }, { 0, 13.5, -9, 1 } }
  local overlays = { { volume = map, range = { 2, 8 }, opacity = 1 } }

  it("shows both tails through a surface, but nothing deep or under its threshold", function()
    local at = scenes.pixels(raycast.render(ctx, ball, scenes.with(FLAT, { overlays = overlays })))
    local red, _, blue = at(24 - 9, 24)
    assert.is_true(red > 150 and blue < 70)
    red, _, blue = at(24 + 9, 24)
    assert.is_true(blue > 150 and red < 90)
    assert.are.same({ { 128, 128, 128 }, { 128, 128, 128 } }, { { at(24, 24 - 9) }, { at(24, 24 + 9) } })
  end)

  it("lies whole over a projection, in its map's exact colours, at any tile size", function()
    local renderer <close> =
      raycast.new(ctx, ball, scenes.with(FRONT, { overlays = overlays, mode = "maximum" }))
    local picture = renderer:render()
    local at, whole = scenes.pixels(picture), picture.pixels:tostring()
    assert.are.same({ { 255, 255, 64 }, { 96, 255, 255 } }, { { at(24, 24 - 9) }, { at(24 + 9, 24) } })
    assert.is_true(whole == renderer:render({ tile = 1 }).pixels:tostring())
  end)

  it("is cut with the scan, and on the cut shows only what lies there", function()
    local function at(y)
      local options = scenes.with(FLAT, { overlays = overlays, plane = { 0, y, 0, 0, 1, 0 } })
      return scenes.pixels(raycast.render(ctx, ball, options))
    end
    assert.are.same({ 128, 128, 128 }, { at(-6)(24 - 9, 24) })
    assert.are.same({ 128, 128, 128 }, { at(-6)(24, 24 - 9) })
    assert.is_true(select(3, at(-12)(24, 24 - 9)) < 70)
  end)

  it("takes NaN for zero, so that a lone voxel in it shows", function()
    local function drawn(filler)
      local lone = scenes.sample("float", { 9, 9, 9 }, { 3, 3, 3 }, function(x, y, z)
        return x == 0 and y == 12 and z == 0 and 8 or filler
      end)
      return raycast.render(
        ctx,
        ball,
        scenes.with(FLAT, { overlays = { { volume = lone, range = { 2, 8 } } } })
      )
    end
    local picture = drawn(0 / 0)
    assert.is_true(picture.pixels:tostring() == drawn(0).pixels:tostring())
    local red, _, blue = scenes.pixels(picture)(24, 24)
    assert.is_true(red > blue + 80)
  end)

  it("gets a warning if it misses the scan, or if nothing reaches its range", function()
    local far = spots { { 0, 0, 0, 5 } }
    far.affine[1][4] = 500
    local renderer <close> = raycast.new(ctx, ball, FLAT)
    renderer:render { overlays = { { volume = far, name = "far" }, { volume = map, range = { 9, 10 } } } }
    support.assert_contains(
      renderer.warnings[1],
      "overlay far misses the scan",
      "x 500 to 548",
      "x -23.5 to 23.5"
    )
    support.assert_contains(renderer.warnings[2], "overlay 2 shows nothing", "-8 to 8")
  end)
end)

describe("a cutting plane", function()
  it("leaves what a clip box leaves, and lights its face by its own normal", function()
    local lit = scenes.with(FRONT, { transfer = scenes.SOLID, from = false, azimuth = 40, specular = 0 })
    local by_box =
      raycast.render(ctx, ball, scenes.with(lit, { clip = { { -99, -99, -99 }, { 99, 4, 99 } } }))
    assert.is_true(
      scenes.psnr(by_box, raycast.render(ctx, ball, scenes.with(lit, { plane = { 7, 4, 1, 0, 3, 0 } }))) > 55
    )
    local slanted = { transfer = scenes.SOLID, specular = 0, plane = { 0, 0, 0, 3, 4, 0 } }
    assert.near(
      255 * (0.2 + 0.7 * 0.8),
      scenes.pixels(raycast.render(ctx, ball, scenes.with(FRONT, slanted)))(24, 24),
      1
    )
  end)

  it("and a clip box get a warning with the bounds if they miss the scan", function()
    local renderer <close> = raycast.new(ctx, ball, FLAT)
    renderer:render { clip = { 30, 0, 0, 40, 9, 9 }, cut = true, plane = { 0, 0, 99, 0, 0, 1 } }
    support.assert_contains(renderer.warnings[1], "clip box misses", "z -23.5 to 23.5 mm")
    support.assert_contains(renderer.warnings[2], "plane misses")
  end)
end)

describe("a minimum", function()
  it("is each ray's lowest value, for either sign of the slope", function()
    for _, slope in ipairs { 1, -1 } do
      local volume = scenes.sample("float", { 49, 9, 49 }, { 1, 1, 1 }, function(x, y)
        return slope * (math.abs(y) <= 1 and 100 + 5 * x or 250)
      end, slope)
      local picture =
        raycast.render(ctx, volume, scenes.with(FRONT, { mode = "minimum", window = { 127.5, 255 } }))
      scenes.assert_near(function(column, row)
        local level = math.max(0, 100 + 5 * (24 - column))
        if math.min(column, row) > 0 and math.max(column, row) < 48 then return level, level, level end
      end, picture, 1)
    end
  end)
end)

describe("labels", function()
  -- A core within a shell, and a ball beside them.
  local labels = scenes.sample("float", { 48, 48, 48 }, { 1, 1, 1 }, function(x, y, z)
    local radius = distance(x, y, z, { 8, 0, 0 })
    return radius < 5 and 2 or radius < 11 and 1 or distance(x, y, z, { -14, 0, 0 }) < 6 and 3 or 0
  end)
  local named = {
    names = { "Outer_Shell", "core", "ball", [9] = "absent" },
    colours = { { 1, 1, 0, 0 }, { 2, 0, 1, 0 }, { 3, 0, 0, 1 } },
  }
  local CLEAR = { { 0, 0, 0, 0, 0 }, { 1, 0, 0, 0, 0 } }
  local function open()
    local options =
      { transfer = CLEAR, shading = false, labels = labels, label_table = named, label_opacity = 1 }
    return raycast.new(ctx, ball, scenes.with(FRONT, options))
  end
  local function seen(renderer, options)
    local at = scenes.pixels(
      renderer:render(
        scenes.with({ show_labels = false, hide_labels = false, see_through_labels = false }, options)
      )
    )
    return { { at(24 - 8, 24) }, { at(24 + 14, 24) } }
  end

  it("are shown, hidden or see-through, by number or name", function()
    local renderer <close> = open()
    assert.are.same({ { 255, 0, 0 }, { 0, 0, 255 } }, seen(renderer, {}))
    assert.are.same({ { 0, 255, 0 }, { 0, 0, 255 } }, seen(renderer, { hide_labels = { "outer shell" } }))
    assert.are.same({ { 0, 255, 0 }, { 0, 0, 0 } }, seen(renderer, { show_labels = { "2", "absent" } }))
    assert.are.same(
      { { 46, 209, 0 }, { 0, 0, 0 } },
      seen(renderer, { show_labels = { "CORE" }, see_through_labels = { 1 } })
    )
  end)

  it("that do not exist are refused with the nearest", function()
    local renderer <close> = open()
    for word, advice in pairs { cor = "did you mean 'core'", [40] = "the nearest is 3" } do
      support.assert_raises(function()
        seen(renderer, { hide_labels = { word } })
      end, "hide_labels", advice)
    end
  end)

  it("are outlined and tinted on a slice, and named under a point", function()
    local renderer <close> = open()
    local picture = renderer:slice({ 0, 0, 0 }, { 0, 1, 0 }, { size = { 94, 94 }, slice_window = { 1e6, 1 } })
    local function at(x)
      return { scenes.pixels(picture)(math.floor((x - picture.origin[1]) / picture.right[1] + 0.5), 47) }
    end
    assert.are.same({ { 0, 77, 0 }, { 255, 0, 0 }, { 0, 0, 0 } }, { at(8), at(18.75), at(20) })
    local found = renderer:probe { 8.5, 0.5, 0.5 }
    assert.are.same({ 2, "core" }, { found.label, found.name })
    assert.near(scenes.ball(20)(8.5, 0.5, 0.5), found.value, 1e-3)
  end)

  it("that are picked are where three slices meet, though their common middle lies between them", function()
    local renderer <close> = open()
    renderer:set { show_labels = { "core", "ball" }, panels = { "ortho" } }
    assert.are.equal(2, renderer:probe(renderer:choices().at).label)
    renderer:render { show_labels = { "absent" } }
    support.assert_contains(renderer.warnings[1], "no label is left")
  end)

  it("from a coarse grid get smooth borders", function()
    local renderer <close> = open()
    local coarse = scenes.sample("float", { 12, 12, 12 }, { 4, 4, 4 }, function(x, _, z)
      return x + z > 1 and 1 or 0
    end)
    local options = { size = { 49, 49 }, labels = coarse }
    local at, widest = scenes.pixels(renderer:render(options)), 0
    for row = 12, 36 do
      local edge = 2
      while at(edge, row) > 0 do
        edge = edge + 1
      end
      widest = math.max(widest, math.abs((24 - edge + 0.5) + (24 - row) - 2))
    end
    assert.is_true(widest <= 1, widest)
  end)

  it("that touch get clearly different colours, whatever their numbers", function()
    local renderer <close> = open()
    local numbers = { 1, 14, 35, 56, 90, 145, 234 } -- Fibonacci numbers apart, so their own hues are alike
    local stripes = scenes.sample("float", { 49, 4, 49 }, { 1, 1, 1 }, function(x)
      return numbers[math.floor((24 - x) / 7) + 1]
    end)
    local at = scenes.pixels(
      renderer:render { size = { 49, 49 }, labels = stripes, label_table = false, see_through_labels = false }
    )
    for stripe = 0, 5 do
      local one, other = { at(7 * stripe + 3, 24) }, { at(7 * stripe + 10, 24) }
      assert.is_true(
        math.abs(one[1] - other[1]) + math.abs(one[2] - other[2]) + math.abs(one[3] - other[3]) > 100
      )
    end
  end)
end)
