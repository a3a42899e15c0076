--- Checks the lists that a caller gives, since # and ipairs pass over gaps and named fields in silence.
local errors = require "clengine.errors"

local lists = {}

--- Raises unless a table's keys are 1 to its length. A field `n` that agrees, as table.pack leaves, may stay.
---@param list table
---@param call string
---@param noun string what an element is
function lists.check(list, call, noun)
  local length = #list
  for key, value in pairs(list) do
    if math.type(key) == "integer" and key >= 1 then
      if key > 1 and list[key - 1] == nil then errors.raise("%s: %s %d is nil", call, noun, key - 1) end
    elseif key ~= "n" or value ~= length then
      errors.raise(
        "%s: expected a list of %ss, got a table with the key %s",
        call,
        noun,
        errors.describe(key)
      )
    end
  end
end

return lists
