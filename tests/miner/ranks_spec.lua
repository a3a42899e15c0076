local json = require "dkjson"
local mpi = require "support.mpi"
local oracle = require "miner.oracle"
local support = require "support"

local ADDRESS, BLOCK = "kexample00", "0000001b099b"
local LAST = (1 << 60) - 1

local function run(count, words, options)
  return mpi.clengine(
    count,
    { "miner", "--address", ADDRESS, "--block", BLOCK, table.unpack(words) },
    options
  )
end

local function report_of(count, words, status, options)
  local result = run(count, { "--json", table.unpack(words) }, options)
  assert.are.equal(status, result.status, result.errors)
  assert.is_truthy(result.output:find "^{[^\n]*}\n$", result.output)
  local report, total = json.decode(result.output), 0
  assert.are.equal(count, #report.shares)
  for _, share in ipairs(report.shares) do
    assert.is_true(share > 0)
    total = total + share
  end
  assert.are.equal(report.hashes, total)
  return report, result
end

describe("the miner under mpirun", function()
  if not mpi.available then return pending(mpi.MISSING) end

  it("mines one chain, which rank 0 reports", function()
    local report, block = report_of(2, { "--work", 1 << 28, "--blocks", 3 }, 0), BLOCK
    assert.are.equal(3, #report.blocks)
    for _, found in ipairs(report.blocks) do
      oracle.assert_solves(found, ADDRESS, block, 1 << 28)
      block = found.hash:sub(1, 12)
    end
  end)

  it(
    "numbers prefixes and bases over the devices of all ranks, and outlasts a rank with no counters",
    function()
      if not support.is_pocl() then return pending(support.ONE_DEVICE) end
      -- Each rank has two devices, and only the last has more than one counter.
      local words = { "--work", 1 << 39, "--device", "*", "--base", ("%d,%d,%d,7"):format(LAST, LAST, LAST) }
      local report = report_of(2, words, 0, { env = { POCL_DEVICES = "basic basic basic basic" } })
      local job = { address = ADDRESS, block = BLOCK, work = 1 << 39, prefix = "03", base = 7, last = 4999 }
      assert.are.same({ oracle.solutions(job)[1].nonce, 2 }, { report.nonce, report.shares[1] })
    end
  )

  it("stops the other ranks at the first solution", function()
    -- Rank 1 has the prefix 00 and starts on a known solution. Rank 0 would need about 2e9 hashes to find its own.
    local words = { "--work", 129039, "--prefix", "~~", "--base", "0," .. 1662597370 }
    local report = report_of(2, words, 0)
    assert.are.equal(oracle.nonce("00", 1662597370), report.nonce)
    assert.is_true(report.seconds < 5)
  end)

  it("gives each rank's base once, after a time limit", function()
    local report, result = report_of(3, { "--work", 0, "--time-limit", 0.3 }, 1)
    support.assert_refused(result, 1, "out of time", "--prefix 00 --base " .. report.resume.base)
    for rank, base in ipairs { assert(report.resume.base:match "^(%d+),(%d+),(%d+)$") } do
      assert.is_true(tonumber(base) > 0 and tonumber(base) <= report.shares[rank])
    end
  end)

  it("adds the ranks' hashes in a benchmark", function()
    assert.is_true(report_of(2, { "--benchmark", 0.2 }, 0).seconds >= 0.2)
  end)

  it("says once that the counters ran out, or that a flag is wrong", function()
    support.assert_refused(run(2, { "--work", 0, "--base", LAST - 9 }), 1, "no counter is left")
    support.assert_refused(run(2, { "--base", "1,2,3" }), 2, "one for each device (2), got 3")
  end)
end)
