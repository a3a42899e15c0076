local miner = require "clengine.miner"
local nonces = require "clengine.miner.nonces"
local oracle = require "miner.oracle"
local sha256 = require "clengine.miner.sha256"
local support = require "support"
local text = require "clengine.text"

local JOB = { address = "kexample00", block = "0000001b099b", work = 100000 }

local function with(changes)
  for name, value in pairs(JOB) do
    if changes[name] == nil then changes[name] = value end
  end
  return changes
end

describe("the host's SHA-256", function()
  it("agrees with Perl's at every length up to three blocks", function()
    math.randomseed(5)
    local messages = { "" }
    for i = 2, 190 do
      messages[i] = messages[i - 1] .. string.char(math.random(0, 255))
    end
    for i, hash in ipairs(oracle.hashes(messages)) do
      assert.are.equal(hash, sha256.hex(messages[i]))
    end
  end)
end)

describe("miner.verify", function()
  it("accepts the published blocks", function()
    local path = support.data "krist.tsv"
    if not path then return pending(support.NO_DATA) end
    local rows = 0
    for address, block, nonce, hash, score in
      text.read(path):gmatch "\n(%w+)\t(%x+)\t([^\t]+)\t%x+\t(%x+)\t(%d+)"
    do
      local solves, attempt = miner.verify({ address = address, block = block }, nonce)
      assert.are.same({ true, hash, tonumber(score) }, { solves, attempt.hash, attempt.score })
      rows = rows + 1
    end
    assert.are.equal(6, rows)
  end)

  it("accepts a score that equals the work and no higher, for any nonce that Krist allows", function()
    for _, nonce in ipairs { "x", ("n"):rep(24), ' "-\\%s', "\0\xff\n", ("€"):rep(24) } do
      local score = oracle.score(oracle.hashes({ JOB.address .. JOB.block .. nonce })[1])
      assert.is_true((miner.verify(with { work = score }, nonce)))
      assert.is_false((miner.verify(with { work = score - 1 }, nonce)))
    end
  end)

  it("refuses other nonces", function()
    for _, nonce in ipairs { "", ("n"):rep(25), ("\xff"):rep(25), 7 } do
      support.assert_raises(function()
        miner.verify(JOB, nonce)
      end, "nonce: expected 1 to 24 characters")
    end
  end)
end)

describe("miner.job", function()
  it("takes upper-case hex, a whole hash and a whole float", function()
    local job = miner.job(with { block = "0000001B099B" .. ("F"):rep(52), work = 1e5 })
    assert.are.same(miner.job(JOB), job)
    assert.are.equal("integer", math.type(job.work))
  end)

  for name, case in pairs {
    address = { "k and nine", "", "kexample0", "kexample000", "Kexample00", "kExample00", "aexample00", 5 },
    block = { "12 hex digits, or all 64", "", "0000001b099", "0000001b099b0", "0000001b099g", 123456789012 },
    work = { "0 to 2^48 - 1", -1, 1 << 48, 0.5, 0 / 0, math.huge, "100", false },
    prefix = { "two printable", "", "a", "abc", "é", "a\n", 10 },
    base = { "0 to 2^60 - 1", -1, 1 << 60, 1.5, {}, { 0, -1 } },
    last = { "0 to 2^60 - 1", -1, 1 << 60 },
  } do
    it("says what it expects as the " .. name, function()
      for i = 2, #case do
        local message = support.assert_raises(function()
          miner.job(with { [name] = case[i] })
        end, name .. ": expected", case[1])
        assert.is_nil(message:find "%c")
      end
    end)
  end

  it("names a missing or misspelt field", function()
    support.assert_raises(function()
      miner.job { address = JOB.address }
    end, "block: expected")
    support.assert_raises(function()
      miner.job(with { prefx = "ab" })
    end, "prefx", "prefix")
  end)
end)

describe("prefixes", function()
  it("go through every printable pair once", function()
    local seen = {}
    for places = 0, 95 * 95 - 1 do
      local prefix = nonces.prefix_after("~x", places)
      assert.is_true(prefix:find "^[ -~][ -~]$" and not seen[prefix])
      seen[prefix] = true
    end
    assert.are.same({ "~x", "01" }, { nonces.prefix_after("~x", 0), nonces.prefix_after("00", 1) })
  end)
end)
