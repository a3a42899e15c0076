--- The miner command's flags: from words to the library's options.
local cli = require "clengine.cli"
local miner = require "clengine.miner"
local shell = require "clengine.shell"

local flags = {}

local DEFAULT_ADDRESS, FIRST_BLOCK = "kexample00", "000000000000"
--- Their values may start with a dash.
flags.TAKE_ANY_TEXT = { ["--verify"] = true, ["--prefix"] = true }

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

---@param parser any
---@param flag string
---@param description string
---@return any option
local function seconds_option(parser, flag, description)
  return parser:option(flag, description):argname("SECONDS"):convert(function(word)
    local seconds = number_or_text(word)
    if type(seconds) == "number" and seconds > 0 then return seconds end
    return nil, ("%s: expected seconds above 0, got '%s'"):format(flag, word)
  end)
end

---@return any
function flags.parser()
  local parser = cli.parser(
    "miner",
    "Searches for Krist's proof of work, offline. With no address, block or work, it mines five easy blocks. "
      .. "Every device that --device matches takes part; '*' matches all."
  )
  parser:usage "Usage: clengine miner [OPTIONS]"
  local blocks = cli.whole_option(
    parser,
    "--blocks",
    { 1 },
    "Mine a chain of N, each on the hash of the last (default 1)."
  )
  local time_limit =
    seconds_option(parser, "--time-limit", "Give up after this long, and print how to resume.")
  local benchmark = seconds_option(parser, "--benchmark", "Search for this long, and print the hash rate.")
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

---@param parsed table
---@param default_work integer?
---@return clengine.miner.Job
function flags.job(parsed, default_work)
  return cli.check_usage(miner.job, {
    address = parsed.address or DEFAULT_ADDRESS,
    block = parsed.block or FIRST_BLOCK,
    work = parsed.work or default_work,
    prefix = parsed.prefix,
    base = parsed.base,
  })
end

--- The flags that go on from where a search ended.
---@param report table
---@param device string?
---@return string
function flags.resuming(report, device)
  local resume = report.resume
  return ("%s--address %s --block %s --work %d%s --prefix %s --base %s"):format(
    device and ("--device %s "):format(shell.word(device)) or "",
    report.address,
    resume.block,
    report.work,
    resume.blocks > 1 and (" --blocks %d"):format(resume.blocks) or "",
    shell.word(resume.prefix),
    resume.base
  )
end

return flags
