--- One sentence's result as the cyk command prints it.
local cli = require "clengine.cli"
local cyk = require "clengine.cyk"

local report = {}

---@param holder { log2p: number?, weight: number? }
---@return string?
local function score_of(holder)
  return holder.log2p and ("log2 p = %.6f"):format(holder.log2p)
    or holder.weight and ("weight %.14g"):format(holder.weight)
end

---@param result clengine.cyk.Result
---@return string
local function verdict_of(result)
  local parts = { result.refused and "refused" or result.accepted and "accepted" or "rejected" }
  parts[#parts + 1] = result.fallback and "fallback" or nil
  parts[#parts + 1] = result.reason
  if result.accepted and result.count then
    local count = result.count == "inf" and "infinitely many" or result.count
    parts[#parts + 1] = (result.approximate and "about " or "")
      .. count
      .. (count == "1" and " tree" or " trees")
  end
  parts[#parts + 1] = score_of(result)
  if result.accepted and result.log2_inside then
    parts[#parts + 1] = ("log2 inside = %.6f"):format(result.log2_inside)
  end
  return table.concat(parts, ", ")
end

---@param result clengine.cyk.Result
---@param line integer
---@param draws boolean?
---@return string
function report.text(result, line, draws)
  local lines = { result.chart and cyk.format_chart(result) }
  lines[#lines + 1] = ("%d: %s"):format(line, verdict_of(result))
  for rank, entry in ipairs(result.trees or { result.tree and result }) do
    if result.trees then lines[#lines + 1] = ("%d.%d: %s"):format(line, rank, score_of(entry)) end
    lines[#lines + 1] = entry.tree
    lines[#lines + 1] = draws and cyk.draw(entry.derivation) or nil
  end
  return table.concat(lines, "\n")
end

---@param result table
---@param line integer
---@param draws boolean?
---@return string
function report.json(result, line, draws)
  local function strip(holder)
    holder.drawing = draws and holder.tree and cyk.draw(holder.derivation) or nil
    holder.derivation, holder.labels = nil, nil
  end
  strip(result)
  for _, entry in ipairs(result.trees or {}) do
    strip(entry)
  end
  result.line = line
  return cli.json(result)
end

return report
