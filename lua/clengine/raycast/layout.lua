--- What the host and the kernels in kernels/raycast/ agree on.
local cl = require "clengine"

local layout = {}

layout.FIRST_PATCH = 1
layout.COUNTERS = 64 -- spreads the atomic additions of a GPU's work-items
layout.VOXEL_PADDING = 32 -- a vector that starts at the last voxel stays in its buffer
layout.MAX_VOXELS = (1 << 32) - 2 * layout.VOXEL_PADDING -- an index is a uint
layout.MAX_AXIS = 1 << 20
layout.MAP_RUN = 16
layout.LABEL_BITS, layout.NORMAL_BITS = 11, 7 -- a label and three components fill a word
layout.LAST_LABEL = (1 << layout.LABEL_BITS) - 1

layout.Grid = cl.struct("Grid", {
  { "size", "int3" },
  { "last_inside", "float3" }, -- just short of the last voxel, so that it lies in the last cell
  { "row", "uint" },
  { "slice", "uint" },
  { "block_shift", "int" }, -- a block of the map is 2^block_shift cells across
  { "map_row", "int" },
  { "map_slice", "int" },
})

-- Values are as stored, before the volume's slope and intercept.
layout.Knot = cl.struct("Knot", { { "colour", "float4" }, { "value", "float" } })

layout.Palette = cl.struct("Palette", {
  { "bands", "float4" }, -- two open intervals that hold every visible value
  { "edges", "float4" }, -- the same before they were widened to take in their ends
  { "first_value", "float" },
  { "entries_per_value", "float" },
  { "last_entry", "float" },
  { "step", "float" },
  { "knot_count", "int" },
})

-- Places are in mm from the volume's centre.
layout.Frame = cl.struct("Frame", {
  { "origin", "float3" }, -- on the camera's axis, level with the centre; depths count from here
  { "right", "float3" },
  { "down", "float3" },
  { "forward", "float3" },
  { "to_voxels", "float3", 3 },
  { "to_normal", "float3", 3 }, -- from a gradient
  { "last_voxel", "float3" },
  { "box_low", "float3" },
  { "box_high", "float3" },
  { "light", "float3" },
  { "attenuation", "float3" },
  { "size", "int2" },
  { "pitch", "float" }, -- mm between neighbouring rays at depth 0
  { "divergence", "float" }, -- what the pitch gains for each mm of depth
  { "pixel_reach", "float" }, -- the most voxels between diagonal neighbours, along any axis and at any depth
  { "nearest_depth", "float" },
  { "step", "float" },
  { "has_box", "int" },
  { "cuts", "int" },
  { "least_square", "float" }, -- a shorter normal is rounding noise
  { "ambient", "float" },
  { "diffuse", "float" },
  { "specular", "float" },
  { "exponent", "float" },
  { "least_alpha", "uint" }, -- in a pixel's top byte
  { "face_gradients", "float3", 3 }, -- that give the box's normals
  { "face_density", "float2" }, -- ramps from 0 to 1, each a start and a gain: over a step's opacity
  { "face_greys", "float2" }, -- and over values; with no gain, a face keeps its colours
  { "averages", "int" },
  { "sign", "float" }, -- of the volume's slope
  { "least_value", "float" }, -- times the sign
  { "label_opacity", "float" },
  { "label_gain", "float" }, -- brings a label's normal to the scale of the scan's gradients
})

-- Where a scan's voxels lie among a segmentation's.
layout.Placement = cl.struct("Placement", {
  { "axes", "float3", 3 },
  { "origin", "float3" },
  { "size", "int3" },
  { "slope", "float" },
  { "intercept", "float" },
})

-- Places are in pixels.
layout.Stroke = cl.struct(
  "Stroke",
  { { "colour", "float4" }, { "from", "float2" }, { "to", "float2" }, { "radius", "float" } }
)

layout.Finish = cl.struct("Finish", {
  { "background", "float4" },
  { "size", "int2" },
  { "factor", "int" }, -- rays across a pixel
  { "marker_side", "int" },
  { "stroke_count", "int" },
})

--- What changes the inner loop, and so needs a program of its own.
---@class clengine.raycast.Variant
---@field voxel string
---@field packing "PLAIN"|"CELLS"|"GRADIENTS"
---@field light "UNLIT"|"AT_EYE"|"PLACED"
---@field nearest boolean
---@field projects boolean
---@field has_faces boolean
---@field has_labels boolean
---@field width integer

--- A name that differs between any two variants.
---@param variant clengine.raycast.Variant
---@return string
function layout.name_of(variant)
  local parts = {}
  for field, value in pairs(variant) do
    parts[#parts + 1] = ("%s=%s"):format(field, value)
  end
  table.sort(parts)
  return table.concat(parts, " ")
end

---@param context clengine.Context
---@param variant clengine.raycast.Variant
---@return clengine.Program
function layout.build(context, variant)
  return context:program_file("clengine/raycast/raycast.cl", {
    structs = { layout.Grid, layout.Knot, layout.Palette, layout.Frame },
    defines = {
      VOXEL = variant.voxel,
      VOXEL_BYTES = cl.sizeof(variant.voxel),
      LAYOUT = variant.packing,
      LIGHT = variant.light,
      NEAREST = variant.nearest,
      PROJECTS = variant.projects,
      FACES = variant.has_faces,
      LABELS = variant.has_labels,
      LABEL_BITS = layout.LABEL_BITS,
      NORMAL_BITS = layout.NORMAL_BITS,
      WIDTH = variant.width,
      FIRST_PATCH = layout.FIRST_PATCH,
      COUNTERS = layout.COUNTERS,
      MAP_RUN = layout.MAP_RUN,
    },
  })
end

return layout
