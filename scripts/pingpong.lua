--- Measures latency and bandwidth between two MPI ranks. Try: clengine scripts/pingpong.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local pingpong = require "clengine.pingpong"
local ranks = require "clengine.ranks"

local STOPS = {
  time = "stopped after %d bytes: the next size would pass the stop time; --stop-time sets it",
  memory = "stopped after %d bytes: the next size is more than a device can allocate",
}

---@return any
local function make_parser()
  local parser = cli.parser(
    "pingpong",
    "Measures latency and bandwidth between two MPI ranks, as NetPIPE does.\n"
      .. "Without mpirun, it starts both on this host."
  )
  parser:usage "Usage: [mpirun -np 2] clengine pingpong [OPTIONS]"
  local function number(flags, form, description)
    return parser:option(flags, description):argname(form):convert(cli.numbers(flags:match "%S+", form))
  end
  parser
    :option("--mode", "direct (arrays, the default), objects (Lua values) or device (OpenCL buffers).")
    :argname "NAME"
  number("-l --lower", "BYTES", "The first size (default 1).")
  number("-u --upper", "BYTES", "The last size (default and at most 1073741824).")
  number("-p --perturbation", "BYTES", "Also time this much less and more than each size (default 3).")
  number("-n --repeats", "N", "Round trips in a trial (default: as many as take 25 ms).")
  number("--stop-time", "SECONDS", "Start no size that would end later than this (default 45).")
  parser:flag("-i --integrity", "Check every byte instead of timing.")
  parser:option("-o --output", "Lines of bytes, Mbps and one-way seconds (default np.out)."):argname "FILE"
  parser:flag("--no-chart", "Do not draw np_latency.png and np_bandwidth.png, named after that file.")
  return parser
end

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

---@param report clengine.pingpong.Report
---@param stem string
---@return string[] files
local function draw_charts(report, stem)
  local rows, files = {}, {}
  for index, result in ipairs(report.results) do
    rows[index] = { bytes = result.bytes, latency = result.seconds * 1e6, bandwidth = result.mbps }
  end
  for _, look in ipairs {
    { y = "latency", y_label = "one-way time (µs)", log_y = true },
    { y = "bandwidth", y_label = "Mbps (2^20 bits a second)" },
  } do
    local path = ("%s_%s.png"):format(stem, look.y)
    look.x, look.x_label, look.log_x = "bytes", "message size (bytes)", 2
    look.title = ("Ping-pong %s in %s mode: %s and %s"):format(
      look.y,
      report.mode,
      table.unpack(report.processors)
    )
    files[#files + 1] = require("clengine.chart").line(path, rows, look) and path or path .. ".csv"
  end
  return files
end

---@param flags table
---@param report clengine.pingpong.Report
---@return string[] files
local function save(flags, report)
  local path = flags.output
  if not path then return {} end
  cl.write_file(path, pingpong.format(report.results))
  if flags.integrity or flags.no_chart or path:find "^/dev/" then return { path } end
  return { path, table.unpack(draw_charts(report, path:match "^(.*[^/])%.[^./]*$" or path)) }
end

---@param flags table
local function check_setting(flags)
  if ranks.is_job and ranks.count ~= 2 then
    cli.usage_error("it needs exactly 2 ranks, and has %d; rerun with mpirun -np 2", ranks.count)
  end
  if not flags.output then return end
  local can_write, reason = cl.can_write(flags.output)
  if not can_write then cli.stop(1, reason) end
end

---@param flags table
---@param options clengine.pingpong.Options
local function play(flags, options)
  local context <close> = options.mode == "device" and cl.context(ranks.device(flags.device)) or nil
  local report = pingpong.run(options, {
    context = context,
    on_start = not flags.json and show_start or nil,
    on_result = not flags.json and show_result or nil,
  }) --[[@as table]]
  ranks.credit(#report.results)
  report.shares = ranks.shares()
  if not ranks.is_root then return end

  local last = report.results[#report.results]
  if not last then cli.stop(1, "the lower size is more than a device can allocate") end
  if report.stopped then cli.note(STOPS[report.stopped], last.bytes) end
  report.files = save(flags, report)
  if flags.json then
    cli.print("%s", cli.json(report))
  elseif #report.files > 0 then
    cli.print("Wrote %s", table.concat(report.files, ", "))
  end
end

cli.run("pingpong", function()
  local flags, given = cli.parse(make_parser(), arg), {}
  for _, name in ipairs { "mode", "lower", "upper", "perturbation", "repeats", "stop_time", "integrity" } do
    given[name] = flags[name]
  end
  local options = cli.check_usage(pingpong.options, given)
  flags.output = flags.output or not flags.integrity and "np.out" or nil
  ranks.from_root(check_setting, flags)
  if ranks.is_job then return play(flags, options) end
  cli.stop(require "clengine.mpi.launch"(2, arg))
end)
