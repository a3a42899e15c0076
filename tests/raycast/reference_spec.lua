local cl = require "clengine"
local raycast = require "clengine.raycast"
local reference = require "support.reference_marcher"
local scenes = require "support.scenes"
local support = require "support"

local ctx = cl.context()

-- Stored value = (value - intercept) / slope, so each type uses its range, its sign and its rescaling.
local RESCALING = {
  uchar = { 1, 0 },
  char = { 1, 128 },
  short = { -1 / 200, 130 },
  ushort = { 1 / 250, 0 },
  float = { 1e6, -40 },
}
local TYPES = { "uchar", "short", "float", "char", "ushort" }

-- No symmetry, and no point without a gradient.
local function make_volume(voxel_type)
  local slope, intercept = table.unpack(RESCALING[voxel_type])
  return scenes.sample(voxel_type, { 19, 11, 7 }, { 1, 1.5, 2.25 }, function(x, y, z)
    return (125 + 7 * x + 25 * math.sin(0.3 * y + 1) + 25 * math.cos(0.25 * z + 0.1 * x) - intercept) / slope
  end, slope, intercept)
end

local VIEW = {
  size = { 21, 15 },
  eye = { 25, 34, 17 },
  look_at = { 1, 0, -1 },
  up = { 0.2, 0, 1 },
  step = 0.25,
  transfer = {
    { 70, 1, 0.2, 0, 0 },
    { 110, 0.9, 0.8, 0.1, 0.12 },
    { 150, 0.1, 0.6, 1, 0.02 },
    { 220, 1, 1, 1, 0.3 },
  },
}

-- The lit side changes abruptly where a surface is seen edge on, so this needs a finer step.
local PLACED = {
  shading = true,
  step = 0.04,
  light = { -20, 25, 30 },
  attenuation = { 0.5, 0.005, 0.0002 },
  ambient = 0.1,
  diffuse = 0.8,
  specular = 0.6,
  exponent = 7.5,
}
local CASES = {
  { "unshaded", { shading = false, projection = "parallel" } },
  { "shaded", { shading = true } },
  { "with a placed light", PLACED },
  { "nearest", { shading = false, sampling = "nearest", step = 0.05 } },
}

describe("the ray caster agrees with a reference marcher", function()
  for case_index, case in ipairs(CASES) do
    for width_index, width in ipairs(support.widths) do
      for type_index, voxel_type in ipairs(TYPES) do
        local is_sampled = (case_index + width_index) % #TYPES + 1 == type_index
        if support.full or is_sampled then
          it(("%s, %s, width %d"):format(case[1], voxel_type, width), function()
            local volume, options = make_volume(voxel_type), scenes.with(VIEW, case[2])
            local picture = raycast.render(ctx, volume, scenes.with(options, { width = width }))
            assert.is_true(scenes.assert_near(reference.renderer(volume, options), picture, 2) > 100)
          end)
        end
      end
    end
  end
end)

describe("at each width", function()
  -- Specks of every size in empty space, where a leap that is too long shows at once.
  local function specks()
    math.randomseed(7)
    local volume = scenes.sample("uchar", { 67, 45, 38 }, { 1, 1.3, 0.8 }, function(x, y, z)
      return math.random() < 0.0008 and math.random(255) or math.min(scenes.ball(3)(x - 12, y, z + 4), 200)
    end)
    return volume
  end
  local BANDS = {
    { 40, 1, 0, 0, 0 },
    { 60, 1, 1, 0, 0.5 },
    { 80, 1, 0, 0, 0 },
    { 150, 0, 0, 1, 0 },
    { 150, 0, 1, 1, 0.7 },
  }

  for _, width in ipairs(support.widths) do
    it("skipping changes no pixel and saves samples, at width " .. width, function()
      local renderer <close> = raycast.new(ctx, specks(), { width = width, shading = false })
      for round = 1, 12 do
        local side = ({ 9, 40, 120 })[round % 3 + 1]
        renderer:set {
          size = { side + 3, side },
          shading = round % 3 ~= 0,
          azimuth = math.random(0, 7) * 45 + (round % 2) * math.random(44),
          elevation = round % 2 * math.random(-90, 90),
          distance = round % 4 == 0 and 25 or false,
          projection = round % 5 == 0 and "parallel" or "perspective",
          step = ({ 0.3, 1, 1.9, 0.7 })[round % 4 + 1],
          transfer = round > 6 and BANDS or { { 20, 1, 1, 1, 0 }, { 120, 1, 0.5, 0.2, 0.6 } },
        }
        local thorough = renderer:render { skipping = false }
        local expected = scenes.pixels(thorough)
        local picture = renderer:render { skipping = true }
        scenes.assert_near(expected, picture, 1, "round " .. round)
        assert.is_true(picture.samples < thorough.samples or side == 9)
      end
    end)

    it("the tile size changes no pixel and no count, at width " .. width, function()
      local renderer <close> = raycast.new(
        ctx,
        specks(),
        { width = width, shading = false, size = { 101, 67 }, window = { 60, 80 } }
      )
      local whole = renderer:render { tile = 4096 }
      local expected = scenes.pixels(whole)
      for _, tile in ipairs { 1, 7, 16, 33, 100 } do
        renderer:render { turn = 90 }
        local picture = renderer:render { tile = tile, turn = 0 }
        scenes.assert_near(expected, picture, 0, "tile " .. tile)
        assert.are.equal(whole.samples, picture.samples)
      end
    end)
  end
end)
