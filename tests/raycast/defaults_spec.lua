-- The pictures that scans get where the options leave the choice to us.
local cl = require "clengine"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()
local SIZE = { size = { 96, 80 } }

local function blob(x, y, z, centre, width)
  return math.exp(-((x - centre[1]) ^ 2 + (y - centre[2]) ^ 2 + (z - centre[3]) ^ 2) / width ^ 2)
end

local function noisy(spacing, field)
  math.randomseed(7)
  return scenes.sample("float", { 40, 40, 40 }, { spacing, spacing, spacing }, function(x, y, z)
    return field(
      x / spacing,
      y / spacing,
      z / spacing,
      math.random(),
      math.sqrt(x * x + y * y + z * z) / spacing
    )
  end)
end

local function chosen(volume, options)
  local renderer <close> = raycast.new(ctx, volume, scenes.with(SIZE, options or {}))
  return renderer:choices()
end

-- The share of the picture's width or height that differs from its corner, and whether that reaches its edge.
local function span(picture)
  local at, low, high = scenes.pixels(picture), { math.huge, math.huge }, { -1, -1 }
  local corner = at(0, 0)
  for row = 0, picture.height - 1 do
    for column = 0, picture.width - 1 do
      local red, green, blue = at(column, row)
      if math.max(math.abs(red - corner), math.abs(green - corner), math.abs(blue - corner)) > 4 then
        low, high =
          { math.min(low[1], column), math.min(low[2], row) },
          { math.max(high[1], column), math.max(high[2], row) }
      end
    end
  end
  return math.max((high[1] - low[1] + 1) / picture.width, (high[2] - low[2] + 1) / picture.height),
    math.min(low[1], low[2]) == 0 or high[1] == picture.width - 1 or high[2] == picture.height - 1
end

local pet = noisy(4, function(x, y, z, random, radius)
  return (radius < 17 and 1 + random or 0.01 * random) + 300 * blob(x, y, z, { 3, 0, -6 }, 1.5)
end)
local statistic = noisy(2, function(x, y, z, random)
  return 9 * blob(x, y, z, { 8, 0, 0 }, 5) - 6 * blob(x, y, z, { -8, 0, 0 }, 5) + random - 0.5
end)
local head = noisy(4, function(_, _, _, random, radius)
  return radius < 16 and 40 + 5 * (16 - radius) + 30 * random or 10 * random
end)

describe("with no options", function()
  it("each kind of scan gets its field's picture, from its data alone", function()
    local kinds = {
      surface = head,
      signed = statistic,
      neutral = noisy(4, function(x, _, _, random, radius)
        return radius < 16 and math.abs(x) > 3 and 140 + 6 * random or 5 * random
      end),
      ["mr-vessels"] = noisy(1, function(x, y, z, random)
        return math.sqrt((x - 9 * math.sin(z / 4)) ^ 2 + y ^ 2) < 1.6 and 100 + 100 * random or 0
      end),
      atlas = noisy(2, function(x, _, _, _, radius)
        return radius < 16 and (x + 20) // 6 + 1 or 0
      end),
    }
    for preset, volume in pairs(kinds) do
      local choices = chosen(volume)
      assert.are.same({ preset, "soft", "composite" }, { choices.preset, choices.lighting, choices.mode })
    end
    for _, options in ipairs { {}, { mode = "maximum" } } do
      local choices = chosen(pet, options)
      assert.are.same(
        { "maximum", "inverted-grey", { 1, 1, 1 } },
        { choices.mode, choices.colour_map, choices.background }
      )
      local tissue = scenes.pixels(raycast.render(ctx, pet, scenes.with(SIZE, options)))(48, 20)
      assert.is_true(tissue > 100 and tissue < 250, tissue)
    end
  end)

  it("a map that is thresholded to one tail is a statistic, and a smooth shape is no body", function()
    for _, sign in ipairs { 1, -1 } do
      for _, filler in ipairs { 0, 0 / 0 } do
        local map = noisy(2, function(x, y, z, random)
          local value = 9 * blob(x, y, z, { 8, 0, 0 }, 7) + random
          return value > 3 and sign * value or filler
        end)
        assert.are.equal("signed", chosen(map).preset)
      end
    end
    local smooth = noisy(4, function(x, y, z)
      return 100 * blob(x, y, z, { 0, 0, 0 }, 15)
    end)
    assert.are.equal("neutral", chosen(smooth).preset)
  end)

  it("what is visible spans four fifths of the picture, and stays within it over a turn", function()
    local rod = noisy(1, function(x, y, z)
      return math.max(0, scenes.ball(1)(math.max(math.abs(x + 4) - 10, 0), y - 9, z + 8) - 40)
    end)
    local renderer <close> = raycast.new(ctx, rod, SIZE)
    for _, view in ipairs { {}, { from = "left" }, { from = "top" }, { projection = "parallel", azimuth = 70 } } do
      local share, is_cut = span(renderer:render(view))
      assert.is_true(share >= (view.from == "left" and 0.6 or 0.8) and not is_cut, share)
    end
    renderer:set { from = "front", projection = false, turn = 0 }
    local distance = renderer:camera().distance
    for turn = 0, 330, 30 do
      assert.is_false((select(2, span(renderer:render { turn = turn }))))
      assert.near(distance, renderer:camera().distance, 1e-9)
    end
  end)

  it("the choices, spelt out, give the same picture", function()
    for _, volume in ipairs { pet, statistic, head } do
      local choices = chosen(volume, { step = 0.5 })
      local expected = raycast.render(ctx, volume, scenes.with(SIZE, { step = 0.5 }))
      assert.is_true(expected.pixels:tostring() == raycast.render(ctx, volume, choices).pixels:tostring())
    end
  end)
end)

describe("what the user's options say keeps its meaning:", function()
  it("a look or a light gives Phong, and a distance the volume's centre", function()
    for _, options in ipairs { { preset = "surface" }, { window = { 50, 9 } }, { iso = 50 }, { ambient = 0.2 } } do
      assert.are.equal("phong", chosen(head, options).lighting)
    end
    local choices = chosen(pet, { distance = 500, window = { 5, 2 } })
    assert.are.same(
      { { 0, 0, 0 }, 30, "composite", { 0, 0, 0 } },
      { choices.look_at, choices.azimuth, choices.mode, choices.background }
    )
  end)
end)

describe("a picture", function()
  local function ball(spacing)
    return noisy(spacing, function(_, _, _, _, radius)
      return math.max(0, math.min(40 * (15 - radius), 200))
    end)
  end

  it("with our own looks does not depend on the unit; a user's knots get a warning", function()
    for _, options in ipairs { { preset = "translucent" }, { preset = "outline" }, { colour_map = "hot" } } do
      local expected = raycast.render(ctx, ball(1), scenes.with(SIZE, options))
      assert.is_true(span(expected) > 0.7)
      for _, spacing in ipairs { 0.00038, 0.035 } do
        assert.is_true(
          scenes.psnr(expected, raycast.render(ctx, ball(spacing), scenes.with(SIZE, options))) > 50
        )
      end
    end
    local renderer <close> =
      raycast.new(ctx, ball(0.00038), scenes.with(SIZE, { transfer = scenes.fog(0.1) }))
    renderer:render()
    support.assert_contains(renderer.warnings[1], "opacity is per mm")
  end)

  it("is not harmed by floats that stand for missing data", function()
    local expected = raycast.render(ctx, ball(1), SIZE)
    for filler, count in pairs { [-3.4028234e38] = 40 * 40 * 3, [1e20] = 1, [9.96921e36] = 200 } do
      local volume = ball(1)
      for index = 1, count do
        volume.voxels[index] = filler
      end
      assert.is_true(scenes.psnr(expected, raycast.render(ctx, volume, SIZE)) > 40, filler)
    end
  end)

  it("finds one such float at the end of a large volume", function()
    local dims = { 256, 256, 70 }
    local voxels = ("f"):pack(2):rep(256 * 256 * 35) .. ("f"):pack(9):rep(256 * 256 * 35 - 1)
    local function window(last)
      local volume = volumes.new { dims = dims, voxels = cl.array("float", voxels .. ("f"):pack(last)) }
      return chosen(volume, SIZE).window
    end
    assert.are.same(window(0 / 0), window(1e20))
  end)

  it("in a diverging map has zero in the middle, and shows both tails", function()
    local options = scenes.with(SIZE, { colour_map = "cool-warm", from = "back", distance = 160 })
    assert.are.equal(0, chosen(statistic, options).window[1])
    local at = scenes.pixels(raycast.render(ctx, statistic, options))
    local warm, cool = { at(48 + 15, 40) }, { at(48 - 15, 40) }
    assert.is_true(warm[1] > warm[3] + 15 and cool[3] > cool[1] + 15)
  end)

  it("of an average in a thin box is not burnt out", function()
    local options =
      scenes.with(SIZE, { mode = "average", clip = { -99, -0.5, -99, 99, 0.5, 99 }, from = "front" })
    local at = scenes.pixels(raycast.render(ctx, head, options))
    assert.is_true(at(48, 40) > 180 and at(48 + 14, 40) < 240 and at(48 + 14, 40) > 100)
  end)
end)

describe("the shared scans", function()
  for path, preset in pairs {
    ["engine.nii.gz"] = "neutral",
    ["mra_masked.nii.gz"] = "mr-vessels",
    ["t_map.nii.gz"] = "signed",
    ["pet.nii.gz"] = "inverted-grey",
    ["pet_whole_body"] = "inverted-grey",
    ["pet_ct.nii.gz"] = "ct-bone",
  } do
    it(path .. " gets " .. preset .. ", and fills the picture", function()
      local file = support.data("figures/" .. path)
      if not file then return pending(support.NO_DATA) end
      local renderer <close> = raycast.new(ctx, volumes.load(file), { size = { 200, 200 } })
      local choices = renderer:choices()
      assert.are.equal(preset, choices.mode == "maximum" and choices.colour_map or choices.preset)
      local share, is_cut = span(renderer:render())
      assert.is_true(share >= 0.8 and not is_cut, share)
    end)
  end
end)
