local chart = require "clengine.chart"
local support = require "support"

local function svg(draw, rows, options)
  local path = support.folder() .. "/it's a chart.svg"
  assert.is_true(draw(path, rows, options))
  return support.read(path), path
end

-- The places of the first line's marks, without the one in the key.
local function marks(picture)
  local found = {}
  for x, y in picture:gmatch "gpPt6' transform='translate%(([%d.]+),([%d.]+)%)" do
    found[#found + 1] = { x = tonumber(x), y = tonumber(y) }
  end
  return found
end

local SQUARES =
  { { n = 100, t = 1e4 }, { n = 1, t = 1 }, { n = 10, t = 100 }, { n = 5 }, { n = 7, t = 0 / 0 } }

describe("clengine.chart", function()
  it("places points in order on linear and logarithmic axes, and leaves out gaps", function()
    local function middle(options)
      local at = marks((svg(chart.line, SQUARES, options)))
      assert.are.equal(3, #at)
      return (at[2].x - at[1].x) / (at[3].x - at[1].x), (at[2].y - at[1].y) / (at[3].y - at[1].y)
    end
    local x, y = middle { x = "n", y = "t" }
    assert.is_near(9 / 99, x, 1e-3)
    assert.is_near(99 / 9999, y, 1e-3)
    x, y = middle { x = "n", y = "t", log_x = 2, log_y = true }
    assert.is_near(0.5, x, 1e-3)
    assert.is_near(0.5, y, 1e-3)
  end)

  it("draws a long line without marks or gaps", function()
    local rows = {}
    for n = 1, 200 do
      rows[n] = { n = 201 - n, t = n % 2 }
    end
    local picture, reached, segments = svg(chart.line, rows, { x = "n", y = "t" }), nil, {}
    for path in picture:gmatch "<path stroke='rgb%(%s*0, 114, 178%)'%s+d='(.-)'" do
      for move, x in path:gmatch "([ML])([%d.]+)," do
        if move == "L" then segments[reached] = x end
        reached = x
      end
    end
    local place, count = picture:match "<path stroke='rgb%(%s*0, 114, 178%)'%s+d='M([%d.]+),", 0
    while segments[place] do
      place, count = segments[place], count + 1
    end
    assert.are.same({ 199, {} }, { count, marks(picture) })
  end)

  it("writes a PNG of the given size, even of one point", function()
    local path = support.folder() .. "/c.png"
    for draw, options in pairs {
      [chart.line] = { x = "n", y = "t", log_x = true, log_y = true, size = { 400, 300 } },
      [chart.heatmap] = { x = "n", y = "n", value = "t", log_value = true, size = { 400, 300 } },
    } do
      os.remove(path)
      draw(path, { { n = 1, t = 1 } }, options)
      assert.are.same({ 400, 300, 25 }, { (">I4I4"):unpack(support.read(path), 17) })
    end
  end)

  it("draws a line for each series, and a cell for each pair", function()
    local rows =
      { { n = 1, group = { 8, 8 }, t = 123 }, { n = 1, group = 0, t = 456 }, { n = 2, group = 0, t = 789 } }
    support.assert_contains(
      svg(chart.line, rows, { x = "n", y = "t", series = "group" }),
      "group 8x8",
      "group 0"
    )
    support.assert_contains(
      svg(chart.heatmap, rows, { x = "n", y = "group", value = "t" }),
      ">123<",
      ">456<",
      ">789<",
      ">8x8<"
    )
  end)

  it("draws every label as it was written", function()
    for _, label in ipairs {
      "it's `echo 1` @a_b^2",
      "'50%d' \"{/x}\" # ; \\",
      "<b> & &amp; µs",
      "END",
      "a''b\\n",
    } do
      local rows = { { x = label, y = 1, series = label } }
      local options = { x = "x", y = "y", series = "series", title = label, x_label = label, y_label = label }
      local _, path = svg(chart.line, rows, options)
      local code = "import sys, xml.etree.ElementTree as t\n"
        .. "print(sum(''.join(e.itertext()).strip() == sys.argv[2] for e in t.parse(sys.argv[1]).findall('.//{*}text')))"
      local result = support.run { "/usr/bin/python3", "-c", code, path, label }
      assert.are.equal("5\n", result.output, label .. result.errors)
    end
    support.assert_contains(
      svg(chart.line, SQUARES, { x = "n", y = "t", title = "one\ntwo \xE9" }),
      "one two ?"
    )
  end)

  it("draws a character that no font has as its code, and others as they are", function()
    local function png(title)
      local path = support.folder() .. "/c.png"
      chart.line(path, SQUARES, { x = "n", y = "t", title = title })
      return support.read(path)
    end
    assert.is_true(png "a \u{10FFF0}" == png "a <U+10FFF0>")
    assert.is_false(png "é" == png "<U+00E9>")
  end)

  it("gives different places on an axis different numbers", function()
    local close = { { n = 1000001, t = 1.00001, v = 3 }, { n = 1000005, t = 1.00002, v = 5 } }
    support.assert_contains(svg(chart.line, close, { x = "n", y = "t" }), ">1000002<", ">1.000012<")
    local map = svg(chart.heatmap, close, { x = "t", y = "n", value = "v", log_value = true })
    support.assert_contains(map, ">1.00001<", ">1.00002<", ">3.873<")
    local wide = { { n = 2 ^ -4, t = 1 }, { n = 2 ^ 17, t = 2 } }
    support.assert_contains(svg(chart.heatmap, wide, { x = "n", y = "t", value = "t" }), ">131072<")
    wide[2].n = 4096
    support.assert_contains(svg(chart.line, wide, { x = "n", y = "t", log_x = 2 }), ">0.0625<")
  end)

  it("marks powers of two with binary prefixes, and no more of them than fit", function()
    local function tics(least, greatest)
      local picture = svg(
        chart.line,
        { { n = least, t = -1 }, { n = greatest, t = -2 } },
        { x = "n", y = "t", log_x = 2 }
      )
      local labels = {}
      for label in picture:gmatch ">(%d[%w.]*)</text>" do
        labels[#labels + 1] = label
      end
      return table.concat(labels, " ")
    end
    assert.are.equal("256 512 1Ki 2Ki", tics(300, 2000))
    assert.are.equal("512 1Ki", tics(1024, 1024))
    assert.are.equal("1 4 16 64 256 1Ki 4Ki 16Ki 64Ki 256Ki 1Mi 4Mi", tics(1, 1 << 23))
    assert.are.equal("1 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei", tics(1, 2 ^ 69))
  end)

  it("writes the data and names the package when gnuplot is missing", function()
    local folder = support.folder()
    local code =
      'print(require("clengine.chart").line("c.png", { { n = 1, t = 2.5 } }, { x = "n", y = "t" }))'
    local result = support.run(
      { "env", "PATH=" .. folder, support.executable, "-e", code },
      { folder = folder }
    )
    support.assert_refused(result, 0, "gnuplot-nox", "c.png.csv")
    assert.are.same({ "false\n", "n,t\n1,2.5\n" }, { result.output, support.read(folder .. "/c.png.csv") })
  end)

  it("says what is wrong with a request", function()
    local path = support.folder() .. "/c.png"
    local function refused(draw, target, rows, options, cause)
      support.assert_raises(function()
        draw(target, rows, options)
      end, cause)
    end
    refused(chart.line, "c.jpg", SQUARES, { x = "n", y = "t" }, ".png or .svg")
    refused(chart.line, path, {}, { x = "n", y = "t" }, "no rows")
    refused(chart.line, path, SQUARES, { x = "n", y = "seconds" }, "unknown column 'seconds'")
    refused(chart.line, path, SQUARES, { x = "n", y = "t", logx = true }, "did you mean 'log_x'")
    refused(chart.line, path, { { n = 1, t = "slow" } }, { x = "n", y = "t" }, 'expected numbers, got "slow"')
    refused(
      chart.line,
      path,
      { { n = 1, t = 0 } },
      { x = "n", y = "t", log_y = true },
      "above 0 on a log scale"
    )
    refused(
      chart.heatmap,
      path,
      { SQUARES[1], SQUARES[1] },
      { x = "n", y = "n", value = "t" },
      "two rows have n 100"
    )
    assert.is_nil(support.read(path))
  end)
end)
