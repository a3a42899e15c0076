-- Header fields that change where voxels lie or what they mean.
local cl = require "clengine"
local formats = require "clengine.volume.formats"
local nifti = require "support.nifti"
local npy = require "clengine.npy"
local support = require "support"
local volume = require "clengine.volume"

local folder, written = support.folder(), 0

local function fresh(extension)
  written = written + 1
  return ("%s/%d.%s"):format(folder, written, extension)
end

local function ramp(count, first, step)
  local values = {}
  for position = 1, count do
    values[position] = (first or 0) + (position - 1) * (step or 1)
  end
  return values
end

local BYTES = string.char(table.unpack(ramp(256)))

local function nrrd(sizes, fields)
  local header = "NRRD0005\ntype: uchar\nencoding: raw\ndimension: %d\nsizes: %s\n%s\n\n"
  return support.write(fresh "nrrd", header:format(select(2, sizes:gsub("%d+", "")), sizes, fields) .. BYTES)
end

local function meta(sizes, fields, name)
  local header = "NDims = %d\nDimSize = %s\nElementType = MET_UCHAR\n%s\nElementDataFile = %s\n"
  header = header:format(select(2, sizes:gsub("%d+", "")), sizes, fields, name or "LOCAL")
  return support.write(fresh "mha", header .. (name and "" or BYTES))
end

local function assert_near(expected, found)
  for position, number in ipairs(expected) do
    assert.is_near(number, found[position], 1e-9 * math.abs(number))
  end
end

local function origin(loaded)
  return { loaded.affine[1][4], loaded.affine[2][4], loaded.affine[3][4] }
end

describe("a unit of length", function()
  local STEPS = "space directions: (0.75,0,0) (0,0.5,0) (0,0,2.5)\nspace units: "

  it("scales a NRRD, which is a specimen if it is microscopic", function()
    for name, case in pairs {
      inch = { 25.4 },
      Meters = { 1000 },
      ["\u{B5}m"] = { 1e-3, "µm" },
      ["\u{3BC}m"] = { 1e-3, "µm" },
      nm = { 1e-6, "µm" },
      ["Å"] = { 1e-7, "Å" },
    } do
      local mm, unit = table.unpack(case)
      local loaded =
        volume.load(nrrd("4 3 2", "space dimension: 3\n" .. STEPS .. ('"' .. name .. '" '):rep(3)))
      assert_near({ 0.75 * mm, 0.5 * mm, 2.5 * mm }, loaded.spacing)
      assert.are.same(
        unit and { "RAS", 0, unit } or { "LPS", 1 },
        { loaded.orientation, #loaded.warnings, loaded.unit }
      )
    end
  end)

  it("is each coordinate's own, or each axis's", function()
    local turned = "space: RAS\nspace directions: (0,0,1) (0,2,0) (3,0,0)\nspace origin: (1,2,3)\n"
    local loaded = volume.load(nrrd("4 3 2", turned .. 'space units: "um" "cm" "mm"'))
    assert_near({ 1, 20, 0.003 }, loaded.spacing)
    assert_near({ 0.001, 20, 3 }, origin(loaded))
    assert.is_nil(loaded.unit)
    assert_near(
      { 0.001, 20, 3 },
      volume.load(nrrd("4 3 2", 'spacings: 1 2 3\nunits: "um" "cm" "mm"')).spacing
    )
  end)

  it("is named once if it is unknown", function()
    local loaded = volume.load(nrrd("4 3 2", "space: RAS\n" .. STEPS .. ('"cubit" '):rep(3)))
    assert.are.same({ 'the unit "cubit" is unknown; taking mm' }, loaded.warnings)
  end)

  it("makes no patient of a NIfTI or MetaImage in microns without an orientation", function()
    local options =
      { dims = { 4, 3, 2 }, values = ramp(24), affine = false, spacing = { 1, 2, 3 }, units = 3 }
    for _, path in ipairs {
      nifti.write(fresh "nii", options),
      meta("4 3 2", "ElementSpacing = 1 2 3\nDistanceUnits = um"),
    } do
      local loaded = volume.load(path)
      assert.are.same({ "µm", "RAS", {} }, { loaded.unit, loaded.orientation, loaded.warnings })
      assert_near({ 0.001, 0.002, 0.003 }, loaded.spacing)
    end
  end)

  it("is right in the files that showed the faults", function()
    local faults = support.data "../faults/volumes/"
    if not (faults and support.read(faults .. "inch.nrrd")) then return pending(support.NO_DATA) end
    assert_near({ 19.05, 12.7, 63.5 }, volume.load(faults .. "inch.nrrd").spacing)
    assert_near({ 0.00075, 0.0005, 0.0025 }, volume.load(faults .. "greek-mu.nrrd").spacing)
    assert.are.same({ 20, 16, 12, 3 }, formats.open(faults .. "vector.nrrd", {}).dims)
  end)
end)

describe("a voxel's several numbers", function()
  it("are volumes, where a NRRD axis has no spacing or a MetaImage has channels", function()
    for _, path in ipairs {
      nrrd("2 4 3 2", "spacings: nan 1 2 3"),
      meta("4 3 2", "ElementSpacing = 1 2 3\nElementNumberOfChannels = 2"),
    } do
      local loaded = volume.load(path, { index = 2 })
      assert.are.same(
        { 2, { 4, 3, 2 }, { 1, 2, 3 }, ramp(24, 1, 2) },
        { volume.count(path), loaded.dims, loaded.spacing, loaded.voxels:totable() }
      )
    end
    assert.are.same({ 4, 3, 1, 2 }, formats.open(nrrd("2 4 3", "spacings: nan 1 2"), {}).dims)
  end)

  local function assert_rgb(path, times, values_of)
    local found, seen = formats.open(path, {}), {}
    assert.are.same({ true, 3, 3 * times }, { found.is_rgb, #found.channels, found.count })
    for _, first in ipairs { 1, 3 } do
      local index = first
      found.each(first, found.count, function(slab)
        local values = slab.voxels:totable()
        table.move(values, 1, #values, #seen + 1, seen)
        if #seen < #values_of(0, 0) then return end
        assert.are.same(values_of((index - 1) // 3, (index - 1) % 3), seen)
        index, seen = index + 1, {}
      end, 1)
      assert.are.equal(found.count + 1, index)
    end
  end

  for samples, name in pairs { [3] = "RGB", [4] = "RGBA" } do
    it("are three channels in " .. name, function()
      local header = { datatype = samples == 3 and 128 or 2304 }
      local options = { dims = { 5, 3, 2, 2 }, values = ramp(60 * samples), header = header }
      local channels = "ElementNumberOfChannels = " .. samples
      support.write(("%s/%s1"):format(folder, name), BYTES)
      support.write(("%s/%s2"):format(folder, name), BYTES:sub(30 * samples + 1))
      for _, path in ipairs {
        nifti.write(fresh "nii", options),
        nifti.write(fresh "nii.gz", options),
        nrrd(samples .. " 5 3 2 2", ("kinds: %s-color space space space time"):format(name)),
        meta("5 3 2 2", channels),
        meta("5 3 2 2", channels, name .. "%d"),
      } do
        assert_rgb(path, 2, function(time, channel)
          return ramp(30, 30 * samples * time + channel, samples)
        end)
      end

      local array = fresh "npy"
      npy.save(array, cl.array("uchar", ramp(60 * samples)), { 2, 5, 6, samples })
      assert_rgb(array, 1, function(_, channel)
        return ramp(60, channel, samples)
      end)

      options =
        { dims = { 5, 3, 2, 1, samples }, values = ramp(30 * samples), header = { intent = 2000 + samples } }
      for _, path in ipairs {
        nifti.write(fresh "nii", options),
        nrrd("5 3 2 " .. samples, ("kinds: space space space %s-color"):format(name)),
      } do
        assert_rgb(path, 1, function(_, channel)
          return ramp(30, 30 * channel)
        end)
      end
    end)
  end

  it("are picked across slabs", function()
    local path, pixels = fresh "npy", cl.array("uchar", 3 * 400 * 300)
    pixels[2], pixels[#pixels - 1] = 7, 9
    npy.save(path, pixels, { 300, 400, 3 })
    formats.open(path, {}).each(2, 2, function(green)
      assert.is_true(green.voxels:tostring() == "\7" .. ("\0"):rep(400 * 300 - 2) .. "\9")
    end)
  end)
end)

describe("a header", function()
  it("of NIfTI that puts the voxels inside itself has them right after it", function()
    for _, case in ipairs { { 1, 348 }, { 1, 16 }, { 2, 540 } } do
      local options =
        { dims = { 4, 3, 2 }, values = ramp(24), version = case[1], header = { offset = case[2] } }
      assert.are.same(ramp(24), volume.load(nifti.write(fresh "nii", options)).voxels:totable())
    end
  end)

  it("of MetaImage may leave out its pattern's numbers", function()
    for number = 0, 6 do
      support.write(("%s/s %03d.raw"):format(folder, number), string.char(number):rep(4))
    end
    for numbers, expected in pairs { [""] = { 1, 2, 3 }, [" 0"] = { 0, 1, 2 }, [" 2 6"] = { 2, 4, 6 } } do
      local voxels = volume.load(meta("2 2 3", "", "s %03d.raw" .. numbers)).voxels
      assert.are.same(expected, { voxels[1], voxels[5], voxels[9] })
    end
  end)

  it("of MetaImage may rescale its values", function()
    local loaded =
      volume.load(meta("4 3 2", "ElementToIntensityFunctionSlope = 2\nElementToIntensityFunctionOffset = -9"))
    assert.are.same({ 2, -9 }, { loaded.slope, loaded.intercept })
  end)

  it("of NRRD may place its axes by their ends", function()
    local loaded = volume.load(nrrd("4 3 2", "axis mins: 0 10 5\naxis maxs: 8 16 6\ncenters: cell node ???"))
    assert.are.same({ { 2, 3, 0.5 }, { -1, -10, 5.25 } }, { loaded.spacing, origin(loaded) })
  end)

  it("has what it lacks or is not applied named in a warning", function()
    local array = fresh "npy"
    npy.save(array, cl.array("short", 8), { 2, 2, 2 })
    local vectors =
      "space: RAS\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\nkinds: 2-vector space space space"
    for cause, path in pairs {
      ["spacing is unknown; taking 1 mm"] = array,
      ["spacing is unknown"] = nrrd("4 3 2", "spacings: 1 1 nan"),
      ["old min of -1"] = nrrd("4 3 2", "old min: -1\nold max: 1"),
      ["measurement frame"] = nrrd("2 4 3 2", vectors .. "\nmeasurement frame: (0,1,0) (1,0,0) (0,0,1)"),
      ["CenterOfRotation"] = meta("4 3 2", "TransformMatrix = 0 1 0 1 0 0 0 0 1\nCenterOfRotation = 0 4 0"),
    } do
      support.assert_contains(table.concat(volume.load(path).warnings), cause)
    end
  end)
end)

describe("a raw volume larger than memory", function()
  it("is downsampled even if one layer of blocks is too", function()
    if support.is_sanitized then return pending "the sanitizer needs more address space" end
    local path = fresh "raw"
    local sparse <close> = assert(io.open(path, "wb"))
    assert(sparse:seek("set", (1 << 28) - 4) and sparse:write(("<f"):pack(1024)) and sparse:flush())
    local code = [[
      require("clengine.volume.series").SLAB_VOXELS = 1 << 23
      local raw = { dims = { 4096, 2048, 8 }, type = "float32" }
      local voxels = require("clengine.volume").load(%q, { raw = raw, downsample = 8 }).voxels
      print(#voxels, voxels[#voxels])]]
    local result =
      support.run { "prlimit", "--as=" .. (160 << 20), support.executable, "-e", code:format(path) }
    assert.are.equal("131072\t2.0\n", result.output, result.errors)
  end)
end)

describe("a gzipped volume", function()
  it("is resident only once while it loads", function()
    if support.is_sanitized then return pending "the sanitizer keeps memory of its own" end
    local path = support.write(fresh "raw", "skipped" .. ("\1\2\3\4"):rep(1 << 24))
    support.run { "gzip", "-1", path }
    local code = [[
      local raw = { dims = { 512, 512, 256 }, type = "uint8", offset = 7 }
      local voxels = require("clengine.volume").load(%q, { raw = raw }).voxels
      local peak = io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)"
      print(peak * 1024 < 1.5 * #voxels, voxels:tostring() == ("\1\2\3\4"):rep(1 << 24))]]
    local result = support.clengine { "-e", code:format(path .. ".gz") }
    assert.are.equal("true\ttrue\n", result.output, result.errors)
  end)
end)
