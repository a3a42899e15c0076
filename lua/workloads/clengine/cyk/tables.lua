--- Numbers a normal form's nodes and lays it out as kernels/cyk/input.h reads it.
local arcs = require "clengine.cyk.arcs"
local levels = require "clengine.cyk.levels"
local strips = require "clengine.cyk.strips"

local tables = {}

local SET_BITS = 64

---@class clengine.cyk.Tables
---@field sizes table<string, integer> cyk_plan's fields about the grammar: counts, and where each table begins
---@field edges clengine.cyk.Edge[] by number + 1
---@field strip_edges (clengine.cyk.Edge|false)[] by place in a strip; false for padding
---@field nodes (clengine.cyk.Node|false)[] by number + 1
---@field arcs clengine.cyk.Arcs?

---@param count integer
---@param multiple integer
---@return integer
function tables.round_up(count, multiple)
  return (count + multiple - 1) // multiple * multiple
end

--- Pairs by head, each head's padded to whole blocks, and then symbols.
---@param form clengine.cyk.Form
---@param layout string
---@param block integer
---@param sizes table<string, integer>
---@param void clengine.cyk.Node a symbol that derives nothing
---@return (clengine.cyk.Node|false)[] nodes
---@return integer[] pairs_of
local function number_nodes(form, layout, block, sizes, void)
  local nodes, pairs_of = {}, {}
  local function add_pairs(is_wanted)
    for i, head in ipairs(form.symbols) do
      if is_wanted(head) then
        pairs_of[2 * i - 1], pairs_of[2 * i] = #nodes, #nodes + #(head.pairs or {})
        if head.pairs then table.move(head.pairs, 1, #head.pairs, #nodes + 1, nodes) end
        for padding = #nodes + 1, tables.round_up(#nodes, block) do
          nodes[padding] = { head = head, tail = void }
        end
      end
    end
    return #nodes
  end
  sizes.wide_pairs = add_pairs(function(head)
    return layout ~= "dense" or head.is_wide
  end)
  sizes.pairs = add_pairs(function(head)
    return layout == "dense" and not head.is_wide
  end)

  sizes.first_symbol = tables.round_up(#nodes, layout == "bits" and 1 or SET_BITS)
  for gap = #nodes + 1, sizes.first_symbol do
    nodes[gap] = false
  end
  table.move(form.symbols, 1, #form.symbols, #nodes + 1, nodes)
  if layout == "dense" then nodes[#nodes + 1] = void end
  for i, node in ipairs(nodes) do
    if node then node.number = i - 1 end
  end
  sizes.nodes, sizes.start = #nodes, form.start.number
  return nodes, pairs_of
end

tables.NAMES = {
  "head",
  "tail",
  "is_wide",
  "edges_from",
  "source",
  "target",
  "pairs_of",
  "strip_source",
  "strip_edge",
  "places",
  "receiver",
  "wide_heads",
  "strip_target",
  "stages",
  "is_swept",
  "arcs_into",
  "arcs",
  "arc_of",
  "arc_parts",
}

---@param form clengine.cyk.Form
---@param layout "bits"|"dense"|"sparse"
---@param block integer
---@param is_shared boolean whether a work-group shares a cell
---@param ranked_costs table<clengine.cyk.Rule, number>? the rules' costs, if trees are to be ranked
---@return clengine.cyk.Tables
---@return integer[] numbers all the tables, end to end
function tables.build(form, layout, block, is_shared, ranked_costs)
  local sizes, void, parts, edges = { strips = 0, strip_depth = 0, relays = 0 }, {}, {}, {}
  for _, name in ipairs(tables.NAMES) do
    parts[name] = {}
  end
  local nodes
  nodes, parts.pairs_of = number_nodes(form, layout, block, sizes, void)
  for i = 1, sizes.pairs do
    parts.head[i], parts.tail[i] = nodes[i].head.number, nodes[i].tail.number
  end
  for _, symbol in ipairs(form.symbols) do
    if symbol.pairs and symbol.is_wide then table.insert(parts.wide_heads, symbol.number) end
  end
  sizes.wide_head_count = #parts.wide_heads

  -- Words follow the nodes as sources. Word 0 is any that the grammar lacks.
  for number = 0, #nodes + #form.words do
    local source = nodes[number + 1] or form.words[number - #nodes] or void
    parts.edges_from[number + 1], parts.is_wide[number + 1] = #edges, source.is_wide and 1 or 0
    for _, edge in ipairs(source) do
      local i = #edges + 1
      edges[i], parts.source[i], parts.target[i] = edge, number, edge.target.number
    end
  end
  table.insert(parts.edges_from, #edges)
  sizes.edges = #edges

  local numbers = {}
  local result = { sizes = sizes, edges = edges, strip_edges = {}, nodes = nodes }
  if is_shared and layout ~= "bits" then
    levels.lay_out(result, parts)
  elseif layout == "dense" then
    strips.lay_out(result, parts, block, void)
  end
  if ranked_costs then result.arcs = arcs.lay_out(result, parts, form, ranked_costs) end
  for _, name in ipairs(tables.NAMES) do
    sizes[name] = #numbers
    table.move(parts[name], 1, #parts[name], #numbers + 1, numbers)
  end
  return result, numbers
end

return tables
