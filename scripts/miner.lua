--- Mines Krist blocks, offline. Try: clengine scripts/miner.lua --help
local DistributedSearch = require "clengine.miner.distributed"
local cl = require "clengine"
local cli = require "clengine.cli"
local miner = require "clengine.miner"
local miner_flags = require "clengine.miner.flags"
local ranks = require "clengine.ranks"

local EXAMPLE_WORK, EXAMPLE_BLOCKS = 10000000, 5

---@param flags table
---@param job clengine.miner.Job
local function verify(flags, job)
  if not (flags.address and flags.block) then cli.usage_error "--verify needs --address and --block" end
  local solves, attempt = miner.verify(job, flags.verify or flags.verify_hex)
  ranks.credit(1)
  local shares = ranks.shares()
  if flags.json then
    cli.print_json {
      valid = solves,
      hash = attempt.hash,
      score = attempt.score,
      work = attempt.work,
      shares = shares,
    }
  else
    local verdict = solves and "Valid: score %d is at most" or "Invalid: score %d is above"
    cli.print(verdict .. " the work %d; hash %s", attempt.score, attempt.work, attempt.hash)
  end
  if not solves and ranks.is_root then cli.stop(cli.FAILED) end
end

--- Three digits and a metric prefix, for a unit to follow.
---@param number number
---@return string
local function metric(number)
  for _, prefix in ipairs { "", "k", "M", "G", "T", "P" } do
    if number < 999.5 then return ("%.3g %s"):format(number, prefix) end
    number = number / 1000
  end
  return ("%.3g E"):format(number)
end

---@param seconds number
---@return string
local function duration(seconds)
  for _, unit in ipairs { { "days", 86400 }, { "h", 3600 }, { "min", 60 } } do
    if seconds >= 2 * unit[2] then return ("%.1f %s"):format(seconds / unit[2], unit[1]) end
  end
  return ("%.3g s"):format(seconds)
end

---@param progress clengine.miner.Progress
---@return string
local function summary(progress)
  return ("%sH in %s, %sH/s"):format(
    metric(progress.hashes),
    duration(progress.seconds),
    metric(progress.rate)
  )
end

---@param flags table
---@param distributed clengine.miner.DistributedSearch
---@param report table gains the totals
local function show_report(flags, distributed, report)
  local progress = distributed:progress()
  report.hashes, report.seconds, report.rate = progress.hashes, progress.seconds, progress.rate
  report.devices = distributed.devices
  if flags.json then return cli.print_json(report) end
  cli.print(
    "%s on %s",
    summary(progress),
    #distributed.devices == 1 and distributed.devices[1] or #distributed.devices .. " devices"
  )
end

---@param flags table
---@param job clengine.miner.Job
local function benchmark(flags, job)
  local distributed <close> = DistributedSearch.new(flags.device, job)
  local _, ending = distributed:run {
    seconds = flags.benchmark,
    on_solution = function() end,
    on_progress = function(progress)
      cli.progress("%s", summary(progress))
    end,
  }
  if ending == "stopped" then cli.stop(cli.INTERRUPTED, "interrupted") end
  show_report(flags, distributed, { shares = ranks.shares() })
end

---@param flags table
---@param distributed clengine.miner.DistributedSearch
---@param chain table[] gains each block as it is found
---@param length integer
---@return clengine.miner.Ending
local function mine_chain(flags, distributed, chain, length)
  for index = 1, length do
    local found, ending = distributed:run {
      seconds = flags.time_limit,
      on_progress = function(progress)
        local expected = progress.expected_seconds and duration(progress.expected_seconds) or "?"
        cli.progress(
          "block %d of %d: %s, %s expected for a block",
          index,
          length,
          summary(progress),
          expected
        )
      end,
    }
    if not found then return ending end
    chain[index] = { block = found.block, nonce = found.nonce, hash = found.hash, score = found.score }
    distributed:follow(found)
    if not flags.json then
      cli.print("Block %d: nonce %s, score %d, hash %s", index, found.nonce, found.score, found.hash)
    end
  end
  return "solved"
end

---@param flags table
---@param job clengine.miner.Job
---@param length integer
local function mine(flags, job, length)
  local chain = {}
  local distributed <close> = DistributedSearch.new(flags.device, job)
  local has_ended, ending = pcall(mine_chain, flags, distributed, chain, length)
  if not has_ended and not cl.is_interruption(ending) then error(ending, 0) end

  local report = { address = job.address, work = job.work, blocks = chain, solved = #chain == length }
  report.shares = ranks.shares()
  if report.solved then
    report.nonce, report.hash, report.score = chain[length].nonce, chain[length].hash, chain[length].score
    return show_report(flags, distributed, report)
  end
  local block, base = distributed.search.job.block, table.concat(distributed:progress().bases, ",")
  if ending ~= "exhausted" then
    report.resume = { block = block, prefix = job.prefix, base = base, blocks = length - #chain }
  end
  show_report(flags, distributed, report)
  if not ranks.is_root then return end
  if not has_ended or ending == "stopped" then
    cli.stop(cli.INTERRUPTED, "interrupted; resume with " .. miner_flags.resuming(report, flags.device))
  end
  if ending == "time" then
    cli.fail("out of time; resume with %s", miner_flags.resuming(report, flags.device))
  end
  cli.fail("no counter is left for block %s; try another --prefix or a lower --base", block)
end

cli.run("miner", function()
  local flags = cli.parse(miner_flags.parser(), arg, miner_flags.TAKE_ANY_TEXT)
  local is_example = not (flags.address or flags.block or flags.work)
  local job = miner_flags.job(flags, flags.benchmark and 0 or is_example and EXAMPLE_WORK or nil)
  if flags.verify or flags.verify_hex then
    verify(flags, job)
  elseif flags.benchmark then
    benchmark(flags, job)
  else
    mine(flags, job, flags.blocks or is_example and EXAMPLE_BLOCKS or 1)
  end
end)
