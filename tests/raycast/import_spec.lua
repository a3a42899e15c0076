local import = require "clengine.raycast.import"
local raycast = require "clengine.raycast"
local support = require "support"

local VP = "1\n1\n0.9\n0.1\n0.2\n10\n6 -100 0 100 0.5 300 0.5\n4 0 1 255 1\n8 0 1 0 0 200 0 0 1\n"
local PRESET =
  '[{"Name": "Mine", "RGBPoints": [0,1,0,0, 200,0,0,1], "Points": [-100,0,0.5,0, 100,0.5,0.5,0, 300,0.5,0.5,0]}]'
local VP_JSON = [[{"@schema": "volume-property-schema-v1.0.0.json#", "volumeProperties": [{"components": [{
  "rgbTransferFunction": {"points": [{"x": 0, "color": [1,0,0]}, {"x": 200, "color": [0,0,1]}]},
  "scalarOpacityUnitDistance": 1,
  "scalarOpacity": {"points": [{"x": -100, "y": 0}, {"x": 100, "y": 0.5}, {"x": 300, "y": 0.5}]},
  "gradientOpacity": {"points": [{"x": 0, "y": 1.0}, {"x": 255, "y": 1.0}]} }]}]}]]
local MERGED = {
  { -100, 1, 0, 0, 0 },
  { 0, 1, 0, 0, 0.25 },
  { 100, 0.5, 0, 0.5, 0.5 },
  { 200, 0, 0, 1, 0.5 },
  { 300, 0, 0, 1, 0.5 },
}

local folder = support.folder()
local function read(name, contents)
  return import.read(support.write(folder .. "/" .. name, contents))
end

local function knot_at(knots, value)
  for _, knot in ipairs(knots) do
    if knot[1] == value then return knot end
  end
end

describe("another program's transfer function", function()
  it("has its two curves merged, however the file was saved or named", function()
    for name, contents in pairs {
      ["a.vp"] = VP,
      ["a.vp.json"] = VP_JSON,
      ["a.json"] = PRESET,
      ["b.JSON"] = PRESET:sub(2, -2),
    } do
      assert.are.same({ MERGED, {} }, { read(name, contents) })
      assert.are.same(MERGED, (read("plain.txt", "\xEF\xBB\xBF\r\n" .. contents:gsub("\n", " \r\n\r\n"))))
      assert.are.same(MERGED, raycast.options({ transfer = folder .. "/" .. name }).transfer)
    end
  end)

  it("turns Slicer's unit of opacity into mm, and warns of opacity by gradient", function()
    local knots, warnings =
      read("unit.vp.json", (VP_JSON:gsub('Distance": 1', 'Distance": 2'):gsub("1%.0}", "0}")))
    assert.near(1 - math.sqrt(0.5), knot_at(knots, 100)[5], 1e-9)
    assert.near(1 - math.sqrt(0.75), knot_at(knots, 0)[5], 1e-9)
    assert.are.same({ "its opacity by gradient is not used" }, warnings)
  end)

  it("keeps a step", function()
    local knots = read("step.vp", (VP:gsub("6 %-100 0 100 0.5 300 0.5", "4 100 0 100 1")))
    assert.are.same({ { 100, 0.5, 0, 0.5, 0 }, { 100, 0.5, 0, 0.5, 1 } }, { knots[2], knots[3] })
  end)

  it("rises in opacity over a colour map that has none", function()
    assert.are.same(
      { { 0, 1, 0, 0, 0 }, { 9, 0, 0, 1, 1 } },
      (read("map.json", '{"RGBPoints": [0,1,0,0,9,0,0,1]}'))
    )
  end)

  -- The figures are VTK 9.1's, from vtkColorTransferFunction at 20 and 50, and vtkPiecewiseFunction at 10, 35 and 60.
  for space, expected in pairs {
    HSV = { { 0.373, 0.175, 0.738 }, { 0.719, 0.095, 0.669 } },
    Lab = { { 0.464, 0.255, 0.593 }, { 0.616, 0.175, 0.368 } },
    Diverging = { { 0.545, 0.689, 0.992 }, { 0.955, 0.769, 0.675 } },
    Step = { { 0.700, 0.020, 0.150 }, { 0.700, 0.020, 0.150 } },
  } do
    it("blends colours as ParaView does in " .. space, function()
      local json = '[{"ColorSpace": "%s", "RGBPoints": [0, 0.23, 0.3, 0.75, 80, 0.7, 0.02, 0.15]}]'
      local knots = read("space.json", json:format(space))
      for channel = 1, 3 do
        assert.near(expected[1][channel], knot_at(knots, 20)[channel + 1], 0.002)
        assert.near(expected[2][channel], knot_at(knots, 50)[channel + 1], 0.002)
      end
    end)
  end

  it("bends opacity by midpoint and sharpness", function()
    for _, case in ipairs {
      { 0.25, 0, 0.3, 0.6, 0.7667 },
      { 0.5, 0.4, 0.1002, 0.2754, 0.8923 },
      { 0.7, 1, 0.1, 0.1, 0.9 },
    } do
      local json = '[{"RGBPoints": [0,1,1,1], "Points": [0, 0.1, %g, %g, 80, 0.9, 0.5, 0]}]'
      local knots = read("bent.json", json:format(case[1], case[2]))
      for position, value in ipairs { 10, 35, 60 } do
        assert.near(case[2 + position], knot_at(knots, value)[5], 2e-4)
      end
    end
  end)

  it("comes with a warning for what is left out", function()
    support.assert_contains(select(2, read("a.vp", (VP:gsub("4 0 1 255", "4 0 0 255"))))[1], "gradient")
    support.assert_contains(select(2, read("a.json", PRESET:sub(1, -2) .. ", {}]"))[1], "2 presets")
  end)

  for _, case in ipairs {
    { "a.vp", VP:sub(1, 30), "9 lines", "found 7" },
    { "a.vp", VP:sub(1, -4), "line 9", "promises 8 numbers, but holds 7" },
    { "a.vp", VP:gsub("300", "three"), "line 7", '"three"' },
    { "a.vp", VP:gsub("300", "30"), "line 7, point 3", "must not decrease" },
    { "a.vp", VP:gsub("8 0 1", "8 0 255"), "line 9, point 1", "from 0 to 1" },
    { "a.json", PRESET:sub(1, 50), "not valid JSON" },
    { "a.json", "", "not valid JSON" },
    { "a.json", "[]", "RGBPoints" },
    { "a.json", '{"volumeProperties": []}', "rgbTransferFunction", "a list of points" },
    { "a.json", VP_JSON:gsub('"y": 0.5', '"z": 0.5'), "scalarOpacity, point 2", "a finite number" },
    { "a.json", VP_JSON:gsub("%[0,0,1%]", "7"), "rgbTransferFunction, point 2" },
    { "a.json", PRESET:gsub("200,", "null,"), "RGBPoints, point 2", "a finite number" },
    { "a.json", PRESET:gsub("200,", ""), "RGBPoints", "7 numbers" },
    { "a.json", PRESET:gsub('"Name": "Mine"', '"ColorSpace": "Labb"'), "ColorSpace", "Lab" },
    -- The next three have a fault at their end, which reading must not get to.
    { "a.vp", VP:gsub("300", ("1 "):rep(1e6) .. "word"), "line 7", "more points than the limit of 4096" },
    { "a.json", '{"RGBPoints": [' .. ("1,"):rep(1e6), "more points than the limit of 4096" },
    { "a.json", '{"points": [' .. ('{"x":1,"y":1},'):rep(1e5), "more points than the limit of 4096" },
    { "a.json", ("["):rep(100000), "nested" },
  } do
    it(("is refused with: %s"):format(case[#case]), function()
      support.assert_raises(function()
        read(case[1], case[2])
      end, case[1], table.unpack(case, 3))
    end)
  end
end)
