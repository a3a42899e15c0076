--- The miner's hash rate beside hashcat's SHA-256 benchmark, and its growth over a long run.
local cl = require "clengine"
local errors = require "clengine.errors"
local growth = require "bench.growth"
local harness = require "bench.harness"

local MINER = { harness.clengine, harness.root .. "/scripts/miner.lua", "--json" }

--- hashcat's numbers for the kinds of OpenCL device.
local DEVICE_TYPES = { cpu = 1, gpu = 2, accelerator = 3 }

local function our_rate()
  local report = harness.run_json { MINER, "--benchmark", harness.quick and 1 or 2 }
  return report.hashes / report.seconds / 1e6
end

local function hashcat_rate()
  harness.versions.hashcat = harness.run({ "hashcat", "--version" }).output:match "[%d.]+"
  local output = harness.run({
    { "hashcat", "-b", "-m", 1400, "-D", DEVICE_TYPES[cl.select_devices()[1].type], "--force" },
    { "--backend-ignore-cuda", "--backend-ignore-hip", "--machine-readable", "--quiet" },
  }).output
  local rates = {}
  for rate in output:gmatch "%d+:1400:[^\n]*:(%d+)\n" do
    rates[#rates + 1] = tonumber(rate) / 1e6
  end
  if #rates ~= 1 then errors.raise("expected hashcat's rate on one device, got:\n%s", output) end
  return rates[1]
end

local function rate()
  harness.compare {
    label = "SHA-256 search",
    unit = "MH/s",
    figures = harness.in_turns { clengine = our_rate, hashcat = hashcat_rate },
    higher_is_better = true,
    target = 1.2,
    aim = 1.5,
  }
end

local function scale()
  growth.measure("%s ms of easy work", 500, function(milliseconds)
    return { MINER, "--benchmark", milliseconds / 1000, "--work", 1 << 30 }
  end, { time = 10, memory = 1.03 })
  growth.measure("A chain of %s blocks", 200, function(blocks)
    return { MINER, "--blocks", blocks, "--work", 1 << 34 }
  end, { time = 12, memory = 1.1 })
end

harness.main {
  name = "miner",
  cases = { { name = "rate", run = rate }, { name = "scale", run = scale } },
}
