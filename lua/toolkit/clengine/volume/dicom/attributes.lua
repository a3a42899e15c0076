--- The attributes of a DICOM file that matter here, by name. GDCM parses it, in engine/modules/dicom/reader.cpp.
local grid = require "clengine.volume.grid"
local text = require "clengine.text"

local attributes = {}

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

--- False for what is there but no number, since to do without it changes every value.
local function factor(bytes)
  return words(bytes) and (number(bytes) or false)
end

local function real(bytes)
  return (#bytes == 4 or #bytes == 8) and (#bytes == 4 and "=f" or "=d"):unpack(bytes) or nil
end

local function shorts(bytes)
  local list = {}
  for position = 1, #bytes // 2 do
    list[position] = ("=I2"):unpack(bytes, 2 * position - 1)
  end
  return list
end

local function short(bytes)
  return shorts(bytes)[1]
end

local function binary(bytes)
  return (#bytes == 2 or #bytes == 4) and ("=I" .. #bytes):unpack(bytes) or nil
end

--- A name and a decoder for each wanted element. The patient's name and ID serve only to keep them out of text.
local TAGS = {
  [0x00080005] = { "character_set", words },
  [0x00080008] = { "image_type", words },
  [0x00080018] = { "instance_uid", words },
  [0x00080060] = { "modality", words },
  [0x0008103E] = { "description", words },
  [0x00100010] = { "patient_name", words },
  [0x00100020] = { "patient_id", words },
  [0x00102210] = { "anatomy", words },
  [0x00180050] = { "thickness", number },
  [0x00180086] = { "echo", number },
  [0x00180088] = { "slice_spacing", number },
  [0x00181060] = { "trigger", number },
  [0x00181063] = { "frame_time", words },
  [0x00181065] = { "frame_time", words },
  [0x00181164] = { "imager_spacing", numbers },
  [0x00182010] = { "scanned_spacing", numbers },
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
  [0x00280034] = { "aspect", numbers },
  [0x00280100] = { "bits", binary },
  [0x00280101] = { "bits_stored", binary },
  [0x00280102] = { "high_bit", binary },
  [0x00280103] = { "signed", binary },
  [0x00280120] = { "padding", binary },
  [0x00280122] = { "float_padding", real },
  [0x00280123] = { "float_padding", real },
  [0x00281052] = { "intercept", factor },
  [0x00281053] = { "slope", factor },
  [0x00281101] = { "palette", shorts },
  [0x00281201] = { "red", tostring },
  [0x00281202] = { "green", tostring },
  [0x00281203] = { "blue", tostring },
  [0x00283002] = { "descriptor", shorts },
  [0x00283006] = { "entries", tostring },
  [0x00291010] = { "siemens", tostring },
  [0x00409212] = { "entries", tostring },
  [0x00409216] = { "first_mapped", short },
  [0x00409224] = { "intercept", real },
  [0x00409225] = { "slope", real },
  [0x00540010] = { "energy_windows", shorts },
  [0x00540060] = { "intervals", shorts },
  [0x00540070] = { "time_slots", shorts },
  [0x00540080] = { "slices", shorts },
  [0x00620001] = { "segmentation", words },
  [0x00620004] = { "label", binary },
  [0x00620005] = { "name", words },
  [0x0062000B] = { "segment", binary },
  [0x0062000D] = { "cielab", shorts },
  [0x0062000E] = { "most_fraction", binary },
  [0x30020011] = { "plane_spacing", numbers },
  [0x3004000C] = { "frame_offsets", numbers },
  [0x3004000E] = { "slope", factor },
}
--- Shared and per-frame groups; in them content, position, orientation, measures, rescaling and segment; NM's detector.
local SEQUENCES = {
  0x52009229,
  0x52009230,
  0x00209111,
  0x00209113,
  0x00209116,
  0x00289110,
  0x00289145,
  0x0062000A,
  0x00540022,
}
--- Sequences whose items stay apart, in a list of this name. The tiles are United Imaging's.
local LISTS = {
  [0x00283000] = "modality_luts",
  [0x00409096] = "mappings",
  [0x00620002] = "segments",
  [0x00651051] = "tiles",
}

--- Starts the program that `read` takes.
---@param path string for messages
---@return any process
function attributes.start_reader(path)
  local tags = {}
  for _, known in ipairs { TAGS, LISTS } do
    for tag in pairs(known) do
      tags[#tags + 1] = ("%x"):format(tag)
    end
  end
  for _, tag in ipairs(SEQUENCES) do
    tags[#tags + 1] = ("%x"):format(tag)
  end
  return grid.start_reader(path, "DICOM", "libgdcm-dev g++", table.concat(tags, " "))
end

--- An item of a list, with any empty ones before it.
---@param owner table
---@param name string
---@param position integer
---@return table
local function item_of(owner, name, position)
  local list = rawget(owner, name) or {}
  for missing = #list + 1, position do
    list[missing] = {}
  end
  owner[name] = list
  return list[position]
end

--- The elements that hold for the whole file, with each frame's own as a list in them.
---@param reader any
---@param path string
---@param pixel_tag integer whose value `offset` is to point at
---@return table? values nil if the program has died
function attributes.read(reader, path, pixel_tag)
  reader:send(("h %x %s\0"):format(pixel_tag, path))
  local syntax, offset, is_image = (reader:receive() or ""):match "^(%S+) (%S+) (%d)$"
  local values = { syntax = syntax, offset = math.tointeger(offset), is_image = is_image == "1" }
  for message in reader.receive, reader do
    if message == "" then return values end
    local frame, sequence, item, tag, start = ("=I4I4I4I4"):unpack(message)
    local owner = frame == 0 and values or values[frame] or setmetatable({}, { __index = values })
    if frame > 0 then values[frame] = owner end
    if LISTS[sequence] then owner = item_of(owner, LISTS[sequence], item) end
    if TAGS[tag] then owner[TAGS[tag][1]] = TAGS[tag][2](message:sub(start)) end
  end
  return nil
end

return attributes
