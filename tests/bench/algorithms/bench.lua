--- Sum, scan and sort of five million uints, beside PyOpenCL, NumPy and a plain copy.
local cl = require "clengine"
local cli = require "clengine.cli"
local growth = require "bench.growth"
local harness = require "bench.harness"
local report = require "bench.report"

local COUNT = 5000000
local GPU_COUNT, QUICK_GPU_COUNT = 1 << 26, 1 << 20
local CUPY = os.getenv "CLENGINE_BENCH_CUPY"
local folder, input = harness.root .. "/tests/bench/algorithms/", harness.work .. "/keys.bin"
local COMMANDS = {
  clengine = { harness.clengine, folder .. "ours.lua", input },
  PyOpenCL = { "/usr/bin/python3", folder .. "peers.py", "pyopencl", input },
  NumPy = { os.getenv "CLENGINE_BENCH_NUMPY", folder .. "peers.py", "numpy", input },
  CuPy = { CUPY, folder .. "peers.py", "cupy", input },
}

local function make_input(count)
  local keys <close> = cl.array("uint", count or COUNT)
  math.randomseed(1)
  for i = 1, #keys do
    keys[i] = math.random(0, 0xFFFFFFFF)
  end
  cl.write_file(input, keys:tostring())
end

--- Milliseconds by contender. All must give the same result. "copy" is our own copy of the input.
local function measure(task, peers)
  local agreed
  local function contender(name, own_task)
    return function()
      local repeats = task == "sort" and name == "PyOpenCL" and 1 or 15
      local found = harness.run_json { COMMANDS[name], repeats, own_task }
      harness.versions[name] = found.version
      if own_task == task then
        agreed = agreed or found[task].digest
        assert(found[task].digest == agreed, name .. " gives another result")
      end
      return 1000 * harness.median(found[own_task].seconds)
    end
  end
  local contenders = { clengine = contender("clengine", task) }
  for _, peer in ipairs(peers) do
    contenders[peer] = peer == "copy" and contender("clengine", "copy") or contender(peer, task)
  end
  return harness.in_turns(contenders)
end

local function case(task, label, aim)
  local function run()
    make_input()
    local peers = { "PyOpenCL", "NumPy", task ~= "sort" and "copy" or nil }
    local figures = measure(task, peers)
    for _, peer in ipairs(peers) do
      harness.compare {
        label = label,
        unit = "ms",
        figures = { clengine = figures.clengine, [peer] = figures[peer] },
        target = peer == "PyOpenCL" and 1.5 or nil,
        aim = peer == aim and 1 or nil,
      }
    end
  end
  return { name = task, run = run }
end

--- A rate counts the bytes that a task cannot do without: a sum only reads, and the others write as much again.
local function gpu()
  local device = cl.select_devices()[1]
  if device.type ~= "gpu" then return cli.note("%s is no GPU, so this case measures nothing", device.name) end
  make_input(math.min(harness.quick and QUICK_GPU_COUNT or GPU_COUNT, device.max_allocation // 4))
  for _, row in ipairs { { "sum", 0.5, 80 }, { "map", 1, 80 }, { "scan", 1, 80 } } do
    local task, traffic, target = table.unpack(row)
    local figures = measure(task, { "copy" })
    harness.limit {
      label = ("GPU %s, of the copy's rate: %.3g against %.3g ms"):format(
        task,
        figures.clengine,
        figures.copy
      ),
      unit = "%",
      figure = 100 * traffic * figures.copy / figures.clengine,
      at_least = target,
    }
  end
  if CUPY then
    harness.compare { label = "GPU sort", unit = "ms", figures = measure("sort", { "CuPy" }), target = 0.5 }
  else
    harness.limit {
      label = "GPU sort, with no CuPy to judge it by",
      unit = "ms",
      figure = measure("sort", {}).clengine,
    }
  end
end

local function scratch()
  make_input()
  local function peak(task)
    harness.run { COMMANDS.clengine, 0, task } -- compiling the kernels would set the peak
    return harness.run({ COMMANDS.clengine, 0, task }).peak_mib
  end
  harness.limit {
    label = "Peak memory of a sort beyond a sum's, in copies of the input",
    figure = (peak "sort" - peak "sum") / (4 * COUNT / 2 ^ 20),
    at_most = 1.1,
  }
end

local function grown(task, ...)
  local flags = { ... }
  return function(count)
    return { harness.clengine, flags, folder .. "grown.lua", task, count, harness.work }
  end
end

local function scale_algorithms()
  local command = grown "algorithms"
  harness.run(command(COUNT)) -- compiling the kernels would set the peak
  local usual, usual_run = harness.run_json(command(COUNT))
  local large, large_run = harness.run_json(command(10 * COUNT))
  for _, name in ipairs(report.sorted_keys(usual)) do
    harness.limit {
      label = ("`%s`, 5 to 50 million: %.3g to %.3g ms"):format(name, usual[name] * 1e3, large[name] * 1e3),
      unit = "times",
      figure = large[name] / usual[name],
      at_most = 15,
      growth = "time",
    }
  end
  harness.limit {
    label = ("All of those: %.0f to %.0f MiB"):format(usual_run.peak_mib, large_run.peak_mib),
    unit = "times",
    figure = large_run.peak_mib / usual_run.peak_mib,
    at_most = 10,
    growth = "memory",
  }
end

local function scale()
  scale_algorithms()
  local linear = { time = 12, memory = 3 }
  growth.measure("A sweep, %s configurations", 1000, grown "sweep", linear)
  growth.measure("A profile, %s commands", 10000, grown("commands", "--profile"), { time = 12, memory = 1.1 })
  growth.measure(
    "A trace, %s commands",
    10000,
    grown("commands", "--trace", harness.work .. "/trace.json"),
    linear
  )
  growth.measure("A line chart, %s rows", 10000, grown "line", linear)
  growth.measure("A heat map, %s rows", 10000, grown "heatmap", linear)
end

harness.main {
  name = "algorithms",
  cases = {
    case("sum", "Sum", "copy"),
    case("scan", "Scan", "copy"),
    case("sort", "Sort", "NumPy"),
    { name = "gpu", run = gpu },
    { name = "scratch", run = scratch },
    { name = "scale", run = scale },
  },
}
