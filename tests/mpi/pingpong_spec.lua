local json = require "dkjson"
local mpi = require "support.mpi"
local pingpong = require "clengine.pingpong"
local support = require "support"

describe("the ping-pong's sizes", function()
  it("are those that NetPIPE 3.7.2 writes", function()
    assert.are.equal(
      "1 2 3 4 6 8 12 13 16 19 21 24 27 29 32 35 45 48 51",
      table.concat(pingpong.sizes { upper = 48 }, " ")
    )
    assert.are.equal(
      "95 100 105 145 150 155 195 200 205 295 300 305 395 400 405 595 600 605 795 800 805",
      table.concat(pingpong.sizes { lower = 100, upper = 1000, perturbation = 5 }, " ")
    )
  end)

  it("reach 1 GiB", function()
    local sizes = pingpong.sizes { perturbation = 0 }
    assert.are.same({ 60, 1 << 30 }, { #sizes, sizes[#sizes] })
  end)
end)

describe("pingpong", function()
  it("refuses wrong flags before it starts a job", function()
    for message, words in pairs {
      ["direct"] = { "--mode", "direkt" },
      ["--lower"] = { "-l", "0" },
      ["from 1 to 1073741824"] = { "-u", "3000000000" },
      ["above the upper"] = { "-l", "9", "-u", "8" },
      ["repeats"] = { "-n", "1.5" },
      ["perturbation"] = { "-p", "-1" },
    } do
      support.assert_refused(support.clengine { "pingpong", table.unpack(words) }, 2, message)
    end
    support.assert_refused(support.clengine { "pingpong", "-o", "absent/np.out" }, 1, "absent")
  end)

  it("leaves a file that was not named, and that it did not write", function()
    local from_netpipe = "       1 19.046232   0.00000040\n"
    for _, name in ipairs { "np.out", "np_latency.png", "np_bandwidth.png", "np_latency.png.csv" } do
      local folder = support.folder()
      local path = support.write(folder .. "/" .. name, from_netpipe)
      support.assert_refused(
        support.clengine({ "pingpong" }, { folder = folder }),
        1,
        name .. " is in the way"
      )
      assert.are.equal(from_netpipe, support.read(path))
    end
  end)

  if not mpi.available then return pending(mpi.MISSING) end

  it("replaces its own files", function()
    local folder = support.folder()
    for _, words in ipairs { { "-i", "-o", "np.out" }, {}, {} } do
      local result = support.clengine(
        { "pingpong", "-u", "2", "-n", "1", table.unpack(words) },
        { folder = folder, timeout = 60 }
      )
      assert.are.equal(0, result.status, result.errors)
    end
  end)

  it("starts two ranks by itself, and writes NetPIPE's file and the charts", function()
    local folder = support.folder()
    local words = { "pingpong", "-u", "16", "-n", "5", "-o", "it's here.out" }
    local result = support.clengine(words, { folder = folder, timeout = 60 })
    assert.are.equal(0, result.status, result.errors)
    support.assert_contains(
      result.output,
      "Rank 0: ",
      "Rank 1: ",
      "Latency: ",
      "Sync time: ",
      "19 bytes       5 times"
    )
    local sizes = {}
    for line in io.lines(folder .. "/it's here.out") do
      local bytes, mbps, seconds = line:match "^ *(%d+) +([%d.]+) +([%d.]+)$"
      assert.is_near(1, bytes * 8 / seconds / 2 ^ 20 / mbps, 0.001)
      sizes[#sizes + 1] = tonumber(bytes)
    end
    assert.are.same({ 1, 2, 3, 4, 6, 8, 12, 13, 16, 19 }, sizes)
    for _, chart in ipairs { "latency", "bandwidth" } do
      local path = ("%s/it's here_%s.png"):format(folder, chart)
      assert.is_truthy(support.read(path) or support.read(path .. ".csv"))
    end
  end)

  for _, mode in ipairs { "direct", "objects", "device" } do
    it(("times and checks in %s mode"):format(mode), function()
      local function run(...)
        local result = mpi.clengine(2, { "pingpong", "--mode", mode, "--json", "--no-chart", ... })
        assert.are.equal(0, result.status, result.errors)
        return json.decode(result.output)
      end
      local timed = run("-l", "100000", "-u", "100000")
      assert.are.same(
        { mode, { "np.out" }, { 3, 3 }, 2 },
        { timed.mode, timed.files, timed.shares, #timed.processors }
      )
      assert.is_true(timed.results[3].bytes == 100003 and timed.results[3].seconds > 0 and timed.latency > 0)
      local checked = run("-i", "-u", "70000", "-p", "0")
      assert.are.same(
        { {}, { bytes = 65536, repeats = 2 } },
        { checked.files, checked.results[#checked.results] }
      )
    end)
  end

  it("finds one damaged byte", function()
    local result = mpi.script(
      2,
      [[
      local world = require("clengine.mpi").world
      local receive = world.receive_array
      function world:receive_array(array, ...)
        receive(self, array, ...)
        if #array == 10000 and self.rank == 1 then array[9000] = array[9000] ~ 1 end
      end
      require("clengine.pingpong").run { integrity = true, lower = 10000, upper = 10000 }]]
    )
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "rank 1", "10000 bytes arrived damaged", "offset 8999")
  end)

  it("allocates nothing in direct mode's timed loop", function()
    mpi.check(
      2,
      [[
      local world = require("clengine.mpi").world
      for _, bytes in ipairs { 1, 100000 } do
        local link = require("clengine.pingpong.modes").direct(world, bytes)
        local loop = world.rank == 0 and link.ping or link.pong
        collectgarbage "stop"
        loop(1)
        local before = collectgarbage "count"
        loop(100)
        same(before, collectgarbage "count")
      end]]
    )
  end)

  it("ends at its stop time with what it has", function()
    local result = mpi.clengine(2, { "pingpong", "--stop-time", "0.01", "--json", "--no-chart" })
    support.assert_refused(result, 0, "stopped after size 1:")
    assert.are.equal("time", json.decode(result.output).stopped)
  end)

  it("says once to rerun with two ranks", function()
    for _, count in ipairs { 1, 3 } do
      support.assert_refused(mpi.clengine(count, { "pingpong" }), 2, "-np 2")
    end
  end)

  for signal, status in pairs { INT = 130, KILL = 137 } do
    it(("stops the ranks that it started on SIG%s, and writes no file"):format(signal), function()
      local folder = support.folder()
      -- The ranks have the folder on their command line, and --json keeps them from writing to a closed pipe.
      local script = [[
        env --default-signal=INT "$0" -e "$2" pingpong --json -o "$PWD/np.out" &
        until [ -e started ]; do sleep 0.05; done
        kill -"$1" $!; wait $!; status=$?
        while pgrep -f -- "-o $PWD/np.out" >/dev/null; do sleep 0.05; done
        exit $status]]
      local tell_start = [[
        local pingpong = require "clengine.pingpong"
        local run = pingpong.run
        function pingpong.run(options, setup)
          function setup.on_start() io.open("started", "w"):close() end
          return run(options, setup)
        end]]
      local result = support.run(
        { "sh", "-c", script, support.executable, signal, tell_start },
        { folder = folder }
      )
      assert.are.equal(status, result.status, result.errors)
      assert.is_nil(support.read(folder .. "/np.out"))
    end)
  end
end)
