--- A group of ranks, with its messages and collective calls.
---
--- Collectives of Lua values are built from messages, since no rank knows another's sizes beforehand. They
--- use a second MPI communicator, so that a script's own receive never takes one of them.
local cl = require "clengine"
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"

local MPI = native.MPI
local send, receive = native.send, native.receive

local BROADCAST, GATHER, SCATTER, REDUCE = 1, 2, 3, 4
local BROADCAST_BYTES = 1 << 30 -- MPI counts in ints

local DATATYPES = {
  char = MPI.INT8_T,
  uchar = MPI.UINT8_T,
  short = MPI.INT16_T,
  ushort = MPI.UINT16_T,
  int = MPI.INT32_T,
  uint = MPI.UINT32_T,
  long = MPI.INT64_T,
  ulong = MPI.UINT64_T,
  float = MPI.FLOAT,
  double = MPI.DOUBLE,
}

---@alias clengine.mpi.Operation "sum"|"product"|"min"|"max"
local OPERATION_NAMES = { "sum", "product", "min", "max" }
local ARRAY_OPERATIONS = { sum = MPI.SUM, product = MPI.PROD, min = MPI.MIN, max = MPI.MAX }
local VALUE_OPERATIONS = {
  sum = function(a, b)
    return a + b
  end,
  product = function(a, b)
    return a * b
  end,
  min = math.min,
  max = math.max,
}

---@param call string
local function refuse_dot(call)
  errors.raise("%s: call it with a colon, not a dot", call)
end

---@class clengine.mpi.Request
---@field private handle userdata
---@field private element_size integer? only for a receive
---@field private results any[]?
local Request = {}
Request.__index = Request

--- Waits until the array may be used again. A receive returns what receive_array does.
---@return integer? count
---@return integer? source
---@return integer? tag
function Request:wait()
  if getmetatable(self) ~= Request then refuse_dot "request:wait" end
  self.results = self.results or { native.wait(self.handle, self.element_size) }
  return self.results[1], self.results[2], self.results[3]
end

--- Whether `wait` would return at once.
---@return boolean
function Request:test()
  if getmetatable(self) ~= Request then refuse_dot "request:test" end
  return native.has_ended(self.handle)
end

---@class clengine.mpi.Communicator
---@field rank integer this process, from 0
---@field size integer
---@field handle userdata for the module MPI
---@field send_array fun(self, array: clengine.Array, to: integer, tag: integer?) sends the bytes from where they are
---@field receive_array fun(self, array: clengine.Array, from: integer?, tag: integer?): integer, integer, integer the count of elements, the source and the tag
---@field private inner userdata
local Communicator = {}
Communicator.__index = Communicator

-- A look-up costs each message less than a call of getmetatable would.
local is_communicator = setmetatable({}, { __mode = "k" })

--- With no other rank, a message that has not come never will.
---@param self clengine.mpi.Communicator
---@param from integer?
---@param tag integer?
local function check_message_has_come(self, from, tag)
  if native.probe(self.handle, from, tag, 0) then return end
  errors.raise "comm:probe: it would wait for ever, since this is the only rank; start more with mpirun -np N"
end

---@param call string
---@param has_succeeded boolean
---@param ... any what pcall returned
---@return any ...
local function rename_failure(call, has_succeeded, ...)
  if has_succeeded then return ... end
  local failure = ...
  if type(failure) == "string" then
    local position, inner, cause = failure:match "^(.-:%d+: )(%a+[:.][%w_]+)(: .*)"
    if inner and (inner:find "^comm:" or inner:find "^MPI%.") then failure = position .. call .. cause end
  end
  error(failure, 0)
end

--- A method whose errors name it, and not the calls that it is built from.
---@param name string
---@param method function
---@return function
local function named(name, method)
  local call = "comm:" .. name
  return function(self, ...)
    if not is_communicator[self] then refuse_dot(call) end
    return rename_failure(call, pcall(method, self, ...))
  end
end

---@param self clengine.mpi.Communicator of one rank
local function refuse_endless_waits(self)
  local receive_array = self.receive_array
  self.receive = named("receive", function(_, from, tag)
    check_message_has_come(self, from, tag)
    return receive(self.handle, from, tag)
  end)
  self.receive_array = named("receive_array", function(_, array, from, tag)
    check_message_has_come(self, from, tag)
    return receive_array(self, array, from, tag)
  end)
end

---@param question function
---@param handle userdata
---@return integer
local function ask(question, handle)
  local answer <close> = cl.array("int", 1)
  question(handle, answer)
  return answer[1]
end

---@param handle userdata
---@return userdata
local function duplicate(handle)
  local copy = MPI.Comm()
  MPI.Comm_dup(handle, copy)
  return copy
end

--- Every rank of the handle must call this together.
---@param handle userdata
---@return clengine.mpi.Communicator
local function wrap(handle)
  local rank, size = ask(MPI.Comm_rank, handle), ask(MPI.Comm_size, handle)
  local self = { handle = handle, inner = duplicate(handle), rank = rank, size = size }
  self.send_array, self.receive_array = native.bind_array_methods(handle)
  is_communicator[self] = true
  if size == 1 then refuse_endless_waits(self) end
  return setmetatable(self, Communicator)
end

---@param self clengine.mpi.Communicator
---@param call string
---@param root any
---@return integer
local function check_root(self, call, root)
  local rank = root == nil and 0 or type(root) == "number" and math.tointeger(root)
  local expected = ("a root rank from 0 to %d"):format(self.size - 1)
  errors.expect(rank and rank >= 0 and rank < self.size, call, expected, root)
  return rank --[[@as integer]]
end

---@param call string
---@param array any
local function check_array(call, array)
  errors.expect(cl.kind(array) == "array", call, "an array or a mapped buffer", array)
end

--- Sends a copy of a plain value: nil, a boolean, number, string or array, or a table of those.
---@param value any
---@param to integer
---@param tag integer? default 0
function Communicator:send(value, to, tag)
  if not is_communicator[self] then refuse_dot "comm:send" end
  send(self.handle, value, to, tag)
end

---@param from integer? default any
---@param tag integer? default any
---@return any value
---@return integer source
---@return integer tag
function Communicator:receive(from, tag)
  if not is_communicator[self] then refuse_dot "comm:receive" end
  return receive(self.handle, from, tag)
end

---@param value any copied before the call returns
---@param to integer
---@param tag integer?
---@return clengine.mpi.Request
function Communicator:isend(value, to, tag)
  return setmetatable({ handle = native.isend(self.handle, value, to, tag) }, Request)
end

---@param array clengine.Array
---@param to integer
---@param tag integer?
---@return clengine.mpi.Request
function Communicator:isend_array(array, to, tag)
  return setmetatable({ handle = native.isend_array(self.handle, array, to, tag) }, Request)
end

---@param array clengine.Array
---@param from integer?
---@param tag integer?
---@return clengine.mpi.Request
function Communicator:ireceive_array(array, from, tag)
  local handle = native.ireceive_array(self.handle, array, from, tag)
  return setmetatable({ handle = handle, element_size = cl.sizeof(array.type) }, Request)
end

--- Looks at the next message without receiving it.
---@param from integer?
---@param tag integer?
---@param seconds number? how long to wait for one; default for ever
---@return integer? bytes nil if none came
---@return integer? source
---@return integer? tag
function Communicator:probe(from, tag, seconds)
  if self.size == 1 and not seconds then check_message_has_come(self, from, tag) end
  return native.probe(self.handle, from, tag, seconds or math.huge)
end

function Communicator:barrier()
  MPI.Barrier(self.inner)
end

--- The root's value on every rank. It spreads by doubling, so it takes log2(size) steps.
---@generic T
---@param value T
---@param root integer? default 0
---@return T
function Communicator:broadcast(value, root)
  root = check_root(self, "comm:broadcast", root)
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
  root = check_root(self, "comm:gather", root)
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
  root = check_root(self, "comm:scatter", root)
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
  root = check_root(self, "comm:reduce", root)
  local combine = operation
  if type(operation) ~= "function" then
    errors.check_choice("comm:reduce", "operation", operation, OPERATION_NAMES)
    if cl.kind(value) == "array" then
      errors.raise "comm:reduce: to combine arrays element by element, use reduce_array or allreduce_array"
    end
    errors.expect(
      type(value) == "number",
      "comm:reduce",
      "a number to take the " .. operation .. " of",
      value
    )
    combine = VALUE_OPERATIONS[operation]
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

--- Fills every rank's array from the root's. All have the same size.
---@param array clengine.Array
---@param root integer?
function Communicator:broadcast_array(array, root)
  check_array("comm:broadcast_array", array)
  root = check_root(self, "comm:broadcast_array", root)
  local bytes <close> = array:view "uchar"
  -- The last part is short or empty, so ranks with different sizes differ in some part, and raise.
  for offset = 0, #bytes, BROADCAST_BYTES do
    local part <close> = bytes:slice(offset + 1, math.min(#bytes - offset, BROADCAST_BYTES))
    MPI.Bcast(part, #part, MPI.BYTE, root, self.inner)
  end
end

---@param call string
---@param array clengine.Array
---@param operation clengine.mpi.Operation
---@return integer count of scalars
---@return userdata datatype
---@return userdata op
local function reduction_terms(call, array, operation)
  check_array(call, array)
  errors.check_choice(call, "operation", operation, OPERATION_NAMES)
  local scalar = tostring(array.type):match "^(%l+)%d*$"
  if not DATATYPES[scalar] then errors.raise("%s: MPI has no arithmetic for %s", call, array.type) end
  return array.bytes // cl.sizeof(scalar), DATATYPES[scalar], ARRAY_OPERATIONS[operation]
end

--- Combines the ranks' arrays, element by element, into the root's.
---@param array clengine.Array
---@param operation clengine.mpi.Operation
---@param root integer?
function Communicator:reduce_array(array, operation, root)
  local count, datatype, op = reduction_terms("comm:reduce_array", array, operation)
  root = check_root(self, "comm:reduce_array", root)
  MPI.Reduce(self.rank == root and MPI.IN_PLACE or array, array, count, datatype, op, root, self.inner)
end

--- The same, into every rank's.
---@param array clengine.Array
---@param operation clengine.mpi.Operation
function Communicator:allreduce_array(array, operation)
  local count, datatype, op = reduction_terms("comm:allreduce_array", array, operation)
  MPI.Allreduce(MPI.IN_PLACE, array, count, datatype, op, self.inner)
end

--- Checks a rank's part and, where it is used, the whole that has a part for each rank.
---@param self clengine.mpi.Communicator
---@param call string
---@param part clengine.Array
---@param whole clengine.Array?
---@param root integer? nil if every rank has a whole
local function check_parts(self, call, part, whole, root)
  check_array(call, part)
  if root and root ~= self.rank then return end
  check_array(call, whole)
  ---@cast whole clengine.Array
  if whole.type ~= part.type or #whole ~= #part * self.size then
    local message = "%s: %d parts of %s[%d] do not make the whole, which is %s[%d]"
    errors.raise(message, call, self.size, part.type, #part, whole.type, #whole)
  end
end

--- Lays the ranks' equal parts end to end in the root's whole.
---@param part clengine.Array
---@param whole clengine.Array? only the root needs it
---@param root integer?
function Communicator:gather_array(part, whole, root)
  root = check_root(self, "comm:gather_array", root)
  check_parts(self, "comm:gather_array", part, whole, root)
  MPI.Gather(part, part.bytes, MPI.BYTE, whole, part.bytes, MPI.BYTE, root, self.inner)
end

---@param part clengine.Array
---@param whole clengine.Array
function Communicator:allgather_array(part, whole)
  check_parts(self, "comm:allgather_array", part, whole)
  MPI.Allgather(part, part.bytes, MPI.BYTE, whole, part.bytes, MPI.BYTE, self.inner)
end

--- Deals the root's whole out in equal parts.
---@param whole clengine.Array? only the root needs it
---@param part clengine.Array
---@param root integer?
function Communicator:scatter_array(whole, part, root)
  root = check_root(self, "comm:scatter_array", root)
  check_parts(self, "comm:scatter_array", part, whole, root)
  MPI.Scatter(whole, part.bytes, MPI.BYTE, part, part.bytes, MPI.BYTE, root, self.inner)
end

--- The ranks that give the same colour, in the order of their keys. Nil for a rank that gives none.
---@param colour integer?
---@param key integer? default: the present order
---@return clengine.mpi.Communicator?
function Communicator:split(colour, key)
  local handle = MPI.Comm()
  MPI.Comm_split(self.inner, colour or MPI.UNDEFINED, key or 0, handle)
  return colour and wrap(handle)
end

--- The same ranks, with messages of their own.
---@return clengine.mpi.Communicator
function Communicator:duplicate()
  return wrap(duplicate(self.inner))
end

--- Frees the communicator. Closing twice is safe.
function Communicator:close()
  if self.handle == MPI.COMM_NULL then return end
  MPI.Comm_free(self.handle)
  MPI.Comm_free(self.inner)
end

-- These two check themselves, which spares each message a pcall.
local IS_DIRECT = { send = true, receive = true }
for name, method in pairs(Communicator) do
  if type(method) == "function" and not IS_DIRECT[name] then Communicator[name] = named(name, method) end
end
Communicator.__close = Communicator.close

return { ask = ask, duplicate = duplicate, wrap = wrap }
