local json = require "dkjson"
local knapsack = require "clengine.knapsack"
local mpi = require "support.mpi"
local support = require "support"

local SMALL = "4 11\n6 2\n10 4\n12 6\n13 7\n"

local function run(words, options)
  return support.clengine({ "knapsack", table.unpack(words) }, options)
end

local function decoded(result)
  assert.are.same({ 0, "" }, { result.status, result.errors })
  local object, after = json.decode(result.output)
  assert.are.equal(#result.output, after)
  return object
end

local function file_of(problem)
  local lines = { #problem.weights .. " " .. problem.capacity }
  for i, weight in ipairs(problem.weights) do
    lines[i + 1] = problem.profits[i] .. " " .. weight
  end
  return support.write(support.folder() .. "/instance", table.concat(lines, "\n"))
end

describe("knapsack.lua with files", function()
  it("prints a result for each, standard input included", function()
    local path = support.write(support.folder() .. "/empty", "0 5\n")
    local result = run({ "-", path, "--json" }, { input = SMALL })
    local first = decoded(result).results[1]
    assert.are.same({ 23, 11, { 2, 4 } }, { first.value, first.weight, first.items })
    assert.is_true(first.seconds > 0)
    support.assert_contains(result.output, '"items":[]')
    support.assert_contains(run({ "-" }, { input = SMALL }).output, "value 23, weight 11 of 11", "items 2 4")
  end)

  it("names a spreadsheet's items, and keeps every digit in JSON", function()
    local options = { input = 'name,value,weight\n"100% ""wool""",1234567890123456.78,1.5\nrope,1,1\n' }
    support.assert_contains(run({ "-", "--capacity", "2" }, options).output, '1  100% "wool"')
    local result = run({ "-", "--capacity", "2", "--json" }, options)
    assert.are.same({ '100% "wool"' }, decoded(result).results[1].names)
    support.assert_contains(result.output, '"value":1234567890123456.78,', '"weight":1.5')
  end)

  it("rounds to --decimals", function()
    local result = run({ "-", "--decimals", "1" }, { input = "1 1\n0.66666666666666666666 0.96\n" })
    support.assert_contains(result.output, "value 0.7, weight 1 of 1")
  end)

  describe("with an instance that is too hard", function()
    local problem = { profits = {}, weights = {}, capacity = 1 << 58 }
    math.randomseed(1)
    for i = 1, 80 do
      problem.weights[i] = math.random(1 << 54)
      problem.profits[i] = problem.weights[i]
    end

    local function assert_unproven(found)
      assert.are.same(
        { false, true },
        { found.optimal, found.value < found.bound and found.bound <= 1 << 58 }
      )
      assert.is_true(#found.items > 0 and found.gap < 1e-3)
    end

    it("has an error and the best items when memory runs out, and solves the others", function()
      local result = run({ file_of(problem), "-", "--memory", "1", "--json" }, { input = SMALL })
      support.assert_refused(result, 1, "instance: too large", "GiB", "--memory", "--time-limit")
      local hard, small = table.unpack(json.decode(result.output).results)
      assert.are.same({ nil, 23, true, 23 }, { hard.value, small.value, small.optimal, small.bound })
      assert_unproven(hard.best)
    end)

    it("succeeds with the best items at a time limit", function()
      assert_unproven(decoded(run { file_of(problem), "--time-limit", "0.1", "--json" }).results[1])
      support.assert_contains(
        run({ file_of(problem), "--time-limit", "0" }).output,
        "not proven optimal: at most"
      )
    end)

    it("says when memory and not the time limit ended it, and has a gap above 0 past 2^53", function()
      local result = run { file_of(problem), "--time-limit", "100", "--memory", "1", "--json" }
      support.assert_refused(result, 0, "--memory")
      local input = "4 8\n1152921504606846976 0\n7 5\n5 4\n5 4\n"
      local found =
        decoded(run({ "-", "--method", "dense", "--time-limit", "0", "--json" }, { input = input }))
      assert.is_true(found.results[1].gap > 0)
    end)

    for signal, status in pairs { INT = 130, TERM = 143 } do
      it("gives the best items after SIG" .. signal, function()
        local hook = ([[
          local knapsack = require "clengine.knapsack"
          local new, own = knapsack.new, io.open("/proc/self/stat"):read "n"
          function knapsack.new(context, options)
            function options.on_bounds()
              if own then io.popen(("kill -%s %%d"):format(own)):close() end
              own = nil
            end
            return new(context, options)
          end]]):format(signal)
        local result = support.clengine(
          { "-e", hook, "knapsack", file_of(problem), "-", "--json" },
          { input = SMALL }
        )
        support.assert_refused(result, status, "interrupted")
        local hard, small = table.unpack(json.decode(result.output).results)
        assert.are.same({ "interrupted", "interrupted" }, { hard.error, small.error })
        assert_unproven(hard.best)
      end)
    end

    it("keeps its memory within the budget", function()
      local function peak(mib)
        local words =
          { "/usr/bin/time", "-f", "%M", support.executable, "knapsack", file_of(problem), "--memory", mib }
        return tonumber(support.run(words).errors:match "(%d+)\n$") / 1024
      end
      -- Building a kernel would set the peak, and the larger budget reaches more of them.
      peak(1)
      peak(65)
      assert.is_true(peak(65) - peak(1) < 64)
    end)
  end)

  it("takes quantities when asked", function()
    local input = "item,value,weight,quantity\nbolt,5,2,10\nnut,3,3,10\n"
    local result =
      decoded(run({ "-", "--capacity", "23", "--quantities", "--json" }, { input = input })).results[1]
    assert.are.same({ 53, { 1, 2 }, { 10, 1 } }, { result.value, result.items, result.counts })
    support.assert_contains(
      run({ "-", "--capacity", "20", "--quantities" }, { input = input }).output,
      "1  bolt x10"
    )
  end)

  it("gives the same optimum on a GPU's path, and without argument information", function()
    local path = file_of(knapsack.generate(200, "strongly-correlated"))
    local optimum = decoded(run { path, "--json", "--method", "sparse" }).results[1].value
    for _, method in ipairs { "auto", "whole" } do
      local result = run(
        { path, "--json", "--method", method },
        { env = support.acting_driver "gpu no-arg-info" }
      )
      assert.are.equal(optimum, decoded(result).results[1].value)
    end
  end)

  it("answers a mistake with one line", function()
    support.assert_refused(run({ "-" }, { input = "2 9\n6 2\n10 x\n" }), 1, "line 3", '"x"')
    support.assert_refused(run({ "-" }, { input = "value,weight\n1,2\n" }), 1, "give one with --capacity")
    support.assert_refused(run({ "-" }, { input = "1 1\n1 0.12345678901234567891\n" }), 1, "with --decimals")
    support.assert_refused(run { "missing.kp" }, 1, "missing.kp")
    for message, words in pairs {
      ["--capacity: expected a number that is not negative"] = { "-", "--capacity", "-3" },
      ["--capacity needs a file"] = { "--capacity", "3" },
      ["--seed is for the sweep"] = { "-", "--seed", "3" },
      ["--decimals"] = { "-", "--decimals", "19" },
      ["--memory"] = { "-", "--memory", "0" },
      ["FIRST:LAST:STEP"] = { "--sizes", "1:5:0" },
      ["expected whole numbers"] = { "--sizes", "99999999999999999999999" },
      ["from 1 to 100000"] = { "--sizes", "0" },
      ["64 is there twice"] = { "--groups", "64,64" },
      spanner = { "--class", "spaner" },
      ["text report"] = { "-o", "out.csv" },
    } do
      support.assert_refused(run(words), 2, message)
    end
    support.assert_refused(run { "-o", "missing/out.txt" }, 1, "missing")
  end)
end)

describe("knapsack.lua's sweep", function()
  it("has the documented defaults", function()
    local options = knapsack.sweep_options()
    assert.are.same(
      { 10, 100, 1000, "*" },
      { #options.sizes, options.sizes[1], options.sizes[10], options.devices }
    )
    assert.are.same({ 0, 64, 128, 256, 512, 1024 }, options.groups)
    assert.are.equal("integer", math.type(knapsack.sweep_options({ sizes = { 4.0 } }).sizes[1]))
    assert.are.same(knapsack.generate(4, "circle", 2), knapsack.generate(4.0, "circle", 2.0))
  end)

  it("writes a report, a table and a chart, and gives the reason for a group that cannot run", function()
    local folder = support.folder()
    local result = run({ "--sizes", "20:40:20", "--groups", "0,64,65536" }, { folder = folder })
    assert.are.same({ 0, "" }, { result.status, result.errors })
    assert.are.equal(2, select(2, result.output:gsub("%d%*", "")))
    support.assert_contains(result.output, "Group 65536: the device allows at most")
    local report = support.read(folder .. "/results_knapsack.txt")
    support.assert_contains(
      report,
      "Platform",
      "Compute units",
      "failed: the device allows",
      "Total wall time"
    )
    assert.are.equal(4, select(2, report:gsub("  ok\n", "")))
    assert.are.equal(7, select(2, support.read(folder .. "/results_knapsack.csv"):gsub("\n", "")))
    assert.are.equal("\x89PNG", support.read(folder .. "/results_knapsack.png"):sub(1, 4))
  end)

  it("replaces a file that was not named only if a sweep wrote it", function()
    local function sweep(folder, ...)
      return run({ "--sizes", "10", "--groups", "64", ... }, { folder = folder })
    end
    for _, name in ipairs { "kit.csv", "kit.png", "kit.png.csv", "results_knapsack.txt" } do
      local folder = support.folder()
      local path = support.write(folder .. "/" .. name, "item,value,weight\n")
      local result = name:find "^kit" and sweep(folder, "-o", "kit.txt") or sweep(folder)
      support.assert_refused(result, 1, name .. " is in the way")
      assert.are.same({ "item,value,weight\n" }, { support.read(path), (support.read(folder .. "/kit.txt")) })
    end

    local folder = support.folder()
    require("clengine.chart").line(folder .. "/kit.png", { { x = 1, y = 2 } }, { x = "x", y = "y" })
    support.assert_refused(sweep(folder, "-o", "kit.txt"), 1, "kit.png", "is in the way")
    support.write(folder .. "/kit.txt", "named, so replaced")
    assert.are.equal(0, sweep(folder, "-o", "kit.txt", "--no-chart").status)
    support.write(folder .. "/kit.png", "\x89PNG of my kit")
    support.assert_refused(sweep(folder, "-o", "kit.txt"), 1, "kit.png is in the way")
  end)

  it("leaves no earlier chart beside a new report", function()
    local folder = support.folder()
    local chart = folder .. "/results_knapsack.png"
    assert.are.equal(0, run({ "--sizes", "10", "--groups", "64" }, { folder = folder }).status)
    assert.is_truthy(support.read(chart))
    assert.are.equal(1, run({ "--sizes", "10", "--groups", "65536" }, { folder = folder }).status)
    assert.is_nil((io.open(chart)))

    local stop_after_a_row = [[
      local knapsack = require "clengine.knapsack"
      local sweep = knapsack.sweep
      function knapsack.sweep(options)
        local on_row = options.on_row
        function options.on_row(row) on_row(row) error "stopped" end
        return sweep(options)
      end
      arg = { "--sizes", "10,20", "--groups", "64" }
      dofile(%q)]]
    local script = stop_after_a_row:format(support.root .. "/scripts/knapsack.lua")
    support.clengine({ "-e", script }, { folder = folder })
    support.assert_contains(support.read(folder .. "/results_knapsack.txt"), "stopped early")
    assert.are.equal("\x89PNG", support.read(chart):sub(1, 4))
  end)

  it("solves the instance of the class and seed, on a GPU's path too", function()
    local words = { "--sizes", "30", "--groups", "256", "--class", "circle", "--seed", "5", "--json" }
    local row = decoded(run(words, { env = support.acting_driver "gpu" })).rows[1]
    local solved = decoded(run { file_of(knapsack.generate(30, "circle", 5)), "--json" }).results[1]
    assert.are.same({ "ok", solved.value, solved.capacity }, { row.status, row.value, row.capacity })
    assert.are_not.same(knapsack.generate(30, "circle", 5), knapsack.generate(30, "circle", 6))
  end)

  it("fails when a kernel is wrong", function()
    local folder = support.folder()
    support.run {
      "cp",
      "-r",
      support.root .. "/lua",
      support.root .. "/kernels",
      support.root .. "/scripts",
      folder,
    }
    local path = folder .. "/kernels/knapsack/table.cl"
    support.write(path, (support.read(path):gsub("taken > left %? taken : left", "taken")))
    local result = run({ "--sizes", "30", "--groups", "64" }, { env = { CLENGINE_SOURCE_DIR = folder } })
    support.assert_refused(result, 1, "wrong answer")
  end)
end)

describe("knapsack.lua under mpirun", function()
  it("shares the instances, and keeps their order", function()
    if not mpi.available then return pending(mpi.MISSING) end
    local words =
      { "knapsack", "--json", file_of(knapsack.generate(30)), "-", file_of(knapsack.generate(40)) }
    local alone = decoded(support.clengine(words, { input = SMALL }))
    local shared = decoded(mpi.clengine(2, words, { input = SMALL }))
    assert.are.same({ nil, { 2, 1 } }, { alone.shares, shared.shares })
    for i = 1, 3 do
      alone.results[i].seconds, shared.results[i].seconds = nil, nil
    end
    assert.are.same(alone.results, shared.results)
  end)

  it("shares the sweep's rows, which rank 0 writes", function()
    if not mpi.available then return pending(mpi.MISSING) end
    local folder = support.folder()
    local words = { "knapsack", "--json", "--sizes", "10,20,30", "--groups", "64" }
    local report = decoded(mpi.clengine(2, words, { folder = folder }))
    assert.are.same({ 2, 1 }, report.shares)
    for i, row in ipairs(report.rows) do
      assert.are.same({ 10 * i, "ok" }, { row.size, row.status })
    end
    assert.are.equal(3, select(2, support.read(folder .. "/results_knapsack.txt"):gsub("  ok\n", "")))
  end)
end)
