--- What one DICOM file says about its frames. GDCM parses it, in engine/modules/dicom/reader.cpp.
local geometry = require "clengine.geometry"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"
local text = require "clengine.text"

local header = {}

--- A file with pixels.
---@class clengine.DicomImage
---@field path string
---@field values table<string, any> by the names in TAGS
---@field element string
---@field frames clengine.DicomFrame[]
---@field offset integer? where its pixels lie, if they can be read as they are
---@field fault string? why its pixels cannot be read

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
---@field slope number
---@field intercept number
---@field time number[] orders the frames at one position
---@field tile integer? its place in a mosaic, from 0

local NATIVE_SYNTAXES = { ["1.2.840.10008.1.2"] = true, ["1.2.840.10008.1.2.1"] = true }
local BIG_ENDIAN, DEFLATED = "1.2.840.10008.1.2.2", "1.2.840.10008.1.2.1.99"
local PIXEL_TAG, ITEM_TAG, UNDEFINED_LENGTH = "\xE0\x7F\x10\x00", "\xFE\xFF\x00\xE0", 0xFFFFFFFF
local ELEMENTS = { [8] = "char", [16] = "short", [32] = "int" }
local MOST_FRAMES = 1 << 20

local function words(bytes)
  return bytes:match "^[^\0]*":match "^%s*(.*%S)"
end

local function numbers(bytes)
  local list = {}
  for position, cell in ipairs(text.cells(words(bytes) or "", "\\")) do
    local value = text.number(cell)
    if not value then return nil end
    list[position] = value + 0.0
  end
  return list
end

local function number(bytes)
  return (numbers(bytes) or {})[1]
end

local function binary(bytes)
  return (#bytes == 2 or #bytes == 4) and ("=I" .. #bytes):unpack(bytes) or nil
end

--- A name and a decoder for each wanted element. The patient's name and ID serve only to keep them out of text.
local TAGS = {
  [0x00080008] = { "image_type", words },
  [0x00080018] = { "instance_uid", words },
  [0x00080060] = { "modality", words },
  [0x0008103E] = { "description", words },
  [0x00100010] = { "patient_name", words },
  [0x00100020] = { "patient_id", words },
  [0x00180050] = { "thickness", number },
  [0x00180086] = { "echo", number },
  [0x00180088] = { "slice_spacing", number },
  [0x00181060] = { "trigger", number },
  [0x00181164] = { "imager_spacing", numbers },
  [0x0020000E] = { "series_uid", words },
  [0x00200011] = { "series_number", number },
  [0x00200012] = { "acquisition", number },
  [0x00200013] = { "instance", number },
  [0x00200032] = { "position", numbers },
  [0x00200037] = { "orientation", numbers },
  [0x00200100] = { "moment", number },
  [0x00209128] = { "moment", binary },
  [0x00280002] = { "samples", binary },
  [0x00280004] = { "photometric", words },
  [0x00280008] = { "frame_count", number },
  [0x00280010] = { "rows", binary },
  [0x00280011] = { "columns", binary },
  [0x00280030] = { "spacing", numbers },
  [0x00280100] = { "bits", binary },
  [0x00280101] = { "bits_stored", binary },
  [0x00280102] = { "high_bit", binary },
  [0x00280103] = { "signed", binary },
  [0x00281052] = { "intercept", number },
  [0x00281053] = { "slope", number },
  [0x00291010] = { "siemens", tostring },
  [0x3004000C] = { "frame_offsets", numbers },
  [0x3004000E] = { "slope", number },
}
--- Shared and per-frame groups; in them content, position, orientation, measures and rescaling; NM's detector.
local SEQUENCES =
  { 0x52009229, 0x52009230, 0x00209111, 0x00209113, 0x00209116, 0x00289110, 0x00289145, 0x00540022 }

--- Old files start straight with an element of group 2 or 8.
---@param head string
---@return boolean
function header.may_lack_preamble(head)
  return #head >= 132 and head:find "^[\2\8]\0[\0-\x20]\0" ~= nil
end

--- Starts the program that `read` takes.
---@param path string for messages
---@return any process
function header.start_reader(path)
  local tags = {}
  for tag in pairs(TAGS) do
    tags[#tags + 1] = ("%x"):format(tag)
  end
  for _, tag in ipairs(SEQUENCES) do
    tags[#tags + 1] = ("%x"):format(tag)
  end
  return grid.start_reader(path, "DICOM", "libgdcm-dev g++", table.unpack(tags))
end

--- The elements that hold for the whole file, with each frame's own as a list in them.
---@param reader any
---@param path string
---@return table? values nil if the program has died
local function ask(reader, path)
  reader:send("h " .. path .. "\0")
  local syntax, offset, is_image = (reader:receive() or ""):match "^(%S+) (%S+) (%d)$"
  local values = { syntax = syntax, offset = math.tointeger(offset), is_image = is_image == "1" }
  for message in reader.receive, reader do
    if message == "" then return values end
    local frame, tag, start = ("=I4I4"):unpack(message)
    local owner = frame == 0 and values or values[frame] or setmetatable({}, { __index = values })
    if frame > 0 then values[frame] = owner end
    if TAGS[tag] then owner[TAGS[tag][1]] = TAGS[tag][2](message:sub(start)) end
  end
  return nil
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

--- Checks that the pixels are all there.
---@param source clengine.VoxelFile
---@param values table
---@param bytes integer
---@return string? fault
local function check_pixels(source, values, bytes)
  if values.syntax == DEFLATED then return nil end
  local offset, needed = values.offset, values.offset + bytes
  local before = offset >= 12 and source:part(offset - 12, 12) or ""
  local tag = values.syntax == BIG_ENDIAN and "\x7F\xE0\x00\x10" or PIXEL_TAG
  if #before < 12 or (before:sub(1, 4) ~= tag and before:sub(5, 8) ~= tag) then
    return "it has no whole-number pixel data, so it is truncated or of a kind that is not supported"
  end
  local length = (values.syntax == BIG_ENDIAN and ">I4" or "<I4"):unpack(before, 9)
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
  if (values.samples or 1) ~= 1 or not (values.photometric or "MONO"):find "^MONO" then
    return "it is a colour image; expected one number a voxel"
  end
  if not ELEMENTS[values.bits] then
    return ("its pixels have %d bits, which is not supported"):format(values.bits)
  end
  if values.bits == 32 and values.syntax == BIG_ENDIAN then
    return "its pixels are 32-bit and big-endian, on whose byte order writers disagree"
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
  if own or values.frame_count == 1 then return position end
  local offsets = values.frame_offsets or {}
  local distance = offsets[frame.number] and offsets[frame.number] - offsets[1]
    or values.slice_spacing and values.slice_spacing * (frame.number - 1)
  return distance and geometry.advance(position, geometry.cross(frame.across, frame.down), distance)
end

---@param image clengine.DicomImage
---@param frame_number integer
---@return clengine.DicomFrame
local function describe_frame(image, frame_number)
  local own = image.values[frame_number] or image.values
  local spacing, thickness = own.spacing or own.imager_spacing or {}, math.abs(own.slice_spacing or 0)
  thickness = thickness > 0 and thickness or own.thickness
  local frame = {
    image = image,
    number = frame_number,
    width = own.columns,
    height = own.rows,
    spacing = grid.is_length(spacing[1]) and grid.is_length(spacing[2]) and { spacing[2], spacing[1] } or nil,
    thickness = grid.is_length(thickness) and thickness or nil,
    slope = own.slope ~= 0 and own.slope or 1,
    intercept = own.intercept or 0,
    time = {
      own.moment or 0,
      own.echo or 0,
      own.acquisition or 0,
      own.trigger or 0,
      own.instance or 0,
      frame_number,
    },
  }
  frame.across, frame.down = directions(own.orientation)
  frame.position = position_of(image.values, frame)
  return frame
end

--- Reads the header of a file that looks like DICOM.
---@param reader any
---@param source clengine.VoxelFile
---@return clengine.DicomImage? image nil for a file that is no image
---@return boolean? is_damaged then the reader has died, or the header ends early
function header.read(reader, source)
  local values = ask(reader, source.path)
  if not values then return nil, true end
  if not (values.rows and values.columns and values.bits) then return nil, values.is_image end
  values.frame_count = math.max(1, (values.frame_count or 1) // 1)
  values.is_mosaic = (values.image_type or ""):find "MOSAIC" ~= nil
  values.siemens = values.is_mosaic and values.siemens or nil

  local image = {
    path = source.path,
    values = values,
    element = ((values.signed or 0) == 0 and "u" or "") .. (ELEMENTS[values.bits] or "char"),
    frames = {},
    fault = check_format(values),
  }
  local count = image.fault and 1 or math.floor(values.frame_count)
  image.fault = image.fault
    or check_pixels(source, values, values.rows * values.columns * count * values.bits // 8)
  local is_plain = NATIVE_SYNTAXES[values.syntax] and not values.is_compressed
  image.offset = is_plain and not series.HOST_IS_BIG_ENDIAN and values.offset or nil
  for frame_number = 1, image.fault and 1 or count do
    image.frames[frame_number] = describe_frame(image, frame_number)
  end
  return image
end

return header
