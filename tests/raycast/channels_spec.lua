-- Scans of several channels, and those that are no patient.
local cl = require "clengine"
local json = require "dkjson"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"

local ctx = cl.context()

local function stack(fields, described, is_rgb)
  local channels = {}
  for number, field in ipairs(fields) do
    channels[number] = scenes.sample("float", { 21, 21, 9 }, { 1e-3, 1e-3, 2e-3 }, function(x, y, z)
      return field(1000 * x, 1000 * y, 1000 * z)
    end)
    channels[number].channel, channels[number].unit = described[number] or {}, "µm"
  end
  channels[1].channels, channels[1].is_rgb = channels, is_rgb
  return channels[1]
end

local function disc(centre_x, centre_z, value)
  return function(x, y, z)
    return (x - centre_x) ^ 2 + y ^ 2 < 30 and math.abs(z - centre_z) < 2.5 and value or 0
  end
end

-- A pixel for each µm: column 10 + x, row 10 + y.
local VIEW = {
  size = { 21, 21 },
  projection = "parallel",
  azimuth = 180,
  elevation = -90,
  distance = 0.0105 / math.tan(math.rad(15)),
}
local FILE = { { colour = { 1, 0, 0 }, range = { 0, 100 } }, { colour = { 0, 1, 1 }, range = { 0, 2000 } } }
local two = stack({ disc(-3, 0, 80), disc(3, 0, 800) }, FILE)

local function across(picture)
  local at = scenes.pixels(picture)
  return { { at(4, 10) }, { at(10, 10) }, { at(16, 10) } }
end

describe("channels", function()
  local EXPECTED = { { 204, 0, 0 }, { 204, 102, 102 }, { 0, 102, 102 } }

  it("add up in their file's colours and windows, in a projection and on a slice", function()
    local renderer <close> = raycast.new(ctx, two, VIEW)
    assert.are.same(EXPECTED, across(renderer:render()))
    assert.are.same(EXPECTED, across(renderer:render { tile = 1 }))
    assert.are.same(EXPECTED, across(renderer:slice({ 0, 0, 0 }, { 0, 0, 1 })))
    assert.are.same({ 80, 0 }, renderer:probe({ -0.006, 0, 0 }).channels)
    assert.are.same(EXPECTED, across(raycast.render(ctx, two, renderer:choices())))
  end)

  it("take the user's colours and windows, and else distinct ones of their own", function()
    local options = { channel_colours = { { 0, 0, 1 } }, channel_windows = { { 200, 400 }, { 400, 800 } } }
    local found = across(raycast.render(ctx, two, scenes.with(VIEW, options)))
    assert.are.same({ { 0, 0, 51 }, { 0, 255, 255 }, { 0, 255, 255 } }, found)
    found = across(raycast.render(ctx, stack({ disc(-3, 0, 80), disc(3, 0, 800) }, {}), VIEW))
    assert.is_true(found[1][2] > 250 and found[1][1] == 0 and found[3][1] > 250 and found[3][2] == 0)
  end)

  it("show sparse spots, and not the noise around them", function()
    math.randomseed(3)
    local function spotted(x, y, z)
      return math.abs(x) + math.abs(y) + math.abs(z) < 0.1 and 3000
        or 100 + 20 * (math.random() - math.random())
    end
    local found = across(raycast.render(ctx, stack({ spotted, disc(0, 0, 0) }, {}), VIEW))
    assert.is_true(found[1][2] < 15 and found[2][2] > 200)
  end)

  it("take a mask with no spacing on their own grid", function()
    local mask = scenes.sample("float", { 21, 21, 9 }, { 1, 1, 1 }, function(x)
      return x > 4.5 and 7 or 0
    end)
    mask.unit = "px"
    local renderer <close> = raycast.new(ctx, two, { labels = mask })
    assert.are.equal(7, renderer:probe({ 0.005, 0, 0 }).label)
    assert.is_nil(renderer:probe({ 0.004, 0, 0 }).label)
  end)

  it("are each a surface in their colour with a preset", function()
    local found = across(raycast.render(ctx, two, scenes.with(VIEW, { preset = "surface", shading = false })))
    assert.is_true(found[1][1] > 240 and found[1][2] == 0 and found[3][1] == 0 and found[3][3] > 240)
  end)

  it("that are red, green and blue hide what is behind them", function()
    local function colour(front, behind)
      return function(x, y, z)
        return math.max(disc(-3, -4, front)(x, y, z), disc(3, 4, behind)(x, y, z))
      end
    end
    local volume = stack({ colour(200, 0), colour(100, 50), colour(0, 200) }, {}, true)
    local own <close> = cl.context() -- which keeps the program that finds the brightest
    local found = across(raycast.render(own, volume, scenes.with(VIEW, { iso = 190, shading = false })))
    for position, expected in ipairs { { 255, 128, 0 }, { 255, 128, 0 }, { 0, 64, 255 } } do
      for channel, level in ipairs(expected) do
        assert.near(level, found[position][channel], 6)
      end
    end
  end)
end)

describe("a specimen", function()
  it("has no letters, its sizes in its unit, and its first row at the top", function()
    local renderer <close> = raycast.new(ctx, two)
    local page <close> = renderer:figure { panels = { "z=2um" }, size = { 300, 300 } }
    local path = support.folder() .. "/slice.pdf"
    page:save(path)
    local words = support.run({ "pdftotext", path, "-" }).output
    support.assert_contains(words, "z = 2 µm", "5 µm", "channel 2")
    assert.is_nil(words:find "%f[%a][LR]%f[%A]")
    assert.is_true(page.panels[1].down[2] > 0 and page.panels[1].right[1] > 0)
  end)

  it("is described by channel, and drawn alike from each format of one stack", function()
    if not support.data "stacks" then return pending(support.NO_DATA) end
    local folder, pictures = support.folder(), {}
    for position, name in ipairs {
      "cells_imagej.tif",
      "cells_big.ome.tif",
      "cells_v2.ome.zarr",
      "cells_v3.ome.zarr",
    } do
      local function run(...)
        local result = support.clengine(
          { "raycast", support.data("stacks/" .. name), "--json", ... },
          { folder = folder }
        )
        assert.are.same({ 0, "" }, { result.status, result.errors })
        return json.decode(result.output)
      end
      local info = run("--info", "--channel", "2")
      assert.are.same(
        { { 85, 66, 30 }, 2, 1, 616, "µm" },
        { info.dims, info.channels, info.volumes, info.min, info.unit }
      )
      assert.near(7268.713, info.mean, 0.01)
      assert.near(0.00029, info.spacing[3], 1e-9)
      run("--channel", "2", "--size", "40x40")
      pictures[position] = support.read(folder .. "/raycast.png")
      assert.is_true(pictures[position] == pictures[1], name)
    end
  end)
end)
