--- A message that is under way.
local calls = require "clengine.mpi.calls"
local class = require "clengine.class"
local native = require "clengine.mpi.binding"

---@class clengine.mpi.Request
---@field private handle userdata
---@field private element_size integer? only for a receive
---@field private results any[]?
local Request = class.new "request"

---@param handle userdata
---@param element_size integer? of the array that a receive fills
---@return clengine.mpi.Request
local function new(handle, element_size)
  return setmetatable({ handle = handle, element_size = element_size }, Request)
end

--- Waits until the array may be used again. A receive returns what receive_array does.
---@return integer? count
---@return integer? source
---@return integer? tag
function Request:wait()
  class.check(Request, self, "wait")
  self.results = self.results or { calls.as("request:wait", native.wait, self.handle, self.element_size) }
  return self.results[1], self.results[2], self.results[3]
end

--- Whether `wait` would return at once.
---@return boolean
function Request:test()
  class.check(Request, self, "test")
  return calls.as("request:test", native.has_ended, self.handle)
end

return new
