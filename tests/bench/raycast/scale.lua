--- The ray caster's time and memory at a usual size and at ten times that, along each axis that grows.
local cl = require "clengine"
local dicom = require "support.dicom"
local growth = require "bench.growth"
local harness = require "bench.harness"
local nifti = require "support.nifti"
local volumes = require "clengine.volume"

local scale = {}

local HEAD = harness.scans .. "/ch2.nii.gz"
local SLICE_SIDE, SLICES = 256, 120
--- Start-up is the same at both sizes, so what grows in proportion stays below ten.
local MOST_GROWTH = { time = 10, memory = 10 }

---@param times integer
---@return bench.Command
local function stacked_heads(times)
  local head, path = volumes.load(HEAD), ("%s/heads_%d.raw"):format(harness.work, times)
  cl.write_file(path, head.voxels:tostring():rep(times))
  local x, y, z = table.unpack(head.dims)
  return { path, "--raw-dims", ("%dx%dx%d"):format(x, y, z * times), "--raw-type", "uint8" }
end

---@param count integer
---@return bench.Command
local function ramp_of_knots(count)
  local lines, path = {}, ("%s/knots_%d.txt"):format(harness.work, count)
  for position = 1, count do
    local share = position / count
    lines[position] = ("%.4f 1 %.4f 0.5 %.4f\n"):format(255 * share, share, share < 0.2 and 0 or share)
  end
  cl.write_file(path, table.concat(lines))
  return { HEAD, "--transfer", path }
end

--- Volumes of 64x64x32 voxels, in one file.
---@param count integer
---@param depth integer? how many of them each volume holds
---@return string path
local function series(count, depth)
  local path, slab = ("%s/series_%d_%s.nii"):format(harness.work, count, depth), {}
  for index = 1, 64 * 64 * 32 do
    slab[index] = string.char(index % 251)
  end
  local voxels = cl.array("uchar", table.concat(slab):rep(count * (depth or 1)))
  nifti.write(path, { dims = { 64, 64, 32 * (depth or 1), count }, voxels = voxels })
  return path
end

---@param word string
---@param count integer
---@return string[]
local function copies(word, count)
  local words = {}
  for index = 1, count do
    words[index] = word
  end
  return words
end

local function unscaled()
  return 1
end

--- A cylinder of bone in air. Encoding is slow, so the slices are copies of one file with other numbers in it.
---@param count integer
---@param slope fun(slice: integer): number
---@return string folder
local function dicom_series(count, slope)
  local folder, values = harness.folder(), {}
  for index = 0, SLICE_SIDE ^ 2 - 1 do
    local x, y = index % SLICE_SIDE / SLICE_SIDE - 0.5, index // SLICE_SIDE / SLICE_SIDE - 0.5
    values[#values + 1] = x * x + y * y < 0.16 and 1000 or -1000
  end
  local slice = {
    columns = SLICE_SIDE,
    rows = SLICE_SIDE,
    values = values,
    position = { 0, 0, "HEIGHT" },
    slope = "FACTOR",
  }
  local file <close> = assert(io.open(dicom.write(folder .. "/1", slice), "rb"))
  local pattern = file:read "a"
  for number = 1, count do
    local contents =
      pattern:gsub("HEIGHT", ("%06d"):format(number), 1):gsub("FACTOR", ("%.4f"):format(slope(number)), 1)
    local copy <close> = assert(io.open(("%s/%d"):format(folder, number), "wb"))
    assert(copy:write(contents))
  end
  return folder
end

--- What grows, its usual size, and the command's arguments at a size.
---@type { [1]: string, [2]: integer, [3]: fun(size: integer): bench.Command }[]
local AXES = {
  {
    "%s megapixels",
    1,
    function(megapixels)
      local side = 1024 * megapixels ^ 0.5 // 1
      return { HEAD, "--size", ("%dx%d"):format(side, side) }
    end,
  },
  { "%s stacked copies of ch2", 1, stacked_heads },
  {
    "%s frames",
    36,
    function(frames)
      return { HEAD, "--size", "256x256", "--frames", frames }
    end,
  },
  {
    "%s knots",
    6500,
    function(knots)
      return { ramp_of_knots(knots), "--size", "256x256", "--frames", 12 }
    end,
  },
  {
    "%s DICOM slices",
    SLICES,
    function(slices)
      return { dicom_series(slices, unscaled) }
    end,
  },
  {
    "%s volumes in time",
    10,
    function(count)
      return { series(count), "--time", "--panels", "z=4", "--size", "128x128" }
    end,
  },
  {
    "%s slabs of an overlay",
    10,
    function(depth)
      return { HEAD, "--overlay", series(1, depth), "--size", "256x256" }
    end,
  },
  {
    "%s panels",
    12,
    function(count)
      return { HEAD, "--panels", table.concat(copies("z=4", count), ","), "--size", "1024x1024" }
    end,
  },
  {
    "%s scans on a sheet",
    5,
    function(count)
      return { "--sheet", copies(series(1), count) }
    end,
  },
}

---@param arguments bench.Command
---@return bench.Command
local function command(arguments)
  return { harness.clengine, "raycast", arguments, "-o", harness.work .. "/scale.png" }
end

function scale.run()
  for _, axis in ipairs(AXES) do
    local label, usual, arguments_for = table.unpack(axis)
    growth.measure(label, usual, function(size)
      return command(arguments_for(size))
    end, MOST_GROWTH)
  end
end

--- What volume.load alone costs, by each way of reading.
function scale.loading()
  local stack = stacked_heads(10)
  local sizes, name = stack[3]:gsub("x", " "), stack[1]:match "[^/]*$"
  local headers = {
    mhd = "NDims = 3\nDimSize = %s\nElementType = MET_UCHAR\nElementDataFile = %s\n",
    nhdr = "NRRD0005\ntype: uchar\ndimension: 3\nsizes: %s\nencoding: raw\ndata file: %s\n",
  }
  for extension, header in pairs(headers) do
    cl.write_file(stack[1] .. "." .. extension, header:format(sizes, name))
  end
  for _, case in ipairs {
    { "ch2better, .nii.gz of 34 MiB inflated", harness.scans .. "/ch2better.nii.gz" },
    { "ten ch2, .mhd of 68 MiB", stack[1] .. ".mhd" },
    { "ten ch2, .nhdr of 68 MiB", stack[1] .. ".nhdr" },
    { "480 DICOM slices of 60 MiB", dicom_series(4 * SLICES, unscaled) },
  } do
    local peak
    local medians = harness.in_turns({
      load = function()
        local result =
          harness.run { harness.clengine, harness.root .. "/tests/bench/raycast/load.lua", case[2] }
        peak = result.peak_mib
        return 1000 * tonumber(result.output)
      end,
    }, { warm_up = true })
    harness.limit { label = "Loading: " .. case[1], unit = "ms", figure = medians.load }
    harness.limit { label = "Its peak memory", unit = "MiB", figure = peak }
  end
end

--- The peak memory for a large series, in multiples of its pixels.
function scale.slopes()
  local count = 20 * SLICES
  local function peak(slope)
    local folder = dicom_series(count, slope)
    harness.run(command { folder, "--size", "16x16" }) -- compiling the kernels would add to the peak
    return harness.run(command { folder }).peak_mib / (2 * count * SLICE_SIDE ^ 2 / 2 ^ 20)
  end
  harness.limit {
    label = "Memory over the pixels of 300 MiB of DICOM, one slope",
    unit = "times",
    figure = peak(unscaled),
    at_most = 2.5,
  }
  harness.limit {
    label = "The same, with a slope for each slice",
    unit = "times",
    figure = peak(function(slice)
      return 1 + slice / 1e4
    end),
    at_most = 3.5,
  }
end

return scale
