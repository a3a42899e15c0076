--- Gnuplot's commands for a heat map.
local axes = require "clengine.chart.axes"
local columns = require "clengine.chart.columns"
local csv = require "clengine.csv"
local errors = require "clengine.errors"
local gnuplot = require "clengine.chart.gnuplot"

local MAX_LABELLED_SIDE = 14

---@param rows table[]
---@param options clengine.ChartOptions
---@return string[]? commands nil if there is nothing to draw
return function(rows, options)
  local y_column = options.y --[[@as string]]
  local xs, x_positions = columns.categories(rows, options.x)
  local ys, y_positions = columns.categories(rows, y_column)
  local cells, taken, least, greatest = {}, {}, math.huge, -math.huge
  for _, row in ipairs(rows) do
    local x, y = csv.label(row[options.x]), csv.label(row[y_column])
    local value = columns.measurement("chart.heatmap", row, options.value, options.log_value)
    if value and x_positions[x] and y_positions[y] then
      local place = x_positions[x] .. " " .. y_positions[y]
      if taken[place] then
        errors.raise(
          "chart.heatmap: two rows have %s %s and %s %s; pass one row for each cell",
          options.x,
          x,
          y_column,
          y
        )
      end
      taken[place], cells[#cells + 1] = true, ("%s %.17g"):format(place, value)
      least, greatest = math.min(least, value), math.max(greatest, value)
    end
  end
  if #cells == 0 then return nil end
  if least == greatest then greatest = least + math.max(math.abs(least), 1e-9) end
  local numbers = ", $cells using 1:2:(sprintf('%.3g', $3)) with labels"
  return {
    axes.categories("x", xs),
    axes.categories("y", ys),
    axes.scale("cb", options.log_value),
    ("set cbrange [%.17g:%.17g]"):format(least, greatest),
    axes.colour_tics(options.log_value, least, greatest),
    "set cblabel " .. gnuplot.quote(options.value_label or options.value),
    "set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#2b8cbe')",
    "unset key\nset xtics scale 0\nset ytics scale 0",
    "$cells << END\n" .. table.concat(cells, "\n") .. "\nEND",
    "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror fillcolor palette fillstyle solid border"
      .. (math.max(#xs, #ys) <= MAX_LABELLED_SIDE and numbers or ""),
  }
end
