local formats = require "clengine.volume.formats"
local npy = require "clengine.npy"
local support = require "support"
local volume = require "clengine.volume"

if not pcall(require, "clengine.tiff") then return pending "this build has no TIFF reader" end

local folder = support.folder() .. "/"
local made = support.run(
  { "/usr/bin/python3", support.root .. "/tests/volume/tiff_files.py" },
  { folder = folder }
)
if made.errors:find "No module named" then return pending "install python3-tifffile to run this" end
assert(made.status == 0, made.errors)

local function open(name)
  return formats.open(folder .. name, {})
end

local function load(name)
  return volume.load(folder .. name, { index = 1 })
end

local function assert_values(name, layers)
  local found, position = open(name), 0
  local expected <close> = npy.load(folder .. name .. ".npy")
  found.each(1, found.count, function(slab)
    local voxels <close> = slab.voxels
    assert.is_true(slab.dims[3] <= (layers or math.huge))
    for index = 1, #voxels do
      if voxels[index] ~= expected[position + index] then
        error(name .. " differs at " .. position + index)
      end
    end
    position = position + #voxels
  end, layers)
  assert.are.equal(#expected, position)
end

local function assert_microns(expected, scan)
  assert.are.equal("µm", scan.unit)
  for axis, size in ipairs(expected) do
    assert.is_near(size / 1000, scan.spacing[axis], 1e-9)
  end
end

describe("a TIFF", function()
  for name in support.run({ "ls", folder }).output:gmatch "(%S+)%.npy" do
    it("has the true values, whole and in slabs: " .. name, function()
      assert_values(name)
      assert_values(name, 2)
    end)
  end

  it("says that a plain stack has no spacing, and nothing of a patient", function()
    local scan = load "plain.tif"
    assert.are.same(
      { { 9, 7, 5 }, { 1, 1, 1 }, "px", 1 },
      { scan.dims, scan.spacing, scan.unit, #scan.warnings }
    )
    support.assert_contains(scan.warnings[1], "the spacing is unknown; taking 1 mm")
  end)

  it("gives RGB as three channels, and a palette as labels' colours", function()
    for _, name in ipairs { "rgb.tif", "rgba.tif", "planar.tif" } do
      assert.are.same({ true, 3, 3 }, { open(name).is_rgb, #open(name).channels, open(name).dims[4] })
    end
    assert.are.same({ 1, 1, 0, 0 }, load("palette.tif").label_colours[1])
  end)

  for _, name in ipairs { "imagej.tif", "imagej_one_ifd.tif" } do
    it("has ImageJ's axes, spacing, origin, ranges and colours: " .. name, function()
      assert.are.same({ 9, 7, 5, 2, 3 }, open(name).dims)
      assert.are.same(
        { { range = { 1, 90 }, colour = { 1, 0, 1 } }, { range = { 5, 70 }, colour = { 0, 1, 0 } } },
        open(name).channels
      )
      assert_microns({ 0.5, 0.25, 2.5 }, load(name))
      assert.is_near(-0.002, load(name).affine[1][4], 1e-9)
      assert.are.same({}, load(name).warnings)
    end)
  end

  it("has ImageJ's calibration", function()
    local scan = load "calibrated.tif"
    assert.are.same({ 2, -32768 }, { scan.slope, scan.intercept })
    assert.are.same({ { range = { -32748, -32728 } } }, open("calibrated.tif").channels)
  end)

  it("has OME's axes, sizes, names and colours", function()
    assert.are.same({ 9, 7, 5, 2, 3 }, open("ZCT.ome.tif").dims)
    assert.are.same(
      { { name = "a & b", colour = { 1, 0, 0 } }, { name = "DAPI", colour = { 0, 0, 1 } } },
      open("ZCT.ome.tif").channels
    )
    assert_microns({ 0.5, 0.25, 2 }, load "ZCT.ome.tif")
    assert.are.same({}, load("ZCT.ome.tif").warnings)
    assert.are.same({ { name = "b" } }, open("part.tif").channels)
    assert.are.same({ { name = "&a;" } }, open("entity.tif").channels)
  end)

  for name, warning in pairs {
    ["calibrated.tif"] = 'its unit "furlong" is unknown',
    ["centimetres.tif"] = "taking 0.5 x 1 x 0.5 µm",
    ["images.tif"] = "has 2 images; taking number 1",
    ["lsm.tif"] = "Zeiss LSM",
    ["palette.tif"] = "indices into a palette",
    ["part.tif"] = "2 of its image's 4 planes; those in other files, such as a.tif",
    ["rgba.tif"] = "alpha",
    ["turned.tif"] = "Orientation of 3",
    ["white.tif"] = "0 as white",
    gap = "as from z2.tif to z4.tif",
  } do
    it("names what it does not apply: " .. name, function()
      support.assert_contains(table.concat(load(name).warnings, "\n"), warning)
    end)
  end

  for name, cause in pairs {
    ["cmyk.tif"] = "its pixels are CMYK",
    ["codec.tif"] = "page 3 is compressed with JPEG 2000",
    ["complex.tif"] = "its samples are complex float64",
    ["cut_chain.tif"] = "the file is truncated",
    ["cut_imagej.tif"] = "promises 30 images, but it holds 28",
    ["cut_page.tif"] = "the file is truncated: page 5",
    ["damaged.tif"] = "page 5 is damaged",
    ["huge.tif"] = "promise more pixels",
    ["loop.tif"] = "page 2 is damaged",
    ["promise.tif"] = "promises 4 planes, but it holds 2",
    ["unequal.tif"] = "page 2 is 24x8 of uint8, but page 1 is 24x16 of uint8",
    mixed = "z3.tif: page 1 is 9x5 of uint16",
  } do
    it("is refused in one line, with nothing from libtiff: " .. name, function()
      local script = ('print(select(2, pcall(require("clengine.volume").load, %q)))'):format(folder .. name)
      local result = support.clengine { "-e", script }
      assert.are.equal("", result.errors)
      assert.is_truthy(result.output:find "^[^\n]+\n$")
      support.assert_contains(result.output, "cannot read " .. folder .. name, cause)
    end)
  end
end)

describe("a TIFF of many pages", function()
  local function count_pages(count)
    local file <close>, tags = assert(io.open(folder .. "many.tif", "wb")), ("<I2"):pack(6)
    for _, tag in ipairs { { 256, 2 }, { 257, 2 }, { 258, 8 }, { 262, 1 }, { 273, 8 }, { 279, 4 } } do
      tags = tags .. ("<I2I2I4I4"):pack(tag[1], 4, 1, tag[2])
    end
    file:write(("<c4I4c4"):pack("II*\0", 12, "abcd"))
    for page = 1, count do
      file:write(tags, ("<I4"):pack(page < count and 12 + page * (#tags + 4) or 0))
    end
    file:flush()
    return open("many.tif").dims[3]
  end

  it("is listed whole", function()
    assert.are.equal(10001, count_pages(10001))
  end)

  it("is refused past a million", function()
    if not support.full then return pending "takes seconds, so only with --full" end
    support.assert_raises(function()
      count_pages(1000001)
    end, "more than 1000000 pages")
  end)
end)

describe("a real TIFF has the values that tifffile finds:", function()
  for name, expected in pairs {
    ["nuclei.tif"] = { dims = { 57, 61, 31 }, mean = 198.0057 },
    ["cells_two_channels.tiff"] = { dims = { 85, 66, 60, 2 }, mean = 4931.325 },
    ["cells_imagej.tif"] = { dims = { 85, 66, 30, 2 }, mean = 7268.713, index = 2 },
    ["cells_big.ome.tif"] = { dims = { 85, 66, 30, 2 }, mean = 7268.713, index = 2 },
  } do
    it(name, function()
      local path = support.data("stacks/" .. name)
      if not path then return pending(support.NO_DATA) end
      local found, sum, count = formats.open(path, {}), 0, 0
      assert.are.same(expected.dims, found.dims)
      found.each(expected.index or 1, found.count, function(scan)
        for _, value in ipairs(scan.voxels:totable()) do
          sum, count = sum + value, count + 1
        end
        if expected.index then assert_microns({ 0.26, 0.26, 0.29 }, scan) end
      end)
      assert.is_near(expected.mean, sum / count, 1e-3)
    end)
  end
end)
