--- Measures latency and bandwidth between two MPI ranks. Try: clengine scripts/pingpong.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local pingpong = require "clengine.pingpong"
local pingpong_flags = require "clengine.pingpong.flags"
local ranks = require "clengine.ranks"

local STOPS = {
  time = "stopped after size %d: the next would pass the stop time; --stop-time sets it",
  memory = "stopped after size %d: the next is more than a device can allocate",
}

---@param report clengine.pingpong.Report
local function show_start(report)
  for index, name in ipairs(report.processors) do
    cli.print("Rank %d: %s", index - 1, name)
  end
  cli.print("Latency: %.3f us in %s mode", report.latency * 1e6, report.mode)
  cli.print("Sync time: %.3f us", report.sync_time * 1e6)
end

---@param result clengine.pingpong.Result
local function show_result(result)
  local outcome = result.seconds and ("%10.2f Mbps in %12.3f us"):format(result.mbps, result.seconds * 1e6)
  cli.print("%10d bytes %7d times --> %s", result.bytes, result.repeats, outcome or "integrity check passed")
end

--- Without gnuplot, a chart's data are written in its place.
---@param path string
---@param report clengine.pingpong.Report
---@param look table what is on the vertical axis
---@return string path of what was written
local function draw_chart(path, report, look)
  local rows = {}
  for index, result in ipairs(report.results) do
    rows[index] = { bytes = result.bytes, latency = result.seconds * 1e6, bandwidth = result.mbps }
  end
  look.x, look.x_label, look.log_x = "bytes", "message size (bytes)", 2
  look.title = ("Ping-pong %s in %s mode: %s and %s"):format(
    look.y,
    report.mode,
    table.unpack(report.processors)
  )
  return require("clengine.chart").line(path, rows, look) and path or path .. ".csv"
end

---@param paths string[]
---@param report clengine.pingpong.Report
---@return string[] files
local function save(paths, report)
  if paths[1] then cl.write_file(paths[1], pingpong.format(report.results)) end
  if not paths[2] then return paths end
  return {
    paths[1],
    draw_chart(paths[2], report, { y = "latency", y_label = "one-way time (µs)", log_y = true }),
    draw_chart(paths[3], report, { y = "bandwidth", y_label = "Mbps (2^20 bits a second)" }),
  }
end

local function check_ranks()
  if ranks.is_job and ranks.count ~= 2 then
    cli.usage_error("it needs exactly 2 ranks, and has %d; rerun with mpirun -np 2", ranks.count)
  end
end

---@param flags table
---@param options clengine.pingpong.Options
---@param paths string[]
local function measure(flags, options, paths)
  local context <close> = options.mode == "device" and cl.context(ranks.device(flags.device)) or nil
  local report = pingpong.run(options, {
    context = context,
    on_start = not flags.json and show_start or nil,
    on_result = not flags.json and show_result or nil,
  }) --[[@as table]]
  ranks.credit(#report.results)
  report.shares, report.device = ranks.shares(), context and context.device.name
  if not ranks.is_root then return end

  local last = report.results[#report.results]
  if not last then cli.fail "the lower size is more than a device can allocate" end
  if report.stopped then cli.note(STOPS[report.stopped], last.bytes) end
  report.files = save(paths, report)
  if flags.json then
    cli.print_json(report)
  elseif #report.files > 0 then
    cli.print("Wrote %s", table.concat(report.files, ", "))
  end
end

cli.run("pingpong", function()
  local flags = cli.parse(pingpong_flags.parser(), arg)
  local options = pingpong_flags.options(flags)
  ranks.from_root(check_ranks)
  local paths = ranks.from_root(pingpong_flags.paths, flags)
  if ranks.is_job then return measure(flags, options, paths) end
  cli.stop(require "clengine.mpi.launch"(2, arg))
end)
