--- clengine --selftest: runs the checks and the probes on one device, and prints what they found.
local catalogue = require "clengine.selftest.catalogue"
local cl = require "clengine"
local cli = require "clengine.cli"
local processes = require "clengine.selftest.processes"
local selftest_flags = require "clengine.selftest.flags"

local DEVICE_FIELDS = { "name", "type", "version", "platform", "platform_version", "driver_version" }

---@param rate number
---@param unit string
---@return string
local function in_units(rate, unit)
  local power = math.max(0, math.min(math.floor(math.log(rate, 1000)), 4))
  return ("%6.1f %s %s/s"):format(rate / 1000 ^ power, (" kMGT"):sub(power + 1, power + 1), unit)
end

--- A probe that hangs or is refused has found neither its fault nor the lack of it.
---@param checks clengine.selftest.Check[]
---@param outcomes clengine.selftest.Outcome[]
---@return table report
local function classify(checks, outcomes)
  local report = { checks = {}, skipped = {}, driver_faults = {}, failed = 0 }
  for position, check in ipairs(checks) do
    local name, outcome = check.name, outcomes[position]
    local failure = outcome.failure
    local is_undecided = check.advice and failure and not outcome.is_fault
    if outcome.skipped or is_undecided then
      table.insert(
        report.skipped,
        { name = name, reason = outcome.skipped or ("not determined: " .. failure) }
      )
    elseif check.advice then
      local probed = { name = name, present = failure ~= nil, failure = failure, advice = check.advice }
      table.insert(report.driver_faults, probed)
    else
      local rate, unit = outcome.rate, outcome.unit
      table.insert(
        report.checks,
        { name = name, passed = not failure, failure = failure, rate = rate, unit = unit }
      )
      report.failed = report.failed + (failure and 1 or 0)
    end
  end
  return report
end

---@param report table
local function print_table(report)
  local device = report.device
  local function row(name, verdict, details)
    cli.print("%s", (("%-38s %-8s %s"):format(name, verdict, details or ""):gsub(" +$", "")))
  end
  cli.print("clengine %s", report.version)
  cli.print("Device: %s (%s), %s", device.name, device.type, device.version)
  cli.print("Driver: %s %s, %s", device.platform, device.driver_version, device.platform_version)
  if report.checks[1] or report.skipped[1] then cli.print "" end
  for _, check in ipairs(report.checks) do
    row(check.name, check.passed and "ok" or "FAILED", check.failure or in_units(check.rate, check.unit))
  end
  for _, check in ipairs(report.skipped) do
    row(check.name, "skipped", check.reason)
  end
  local passed = #report.checks - report.failed
  if report.checks[1] then
    cli.print("\n%d passed, %d failed, in %.0f s", passed, report.failed, report.seconds)
  end
  if #report.driver_faults > 0 then cli.print "\nDriver faults that could hit your own kernels:" end
  for _, fault in ipairs(report.driver_faults) do
    row(fault.name, fault.present and "PRESENT" or "absent", fault.failure)
    if fault.present then cli.print("    %s", fault.advice) end
  end
end

---@param executable string
---@param words string[] those after --selftest
local function run(executable, words)
  local flags = cli.parse(selftest_flags.parser(), words)
  local chosen, checks = cli.options(selftest_flags.OPTIONS, flags), {}
  for _, check in ipairs(catalogue.all()) do
    if check.name:find(chosen.only or "", 1, true) then checks[#checks + 1] = check end
  end
  if #checks == 0 then cli.usage_error("--only: no check has '%s' in its name", chosen.only) end

  local device, started = cl.select_devices(flags.device)[1], cl.clock()
  cl.vector_width(device) -- a wrong CLENGINE_WIDTH is no fault of the device
  local outcomes = processes.run(executable, device, checks, chosen, cli.progress_bar(#checks, "checks"))
  local report = classify(checks, outcomes)
  report.version, report.seconds, report.device = cl.version, cl.clock() - started, {}
  for _, field in ipairs(DEVICE_FIELDS) do
    report.device[field] = device[field]
  end
  if flags.json then
    cli.print_json(report)
  else
    print_table(report)
  end
  if report.failed > 0 then cli.fail("%d of %d checks failed", report.failed, #report.checks) end
end

---@param executable string
---@param words string[]
return function(executable, words)
  cli.run("clengine", function()
    run(executable, words)
  end)
end
