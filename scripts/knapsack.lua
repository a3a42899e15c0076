--- Solves knapsack instances, or sweeps the table kernel over devices. Try: clengine scripts/knapsack.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local knapsack = require "clengine.knapsack"
local knapsack_flags = require "clengine.knapsack.flags"
local ranks = require "clengine.ranks"
local run_sweep = require "clengine.knapsack.sweep_mode"
local text = require "clengine.text"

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

cli.run("knapsack", function()
  local flags = cli.parse(knapsack_flags.parser(), arg)
  if #flags.files > 0 then
    solve(flags)
  else
    run_sweep(flags)
  end
end)
