--- Slices: the scan's values in a plane of the patient's space, under its overlays and its labels' outlines.
local colours = require "clengine.colours"
local errors = require "clengine.errors"
local geometry = require "clengine.geometry"
local hull = require "clengine.raycast.hull"
local layout = require "clengine.raycast.layout"
local look = require "clengine.raycast.look"
local palette = require "clengine.raycast.palette"
local presets = require "clengine.raycast.presets"
local shapes = require "clengine.shapes"
local transfer = require "clengine.raycast.transfer"

local slices = {}

--- A rectangle in a plane, around the scan.
---@class clengine.raycast.Section
---@field centre clengine.Vector
---@field right clengine.Vector of unit length
---@field down clengine.Vector
---@field width number mm
---@field height number

--- Where a picture's pixels lie.
---@class clengine.raycast.Placing
---@field origin clengine.Vector? the centre of the top left one
---@field right clengine.Vector? from one to the next
---@field down clengine.Vector?

--- What is right and what is down, as neurologists see a slice across x, y or z.
local UPRIGHT = {
  { { 0, 1, 0 }, { 0, 0, -1 } },
  { { 1, 0, 0 }, { 0, 0, -1 } },
  { { 1, 0, 0 }, { 0, -1, 0 } },
}
--- A microscope's pictures have their first row at the top.
local AS_PICTURE = { { 1, 0, 0 }, { 0, 1, 0 } }
local SOFT_TISSUE = { 40, 400 }
--- The share of its opacity with which a label tints a scan; and the pixels of a picture for each one of an outline.
local TINT, PIXELS_PER_LINE = 0.3, 300

--- Whether a volume is a stack of pictures, and neither a patient nor a map.
---@param grid clengine.raycast.Grid
---@return boolean
function slices.is_of_pictures(grid)
  return grid.unit ~= nil and grid.unit ~= "Å"
end

--- Raises if the plane passes the scan by.
---@param grid clengine.raycast.Grid
---@param point clengine.Vector
---@param normal clengine.Vector
---@param is_radiological boolean?
---@return clengine.raycast.Section
function slices.section(grid, point, normal, is_radiological)
  normal = geometry.unit(normal)
  local axis = geometry.main_axis(normal)
  if grid:misses_plane(point, normal) then
    local name = math.abs(normal[axis]) == 1
        and ("the slice %s=%g"):format(("xyz"):sub(axis, axis), point[axis])
      or "the plane"
    errors.raise("%s lies outside the scan, which spans %s", name, grid:describe_bounds())
  end
  local right, down = table.unpack(axis == 3 and slices.is_of_pictures(grid) and AS_PICTURE or UPRIGHT[axis])
  right = geometry.unit(geometry.advance(right, normal, -geometry.dot(right, normal)))
  local across = geometry.cross(normal, right)
  down = geometry.scale(across, geometry.dot(across, down) > 0 and 1 or -1)
  right = geometry.scale(right, is_radiological and -1 or 1)
  local width, height = 0, 0
  for _, half in ipairs(grid.half_axes) do
    width, height =
      width + 2 * math.abs(geometry.dot(half, right)), height + 2 * math.abs(geometry.dot(half, down))
  end
  local centre =
    geometry.advance(grid.centre, normal, geometry.dot(geometry.advance(point, grid.centre, -1), normal))
  return { centre = centre, right = right, down = down, width = width, height = height }
end

--- The section fits the picture, in its middle.
---@param section clengine.raycast.Section
---@param size integer[]
---@return clengine.raycast.Placing
function slices.place(section, size)
  local pitch = math.max(section.width / size[1], section.height / size[2])
  local right, down = geometry.scale(section.right, pitch), geometry.scale(section.down, pitch)
  local origin =
    geometry.advance(geometry.advance(section.centre, right, (1 - size[1]) / 2), down, (1 - size[2]) / 2)
  return { origin = origin, right = right, down = down }
end

--- The values across a slice's colours: those that the user gave, or else those in which the scan is read.
---@param scan clengine.raycast.Layer
---@param options clengine.raycast.Options
---@return number[]
function slices.window(scan, options)
  if options.slice_window or options.window then
    return options.slice_window or options.window --[[@as table]]
  end
  local survey, usual = scan:survey(), look.window_about_zero(options, scan)
  if survey.is_ct then
    return options.preset ~= "ct-bone" and options.preset and presets.BY_NAME[options.preset].greys
      or SOFT_TISSUE
  end
  return usual or transfer.between(survey:span(survey:quantile(0.02, -math.huge), 0.997))
end

--- The scan's colours on a slice. An atlas has none but its labels', and a statistic's zeros are background.
---@param scan clengine.raycast.Layer
---@param options clengine.raycast.Options
---@return clengine.raycast.Knots?
function slices.knots(scan, options)
  if options.preset == "atlas" then return nil end
  local window, given = slices.window(scan, options), options.colour_map or "grey"
  local hides_zero = options.preset == "signed"
  return scan.cache:get("slice knots", { window[1], window[2], given, hides_zero }, function()
    local map = (colours.map(given) or given) --[[@as table]]
    local opacities = hides_zero and transfer.beyond(1e-30) or { { window[1], 0, 0, 0, 1 } }
    return transfer.combine(transfer.stretch(map, transfer.extent(map), window), opacities)
  end)
end

--- Points around the subject, which is all that stands out from the background.
---@param scene clengine.raycast.Scene
---@return clengine.Vector[]
function slices.subject(scene)
  local scan, grid = scene.scan, scene.grid
  return scan.cache:get("subject's hull", {}, function()
    local kind = scan:subject()
    local edge = (kind == "atlas" or kind == "statistic" or kind == "emission")
        and scan:magnitudes():quantile(0.2)
      or scan:survey().surface[1]
    local bands = palette.bands(transfer.solid_from({ { 0, 0, 0, 0, 1 } }, edge), grid)
    local points = hull.extremes(grid, { program = scan:preparer(), voxels = grid.voxels, bands = bands })
    return points[1] and points or grid:corners { 0, 0, 0 }
  end)
end

--- Where three slices meet by default: at the first overlay's peak, or amid the labels that were picked or the subject.
---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return clengine.Vector
function slices.focus(scene, options)
  local overlay, grid = scene:overlays(options)[1], scene.grid
  local labels = options.show_labels and scene:labels(options)
  return scene.scan.cache:get("focus", { overlay and overlay.knots, labels }, function()
    return overlay and overlay:peak(grid:bounds())
      or labels and labels:middle()
      or geometry.middle(slices.subject(scene))
  end)
end

---@param layer clengine.raycast.Layer
---@param placing clengine.raycast.Placing
---@param size integer[]
---@return clengine.Buffer
local function describe(layer, placing, size)
  local grid = layer.grid
  return layer:stage(layout.Slice, {
    origin = grid:position(placing.origin),
    right = geometry.transform(grid.to_voxels, placing.right),
    down = geometry.transform(grid.to_voxels, placing.down),
    size = size,
  })
end

--- Draws a section into a buffer, with its colours multiplied by their alpha.
---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options
---@param section clengine.raycast.Section
---@param picture clengine.Buffer
---@param size integer[]
function slices.draw(scene, options, section, picture, size)
  local scan, placing = scene.scan, slices.place(section, size)
  ---@param layer clengine.raycast.Layer
  ---@param painting clengine.raycast.Painting
  ---@param adds integer? 1 for a channel
  local function blend(layer, painting, adds)
    local kernel <close> = layer:blender(options.width):kernel "blend_slice"
    local sampled =
      layer:stage(layout.Frame, { sampling = layout.SAMPLINGS[options.sampling:upper()], adds = adds })
    local arguments = layer.grid:append_to({ picture, describe(layer, placing, size), sampled }, painting)
    shapes.by_rows(kernel, size, table.unpack(arguments))
  end

  picture:fill(0):close()
  local knots, labels = slices.knots(scan, options), scene:labels(options)
  if knots and not scene.channel then blend(scan, scan:paint("slices", knots, 1)) end
  for _, channel in ipairs(scene:channels()) do
    blend(channel.layer, channel.layer:paint("slices", channel:ramp(options), 1), 1)
  end
  for _, overlay in ipairs(scene:overlays(options)) do
    blend(overlay.layer, overlay:painting())
  end
  if not labels then return end
  local line = math.max(1, math.max(size[1], size[2]) / PIXELS_PER_LINE)
  labels:outline(picture, describe(scan, placing, size), size, knots and TINT or 1, line)
end

return slices
