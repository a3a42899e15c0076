--- A volume in memory. Every reader ends here, so the checks and conversions are the same for all formats.
local affine = require "clengine.volume.affine"
local cl = require "clengine"
local errors = require "clengine.errors"

local grid = {}

---@class clengine.Volume
---@field voxels clengine.Array x fastest; char, uchar, short, ushort or float
---@field dims integer[] voxels along each of the three indices
---@field affine clengine.Affine
---@field spacing number[] in mm
---@field orientation string where each index mostly leads, such as "RAS"
---@field slope number a voxel stands for voxel * slope + intercept
---@field intercept number
---@field warnings string[]
---@field modality string? such as "CT", if the file says
---@field channel clengine.Channel? what the file says of it, if it is one of several
---@field channels clengine.Volume[]? up to four, of which it is the first, unless one was asked for
---@field is_rgb boolean? whether those are red, green and blue
---@field unit string? only for a specimen: "mm", "µm", "Å" or "px", in which its sizes are shown
---@field label_colours number[][]? each a label, red, green and blue, if the file says
---@field label_names table<integer, string>? by label, if the file says

---@class clengine.VolumeFields
---@field voxels clengine.Array of any scalar type but half
---@field dims integer[]
---@field spacing number[]? along +x, +y and +z; 1 mm by default
---@field affine clengine.Affine? in place of spacing
---@field slope number? 0 or NaN means unscaled
---@field intercept number?
---@field warnings string[]?
---@field modality string?

--- The types that kernels are given.
grid.TYPES = { char = true, uchar = true, short = true, ushort = true, float = true }

--- What files and their users call each type.
grid.TYPE_NAMES = {
  char = "int8",
  uchar = "uint8",
  short = "int16",
  ushort = "uint16",
  int = "int32",
  uint = "uint32",
  long = "int64",
  ulong = "uint64",
  half = "float16",
  float = "float32",
  double = "float64",
}

--- The other way round.
grid.ELEMENTS = {}
for element, name in pairs(grid.TYPE_NAMES) do
  grid.ELEMENTS[name] = element
end

local WIDE_TYPES = { int = true, uint = true, long = true, ulong = true, double = true }
local FIELDS = { "voxels", "dims", "spacing", "affine", "slope", "intercept", "warnings", "modality" }

---@param value any
---@return boolean
function grid.is_finite(value)
  return type(value) == "number" and math.abs(value) < math.huge
end

---@param value any
---@return boolean
function grid.is_count(value)
  return type(value) == "number" and math.tointeger(value) ~= nil and value >= 1
end

---@param value any
---@return boolean
function grid.is_length(value)
  return grid.is_finite(value) and value > 0
end

--- The native half that all readers share.
---@return any
function grid.native()
  return errors.require_optional("clengine.voxels", "volume readers", "zlib1g-dev")
end

--- Starts a format's reader program, which a build may lack.
---@param path string the file that needs it
---@param format string such as "DICOM"
---@param packages string Debian's
---@param ... string|integer its arguments
---@return any process
function grid.start_reader(path, format, packages, ...)
  local process, reason, is_absent = grid.native().start(format:lower() .. "-reader", ...)
  if is_absent then errors.not_built(("%s reader, which %s needs"):format(format, path), packages) end
  return process or errors.raise("cannot start the %s reader for %s: %s", format, path, reason)
end

---@param list any
---@param length integer
---@param accepts fun(value: any): boolean
---@param name string
---@param noun string what one element should be
local function check_list(list, length, accepts, name, noun)
  local what = "volume.new: " .. name
  errors.expect(type(list) == "table", what, ("a list of %d"):format(length), list)
  errors.expect(#list == length, what, ("%d elements"):format(length), #list)
  for position = 1, length do
    errors.expect(accepts(list[position]), ("%s[%d]"):format(what, position), noun, list[position])
  end
end

---@param fields clengine.VolumeFields
---@return clengine.Affine
local function check_affine(fields)
  local matrix = fields.affine
  if matrix == nil then
    local spacing = fields.spacing or { 1, 1, 1 }
    check_list(spacing, 3, grid.is_length, "spacing", "a positive number")
    matrix = affine.diagonal(spacing)
  elseif fields.spacing then
    errors.raise "volume.new: give spacing or affine, not both"
  end
  errors.expect(type(matrix) == "table" and #matrix == 3, "volume.new: affine", "3 rows of 4 numbers", matrix)
  for row = 1, 3 do
    check_list(matrix[row], 4, grid.is_finite, ("affine[%d]"):format(row), "a finite number")
  end
  if not affine.is_usable(matrix) then
    errors.raise "volume.new: the affine cannot be inverted: an axis has no length, or all three lie in a plane"
  end
  return affine.scale_columns(matrix, {})
end

---@param fields clengine.VolumeFields
---@return integer[]
local function check_dims(fields)
  local voxels = fields.voxels
  errors.expect(cl.kind(voxels) == "array", "volume.new: voxels", "an array", voxels)
  local is_scalar = grid.TYPES[voxels.type] or WIDE_TYPES[voxels.type]
  errors.expect(is_scalar, "volume.new: voxels", "one number a voxel", voxels.type)
  check_list(fields.dims, 3, grid.is_count, "dims", "a whole number from 1")
  local x, y, z = table.unpack(fields.dims)
  local count = 1.0 * x * y * z
  if count ~= #voxels then
    errors.raise("volume.new: dims %dx%dx%d make %.0f voxels, but the array has %d", x, y, z, count, #voxels)
  end
  return { math.floor(x), math.floor(y), math.floor(z) }
end

---@param fields clengine.VolumeFields
---@return number slope
---@return number intercept
local function check_scaling(fields)
  local slope, intercept = fields.slope or 1, fields.intercept or 0
  if slope == 0 or slope ~= slope then return 1, 0 end
  errors.expect(grid.is_finite(slope), "volume.new: slope", "a finite number", slope)
  errors.expect(grid.is_finite(intercept), "volume.new: intercept", "a finite number", intercept)
  return slope, intercept
end

--- Makes a volume of an array, which it shares unless the type must be converted.
---@param fields clengine.VolumeFields
---@return clengine.Volume
function grid.new(fields)
  errors.expect(type(fields) == "table", "volume.new", "a table with voxels and dims", fields)
  errors.check_options("volume.new", fields, FIELDS)
  local dims, matrix = check_dims(fields), check_affine(fields)
  local slope, intercept = check_scaling(fields)
  local warnings, modality = fields.warnings or {}, fields.modality
  errors.expect(type(warnings) == "table", "volume.new: warnings", "a list of strings", warnings)
  errors.expect(type(modality or "") == "string", "volume.new: modality", "a string", modality)

  local voxels = fields.voxels
  if WIDE_TYPES[voxels.type] then
    local unit, origin
    voxels, unit, origin = grid.native().narrow(voxels)
    slope, intercept = slope * unit, intercept + slope * origin
  end
  return {
    voxels = voxels,
    dims = dims,
    affine = matrix,
    spacing = affine.spacing(matrix),
    orientation = affine.orientation(matrix),
    slope = slope,
    intercept = intercept,
    warnings = table.move(warnings, 1, #warnings, 1, {}),
    modality = modality,
  }
end

return grid
