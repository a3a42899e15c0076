--- Lua classes that meet misuse as the engine's own objects do.
local errors = require "clengine.errors"

local class = {}

---@class clengine.Closable
---@field closed boolean?
---@field close fun(self: clengine.Closable)

--- A metatable that holds its objects' methods.
---@param name string what messages call an object, such as "parser"
---@return table
function class.new(name)
  local methods = { __name = name }
  methods.__index = methods
  return methods
end

--- Raises unless a method was called on an object of its class, open or not.
---@param methods table
---@param object any
---@param method string
function class.check_receiver(methods, object, method)
  if getmetatable(object) == methods then return end
  local name = methods.__name
  errors.check_receiver(false, name .. ":" .. method, (name:find "^[aeio]" and "an " or "a ") .. name, object)
end

--- Raises unless a method was called on an open object of its class.
---@param methods table
---@param object any
---@param method string
function class.check(methods, object, method)
  class.check_receiver(methods, object, method)
  if object.closed then errors.raise("%s:%s: the %s is closed", methods.__name, method, methods.__name) end
end
errors.checks[class.check], errors.checks[class.check_receiver] = true, true

--- Gives a class `close`, `<close>` and `closed`. If `release` raises, the object stays open.
---@param methods table
---@param release fun(object: any) called once
function class.closable(methods, release)
  function methods.close(object)
    class.check_receiver(methods, object, "close")
    if object.closed then return end
    release(object)
    object.closed = true
  end
  methods.__close, methods.closed = methods.close, false
end

return errors.strict("class", class)
