local cl = require "clengine"
local json = require "dkjson"
local nifti = require "support.nifti"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()
local folder = support.folder()
local scan, knots =
  folder .. "/a scan.nii", support.write(folder .. "/knots.txt", "60 1 0.5 0 0\n140 0.5 1 1 0.4\n")
local source = scenes.sample("float", { 18, 14, 11 }, { 1, 1.5, 2 }, function(x, y, z)
  return scenes.ball(4)(x - 3, y, z + 2)
end)
nifti.write(
  scan,
  { dims = source.dims, type = "float", values = source.voxels:totable(), affine = source.affine }
)

local function command(words, options)
  return support.clengine({ support.root .. "/scripts/raycast.lua", table.unpack(words) }, options)
end

local function split(flags)
  local words = {}
  for word in flags:gmatch "%S+" do
    words[#words + 1] = word
  end
  return table.unpack(words)
end

local function library_png(options)
  local path = support.folder() .. "/library.png"
  raycast.save(raycast.render(ctx, volumes.load(scan), scenes.with({ size = { 24, 18 } }, options)), path)
  return support.read(path)
end

describe("scripts/raycast.lua", function()
  it("draws the phantom into raycast.png with no arguments", function()
    local here = support.folder()
    local result = command({}, { folder = here })
    assert.are.same({ 0, "" }, { result.status, result.errors })
    support.assert_contains(result.output, "raycast.png")
    local expected = raycast.render(ctx, raycast.phantom(ctx))
    raycast.save(expected, here .. "/expected.png")
    assert.is_true(support.read(here .. "/expected.png") == support.read(here .. "/raycast.png"))
    assert.is_true(scenes.pixels(expected)(512, 400) > 100)
  end)

  for flags, options in pairs {
    ["--azimuth -40 --elevation -.5 --distance 70 --fov 20 --tile 5"] = {
      azimuth = -40,
      elevation = -0.5,
      distance = 70,
      fov = 20,
    },
    ["--eye -30,40,5 --look-at 1,2,-3 --up 1,0,1 --projection parallel"] = {
      eye = { -30, 40, 5 },
      look_at = { 1, 2, -3 },
      up = { 1, 0, 1 },
      projection = "parallel",
    },
    ["--preset translucent --colormap magma --from left --background 1,0.5,0 --supersample 2 --marker"] = {
      preset = "translucent",
      colour_map = "magma",
      from = "left",
      background = { 1, 0.5, 0 },
      supersample = 2,
      marker = true,
    },
    ["--iso 120 --background transparent"] = { iso = 120, background = "transparent" },
    ["--mode average"] = { mode = "average" },
    ["--no-shading --window 90,40 --step 2 --no-skipping"] = {
      shading = false,
      window = { 90, 40 },
      step = 2,
    },
    ["--range -5,20 --range 90,200,0,1,0 --clip 0,0,0,20,20,20 --cut"] = {
      ranges = { { -5, 20 }, { 90, 200, 0, 1, 0 } },
      clip = { 0, 0, 0, 20, 20, 20 },
      cut = true,
    },
    ["--ambient 0 --diffuse 1 --specular 2 --exponent 3 --light -9,50,9 --attenuation 1,0.01,0 --sampling nearest"] = {
      ambient = 0,
      diffuse = 1,
      specular = 2,
      exponent = 3,
      light = { -9, 50, 9 },
      attenuation = { 1, 0.01, 0 },
      sampling = "nearest",
    },
  } do
    it("gives the library " .. flags, function()
      local path = support.folder() .. "/out.png"
      local result = command { scan, "--size", "24x18", "-o", path, split(flags) }
      assert.are.same({ 0, "" }, { result.status, result.errors })
      assert.are.equal(library_png(options), support.read(path))
      assert.are_not.equal(library_png {}, support.read(path))
    end)
  end

  it("turns through numbered frames, and reports them as JSON", function()
    local here = support.folder()
    local result = command({
      scan,
      "--size",
      "24x18",
      "--transfer",
      knots,
      "--frames",
      "4",
      "--azimuth",
      "10",
      "-o",
      'a "b".png',
      "--json",
    }, { folder = here })
    local report = json.decode(result.output)
    assert.are.same({ 'a "b"_000.png', 'a "b"_001.png', 'a "b"_002.png', 'a "b"_003.png' }, report.files)
    assert.are.equal(4, #report.frame_ms)
    local samples = 0
    for turn = 0, 270, 90 do
      samples = samples
        + raycast.render(
          ctx,
          volumes.load(scan),
          { size = { 24, 18 }, transfer = knots, azimuth = 10, turn = turn }
        ).samples
    end
    assert.are.equal(samples, report.samples)
    assert.are.equal(
      library_png { transfer = knots, azimuth = 10, turn = 90 },
      support.read(here .. '/a "b"_001.png')
    )
  end)

  it("shows a segmentation from a file", function()
    local values, labels, path = {}, folder .. "/labels.nii", support.folder() .. "/out.png"
    for position, value in ipairs(source.voxels) do
      values[position] = value > 60 and 3 or 0
    end
    nifti.write(labels, { dims = source.dims, type = "float", values = values, affine = source.affine })
    local flags = { "--labels", labels, "--label-opacity", "1", "--label-colour", "3,0,0,1" }
    local result = command { scan, "--size", "24x18", "-o", path, table.unpack(flags) }
    assert.are.same({ 0, "" }, { result.status, result.errors })
    local options = { labels = labels, label_opacity = 1, label_colours = { { 3, 0, 0, 1 } } }
    assert.are.equal(library_png(options), support.read(path))
    assert.are_not.equal(library_png { labels = labels }, support.read(path))
  end)

  it("writes JPEG, and shows a turn's progress on a terminal", function()
    local here = support.folder()
    local line = ("%s raycast %s --size 24x18 --frames 2 --quality 50 -o turn.JPG"):format(
      support.quote(support.executable),
      support.quote(scan)
    )
    local result = support.run({ "script", "-qec", line, "/dev/null" }, { folder = here })
    support.assert_contains(result.output, "] 0 of 2 frames; building", "turn_001.JPG")
    raycast.save(
      raycast.render(ctx, volumes.load(scan), { size = { 24, 18 } }),
      here .. "/own.jpeg",
      { quality = 50 }
    )
    assert.are.equal("\xFF\xD8", support.read(here .. "/turn_000.JPG"):sub(1, 2))
    assert.are.equal(support.read(here .. "/own.jpeg"), support.read(here .. "/turn_000.JPG"))
  end)

  it("describes a volume or the phantom, and draws nothing", function()
    local here = support.folder()
    local info = json.decode(command({ scan, "--info", "--json" }, { folder = here }).output)
    assert.are.same(
      { { 18, 14, 11 }, { 1, 1.5, 2 }, "RAS", 0 },
      { info.dims, info.spacing, info.orientation, info.min }
    )
    support.assert_contains(
      command({ "--info" }, { folder = here }).output,
      "160 x 200 x 200",
      "-1000 to 1000"
    )
    assert.is_nil(support.read(here .. "/raycast.png"))
  end)

  local truncated = support.write(folder .. "/short.nii", support.read(scan):sub(1, 2000))
  for _, case in ipairs {
    { 1, { folder .. "/none.nii" }, "none.nii", "No such file" },
    { 1, { truncated }, "short.nii", "truncated" },
    { 1, { knots }, "knots.txt" },
    {
      1,
      { scan, "--transfer", support.write(folder .. "/bad.txt", "0 0 0 0 0\n\n9 1 1 one 1\n") },
      "bad.txt",
      "3",
      "one",
    },
    { 1, { scan, "--device", "no such device" }, "no device matches" },
    { 1, { scan, "--labels", folder .. "/no labels.nii" }, "no labels.nii" },
    { 2, { scan, "--label-opacity", "1" }, "--labels" },
    { 2, { scan, "--quality", "80" }, "--quality is for JPEG" },
    { 2, { scan, "--iso", "9", "--mode", "maximum" }, "--iso" },
    { 2, { scan, "--view", "--frames", "3" }, "--frames" },
    { 2, { scan, "--preset", "bone" }, "ct-bone" },
    { 2, { scan, "--step", "0" }, "step", "got 0" },
    { 2, { scan, "--size", "100000x100000" }, "size", "65536" },
    { 2, { scan, "--size", "big" }, "--size", "WxH" },
    { 2, { scan, "--frames", "0" }, "--frames" },
    { 2, { scan, "--azimth", "3" }, "--azimuth" },
    { 2, { scan, "--eye", "1,2,3", "--azimuth", "3" }, "--eye" },
  } do
    it(
      ("refuses %s in one line, and keeps an earlier picture"):format(
        table.concat(case[2], " "):gsub("/%S*/", "")
      ),
      function()
        local earlier = support.write(support.folder() .. "/out.png", "earlier")
        support.assert_refused(
          command { "-o", earlier, table.unpack(case[2]) },
          case[1],
          table.unpack(case, 3)
        )
        assert.are.equal("earlier", support.read(earlier))
      end
    )
  end

  it("refuses too many voxels before it reads them", function()
    local path = folder .. "/vast.raw"
    assert.are.equal(0, support.run({ "truncate", "-s", 1 << 40, path }).status)
    local words =
      { support.executable, "raycast", path, "--raw-dims", "16384x16384x4096", "--raw-type", "uint8" }
    local result = support.run { "/usr/bin/time", "-f", "%M", table.unpack(words) }
    support.assert_contains(result.errors, "1099511627776 bytes", "--downsample ")
    assert.is_true(tonumber(result.errors:match "(%d+)\n$") < 1 << 20)
  end)

  it("refuses an output that it cannot write before it renders", function()
    support.assert_refused(
      command { scan, "-o", folder .. "/none/out.png" },
      1,
      "cannot write",
      "none/out.png"
    )
    support.assert_refused(command { scan, "-o", "out.jpg", "--size", "65501x1" }, 2, "65500 pixels a side")
    support.assert_refused(command { scan, "--view", "--size", "16385x1" }, 2, "16384 pixels a side")
    support.assert_refused(command { scan, "--pack-budget", "-1" }, 2, "raycast: --pack-budget: ")
    support.assert_refused(command { scan, "--range", "2,1" }, 2, "raycast: --range: ")
    support.assert_refused(command { scan, "-o", "out.tiff" }, 2, "out.tiff", "PNG or JPEG")
  end)
end)

describe("scripts/raycast.lua, given", function()
  local function drawn(path, flags)
    local output = support.folder() .. "/out.png"
    local result = command { path, "--size", "24x18", "-o", output, split(flags or "") }
    assert.are.equal(0, result.status, result.errors)
    return support.read(output), result.errors
  end

  it("one slice, faces it and shows it in grey unless flags say otherwise", function()
    for side, dims in pairs { left = { 1, 4, 3 }, front = { 4, 1, 3 }, bottom = { 4, 3, 1 } } do
      local path, values = ("%s/%s.nii"):format(folder, side), { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 }
      nifti.write(path, { dims = dims, type = "float", values = values, affine = source.affine })
      local function expected(options)
        options.size = { 24, 18 }
        raycast.save(raycast.render(ctx, volumes.load(path), options), path .. ".png")
        return support.read(path .. ".png")
      end
      assert.is_true(drawn(path) == expected { from = side, mode = "maximum" }, side)
      assert.is_true(
        drawn(path, "--azimuth 30 --mode composite") == expected { azimuth = 30, mode = "composite" },
        side
      )
    end
  end)

  it("a CT preset for other units, says why the picture is empty", function()
    support.assert_contains(select(2, drawn(scan, "--preset ct-lung")), "ct-lung needs Hounsfield units")
  end)

  it("3D Slicer's segmentation, takes its colours and lets a flag choose the layer", function()
    local path = support.write(
      folder .. "/layers.seg.nrrd",
      table.concat({
        "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 2 2 2 2\nspace: RAS\nencoding: ascii",
        "space directions: none (9,0,0) (0,9,0) (0,0,9)\nkinds: list domain domain domain",
        "Segment0_Color:=1 1 0\nSegment0_LabelValue:=1\nSegment0_Layer:=0",
        "Segment1_Color:=0 0.5 1\nSegment1_LabelValue:=1\nSegment1_Layer:=1\n",
        ("1 1\n"):rep(8),
      }, "\n")
    )
    assert.are.same({ { 1, 0, 0.5, 1 } }, volumes.load(path, { index = 2 }).label_colours)
    assert.are.same({ { 1, 1, 1, 0 } }, volumes.load(path, { downsample = 2 }).label_colours)
    local first, warning = drawn(scan, "--labels " .. path)
    support.assert_contains(warning, "--label-index N picks another")
    local second = drawn(scan, "--label-index 2 --labels " .. path)
    assert.is_true(first ~= second)
    assert.is_true(second == drawn(scan, "--label-colour 1,0,0.5,1 --labels " .. path))
  end)
end)
