--- The miner command's flags, and the line that resumes a search.
local cli = require "clengine.cli"
local jobs = require "clengine.miner.jobs"
local miner = require "clengine.miner"
local options = require "clengine.options"
local shell = require "clengine.shell"

local flags = {}

local FIELD, STRING = jobs.FIELDS.by_name, options.of_type "string"
local SECONDS = options.like(options.positive(), { expected = "seconds above 0", form = "SECONDS" })

---@param word string
---@return string? bytes
---@return string? expected
local function from_hex(word)
  if #word % 2 == 1 or word:find "%X" then return nil, "two hex digits for each byte" end
  return (word:gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end))
end

--- The library needs an address and a block, but the command has examples to fall back on.
local OPTIONS = options.declare {
  "The block",
  {
    "address",
    FIELD.address[2],
    default = "kexample00",
    help = "Who is paid: k and nine lower-case letters or digits.",
  },
  {
    "block",
    FIELD.block[2],
    default = ("0"):rep(12),
    form = "HEX",
    help = "The last hash: 12 or 64 digits.",
  },
  FIELD.work,
  "The search",
  { "blocks", options.integer(1), default = 1, help = "Mine a chain of N, each on the hash of the last." },
  FIELD.prefix,
  FIELD.base,
  { "time_limit", SECONDS, help = "Give up on the chain after this long, and print how to resume." },
  "Instead of mining",
  { "benchmark", SECONDS, help = "Search for this long, and print the hash rate." },
  { "verify", STRING, form = "NONCE", help = "Check a whole nonce against --address and --block." },
  { "verify_hex", STRING, form = "HEX", read = from_hex, help = "The same for a nonce given as bytes." },
}

local EXAMPLES = {
  { "clengine miner", "Mines a chain of five easy blocks." },
  { "clengine miner --address k5ztameslf --block 0000000006c8 --work 1000000", "Mines one block." },
  { "clengine miner --work 1000000 --blocks 3 --device '*'", "Mines a chain on every device." },
  { "clengine miner --benchmark 2", "Measures the hash rate." },
}

--- A nonce may start with a dash.
flags.TAKE_ANY_TEXT = { ["--verify"] = true, ["--prefix"] = true }

---@return any
function flags.parser()
  local parser = cli.parser(
    "miner",
    "Searches for Krist's proof of work, offline. With no address, block or work, it mines five easy blocks. "
      .. "Every device that --device matches takes part; '*' matches all.",
    { examples = EXAMPLES }
  )
  parser:usage "Usage: clengine miner [OPTIONS]"
  local flag = cli.add_options(parser, OPTIONS)
  parser:mutex(flag.blocks, flag.benchmark, flag.verify, flag.verify_hex)
  parser:mutex(flag.time_limit, flag.benchmark)
  for _, name in ipairs { "time_limit", "prefix", "base" } do
    parser:mutex(flag[name], flag.verify, flag.verify_hex)
  end
  return parser
end

---@param parsed table
---@param default_work integer? in place of the library's
---@return clengine.miner.Job
function flags.job(parsed, default_work)
  local given = cli.options(OPTIONS, parsed)
  local work = not parsed.work and default_work or given.work
  return miner.job {
    address = given.address,
    block = given.block,
    work = work,
    prefix = given.prefix,
    base = given.base,
  }
end

--- The flags that go on from where a search ended.
---@param report table
---@param device string?
---@return string
function flags.resuming(report, device)
  local values = setmetatable({ address = report.address, work = report.work }, { __index = report.resume })
  local always = { address = true, block = true, work = true, prefix = true, base = true }
  return (device and ("--device %s "):format(shell.word(device)) or "")
    .. cli.command_line(OPTIONS, values, always)
end

return flags
