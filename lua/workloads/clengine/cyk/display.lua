--- Draws a chart as a triangle of text, the whole sentence's cell at the top and the tokens underneath.
local errors = require "clengine.errors"
local unicode = require "clengine.cyk.unicode"

local display = {}

local CELL_WIDTH = 24 -- a fuller cell takes more lines

---@param names clengine.cyk.Symbol[]
---@return string[]
local function wrap(names)
  local lines = { tostring(names[1] or ".") }
  for i = 2, #names do
    local longer = lines[#lines] .. " " .. names[i]
    if unicode.width(longer) <= CELL_WIDTH then
      lines[#lines] = longer
    else
      lines[#lines + 1] = tostring(names[i])
    end
  end
  return lines
end

---@param result clengine.cyk.Result one with a chart
---@return string
function display.chart(result)
  local chart = type(result) == "table" and result.chart or nil
  errors.expect(chart, "cyk.format_chart", "a result with a chart, from a parser with chart = true", result)
  ---@cast chart -nil
  local tokens = result.tokens or {}
  local rows, widths = {}, {}
  local function add_row(title, cells)
    local row = { title = title, height = 1 }
    for start, cell in ipairs(cells) do
      row[start] = wrap(type(cell) == "table" and cell or { errors.escape(tostring(cell)) })
      row.height = math.max(row.height, #row[start])
      for _, line in ipairs(row[start]) do
        widths[start] = math.max(widths[start] or 0, unicode.width(line))
      end
    end
    rows[#rows + 1] = row
  end
  for span = #chart, 1, -1 do
    add_row(tostring(span), chart[span])
  end
  add_row("", tokens)

  local lines, title_format = {}, "%" .. #tostring(#chart) .. "s"
  for index, row in ipairs(rows) do
    local edge = index < #rows and "|" or " "
    for line = 1, row.height do
      local parts = { title_format:format(line == 1 and row.title or "") }
      for start, cell in ipairs(row) do
        local shown = cell[line] or ""
        parts[#parts + 1] = shown .. (" "):rep(widths[start] - unicode.width(shown))
      end
      lines[#lines + 1] = (table.concat(parts, " " .. edge .. " ") .. " " .. edge):match "^.*%S" or ""
    end
  end
  return table.concat(lines, "\n")
end

return display
