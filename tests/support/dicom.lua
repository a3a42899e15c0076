-- Writes DICOM files for specs and benchmarks, straight from the standard and with nothing of the reader's.
local dicom = {}

local SYNTAXES = {
  implicit = "1.2.840.10008.1.2",
  explicit = "1.2.840.10008.1.2.1",
  big = "1.2.840.10008.1.2.2",
  deflated = "1.2.840.10008.1.2.1.99",
  rle = "1.2.840.10008.1.2.5",
  jpeg = "1.2.840.10008.1.2.4.70",
}
local LONG_FORMS = { OB = true, OD = true, OF = true, OW = true, SQ = true }
local UNDEFINED = 0xFFFFFFFF

local function item(contents)
  return ("<I2I2s4"):pack(0xFFFE, 0xE000, contents)
end

-- Elements are { tag, VR, value }; one without a value is left out.
local function encode(elements, syntax)
  local order, pieces = syntax == "big" and ">" or "<", {}
  table.sort(elements, function(one, other)
    return one[1] < other[1]
  end)
  for _, element in ipairs(elements) do
    local tag, vr, value = element[1], element[2], element[3]
    if value and vr == "SQ" then
      local items = {}
      for position, nested in ipairs(value) do
        items[position] = item(encode(nested, syntax))
      end
      value = table.concat(items)
    elseif value and vr == "US" then
      local list = type(value) == "table" and value or { value }
      value = (order .. ("I2"):rep(#list)):pack(table.unpack(list))
    elseif value and vr == "FD" then
      value = (order .. "d"):pack(value)
    elseif type(value) == "table" then
      value = table.concat(value, "\\")
    end
    if value then
      value = value .. ((vr == "UI" or LONG_FORMS[vr]) and "\0" or " "):rep(#tostring(value) % 2)
      local length = element.is_encapsulated and UNDEFINED or #value
      local form = syntax == "implicit" and (order .. "I4"):pack(length)
        or vr .. (order .. (LONG_FORMS[vr] and "xxI4" or "I2")):pack(length)
      pieces[#pieces + 1] = (order .. "I2I2"):pack(tag >> 16, tag & 0xFFFF) .. form .. value
    end
  end
  return table.concat(pieces)
end

-- A segment for each byte of a pixel, most significant first, as literal runs of one.
local function run_length(words, size)
  local header, segments = ("<I4"):pack(size), ""
  for byte = size, 1, -1 do
    header = header .. ("<I4"):pack(64 + #segments)
    for position = byte, #words, size do
      segments = segments .. "\0" .. words:sub(position, position)
    end
  end
  return header .. ("\0"):rep(64 - #header) .. segments
end

-- Single bits, lowest first, or floating-point numbers. Frames follow one another without padding.
local function plain_pixel_data(frames, options)
  local pieces, count = {}, 0
  for _, frame in ipairs(frames) do
    for _, value in ipairs(frame.values) do
      if options.is_float then
        pieces[count + 1] = (options.bits == 32 and "<f" or "<d"):pack(value)
      else
        pieces[count // 8 + 1] = string.char((pieces[count // 8 + 1] or "\0"):byte() | value << count % 8)
      end
      count = count + 1
    end
  end
  local kind = ({ [1] = { 0x7FE00010, "OB" }, [32] = { 0x7FE00008, "OF" }, [64] = { 0x7FE00009, "OD" } })[options.bits]
  return { kind[1], kind[2], table.concat(pieces) }
end

local function pixel_data(frames, options)
  if options.is_float or options.bits == 1 then return plain_pixel_data(frames, options) end
  local size, pieces = (options.bits or 16) // 8, {}
  local format = (options.syntax == "big" and ">I" or "<I") .. size
  for number, frame in ipairs(frames) do
    local words = {}
    for position, value in ipairs(frame.values) do
      words[position] = format:pack(value & ((1 << 8 * size) - 1))
    end
    pieces[number] = table.concat(words)
    if options.syntax == "rle" then pieces[number] = item(run_length(pieces[number], size)) end
    if options.syntax == "jpeg" then pieces[number] = item(pieces[number]) end -- which is no JPEG
  end
  if options.syntax ~= "rle" and options.syntax ~= "jpeg" then
    return { 0x7FE00010, "OW", table.concat(pieces) }
  end
  local fragments = item "" .. table.concat(pieces) .. ("<I2I2I4"):pack(0xFFFE, 0xE0DD, 0)
  return { 0x7FE00010, "OB", fragments, is_encapsulated = true }
end

local function frame_groups(frames)
  local groups = {}
  for number, frame in ipairs(frames) do
    groups[number] = {
      { 0x00209113, "SQ", { { { 0x00200032, "DS", frame.position } } } },
      { 0x0062000A, "SQ", frame.segment and { { { 0x0062000B, "US", frame.segment } } } },
      {
        0x00289145,
        "SQ",
        { { { 0x00281052, "DS", frame.intercept or 0 }, { 0x00281053, "DS", frame.slope or 1 } } },
      },
    }
  end
  return groups
end

-- One slice from `values`, `position`, `slope` and `intercept`; or an enhanced file from `frames` of those.
-- `extra` lists further elements.
function dicom.write(path, options)
  local syntax, frames, bits = options.syntax or "explicit", options.frames, options.bits or 16
  local class = options.class or frames and "1.2.840.10008.5.1.4.1.1.2.1" or "1.2.840.10008.5.1.4.1.1.2"
  local instance_uid = "1.2.3." .. math.random(1 << 40)
  local orientation =
    { 0x00200037, "DS", options.orientation == nil and { 1, 0, 0, 0, 1, 0 } or options.orientation }
  local spacing = { 0x00280030, "DS", options.spacing == nil and { 1, 1 } or options.spacing }
  local elements = {
    { 0x00080008, "CS", options.image_type },
    { 0x00080016, "UI", class },
    { 0x00080018, "UI", instance_uid },
    { 0x00080060, "CS", options.modality or "CT" },
    { 0x0008103E, "LO", options.description },
    { 0x00100010, "PN", "Surname^Forename" },
    { 0x00100020, "LO", "ID90210" },
    { 0x00180088, "DS", options.slice_spacing },
    { 0x0020000E, "UI", "1.2.4." .. (options.series or 1) },
    { 0x00200011, "IS", options.series or 1 },
    { 0x00200013, "IS", options.instance or 1 },
    { 0x00200032, "DS", options.position },
    { 0x00281052, "DS", options.intercept },
    { 0x00281053, "DS", options.slope },
    { 0x00290010, "LO", options.siemens and "SIEMENS CSA HEADER" },
    { 0x00291010, "OB", options.siemens },
    {
      0x52009229,
      "SQ",
      frames and { { { 0x00209116, "SQ", { { orientation } } }, { 0x00289110, "SQ", { { spacing } } } } },
    },
    { 0x52009230, "SQ", frames and frame_groups(frames) },
  }
  local image = {
    { 0x00280002, "US", options.is_colour and 3 or 1 },
    { 0x00280004, "CS", options.is_colour and "RGB" or options.photometric or "MONOCHROME2" },
    { 0x00280008, "IS", frames and #frames },
    { 0x00280010, "US", options.rows },
    { 0x00280011, "US", options.columns },
    { 0x00280100, "US", bits },
    { 0x00280101, "US", options.stored or bits },
    { 0x00280102, "US", options.high_bit or (options.stored or bits) - 1 },
    { 0x00280103, "US", not options.is_float and (options.unsigned and 0 or 1) },
    options.rows and pixel_data(frames or { options }, options),
    table.unpack(frames and {} or { orientation, spacing }),
  }
  if options.rows then table.move(image, 1, #image, #elements + 1, elements) end
  table.move(options.extra or {}, 1, #(options.extra or {}), #elements + 1, elements)

  local meta = encode {
    { 0x00020001, "OB", "\0\1" },
    { 0x00020002, "UI", class },
    { 0x00020003, "UI", instance_uid },
    { 0x00020010, "UI", SYNTAXES[syntax] },
  }
  local start = ("\0"):rep(128) .. "DICM" .. ("<I2I2c2I2I4"):pack(2, 0, "UL", 4, #meta) .. meta
  local body = encode(elements, syntax)
  if syntax == "deflated" then body = ("<BI2I2"):pack(1, #body, #body ~ 0xFFFF) .. body end -- one stored block
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(options.is_bare and "" or start, body))
  return path
end

return dicom
