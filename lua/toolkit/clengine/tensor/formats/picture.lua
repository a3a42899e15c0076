--- PNG and JPEG. A file is read as what it is, whatever its name. stb_image trusts a file's structure more than it
--- should, so that is checked first.
local cl = require "clengine"
local codecs = require "clengine.codecs"
local errors = require "clengine.errors"
local file = require "clengine.tensor.formats.file"
local options = require "clengine.options"

local format = {}

local MOST_PIXELS, MOST_BYTES = 1 << 27, (1 << 31) - 1
local DEFLATE_RATIO = 1032 -- the most that it can reach
local PNG_SAMPLES = { [2] = 3, [4] = 2, [6] = 4 } -- in a pixel, by colour type
local JPEG_PIXELS_IN_A_BYTE = 8 * 64 * 2 -- a block of 64 takes at least a bit, and may be subsampled
local JPEG_OPTIONS = options.declare { { "quality", options.integer(1, 100) } }

---@param path string
---@param width integer
---@param height integer
---@param room number the most pixels that the file's bytes could hold
local function check_size(path, width, height, room)
  local pixels = 1.0 * width * height
  if pixels > MOST_PIXELS then
    errors.raise("%s claims %dx%d pixels, over the limit of %d in all", path, width, height, MOST_PIXELS)
  end
  if pixels > room then
    errors.raise("%s claims %dx%d pixels, far more than its bytes could hold", path, width, height)
  end
end

---@param path string
---@param contents string
local function check_png(path, contents)
  local position = 9
  repeat
    if position + 11 > #contents then errors.raise("%s is truncated", path) end
    local length, name = (">I4c4"):unpack(contents, position)
    if position + length + 11 > #contents then errors.raise("%s is truncated", path) end
    local checksum, after = (">I4"):unpack(contents, position + 8 + length)
    -- A chunk whose name starts in lower case does not hold pixels.
    if not name:find "^%l" and codecs.crc32(contents:sub(position + 4, after - 5)) ~= checksum then
      errors.raise("%s is damaged: the checksum of its chunk %s is wrong", path, errors.describe(name))
    end
    if name == "IHDR" and length == 13 then
      local width, height, depth, colour = (">I4I4BB"):unpack(contents, position + 8)
      check_size(path, width, height, #contents * DEFLATE_RATIO * 8 / (depth * (PNG_SAMPLES[colour] or 1)))
    end
    position = after
  until name == "IEND"
end

--- stb_image overruns its tables if one has more than 256 codes.
---@param segment string
---@return boolean
local function are_huffman_tables(segment)
  local position = 1
  while position + 16 <= #segment do
    local codes = 0
    for length = 1, 16 do
      codes = codes + segment:byte(position + length)
    end
    if codes > 256 then return false end
    position = position + 17 + codes
  end
  return position == #segment + 1
end

---@param path string
---@param contents string
local function check_jpeg(path, contents)
  local position, has_scan = 3, false
  while true do
    position = contents:find("\xFF", position, true) or #contents
    local marker, high, low = contents:byte(position + 1, position + 3)
    if marker == 0xD9 then break end
    local after = low and position + 2 + (high << 8 | low) or #contents + 1
    if marker == 0 or marker == 0xFF or marker and marker >= 0xD0 and marker <= 0xD8 then -- no segment follows
      after = position + 1
    elseif after > #contents then
      errors.raise("%s is truncated", path)
    elseif marker == 0xC4 and not are_huffman_tables(contents:sub(position + 4, after - 1)) then
      errors.raise("%s is damaged: it has a bad Huffman table", path)
    elseif marker == 0xC0 or marker >> 4 == 0xC and marker & 3 ~= 0 then -- a frame's header
      local bits, height, width = (">BI2I2"):unpack(contents:sub(position + 4, position + 8) .. "\0\0\0\0\0")
      if marker > 0xC2 or bits ~= 8 then
        errors.raise("%s is a lossless, arithmetic or 12-bit JPEG, which cannot be read", path)
      end
      check_size(path, width, height, #contents * JPEG_PIXELS_IN_A_BYTE)
    end
    position, has_scan = after, has_scan or marker == 0xDA
  end
  if not has_scan then errors.raise("%s is damaged: it has no pixels", path) end
end

---@param path string
---@param given table?
---@return clengine.TensorData
function format.read(path, given)
  file.check_no_options("tensor.load", path, given)
  local contents = file.read(path, MOST_BYTES)
  local check = contents:find "^\x89PNG\r\n\x1A\n" and check_png or contents:find "^\xFF\xD8" and check_jpeg
  if not check then errors.raise(contents == "" and "%s is empty" or "%s is not a PNG or a JPEG", path) end ---@cast check function
  check(path, contents)
  local width, height, channels = codecs.measure_picture(contents)
  if not width then errors.raise("%s is damaged: its header cannot be read", path) end
  local array, reason = codecs.decode_picture(contents)
  if not array then
    errors.raise("%s cannot be decoded: %s", path, errors.escape(reason or "it is damaged"))
  end ---@cast array -nil
  return {
    array = array,
    shape = { height, width, channels > 1 and channels or nil },
    type = array.type,
    order = "C",
  }
end

---@param path string
---@param data clengine.TensorData
---@param given table?
---@param ending string
function format.write(path, data, given, ending)
  if ending == "png" then file.check_no_options("tensor:save", path, given) end
  local quality = JPEG_OPTIONS:check("tensor:save", given).quality
  local pixels, height, width, channels = data.array, data.shape[1], data.shape[2], data.shape[3] or 1 ---@cast pixels -nil
  if pixels.type ~= "uchar" then
    errors.raise(
      'cannot write %s: a picture is not %s; scale it to 0 to 255 and cast it to "uchar"',
      path,
      data.type
    )
  end
  if not width or #data.shape > 3 or channels > 4 or #pixels == 0 then
    file.refuse_shape(path, data, "{height, width} or {height, width, 1 to 4 channels}, with some pixels")
  end
  if data.type == "bool" then pixels = cl.array("uchar", (pixels:tostring():gsub("\1", "\255"))) end
  if ending == "png" then return cl.write_png(path, pixels, width, height) end
  cl.write_jpeg(path, pixels, width, height, quality)
end

return format
