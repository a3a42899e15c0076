local cl = require "clengine"
local dicom = require "support.dicom"
local nifti = require "support.nifti"
local npy = require "clengine.npy"
local support = require "support"
local volume = require "clengine.volume"

local DIMS, COUNT = { 6, 5, 4 }, 120
-- In RAS. The headers below spell the same placement in LPS.
local PLACED = { { 0, -2, 0, -10 }, { 1.5, 0, 0, 20 }, { 0, 0, 3, 30 } }
local NRRD_PLACE =
  "space: left-posterior-superior\nspace directions: (0,-1.5,0) (2,0,0) (0,0,3)\nspace origin: (10,-20,30)\n"
local META_PLACE = "TransformMatrix = 0 -1 0 1 0 0 0 0 1\nOffset = 10 -20 30\nElementSpacing = 1.5 2 3\n"

local VALUES = {}
for position = 1, COUNT do
  VALUES[position] = position * position % 997 - 300
end

local function pack(order, values)
  return (order .. ("i2"):rep(#(values or VALUES))):pack(table.unpack(values or VALUES))
end

local function gzip(bytes)
  return support.run({ "gzip" }, { input = bytes }).output
end

-- One stored block, then the Adler checksum.
local function zlib(bytes)
  local low, high = 1, 0
  for position = 1, #bytes do
    low = (low + bytes:byte(position)) % 65521
    high = (high + low) % 65521
  end
  return "\x78\1\1" .. ("<I2I2"):pack(#bytes, ~#bytes & 0xFFFF) .. bytes .. (">I2I2"):pack(high, low)
end

-- Writes names and contents in turn into a new folder, and returns the first file.
local function files(...)
  local folder, list = support.folder(), { ... }
  for position = 1, #list, 2 do
    support.write(folder .. "/" .. list[position], list[position + 1])
  end
  return folder .. "/" .. list[1]
end

local function nrrd(fields, sizes)
  sizes = sizes or "6 5 4"
  return ("NRRD0005\ntype: short\ndimension: %d\nsizes: %s\n%s"):format(
    select(2, sizes:gsub("%d+", "")),
    sizes,
    fields
  )
end
local RAW = "endian: little\nencoding: raw\n"

local function meta(fields, sizes)
  sizes = sizes or "6 5 4"
  return ("NDims = %d\nDimSize = %s\nElementType = MET_SHORT\n%s"):format(
    select(2, sizes:gsub("%d+", "")),
    sizes,
    fields
  )
end

local function as_dicom()
  local folder = support.folder()
  for z = 0, 3 do
    dicom.write(("%s/%d"):format(folder, 9 - z), {
      modality = "MR", -- "CT" would choose a preset that these values alone do not
      columns = 6,
      rows = 5,
      values = { table.unpack(VALUES, 30 * z + 1, 30 * z + 30) },
      orientation = { 0, -1, 0, 1, 0, 0 },
      spacing = { 2, 1.5 },
      position = { 10, -20, 30 + 3 * z },
    })
  end
  return folder
end

local function assert_refused(path, options, ...)
  local message = support.assert_raises(function()
    volume.load(path, options)
  end, ...)
  assert.is_nil(message:find "\n")
end

describe("one scan", function()
  local little, big = pack "<", pack ">"
  local windows = "\xEF\xBB\xBF"
  local placed = {
    ["DICOM"] = as_dicom(),
    ["NRRD"] = files("a.nrrd", nrrd(NRRD_PLACE .. RAW .. "\n") .. little),
    ["gzip NRRD"] = files("a.nrrd", nrrd(NRRD_PLACE .. "endian: big\nencoding: gzip\n\n") .. gzip(big)),
    ["text NRRD"] = files("a.nrrd", nrrd(NRRD_PLACE .. "encoding: ascii\n\n") .. table.concat(VALUES, " ")),
    ["text NRRD as typed on Windows"] = files(
      "a.nrrd",
      windows
        .. (nrrd(NRRD_PLACE .. "encoding: TEXT\n\n") .. table.concat(VALUES, "\n\n")):gsub("\n", " \t\r\n")
    ),
    ["MetaImage as typed"] = files(
      "a.mhd",
      meta(META_PLACE .. "ElementDataFile = b"):gsub(" ", "\t"):gsub("\n", " \n\n"),
      "b",
      little
    ),
    ["RAS NRRD in cm"] = files(
      "a.nrrd",
      nrrd(
        'space: RAS\nspace directions: (0,0.15,0) (-0.2,0,0) (0,0,0.3)\nspace origin: (-1,2,3)\nspace units: "cm" "cm" "cm"\n'
          .. RAW
          .. "\n"
      ) .. little
    ),
    ["detached NRRD from Windows"] = files(
      "a.nhdr",
      windows .. nrrd(NRRD_PLACE .. RAW .. "byte skip: 3\ndata file: b c.raw\n"):gsub("\n", "\r\n"),
      "b c.raw",
      "abc" .. little
    ),
    ["detached NRRD as typed"] = files(
      "a.nhdr",
      nrrd(NRRD_PLACE .. " \n\ncontent: \n" .. RAW .. "data file: b"):gsub("\n", " \n"),
      "b",
      little
    ),
    ["detached NRRD with tabs, after a blank line"] = files(
      "a.nhdr",
      windows .. "\r\n" .. nrrd(NRRD_PLACE .. RAW .. "data file: b"):gsub(": ", ":\t"):gsub("\n", "\n  "),
      "b",
      little
    ),
    ["NRRD with a typed header"] = files(
      "a.nrrd",
      "\n" .. nrrd(NRRD_PLACE .. RAW):gsub(": ", " :") .. " \n" .. little
    ),
    ["gzip NRRD with tabs"] = files(
      "a.nrrd",
      nrrd(NRRD_PLACE .. "endian: big\nencoding: gzip\n\n"):gsub(": ", ":\t") .. gzip(big)
    ),
    ["NRRD numbered with spaces in the names"] = files(
      "a.nhdr",
      nrrd(NRRD_PLACE .. "data file: my s%02d 1.raw 10 9 -1 3\n" .. RAW),
      "my s10 1.raw",
      little:sub(1, 120),
      "my s09 1.raw",
      little:sub(121)
    ),
    ["numbered NRRD"] = files(
      "a.nhdr",
      nrrd(NRRD_PLACE .. RAW .. "data file: s%d 1 2 1 3\n"),
      "s1",
      little:sub(1, 120),
      "s2",
      little:sub(121)
    ),
    ["MetaImage"] = files("a.mha", meta(META_PLACE .. "ElementDataFile = LOCAL\n") .. little),
    ["compressed MetaImage"] = files(
      "a.mha",
      meta(META_PLACE .. "CompressedData = True\nElementDataFile = LOCAL\n") .. zlib(little)
    ),
    ["detached MetaImage from Windows"] = files(
      "a.mhd",
      windows
        .. meta(META_PLACE .. "\nBinaryDataByteOrderMSB = True\nHeaderSize = -1\nElementDataFile = b c.raw\n"):gsub(
          "\n",
          "\r\n"
        ),
      "b c.raw",
      "abc" .. big
    ),
    ["listed MetaImage"] = files(
      "a.mhd",
      meta(META_PLACE .. "ElementDataFile = LIST\nz\ny\n"),
      "z",
      little:sub(1, 120),
      "y",
      little:sub(121)
    ),
    ["numbered MetaImage"] = files(
      "a.mhd",
      meta(META_PLACE .. "ElementDataFile = s.%02d 1 2 1"),
      "s.01",
      little:sub(1, 120),
      "s.02",
      little:sub(121)
    ),
  }

  for name, path in pairs(placed) do
    it("has the same voxels and place as " .. name, function()
      local loaded = volume.load(path)
      assert.are.same(
        { DIMS, VALUES, PLACED, {} },
        { loaded.dims, loaded.voxels:totable(), loaded.affine, loaded.warnings }
      )
    end)
  end

  it("without an orientation has the same voxels, and a warning", function()
    local folder, array = support.folder(), cl.array("short", VALUES)
    npy.save(folder .. "/c.npy", array, { 4, 5, 6 })
    npy.save(folder .. "/f.npy", cl.array("half", VALUES), DIMS, { order = "F" })
    local raw = { dims = DIMS, type = "int16", endian = "big", offset = 2, spacing = { 1, 2, 3 } }
    for _, case in ipairs {
      { folder .. "/c.npy", "RAS", { 1, 1, 1 } },
      { folder .. "/f.npy", "RAS", { 1, 1, 1 } },
      { files("a.raw", "\x1f\x8b" .. big), "RAS", { 1, 2, 3 }, raw = raw },
      { files("a.raw.gz", gzip("ab" .. big)), "RAS", { 1, 2, 3 }, raw = raw },
      { files("a.nrrd", nrrd("spacings: 1 2 3\n" .. RAW .. "\n") .. little), "LPS", { 1, 2, 3 } },
      { files("a.nrrd", nrrd("spacings: 1,5 2, 3\n" .. RAW .. "\n") .. little), "LPS", { 1.5, 2, 3 } },
      { files("a.mha", meta "ElementSize = 1 2 3\nElementDataFile = LOCAL\n" .. little), "LPS", { 1, 2, 3 } },
    } do
      local loaded = volume.load(case[1], { raw = case.raw })
      assert.are.same(
        { DIMS, VALUES, case[2], case[3] },
        { loaded.dims, loaded.voxels:totable(), loaded.orientation, loaded.spacing }
      )
      assert.are.equal(case[1]:find "npy$" and 2 or 1, #loaded.warnings)
      support.assert_contains(loaded.warnings[1], "orientation is unknown")
    end
  end)

  it("gives one picture in every format, also from an installed tree that was moved", function()
    local folder = support.folder()
    local script = 'cmake --install "$1" --prefix "$2/first" && mv "$2/first" "$2/moved"'
    assert.are.equal(0, support.run({ "sh", "-c", script, "sh", support.build, folder }).status)
    local function picture(path, ...)
      local words =
        { folder .. "/moved/bin/clengine", "raycast", path, "--size", "48x48", "--window", "200,600", ... }
      local result = support.run(words, { folder = folder })
      assert.are.equal(0, result.status, result.errors)
      return support.read(folder .. "/raycast.png")
    end
    local options = { dims = DIMS, type = "short", values = VALUES, affine = PLACED }
    local expected = picture(nifti.write(folder .. "/a.nii", options))
    for _, name in ipairs { "DICOM", "NRRD", "MetaImage" } do
      assert.is_true(expected == picture(placed[name]), name)
    end

    options.affine = { { 1, 0, 0, 0 }, { 0, 2, 0, 0 }, { 0, 0, 3, 0 } }
    local upright = picture(nifti.write(folder .. "/a.nii", options))
    local flags = "--raw-dims 6x5x4x1 --raw-type short --raw-endian big --raw-offset 1 --raw-spacing 1,2,3"
    assert.is_true(
      upright == picture(files("a.raw", "x" .. big), table.unpack(require("clengine.text").cells(flags, " ")))
    )
    assert.is_false(upright == expected)

    os.remove(folder .. "/moved/lib/lua/5.4/clengine/dicom-reader")
    local result = support.run { folder .. "/moved/bin/clengine", "raycast", placed.DICOM }
    support.assert_refused(result, 1, "without its DICOM reader", "libgdcm-dev")
  end)
end)

describe("a 4-D file", function()
  it("gives the chosen volume, wherever its list axis is", function()
    local second, interleaved = { table.unpack(VALUES, 61) }, {}
    for position = 1, 60 do
      interleaved[2 * position - 1], interleaved[2 * position] = VALUES[position], second[position]
    end
    local listed = "space: LPS\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\nmodality:=DWMRI\n"
    local diffusion = files("a.nrrd", nrrd(listed .. RAW .. "\n", "2 6 5 2") .. pack("<", interleaved))
    local array = support.folder() .. "/a.npy"
    npy.save(array, cl.array("double", VALUES), { 2, 2, 5, 6 })
    for _, case in ipairs {
      { diffusion },
      { array },
      { files("a.nrrd", nrrd(RAW .. "\n", "6 5 2 2") .. pack "<") },
      {
        files("a.mha", meta("CompressedData = True\nElementDataFile = LOCAL\n", "6 5 2 2") .. zlib(pack "<")),
      },
      { files("a.raw", pack "<"), raw = { dims = { 6, 5, 2, 2 }, type = "short" } },
    } do
      local loaded = volume.load(case[1], { index = 2, raw = case.raw })
      assert.are.same({ { 6, 5, 2 }, second }, { loaded.dims, loaded.voxels:totable() })
      assert_refused(case[1], { index = 3, raw = case.raw }, "no volume 3; it has 2")
    end
    assert.are.equal("MR", volume.load(diffusion).modality)
  end)
end)

describe("a bad file", function()
  local bytes, here = pack "<", "ElementDataFile = LOCAL\n"
  local function array(element, count, shape)
    local path = support.folder() .. "/a.npy"
    npy.save(path, cl.array(element, count), shape)
    return path
  end
  for fault, case in pairs {
    ["short NRRD"] = { files("a.nrrd", nrrd(RAW .. "\n") .. bytes:sub(2)), "truncated" },
    ["short gzip NRRD"] = {
      files("a.nrrd", nrrd "endian: big\nencoding: gzip\n\n" .. gzip(bytes):sub(1, 99)),
      "truncated",
    },
    ["vast NRRD"] = {
      files("a.nrrd", nrrd(RAW .. "\n", "9000 9000 9000") .. bytes),
      "promises 1458000000000 bytes",
    },
    ["NRRD without data"] = {
      files("a.nhdr", nrrd(RAW .. "data file: gone.raw\n")),
      "gone.raw",
      "No such file",
    },
    ["NRRD without an encoding"] = { files("a.nrrd", nrrd "\n" .. bytes), "encoding" },
    ["NRRD with a mistyped field"] = { files("a.nhdr", "\n" .. nrrd "\nendain: big\n"), "line 7", "endain" },
    ["NRRD with a size missing"] = { files("a.nhdr", (nrrd(RAW):gsub(": 6 5", ":\t6"))), "line 4" },
    ["text NRRD with a decimal comma"] = {
      files("a.nrrd", nrrd("encoding: ascii\n\n1,5 2 3 4\n", "2 2")),
      "file: its voxels have a comma between digits",
    },
    ["NRRD with a decimal comma"] = {
      files("a.nhdr", nrrd(NRRD_PLACE:gsub("%.", ",") .. RAW)),
      "line 6",
      "if a comma marks decimals",
    },
    ["NRRD of too many files"] = { files("a.nhdr", nrrd "data file: a %d 1 100001 1"), "over 100000" },
    ["NRRD without its first line"] = { files("a.nhdr", nrrd(RAW):sub(10)), "NRRD0005" },
    ["UTF-16 NRRD"] = { files("a.nhdr", "\xFF\xFE" .. nrrd(RAW):gsub(".", "%0\0")), "UTF-16" },
    ["UTF-16 MetaImage"] = { files("a.mhd", "\xFE\xFF" .. meta(here):gsub(".", "\0%0")), "UTF-16" },
    ["UTF-16 MetaImage without a mark"] = { files("a.mhd", (meta(here):gsub(".", "%0\0"))), "UTF-16" },
    ["NRRD in HSV"] = {
      files("a.nrrd", nrrd(RAW .. "kinds: HSV-color space space\n\n", "3 8 5") .. bytes),
      "HSV-color",
    },
    ["1-D NRRD"] = { files("a.nrrd", nrrd(RAW .. "\n", "120") .. bytes), "1-D" },
    ["short MetaImage"] = { files("a.mha", meta(here) .. bytes:sub(2)), "truncated", "promises" },
    ["short compressed MetaImage"] = {
      files("a.mha", meta("CompressedData = True\n" .. here) .. zlib(bytes):sub(1, -2)),
      "truncated",
    },
    ["MetaImage without data"] = {
      files("a.mhd", meta "ElementDataFile = gone.raw"),
      "gone.raw",
      "No such file",
    },
    ["MetaImage cut in its header"] = { files("a.mhd", meta ""), "no ElementDataFile" },
    ["MetaImage with an endless header"] = {
      files("a.mhd", meta(("Comment = words\n"):rep(1 << 16) .. here)),
      "limit of 1048576 bytes",
    },
    ["MetaImage with an endless list"] = {
      files("a.mhd", meta("ElementDataFile = LIST\n" .. ("a-slice-name.raw\n"):rep(1 << 16))),
      "limit of 1048576 bytes",
    },
    ["MetaImage of too many files"] = {
      files("a.mhd", meta "ElementDataFile = s%d 1 100001 1"),
      "over 100000",
    },
    ["MetaImage of 11 dimensions"] = { files("a.mha", meta(here, ("2 "):rep(11))), "expected 1 to 10" },
    ["MetaImage with a size missing"] = {
      files("a.mha", meta("DimSize = 6 5\n" .. here)),
      "DimSize",
      "3 numbers",
    },
    ["flat MetaImage"] = {
      files("a.mha", meta("ElementSpacing = 1 0 1\n" .. here) .. bytes),
      "impossible spacing",
    },
    ["MetaImage of no channels"] = {
      files("a.mha", meta("ElementNumberOfChannels = 0\n" .. here)),
      "Channels 0",
    },
    ["1-D array"] = { array("float", 9), "1-D" },
    ["short array"] = { files("a.npy", support.read(array("float", 8, { 2, 2, 2 })):sub(1, -2)), "truncated" },
    ["short raw file"] = {
      files("a.raw", bytes),
      "need 480 bytes",
      "has 240",
      raw = { dims = DIMS, type = "float32" },
    },
    ["raw file without a layout"] = { files("a.raw", bytes), "raw.dims" },
    ["picture"] = { files("a.png", "\x89PNG\r\n"), "picture, not a volume" },
  } do
    it("is named with its cause: " .. fault, function()
      assert_refused(case[1], { raw = case.raw }, case[1], table.unpack(case, 2))
    end)
  end

  it("gets a warning if it is longer than the given raw layout", function()
    local loaded = volume.load(files("a.raw", bytes), { raw = { dims = DIMS, type = "uint8" } })
    support.assert_contains(loaded.warnings[2], "need 120 bytes, and the file has 240")
  end)

  it("is not opened when the flags are wrong", function()
    for flags, message in pairs {
      [{ "--raw-dims", "6x5x4" }] = "need both --raw-dims and --raw-type",
      [{ "--raw-dims", "6x5x4", "--raw-type", "uint61" }] = "uint16",
      [{ "--raw-dims", "6x0x4", "--raw-type", "uint8" }] = "--raw-dims: expected a list of 3 to 4, each a whole number from 1",
      [{ "--index", "0" }] = "--index: expected a whole number from 1",
      [{ "--downsample", "1.5" }] = "--downsample: expected a whole number from 1",
    } do
      support.assert_refused(support.clengine { "raycast", "absent", table.unpack(flags) }, 2, message)
    end
  end)
end)

describe("downsampling", function()
  local function block_means(values, side)
    local sums, counts, across, down = {}, {}, 5 // side + 1, 4 // side + 1
    for index = 0, COUNT - 1 do
      local block = (index // 30 // side * down + index // 6 % 5 // side) * across + index % 6 // side + 1
      local is_number = values[index + 1] == values[index + 1]
      sums[block] = (sums[block] or 0) + (is_number and values[index + 1] or 0)
      counts[block] = (counts[block] or 0) + (is_number and 1 or 0)
    end
    for block, sum in ipairs(sums) do
      sums[block] = sum / counts[block]
    end
    return sums
  end

  it("gives each block's mean, without NaN, at the block's centre", function()
    local holed = table.move(VALUES, 2, COUNT, 2, { 0 / 0 })
    for element, case in pairs { short = { VALUES, 0.5 }, float = { holed, 1e-4 } } do
      local options = { dims = DIMS, type = element, values = case[1], affine = PLACED, slope = 2 }
      local path = nifti.write(support.folder() .. "/a.nii", options)
      for _, side in ipairs { 2, 3, 5, 1000 } do
        local loaded, expected = volume.load(path, { downsample = side }), block_means(case[1], side)
        assert.are.same({ #expected, element, 2 }, { #loaded.voxels, loaded.voxels.type, loaded.slope })
        for block, mean in ipairs(expected) do
          assert.is_near(mean, loaded.voxels[block], case[2])
        end
      end
      assert.are.same(
        { { 0, -4, 0, -11 }, { 3, 0, 0, 20.75 }, { 0, 0, 6, 31.5 } },
        volume.load(path, { downsample = 2 }).affine
      )
    end
  end)

  it("finds voxels past 2^31 bytes", function()
    if not support.full then return pending "takes 2 GiB, so only with --full" end
    local path, raw = support.folder() .. "/long.raw", { dims = { 1024, 1024, 1026 }, type = "int16" }
    local file <close> = assert(io.open(path, "wb"))
    assert(file:seek("set", (1026 << 21) - 2) and file:write(pack("<", { 800 })) and file:flush())
    local voxels <close> = volume.load(path, { raw = raw, downsample = 2 }).voxels
    assert.are.same({ 0, 100 }, { voxels[#voxels - 1], voxels[#voxels] })
  end)

  it("is offered, from the header alone, for an axis that is too long", function()
    -- Reading these voxels would fail with another message.
    local fields = "CompressedData = True\nElementDataFile = b\n"
    local path = files("a.mhd", meta(fields, "1048577 2 2"), "b", ("x"):rep(1 << 14))
    local cause = "1048577 voxels along an axis, and the limit is 1048576; try --downsample 2"
    support.assert_refused(support.clengine { "raycast", path }, 1, path, cause)

    path = files("a.mha", meta "ElementDataFile = LOCAL\n" .. pack "<")
    assert_refused(path, { max_axis = 1, downsample = 2 }, "3 voxels along an axis", "downsample = 6")
    assert.are.same({ 3, 3, 2 }, volume.load(path, { max_axis = 3, downsample = 2 }).dims)
  end)

  it("is offered, before anything is read, for a volume that the device cannot hold", function()
    local path, limit = support.folder() .. "/vast.raw", cl.select_devices()[1].global_memory // 8 * 7
    local depth = limit // (1 << 20) + 1
    assert.are.equal(0, support.run({ "truncate", "-s", depth << 20, path }).status)
    local result =
      support.clengine { "raycast", path, "--raw-dims", "1024x1024x" .. depth, "--raw-type", "uint8" }
    support.assert_refused(result, 1, path, (depth << 20) .. " bytes", "allows " .. limit, "--downsample 2")

    local raw = { dims = { 64, 64, 64 }, type = "uint8" }
    assert_refused(path, { raw = raw, max_bytes = 20000, downsample = 2 }, "32768 bytes", "downsample = 3")
    assert_refused(
      path,
      { raw = raw, max_voxels = 20000 },
      "262144 voxels",
      "limit is 20000",
      "downsample = 3"
    )
    assert.are.equal(22 ^ 3, #volume.load(path, { raw = raw, max_bytes = 20000, downsample = 3 }).voxels)
  end)
end)
