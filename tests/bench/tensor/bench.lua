--- Tensor expressions beside NumPy and JAX.
local growth = require "bench.growth"
local harness = require "bench.harness"

local REPEATS = 15
local folder, python = harness.root .. "/tests/bench/tensor/", os.getenv "CLENGINE_BENCH_JAX"
local COMMANDS = {
  clengine = { harness.clengine, folder .. "ours.lua" },
  NumPy = { python, folder .. "peers.py", "numpy" },
  JAX = { python, folder .. "peers.py", "jax" },
}

--- Milliseconds by contender. All must give the same result.
local function measure(task, peers)
  local agreed = harness.run_json({ COMMANDS.clengine, task, 1, harness.work }).size
  local contenders = {}
  for _, name in ipairs { "clengine", table.unpack(peers) } do
    contenders[name] = function()
      local found = harness.run_json { COMMANDS[name], task, task == "csv" and 3 or REPEATS, harness.work }
      harness.versions[name] = found.version
      assert(math.abs(found.size / agreed - 1) < 1e-3, name .. " gives another result")
      return 1000 * math.min(table.unpack(found.seconds))
    end
  end
  return harness.in_turns(contenders)
end

local function case(task, label, target, aim)
  local function run()
    local figures = measure(task, { "NumPy", task ~= "csv" and "JAX" or nil })
    harness.compare { label = label, unit = "ms", figures = figures, target = target, aim = aim }
  end
  return { name = task, run = run }
end

local function small()
  local figure = 1000 * measure("small", {}).clengine
  harness.limit { label = "Five operators on 1,000 elements", unit = "µs", figure = figure, at_most = 40 }
end

--- A command that loads a file, which is first written from an expression in `ctx`, `tensor` and `n`.
local function loading(ending, expression)
  return function(size)
    local path = ("%s/growth%d.%s"):format(harness.work, size, ending)
    local start = ('local ctx, tensor, n, path = require("clengine").context(), require "clengine.tensor", %d, %q '):format(
      size,
      path
    )
    harness.run { harness.clengine, "-e", ("%s; (%s):save(path)"):format(start, expression) }
    return { harness.clengine, "-e", start .. "tensor.load(ctx, path) ctx:finish()" }
  end
end

local function scale()
  local positions = 'tensor.uniform(ctx, n, { type = "int", low = 1, high = n // 10 })'
  local sparse = ("tensor.sparse(%s, %s, tensor.uniform(ctx, n), { n // 10, n // 10 })"):format(
    positions,
    positions
  )
  local linear = { time = 12, memory = 10 }
  growth.measure(
    "A tensor's CSV of %s rows of 20",
    50000,
    loading("csv", "tensor.uniform(ctx, { n, 20 })"),
    linear
  )
  growth.measure("A tensor's .npy of %s floats", 5000000, loading("npy", "tensor.uniform(ctx, n)"), linear)
  growth.measure("A Matrix Market file of %s entries", 300000, loading("mtx", sparse), linear)
  for _, ending in ipairs { "png", "jpg" } do
    local pixels = 'tensor.uniform(ctx, { n, 2000, 3 }, { type = "uchar", high = 15 })'
    growth.measure("A tensor's ." .. ending .. " of %s rows of 2,000", 1000, loading(ending, pixels), linear)
  end
end

harness.main {
  name = "tensor",
  cases = {
    case("formula", "A formula with sqrt, exp, sin and log, 8 million", 4, 10),
    case("stencil", "A Gray-Scott step, 2048²", 4, 10),
    case("nearest", "The nearest of 64 centres to 100,000 points in 16-D", 2, 5),
    case("softmax", "Softmax, 4,096 rows of 1,024", 1, 1.5),
    case("matmul", "A matrix product, 1024²", 0.8, 1),
    case("fft", "An FFT, 1024²", 0.8, 1),
    case("csv", "Loading a CSV, 200,000 rows of 20", 1),
    { name = "small", run = small },
    case("standardise", "Standardising 30 columns of 200,000"),
    case("symmetrise", "A matrix plus its transpose, 3000²"),
    case("lengths", "Unit vectors from 2 million in 3-D"),
    case("cumsum", "A summed-area table, 2000²"),
    case("sort", "Sorting 2,000 rows of 500"),
    { name = "scale", run = scale },
  },
}
