--- What a frame's stored values stand for: by its modality LUT, its rescaling, or its real world value mapping.
local cl = require "clengine"
local grid = require "clengine.volume.grid"

local scaling = {}

---@class clengine.DicomLookup
---@field first integer the stored value of the first entry
---@field entries string
---@field stored string the entries' type
---@field element string the type of the result

--- A decimal string rounds what the mapping holds as a double.
local SAME_SCALE = 1e-4
local AIR_HU = -1000

--- An attribute that is US or SS as the pixels are, which an implicit VR leaves unsaid.
---@param values table
---@param word integer
---@return integer
local function as_pixel(values, word)
  return values.signed == 1 and word >= 0x8000 and word - 0x10000 or word
end

--- A table in the standard's form, which palettes share.
---@param descriptor integer[]? the count of entries, the first value mapped, and an entry's bits
---@param entries string?
---@return clengine.DicomLookup? nil if they do not agree
function scaling.lookup(descriptor, entries)
  if not (descriptor and #descriptor == 3 and entries) then return nil end
  local count = descriptor[1] == 0 and 0x10000 or descriptor[1]
  -- Some writers give each 8-bit entry a word.
  local stored = descriptor[3] <= 8 and #entries < 2 * count and "uchar" or "ushort"
  local bytes = count * cl.sizeof(stored)
  if #entries < bytes then return nil end
  return { first = descriptor[2], entries = entries:sub(1, bytes), stored = stored, element = stored }
end

---@param mapping table
---@return clengine.DicomLookup?
local function real_world_lookup(mapping)
  local entries = mapping.entries or ""
  if not mapping.first_mapped or #entries == 0 or #entries % 8 ~= 0 then return nil end
  return { first = mapping.first_mapped, entries = entries, stored = "double", element = "float" }
end

---@param frame clengine.DicomFrame
---@param lookup clengine.DicomLookup?
---@param name string
local function set_lookup(frame, lookup, name)
  local image = frame.image
  if not lookup or image.values.bits > 16 then
    return image:warn(("its %s is damaged or does not fit its pixels, and is not applied"):format(name))
  end
  lookup.first = as_pixel(image.values, lookup.first)
  frame.lookup, frame.element, frame.slope, frame.intercept = lookup, lookup.element, 1, 0
end

---@param one number
---@param other number
---@return boolean
local function is_same(one, other)
  return math.abs(one - other) <= SAME_SCALE * math.max(math.abs(one), math.abs(other))
end

--- The mapping starts from stored values too, so it is an alternative to rescaling and never follows it.
---@param frame clengine.DicomFrame
---@param mappings table[]
local function map_to_real_world(frame, mappings)
  local image, mapping = frame.image, mappings[1] or {}
  local slope, intercept = mapping.slope, mapping.intercept or 0
  local is_linear = grid.is_finite(slope) and slope ~= 0 and grid.is_finite(intercept)
  if
    is_linear
    and not frame.lookup
    and is_same(slope, frame.slope)
    and is_same(intercept, frame.intercept)
  then
    if not mappings[2] then return end
  elseif frame.lookup or frame.slope ~= 1 or frame.intercept ~= 0 then
    return image:warn "its real world value mapping differs from its rescaling, and is not applied"
  elseif is_linear then
    frame.slope, frame.intercept = slope, intercept
  else
    set_lookup(frame, real_world_lookup(mapping), "real world value mapping")
  end
  if mappings[2] then
    image:warn "it has several real world value mappings; taking the first for all values"
  end
end

--- Padding that reads as empty space, which is air in CT and else zero, misleads nobody.
---@param frame clengine.DicomFrame
---@param own table
local function warn_of_padding(frame, own)
  local stored = own.float_padding or own.padding and as_pixel(own, own.padding)
  if not grid.is_finite(stored) then return end
  local value = stored * frame.slope + frame.intercept
  if own.modality == "CT" and value <= AIR_HU or own.modality ~= "CT" and value == 0 then return end
  frame.image:warn(("pixels stored as %g are padding, and are read as values like any other"):format(stored))
end

--- Sets a frame's `element`, `slope`, `intercept` and `lookup`.
---@param frame clengine.DicomFrame
---@param own table its attributes
function scaling.describe(frame, own)
  local image = frame.image
  frame.element, frame.slope, frame.intercept = image.element, own.slope or 1, own.intercept or 0
  if frame.slope == 0 then frame.slope = 1 end
  if own.segmentation then return end
  if own.slope == false or own.intercept == false then
    image:warn "its rescale slope or intercept is not a number, and is not applied"
  end
  if own.modality_luts then
    local first = own.modality_luts[1] or {}
    set_lookup(frame, scaling.lookup(first.descriptor, first.entries), "modality LUT")
  end
  if own.mappings then map_to_real_world(frame, own.mappings) end
  if own.photometric == "MONOCHROME1" then
    image:warn "it is MONOCHROME1, whose lowest values are meant to be white; the values are not inverted"
  end
  warn_of_padding(frame, own)
end

--- A new array with the entry for each pixel.
---@param pixels clengine.Array
---@param lookup clengine.DicomLookup
---@return clengine.Array
function scaling.look_up(pixels, lookup)
  local stored <close> = cl.array(lookup.stored, lookup.entries)
  local entries <close> = cl.array(lookup.element, stored)
  local found = cl.array(lookup.element, #pixels)
  grid.native().look_up(found, pixels, entries, lookup.first)
  return found
end

return scaling
