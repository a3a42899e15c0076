--- Loading the formats of microscopy and FreeSurfer, beside Python's libraries.
local harness = require "bench.harness"
local scale = require "bench.stacks.scale"

local FOLDER = harness.root .. "/tests/bench/stacks/"
local SLICES, SLICE_BYTES = 240, 2 * 1024 * 1024

local KINDS = {
  { "imagej", "ImageJ TIFF", "tifffile", ".tif", is_copy = true },
  { "ome", "OME BigTIFF, deflated tiles", "tifffile", ".ome.tif" },
  { "blosc", "Zarr 2, Blosc", "zarr-python", ".zarr" },
  { "shards", "Zarr 3, Zstandard in shards", "zarr-python", ".zarr" },
  { "mgh", "MGH", "nibabel", ".mgh" },
  { "mrc", "MRC", "mrcfile", ".mrc", is_copy = true },
}

local function measure(kind, slices)
  local name, title, peer, ending = table.unpack(kind)
  local python = { os.getenv "CLENGINE_BENCH_PYTHON" or harness.skip(peer), FOLDER .. "peers.py" }
  local folder, peak = harness.folder(), 0
  local path = folder .. "/stack" .. ending
  harness.run { python, "write", name, path, slices }
  local function timed(command)
    local answer, process = harness.run_json(command)
    assert(answer.voxels * 2 == slices * SLICE_BYTES, "some voxels are missing")
    harness.versions[peer] = answer.version or harness.versions[peer]
    peak = answer.version and peak or process.peak_mib
    return answer.ms
  end
  -- The first process to touch gigabytes pays for fresh pages, which would decide a load that only copies.
  local is_slow = slices > SLICES and not kind.is_copy
  local figures = harness.in_turns({
    clengine = function()
      return timed { harness.clengine, FOLDER .. "ours.lua", path }
    end,
    [peer] = function()
      return timed { python, "load", name, path }
    end,
  }, { rounds = is_slow and 1 or nil, warm_up = not is_slow })
  harness.run { "rm", "-r", folder }
  local label = title .. (slices > SLICES and ", 5 GB" or "")
  harness.compare { label = label, unit = "ms", figures = figures, target = 1 }
  harness.limit {
    label = "Its memory",
    unit = "times",
    figure = peak * 2 ^ 20 / (slices * SLICE_BYTES),
    at_most = 1.15,
  }
end

local cases = {}
for _, factor in ipairs { 1, 10 } do
  for _, kind in ipairs(KINDS) do
    cases[#cases + 1] = (factor == 1 or kind[1] ~= "mgh")
        and {
          name = (factor > 1 and "large-" or "") .. kind[1],
          optional = factor > 1,
          run = function()
            measure(kind, factor * SLICES)
          end,
        }
      or nil
  end
end

cases[#cases + 1] = { name = "scale", run = scale }

harness.main { name = "stacks", cases = cases }
