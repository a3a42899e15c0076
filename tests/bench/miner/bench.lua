--- The miner's hash rate beside hashcat's SHA-256 benchmark, and its memory over a long run.
local cl = require "clengine"
local errors = require "clengine.errors"
local harness = require "bench.harness"

local MINER = { harness.clengine, harness.root .. "/scripts/miner.lua", "--json" }

--- hashcat's numbers for the kinds of OpenCL device.
local DEVICE_TYPES = { cpu = 1, gpu = 2, accelerator = 3 }

local function our_rate()
  local report = harness.run_json { MINER, "--benchmark", harness.quick and 1 or 2 }
  return report.hashes / report.seconds / 1e6
end

local function hashcat_rate()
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
  harness.versions.hashcat = harness.run({ "hashcat", "--version" }).output:match "[%d.]+"
  harness.compare {
    label = "SHA-256 search",
    unit = "MH/s",
    figures = harness.in_turns { clengine = our_rate, hashcat = hashcat_rate },
    higher_is_better = true,
    target = 1.2,
    aim = 1.5,
  }
end

local function growth()
  local function peak(seconds)
    return harness.run({ MINER, "--benchmark", seconds, "--work", 1 << 30 }).peak_mib
  end
  local seconds = harness.quick and 3 or 8
  peak(0.01) -- compiling the kernel would set the peak
  harness.limit {
    label = ("Growth from 1 s to %d s of easy work"):format(seconds),
    unit = "MiB",
    figure = peak(seconds) - peak(1),
    at_most = 2,
  }
end

harness.main {
  name = "miner",
  title = "The miner",
  method = [[
Our rate is hashes over wall time in `clengine miner --benchmark 2`, launches and reads included. hashcat's is what
`hashcat -b -m 1400` reports for its optimised kernel on the same driver. Neither includes building the kernel.
With AVX-512 both are bound by the vector units: the disassembled loops have about 1,290 and 1,460 vector operations
for 16 hashes, so any lead beyond 1.13 comes from keeping those units busier.

The growth is of peak resident memory, at a work so easy that batches are at their smallest and every fourth has a
solution.]],
  cases = { { name = "rate", run = rate }, { name = "growth", run = growth } },
}
