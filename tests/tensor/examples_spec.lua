local support = require "support"

-- Runs an example between Python that writes its input and Python that checks its output.
local function example(name, before, words, after)
  local folder = support.folder()
  local function python(code)
    local start =
      "import numpy as np, scipy.io, scipy.ndimage, scipy.sparse, PIL.Image\nrandom = np.random.default_rng(1)\n"
    local result = support.run({ "/usr/bin/python3", "-c", start .. code }, { folder = folder })
    assert.are.equal(0, result.status, result.errors)
  end
  python(before)
  local path = ("%s/examples/%s.lua"):format(support.root, name)
  local result = support.clengine({ path, table.unpack(words) }, { folder = folder, env = { DISPLAY = "" } })
  assert.are.same({ 0, "" }, { result.status, result.errors })
  python(after)
end

describe("the tensors' example", function()
  it("spectrum.lua blurs as SciPy does", function()
    if not support.full then return pending "only with --full" end
    example(
      "spectrum",
      "PIL.Image.fromarray(random.integers(0, 256, (48, 64, 3), 'u1')).save('in.png')",
      { "in.png" },
      [[
wanted = scipy.ndimage.gaussian_filter(np.array(PIL.Image.open('in.png'), float), (3, 3, 0), mode='nearest', truncate=3)
assert abs(np.array(PIL.Image.open('blurred.png')) - wanted).max() < 0.51
PIL.Image.open('spectrum.png').load()]]
    )
  end)

  it("gray_scott.lua writes its frames", function()
    example(
      "gray_scott",
      "",
      { 3 },
      [[
import subprocess
frames = subprocess.check_output('ffmpeg -v error -i gray_scott.mp4 -f rawvideo -pix_fmt gray -'.split())
frames = np.frombuffer(frames, 'u1').reshape(3, 256, 256)
assert frames[2, 110:146, 110:146].max() > 100 and frames[2, :50].max() < 10]]
    )
  end)

  it("kmeans.lua ends where each point is nearest to its cluster's mean", function()
    example(
      "kmeans",
      "np.savetxt('in.csv', random.normal(size=(300, 2)) + np.repeat([0, 9, 20], 100)[:, None], delimiter=',', header='x,y', comments='')",
      { "in.csv" },
      [[
points, labels = np.loadtxt('in.csv', delimiter=',', skiprows=1), np.loadtxt('labels.csv')
centres = np.array([points[labels == label].mean(0) for label in (1, 2, 3)])
assert (((points[:, None] - centres) ** 2).sum(2).argmin(1) + 1 == labels).all()]]
    )
  end)

  it("conjugate_gradients.lua solves Poisson's equation", function()
    example(
      "conjugate_gradients",
      "scipy.io.mmwrite('in.mtx', scipy.sparse.diags([-1, 2, -1], [-1, 0, 1], (99, 99)))",
      { "in.mtx" },
      [[
i = np.arange(1, 100)
assert np.allclose(np.load('solution.npy'), i * (100 - i) / 2)]]
    )
  end)

  it("spinodal.lua draws a surface", function()
    if not support.full then return pending "only with --full" end
    example(
      "spinodal",
      "",
      { 50 },
      "assert (np.array(PIL.Image.open('spinodal.png'))[..., :3].sum(2) > 30).mean() > 0.2"
    )
  end)
end)
