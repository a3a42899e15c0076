--- Soft lighting beside OSPRay, and slices beside nilearn.
local cl = require "clengine"
local harness = require "bench.harness"
local raycast = require "clengine.raycast"
local scans = require "bench.raycast.scans"
local volumes = require "clengine.volume"

local SURFACE = harness.root .. "/tests/bench/raycast/surface.txt"
local COMMAND = { harness.clengine, "raycast", "--json" }

local function frames(command, volume, transfer, flags)
  return function()
    local answer = harness.run_json {
      command,
      {
        scans.path(volume),
        "-o",
        harness.work .. "/frame.png",
        "--size",
        "1024x1024",
        "--transfer",
        transfer,
      },
      { "--distance", scans.distance(volume), "--step", 1, "--azimuth", 20, "--elevation", 15 },
      flags,
    }
    harness.versions.OSPRay = answer.version or harness.versions.OSPRay
    return answer.frame_ms
  end
end

local function beside_phong(volume, transfer, name)
  local figures = harness.in_turns({
    soft = frames(COMMAND, volume, transfer, { "--frames", 8, "--lighting", "soft" }),
    phong = frames(COMMAND, volume, transfer, { "--frames", 8 }),
  }, { warm_up = true })
  local label = ("Soft frame over Phong's: %s, %s"):format(volume.name, name)
  harness.limit { label = label, unit = "times", figure = figures.soft / figures.phong, at_most = 2 }
end

local function soft()
  local figures = harness.in_turns {
    clengine = frames(COMMAND, scans.CH2BET, SURFACE, { "--frames", 8, "--lighting", "soft" }),
    OSPRay = frames(
      harness.build .. "/bench/figures/ospray_driver",
      scans.CH2BET,
      SURFACE,
      { "--frames", 2, "--occlusion", 16 }
    ),
  }
  harness.compare { label = "Soft frame: ch2bet", unit = "ms", figures = figures, target = 30 }
end

local function phong()
  beside_phong(scans.CH2BET, SURFACE, "surface")
  beside_phong(scans.CH2, SURFACE, "surface")
  beside_phong(scans.CH2, SURFACE:gsub("surface", "translucent"), "translucent")
  beside_phong(scans.CLINICAL, SURFACE:gsub("surface", "ct_bone"), "bone")
end

local function changes()
  local context <close> = cl.context()
  local renderer <close> = raycast.new(context, volumes.load(scans.path(scans.CH2)), { lighting = "soft" })
  local function overhead(change)
    local times = {}
    for round = 0, 9 do
      local started = cl.clock()
      local picture = renderer:render(change(round))
      times[round] = 1000 * (cl.clock() - started - picture.seconds)
    end
    return harness.median(times)
  end
  local of_camera = overhead(function(round)
    return { azimuth = 20 * round }
  end)
  local of_window = overhead(function(round)
    return { window = { 35 + round, 12 } }
  end)
  harness.limit { label = "Change of camera", unit = "ms", figure = of_camera }
  harness.limit { label = "Change of window", unit = "ms", figure = of_window, at_most = 150 }
end

local function slices()
  if not harness.data then harness.skip "CLENGINE_TEST_DATA" end
  local scan, map = scans.path(scans.CH2), harness.data .. "/figures/t_map.nii.gz"
  local figures = harness.in_turns({
    clengine = function()
      local flags = { "--overlay", map, "--overlay-range", "3,12", "--panels", "ortho" }
      return 1000 * harness.run({ COMMAND, scan, flags, "-o", harness.work .. "/clengine.png" }).seconds
    end,
    nilearn = function()
      local python = os.getenv "CLENGINE_BENCH_PYTHON" or harness.skip "nilearn"
      local driver = harness.root .. "/tests/bench/figures/nilearn_driver.py"
      local answer, process =
        harness.run_json { python, driver, scan, map, 3, harness.work .. "/nilearn.png" }
      harness.versions.nilearn = answer.version
      return 1000 * process.seconds
    end,
  }, { warm_up = true })
  harness.compare { label = "Three slices with an overlay", unit = "ms", figures = figures, target = 5 }
end

local function sheet()
  local function run(count)
    local paths = {}
    for index = 1, count do
      paths[index] = scans.path(scans.CH2)
    end
    return harness.run { COMMAND, "--sheet", paths, "-o", harness.work .. "/sheet.png" }
  end
  run(1) -- compiling the kernels would set the peak
  local two, fifty = run(2), run(50)
  harness.limit { label = "Sheet of 50 heads", unit = "s", figure = fifty.seconds, at_most = 15 }
  local label = ("Its memory over the %.0f MiB of two heads"):format(two.peak_mib)
  harness.limit { label = label, unit = "times", figure = fifty.peak_mib / two.peak_mib, at_most = 1.25 }
end

harness.main {
  name = "figures",
  cases = {
    { name = "soft", run = soft },
    { name = "phong", run = phong },
    { name = "changes", run = changes },
    { name = "slices", run = slices },
    { name = "sheet", run = sheet },
  },
}
