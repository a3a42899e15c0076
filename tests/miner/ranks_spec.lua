local json = require "dkjson"
local mpi = require "support.mpi"
local oracle = require "miner.oracle"
local support = require "support"

local ADDRESS, BLOCK = "kexample00", "0000001b099b"
local LAST = (1 << 60) - 1
local CLOCK = ("dofile %q"):format(support.root .. "/tests/miner/clock.lua")

local function run(count, words, options)
  return mpi.clengine(
    count,
    { "-e", CLOCK, "miner", "--address", ADDRESS, "--block", BLOCK, table.unpack(words) },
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

local function assert_each_advanced(report)
  local bases = json.decode("[" .. report.resume.base .. "]")
  assert.are.equal(#report.shares, #bases)
  for rank, base in ipairs(bases) do
    assert.is_true(base > 0 and base <= report.shares[rank])
  end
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
    -- Rank 1 has the prefix 00 and starts on a known solution. If rank 0 went on, its own would be reported.
    local words = { "--work", 129039, "--prefix", "~~", "--base", "0," .. 1662597370 }
    local report = report_of(2, words, 0)
    assert.are.equal(oracle.nonce("00", 1662597370), report.nonce)
  end)

  it("gives each rank's base once, after a time limit", function()
    local report, result = report_of(3, { "--work", 0, "--time-limit", 0.3 }, 1)
    support.assert_refused(result, 1, "out of time", "--prefix 00 --base " .. report.resume.base)
    assert_each_advanced(report)
  end)

  describe("gives every rank's base", function()
    -- Runs `signal`, a shell command, once the rank is searching.
    local function interrupted(rank, signal)
      local source = [[
        local Search = require "clengine.miner.search"
        local run = Search.run
        function Search.run(...)
          Search.run = run
          if require("clengine.ranks").rank == %d then io.popen(%q):close() end
          return run(...)
        end]]
      local script = support.root .. "/scripts/miner.lua"
      local words = { "-e", CLOCK, "-e", source:format(rank, signal), script, "--work", 0, "--json" }
      local result = mpi.clengine(2, words, { flags = "--oversubscribe" })
      local report = assert(json.decode(result.output), result.errors)
      assert_each_advanced(report)
      assert.is_truthy(result.errors:find "^miner: interrupted; resume with [^\n]*\n$", result.errors)
      return result.status
    end

    it("after Ctrl-C on mpirun", function()
      if mpi.library == "Open MPI 5" then
        return pending "Open MPI 5 discards what ranks write after Ctrl-C"
      end
      -- mpirun is the ancestor that runs under the time limit; MPICH has a proxy in between.
      local signal = [[
        id=$PPID
        while parent=$(cut -d' ' -f4 /proc/$id/stat); [ "$(cat /proc/$parent/comm)" != timeout ]; do id=$parent; done
        kill -INT $id]]
      assert.are_not.equal(0, interrupted(0, signal))
    end)

    it("after Ctrl-C on one rank", function()
      assert.are.equal(130, interrupted(1, "kill -INT $PPID"))
    end)
  end)

  it("adds the ranks' hashes in a benchmark", function()
    assert.is_true(report_of(2, { "--benchmark", 0.2 }, 0).seconds >= 0.2)
  end)

  it("says once that the counters ran out, or that a flag is wrong", function()
    support.assert_refused(run(2, { "--work", 0, "--base", LAST - 9 }), 1, "no counter is left")
    support.assert_refused(run(2, { "--base", "1,2,3" }), 2, "one for each device (2), got 3")
  end)
end)
