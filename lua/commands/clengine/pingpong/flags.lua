--- The pingpong command's flags: from words to the library's options, and the files to write.
local cli = require "clengine.cli"
local declared = require "clengine.pingpong.options"
local files = require "clengine.cli.files"
local pingpong = require "clengine.pingpong"

local flags = {}

local OUTPUT = "np.out"
-- A line of timings or of a check. NetPIPE's own file has fewer decimals.
local TIMED_LINE, CHECKED_LINE = "^ *%d+ [%d.]+ +%d+%." .. ("%d"):rep(11) .. "\n", "^ +%d+ %d+\n"

local EXAMPLES = {
  { "clengine pingpong -u 1048576", "Times messages of up to 1 MiB on this host, and draws the charts." },
  { "clengine pingpong -u 1048576 --mode device", "The same from one OpenCL buffer to another." },
  { "clengine pingpong -u 65536 -i", "Checks that every byte arrives." },
}

---@return any
function flags.parser()
  local parser = cli.parser(
    "pingpong",
    "Measures latency and bandwidth between two MPI ranks, as NetPIPE does.\nWithout mpirun, it starts both on this host.",
    { examples = EXAMPLES }
  )
  parser:usage "Usage: [mpirun -np 2] clengine pingpong [OPTIONS]"
  cli.add_options(parser, declared)
  parser
    :option("-o --output", ("Lines of bytes, Mbps and one-way seconds. Default: %s."):format(OUTPUT))
    :argname "FILE"
  parser:flag("--no-chart", "Do not draw np_latency.png and np_bandwidth.png, named after that file.")
  return parser
end

---@param parsed table
---@return clengine.pingpong.Options
function flags.options(parsed)
  return cli.check_usage(pingpong.options, cli.given(declared, parsed))
end

--- The files to write, once it is known that they may be: the table, and any charts of latency and bandwidth.
---@param parsed table
---@return string[]
function flags.paths(parsed)
  local path = parsed.output or not parsed.integrity and OUTPUT or nil
  local paths = { path }
  if path and not (parsed.integrity or parsed.no_chart or path:find "^/dev/") then
    local stem = cli.split_path(path)
    paths[2], paths[3] = stem .. "_latency.png", stem .. "_bandwidth.png"
    files.check_chart(paths[2], "bytes,latency")
    files.check_chart(paths[3], "bytes,bandwidth")
  end
  cli.check_outputs(paths)
  if path and not parsed.output then
    cli.check_replaceable(path, function(head)
      return head:find(TIMED_LINE) or head:find(CHECKED_LINE)
    end)
  end
  return paths
end

return flags
