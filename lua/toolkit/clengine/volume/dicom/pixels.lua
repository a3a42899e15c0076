--- Frames' pixels. Uncompressed ones come straight from the file, and GDCM decodes the rest.
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local header = require "clengine.volume.dicom.header"
local mosaic = require "clengine.volume.dicom.mosaic"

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
function Pixels:fetch(frame, pixels)
  local image = frame.image
  if image.offset then
    local source <close> = file.open(image.path, false)
    if source:read_some(image.offset + (frame.number - 1) * pixels.bytes, pixels) == pixels.bytes then
      return
    end
    file.refuse(image.path, "the file is truncated")
  end
  self.reader = self.reader or header.start_reader(image.path)
  self.reader:send(("p %d %d %s\0"):format(frame.number - 1, pixels.bytes * #image.frames, image.path))
  if self.reader:receive_into(pixels) then return end
  file.refuse(
    image.path,
    "its pixels cannot be decoded: the file is damaged, or its transfer syntax %s is not supported",
    image.values.syntax
  )
end

--- A new array with a frame's stored values.
---@param frame clengine.DicomFrame
---@return clengine.Array
function Pixels:read(frame)
  local image, values = frame.image, frame.image.values
  local pixels = file.allocate(image.path, image.element, values.rows * values.columns)
  self:fetch(frame, pixels)
  local stored = values.bits_stored or 0
  if stored > 0 and stored < values.bits then
    -- Only uncompressed pixels can lie higher in their word, and GDCM brings its own down.
    local lowest = image.offset and (values.high_bit or 0) + 1 - stored or 0
    grid.native().keep_bits(pixels, stored, lowest > 0 and lowest + stored <= values.bits and lowest or 0)
  end
  if not frame.tile then return pixels end
  local _ <close> = pixels
  return mosaic.cut(pixels, frame)
end

return Pixels
