--- What happens to a frame after its rays: supersampling, the background and the marker.
local camera = require "clengine.raycast.camera"
local layout = require "clengine.raycast.layout"
local marker = require "clengine.raycast.marker"
local shapes = require "clengine.shapes"

local finish = {}

--- Whether the rays are not yet the picture. If so, they keep their alpha.
---@param options clengine.raycast.Options
---@return boolean
function finish.is_needed(options)
  local background = options.background
  local is_black = type(background) == "table" and math.max(table.unpack(background)) == 0
  return options.supersample > 1 or options.marker or options.overlays ~= nil or not is_black
end

--- How many rays there are, across and down.
---@param options clengine.raycast.Options
---@return integer[]
function finish.ray_size(options)
  return { options.size[1] * options.supersample, options.size[2] * options.supersample }
end

---@param kernel clengine.Kernel
---@param options clengine.raycast.Options
---@param rays clengine.Buffer
---@param picture clengine.Buffer
function finish.enqueue(kernel, options, rays, picture)
  local context, size, colour = rays.context, options.size, options.background ---@cast size -nil
  local strokes = options.marker and marker.strokes(camera.place(options), size) or {}
  local listed <close> = context:buffer(layout.Stroke, options.marker and strokes or 1)
  local described <close> = context:buffer(layout.Finish, {
    {
      background = type(colour) == "table" and { colour[1], colour[2], colour[3], 1 } or nil,
      size = size,
      factor = options.supersample,
      marker_side = marker.side(size),
      stroke_count = #strokes,
    },
  })
  shapes.by_rows(kernel, size, described, listed, rays, picture)
end

return finish
