--- A communicator's collective calls on Lua values. They are built from messages, since no rank knows another's
--- sizes beforehand.
local calls = require "clengine.mpi.calls"
local cl = require "clengine"
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"

local send, receive = native.send, native.receive

local BROADCAST, GATHER, SCATTER, REDUCE = 1, 2, 3, 4

local OPERATIONS = {
  sum = function(a, b)
    return a + b
  end,
  product = function(a, b)
    return a * b
  end,
  min = math.min,
  max = math.max,
}

---@class clengine.mpi.Communicator
local Communicator = {}

--- The root's value on every rank. It spreads by doubling, so it takes log2(size) steps.
---@generic T
---@param value T
---@param root integer? default 0
---@return T
function Communicator:broadcast(value, root)
  root = calls.check_root(self, "comm:broadcast", root)
  local place, reach = (self.rank - root) % self.size, 1
  while reach < self.size do
    if place < reach and place + reach < self.size then
      send(self.inner, value, (self.rank + reach) % self.size, BROADCAST)
    elseif place >= reach and place < 2 * reach then
      value = receive(self.inner, (self.rank - reach) % self.size, BROADCAST)
    end
    reach = 2 * reach
  end
  return value
end

--- At the root, every rank's value: rank 0's is first.
---@generic T
---@param value T
---@param root integer?
---@return T[]?
function Communicator:gather(value, root)
  root = calls.check_root(self, "comm:gather", root)
  if self.rank ~= root then
    send(self.inner, value, root, GATHER)
    return nil
  end
  local values = { [root + 1] = value }
  for rank = 0, self.size - 1 do
    if rank ~= root then values[rank + 1] = receive(self.inner, rank, GATHER) end
  end
  return values
end

---@generic T
---@param value T
---@return T[]
function Communicator:allgather(value)
  return self:broadcast(self:gather(value) or {})
end

--- This rank's item of the root's list.
---@generic T
---@param values T[]? one for each rank
---@param root integer?
---@return T
function Communicator:scatter(values, root)
  root = calls.check_root(self, "comm:scatter", root)
  if self.rank ~= root then return (receive(self.inner, root, SCATTER)) end
  errors.expect(type(values) == "table", "comm:scatter", "a list with a value for each rank", values)
  ---@cast values any[]
  if #values ~= self.size then
    errors.raise("comm:scatter: the list has %d values, and there are %d ranks", #values, self.size)
  end
  for rank = 0, self.size - 1 do
    if rank ~= root then send(self.inner, values[rank + 1], rank, SCATTER) end
  end
  return values[root + 1]
end

--- At the root, the ranks' values combined. Neighbours are combined first, so the order of ranks is kept.
---@generic T
---@param value T
---@param operation clengine.mpi.Operation|fun(a: T, b: T): T an associative one
---@param root integer?
---@return T?
function Communicator:reduce(value, operation, root)
  root = calls.check_root(self, "comm:reduce", root)
  local combine = operation
  if type(operation) ~= "function" then
    calls.check_operation("comm:reduce", operation)
    if cl.kind(value) == "array" then
      errors.raise "comm:reduce: to combine arrays element by element, use reduce_array or allreduce_array"
    end
    errors.expect(
      type(value) == "number",
      "comm:reduce",
      "a number to take the " .. operation .. " of",
      value
    )
    combine = OPERATIONS[operation]
  end
  local reach = 1
  while reach < self.size and self.rank & reach == 0 do
    if self.rank + reach < self.size then
      value = combine(value, (receive(self.inner, self.rank + reach, REDUCE)))
    end
    reach = 2 * reach
  end
  if self.rank > 0 then
    send(self.inner, value, self.rank - reach, REDUCE)
  elseif root > 0 then
    send(self.inner, value, root, REDUCE)
  end
  if self.rank ~= root then return nil end
  if root == 0 then return value end
  return (receive(self.inner, 0, REDUCE))
end

---@generic T
---@param value T
---@param operation clengine.mpi.Operation|fun(a: T, b: T): T
---@return T
function Communicator:allreduce(value, operation)
  return self:broadcast(self:reduce(value, operation))
end

return Communicator
