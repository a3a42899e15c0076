--- The names and colours of a segmentation's segments.
local geometry = require "clengine.geometry"
local scaling = require "clengine.volume.dicom.scaling"

local segments = {}

--- D65, which DCMTK and so 3D Slicer write with. It gives back the colours that were picked there.
local WHITE = { 0.950456, 1, 1.088754 }
local XYZ_TO_LINEAR_RGB =
  { { 3.2406, -1.5372, -0.4986 }, { -0.9689, 1.8758, 0.0415 }, { 0.0557, -0.2040, 1.0570 } }
local PALETTE = { "red", "green", "blue" }

---@param encoded integer[] L*, a* and b*, each scaled to 16 bits
---@return number[] sRGB from 0 to 1
local function from_cielab(encoded)
  local y = (encoded[1] / 655.35 + 16) / 116
  local xyz = { y + (encoded[2] / 257 - 128) / 500, y, y - (encoded[3] / 257 - 128) / 200 }
  for axis, root in ipairs(xyz) do
    xyz[axis] = WHITE[axis] * (root > 6 / 29 and root ^ 3 or (root - 4 / 29) * 108 / 841)
  end
  local rgb = geometry.transform(XYZ_TO_LINEAR_RGB, xyz)
  for channel, linear in ipairs(rgb) do
    local companded = linear > 0.0031308 and 1.055 * linear ^ (1 / 2.4) - 0.055 or 12.92 * linear
    rgb[channel] = math.min(1, math.max(0, companded))
  end
  return rgb
end

--- A label map may have a palette in place of a colour for each segment.
---@param values table
---@param label integer
---@return number[]?
local function from_palette(values, label)
  local rgb = {}
  for channel, name in ipairs(PALETTE) do
    local lookup = scaling.lookup(values.palette, values[name])
    if not lookup then return nil end
    local size = lookup.stored == "uchar" and 1 or 2
    local position = math.min(math.max(0, label - lookup.first) * size, #lookup.entries - size) + 1
    rgb[channel] =
      math.min(1, ("=I" .. size):unpack(lookup.entries, position) / (values.palette[3] > 8 and 65535 or 255))
  end
  return rgb
end

---@param name string
---@param character_set string?
---@return string? nil in an encoding other than UTF-8 and Latin-1
local function to_utf8(name, character_set)
  if character_set == "ISO_IR 100" then
    name = name:gsub("[\x80-\xFF]", function(byte)
      return utf8.char(byte:byte())
    end)
  end
  return utf8.len(name) and not name:find "\27" and name:gsub("%c", " ") or nil
end

---@param values table
---@return clengine.LabelTable
function segments.labels(values)
  local names, colours, seen = {}, {}, { [0] = true }
  for _, segment in ipairs(values.segments or {}) do
    local label, cielab = segment.label, segment.cielab
    if label and not seen[label] then
      local rgb = cielab and #cielab == 3 and from_cielab(cielab) or from_palette(values, label)
      seen[label], names[label] = true, segment.name and to_utf8(segment.name, values.character_set) or nil
      colours[#colours + 1] = rgb and { label, table.unpack(rgb) }
    end
  end
  return { names = names, colours = colours }
end

return segments
