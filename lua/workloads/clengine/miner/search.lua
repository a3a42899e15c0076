--- The mining loop, over one device or several.
local Worker = require "clengine.miner.worker"
local cl = require "clengine"
local class = require "clengine.class"
local errors = require "clengine.errors"
local jobs = require "clengine.miner.jobs"
local nonces = require "clengine.miner.nonces"
local options = require "clengine.options"

--- OpenCL cannot stop a kernel, so a batch's length bounds the answer to Ctrl-C, a new block or a time limit.
local BATCH_SECONDS, SHORTEST_BATCH_SECONDS = 0.1, 0.002
local PROGRESS_SECONDS = 0.1

--- One thread cannot wait for several contexts at once, so it looks at them in turn.
local POLL_SECONDS = 0.002

local TUNING = options.declare {
  { "width", options.width },
  { "sha_instructions", options.boolean },
  { "streams", options.choice { 1, 2 } },
}

local RUN_OPTIONS = options.declare {
  { "seconds", options.number(0) },
  { "on_solution", options.of_type "function" },
  { "on_progress", options.of_type "function" },
}

---@class clengine.miner.RunOptions
---@field seconds number? a time limit
---@field on_solution fun(solution: clengine.miner.Solution)? without one, the first solution ends the run
---@field on_progress fun(progress: clengine.miner.Progress)? called about ten times a second

---@alias clengine.miner.Ending "solved"|"stopped"|"time"|"exhausted"

--- A run under way. Its coroutine is held weakly, so that a script can drop it.
---@alias clengine.miner.Run { started: number, thread: thread? }
local WEAK = { __mode = "v" }

---@class clengine.miner.Search: clengine.Closable
---@field job clengine.miner.Job the current one; change it with `set`
---@field private workers clengine.miner.Worker[]
---@field private seconds number of the runs that have ended
---@field private current clengine.miner.Run?
---@field private ending clengine.miner.Ending?
---@field private unreturned clengine.miner.Solution? the one that the current run is about to return
local Search = class.new "search"

---@param contexts clengine.Context|clengine.Context[]
---@return clengine.Context[]
local function context_list(contexts)
  local list = cl.kind(contexts) == "context" and { contexts } or contexts
  errors.expect(type(list) == "table" and list[1], "miner.new", "a context or a list of them", contexts)
  errors.expect(#list <= nonces.PREFIXES, "miner.new", "no more contexts than there are prefixes", #list)
  for _, context in ipairs(list) do
    errors.expect(cl.kind(context) == "context", "miner.new", "only contexts in the list", context)
  end
  return list
end

---@param job clengine.miner.Job
---@param devices integer
local function check_bases(job, devices)
  if type(job.base) == "table" and #job.base ~= devices then
    errors.refuse(
      "job",
      "base",
      "expected one number, or one for each of %d devices, got %d",
      devices,
      #job.base
    )
  end
end

--- Builds the kernel on each context, and tests it there.
---@param contexts clengine.Context|clengine.Context[]
---@param job clengine.miner.Job
---@param tuning clengine.miner.Tuning?
---@return clengine.miner.Search
function Search.new(contexts, job, tuning)
  local list = context_list(contexts)
  job, tuning = jobs.check(job), TUNING:check("miner.new", tuning)
  if tuning.sha_instructions and tuning.width then
    errors.raise "miner.new: the SHA instructions have no lanes; give either width or sha_instructions"
  end
  check_bases(job, #list)
  local self = setmetatable({ job = job, workers = {}, seconds = 0 }, Search)
  for i, context in ipairs(list) do
    self.workers[i] = Worker.new(context, tuning)
    self.workers[i].launcher:self_test()
  end
  self:assign_ranges()
  return self
end

---@private
function Search:assign_ranges()
  local base = self.job.base
  for i, worker in ipairs(self.workers) do
    worker:set_range(
      nonces.prefix_after(self.job.prefix, i - 1),
      type(base) == "table" and base[i] or base --[[@as integer]]
    )
  end
end

--- Changes the fields that are given; if one is refused, none changes. A new address, block or prefix starts the
--- counters again from `base`, or from 0.
---@param changes clengine.miner.Job
function Search:set(changes)
  class.check_receiver(Search, self, "set")
  local old, job = self.job, jobs.check(changes, self.job)
  check_bases(job, #self.workers)
  local restarts = changes.base
    or job.address ~= old.address
    or job.block ~= old.block
    or job.prefix ~= old.prefix
  if restarts and not changes.base then job.base = 0 end
  self.job = job
  if restarts then self:assign_ranges() end
end

--- Ends the run, from a callback or while one has yielded.
function Search:stop()
  class.check_receiver(Search, self, "stop")
  self.ending = self.ending or "stopped"
end

---@return clengine.miner.Progress
function Search:progress()
  class.check_receiver(Search, self, "progress")
  local hashes, bases = 0, {}
  for i, worker in ipairs(self.workers) do
    hashes, bases[i] = hashes + worker.hashes, worker.range.base
  end
  local seconds = self.seconds + (self.current and cl.clock() - self.current.started or 0)
  return jobs.progress(self.job, hashes, seconds, bases)
end

--- Gives each device a turn, and ends the run if none has anything left to do. When time is up, it launches no more.
---@private
---@param seconds_left number
---@param timeout number how long to wait for each
---@param receive fun(solution: clengine.miner.Solution)
---@return boolean has_advanced
function Search:poll_workers(seconds_left, timeout, receive)
  local batch_seconds = math.max(SHORTEST_BATCH_SECONDS, math.min(BATCH_SECONDS, seconds_left / 2))
  local is_busy, has_advanced = false, false
  for position, worker in ipairs(self.workers) do
    if self.ending then return true end
    if seconds_left > 0 then worker:fill_queue(self.job, batch_seconds) end
    is_busy = is_busy or not worker:is_idle()
    has_advanced = worker:advance(has_advanced and 0 or timeout, function(solution)
      if solution.score > self.job.work then return end -- it was lowered after the launch
      solution.work, solution.device = self.job.work, position
      receive(solution)
    end) or has_advanced
  end
  if not is_busy then self.ending = seconds_left > 0 and "exhausted" or "time" end
  return has_advanced
end

---@private
---@param run clengine.miner.Run
---@param given clengine.miner.RunOptions
---@return clengine.miner.Solution? last
function Search:loop(run, given)
  local function call_back(callback, value)
    callback(value)
    if self.current == run then return end
    errors.raise(
      "search:run: the search was %s while a callback yielded",
      self.closed and "closed" or "run again"
    )
  end
  local last
  local function receive(solution)
    last = solution
    if given.on_solution then return call_back(given.on_solution, solution) end
    self.ending, self.unreturned = "solved", solution
  end
  local deadline, progress_due = run.started + (given.seconds or math.huge), run.started + PROGRESS_SECONDS
  local timeout, has_advanced = #self.workers == 1 and PROGRESS_SECONDS or POLL_SECONDS, true
  while not self.ending do
    local now = cl.clock()
    if given.on_progress and now >= progress_due then
      call_back(given.on_progress, self:progress())
      progress_due = math.max(now + PROGRESS_SECONDS, cl.clock() + POLL_SECONDS)
    else
      has_advanced = self:poll_workers(deadline - now, has_advanced and 0 or timeout, receive)
    end
  end
  for _, worker in ipairs(self.workers) do
    worker:drain()
  end
  return last
end

--- Ends the current run. One that was cut short goes back to the first counter whose result the caller has not had.
---@private
---@param is_cut_short boolean
function Search:end_run(is_cut_short)
  self.seconds, self.current = self.seconds + cl.clock() - self.current.started, nil
  if not is_cut_short then return end
  local lost = self.unreturned
  if lost then self.workers[lost.device].range.base = lost.counter end
  for _, worker in ipairs(self.workers) do
    worker:rewind()
  end
end

--- The status of the current run's coroutine. Lua closes nothing in one that is dropped, or that dies of an error, so
--- this ends such a run.
---@private
---@return string? status nil if no run is under way
function Search:run_status()
  if not self.current then return nil end
  local thread = self.current.thread
  local status = thread and coroutine.status(thread) or "dead"
  if status ~= "dead" then return status end
  self:end_run(true)
end

--- Searches from where the last run ended, even if that was in an error.
---@param given clengine.miner.RunOptions?
---@return clengine.miner.Solution? solution the last of this run
---@return clengine.miner.Ending ending
function Search:run(given)
  class.check(Search, self, "run")
  given = RUN_OPTIONS:check("search:run", given)
  if self:run_status() == "suspended" and self.ending then self:end_run(true) end
  if self.current then errors.raise "search:run: the search is already running" end

  local run = setmetatable({ started = cl.clock(), thread = (coroutine.running()) }, WEAK)
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      if self.current == run then self:end_run(failure ~= nil) end
    end,
  })
  self.current, self.ending, self.unreturned = run, nil, nil
  local solution = self:loop(run, given)
  return solution, self.ending
end

-- The contexts stay open.
class.closable(Search, function(self)
  if self:run_status() == "suspended" then self:end_run(true) end
  if self.current then errors.raise "search:close: the search is running; stop it first" end
  for _, worker in ipairs(self.workers) do
    worker.launcher:close()
  end
end)

return Search
