--- Each form of the search against a known answer.
local assert_close = require("clengine.testing").assert_close
local errors = require "clengine.errors"
local miner = require "clengine.miner"

local HASHES = 1 << 18 -- four work-groups on a GPU
local JOB = { address = "kselftest0", block = "0123456789ab", work = 1 << 33, last = HASHES - 1 }
--- Every counter that solves it, by Python's hashlib. The host's own SHA-256 is too slow to find them.
local SOLUTIONS = { 48422, 48999, 86053, 172622, 245883, 251021, 252358 }

---@param tuning clengine.miner.Tuning
---@return function
local function searches(tuning)
  return function(context, measure)
    local started, search = pcall(miner.new, context, JOB, tuning)
    if not started and errors.option(search) == "sha_instructions" then
      return "the device cannot use them"
    end
    if not started then error(search, 0) end
    local counters = measure(HASHES, "hashes", function()
      local found = {}
      search:set { base = 0 }
      search:run {
        on_solution = function(solution)
          found[#found + 1] = solution.counter
        end,
      }
      return found
    end)
    assert_close(counters, SOLUTIONS)
  end
end

---@type clengine.selftest.Check[]
return {
  { name = "lanes", run = searches { sha_instructions = false } },
  { name = "SHA instructions", run = searches { sha_instructions = true } },
}
