-- The options that pick a channel and set the spacing, for any format.
local cl = require "clengine"
local lengths = require "clengine.lengths"
local npy = require "clengine.npy"
local support = require "support"
local volumes = require "clengine.volume"

local folder = support.folder()
local WRITE = [[
import numpy as np, tifffile
t, z, c, y, x = np.mgrid[:2, :3, :5, :4, :6]
tifffile.imwrite("stack.tif", (1000 * t + 100 * c + 10 * z + x).astype("u2"), imagej=True, metadata={"axes": "TZCYX"})
tifffile.imwrite("more.ome.tif", np.zeros((2, 6, 4, 5), "u2"), metadata={"axes": "CZYX"})
told = open("more.ome.tif", "rb").read().replace(b'SizeZ="6"', b'SizeZ="5"').replace(b'Count="12"', b'Count="10"')
open("more.ome.tif", "wb").write(told)
]]
local stack = folder .. "/stack.tif"

describe("a stack of five channels and two times", function()
  setup(function()
    assert.are.equal(0, support.run({ "/usr/bin/python3", "-c", WRITE }, { folder = folder }).status)
  end)

  it("gives its first four channels, with a warning, or any one", function()
    local all, firsts = volumes.load(stack, { index = 2 }), {}
    for number, channel in ipairs(all.channels) do
      firsts[number] = channel.voxels[2]
    end
    assert.are.same({ 1001, 1101, 1201, 1301 }, firsts)
    support.assert_contains(table.concat(all.warnings, "\n"), "5 channels")
    local one = volumes.load(stack, { channel = 5, index = 2, downsample = 3 })
    assert.are.same({ 1411, { 2, 2, 1 } }, { one.voxels[1], one.dims })
    assert.is_nil(one.channels)
    support.assert_raises(function()
      volumes.load(stack, { channel = 6 })
    end, "no channel 6; it has 5")
  end)

  it("is gone through by time, and counts every channel against the limit on bytes", function()
    local seen = {}
    volumes.each(stack, nil, function(volume, index, count)
      seen[index] = { volume.channels[3].voxels[1], count }
    end)
    assert.are.same({ { 200, 2 }, { 1200, 2 } }, seen)
    assert.are.equal(72, #volumes.load(stack, { channel = 1, max_bytes = 200 }).voxels)
    support.assert_raises(function()
      volumes.load(stack, { max_bytes = 200 })
    end, "takes 576 bytes")
  end)

  it("gets a warning if its OME-XML leaves pages out", function()
    support.assert_contains(
      table.concat(volumes.load(folder .. "/more.ome.tif").warnings),
      "12 pages",
      "only 10"
    )
  end)

  it("takes a spacing, which ends the warning that it has none; and so does .npy", function()
    local array = folder .. "/array.npy"
    npy.save(array, cl.array("float", 24), { 2, 3, 4 })
    for _, path in ipairs { stack, array } do
      support.assert_contains(table.concat(volumes.load(path).warnings), "spacing is unknown")
      local volume = volumes.load(path, { spacing = lengths.parse "0.25,0.5,2um" })
      assert.are.same({ { 0.00025, 0.0005, 0.002 }, "µm" }, { volume.spacing, volume.unit })
      assert.is_nil(table.concat(volume.warnings):find "unknown")
    end
  end)
end)

describe("lengths.parse", function()
  it("reads numbers with one unit for all, and nothing else", function()
    assert.are.same(
      { { 1, 2.5 }, { 10, 30 }, { 1e-3 } },
      { lengths.parse "1,2.5", lengths.parse "1x3 cm", lengths.parse "1e-3" }
    )
    for _, word in ipairs { "", "um", "1,,2", "1um,2um", "3 parsnips" } do
      assert.is_nil(lengths.parse(word), word)
    end
  end)
end)
