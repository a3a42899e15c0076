--- Where to cut a chain of pending nodes, so that a loop which never looks at its results stays small.
---
--- Nodes are numbered as they are made. A cut lies some way back, where it is known which values were still needed, and
--- the operations that follow it decide its place. So a loop is cut at the same point of its body each time, and one
--- kernel serves every pass.
local chains = {}

--- A chain is cut once it reaches so far back, at one of the places between the other two distances.
chains.SPAN = 256
local FARTHEST, NEAREST = 192, 64
local RING = 255

local serial, recent, ranks, ranked = 0, {}, {}, 0

--- The number of a new node.
---@param op any
---@return integer
function chains.number(op)
  local rank = ranks[op]
  if not rank then
    ranked = ranked + 1
    rank, ranks[op] = ranked, ranked
  end
  serial = serial + 1
  recent[serial & RING] = rank
  return serial
end

--- The earliest place that is followed by the least sequence of operations.
---@return integer serial of the last node before it
function chains.boundary()
  local best = serial - FARTHEST
  for place = best + 1, serial - NEAREST do
    for ahead = 1, NEAREST do
      local difference = recent[place + ahead & RING] - recent[best + ahead & RING]
      if difference < 0 then best = place end
      if difference ~= 0 then break end
    end
  end
  return best
end

---@param node clengine.tensor.Node
---@param seen table<clengine.tensor.Node, true>
local function weigh(node, seen)
  local weight, oldest = 1, node.serial --[[@as number]]
  for _, operand in ipairs(node) do
    if operand[1] and not seen[operand] then weigh(operand, seen) end
    weight, oldest = weight + operand.weight, math.min(oldest, operand.oldest)
  end
  node.weight, node.oldest, seen[node] = weight, oldest, true
end

--- Brings a pending node's `weight` and `oldest` up to date, after nodes below it may have become loads.
---@param node clengine.tensor.Node
function chains.weigh(node)
  weigh(node, {})
end

--- The loads and ranges under a node.
---@param node clengine.tensor.Node
---@param leaves clengine.tensor.Node[]
---@param seen table<clengine.tensor.Node, true>
---@return clengine.tensor.Node[] leaves
local function leaves_of(node, leaves, seen)
  if node.strides then leaves[#leaves + 1] = node end
  seen[node] = true
  for _, operand in ipairs(node) do
    if not seen[operand] then leaves_of(operand, leaves, seen) end
  end
  return leaves
end

--- Whether storing a node takes no more elements than one of its inputs has, which broadcasting may undo.
---@param node clengine.tensor.Node
---@return boolean
function chains.is_compact(node)
  for _, leaf in ipairs(leaves_of(node, {}, {})) do
    if math.min(leaf.dims.count, (leaf.storage or leaf.dims).count) >= node.dims.count then return true end
  end
  return false
end

--- What a node keeps alive.
---@param node clengine.tensor.Node
---@return integer storages
---@return integer bytes
function chains.held(node)
  local seen, storages, bytes = {}, 0, 0
  for _, leaf in ipairs(leaves_of(node, {}, {})) do
    local storage = leaf.storage
    if storage and not seen[storage] then
      seen[storage], storages, bytes = true, storages + 1, bytes + storage.count * storage.type.bytes
    end
  end
  return storages, bytes
end

--- The pending nodes up to a boundary that later ones use, and the numbers of all those later ones.
---@param roots clengine.tensor.Node[]
---@param boundary integer
---@return clengine.tensor.Node[] frontier
---@return integer[] serials
function chains.cut(roots, boundary)
  local frontier, serials, seen = {}, {}, {}
  local function descend(nodes)
    for _, node in ipairs(nodes) do
      if node[1] and not seen[node] then
        seen[node] = true
        if node.serial <= boundary then
          frontier[#frontier + 1] = node
        else
          serials[#serials + 1] = node.serial
          descend(node)
        end
      end
    end
  end
  descend(roots)
  table.sort(frontier, function(a, b)
    return a.serial < b.serial
  end)
  return frontier, serials
end

--- The same for a cut through the middle. It is empty if only one node is pending.
---@param roots clengine.tensor.Node[]
---@return clengine.tensor.Node[]
function chains.halve(roots)
  local _, serials = chains.cut(roots, 0)
  table.sort(serials)
  return (chains.cut(roots, serials[#serials // 2] or 0))
end

return chains
