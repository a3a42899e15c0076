local npy = require "clengine.npy"
local support = require "support"

-- Returns the output, and the folder that it ran in.
local function example(name, ...)
  local path, folder = ("%s/examples/%s.lua"):format(support.root, name), support.folder()
  assert.is_true(select(2, support.read(path):gsub("\n", "")) < 60)
  local result = support.clengine({ path, ... }, { folder = folder })
  assert.are.same({ 0, "" }, { result.status, result.errors })
  return result.output, folder
end

local function assert_png(path)
  assert.are.equal("\x89PNG", support.read(path):sub(1, 4))
end

describe("the examples", function()
  it("mandelbrot.lua blackens the set's known area", function()
    local _, folder = example("mandelbrot", 400)
    local code =
      "import numpy, PIL.Image; print((numpy.array(PIL.Image.open('mandelbrot.png'))[..., :3].sum(2) == 0).sum())"
    local black = support.run({ "/usr/bin/python3", "-c", code }, { folder = folder }).output
    assert.is_near(1.5066, tonumber(black) * (3.2 / 400) ^ 2, 0.04)
  end)

  it("heat.lua keeps its heat, and spreads it as a Gaussian", function()
    local _, folder = example("heat", 500)
    local plate, shape = npy.load(folder .. "/heat.npy")
    local total, peak = 0, 0
    for _, value in ipairs(plate) do
      total, peak = total + value, math.max(peak, value)
    end
    assert.are.same({ 258, 258 }, shape)
    assert.is_near(1, total, 1e-4)
    assert.is_near(1, peak * 4 * math.pi * 0.2 * 500, 2e-3)
    assert_png(folder .. "/heat.png")
  end)

  it("field.lua writes its figure", function()
    local _, folder = example "field"
    assert_png(folder .. "/field.png")
  end)

  it("nbody.lua keeps its energy, which starts as a uniform cube's", function()
    local energies = {}
    for energy in example("nbody", 256):gmatch "energy (%S+)" do
      energies[#energies + 1] = tonumber(energy)
      assert.is_near(energies[1], tonumber(energy), 2e-3)
    end
    assert.are.equal(6, #energies)
    assert.is_near(-0.9412, energies[1], 0.07)
  end)

  it("matmul.lua finds every variant right, and charts them", function()
    local output, folder = example("matmul", 32)
    assert.matches("^Best: %d+ rows by %d+ columns", output)
    assert.are.equal(9, select(2, support.read(folder .. "/matmul.csv"):gsub(",ok,", "")))
    assert_png(folder .. "/matmul.png")
  end)
end)
