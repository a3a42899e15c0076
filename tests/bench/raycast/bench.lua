--- The ray caster beside VTK and OSPRay. All three take the same flags.
local cl = require "clengine"
local cold = require "bench.raycast.cold"
local harness = require "bench.harness"
local scale = require "bench.raycast.scale"
local scans = require "bench.raycast.scans"
local text = require "clengine.text"

local FOLDER = harness.root .. "/tests/bench/raycast/"
local TARGET, AIM = text.read("/proc/cpuinfo"):find "avx512f" and 10 or 7, 20
local CH2, CH2BETTER, CLINICAL = scans.CH2, scans.CH2BETTER, scans.CLINICAL

local RENDERERS = {
  clengine = { harness.clengine, harness.root .. "/scripts/raycast.lua", "--json" },
  VTK = { "/usr/bin/python3", FOLDER .. "vtk_driver.py" },
  OSPRay = { harness.build .. "/bench/raycast/ospray_driver" },
}

local function make_scene(volume, transfer, shading, side)
  return { volume = volume, transfer = transfer, shading = shading, side = side }
end

local function describe(scene)
  local size = scene.side and (", %d²"):format(scene.side) or ""
  return ("%s, %s, %s%s"):format(scene.volume.name, scene.transfer:gsub("^ct_", ""), scene.shading, size)
end

local function picture(renderer, scene)
  return ("%s/%s_%s.png"):format(harness.work, renderer:lower(), (describe(scene):gsub("%W+", "_")))
end

---@param options { frames: integer?, size: string?, output: string?, flags: bench.Command? }?
local function render(renderer, scene, options)
  options = options or {}
  local answer, process = harness.run_json {
    RENDERERS[renderer],
    scans.path(scene.volume),
    { "-o", options.output or picture(renderer, scene), "--distance", scans.distance(scene.volume) },
    { "--size", options.size or ("%dx%d"):format(scene.side or 1024, scene.side or 1024) },
    options.flags or { "--step", 1, "--azimuth", 20, "--elevation", 15 },
    { "--transfer", FOLDER .. scene.transfer .. ".txt" },
    scene.shading == "unshaded" and { "--no-shading" } or {},
    options.frames and { "--frames", options.frames } or {},
  }
  if renderer ~= "clengine" then harness.versions[renderer] = answer.version end
  return answer, process
end

--- Each renderer as a contender whose turn is `measure(renderer)`.
local function contenders(measure)
  local all = {}
  for renderer in pairs(RENDERERS) do
    all[renderer] = function()
      return measure(renderer)
    end
  end
  return all
end

local function frame_time(scene, views, rounds)
  render("clengine", scene) -- fills the driver's kernel cache
  local figures = harness.in_turns(
    contenders(function(renderer)
      return render(renderer, scene, { frames = harness.quick and 2 or views }).frame_ms
    end),
    { rounds = rounds }
  )
  harness.compare {
    label = "Frame: " .. describe(scene),
    unit = "ms",
    figures = figures,
    target = TARGET,
    aim = AIM,
  }
end

local function slowest_view(scene)
  local best = {}
  for _ = 1, 3 do
    local times = render("clengine", scene, { frames = 8 }).frame_ms
    for _, side in ipairs { "front", "back", "left", "right", "top", "bottom" } do
      times[#times + 1] = render("clengine", scene, { flags = { "--step", 1, "--from", side } }).frame_ms[1]
    end
    for view, time in ipairs(times) do
      best[view] = math.min(best[view] or time, time)
    end
  end
  harness.limit {
    label = "Slowest view: " .. describe(scene),
    unit = "times",
    figure = math.max(table.unpack(best)) / harness.median(best),
    at_most = 2,
  }
end

local function chosen_step(scene)
  local step
  local medians = harness.in_turns {
    usual = function()
      return render("clengine", scene, { frames = 3, flags = { "--step", 0.5 } }).frame_ms
    end,
    chosen = function()
      local answer = render("clengine", scene, { frames = 3, flags = {} })
      step = answer.step
      return answer.frame_ms
    end,
  }
  local label = ("Chosen step of %g: %s"):format(step, describe(scene))
  harness.limit { label = label, unit = "times", figure = medians.chosen / medians.usual }
end

local function agreement(volume)
  local scene = make_scene(volume, "translucent", "unshaded")
  render("clengine", scene)
  render("VTK", scene)
  local psnr =
    harness.run { "/usr/bin/python3", FOLDER .. "psnr.py", picture("clengine", scene), picture("VTK", scene) }
  harness.limit {
    label = "PSNR against VTK: " .. describe(scene),
    unit = "dB",
    figure = tonumber(psnr.output),
    at_least = 40,
  }
end

local function first_png(volume)
  local scene = make_scene(volume, "surface", "shaded")
  local function whole_process(renderer)
    local _, process = render(renderer, scene)
    return 1000 * process.seconds
  end
  harness.compare {
    label = "First PNG: " .. volume.name,
    unit = "ms",
    figures = harness.in_turns(contenders(whole_process), { warm_up = true }),
    target = 1,
  }
end

---@param labels string? a segmentation's file
local function memory(volume, transfer, labels)
  local function ours()
    local options = { size = "64x64", flags = labels and { "--labels", labels } }
    return select(2, render("clengine", make_scene(volume, transfer, "shaded"), options)).peak_mib
  end
  local function driver()
    return harness.run({ harness.clengine, harness.root .. "/examples/saxpy.lua" }).peak_mib
  end
  local peaks = harness.in_turns({ ours = ours, driver = driver }, { warm_up = true })
  harness.limit {
    label = ("Memory beyond the driver's %.0f MiB: %s%s"):format(
      peaks.driver,
      volume.name,
      labels and ", labels" or ""
    ),
    unit = "times",
    figure = (peaks.ours - peaks.driver) * 2 ^ 20 / (scans.count(volume) * cl.sizeof(volume.type)),
    at_most = labels and 3.5 or 2.5,
  }
end

local function growth(volume)
  local scene = make_scene(volume, "surface", "shaded")
  local function peak(frames)
    local options = { frames = frames, size = "64x64", output = harness.work .. "/small.png" }
    return select(2, render("clengine", scene, options)).peak_mib
  end
  peak(2) -- compiling the kernels would set the peak
  harness.limit {
    label = "Growth from 100 to 1000 frames: " .. volume.name,
    unit = "MiB",
    figure = peak(1000) - peak(100),
    at_most = 1,
  }
end

local cases = {}

--- The clinical and large cases are slow, and run only if asked for.
local function add_case(name, measure, ...)
  local arguments = table.pack(...)
  cases[#cases + 1] = {
    name = name,
    optional = name:find "^clinical%-" or name:find "^large%-",
    run = function()
      measure(table.unpack(arguments, 1, arguments.n))
    end,
  }
end

for _, transfer in ipairs { "surface", "translucent" } do
  for _, shading in ipairs { "shaded", "unshaded" } do
    add_case(transfer .. "-" .. shading, frame_time, make_scene(CH2, transfer, shading), 8)
  end
end
for _, transfer in ipairs { "bone", "translucent" } do
  for _, shading in ipairs { "shaded", "unshaded" } do
    local scene = make_scene(CLINICAL, "ct_" .. transfer, shading)
    add_case(("clinical-%s-%s"):format(transfer, shading), frame_time, scene, 8, 1)
  end
end
for _, other in ipairs {
  { "vessels", scans.VESSELS, "ct_bone", "shaded" },
  { "512", scans.HEAD_512, "surface", "shaded" },
  { "512-translucent", scans.HEAD_512, "translucent", "unshaded" },
  { "float", scans.FLOAT, "ct_bone", "shaded" },
  { "thick", scans.THICK, "ct_bone", "shaded" },
  { "few-pixels", CLINICAL, "ct_translucent", "shaded", 512 },
  { "many-pixels", CLINICAL, "ct_bone", "shaded", 2048 },
} do
  add_case("large-" .. other[1], frame_time, make_scene(table.unpack(other, 2)), 3, 1)
end
for _, transfer in ipairs { "bone", "translucent" } do
  add_case("clinical-views-" .. transfer, slowest_view, make_scene(CLINICAL, "ct_" .. transfer, "unshaded"))
  add_case("clinical-step-" .. transfer, chosen_step, make_scene(CLINICAL, "ct_" .. transfer, "shaded"))
end
add_case("psnr", agreement, CH2)
add_case("first-png", first_png, CH2)
add_case("cold", cold)
add_case("memory", memory, CH2BETTER, "surface")
add_case("memory-labels", memory, CH2BETTER, "surface", harness.scans .. "/aal.nii.gz")
add_case("clinical-memory", memory, CLINICAL, "ct_bone")
add_case("large-dicom", scale.slopes)
add_case("growth", growth, CH2)
add_case("scale", scale.run)
add_case("loading", scale.loading)

harness.main { name = "raycast", cases = cases }
