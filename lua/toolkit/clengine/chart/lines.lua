--- Gnuplot's commands for a line chart.
local axes = require "clengine.chart.axes"
local columns = require "clengine.chart.columns"
local csv = require "clengine.csv"
local gnuplot = require "clengine.chart.gnuplot"

local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999" }
local MARKS = { 7, 5, 9, 13, 11, 6, 4 }
local MAX_MARKED_POINTS = 60
--- The time to draw a stroke grows with the square of its length, if it keeps crossing itself.
local POINTS_IN_STROKE = 64

---@alias clengine.ChartLine { title: string, x: number[], y: number[] }

--- The rows' points, gathered into titled lines.
---@param rows table[]
---@param options clengine.ChartOptions
---@param positions table<string, integer>? of x's categories, unless it holds numbers
---@return clengine.ChartLine[]
local function gather(rows, options, positions)
  local lines, by_title = {}, {}
  local measured, series = columns.as_list(options.y), columns.as_list(options.series)
  for _, column in ipairs(measured) do
    for _, row in ipairs(rows) do
      local x, y = row[options.x], columns.measurement("chart.line", row, column, options.log_y)
      if y and columns.is_drawable(x, options.log_x) then
        local parts = { #measured > 1 and column or nil }
        for _, name in ipairs(series) do
          parts[#parts + 1] = type(row[name]) == "string" and row[name] or name .. " " .. csv.label(row[name])
        end
        local title = table.concat(parts, ", ")
        if not by_title[title] then
          by_title[title] = { title = title, x = {}, y = {} }
          lines[#lines + 1] = by_title[title]
        end
        table.insert(by_title[title].x, positions and positions[csv.label(x)] or x)
        table.insert(by_title[title].y, y)
      end
    end
  end
  return lines
end

---@param lines clengine.ChartLine[]
---@param axis "x"|"y"
---@return number least
---@return number greatest
local function extent(lines, axis)
  local least, greatest = math.huge, -math.huge
  for _, line in ipairs(lines) do
    for _, value in ipairs(line[axis]) do
      least, greatest = math.min(least, value), math.max(greatest, value)
    end
  end
  return least + 0.0, greatest + 0.0
end

--- A line's points from left to right, and at one x in the order of their rows.
---@param line clengine.ChartLine
---@return string
local function list_points(line)
  local x, order, is_rising = line.x, {}, true
  for point = 1, #x do
    order[point], is_rising = point, is_rising and (point == 1 or x[point - 1] <= x[point])
  end
  if not is_rising then
    table.sort(order, function(a, b)
      return x[a] < x[b] or (x[a] == x[b] and a < b)
    end)
  end
  local listed = {}
  for place, point in ipairs(order) do
    listed[#listed + 1] = ("%.17g %.17g"):format(x[point], line.y[point])
    -- The next stroke starts a point back, since gnuplot would join two that only meet.
    if place % POINTS_IN_STROKE == 0 then
      listed[#listed + 1] = ("\n%s\n%s"):format(listed[#listed - 1], listed[#listed])
    end
  end
  return table.concat(listed, "\n")
end

---@param lines clengine.ChartLine[]
---@param base boolean|number|nil
---@param width integer
---@return string
local function numeric_x_axis(lines, base, width)
  local least, greatest = extent(lines, "x")
  local tics = base == 2 and greatest >= 1024 and axes.powers_of_two(least, greatest, width)
  return axes.scale("x", base) .. "\n" .. (tics or axes.number_format("x", least, greatest))
end

---@param rows table[]
---@param options clengine.ChartOptions
---@param width integer in pixels
---@return string[]? commands nil if there is nothing to draw
return function(rows, options, width)
  local categories, positions
  if not columns.holds_numbers(rows, options.x) then
    categories, positions = columns.categories(rows, options.x)
  end
  local lines = gather(rows, options, positions)
  if #lines == 0 then return nil end
  local commands = {
    categories and axes.categories("x", categories) or numeric_x_axis(lines, options.log_x, width),
    axes.scale("y", options.log_y),
    axes.number_format("y", extent(lines, "y")),
    "set grid linetype 1 linecolor rgb '#e4e4e4'",
    #lines == 1 and lines[1].title == "" and "unset key\nset rmargin 5"
      or "set key outside right top Left reverse",
  }
  local plots = {}
  for index, line in ipairs(lines) do
    commands[#commands + 1] = ("$line%d << END\n%s\nEND"):format(index, list_points(line))
    local marks = ("linespoints pointtype %d pointsize 0.8"):format(MARKS[(index - 1) % #MARKS + 1])
    plots[index] = ("$line%d title %s with %s linewidth 2 linecolor rgb '%s'"):format(
      index,
      gnuplot.quote(line.title),
      #line.x > MAX_MARKED_POINTS and "lines" or marks,
      COLOURS[(index - 1) % #COLOURS + 1]
    )
  end
  commands[#commands + 1] = "plot " .. table.concat(plots, ", ")
  return commands
end
