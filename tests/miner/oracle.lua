-- What the miner's specs compare with: Perl's SHA-256, and the spelling of nonces as docs/miner.md gives it.
local assert = require "luassert"
local support = require "support"

local oracle = {}

local DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._"

function oracle.hex(bytes)
  return (bytes:gsub(".", function(character)
    return ("%02x"):format(character:byte())
  end))
end

function oracle.hashes(messages)
  local lines, hashes = {}, {}
  for i, message in ipairs(messages) do
    lines[i] = oracle.hex(message) .. "\n"
  end
  local perl = { "perl", "-MDigest::SHA=sha256_hex", "-nle", 'print sha256_hex pack "H*", $_' }
  for hash in support.run(perl, { input = table.concat(lines) }).output:gmatch "%x+" do
    hashes[#hashes + 1] = hash
  end
  assert.are.equal(#messages, #hashes)
  return hashes
end

function oracle.score(hash)
  return tonumber(hash:sub(1, 12), 16)
end

function oracle.nonce(prefix, counter)
  for shift = 54, 0, -6 do
    prefix = prefix
      .. (shift == 0 and "-----------" or "")
      .. string.char(DIGITS:byte((counter >> shift & 63) + 1))
  end
  return prefix
end

-- Every solution from job.base to job.last, in order.
function oracle.solutions(job)
  local base, nonces, messages, solutions = job.base or 0, {}, {}, {}
  for i = 1, job.last - base + 1 do
    nonces[i] = oracle.nonce(job.prefix or "00", base + i - 1)
    messages[i] = job.address .. job.block .. nonces[i]
  end
  for i, hash in ipairs(oracle.hashes(messages)) do
    local score = oracle.score(hash)
    if score <= job.work then
      solutions[#solutions + 1] = { nonce = nonces[i], hash = hash, score = score, counter = base + i - 1 }
    end
  end
  return solutions
end

-- Asserts that a report's nonce, hash and score solve a block.
function oracle.assert_solves(report, address, block, work)
  local hash = oracle.hashes({ address .. block .. report.nonce })[1]
  assert.are.same({ hash, oracle.score(hash) }, { report.hash, report.score })
  assert.is_true(report.score <= work)
end

return oracle
