local cl = require "clengine"
local nifti = require "support.nifti"
local support = require "support"
local volume = require "clengine.volume"

local DIMS, COUNT = { 4, 3, 2 }, 24
local OBLIQUE = { { 0, -2, 0.25, 10 }, { 1.5, 0, 0, -20 }, { 0, 0.5, 3, 30 } }

local function ramp(first, count)
  local values = {}
  for position = 1, count or COUNT do
    values[position] = first + position - 1
  end
  return values
end

local function write(options, name)
  options.dims, options.values = options.dims or DIMS, options.values or ramp(0)
  return nifti.write(support.folder() .. "/" .. (name or "scan.nii"), options)
end

-- A volume with its voxels as a list, and what they stand for as `values`.
local function load(path, options)
  local loaded = volume.load(path, options)
  local voxels <close> = loaded.voxels
  loaded.type, loaded.voxels, loaded.values = voxels.type, voxels:totable(), {}
  for position, voxel in ipairs(loaded.voxels) do
    loaded.values[position] = voxel * loaded.slope + loaded.intercept
  end
  return loaded
end

local function assert_refused(path, ...)
  local message = support.assert_raises(function()
    volume.load(path)
  end, ...)
  support.assert_contains(message, path:match "([^/]*)%.")
  assert.is_nil(message:find "\n")
end

local function change(path, edit)
  return support.write(path, edit(support.read(path)))
end

local function cut(path, bytes)
  return support.write(path, support.read(path):sub(1, -bytes - 1))
end

local function noise()
  return math.random(0, 255)
end

describe("a NIfTI file", function()
  it("gives the same volume in every version, byte order and container", function()
    for _, name in ipairs { "a.nii", "a.nii.gz", "a.hdr", "a.hdr.gz" } do
      for form = 0, 3 do
        local options = {
          dims = { 20, 16, 10 },
          type = "short",
          values = ramp(-300, 3200),
          affine = OBLIQUE,
          slope = 0.5,
          intercept = -8,
        }
        options.version, options.big_endian, options.padding = form % 2 + 1, form > 1, form * 3
        local loaded = load(write(options, name))
        assert.are.same(options.values, loaded.voxels)
        assert.are.same({ options.dims, OBLIQUE, "ALS" }, { loaded.dims, loaded.affine, loaded.orientation })
        assert.are.same(
          { "short", 0.5, -8, {} },
          { loaded.type, loaded.slope, loaded.intercept, loaded.warnings }
        )
      end
    end
  end)

  it("keeps the five kernel types and their signs, and makes float of the rest", function()
    for stored, case in pairs {
      char = { -128, "char" },
      uchar = { 232, "uchar" },
      short = { -2048, "short" },
      ushort = { 65512, "ushort" },
      float = { -0.25, "float" },
      int = { -70000, "float" },
      uint = { 70000, "float" },
      long = { -5, "float" },
      ulong = { 5, "float" },
      double = { -3.5, "float" },
    } do
      for _, big_endian in ipairs { false, true } do
        local loaded = load(write { type = stored, values = ramp(case[1]), big_endian = big_endian })
        assert.are.same(
          { case[2], ramp(case[1]), 1, 0 },
          { loaded.type, loaded.voxels, loaded.slope, loaded.intercept }
        )
      end
    end
  end)

  it("loses nothing to a large offset", function()
    for stored, first in pairs { int = -2000000001, uint = 4000000001, long = 1 << 50, double = 1e12 + 0.5 } do
      assert.are.same(ramp(first), load(write { type = stored, values = ramp(first) }).values)
    end
    assert.are.same(ramp(0), load(write { type = "ulong", values = ramp(1 << 63) }).voxels)
  end)

  it("holds doubles that float cannot", function()
    for _, unit in ipairs { 2.0 ^ 1020, 2.0 ^ -1000 } do
      local values = ramp(-12)
      for position, value in ipairs(values) do
        values[position] = value * unit
      end
      assert.are.same(values, load(write { type = "double", values = values }).values)
    end
    local with_outlier = { 2.0 ^ 150, 1.0625, 2, 3 }
    assert.are.same(
      with_outlier,
      load(write { dims = { 2, 2 }, type = "double", values = with_outlier }).values
    )
  end)

  it("gives the magnitude of complex voxels, and says so", function()
    local values = { 3, 4, -5, 12, 0, 0, 0, -2 }
    local loaded = load(write { dims = { 2, 2 }, type = "float2", values = values, big_endian = true })
    assert.are.same({ 5, 13, 0, 2 }, loaded.values)
    support.assert_contains(loaded.warnings[1], "magnitude")
  end)

  it("keeps NaN and infinities", function()
    for _, stored in ipairs { "float", "double" } do
      local voxels =
        load(write { dims = { 2, 2 }, type = stored, values = { 0 / 0, -math.huge, 1, 2 } }).voxels
      assert.is_true(voxels[1] ~= voxels[1])
      assert.are.same({ -math.huge, 1, 2 }, { table.unpack(voxels, 2) })
    end
  end)

  it("is unscaled when its slope is 0 or NaN", function()
    for _, slope in ipairs { 0, 0 / 0 } do
      assert.are.same(ramp(0), load(write { slope = slope, intercept = 7 }).values)
    end
    assert.are.equal(46, load(write { slope = 2, intercept = 0 / 0 }).values[COUNT])
  end)

  it("gives the chosen volume of a series", function()
    for _, name in ipairs { "a.nii", "a.nii.gz" } do
      local path = write({ dims = { 4, 3, 2, 3 }, values = ramp(0, 3 * COUNT) }, name)
      for index = 1, 3 do
        local loaded = load(path, { index = index })
        assert.are.same(
          { DIMS, ramp((index - 1) * COUNT), {} },
          { loaded.dims, loaded.voxels, loaded.warnings }
        )
      end
      assert.are.same(
        { "there are 3 volumes; taking the first, and index = N picks another" },
        load(path).warnings
      )
      support.assert_raises(function()
        volume.load(path, { index = 4 })
      end, name, "no volume 4; it has 3")
    end
  end)

  it("may be a single slice", function()
    assert.are.same({ 6, 4, 1 }, load(write { dims = { 6, 4 } }).dims)
  end)

  it("may be several gzip members, or have bytes after its voxels", function()
    local values = ramp(0, 4000)
    local path = write { dims = { 20, 20, 10 }, type = "short", values = values }
    for _, command in ipairs {
      'head -c 999 "$0" | gzip; tail -c +1000 "$0" | gzip',
      '(cat "$0"; echo more) | gzip',
    } do
      assert.are.same(
        values,
        load(support.write(path .. ".gz", support.run({ "sh", "-c", command, path }).output)).voxels
      )
    end
  end)

  it("is read under exactly the given name", function()
    local path = write({ values = ramp(1) }, "a.nii.gz")
    assert_refused(path:sub(1, -4), "No such file")
    nifti.write(path:sub(1, -4), { dims = DIMS, values = ramp(2) })
    assert.are.same(ramp(1), load(path).voxels)
    assert(os.rename(path, path .. ".bak"))
    assert.are.same(ramp(1), load(path .. ".bak").voxels)
  end)

  it("is found by either half of a pair, whose voxels may start like gzip", function()
    local values = table.move({ 0x1f, 0x8b, 8 }, 1, 3, 1, ramp(0))
    local path = write({ values = values }, "a.hdr")
    local data = path:gsub("hdr$", "img")
    assert.are.same(values, load(path).voxels)
    assert.are.same(values, load(data).voxels)
    support.run { "gzip", data }
    assert.are.same(values, load(path).voxels)
  end)

  it("has its voxels right past 2^31 bytes", function()
    local path = write { dims = { 1024, 1024, 2, 2100 }, values = {} }
    local file <close> = assert(io.open(path, "r+b"))
    file:seek("set", 352 + 2100 * (2 << 20) - 1)
    file:write("\42"):flush()
    local voxels <close> = volume.load(path, { index = 2100 }).voxels
    assert.are.same({ 0, 42 }, { voxels[#voxels - 1], voxels[#voxels] })
  end)
end)

describe("a NIfTI file's place in the patient", function()
  it("is right for all 48 axis orders and flips", function()
    local letters = { { "R", "L" }, { "A", "P" }, { "S", "I" } }
    for _, order in ipairs { "123", "132", "213", "231", "312", "321" } do
      for flips = 0, 7 do
        local matrix, expected = { { 0, 0, 0, 5 }, { 0, 0, 0, 6 }, { 0, 0, 0, 7 } }, ""
        for column = 1, 3 do
          local row, flip = tonumber(order:sub(column, column)), flips >> (column - 1) & 1
          matrix[row][column], expected = column * (1 - 2 * flip), expected .. letters[row][flip + 1]
        end
        local loaded = load(write { affine = matrix })
        assert.are.same(
          { matrix, expected, { 1, 2, 3 } },
          { loaded.affine, loaded.orientation, loaded.spacing }
        )
      end
    end
  end)

  it("comes from the qform when there is no sform", function()
    -- A third of a turn about (1, 1, 1) takes x to y, y to z and z to x.
    local loaded = load(write { quaternion = { 0.5, 0.5, 0.5, 7, 8, 9 }, qfac = -1, spacing = { 1, 2, 3 } })
    assert.are.same({ { 0, 0, -3, 7 }, { 1, 0, 0, 8 }, { 0, 2, 0, 9 } }, loaded.affine)
    assert.are.same({ "ASL", {} }, { loaded.orientation, loaded.warnings })
  end)

  it("is in mm whatever the file's units", function()
    for units, factor in pairs { [1 + 8] = 1000, [3] = 0.001, [0] = 1 } do
      local loaded = load(write { affine = OBLIQUE, units = units })
      assert.are.near(1.5 * factor, loaded.spacing[1], 1e-12)
      assert.are.near(30 * factor, loaded.affine[3][4], 1e-12)
    end
  end)

  it("comes with a warning when it is in doubt", function()
    local level, flat = { 0, 0, 0, 0, 0, 0 }, { OBLIQUE[1], OBLIQUE[1], OBLIQUE[3] }
    for _, case in ipairs {
      { { affine = false }, "LAS", "orientation is unknown" },
      { { header = { magic = "" } }, "LAS", "orientation is unknown" },
      { { affine = OBLIQUE, quaternion = level, qfac = -1 }, "ALS", "mirror each other" },
      { { affine = flat, quaternion = level, spacing = { 1, 1, 1 } }, "RAS", "sform cannot be inverted" },
      { { quaternion = level, spacing = { 1, 0, 1 } }, "RAS", "spacing along axis 2 is 0" },
      { { quaternion = { 0 / 0, 0, 0, 0, 0, 0 } }, "LAS", "orientation is unknown" },
    } do
      local loaded = load(write(case[1], "a.hdr"))
      assert.are.same({ case[2], 1 }, { loaded.orientation, #loaded.warnings })
      support.assert_contains(loaded.warnings[1], case[3])
    end
  end)
end)

describe("a bad volume file", function()
  for fault, case in pairs {
    ["colours that are not the fifth dimension"] = { { header = { intent = 2003 } }, "expected XxYxZx1x3" },
    ["CIFTI"] = { { header = { intent = 3006 } }, "CIFTI matrix" },
    ["one dimension"] = { { dims = { 24 } }, "1-D", "24" },
    ["one dimension in space"] = { { dims = { 1, 12, 1, 2 } }, "1-D", "1x12x1x2" },
    ["a negative size"] = { { dims = { 4, -3, 2 } }, "impossible size 4x-3x2" },
    ["nine dimensions"] = { { header = { dim = { 9 } } }, "9 dimensions" },
    ["an unknown type"] = { { header = { datatype = 77 } }, "unknown data type 77" },
    ["128-bit floats"] = { { header = { datatype = 1536 } }, "float128" },
    ["an offset of NaN"] = { { header = { offset = 0 / 0 } }, "impossible offset" },
    ["an offset past the end"] = { { header = { offset = 1e30 } }, "truncated" },
    ["too few voxels"] = { { dims = { 4, 3, 3 } }, "promises 388 bytes", "holds 376" },
    ["too few volumes"] = { { dims = { 4, 3, 2, 2 } }, "promises 400 bytes", "holds 376" },
    ["an absurd size"] = { { dims = { 30000, 30000, 30000 } }, "promises 27000000000352 bytes" },
    ["a size that wraps to 0"] = { { dims = { 1 << 32, 1 << 32, 2 }, version = 2 }, "truncated" },
  } do
    it("is refused for " .. fault, function()
      assert_refused(write(case[1], "scan.nii"), table.unpack(case, 2))
      assert_refused(write(case[1], "scan.nii.gz"), table.unpack(case, 2))
    end)
  end

  it("is refused when it is no volume at all", function()
    local folder = support.folder()
    assert_refused(folder .. "/absent.nii", "No such file")
    assert_refused(support.write(folder .. "/empty.nii", ""), "empty")
    assert_refused(support.write(folder .. "/prose.nii", ("words "):rep(200)), "not a NIfTI volume")
    assert_refused(cut(write {}, 200), "truncated", "176 of the header's 348 bytes")
    support.run({ "sh", "-c", "mkdir folder.nii; mkfifo pipe.nii" }, { folder = folder })
    assert_refused(folder .. "/folder.nii", "it is a folder")
    assert_refused(folder .. "/pipe.nii", "not a regular file")
  end)

  it("is refused when half of its pair is missing or short", function()
    local path = write({}, "scan.hdr")
    local data = cut(path:gsub("hdr$", "img"), 1)
    assert_refused(path, "scan.img", "promises 24 bytes", "holds 23")
    os.rename(data, data .. ".gone")
    assert_refused(path, "its data file", "scan.img", "No such file")
    os.rename(path, data)
    assert_refused(data, "its header file", "scan.hdr", "No such file")
  end)

  it("is refused when its gzip data are cut or altered, even in a volume that was not asked for", function()
    for _, dims in ipairs { { 40, 40, 40 }, { 40, 40, 10, 4 } } do
      local function noisy()
        return write({ dims = dims, values = noise }, "scan.nii.gz")
      end
      for _, bytes in ipairs { 1, 8, 9000 } do
        assert_refused(cut(noisy(), bytes), "truncated")
      end
      assert_refused(
        change(noisy(), function(bytes)
          return bytes:sub(1, -101) .. string.char(bytes:byte(-100) ~ 1) .. bytes:sub(-99)
        end),
        "damaged"
      )
    end
  end)

  it("gives a volume or a message whatever happens to its header, and prints nothing", function()
    local script = [[
      local volume, path = require "clengine.volume", ...
      local sound, refused = io.open(path, "rb"):read "a", 0
      math.randomseed(2)
      for _ = 1, 1500 do
        local at = math.random(#sound - 100)
        local junk = ({ "\0\0\0\0", "\255\255\255\127", "\0\128", string.char(math.random(0, 255)) })[math.random(4)]
        io.open(path, "r+b"):write(sound:sub(1, at - 1), junk, sound:sub(at + #junk)):close()
        local loaded, message = pcall(volume.load, path)
        assert(loaded or message:find("cannot read " .. path, 1, true), message)
        refused = refused + (loaded and 0 or 1)
      end
      print(refused > 0)]]
    for version = 1, 2 do
      local path =
        write { type = "int", version = version, affine = OBLIQUE, quaternion = { 0, 0, 0, 0, 0, 0 } }
      local result = support.clengine({ "-", path }, { input = script })
      assert.are.same({ status = 0, output = "true\n", errors = "" }, result)
    end
  end)
end)

describe("volume.new", function()
  it("shares the array and works out the rest", function()
    local voxels <close> = cl.array("short", COUNT)
    local made = volume.new { voxels = voxels, dims = DIMS, spacing = { 1, 2, 3 }, slope = 0, intercept = 5 }
    assert.are.equal(voxels, made.voxels)
    assert.are.same({ { 1, 0, 0, 0 }, { 0, 2, 0, 0 }, { 0, 0, 3, 0 } }, made.affine)
    assert.are.same({ "RAS", 1, 0, {} }, { made.orientation, made.slope, made.intercept, made.warnings })
  end)

  it("converts a wide type, under the given scaling", function()
    local voxels <close> = cl.array("uint", ramp(4000000001))
    local made = volume.new { voxels = voxels, dims = DIMS, slope = 2, intercept = 1 }
    local floats <close> = made.voxels
    assert.are.same({ "float", 8000000005 }, { floats.type, floats[2] * made.slope + made.intercept })
  end)

  it("names what is wrong", function()
    local voxels <close> = cl.array("uchar", COUNT)
    local vectors <close> = cl.array("uchar4", COUNT)
    for _, case in ipairs {
      { { voxels = ramp(0) }, "voxels", "an array" },
      { { voxels = vectors }, "one number a voxel", "uchar4" },
      { { dims = { 4, 3, 3 } }, "4x3x3 make 36 voxels", "has 24" },
      { { dims = { 6, 4 } }, "dims", "3 elements" },
      { { dims = { 48, 0.5, 1 } }, "dims[2]", "whole number" },
      { { spacing = { 1, 0, 1 } }, "spacing[2]", "positive" },
      { { spacing = { 1, 1, 1 }, affine = OBLIQUE }, "not both" },
      { { affine = { OBLIQUE[1], OBLIQUE[1], OBLIQUE[3] } }, "cannot be inverted" },
      { { affine = { OBLIQUE[1], OBLIQUE[2], { 0, 0, 1 } } }, "affine[3]", "4 elements" },
      { { slope = math.huge }, "slope", "finite" },
      { { spaceing = {} }, "spacing" },
    } do
      local fields = case[1]
      fields.voxels, fields.dims = fields.voxels or voxels, fields.dims or DIMS
      support.assert_raises(function()
        volume.new(fields)
      end, "volume.new", table.unpack(case, 2))
    end
  end)
end)
