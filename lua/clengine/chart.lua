--- Line charts and heat maps from rows of results, drawn by gnuplot. The script that it gets holds only
--- numbers and quoted labels.
local cl = require "clengine"
local cli = require "clengine.cli"
local csv = require "clengine.csv"
local errors = require "clengine.errors"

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
local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999" }
local MARKS = { 7, 5, 9, 13, 11, 6, 4 }
local MAX_SIDE, MAX_MARKED_POINTS, MAX_TICS, MAX_LABELLED_SIDE = 16384, 60, 16, 14
local COMMAND_NOT_FOUND = 127

--- Every byte is an octal escape, since gnuplot's own quoting has gaps. Its SVG would pass "&#x" on as
--- markup, so a zero-width space parts that.
---@param value any
---@return string
local function quote(value)
  local label = csv.label(value):gsub("%c", " "):gsub("&#", "&\u{200B}#")
  if not utf8.len(label) then label = label:gsub("[\128-\255]", "?") end
  return '"' .. label:gsub(".", function(byte)
    return ("\\%03o"):format(byte:byte())
  end) .. '"'
end

---@param names string|string[]|nil
---@return string[]
local function as_list(names)
  return type(names) == "table" and names or { names }
end

---@param value any
---@param is_logarithmic any
---@return boolean
local function is_drawable(value, is_logarithmic)
  if type(value) ~= "number" then return value ~= nil end
  return math.abs(value) < math.huge and (value > 0 or not is_logarithmic)
end

--- A column's distinct values, rising if they are numbers and else as they first appear.
---@param rows table[]
---@param column string
---@return any[] values
---@return table<string, integer> positions by label
---@return boolean are_numbers
local function categories(rows, column)
  local values, positions, are_numbers = {}, {}, true
  for _, row in ipairs(rows) do
    local value = row[column]
    if is_drawable(value) and not positions[csv.label(value)] then
      values[#values + 1], positions[csv.label(value)] = value, 0
      are_numbers = are_numbers and type(value) == "number"
    end
  end
  if are_numbers then table.sort(values) end
  for position, value in ipairs(values) do
    positions[csv.label(value)] = position
  end
  return values, positions, are_numbers
end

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
local function category_axis(axis, values)
  local tics, labels = {}, tic_labels(values)
  for position = 1, #values, (#values - 1) // MAX_TICS + 1 do
    local label = labels[position]
    tics[#tics + 1] = ("%s %d"):format(quote(label:gsub("%%", "%%%%")), position)
  end
  return ("set %srange [0.5:%d.5]\nset %stics (%s)"):format(axis, #values, axis, table.concat(tics, ", "))
end

---@param axis string
---@param base boolean|number|nil
---@return string
local function scale(axis, base)
  return base and ("set logscale %s %.17g"):format(axis, base == true and 10 or base) or ""
end

--- Gnuplot marks a log scale only at powers of the base, and a narrow range may hold none.
---@param base boolean|number|nil
---@param least number
---@param greatest number
---@return string
local function colour_tics(base, least, greatest)
  if not base or greatest / least >= (base == true and 10 or base) ^ 2 then return "" end
  local values, tics = { least, least * math.sqrt(greatest / least), greatest }, {}
  for position, label in ipairs(tic_labels(values)) do
    tics[position] = ("%s %.17g"):format(quote(label), values[position])
  end
  return ("set cbtics (%s)"):format(table.concat(tics, ", "))
end

--- Six digits, and more for a range that is narrow beside its values.
---@param axis "x"|"y"
---@param lines number[][][]
---@return string
local function number_format(axis, lines)
  local least, greatest = math.huge, -math.huge
  for _, line in ipairs(lines) do
    for _, point in ipairs(line) do
      local value = point[axis == "x" and 1 or 2] + 0.0
      least, greatest = math.min(least, value), math.max(greatest, value)
    end
  end
  local shared = least < greatest and math.log(math.abs(greatest) / (greatest - least), 10) or 0
  return ("set format %s '%%.%dg'"):format(axis, math.ceil(math.max(6, shared + 3)))
end

---@param call string
---@param row table
---@param column string
---@param is_logarithmic any
---@return number? value nil if there is none that can be drawn
local function measurement(call, row, column, is_logarithmic)
  local value = row[column]
  errors.expect(
    value == nil or type(value) == "number",
    ("%s: column %s"):format(call, column),
    "numbers",
    value
  )
  return is_drawable(value, is_logarithmic) and value or nil
end

--- The rows' points, gathered into titled lines.
---@param rows table[]
---@param options clengine.ChartOptions
---@param place fun(x: any): number
---@return { title: string, [integer]: number[] }[]
local function gather_lines(rows, options, place)
  local lines, by_title, columns = {}, {}, as_list(options.y)
  for _, column in ipairs(columns) do
    for position, row in ipairs(rows) do
      local x, y = row[options.x], measurement("chart.line", row, column, options.log_y)
      if y and is_drawable(x, options.log_x) then
        local parts = { #columns > 1 and column or nil }
        for _, name in ipairs(as_list(options.series)) do
          parts[#parts + 1] = type(row[name]) == "string" and row[name] or name .. " " .. csv.label(row[name])
        end
        local title = table.concat(parts, ", ")
        if not by_title[title] then
          by_title[title] = { title = title }
          lines[#lines + 1] = by_title[title]
        end
        table.insert(by_title[title], { place(x), y, position })
      end
    end
  end
  return lines
end

---@param rows table[]
---@param options clengine.ChartOptions
---@return string[]? commands nil if there is nothing to draw
local function plot_lines(rows, options)
  local values, positions, are_numbers = categories(rows, options.x)
  local lines = gather_lines(rows, options, function(x)
    return are_numbers and x or positions[csv.label(x)]
  end)
  if #lines == 0 then return nil end
  local is_binary = options.log_x == 2 and are_numbers and values[#values] >= 1024
  for _, value in ipairs(is_binary and values or {}) do
    is_binary = is_binary and (value >= 1 or value <= 0) -- that format garbles fractions
  end
  local commands = {
    are_numbers and scale("x", options.log_x) or category_axis("x", values),
    scale("y", options.log_y),
    is_binary and "set format x '%.0b%B'" or number_format("x", lines),
    number_format("y", lines),
    "set grid linetype 1 linecolor rgb '#e4e4e4'",
    "set key outside right top Left reverse",
  }
  local plots = {}
  for index, line in ipairs(lines) do
    table.sort(line, function(a, b)
      return a[1] < b[1] or (a[1] == b[1] and a[3] < b[3])
    end)
    commands[#commands + 1] = ("$line%d << END"):format(index)
    for _, point in ipairs(line) do
      commands[#commands + 1] = ("%.17g %.17g"):format(point[1], point[2])
    end
    commands[#commands + 1] = "END"
    plots[index] = ("$line%d title %s with linespoints linewidth 2 linecolor rgb '%s' pointtype %d pointsize %g"):format(
      index,
      quote(line.title),
      COLOURS[(index - 1) % #COLOURS + 1],
      MARKS[(index - 1) % #MARKS + 1],
      #line > MAX_MARKED_POINTS and 0 or 0.8
    )
  end
  commands[#commands + 1] = "plot " .. table.concat(plots, ", ")
  return commands
end

---@param rows table[]
---@param options clengine.ChartOptions
---@return string[]? commands nil if there is nothing to draw
local function plot_cells(rows, options)
  local y_column = options.y --[[@as string]]
  local xs, x_positions = categories(rows, options.x)
  local ys, y_positions = categories(rows, y_column)
  local cells, taken, least, greatest = {}, {}, math.huge, -math.huge
  for _, row in ipairs(rows) do
    local x, y = csv.label(row[options.x]), csv.label(row[y_column])
    local value = measurement("chart.heatmap", row, options.value, options.log_value)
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
    category_axis("x", xs),
    category_axis("y", ys),
    scale("cb", options.log_value),
    ("set cbrange [%.17g:%.17g]"):format(least, greatest),
    colour_tics(options.log_value, least, greatest),
    "set cblabel " .. quote(options.value_label or options.value),
    "set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#2b8cbe')",
    "unset key\nset xtics scale 0\nset ytics scale 0",
    "$cells << END\n" .. table.concat(cells, "\n") .. "\nEND",
    "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror fillcolor palette fillstyle solid border"
      .. (math.max(#xs, #ys) <= MAX_LABELLED_SIDE and numbers or ""),
  }
end

--- Gnuplot's PNG draws a character that no font has as a box that covers the chart, so its code stands in.
---@param script string in which `quote` wrote every label
---@return string
local function spell_missing_glyphs(script)
  local have_font = {}
  local function spell(character)
    local code = utf8.codepoint(character, 1, 1, true)
    if have_font[code] == nil then
      local fonts <close> = assert(io.popen(("fc-list :charset=%x family 2>/dev/null"):format(code)))
      have_font[code] = fonts:read "a" ~= ""
    end
    return have_font[code] and character or ("<U+%04X>"):format(code)
  end
  return (
    script:gsub('"([\\%d]*)"', function(escapes)
      local label = escapes:gsub("\\(%d%d%d)", function(octal)
        return string.char(tonumber(octal, 8))
      end)
      return quote((label:gsub("&\u{200B}#", "&#"):gsub("[\194-\244][\128-\191]+", spell)))
    end)
  )
end

--- Runs a script, and gives the picture; nil if gnuplot is not installed.
---@param call string
---@param script string
---@return string?
local function run_gnuplot(call, script)
  local script_path, log_path = os.tmpname(), os.tmpname()
  local _ <close> = setmetatable({}, {
    __close = function()
      os.remove(script_path)
      os.remove(log_path)
    end,
  })
  cl.write_file(script_path, script)
  local pipe = assert(io.popen(("gnuplot --default-settings %s 2>%s"):format(script_path, log_path)))
  local picture = pipe:read "a"
  local succeeded, _, status = pipe:close()
  if succeeded or status == COMMAND_NOT_FOUND then return succeeded and picture or nil end
  local log <close> = assert(io.open(log_path))
  errors.raise("%s: gnuplot failed: %s", call, log:read("a"):match "([^\n]*%S)%s*$" or status)
end

--- The columns that the options name, each of which some row must have.
---@param call string
---@param rows table[]
---@param options clengine.ChartOptions
---@return string[]
local function check_columns(call, rows, options)
  local known, seen, used = {}, {}, {}
  for _, row in ipairs(rows) do
    errors.expect(type(row) == "table", call, "rows that are tables", row)
    for name in pairs(row) do
      if type(name) == "string" and not seen[name] then
        known[#known + 1], seen[name] = name, true
      end
    end
  end
  table.sort(known)
  for _, role in ipairs { "x", "series", "y", "value" } do
    for _, name in ipairs(as_list(options[role])) do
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
      side and side >= 200 and side <= MAX_SIDE,
      call .. ": size",
      "200 to 16384 pixels",
      size[axis]
    )
  end
  return size[1], size[2]
end

---@param call string
---@param path string
---@param rows table[]
---@param options clengine.ChartOptions
---@param plot fun(rows: table[], options: clengine.ChartOptions): string[]?
---@return boolean drawn
local function draw(call, path, rows, options, plot)
  local terminal = type(path) == "string" and TERMINALS[path:lower():match "%.(%a+)$"]
  errors.expect(terminal, call, "a path that ends in .png or .svg", path)
  errors.expect(type(rows) == "table", call, "a list of rows", rows)
  errors.expect(type(options.x) == "string", call .. ": x", "a column's name", options.x)
  if #rows == 0 then errors.raise("%s: there are no rows to draw", call) end
  local columns, width, height = check_columns(call, rows, options), check_look(call, options)
  local commands = plot(rows, options)
    or errors.raise("%s: no row has values to draw; they must be finite, and above 0 on a log scale", call)
  ---@cast commands -nil

  local script = table.concat({
    "set encoding utf8",
    ("set terminal %s size %d,%d noenhanced font 'sans,12' background 'white'"):format(
      terminal,
      width,
      height
    ),
    "set title " .. quote(options.title),
    "set xlabel " .. quote(options.x_label or options.x),
    "set ylabel " .. quote(options.y_label or table.concat(as_list(options.y), ", ")),
    "set format '%g'\nset tics nomirror",
    table.concat(commands, "\n"),
    "",
  }, "\n")
  local picture = run_gnuplot(call, terminal == TERMINALS.png and spell_missing_glyphs(script) or script)
  cl.write_file(picture and path or path .. ".csv", picture or csv.encode(rows, columns))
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
  errors.expect(#as_list(options.y) > 0, "chart.line: y", "a column's name", options.y)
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
