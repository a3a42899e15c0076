--- What the host and the kernels in kernels/raycast/ agree on.
local cl = require "clengine"

local layout = {}

layout.FIRST_PATCH = 1
layout.COUNTERS = 64 -- spreads the work-groups' atomic additions
layout.GPU_GROUP = 8 * 8
layout.VOXEL_PADDING = 32 -- a vector that starts at the last voxel stays in its buffer
layout.MOST_IN_PART = 1 << 32 -- an index is a uint
layout.MAX_PARTS = 32
layout.MAX_VOXELS = 1 << 35
layout.MAX_AXIS = 1 << 20
layout.MAP_RUN = 16
layout.FARTHEST = 24 -- the map counts no further than this many blocks
layout.LAST_LABEL = 2047
layout.SURFACE_RUN = 32 -- a bit each in a word
layout.LIGHTINGS = { UNLIT = 0, AT_EYE = 1, PLACED = 2 }

layout.Grid = cl.struct("Grid", {
  { "size", "int3" },
  { "last_inside", "float3" }, -- just short of the last voxel, so that it lies in the last cell
  { "row", "uint" },
  { "slice", "uint" },
  { "lead", "uint" }, -- voxels in a part before its own slices
  { "part_shift", "int" },
  { "is_large", "int" }, -- so that it pays to fetch voxels ahead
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
  { "seek_steps", "float" }, -- taken as one until something is visible
  { "takes_nearest", "int" },
  { "lighting", "int" },
  { "faint", "float" }, -- neighbouring samples share their lighting if one has less weight
  { "projects", "int" },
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
  { "slab", "int2" }, -- the first slice that the device has, and the one after the last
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

--- How many buffers a kernel takes for a volume.
---@param cut clengine.raycast.Cut
---@return integer
function layout.part_slots(cut)
  return cut.parts > 1 and layout.MAX_PARTS or 1
end

--- Builds a file of kernels/raycast/.
---@param grid clengine.raycast.Grid
---@param file string
---@param defines table<string, any> beyond those of every program
---@return clengine.Program
function layout.build(grid, file, defines)
  local all =
    { VOXEL = grid.voxel, VOXEL_BYTES = cl.sizeof(grid.voxel), PARTS = layout.part_slots(grid.voxels.cut) }
  for _, name in ipairs {
    "FIRST_PATCH",
    "COUNTERS",
    "GPU_GROUP",
    "MAP_RUN",
    "FARTHEST",
    "LAST_LABEL",
    "SURFACE_RUN",
  } do
    all[name] = layout[name]
  end
  for _, more in ipairs { layout.LIGHTINGS, defines } do
    for name, value in pairs(more) do
      all[name] = value
    end
  end
  return grid.context:program_file("clengine/raycast/" .. file, {
    structs = {
      layout.Grid,
      layout.Knot,
      layout.Palette,
      layout.Frame,
      layout.Placement,
      layout.Stroke,
      layout.Finish,
    },
    defines = all,
  })
end

return layout
