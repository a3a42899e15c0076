local json = require "clengine.json"
local mention = require("clengine.options").mention
local series = require "clengine.volume.series"
local support = require "support"
local volume = require "clengine.volume"
local zarr = require "clengine.volume.zarr"

if not pcall(require, "clengine.zarr") then
  return describe("a Zarr", function()
    pending "this build has no Zarr reader"
  end)
end

local folder = support.folder()
local written = support.run(
  { "/usr/bin/python3", support.root .. "/tests/volume/zarr_samples.py" },
  { folder = folder }
)
assert(written.status == 0, written.errors)

-- stylua: ignore
local RAMPS = {
  "blosc", "gzip-big-endian", "zlib-fortran", "zstd-slices", "plain-rows", "half-oversize", "transposed", "v2-keys",
  "shards", "shards-transposed",
}

local NO_SPACING = "the spacing is unknown; taking 1 mm, and " .. mention("spacing", "X,Y,Z") .. " sets it"

local function ramp(count, first, step)
  local values = {}
  for position = 1, count do
    values[position] = (first or 1) + (position - 1) * (step or 1)
  end
  return values
end

local function values_of(loaded, values)
  values = values or {}
  for _, stored in ipairs(loaded.voxels:totable()) do
    values[#values + 1] = stored * loaded.slope + loaded.intercept
  end
  return values
end

local function assert_near(expected, found)
  for position, value in ipairs(expected) do
    assert.is_near(value, found[position], 1e-6 * math.abs(value))
  end
end

local function copy_of(name)
  local copy = support.folder() .. "/copy"
  support.run { "cp", "-r", folder .. "/" .. name, copy }
  return copy
end

local function edited(name, file, fields)
  local copy = copy_of(name)
  local metadata = json.decode(support.read(copy .. "/" .. file))
  for key, value in pairs(fields) do
    metadata[key] = value
  end
  support.write(copy .. "/" .. file, json.encode(metadata))
  return copy
end

local function assert_refused(path, ...)
  local message = support.assert_raises(function()
    volume.load(path)
  end, path, ...)
  assert.is_nil(message:find "\n")
end

describe("a Zarr array", function()
  for _, name in ipairs(RAMPS) do
    it(name .. " gives its values, whole and in slabs of any depth", function()
      local path, usual = folder .. "/ramps/" .. name, series.SLAB_VOXELS
      local loaded = volume.load(path)
      assert.are.same({ { 7, 6, 5 }, ramp(210), "px" }, { loaded.dims, values_of(loaded), loaded.unit })
      assert.are.same({ NO_SPACING }, loaded.warnings)
      finally(function()
        series.SLAB_VOXELS = usual
      end)
      series.SLAB_VOXELS = 1
      for layers = 1, 3 do
        local values = {}
        zarr.open(path, "", {}).each(1, 1, function(slab)
          assert.are.equal(math.min(layers, 5 - #values // 42), slab.dims[3])
          values_of(slab, values)
        end, layers)
        assert.are.same(ramp(210), values)
      end
    end)
  end

  it("may be named by its metadata", function()
    assert.are.same(ramp(210), values_of(volume.load(folder .. "/ramps/blosc/.zarray")))
    assert.are.same(ramp(210), values_of(volume.load(folder .. "/ramps/shards/zarr.json")))
  end)

  it("has the fill value for a missing chunk or shard", function()
    local values = volume.load(folder .. "/sparse").voxels:totable()
    assert.are.same({ 0, 5 }, { values[1], values[2] })
    for position = 3, 8 do
      assert.is_true(values[position] ~= values[position])
    end
    assert.are.equal(-2, volume.load(edited("sparse", "zarr.json", { fill_value = "0xc0000000" })).voxels[8])
    local path = edited("ramps/gzip-big-endian", ".zarray", { fill_value = -3 })
    os.remove(path .. "/0/0/0")
    assert.are.same({ -3, -3, -3, 4 }, { table.unpack(values_of(volume.load(path)), 1, 4) })
  end)

  it("gets a warning if every chunk is missing, whole or in slabs", function()
    local path, usual = copy_of "ramps/gzip-big-endian", series.SLAB_VOXELS
    finally(function()
      series.SLAB_VOXELS = usual
    end)
    series.SLAB_VOXELS = 1
    local function warnings(options)
      return table.concat(volume.load(path, options).warnings)
    end
    support.run { "rm", "-r", path .. "/0" }
    assert.are.same({ NO_SPACING, NO_SPACING }, { warnings(), warnings { downsample = 2 } })
    support.run { "find", path, "-type", "f", "!", "-name", ".*", "-delete" }
    support.assert_contains(warnings(), "none of its chunks exists")
    support.assert_contains(warnings { downsample = 2 }, "none of its chunks exists")
  end)

  it("follows xarray's names and packing", function()
    local path = copy_of "ramps/blosc"
    support.write(
      path .. "/.zattrs",
      '{"_ARRAY_DIMENSIONS": ["x", "y", "z"], "scale_factor": 2, "add_offset": 1}'
    )
    local loaded = volume.load(path)
    assert.are.same(
      { { 5, 6, 7 }, ramp(5, 3, 84) },
      { loaded.dims, { table.unpack(values_of(loaded), 1, 5) } }
    )
  end)

  it("is RGB if it has the shape of a picture", function()
    local found, channels = zarr.open(folder .. "/rgba", "", {}), {}
    assert.are.same({ { 5, 5, 2, 3 }, true }, { found.dims, found.is_rgb })
    found.each(1, 3, function(one)
      channels[#channels + 1] = values_of(one)
    end)
    assert.are.same({ ramp(50, 1, 4), ramp(50, 2, 4), ramp(50, 3, 4) }, channels)
  end)

  it("is refused for a truncated or oversized chunk", function()
    -- stylua: ignore
    for name, key in pairs { blosc = "0.0.1", ["zlib-fortran"] = "0.0.1", ["zstd-slices"] = "1.0.0",
      ["plain-rows"] = "1.0.0", transposed = "c.0.0.1", shards = "c/0/0/1", ["shards-transposed"] = "c/0/0/1" } do
      local path = copy_of("ramps/" .. name)
      support.write(path .. "/" .. key, support.read(path .. "/" .. key):sub(1, -6))
      assert_refused(path, key, "truncated")
    end
    for _, name in ipairs { "blosc", "zlib-fortran", "zstd-slices", "plain-rows" } do
      assert_refused(
        edited("ramps/" .. name, ".zarray", { chunks = { 1, 2, 3 } }),
        "chunk 0.0.0",
        "oversized"
      )
      assert_refused(
        edited("ramps/" .. name, ".zarray", { chunks = { 9, 9, 9 } }),
        "chunk 0.0.0",
        "truncated"
      )
    end
  end)

  it("is refused for what it cannot decode, by name", function()
    for cause, fields in pairs {
      ["compressor lzma"] = { compressor = { id = "lzma" } },
      ["filter delta"] = { filters = { { id = "delta" } } },
      ["<c8"] = { dtype = "<c8" },
      ["fill value 70000"] = { fill_value = 70000 },
      ["impossible size 0"] = { chunks = { 1, 0, 1 } },
      ["2047 MiB"] = { chunks = { 4096, 4096, 4096 } },
      ["chunks, and the limit"] = { shape = { 9000, 9000, 9000 } },
    } do
      assert_refused(edited("ramps/blosc", ".zarray", fields), cause)
    end
    for cause, fields in pairs {
      ["codec zfp"] = { codecs = { { name = "zfp" } } },
      ["zstd is not supported after gzip"] = { codecs = { "bytes", "gzip", "zstd" } },
      ["chunk grid rectilinear"] = { chunk_grid = { name = "rectilinear" } },
      ["extension offset"] = { offset = 1 },
    } do
      assert_refused(edited("ramps/shards", "zarr.json", fields), cause)
    end
  end)

  it("is refused for JSON past the limits", function()
    local path = copy_of "ramps/blosc"
    for cause, text in pairs {
      nested = ("["):rep(33),
      ["4 MiB"] = (" "):rep(5 << 20),
      ["not valid JSON"] = "{",
    } do
      support.write(path .. "/.zattrs", text)
      assert_refused(path, ".zattrs", cause)
    end
  end)

  it("follows links only inside its folder", function()
    local path = copy_of "ramps/blosc"
    os.rename(path .. "/0.0.0", path .. "/moved")
    support.run { "ln", "-s", "moved", path .. "/0.0.0" }
    assert.are.same(ramp(210), values_of(volume.load(path)))
    os.remove(path .. "/moved")
    assert_refused(path, "0.0.0", "broken link")
    support.run { "ln", "-s", folder .. "/ramps/blosc/0.0.0", path .. "/moved" }
    assert_refused(path, "0.0.0", "outside")
  end)
end)

describe("an OME-Zarr", function()
  local function scale(...)
    return { type = "scale", scale = { ... } }
  end
  local function image(change)
    local path = copy_of "five"
    local multiscale = {
      version = "0.4",
      axes = {
        { name = "t", type = "time" },
        { name = "z", type = "space", unit = "millimeter" },
        { name = "y", type = "space", unit = "nanometer" },
        { name = "x", type = "space", unit = "micrometer" },
        { name = "stain", type = "channel" },
      },
      datasets = {
        {
          path = "0",
          coordinateTransformations = {
            scale(1, 3, 500, 0.25, 1),
            { type = "translation", translation = { 0, 1, 0, 8, 0 } },
          },
        },
        { path = "1", coordinateTransformations = { scale(1, 6, 1000, 0.5, 1) } },
      },
      coordinateTransformations = { scale(1, 1, 1, 2, 1) },
    }
    local omero =
      { channels = { { label = "DAPI", color = "0000FF", window = { start = 5, ["end"] = 90 } } } }
    if change then change(multiscale) end
    support.write(path .. "/.zattrs", json.encode { multiscales = { multiscale }, omero = omero })
    return path
  end

  it("has its axes, units, transformations and channels", function()
    local found, volumes = zarr.open(image(), "", {}), {}
    assert.are.same({ { 5, 4, 3, 3, 2 }, 1, 2 }, { found.dims, found.level, found.levels })
    assert.are.same({ { name = "DAPI", colour = { 0, 0, 1 }, range = { 5, 90 } }, {}, {} }, found.channels)
    found.each(2, 6, function(one)
      volumes[#volumes + 1] = values_of(one)
      assert_near({ 0.0005, 0.0005, 3 }, one.spacing)
      assert_near({ 0.016, 0, 1 }, { one.affine[1][4], one.affine[2][4], one.affine[3][4] })
      assert.are.same({ "µm", {} }, { one.unit, one.warnings })
    end)
    assert.are.same(
      { ramp(60, 2, 3), ramp(60, 3, 3), ramp(60, 181, 3), ramp(60, 182, 3), ramp(60, 183, 3) },
      volumes
    )
  end)

  it("gives the finest level that fits, or the one asked for, from that volume's chunks alone", function()
    local path = image()
    for _, key in ipairs { "0/1.0.0.0.0", "1/0.0.0.0.1", "1/1.0.0.0.0", "1/1.0.0.0.2" } do
      support.write(path .. "/" .. key, "damaged")
    end
    local fitted, asked =
      volume.load(path, { max_voxels = 59, index = 2, channel = 2 }),
      volume.load(path, { level = 2, index = 2, channel = 2 })
    assert.are.same(
      { ramp(12, 38, 3), ramp(12, 38, 3), {} },
      { values_of(fitted), values_of(asked), asked.warnings }
    )
    assert_near({ 0.001, 0.001, 6 }, fitted.spacing)
    support.assert_contains(fitted.warnings[1], "level 2 of 2", "3x2x2")
    support.assert_raises(function()
      volume.load(path, { level = 3 })
    end, "no level 3; it has 2")
  end)

  it("passes over a level that is larger than memory", function()
    local path = image()
    local metadata =
      support.read(path .. "/0/.zarray"):gsub('"shape": %b[]', '"shape": [2, 99999, 99999, 99999, 3]')
    support.write(path .. "/0/.zarray", metadata)
    assert.are.equal(2, zarr.open(path, "", {}).level)
  end)

  it("warns of an unknown unit", function()
    local path = image(function(multiscale)
      multiscale.axes[2].unit = "furlong"
    end)
    local loaded = volume.load(path, { index = 1 })
    support.assert_contains(table.concat(loaded.warnings, "\n"), "furlong", "micrometer as the unit of z")
  end)

  it("is found in a bioformats2raw root, and named in a plate or a group of labels", function()
    local path = image()
    local root = path:match "^(.*)/"
    os.rename(path, root .. "/0")
    support.write(root .. "/.zattrs", '{"bioformats2raw.layout": 3}')
    assert.are.same(ramp(60, 1, 3), values_of(volume.load(root, { index = 1 })))
    support.write(root .. "/.zattrs", '{"bioformats2raw.layout": 3, "plate": {"wells": [{"path": "A/1"}]}}')
    assert_refused(root, "plate", "A/1/0")
    support.write(root .. "/.zattrs", '{"labels": ["nuclei"]}')
    assert_refused(root, "labels", "nuclei")
  end)

  it("has a label image's colours", function()
    local path = image()
    local colours = '{"image-label": {"colors": [{"label-value": 2, "rgba": [255, 0, 51, 9]}]},'
    support.write(path .. "/.zattrs", colours .. support.read(path .. "/.zattrs"):sub(2))
    assert.are.same({ { 2, 1, 0, 0.2 } }, volume.load(path, { index = 1 }).label_colours)
  end)

  it("is refused for a path that leaves it, or a transformation that is not applied", function()
    for cause, dataset in pairs {
      ["../five/0 leads outside"] = { path = "../five/0" },
      ["five/0 leads outside"] = { path = folder .. "/five/0" },
      ["no array at 7"] = { path = "7" },
      rotation = { path = "0", coordinateTransformations = { { type = "rotation" } } },
      ["list of 5 numbers"] = { path = "0", coordinateTransformations = { scale(1, 1) } },
    } do
      local path = image(function(multiscale)
        multiscale.datasets[1] = dataset
      end)
      assert_refused(path, cause)
    end
  end)

  for _, name in ipairs { "cells_v2.ome.zarr", "cells_v3.ome.zarr" } do
    it(name .. " gives its true values", function()
      local path = support.data("stacks/" .. name)
      if not path then return pending(support.NO_DATA) end
      local found = {}
      zarr.open(path, "", {}).each(1, 2, function(one)
        local least, greatest, sum = math.huge, 0, 0
        for _, value in ipairs(one.voxels:totable()) do
          least, greatest, sum = math.min(least, value), math.max(greatest, value), sum + value
        end
        table.move({ least, greatest, sum / #one.voxels }, 1, 3, #found + 1, found)
        assert.are.same({ 85, 66, 30 }, one.dims)
        assert_near({ 0.00026, 0.00026, 0.00029 }, one.spacing)
      end)
      assert_near({ 752, 65535, 3408.175, 616, 65535, 7268.713 }, found)
    end)
  end
end)
