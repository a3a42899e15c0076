--- Line charts and heat maps from rows of results, drawn by gnuplot. docs/toolkit.md is the reference.
local cl = require "clengine"
local columns = require "clengine.chart.columns"
local console = require "clengine.console"
local csv = require "clengine.csv"
local declarations = require "clengine.options"
local errors = require "clengine.errors"
local gnuplot = require "clengine.chart.gnuplot"
local plot_cells = require "clengine.chart.heatmap"
local plot_lines = require "clengine.chart.lines"

local chart = {}

---@class clengine.ChartOptions
---@field x string a column
---@field y string|string[] a column; in a line chart, a list draws a line for each
---@field series string|string[]|nil in a line chart: a line for each value of these columns
---@field value string? in a heat map: the column that gives the colour
---@field title string?
---@field x_label string?
---@field y_label string?
---@field value_label string?
---@field log_x boolean|number|nil true for base 10, or the base
---@field log_y boolean|number|nil
---@field log_value boolean|number|nil
---@field size integer[]? width and height in pixels

local TERMINALS = { png = "pngcairo", svg = "svg" }

local column = declarations.like(declarations.of_type "string", { expected = "a column's name" })
local base = declarations.kind("true or a base such as 2", function(value)
  return (value == true or type(value) == "number" and value > 1.1 and value < math.huge) and value or nil
end)

local label = declarations.like(declarations.any, { expected = "text" })

-- stylua: ignore
chart.OPTIONS = declarations.declare {
  { "x", column, required = true, about = "Values that are not numbers are categories" },
  { "y", declarations.either(column, declarations.list(column)), required = true, expected = "a column's name or a list of them",
    about = "A line for each. A heat map takes one column, and one row for each `x` and `y`" },
  { "series", declarations.any, expected = "a column's name or a list of them", about = "Line chart: a line for each value of these columns" },
  { "value", column, required = true, about = "Heat map only: what gives the colour" },
  { "log_x", base, about = "Line chart. With 2, large values read 4Ki, 1Mi and so on" },
  { "log_y", base, about = "Line chart" },
  { "log_value", base, about = "Heat map" },
  { "title", label, about = "Above the chart" },
  { "x_label", label, about = "By default the column's name" },
  { "y_label", label, about = "Likewise" },
  { "value_label", label, about = "Likewise" },
  { "size", declarations.list(declarations.integer(200, 16384), 2), default = { 960, 600 },
    expected = "{ width, height }, each 200 to 16384 pixels", about = "Of the whole picture" },
}

---@param names string
---@param ... clengine.Option further ones
---@return clengine.Declaration
local function choose(names, ...)
  local chosen = { ... }
  for name in (names .. " title x_label y_label size"):gmatch "%S+" do
    chosen[#chosen + 1] = chart.OPTIONS.by_name[name]
  end
  return declarations.declare(chosen)
end

local LINE = choose "x y series log_x log_y"
local HEATMAP = choose("x value value_label log_value", { "y", column, required = true })

--- The columns that the options name, each of which some row must have.
---@param call string
---@param rows table[]
---@param options clengine.ChartOptions
---@return string[]
local function check_columns(call, rows, options)
  local known, used = csv.column_names(call, rows), {}
  for _, role in ipairs { "x", "series", "y", "value" } do
    for _, name in ipairs(columns.as_list(options[role])) do
      errors.check_choice(("%s: %s"):format(call, role), "column", name, known)
      used[#used + 1] = name
    end
  end
  return used
end

---@param call string
---@param path string
---@param rows table[]
---@param options clengine.ChartOptions
---@param plot fun(rows: table[], options: clengine.ChartOptions, width: integer): string[]?
---@return boolean drawn
local function draw(call, path, rows, options, plot)
  local terminal = type(path) == "string" and TERMINALS[path:lower():match "%.(%a+)$"]
  errors.expect(terminal, call, "a path that ends in .png or .svg", path)
  errors.expect(type(rows) == "table", call, "a list of rows", rows)
  if #rows == 0 then errors.raise("%s: there are no rows to draw", call) end
  local used, width, height = check_columns(call, rows, options), table.unpack(options.size)
  local commands = plot(rows, options, width)
    or errors.raise("%s: no row has values to draw; they must be finite, and above 0 on a log scale", call)
  ---@cast commands -nil

  local script = table.concat({
    "set encoding utf8",
    ("set terminal %s size %d,%d noenhanced font 'sans,12' background 'white'"):format(
      terminal,
      width,
      height
    ),
    "set title " .. gnuplot.quote(options.title),
    "set xlabel " .. gnuplot.quote(options.x_label or options.x),
    "set ylabel " .. gnuplot.quote(options.y_label or table.concat(columns.as_list(options.y), ", ")),
    "set format '%g'\nset tics nomirror",
    table.concat(commands, "\n"),
    "",
  }, "\n")
  local picture =
    gnuplot.run(call, terminal == TERMINALS.png and gnuplot.spell_missing_glyphs(script) or script)
  cl.write_file(picture and path or path .. ".csv", picture or csv.encode(rows, used))
  if not picture then
    console.note(
      "%s needs gnuplot (on Debian: sudo apt install gnuplot-nox); its data are in %s.csv",
      path,
      path
    )
  end
  return picture ~= nil
end

--- Draws y against x. Rows that lack a value are left out.
---@param path string ending in .png or .svg
---@param rows table[]
---@param options clengine.ChartOptions
---@return boolean drawn false without gnuplot, when the data go to PATH.csv and a line to standard error
function chart.line(path, rows, options)
  return draw("chart.line", path, rows, LINE:check("chart.line", options), plot_lines)
end

--- Draws a cell for each x and y, coloured by its value.
---@param path string ending in .png or .svg
---@param rows table[]
---@param options clengine.ChartOptions
---@return boolean drawn
function chart.heatmap(path, rows, options)
  return draw("chart.heatmap", path, rows, HEATMAP:check("chart.heatmap", options), plot_cells)
end

return errors.strict("chart", chart)
