local affine = require "clengine.volume.affine"
local cl = require "clengine"
local dicom = require "support.dicom"
local nifti = require "support.nifti"
local series = require "clengine.volume.series"
local support = require "support"
local volume = require "clengine.volume"

local folder = support.folder()

local function scan(name, element, value_at)
  local values = {}
  for index = 0, 4 * 3 * 7 * 2 - 1 do
    values[index + 1] = value_at(index, index // 12 % 7)
  end
  return nifti.write(folder .. "/" .. name, { dims = { 4, 3, 7, 2 }, type = element, values = values })
end

local function uneven_folder()
  local slices = support.folder()
  for position, z in ipairs { 0, 1, 2, 5, 6, 9, 10 } do
    local values = { z, 2 * z, 9, 4, 100 - z, 0 }
    dicom.write(slices .. "/" .. position, { columns = 3, rows = 2, position = { 0, 0, z }, values = values })
  end
  return slices
end

-- All the numbers that downsampling and describing give.
local function results(path, index)
  local ctx <close> = cl.context()
  local small, numbers = volume.load(path, { downsample = 2, index = index }), {}
  for position, stored in ipairs(small.voxels:totable()) do
    numbers[position] = stored * small.slope + small.intercept
  end
  for _, found in ipairs { volume.describe(ctx, path), volume.describe(ctx, path, { index = index }) } do
    table.move(
      { found.min, found.max, found.mean, found.dims[3], found.spacing[3] },
      1,
      5,
      #numbers + 1,
      numbers
    )
  end
  return table.move(small.affine[3], 1, 4, #numbers + 1, numbers)
end

describe("each volume of a file", function()
  local path = scan("series.nii.gz", "short", function(index)
    return index * 37 % 101
  end)

  it("is visited in order as load gives it, whatever the slabs", function()
    local usual = series.SLAB_VOXELS
    finally(function()
      series.SLAB_VOXELS = usual
    end)
    series.SLAB_VOXELS = 1
    assert.are.equal(2, volume.count(path))
    for side = 1, 3 do
      local seen = {}
      volume.each(path, { downsample = side }, function(one, index, count)
        local loaded = volume.load(path, { downsample = side, index = index })
        assert.are.same({ #seen + 1, 2, {} }, { index, count, one.warnings })
        assert.are.same({ loaded.voxels:totable(), loaded.affine }, { one.voxels:totable(), one.affine })
        seen[index] = one.voxels
      end)
      assert.is_true(seen[1].closed and seen[2].closed)
    end
  end)

  it("must fit, and cannot be picked", function()
    for cause, options in pairs { ["the limit is 9"] = { max_voxels = 9 }, ["index: every"] = { index = 1 } } do
      support.assert_raises(function()
        volume.each(path, options, error)
      end, cause)
    end
  end)
end)

describe("a volume's bounds", function()
  it("take in the corners of mirrored and sheared axes", function()
    local matrix = { { -2, 1, 0, 10 }, { 0, 0, 3, -5 }, { 0, -1, 0, 0 } }
    assert.are.same({ { 4, -5, -2 }, { 12, -2, 0 } }, affine.bounds(matrix, { 4, 3, 2 }))
  end)

  it("are described as it is loaded, after resampling or downsampling", function()
    local ctx <close> = cl.context()
    local path = uneven_folder()
    for _, options in ipairs { {}, { index = 1 }, { downsample = 2 } } do
      local loaded = volume.load(path, options)
      assert.are.same(affine.bounds(loaded.affine, loaded.dims), volume.describe(ctx, path, options).bounds)
    end
  end)
end)

describe("a slab at a time", function()
  local plain = scan("plain.nii", "short", function(index)
    return index * 37 % 101
  end)
  support.run { "gzip", "-k", plain }

  for name, case in pairs {
    ["a plain file"] = { plain, 2 },
    ["a gzip file"] = { plain .. ".gz", 2 },
    ["resampled DICOM"] = { uneven_folder(), 1 },
    ["doubles whose slabs need different scales"] = {
      scan("wide.nii", "double", function(index, z)
        return z < 2 and 1e44 + index * 1e36 or index * 1e42
      end),
      1,
    },
  } do
    it("gives the same for " .. name, function()
      local whole, usual = results(table.unpack(case)), series.SLAB_VOXELS
      finally(function()
        series.SLAB_VOXELS = usual
      end)
      series.SLAB_VOXELS = 1
      local in_slabs = results(table.unpack(case))
      assert.are.equal(#whole, #in_slabs)
      for position, number in ipairs(whole) do
        assert.is_near(number, in_slabs[position], 1e-6 * math.abs(number))
      end
    end)
  end

  it("downsamples a scan in a fraction of its size in memory", function()
    if support.is_sanitized then return pending "the sanitizer keeps freed memory" end
    local path = folder .. "/large.raw"
    support.run { "truncate", "-s", 1 << 28, path }
    local code = [[
      local raw = { dims = { 512, 512, 1024 }, type = "uint8" }
      assert(#require("clengine.volume").load(%q, { raw = raw, downsample = 8 }).voxels == 1 << 19)
      print(io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)")]]
    assert.is_true(tonumber(support.clengine({ "-e", code:format(path) }).output) < 80 << 10)
  end)
end)
