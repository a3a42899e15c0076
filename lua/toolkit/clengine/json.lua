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
    local is_plain = type(item) == "table" and not (getmetatable(item) or {}).__tojson
    for key, child in pairs(is_plain and item or {}) do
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

--- The decoder recurses and is slow, so an outside text is checked first. Strings and comments do not count.
---@param text string
---@param max_nesting integer
---@param max_commas integer? in one list or object
---@return ("nesting"|"length")? limit the first that the text passes
function json.excess(text, max_nesting, max_commas)
  local depth, position, commas = 0, 1, { [0] = 0 }
  while true do
    local start, _, mark = text:find('([][{}"/,])', position)
    if not start then return nil end
    position = start + 1
    if mark == '"' then
      repeat
        mark, position = text:match('(["\\]?)()', text:find('["\\]', position) or #text + 1)
        position = position + (mark == "\\" and 1 or 0)
      until mark ~= "\\"
    elseif mark == "/" then
      position = text:match("^/%*.-%*/()", start) or text:match("^//[^\n]*()", start) or #text + 1
    elseif mark == "," then
      commas[depth] = commas[depth] + 1
      if commas[depth] > (max_commas or math.huge) then return "length" end
    elseif mark == "[" or mark == "{" then
      depth = depth + 1
      commas[depth] = 0
    else
      depth = math.max(0, depth - 1)
    end
    if depth > max_nesting then return "nesting" end
  end
end

--- What lies at the end of some keys, or nil if the JSON has another shape.
---@param value any
---@param ... string|integer
---@return any
function json.reach(value, ...)
  for _, key in ipairs { ... } do
    value = type(value) == "table" and value[key] or nil
  end
  return value
end

return errors.strict("json", json)
