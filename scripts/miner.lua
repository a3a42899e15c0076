--- Mines Krist blocks, offline. Try: clengine scripts/miner.lua --help
local Team = require "clengine.miner.team"
local cl = require "clengine"
local cli = require "clengine.cli"
local miner = require "clengine.miner"
local ranks = require "clengine.ranks"
local shell = require "clengine.shell"

local FAILED, INTERRUPTED = 1, 130
local DEFAULT_ADDRESS, FIRST_BLOCK = "kexample00", "000000000000"
local EXAMPLE_WORK, EXAMPLE_BLOCKS = 10000000, 5

--- Their values may start with a dash.
local TAKES_ANY_TEXT = { ["--verify"] = true, ["--prefix"] = true }

---@param flag string
---@param expected string
---@param is_allowed fun(number: number): boolean
---@return fun(word: string): number?, string?
local function number_that(flag, expected, is_allowed)
  return function(word)
    local number = cli.numbers(flag, "N")(word) --[[@as number?]]
    if number and is_allowed(number) then return number end
    return nil, ("%s: expected %s, got '%s'"):format(flag, expected, word)
  end
end

--- What is no number stays text, for the library to refuse with the range that it expects.
---@param word string
---@return number|string
local function number_or_text(word)
  return cli.numbers("", "N")(word) --[[@as number?]] or word
end

---@param word string
---@return any
local function bases(word)
  local list = {}
  for cell in (word .. ","):gmatch "([^,]*)," do
    -- A leading zero tells of thousands, as in 1,000, and past 2^53 only plain digits are exact.
    local base = (cell == "0" or cell:find "^[1-9]%d*$") and math.tointeger(tonumber(cell))
    if not base then return word end
    list[#list + 1] = base
  end
  return #list == 1 and list[1] or list
end

---@param word string
---@return string?, string?
local function from_hex(word)
  if #word % 2 == 1 or word:find "%X" then
    return nil, ("--verify-hex: expected two hex digits for each byte, got '%s'"):format(word)
  end
  return (word:gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end))
end

---@return any
local function make_parser()
  local parser = cli.parser(
    "miner",
    "Searches for Krist's proof of work, offline. With no address, block or work, it mines five easy blocks. "
      .. "Every device that --device matches takes part; '*' matches all."
  )
  parser:usage "Usage: clengine miner [OPTIONS]"
  local function seconds(flag, description)
    return parser
      :option(flag, description)
      :argname("SECONDS")
      :convert(number_that(flag, "seconds above 0", function(n)
        return n > 0
      end))
  end
  local blocks = parser
    :option("--blocks", "Mine a chain of N, each on the hash of the last (default 1).")
    :argname("N")
    :convert(number_that("--blocks", "a whole number from 1", function(n)
      return math.type(n) == "integer" and n >= 1
    end))
  local time_limit = seconds("--time-limit", "Give up after this long, and print how to resume.")
  local benchmark = seconds("--benchmark", "Search for this long, and print the hash rate.")
  local verify = parser
    :option("--verify", "Check a nonce of 1 to 24 characters. The status is 0 if it solves the block.")
    :argname "NONCE"
  local verify_hex =
    parser:option("--verify-hex", "The same for a nonce given as bytes."):argname("HEX"):convert(from_hex)

  parser:group(
    "The block",
    parser:option("--address", "Who is paid (default " .. DEFAULT_ADDRESS .. ")."):argname "ADDRESS",
    parser:option("--block", "The last block's hash: 12 or 64 hex digits (default all zeros)."):argname "HEX",
    parser
      :option("--work", "The highest score that solves it, below 2^48 (default 100000).")
      :argname("N")
      :convert(number_or_text)
  )
  local prefix = parser:option("--prefix", "The nonce's first two characters (default 00)."):argname "XY"
  local base = parser
    :option("--base", "The first counter, or one for each device (default 0).")
    :argname("N[,N...]")
    :convert(bases)
  parser:group("The search", blocks, prefix, base, time_limit)
  parser:group("Instead of mining", benchmark, verify, verify_hex)
  parser:mutex(blocks, benchmark, verify, verify_hex)
  parser:mutex(time_limit, benchmark, verify, verify_hex)
  parser:mutex(prefix, verify, verify_hex)
  parser:mutex(base, verify, verify_hex)
  return parser
end

---@return table
local function parse_flags()
  local words = {}
  for _, word in ipairs(arg) do
    if TAKES_ANY_TEXT[words[#words]] and word ~= "" then
      words[#words] = words[#words] .. "=" .. word
    else
      words[#words + 1] = word
    end
  end
  return cli.parse(make_parser(), words)
end

---@param flags table
---@param default_work integer?
---@return clengine.miner.Job
local function job_from(flags, default_work)
  return cli.check_usage(miner.job, {
    address = flags.address or DEFAULT_ADDRESS,
    block = flags.block or FIRST_BLOCK,
    work = flags.work or default_work,
    prefix = flags.prefix,
    base = flags.base,
  })
end

---@param flags table
local function verify(flags)
  if not (flags.address and flags.block) then cli.usage_error "--verify needs --address and --block" end
  local solves, attempt = miner.verify(job_from(flags), flags.verify or flags.verify_hex)
  if flags.json then
    cli.print(
      "%s",
      cli.json { valid = solves, hash = attempt.hash, score = attempt.score, work = attempt.work }
    )
  else
    local verdict = solves and "Valid: score %d is at most" or "Invalid: score %d is above"
    cli.print(verdict .. " the work %d; hash %s", attempt.score, attempt.work, attempt.hash)
  end
  if not solves and ranks.is_root then cli.stop(FAILED) end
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

---@param word string
---@return string
local function shell_word(word)
  return word:find "^[%w._]+$" and word or shell.quote(word)
end

--- The flags that go on from where a search ended.
---@param report table
---@param device string?
---@return string
local function resume_flags(report, device)
  local resume = report.resume
  return ("%s--address %s --block %s --work %d%s --prefix %s --base %s"):format(
    device and ("--device %s "):format(shell_word(device)) or "",
    report.address,
    resume.block,
    report.work,
    resume.blocks > 1 and (" --blocks %d"):format(resume.blocks) or "",
    shell_word(resume.prefix),
    resume.base
  )
end

---@param flags table
---@param team clengine.miner.Team
---@param report table gains the totals
local function show_report(flags, team, report)
  local progress = team:progress()
  report.hashes, report.seconds, report.rate = progress.hashes, progress.seconds, progress.rate
  report.devices = team.devices
  local place = #team.devices == 1 and team.devices[1] or #team.devices .. " devices"
  cli.print("%s", flags.json and cli.json(report) or summary(progress) .. " on " .. place)
end

---@param flags table
local function benchmark(flags)
  local team <close> = Team.new(flags.device, job_from(flags, 0))
  team:run {
    seconds = flags.benchmark,
    on_solution = function() end,
    on_progress = function(progress)
      cli.progress("%s", summary(progress))
    end,
  }
  show_report(flags, team, { shares = ranks.shares() })
end

---@param flags table
---@param team clengine.miner.Team
---@param chain table[] gains each block as it is found
---@param length integer
---@return clengine.miner.Ending
local function mine_chain(flags, team, chain, length)
  for index = 1, length do
    local found, ending = team:run {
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
    team:follow(found)
    if not flags.json then
      cli.print("Block %d: nonce %s, score %d, hash %s", index, found.nonce, found.score, found.hash)
    end
  end
  return "solved"
end

---@param flags table
local function mine(flags)
  local is_example = not (flags.address or flags.block or flags.work)
  local length = flags.blocks or is_example and EXAMPLE_BLOCKS or 1
  local job, chain = job_from(flags, is_example and EXAMPLE_WORK or nil), {}
  local team <close> = Team.new(flags.device, job)
  local has_ended, ending = pcall(mine_chain, flags, team, chain, length)
  if not has_ended and not cl.is_interruption(ending) then error(ending, 0) end

  local report = { address = job.address, work = job.work, blocks = chain, solved = #chain == length }
  -- After Ctrl-C, other ranks may never answer.
  if has_ended then report.shares = ranks.shares() end
  if report.solved then
    report.nonce, report.hash, report.score = chain[length].nonce, chain[length].hash, chain[length].score
    return show_report(flags, team, report)
  end
  local block, base = team.search.job.block, table.concat(team:progress().bases, ",")
  if ending ~= "exhausted" then
    report.resume = { block = block, prefix = job.prefix, base = base, blocks = length - #chain }
  end
  show_report(flags, team, report)
  if not has_ended then
    cli.stop(INTERRUPTED, "interrupted; resume with " .. resume_flags(report, flags.device))
  end
  if not ranks.is_root then return end
  if ending == "time" then
    cli.stop(FAILED, "out of time; resume with " .. resume_flags(report, flags.device))
  end
  cli.stop(FAILED, ("no counter is left for block %s; try another --prefix or a lower --base"):format(block))
end

cli.run("miner", function()
  local flags = parse_flags()
  if flags.verify or flags.verify_hex then
    verify(flags)
  elseif flags.benchmark then
    benchmark(flags)
  else
    mine(flags)
  end
end)
