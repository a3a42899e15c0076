-- Usage: ours.lua FILE REPEATS TASK... It prints, as peers.py does, each task's seconds and a digest of its result.
local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local cli = require "clengine.cli"

local ctx <close> = cl.context()
local file <close> = assert(io.open(arg[1], "rb"))
local count = file:seek "end" // 4
local source, work = ctx:buffer("uint", count), ctx:buffer("uint", count)

-- In pieces, so that loading does not set the peak of memory.
file:seek "set"
for first = 1, count, 1 << 14 do
  source:write(file:read(4 << 14), { first = first })
end

local TASKS = {
  copy = function()
    work:copy(source)
  end,
  sum = function()
    return algorithms.reduce(work, "sum")
  end,
  map = function()
    algorithms.map(work, "3 * x + 1", { x = source })
  end,
  scan = function()
    algorithms.scan(work)
  end,
  sort = function()
    algorithms.sort(work)
  end,
}

local function digest()
  local values <close> = work:map()
  local sum = 0
  for i = 1, #values, 1009 do
    sum = (sum * 31 + values[i]) & 0xFFFFFFFF
  end
  return sum
end

local results = {}
for _, task in ipairs { table.unpack(arg, 3) } do
  local seconds, answer = {}, nil
  for round = 0, tonumber(arg[2]) do
    work:copy(source):wait()
    local start = cl.clock()
    answer = TASKS[task]()
    ctx:finish()
    if round > 0 then seconds[round] = cl.clock() - start end
  end
  results[task] = { seconds = seconds, digest = answer and answer & 0xFFFFFFFF or digest() }
end
print(cli.json(results))
