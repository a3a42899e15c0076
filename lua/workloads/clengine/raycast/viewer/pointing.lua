--- What lies under the pointer, on a slice.
local geometry = require "clengine.geometry"
local lengths = require "clengine.lengths"

local pointing = {}

--- The window's captions have no other letters.
local ASCII = { ["µm"] = "um", ["Å"] = "A" }

--- The place in the patient, if the pointer is on a slice. The picture is stretched over the window.
---@param picture clengine.raycast.Picture?
---@param window clengine.Window
---@param pointer { x: integer, y: integer }
---@return clengine.Vector?
function pointing.place(picture, window, pointer)
  if not (picture and picture.panels) then return nil end
  local width, height = window:size()
  local x, y = (pointer.x + 0.5) * picture.width / width, (pointer.y + 0.5) * picture.height / height
  for _, panel in ipairs(picture.panels) do
    local across, down = x - panel.box[1], y - panel.box[2]
    if panel.origin and across >= 0 and down >= 0 and across < panel.box[3] and down < panel.box[4] then
      return geometry.advance(
        geometry.advance(panel.origin, panel.right, across - 0.5),
        panel.down,
        down - 0.5
      )
    end
  end
end

--- The place, the values there and the label, as a line.
---@param renderer clengine.raycast.Renderer
---@param place clengine.Vector
---@return string
function pointing.describe(renderer, place)
  local found = renderer:probe(place)
  local parts = { found.value and ("value %.5g"):format(found.value) or "outside the scan" }
  for number, value in ipairs(found.channels or {}) do
    parts[number] = ("channel %d: %.5g"):format(number, value)
  end
  for position, value in ipairs(found.overlays) do
    parts[#parts + 1] = value
        and ("%s %.5g"):format(renderer.options.overlays[position].name or "overlay", value)
      or nil
  end
  parts[#parts + 1] = found.label and ("label %d %s"):format(found.label, found.name or "")
  local unit = ASCII[renderer.scene.grid.unit] or renderer.scene.grid.unit or "mm"
  local x, y, z = table.unpack(geometry.scale(place, 1 / lengths.unit(unit)))
  return ("%.4g, %.4g, %.4g %s: %s"):format(x, y, z, unit, table.concat(parts, ", "))
end

return pointing
