--- A segmentation as a volume of labels. Binary and fractional ones have a frame for each segment and slice, and a
--- label map one for each slice. Empty frames may be left out of either.
local Pixels = require "clengine.volume.dicom.pixels"
local arrangement = require "clengine.volume.dicom.arrangement"
local file = require "clengine.volume.file"
local geometry = require "clengine.geometry"
local grid = require "clengine.volume.grid"
local segments = require "clengine.volume.dicom.segments"
local series = require "clengine.volume.series"

local segmentation = {}

--- Paints the slices of one segmentation.
---@class clengine.SegmentPainter
---@field frames clengine.DicomFrame[]
---@field least integer? the least value within a segment; nil for a label map
---@field names table<integer, string>
---@field warnings string[]
---@field sizes table<integer, integer>? each segment's voxels, counted once any are found to overlap
local Painter = {}
Painter.__index = Painter

local MOST_OMITTED_SLICES = 4096

---@param source clengine.DicomPixels
---@param target clengine.Array
---@param frame clengine.DicomFrame
---@return integer painted
---@return integer covered another label that was there, or 0
function Painter:paint_frame(source, target, frame)
  local pixels <close> = source:read(frame)
  if self.least then return grid.native().paint(target, pixels, self.least, frame.segment) end
  target:copy(pixels)
  return #pixels, 0
end

---@param source clengine.DicomPixels
---@param scratch clengine.Array
---@param one integer a label that overlaps
---@param other integer
function Painter:note_overlap(source, scratch, one, other)
  self.sizes = {}
  for _, frame in ipairs(self.frames) do
    self.sizes[frame.segment] = (self.sizes[frame.segment] or 0) + self:paint_frame(source, scratch, frame)
  end
  local notice = "segments overlap, such as %s and %s; a voxel in several goes to the smallest"
  table.insert(self.warnings, notice:format(self.names[one] or one, self.names[other] or other))
end

--- The smallest segment goes on top, so that a lesion is not lost in its organ.
---@param source clengine.DicomPixels
---@param target clengine.Array
---@param frames clengine.DicomFrame[] of one slice
function Painter:paint(source, target, frames)
  local sizes = self.sizes
  if sizes then
    table.sort(frames, function(one, other)
      if sizes[one.segment] == sizes[other.segment] then return one.segment < other.segment end
      return sizes[one.segment] > sizes[other.segment]
    end)
  end
  target:fill(0)
  for _, frame in ipairs(frames) do
    local _, covered = self:paint_frame(source, target, frame)
    if covered > 0 and not sizes then
      self:note_overlap(source, target, covered, frame.segment)
      return self:paint(source, target, frames)
    end
  end
end

--- The least value within a segment, and the type that holds every label.
---@param frames clengine.DicomFrame[]
---@param warnings string[]
---@return integer? least nil for a label map
---@return string element
local function read_kind(frames, warnings)
  local image = frames[1].image
  local values, kind, highest = image.values, image.values.segmentation, 0
  if kind == "LABELMAP" and (image.element == "uchar" or image.element == "ushort") then
    if (values.padding or 0) ~= 0 then
      table.insert(
        warnings,
        ("its background is label %d, which is read as a segment"):format(values.padding)
      )
    end
    return nil, image.element
  end
  if kind ~= "BINARY" and kind ~= "FRACTIONAL" or image.element ~= "uchar" then
    file.refuse(
      image.path,
      "it is a %s segmentation with %d-bit pixels, which is not supported",
      kind,
      values.bits
    )
  end
  for _, frame in ipairs(frames) do
    if not frame.segment or frame.segment < 1 or frame.segment > 0xFFFF then
      file.refuse(image.path, "frame %d does not say which segment it is of", frame.number)
    end
    highest = math.max(highest, frame.segment)
  end
  local most = kind == "BINARY" and 1 or math.min(math.max(values.most_fraction or 255, 1), 255)
  if kind == "FRACTIONAL" then
    table.insert(warnings, "it is a fractional segmentation; a voxel is in a segment from one half up")
  end
  return (most + 1) // 2, highest > 255 and "ushort" or "uchar"
end

--- The temporal positions in order, each of which is a volume.
---@param frames clengine.DicomFrame[]
---@return number[]
local function moments_of(frames)
  local moments, seen = {}, {}
  for _, frame in ipairs(frames) do
    if not seen[frame.time[1]] then table.insert(moments, frame.time[1]) end
    seen[frame.time[1]] = true
  end
  table.sort(moments)
  return moments
end

--- Refuses what would be painted over its neighbour unnoticed.
---@param path string
---@param found clengine.DicomArrangement
---@param is_label_map boolean
local function check_places(path, found, is_label_map)
  if found.depth - #found.places > MOST_OMITTED_SLICES then
    file.refuse(
      path,
      "its frames lie %d slices apart, and at most %d may be left out",
      found.depth,
      MOST_OMITTED_SLICES
    )
  end
  for _, place in ipairs(found.places) do
    for position = 2, #place do
      local one, other = place[position - 1], place[position]
      local shift = one.position and other.position and geometry.advance(one.position, other.position, -1)
      if shift and geometry.length(shift) > math.min(found.spacing[1], found.spacing[2]) / 2 then
        file.refuse(path, "its frames are tiles of a larger plane, which is not supported")
      elseif is_label_map and one.time[1] == other.time[1] then
        file.refuse(path, "frames %d and %d of its label map lie in the same place", one.number, other.number)
      end
    end
  end
end

---@param path string
---@param stack clengine.DicomStack
---@param entries clengine.ListedSeries[]
---@param progress function
---@return clengine.VolumeSeries
function segmentation.open(path, stack, entries, progress)
  local frames, warnings, moments = stack.frames, stack.warnings, moments_of(stack.frames)
  local least, element = read_kind(frames, warnings)
  local found, labels = arrangement.of(frames, warnings), segments.labels(frames[1].image.values)
  check_places(path, found, not least)
  local dims = series.check_dims(path, { frames[1].width, frames[1].height, found.depth })
  local layout = {
    path = path,
    dims = dims,
    element = element,
    affine = found.affine,
    warnings = warnings,
    assumed = found.assumed,
    modality = "SEG",
  }
  function layout.labels()
    return labels
  end
  local made, area = series.new(layout), dims[1] * dims[2]
  local painter =
    setmetatable({ frames = frames, least = least, names = labels.names, warnings = warnings }, Painter)
  made.count, made.listed, made.has_slabs = #moments, entries, true

  function made.each(first, last, visit, layers)
    local source <close> = Pixels.open()
    for index = first, last do
      for before, depth in series.slabs(found.depth, layers) do
        local voxels = file.allocate(path, element, area * depth)
        for slice = before + 1, before + depth do
          progress(slice, found.depth, "slice")
          local target <close>, own = voxels:slice((slice - before - 1) * area + 1, area), {}
          for _, frame in ipairs(arrangement.place_at(found, slice) or {}) do
            own[#own + 1] = frame.time[1] == moments[index] and frame or nil
          end
          painter:paint(source, target, own)
        end
        visit(series.volume(layout, voxels, index))
      end
    end
  end
  return made
end

return segmentation
