--- A Zarr's folder, and the JSON that describes its groups and arrays in formats 2 and 3.
local file = require "clengine.volume.file"
local errors = require "clengine.errors"
local json = require "clengine.json"

local MAX_BYTES, MAX_NESTING = 4 << 20, 32

---@class clengine.ZarrStore
---@field path string as the user gave it
---@field root string the folder's canonical path
---@field native any
local Store = {}
Store.__index = Store

--- A group or an array. JSON's null is false.
---@class clengine.ZarrNode
---@field prefix string what its keys start with: nothing, or its path and a slash
---@field attributes table
---@field array table? an array's metadata

---@param format string
---@param ... any
---@return any never
function Store:refuse(format, ...)
  return file.refuse(self.path, format, ...)
end

---@param key string
---@return table? object nil if there is no such file
function Store:read_json(key)
  local is_there, fault = self.native.find(self.root, key)
  if fault then self:refuse("%s: %s", key, fault) end
  if not is_there then return nil end
  local source <close> = file.open(self.root .. "/" .. key, false)
  if source.size > MAX_BYTES then
    self:refuse("%s is larger than the limit of %d MiB", key, MAX_BYTES >> 20)
  end
  local contents = source:head(source.size + 1)
  if json.excess(contents, MAX_NESTING) then
    self:refuse("%s is nested more than %d deep", key, MAX_NESTING)
  end
  local object, after, reason = json.decode(contents, false)
  reason = reason or contents:find("%S", after) and "more text follows its end" or nil
  if reason then self:refuse("%s is not valid JSON: %s", key, reason) end
  return type(object) == "table" and object or self:refuse("%s is not a JSON object", key)
end

---@param parent string a node's prefix
---@param path any from there; "" for that node itself
---@return clengine.ZarrNode?
function Store:node(parent, path)
  if type(path) ~= "string" or path:find "%z" then
    self:refuse "its metadata give a path that is no file's name"
  end
  if path:find "^/" or ("/" .. path .. "/"):find "/%.%./" then
    self:refuse("the path %s leads outside the Zarr's folder", path)
  end
  local prefix = parent .. path .. (path:find "[^/]$" and "/" or "")
  local metadata = self:read_json(prefix .. "zarr.json")
  local array, attributes
  if metadata then
    array, attributes = metadata.node_type == "array" and metadata or nil, metadata.attributes
  else
    array, attributes = self:read_json(prefix .. ".zarray"), self:read_json(prefix .. ".zattrs")
    if not (array or attributes or self:read_json(prefix .. ".zgroup")) then return nil end
  end
  return { prefix = prefix, array = array, attributes = type(attributes) == "table" and attributes or {} }
end

---@param path string a folder, or one of its metadata files
---@param is_file boolean
---@return clengine.ZarrStore
local function open(path, is_file)
  local native = errors.require_optional("clengine.zarr", "Zarr reader", "libblosc-dev libzstd-dev")
  local root, reason = native.resolve(is_file and (path:match "^.*/" or ".") or path)
  if not root then file.refuse(path, "%s", reason) end
  return setmetatable({ path = path, root = root, native = native }, Store)
end

return { open = open }
