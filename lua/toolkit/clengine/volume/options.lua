--- The options that say how to read a file.
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"
local lengths = require "clengine.lengths"
local options = require "clengine.options"

local reading = {}

---@class clengine.RawLayout
---@field dims integer[] three, or four for a series of volumes
---@field type string such as "int16" or "short"
---@field endian ("little"|"big")? little by default
---@field offset integer? bytes before the first voxel
---@field spacing number[]? in mm

---@class clengine.LoadOptions
---@field index integer? which volume of a 4-D file, from 1
---@field series (integer|string)? of a DICOM folder: a place in its list, or a UID
---@field channel integer? from 1; without it, a volume has up to four
---@field spacing number[]? in mm, in place of the file's
---@field level integer? of a pyramid, from 1 for the finest
---@field fits (fun(dims: integer[], voxel_bytes: integer): boolean)? for readers: whether a volume would pass the limits
---@field downsample integer? the side of the blocks of voxels to average
---@field max_bytes (integer|fun(is_streamed: boolean?): integer)? a larger volume is refused before it is read
---@field max_voxels integer? the same
---@field max_axis integer? the same, for the voxels along one axis
---@field raw clengine.RawLayout? the file is bare voxels
---@field on_progress fun(done: integer, total: integer, noun: string)? as a folder's files and slices are read

local count = options.integer(1)

--- A choice that is made in any case, or under another name.
---@param names string[]
---@param others table<string, string>
---@return clengine.OptionKind
local function name_among(names, others)
  local kind = options.choice(names)
  return options.like(kind, {
    accept = function(value)
      local name = tostring(value):lower()
      return kind.accept(others[name] or name)
    end,
  })
end

local TYPES =
  { "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64" }

-- stylua: ignore
reading.LOAD = options.declare {
  "Reading",
  { "series", options.either(count, options.of_type "string"), expected = "a whole number from 1, or a UID", form = "N",
    read = function(word) return math.tointeger(word:match "^%d+$") or word end,
    help = "Of a DICOM folder: its number in the list, or its UID." },
  { "index", count, help = "Which volume of a 4-D file, from 1.",
    about = "Which volume of a 4-D file. Without it, the first comes with a warning." },
  { "channel", count, help = "One channel of a stack, from 1. Without it, up to four are blended.",
    about = "One channel of a stack. Without it, a volume has up to four as its `channels`." },
  { "spacing", options.list(options.positive(1e9), 3), form = "X,Y,Z", expected = "three lengths above 0",
    read = function(word) return lengths.parse(word), "X,Y,Z in mm, or with a unit as in 0.3,0.3,1um" end,
    help = "Between voxels, in place of the file's. In mm, or with a unit: 0.3,0.3,1um.",
    about = "The mm between voxels, in place of the file's. The flag may end with a unit: `0.3,0.3,1um`." },
  { "level", count, help = "Of a Zarr's resolutions, from 1 for the finest. By default, the finest that fits." },
  { "downsample", count, help = "Average blocks of N x N x N voxels, to fit in memory.",
    about = "Takes the mean of each block of N x N x N voxels, without NaN, in the stored type. It blurs labels." },
  { "raw", options.of_type "table", about = "The layout of [bare voxels](#numpy-and-raw-data)." },
  { "max_bytes", options.either(count, options.of_type "function"),
    about = "A larger volume is refused before it is read. A function is told whether it will be streamed." },
  { "max_voxels", count, about = "The same, for the number of voxels." },
  { "max_axis", count, about = "The same, along one axis." },
  { "on_progress", options.of_type "function", about = "Gets `done, total, noun` as a folder's files or slices are read." },
}

-- stylua: ignore
reading.RAW = options.declare({
  "Reading",
  { "dims", options.list(count, 3, 4), form = "XxYxZ[xT]", help = "Read bare voxels, with x fastest.",
    about = "With x fastest. A fourth size counts volumes." },
  { "type", name_among(TYPES, grid.TYPE_NAMES), help = "", about = "OpenCL's names, such as `short`, work too." },
  { "endian", name_among({ "little", "big" }, {}), default = "little", help = "", about = "The byte order." },
  { "offset", options.integer(0), default = 0, form = "BYTES", help = "Before the first voxel." },
  { "spacing", options.list(options.positive(), 3), default = { 1, 1, 1 }, form = "X,Y,Z", help = "In mm." },
}, "raw")

--- A checked copy.
---@param call string
---@param given clengine.LoadOptions?
---@return clengine.LoadOptions
function reading.check(call, given)
  local checked = reading.LOAD:check(call, given)
  checked.raw = checked.raw and reading.RAW:check(call, checked.raw)
  if checked.raw and not (checked.raw.dims and checked.raw.type) then
    errors.raise("bare voxels need both %s and %s", options.mention "raw.dims", options.mention "raw.type")
  end
  return checked
end

return reading
