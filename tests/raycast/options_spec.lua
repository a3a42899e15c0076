local cl = require "clengine"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()
local EVEN = { 1, 1, 1 }

local function lopsided(x, y, z)
  return math.max(scenes.ball(3)(x - 4, y - 1, z), scenes.ball(1)(x + 3, y + 3, z - 2))
end

describe("the camera", function()
  local VIEW = { size = { 31, 27 }, transfer = { { 60, 1, 0.5, 0, 0 }, { 140, 0.5, 1, 1, 0.4 } } }
  local function picture(changes)
    return raycast.render(
      ctx,
      scenes.sample("float", { 18, 14, 11 }, EVEN, lopsided),
      scenes.with(VIEW, changes)
    )
  end
  local function assert_alike(one, other, tolerance)
    scenes.assert_near(scenes.pixels(picture(one)), picture(other), tolerance)
  end

  it("orbits at the documented place", function()
    local azimuth, elevation = math.rad(70), math.rad(-25)
    local eye = {
      50 * math.cos(elevation) * math.sin(azimuth),
      50 * math.cos(elevation) * math.cos(azimuth),
      50 * math.sin(elevation),
    }
    assert_alike({ eye = eye }, { azimuth = 70, elevation = -25, distance = 50 }, 1)
  end)

  it("turns as the azimuth grows, wherever it was placed", function()
    assert_alike({ azimuth = 100, elevation = 0, distance = 50 }, { eye = { 0, 50, 0 }, turn = 100 }, 1)
  end)

  it("looks from the poles as from just beside them", function()
    for _, sign in ipairs { 1, -1 } do
      assert_alike({ elevation = 89.99 * sign }, { elevation = 90 * sign }, 1)
      assert_alike({ azimuth = 0, elevation = 89.99 * sign, distance = 50 }, { eye = { 0, 0, 50 * sign } }, 1)
    end
  end)

  it("by default comes as near as it can with nothing cut off over a turn", function()
    local volume = scenes.sample("float", { 18, 8, 11 }, EVEN, lopsided)
    volume.affine[3][1] = 0.3
    for _, changes in ipairs {
      { size = { 60, 170 } },
      { size = { 170, 60 }, elevation = -50 },
      { size = { 90, 90 }, from = "top" },
      { size = { 90, 90 }, fov = 60, projection = "parallel" },
      { size = { 90, 70 }, fov = 50, up = { 1, 0, 1 }, look_at = { 4, 2, -3 } },
    } do
      local renderer <close> = raycast.new(ctx, volume, scenes.with(changes, { transfer = scenes.fog(0.9) }))
      local distance, width, height = renderer:camera().distance, table.unpack(changes.size)
      local widest = 0
      for turn = 0, 350, 10 do
        -- A wider picture at the same scale shows what would be cut off.
        renderer:set { turn = turn, size = changes.size, fov = changes.fov or 30, distance = false }
        assert.near(distance, renderer:camera().distance, 1e-9)
        local fov = 2 * math.deg(math.atan(1.2 * math.tan(math.rad(renderer.options.fov) / 2)))
        local drawn =
          renderer:render { size = { width * 6 // 5, height * 6 // 5 }, fov = fov, distance = distance }
        local bytes = drawn.pixels:tostring()
        for first in bytes:gmatch "()[^\0\255]" do
          local column, row = (first - 1) // 4 % drawn.width, (first - 1) // 4 // drawn.width
          local across, down = math.abs(2 * column + 1 - drawn.width), math.abs(2 * row + 1 - drawn.height)
          widest = math.max(widest, across / width, down / height)
        end
      end
      assert.is_true(widest < 1 and widest > 0.92, widest)
    end
  end)

  it("gives one picture for all 48 orders and flips of the axes", function()
    local sizes, spacing = { 18, 10, 7 }, { 1, 1.5, 2 }
    local expected =
      scenes.pixels(raycast.render(ctx, scenes.sample("float", sizes, spacing, lopsided), VIEW))
    for _, order in ipairs { { 1, 2, 3 }, { 1, 3, 2 }, { 2, 1, 3 }, { 2, 3, 1 }, { 3, 1, 2 }, { 3, 2, 1 } } do
      for flips = 0, 7 do
        local dims, steps, affine = {}, {}, {}
        for stored, world in ipairs(order) do
          dims[stored], steps[stored] = sizes[world], spacing[world] * (1 - 2 * (flips >> stored - 1 & 1))
          affine[world] = { 0, 0, 0, -(dims[stored] - 1) / 2 * steps[stored] }
          affine[world][stored] = steps[stored]
        end
        local voxels = scenes.sample("float", dims, steps, function(...)
          local place = {}
          place[order[1]], place[order[2]], place[order[3]] = ...
          return lopsided(table.unpack(place))
        end).voxels
        local drawn = raycast.render(ctx, volumes.new { voxels = voxels, dims = dims, affine = affine }, VIEW)
        scenes.assert_near(expected, drawn, 1, table.concat(order) .. " flipped " .. flips)
      end
    end
  end)

  it("shows a hip implant on the patient's left at the picture's right", function()
    local path = support.data "volumes/demo/abdomen_ct_int16.nii.gz"
    if not path then return pending(support.NO_DATA) end
    local drawn = raycast.render(
      ctx,
      volumes.load(path),
      { size = { 64, 64 }, azimuth = 0, elevation = 0, distance = 1000, ranges = { { 2500, 4000 } } }
    )
    local pixel, lit = scenes.pixels(drawn), { 0, 0 }
    for index = 0, 64 * 64 - 1 do
      local half = index % 64 // 32 + 1
      lit[half] = lit[half] + (pixel(index % 64, index // 64) > 0 and 1 or 0)
    end
    assert.are.equal(0, lit[1])
    assert.is_true(lit[2] > 0)
  end)
end)

describe("what is shown", function()
  -- From the front, column c of 100 looks along the value 10 c + 5, through 10 mm.
  local function colours(options, slope)
    slope = slope or 1
    local ramp = scenes.sample("float", { 101, 11, 3 }, EVEN, function(x)
      return 10 * (50 - x) / slope
    end, slope)
    local view = {
      size = { 100, 1 },
      azimuth = 0,
      elevation = 0,
      projection = "parallel",
      distance = 50,
      shading = false,
    }
    view.fov = 2 * math.deg(math.atan(0.01))
    local pixel = scenes.pixels(raycast.render(ctx, ramp, scenes.with(view, options)))
    return function(value)
      return { pixel(value // 10, 0) }
    end
  end
  local BLACK, RED, BLUE = { 0, 0, 0 }, { 255, 0, 0 }, { 0, 0, 255 }

  it("is each range in its own colour, whatever the slope's sign", function()
    for _, slope in ipairs { 1, -3 } do
      local at = colours({ ranges = { { 600, 700, 0, 0, 1 }, { 200, 400, 1, 0, 0 } } }, slope)
      assert.are.same(
        { BLACK, RED, RED, BLACK, BLACK, BLUE, BLUE, BLACK },
        { at(195), at(205), at(395), at(405), at(595), at(605), at(695), at(705) }
      )
    end
  end)

  it("is the first range where two overlap", function()
    local at = colours { ranges = { { 400, 500, 0, 0, 1 }, { 200, 800, 1, 0, 0 } } }
    assert.are.same({ RED, BLUE, BLUE, RED, BLACK }, { at(395), at(405), at(495), at(505), at(805) })
  end)

  it("has a transfer function's opacity within a range", function()
    local at = colours { ranges = { { 200, 400 } }, transfer = { { 0, 0, 1, 0, 0 }, { 1000, 0, 1, 0, 0.2 } } }
    assert.are.same(BLACK, at(405))
    assert.near(255 * (1 - (1 - 0.2 * 0.305) ^ 10), at(305)[2], 1)
  end)

  it("includes a range's ends, so that one label can be picked", function()
    local labels = scenes.sample("uchar", { 4, 4, 4 }, EVEN, scenes.constant(7))
    local function middle(range)
      return {
        scenes.pixels(raycast.render(ctx, labels, { size = { 1, 1 }, shading = false, ranges = { range } }))(
          0,
          0
        ),
      }
    end
    assert.are.same(
      { RED, RED, RED, BLACK },
      { middle { 7, 7, 1, 0, 0 }, middle { 7, 9, 1, 0, 0 }, middle { 0, 7, 1, 0, 0 }, middle { 8, 9 } }
    )
  end)

  it("is the end knots' beyond them, and each side's at a step", function()
    local at = colours { transfer = { { 500, 1, 0, 0, 1 }, { 500, 0, 0, 1, 1 } } }
    assert.are.same({ RED, RED, BLUE, BLUE }, { at(5), at(495), at(505), at(995) })
  end)

  it("is nothing below a window and solid above it", function()
    local at = colours { window = { 500, 200 } }
    assert.are.same(BLACK, at(395))
    assert.is_true(at(405)[1] > 0 and at(405)[1] < at(455)[1])
    assert.are.same(at(605), at(995))
    assert.are.equal(255, at(605)[1])
  end)

  it("is by default the subject without its background, or bone in a CT scan", function()
    local function window_for(background, subject, core, core_radius)
      math.randomseed(1)
      local renderer <close> = raycast.new(
        ctx,
        scenes.sample("float", { 20, 20, 20 }, EVEN, function(x, y, z)
          local radius = math.sqrt(x * x + y * y + z * z)
          return (radius < (core_radius or 3) and core or radius < 8 and subject or background)
            + (subject - background) * (math.random() - 0.5) / 10
        end),
        { size = { 8, 8 } }
      )
      renderer:render()
      return renderer.window[1] - renderer.window[2] / 2, renderer.window[1] + renderer.window[2] / 2
    end
    local low, high = window_for(0.002, 0.01, 0.012)
    assert.is_true(low > 0.0025 and high < 0.0095)
    low, high = window_for(0, 100, 1e9, 1)
    assert.is_true(low > 10 and high < 90)
    low, high = window_for(-1000, 40, 1200)
    assert.is_true(low > 100 and high < 1000)
  end)
end)

describe("a renderer", function()
  local function volume()
    return scenes.sample("float", { 18, 14, 11 }, EVEN, lopsided)
  end

  it("draws after any change what a new one would", function()
    local options = { size = { 20, 20 } }
    local renderer <close> = raycast.new(ctx, volume(), options)
    for _, changes in ipairs {
      {},
      { window = { 90, 30 } },
      { shading = false },
      { step = 2 },
      { size = { 9, 31 } },
      { window = false },
      { shading = true },
      { preset = "translucent" },
      { colour_map = "hot" },
      { ranges = { { 40, 110 } } },
      { ranges = false, iso = 70 },
      { iso = 100 },
      { mode = "composite", colour_map = false, preset = false, transfer = scenes.SOLID },
      { transfer = scenes.fog(0.1) },
      { skipping = false, background = "white" },
    } do
      options = scenes.with(options, changes)
      scenes.assert_near(scenes.pixels(raycast.render(ctx, volume(), options)), renderer:render(changes), 0)
    end
  end)

  it("draws the same frame in bursts, and can give it up", function()
    local renderer <close> = raycast.new(ctx, volume(), { size = { 200, 130 } })
    local whole, asked = renderer:render(), 0
    local expected = scenes.pixels(whole)
    renderer:set { turn = 90 }
    assert.is_nil(renderer:render_while(function() end))
    renderer:set { turn = 0 }
    local picture = renderer:render_while(function()
      asked = asked + 1
      return true
    end)
    scenes.assert_near(expected, picture, 0)
    assert.are.same({ whole.samples, true }, { picture.samples, asked > 1 })
  end)

  it("works out no colours when only the camera or the picture changes", function()
    local palette = require "clengine.raycast.palette"
    local describe_palette, count = palette.describe, 0
    finally(function()
      palette.describe = describe_palette
    end)
    function palette.describe(...)
      count = count + 1
      return describe_palette(...)
    end
    local renderer <close> = raycast.new(ctx, volume(), { size = { 8, 8 } })
    renderer:render()
    count = 0
    for _, changes in ipairs { {}, { turn = 9 }, { from = "top", size = { 9, 9 } }, { ambient = 1 } } do
      renderer:render(changes)
    end
    assert.are.equal(0, count)
    renderer:render { step = 1.5 }
    assert.are.equal(1, count)
  end)

  it("has defaults of its own", function()
    raycast.options().size[1] = 0
    assert.are.same({ 1024, 1024 }, raycast.options().size)
  end)

  it("lets an orbit replace an eye, and a window a transfer function", function()
    local renderer <close> =
      raycast.new(ctx, volume(), { size = { 20, 20 }, eye = { 9, 40, 0 }, transfer = scenes.SOLID })
    local changes = { size = { 20, 20 }, azimuth = 90, window = { 90, 30 } }
    scenes.assert_near(scenes.pixels(raycast.render(ctx, volume(), changes)), renderer:render(changes), 0)
  end)

  it("keeps its options when a change is refused, and says what was wrong", function()
    local renderer <close> = raycast.new(ctx, volume(), { size = { 20, 20 } })
    local before = scenes.pixels(renderer:render())
    for _, case in ipairs {
      { { azimuth = 90, step = 0 }, "step: expected" },
      { { azimuht = 3 }, "did you mean 'azimuth'" },
      { { size = { 1e5, 1e5 } }, "at most 268435456" },
      { { fov = 0 / 0 }, "fov: expected" },
      { { up = { 0, 0, 0 } }, "up: expected a direction" },
      { { ranges = { { 5, 1 } } }, "ranges: expected", "{{5, 1}}" },
      { { cut = true }, "no clip box" },
      { { window = { 1, 1 }, transfer = scenes.SOLID }, "not both" },
    } do
      support.assert_raises(function()
        renderer:set(case[1])
      end, table.unpack(case, 2))
    end
    scenes.assert_near(before, renderer:render(), 0)
  end)

  it("releases every device object when it is closed", function()
    local scan = volume()
    collectgarbage()
    collectgarbage "stop"
    finally(function()
      collectgarbage "restart"
    end)
    local _, bytes_before = cl.open_objects()
    local renderer = raycast.new(ctx, scan, { size = { 1024, 1024 } })
    local picture = renderer:render()
    renderer:close()
    assert.is_true(picture.pixels.closed)
    -- Only the events of its launches wait for the collector.
    assert.is_true(select(2, cl.open_objects()) - bytes_before < 65536)
    for method, argument in pairs { render = {}, suits = "ct-bone", needs_build = false } do
      support.assert_raises(function()
        renderer[method](renderer, argument)
      end, method .. ": the renderer is closed")
    end
    support.assert_raises(renderer.render, "write ':' and not '.'")
  end)
end)
