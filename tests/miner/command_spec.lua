local fixture = require "engine.fixture"
local json = require "dkjson"
local oracle = require "miner.oracle"
local support = require "support"

local SCRIPT = support.root .. "/scripts/miner.lua"
local CLOCK = ("dofile %q"):format(support.root .. "/tests/miner/clock.lua")
local ADDRESS, BLOCK, EASY = "kexample00", "0000001b099b", 1 << 39
local TWO_DEVICES = { env = { POCL_DEVICES = "pthread basic" } }

local function run(words, options)
  return support.clengine(
    { "-e", CLOCK, SCRIPT, "--address", ADDRESS, "--block", BLOCK, table.unpack(words) },
    options
  )
end

local function report_of(words, options, status)
  local result = run({ "--json", table.unpack(words) }, options)
  assert.are.equal(status or 0, result.status, result.errors)
  assert.is_truthy(result.output:find "^{[^\n]*}\n$", result.output)
  return json.decode(result.output), result
end

local function first_solution(fields)
  fields.address, fields.block, fields.work = ADDRESS, fields.block or BLOCK, EASY
  fields.last = (fields.base or 0) + 4999
  return oracle.solutions(fields)[1]
end

describe("clengine miner", function()
  it("mines a chain of five with no arguments", function()
    local result, block, count = support.clengine { "miner" }, "000000000000", 0
    assert.are.same({ 0, "" }, { result.status, result.errors })
    for nonce, score, hash in result.output:gmatch "Block %d: nonce (%S+), score (%d+), hash (%x+)\n" do
      oracle.assert_solves({ nonce = nonce, score = tonumber(score), hash = hash }, ADDRESS, block, 10000000)
      block, count = hash:sub(1, 12), count + 1
    end
    assert.are.equal(5, count)
    support.assert_contains(result.output, "H/s")
  end)

  it("starts a chain at the base and prefix, and later blocks at 0", function()
    local base = (1 << 59) + 1
    local report = report_of { "--work", EASY, "--blocks", 2, "--prefix", "-'", "--base", base }
    local first = first_solution { prefix = "-'", base = base }
    local second = first_solution { prefix = "-'", block = first.hash:sub(1, 12) }
    assert.are.same({ first.nonce, second.nonce }, { report.blocks[1].nonce, report.blocks[2].nonce })
    assert.are.same({ second.nonce, second.hash, second.score }, { report.nonce, report.hash, report.score })
    assert.is_true(report.solved and report.hashes > second.counter and report.seconds > 0)
  end)

  it("takes a whole hash in upper case", function()
    local report = report_of { "--work", EASY, "--block", BLOCK:upper() .. ("A"):rep(52) }
    assert.are.equal(first_solution({}).nonce, report.nonce)
  end)

  it("finds the same nonce on a GPU that does not describe parameters", function()
    local base = (1 << 32) - 77
    local report, result = report_of(
      { "--work", EASY, "--base", base },
      { env = support.acting_driver "gpu no-arg-info" }
    )
    assert.are.same({ first_solution({ base = base }).nonce, "" }, { report.nonce, result.errors })
  end)

  it("mines on two devices, each under its own prefix, until the first solution", function()
    if not support.is_pocl() then return pending(support.ONE_DEVICE) end
    -- The first device has one counter left, so the solution is the second's.
    local bases = (1 << 60) - 1 .. ",0"
    local report = report_of({ "--work", EASY, "--device", "*", "--base", bases }, TWO_DEVICES)
    assert.are.same(
      { 2, 1, first_solution({ prefix = "01" }).nonce },
      { #report.devices, #report.blocks, report.nonce }
    )

    report = report_of({ "--work", 0, "--device", "*", "--time-limit", 0.2 }, TWO_DEVICES, 1)
    local first, second = report.resume.base:match "^([1-9]%d*),([1-9]%d*)$"
    assert.are.equal(report.hashes, first + second)
  end)

  it("says how to resume after a time limit, in words that a shell can take", function()
    local report, result =
      report_of({ "--work", 0, "--blocks", 3, "--prefix", "'$", "--base", 9, "--time-limit", 0.1 }, nil, 1)
    support.assert_refused(result, 1, "out of time; resume with")
    assert.is_nil(report.nonce)
    assert.are.same(
      { block = BLOCK, prefix = "'$", base = tostring(9 + report.hashes), blocks = 3 },
      report.resume
    )

    local line = '"$0" "$1" --json --time-limit 0.05 ' .. result.errors:match "resume with (.*)"
    local later = json.decode(support.run({ "sh", "-c", line, support.executable, SCRIPT }).output)
    report.resume.base = tostring(9 + report.hashes + later.hashes)
    assert.are.same(report.resume, later.resume)
  end)

  it("answers Ctrl-C with the base to resume from", function()
    local ready_once_running = [[
      local Search = require "clengine.miner.search"
      local progress = Search.progress
      function Search:progress()
        local current = progress(self)
        if current.bases[1] > 0 then Search.progress = progress; ]] .. fixture.READY .. "end return current end"
    local result =
      fixture.interrupt { support.executable, "-e", ready_once_running, SCRIPT, "--work", 0, "--json" }
    local report = json.decode(result.output)
    assert.are.same({ 130, false }, { result.status, report.solved })
    support.assert_contains(
      result.output,
      "interrupted; resume with",
      "--base " .. report.resume.base .. "\n"
    )
    assert.is_true(tonumber(report.resume.base) > 0 and tonumber(report.resume.base) <= report.hashes)
  end)

  it("shows the total, the rate and the expected time on a terminal", function()
    local line = ("%s -e %s miner --work 0"):format(
      support.quote(support.executable),
      support.quote [[
      local cli = require "clengine.cli"
      local progress = cli.progress
      function cli.progress(format, block, blocks, summary, expected)
        progress(format, block, blocks, summary, expected)
        if expected ~= "?" then os.exit(0) end
      end]]
    )
    local output = support.run({ "script", "-qc", line, "/dev/null" }).output
    assert.is_truthy(
      output:find "\rblock 1 of 1: [%d.]+ %a?H in [%d.]+ s, [%d.]+ %a?H/s, [%d.]+ %a+ expected",
      output
    )
  end)

  it("says when the counters run out", function()
    support.assert_refused(run { "--work", 0, "--base", (1 << 60) - 9 }, 1, "no counter is left", "--prefix")
    assert.is_nil(report_of({ "--work", 0, "--base", (1 << 60) - 9 }, nil, 1).resume)
  end)

  it("searches for as long as --benchmark says, past any solution", function()
    local report = report_of { "--benchmark", 0.2, "--work", EASY }
    assert.is_true(report.seconds >= 0.2 and report.hashes > 0)
  end)

  it("verifies any nonce, with no driver", function()
    local no_driver = { env = { OCL_ICD_VENDORS = support.folder() } }
    for _, nonce in ipairs { "-x", "--json", "--", '"a b\\', "=", "%s", ("é"):rep(24), "\0\xff" } do
      local hash = oracle.hashes({ ADDRESS .. BLOCK .. nonce })[1]
      local score = oracle.score(hash)
      local given = nonce:find "\0" and { "--verify-hex", oracle.hex(nonce) } or { "--verify", nonce }
      local report = report_of({ given[1], given[2], "--work", score }, no_driver)
      assert.are.same({ valid = true, hash = hash, score = score, work = score }, report)
      local result = run({ given[1], given[2], "--work", score - 1 }, no_driver)
      assert.are.equal(1, result.status)
      support.assert_contains(result.output, "Invalid", hash)
    end
    support.assert_refused(run { "--verify", ("x"):rep(25) }, 1, "1 to 24 characters")
  end)

  it("refuses bad usage in one line that says what is expected", function()
    for _, case in ipairs {
      { "k and nine", "--address", "kexample00\r\n" },
      { "12 hex digits", "--block", "xyz" },
      { "two printable", "--prefix", "abc" },
      { "2^48 - 1", "--work", 1 << 48 },
      { "2^48 - 1", "--work", -1 },
      { "2^48 - 1", "--work", "100,000" },
      { "2^60 - 1", "--base", "1,000" },
      { "2^60 - 1", "--base", "99999999999999999999" },
      { "one for each device (1), got 2", "--device", 1, "--base", "1,2" },
      { "a whole number from 1", "--blocks", 0 },
      { "seconds above 0", "--time-limit", "soon" },
      { "seconds above 0", "--benchmark", 0 },
      { "two hex digits", "--verify-hex", "abc" },
      { "together", "--verify", "x", "--prefix", "ab" },
      { "together", "--verify-hex", "00", "--base", 1 },
      { [[\x0d" (65 bytes)]], "--block", ("a"):rep(64) .. "\r" },
      { [[got '1\x0a2']], "--time-limit", "1\n2" },
      { "together", "--benchmark", 1, "--blocks", 2 },
    } do
      support.assert_refused(run { table.unpack(case, 2) }, 2, case[1])
    end
    support.assert_refused(support.clengine { SCRIPT, "--verify", "x" }, 2, "--address and --block")
  end)
end)
