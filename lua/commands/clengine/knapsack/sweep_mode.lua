--- The knapsack command with no file: runs the sweep, shared among any ranks, and writes its files.
local cl = require "clengine"
local cli = require "clengine.cli"
local knapsack = require "clengine.knapsack"
local knapsack_flags = require "clengine.knapsack.flags"
local ranks = require "clengine.ranks"
local report = require "clengine.knapsack.report"
local tune = require "clengine.tune"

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
return function(flags)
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
