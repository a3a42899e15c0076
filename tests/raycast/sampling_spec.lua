local cl = require "clengine"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"

local ctx = cl.context()
local SIZE = { 80, 80 }

local function blobs()
  return scenes.sample("uchar", { 40, 40, 40 }, { 1, 1, 1 }, function(x, y, z)
    return math.min(scenes.ball(12)(x, y, z), 130 + 90 * math.sin(0.9 * x) * math.sin(0.8 * y + 0.7 * z))
  end)
end

local THIN = { { 0, 1, 1, 1, 0 }, { 255, 1, 0.5, 0, 0.03 } }
local STEEP = { { 95, 1, 0, 0, 0 }, { 125, 1, 1, 1, 0.95 } }

describe("without a step, the ray caster", function()
  it("reaches 45 dB against a converged picture, with longer steps for thin matter", function()
    local volume, steps = blobs(), {}
    for name, transfer in pairs { thin = THIN, steep = STEEP } do
      local options = { size = SIZE, transfer = transfer, azimuth = 140, elevation = -30 }
      local converged = raycast.render(ctx, volume, scenes.with(options, { step = 0.03 }))
      local renderer <close> = raycast.new(ctx, volume, options)
      assert.is_true(scenes.psnr(converged, renderer:render()) >= 45, name)
      steps[name] = renderer.options.step
    end
    assert.are.equal(1, steps.thin)
    assert.is_true(steps.steep < 1)
  end)

  it("keeps a step that is given, even the usual one, until it is taken back", function()
    local renderer <close> = raycast.new(ctx, blobs(), raycast.options { size = { 8, 8 }, transfer = THIN })
    for _, case in ipairs { { {}, 1 }, { { step = 0.5 }, 0.5 }, { { turn = 5 }, 0.5 }, { { step = false }, 1 } } do
      renderer:render(case[1])
      assert.are.same(case[2], renderer.options.step)
    end
    local options = raycast.options()
    options.step, options.size = 0.3, { 8, 8 }
    renderer:render(options)
    assert.are.equal(0.3, renderer.options.step)
  end)
end)

describe("lighting that neighbouring samples share", function()
  it("stays 40 dB from each sample's own, even in white noise", function()
    math.randomseed(11)
    local noise = scenes.sample("uchar", { 48, 48, 48 }, { 1, 1, 1 }, function()
      return math.random(0, 255)
    end)
    for _, opacity in ipairs { 0.002, 0.007, 0.02, 0.1 } do
      local options = {
        size = { 48, 48 },
        fov = 10,
        distance = 150,
        specular = opacity * 10,
        step = 1,
        transfer = scenes.fog(opacity),
      }
      local alone = raycast.render(ctx, noise, scenes.with(options, { width = 1 }))
      local psnr = scenes.psnr(alone, raycast.render(ctx, noise, scenes.with(options, { width = 4 })))
      assert.is_true(psnr >= 40, ("%.1f dB at an opacity of %g"):format(psnr, opacity))
    end
  end)
end)
