--- The knapsack command's flags: from words to the library's options.
local cli = require "clengine.cli"
local decimal = require "clengine.knapsack.decimal"
local errors = require "clengine.errors"
local knapsack = require "clengine.knapsack"

local flags = {}

local SOLVER_FLAGS = { "capacity", "decimal_mark", "decimals", "method", "memory" }
local SWEEP_FLAGS = { "sizes", "groups", "class", "seed", "repeats", "output", "no_chart" }
local MOST_IN_RANGE, MOST_MIB = 10000, 1 << 30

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
      if not (first and last and step) or step == 0 or last < first then
        return nil,
          ("%s: expected whole numbers such as 100,200 or FIRST:LAST:STEP, got '%s'"):format(flag, word)
      end
      if (last - first) // step >= MOST_IN_RANGE then
        return nil,
          ("%s: '%s' is more than the limit of %d numbers in a range"):format(flag, part, MOST_IN_RANGE)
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
function flags.parser()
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
  parser:group(
    "Solving files",
    parser
      :option("--capacity", "Needed for a spreadsheet; replaces any other file's.")
      :argname("C")
      :convert(capacity),
    parser
      :option("--decimal-mark", ". or , for a spreadsheet in which 1,234 could mean either.")
      :argname "MARK",
    cli.whole_option(
      parser,
      "--decimals",
      { 0, decimal.MOST_PLACES },
      "Round profits and weights to N decimal places."
    ),
    parser
      :option(
        "--method",
        "auto (default), only dense or sparse tables, or the whole table with no reduction."
      )
      :argname "NAME",
    cli.number_option(
      parser,
      "--memory",
      "MIB",
      "The budget (default 1024). A few rows are kept even if they are larger."
    )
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
    cli.number_option(parser, "--seed", "N", "Of the instances (default 1)."),
    cli.number_option(parser, "--repeats", "N", "Timed runs of each (default 3)."),
    parser
      :option("-o --output", "The report (default results_knapsack.txt). A .csv and a .png go beside it.")
      :argname "FILE",
    parser:flag("--no-chart", "Do not draw that .png.")
  )
  return parser
end

--- Refuses the flags of the job that is not being done.
---@param parsed table
---@param names string[]
---@param purpose string
local function refuse(parsed, names, purpose)
  for _, name in ipairs(names) do
    if parsed[name] then cli.usage_error("--%s %s", name:gsub("_", "-"), purpose) end
  end
end

--- The options for solving files.
---@param parsed table
---@return table solving for knapsack.new
---@return table reading for knapsack.parse
function flags.options(parsed)
  refuse(parsed, SWEEP_FLAGS, "is for the sweep, which runs when no file is given")
  cli.check_usage(errors.check_choice, "--method", "method", parsed.method or "auto", knapsack.METHODS)
  cli.check_usage(errors.check_choice, "--decimal-mark", "mark", parsed.decimal_mark or ".", { ".", "," })
  local mib = parsed.memory
  if mib and (mib < 1 or mib > MOST_MIB) then
    cli.usage_error("--memory: expected from 1 to %d MiB, got %s", MOST_MIB, mib)
  end
  return { method = parsed.method, memory = mib and math.floor(mib * (1 << 20)) }, {
    capacity = parsed.capacity,
    decimal_mark = parsed.decimal_mark,
    decimals = parsed.decimals,
  }
end

---@param parsed table
---@return clengine.knapsack.SweepOptions
function flags.sweep_options(parsed)
  refuse(parsed, SOLVER_FLAGS, "needs a file to solve")
  return cli.check_usage(knapsack.sweep_options, {
    sizes = parsed.sizes,
    groups = parsed.groups,
    devices = parsed.device or (os.getenv "CLENGINE_DEVICE" or ""):match ".+",
    class = parsed.class,
    seed = parsed.seed,
    repeats = parsed.repeats,
  })
end

--- The sweep's files, once they are known to be writable: the report, and any table and chart.
---@param parsed table
---@return string[]
function flags.paths(parsed)
  local path = parsed.output or "results_knapsack.txt"
  local stem = cli.split_path(path)
  local paths = { path, stem .. ".csv", stem .. ".png" }
  if path == paths[2] or path == paths[3] then
    cli.usage_error("-o names the text report, such as %s.txt; the .csv and .png go beside it", stem)
  end
  if parsed.no_chart then paths[3] = nil end
  if path:find "^/dev/" then paths = { path } end
  cli.check_outputs(paths)
  return paths
end

return flags
