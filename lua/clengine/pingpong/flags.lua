--- The pingpong command's flags: from words to the library's options.
local cli = require "clengine.cli"
local pingpong = require "clengine.pingpong"

local flags = {}

---@return any
function flags.parser()
  local parser = cli.parser(
    "pingpong",
    "Measures latency and bandwidth between two MPI ranks, as NetPIPE does.\n"
      .. "Without mpirun, it starts both on this host."
  )
  parser:usage "Usage: [mpirun -np 2] clengine pingpong [OPTIONS]"
  parser
    :option("--mode", "direct (arrays, the default), objects (Lua values) or device (OpenCL buffers).")
    :argname "NAME"
  cli.number_option(parser, "-l --lower", "BYTES", "The first size (default 1).")
  cli.number_option(parser, "-u --upper", "BYTES", "The last size (default and at most 1073741824).")
  cli.number_option(
    parser,
    "-p --perturbation",
    "BYTES",
    "Also time this much less and more than each size (default 3)."
  )
  cli.number_option(parser, "-n --repeats", "N", "Round trips in a trial (default: as many as take 25 ms).")
  cli.number_option(
    parser,
    "--stop-time",
    "SECONDS",
    "Start no size that would end later than this (default 45)."
  )
  parser:flag("-i --integrity", "Check every byte instead of timing.")
  parser:option("-o --output", "Lines of bytes, Mbps and one-way seconds (default np.out)."):argname "FILE"
  parser:flag("--no-chart", "Do not draw np_latency.png and np_bandwidth.png, named after that file.")
  return parser
end

---@param parsed table
---@return clengine.pingpong.Options
function flags.options(parsed)
  local given = {}
  for _, name in ipairs { "mode", "lower", "upper", "perturbation", "repeats", "stop_time", "integrity" } do
    given[name] = parsed[name]
  end
  return cli.check_usage(pingpong.options, given)
end

--- The files to write, once they are known to be writable: the table, and any charts of latency and bandwidth.
---@param parsed table
---@return string[]
function flags.paths(parsed)
  local path = parsed.output or not parsed.integrity and "np.out" or nil
  local paths = { path }
  if path and not (parsed.integrity or parsed.no_chart or path:find "^/dev/") then
    local stem = cli.split_path(path)
    paths[2], paths[3] = stem .. "_latency.png", stem .. "_bandwidth.png"
  end
  cli.check_outputs(paths)
  return paths
end

return flags
