--- What one DICOM file says about its frames.
local attributes = require "clengine.volume.dicom.attributes"
local file = require "clengine.volume.file"
local geometry = require "clengine.geometry"
local grid = require "clengine.volume.grid"
local scaling = require "clengine.volume.dicom.scaling"
local series = require "clengine.volume.series"

local header = {}

local MOST_WARNINGS = 16

--- A file with pixels.
---@class clengine.DicomImage
---@field path string
---@field values table<string, any> by the names in attributes.lua
---@field element string as stored, with a byte for a bit
---@field frames clengine.DicomFrame[]
---@field offset integer? where its pixels lie, if they can be read as they are
---@field fault string? why its pixels cannot be read
---@field assumed_spacing string?
---@field warnings string[]
local Image = {}
Image.__index = Image

--- Keeps one of each, since every frame may give the same.
---@param warning string
function Image:warn(warning)
  for _, known in ipairs(self.warnings) do
    if known == warning then return end
  end
  if #self.warnings < MOST_WARNINGS then table.insert(self.warnings, warning) end
end

---@class clengine.DicomFrame
---@field image clengine.DicomImage
---@field number integer from 1
---@field width integer
---@field height integer
---@field across number[]? the direction of a row, in LPS
---@field down number[]? the direction of a column
---@field position number[]?
---@field spacing number[]? along a row, then along a column
---@field thickness number?
---@field element string after any lookup
---@field lookup clengine.DicomLookup?
---@field slope number
---@field intercept number
---@field time number[] orders the frames at one position
---@field slice integer? its number in a nuclear medicine volume
---@field segment integer?
---@field tile integer? its place in a mosaic, from 0

local NATIVE_SYNTAXES = { ["1.2.840.10008.1.2"] = true, ["1.2.840.10008.1.2.1"] = true }
local BIG_ENDIAN, DEFLATED = "1.2.840.10008.1.2.2", "1.2.840.10008.1.2.1.99"
local PIXEL_TAG, FLOAT_TAGS = 0x7FE00010, { [32] = 0x7FE00008, [64] = 0x7FE00009 }
local ITEM_TAG, UNDEFINED_LENGTH = "\xFE\xFF\x00\xE0", 0xFFFFFFFF
local ELEMENTS = { [1] = "char", [8] = "char", [16] = "short", [32] = "int" }
local FLOAT_ELEMENTS = { [32] = "float", [64] = "double" }
--- The best first: in the patient, at the detector, on scanned film, and in a portal image.
local SPACINGS = { "spacing", "imager_spacing", "scanned_spacing", "plane_spacing" }
local MOST_FRAMES = 1 << 20

--- Old files start straight with an element of group 2 or 8.
---@param head string
---@return boolean
function header.may_lack_preamble(head)
  return #head >= 132 and head:find "^[\2\8]\0[\0-\x20]\0" ~= nil
end

--- Follows the fragments of compressed pixels, since some decoders make a picture of a part without complaint.
---@param source clengine.VoxelFile
---@param offset integer
---@return integer needed bytes, at the least
local function end_of_fragments(source, offset)
  while true do
    local item = source:part(offset, 8)
    if #item < 8 or item:sub(1, 4) ~= ITEM_TAG then return offset + 8 end
    offset = offset + 8 + ("<I4"):unpack(item, 5)
  end
end

--- The length of the element that starts at the values' offset, if it has this tag.
---@param source clengine.VoxelFile
---@param values table
---@param tag integer
---@return integer?
local function length_of(source, values, tag)
  local order = values.syntax == BIG_ENDIAN and ">" or "<"
  local before = values.offset >= 12 and source:part(values.offset - 12, 12) or ""
  local mark = (order .. "I2I2"):pack(tag >> 16, tag & 0xFFFF)
  if #before < 12 or (before:sub(1, 4) ~= mark and before:sub(5, 8) ~= mark) then return nil end
  return ((order .. "I4"):unpack(before, 9))
end

--- The attributes, with `is_float` and the `length` of the pixels, where those are to be found.
---@param reader any
---@param source clengine.VoxelFile
---@return table? values nil if the reader has died
local function read_values(reader, source)
  local values = attributes.read(reader, source.path, PIXEL_TAG)
  if not values then return nil end
  local float_tag = FLOAT_TAGS[values.bits]
  if values.syntax == DEFLATED then
    -- Offsets mean nothing here, but only whole numbers have a pixel representation.
    values.is_float = float_tag and not values.signed
    return values
  end
  values.length = length_of(source, values, PIXEL_TAG)
  if values.length or not float_tag then return values end
  values = attributes.read(reader, source.path, float_tag)
  if values then
    values.is_float, values.length = true, length_of(source, values, float_tag)
  end
  return values
end

--- Checks that the pixels are all there.
---@param source clengine.VoxelFile
---@param values table
---@param bytes integer
---@return string? fault
local function check_pixels(source, values, bytes)
  if values.syntax == DEFLATED then
    if bytes <= source.size * file.BEST_DEFLATE_RATIO then return nil end
    return ("its header promises %d bytes of pixels, which is more than it can hold"):format(bytes)
  end
  local offset, needed, length = values.offset, values.offset + bytes, values.length
  if not length then return "it has no pixel data, so it is truncated or of a kind that is not supported" end
  if length == UNDEFINED_LENGTH and (values.bits == 1 or values.is_float) then
    return ("its %d-bit pixels are compressed as %s, which is not supported"):format(
      values.bits,
      values.syntax
    )
  end
  if length == UNDEFINED_LENGTH then
    values.is_compressed, needed = true, end_of_fragments(source, offset)
  elseif length < bytes then
    return ("its header promises %d bytes of pixels, but it holds %d"):format(bytes, length)
  end
  if needed <= source.size then return nil end
  return ("the file is truncated: its header promises %d bytes, but it holds %d"):format(needed, source.size)
end

---@param values table
---@return string? fault
local function check_format(values)
  local is_grey = values.segmentation or (values.photometric or "MONO"):find "^MONO"
  if (values.samples or 1) ~= 1 or not is_grey then
    return "it is a colour image; expected one number a voxel"
  end
  if not (values.is_float or ELEMENTS[values.bits]) then
    return ("its pixels have %d bits, which is not supported"):format(values.bits)
  end
  if values.bits >= 32 and values.syntax == BIG_ENDIAN then
    return ("its pixels are %d-bit and big-endian, on whose byte order writers disagree"):format(values.bits)
  end
  if values.frame_count > MOST_FRAMES then
    return ("it has %.15g frames, and the limit is %d"):format(values.frame_count, MOST_FRAMES)
  end
  if values.rows * values.columns == 0 then
    local sizes = ("%dx%dx%.0f"):format(values.columns, values.rows, values.frame_count)
    return "its header gives the impossible size " .. sizes
  end
end

---@param list number[]?
---@return number[]? across
---@return number[]? down
local function directions(list)
  if not list or #list ~= 6 then return nil end
  local across, down = { table.unpack(list, 1, 3) }, { table.unpack(list, 4, 6) }
  if math.abs(geometry.length(geometry.cross(across, down)) - 1) < 0.1 then return across, down end
end

--- Without groups for each frame, the file places its first, and the others follow along the normal.
---@param values table
---@param frame clengine.DicomFrame
---@return number[]?
local function position_of(values, frame)
  local own = values[frame.number] and rawget(values[frame.number], "position")
  local position = own or values.position
  if not (frame.across and position and #position == 3) then return nil end
  if own or values.frame_count == 1 or values.segmentation then return position end
  local offsets = values.frame_offsets or {}
  local distance = offsets[frame.number] and offsets[frame.number] - offsets[1]
    or values.slice_spacing and values.slice_spacing * ((frame.slice or frame.number) - 1)
  return distance and geometry.advance(position, geometry.cross(frame.across, frame.down), distance)
end

--- The size of a pixel along a row, then along a column.
---@param image clengine.DicomImage
---@param own table
---@return number[]?
local function spacing_of(image, own)
  for _, name in ipairs(SPACINGS) do
    local given, lengths = own[name] or {}, {}
    for _, value in ipairs(given) do
      lengths[#lengths + 1] = grid.is_length(value) and value or nil
    end
    local down, across = lengths[1], lengths[2] or lengths[1]
    if down and (#given ~= 2 or #lengths ~= 2) then
      image:warn(("its pixel spacing is not two positive numbers; taking %g by %g mm"):format(across, down))
    end
    if down then return { across, down } end
  end
  local down, across = table.unpack(own.aspect or {}, 1, 2)
  if grid.is_length(down) and grid.is_length(across) and down ~= across then
    image.assumed_spacing = ("1 by %g mm, from the pixels' aspect ratio"):format(down / across)
    return { 1, down / across }
  end
end

--- Names what bears on where the frames lie, and cannot be applied.
---@param image clengine.DicomImage
local function warn_of_geometry(image)
  local values, last = image.values, image.frames[#image.frames]
  local is_sequence = values.energy_windows or values.frame_time and not last.position
  if is_sequence and last.number > 1 and not last.slice then
    image:warn "its frames are views or times, not slices; they are stacked as stored"
  end
  if values.anatomy == "QUADRUPED" then
    image:warn "its directions are a quadruped's, and are lettered as a human's: P is dorsal, and S cranial"
  end
end

---@param image clengine.DicomImage
---@param frame_number integer
---@return clengine.DicomFrame
local function describe_frame(image, frame_number)
  local own = image.values[frame_number] or image.values
  local thickness = math.abs(own.slice_spacing or 0)
  thickness = thickness > 0 and thickness or own.thickness
  local frame = {
    image = image,
    number = frame_number,
    width = own.columns,
    height = own.rows,
    spacing = spacing_of(image, own),
    thickness = grid.is_length(thickness) and thickness or nil,
    slice = own.slices and own.slices[frame_number],
    segment = own.segment,
    time = {
      own.moment or 0,
      own.echo or 0,
      own.acquisition or 0,
      own.trigger or 0,
      own.instance or 0,
      own.energy_windows and own.energy_windows[frame_number] or 0,
      own.intervals and own.intervals[frame_number] or 0,
      own.time_slots and own.time_slots[frame_number] or 0,
      frame_number,
    },
  }
  frame.across, frame.down = directions(own.orientation)
  frame.position = position_of(image.values, frame)
  scaling.describe(frame, own)
  return frame
end

--- Reads the header of a file that looks like DICOM.
---@param reader any
---@param source clengine.VoxelFile
---@return clengine.DicomImage? image nil for a file that is no image
---@return boolean? is_damaged then the reader has died, or the header ends early
function header.read(reader, source)
  local values = read_values(reader, source)
  if not values then return nil, true end
  if not (values.rows and values.columns and values.bits) then return nil, values.is_image end
  values.frame_count = math.max(1, (values.frame_count or 1) // 1)
  local image_type = values.image_type or ""
  values.mosaic = image_type:find "MOSAIC" and "Siemens"
    or image_type:find "VFRAME" and (values.tiles or not values.position) and "United Imaging"
    or nil
  values.siemens = values.mosaic and values.siemens or nil

  local sign = ((values.signed or 0) == 0 or values.bits == 1) and "u" or ""
  local image = setmetatable({
    path = source.path,
    values = values,
    element = values.is_float and FLOAT_ELEMENTS[values.bits] or sign .. (ELEMENTS[values.bits] or "char"),
    frames = {},
    fault = check_format(values),
    warnings = {},
  }, Image)
  local count = image.fault and 1 or math.floor(values.frame_count)
  image.fault = image.fault
    or check_pixels(source, values, (values.rows * values.columns * count * values.bits + 7) // 8)
  local is_plain = NATIVE_SYNTAXES[values.syntax] and not values.is_compressed
  image.offset = is_plain and not series.HOST_IS_BIG_ENDIAN and values.offset or nil
  for frame_number = 1, image.fault and 1 or count do
    image.frames[frame_number] = describe_frame(image, frame_number)
  end
  warn_of_geometry(image)
  return image
end

return header
