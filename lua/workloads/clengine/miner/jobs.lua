--- Krist's rules: what a job is, and whether a nonce solves it.
local errors = require "clengine.errors"
local nonces = require "clengine.miner.nonces"
local options = require "clengine.options"
local sha256 = require "clengine.miner.sha256"

local jobs = {}

---@class clengine.miner.Job
---@field address string? who is paid: k and nine lower-case letters or digits
---@field block string? the last block's hash, or its first 12 hex digits
---@field work integer? the highest score that solves the block
---@field prefix string? the nonce's first two characters on the first device; each further device takes the next pair
---@field base (integer|integer[])? the first counter to try, for all devices or for each
---@field last integer? the last counter to try

---@class clengine.miner.Solution
---@field address string
---@field block string the one that it follows
---@field work integer
---@field nonce string
---@field hash string
---@field score integer
---@field counter integer? the nonce's, if it was mined
---@field device integer? the position of the context that found it

---@class clengine.miner.Progress
---@field hashes integer computed in all runs so far
---@field seconds number spent in them
---@field rate number hashes a second
---@field expected_seconds number? the mean time to a solution at that rate, once there is one
---@field bases integer[] for each device, the counter to resume from

local SCORES = 1 << 48
local MAX_NONCE_LENGTH = 24
local WORK = options.like(options.integer(0, SCORES - 1), { expected = "a whole number from 0 to 2^48 - 1" })
local COUNTER =
  options.like(options.integer(0, nonces.LAST_COUNTER), { expected = "a whole number from 0 to 2^60 - 1" })
-- A device that has tried every counter reports the one past the last.
local BASES = options.either(COUNTER, options.list(options.integer(0, nonces.LAST_COUNTER + 1)))
BASES.expected, BASES.form = COUNTER.expected .. ", or one for each device", "N[,N...]"

local ADDRESS = options.kind("k and nine lower-case letters or digits", function(value)
  return type(value) == "string" and #value == 10 and value:match "^k[a-z0-9]*$" or nil
end)

local PREFIX = options.kind("two printable ASCII characters", function(value)
  return type(value) == "string" and value:match "^[ -~][ -~]$" or nil
end)

local BLOCK_HASH = options.kind("the last block's hash: its first 12 hex digits, or all 64", function(value)
  local is_hash = type(value) == "string" and (#value == 12 or #value == 64) and not value:find "%X"
  return is_hash and value:sub(1, 12):lower() or nil
end)

--- A leading zero tells of thousands, as in 1,000, and past 2^53 only plain digits are exact.
---@param word string
---@return integer|integer[]|string bases or else the word, for the check to refuse
local function read_bases(word)
  local list = {}
  for cell in (word .. ","):gmatch "([^,]*)," do
    local base = (cell == "0" or cell:find "^[1-9]%d*$") and math.tointeger(tonumber(cell))
    if not base then return word end
    list[#list + 1] = base
  end
  return #list == 1 and list[1] or list
end

jobs.FIELDS = options.declare {
  { "address", ADDRESS, required = true },
  { "block", BLOCK_HASH, required = true },
  { "work", WORK, default = 100000, help = "The highest score that solves the block, below 2^48." },
  { "prefix", PREFIX, default = "00", form = "XY", help = "The nonce's first two characters." },
  { "base", BASES, default = 0, read = read_bases, help = "The first counter, or one for each device." },
  { "last", COUNTER, default = nonces.LAST_COUNTER },
}

--- A checked job with every field in its normal form. Those not given come from `previous`, or are the defaults.
---@param given clengine.miner.Job
---@param previous clengine.miner.Job?
---@return clengine.miner.Job
function jobs.check(given, previous)
  errors.expect(type(given) == "table", "job", "a table with address, block and work", given)
  for name, field in pairs(jobs.FIELDS.by_name) do
    -- False would stand for the default, and a slip would then mine at another difficulty.
    if given[name] == false then errors.refuse("job", name, "expected %s, got false", field[2].expected) end
  end
  return jobs.FIELDS:check("job", given, previous)
end

--- How many hashes a solution takes on average.
---@param work integer
---@return number
function jobs.expected_hashes(work)
  return SCORES / (work + 1)
end

---@param job clengine.miner.Job
---@param hashes integer
---@param seconds number
---@param bases integer[]
---@return clengine.miner.Progress
function jobs.progress(job, hashes, seconds, bases)
  local rate = hashes > 0 and hashes / seconds or 0
  local expected = rate > 0 and jobs.expected_hashes(job.work) / rate or nil
  return { hashes = hashes, seconds = seconds, rate = rate, expected_seconds = expected, bases = bases }
end

--- Hashes a nonce for a job that has been checked.
---@param job clengine.miner.Job
---@param nonce string
---@return clengine.miner.Solution
function jobs.attempt(job, nonce)
  local hash = sha256.hex(job.address .. job.block .. nonce)
  local score = tonumber(hash:sub(1, 12), 16)
  return {
    address = job.address,
    block = job.block,
    work = job.work,
    nonce = nonce,
    hash = hash,
    score = score,
  }
end

--- Whether a nonce solves a job. It needs no device.
---@param job clengine.miner.Job
---@param nonce string any 1 to 24 characters, or bytes if they are not UTF-8
---@return boolean solves
---@return clengine.miner.Solution attempt with its hash and score
function jobs.verify(job, nonce)
  job = jobs.check(job)
  local length = type(nonce) == "string" and (utf8.len(nonce) or #nonce) or 0
  errors.expect(length >= 1 and length <= MAX_NONCE_LENGTH, "nonce", "1 to 24 characters", nonce)
  local attempt = jobs.attempt(job, nonce)
  return attempt.score <= job.work, attempt
end

return jobs
