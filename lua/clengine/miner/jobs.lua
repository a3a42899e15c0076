--- Krist's rules: what a job is, and whether a nonce solves it.
local errors = require "clengine.errors"
local nonces = require "clengine.miner.nonces"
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
local NAMES = { "address", "block", "work", "prefix", "base", "last" }
local DEFAULTS = { work = 100000, prefix = "00", base = 0, last = nonces.LAST_COUNTER }

---@param value any
---@param pattern string
---@return string?
local function matching(value, pattern)
  return type(value) == "string" and value:match(pattern) or nil
end

---@param value any
---@param highest integer
---@return integer?
local function whole(value, highest)
  local integer = type(value) == "number" and math.tointeger(value)
  return integer and integer >= 0 and integer <= highest and integer or nil
end

---@param value any
---@return integer?
local function counter(value)
  return whole(value, nonces.LAST_COUNTER)
end

--- For each field, what is expected, and a function that gives its normal form or nil.
---@type table<string, { [1]: string, [2]: fun(value: any): any }>
local FIELDS = {
  address = {
    "k and nine lower-case letters or digits",
    function(value)
      return matching(value, "^k" .. ("[a-z0-9]"):rep(9) .. "$")
    end,
  },
  block = {
    "the last block's hash: its first 12 hex digits, or all 64",
    function(value)
      local digits = matching(value, "^%x+$") or ""
      return (#digits == 12 or #digits == 64) and digits:sub(1, 12):lower() or nil
    end,
  },
  work = {
    "a whole number from 0 to 2^48 - 1",
    function(value)
      return whole(value, SCORES - 1)
    end,
  },
  prefix = {
    "two printable ASCII characters",
    function(value)
      return matching(value, "^[ -~][ -~]$")
    end,
  },
  base = {
    "a whole number from 0 to 2^60 - 1, or one for each device",
    function(value)
      if type(value) ~= "table" then return counter(value) end
      local bases = {}
      for i, base in ipairs(value) do
        -- A device that has tried every counter reports the one past the last.
        bases[i] = whole(base, nonces.LAST_COUNTER + 1)
        if not bases[i] then return nil end
      end
      return bases[1] and bases
    end,
  },
  last = { "a whole number from 0 to 2^60 - 1", counter },
}

--- A checked job with every field in its normal form. Those not given come from `previous`, or are the defaults.
---@param given clengine.miner.Job
---@param previous clengine.miner.Job?
---@return clengine.miner.Job
function jobs.check(given, previous)
  errors.expect(type(given) == "table", "job", "a table with address, block and work", given)
  errors.check_options("job", given, NAMES)
  local job = {}
  for _, name in ipairs(NAMES) do
    local expected, normalise = FIELDS[name][1], FIELDS[name][2]
    local value = given[name]
    if value == nil then value = (previous or DEFAULTS)[name] end
    job[name] = normalise(value)
    errors.expect(job[name], name, expected, value)
  end
  return job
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
