--- A plain or gzip file of voxels, read into arrays. Whatever is wrong with it raises one line under its name.
local cl = require "clengine"
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"

local KEPT_OF_CAUSE = 300

---@class clengine.VoxelFile
---@field path string
---@field size integer on disk
---@field is_gzip boolean
---@field promised integer? the bytes that its header describes, once inflated
---@field private stream any
local File = {}
File.__index = File

local BEST_DEFLATE_RATIO = 1032
local DRAIN_BYTES = 1 << 18

--- Raises a message about a file.
---@param path string
---@param format string
---@param ... any
---@return any never
local function refuse(path, format, ...)
  local cause = format:format(...)
  -- A damaged header can put any amount of itself into the cause.
  if #cause > #path + 2 * KEPT_OF_CAUSE then
    cause = cause:sub(1, #path + KEPT_OF_CAUSE) .. "..." .. cause:sub(-KEPT_OF_CAUSE)
  end
  return errors.raise("cannot read %s", ("%s: %s"):format(path, cause):gsub("%c", "?"))
end

---@param path string
---@param may_be_gzip boolean false for bare voxels, whose first two bytes may look like gzip's by chance
---@return clengine.VoxelFile? file
---@return string? reason
local function try_open(path, may_be_gzip)
  local stream, size, is_gzip = grid.native().open(path, may_be_gzip)
  if not stream then return nil, size end
  return setmetatable({ path = path, size = size, is_gzip = is_gzip, stream = stream }, File), nil
end

---@param path string
---@param may_be_gzip boolean
---@return clengine.VoxelFile
local function open(path, may_be_gzip)
  local file, reason = try_open(path, may_be_gzip)
  if not file then refuse(path, "%s", reason) end
  return assert(file)
end

--- Opens a data file that a header names.
---@param header_path string
---@param name string
---@param is_complete boolean? whether the name already has the header's folder
---@return clengine.VoxelFile
local function open_beside(header_path, name, is_complete)
  local path = (is_complete or name:find "^/") and name or (header_path:match "^.*/" or "") .. name
  local file, reason = try_open(path, false)
  return file or refuse(header_path, "its data file %s: %s", path, reason)
end

function File:close()
  self.stream:close()
end
File.__close = File.close

--- An array for a file's contents.
---@param path string
---@param element_type string
---@param count integer
---@return clengine.Array
local function allocate(path, element_type, count)
  local made, array = pcall(cl.array, element_type, count)
  if made then return array end
  if cl.is_interruption(array) then error(array, 0) end
  return refuse(path, "not enough memory for its %.0f bytes", 1.0 * count * cl.sizeof(element_type))
end

--- Fills an array from an offset, as far as the file goes.
---@param offset integer
---@param array clengine.Array
---@return integer bytes
function File:read_some(offset, array)
  local bytes, _, fault = 0, self.stream:seek(offset)
  if not fault then
    bytes, fault = self.stream:read(array)
  end
  if fault then refuse(self.path, "%s", fault) end
  return bytes
end

--- Some bytes, or fewer at the file's end.
---@param offset integer
---@param count integer
---@return string
function File:part(offset, count)
  local bytes <close> = cl.array("uchar", count)
  local found = self:read_some(offset, bytes)
  return bytes:tostring():sub(1, found)
end

--- The first bytes, or all of a shorter file.
---@param count integer
---@return string
function File:head(count)
  return self:part(0, count)
end

--- A header of a fixed size.
---@param count integer
---@return string
function File:header(count)
  local bytes = self:head(count)
  if #bytes == 0 then refuse(self.path, "the file is empty") end
  if #bytes < count then
    refuse(self.path, "the file is truncated: it has %d of the header's %d bytes", #bytes, count)
  end
  return bytes
end

---@param promised number
---@param holds string
function File:refuse_as_short(promised, holds)
  refuse(
    self.path,
    "the file is truncated: its header promises %.15g bytes, but it holds %s",
    promised,
    holds
  )
end

--- Takes note of how long the file should be, and refuses one that cannot be, before memory is set aside.
---@param bytes number a float, since a bad header's product may overflow an integer
---@param is_compressed boolean? whether a plain file holds compressed data
function File:expect(bytes, is_compressed)
  is_compressed = is_compressed or self.is_gzip
  local most = self.size * (is_compressed and BEST_DEFLATE_RATIO or 1)
  if bytes > most then self:refuse_as_short(bytes, (is_compressed and "at most " or "") .. most) end
  self.promised = math.floor(bytes)
end

--- Fills an array from the zlib or gzip data that start at an offset of a plain file.
---@param offset integer
---@param array clengine.Array
function File:inflate(offset, array)
  local compressed <close> = allocate(self.path, "uchar", math.max(0, self.size - offset))
  self:read_some(offset, compressed)
  if grid.native().inflate(compressed, array) then return end
  refuse(
    self.path,
    "the file is truncated or damaged: its compressed data do not give the %d bytes that its header promises",
    array.bytes
  )
end

--- The fast way for a gzip file that is little but the wanted voxels. libdeflate cannot skip a header, so the
--- voxels are inflated with it and then moved.
---@param offset integer
---@param element_type string
---@param count integer
---@return clengine.Array? voxels nil if the file is of another shape or unsound, which streaming sorts out
function File:inflate_whole(offset, element_type, count)
  local plain <close> = open(self.path, false)
  local bytes = count * cl.sizeof(element_type)
  -- gzip ends with its inflated size, modulo 2^32. MGH has tags after its voxels.
  local footer = (("<I4"):unpack(plain:part(self.size - 4, 4) .. "\0\0\0\0") - self.promised) % (1 << 32)
  if footer > bytes // 8 then return nil end
  local whole <close> = allocate(self.path, "uchar", self.promised + footer)
  do
    local compressed <close> = allocate(self.path, "uchar", self.size)
    plain:read_some(0, compressed)
    if not grid.native().inflate(compressed, whole) then return nil end
  end
  local voxels = allocate(self.path, element_type, count)
  local inflated <close> = whole:slice(offset + 1, bytes)
  grid.native().move(voxels, inflated)
  return voxels
end

--- Inflates the rest, since only the end shows that a gzip file is whole and has the right checksum.
---@param offset integer where the last read ended
function File:drain(offset)
  local scratch <close> = cl.array("uchar", DRAIN_BYTES)
  repeat
    local bytes = self:read_some(offset, scratch)
    offset = offset + bytes
  until bytes < DRAIN_BYTES
  if offset < self.promised then self:refuse_as_short(self.promised, tostring(offset)) end
end

--- Reads voxels, after `expect`.
---@param offset integer
---@param element_type string
---@param count integer
---@param is_last boolean whether nothing more will be read, so that the rest of the file is checked now
---@return clengine.Array
function File:read(offset, element_type, count, is_last)
  local bytes = count * cl.sizeof(element_type)
  local is_nearly_all = offset + bytes == self.promised and math.max(offset, self.size - bytes) < bytes // 8
  local voxels = self.is_gzip and is_nearly_all and self:inflate_whole(offset, element_type, count)
  if voxels then return voxels end

  voxels = allocate(self.path, element_type, count)
  local done, failure = pcall(function()
    local found = self:read_some(offset, voxels)
    if found < bytes then
      self:refuse_as_short(self.promised, found > 0 and tostring(offset + found) or "fewer")
    end
    if self.is_gzip and is_last then self:drain(offset + bytes) end
  end)
  if done then return voxels end
  voxels:close()
  error(failure, 0)
end

return {
  BEST_DEFLATE_RATIO = BEST_DEFLATE_RATIO,
  allocate = allocate,
  open = open,
  open_beside = open_beside,
  try_open = try_open,
  refuse = refuse,
}
