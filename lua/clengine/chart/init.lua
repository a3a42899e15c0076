--- Line charts and heat maps from rows of results, drawn by gnuplot. docs/toolkit.md is the reference.
local cl = require "clengine"
local cli = require "clengine.cli"
local columns = require "clengine.chart.columns"
local csv = require "clengine.csv"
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
local MIN_SIDE, MAX_SIDE = 200, 16384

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
---@param options clengine.ChartOptions
---@return integer width
---@return integer height
local function check_look(call, options)
  for _, name in ipairs { "log_x", "log_y", "log_value" } do
    local base = options[name] or true
    local is_base = base == true or (type(base) == "number" and base > 1.1 and base < math.huge)
    errors.expect(is_base, ("%s: %s"):format(call, name), "true or a base such as 2", base)
  end
  local size = options.size or { 960, 600 }
  errors.expect(type(size) == "table", call .. ": size", "{ width, height }", size)
  for axis = 1, 2 do
    local side = type(size[axis]) == "number" and math.tointeger(size[axis])
    errors.expect(
      side and side >= MIN_SIDE and side <= MAX_SIDE,
      call .. ": size",
      ("%d to %d pixels"):format(MIN_SIDE, MAX_SIDE),
      size[axis]
    )
  end
  return size[1], size[2]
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
  errors.expect(type(options.x) == "string", call .. ": x", "a column's name", options.x)
  if #rows == 0 then errors.raise("%s: there are no rows to draw", call) end
  local used, width, height = check_columns(call, rows, options), check_look(call, options)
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
    cli.note("%s needs gnuplot (on Debian: sudo apt install gnuplot-nox); its data are in %s.csv", path, path)
  end
  return picture ~= nil
end

--- Draws y against x. Rows that lack a value are left out.
---@param path string ending in .png or .svg
---@param rows table[]
---@param options clengine.ChartOptions
---@return boolean drawn false without gnuplot, when the data go to PATH.csv and a line to standard error
function chart.line(path, rows, options)
  local names = { "x", "y", "series", "title", "x_label", "y_label", "log_x", "log_y", "size" }
  options = errors.check_options("chart.line", options, names)
  errors.expect(#columns.as_list(options.y) > 0, "chart.line: y", "a column's name", options.y)
  return draw("chart.line", path, rows, options, plot_lines)
end

--- Draws a cell for each x and y, coloured by its value.
---@param path string ending in .png or .svg
---@param rows table[]
---@param options clengine.ChartOptions
---@return boolean drawn
function chart.heatmap(path, rows, options)
  local names = { "x", "y", "value", "title", "x_label", "y_label", "value_label", "log_value", "size" }
  options = errors.check_options("chart.heatmap", options, names)
  for _, role in ipairs { "y", "value" } do
    errors.expect(
      type(options[role]) == "string",
      "chart.heatmap: " .. role,
      "a column's name",
      options[role]
    )
  end
  return draw("chart.heatmap", path, rows, options, plot_cells)
end

return chart
