local canvas = require "clengine.canvas"
local cl = require "clengine"
local figure = require "clengine.figure"
local support = require "support"
local ticks = require "clengine.figure.ticks"

local SQUARE = { width = 1, height = 1 }
local RAMP = { label = "ramp", knots = { { 0, 0, 0, 1, 1 }, { 10, 1, 0, 0, 1 } } }

local function flat(size, bytes)
  local pixels = cl.array("uchar4", bytes:rep(size.width * size.height))
  return { pixels = pixels, width = size.width, height = size.height }
end

local function pixel(picture, x, y)
  return { table.unpack(picture.pixels[y * picture.width + x + 1], 1, 4) }
end

local function crop(picture, box)
  local bytes, rows = picture.pixels:tostring(), {}
  for y = box.y, box.y + box.height - 1 do
    local first = 4 * (y * picture.width + box.x)
    rows[#rows + 1] = bytes:sub(first + 1, first + 4 * box.width)
  end
  return table.concat(rows)
end

local function refuses(message, action, ...)
  local is_done, failure = pcall(action, ...)
  assert.is_false(is_done)
  support.assert_contains(failure, message)
end

describe("a figure's layout", function()
  it("keeps boxes inside, apart, at one scale and free of annotation", function()
    math.randomseed(7)
    local function either(value)
      return math.random(2) == 1 and value or nil
    end
    for _ = 1, 150 do
      local options = { panels = {}, bars = {}, legend = {}, panel_size = math.random(200) }
      for index = 1, either(math.random(30)) or math.random(4) do
        options.panels[index] =
          { width = either(math.random() + 1e-3) or 1, height = either(math.random(3)) or 1 }
      end
      for index = 1, either(math.random(5)) or 0 do
        options.bars[index] = RAMP
      end
      for index = 1, either(math.random(40)) or 0 do
        options.legend[index] = { colour = { 1, 1, 0 }, label = ("W"):rep(math.random(20)) }
      end
      options.size = either { math.random(30, 700), math.random(30, 400) }
      options.columns, options.title = either(math.random(6)), either "Ågjy title"
      local page <close> = figure.new(options)
      assert.are.same(options.size or { page.size[1] // 2 * 2, page.size[2] // 2 * 2 }, page.size)
      for index, box in ipairs(page.boxes) do
        assert(box.x >= 0 and box.x + box.width <= page.size[1] and box.width >= 1)
        assert(box.y >= 0 and box.y + box.height <= page.size[2] and box.height >= 1)
        assert.is_near(options.panels[index].width * page.scale, box.width, 1)
        assert.is_near(options.panels[index].height * page.scale, box.height, 1)
        for other_index = 1, index - 1 do
          local other = page.boxes[other_index]
          assert(other.x + other.width <= box.x or other.y + other.height <= box.y)
        end
        page:draw(index, flat(box, "\0\0\0\0"), { caption = ("Åg"):rep(9) })
      end
      local picture = page:picture()
      for _, box in ipairs(page.boxes) do
        assert(crop(picture, box) == ("\0\0\0\255"):rep(box.width * box.height))
      end
    end
  end)

  it("chooses a size with the panels in a row, and limits it", function()
    local page <close> = figure.new { panels = { SQUARE, SQUARE, SQUARE } }
    assert.are.same({ 512, page.boxes[1].y }, { page.boxes[3].width, page.boxes[3].y })
    local panels = {}
    for index = 1, 300 do
      panels[index] = SQUARE
    end
    local sheet <close> = figure.new { panels = panels }
    assert.is_true(sheet.size[1] <= 2400 and sheet.size[1] > 2200 and sheet.size[2] < sheet.size[1])
  end)

  it("gives a lone panel the whole page, with no annotation or no room for it", function()
    for _, options in ipairs {
      { panels = { { width = 0.7, height = 0.3 } }, size = { 70, 30 }, annotation = false },
      { panels = { { width = 1, height = 9, fills = true } }, size = { 70, 30 }, annotation = false },
      { panels = { SQUARE }, size = { 1, 1 } },
    } do
      options.title, options.bars = "title", { RAMP }
      local page <close> = figure.new(options)
      assert.are.same({ { x = 0, y = 0, width = options.size[1], height = options.size[2] } }, page.boxes)
    end
  end)

  it("puts the bar beside the panels on a low page", function()
    local page <close> =
      figure.new { panels = { SQUARE, SQUARE, SQUARE }, size = { 480, 160 }, bars = { RAMP } }
    assert.is_true(page.boxes[1].height > 100)
  end)
end)

describe("a page", function()
  it("copies a picture's exact values, whatever their alpha", function()
    local page <close> =
      figure.new { panels = { SQUARE, SQUARE }, panel_size = 16, background = "transparent" }
    local bytes = ""
    for alpha = 0, 255 do
      bytes = bytes .. string.char(alpha * 7 % 256, 200, 3, alpha)
    end
    local pixels = cl.array("uchar4", bytes)
    page:draw(2, { pixels = pixels, width = 16, height = 16 })
    pixels:close()
    local picture = page:picture()
    assert.are.equal(bytes, crop(picture, page.boxes[2]))
    assert.are.same({ true, { 0, 0, 0, 0 } }, { picture.is_transparent, pixel(picture, 0, 0) })
  end)

  it("fits a picture of another size", function()
    local page <close> = figure.new { panels = { SQUARE }, size = { 8, 8 }, annotation = false }
    page:draw(1, flat({ width = 2, height = 1 }, "\9\8\7\255"), { crosshair = { 1, 1 } })
    local margin = ("\0\0\0\255"):rep(16)
    assert.are.equal(margin .. ("\9\8\7\255"):rep(32) .. margin, page:picture().pixels:tostring())
  end)

  it("draws a crosshair with a gap, a scale bar of the right length, and a failure", function()
    local page <close> = figure.new { panels = { SQUARE, SQUARE }, panel_size = 200 }
    local box, failed = page.boxes[1], page.boxes[2]
    page:draw(1, flat(box, "\0\0\0\255"), { crosshair = { 50, 60 }, mm_per_pixel = 0.4 })
    page:draw(2, nil)
    local picture = page:picture()
    assert.is_true(pixel(picture, box.x + 50, box.y)[2] > 150 and pixel(picture, box.x, box.y + 60)[2] > 150)
    assert.are.same({ 0, 0, 0, 255 }, pixel(picture, box.x + 50, box.y + 60))
    assert.are.equal(50, #crop(picture, box):match(("\255"):rep(160) .. "\255*") // 4)
    assert.are.same({ 235, 66, 61, 255 }, pixel(picture, failed.x + 100, failed.y + 100))
  end)

  it("leaves a gap in a bar where there is no alpha", function()
    local knots = { { 0, 0, 1, 0, 0 }, { 3, 0, 1, 0, 0 }, { 3, 1, 0, 0, 1 }, { 4, 1, 0, 0, 1 } }
    local page <close> = figure.new { panels = { SQUARE }, panel_size = 300, bars = { { knots = knots } } }
    local bytes = page:picture().pixels:tostring()
    local gap, red = bytes:match "()[\35\36][\35\36\255]*()\255\0\0\255"
    assert.is_near(3, (red - gap) / #bytes:match("^[\255%z]*", red), 0.1)
    assert.is_nil(bytes:find("\255\0\255\0\255", 1, true))
  end)

  it("takes any text as plain text", function()
    local function titled(title)
      local page <close> = figure.new { panels = { SQUARE }, size = { 300, 200 }, title = title }
      return page:picture().pixels:tostring()
    end
    local seen = {}
    for _, title in ipairs {
      " ",
      "a",
      "<b>a</b>",
      "&",
      "&amp;",
      "مرحبا",
      "脳",
      "\xff\xc3",
      ("long"):rep(1e5),
    } do
      local bytes = titled(title)
      assert.is_nil(seen[bytes], title:sub(1, 9))
      seen[bytes] = true
    end
    assert.is_true(titled "a\n\0b" == titled "a  b")
  end)

  it("saves by the name's ending, with the same bytes each time", function()
    local folder = support.folder()
    local function make()
      return figure.field(cl.array("int", { 1, 2 }), { size = { 2, 1 }, title = "title", panel_size = 64 })
    end
    for name, start in pairs { a = "\x89PNG", ["a.JPG"] = "\xff\xd8", ["a.svg"] = "<?xml", ["a.pdf"] = "%PDF" } do
      local first <close>, second = make(), make()
      first:save(folder .. "/" .. name)
      local contents = support.read(folder .. "/" .. name)
      assert.are.equal(start, contents:sub(1, #start))
      assert.is_true(contents == second:encode(figure.format_of(name)), name)
      second:close()
    end
    support.assert_contains(support.read(folder .. "/a.svg"), "<linearGradient", "glyph")
    assert.are.same({ "png" }, { figure.format_of "v1.2/a", figure.format_of "a.gif" })
  end)

  it("names what is wrong", function()
    local page = figure.new { panels = { SQUARE } }
    refuses("panels.height", figure.new, { panels = { { width = 1, height = 0 / 0 } } })
    refuses("32000", figure.new, { panels = { SQUARE }, size = { 40000, 1 } })
    refuses("cannot hold 2 panels", figure.new, { panels = { SQUARE, SQUARE }, size = { 1, 1 } })
    local backwards = { knots = { RAMP.knots[2], RAMP.knots[1] } }
    refuses("in order of value", figure.new, { panels = { SQUARE }, bars = { backwards } })
    refuses("from 1 to 1", page.draw, page, 2)
    refuses("2x2 of uchar4", page.draw, page, 1, { pixels = cl.array("uchar4", 3), width = 2, height = 2 })
    refuses("'caption'", page.draw, page, 1, nil, { captoin = "" })
    refuses(".pdf", page.save, page, "a.gif")
    page:draw(1)
    refuses("drawn already", page.draw, page, 1)
    page:close()
    refuses("the page is closed", page.picture, page)
    local code = 'package.cpath = ""; package.preload["clengine.canvas"] = error; '
      .. 'require("clengine.figure").new { panels = { { width = 1, height = 1 } } }'
    support.assert_contains(support.clengine({ "-e", code }).errors, "libpango1.0-dev")
  end)
end)

describe("a bar's ticks", function()
  local function labels(low, high, edges)
    local bar = { length = 400, overhang = 20, em = 10 }
    local chosen, words =
      ticks.choose(low, high, edges or {}, bar, function(text)
        return 6 * utf8.len(text)
      end), {}
    table.sort(chosen, function(a, b)
      return a.value < b.value
    end)
    for index, tick in ipairs(chosen) do
      assert(index == 1 or chosen[index - 1].left + chosen[index - 1].width < tick.left)
      words[index] = tick.label
    end
    return table.concat(words, " ")
  end

  it("are round, with the ends and a gap's edges first", function()
    assert.are.equal("0 50 100 150 200 254", labels(0, 254))
    assert.are.equal("0 2 3.9 6 8", labels(0, 8, { 3.9 }))
    assert.are.equal("0 2×10⁻¹⁰ 4×10⁻¹⁰ 6×10⁻¹⁰ 8×10⁻¹⁰ 1×10⁻⁹", labels(0, 1e-9))
    assert.are.equal("−1×10¹² −5×10¹¹ 0 5×10¹¹ 1×10¹²", labels(-1e12, 1e12))
    assert.are.equal("7", labels(7, 7))
  end)
end)

describe("figure.field", function()
  local function greys(values, options)
    options.size, options.map, options.background = { #values, 1 }, options.map or "gray", { 0, 0, 1 }
    local page <close> = figure.field(values, options)
    local picture, box, found = page:picture(), page.boxes[1], {}
    for index = 1, #values do
      found[index] = pixel(picture, box.x + (index - 1) * box.width // #values, box.y)[1]
    end
    return found
  end

  it("maps every scalar type, from an array or a buffer", function()
    for type in ("char uchar short ushort int uint long ulong half float double"):gmatch "%l+" do
      assert.are.same({ 0, 51, 255 }, greys(cl.array(type, { 10, 30, 110 }), {}), type)
    end
    local ctx <close> = cl.context()
    assert.are.same({ 0, 51, 255 }, greys(ctx:buffer("float", { -5, 1, 9 }), { range = { 0, 5 } }))
  end)

  it("takes its range from the finite values", function()
    assert.are.same({ 0, 0, 255, 255 }, greys(cl.array("float", { 0 / 0, 1, 2, math.huge }), {}))
    assert.are.same({ 221, 180 }, greys(cl.array("float", { 0, 3 }), { map = "cool-warm" }))
    for _, values in ipairs { { 0 / 0 }, { 0 }, { -3 }, { -1e308, 1e308 }, { 0, 5e-324 }, { 1, 1 + 2 ^ -52 } } do
      greys(cl.array("double", values), {})
    end
  end)

  it("names what is wrong", function()
    refuses("did you mean 'viridis'", figure.field, cl.array("int", 1), { size = { 1, 1 }, map = "virdis" })
    refuses("there are 3", figure.field, cl.array("int", 3), { size = { 2, 2 } })
    refuses("scalar type", figure.field, cl.array("float4", 1), { size = { 1, 1 } })
  end)
end)

describe("clengine.canvas", function()
  it("gives its memory back after it was written as SVG", function()
    if support.is_sanitized then return pending "the sanitizer keeps freed memory" end
    local code = [[
      local function peak_after(count)
        for _ = 1, count do
          local canvas <close> = require("clengine.canvas").new(100, 100)
          for x = 1, 300 do canvas:rectangle(x % 50, 1, 20, 20, { 1, 0, 0, 1 }) end
          canvas:document "svg"
        end
        return io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)" // 1024
      end
      local early = peak_after(20)
      print(peak_after(200) - early < 20)]]
    local result = support.clengine { "-e", code }
    assert.are.equal("true\n", result.output, result.errors)
  end)

  it("survives a wrong value in each place, and refuses use after close", function()
    local red, pixels = { 1, 0, 0 }, cl.array("uchar4", 4)
    local calls = {
      rectangle = { 0, 0, 5, 5, red },
      line = { 0, 0, 5, 5, 1, red },
      gradient = { 0, 0, 5, 5, { { 0, 1, 1, 1 }, { 1, 0, 0, 0 } } },
      image = { pixels, 2, 2, 0, 0, 2, 2 },
      text = { "text", 9, 0, 9, 0, 50, red, red },
      measure = { "text", 9 },
    }
    for name, arguments in pairs(calls) do
      for place = 1, #arguments do
        for _, wrong in ipairs {
          0 / 0,
          math.huge,
          math.mininteger,
          -1,
          0,
          1e-300,
          500,
          32000,
          "",
          {},
          { {} },
          pixels,
        } do
          local surface <close>, changed = canvas.new(8, 8), { table.unpack(arguments) }
          changed[place] = wrong
          pcall(surface[name], surface, table.unpack(changed))
          assert.are.equal(64, #surface:pixels())
          assert.is_string(surface:document(place % 2 == 0 and "svg" or "pdf"))
        end
      end
      local surface = canvas.new(8, 8)
      surface:close()
      refuses("the canvas is closed", surface[name], surface, table.unpack(arguments))
    end
    refuses("32000", canvas.new, 32001, 1)
    refuses("in all", canvas.new, 32000, 32000)
  end)
end)
