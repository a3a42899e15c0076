--- A communicator's collective calls on arrays, which are MPI's own.
local MPI = require("clengine.mpi.binding").MPI
local calls = require "clengine.mpi.calls"
local cl = require "clengine"
local errors = require "clengine.errors"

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

local OPERATIONS = { sum = MPI.SUM, product = MPI.PROD, min = MPI.MIN, max = MPI.MAX }

---@class clengine.mpi.Communicator
local Communicator = {}

---@param call string
---@param array any
local function check_array(call, array)
  errors.expect(cl.kind(array) == "array", call, "an array or a mapped buffer", array)
  if array.closed then errors.raise("%s: the array is closed", call) end
end

--- Fills every rank's array from the root's. All have the same size.
---@param array clengine.Array
---@param root integer?
function Communicator:broadcast_array(array, root)
  check_array("comm:broadcast_array", array)
  root = calls.check_root(self, "comm:broadcast_array", root)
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
  calls.check_operation(call, operation)
  local scalar = tostring(array.type):match "^(%l+)%d*$"
  if not DATATYPES[scalar] then errors.raise("%s: MPI has no arithmetic for %s", call, array.type) end
  return array.bytes // cl.sizeof(scalar), DATATYPES[scalar], OPERATIONS[operation]
end

--- Combines the ranks' arrays, element by element, into the root's.
---@param array clengine.Array
---@param operation clengine.mpi.Operation
---@param root integer?
function Communicator:reduce_array(array, operation, root)
  local count, datatype, op = reduction_terms("comm:reduce_array", array, operation)
  root = calls.check_root(self, "comm:reduce_array", root)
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
  root = calls.check_root(self, "comm:gather_array", root)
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
  root = calls.check_root(self, "comm:scatter_array", root)
  check_parts(self, "comm:scatter_array", part, whole, root)
  MPI.Scatter(whole, part.bytes, MPI.BYTE, part, part.bytes, MPI.BYTE, root, self.inner)
end

--- A table with the metamethod __array, such as a tensor, gives an array and a function that copies it back.
---@param value any
---@return any array
---@return function? write_back
local function as_array(value)
  local convert = type(value) == "table" and (getmetatable(value) or {}).__array
  if convert then return convert(value) end
  return value
end

for name, collective in pairs(Communicator) do
  local writes_second = name:find "gather" or name:find "scatter"
  Communicator[name] = function(self, first, second, ...)
    local first_array, write_first = as_array(first)
    local second_array, write_second = as_array(second)
    collective(self, first_array, second_array, ...)
    if write_second then write_second() end
    if write_first and not writes_second then write_first() end
  end
end

return Communicator
