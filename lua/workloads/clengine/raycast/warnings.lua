--- Warnings about options that are right in themselves, but miss the scan.
local geometry = require "clengine.geometry"
local mention = require("clengine.options").mention

local warnings = {}

--- Of the longest way through the scan.
local LEAST_VISIBLE = 0.02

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
---@param channels clengine.raycast.Channel[]
---@return string[]
function warnings.list(options, grid, overlays, channels)
  local found, box, plane = {}, options.clip, options.plane
  local function warn(format, ...)
    found[#found + 1] = format:format(...)
  end
  if not grid.has_values then
    warn "the scan has no values but NaN"
  elseif options.panels and grid.min == grid.max then
    warn("every value of the scan is %g", (grid:range()))
  end
  if box and grid:misses_box(geometry.bounds { box, { table.unpack(box, 4) } }) then
    warn("the clip box misses the scan, which spans %s", grid:describe_bounds())
  end
  if plane and grid:misses_plane(plane, { table.unpack(plane, 4) }) then
    warn("the plane misses the scan, which spans %s", grid:describe_bounds())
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
    if grid:misses_box(own:bounds()) then
      local format = "overlay %s misses the scan: it spans %s, and the scan %s; are both in the same space?"
      warn(format, name, own:describe_bounds(), grid:describe_bounds())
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
  if #channels > 1 and options.colour_map then
    warn(
      "several channels keep their own colours; pick one with %s for a colour map",
      mention("channel", "N")
    )
  end
  local coloured = channels[1] and channels[1].is_rgb and 0 or #channels
  if #(options.channel_colours or {}) > coloured or #(options.channel_windows or {}) > #channels then
    warn "some of the channels' colours or windows have no channel to apply to"
  end
  return found
end

return warnings
