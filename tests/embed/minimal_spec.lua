-- A build with every optional module off.
local nifti = require "support.nifti"
local support = require "support"

if support.is_sanitized or not support.full then return pending "only with --full, on an ordinary build" end

describe("with every optional module off", function()
  local build, folder = support.folder(), support.folder()

  local function clengine(...)
    return support.run({ build .. "/bin/clengine", ... }, { folder = folder })
  end

  local function tensors(expression)
    return clengine(
      "-e",
      'local a = require("clengine.tensor").new(require("clengine").context(), {{1, 2}, {3, 4}}); print('
        .. expression
        .. ")"
    )
  end

  setup(function()
    local script =
      [[cmake -S "$1" -B "$2" $(sed -n 's/^\(CLENGINE_[A-Z]*\):STRING=\(AUTO\|ON\)$/-D\1=OFF/p' "$3/CMakeCache.txt")
      cmake --build "$2" --parallel 2]]
    local result = support.run { "sh", "-ec", script, "sh", support.root, build, support.build }
    assert.are.equal(0, result.status, result.output .. result.errors)
    assert.are.equal("codecs.so\n", support.run({ "ls", build .. "/lib/lua/5.4/clengine" }).output)
  end)

  it("still draws the phantom, and computes tensors", function()
    local result = clengine("raycast", "--size", "32x32")
    assert.are.equal(0, result.status, result.errors)
    support.assert_contains(support.read(folder .. "/raycast.png"), "\137PNG")
    support.assert_contains(tensors("(a * a):sum()").output, "30")
  end)

  it("names the package of each missing feature", function()
    nifti.write(folder .. "/scan.nii", { dims = { 2, 1, 1 }, type = "uchar", values = { 1, 2 } })
    for _, case in ipairs {
      { clengine("raycast", "scan.nii"), "zlib1g-dev" },
      { clengine("raycast", "--panels", "ortho"), "libcairo2-dev" },
      { clengine("raycast", "--view"), "libsdl2-dev" },
      { clengine "pingpong", "libopenmpi-dev" },
      { tensors "a:matmul(a)", "libopenblas-dev" },
      { tensors "a:fft()", "libvkfft-dev" },
    } do
      assert.are.equal(1, case[1].status, case[2])
      support.assert_contains(case[1].errors, case[2], "build again")
    end
  end)

  it("names each reader's own package, once there is what they all need", function()
    local voxels = "/lib/lua/5.4/clengine/voxels.so"
    support.write(build .. voxels, support.read(support.build .. voxels))
    support.run { "mkdir", folder .. "/a.zarr" }
    support.write(folder .. "/a.zarr/.zarray", "{}")
    support.write(folder .. "/a.tif", "II*\0\8\0\0\0")
    support.write(
      folder .. "/a.nrrd",
      "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 1\nencoding: raw\n\nx"
    )
    support.write(folder .. "/a.dcm", ("\0"):rep(128) .. "DICM")
    for file, package in pairs {
      ["scan.nii"] = "libnifti2-dev",
      ["a.zarr"] = "libblosc-dev",
      ["a.tif"] = "libtiff-dev",
      ["a.nrrd"] = "libteem-dev",
      ["a.dcm"] = "libgdcm-dev",
    } do
      support.assert_refused(clengine("raycast", file), 1, package, "build again")
    end
  end)
end)
