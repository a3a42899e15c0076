--- Solves 0/1 knapsack instances, or sweeps the table kernel over devices. Try: clengine scripts/knapsack.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local knapsack = require "clengine.knapsack"
local knapsack_flags = require "clengine.knapsack.flags"
local ranks = require "clengine.ranks"
local report = require "clengine.knapsack.report"
local text = require "clengine.text"
local tune = require "clengine.tune"

--- A number that JSON gets digit for digit.
---@param digits string
---@return table
local function exactly(digits)
  return setmetatable({}, {
    __tojson = function()
      return digits
    end,
  })
end

--- What the JSON says of a solution, with its decimals as strings.
---@param solution clengine.knapsack.Solution
---@param instance clengine.knapsack.Instance
---@param fields table
---@return table fields
local function describe(solution, instance, fields)
  fields.value, fields.weight, fields.bound =
    solution.exact.value, solution.exact.weight, solution.exact_bound
  fields.items, fields.counts, fields.optimal = solution.items, solution.counts, solution.optimal
  fields.gap = solution.gap
  fields.seconds, fields.cells, fields.states = solution.seconds, solution.cells, solution.states
  fields.stopped, fields.names = solution.stopped, instance.names and {}
  for i, position in ipairs(instance.names and solution.items or {}) do
    fields.names[i] = instance.names[position]
  end
  return fields
end

--- One entry of `results`. Only a caller who set a time limit finds an unproven answer where an optimum would be.
---@param solver clengine.knapsack.Solver
---@param instance clengine.knapsack.Instance
---@return table
local function result_of(solver, instance)
  local result = { name = instance.name, count = #instance.weights, capacity = instance.exact_capacity }
  result.warnings, result.optimal = instance.warnings, false
  local solved, solution = pcall(solver.solve, solver, instance)
  if not solved then
    if cl.is_interruption(solution) then error(solution, 0) end
    local parts = errors.parts(solution) or {}
    result.error = parts.text or parts.cause or tostring(solution)
  elseif solution.optimal or solver.options.time_limit then
    describe(solution, instance, result)
    if solution.stopped == "memory" then
      cli.note("%s: stopped early; a larger --memory would go further", instance.name)
    end
  else
    result.error, result.bound, result.best =
      solution.message, solution.exact_bound, describe(solution, instance, {})
  end
  return result
end

---@param result table
local function show_result(result)
  local found = result.best or result
  local verdict = found.optimal and ""
    or ("; not proven optimal: at most %s, a gap of %.2g%%"):format(found.bound, 100 * found.gap)
  cli.print(
    "%s: value %s, weight %s of %s, %d of %d items, %.1f ms%s",
    result.name,
    found.value,
    found.weight,
    result.capacity,
    #found.items,
    result.count,
    found.seconds * 1e3,
    verdict
  )
  local listed = {}
  for i, position in ipairs(found.items) do
    local times = found.counts and " x" .. found.counts[i] or ""
    if found.names then cli.print("%6d  %s%s", position, found.names[i]:gsub("%c", " "), times) end
    listed[i] = position .. times:gsub(" ", "")
  end
  if not found.names and listed[1] then cli.print("  items %s", table.concat(listed, " ")) end
end

---@param paths string[]
---@param reading table
---@return clengine.knapsack.Instance[]
local function read_instances(paths, reading)
  local instances = {}
  for _, path in ipairs(paths) do
    local more = knapsack.parse(ranks.from_root(text.read, path, knapsack.MOST_BYTES), path, reading)
    table.move(more, 1, #more, #instances + 1, instances)
  end
  return instances
end

---@param flags table
local function solve(flags)
  local options, reading = knapsack_flags.options(flags)
  local standing = ""
  options.partial = true
  function options.on_bounds(value, bound)
    standing = ("best %s, bound %s"):format(value, bound)
    cli.progress("%s", standing)
  end
  function options.progress(fraction, cells)
    cli.progress("%s; a table of %.3g cells: %d%%", standing, cells, math.floor(100 * fraction))
  end
  local instances = read_instances(flags.files, reading)
  for _, instance in ipairs(instances) do
    cli.warn(instance.name, instance.warnings)
  end
  local context <close> = cl.context(ranks.device(flags.device))
  local solver <close> = knapsack.new(context, options)

  local results, status = {}, 0
  local is_interrupted = false
  ranks.share(#instances, function(index)
    local instance = instances[index]
    if is_interrupted then return { name = instance.name, optimal = false, error = "interrupted" } end
    local result = result_of(solver, instance)
    is_interrupted = (result.best or result).stopped == "interrupted"
    return result
  end, function(index, result)
    results[index] = result
    if (result.best or result).items and not flags.json then show_result(result) end
    if result.error and result.error ~= "interrupted" then cli.note("%s: %s", result.name, result.error) end
    status = result.error and 1 or status
  end)
  local shares = ranks.shares()
  if flags.json then
    for _, result in ipairs(results) do
      for _, fields in ipairs { result, result.best } do
        for _, name in ipairs { "capacity", "value", "weight", "bound" } do
          fields[name] = fields[name] and exactly(fields[name])
        end
      end
    end
    cli.print_json { device = context.device.name, results = results, shares = shares }
  end
  if is_interrupted then cli.stop(cli.INTERRUPTED, "interrupted") end
  if status ~= 0 then cli.stop(status) end
end

--- Writes the report, the CSV and the chart. With nothing to draw, an earlier sweep's chart goes, as does its path.
---@param paths string[]
---@param sweep clengine.Sweep
---@param options clengine.knapsack.SweepOptions
---@param seconds number
---@param is_partial boolean?
local function save(paths, sweep, options, seconds, is_partial)
  cl.write_file(paths[1], report.text(sweep.rows, cl.devices(), options, seconds, is_partial))
  if paths[2] then tune.write(paths[2], sweep) end
  if paths[3] and not report.chart(paths[3], sweep.rows) then os.remove(table.remove(paths)) end
end

--- Rows are dealt by their index, so they mean the same only if every rank has the same devices.
---@param selector clengine.Selector?
local function check_equal_devices(selector)
  local names = {}
  for i, device in ipairs(cl.select_devices(selector)) do
    names[i] = ("%d (%s)"):format(device.index, device.name)
  end
  local lists = ranks.gather(table.concat(names, ", "))
  for rank, list in ipairs(lists) do
    if list ~= lists[1] then
      cli.fail(
        "ranks share a sweep only on equal devices, but rank 0 has %s and rank %d has %s",
        lists[1],
        rank - 1,
        list
      )
    end
  end
end

---@param flags table
local function run_sweep(flags)
  local start, own = cl.clock(), { axes = { "size", "group" }, rows = {} }
  local options = knapsack_flags.sweep_options(flags)
  function options.share(configuration)
    return (configuration.index - 1) % ranks.count == ranks.rank
  end
  function options.on_row(row)
    table.insert(own.rows, row)
    ranks.credit(1)
  end
  local paths = ranks.from_root(knapsack_flags.paths, flags)
  check_equal_devices(options.devices)

  local done, failure = pcall(knapsack.sweep, options)
  if not done then
    if ranks.is_root and own.rows[1] then
      save(paths, own, options, cl.clock() - start, true)
      if cl.is_interruption(failure) then
        cli.stop(cli.INTERRUPTED, "interrupted; the rows so far are in " .. table.concat(paths, ", "))
      end
    end
    error(failure, 0)
  end
  local sweep, shares = tune.merge(ranks.gather(own)), ranks.shares()
  if not ranks.is_root then return end
  local rows, seconds = sweep.rows, cl.clock() - start
  save(paths, sweep, options, seconds)

  if flags.json then
    cli.print_json {
      class = options.class,
      seed = options.seed,
      rows = rows,
      best = tune.fastest(rows, { "device_index", "size" }),
      seconds = seconds,
      files = paths,
      shares = shares,
    }
  else
    cli.print("%s\nWrote %s after %.1f s", report.summary(rows), table.concat(paths, ", "), seconds)
  end
  for _, row in ipairs(rows) do
    if row.status == "wrong" then cli.fail("a device gave a wrong answer; see %s", paths[1]) end
  end
  if not sweep.best then cli.fail("nothing could be run; see %s", paths[1]) end
end

cli.run("knapsack", function()
  local flags = cli.parse(knapsack_flags.parser(), arg)
  if #flags.files > 0 then
    solve(flags)
  else
    run_sweep(flags)
  end
end)
