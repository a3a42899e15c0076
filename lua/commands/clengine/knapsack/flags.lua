--- The knapsack command's flags: from words to the library's options, and the sweep's files.
local cli = require "clengine.cli"
local declared = require "clengine.knapsack.options"
local files = require "clengine.cli.files"
local knapsack = require "clengine.knapsack"
local options = require "clengine.options"

local flags = {}

local MIB = 1 << 20
local EXAMPLES = {
  { "clengine knapsack kit.csv --capacity 12.5", "Picks the most valuable rows that fit." },
  {
    "printf 'amount\\n19.90\\n45\\n30.10\\n' | clengine knapsack - --capacity 50",
    "Finds amounts that add up.",
  },
  { "clengine knapsack stock.csv --capacity 400 --quantities", "Takes up to each row's quantity." },
  { "clengine knapsack hard.txt --time-limit 10", "Gives the best items found in ten seconds." },
  { "clengine knapsack --sizes 200,400 --groups 0,64", "Times the table, and draws a chart." },
}
local BUDGET = options.declare {
  {
    "memory",
    options.number(1, 1 << 30),
    form = "MIB",
    expected = "from 1 to 1073741824 MiB",
    group = "Solving files",
    help = "For tables and states. By default, states get a quarter of the device's.",
  },
}
local OUTPUT = options.declare {
  {
    "output",
    options.of_type "string",
    default = "results_knapsack.txt",
    aliases = { "o" },
    form = "FILE",
    group = "The sweep",
    help = "The report. A .csv and a .png go beside it.",
  },
  { "chart", options.boolean, default = true, group = "The sweep", help = "Do not draw that .png." },
}

---@return any
function flags.parser()
  local parser = cli.parser(
    "knapsack",
    "Solves knapsack instances exactly. With no file, it times the table on every device and work-group size.",
    { examples = EXAMPLES }
  )
  parser:usage "Usage: clengine knapsack [FILE...] [OPTIONS]"
  local about_files = "Pisinger, kplib or Jooken instances, or a spreadsheet's CSV with value and weight "
    .. "columns, or with one of amounts. - is standard input."
  parser:argument("files", about_files):args "*"
  cli.add_options(parser, declared.reading, declared.solving, BUDGET, declared.sweep, OUTPUT)
  return parser
end

--- The options for solving files.
---@param parsed table
---@return table solving for knapsack.new
---@return table reading for knapsack.parse
function flags.options(parsed)
  cli.forbid(parsed, "is for the sweep, which runs when no file is given", declared.sweep, OUTPUT)
  local solving = cli.options(declared.solving, parsed)
  local budget = cli.options(BUDGET, parsed).memory
  solving.memory = budget and math.floor(budget * MIB)
  return solving, cli.options(declared.reading, parsed)
end

---@param parsed table
---@return clengine.knapsack.SweepOptions
function flags.sweep_options(parsed)
  cli.forbid(parsed, "needs a file to solve", declared.reading, declared.solving, BUDGET)
  local given = cli.given(declared.sweep, parsed)
  given.devices = parsed.device or (os.getenv "CLENGINE_DEVICE" or ""):match ".+"
  return cli.check_usage(knapsack.sweep_options, given)
end

local REPORT_START, TABLE_START = "^Knapsack sweep: ", "^index,device,device_index,size,group,status,"

--- The sweep's files, once it is known that they may be written: the report, and any table and chart.
---@param parsed table
---@return string[]
function flags.paths(parsed)
  local wanted = cli.options(OUTPUT, parsed)
  local path, stem = wanted.output, cli.split_path(wanted.output)
  local paths = { path, stem .. ".csv", stem .. ".png" }
  if path == paths[2] or path == paths[3] then
    cli.usage_error("-o names the text report, such as %s.txt; the .csv and .png go beside it", stem)
  end
  if not wanted.chart then paths[3] = nil end
  if path:find "^/dev/" then paths = { path } end
  cli.check_outputs(paths)
  if not parsed.output then files.check_start(path, REPORT_START) end
  local has_table = paths[2] and files.check_start(paths[2], TABLE_START)
  -- Any script can draw such a chart, so it is a sweep's only beside that sweep's table.
  if paths[3] then files.check_chart(paths[3], "items,line,milliseconds", not has_table) end
  return paths
end

return flags
