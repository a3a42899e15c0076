-- The command's figures, sheets and movies.
local json = require "dkjson"
local mpi = require "support.mpi"
local nifti = require "support.nifti"
local scenes = require "support.scenes"
local support = require "support"

local folder = support.folder()

local function write(name, dims, field)
  return nifti.write(folder .. "/" .. name, {
    dims = dims,
    type = "float",
    values = function(x, y, z, t)
      return field(x - 9.5, y - 9.5, z - 9.5, t)
    end,
  })
end

write("scan.nii", { 20, 20, 20 }, scenes.ball(1))
write("<b>&map.nii", { 20, 20, 20 }, function(x, y, z)
  return 10 * math.exp(-((x - 2.5) ^ 2 + (y + 0.5) ^ 2 + (z - 1.5) ^ 2) / 9)
end)
write("series.nii", { 20, 20, 20, 3 }, function(x, y, z, t)
  return t * scenes.ball(1)(x, y, z)
end)
write("labels.nii", { 20, 20, 20 }, function(x, y, z)
  return x * x + y * y + z * z < 64 and (x > 0 and 1 or 2) or 0
end)
support.write(folder .. "/names.txt", "1 right_half 255 0 0 0\r\n2 left_half 0 0 255 0\r\n")
support.write(folder .. "/broken.nii", "nothing")

local function words_of(line)
  local words = { "raycast" }
  for word in line:gmatch "%S+" do
    words[#words + 1] = word
  end
  return words
end

local function command(line, env)
  return support.clengine(words_of(line), { folder = folder, env = env })
end

local function report(line)
  local result = command(line .. " --json")
  assert.are.equal(0, result.status, result.errors)
  return json.decode(result.output)
end

-- A file's frames, each a function as from scenes.pixels.
local function decoded(name, width, height)
  local line = {
    "ffmpeg",
    "-v",
    "error",
    "-i",
    name,
    "-fps_mode",
    "passthrough",
    "-f",
    "rawvideo",
    "-pix_fmt",
    "rgb24",
    "-",
  }
  local bytes, frames = support.run(line, { folder = folder }).output, {}
  for start = 0, #bytes - 1, 3 * width * height do
    frames[#frames + 1] = function(column, row)
      local first = start + 3 * (row * width + column) + 1
      return bytes:byte(first, first + 2)
    end
  end
  return frames
end

describe("a figure", function()
  it("has the size that was asked for, and its JSON says where each slice's pixels lie", function()
    local found =
      report "scan.nii --overlay <b>&map.nii --overlay-range 2,10 --overlay-opacity 1 --panels left,ortho --size 640x300 --no-annotation -o f.png"
    local at = decoded("f.png", 640, 300)[1]
    assert.are.same({ { 640, 300 }, 4 }, { found.size, #found.panels })
    assert.is_nil(found.panels[1].origin)
    local axial = found.panels[4]
    local column = axial.box[1] + math.floor((12 - axial.origin[1]) / axial.right[1] + 0.5)
    local row = axial.box[2] + math.floor((9 - axial.origin[2]) / axial.down[2] + 0.5)
    local red, green, blue = at(column, row)
    assert.are.equal(11, axial.origin[3])
    assert.is_true(red == 255 and green > 240 and blue < 70)
  end)

  it("is SVG or PDF by its name, with any text; and PNG alone on standard output", function()
    report "scan.nii --overlay <b>&map.nii --title <i>عنوان&amp; -o f.svg --size 300x300"
    support.assert_contains(support.read(folder .. "/f.svg"), "<svg", "</svg>")
    report "scan.nii -o f.pdf --size 40x40"
    assert.are.equal("%PDF", support.read(folder .. "/f.pdf"):sub(1, 4))
    report "scan.nii -o f.png --size 40x40"
    for _, name in ipairs { "-", "/dev/stdout" } do
      assert.is_true(support.read(folder .. "/f.png") == command("scan.nii --size 40x40 -o " .. name).output)
    end
  end)

  it("warns of a scan with no values and of characters with no font, and names no patient", function()
    write("DOE^JANE.nii", { 20, 20, 20 }, function()
      return 0 / 0
    end)
    local warnings = report("--sheet DOE^JANE.nii scan.nii --title \u{10FFFD} -o f.pdf").warnings
    support.assert_contains(table.concat(warnings, "\n"), "no values but NaN", "fonts-noto")
    local words = support.run({ "pdftotext", "f.pdf", "-" }, { folder = folder }).output
    support.assert_contains(words, "scan 1", "scan.nii")
    assert.is_nil(words:find "DOE")
  end)

  it("shows labels alone when there is no scan, by the names and colours of a table", function()
    report "--labels labels.nii --label-table names.txt --hide-labels left_half --from left --size 40x40 -o f.png"
    local red, green, blue = decoded("f.png", 40, 40)[1](20, 20)
    assert.is_true(red > 150 and green < 40 and blue < 40)
    local result = command "--labels labels.nii --label-table names.txt --show-labels left_hlaf"
    support.assert_refused(result, 1, "--show-labels", "did you mean 'left_half'")
  end)

  for line, cause in pairs {
    ["--overlay-map hot --overlay scan.nii"] = "the --overlay before it",
    ["--overlay absent.nii --overlay-map hto"] = "did you mean 'hot'",
    ["--overlay scan.nii --overlay-range 4,1"] = "--overlay-range",
    ["--panels 3d,lfet"] = "did you mean 'left'",
    ["--plane 0,0,0,0,0,0"] = "a normal that is not zero",
    ["-o turn.mp4"] = "give --frames or --time",
    ["-o - --json"] = "standard output takes one picture",
    ["series.nii"] = "give --sheet",
    ["out.png"] = "to write out.png, put -o before it",
    ["--cut"] = "give one with --clip",
  } do
    it("is refused for " .. line, function()
      support.assert_refused(command("scan.nii " .. line), 2, cause)
    end)
  end
end)

describe("an overlay", function()
  it("is refused before it is read if the device could not hold it", function()
    support.write(
      folder .. "/vast.nhdr",
      "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 16384 16384 4096\nencoding: raw\ndata file: vast.raw\n"
    )
    assert.are.equal(0, support.run({ "truncate", "-s", 1 << 40, folder .. "/vast.raw" }).status)
    support.assert_refused(
      command "scan.nii --overlay vast.nhdr",
      1,
      "the device allows",
      "a copy that is downsampled"
    )
  end)
end)

describe("a sheet", function()
  local LINE = "--sheet scan.nii broken.nii series.nii absent.nii scan.nii --index 1 --json -o "

  it("is refused past its limit", function()
    support.assert_refused(command("--sheet" .. (" scan.nii"):rep(1001)), 2, "up to 1000 scans, not 1001")
  end)

  it("marks the scans that fail, draws the rest, and ends with status 1", function()
    local result = command(LINE .. "sheet.png")
    local found = json.decode(result.output)
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "broken.nii", "absent.nii")
    local at, failed = decoded("sheet.png", table.unpack(found.size))[1], {}
    for index, cell in ipairs(found.cells) do
      failed[index] = cell.error ~= nil
    end
    assert.are.same({ false, true, false, true, false }, failed)
    local first, last, broken, brightest = found.cells[1].box, found.cells[5].box, found.cells[2].box, 0
    for x = 0, first[3] - 1 do
      local colour = { at(first[1] + x, first[2] + first[4] // 3) }
      assert.are.same(colour, { at(last[1] + x, last[2] + last[4] // 3) })
      brightest = math.max(brightest, colour[1])
    end
    local red, green = at(broken[1] + broken[3] // 2, broken[2] + broken[4] // 2)
    assert.is_true(brightest > 150 and red > 2 * green + 50)
  end)

  it("is the same under mpirun", function()
    if not mpi.available then return pending(mpi.MISSING) end
    command(LINE .. "sheet.png")
    assert.are.equal(1, mpi.clengine(2, words_of(LINE .. "shared.png"), { folder = folder }).status)
    assert.is_true(support.read(folder .. "/sheet.png") == support.read(folder .. "/shared.png"))
  end)
end)

describe("a movie", function()
  local SERIES = "series.nii --time --panels z=9 --no-annotation --size 31x31 -o "

  it("of a series has one window for all its frames, though the first is empty", function()
    report(SERIES .. "series.gif")
    local frames = decoded("series.gif", 31, 31)
    assert.are.same({ 3, 0 }, { #frames, (frames[1](15, 15)) })
    assert.near(frames[3](15, 22) / 2, frames[2](15, 22), 12)
    assert.is_true(frames[3](15, 22) > 100)
  end)

  it("of a series is the same under mpirun", function()
    if not mpi.available then return pending(mpi.MISSING) end
    report(SERIES .. "alone.png")
    assert.are.equal(0, mpi.clengine(2, words_of(SERIES .. "ranks.png"), { folder = folder }).status)
    for frame = 0, 2 do
      local alone = assert(support.read(("%s/alone_%03d.png"):format(folder, frame)))
      assert.is_true(alone == support.read(("%s/ranks_%03d.png"):format(folder, frame)))
    end
  end)

  it("of a turn has its frames, at an odd size too", function()
    assert.are.same({ "turn.mp4" }, report("scan.nii --frames 5 --size 33x21 -o turn.mp4").files)
    assert.are.equal(5, #decoded("turn.mp4", 34, 22))
  end)

  it("is refused before any frame without ffmpeg", function()
    local words = {
      "/bin/sh",
      "-c",
      'PATH=/absent exec "$@"',
      "sh",
      support.executable,
      table.unpack(words_of "scan.nii --frames 100000 -o none.mp4"),
    }
    support.assert_refused(support.run(words, { folder = folder }), 1, "ffmpeg", "install")
  end)
end)
