--- DICOM: a folder, one file, or an enhanced file of many frames.
local Pixels = require "clengine.volume.dicom.pixels"
local affine = require "clengine.volume.affine"
local arrangement = require "clengine.volume.dicom.arrangement"
local catalogue = require "clengine.volume.dicom.catalogue"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local mosaic = require "clengine.volume.dicom.mosaic"
local segmentation = require "clengine.volume.dicom.segmentation"
local series = require "clengine.volume.series"

local dicom = {}

local MOSAIC_FAULT = "it is a %s mosaic whose private header does not say how to unpack it"

--- The frames, with any mosaic as its tiles.
---@param frames clengine.DicomFrame[]
---@return clengine.DicomFrame[]? nil if one cannot be unpacked
local function unpack_mosaics(frames)
  if not frames[1].image.values.mosaic then return frames end
  local unpacked = {}
  for _, frame in ipairs(frames) do
    local tiles = mosaic.tiles(frame)
    if not tiles or (unpacked[1] and unpacked[1].width ~= tiles[1].width) then return nil end
    table.move(tiles, 1, #tiles, #unpacked + 1, unpacked)
  end
  return unpacked
end

--- Slices that share a type and a scale keep them. Otherwise each is rescaled, into floats.
---@param places clengine.DicomPlace[]
---@param index integer
---@return string element
---@return number slope
---@return number intercept
local function common_scale(places, index)
  local first = places[1][index]
  if first.element == "float" then return "float", 1, 0 end
  for _, place in ipairs(places) do
    local frame = place[index]
    local is_same = frame.slope == first.slope and frame.intercept == first.intercept
    if not (is_same and frame.element == first.element and grid.TYPES[frame.element]) then
      return "float", 1, 0
    end
  end
  return first.element, first.slope, first.intercept
end

--- The place at or before a slice of the grid, and how far the slice lies towards the next.
---@param found clengine.DicomArrangement
---@param slice integer
---@param from integer where to start looking
---@return integer
---@return number
local function locate(found, slice, from)
  local places = found.places
  if not found.is_resampled then return slice, 0 end
  if slice == found.depth then return #places, 0 end
  local start, extent = places[1].distance, places[#places].distance - places[1].distance
  local distance = start + extent * (slice - 1) / (found.depth - 1)
  while from + 1 < #places and places[from + 1].distance <= distance do
    from = from + 1
  end
  return from, (distance - places[from].distance) / (places[from + 1].distance - places[from].distance)
end

--- Fills a slab slice by slice, with no more than two stored slices in memory.
---@param source clengine.DicomPixels
---@param voxels clengine.Array
---@param found clengine.DicomArrangement
---@param index integer
---@param first integer slice
---@param last integer
---@param progress function
local function assemble(source, voxels, found, index, first, last, progress)
  local area, held, before = #voxels // (last - first + 1), {}, 1
  local is_rescaled = voxels.type == "float"

  ---@return clengine.Array pixels
  ---@return number weight
  ---@return number offset
  local function term(position, share)
    local frame, slot = found.places[position][index], position % 2
    if not held[slot] or held[slot].frame ~= frame then
      if held[slot] then held[slot].pixels:close() end
      held[slot] = { frame = frame, pixels = source:read(frame) }
    end
    if not is_rescaled then return held[slot].pixels, share, 0 end
    return held[slot].pixels, share * frame.slope, share * frame.intercept
  end

  for slice = first, last do
    progress(slice, found.depth, "slice")
    local target <close> = voxels:slice((slice - first) * area + 1, area)
    local share
    before, share = locate(found, slice, before)
    local pixels, weight, offset = term(before, 1 - share)
    if share > 0 then
      local next_pixels, next_weight, next_offset = term(before + 1, share)
      grid.native().mix(target, offset + next_offset, pixels, weight, next_pixels, next_weight)
    elseif is_rescaled then
      grid.native().mix(target, offset, pixels, weight)
    else
      target:copy(pixels)
    end
  end
  for _, kept in pairs(held) do
    kept.pixels:close()
  end
end

---@param path string
---@param wanted (integer|string)? which series
---@param progress function?
---@return clengine.VolumeSeries
function dicom.open(path, wanted, progress)
  progress = progress or function(_, _, _) end
  local stack, entries = catalogue.open(path, wanted, progress)
  local values = stack.frames[1].image.values
  if values.segmentation then return segmentation.open(path, stack, entries, progress) end
  local stored, warnings, modality = stack.frames, stack.warnings, catalogue.modality(stack)
  local frames = unpack_mosaics(stored)
  local found = arrangement.of(frames or stored, warnings)
  if not affine.is_usable(found.affine) then
    file.refuse(path, "its header gives an impossible spacing or position")
  end
  local first = (frames or stored)[1]
  local dims = series.check_dims(path, { first.width, first.height, found.depth })

  local function each(first_index, last_index, visit, layers)
    if not frames then file.refuse(first.image.path, MOSAIC_FAULT, values.mosaic) end
    local source <close> = Pixels.open()
    for index = first_index, last_index do
      local element, slope, intercept = common_scale(found.places, index)
      for slice, depth in series.slabs(found.depth, layers) do
        local voxels = file.allocate(path, element, dims[1] * dims[2] * depth)
        assemble(source, voxels, found, index, slice + 1, slice + depth, progress)
        visit(grid.new {
          voxels = voxels,
          dims = { dims[1], dims[2], depth },
          affine = found.affine,
          slope = slope,
          intercept = intercept,
          warnings = warnings,
          modality = modality,
        })
      end
    end
  end

  -- Other series are described as stored, with all their frames as slices.
  local is_4d = frames and (values.mosaic == "United Imaging" or values.time_slots) and found.volumes > 1

  local function each_stored(add)
    local source <close> = Pixels.open()
    for position, frame in ipairs(stored) do
      progress(position, #stored, "slice")
      local pixels <close> = source:read(frame)
      if grid.TYPES[pixels.type] then
        add(pixels, frame.slope, frame.intercept)
      else
        local floats, unit, origin = grid.native().narrow(pixels)
        local _ <close> = floats
        add(floats, frame.slope * unit, frame.intercept + frame.slope * origin)
      end
    end
    if frames ~= stored and not is_4d then
      local unpacked = ("it is a %s mosaic, which is drawn as %dx%dx%d"):format(
        values.mosaic,
        table.unpack(dims)
      )
      warnings[#warnings + 1] = frames and unpacked or MOSAIC_FAULT:format(values.mosaic)
    end
    return {
      bounds = affine.bounds(found.affine, dims),
      spacing = found.spacing,
      orientation = affine.orientation(found.affine),
      modality = modality,
      warnings = warnings,
    }
  end

  return {
    dims = is_4d and { dims[1], dims[2], dims[3], found.volumes }
      or { stored[1].width, stored[1].height, #stored },
    type = grid.TYPE_NAMES[first.image.element],
    count = found.volumes,
    grid_dims = dims,
    grid_type = common_scale(found.places, 1),
    warnings = warnings,
    assumed = found.assumed,
    listed = entries,
    has_slabs = true,
    type_of = function(index)
      return (common_scale(found.places, index))
    end,
    each = each,
    each_stored = each_stored,
  }
end

return dicom
