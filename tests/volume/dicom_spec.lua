local cl = require "clengine"
local dicom = require "support.dicom"
local support = require "support"
local volume = require "clengine.volume"

local COLUMNS, ROWS = 5, 4

local function slice_values(first)
  local values = {}
  for position = 1, COLUMNS * ROWS do
    values[position] = first + position - 1
  end
  return values
end

local function with(base, extra)
  local merged = {}
  for _, options in ipairs { base, extra or {} } do
    for name, value in pairs(options) do
      merged[name] = value
    end
  end
  return merged
end

-- A slice at height z, whose values count up from 100 z.
local function slice(z, extra)
  local options =
    { columns = COLUMNS, rows = ROWS, position = { 0, 0, z }, values = slice_values(math.floor(100 * z)) }
  return with(options, extra)
end

local function folder_of(slices, folder)
  folder = folder or support.folder()
  for position, options in ipairs(slices) do
    dicom.write(("%s/%s"):format(folder, options.name or "I" .. position), options)
  end
  return folder
end

local function stack(heights, extra)
  local slices = {}
  for position, z in ipairs(heights) do
    slices[position] = slice(z, extra)
  end
  return slices
end

-- What the first voxel of each slice stands for.
local function corners(loaded)
  local values = {}
  for z = 1, loaded.dims[3] do
    values[z] = loaded.voxels[(z - 1) * loaded.dims[1] * loaded.dims[2] + 1] * loaded.slope + loaded.intercept
  end
  return values
end

local function assert_refused(path, ...)
  local message = support.assert_raises(function()
    volume.load(path)
  end, ...)
  assert.is_nil(message:find "\n")
end

local function warnings(loaded)
  return table.concat(loaded.warnings, "\n")
end

describe("a DICOM folder", function()
  it("is sorted by position and placed in the patient, in every encoding", function()
    for _, extra in ipairs {
      { syntax = "explicit" },
      { syntax = "implicit" },
      { syntax = "big" },
      { syntax = "rle" },
      { syntax = "implicit", is_bare = true },
      { bits = 32 },
    } do
      local loaded = volume.load(folder_of(stack({ 4, -2, 2, 0 }, with(extra, { spacing = { 0.5, 3 } }))))
      assert.are.same({ -200, 0, 200, 400 }, corners(loaded))
      assert.are.same(slice_values(400), loaded.voxels:slice(61):totable())
      assert.are.same({ { -3, 0, 0, 0 }, { 0, -0.5, 0, 0 }, { 0, 0, 2, -2 } }, loaded.affine)
      assert.are.same({ { 5, 4, 4 }, "CT", {} }, { loaded.dims, loaded.modality, loaded.warnings })
    end
  end)

  it("keeps a shared scale, and applies slopes that differ by slice or by frame", function()
    local shared = volume.load(folder_of(stack({ 0, 1 }, { slope = 2, intercept = -1024 })))
    assert.are.same({ "short", -1024, -824 }, { shared.voxels.type, table.unpack(corners(shared)) })
    assert.are.same({ 0, 100 }, corners(volume.load(folder_of(stack({ 0, 1 }, { slope = 0 })))))

    local slices = { slice(3, { slope = 0.125 }), slice(1, { intercept = -7 }), slice(2, { slope = -2 }) }
    assert.are.same({ 93, -400, 37.5 }, corners(volume.load(folder_of(slices))))
    for _, syntax in ipairs { "explicit", "implicit", "rle" } do
      local options = { columns = COLUMNS, rows = ROWS, frames = slices, syntax = syntax, spacing = { 2, 2 } }
      local loaded = volume.load(dicom.write(support.folder() .. "/enhanced", options))
      assert.are.same({ { 93, -400, 37.5 }, { 2, 2, 1 } }, { corners(loaded), loaded.spacing })
    end
  end)

  it("keeps only the stored bits, with their sign", function()
    for _, case in ipairs {
      { -2, 0x0FFE },
      { 5, 0xA005 },
      { -2, 0x0FFE, syntax = "rle" },
      { 4094, 0xFFFE, unsigned = true },
      { -2, 0xFFE3, high_bit = 15 },
    } do
      local options = slice(0, with(case, { stored = 12, values = slice_values(case[2] - 19) }))
      assert.are.equal(case[1], volume.load(folder_of { options }).voxels[20])
    end
  end)

  it("puts every voxel of a tilted gantry where it was measured", function()
    local down, slices = { 0, math.cos(math.rad(18.5)), -math.sin(math.rad(18.5)) }, {}
    for z = 1, 4 do
      slices[z] = slice(2.5 * z, { orientation = { 1, 0, 0, table.unpack(down) } })
    end
    local loaded = volume.load(folder_of(slices))
    for row, expected in ipairs { -4, -3 * down[2], 7.5 + 3 * down[3] } do
      local x, y, z, origin = table.unpack(loaded.affine[row])
      assert.is_near(expected, 4 * x + 3 * y + 2 * z + origin, 1e-9)
    end
    assert.are.same({}, loaded.warnings)
  end)

  it("resamples uneven gaps with a warning, but not positions that are merely rounded", function()
    local loaded = volume.load(folder_of(stack { 0, 1, 2, 3, 7, 9 }))
    assert.are.same({ 0, 100, 200, 300, 400, 500, 600, 700, 800, 900 }, corners(loaded))
    assert.are.same({ 1, 1, 1 }, loaded.spacing)
    support.assert_contains(warnings(loaded), "uneven, from 1 to 4 mm")
    assert.are.same({}, volume.load(folder_of(stack { 0, 0.6, 1.3, 1.9, 2.5 })).warnings)
    local drifting = volume.load(folder_of { slice(0), slice(1, { position = { 3, 0, 1 } }), slice(2) })
    support.assert_contains(warnings(drifting), "3 mm off one line")
  end)

  it("reads repeated positions as a series of volumes, and a copied file once", function()
    local slices = {}
    for _, moment in ipairs { 3, 1, 2 } do
      for z = 0, 1 do
        slices[#slices + 1] = slice(z, { instance = 10 * moment + z, values = slice_values(10 * moment + z) })
      end
    end
    local folder = folder_of(slices)
    support.write(folder .. "/I1 (copy)", support.read(folder .. "/I1"))
    assert.are.same(
      { "there are 3 volumes; taking the first, and index = N picks another" },
      volume.load(folder).warnings
    )
    assert.are.same({ 10, 11 }, corners(volume.load(folder)))
    assert.are.same({ 30, 31 }, corners(volume.load(folder, { index = 3 })))
    os.remove(folder .. "/I2")
    support.assert_contains(warnings(volume.load(folder)), "from 2 to 3 images each")
  end)

  it("lists its series, takes the longest, and skips what is no image", function()
    local folder = folder_of(stack({ 0, 1 }, { series = 2, description = "Thin" }))
    os.execute("mkdir " .. support.quote(folder .. "/deeper"))
    os.execute("ln -s .. " .. support.quote(folder .. "/deeper/loop"))
    folder_of(stack({ 5, 6, 7 }, { series = 10, modality = "MR" }), folder .. "/deeper")
    dicom.write(folder .. "/report", { class = "1.2.840.10008.5.1.4.1.1.88.11", series = 11 })
    dicom.write(folder .. "/DICOMDIR", { class = "1.2.840.10008.1.3.10" })
    support.write(folder .. "/README", ("words "):rep(100))
    support.write(folder .. "/lookalike", "\8\0\0\0" .. ("\xFF"):rep(300))

    local loaded = volume.load(folder)
    assert.are.same({ "MR", 500, 600, 700 }, { loaded.modality, table.unpack(corners(loaded)) })
    support.assert_contains(
      warnings(loaded),
      "taking series 2",
      '1: CT 5x4x2 "Thin"',
      "2: MR 5x4x3",
      "series = N"
    )
    assert.are.same(corners(loaded), corners(volume.load(folder .. "/DICOMDIR")))
    assert.are.same({ 0, 100 }, corners(volume.load(folder, { series = 1 })))
    assert.are.same({ 0, 100 }, corners(volume.load(folder, { series = "1.2.4.2" })))
    local context <close> = cl.context()
    assert.are.equal(2, #volume.describe(context, folder, { spacing = { 1, 1, 1 } }).series)
    support.assert_raises(function()
      volume.load(folder, { series = 3 })
    end, "there is no series 3", "2: MR 5x4x3")
  end)

  it("leaves a locator out of its series, and refuses a series of nothing else", function()
    local locator = slice(0, { orientation = { 1, 0, 0, 0, 0, -1 } })
    local loaded = volume.load(folder_of { slice(1), locator, slice(2), slice(3) })
    assert.are.same({ 100, 200, 300 }, corners(loaded))
    support.assert_contains(warnings(loaded), "left out 1")
    assert_refused(folder_of { slice(1), locator }, "mixed orientations", "not a volume")
  end)

  it("warns when it has no positions, and goes by the images' numbers", function()
    local function unplaced(z)
      return slice(z, { position = false, orientation = false, spacing = false, instance = z })
    end
    local loaded = volume.load(folder_of { unplaced(10), unplaced(2), unplaced(9) })
    assert.are.same({ 200, 900, 1000 }, corners(loaded))
    support.assert_contains(warnings(loaded), "orientation is unknown", "spacing is unknown")
  end)

  it("unpacks a mosaic in the direction that Siemens' header gives, or refuses it by name", function()
    local function entry(name, ...)
      local bytes = ("c84"):pack(name)
      for _, value in ipairs { ... } do
        bytes = bytes .. ("<I4I4I4I4c8"):pack(6, 6, 77, 6, tostring(value))
      end
      return bytes
    end
    local values = { 1, 1, 2, 2, 1, 1, 2, 2, 3, 3, 0, 0, 3, 3, 0, 0 }
    local options =
      slice(0, { columns = 4, values = values, image_type = "ORIGINAL\\MOSAIC", slice_spacing = 5 })
    assert_refused(folder_of { options }, "I1", "Siemens mosaic")
    options.siemens = entry("NumberOfImagesInMosaic", 3) .. entry("SliceNormalVector", 0, 0, -1)
    local loaded = volume.load(folder_of { options })
    assert.are.same({ 3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1 }, loaded.voxels:totable())
    assert.are.same({ { -1, 0, 0, -1 }, { 0, -1, 0, -1 }, { 0, 0, 5, -10 } }, loaded.affine)
  end)

  it("is described as stored, without the patient's name or ID", function()
    local folder = folder_of(stack({ 0, 1, 2, 9 }, { description = "Head of SURNAME", slope = 2 }))
    folder_of({ slice(0, { series = 2, description = "id90210", name = "Surname.dcm" }) }, folder)
    local result = support.clengine { "raycast", folder, "--info", "--json" }
    local info = require("dkjson").decode(result.output)
    assert.are.same({ { 5, 4, 4 }, { 1, 1, 1 }, 0, 1838 }, { info.dims, info.spacing, info.min, info.max })
    assert.is_near(619, info.mean, 1e-9)
    assert.are.same({ true, "1.2.4.2" }, { info.series[1].taken, info.series[2].uid })
    for _, secret in ipairs { "surname", "forename", "90210" } do
      assert.is_nil((result.output .. result.errors):lower():find(secret))
    end
  end)
end)

describe("bad DICOM", function()
  it("names a slice that is cut anywhere", function()
    for _, syntax in ipairs { "explicit", "implicit", "rle" } do
      local folder = folder_of(stack({ 0, 1, 2 }, { syntax = syntax }))
      local whole = support.read(folder .. "/I2")
      for length = #whole - 1, 132, support.full and -1 or -53 do
        support.write(folder .. "/I2", whole:sub(1, length))
        assert_refused(folder, "/I2: ", "truncated")
      end
    end
  end)

  it("warns of a slice that was cut short before its mark", function()
    local folder = folder_of(stack { 0, 1, 2 })
    local whole = support.read(folder .. "/I3")
    for _, length in ipairs { 0, 100, 131 } do
      support.write(folder .. "/I3", whole:sub(1, length))
      support.assert_contains(table.concat(volume.load(folder).warnings), "/I3 holds no data")
    end
  end)

  it("is not mistaken for a folder of another format, whose file is named", function()
    local folder = support.folder()
    support.write(folder .. "/T1.nii.gz", "voxels")
    assert_refused(folder, "no DICOM images", "name one file", "/T1.nii.gz")
  end)

  it("is refused for colour, one row, too few pixels, undecodable pixels or no image", function()
    assert_refused(folder_of { slice(0, { is_colour = true }) }, "I1", "colour image")
    assert_refused(folder_of { slice(0, { rows = 1 }) }, "1-D")
    assert_refused(
      folder_of { slice(0, { rows = 60000, columns = 60000 }) },
      "I1",
      "promises 7200000000 bytes"
    )
    assert_refused(folder_of { slice(0, { syntax = "jpeg" }) }, "I1", "cannot be decoded")
    assert_refused(folder_of { slice(0, { syntax = "big", bits = 32 }) }, "I1", "32-bit and big-endian")
    assert_refused(support.folder(), "no DICOM images")
    assert_refused(
      dicom.write(support.folder() .. "/sr", { class = "1.2.840.10008.5.1.4.1.1.88.11" }),
      "no DICOM image"
    )
  end)

  it("is refused past the limit on a file's frames", function()
    local path =
      dicom.write(support.folder() .. "/long", { columns = COLUMNS, rows = ROWS, frames = stack { 0, 1 } })
    support.write(path, (support.read(path):gsub("(%(\0\8\0IS)\2\0002 ", "%1\8\0001048577 ")))
    assert_refused(path, "1048577 frames", "limit is 1048576")
  end)

  it("is refused without gigabytes of memory when an element claims them", function()
    if support.is_sanitized then
      return pending "AddressSanitizer cannot run under the reader's memory limit"
    end
    local path = dicom.write(support.folder() .. "/boastful", slice(0, { syntax = "implicit" }))
    support.write(path, (support.read(path):gsub("(\x10\0\x10\0...)\0", "%1\xF0")))
    local result = support.run { "/usr/bin/time", "-f", "%M", support.executable, "raycast", path }
    support.assert_contains(result.errors, "boastful", "damaged")
    assert.is_true(tonumber(result.errors:match "(%d+)\n$") < 1 << 20)
  end)

  it("with altered bytes gives a volume or a message that names it, and leaves no process", function()
    math.randomseed(9)
    local path = support.folder() .. "/altered"
    for round = 1, support.full and 2000 or 60 do
      local syntax = ({ "explicit", "implicit", "rle" })[round % 3 + 1]
      dicom.write(path, { columns = COLUMNS, rows = ROWS, frames = stack { 0, 1, 2 }, syntax = syntax })
      local bytes = cl.array("uchar", support.read(path))
      for _ = 1, 2 do
        bytes[math.random(133, #bytes)] = math.random(0, 15)
      end
      local loaded, failure = pcall(volume.load, support.write(path, bytes:tostring()))
      if not loaded then support.assert_contains(failure, "cannot read " .. path) end
    end
    local self = support.read("/proc/self/stat"):match "%d+"
    assert.are.equal("", support.read(("/proc/self/task/%s/children"):format(self)) or "")
  end)
end)
