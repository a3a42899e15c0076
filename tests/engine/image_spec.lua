local cl = require "clengine"
local fixture = require "engine.fixture"
local holds, refuses, sequence = fixture.holds, fixture.refuses, fixture.sequence

local ctx, program = fixture.open()

local function grey(size, data)
  return ctx:image { size = size, channels = 1, data = data }
end

describe("an image", function()
  it("starts zeroed and is filled, in every format", function()
    local ones = { unorm8 = 255, snorm8 = 127, unorm16 = 65535, snorm16 = 32767 }
    for format in ("float half unorm8 snorm8 unorm16 snorm16 char uchar short ushort int uint"):gmatch "%S+" do
      local image, one = ctx:image { size = { 2, 1 }, format = format }, ones[format] or 1
      image:fill({ 1, 0, 1, 0 }, { offset = { 1, 0 } })
      holds({ { 0, 0, 0, 0 }, { one, 0, one, 0 } }, image)
    end
  end)

  it("describes itself", function()
    local image = ctx:image { size = { 4, 3, 2 }, format = "unorm8" }
    assert.are.same(
      { { 4, 3, 2 }, "unorm8", 4, "uchar4" },
      { image.size, image.format, image.channels, image.type }
    )
    assert.are.equal("image of 4x3x2, 4-channel unorm8", tostring(image))
    assert.are.equal(
      "sampler (linear, clamp)",
      tostring(ctx:sampler { filter = "linear", addressing = "clamp" })
    )
  end)

  it("exchanges boxes with arrays, buffers and images", function()
    local image = grey({ 3, 3 }, sequence(9))
    holds({ 5, 6, 8, 9 }, image:read { offset = { 1, 1 } })
    image:write({ 20, 50 }, { offset = { 1, 0 }, size = { 1, 2 } })
    image:write(ctx:buffer("float", { 90 }), { offset = { 2, 2 } })
    image:copy(image, { from = { 0, 0 }, offset = { 0, 2 }, size = { 2, 1 } })
    holds({ 1, 20, 3, 4, 50, 6, 1, 20, 90 }, image:read { into = ctx:buffer("float", 9) })
    holds({}, image:read { size = { 0, 3 } })
  end)

  it("exchanges pixels with a slice of a buffer", function()
    local image, whole = grey({ 2, 2 }, sequence(4)), ctx:buffer("float", 2048)
    local slice = whole:slice(1025, 4)
    image:read { into = slice }
    holds({ 0, 1, 2, 3, 4, 0 }, whole:read { first = 1024, count = 6 })
    slice:write { 9, 8, 7, 6 }
    image:write(slice)
    holds({ 9, 8, 7, 6 }, image:read())
  end)

  it("is read by kernels through a sampler", function()
    local image, out = grey({ 2, 1 }, { 10, 20 }), ctx:buffer("float4", 1)
    local function sample(options, x)
      program:kernel("sample"):enqueue(1, image, ctx:sampler(options), { x, 0.5 }, out)
      return out:read()[1][1]
    end
    assert.are.equal(20, sample(nil, 1.25))
    assert.are.equal(17.5, sample({ filter = "linear" }, 1.25))
    assert.are.equal(0, sample({ addressing = "clamp" }, 5))
    assert.are.equal(10, sample({ addressing = "repeat", normalized = true }, 1.25))
  end)

  it("is read in three dimensions, and written", function()
    local out, picture = ctx:buffer("uint4", 1), ctx:image { size = { 2, 2 }, access = "write" }
    local volume = ctx:image { size = { 2, 2, 2 }, format = "uchar", data = sequence(32) }
    program:kernel("sample_volume"):enqueue(1, volume, { 1, 0, 1, 0 }, out)
    holds({ { 21, 22, 23, 24 } }, out)
    program:kernel("paint"):enqueue({ 2, 2 }, picture)
    holds({ { 0, 0, 0, 1 }, { 1, 0, 0, 1 }, { 0, 1, 0, 1 }, { 1, 1, 0, 1 } }, picture)
  end)

  it("is refused where a kernel cannot use it", function()
    local sample = program:kernel("sample"):set { where = { 0, 0 }, out = ctx:buffer("float4", 1) }
    refuses("expected image2d_t, got image3d_t", sample, "set", "image", grey { 2, 2, 2 })
    refuses(
      "the image is write-only",
      sample,
      "set",
      "image",
      ctx:image { size = { 1, 1 }, access = "write" }
    )
    refuses("expected an image, got a buffer", sample, "set", "image", ctx:buffer("float", 1))
    refuses("expected a sampler, got 0", sample, "set", "sampler", 0)
    local sampler = ctx:sampler { filter = "linear" }
    sample:set { image = ctx:image { size = { 1, 1 }, format = "int" }, sampler = sampler }
    refuses("an image of int cannot be filtered linearly", sample, "enqueue", 1)
    sampler:close()
    refuses("the sampler is closed", sample, "enqueue", 1)
  end)

  it("explains a wrong size, format or box", function()
    local widest, image = ctx.device.max_image2d_width, grey { 2, 2 }
    refuses("size: expected { width, height }", ctx, "image", { size = 4 })
    refuses({ "size " .. widest + 1, "1 to " .. widest }, ctx, "image", { size = { widest + 1, 1 } })
    refuses("size 0 in dimension 2", ctx, "image", { size = { 1, 0 } })
    refuses("channels: expected 1, 2 or 4, got 3", ctx, "image", { size = { 1, 1 }, channels = 3 })
    refuses("did you mean 'unorm8'?", ctx, "image", { size = { 1, 1 }, format = "unrom8" })
    refuses("needs normalized = true", ctx, "sampler", { addressing = "repeat" })
    refuses("expected 4 pixels of float, got 3", image, "write", sequence(3))
    refuses("expected float elements, got int", image, "read", { into = cl.array("int", 4) })
    refuses("2 pixels at offset 1 are out of range", image, "fill", 0, { offset = { 1, 0 }, size = { 2, 1 } })
    refuses("'offset' has 3 dimensions and the image has 2", image, "read", { offset = { 0, 0, 0 } })
    refuses("CL_MEM_COPY_OVERLAP", image, "copy", image)
    refuses("CL_IMAGE_FORMAT_MISMATCH", image, "copy", ctx:image { size = { 2, 2 } })
  end)
end)
