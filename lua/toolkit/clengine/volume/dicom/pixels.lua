--- Frames' pixels. Uncompressed ones come straight from the file, and GDCM decodes the rest.
local attributes = require "clengine.volume.dicom.attributes"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local mosaic = require "clengine.volume.dicom.mosaic"
local scaling = require "clengine.volume.dicom.scaling"

---@class clengine.DicomPixels
---@field private reader any
local Pixels = {}
Pixels.__index = Pixels

---@return clengine.DicomPixels
function Pixels.open()
  return setmetatable({}, Pixels)
end

function Pixels:__close()
  if self.reader then self.reader:close() end
end

---@param frame clengine.DicomFrame
---@param pixels clengine.Array
---@param start integer the bytes of uncompressed pixels before them
function Pixels:fetch(frame, pixels, start)
  local image = frame.image
  if image.offset then
    local source <close> = file.open(image.path, false)
    if source:read_some(image.offset + start, pixels) == pixels.bytes then return end
    file.refuse(image.path, "the file is truncated")
  end
  self.reader = self.reader or attributes.start_reader(image.path)
  if image.values.bits == 1 or image.values.is_float then
    self.reader:send(("b %d %d %s\0"):format(start, pixels.bytes, image.path))
  else
    self.reader:send(("p %d %d %s\0"):format(frame.number - 1, pixels.bytes * #image.frames, image.path))
  end
  if self.reader:receive_into(pixels) then return end
  file.refuse(
    image.path,
    "its pixels cannot be decoded: the file is damaged, or its transfer syntax %s is not supported",
    image.values.syntax
  )
end

--- A new array with a frame's values, to which its slope and intercept are still to be applied.
---@param frame clengine.DicomFrame
---@return clengine.Array
function Pixels:read(frame)
  local image, values = frame.image, frame.image.values
  local pixels = file.allocate(image.path, image.element, values.rows * values.columns)
  local first_bit = (frame.number - 1) * #pixels * values.bits
  if values.bits == 1 then
    -- Frames follow one another without padding, so one may start within a byte.
    local packed <close> = file.allocate(image.path, "uchar", (first_bit % 8 + #pixels + 7) // 8)
    self:fetch(frame, packed, first_bit // 8)
    grid.native().unpack_bits(pixels, packed, first_bit % 8)
  else
    self:fetch(frame, pixels, first_bit // 8)
  end
  local stored = values.bits_stored or 0
  if stored > 0 and stored < values.bits and not values.is_float then
    -- Only uncompressed pixels can lie higher in their word, and GDCM brings its own down.
    local lowest = image.offset and (values.high_bit or 0) + 1 - stored or 0
    grid.native().keep_bits(pixels, stored, lowest > 0 and lowest + stored <= values.bits and lowest or 0)
  end
  if frame.lookup then
    local indices <close> = pixels
    pixels = scaling.look_up(indices, frame.lookup)
  end
  if not frame.tile then return pixels end
  local _ <close> = pixels
  return mosaic.cut(pixels, frame)
end

return Pixels
