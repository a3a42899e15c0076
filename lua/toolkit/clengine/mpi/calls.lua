--- What a communicator's methods share: checks of their arguments, and errors that name the script's call.
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"

local calls = {}

---@alias clengine.mpi.Operation "sum"|"product"|"min"|"max"
local OPERATIONS = { "sum", "product", "min", "max" }

--- A look-up costs each message less than a call of getmetatable would.
---@type table<any, true>
calls.is_communicator = setmetatable({}, { __mode = "k" })

---@param self any
---@param call string
function calls.check_receiver(self, call)
  errors.check_receiver(calls.is_communicator[self], call, "a communicator", self)
end

---@param self clengine.mpi.Communicator
---@param call string
---@param root any
---@return integer
function calls.check_root(self, call, root)
  local rank = root == nil and 0 or type(root) == "number" and math.tointeger(root)
  local expected = ("a root rank from 0 to %d"):format(self.size - 1)
  errors.expect(rank and rank >= 0 and rank < self.size, call, expected, root)
  return rank --[[@as integer]]
end

---@param call string
---@param operation any
function calls.check_operation(call, operation)
  errors.check_choice(call, "operation", operation, OPERATIONS)
end

---@param call string
---@param has_succeeded boolean
---@param ... any what pcall returned
---@return any ...
local function rename_failure(call, has_succeeded, ...)
  if has_succeeded then return ... end
  local cause = native.cause((...))
  if cause then errors.raise("%s: %s", call, cause) end
  error((...), 0)
end

--- Calls a function, and puts the name `call` on any error of the native module within it.
---@param call string
---@param action function
---@param ... any
---@return any ...
function calls.as(call, action, ...)
  return rename_failure(call, pcall(action, ...))
end

--- A method whose errors name it, and not the calls that it is built from.
---@param name string
---@param method function
---@return function
function calls.named(name, method)
  local call = "comm:" .. name
  return function(self, ...)
    calls.check_receiver(self, call)
    return rename_failure(call, pcall(method, self, ...))
  end
end

return calls
