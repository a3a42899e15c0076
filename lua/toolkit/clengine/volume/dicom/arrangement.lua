--- Puts a stack's frames in order and on an even grid. A tilted gantry leaves a shear in the affine.
local affine = require "clengine.volume.affine"
local geometry = require "clengine.geometry"

local arrangement = {}

---@class clengine.DicomPlace
---@field distance number along the normal, in mm
---@field [integer] clengine.DicomFrame one for each volume

---@class clengine.DicomArrangement
---@field places clengine.DicomPlace[]
---@field volumes integer
---@field depth integer the slices of the even grid
---@field is_resampled boolean whether those are other than the places
---@field reach number? in a segmentation, how far a place extends to either side
---@field affine clengine.Affine
---@field spacing number[] as stored: the third is the median gap
---@field assumed clengine.Assumptions

local SAME_PLACE_MM = 0.005
--- Positions are often rounded. Within this part of a gap or a pixel, they lie on the grid.
local SLACK, SIDEWAYS_SLACK = 0.1, 0.5
--- Resampling makes no more than twice the slices, or this many.
local MOST_NEW_SLICES = 256
--- Keeps a count of slices an integer, until it is refused.
local MOST_STEPS = 1 << 40

---@param one clengine.DicomFrame
---@param other clengine.DicomFrame
---@return boolean
local function is_earlier(one, other)
  for position, value in ipairs(one.time) do
    if value ~= other.time[position] then return value < other.time[position] end
  end
  return one.image.path < other.image.path
end

---@param frames clengine.DicomFrame[]
---@param normal number[]
---@return clengine.DicomPlace[]
local function places_by_position(frames, normal)
  local sorted, places = {}, {}
  for position, frame in ipairs(frames) do
    sorted[position] = { frame, distance = geometry.dot(frame.position, normal) }
  end
  table.sort(sorted, function(one, other)
    return one.distance < other.distance
  end)
  for _, place in ipairs(sorted) do
    local last = places[#places]
    if last and place.distance - last.distance < SAME_PLACE_MM then
      table.insert(last, place[1])
    else
      places[#places + 1] = place
    end
  end
  for _, place in ipairs(places) do
    table.sort(place, is_earlier)
  end
  return places
end

--- Frames with the same slice number share a place. Without one, they are counted, each segment's apart.
---@param frames clengine.DicomFrame[]
---@return clengine.DicomPlace[]
local function places_by_number(frames)
  local sorted, counts, by_slice, places = table.move(frames, 1, #frames, 1, {}), {}, {}, {}
  table.sort(sorted, is_earlier)
  for _, frame in ipairs(sorted) do
    local segment = frame.segment or 0
    counts[segment] = (counts[segment] or 0) + 1
    local slice = frame.slice or counts[segment]
    if not by_slice[slice] then
      by_slice[slice] = { distance = (slice - 1) * (frames[1].thickness or 1) }
      places[#places + 1] = by_slice[slice]
    end
    table.insert(by_slice[slice], frame)
  end
  table.sort(places, function(one, other)
    return one.distance < other.distance
  end)
  return places
end

---@param places clengine.DicomPlace[]
---@param warnings string[]
---@return integer
local function count_volumes(places, warnings)
  local fewest, most = math.maxinteger, 0
  for _, place in ipairs(places) do
    fewest, most = math.min(fewest, #place), math.max(most, #place)
  end
  if most > fewest then
    local notice =
      "positions have from %d to %d images each, so some are missing or extra; taking the first %d of each"
    warnings[#warnings + 1] = notice:format(fewest, most, fewest)
  end
  return fewest
end

--- Sets the depth of the grid. Resampling follows the thin slices, but not a stray narrow gap.
---@param found clengine.DicomArrangement
---@param warnings string[]
local function space_evenly(found, warnings)
  local places, gaps = found.places, {}
  local extent = places[#places].distance - places[1].distance
  local even_gap = extent / (#places - 1)
  for position = 2, #places do
    local distance = places[position].distance
    gaps[position - 1] = distance - places[position - 1].distance
    local off_grid = math.abs(distance - places[1].distance - (position - 1) * even_gap)
    found.is_resampled = found.is_resampled or off_grid > SLACK * even_gap
  end
  table.sort(gaps)
  found.spacing[3] = found.is_resampled and gaps[(#gaps + 1) // 2] or even_gap
  if not found.is_resampled then return end
  local wanted = math.floor(extent / gaps[#gaps // 4 + 1] + 1.5)
  found.depth = math.min(wanted, math.max(2 * #places, MOST_NEW_SLICES))
  warnings[#warnings + 1] = ("the gaps between slices are uneven, from %.4g to %.4g mm; resampled to %d slices %.4g mm apart"):format(
    gaps[1],
    gaps[#gaps],
    found.depth,
    extent / (found.depth - 1)
  )
end

--- How many steps of about this gap lead from the first place to the last, if every place is on one.
---@param places clengine.DicomPlace[]
---@param gap number
---@return number?
local function count_steps(places, gap)
  local extent = places[#places].distance - places[1].distance
  local steps, previous = (extent / gap + 0.5) // 1, -1
  local is_near = math.abs(extent / steps - gap) <= SLACK * gap
  if not is_near then return nil end
  for _, place in ipairs(places) do
    local exact = (place.distance - places[1].distance) / extent * steps
    local step = (exact + 0.5) // 1
    if step == previous or math.abs(exact - step) > SLACK then return nil end
    previous = step
  end
  return steps
end

--- Sets the depth of a segmentation's grid, where a wide gap stands for empty slices.
---@param found clengine.DicomArrangement
---@param warnings string[]
local function space_sparsely(found, warnings)
  local places, narrowest, stated = found.places, math.huge, found.places[1][1].thickness
  local extent = places[#places].distance - places[1].distance
  for position = 2, #places do
    narrowest = math.min(narrowest, places[position].distance - places[position - 1].distance)
  end
  local steps = stated and count_steps(places, stated) or count_steps(places, narrowest)
  local wanted = steps or math.ceil(extent / math.min(narrowest, stated or narrowest))
  found.depth = math.floor(wanted < MOST_STEPS and wanted or MOST_STEPS) + 1
  found.spacing[3] = extent / (found.depth - 1)
  found.reach = math.max(found.spacing[3], not steps and stated or 0) / 2
  if steps then return end
  local notice =
    "the gaps between frames are uneven; each of %d slices %.4g mm apart takes the nearest, or is empty"
  warnings[#warnings + 1] = notice:format(found.depth, found.spacing[3])
end

--- The place that a slice of a segmentation shows, unless it is empty.
---@param found clengine.DicomArrangement
---@param slice integer
---@return clengine.DicomPlace?
function arrangement.place_at(found, slice)
  local places = found.places
  if not found.reach then return places[slice] end
  local distance, low, high = places[1].distance + (slice - 1) * found.spacing[3], 1, #places
  while high - low > 1 do
    local middle = (low + high) // 2
    if places[middle].distance <= distance then
      low = middle
    else
      high = middle
    end
  end
  local nearest = places[distance - places[low].distance <= places[high].distance - distance and low or high]
  return math.abs(nearest.distance - distance) <= found.reach and nearest or nil
end

--- The step from slice to slice, which leaves the normal if the gantry was tilted.
---@param found clengine.DicomArrangement
---@param warnings string[]
---@return number[]
local function slice_step(found, warnings)
  local places, widest = found.places, 0
  local first, last = places[1], places[#places]
  local span = geometry.advance(last[1].position, first[1].position, -1)
  for _, place in ipairs(places) do
    local share = (place.distance - first.distance) / (last.distance - first.distance)
    local expected = geometry.advance(first[1].position, span, share)
    widest = math.max(widest, geometry.length(geometry.advance(place[1].position, expected, -1)))
  end
  if widest > SIDEWAYS_SLACK * math.min(found.spacing[1], found.spacing[2]) then
    warnings[#warnings + 1] = ("the slices lie up to %.3g mm off one line, and are drawn on it"):format(
      widest
    )
  end
  return geometry.scale(span, 1 / (found.depth - 1))
end

---@param frames clengine.DicomFrame[]
---@param warnings string[] which it adds to
---@return clengine.DicomArrangement
function arrangement.of(frames, warnings)
  local first, is_placed = frames[1], true
  for _, frame in ipairs(frames) do
    is_placed = is_placed and frame.position ~= nil
  end
  local across, down = first.across or { 1, 0, 0 }, first.down or { 0, 1, 0 }
  local normal = geometry.unit(geometry.cross(across, down))
  local places = is_placed and places_by_position(frames, normal) or places_by_number(frames)
  local pixel = first.spacing or { 1, 1 }
  local is_sparse = first.image.values.segmentation ~= nil
  local found = {
    places = places,
    volumes = is_sparse and 1 or count_volumes(places, warnings),
    depth = #places,
    is_resampled = false,
    spacing = { pixel[1], pixel[2], first.thickness or 1 },
  }

  local step = geometry.scale(normal, found.spacing[3])
  if is_placed and #places > 1 then
    local space = is_sparse and space_sparsely or space_evenly
    space(found, warnings)
    step = slice_step(found, warnings)
  end
  local origin = is_placed and places[1][1].position or nil
  found.affine = affine.scale_columns(affine.from_axes({ across, down, step }, origin, "LPS"), pixel)
  found.assumed = {
    orientation = not is_placed and "the images in their numbered order" or nil,
    spacing = not first.spacing and "1 mm"
      or first.image.assumed_spacing
      or not (is_placed or first.thickness) and #places > 1 and "1 mm between slices"
      or nil,
  }
  return found
end

return arrangement
