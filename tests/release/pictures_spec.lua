-- Every option that shapes these pictures is given, so a new default changes none of them.
local cl = require "clengine"
local raycast = require "clengine.raycast"
local support = require "support"
local transcript = require "release.transcript"

local LEAST_DECIBELS = 40
local DIMS, SPACING = { 48, 40, 32 }, { 1, 1.25, 1.5 }
-- The centre and radius in mm, and the height. No mirror or turn maps them onto themselves.
local BLOBS = { { 20, 24, 22, 9, 2000 }, { 33, 29, 27, 5, 1600 }, { 24, 14, 32, 4.5, 1400 } }

local function blobs()
  local values = {}
  for index = 0, DIMS[1] * DIMS[2] * DIMS[3] - 1 do
    local x, y, z = index % DIMS[1], index // DIMS[1] % DIMS[2], index // (DIMS[1] * DIMS[2])
    local sum = 0
    for _, blob in ipairs(BLOBS) do
      local dx, dy, dz = x * SPACING[1] - blob[1], y * SPACING[2] - blob[2], z * SPACING[3] - blob[3]
      sum = sum + blob[5] * math.exp(-(dx * dx + dy * dy + dz * dz) / blob[4] ^ 2)
    end
    values[index + 1] = math.floor(sum + 0.5)
  end
  return cl.array("short", values)
end

local COMMON = {
  size = { 96, 96 },
  background = { 0, 0, 0.2 },
  supersample = 1,
  marker = false,
  look_at = { 24, 24, 24 },
  up = { 0, 0, 1 },
  fov = 25,
  projection = "perspective",
  mode = "composite",
  transfer = { { 200, 0.1, 0.4, 1, 0 }, { 800, 0.2, 1, 0.4, 0.06 }, { 2000, 1, 0.2, 0.1, 0.5 } },
  step = 0.25,
  sampling = "trilinear",
  shading = false,
}

local PICTURES = {
  unshaded = { azimuth = 40, elevation = 20, distance = 90 },
  shaded = {
    eye = { 90, -30, 50 },
    shading = true,
    light = { 60, -60, 120 },
    ambient = 0.3,
    diffuse = 0.6,
    specular = 0.25,
    exponent = 8,
    attenuation = { 1, 0.001, 0 },
  },
  maximum = {
    mode = "maximum",
    transfer = { { 0, 0, 0, 0.2, 1 }, { 2200, 1, 1, 0.8, 1 } },
    projection = "parallel",
    azimuth = 200,
    elevation = -35,
    distance = 90,
  },
}

local COMMAND = [[clengine raycast blobs.raw --raw-dims 48x40x32 --raw-type int16 --raw-spacing 1,1.25,1.5 \
  --size 96x80 --background 0.2,0.1,0 --supersample 1 --look-at 24,22,26 --up 0.3,0,1 --fov 20 \
  --projection perspective --azimuth 120 --elevation 15 --distance 110 --mode composite --transfer knots.txt \
  --step 0.25 --sampling trilinear --no-shading -o command.png]]

local DECIBELS = [[
import sys, numpy, PIL.Image
a, b = (numpy.array(PIL.Image.open(path).convert("RGB"), float) for path in sys.argv[1:])
print(10 * numpy.log10(255**2 / max(((a - b) ** 2).mean(), 1e-9)))]]

local function assert_as_released(folder, name)
  local file = "/" .. name .. ".png"
  local result = support.run { "/usr/bin/python3", "-c", DECIBELS, folder .. file, transcript.FROZEN .. file }
  assert.are.equal(0, result.status, result.errors)
  assert.is_true(tonumber(result.output) >= LEAST_DECIBELS, "decibels: " .. result.output)
end

describe("the release's picture:", function()
  local folder = support.folder()

  for name, own in pairs(PICTURES) do
    it(name, function()
      local ctx <close> = cl.context()
      local volume = require("clengine.volume").new { voxels = blobs(), dims = DIMS, spacing = SPACING }
      local options = {}
      for _, part in ipairs { COMMON, own } do
        for option, value in pairs(part) do
          options[option] = value
        end
      end
      raycast.save(raycast.render(ctx, volume, options), ("%s/%s.png"):format(folder, name))
      assert_as_released(folder, name)
    end)
  end

  it("command", function()
    cl.write_file(folder .. "/blobs.raw", blobs())
    support.write(folder .. "/knots.txt", "150 1 1 0.2 0\n900 1 0.3 0.6 0.08\n2000 0.2 0.3 1 0.4\n")
    transcript.shell(folder, COMMAND)
    assert_as_released(folder, "command")
  end)
end)
