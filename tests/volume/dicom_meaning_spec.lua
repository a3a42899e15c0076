-- DICOM's segmentations, and the attributes that change where voxels lie or what they mean.
local dicom = require "support.dicom"
local support = require "support"
local volume = require "clengine.volume"

-- A file of 3x2 pixels a frame.
local function write(options, path)
  options.columns, options.rows = options.columns or 3, options.rows or 2
  options.values = options.values or { 0, 1, 2, 3, 4, 5 }
  return dicom.write(path or support.folder() .. "/image", options)
end

local function values_of(loaded)
  local values = loaded.voxels:totable()
  for position, value in ipairs(values) do
    values[position] = value * loaded.slope + loaded.intercept
  end
  return values
end

local function range_of(loaded)
  local low, high = math.huge, -math.huge
  for _, value in ipairs(values_of(loaded)) do
    low, high = math.min(low, value), math.max(high, value)
  end
  return { low, high }
end

local function warnings(loaded)
  return table.concat(loaded.warnings, "\n")
end

local function frame(z, segment, values)
  return { position = { 0, 0, z }, segment = segment, values = values }
end

local function segmentation(kind, frames, options, path)
  options = options or {}
  options.bits, options.frames = options.bits or kind == "BINARY" and 1 or 8, frames
  options.modality, options.unsigned = "SEG", true
  options.extra = { { 0x00620001, "CS", kind }, table.unpack(options.extra or {}) }
  return write(options, path)
end

local FULL = { 1, 1, 1, 1, 1, 1 }

describe("a DICOM segmentation", function()
  it("unpacks bits across frames, and leaves omitted slices empty, in every encoding", function()
    local frames = {
      frame(6, 300, { 0, 0, 0, 0, 1, 1 }),
      frame(0, 1, { 1, 0, 1, 0, 0, 0 }),
      frame(0, 2, { 0, 1, 0, 0, 0, 1 }),
    }
    for _, syntax in ipairs { "explicit", "implicit", "deflated" } do
      local loaded = volume.load(segmentation("BINARY", frames, { syntax = syntax, slice_spacing = 3 }))
      assert.are.same({ 1, 2, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 300, 300 }, values_of(loaded))
      assert.are.same({ { 1, 1, 3 }, {} }, { loaded.spacing, loaded.warnings })
    end
  end)

  it("finds its slices' spacing from the gaps, or warns that they are uneven", function()
    local loaded =
      volume.load(segmentation("LABELMAP", { frame(0, nil, FULL), frame(2, nil, FULL), frame(8, nil, FULL) }))
    assert.are.same(
      { 5, 0, 1, {} },
      { loaded.dims[3], loaded.voxels[13], loaded.voxels[25], loaded.warnings }
    )
    local uneven = segmentation("BINARY", { frame(0, 1, FULL), frame(2, 1, FULL), frame(5, 1, FULL) })
    support.assert_contains(warnings(volume.load(uneven)), "gaps between frames are uneven")
  end)

  it("gives a shared voxel to the smaller segment, and says so", function()
    local loaded =
      volume.load(segmentation("BINARY", { frame(0, 1, { 0, 1, 0, 0, 0, 0 }), frame(0, 2, FULL) }))
    assert.are.same({ 2, 1, 2, 2, 2, 2 }, values_of(loaded))
    assert.are.same(
      { "segments overlap, such as 1 and 2; a voxel in several goes to the smallest" },
      loaded.warnings
    )
  end)

  it("thresholds fractions at half their maximum, and says so", function()
    local options = { syntax = "rle", extra = { { 0x0062000E, "US", 100 } } }
    local loaded =
      volume.load(segmentation("FRACTIONAL", { frame(0, 4, { 0, 1, 49, 50, 51, 100 }) }, options))
    assert.are.same({ 0, 0, 0, 4, 4, 4 }, values_of(loaded))
    support.assert_contains(warnings(loaded), "fractional", "one half")
  end)

  it("takes a label map's colours from its palette, and names in Latin-1", function()
    local extra = {
      { 0x00080005, "CS", "ISO_IR 100" },
      { 0x00281101, "US", { 2, 0, 8 } },
      { 0x00281201, "OW", "\0\255" },
      { 0x00281202, "OW", "\0\51" },
      { 0x00281203, "OW", "\0\0" },
      { 0x00620002, "SQ", { { { 0x00620004, "US", 1 }, { 0x00620005, "LO", "L\xE4sion" } } } },
    }
    local options = { photometric = "PALETTE COLOR", extra = extra }
    local loaded = volume.load(segmentation("LABELMAP", { frame(0, nil, FULL) }, options))
    assert.are.same({ { "Läsion" }, { { 1, 1, 0.2, 0 } } }, { loaded.label_names, loaded.label_colours })
  end)

  it("gives way to a scan in its folder", function()
    local folder = support.folder()
    write({ position = { 0, 0, 0 } }, folder .. "/ct")
    segmentation("BINARY", { frame(0, 1, FULL), frame(1, 1, FULL) }, { series = 2 }, folder .. "/seg")
    assert.are.same(
      { "CT", "SEG" },
      { volume.load(folder).modality, volume.load(folder, { series = 2 }).modality }
    )
  end)

  it("is refused where its frames cannot be placed or told apart", function()
    for cause, path in pairs {
      ["which segment"] = segmentation("BINARY", { frame(0, nil, FULL) }),
      ["at most 4096"] = segmentation(
        "BINARY",
        { frame(0, 1, FULL), frame(1e9, 1, FULL) },
        { slice_spacing = 1 }
      ),
      ["same place"] = segmentation("LABELMAP", { frame(0, nil, FULL), frame(0, nil, FULL) }),
      ["tiles"] = segmentation(
        "BINARY",
        { frame(0, 1, FULL), { position = { 3, 0, 0 }, segment = 1, values = FULL } }
      ),
      ["HEIGHTMAP segmentation"] = segmentation("HEIGHTMAP", { frame(0, 1, FULL) }),
    } do
      support.assert_raises(function()
        volume.load(path)
      end, path, cause)
    end
  end)
end)

describe("a DICOM image", function()
  local function load(options)
    options.position = { 0, 0, 0 }
    return volume.load(write(options))
  end

  local function mapping(slope, intercept)
    return { { 0x00409224, "FD", intercept }, { 0x00409225, "FD", slope } }
  end

  it("may hold floats or doubles, which are rescaled once", function()
    for _, syntax in ipairs { "explicit", "implicit", "deflated" } do
      for _, bits in ipairs { 32, 64 } do
        local values = { -0.5, 0, 0.25, 1, 2, 3 }
        local loaded = load { syntax = syntax, bits = bits, is_float = true, slope = 2, values = values }
        assert.are.same({ -1, 0, 0.5, 2, 4, 6 }, values_of(loaded))
      end
    end
  end)

  it("goes through its modality LUT, whose ends serve values beyond them", function()
    local function through(entries, syntax)
      local lut = { { 0x00283002, "US", { 3, 0xFFFF, 16 } }, { 0x00283006, "US", entries } }
      return load {
        syntax = syntax,
        values = { -9, -1, 0, 1, 2, 9 },
        extra = { { 0x00283000, "SQ", { lut } } },
      }
    end
    for _, syntax in ipairs { "explicit", "implicit", "rle" } do
      assert.are.same({ 7, 7, 60000, 9, 9, 9 }, values_of(through({ 7, 60000, 9 }, syntax)))
    end
    support.assert_contains(warnings(through { 7 }), "modality LUT is damaged")
  end)

  it("is mapped to real world values by a line or a table, unless it is rescaled", function()
    local line = { { 0x00409096, "SQ", { mapping(0.5, 10) } } }
    assert.are.same({ 10, 12.5 }, range_of(load { extra = line }))
    assert.are.same({ 0, 15 }, range_of(load { extra = line, slope = 3 }))
    local entries = { { 0x00409212, "OD", ("<dd"):pack(-0.5, 8) }, { 0x00409216, "US", 2 } }
    assert.are.same(
      { -0.5, -0.5, -0.5, 8, 8, 8 },
      values_of(load { extra = { { 0x00409096, "SQ", { entries } } } })
    )
  end)

  it("names what it does not apply", function()
    for warning, options in pairs {
      ["differs from its rescaling"] = { slope = 3, extra = { { 0x00409096, "SQ", { mapping(2, 0) } } } },
      ["several real world"] = { extra = { { 0x00409096, "SQ", { mapping(2, 0), mapping(3, 0) } } } },
      ["slope or intercept is not a number"] = { slope = "two" },
      ["MONOCHROME1"] = { photometric = "MONOCHROME1" },
      ["stored as 5 are padding"] = { extra = { { 0x00280120, "US", 5 } } },
      ["quadruped"] = { extra = { { 0x00102210, "CS", "QUADRUPED" } } },
      ["views or times"] = {
        frames = { { values = FULL }, { values = FULL } },
        extra = { { 0x00540010, "US", { 1, 1 } } },
      },
    } do
      support.assert_contains(warnings(load(options)), warning)
    end
    assert.is_nil(warnings(load { extra = { { 0x00280120, "US", -2000 & 0xFFFF } } }):find "padding")
  end)

  it("takes the size of a pixel from whichever attribute has it", function()
    for _, tag in ipairs { 0x00181164, 0x00182010, 0x30020011, 0x00280034 } do
      assert.are.same({ 1, 2, 1 }, load({ spacing = false, extra = { { tag, "DS", { 2, 1 } } } }).spacing)
    end
    local loaded = load { spacing = { 0.25 } }
    assert.are.same({ 0.25, 0.25, 1 }, loaded.spacing)
    support.assert_contains(warnings(loaded), "not two positive numbers")
  end)

  it("of a dose is scaled, and placed by its frame offsets", function()
    local extra = { { 0x3004000C, "DS", { 0, -4 } }, { 0x3004000E, "DS", 0.5 } }
    local path = write {
      position = { 0, 0, 0 },
      values = { 2, 2, 2, 2, 2, 2, 6, 6, 6, 6, 6, 6 },
      extra = { { 0x00280008, "IS", 2 }, table.unpack(extra) },
    }
    local loaded = volume.load(path)
    assert.are.same(
      { 3, 1, { 0, 0, 4, -4 } },
      { values_of(loaded)[1], values_of(loaded)[7], loaded.affine[3] }
    )
  end)

  it("of gated slices is a volume for each time slot, with or without a position", function()
    local values = {}
    for position = 1, 24 do
      values[position] = (position + 5) // 6
    end
    for _, position in ipairs { { 0, 0, 0 }, false } do
      local extra = {
        { 0x00280008, "IS", 4 },
        { 0x00540070, "US", { 2, 1, 2, 1 } },
        { 0x00540080, "US", { 1, 1, 2, 2 } },
      }
      local loaded = volume.load(
        write { position = position, slice_spacing = 2, values = values, extra = extra },
        { index = 2 }
      )
      assert.are.same({ { 3, 2, 2 }, 1, 3 }, { loaded.dims, loaded.voxels[1], loaded.voxels[7] })
    end
  end)

  it("in a United Imaging mosaic is cut into tiles, each at its own position", function()
    local options = { columns = 4, image_type = "ORIGINAL\\VFRAME", values = { 1, 2, 5, 6, 3, 4, 7, 8 } }
    support.assert_raises(function()
      volume.load(write(options))
    end, "United Imaging mosaic")
    options.extra = {
      { 0x00651051, "SQ", { { { 0x00200032, "DS", { 0, 0, 9 } } }, { { 0x00200032, "DS", { 0, 0, 4 } } } } },
    }
    local loaded = volume.load(write(options))
    assert.are.same({ { 5, 6, 7, 8, 1, 2, 3, 4 }, { 0, 0, 5, 4 } }, { values_of(loaded), loaded.affine[3] })
  end)
end)

-- The true values are pydicom's and dcm2niix's.
describe("a real DICOM file", function()
  if not support.data "dicom/MANIFEST.tsv" then return pending(support.NO_DATA) end

  local function load(name, options)
    return volume.load(support.data("dicom/" .. name), options)
  end

  local function count(voxels, label)
    return select(2, voxels:tostring():gsub(string.char(label), ""))
  end

  it("with a binary segmentation equals its NRRD, and has 3D Slicer's colour for a liver", function()
    local loaded, oracle = load "liver_seg.dcm", load "liver_seg.nrrd"
    assert.is_true(loaded.voxels:tostring() == require("clengine").array("uchar", oracle.voxels):tostring())
    for row = 1, 3 do
      for column = 1, 4 do
        assert.is_near(oracle.affine[row][column], loaded.affine[row][column], 1e-6)
      end
      assert.is_near(({ 221, 130, 101 })[row], 255 * loaded.label_colours[1][row + 1], 1)
    end
    assert.are.same({ { "Liver" }, {} }, { loaded.label_names, loaded.warnings })
  end)

  it("with overlapping segments keeps the smallest whole", function()
    local loaded = load "overlapping_seg.dcm"
    assert.are.same({ 4713, "DARK_BLUE" }, { count(loaded.voxels, 5), loaded.label_names[5] })
    support.assert_contains(warnings(loaded), "segments overlap")
  end)

  it("with a sparse label map has an empty slice", function()
    local loaded, counts = load "sparse_labelmap.dcm", {}
    for slice = 1, loaded.dims[3] do
      counts[slice] = count(loaded.voxels:slice((slice - 1) * 24 * 38 + 1, 24 * 38), 1)
    end
    assert.are.same({ { 315, 0, 315 }, 2.5 }, { counts, loaded.spacing[3] })
  end)

  it("with floats or a modality LUT has its true range", function()
    assert.is_near(0.94158, range_of(load "float_pixels.dcm")[2], 1e-5)
    assert.are.same({ 0, 65535 }, range_of(load "modality_lut.dcm"))
  end)

  it("from United Imaging unpacks to 17 volumes", function()
    local loaded = load "united_imaging_mosaic"
    assert.are.same({ 64, 64, 20 }, loaded.dims)
    assert.is_near(4.2, loaded.spacing[3], 1e-4)
    assert.is_near(114.442863, loaded.affine[1][4], 1e-6)
    support.assert_contains(warnings(loaded), "there are 17 volumes")
  end)

  it("that is gated, mapped or oddly spaced has its true shape and values", function()
    local folder = support.data "../faults/volumes"
    if not folder then return pending(support.NO_DATA) end
    local gated, spaced = folder .. "/gated.dcm", volume.load(folder .. "/three_spacings")
    assert.are.same({ { 20, 16, 4 }, 3 }, { volume.load(gated).dims, volume.count(gated) })
    assert.are.same({ 0, 1179.75 }, range_of(volume.load(folder .. "/spect.dcm")))
    assert.are.same({ 0.5, 0.5, 2.5 }, spaced.spacing)
    assert.are.same(
      { "its pixel spacing is not two positive numbers; taking 0.5 by 0.5 mm" },
      spaced.warnings
    )
  end)
end)
