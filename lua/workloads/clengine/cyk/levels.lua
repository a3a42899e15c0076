--- Sorts a grammar's symbols into the levels in which a work-group closes a cell, for kernels/cyk/levels.h.
---
--- An input is an edge or a relay, and relays are numbered after the edges. A level lists its nodes, those with most
--- inputs first; then the first input of each; then the second of those that have one, and so on. So neighbouring
--- work-items read neighbours, with no padding. `places` has where each of those lists begins.
local levels = {}

local MOST_INPUTS = 16

---@class clengine.cyk.Inputs
---@field [integer] integer from 1, in the order in which they are met
---@field node integer

---@param result clengine.cyk.Tables
---@param parts table<string, integer[]>
---@return clengine.cyk.Inputs[][] by_level
local function sort_nodes(result, parts)
  local sizes, by_level, level_of = result.sizes, {}, {}
  local function new_relay()
    sizes.relays = sizes.relays + 1
    return sizes.edges + sizes.relays, sizes.nodes + sizes.relays - 1
  end
  local function place(node, inputs, level)
    while #inputs > MOST_INPUTS do
      local relays = {}
      for first = 1, #inputs, MOST_INPUTS do
        local input, relay = new_relay()
        place(relay, table.move(inputs, first, math.min(first + MOST_INPUTS - 1, #inputs), 1, {}), level)
        relays[#relays + 1] = input
      end
      inputs = relays
    end
    for _, input in ipairs(inputs) do
      local source = parts.source[input] or input - 1 - sizes.edges + sizes.nodes
      parts.receiver[input], level = node, math.max(level, (level_of[source] or 0) + 1)
    end
    inputs.node, level_of[node], by_level[level] = node, level, by_level[level] or {}
    table.insert(by_level[level], inputs)
  end

  local forward, backward, returning = {}, {}, {}
  for edge = 1, sizes.edges do
    local source, target = parts.source[edge], parts.target[edge]
    parts.receiver[edge] = target
    if source < sizes.nodes then
      local lists = source < target and forward or backward
      lists[target] = lists[target] or {}
      table.insert(lists[target], edge)
    end
  end
  for symbol = sizes.first_symbol, sizes.nodes - 1 do
    local inputs = forward[symbol] or {}
    if backward[symbol] then
      local input, relay = new_relay()
      table.insert(inputs, 1, input)
      returning[#returning + 1] = { relay, backward[symbol] }
    end
    if inputs[1] then place(symbol, inputs, 1) end
  end
  sizes.forward_levels = #by_level
  for _, relay in ipairs(returning) do
    place(relay[1], relay[2], sizes.forward_levels + 1)
  end
  return by_level
end

--- Fills in `places`, `receiver` and the strips.
---@param result clengine.cyk.Tables
---@param parts table<string, integer[]>
function levels.lay_out(result, parts)
  local sizes, by_level, count = result.sizes, sort_nodes(result, parts), 0
  local function add(node, edge)
    count = count + 1
    parts.strip_source[count], parts.strip_edge[count] = node, (edge or 1) - 1
    result.strip_edges[count] = edge and result.edges[edge] or false
  end
  for _, level in ipairs(by_level) do
    table.sort(level, function(a, b)
      return #a > #b or #a == #b and a.node < b.node
    end)
    for place = 0, MOST_INPUTS do
      table.insert(parts.places, count)
      for _, inputs in ipairs(level) do
        if place > #inputs then break end
        local input = inputs[place]
        if not input then
          add(inputs.node)
        elseif input <= sizes.edges then
          add(parts.source[input], input)
        else
          add(input - 1 - sizes.edges + sizes.nodes)
        end
      end
    end
  end
  table.insert(parts.places, count)
  sizes.levels, sizes.strip_depth = #by_level, MOST_INPUTS
end

return levels
