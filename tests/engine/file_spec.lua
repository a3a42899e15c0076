local cl = require "clengine"
local fixture = require "engine.fixture"
local support = require "support"
local text = require "clengine.text"
local raises = fixture.raises

-- The header and the pixels of a PNG whose rows all use the filter "up". gzip does the inflating.
local function decode_png(path)
  local png = support.read(path)
  assert.are.equal("\x89PNG\r\n\x1A\n", png:sub(1, 8))
  local width, height, depth, colour = string.unpack(">I4I4BB", png, 17)
  local size = string.unpack(">I4", png, 34)
  assert.are.equal("IDAT", png:sub(38, 41))
  local rows = support.run(
    { "gzip", "-dc" },
    { input = "\x1F\x8B\8\0\0\0\0\0\0\0" .. png:sub(44, 41 + size) .. "\0\0\0\0" }
  ).output
  local stride, pixels = #rows // height - 1, {}
  for y = 0, height - 1 do
    assert.are.equal(2, rows:byte(y * (stride + 1) + 1))
    for x = 1, stride do
      pixels[y * stride + x] = (rows:byte(y * (stride + 1) + 1 + x) + (pixels[(y - 1) * stride + x] or 0))
        % 256
    end
  end
  return { width, height, depth, colour }, pixels
end

describe("cl.write_png", function()
  it("writes one to four channels", function()
    local path = support.folder() .. "/out.png"
    for channels, colour in ipairs { 0, 4, 2, 6 } do
      local bytes = fixture.sequence(3 * 2 * channels)
      cl.write_png(path, cl.array("uchar", bytes):view(channels == 4 and "uint" or "uchar"), 3, 2)
      assert.are.equal(support.read(path), cl.encode_png(cl.array("uchar", bytes), 3, 2))
      assert.are.same({ { 3, 2, 8, colour }, bytes }, { decode_png(path) })
    end
  end)

  it("refuses what is no picture, and leaves the earlier file", function()
    local path = support.write(support.folder() .. "/out.png", "earlier")
    raises(
      "expected uchar, uchar2, uchar4 or uint elements, got float",
      cl.write_png,
      path,
      cl.array("float", 4),
      2,
      2
    )
    raises("5 elements of uchar are not 2x2 pixels", cl.write_png, path, cl.array("uchar", 5), 2, 2)
    raises("are not", cl.write_png, path, cl.array("uchar", 4), 1 << 62, 1 << 62)
    raises("a picture cannot be 0x2", cl.write_png, path, cl.array("uchar", 0), 0, 2)
    raises("pixels: expected an array", cl.write_png, path, { 1 }, 1, 1)
    assert.are.equal("earlier", support.read(path))
  end)
end)

describe("cl.write_file", function()
  it("replaces a file through a link, keeps its permissions, and leaves nothing else", function()
    local folder = support.folder()
    cl.write_file(folder .. "/file", "first")
    support.run({ "sh", "-c", "chmod 640 file; ln -s file link" }, { folder = folder })
    cl.write_file(folder .. "/link", cl.array("char", "a\0b"))
    assert.are.equal("a\0b", support.read(folder .. "/file"))
    assert.are.equal(
      "file\nlink\n640\n",
      support.run({ "sh", "-c", "ls -A; stat -c %a file" }, { folder = folder }).output
    )
  end)

  it("leaves the earlier file when the write fails half-way", function()
    local folder = support.folder()
    support.write(folder .. "/file", "earlier")
    local code = 'require("clengine").write_file("file", ("x"):rep(1 << 20))'
    local result = support.run(
      { "sh", "-c", 'trap "" XFSZ; ulimit -f 8; "$@"; ls -A', "sh", support.executable, "-e", code },
      { folder = folder }
    )
    support.assert_contains(result.errors, "cannot write file: File too large")
    assert.are.same({ "file\n", "earlier" }, { result.output, support.read(folder .. "/file") })
  end)

  it("names the cause, as cl.can_write does beforehand", function()
    local folder = support.folder()
    for path, cause in pairs { [folder .. "/no/file"] = "No such file", [folder] = "Is a directory" } do
      raises({ path, cause }, cl.write_file, path, "")
      support.assert_contains(select(2, cl.can_write(path)), path, cause)
    end
    assert.is_true(cl.can_write(folder .. "/new"))
    assert.is_nil(support.read(folder .. "/new"))
    raises("contents: expected a string or an array", cl.write_file, folder .. "/new", 1)
  end)
end)

describe("clengine.text", function()
  it("reads a file however it was saved", function()
    local path = support.folder() .. "/file"
    for _, contents in ipairs { "a\nb\n", "a\r\nb\r\n", "a\rb\r", "\xEF\xBB\xBFa\nb\n" } do
      assert.are.equal("a\nb\n", text.read(support.write(path, contents)))
    end
    raises("larger than the limit of 3 bytes", text.read, path, 3)
    raises("binary or UTF-16", text.read, support.write(path, "a\0"))
    raises({ "cannot read", "No such file" }, text.read, path .. "x")
    raises({ "cannot read", "Is a directory" }, text.read, support.folder())
  end)

  it("numbers lines", function()
    for contents, expected in pairs {
      [""] = {},
      ["\n"] = { "" },
      ["a\n\nb"] = { "a", "", "b" },
      ["a\n"] = { "a" },
    } do
      local lines = {}
      for number, line in text.lines(contents) do
        lines[number] = line
      end
      assert.are.same(expected, lines)
    end
  end)

  it("splits cells and reads numbers", function()
    assert.are.same({ "a", "", 'b,"c"' }, text.cells(' a ,, "b,""c""",,', ","))
    assert.are.same({ "1", "a b", "2" }, text.cells('  1\t"a b"  2 ', " "))
    assert.are.same({ "1", "2" }, text.cells("1^2", "^"))
    assert.are.same({ "1", "2" }, text.cells("1%2", "%"))
    assert.are.same({ 1.5, 1.5, -200.0 }, { text.number "1.5", text.number "1,5", text.number "-2e2" })
    for _, cell in ipairs { "", "0x10", "1e999", "nan", "1,2,3" } do
      assert.is_nil(text.number(cell))
    end
  end)
end)

describe("cl.write_jpeg", function()
  it("writes what libjpeg reads back, and less at a lower quality", function()
    local path, levels = support.folder() .. "/out.jpg", {}
    for pixel = 0, 19 * 11 - 1 do
      table.move({ 10 * (pixel % 19), 20 * (pixel // 19), 90, 0 }, 1, 4, #levels + 1, levels)
    end
    cl.write_jpeg(path, cl.array("uchar4", levels), 19, 11)
    local decoded, size =
      support.run({ "djpeg", path }).output:match "^P6\n19 11\n255\n(.*)", #support.read(path)
    for index = 0, 19 * 11 * 3 - 1 do
      assert.near(levels[index // 3 * 4 + index % 3 + 1], decoded:byte(index + 1), 6)
    end
    cl.write_jpeg(path, cl.array("uchar4", levels), 19, 11, 20)
    assert.are.equal(support.read(path), cl.encode_jpeg(cl.array("uchar4", levels), 19, 11, 20))
    assert.is_true(#support.read(path) < size)
  end)

  it("refuses a quality or a size that JPEG lacks, and keeps an earlier file", function()
    local path = support.write(support.folder() .. "/out.jpg", "earlier")
    raises("quality: expected 1 to 100, got 101", cl.write_jpeg, path, cl.array("uchar", 1), 1, 1, 101)
    raises("65500 pixels a side", cl.write_jpeg, path, cl.array("uchar", 65501), 65501, 1)
    assert.are.equal("earlier", support.read(path))
  end)
end)
