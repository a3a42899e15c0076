--- The ray caster beside VTK and OSPRay. All three take the same flags.
local cl = require "clengine"
local harness = require "bench.harness"
local scale = require "bench.raycast.scale"

local METHOD = [[
The volumes are `ch2` (181x217x181) and `ch2better` (301x370x316), 8-bit head scans from Debian's `mricron-data`.
Each renderer draws 1024x1024 pixels with trilinear sampling at a step of one voxel, on all cores. The camera has a
30° field of view and starts at azimuth 20° and elevation 15°, 2.4 times the box's longest side from its centre.
The transfer functions are `surface.txt` and `translucent.txt` in `tests/bench/raycast/`.

| Measure | Method |
|---|---|
| Frame | The median over all rounds of a turn in 8 views. Loading, set-up and PNG writing are left out |
| VTK | `vtkFixedPointVolumeRayCastMapper` with automatic sample distances off, shown through Xvfb |
| OSPRay | The SciVis renderer at one ray a pixel, without shadows or ambient occlusion. Its sampling rate gives the central ray the same step. Its shading has no specular term |
| PSNR | Over the colour channels of the whole first view |
| First PNG | The median wall time of a process that loads the volume, draws the shaded surface and writes it, with warm file and kernel caches. Xvfb is already running |
| Memory | The peak resident size of that process, less that of `examples/saxpy.lua`, which stands for the OpenCL driver's own. The bound is six times the volume |
| Growth | The peak resident size over 1000 frames of 64x64 pixels, less that over 100 |
| Gathers | The machine's rate is that of `reads.cl`, which only gathers 16 bytes a lane from a table of 16 KiB, on all cores. A sample takes two gathers, for its cell and its colour; with shading, the cell takes four. The share is that of a translucent frame's time which those would take at that rate |
| Scale | The wall time and peak resident size of the whole command with its defaults, on `ch2`. More voxels are ten copies of it in a row. The frames, and the 12 for the knots, have 256x256 pixels, and so do the 16-bit DICOM slices |
| Loading | The time of `volume.load` with the file cached, and the peak resident size of its process or, if larger, of teem's or GDCM's |
| DICOM memory | The peak resident size of the command on 2,400 such slices, which are too many for the packed layout |

The inner loop is bound by the vector units, which assemble the gathers and also do the blending and lighting.

The PSNR holds for pictures of 512x512 or more. At 256x256 it is near 39 dB. Part of that gap is VTK's fixed-point
rounding: on a constant block it is 2 levels off the analytic colour, and the ray caster less than half a level.
]]

local FOLDER = harness.root .. "/tests/bench/raycast/"
local TEMPLATES = "/usr/share/mricron/templates/"
local MIB = 1 << 20

local CH2 = { name = "ch2", bytes = 181 * 217 * 181, longest_side = 216 }
local CH2BETTER = { name = "ch2better", bytes = 301 * 370 * 316, longest_side = 184.5 }

local RENDERERS = {
  clengine = { harness.clengine, harness.root .. "/scripts/raycast.lua", "--json" },
  VTK = { "/usr/bin/python3", FOLDER .. "vtk_driver.py" },
  OSPRay = { harness.build .. "/bench/raycast/ospray_driver" },
}

local function make_scene(volume, transfer, shading)
  return { volume = volume, transfer = transfer, shading = shading }
end

local function describe(scene)
  return ("%s, %s, %s"):format(scene.volume.name, scene.transfer, scene.shading)
end

local function picture(renderer, scene)
  return ("%s/%s_%s.png"):format(harness.work, renderer:lower(), (describe(scene):gsub(", ", "_")))
end

---@param options { frames: integer?, size: string?, output: string? }?
local function render(renderer, scene, options)
  options = options or {}
  local answer, process = harness.run_json {
    RENDERERS[renderer],
    TEMPLATES .. scene.volume.name .. ".nii.gz",
    { "-o", options.output or picture(renderer, scene), "--size", options.size or "1024x1024", "--step", 1 },
    { "--azimuth", 20, "--elevation", 15, "--distance", 2.4 * scene.volume.longest_side },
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

local function frame_time(scene, target, aim)
  render("clengine", scene) -- fills the driver's kernel cache
  harness.compare {
    label = "Frame: " .. describe(scene),
    unit = "ms",
    figures = harness.in_turns(contenders(function(renderer)
      return render(renderer, scene, { frames = harness.quick and 2 or 8 }).frame_ms
    end)),
    target = target,
    aim = aim,
  }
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

local function memory(volume)
  local function peak(size)
    return function()
      return select(2, render("clengine", make_scene(volume, "surface", "shaded"), { size = size })).peak_mib
    end
  end
  local function driver()
    return harness.run({ harness.clengine, harness.root .. "/examples/saxpy.lua" }).peak_mib
  end
  local peaks = harness.in_turns(
    { small = peak "64x64", whole = peak "1024x1024", driver = driver },
    { warm_up = true }
  )
  harness.limit {
    label = ("Memory beyond the driver's %.0f MiB, at 64x64: %s"):format(peaks.driver, volume.name),
    unit = "MiB",
    figure = peaks.small - peaks.driver,
    at_most = 6 * volume.bytes / MIB,
  }
  harness.limit {
    label = "What a 1024x1024 picture and its PNG add",
    unit = "MiB",
    figure = peaks.whole - peaks.small,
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

--- Gathers a second, counting each lane's.
local function gather_rate()
  local ENTRIES, ITEMS, ROUNDS = 1024, 256, 1 << 14
  local context <close> = cl.context()
  local kernel =
    context:program_file(FOLDER .. "reads.cl", { defines = { ENTRIES = ENTRIES } }):kernel "read_quads"
  local table_of_quads, results, least =
    context:buffer("uint4", ENTRIES), context:buffer("uint", ITEMS), math.huge
  for _ = 1, 6 do
    local started = cl.clock()
    kernel:enqueue({ global = ITEMS, group = 1 }, table_of_quads, ROUNDS, results):wait()
    least = math.min(least, cl.clock() - started)
  end
  return ITEMS * ROUNDS * cl.vector_width(context.device) / least
end

local function gathers(volume)
  local GATHERS_PER_SAMPLE = { unshaded = 2, shaded = 5 }
  local contenders_by_name = { machine = gather_rate }
  for shading, count in pairs(GATHERS_PER_SAMPLE) do
    contenders_by_name[shading] = function()
      local answer = render("clengine", make_scene(volume, "translucent", shading), { frames = 3 })
      return count * answer.samples / #answer.frame_ms / (harness.median(answer.frame_ms) / 1000)
    end
  end
  local rates = harness.in_turns(contenders_by_name)
  harness.limit { label = "Gathers: the machine's rate", unit = "G/s", figure = rates.machine / 1e9 }
  for _, shading in ipairs { "unshaded", "shaded" } do
    harness.limit {
      label = "Gathers: share of that rate, translucent, " .. shading,
      unit = "%",
      figure = 100 * rates[shading] / rates.machine,
    }
  end
end

local cases = {}

--- Cases on the large volume are optional.
local function add_case(name, volume, measure)
  local is_large = volume == CH2BETTER
  cases[#cases + 1] = {
    name = (is_large and "large-" or "") .. name,
    optional = is_large,
    run = function()
      measure(volume)
    end,
  }
end

for _, transfer in ipairs { "surface", "translucent" } do
  for _, shading in ipairs { "shaded", "unshaded" } do
    add_case(transfer .. "-" .. shading, CH2, function(volume)
      frame_time(make_scene(volume, transfer, shading), 3, 10)
    end)
  end
end
add_case("psnr", CH2, agreement)
add_case("first-png", CH2, first_png)
add_case("memory", CH2, memory)
add_case("growth", CH2, growth)
add_case("gathers", CH2, gathers)
table.insert(cases, { name = "scale", run = scale.run })
table.insert(cases, { name = "loading", run = scale.loading })
for _, transfer in ipairs { "surface", "translucent" } do
  add_case(transfer .. "-shaded", CH2BETTER, function(volume)
    frame_time(make_scene(volume, transfer, "shaded"), 5)
  end)
end
add_case("psnr", CH2BETTER, agreement)
add_case("memory", CH2BETTER, memory)
table.insert(cases, { name = "large-dicom", optional = true, run = scale.slopes })

harness.main { name = "raycast", title = "Ray caster", method = METHOD, cases = cases }
