--- Timing, sweeps and tuning. docs/toolkit.md is the reference.
local cl = require "clengine"
local console = require "clengine.console"
local errors = require "clengine.errors"
local journal = require "clengine.tune.journal"
local options = require "clengine.options"
local results = require "clengine.tune.results"
local source = require "clengine.source"
local space = require "clengine.tune.space"
local testing = require "clengine.testing"
local text = require "clengine.text"
local timing = require "clengine.tune.timing"
local trial = require "clengine.tune.trial"

local tune = { time = timing.time, fastest = results.fastest, merge = results.merge, write = results.write }

---@class clengine.SweepPlan
---@field source string? OpenCL C
---@field file string? or its file
---@field kernel string? the kernel's name in either
---@field options string? compiler flags
---@field include string|string[]|nil
---@field structs clengine.Struct[]?
---@field devices clengine.Selector|clengine.Selector[]|nil
---@field sizes any[]?
---@field parameters table<string, any>? further axes of the problem
---@field defines table<string, any>?
---@field groups clengine.Extent[]?
---@field where (fun(configuration: clengine.Configuration, device: clengine.Device): any)? which ones exist
---@field share (fun(configuration: clengine.Configuration): any)? which ones this process runs
---@field setup fun(context: clengine.Context, configuration: clengine.Configuration, kernel: clengine.Kernel?): clengine.Trial
---@field reference any the right answer, or a function of the configuration that gives it
---@field tolerance clengine.Tolerance?
---@field warmup integer?
---@field repeats integer?
---@field output string|string[]|nil CSV and JSON files
---@field journal string? the file from which an interrupted sweep resumes
---@field label string? what else the journal's rows depend on
---@field on_row (fun(row: clengine.Row))?

local any, a_string, a_function = options.any, options.of_type "string", options.of_type "function"
local a_list, by_name =
  options.like(any, { expected = "a list" }), options.like(any, { expected = "lists by name" })

-- stylua: ignore
tune.PLAN = options.declare {
  { "source", a_string, about = "OpenCL C. Leave out this, `file` and `kernel` if `setup` builds its own" },
  { "file", a_string, about = "In place of `source`" },
  { "kernel", a_string, about = "Its name" },
  { "options", a_string, about = "As in `ctx:program`" },
  { "include", a_list, about = "Likewise" },
  { "structs", a_list, about = "Likewise" },
  { "devices", a_list, about = "Selectors; by default the default device" },
  { "sizes", a_list, about = "They give `config.size`" },
  { "parameters", by_name, about = "Further axes of the problem, which give `config.NAME`" },
  { "defines", by_name, about = "The same, and they go to the compiler" },
  { "groups", a_list, about = "They give `config.group`: a number, a list, or 0 for the driver's choice" },
  { "where", a_function, about = "`where(config, device)`: false leaves a configuration out" },
  { "share", a_function, about = "`share(config)`, asked just before each: false leaves it to another process" },
  { "setup", a_function, about = "`setup(ctx, config, kernel)` returns the trial. Each device has one context, closed when its rows are done" },
  { "reference", any, about = "The right answer, or a function of the configuration, called again when the size or a parameter changes" },
  { "tolerance", any, expected = "a number or a table", about = "As in `assert_close`" },
  { "output", a_list, about = "`.csv` and `.json` paths. Finished rows are written after Ctrl-C, SIGTERM or an error too" },
  { "journal", a_string, about = "The file to resume from" },
  { "label", a_string, about = "What else the journal's rows depend on, such as a seed" },
  { "on_row", a_function, about = "Called with each row as it finishes" },
  table.unpack(timing.COUNTS),
}

---@param plan clengine.SweepPlan
---@return clengine.SweepPlan
local function check_plan(plan)
  errors.expect(type(plan) == "table", "tune.sweep", "a table", plan)
  plan = tune.PLAN:check("tune.sweep", plan)
  if (plan.source and plan.file) or (plan.kernel == nil) ~= ((plan.source or plan.file) == nil) then
    errors.raise "tune.sweep: expected kernel with either source or file, or none of the three"
  end
  testing.check_tolerance("tune.sweep: tolerance", plan.tolerance)
  return plan
end

--- What a journal's rows depend on: the kernel's text with its includes, and how it is built.
---@param plan clengine.SweepPlan
---@return string
local function subject(plan)
  local folders = source.search_folders("tune.sweep", plan.include)
  local piece = plan.file and source.file("tune.sweep", plan.file, folders)
    or { text = text.normalise(plan.source or ""), name = "source" }
  local code = source.expand(piece, folders):gsub("#line [^\n]*", "")
  return table.concat({ code, plan.kernel or "", plan.options or "", plan.label or "" }, "\0")
end

--- A journal is deleted in the end, so it must not be an output, however either path is spelt.
---@param path string
local function check_journal(path)
  local is_output = path:lower():find "%.csv$" or path:lower():find "%.json$"
  errors.expect(
    not is_output,
    "tune.sweep: journal",
    "a name that no output could have, such as sweep.journal",
    path
  )
  local can_write, reason = cl.can_write(path)
  if not can_write then errors.raise("tune.sweep: journal: %s", reason) end
end

--- The configurations that a sweep would run, without running any.
---@param plan clengine.SweepPlan
---@return clengine.Configuration[]
function tune.configurations(plan)
  return space.configurations(check_plan(plan))
end

---@param plan clengine.SweepPlan
---@param configurations clengine.Configuration[]
---@param axes string[]
---@param rows clengine.Row[] which grows as they finish
local function run_all(plan, configurations, axes, rows)
  local swept = subject(plan) -- with or without a journal, a missing file is refused here
  local kept <close> = plan.journal and journal.open(plan.journal, swept)
  local bench <close> = trial.bench(plan)
  local identity, rejected = { "device", "device_index", table.unpack(axes) }, 0
  for _, configuration in ipairs(configurations) do
    if not plan.share or plan.share(configuration) then
      local key = space.key(configuration, identity)
      console.progress(
        "configuration %d of %d; %d failed or wrong",
        configuration.index,
        #configurations,
        rejected
      )
      local row = kept and kept:begin(key) or bench:run(configuration)
      for name, value in pairs(configuration) do
        row[name] = value
      end
      rows[#rows + 1], rejected = row, rejected + (row.status == "ok" and 0 or 1)
      if kept and not kept.rows[key] then kept:add(key, row) end
      if plan.on_row then plan.on_row(row) end
    end
  end
end

--- Runs every configuration of a plan. Whatever ends it early, the finished rows are written first.
---@param plan clengine.SweepPlan
---@return clengine.Sweep
function tune.sweep(plan)
  plan = check_plan(plan)
  local configurations, axes, rows = space.configurations(plan), {}, {}
  errors.expect(plan.setup, "tune.sweep: setup", "a function", plan.setup)
  for position, axis in ipairs(space.axes(plan)) do
    axes[position] = axis.name
  end
  local outputs = type(plan.output) == "table" and plan.output or { plan.output } ---@type any
  for _, path in ipairs(outputs) do
    results.encoder("tune.sweep: output", path)
  end
  if plan.journal then check_journal(plan.journal) end

  local finished, failure = pcall(run_all, plan, configurations, axes, rows)
  console.end_progress()
  local sweep = results.new(axes, rows)
  for _, path in ipairs((finished or #rows > 0) and outputs or {}) do
    results.write(path, sweep)
  end
  if not finished then error(failure, 0) end
  if plan.journal then os.remove(plan.journal) end
  return sweep
end

return errors.strict("tune", tune)
