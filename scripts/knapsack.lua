--- Solves 0/1 knapsack instances, or sweeps the table kernel over devices. Try: clengine scripts/knapsack.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local decimal = require "clengine.knapsack.decimal"
local knapsack = require "clengine.knapsack"
local ranks = require "clengine.ranks"
local report = require "clengine.knapsack.report"
local text = require "clengine.text"
local tune = require "clengine.tune"

local SOLVER_FLAGS = { "capacity", "decimal_mark", "decimals", "method", "memory" }
local SWEEP_FLAGS = { "sizes", "groups", "class", "seed", "repeats", "output" }
local MOST_IN_RANGE = 10000

--- A converter for whole numbers and ranges, as in 50,100:1000:100.
---@param flag string
---@return fun(word: string): integer[]?, string?
local function counts(flag)
  return function(word)
    local list = {}
    for part in (word .. ","):gmatch " *([^,]*)," do
      local first, last, step = (part:find ":" and part or ("%s:%s:1"):format(part, part)):match "^(%d+):(%d+):(%d+)$"
      first, last, step =
        math.tointeger(tonumber(first)), math.tointeger(tonumber(last)), math.tointeger(tonumber(step))
      if
        not (first and last and step)
        or step == 0
        or last < first
        or (last - first) / step > MOST_IN_RANGE
      then
        return nil,
          ("%s: expected whole numbers such as 100,200 or FIRST:LAST:STEP, got '%s'"):format(flag, word)
      end
      for count = first, last, step do
        list[#list + 1] = count
      end
    end
    return list
  end
end

---@param word string
---@return string?, string?
local function capacity(word)
  local amount, fault = decimal.parse_long(word)
  if amount then return word end
  return nil, ("--capacity: '%s' %s; write it like 2500 or 12.5"):format(word, fault)
end

---@return any
local function make_parser()
  local parser = cli.parser(
    "knapsack",
    "Solves 0/1 knapsack instances exactly. With no file, it times the table on every device and work-group size."
  )
  parser:usage "Usage: clengine knapsack [FILE...] [OPTIONS]"
  parser
    :argument(
      "files",
      "Pisinger, kplib or Jooken instances, or a spreadsheet's CSV with profit (or value) and weight columns. "
        .. "- is standard input."
    )
    :args "*"
  local function number(flag, form, description)
    return parser:option(flag, description):argname(form):convert(cli.numbers(flag, form))
  end
  parser:group(
    "Solving files",
    parser
      :option("--capacity", "Needed for a spreadsheet; replaces any other file's.")
      :argname("C")
      :convert(capacity),
    parser
      :option("--decimal-mark", ". or , for a spreadsheet in which 1,234 could mean either.")
      :argname("MARK")
      :choices { ".", "," },
    number("--decimals", "N", "Round profits and weights to N decimal places."),
    parser
      :option(
        "--method",
        "auto (default), only dense or sparse tables, or the whole table with no reduction."
      )
      :argname("NAME")
      :choices(knapsack.METHODS),
    number("--memory", "MIB", "The budget (default 1024). A few rows are kept even if they are larger.")
  )
  parser:group(
    "The sweep",
    parser
      :option("--sizes", "Numbers of items (default 100:1000:100).")
      :argname("LIST")
      :convert(counts "--sizes"),
    parser
      :option("--groups", "Work-group sizes; 0 is the driver's choice (default 0,64,128,256,512,1024).")
      :argname("LIST")
      :convert(counts "--groups"),
    parser
      :option("--class", table.concat(knapsack.CLASSES, ", ") .. " (default uncorrelated).")
      :argname "NAME",
    number("--seed", "N", "Of the instances (default 1)."),
    number("--repeats", "N", "Timed runs of each (default 3)."),
    parser
      :option("-o --output", "The report (default results_knapsack.txt). A .csv and a .png go beside it.")
      :argname "FILE"
  )
  return parser
end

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

--- One entry of `results`, with its decimals as strings.
---@param solver clengine.knapsack.Solver
---@param instance clengine.knapsack.Instance
---@return table
local function result_of(solver, instance)
  local result = { name = instance.name, count = #instance.weights, capacity = instance.exact_capacity }
  local solved, solution = pcall(solver.solve, solver, instance)
  if not solved then
    if cl.is_interruption(solution) then error(solution, 0) end
    result.error = tostring(solution):gsub("^.-:%d+: ", "")
    return result
  end
  result.value, result.weight, result.items = solution.exact.value, solution.exact.weight, solution.items
  result.seconds, result.cells, result.states = solution.seconds, solution.cells, solution.states
  result.names = instance.names and {}
  for i, position in ipairs(instance.names and solution.items or {}) do
    result.names[i] = instance.names[position]
  end
  return result
end

---@param result table
local function show_result(result)
  cli.print(
    "%s: value %s, weight %s of %s, %d of %d items, %.1f ms",
    result.name,
    result.value,
    result.weight,
    result.capacity,
    #result.items,
    result.count,
    result.seconds * 1e3
  )
  for i, name in ipairs(result.names or {}) do
    cli.print("%6d  %s", result.items[i], (name:gsub("%c", " ")))
  end
  if not result.names and result.items[1] then cli.print("  items %s", table.concat(result.items, " ")) end
end

---@param flags table
local function solve(flags)
  if flags.memory and (flags.memory < 1 or flags.memory > 1 << 30) then
    cli.usage_error("--memory: expected from 1 to %d MiB, got %s", 1 << 30, flags.memory)
  end
  local decimals = flags.decimals
  if decimals and (decimals % 1 ~= 0 or decimals < 0 or decimals > decimal.MOST_PLACES) then
    cli.usage_error("--decimals: expected a whole number from 0 to %d, got %s", decimal.MOST_PLACES, decimals)
  end
  local instances = {}
  for _, path in ipairs(flags.files) do
    local contents = ranks.from_root(text.read, path, knapsack.MOST_BYTES)
    local more = knapsack.parse(
      contents,
      path,
      { capacity = flags.capacity, decimal_mark = flags.decimal_mark, decimals = decimals }
    )
    table.move(more, 1, #more, #instances + 1, instances)
  end
  local context <close> = cl.context(ranks.device(flags.device))
  local solver <close> = knapsack.new(context, {
    method = flags.method,
    memory = flags.memory and math.floor(flags.memory * (1 << 20)),
    progress = function(fraction, cells)
      cli.progress("a table of %.3g cells: %d%%", cells, math.floor(100 * fraction))
    end,
  })

  local results, status = {}, 0
  ranks.share(#instances, function(index)
    return result_of(solver, instances[index])
  end, function(index, result)
    results[index] = result
    if result.error then
      cli.note("%s: %s", result.name, result.error)
      status = 1
    elseif not flags.json then
      show_result(result)
    end
  end)
  local shares = ranks.shares()
  if flags.json then
    for _, result in ipairs(results) do
      for _, field in ipairs { "capacity", "value", "weight" } do
        result[field] = result[field] and exactly(result[field])
      end
    end
    cli.print("%s", cli.json { device = context.device.name, results = results, shares = shares })
  end
  if status ~= 0 then cli.stop(status) end
end

--- The report's, the table's and the chart's.
---@param flags table
---@return string[]
local function output_paths(flags)
  local path = flags.output or "results_knapsack.txt"
  local stem = path:match "^(.*[^/])%.[^./]*$" or path
  local paths = { path, stem .. ".csv", stem .. ".png" }
  if path == paths[2] or path == paths[3] then
    cli.usage_error("-o names the text report, such as %s.txt; the .csv and .png go beside it", stem)
  end
  for _, each in ipairs(paths) do
    local can_write, reason = cl.can_write(each)
    if not can_write then cli.stop(1, reason) end
  end
  return paths
end

--- Writes the report, the CSV and the chart. With nothing to draw, an earlier sweep's chart goes, as does its path.
---@param paths string[]
---@param sweep clengine.Sweep
---@param options clengine.knapsack.SweepOptions
---@param seconds number
---@param is_partial boolean?
local function save(paths, sweep, options, seconds, is_partial)
  cl.write_file(paths[1], report.text(sweep.rows, cl.devices(), options, seconds, is_partial))
  tune.write(paths[2], sweep)
  if not report.chart(paths[3], sweep.rows) then os.remove(table.remove(paths)) end
end

---@param flags table
local function run_sweep(flags)
  local start, own = cl.clock(), { axes = { "size", "group" }, rows = {} }
  local options = cli.check_usage(knapsack.sweep_options, {
    sizes = flags.sizes,
    groups = flags.groups,
    devices = flags.device or (os.getenv "CLENGINE_DEVICE" or ""):match ".+",
    class = flags.class,
    seed = flags.seed,
    repeats = flags.repeats,
    share = function(configuration)
      return (configuration.index - 1) % ranks.count == ranks.rank
    end,
    on_row = function(row)
      table.insert(own.rows, row)
      ranks.credit(1)
    end,
  })
  local paths = ranks.from_root(output_paths, flags)
  -- Rows are dealt by their index, so they mean the same only if every rank has the same devices.
  local names = {}
  for i, device in ipairs(cl.select_devices(options.devices)) do
    names[i] = ("%d (%s)"):format(device.index, device.name)
  end
  local lists = ranks.gather(table.concat(names, ", "))
  for rank, list in ipairs(lists) do
    if list ~= lists[1] then
      cli.stop(
        1,
        ("ranks share a sweep only on equal devices, but rank 0 has %s and rank %d has %s"):format(
          lists[1],
          rank - 1,
          list
        )
      )
    end
  end

  local done, failure = pcall(knapsack.sweep, options)
  if not done then
    if ranks.is_root and own.rows[1] then save(paths, own, options, cl.clock() - start, true) end
    error(failure, 0)
  end
  local sweep, shares = tune.merge(ranks.gather(own)), ranks.shares()
  if not ranks.is_root then return end
  local rows, seconds = sweep.rows, cl.clock() - start
  save(paths, sweep, options, seconds)

  if flags.json then
    local best = tune.fastest(rows, { "device_index", "size" })
    cli.print(
      "%s",
      cli.json {
        class = options.class,
        seed = options.seed,
        rows = rows,
        best = best,
        seconds = seconds,
        files = paths,
        shares = shares,
      }
    )
  else
    cli.print("%s\nWrote %s after %.1f s", report.summary(rows), table.concat(paths, ", "), seconds)
  end
  for _, row in ipairs(rows) do
    if row.status == "wrong" then cli.stop(1, ("a device gave a wrong answer; see %s"):format(paths[1])) end
  end
  if not sweep.best then cli.stop(1, ("nothing could be run; see %s"):format(paths[1])) end
end

cli.run("knapsack", function()
  local flags = cli.parse(make_parser(), arg)
  local has_files = #flags.files > 0
  for _, name in ipairs(has_files and SWEEP_FLAGS or SOLVER_FLAGS) do
    local purpose = has_files and "is for the sweep, which runs when no file is given"
      or "needs a file to solve"
    if flags[name] then cli.usage_error("--%s %s", name:gsub("_", "-"), purpose) end
  end
  if has_files then
    solve(flags)
  else
    run_sweep(flags)
  end
end)
