--- JSON, through dkjson.
local errors = require "clengine.errors"

local json = {}

---@return any
local function dkjson()
  return errors.require("dkjson", "lua-dkjson")
end

--- Bytes that are not UTF-8, as in a Latin-1 file name, would make the whole document invalid.
---@param text string
---@return string
local function valid_utf8(text)
  local pieces, position = {}, 1
  while true do
    local _, invalid = utf8.len(text, position)
    if not invalid then return table.concat(pieces) .. text:sub(position) end
    pieces[#pieces + 1] = text:sub(position, invalid - 1) .. ("\\u%04x"):format(text:byte(invalid))
    position = invalid + 1
  end
end

--- JSON text with keys in order.
---@param value any
---@return string
function json.encode(value)
  local keys, seen = {}, {}
  local function collect(item)
    for key, child in pairs(type(item) == "table" and item or {}) do
      if type(key) == "string" and not seen[key] then
        seen[key], keys[#keys + 1] = true, key
      end
      collect(child)
    end
  end
  collect(value)
  table.sort(keys)
  return valid_utf8(dkjson().encode(value, { keyorder = keys }))
end

--- The value that a text starts with, in plain tables.
---@param text string
---@param null any what stands for null; nil by default
---@return any value
---@return integer after the position that follows it, or that of a fault
---@return string? fault
function json.decode(text, null)
  errors.expect_types("json.decode", "string", text)
  return dkjson().decode(text, 1, null, nil, nil)
end

return errors.strict("json", json)
