--- Recognises a job that has run before in all but its buffers and numbers, so that it needs no planning.
local chains = require "clengine.tensor.chains"

local signature = {}

--- A node that so many kernels have computed is stored, if that takes no more room than its inputs.
local MOST_RUNS = 2

--- What one pass over a job finds.
---@class clengine.tensor.Survey
---@field place table in the trie, which stands for the job's nodes, shapes and strides
---@field inputs (clengine.tensor.Storage|clengine.tensor.Node)[] its storages and constants
---@field numbers table<table, integer> of those in `inputs`, and negative ones of the pending nodes
---@field pending clengine.tensor.Node[]
---@field reused clengine.tensor.Node? one to store first

local Trie = {}

--- A trie that grows wherever it is indexed. What it stores is set under names, and read with rawget.
---@return table
function signature.trie()
  return setmetatable({}, Trie)
end

function Trie.__index(trie, token)
  trie[token] = signature.trie()
  return trie[token]
end

---@param self clengine.tensor.Survey
---@param input table
---@return integer
local function number_of(self, input)
  local number = self.numbers[input]
  if number then return number end
  number = #self.inputs + 1
  self.inputs[number], self.numbers[input] = input, number
  return number
end

---@param trie table
---@param layout clengine.tensor.Layout
---@return table
local function descend_layout(trie, layout)
  local strides = layout.strides
  trie = trie[layout.offset][layout.storage and layout.storage.count or false]
  for axis = 1, #strides do
    trie = trie[strides[axis]]
  end
  return trie
end

---@param self clengine.tensor.Survey
---@param node clengine.tensor.Node
---@param trie table
---@param most_runs number
---@return table
local function visit(self, node, trie, most_runs)
  local op, number = node.op, self.numbers[node]
  if number then return trie[number] end
  trie = trie[op][node.type][node.dims]
  if op == "constant" then
    number_of(self, node)
    return trie
  end
  if not node[1] then
    return descend_layout(trie, node --[[@as any]])[op == "load" and number_of(self, node.storage)]
  end
  number = #self.pending + 1
  self.pending[number], self.numbers[node] = node, -number
  if node.runs >= most_runs and not self.reused and chains.is_compact(node) then self.reused = node end
  if node.reduction then trie = trie[node.reduction] end
  if node.axis then trie = trie[node.axis][node.shift or false] end
  for axis = 1, node.axes and #node.axes or 0 do
    local along = node.axes[axis]
    trie = trie[along.axis or false][along.start][along.step]
  end
  trie = visit(self, node[1], trie, most_runs)
  if node[2] then trie = visit(self, node[2], trie, most_runs) end
  return node[3] and visit(self, node[3], trie, most_runs) or trie
end

---@param trie table
---@param job clengine.tensor.Job
---@return clengine.tensor.Survey
function signature.survey(trie, job)
  local self = {
    place = trie,
    inputs = { nil, nil, nil, nil },
    numbers = {},
    pending = { nil, nil, nil, nil, nil, nil, nil, nil },
    reused = nil,
  }
  local nodes, targets = job.nodes, job.targets
  trie = trie[job.dims][job.reduction or false][#nodes][#targets]
  for axis = 0, job.reduction and #job.dims or -1 do
    trie = trie[(axis == 0 and job.is_running or job.is_reduced[axis]) or false]
  end
  for index = 1, #targets do
    trie = descend_layout(trie, targets[index])[targets[index].type]
  end
  for index = 1, #nodes do
    trie = visit(self, nodes[index], trie, job.is_whole and math.huge or MOST_RUNS)
  end
  self.place = trie
  return self
end

return signature
