local cl = require "clengine"
local presets = require "clengine.raycast.presets"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"

local ctx = cl.context()
local EVEN = { 1, 1, 1 }

-- Shells around a core, with a little texture.
local function body(outside, shell, core, modality)
  local volume = scenes.sample("float", { 24, 24, 24 }, EVEN, function(x, y, z)
    local radius = math.sqrt(x * x + y * y + z * z)
    return (radius < 4 and core or radius < 10 and shell or outside) + x / 4
  end)
  volume.modality = modality
  return volume
end

local function bytes(picture, column, row)
  return table.unpack(picture.pixels[row * picture.width + column + 1])
end

describe("presets", function()
  local function chosen(volume, options)
    local renderer <close> = raycast.new(ctx, volume, scenes.with({ size = { 8, 8 } }, options or {}))
    renderer:render()
    return renderer.preset, renderer.window
  end

  it("are chosen from the modality, or else from the histogram", function()
    assert.are.equal("ct-bone", (chosen(body(-1000, 40, 900))))
    assert.are.equal("ct-bone", (chosen(body(-100, 40, 900, "CT"))))
    assert.are.equal("neutral", (chosen(body(-100, 40, 900))))
    assert.are.equal("surface", (chosen(body(-1000, 40, 900, "MR"))))
    assert.are.equal("surface", (chosen(body(5, 400, 900, "CT"))))
    assert.are.equal("translucent", (chosen(body(5, 400, 900), { colour_map = "hot" })))
    assert.is_nil((chosen(body(5, 400, 900), { transfer = scenes.SOLID })))
  end)

  it("show the skin of a CT scan with no bone, and not the edge of its padding", function()
    local volume = scenes.sample("float", { 24, 24, 24 }, EVEN, function(x, y, z)
      return x * x + y * y > 130 and -3024 or x * x + y * y + z * z < 64 and 40 or -1000
    end)
    local preset, window = chosen(volume)
    assert.are.equal("surface", preset)
    assert.is_true(window[1] - window[2] / 2 > -900 and window[1] + window[2] / 2 < -100)
  end)

  it("look past a fill value, unless it is the only background", function()
    local function filled(fill, outside)
      return scenes.sample("float", { 24, 24, 24 }, EVEN, function(x, y, z)
        return x > 9 and fill or x * x + y * y + z * z < 64 and 200 + x or outside or fill
      end)
    end
    for _, fill in ipairs { -2000, -9999, -32768, -2 ^ 31 } do
      local _, window = chosen(filled(fill, 3))
      assert.is_true(window[1] - window[2] / 2 > 3 and window[1] + window[2] / 2 < 190, fill)
    end
    local _, window = chosen(filled(-9999))
    assert.is_true(window[1] + window[2] / 2 < 190)
  end)

  it("for CT show the tissue that they name, and not the others", function()
    local renderer <close> = raycast.new(ctx, body(0, 0, 0), { size = { 9, 9 } })
    assert.is_false(renderer:suits "ct-lung")
    local AIR, LUNG, FAT, MUSCLE, CONTRAST, BONE = -1000, -700, -100, 50, 200, 800
    for preset, shown in pairs {
      ["ct-bone"] = { [CONTRAST] = true, [BONE] = true },
      ["ct-vessels"] = { [CONTRAST] = true, [BONE] = true },
      ["ct-soft-tissue"] = { [MUSCLE] = true, [CONTRAST] = true, [BONE] = true },
      ["ct-lung"] = { [LUNG] = true },
    } do
      for _, value in ipairs { AIR, LUNG, FAT, MUSCLE, CONTRAST, BONE } do
        local volume = scenes.sample("float", { 2, 2, 2 }, { 30, 30, 30 }, scenes.constant(value))
        local picture = raycast.render(ctx, volume, { size = { 9, 9 }, preset = preset, step = 0.1 })
        assert.are.equal(shown[value] or false, bytes(picture, 4, 4) > 40, preset .. " at " .. value)
      end
    end
  end)

  it("without a fixed scale give one picture in any units", function()
    local function field(x, y, z)
      return scenes.ball(1)(x, y, z) ^ 2 / 100
    end
    local plain = raycast.new(ctx, scenes.sample("float", { 24, 24, 24 }, EVEN, field), { size = { 24, 24 } })
    local scaled =
      raycast.new(ctx, scenes.sample("float", { 24, 24, 24 }, EVEN, field, 1e-3, 7), { size = { 24, 24 } })
    for _, preset in ipairs(presets.NAMES) do
      if plain:suits(preset) then
        scenes.assert_near(
          scenes.pixels(plain:render { preset = preset }),
          scaled:render { preset = preset },
          2,
          preset
        )
      end
    end
  end)

  it("stretch with a window", function()
    local options = { size = { 24, 24 }, preset = "ct-vessels" }
    local doubled = body(-1000, 130, 900)
    doubled.slope, doubled.intercept = 2, 50
    local expected = scenes.pixels(raycast.render(ctx, body(-1000, 130, 900), options))
    scenes.assert_near(
      expected,
      raycast.render(ctx, doubled, scenes.with(options, { window = { 650, 800 } })),
      1
    )
  end)

  it("change, like windows and isosurfaces, with no build and no upload", function()
    local volume = body(-1000, 40, 900)
    local renderer <close> = raycast.new(ctx, volume, { size = { 8, 8 } })
    renderer:render()
    volume.voxels:close()
    local build = cl.methods.context.program_file
    finally(function()
      cl.methods.context.program_file = build
    end)
    cl.methods.context.program_file = error
    for _, preset in ipairs(presets.NAMES) do
      if preset ~= "atlas" then renderer:render { preset = preset } end
    end
    assert.is_true(renderer:render({ window = { 0, 100 }, colour_map = "magma", iso = 500 }).samples > 0)
  end)
end)

describe("named views", function()
  it("look from that side of the patient", function()
    local renderer <close> = raycast.new(ctx, body(0, 0, 0))
    for side, axes in pairs {
      front = { { 0, -1, 0 }, { 0, 0, -1 } },
      posterior = { { 0, 1, 0 }, { 0, 0, -1 } },
      left = { { 1, 0, 0 }, { 0, 0, -1 } },
      right = { { -1, 0, 0 }, { 0, 0, -1 } },
      top = { { 0, 0, -1 }, { 0, -1, 0 } },
      inferior = { { 0, 0, 1 }, { 0, -1, 0 } },
    } do
      renderer:set { eye = { 1, 2, 3 } }
      renderer:set { from = side }
      local view = renderer:camera()
      for axis = 1, 3 do
        assert.near(axes[1][axis], view.forward[axis], 1e-9)
        assert.near(axes[2][axis], view.down[axis], 1e-9)
      end
    end
  end)
end)

describe("the finish", function()
  local SLAB = {
    size = { 15, 15 },
    from = "front",
    projection = "parallel",
    transfer = { { 0, 1, 0.5, 0, 0.05 }, { 1, 1, 0.5, 0, 0.05 } },
    ambient = 1,
    diffuse = 0,
  }
  local OPACITY = 1 - 0.95 ^ 10
  local function slab(changes)
    local volume = scenes.sample("float", { 11, 11, 11 }, EVEN, scenes.constant(1))
    return raycast.render(ctx, volume, scenes.with(SLAB, changes))
  end
  local function assert_bytes(wanted, ...)
    for channel, level in ipairs { ... } do
      assert.near(255 * wanted[channel], level, 2)
    end
  end

  it("puts a colour behind the volume", function()
    for _, background in ipairs { { 0, 0.2, 1 }, "#0033ff" } do
      local picture = slab { background = background }
      assert_bytes({ 0, 0.2, 1, 1 }, bytes(picture, 0, 0))
      assert_bytes({ OPACITY, 0.5 * OPACITY + 0.2 * (1 - OPACITY), 1 - OPACITY, 1 }, bytes(picture, 7, 7))
    end
    assert_bytes({ 0, 0, 0, 1 }, bytes(slab {}, 0, 0))
  end)

  it("or nothing, with colours that are not multiplied by their alpha", function()
    local picture = slab { background = "transparent" }
    assert_bytes({ 0, 0, 0, 0 }, bytes(picture, 0, 0))
    assert_bytes({ 1, 0.5, 0, OPACITY }, bytes(picture, 7, 7))
    support.assert_raises(function()
      raycast.save(picture, support.folder() .. "/out.jpg")
    end, "JPEG has no transparency")
  end)

  it("supersamples as a larger picture would be averaged", function()
    local large = scenes.pixels(slab { size = { 51, 39 }, from = "top", turn = 20 })
    scenes.assert_near(function(column, row)
      local sum = 0
      for ray = 0, 8 do
        sum = sum + large(3 * column + ray % 3, 3 * row + ray // 3)
      end
      return sum / 9
    end, slab { size = { 17, 13 }, from = "top", turn = 20, supersample = 3 }, 0.51)
  end)

  it("marks the patient's axes with letters that follow the camera", function()
    -- Of R and L, only R has a bar at its top; so its ink lies higher.
    local function red_ink(from, first_column)
      local picture = slab { size = { 600, 600 }, from = from, marker = true, transfer = scenes.fog(0) }
      local above = 0
      for pixel = 0, 14 * 8 - 1 do
        local red, green = bytes(picture, first_column + pixel % 14, 541 + pixel // 14)
        above = above + (red > 150 and green < 130 and 1 or 0)
      end
      return above
    end
    assert.is_true(red_ink("front", 5) > 1.5 * red_ink("front", 81))
    assert.is_true(red_ink("back", 81) > 1.5 * red_ink("back", 5))
    assert.are.equal(0, red_ink("left", 5))
  end)
end)

describe("the options for showing", function()
  for _, case in ipairs {
    { { preset = "bone" }, "ct-bone" },
    { { mode = "mip" }, "composite, maximum, average, isosurface or minimum" },
    { { colour_map = "jet" }, "viridis" },
    { { from = "side" }, "front, back" },
    { { from = "left", azimuth = 3 }, "leave out azimuth" },
    { { background = { 255, 255, 255 } }, "from 0 to 1" },
    { { supersample = 4, size = { 16384, 16384 } }, "65536x65536 rays" },
    { { preset = "surface", transfer = scenes.SOLID }, "not both" },
    { { label_colours = { { 0, 1, 1, 1 } } }, "a label from 1 to 2047" },
    { { labels = {} }, "a volume" },
  } do
    it("refuse with: " .. case[2], function()
      support.assert_raises(function()
        raycast.options(case[1])
      end, case[2])
    end)
  end
end)
