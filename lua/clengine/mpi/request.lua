--- A message that is under way.
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"

---@class clengine.mpi.Request
---@field private handle userdata
---@field private element_size integer? only for a receive
---@field private results any[]?
local Request = {}
Request.__index = Request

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
  errors.check_receiver(getmetatable(self) == Request, "request:wait", "a request", self)
  self.results = self.results or { native.wait(self.handle, self.element_size) }
  return self.results[1], self.results[2], self.results[3]
end

--- Whether `wait` would return at once.
---@return boolean
function Request:test()
  errors.check_receiver(getmetatable(self) == Request, "request:test", "a request", self)
  return native.has_ended(self.handle)
end

return new
