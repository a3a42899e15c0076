--- Gnuplot's commands for a chart's axes.
local csv = require "clengine.csv"
local gnuplot = require "clengine.chart.gnuplot"

local axes = {}

local MAX_TICS, PIXELS_PER_BINARY_TIC = 16, 72
local BINARY_PREFIXES = { "Ki", "Mi", "Gi", "Ti", "Pi", "Ei" }
local BINARY_STEPS = { 1, 2, 5, 10, 20, 50, 100, 1000 }

--- Four digits, or as many more as tell the floats apart. Whole numbers are written out.
---@param values any[]
---@return string[]
local function tic_labels(values)
  local labels = {}
  for digits = 4, 17 do
    local seen, are_distinct = {}, true
    for position, value in ipairs(values) do
      local label = csv.label(value)
      if math.type(value) == "float" then
        label = (value % 1 == 0 and math.abs(value) < 1e9 and "%.0f" or "%." .. digits .. "g"):format(value)
      end
      labels[position], are_distinct, seen[label] = label, are_distinct and not seen[label], true
    end
    if are_distinct then break end
  end
  return labels
end

--- An axis with a place for each value. Gnuplot reads a tic's label as a format.
---@param axis "x"|"y"
---@param values any[]
---@return string
function axes.categories(axis, values)
  local tics, labels = {}, tic_labels(values)
  for position = 1, #values, (#values - 1) // MAX_TICS + 1 do
    local label = labels[position]
    tics[#tics + 1] = ("%s %d"):format(gnuplot.quote(label:gsub("%%", "%%%%")), position)
  end
  return ("set %srange [0.5:%d.5]\nset %stics (%s)"):format(axis, #values, axis, table.concat(tics, ", "))
end

---@param axis string
---@param base boolean|number|nil
---@return string
function axes.scale(axis, base)
  return base and ("set logscale %s %.17g"):format(axis, base == true and 10 or base) or ""
end

--- Gnuplot marks a log scale only at powers of the base, and a narrow range may hold none.
---@param base boolean|number|nil
---@param least number
---@param greatest number
---@return string
function axes.colour_tics(base, least, greatest)
  if not base or greatest / least >= (base == true and 10 or base) ^ 2 then return "" end
  local values, tics = { least, least * math.sqrt(greatest / least), greatest }, {}
  for position, label in ipairs(tic_labels(values)) do
    tics[position] = ("%s %.17g"):format(gnuplot.quote(label), values[position])
  end
  return ("set cbtics (%s)"):format(table.concat(tics, ", "))
end

--- Six digits, and more for a range that is narrow beside its values.
---@param axis "x"|"y"
---@param least number
---@param greatest number
---@return string
function axes.number_format(axis, least, greatest)
  local shared = least < greatest and math.log(math.abs(greatest) / (greatest - least), 10) or 0
  return ("set format %s '%%.%dg'"):format(axis, math.ceil(math.max(6, shared + 3)))
end

--- An x axis with powers of two, which read 512, 1Ki, 2Ki and so on. Gnuplot's own format would write "1ki".
---@param least number above 0
---@param greatest number
---@param width integer the chart's, in pixels
---@return string
function axes.powers_of_two(least, greatest, width)
  local first, last = math.floor(math.log(least, 2)), math.min(math.ceil(math.log(greatest, 2)), 1023)
  first = math.min(first, last - 1)
  local step
  for _, candidate in ipairs(BINARY_STEPS) do
    step = candidate
    if (last - first) // step < width // PIXELS_PER_BINARY_TIC then break end
  end
  local tics = {}
  for exponent = -(-first // step) * step, last, step do
    local prefix = BINARY_PREFIXES[exponent // 10]
    local label = prefix and (1 << exponent % 10) .. prefix or ("%g"):format(2 ^ exponent)
    tics[#tics + 1] = ("%s %.17g"):format(gnuplot.quote(label), 2 ^ exponent)
  end
  return ("set xrange [%.17g:%.17g]\nset xtics (%s)"):format(2 ^ first, 2 ^ last, table.concat(tics, ", "))
end

return axes
