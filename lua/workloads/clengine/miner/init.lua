--- The Krist miner. docs/miner.md is the reference.
local Search = require "clengine.miner.search"
local errors = require "clengine.errors"
local jobs = require "clengine.miner.jobs"

local miner = { new = Search.new, verify = jobs.verify }

--- Checks a job without a device, and fills in the defaults.
---@param job clengine.miner.Job
---@return clengine.miner.Job
function miner.job(job)
  return jobs.check(job)
end

--- Mines one block.
---@param contexts clengine.Context|clengine.Context[]
---@param job clengine.miner.Job
---@param options clengine.miner.RunOptions?
---@return clengine.miner.Solution?
---@return clengine.miner.Ending
function miner.mine(contexts, job, options)
  local search <close> = Search.new(contexts, job)
  return search:run(options)
end

return errors.strict("miner", miner)
