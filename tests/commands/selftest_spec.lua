local cl = require "clengine"
local json = require "dkjson"
local support = require "support"

local function selftest(env, ...)
  local result = support.clengine({ "--selftest", "--json", ... }, { env = env, timeout = 500 })
  return assert(json.decode(result.output), result.errors), result
end

local function failures(report)
  local found = {}
  for _, check in ipairs(report.checks) do
    assert.are.equal(check.passed, check.failure == nil)
    found[check.name] = check.failure
  end
  return found
end

local library
local function faulty(fault)
  library = library or support.compile "faulty_driver"
  return { LD_PRELOAD = library, FAULT = fault }
end

describe("clengine --selftest", function()
  it("passes, and builds every shipped kernel file", function()
    local programs = support.folder()
    local env = support.acting_driver ""
    env.SHIM_PROGRAMS = programs
    local report, result = selftest(env, "--time-limit", "400")
    assert.are.same({ {}, 0, "" }, { failures(report), result.status, result.errors })
    assert.are.equal(cl.select_devices()[1].name, report.device.name)
    for _, check in ipairs(report.checks) do
      assert.is_true(check.rate > 0, check.name)
    end

    -- A GPU's sparse table has a file of its own.
    env.CLENGINE_WIDTH = 1
    assert.are.same({}, failures(selftest(env, "--only", "knapsack: sparse")))

    local is_gpu = report.device.type ~= "cpu"
    local excused, missing = { ["knapsack/states.cl"] = is_gpu, ["miner/probe.cl"] = is_gpu }, {}
    for _, check in ipairs(report.skipped) do
      if check.name == "miner: SHA instructions" then excused["miner/instructions.cl"] = true end
    end
    local built = support.run({ "grep", "-rh", "^#line", programs }).output
    local shipped =
      support.run({ "find", support.root .. "/kernels", "-name", "*.cl", "-printf", "%P\n" }).output
    support.assert_contains(shipped, "raycast/phantom.cl")
    for path in shipped:gmatch "[^\n]+" do
      if not (excused[path] or built:find(path .. '"', 1, true)) then missing[#missing + 1] = path end
    end
    assert.are.same({}, missing)
  end)

  it("fails every check on a device that does no work", function()
    local report, result =
      selftest(faulty "idle", table.unpack(support.full and {} or { "--only", "algorithms" }))
    support.assert_refused(result, 1, ("%d of %d checks failed"):format(#report.checks, #report.checks))
    for name, failure in pairs(failures(report)) do
      -- The knapsack launches until its search ends.
      if not name:find "^knapsack" then
        assert.is_nil(failure:find "^crashed" or failure:find "^hung", name)
      end
    end
    support.assert_contains(failures(report)["algorithms: scan"], "first difference at [1]")
  end)

  for fault, failure in pairs { crash = "crashed with signal 6: the driver's last words", late = "hung" } do
    it(("reports a check that %s, and goes on"):format(failure:match "%a+"), function()
      local report, result =
        selftest(faulty(fault .. ":between_pixels"), "--only", "engine", "--jobs", "1", "--time-limit", "400")
      assert.are.same({ 1, 3 }, { result.status, #report.checks })
      assert.are.same({ ["engine: images"] = failure }, failures(report))
    end)
  end

  it("names a driver's fault and the way around, and still succeeds", function()
    local result = support.clengine({ "--selftest", "--only", "struct" }, { env = faulty "crash:probe" })
    assert.are.equal(0, result.status)
    support.assert_contains(result.output, "PRESENT", "update the fields in place")
  end)

  it("does not take a probe's hang for its fault", function()
    local report = selftest(faulty "hang:probe", "--only", "struct assignment", "--time-limit", "3")
    assert.are.same({ {}, "not determined: hung" }, { report.driver_faults, report.skipped[1].reason })
  end)

  it("ends its workers when it is told to end", function()
    local script = [[
      "$0" --selftest --only images --time-limit 86400 &
      until [ -e hung ]; do sleep 0.05; done
      kill $!; wait $!]]
    local result = support.run(
      { "sh", "-c", script, support.executable },
      { env = faulty "hang:between_pixels" }
    )
    assert.are.same({ 143, "clengine: interrupted\n" }, { result.status, result.errors })
  end)

  it("gives advice that works on this driver", function()
    for _, probe in ipairs(require "clengine.selftest.probes") do
      local context <close> = cl.context()
      assert.is_nil(probe.run(context, nil, true))
    end
  end)

  it("prints the device, the driver, rates, and what a device cannot run", function()
    local device = cl.select_devices()[1]
    local result = support.clengine(
      { "--selftest", "--only", "engine" },
      { env = support.acting_driver "gpu" }
    )
    assert.are.equal(0, result.status, result.output)
    support.assert_contains(result.output, device.name, device.driver_version, "2 passed, 0 failed")
    assert.matches("engine: transfers +ok +[%d.]+ . bytes/s\n", result.output)
    assert.matches("engine: images +skipped +the device has no images\n", result.output)
  end)

  it("passes on a driver that does not describe kernels' parameters", function()
    local report, result = selftest(support.acting_driver "no-arg-info", "--time-limit", "400")
    assert.are.same({ {}, 0 }, { failures(report), result.status })
  end)

  it("refuses an unknown device or check", function()
    support.assert_refused(support.clengine { "--selftest", "--device", "abacus" }, 1, "no device matches")
    support.assert_refused(support.clengine { "--selftest", "--only", "abacus" }, 2, "no check has 'abacus'")
    support.assert_refused(support.clengine { "--check", "--selftest" }, 2, "leave out --check")
    support.assert_refused(
      support.run { "env", "PATH=/nowhere", support.executable, "--selftest" },
      1,
      "and timeout"
    )
  end)
end)
