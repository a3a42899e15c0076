-- A busted helper: a spec fails if it leaves open an object that the collector cannot release. A forgotten close
-- does not show here: tests/faults/leaks_spec.lua looks for those.
local busted = require "busted"
local cl = require "clengine"

local function count_open()
  collectgarbage()
  collectgarbage()
  return (cl.open_objects())
end

-- This wraps each spec's body, since busted has counted the spec by the time it announces its end.
busted.subscribe({ "test", "start" }, function(element)
  local body = element.run
  element.run = function(...)
    local before = count_open()
    body(...)
    local left = count_open() - before
    if left > 0 then error(("the spec left %d objects open"):format(left), 0) end
  end
  return nil, true
end)
