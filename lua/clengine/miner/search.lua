--- The mining loop, over one device or several.
local Worker = require "clengine.miner.worker"
local cl = require "clengine"
local errors = require "clengine.errors"
local jobs = require "clengine.miner.jobs"
local nonces = require "clengine.miner.nonces"

--- OpenCL cannot stop a kernel, so a batch's length bounds the answer to Ctrl-C, a new block or a time limit.
local BATCH_SECONDS, SHORTEST_BATCH_SECONDS = 0.1, 0.002
local PROGRESS_SECONDS = 0.1

--- One thread cannot wait for several contexts at once, so it looks at them in turn.
local POLL_SECONDS = 0.002

---@class clengine.miner.RunOptions
---@field seconds number? a time limit
---@field on_solution fun(solution: clengine.miner.Solution)? without one, the first solution ends the run
---@field on_progress fun(progress: clengine.miner.Progress)? called about ten times a second

---@alias clengine.miner.Ending "solved"|"stopped"|"time"|"exhausted"

---@class clengine.miner.Search
---@field job clengine.miner.Job the current one; change it with `set`
---@field private workers clengine.miner.Worker[]
---@field private seconds number of the runs that have ended
---@field private started number? when the current run did
---@field private ending clengine.miner.Ending?
---@field private unreturned clengine.miner.Solution? the one that the current run is about to return
---@field private closed boolean?
local Search = {}
Search.__index = Search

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

---@param tuning clengine.miner.Tuning?
---@return clengine.miner.Tuning
local function check_tuning(tuning)
  tuning = errors.check_options("miner.new", tuning, { "width", "sha_instructions", "streams" })
  local width, streams = tuning.width or 1, tuning.streams or 1
  errors.expect(width == 1 or width == 4 or width == 8 or width == 16, "width", "1, 4, 8 or 16", width)
  errors.expect(streams == 1 or streams == 2, "streams", "1 or 2", streams)
  errors.expect(
    type(tuning.sha_instructions or false) == "boolean",
    "sha_instructions",
    "true or false",
    tuning.sha_instructions
  )
  if tuning.sha_instructions and tuning.width then
    errors.raise "miner.new: the SHA instructions have no lanes; give either width or sha_instructions"
  end
  return {
    sha_instructions = tuning.sha_instructions,
    width = tuning.width and math.tointeger(width),
    streams = tuning.streams and math.tointeger(streams),
  }
end

---@param job clengine.miner.Job
---@param devices integer
local function check_bases(job, devices)
  if type(job.base) == "table" and #job.base ~= devices then
    errors.raise("base: expected one number, or one for each of %d devices, got %d", devices, #job.base)
  end
end

---@param self any
---@param method string
local function check_self(self, method)
  errors.check_receiver(getmetatable(self) == Search, "search:" .. method, "a search", self)
end

--- Builds the kernel on each context, and tests it there.
---@param contexts clengine.Context|clengine.Context[]
---@param job clengine.miner.Job
---@param tuning clengine.miner.Tuning?
---@return clengine.miner.Search
function Search.new(contexts, job, tuning)
  local list = context_list(contexts)
  job, tuning = jobs.check(job), check_tuning(tuning)
  check_bases(job, #list)
  local self = setmetatable({ job = job, workers = {}, seconds = 0 }, Search)
  for i, context in ipairs(list) do
    self.workers[i] = Worker.new(context, tuning)
    self.workers[i].launcher:self_test()
  end
  self:aim()
  return self
end

---@private
function Search:aim()
  local base = self.job.base
  for i, worker in ipairs(self.workers) do
    worker:aim(
      nonces.prefix_after(self.job.prefix, i - 1),
      type(base) == "table" and base[i] or base --[[@as integer]]
    )
  end
end

--- Changes the fields that are given; if one is refused, none changes. A new address, block or prefix starts the
--- counters again from `base`, or from 0.
---@param changes clengine.miner.Job
function Search:set(changes)
  check_self(self, "set")
  local old, job = self.job, jobs.check(changes, self.job)
  check_bases(job, #self.workers)
  local restarts = changes.base
    or job.address ~= old.address
    or job.block ~= old.block
    or job.prefix ~= old.prefix
  if restarts and not changes.base then job.base = 0 end
  self.job = job
  if restarts then self:aim() end
end

--- From a callback, ends the run.
function Search:stop()
  check_self(self, "stop")
  self.ending = self.ending or "stopped"
end

---@return clengine.miner.Progress
function Search:progress()
  check_self(self, "progress")
  local hashes, bases = 0, {}
  for i, worker in ipairs(self.workers) do
    hashes, bases[i] = hashes + worker.hashes, worker.range.base
  end
  local seconds = self.seconds + (self.started and cl.clock() - self.started or 0)
  return jobs.progress(self.job, hashes, seconds, bases)
end

--- Gives each device a turn, and ends the run if none has anything left to do. When time is up, it launches no more.
---@private
---@param seconds_left number
---@param timeout number how long to wait for each
---@param receive fun(solution: clengine.miner.Solution)
---@return boolean has_advanced
function Search:take_turns(seconds_left, timeout, receive)
  local batch_seconds = math.max(SHORTEST_BATCH_SECONDS, math.min(BATCH_SECONDS, seconds_left / 2))
  local is_busy, has_advanced = false, false
  for position, worker in ipairs(self.workers) do
    if self.ending then return true end
    if seconds_left > 0 then worker:top_up(self.job, batch_seconds) end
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
---@param options clengine.miner.RunOptions
---@return clengine.miner.Solution? last
function Search:loop(options)
  local last
  local function receive(solution)
    last = solution
    if options.on_solution then return options.on_solution(solution) end
    self.ending, self.unreturned = "solved", solution
  end
  local deadline, progress_due =
    self.started + (options.seconds or math.huge), self.started + PROGRESS_SECONDS
  local patience, has_advanced = #self.workers == 1 and PROGRESS_SECONDS or POLL_SECONDS, true
  while not self.ending do
    local now = cl.clock()
    if options.on_progress and now >= progress_due then
      options.on_progress(self:progress())
      progress_due = math.max(now + PROGRESS_SECONDS, cl.clock() + POLL_SECONDS)
    else
      has_advanced = self:take_turns(deadline - now, has_advanced and 0 or patience, receive)
    end
  end
  for _, worker in ipairs(self.workers) do
    worker:drain()
  end
  return last
end

--- After an error, goes back to the first counter whose result the caller has not had.
---@private
function Search:rewind()
  local lost = self.unreturned
  if lost then self.workers[lost.device].range.base = lost.counter end
  for _, worker in ipairs(self.workers) do
    worker:rewind()
  end
end

--- Searches from where the last run ended, even if that was in an error.
---@param options clengine.miner.RunOptions?
---@return clengine.miner.Solution? solution the last of this run
---@return clengine.miner.Ending ending
function Search:run(options)
  check_self(self, "run")
  options = errors.check_options("search:run", options, { "seconds", "on_solution", "on_progress" })
  local seconds = options.seconds
  errors.expect(
    seconds == nil or type(seconds) == "number" and seconds >= 0,
    "seconds",
    "a number from 0",
    seconds
  )
  for _, name in ipairs { "on_solution", "on_progress" } do
    errors.expect(
      options[name] == nil or type(options[name]) == "function",
      name,
      "a function",
      options[name]
    )
  end
  if self.closed then errors.raise "search:run: the search is closed" end
  if self.started then errors.raise "search:run: the search is already running" end

  local started = cl.clock()
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      self.seconds, self.started = self.seconds + cl.clock() - started, nil
      if failure ~= nil then self:rewind() end
    end,
  })
  self.started, self.ending, self.unreturned = started, nil, nil
  local solution = self:loop(options)
  return solution, self.ending
end

--- Releases its device objects. The contexts stay open.
function Search:close()
  check_self(self, "close")
  if self.started then errors.raise "search:close: the search is running; stop it first" end
  self.closed = true
  for _, worker in ipairs(self.workers) do
    worker.launcher:close()
  end
end
Search.__close = Search.close

return Search
