--- The options for reading instances, for solving them and for the sweep.
local decimal = require "clengine.knapsack.decimal"
local generate = require "clengine.knapsack.generate"
local options = require "clengine.options"

local SOLVING, SWEEP = "Solving files", "The sweep"
local MOST_ITEMS, LARGEST_GROUP, MOST_REPEATS, MOST_IN_RANGE = 100000, 1 << 20, 1000, 10000

--- A budget may be given as text too.
local BYTES = options.kind("a whole number", function(value)
  return options.integer(1).accept(tonumber(value))
end)

local declared = {}

---@class clengine.knapsack.ReadOptions
---@field capacity number|string|nil
---@field decimal_mark "."|","|nil
---@field decimals integer?
---@field quantities boolean? whether a spreadsheet's quantity column is read

declared.reading = options.declare {
  {
    "capacity",
    options.kind("a number that is not negative, such as 2500 or 12.5", function(value)
      return decimal.parse_long(decimal.digits(value)) and value
    end),
    form = "C",
    group = SOLVING,
    help = "Needed for a spreadsheet; replaces any other file's.",
  },
  {
    "decimal_mark",
    options.kind('"." or ","', function(mark)
      return (mark == "." or mark == ",") and mark or nil
    end),
    form = "MARK",
    group = SOLVING,
    help = ". or , for a spreadsheet in which 1,234 could mean either.",
  },
  {
    "decimals",
    options.integer(0, decimal.MOST_PLACES),
    group = SOLVING,
    help = "Round profits and weights to N decimal places, for figures such as 0.30000000000000004.",
  },
  {
    "quantities",
    options.boolean,
    default = false,
    group = SOLVING,
    help = "Take up to as many of an item as a spreadsheet's quantity column says.",
  },
}

---@class clengine.knapsack.Options
---@field method "auto"|"dense"|"sparse"|"whole"|nil
---@field memory integer? the budget in bytes
---@field time_limit number? seconds for each instance
---@field partial boolean? whether to return the best so far after an interruption, or when memory runs out
---@field on_bounds fun(value: string, bound: string)? called now and then during a long search
---@field schedule "blocked"|"split"|nil by default blocked on a CPU
---@field width integer? by default the device's
---@field progress fun(fraction: number, cells: number)? called now and then during a large table

declared.solving = options.declare {
  {
    "method",
    options.choice { "auto", "dense", "sparse", "whole" },
    default = "auto",
    group = SOLVING,
    help = "Which tables to use; whole is a dense one with no reduction.",
  },
  {
    "time_limit",
    options.number(0),
    form = "SECONDS",
    group = SOLVING,
    help = "For each instance. Gives the best items found by then, and a bound.",
  },
  {
    "partial",
    options.of_type "boolean",
    about = "Return the best items found after Ctrl-C or when memory runs out, and do not raise.",
  },
  { "on_bounds", options.of_type "function", about = "Gets the best value and the bound during long work." },
  { "memory", BYTES, expected = "a whole number of bytes above 0", about = "As `--memory`, but in bytes." },
  { "schedule", options.choice { "blocked", "split" }, about = "Of dense tables. By default, the device's." },
  { "width", options.width, about = "The vector width. By default, the device's." },
  {
    "progress",
    options.of_type "function",
    about = "Gets the fraction done and the number of cells, during a table of 1e9 cells or more.",
  },
}

--- Whole numbers and ranges, as in 50,100:1000:100.
---@param word string
---@return integer[]?
---@return string? expected
local function read_ranges(word)
  local list = {}
  for part in (word .. ","):gmatch " *([^,]*)," do
    local first, last, step = (part:find ":" and part or ("%s:%s:1"):format(part, part)):match "^(%d+):(%d+):(%d+)$"
    first, last, step =
      math.tointeger(tonumber(first)), math.tointeger(tonumber(last)), math.tointeger(tonumber(step))
    if not (first and last and step) or step == 0 or last < first then
      return nil, "whole numbers such as 100,200 or FIRST:LAST:STEP"
    end
    if (last - first) // step >= MOST_IN_RANGE then
      return nil, ("no more than the limit of %d numbers in a range"):format(MOST_IN_RANGE)
    end
    for count = first, last, step do
      list[#list + 1] = count
    end
  end
  return list
end

---@class clengine.knapsack.SweepOptions
---@field sizes integer[]?
---@field groups integer[]?
---@field class string?
---@field seed integer?
---@field repeats integer? timed runs, after one that is checked
---@field devices clengine.Selector|clengine.Selector[]|nil
---@field share (fun(configuration: clengine.Configuration): any)? as in tune.sweep
---@field on_row (fun(row: clengine.Row))? as in tune.sweep

declared.sweep = options.declare {
  {
    "sizes",
    options.list(options.integer(1, MOST_ITEMS)),
    default = read_ranges "100:1000:100",
    read = read_ranges,
    group = SWEEP,
    help = "Numbers of items, or ranges FIRST:LAST:STEP.",
  },
  {
    "groups",
    options.list(options.integer(0, LARGEST_GROUP)),
    default = { 0, 64, 128, 256, 512, 1024 },
    read = read_ranges,
    group = SWEEP,
    help = "Work-group sizes; 0 is the driver's choice.",
  },
  {
    "class",
    options.choice(generate.CLASSES),
    default = generate.CLASS,
    group = SWEEP,
    help = "The kind of instance to generate.",
  },
  {
    "seed",
    options.integer(),
    default = generate.SEED,
    group = SWEEP,
    help = "For generating the instances.",
  },
  { "repeats", options.integer(1, MOST_REPEATS), default = 3, group = SWEEP, help = "Timed runs of each." },
  { "devices", options.any, default = "*", about = "A selector, or a list of them." },
  { "share", options.any, about = "As in `tune.sweep`." },
  { "on_row", options.any, about = "As in `tune.sweep`." },
}

return declared
