--- How an array's chunks are encoded: format 2's order, filters and compressor, or format 3's chain of codecs.
local json = require "clengine.json"
local series = require "clengine.volume.series"

local codecs = {}

local COMPRESSORS = { blosc = true, gzip = true, zlib = true, zstd = true }

--- Lists are by the array's axes, and an order names those from the slowest to the fastest.
---@class clengine.ZarrEncoding
---@field chunk integer[] the shape that is decoded at once, which in a shard is the inner one
---@field order integer[] of a chunk's elements
---@field is_swapped boolean?
---@field compressor string?
---@field has_checksum boolean?
---@field index_order integer[]? of a shard's chunks
---@field index_location string? "start" or "end"; nil without shards
---@field index_has_checksum boolean?
---@field index_is_swapped boolean?

--- The name and the settings of a codec, a chunk grid or a key encoding.
---@param extension any
---@return string
---@return table
function codecs.unpack(extension)
  local name = json.reach(extension, "name") or json.reach(extension, "id") or extension
  local settings = json.reach(extension, "configuration")
  return type(name) == "string" and name or "without a name", type(settings) == "table" and settings or {}
end

---@param rank integer
---@param is_reversed boolean?
---@return integer[]
local function in_order(rank, is_reversed)
  local order = {}
  for axis = 1, rank do
    order[axis] = is_reversed and rank + 1 - axis or axis
  end
  return order
end

---@param store clengine.ZarrStore
---@param metadata table
---@param chunk integer[]
---@return clengine.ZarrEncoding
function codecs.of_format_2(store, metadata, chunk)
  local filter = json.reach(metadata.filters, 1)
  if filter then store:refuse("its filter %s is not supported", (codecs.unpack(filter))) end
  local compressor = metadata.compressor and codecs.unpack(metadata.compressor) or nil
  if compressor and not COMPRESSORS[compressor] then
    store:refuse("its compressor %s is not supported; expected blosc, gzip, zlib or zstd", compressor)
  end
  if metadata.order ~= "C" and metadata.order ~= "F" then store:refuse "its order is neither C nor F" end
  return {
    chunk = chunk,
    order = in_order(#chunk, metadata.order == "F"),
    is_swapped = (metadata.dtype:sub(1, 1) == ">") ~= series.HOST_IS_BIG_ENDIAN,
    compressor = compressor,
  }
end

---@param store clengine.ZarrStore
---@param order integer[]
---@param permutation any
---@return integer[]
local function transpose(store, order, permutation)
  local left, permuted = table.move(order, 1, #order, 0, {}), {}
  for position = 1, #order do
    local from = json.reach(permutation, position)
    if not left[from] or #permutation ~= #order then
      store:refuse "its transpose codec's order is no permutation of its axes"
    end
    permuted[position], left[from] = left[from], nil
  end
  return permuted
end

---@type fun(store: clengine.ZarrStore, chain: any, encoding: clengine.ZarrEncoding): clengine.ZarrEncoding
local follow

--- A shard's settings are by its axes as they are after any transposition.
---@param store clengine.ZarrStore
---@param settings table
---@param encoding clengine.ZarrEncoding
local function enter_shard(store, settings, encoding)
  local inner = {}
  for position, axis in ipairs(encoding.order) do
    local size = json.reach(settings.chunk_shape, position)
    inner[axis] = math.type(size) and math.tointeger(size) or 0
    if
      inner[axis] < 1
      or encoding.chunk[axis] % inner[axis] ~= 0
      or #settings.chunk_shape ~= #encoding.order
    then
      store:refuse "its shards are not made of whole chunks"
    end
  end
  local location = settings.index_location or "end"
  if location ~= "start" and location ~= "end" then
    store:refuse "its index_location is neither start nor end"
  end
  local index = follow(store, settings.index_codecs, { chunk = {}, order = {}, index_location = location })
  if index.compressor then
    store:refuse("its shards' index has the codec %s, which is not allowed", index.compressor)
  end
  encoding.chunk, encoding.index_order, encoding.index_location = inner, encoding.order, location
  encoding.index_has_checksum, encoding.index_is_swapped = index.has_checksum, index.is_swapped
  follow(store, settings.codecs, encoding)
end

--- A chain is any transpositions, then either shards, or bytes with at most a compressor and then a checksum.
function follow(store, chain, encoding)
  local stage = "array"
  for _, codec in ipairs(type(chain) == "table" and chain or {}) do
    local name, settings = codecs.unpack(codec)
    local compressor = name:gsub("^numcodecs%.", "")
    if stage == "array" and name == "transpose" and #encoding.order > 0 then
      encoding.order = transpose(store, encoding.order, settings.order)
    elseif stage == "array" and name == "sharding_indexed" and not encoding.index_location then
      stage = name
      enter_shard(store, settings, encoding)
    elseif stage == "array" and name == "bytes" then
      local endian = settings.endian or "little"
      if endian ~= "little" and endian ~= "big" then store:refuse "its endian is neither little nor big" end
      stage, encoding.is_swapped = name, (endian == "big") ~= series.HOST_IS_BIG_ENDIAN
    elseif stage == "bytes" and COMPRESSORS[compressor] then
      stage, encoding.compressor = compressor, compressor
    elseif (stage == "bytes" or COMPRESSORS[stage]) and name == "crc32c" then
      stage, encoding.has_checksum = name, true
    elseif stage == "array" or stage == "bytes" then
      store:refuse("its codec %s is not supported%s", name, encoding.index_location and " in a shard" or "")
    else
      store:refuse("its codec %s is not supported after %s", name, stage)
    end
  end
  if stage == "array" then store:refuse 'its codecs lack "bytes"' end
  return encoding
end

---@param store clengine.ZarrStore
---@param metadata table
---@param chunk integer[]
---@return clengine.ZarrEncoding
function codecs.of_format_3(store, metadata, chunk)
  local transformer = json.reach(metadata.storage_transformers, 1)
  if transformer then
    store:refuse("its storage transformer %s is not supported", (codecs.unpack(transformer)))
  end
  return follow(store, metadata.codecs, { chunk = chunk, order = in_order(#chunk) })
end

return codecs
