--- Turns figures into a Markdown table, which reads as well in a terminal, and puts it into a document.
local errors = require "clengine.errors"

local report = {}

local OURS = "clengine"
local COLUMNS = { "Measure", OURS, "Peers", "Times better", "Target", "Result" }

---@param map table<string, any>
---@return string[]
function report.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

--- Three significant digits, or the whole number if it has more.
---@param value number
---@param unit string?
---@return string
function report.figure(value, unit)
  return (math.abs(value) >= 999.5 and "%.0f" or "%.3g"):format(value) .. (unit and " " .. unit or "")
end
local figure = report.figure

---@class bench.Row
---@field met boolean? nil without a target
---@field [integer] string the cells

---@param met boolean?
---@param ... string the cells before the result
---@return bench.Row
local function row(met, ...)
  local cells = { met = met, ... }
  cells[#cells + 1] = met == nil and "" or met and "met" or "missed"
  return cells
end

---@class bench.Comparison
---@field label string
---@field unit string
---@field figures table<string, number> ours under "clengine", and each peer's under its name
---@field higher_is_better boolean? as for a rate
---@field target number? how many times better than the best peer ours must be
---@field aim number? a ratio that is hoped for; missing it is no failure

---@param comparison bench.Comparison
---@return string peer
---@return number ratio how many times better ours is
function report.best_peer(comparison)
  local ours, best, least = comparison.figures[OURS], nil, math.huge
  for _, name in ipairs(report.sorted_keys(comparison.figures)) do
    local theirs = comparison.figures[name]
    local ratio = comparison.higher_is_better and ours / theirs or theirs / ours
    if name ~= OURS and (ratio < least or not best) then
      best, least = name, ratio
    end
  end
  return assert(best, "a comparison needs a peer"), least
end

---@param comparison bench.Comparison
---@return bench.Row
function report.comparison_row(comparison)
  errors.check_options(
    "compare",
    comparison,
    { "label", "unit", "figures", "higher_is_better", "target", "aim" }
  )
  local ours, unit, target = comparison.figures[OURS], comparison.unit, comparison.target
  local peers, _, ratio = {}, report.best_peer(comparison)
  for _, name in ipairs(report.sorted_keys(comparison.figures)) do
    peers[#peers + 1] = name ~= OURS and name .. " " .. figure(comparison.figures[name], unit) or nil
  end
  return row(
    target and ratio >= target,
    comparison.label,
    figure(ours, unit),
    table.concat(peers, ", "),
    figure(ratio),
    (target and "at least " .. figure(target) or "")
      .. (comparison.aim and (target and ", aim " or "aim ") .. figure(comparison.aim) or "")
  )
end

---@class bench.Limit
---@field label string
---@field unit string?
---@field figure number
---@field at_most number?
---@field at_least number? in place of `at_most`; with neither, the figure is only shown
---@field growth ("time"|"memory")? what the figure is the ratio of, between ten times an input and the input

---@param limit bench.Limit
---@return bench.Row
function report.limit_row(limit)
  errors.check_options("limit", limit, { "label", "unit", "figure", "at_most", "at_least", "growth" })
  local met, target = nil, ""
  if limit.at_most then
    met, target = limit.figure <= limit.at_most, "at most " .. figure(limit.at_most, limit.unit)
  elseif limit.at_least then
    met, target = limit.figure >= limit.at_least, "at least " .. figure(limit.at_least, limit.unit)
  end
  return row(met, limit.label, figure(limit.figure, limit.unit), "", "", target)
end

---@param measure bench.Comparison|bench.Limit
---@return bench.Row
function report.row(measure)
  return (measure.figures and report.comparison_row or report.limit_row)(measure)
end

---@param rows string[][]
---@param headings string[]? by default those of `row`
---@return string
function report.table(rows, headings)
  headings = headings or COLUMNS
  local rule, widths = {}, {}
  for column, heading in ipairs(headings) do
    widths[column] = #heading
    for _, cells in ipairs(rows) do
      widths[column] = math.max(widths[column], utf8.len(cells[column]))
    end
    rule[column] = ("-"):rep(widths[column])
  end
  local lines = {}
  for i, cells in ipairs { headings, rule, table.unpack(rows) } do
    local padded = {}
    for column, cell in ipairs(cells) do
      padded[column] = cell .. (" "):rep(widths[column] - utf8.len(cell))
    end
    lines[i] = "| " .. table.concat(padded, " | ") .. " |"
  end
  return table.concat(lines, "\n")
end

--- The document with the text between a section's two markers replaced.
---@param document string
---@param name string
---@param section string
---@return string
function report.with_section(document, name, section)
  local opening, closing = ("<!-- begin %s -->"):format(name), ("<!-- end %s -->"):format(name)
  local marked = opening .. "\n" .. section .. "\n" .. closing
  local first = document:find(opening, 1, true)
  local _, last = document:find(closing, first, true)
  if not (first and last) then errors.raise("the document lacks %s or %s", opening, closing) end
  return document:sub(1, first - 1) .. marked .. document:sub(last + 1)
end

return report
