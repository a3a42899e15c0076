--- One search over every device of every rank, for the command. Without mpirun there is one rank. Devices are
--- numbered in the order of the ranks, and that number chooses each one's prefix and base.
local Search = require "clengine.miner.search"
local cl = require "clengine"
local class = require "clengine.class"
local cli = require "clengine.cli"
local jobs = require "clengine.miner.jobs"
local nonces = require "clengine.miner.nonces"
local ranks = require "clengine.ranks"

---@class clengine.miner.DistributedSearch: clengine.Closable
---@field search clengine.miner.Search this rank's
---@field contexts clengine.Context[] this rank's
---@field devices string[] the names of all
---@field private by_rank clengine.miner.Progress[] each rank's, as of the last exchange
---@field private started number
---@field private is_signalled fun(): boolean whether mpirun has told this rank to end
---@field private is_stopped boolean? whether it had told any, as of the last exchange
local DistributedSearch = class.new "search"

--- Every rank must call this, and then `run` and `follow`, in the same order.
---@param selector clengine.Selector?
---@param job clengine.miner.Job
---@return clengine.miner.DistributedSearch
function DistributedSearch.new(selector, job)
  local contexts, own_names = {}, {}
  for i, device in ipairs(ranks.devices(selector)) do
    contexts[i], own_names[i] = cl.context(device), device.name
  end
  local names, before = {}, 0
  for position, theirs in ipairs(ranks.gather(own_names)) do
    if position == ranks.rank + 1 then before = #names end
    table.move(theirs, 1, #theirs, #names + 1, names)
  end
  if #names > nonces.PREFIXES then
    cli.usage_error("%d devices are more than the %d prefixes", #names, nonces.PREFIXES)
  end

  local base = job.base
  if type(base) == "table" then
    if #base ~= #names then
      cli.usage_error("--base: expected one number, or one for each device (%d), got %d", #names, #base)
    end
    base = table.move(base, before + 1, before + #contexts, 1, {})
  end
  local search =
    Search.new(contexts, jobs.check({ prefix = nonces.prefix_after(job.prefix, before), base = base }, job))
  local self =
    { search = search, contexts = contexts, devices = names, is_signalled = ranks.defer_termination() }
  self.by_rank = ranks.gather(search:progress())
  self.started = cl.clock()
  return setmetatable(self, DistributedSearch)
end

--- The totals since every device was ready. During a run, those of other ranks are from its start.
---@return clengine.miner.Progress
function DistributedSearch:progress()
  self.by_rank[ranks.rank + 1] = self.search:progress()
  local hashes, bases = 0, {}
  for _, progress in ipairs(self.by_rank) do
    hashes = hashes + progress.hashes
    table.move(progress.bases, 1, #progress.bases, #bases + 1, bases)
  end
  return jobs.progress(self.search.job, hashes, cl.clock() - self.started, bases)
end

--- Runs every rank until one of them ends.
---@private
---@param options clengine.miner.RunOptions
---@param is_exhausted boolean whether this rank has no counters left, and only waits for the others
---@return { solution: clengine.miner.Solution?, ending: clengine.miner.Ending }[]
function DistributedSearch:race(options, is_exhausted)
  local search = self.search
  local hashes_before = search:progress().hashes
  local results = ranks.race(function(is_over)
    local function must_stop()
      return self.is_signalled() or is_over()
    end
    repeat
    until not is_exhausted or must_stop()
    local solution, ending = search:run {
      seconds = options.seconds and math.max(0, self.started + options.seconds - cl.clock()),
      on_solution = options.on_solution,
      on_progress = function()
        if must_stop() then search:stop() end
        options.on_progress(self:progress())
      end,
    }
    return {
      solution = solution,
      ending = ending,
      progress = search:progress(),
      was_signalled = self.is_signalled(),
    }
  end)
  for position, result in ipairs(results) do
    self.by_rank[position] = result.progress
    self.is_stopped = self.is_stopped or result.was_signalled
  end
  ranks.credit(search:progress().hashes - hashes_before)
  return results
end

--- As a search's `run`, with the same results on every rank. `seconds` counts from when every device was ready.
--- The ending is "stopped" if mpirun has told any rank to end.
---@param options clengine.miner.RunOptions
---@return clengine.miner.Solution? solution the lowest rank's, if several found one at once
---@return clengine.miner.Ending
function DistributedSearch:run(options)
  local is_exhausted = false
  while not self.is_stopped do
    local results, count = self:race(options, is_exhausted), { time = 0, exhausted = 0, stopped = 0 }
    for _, result in ipairs(results) do
      if result.ending == "solved" then return result.solution, "solved" end
      count[result.ending] = count[result.ending] + 1
    end
    if count.time > 0 then return nil, "time" end
    if count.exhausted == #results then return nil, "exhausted" end
    is_exhausted = results[ranks.rank + 1].ending == "exhausted"
  end
  return nil, "stopped"
end

--- Turns to the block after a solution.
---@param solution clengine.miner.Solution
function DistributedSearch:follow(solution)
  self.search:set { block = solution.hash, base = 0 }
  for _, progress in ipairs(self.by_rank) do
    for device in ipairs(progress.bases) do
      progress.bases[device] = 0
    end
  end
end

class.closable(DistributedSearch, function(self)
  self.search:close()
  for _, context in ipairs(self.contexts) do
    context:close()
  end
end)

return DistributedSearch
