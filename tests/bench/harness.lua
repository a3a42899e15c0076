--- What the benchmarks share. tests/bench/NAME/bench.lua hands its cases to `main`; a case measures with `run` and
--- `in_turns`, and states what it found with `compare` or `limit`. tests/bench/run.sh sets the environment.
local cl = require "clengine"
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local page = require "bench.page"
local report = require "bench.report"
local results = require "bench.results"
local shell = require "clengine.shell"
local text = require "clengine.text"

local DEFAULT_ROUNDS = 3

local harness = {
  root = os.getenv "CLENGINE_ROOT",
  build = os.getenv "CLENGINE_BUILD_DIR",
  work = os.getenv "CLENGINE_BENCH_WORK", -- for this benchmark's output
  data = os.getenv "CLENGINE_TEST_DATA", -- nil unless outside files are at hand
  scans = os.getenv "CLENGINE_BENCH_SCANS" or "/usr/share/mricron/templates",
  alone = os.getenv "CLENGINE_BENCH_ALONE" ~= nil, -- no peer runs
  quick = false,
  rounds = DEFAULT_ROUNDS,
  --- The peers' versions by name, for the record. A case adds those that it ran.
  ---@type table<string, string>
  versions = {},
}
harness.clengine = harness.build .. "/bin/clengine"

local rows, measures = {}, {}

-- The metatable of the error that ends a contender or a case whose tool, peer or data is not here.
local Absence = {}

--- Leaves out the present contender, or outside of `in_turns` the rest of the case.
---@param what string
function harness.skip(what)
  error(setmetatable({ what = what }, Absence))
end

--- Skips unless a program is on the PATH.
---@param program string
function harness.need(program)
  if not os.execute(("command -v %s >/dev/null"):format(program)) then harness.skip(program) end
end

---@param values number[]
---@return number
function harness.median(values)
  assert(#values > 0, "no values to take the median of")
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

---@alias bench.Command (string|number|bench.Command)[] words, among which lists of words are spliced

---@param command bench.Command
---@return string
local function shell_line(command)
  local words = {}
  for i, word in ipairs(command) do
    words[i] = type(word) == "table" and shell_line(word) or shell.quote(tostring(word))
  end
  return table.concat(words, " ")
end

--- Runs a command to its end. If it fails, raises with what it wrote to standard error.
---@param command bench.Command
---@return { output: string, seconds: number, peak_mib: number } result the wall time and peak resident memory
function harness.run(command)
  local usage, log = harness.work .. "/usage.txt", harness.work .. "/errors.txt"
  local line = shell_line { "time", "--format=%M", "--output", usage, command }
  if harness.alone and not line:find(shell.quote(harness.clengine), 1, true) then harness.skip "a peer" end
  local start = cl.clock()
  local process = assert(io.popen(("exec %s </dev/null 2>%s"):format(line, shell_line { log })))
  local output = process:read "a"
  local succeeded, _, status = process:close()
  local seconds = cl.clock() - start
  if not succeeded then
    errors.raise("status %d from %s\n%s", status, shell_line(command), (text.read(log):gsub("\n$", "")))
  end
  return { output = output, seconds = seconds, peak_mib = tonumber(text.read(usage)) / 1024 }
end

--- A new empty folder for output.
---@return string
function harness.folder()
  local pipe <close> = assert(io.popen(shell_line { "mktemp", "-d", harness.work .. "/XXXXXX" }))
  return pipe:read "l"
end

--- Runs a command that prints one JSON object.
---@param command bench.Command
---@return table object
---@return table result as from `run`
function harness.run_json(command)
  local result = harness.run(command)
  local object = cli.require("dkjson", "lua-dkjson").decode(result.output)
  if type(object) ~= "table" then errors.raise("no JSON from %s:\n%s", shell_line(command), result.output) end
  return object, result
end

--- Gives each contender a turn in every round. A machine's speed drifts, so a different one starts each round.
---@param contenders table<string, fun(): number|number[]> by name; each returns one measurement or several
---@param options { rounds: integer?, warm_up: boolean? }? `warm_up` adds a first round that does not count
---@return table<string, number> medians of all of each contender's measurements; NaN for one that skipped
function harness.in_turns(contenders, options)
  options = errors.check_options("in_turns", options, { "rounds", "warm_up" })
  local names, samples = report.sorted_keys(contenders), {}
  for _, name in ipairs(names) do
    samples[name] = {}
  end
  for round = options.warm_up and 0 or 1, options.rounds or harness.rounds do
    for turn = 1, #names do
      local name = names[(round + turn - 2) % #names + 1]
      cli.progress("round %d: %s", round, name)
      local has_run, measured = pcall(contenders[name])
      if not has_run then measured = getmetatable(measured) == Absence and {} or error(measured, 0) end
      assert(measured, name .. " measured nothing")
      if type(measured) ~= "table" then measured = { measured } end
      if round > 0 then table.move(measured, 1, #measured, #samples[name] + 1, samples[name]) end
    end
  end
  local medians = {}
  for name, values in pairs(samples) do
    medians[name] = values[1] and harness.median(values) or 0 / 0
  end
  return medians
end

--- Adds a row that sets our figure against the best peer's.
---@param comparison bench.Comparison
function harness.compare(comparison)
  if not harness.alone then
    rows[#rows + 1], measures[#measures + 1] = report.comparison_row(comparison), comparison
  elseif not (rows[1] and rows[#rows][1] == comparison.label) then
    harness.limit { label = comparison.label, unit = comparison.unit, figure = comparison.figures.clengine }
  end
end

--- Adds a row that sets our figure against a fixed bound.
---@param limit bench.Limit
function harness.limit(limit)
  if harness.alone and limit.figure ~= limit.figure then return end -- it rests on a peer's
  rows[#rows + 1], measures[#measures + 1] = report.limit_row(limit), limit
end

---@class bench.Case
---@field name string
---@field optional boolean? run only when named, with "all" or with --record
---@field run fun()

---@param cases bench.Case[]
---@param wanted string[]
---@return bench.Case[]
local function select_cases(cases, wanted)
  local names, is_wanted, selected = { "all" }, {}, {}
  for _, case in ipairs(cases) do
    names[#names + 1] = case.name
  end
  for _, name in ipairs(wanted) do
    cli.check_usage(errors.check_choice, "after the colon", "case", name, names)
    is_wanted[name] = true
  end
  for _, case in ipairs(cases) do
    if is_wanted.all or is_wanted[case.name] or (#wanted == 0 and not case.optional) then
      selected[#selected + 1] = case
    end
  end
  return selected
end

---@param name string
---@return table
local function parse_options(name)
  local parser = cli.require("argparse", "lua-argparse")(name)
  parser:argument("cases"):args "*"
  parser:flag "--list"
  parser:flag "--recorded"
  parser:mutex(parser:flag "--quick", parser:flag "--record")
  cli.whole_option(parser, "--rounds", { 1 }, "")
  local options = cli.parse(parser, arg)
  if options.record then
    if harness.alone then cli.usage_error "--record needs the peers" end
    options.cases[1] = options.cases[1] or "all"
  end
  return options
end

---@return string
local function describe_machine()
  local device = cl.select_devices()[1]
  return ("OpenCL device `%s`, %d compute units (%s %s)"):format(
    device.name,
    device.compute_units,
    device.platform,
    device.driver_version
  )
end

---@class bench.Benchmark
---@field name string its folder's
---@field cases bench.Case[]

---@param benchmark bench.Benchmark
---@param fresh table<string, bench.CaseResult>
local function record(benchmark, fresh)
  results.update(harness.root, benchmark, fresh)
  page.update(harness.root)
end

---@param benchmark bench.Benchmark
local function show_recorded(benchmark)
  for _, case in ipairs(results.read(harness.root, benchmark.name)) do
    for _, measure in ipairs(case.measures) do
      rows[#rows + 1] = report.row(measure)
    end
  end
  cli.print("%s:\n\n%s\n", benchmark.name, report.table(rows))
end

--- Runs the cases that the command line selects and prints their table. A case that fails costs only its own rows.
---@param benchmark bench.Benchmark
function harness.main(benchmark)
  cli.run(benchmark.name, function()
    local options = parse_options(benchmark.name)
    if options.recorded then return show_recorded(benchmark) end
    if options.list then
      for _, case in ipairs(benchmark.cases) do
        cli.print("%s:%s%s", benchmark.name, case.name, case.optional and " (optional)" or "")
      end
      return
    end
    harness.quick = options.quick or false
    harness.rounds = options.rounds or (options.quick and 1 or DEFAULT_ROUNDS)

    local failures, missed, fresh = 0, 0, {}
    for _, case in ipairs(select_cases(benchmark.cases, options.cases)) do
      cli.note("%s", case.name)
      measures = {}
      local done, failure = pcall(case.run)
      if done and measures[1] then
        fresh[case.name] = {
          name = case.name,
          machine = describe_machine(),
          versions = harness.versions,
          rounds = harness.rounds,
          measures = measures,
        }
      elseif getmetatable(failure) == Absence then
        cli.note("%s is left out: it needs %s", case.name, failure.what)
      elseif not done then
        if cl.is_interruption(failure) then error(failure, 0) end
        cli.note("%s failed: %s", case.name, failure)
        failures = failures + 1
      end
    end
    if #rows > 0 then cli.print("\n%s\n", report.table(rows)) end
    if options.record then record(benchmark, fresh) end
    if failures > 0 then cli.fail("cases failed: %d", failures) end
    for _, row in ipairs(rows) do
      missed = missed + (row.met == false and 1 or 0)
    end
    if missed > 0 then cli.fail("targets missed: %d", missed) end
  end)
end

return harness
