--- Keeps what was made for one frame until a later one has other inputs.

---@class clengine.raycast.Cache
---@field private entries table<string, { inputs: table, value: any }>
---@field made integer how often anything was made
local Cache = {}
Cache.__index = Cache

---@return clengine.raycast.Cache
function Cache.new()
  return setmetatable({ entries = {}, made = 0 }, Cache)
end

---@param one table
---@param other table
---@return boolean
local function lies_within(one, other)
  for key, value in pairs(one) do
    if other[key] ~= value then return false end
  end
  return true
end

--- Forgets an entry, and closes its value if that can be closed.
---@param name string
function Cache:drop(name)
  local value = self.entries[name] and self.entries[name].value
  self.entries[name] = nil
  if type(value) == "userdata" or type(value) == "table" and value.close then value:close() end
end

--- What `get` would return without making anything.
---@param name string
---@param inputs table
---@return any value
---@return boolean is_kept
function Cache:peek(name, inputs)
  local entry = self.entries[name]
  local is_kept = entry ~= nil and lies_within(entry.inputs, inputs) and lies_within(inputs, entry.inputs)
  if is_kept then return entry.value, true end
  return nil, false
end

--- What `make` returned when it last succeeded, unless an input has changed since. A list among the inputs counts
--- by identity, which suits checked options: they are copied in, and kept while others change.
---@generic T
---@param name string
---@param inputs table
---@param make fun(): T?
---@return T
function Cache:get(name, inputs, make)
  local value, is_kept = self:peek(name, inputs)
  if not is_kept then
    self:drop(name)
    value = make()
    self.entries[name], self.made = { inputs = inputs, value = value }, self.made + 1
  end
  return value
end

function Cache:close()
  for name in pairs(self.entries) do
    self:drop(name)
  end
end

return Cache
