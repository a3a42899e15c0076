--- Warnings about options that are right in themselves, but miss the scan.
local geometry = require "clengine.geometry"
local lengths = require "clengine.lengths"
local mention = require("clengine.options").mention

local checks = {}

--- Of the longest way through the scan.
local LEAST_VISIBLE = 0.02

--- A volume's bounds, for a message.
---@param grid clengine.raycast.Grid
---@return string
function checks.bounds(grid)
  local low, high = grid:bounds()
  local spans, unit = {}, grid.unit or "mm"
  for axis, name in ipairs { "x", "y", "z" } do
    spans[axis] = ("%s %.5g to %.5g"):format(
      name,
      low[axis] / lengths.unit(unit),
      high[axis] / lengths.unit(unit)
    )
  end
  local advice = lengths.unit(unit) ~= 1 and "; a place is in mm unless it has a unit, as in z=4um" or ""
  return ("%s, %s and %s %s%s"):format(spans[1], spans[2], spans[3], unit, advice)
end

---@param grid clengine.raycast.Grid
---@param low clengine.Vector
---@param high clengine.Vector
---@return boolean
function checks.misses(grid, low, high)
  local own_low, own_high = grid:bounds()
  for axis = 1, 3 do
    if high[axis] < own_low[axis] or low[axis] > own_high[axis] then return true end
  end
  return false
end

--- Whether a plane passes the scan by.
---@param grid clengine.raycast.Grid
---@param point clengine.Vector
---@param normal clengine.Vector
---@return boolean
function checks.passes_by(grid, point, normal)
  local least, most, slack = math.huge, -math.huge, 1e-4 * grid.finest_spacing
  for _, corner in ipairs(grid:corners(point)) do
    local along = geometry.dot(corner, geometry.unit(normal))
    least, most = math.min(least, along), math.max(most, along)
  end
  return least > slack or most < -slack
end

---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@return boolean
local function is_too_faint(options, grid)
  local densest = 0
  for _, knot in
    ipairs(options.transfer --[[@as table]])
  do
    densest = math.max(densest, knot[5])
  end
  return densest > 0 and options.mode == "composite" and 1 - (1 - densest) ^ (2 * grid.radius) < LEAST_VISIBLE
end

---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@param overlays clengine.raycast.Overlay[]
---@return string[]
function checks.warnings(options, grid, overlays)
  local warnings, box, plane = {}, options.clip, options.plane
  local function warn(format, ...)
    warnings[#warnings + 1] = format:format(...)
  end
  if not grid.has_values then
    warn "the scan has no values but NaN"
  elseif options.panels and grid.min == grid.max then
    warn("every value of the scan is %g", (grid:range()))
  end
  if box and checks.misses(grid, geometry.bounds { box, { table.unpack(box, 4) } }) then
    warn("the clip box misses the scan, which spans %s", checks.bounds(grid))
  end
  if plane and checks.passes_by(grid, plane, { table.unpack(plane, 4) }) then
    warn("the plane misses the scan, which spans %s", checks.bounds(grid))
  end
  local picks_labels = options.label_table
    or options.show_labels
    or options.hide_labels
    or options.see_through_labels
  if picks_labels and not options.labels and options.preset ~= "atlas" then
    warn("there are no labels to name or pick; give a segmentation with %s", mention "labels")
  end
  local others = { options.labels or {}, table.unpack(options.overlays or {}) } ---@type any[]
  for _, other in ipairs(others) do
    local volume = other.volume or other
    if volume.unit == "px" and grid:adopt(volume) == volume then
      warn(
        "a volume of %s has no spacing and not the scan's size; taking 1 mm",
        table.concat(volume.dims, "x")
      )
    end
  end
  if options.transfer and is_too_faint(options, grid) then
    warn(
      "nothing will show: a transfer function's opacity is per mm, and the scan is %.3g mm across",
      2 * grid.radius
    )
  end
  for position, overlay in ipairs(overlays) do
    local own, name = overlay.layer.grid, overlay.options.name or position
    local min, max = own:range()
    if checks.misses(grid, own:bounds()) then
      local format = "overlay %s misses the scan: it spans %s, and the scan %s; are both in the same space?"
      warn(format, name, checks.bounds(own), checks.bounds(grid))
    elseif not own.has_values then
      warn("overlay %s has no values but NaN", name)
    elseif math.max(-min, max) < overlay.range[1] then
      warn(
        "overlay %s shows nothing: its values are %.4g to %.4g, and its range starts at %g",
        name,
        min,
        max,
        overlay.range[1]
      )
    end
  end
  return warnings
end

---@param warnings string[]
---@param options clengine.raycast.Options
---@param channels clengine.raycast.Channel[]
function checks.add_for_channels(warnings, options, channels)
  if #channels > 1 and options.colour_map then
    local advice = "several channels keep their own colours; pick one with %s for a colour map"
    table.insert(warnings, advice:format(mention("channel", "N")))
  end
  local coloured = channels[1] and channels[1].is_rgb and 0 or #channels
  if #(options.channel_colours or {}) > coloured or #(options.channel_windows or {}) > #channels then
    table.insert(warnings, "some of the channels' colours or windows have no channel to apply to")
  end
end

return checks
