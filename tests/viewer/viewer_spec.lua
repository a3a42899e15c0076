local Desktop = require "support.desktop"
local cl = require "clengine"
local json = require "dkjson"
local nifti = require "support.nifti"
local pace = require "clengine.raycast.viewer.pace"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"

local source = scenes.sample("float", { 24, 20, 18 }, { 1, 1, 1 }, function(x, y, z)
  return math.max(scenes.ball(5)(x - 3, y, z), scenes.ball(1)(x + 7, y - 4, z - 3))
end)
local scan = support.folder() .. "/it's $a scan.nii"
nifti.write(
  scan,
  { dims = source.dims, type = "float", values = source.voxels:totable(), affine = source.affine }
)

local function open(folder, ...)
  local desktop = Desktop.start(folder)
  desktop:open(
    { support.executable, "raycast", scan, "--view", "--size", "270x270", "--json", ... },
    "samples"
  )
  return desktop
end

local function quit(desktop)
  desktop:input "key q"
  local status, output = desktop:result()
  assert.are.equal(0, status, output)
  return assert(json.decode(output), output)
end

local function drag(button, right, down)
  return ("mousemove 100 100 mousedown %d mousemove %d %d mouseup %d "):format(
    button,
    100 + right,
    100 + down,
    button
  )
end

local function assert_drawn_again(folder, path)
  local saved = support.read(folder .. "/" .. path)
  assert(os.remove(folder .. "/" .. path))
  local env = { PATH = support.build .. "/bin:" .. os.getenv "PATH" }
  local result = support.run({ "sh", path .. ".sh" }, { folder = folder, env = env })
  assert.are.equal(0, result.status, result.errors)
  assert.is_true(saved == support.read(folder .. "/" .. path), path .. " differs")
end

describe("raycast --view", function()
  it("obeys the mouse and the keys, and saves commands that draw each picture again", function()
    local folder = support.folder()
    support.write(folder .. "/raycast_001.png", "earlier")
    local desktop <close> = open(folder, "--distance", "112", "--window", "100,40")
    local steps = {
      { drag(1, 40, -25), "--azimuth 70 ", "--elevation=-15 " },
      { "click 4 ", "--distance 100 " },
      { drag(3, 135, -27), "--window 116,160", "--preset surface" },
      { "key 1 " .. drag(2, 27, 0), "--azimuth 0 ", "--look-at 5.359,0,0" },
      { "key r key c key z ", "--clip 0,0,0.34", "--cut", "--distance 112 ", "--window 100,40" },
      { "key c key 1 keydown ctrl " .. drag(1, 27, 0) .. "keyup ctrl ", "--clip=-6.002,0,0.34" },
      { "key r key p key o ", "--preset translucent", "--marker" },
      { "key m key k ", "--mode maximum", "--colour-map grey" },
    }
    for _, step in ipairs(steps) do
      desktop:input(step[1] .. "key s")
    end
    local report = quit(desktop)
    assert.are.equal(#steps, #report.files)
    assert.are.equal("earlier", support.read(folder .. "/raycast_001.png"))
    for position, step in ipairs(steps) do
      support.assert_contains(report.commands[position], table.unpack(step, 2))
      assert_drawn_again(folder, report.files[position])
    end
  end)

  it("draws coarsely in a drag, and then shows the whole picture, its cost and the keys", function()
    local desktop <close> =
      open(support.folder(), "--step", "0.02", "--distance", "70", "--preset", "translucent")
    local context <close> = cl.context()
    local expected = raycast.render(
      context,
      source,
      { size = { 270, 270 }, step = 0.02, distance = 70, preset = "translucent", azimuth = 120 }
    )
    local function shows_expected()
      local shown = desktop:screenshot()
      return pcall(scenes.assert_near, function(column, row)
        if row >= 40 then return shown(column, row) end
      end, expected, 0)
    end
    assert.is_false((shows_expected()))
    desktop:input "mousemove 100 100 mousedown 1 mousemove 150 100 mousemove 190 100 mouseup 1"
    Desktop.await("the fine picture", shows_expected)
    local samples = (" ms, %.1f M samples"):format(expected.samples / 1e6)
    Desktop.await("the title", function()
      return desktop:input("getwindowname WINDOW"):find(samples, 1, true)
    end)
    desktop:input "key h"
    Desktop.await("the keys", function()
      return not shows_expected()
    end)
    assert.is_true(#quit(desktop).moving_ms > 0)
  end)

  it("saves a transfer function as the user has moved it, from a camera that was placed by hand", function()
    local folder = support.folder()
    support.write(folder .. "/knots.txt", "60 1 0.5 0 0\n140 0.5 1 1 0.4\n")
    local desktop <close> =
      open(folder, "--transfer", "knots.txt", "--downsample", "2", "--eye", "50,0,0", "-o", "my view.jpg")
    desktop:input(drag(3, 0, -27) .. "key s")
    support.assert_contains(quit(desktop).commands[1], "--azimuth 90 ", "--distance 50 ")
    support.assert_contains(
      support.read(folder .. "/my view_001.jpg.txt"),
      "\n92 1 0.5 0 0\n172 0.5 1 1 0.4\n"
    )
    assert_drawn_again(folder, "my view_001.jpg")
  end)

  it("shows three slices, names what is under the pointer, steps in time, and saves all of that", function()
    local folder = support.folder()
    local function write(name, count, values)
      return nifti.write(
        folder .. "/" .. name,
        { dims = { 20, 20, 20, count }, type = "float", values = values }
      )
    end
    write("series.nii", 2, function(x, y, z, t)
      return (t + 1) * math.min(scenes.ball(1)(x - 9.5, y - 9.5, z - 9.5), 70)
    end)
    write("map.nii", 1, function(x, y, z)
      return (x - 10) ^ 2 + (y - 10) ^ 2 + (z - 10) ^ 2 < 16 and 3 or 0
    end)
    support.write(folder .. "/names.txt", "3 nucleus\n")
    local flags = {
      "--overlay",
      "map.nii",
      "--labels",
      "map.nii",
      "--label-table",
      "names.txt",
      "--no-annotation",
      "--index",
      "1",
    }
    local desktop <close> = Desktop.start(folder)
    desktop:open({
      support.executable,
      "raycast",
      "series.nii",
      "--view",
      "--size",
      "200x200",
      "--json",
      table.unpack(flags),
    }, "samples")
    local function await_title(...)
      local parts = { ... }
      Desktop.await(parts[1], function()
        return pcall(
          support.assert_contains,
          desktop:input "mousemove 151 149 mousemove 150 150 getwindowname WINDOW",
          table.unpack(parts)
        )
      end)
    end
    desktop:input "key s key v"
    await_title("value 70,", "map 3,", "label 3 nucleus")
    desktop:input "key t"
    await_title "value 140,"
    desktop:input "mousemove 175 150 click 1 key s"
    local report = quit(desktop)
    support.assert_contains(
      report.commands[1],
      "--step ",
      "--look-at",
      "--distance ",
      "--lighting soft",
      "--overlay-range"
    )
    support.assert_contains(report.commands[2], "--index 2", "--panels 3d,ortho", "--at 14.")
    assert_drawn_again(folder, report.files[1])
    assert_drawn_again(folder, report.files[2])
  end)

  it("says that it is building a program, the first time only", function()
    local keys, captions, window = { "m", "r", "m", "q" }, {}, {}
    function window.size()
      return 16, 16
    end
    function window.poll()
      return { type = "key", key = table.remove(keys, 1) }
    end
    function window.show(_, pixels, _, _, caption)
      assert.is_false(pixels.closed)
      captions[#captions + 1] = caption:match "Building" or caption:match "samples, (%a+)"
    end
    window.set_title = function() end
    local real = package.loaded["clengine.window"]
    finally(function()
      package.loaded["clengine.window"] = real
    end)
    package.loaded["clengine.window"] = {
      open = function()
        return setmetatable(window, { __close = function() end })
      end,
    }
    local context <close> = cl.context()
    local renderer <close> = raycast.new(context, source)
    require("clengine.viewer").run(renderer)
    assert.are.same({ "Building", "composite", "Building", "maximum", "composite", "maximum" }, captions)
  end)

  it("stays open when a picture cannot be saved", function()
    local desktop <close> = open(support.folder(), "-o", "missing/out.png")
    desktop:input "key s"
    assert.are.same({}, quit(desktop).files)
  end)

  it("says in one line that there is no display", function()
    local result = support.clengine(
      { "raycast", scan, "--view" },
      { env = Desktop.isolation(support.folder()) }
    )
    support.assert_refused(result, 1, "raycast: cannot open a window", "DISPLAY")
  end)
end)

describe("a drag", function()
  it("keeps the default distance as it tilts the camera", function()
    local context <close> = cl.context()
    local renderer <close> = raycast.new(context, source)
    local distance = renderer:camera().distance
    renderer:set(require("clengine.raycast.viewer.controls").orbit(renderer, 0.1, 0.1))
    assert.near(distance, renderer:camera().distance, 0.01)
  end)
end)

describe("the viewer's pace", function()
  it("settles within the frame's time, whatever a whole picture costs", function()
    for _, whole_seconds in ipairs { 0.002, 0.03, 0.05, 0.2, 1.5 } do
      local share = 1
      for _ = 1, 3 do
        share = pace.next_share(share, whole_seconds * share ^ 2)
      end
      assert.are.equal(share, pace.next_share(share, whole_seconds * share ^ 2))
      assert.are.equal(whole_seconds < 0.04, share == 1)
      assert.is_true(share == 1 or whole_seconds * share ^ 2 < 0.031)
      assert.is_true(share == 1 or whole_seconds * share ^ 2 > 0.005)
    end
  end)
end)
