-- Slices and the overlays on them, against SciPy's resampling.
local cl = require "clengine"
local geometry = require "clengine.geometry"
local json = require "dkjson"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()

-- Noise on a grid that is turned about an axis, and mirrored if a spacing is negative.
local function noise(seed, dims, spacing, axis, angle, low, high)
  math.randomseed(seed)
  local values, columns, middle = {}, {}, {}
  for index = 1, dims[1] * dims[2] * dims[3] do
    values[index] = low + (high - low) * math.random()
  end
  for position, along in ipairs { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } do
    columns[position] = geometry.rotate(geometry.scale(along, spacing[position]), geometry.unit(axis), angle)
    middle[position] = (dims[position] - 1) / 2
  end
  local affine = geometry.transpose(columns)
  for row, offset in ipairs(geometry.transform(affine, middle)) do
    affine[row][4] = row - offset
  end
  return volumes.new { voxels = cl.array("float", values), dims = dims, affine = affine }
end

local function resampled(volume, panel)
  local request =
    { values = volume.voxels:totable(), dims = volume.dims, affine = volume.affine, panel = panel }
  local result = support.run(
    { "/usr/bin/python3", support.root .. "/tests/raycast/resample.py" },
    { input = json.encode(request) }
  )
  assert.are.equal(0, result.status, result.errors)
  local values = json.decode(result.output)
  return function(column, row)
    local x, y = column - panel.box[1], row - panel.box[2]
    if x < 0 or y < 0 or x >= panel.box[3] or y >= panel.box[4] then return nil end
    return values[y * panel.box[3] + x + 1]
  end
end

local scan = noise(1, { 11, 9, 8 }, { -2, 2.5, 3 }, { 1, 2, 3 }, 0.5, 0, 100)
local PLAIN =
  { size = { 120, 100 }, annotation = false, window = { 50, 80 }, plane = { 1, 2, 3, 1, -2, 2.5 } }

describe("a slice", function()
  it("has SciPy's values, across each axis and oblique, on a turned and mirrored grid", function()
    local picture =
      raycast.render(ctx, scan, scenes.with(PLAIN, { panels = { "x=2", "y=-1.5", "z=3", "plane" } }))
    for position, panel in ipairs(picture.panels) do
      local value_at = resampled(scan, panel)
      local lit = scenes.assert_near(function(column, row)
        local value = value_at(column, row)
        if value == nil then return end
        local grey = value and 255 * math.max(0, math.min((value - 10) / 80, 1)) or 0
        return grey, grey, grey
      end, picture, 1.1, panel.name)
      assert.is_true(lit > 500)
      local normal = ({ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, { 1, -2, 2.5 } })[position]
      local point = position < 4 and { 2, -1.5, 3 } or { 1, 2, 3 }
      for _, within in ipairs { geometry.advance(panel.origin, point, -1), panel.right, panel.down } do
        assert.near(0, geometry.dot(within, normal), 1e-9)
      end
    end
  end)

  it(
    "has the patient's left on its left, or for a radiologist on its right; and the front or the top up",
    function()
      local renderer <close> = raycast.new(ctx, scan, { size = { 20, 20 } })
      for _, case in ipairs {
        { { 0, 0, 1 }, false, { 1, 0, 0 }, { 0, -1, 0 } },
        { { 0, 0, -1 }, true, { -1, 0, 0 }, { 0, -1, 0 } },
        { { 0, 1, 0 }, false, { 1, 0, 0 }, { 0, 0, -1 } },
        { { 1, 0, 0 }, false, { 0, 1, 0 }, { 0, 0, -1 } },
      } do
        local picture = renderer:slice({ 1, 2, 3 }, case[1], { radiological = case[2] })
        assert.near(1, geometry.dot(geometry.unit(picture.right), case[3]), 1e-9)
        assert.near(1, geometry.dot(geometry.unit(picture.down), case[4]), 1e-9)
      end
    end
  )

  it("shows an overlay's two tails at SciPy's values, and nothing under its threshold", function()
    local map = noise(2, { 6, 7, 5 }, { 4, -3, 5 }, { -1, 0, 1 }, 1.1, -10, 10)
    local overlays = { { volume = map, range = { 2, 8 }, map = "cool-warm", opacity = 1 } }
    local options = scenes.with(PLAIN, { panels = { "plane" }, window = { 1e6, 1 }, overlays = overlays })
    local picture = raycast.render(ctx, scan, options)
    local value_at, signs = resampled(map, picture.panels[1]), {}
    local STOPS = { { 59, 76, 192 }, { 141, 176, 254 }, { 221, 221, 221 }, { 244, 154, 123 }, { 180, 4, 38 } }
    scenes.assert_near(function(column, row)
      local value = value_at(column, row)
      value = value ~= nil and (value or 0)
      if not value or math.abs(math.abs(value) - 2) < 0.01 then return end
      if math.abs(value) < 2 then return 0, 0, 0 end
      local place = 3 + 2 * math.max(-1, math.min(value / 8, 0.99999))
      local low, high = STOPS[math.floor(place)], STOPS[math.floor(place) + 1]
      local is_positive = value > 0
      signs[is_positive] = true
      return table.unpack(geometry.advance(low, geometry.advance(high, low, -1), place % 1))
    end, picture, 1.5)
    assert.are.same({ [true] = true, [false] = true }, signs)
  end)

  it(
    "is cubic on request: exact for a parabola between thick slices, and with no ringing at a step",
    function()
      local function drawn(field, sampling)
        local volume = scenes.sample("float", { 4, 4, 9 }, { 1, 1, 5 }, function(_, _, z)
          return field(z)
        end)
        local renderer <close> =
          raycast.new(ctx, volume, { size = { 8, 100 }, window = { 127.5, 255 }, sampling = sampling })
        local picture, worst, least, most = renderer:slice({ 0, 0, 0 }, { 0, 1, 0 }), 0, 255, 0
        for row = 13, 86 do
          local found = scenes.pixels(picture)(4, row)
          worst = math.max(worst, math.abs(found - field(picture.origin[3] + row * picture.down[3])))
          least, most = math.min(least, found), math.max(most, found)
        end
        return worst, least, most
      end
      local function parabola(z)
        return 0.6 * z * z
      end
      assert.is_true(drawn(parabola, "cubic") < 0.8 and drawn(parabola, "trilinear") > 3)
      local _, least, most = drawn(function(z)
        return z > 0 and 200 or 50
      end, "cubic")
      assert.are.same({ 50, 200 }, { least, most })
    end
  )

  it("meets the others at the overlay's peak within the scan, or else at the subject's centre", function()
    local ball = scenes.sample("float", { 30, 30, 30 }, { 1, 1, 1 }, function(x, y, z)
      return scenes.ball(1)(x - 2, y + 3, z - 1)
    end)
    local map = scenes.sample("float", { 31, 11, 11 }, { 2, 2, 2 }, function(x, y, z)
      return x == 28 and 50 or x == -6 and y == 4 and z == 2 and -9 or x == 6 and 7 or 0
    end)
    local renderer <close> = raycast.new(ctx, ball, { panels = { "ortho" } })
    assert.is_true(geometry.length(geometry.advance(renderer:choices().at, { 2, -3, 1 }, -1)) < 0.01)
    renderer:set { overlays = { { volume = map, range = { 1, 10 } } } }
    assert.are.same({ -6, 4, 2 }, renderer:choices().at)
    assert.are.same({ -9 }, renderer:probe({ -6, 4, 2 }).overlays)
    local page <close> = renderer:figure { panels = { "ortho", "mosaic" } }
    assert.are.same({ 15, "x=-6", "z=2" }, { #page.panels, page.panels[1].name, page.panels[3].name })
  end)

  it("outside the scan is refused with the bounds, and a wrong panel or map with the nearest", function()
    local cube = scenes.sample("float", { 5, 5, 5 }, { 1, 1, 2 }, scenes.ball(1))
    for _, case in ipairs {
      { { panels = { "z=4.1" } }, "z=4.1 lies outside", "z -4 to 4 mm" },
      { { panels = { "orhto" } }, "did you mean 'ortho'" },
      { { panels = { "plane" } }, "no plane to show" },
      { { colour_map = "virids" }, "did you mean 'viridis'" },
      { { overlays = { { volume = cube, map = "wram" } } }, "did you mean 'warm'" },
      { { overlays = { cube, cube, cube, cube, cube } }, "up to 4 overlays" },
      { { overlays = { { volume = cube, range = { 5, 2 } } } }, "the lower first" },
    } do
      support.assert_raises(function()
        raycast.render(ctx, cube, case[1])
      end, table.unpack(case, 2))
    end
    assert.is_true(
      scenes.pixels(
        raycast.render(
          ctx,
          cube,
          { panels = { "z=4" }, size = { 9, 9 }, annotation = false, window = { 0, 1 } }
        )
      )(4, 4) == 255
    )
  end)
end)
