--- NetPIPE's ping-pong between two ranks. Rank 0 makes every decision, and both ranks get its figures.
local cl = require "clengine"
local declared = require "clengine.pingpong.options"
local errors = require "clengine.errors"
local integrity = require "clengine.pingpong.integrity"
local modes = require "clengine.pingpong.modes"

local pingpong = {}

local TRIALS, TRIAL_SECONDS = 3, 0.025
local CHECKED_REPEATS, SYNC_REPEATS = 2, 100
local MEGABIT = (1 << 20) / 8 -- in bytes, as NetPIPE has it

---@class clengine.pingpong.Result
---@field bytes integer
---@field repeats integer
---@field seconds number? one way
---@field mbps number? in 2^20 bits a second

---@class clengine.pingpong.Report
---@field mode string
---@field processors string[]
---@field latency number one way, in seconds
---@field sync_time number
---@field results clengine.pingpong.Result[]
---@field stopped "time"|"memory"|nil why it ended before the upper size

--- Checks options, and fills in the defaults.
---@param given clengine.pingpong.Options?
---@return clengine.pingpong.Options
function pingpong.options(given)
  local options = declared:check("pingpong", given)
  if options.lower > options.upper then
    errors.refuse("pingpong", "lower", "%d is above the upper size, %d", options.lower, options.upper)
  end
  return options
end

--- NetPIPE's sizes: the step doubles at every other one, and each has two neighbours once the step has room.
---@param options clengine.pingpong.Options?
---@return integer[]
function pingpong.sizes(options)
  options = pingpong.options(options)
  local sizes, perturbation = {}, options.perturbation
  local size, step, turn = options.lower, math.max(options.lower // 2, 1), options.lower > 1 and 1 or 0
  while size <= options.upper do
    if turn > 2 and turn % 2 == 1 then step = 2 * step end
    local reach = step > perturbation + 1 and perturbation or 0
    for bytes = size - reach, size + reach, math.max(reach, 1) do
      sizes[#sizes + 1] = bytes
    end
    size, turn = size + step, turn + 1
  end
  return sizes
end

---@param comm clengine.mpi.Communicator
---@param link clengine.pingpong.Link
---@param repeats integer
---@return number seconds one way, in the best trial
local function time(comm, link, repeats)
  local loop, best = comm.rank == 0 and link.ping or link.pong, math.huge
  for _ = 1, TRIALS do
    comm:barrier()
    local start = cl.clock()
    loop(repeats)
    best = math.min(best, (cl.clock() - start) / (2 * repeats))
  end
  return comm:broadcast(best)
end

---@param comm clengine.mpi.Communicator
---@return number seconds
local function time_barrier(comm)
  comm:barrier()
  local start = cl.clock()
  for _ = 1, SYNC_REPEATS do
    comm:barrier()
  end
  return comm:broadcast((cl.clock() - start) / SYNC_REPEATS)
end

---@param seconds number one way
---@return integer
local function repeats_for(seconds)
  return math.max(1, math.floor(TRIAL_SECONDS / (2 * seconds)))
end

---@param comm clengine.mpi.Communicator
---@param link clengine.pingpong.Link
---@param bytes integer
---@param repeats integer
---@param checks boolean?
---@return clengine.pingpong.Result
local function measure(comm, link, bytes, repeats, checks)
  local _ <close> = link.memory
  if checks then
    integrity.check(link, comm.rank, bytes, repeats)
    comm:barrier() -- neither reports success before the other has looked
    return { bytes = bytes, repeats = repeats }
  end
  local seconds = time(comm, link, repeats)
  return { bytes = bytes, repeats = repeats, seconds = seconds, mbps = bytes / seconds / MEGABIT }
end

---@class clengine.pingpong.Setup
---@field comm clengine.mpi.Communicator? of two ranks; default the world
---@field context clengine.Context? for the device mode
---@field on_start fun(report: clengine.pingpong.Report)? before the first size
---@field on_result fun(result: clengine.pingpong.Result)?

--- Both ranks call this.
---@param options clengine.pingpong.Options?
---@param setup clengine.pingpong.Setup?
---@return clengine.pingpong.Report
function pingpong.run(options, setup)
  setup = errors.check_options("pingpong.run", setup, { "comm", "context", "on_start", "on_result" })
  local mpi, start, context = require "clengine.mpi", cl.clock(), setup.context
  local comm = setup.comm or mpi.world
  if comm.size ~= 2 then errors.raise("a ping-pong needs exactly 2 ranks, and has %d", comm.size) end
  options = comm:broadcast(pingpong.options(options))
  local open, room = modes[options.mode], math.huge
  if options.mode == "device" then
    errors.expect(cl.kind(context) == "context", "pingpong.run: context", "a context", context)
    room = comm:allreduce(assert(context).device.max_allocation, "min")
  end

  local rough = measure(comm, open(comm, 1, context), 1, 10)
  local last = measure(comm, open(comm, 1, context), 1, repeats_for(rough.seconds))
  local report = {
    mode = options.mode,
    processors = comm:allgather(mpi.processor_name),
    latency = last.seconds,
    sync_time = time_barrier(comm),
    results = {},
  }
  if setup.on_start then setup.on_start(report) end

  local last_duration = 0
  for _, bytes in ipairs(pingpong.sizes(options)) do
    -- Time is taken to grow with size. The first size may be far from the last timing, so it gets a rough one.
    local growth = bytes / last.bytes
    local is_late = #report.results > 0 and cl.clock() - start + last_duration * growth > options.stop_time
    report.stopped = comm:broadcast(bytes > room and "memory" or is_late and "time" or nil)
    if report.stopped then break end
    local repeats = options.repeats or options.integrity and CHECKED_REPEATS
    if not repeats and growth > 2 then
      last, growth = measure(comm, open(comm, bytes, context), bytes, 1), 1
    end
    repeats = comm:broadcast(repeats or repeats_for(last.seconds * growth))

    local began = cl.clock()
    last = measure(comm, open(comm, bytes, context), bytes, repeats, options.integrity)
    last_duration = cl.clock() - began
    report.results[#report.results + 1] = last
    if setup.on_result then setup.on_result(last) end
  end
  return report
end

--- NetPIPE's output file: bytes, Mbps and one-way seconds. After a check, it has bytes and repeats.
---@param results clengine.pingpong.Result[]
---@return string
function pingpong.format(results)
  local lines = {}
  for index, result in ipairs(results) do
    lines[index] = result.seconds and ("%8d %f %14.11f\n"):format(result.bytes, result.mbps, result.seconds)
      or ("%8d %d\n"):format(result.bytes, result.repeats)
  end
  return table.concat(lines)
end

return errors.strict("pingpong", pingpong)
