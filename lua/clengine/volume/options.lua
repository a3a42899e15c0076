--- Checks the options that say how to read a file.
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"

local options = {}

---@class clengine.RawLayout
---@field dims integer[] three, or four for a series of volumes
---@field type string such as "int16" or "short"
---@field endian ("little"|"big")? little by default
---@field offset integer? bytes before the first voxel
---@field spacing number[]? in mm

---@class clengine.LoadOptions
---@field index integer? which volume of a 4-D file, from 1
---@field series (integer|string)? of a DICOM folder: a place in its list, or a UID
---@field downsample integer? the side of the blocks of voxels to average
---@field max_bytes (integer|fun(): integer)? a larger volume is refused before it is read
---@field max_voxels integer? the same
---@field max_axis integer? the same, for the voxels along one axis
---@field raw clengine.RawLayout? the file is bare voxels

local TYPE_NAMES =
  { "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64" }
local COUNT = "a whole number from 1"

---@param list any
---@param longest integer
---@param accepts fun(value: any): boolean
---@param what string
---@param noun string
local function check_list(list, longest, accepts, what, noun)
  errors.expect(type(list) == "table" and #list >= 3 and #list <= longest, what, "three numbers", list)
  for position = 1, #list do
    errors.expect(accepts(list[position]), what, noun, list[position])
  end
end

---@param raw any
---@param spell fun(name: string): string
---@return clengine.RawLayout
local function check_raw(raw, spell)
  errors.check_options(spell "raw", raw, { "dims", "type", "endian", "offset", "spacing" })
  if raw.dims == nil or raw.type == nil then
    errors.raise("bare voxels need both %s and %s", spell "raw.dims", spell "raw.type")
  end
  check_list(raw.dims, 4, grid.is_count, spell "raw.dims", "whole numbers from 1")
  local name = tostring(raw.type):lower()
  local checked = {
    dims = {},
    type = grid.TYPE_NAMES[name] or name,
    endian = tostring(raw.endian or "little"):lower(),
    offset = raw.offset or 0,
    spacing = raw.spacing,
  }
  for axis, size in ipairs(raw.dims) do
    checked.dims[axis] = math.floor(size)
  end
  errors.check_choice(spell "raw.type", "type", checked.type, TYPE_NAMES)
  errors.check_choice(spell "raw.endian", "byte order", checked.endian, { "little", "big" })
  local is_offset = checked.offset == 0 or grid.is_count(checked.offset)
  errors.expect(is_offset, spell "raw.offset", "a whole number from 0", raw.offset)
  if raw.spacing ~= nil then
    check_list(raw.spacing, 3, grid.is_length, spell "raw.spacing", "positive numbers")
  end
  return checked
end

--- A checked copy.
---@param given clengine.LoadOptions
---@param spell fun(name: string): string what messages call an option, such as "raw.dims"
---@return clengine.LoadOptions
function options.check(given, spell)
  local checked = { series = given.series, max_bytes = given.max_bytes }
  for _, name in ipairs { "index", "downsample", "max_voxels", "max_axis" } do
    errors.expect(given[name] == nil or grid.is_count(given[name]), spell(name), COUNT, given[name])
    checked[name] = given[name] and math.floor(given[name])
  end
  local series = given.series
  local is_series = series == nil or type(series) == "string" or grid.is_count(series)
  errors.expect(is_series, spell "series", COUNT .. ", or a UID", series)
  local limit = given.max_bytes
  errors.expect(
    limit == nil or type(limit) == "function" or grid.is_count(limit),
    spell "max_bytes",
    COUNT,
    limit
  )
  checked.raw = given.raw ~= nil and check_raw(given.raw, spell) or nil
  return checked
end

return options
