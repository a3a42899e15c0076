--- One device's way through its counters: keeps batches queued, sizes them, and hands over solutions in order.
local Launcher = require "clengine.miner.launcher"
local jobs = require "clengine.miner.jobs"

local FIRST_COUNT, MIN_COUNT, MAX_GROWTH = 1024, 64, 16

--- A solution usually wastes the batch behind it, so a batch is a small part of the expected search, though not so
--- small that the launch costs more than the hashing.
local PART_OF_SEARCH, WORTH_A_LAUNCH = 1 / 16, 1 << 16

--- The counters under one address, block and prefix.
---@class clengine.miner.Range
---@field prefix string
---@field base integer every solution below it has been handed over
---@field next_counter integer every counter below it has been launched

---@class clengine.miner.Worker
---@field launcher clengine.miner.Launcher
---@field range clengine.miner.Range
---@field hashes integer of the batches that have ended
---@field private queue { batch: clengine.miner.Batch, range: clengine.miner.Range }[] oldest first
---@field private timed clengine.miner.Batch? the last batch to end
local Worker = {}
Worker.__index = Worker

---@param context clengine.Context
---@param tuning clengine.miner.Tuning
---@return clengine.miner.Worker
function Worker.new(context, tuning)
  return setmetatable({ launcher = Launcher.new(context, tuning), hashes = 0, queue = {} }, Worker)
end

--- Turns to another range. What is queued for the old one still counts as hashes, but gives no solutions.
---@param prefix string
---@param base integer
function Worker:set_range(prefix, base)
  self.range = { prefix = prefix, base = base, next_counter = base }
end

--- Forgets what is queued. An error, Ctrl-C above all, can strike between any two steps, and only `base` is sure then.
function Worker:rewind()
  self.queue, self.range.next_counter = {}, self.range.base
end

---@private
---@param work integer
---@param seconds number how long the batch should take
---@return integer
function Worker:batch_size(work, seconds)
  local timed = self.timed
  local in_time = timed and timed.count * math.min(MAX_GROWTH, seconds / timed.seconds) or FIRST_COUNT
  local worthwhile = math.max(WORTH_A_LAUNCH, PART_OF_SEARCH * jobs.expected_hashes(work))
  return math.floor(math.max(MIN_COUNT, math.min(in_time, worthwhile, self.launcher:limit(work))))
end

--- Launches batches until the queue is full or the counters run out.
---@param job clengine.miner.Job
---@param seconds number how long each should take
function Worker:fill_queue(job, seconds)
  local range, run = self.range, self.launcher.run
  while #self.queue < Launcher.DEPTH and range.next_counter <= job.last do
    local count = self:batch_size(job.work, seconds)
    if count > 2 * run then count = count - (range.next_counter + count) % run end
    count = math.min(count, job.last + 1 - range.next_counter)
    table.insert(
      self.queue,
      { batch = self.launcher:start(job, range.prefix, range.next_counter, count), range = range }
    )
    range.next_counter = range.next_counter + count
  end
end

---@return boolean
function Worker:is_idle()
  return #self.queue == 0
end

---@private
---@param batch clengine.miner.Batch
---@param timeout number?
---@return boolean has_ended
function Worker:await(batch, timeout)
  if batch.candidates then return true end
  if not self.launcher:finish(batch, timeout) then return false end
  self.hashes, self.timed = self.hashes + batch.count, batch
  return true
end

--- Takes one step with the oldest batch, if it ends in time: hands over its next solution, or retires it.
---@param timeout number
---@param receive fun(solution: clengine.miner.Solution)
---@return boolean has_advanced
function Worker:advance(timeout, receive)
  local oldest = self.queue[1]
  if not oldest or not self:await(oldest.batch, timeout) then return false end
  local batch, range = oldest.batch, oldest.range
  local counter = range == self.range and table.remove(batch.candidates)
  if counter then
    receive(self.launcher:confirm(batch, counter))
    range.base = counter + 1
  else
    table.remove(self.queue, 1)
    range.base = batch.base + batch.count
  end
  return true
end

--- Waits for all that is queued. Its solutions are kept, so that a later run need not hash it again.
function Worker:drain()
  for _, queued in ipairs(self.queue) do
    self:await(queued.batch)
  end
end

return Worker
