--- usage: ours.lua CASE REPEATS FOLDER
--- Times one case, and prints its seconds and the mean size of its results. FOLDER has the inputs, or gets them.
local cl = require "clengine"
local cli = require "clengine.cli"
local tensor = require "clengine.tensor"

local function laplacian(a)
  return a:roll(1, 1) + a:roll(-1, 1) + a:roll(1, 2) + a:roll(-1, 2) - 4 * a
end

local CASES = {
  formula = {
    { { 1 << 23 }, { 1 << 23 } },
    function(x, y)
      return (x * x + y * y):sqrt() * (-x):exp() + (3 * y):sin() * (1 + x):log()
    end,
  },
  stencil = {
    { { 2048, 2048 }, { 2048, 2048 } },
    function(u, v)
      local reaction = u * v * v
      return u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u),
        v + 0.08 * laplacian(v) + reaction - 0.1 * v
    end,
  },
  nearest = {
    { { 100000, 16 }, { 64, 16 } },
    function(points, centres)
      return ((points:reshape { -1, 1, 16 } - centres) ^ 2):sum(3):argmin(2) - 1
    end,
  },
  softmax = {
    { { 4096, 1024 } },
    function(x)
      local e = (x - x:max(2, { keep = true })):exp()
      return e / e:sum(2, { keep = true })
    end,
  },
  matmul = {
    { { 1024, 1024 }, { 1024, 1024 } },
    function(a, b)
      return a:matmul(b)
    end,
  },
  fft = {
    { { 1024, 1024 } },
    function(a)
      return a:fft()
    end,
  },
  standardise = {
    { { 200000, 30 } },
    function(x)
      return (x - x:mean(1)) / x:std(1)
    end,
  },
  symmetrise = {
    { { 3000, 3000 } },
    function(a)
      return (a + a:transpose()) / 2
    end,
  },
  lengths = {
    { { 2000000, 3 } },
    function(points)
      return points / (points * points):sum(2, { keep = true }):sqrt()
    end,
  },
  cumsum = {
    { { 2000, 2000 } },
    function(a)
      return a:cumsum(1):cumsum(2)
    end,
  },
  sort = {
    { { 2000, 500 } },
    function(a)
      return a:sort(2)
    end,
  },
}

local name, repeats, folder = arg[1], math.tointeger(arg[2]), arg[3]
local ctx <close> = cl.context()
local seconds, results = {}, nil

local function time(calls, action)
  for round = 0, repeats do
    local started = cl.clock()
    for _ = 1, calls do
      results = nil
      results = { tensor.evaluate(action()) }
    end
    ctx:finish()
    seconds[round] = (cl.clock() - started) / calls
  end
  seconds[0] = nil
end

local function input(shape, number, ending)
  local path = ("%s/%s%d.%s"):format(folder, name, number, ending)
  local present <close> = io.open(path)
  if not present then tensor.uniform(ctx, shape, { seed = number }):save(path) end
  return path
end

if name == "small" then
  local x, y = tensor.uniform(ctx, 1000), tensor.uniform(ctx, 1000)
  time(2000, function()
    return (x * y + x) * 0.5 - y / 3
  end)
elseif name == "csv" then
  local path = input({ 200000, 20 }, 1, "csv")
  time(1, function()
    return (tensor.load(ctx, path))
  end)
else
  local inputs = {}
  for number, shape in ipairs(CASES[name][1]) do
    inputs[number] = tensor.load(ctx, input(shape, number, "npy"))
  end
  time(1, function()
    return CASES[name][2](table.unpack(inputs))
  end)
end

local size = 0
for _, result in ipairs(results) do
  size = size + result:abs():mean():item()
end
cli.print_json { seconds = seconds, size = size }
