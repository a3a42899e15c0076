local harness = require "bench.harness"
local page = require "bench.page"
local report = require "bench.report"
local results = require "bench.results"
local support = require "support"

describe("the benchmark harness", function()
  harness.work = os.getenv "CLENGINE_TEST_WORK"

  it("takes medians of odd and even counts", function()
    assert.equal(2, harness.median { 9, 1, 2 })
    assert.equal(2.5, harness.median { 9, 1, 3, 2 })
  end)

  it("rotates the turns, pools measurements and leaves the warm-up out", function()
    local order = ""
    local function contender(name, measurements)
      return function()
        order = order .. name
        return table.remove(measurements, 1)
      end
    end
    local medians = harness.in_turns({
      a = contender("a", { 1000, 1, 3 }),
      b = contender("b", { { 1000, 1000 }, { 4, 5 }, { 9 } }),
    }, { rounds = 2, warm_up = true })
    assert.equal("baabba", order)
    assert.same({ a = 2, b = 5 }, medians)
  end)

  it("runs no peer when alone, and still times ours", function()
    local mark = harness.work .. "/peer has run"
    local function contender(command)
      return function()
        return harness.run(command).seconds
      end
    end
    harness.alone = true
    finally(function()
      harness.alone = false
    end)
    local seconds = harness.in_turns({
      clengine = contender { harness.clengine, "-e", "" },
      peer = contender { "touch", mark },
    }, { rounds = 1 })
    assert.is_true(seconds.clengine > 0 and seconds.peer ~= seconds.peer)
    assert.is_nil((io.open(mark)))
  end)

  it("passes words to a command as they are", function()
    assert.equal("it's|$HOME *|7|", harness.run({ "printf", "%s|", { "it's", { "$HOME *" } }, {}, 7 }).output)
  end)

  it("measures a command's peak memory and time", function()
    local idle = harness.run { harness.clengine, "-e", "" }
    local busy = harness.run { harness.clengine, "-e", "Kept = ('x'):rep(64 << 20); os.execute 'sleep 0.1'" }
    assert.is_true(busy.peak_mib - idle.peak_mib > 60 and busy.peak_mib - idle.peak_mib < 200)
    assert.is_true(busy.seconds >= 0.1)
  end)

  it("raises with a failed command's own words", function()
    assert.error_matches(function()
      harness.run { "sh", "-c", "echo out of $((6 * 7)) >&2; exit 3" }
    end, "status 3 .*out of 42")
  end)

  it("judges a figure against the best peer", function()
    local figures = { clengine = 10, near = 25, far = 4000 }
    assert.same(
      { "time", "10 ms", "far 4000 ms, near 25 ms", "2.5", "at least 3", "missed", met = false },
      report.comparison_row { label = "time", unit = "ms", figures = figures, target = 3 }
    )
    local rate = report.comparison_row {
      label = "rate",
      unit = "MH/s",
      figures = { clengine = 90, fast = 30, slow = 1 },
      higher_is_better = true,
      target = 3,
    }
    assert.same({ "3", true }, { rate[4], rate.met })
  end)

  it("judges a figure against a bound", function()
    assert.is_false(report.limit_row({ label = "", figure = 39.9, at_least = 40 }).met)
    assert.is_true(report.limit_row({ label = "", figure = 39.9, at_most = 40 }).met)
    assert.is_nil(report.limit_row({ label = "", figure = 39.9 }).met)
  end)

  it("sets a headline against the strongest peer, and lists what misses its target", function()
    local root = support.folder()
    support.run { "mkdir", "-p", root .. "/tests/bench/results" }
    local function record(name, ...)
      local case = { name = name, machine = "M", versions = { VTK = "9" }, rounds = 1, measures = { ... } }
      results.update(
        root,
        { name = "raycast", cases = { { name = "frames" }, { name = "scale" } } },
        { [name] = case }
      )
    end
    local function frame(scene, figures)
      return { label = "Frame: ch2, " .. scene, unit = "ms", figures = figures, target = 7 }
    end
    record("frames", frame("old", { clengine = 1, VTK = 1 }))
    record(
      "scale",
      { label = "t", figure = 9, at_most = 10, growth = "time" },
      { label = "m", figure = 2, growth = "memory" }
    )
    record(
      "frames",
      frame("a", { clengine = 10, VTK = 80, OSPRay = 1 / 0 }),
      frame("b", { clengine = 20, VTK = 100, OSPRay = 10 })
    )
    local document = ("<!-- begin X -->\n<!-- end X -->\n"):rep(3):gsub(
      "X(.-)X(.-)X(.-)X(.-)X(.-)X",
      "comparisons%1comparisons%2targets%3targets%4machine%5machine"
    )
    support.assert_contains(
      page.fill(document, root):gsub(" +", " "),
      "| 10 to 20 ms | OSPRay, VTK: 10 to 80 ms | **2.0 times slower** to 8.0 |",
      "at most 9.0 times as long, and 2.0 times the memory",
      "Of 3 targets, 2 are met",
      "| raycast | Frame: ch2, b | 20 ms | at most 1.43 ms |",
      "M.\nAll peers that were run: VTK 9."
    )
  end)

  it("has written every figure of docs/benchmarks.md", function()
    local document = support.read(support.root .. "/docs/benchmarks.md")
    assert.are.equal(page.fill(document, support.root), document)
  end)
end)
