--- An array's metadata, checked, and in one shape for formats 2 and 3.
local cl = require "clengine"
local codecs = require "clengine.volume.zarr.codecs"
local grid = require "clengine.volume.grid"
local json = require "clengine.json"

local array = {}

local MAX_RANK, MAX_SIZE = 5, 1 << 40
local KINDS = { i = "int", u = "uint", f = "float" }
local SPECIAL_FILLS = { NaN = 0 / 0, Infinity = math.huge, ["-Infinity"] = -math.huge }
local FLOATS = { half = true, float = true, double = true }
-- stylua: ignore
local FORMAT_3_FIELDS = {
  zarr_format = true, node_type = true, shape = true, data_type = true, chunk_grid = true, chunk_key_encoding = true,
  fill_value = true, codecs = true, attributes = true, storage_transformers = true, dimension_names = true,
}

---@class clengine.ZarrArray
---@field shape integer[]
---@field file_shape integer[] of what one file holds: a chunk or a shard
---@field element string
---@field encoding clengine.ZarrEncoding
---@field prefix string what a chunk's key starts with
---@field separator string between a key's numbers
---@field fill string one element, as stored
---@field names any of its axes, if it has them

---@param store clengine.ZarrStore
---@param list any
---@param what string
---@param rank integer?
---@return integer[]
local function sizes_of(store, list, what, rank)
  if type(list) ~= "table" or #list ~= (rank or #list) then
    store:refuse("its %s lacks a size for each axis", what)
  end
  if #list > MAX_RANK then store:refuse("it has %d axes, and the limit is %d", #list, MAX_RANK) end
  local sizes = {}
  for axis, size in ipairs(list) do
    if not grid.is_count(size) or size > MAX_SIZE then
      store:refuse("its %s has the impossible size %s", what, json.encode(size))
    end
    sizes[axis] = math.tointeger(size)
  end
  return sizes
end

---@param store clengine.ZarrStore
---@param given any NumPy's code, such as "<u2", or a name, such as "uint16"
---@param is_code boolean
---@return string
local function element_of(store, given, is_code)
  local name = given
  if is_code then
    local kind, bytes = tostring(given):match "^[<>|](%a)(%d)$"
    name = kind == "b" and bytes == "1" and "bool" or KINDS[kind] and KINDS[kind] .. 8 * tonumber(bytes)
  end
  return name == "bool" and "uchar"
    or grid.ELEMENTS[name]
    or store:refuse("its data type %s is not supported; expected integers or floats", json.encode(given))
end

--- The fill value's bytes, in the host's order.
---@param value any
---@param element string
---@return string? nil if the type has no such value
local function pack_fill(value, element)
  local size = cl.sizeof(element)
  value = SPECIAL_FILLS[value] or value == true and 1 or value or 0
  if type(value) == "string" then
    local is_bits = value:find "^0x%x+$" and #value == 2 + 2 * size
    return is_bits and ("=I" .. size):pack(tonumber(value:sub(3), 16)) or nil
  end
  if type(value) ~= "number" then return nil end
  if FLOATS[element] then
    local one <close> = cl.array(element, { value })
    return one:tostring()
  end
  -- JSON's numbers from 2^63 arrive as floats.
  if element == "ulong" and value >= 2 ^ 63 then value = math.min(value - 2 ^ 64, -1) end
  local fits, bytes = pcall(string.pack, (element:find "^u" and "=I" or "=i") .. size, value)
  return fits and bytes or nil
end

---@param store clengine.ZarrStore
---@param node clengine.ZarrNode
---@param rank integer
---@return table fields
local function of_format_2(store, node, rank)
  local metadata = assert(node.array)
  local element, chunk =
    element_of(store, metadata.dtype, true), sizes_of(store, metadata.chunks, "chunk shape", rank)
  return {
    file_shape = chunk,
    element = element,
    encoding = codecs.of_format_2(store, metadata, chunk),
    prefix = node.prefix,
    separator = metadata.dimension_separator or ".",
    names = node.attributes._ARRAY_DIMENSIONS,
  }
end

---@param store clengine.ZarrStore
---@param node clengine.ZarrNode
---@param rank integer
---@return table fields
local function of_format_3(store, node, rank)
  local metadata = assert(node.array)
  for name, value in pairs(metadata) do
    if not FORMAT_3_FIELDS[name] and not (type(value) == "table" and value.must_understand == false) then
      store:refuse("its extension %s is not supported", name)
    end
  end
  local grid_name, grid_settings = codecs.unpack(metadata.chunk_grid)
  if grid_name ~= "regular" then store:refuse("its chunk grid %s is not supported", grid_name) end
  local keys, key_settings = codecs.unpack(metadata.chunk_key_encoding)
  if keys ~= "default" and keys ~= "v2" then
    store:refuse("its chunk key encoding %s is not supported", keys)
  end
  local chunk = sizes_of(store, grid_settings.chunk_shape, "chunk shape", rank)
  local separator = key_settings.separator or keys == "v2" and "." or "/"
  return {
    file_shape = chunk,
    element = element_of(store, metadata.data_type, false),
    encoding = codecs.of_format_3(store, metadata, chunk),
    prefix = node.prefix .. (keys == "default" and "c" .. tostring(separator) or ""),
    separator = separator,
    names = metadata.dimension_names,
  }
end

local FORMATS = { [2] = of_format_2, [3] = of_format_3 }

---@param store clengine.ZarrStore
---@param node clengine.ZarrNode an array's
---@return clengine.ZarrArray
function array.parse(store, node)
  local metadata = assert(node.array)
  local of_format = FORMATS[metadata.zarr_format]
    or store:refuse("its zarr_format is %s; expected 2 or 3", json.encode(metadata.zarr_format))
  local shape = sizes_of(store, metadata.shape, "shape")
  if #shape < 2 then store:refuse("it is %d-D, not a volume", #shape) end
  local found = of_format(store, node, #shape)
  if found.separator ~= "." and found.separator ~= "/" then
    store:refuse 'its separator is neither "." nor "/"'
  end
  local fill = pack_fill(metadata.fill_value, found.element)
    or store:refuse(
      "its fill value %s is no %s",
      json.encode(metadata.fill_value),
      grid.TYPE_NAMES[found.element]
    )
  found.shape, found.fill = shape, found.encoding.is_swapped and fill:reverse() or fill
  return found
end

return array
