-- However the voxels reach the device and lie there, the picture is the same.
local cl = require "clengine"
local layout = require "clengine.raycast.layout"
local nifti = require "support.nifti"
local raycast = require "clengine.raycast"
local scenes = require "support.scenes"
local support = require "support"
local volumes = require "clengine.volume"

local ctx = cl.context()
local DIMS, EVEN = { 41, 37, 45 }, { 1, 1, 1 }
local FOG = { { 20, 1, 0, 0, 0 }, { 90, 1, 1, 0, 0.05 }, { 250, 0, 1, 1, 0.2 } }

local function ripples(x, y, z)
  return 110 + 60 * math.sin(0.4 * x + 0.3 * z) + 50 * math.cos(0.5 * z - 0.2 * y)
end

describe("a volume in parts", function()
  local function drawn(most_in_part, volume, frames)
    local usual, pictures = layout.MOST_IN_PART, {}
    layout.MOST_IN_PART = most_in_part
    local renderer <close> = raycast.new(ctx, volume, { size = { 45, 41 } })
    layout.MOST_IN_PART = usual
    for position, changes in ipairs(frames) do
      local picture = renderer:render(changes)
      pictures[position] = { picture.pixels:tostring(), picture.samples, renderer.window }
      assert.is_true(picture.samples > 1000)
    end
    return pictures, #renderer.scene.grid.voxels.parts
  end

  it("gives every pixel and sample that one buffer gives, with labels too", function()
    local volume = scenes.sample("short", DIMS, EVEN, ripples)
    local labels = scenes.sample("short", { 20, 30, 25 }, { 2, 1, 1.5 }, function(x, y, z)
      return x * x + y * y + z * z < 200 and (z > x and 1 or 300) or 0
    end)
    local frames = {
      { labels = labels, elevation = 50 },
      { transfer = FOG, from = "top" },
      { sampling = "nearest", from = "left" },
      { mode = "maximum", sampling = "trilinear" },
    }
    local whole = drawn(layout.MOST_IN_PART, volume, frames)
    for most, count in pairs { [11000] = 23, [40000] = 3 } do
      local pictures, parts = drawn(most, volume, frames)
      assert.are.equal(count, parts)
      assert.is_true(pcall(assert.are.same, whole, pictures), "in " .. count)
    end
  end)

  it("is drawn past the device's allocation limit, in little more memory than itself", function()
    local path, slice = support.folder() .. "/deep.raw", 1024 * 1024
    local function run(depth, options)
      local file = assert(io.open(path, "wb"))
      file:seek("set", (depth - 8) * slice)
      file:write(("\200"):rep(8 * slice)):close()
      local words = { "/usr/bin/time", "-f", "%M", support.executable, "raycast", path, "-o", path .. ".png" }
      local flags = "--raw-dims 1024x1024x%d --raw-type uint8 --size 64x64 --window 100,50"
      for word in flags:format(depth):gmatch "%S+" do
        words[#words + 1] = word
      end
      local result = support.run(words, options)
      assert.are.equal(0, result.status, result.errors)
      assert.is_falsy(result.errors:find "empty")
      return support.read(path .. ".png"), tonumber(result.errors:match "(%d+)\n$") * 1024
    end
    local expected = run(300)
    assert.is_true(expected == run(300, { env = support.acting_driver "small" }))
    -- A shallow volume shows what the driver takes, once that has cached whatever it can.
    run(8)
    local _, shallow = run(8)
    assert.is_true(select(2, run(300)) - shallow < 1.3 * 300 * slice)
  end)

  it("is refused, with advice, if no cut fits", function()
    local usual = layout.MOST_IN_PART
    finally(function()
      layout.MOST_IN_PART = usual
    end)
    layout.MOST_IN_PART = 8000
    local accepted, message = pcall(raycast.new, ctx, scenes.sample("uchar", DIMS, EVEN, ripples))
    assert.is_false(accepted)
    support.assert_contains(message, "41x37x45", "downsample = 2")
  end)
end)

describe("a stream", function()
  for _, dims in ipairs { { 700, 600, 5 }, { 9, 1, 7 }, { 1, 8, 7 }, { 9, 8, 1 } } do
    it(("of %s voxels gives the loaded volume's picture"):format(table.concat(dims, "x")), function()
      local path, voxels = support.folder() .. "/scan.raw", cl.array("uchar", dims[1] * dims[2] * dims[3])
      for position = 1, #voxels, #voxels // 5000 + 1 do
        voxels[position] = position * 37 % 251
      end
      support.write(path, voxels:tostring())
      local reading, options =
        { raw = { dims = dims, type = "uint8" } }, { size = { 40, 40 }, transfer = FOG }
      local stream = volumes.stream(path, reading)
      assert.is_nil(stream.voxels)
      local expected = raycast.render(ctx, volumes.load(path, reading), options)
      scenes.assert_near(scenes.pixels(expected), raycast.render(ctx, stream, options), 0)
      assert.are.same({ "RAS", 1 }, { stream.orientation, #stream.warnings })
    end)
  end
end)

describe("a GPU's image", function()
  local SCRIPT = [[
    local cl, raycast = require "clengine", require "clengine.raycast"
    local renderer = raycast.new(cl.context(), require("clengine.volume").load(arg[1]), %s)
    local pixels = renderer:render().pixels:tostring()
    io.write(renderer.scene.cache.entries.image.value and "image " or "buffer", pixels)]]
  local OPTIONS = [[{ size = { 31, 27 }, step = 0.7,
    transfer = { { 20, 1, 0, 0, 0 }, { 90, 1, 1, 0, 0.1 }, { 250, 0, 1, 1, 0.3 } } }]]

  for _, case in ipairs {
    { "short", "image " },
    { "uchar", "image ", full = true },
    { "ushort", "image ", full = true },
    { "float", "image ", full = true },
    { "float", "buffer", first = 0 / 0, full = true },
    { "short", "buffer", first = -32768 },
  } do
    local voxel, form = table.unpack(case)
    if support.full or not case.full then
      it(("of %s from %s is read as %s, to the same picture"):format(voxel, case.first or 0, form), function()
        local folder, values =
          support.folder(), scenes.sample(voxel, { 13, 9, 11 }, EVEN, ripples).voxels:totable()
        values[1] = case.first or 0
        local path =
          nifti.write(folder .. "/scan.nii", { dims = { 13, 9, 11 }, type = voxel, values = values })
        local script = support.write(folder .. "/draw.lua", SCRIPT:format(OPTIONS))
        local result = support.clengine({ script, path }, { env = support.acting_driver "gpu textures" })
        assert.are.same({ 0, form }, { result.status, result.output:sub(1, 6) }, result.errors)
        local pixels = cl.array("uchar", { result.output:byte(7, -1) })
        local picture = raycast.render(ctx, volumes.load(path), load("return " .. OPTIONS)())
        assert.is_true(scenes.assert_near(scenes.pixels { pixels = pixels, width = 31 }, picture, 2) > 100)
      end)
    end
  end
end)
