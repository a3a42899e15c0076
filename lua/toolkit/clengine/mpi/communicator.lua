--- A group of ranks, and the messages between them.
local calls = require "clengine.mpi.calls"
local cl = require "clengine"
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"
local new_request = require "clengine.mpi.request"

local MPI = native.MPI
local send, receive = native.send, native.receive
local is_communicator, named = calls.is_communicator, calls.named

---@class clengine.mpi.Communicator
---@field rank integer this process, from 0
---@field size integer
---@field handle userdata for the module MPI
---@field send_array fun(self, array: clengine.Array, to: integer, tag: integer?) sends the bytes from where they are
---@field receive_array fun(self, array: clengine.Array, from: integer?, tag: integer?): integer, integer, integer the count of elements, the source and the tag
---@field private inner userdata a second handle, for collectives, so that a script's own receive never takes their messages
local Communicator = {}
Communicator.__index = Communicator

--- With no other rank, a message that has not come never will.
---@param self clengine.mpi.Communicator
---@param call string
---@param from integer?
---@param tag integer?
local function check_message_has_come(self, call, from, tag)
  if native.probe(self.handle, from, tag, 0) then return end
  errors.raise("%s: it would wait for ever, since this is the only rank; start more with mpirun -np N", call)
end

---@param self clengine.mpi.Communicator of one rank
local function refuse_endless_waits(self)
  local receive_array = self.receive_array
  self.receive = named("receive", function(_, from, tag)
    check_message_has_come(self, "comm:receive", from, tag)
    return receive(self.handle, from, tag)
  end)
  self.receive_array = named("receive_array", function(_, array, from, tag)
    check_message_has_come(self, "comm:receive_array", from, tag)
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

--- Sends a copy of a plain value: nil, a boolean, number, string or array, or a table of those.
---@param value any
---@param to integer
---@param tag integer? default 0
function Communicator:send(value, to, tag)
  if not is_communicator[self] then calls.check_receiver(self, "comm:send") end
  send(self.handle, value, to, tag)
end

---@param from integer? default any
---@param tag integer? default any
---@return any value
---@return integer source
---@return integer tag
function Communicator:receive(from, tag)
  if not is_communicator[self] then calls.check_receiver(self, "comm:receive") end
  return receive(self.handle, from, tag)
end

---@param value any copied before the call returns
---@param to integer
---@param tag integer?
---@return clengine.mpi.Request
function Communicator:isend(value, to, tag)
  return new_request(native.isend(self.handle, value, to, tag))
end

---@param array clengine.Array
---@param to integer
---@param tag integer?
---@return clengine.mpi.Request
function Communicator:isend_array(array, to, tag)
  return new_request(native.isend_array(self.handle, array, to, tag))
end

---@param array clengine.Array
---@param from integer?
---@param tag integer?
---@return clengine.mpi.Request
function Communicator:ireceive_array(array, from, tag)
  local handle = native.ireceive_array(self.handle, array, from, tag)
  return new_request(handle, cl.sizeof(array.type))
end

--- Looks at the next message without receiving it.
---@param from integer?
---@param tag integer?
---@param seconds number? how long to wait for one; default for ever
---@return integer? bytes nil if none came
---@return integer? source
---@return integer? tag
function Communicator:probe(from, tag, seconds)
  if self.size == 1 and not seconds then check_message_has_come(self, "comm:probe", from, tag) end
  return native.probe(self.handle, from, tag, seconds or math.huge)
end

function Communicator:barrier()
  MPI.Barrier(self.inner)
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

for _, module in ipairs { "clengine.mpi.value_collectives", "clengine.mpi.array_collectives" } do
  for name, method in pairs((require(module))) do
    Communicator[name] = method
  end
end

-- These two check themselves, which spares each message a pcall.
local IS_DIRECT = { send = true, receive = true }
for name, method in pairs(Communicator) do
  if type(method) == "function" and not IS_DIRECT[name] then Communicator[name] = named(name, method) end
end
Communicator.__close = Communicator.close

return { ask = ask, duplicate = duplicate, wrap = wrap }
