local cl = require "clengine"
local nifti = require "support.nifti"
local support = require "support"
local volume = require "clengine.volume"

local RANGES = {
  char = { -128, 127 },
  uchar = { 0, 255 },
  short = { -32768, 32767 },
  ushort = { 0, 65535 },
  float = { -9000, 9000 },
}
local LARGEST_FLOAT = 0x1.fffffep127

local function random_values(voxel_type, count)
  local values = {}
  for position = 1, count do
    values[position] = math.random(table.unpack(RANGES[voxel_type]))
  end
  return values
end

local function plain_statistics(values)
  local low, high, sum = math.huge, -math.huge, 0
  for _, value in ipairs(values) do
    low, high, sum = math.min(low, value), math.max(high, value), sum + value
  end
  return { min = low, max = high, mean = sum / #values, count = #values }
end

local function plain_histogram(values, low, high, bins)
  local counts = {}
  for bin = 1, bins do
    counts[bin] = 0
  end
  for _, value in ipairs(values) do
    local bin = math.min((value - low) * bins // (high - low) + 1, bins)
    if value >= low and value <= high then counts[bin] = counts[bin] + 1 end
  end
  return counts
end

describe("on the device,", function()
  local context

  -- A context keeps the algorithms' programs, so each spec has its own.
  local function in_context(title, body)
    it(title, function()
      local own <close> = cl.context()
      context = own
      math.randomseed(3)
      body()
    end)
  end

  local function statistics(voxel_type, values, program)
    local buffer <close> = context:buffer(voxel_type, values)
    return volume.statistics(context, buffer, program)
  end

  local function histogram(voxel_type, values, ...)
    local buffer <close> = context:buffer(voxel_type, values)
    return volume.histogram(context, buffer, ...)
  end

  for voxel_type in pairs(RANGES) do
    in_context(voxel_type .. " statistics and histograms are exact at ragged sizes", function()
      for _, count in ipairs { 1, 17, 16384, 40001 } do
        local values = random_values(voxel_type, count)
        assert.are.same(plain_statistics(values), statistics(voxel_type, values))
        assert.are.same(plain_histogram(values, -100, 200, 30), histogram(voxel_type, values, -100, 200, 30))
      end
    end)
  end

  in_context(
    "NaN and infinities are left out, even in a host program with fast math and names of its own",
    function()
      local program <close> = context:program(
        '#include "clengine/volume/statistics.cl"\ntypedef int floatv, search, tally, combine;',
        { defines = { VOXEL = "float", WIDTH = 640, GROUP = 3 }, options = "-cl-fast-relaxed-math" }
      )
      local values = {}
      for position = 1, 50 do
        values[position] = ({ 0 / 0, -2.5, math.huge, -0.5, -math.huge })[position % 5 + 1]
      end
      assert.are.same(
        { min = -2.5, max = -0.5, mean = -1.5, count = 20 },
        statistics("float", values, program)
      )
      assert.are.same({ 10, 10, 0 }, histogram("float", values, -3, 3, 3, program))
    end
  )

  in_context("no finite value gives a count of 0", function()
    local nothing = { min = 0, max = 0, mean = 0, count = 0 }
    assert.are.same(nothing, statistics("float", { 0 / 0, math.huge }))
    assert.are.same(nothing, statistics("float", 0))
    assert.are.same({ 0, 0 }, histogram("float", 0, 0, 1, 2))
  end)

  in_context("sums neither overflow nor drift", function()
    for voxel_type, values in pairs {
      ushort = { 65535 },
      float = { LARGEST_FLOAT, 0x1.99999ap-4, -0x1.8p-100 },
    } do
      for _, value in ipairs(values) do
        local buffer <close> = context:buffer(voxel_type, 3000001)
        buffer:fill(value)
        assert.are.near(1, volume.statistics(context, buffer).mean / value, 1e-12)
      end
    end
  end)

  in_context("a histogram takes the widest range, and the narrowest", function()
    local extremes = { -LARGEST_FLOAT, 1e38, LARGEST_FLOAT }
    assert.are.same({ 1, 0, 1, 1 }, histogram("float", extremes, -LARGEST_FLOAT, LARGEST_FLOAT, 4))
    assert.are.same({ 2, 0 }, histogram("uchar", { 7, 7, 8 }, 7, 7, 2))
  end)

  in_context("a bound is rounded as a voxel is", function()
    assert.are.same({ 1, 1 }, histogram("float", { 0.7, 1.1 }, 0.7, 1.1, 2))
  end)

  in_context("a large volume's histogram is sampled without falling into step with its rows", function()
    local counts = histogram("uchar", (("\0"):rep(16) .. ("\1"):rep(48)):rep(1 << 17), 0, 1, 2)
    assert.are.equal(1 << 21, counts[1] + counts[2])
    assert.are.near(0.25, counts[1] / (1 << 21), 0.01)
  end)

  in_context("work-groups of many items, as on a GPU, give the same", function()
    local script = [[
      local cl, volume = require "clengine", require "clengine.volume"
      local context, values = cl.context(), cl.array("float", 1100003)
      for position = 1, #values do values[position] = position % 10 end
      local buffer = context:buffer(values)
      local found = volume.statistics(context, buffer)
      print(found.count, found.min, found.max, found.mean * found.count, table.unpack(volume.histogram(context, buffer, 0, 9, 2)))]]
    local result = support.clengine({ "-" }, { input = script, env = { CLENGINE_WIDTH = "1" } })
    assert.are.equal("1100003\t0.0\t9.0\t4950006.0\t550003\t550000\n", result.output, result.errors)
  end)

  in_context("misuse is named", function()
    for _, case in ipairs {
      { statistics, { "int", 4 }, "volume.statistics", "ushort or float", '"int"' },
      { statistics, { "uchar", 4, "program" }, "a program" },
      { histogram, { "uchar", 4, 0 / 0, 1, 2 }, "low", "finite" },
      { histogram, { "uchar", 4, 2, 1, 2 }, "high", "low or more" },
      { histogram, { "uchar", 4, 0, 1, 0 }, "bins", "1 to 65536" },
    } do
      support.assert_raises(function()
        case[1](table.unpack(case[2]))
      end, table.unpack(case, 3))
    end
  end)

  in_context("a file is described after rescaling, over all its volumes", function()
    local path = nifti.write(support.folder() .. "/a.nii.gz", {
      dims = { 2, 2, 1, 2 },
      type = "double",
      values = { 1, 2, 3, 0 / 0, 1e9, 1e9 + 1, 1e9 + 2, 1e9 + 5 },
      spacing = { 1, 2, 3 },
      slope = -2,
      intercept = 10,
    })
    local found = volume.describe(context, path)
    assert.are.near(10 - 2 * (4e9 + 14) / 7, found.mean, 1e-5)
    found.mean = nil
    assert.are.same({
      dims = { 2, 2, 1, 2 },
      type = "float64",
      volumes = 2,
      channels = 1,
      bounds = { { 0, 0, 0 }, { 1, 2, 0 } },
      spacing = { 1, 2, 3 },
      orientation = "RAS",
      min = -2e9,
      max = 8,
      warnings = {},
    }, found)
  end)

  in_context("real files are described as nibabel describes them", function()
    local folder = support.data "volumes"
    if not folder then return pending(support.NO_DATA) end
    local checked = 0
    for line in io.lines(folder .. "/MANIFEST.tsv") do
      local name, reader, dims, stored, spacing, low, high, mean, axes =
        line:match("^(.-)\t.-\t.-\t" .. ("(.-)\t"):rep(8))
      if reader and reader:find "^nibabel" then
        local found = volume.describe(context, folder .. "/" .. name)
        local shown_spacing = ("%.5gx%.5gx%.5g"):format(table.unpack(found.spacing))
        assert.are.same(
          { dims, stored, spacing, axes },
          { table.concat(found.dims, "x"), found.type, shown_spacing, found.orientation },
          name
        )
        for key, expected in pairs { min = tonumber(low), max = tonumber(high), mean = tonumber(mean) } do
          assert.are.near(expected, found[key], math.abs(expected) * 1e-7, name .. " " .. key)
        end
        checked = checked + 1
      end
    end
    assert.is_true(checked >= 16)
  end)
end)
