--- The ping-pong beside NetPIPE and mpi4py, what communication costs the ray caster, and how it grows.
local growth = require "bench.growth"
local harness = require "bench.harness"
local text = require "clengine.text"

local MPIRUN = { "mpirun", "--allow-run-as-root", "-np", 2 }
local DRIVER = harness.root .. "/tests/bench/pingpong/mpi4py_driver.py"
local OUTPUT = harness.work .. "/np.out"
local MEBIBYTE = 1 << 20

--- A command with NetPIPE's flags and output file. The rate has more digits than the time.
local function like_netpipe(command)
  return function(bytes, repeats)
    harness.run { MPIRUN, command, "-l", bytes, "-u", bytes, "-p", 0, "-n", repeats, "-o", OUTPUT }
    return 8 * bytes / MEBIBYTE / tonumber(text.read(OUTPUT):match "%S+%s+(%S+)")
  end
end

local function mpi4py(mode)
  return function(bytes, repeats)
    return tonumber(harness.run({ MPIRUN, "/usr/bin/python3", DRIVER, mode, bytes, repeats }).output)
  end
end

local ONE_WAY_SECONDS = {
  direct = like_netpipe { harness.clengine, "pingpong", "--no-chart" },
  objects = like_netpipe { harness.clengine, "pingpong", "--no-chart", "--mode", "objects" },
  NetPIPE = like_netpipe "NPopenmpi",
  ["mpi4py buffers"] = mpi4py "buffers",
  ["mpi4py pickle"] = mpi4py "pickle",
}

local function in_turns(bytes, repeats, figure)
  local contenders = {}
  for name, time in pairs(ONE_WAY_SECONDS) do
    contenders[name] = function()
      return figure(time(bytes, repeats))
    end
  end
  harness.need "mpirun"
  if harness.alone then return harness.in_turns(contenders) end
  harness.versions["Open MPI"] = harness.run({ "mpirun", "--version" }).output:match "[%d.]+"
  for name, package in pairs { NetPIPE = "netpipe-openmpi", mpi4py = "python3-mpi4py" } do
    harness.versions[name] = harness.run({ "dpkg-query", "-Wf", "${Version}", package }).output:match "[%d.]+"
  end
  return harness.in_turns(contenders)
end

local function latency()
  local figures = in_turns(1, 30000, function(seconds)
    return 1e6 * seconds
  end)
  harness.limit {
    label = ("1 byte, direct, beyond NetPIPE's %.2f µs"):format(figures.NetPIPE),
    unit = "µs",
    figure = figures.direct - figures.NetPIPE,
    at_most = 0.15,
  }
  for _, row in ipairs {
    { "direct", "NetPIPE" },
    { "direct", "mpi4py buffers", 1 },
    { "objects", "mpi4py pickle", 1 },
  } do
    local mode, peer, target = table.unpack(row)
    harness.compare {
      label = "1 byte, " .. mode,
      unit = "µs",
      figures = { clengine = figures[mode], [peer] = figures[peer] },
      target = target,
    }
  end
end

local function bandwidth()
  local figures = in_turns(MEBIBYTE, 100, function(seconds)
    return 1 / 1024 / seconds
  end)
  for _, row in ipairs {
    { "direct", "NetPIPE", 0.95 },
    { "direct", "mpi4py buffers", 1 },
    { "objects", "mpi4py pickle", 1 },
  } do
    local mode, peer, target = table.unpack(row)
    harness.compare {
      label = "1 MiB, " .. mode,
      unit = "GiB/s",
      figures = { clengine = figures[mode], [peer] = figures[peer] },
      higher_is_better = true,
      target = target,
    }
  end
end

local function rendering()
  harness.need "mpirun"
  local render = { harness.clengine, "raycast", "--json", "-o", harness.work .. "/picture.png" }
  local function on(ranks)
    return harness.run_json { "mpirun", "--allow-run-as-root", "--bind-to", "core", "-np", ranks, render }
  end
  local exchanges = {}
  local figures = harness.in_turns({
    one = function()
      return on(1).frame_ms[1]
    end,
    two = function()
      local report = on(2)
      exchanges[#exchanges + 1] = report.exchange_ms
      return report.frame_ms[1]
    end,
  }, { warm_up = true })
  local exchange = harness.median(table.move(exchanges, 2, #exchanges, 1, {}))
  harness.limit { label = "A frame on one one-core rank", unit = "ms", figure = figures.one }
  harness.limit { label = "A frame on two one-core ranks", unit = "ms", figure = figures.two }
  harness.limit { label = "Of that, communication", unit = "ms", figure = exchange }
  harness.limit { label = "The same as a share", unit = "%", figure = 100 * exchange / figures.two }
end

local function scale()
  harness.need "mpirun"
  local function job(ranks, name)
    return function(size)
      -- mpirun would look for OpenCL devices, and the driver's memory would hide a rank's.
      return {
        {
          "env",
          "HWLOC_COMPONENTS=-opencl",
          "mpirun",
          "--allow-run-as-root",
          "--oversubscribe",
          "-np",
          ranks,
        },
        { harness.clengine, harness.root .. "/tests/bench/pingpong/jobs.lua", name, size },
      }
    end
  end
  growth.measure("An array of %s MiB", 20, job(2, "array"), { time = 12, memory = 10 })
  growth.measure("A table of %s records", 20000, job(2, "table"), { time = 12, memory = 10 })
  growth.measure("%s pieces on three ranks", 30000, job(3, "pieces"), { time = 12, memory = 1.1 })
end

harness.main {
  name = "pingpong",
  cases = {
    { name = "latency", run = latency },
    { name = "bandwidth", run = bandwidth },
    { name = "rendering", run = rendering },
    { name = "scale", run = scale },
  },
}
