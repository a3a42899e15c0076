--- A communicator's collective calls on Lua values. They are built from messages, since no rank knows another's
--- sizes beforehand.
local calls = require "clengine.mpi.calls"
local cl = require "clengine"
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"

local send, receive = native.send, native.receive

local BROADCAST, GATHER, SCATTER, REDUCE = 1, 2, 3, 4

--- A NaN wins and -0 is less than +0, as in the reductions of arrays. Lua's own choice depends on the order.
---@param choose fun(a: number, b: number): number
---@return fun(a: number, b: number): number
local function extreme(choose)
  return function(a, b)
    if a ~= a or b ~= b then return a + b end
    if a == 0 and b == 0 then return choose(1 / a, 1 / b) == 1 / a and a or b end
    return choose(a, b)
  end
end

local OPERATIONS = {
  sum = function(a, b)
    return a + b
  end,
  product = function(a, b)
    return a * b
  end,
  min = extreme(math.min),
  max = extreme(math.max),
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
  local relative_rank, stride = (self.rank - root) % self.size, 1
  while stride < self.size do
    if relative_rank < stride and relative_rank + stride < self.size then
      send(self.inner, value, (self.rank + stride) % self.size, BROADCAST)
    elseif relative_rank >= stride and relative_rank < 2 * stride then
      value = receive(self.inner, (self.rank - stride) % self.size, BROADCAST)
    end
    stride = 2 * stride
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
  return Communicator.broadcast(self, Communicator.gather(self, value) or {})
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

--- Neighbours are combined first, so the order of ranks is kept.
---@param self table a communicator
---@param call string
---@param value any
---@param operation clengine.mpi.Operation|function
---@param root integer?
---@return any
local function reduce(self, call, value, operation, root)
  root = calls.check_root(self, call, root)
  local combine = operation
  if type(value) == "table" and (getmetatable(value) or {}).__array then
    errors.raise("%s: to combine tensors, use reduce_array or allreduce_array", call)
  end
  if type(operation) ~= "function" then
    calls.check_operation(call, operation)
    if cl.kind(value) == "array" then
      errors.raise("%s: to combine arrays element by element, use reduce_array or allreduce_array", call)
    end
    errors.expect(type(value) == "number", call, "a number to take the " .. operation .. " of", value)
    combine = OPERATIONS[operation]
  end
  local stride = 1
  while stride < self.size and self.rank & stride == 0 do
    if self.rank + stride < self.size then
      value = combine(value, (receive(self.inner, self.rank + stride, REDUCE)))
    end
    stride = 2 * stride
  end
  if self.rank > 0 then
    send(self.inner, value, self.rank - stride, REDUCE)
  elseif root > 0 then
    send(self.inner, value, root, REDUCE)
  end
  if self.rank ~= root then return nil end
  if root == 0 then return value end
  return (receive(self.inner, 0, REDUCE))
end

--- At the root, the ranks' values combined.
---@generic T
---@param value T
---@param operation clengine.mpi.Operation|fun(a: T, b: T): T an associative one
---@param root integer?
---@return T?
function Communicator:reduce(value, operation, root)
  return reduce(self, "comm:reduce", value, operation, root)
end

---@generic T
---@param value T
---@param operation clengine.mpi.Operation|fun(a: T, b: T): T
---@return T
function Communicator:allreduce(value, operation)
  return Communicator.broadcast(self, reduce(self, "comm:allreduce", value, operation))
end

return Communicator
