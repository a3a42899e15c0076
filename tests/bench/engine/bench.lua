--- The cost of the engine's checks: launches, transfers and start-up beside plain C and PyOpenCL.
local growth = require "bench.growth"
local harness = require "bench.harness"

local folder = harness.root .. "/tests/bench/engine/"
local COMMANDS = {
  clengine = { harness.clengine, folder .. "ours.lua" },
  C = { harness.build .. "/bench/engine/plain" },
  PyOpenCL = { "/usr/bin/python3", folder .. "pyopencl_driver.py" },
}

local function in_turns(names, task, count, figure, form)
  local contenders = {}
  for _, name in ipairs(names) do
    contenders[name] = function()
      return figure(harness.run { COMMANDS[name], task, count, form })
    end
  end
  return harness.in_turns(contenders, { warm_up = true, rounds = 3 * harness.rounds })
end

local function microseconds(result)
  return 1e6 * tonumber(result.output)
end

local function launches(task, count, manner)
  local function compare(label, figures, peer)
    harness.compare {
      label = label .. ", " .. manner,
      unit = "µs",
      figures = { clengine = figures.clengine, [peer] = figures[peer] },
      target = peer == "C" and 1 / 1.25 or 1,
      aim = peer == "C" and 1 / 1.05 or nil,
    }
  end
  compare("Launch", in_turns({ "clengine", "C" }, task, count, microseconds), "C")
  local figures = in_turns({ "clengine", "C", "PyOpenCL" }, task, count, microseconds, "events")
  compare("Launch with an event", figures, "C")
  compare("Launch with an event", figures, "PyOpenCL")
end

local function transfers(task)
  local figures = in_turns({ "clengine", "C" }, task, 5, function(result)
    return 0.125 / tonumber(result.output)
  end)
  harness.compare {
    label = "128 MiB " .. task,
    unit = "GiB/s",
    figures = figures,
    higher_is_better = true,
    target = 0.95,
  }
end

local function start_up()
  local figures = in_turns({ "clengine", "C" }, "queued", 1, function(result)
    return 1000 * result.seconds
  end)
  harness.limit {
    label = ("Start-up to a result, beyond C's %.0f ms"):format(figures.C),
    unit = "ms",
    figure = figures.clengine - figures.C,
    at_most = 20,
  }
end

local function unwaited()
  local function peak(count)
    return harness.run({ COMMANDS.clengine, "unwaited", count }).peak_mib
  end
  peak(1) -- compiling the kernel would set the peak
  harness.limit {
    label = "Growth from 200,000 to a million launches",
    unit = "MiB",
    figure = peak(1000000) - peak(200000),
    at_most = 4,
  }
end

local function interruption()
  local endless = [=[
    local ctx = require("clengine").context(1)
    local spin = ctx:program("kernel void spin(global volatile uint *x) { while (x[0]) x[1]++; }"):kernel "spin"
    spin:enqueue(1, ctx:buffer("uint", { 0, 0 })):wait()
    spin:enqueue(1, ctx:buffer("uint", { 1, 0 })):wait()]=]
  local command = 'timeout --foreground -s INT 2 "$0" -e "$1"; test $? = 124'
  harness.limit {
    label = "From Ctrl-C in an endless kernel to the process's end",
    unit = "ms",
    figure = 1000 * (harness.run({ "sh", "-c", command, harness.clengine, endless }).seconds - 2),
    at_most = 1000,
  }
end

local function scale()
  growth.measure("A list of %s elements behind __index", 500000, function(count)
    local code = [[
      local list = setmetatable({}, { __len = function() return %d end, __index = function(_, i) return i end })
      require("clengine").array("int", list)]]
    return { harness.clengine, "-e", code:format(count) }
  end, { time = 12, memory = 10 })
  growth.measure("A program with %s of #include MACRO", 2, function(count)
    local code = [[
      local includes = ("#include HEADER\n"):rep(%d)
      require("clengine").context(1):program(includes, { defines = { HEADER = '"simd.h"' } })]]
    return { harness.clengine, "-e", code:format(count) }
  end, { time = 12, memory = 1.5 })
end

harness.main {
  name = "engine",
  cases = {
    {
      name = "queued",
      run = function()
        launches("queued", 30000, "queued")
      end,
    },
    {
      name = "waited",
      run = function()
        launches("waited", 4000, "waited for")
      end,
    },
    {
      name = "write",
      run = function()
        transfers "write"
      end,
    },
    {
      name = "read",
      run = function()
        transfers "read"
      end,
    },
    { name = "start-up", run = start_up },
    { name = "growth", run = unwaited },
    { name = "interruption", run = interruption },
    { name = "scale", run = scale },
  },
}
