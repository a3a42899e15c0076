-- Usage: ours.lua queued|waited|unwaited|read|write COUNT [events]. It prints seconds for each of COUNT.
local cl = require "clengine"

local task, count, has_events = arg[1], math.tointeger(arg[2]), arg[3] == "events"
local ctx <close> = cl.context(1)

local function time_launches(per_wait)
  local source =
    "kernel void add(global float *total, float share, int round) { total[get_global_id(0)] += share * (round & 1); }"
  local add, total = ctx:program(source):kernel "add", ctx:buffer("float", 1)
  add:enqueue(1, total, 0.5, 1):wait()
  local start = cl.clock()
  for round = 1, count do
    if has_events then
      add:enqueue(1, total, 0.5, round)
    else
      add:launch(1, total, 0.5, round)
    end
    if round % per_wait == 0 then ctx:finish() end
  end
  assert(total:read()[1] == 0.5 * (1 + (count + 1) // 2))
  return cl.clock() - start
end

local function time_transfers()
  local memory = cl.array("uchar", 128 << 20):fill(1)
  local buffer, start = ctx:buffer(memory), 0
  for round = 0, count do
    if task == "read" then
      buffer:read { into = memory }
    else
      buffer:write(memory)
    end
    start = round == 0 and cl.clock() or start
  end
  return cl.clock() - start
end

local per_wait = ({ queued = 100, waited = 1, unwaited = math.maxinteger })[task]
print((per_wait and time_launches(per_wait) or time_transfers()) / count)
