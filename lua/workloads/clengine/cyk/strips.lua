--- Cuts edges into strips with one target each, which the lanes of kernels/cyk/dense.h follow side by side.
---
--- Strips go in stages. The first has the edges from wide heads' pairs, and each later one has the edges into symbols
--- whose sources are complete by then. Edges into a cycle, or into what follows from one, are left to the sweep. So a
--- symbol meets its edges in the order of the sweep alone, and keeps the same of two derivations that tie.
local strips = {}

local STRIP_DEPTH = 16

--- The edges of each stage, by number + 1. Over several tokens only a wide symbol has a value.
---@param result clengine.cyk.Tables
---@param parts table<string, integer[]>
---@return integer[][]
local function sort_edges(result, parts)
  local sizes, stages, stage_of, unary = result.sizes, { {} }, {}, {}
  for i = 1, parts.edges_from[sizes.wide_pairs + 1] do
    stages[1][i] = i
  end
  for i = parts.edges_from[sizes.first_symbol + 1] + 1, parts.edges_from[sizes.nodes + 1] do
    if result.edges[i].source.is_wide then unary[#unary + 1] = i end
    if parts.target[i] <= parts.source[i] then stage_of[parts.target[i]] = math.huge end
  end
  for _, i in ipairs(unary) do
    local target = parts.target[i]
    stage_of[target] = math.max(stage_of[target] or 1, (stage_of[parts.source[i]] or 1) + 1)
  end
  for word = 1, (sizes.nodes - sizes.first_symbol + 63) // 64 * 2 do
    parts.is_swept[word] = 0
  end
  for _, i in ipairs(unary) do
    local stage, symbol = stage_of[parts.target[i]], parts.source[i] - sizes.first_symbol
    if stage == math.huge then
      parts.is_swept[symbol // 32 + 1] = parts.is_swept[symbol // 32 + 1] | 1 << symbol % 32
    else
      stages[stage] = stages[stage] or {}
      table.insert(stages[stage], i)
    end
  end
  return stages
end

--- Longest first, which keeps a target's strips in order, since only its last can be short.
---@param edges integer[]
---@param targets integer[]
---@return integer[][]
local function cut(edges, targets)
  local list, open = {}, {}
  for _, i in ipairs(edges) do
    local target = targets[i]
    if not open[target] or #open[target] == STRIP_DEPTH then
      open[target] = {}
      list[#list + 1] = open[target]
    end
    table.insert(open[target], i)
  end
  table.sort(list, function(a, b)
    return #a > #b or #a == #b and a[1] < b[1]
  end)
  return list
end

--- Fills in `stages`, `is_swept`, `places` and the strips. A block of strips is as deep as its longest, and is stored
--- depth by depth, so that lanes read neighbours.
---@param result clengine.cyk.Tables
---@param parts table<string, integer[]>
---@param block integer
---@param void clengine.cyk.Node a symbol that derives nothing, for padding
function strips.lay_out(result, parts, block, void)
  local stages, at = sort_edges(result, parts), 0
  parts.stages[1], parts.places[1] = 0, 0
  for _, edges in ipairs(stages) do
    local list = cut(edges, parts.target)
    for first = 1, #list, block do
      for depth = 1, #list[first] do
        for lane = first, first + block - 1 do
          local index = list[lane] and list[lane][depth]
          at = at + 1
          result.strip_edges[at] = index and result.edges[index] or false
          parts.strip_source[at], parts.strip_edge[at] = parts.source[index] or void.number, (index or 1) - 1
          if depth == 1 then table.insert(parts.strip_target, parts.target[index] or void.number) end
        end
      end
      table.insert(parts.places, at)
    end
    table.insert(parts.stages, #parts.strip_target)
  end
  result.sizes.strips, result.sizes.stage_count = #parts.strip_target, #stages
end

return strips
