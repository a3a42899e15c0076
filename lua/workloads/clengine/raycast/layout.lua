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
layout.LIGHTINGS = { UNLIT = 0, AT_EYE = 1, PLACED = 2, SOFT = 3 }
layout.SAMPLINGS = { TRILINEAR = 0, NEAREST = 1, CUBIC = 2 }
layout.BLURS = 4
layout.CONES, layout.CONE_TAPS = 40, 7
layout.LATTICE_PADDING = 64 -- the longest tap and a vector, around each plane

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

-- In this and the next four, places are in mm from the volume's centre.
layout.Region = cl.struct("Region", {
  { "low", "float3" },
  { "high", "float3" },
  { "plane", "float4" }, -- its unit normal, and how far along that it lies
  { "has_box", "int" },
  { "cuts", "int" }, -- the box is removed, and not kept
  { "has_plane", "int" },
})

layout.Lattice = cl.struct("Lattice", {
  { "size", "int3" },
  { "origin", "float3" }, -- the centre of the first cell
  { "to_voxels", "float3", 3 },
  { "cell", "float" },
  { "reach", "float" }, -- voxels from a cell's centre to its farthest corner, along any axis
})

layout.Search = cl.struct("Search", {
  { "region", layout.Region },
  { "axes", "float3", 3 },
  { "bands", "float4" },
  { "reach", "float" }, -- how far outside the region a voxel still shows
  { "bundle", "int" },
  { "leaps", "int" }, -- whether the map of empty space holds for the bands
})

layout.Cone = cl.struct("Cone", {
  { "direction", "float3" },
  { "taps", "int4", layout.CONE_TAPS }, -- an offset in cells, and a plane
  { "lengths", "float", layout.CONE_TAPS }, -- in cells
})

layout.Frame = cl.struct("Frame", {
  { "origin", "float3" }, -- on the camera's axis, level with the centre; depths count from here
  { "right", "float3" },
  { "down", "float3" },
  { "forward", "float3" },
  { "to_voxels", "float3", 3 },
  { "to_normal", "float3", 3 }, -- from a gradient
  { "last_voxel", "float3" },
  { "region", layout.Region },
  { "lattice", layout.Lattice },
  { "light", "float3" },
  { "attenuation", "float3" },
  { "size", "int2" },
  { "pitch", "float" }, -- mm between neighbouring rays at depth 0
  { "divergence", "float" }, -- what the pitch gains for each mm of depth
  { "pixel_reach", "float" }, -- the most voxels between diagonal neighbours, along any axis and at any depth
  { "nearest_depth", "float" },
  { "step", "float" },
  { "voxel", "float" }, -- the finest spacing
  { "seek_steps", "float" }, -- taken as one until something is visible
  { "sampling", "int" },
  { "lighting", "int" },
  { "faint", "float" }, -- neighbouring samples share their lighting if one has less weight
  { "projects", "int" },
  { "keeps_depths", "int" },
  { "adds", "int" }, -- to the picture, as a channel does to those before it
  { "least_square", "float" }, -- a shorter normal is rounding noise
  { "ambient", "float" },
  { "diffuse", "float" },
  { "specular", "float" },
  { "exponent", "float" },
  { "least_alpha", "uint" }, -- in a pixel's top byte
  { "face_gradients", "float3", 4 }, -- that give the normals of the box and of the plane
  { "face_density", "float2" }, -- ramps from 0 to 1, each a start and a gain: over a step's opacity
  { "face_greys", "float2" }, -- and over values; with no gain, a face keeps its colours
  { "averages", "int" },
  { "sign", "float" }, -- of the volume's slope
  { "least_value", "float" }, -- times the sign
  { "label_gain", "float" }, -- brings a label's normal to the scale of the scan's gradients
})

layout.Overlay = cl.struct("Overlay", {
  { "slope", "float" },
  { "intercept", "float" },
  { "reach", "float" }, -- mm under a surface
  { "face_reach", "float" }, -- a surface that is this near to a cut is the cut's
})

-- Where a picture's pixels lie, in voxels.
layout.Slice = cl.struct(
  "Slice",
  { { "origin", "float3" }, { "right", "float3" }, { "down", "float3" }, { "size", "int2" } }
)

-- Where a scan's voxels lie among a segmentation's.
layout.Placement = cl.struct("Placement", {
  { "axes", "float3", 3 },
  { "origin", "float3" },
  { "size", "int3" },
  { "slab", "int2" }, -- its first slice, and the one after its last
  { "held", "int2" }, -- the same with the neighbours that the device has too
  { "is_coarser", "int" },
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
---@param partition clengine.raycast.Partition
---@return integer
function layout.part_slots(partition)
  return partition.parts > 1 and layout.MAX_PARTS or 1
end

layout.STRUCTS = {}
for name in
  ("Grid Knot Palette Region Lattice Search Cone Frame Overlay Slice Placement Stroke Finish"):gmatch "%a+"
do
  table.insert(layout.STRUCTS, layout[name])
end

--- Those that every program has.
layout.DEFINES = {}
for name in
  ("FIRST_PATCH COUNTERS GPU_GROUP MAP_RUN FARTHEST LAST_LABEL SURFACE_RUN BLURS CONES CONE_TAPS LATTICE_PADDING"):gmatch "%S+"
do
  layout.DEFINES[name] = layout[name]
end
for _, enumeration in ipairs { layout.LIGHTINGS, layout.SAMPLINGS } do
  for name, value in pairs(enumeration) do
    layout.DEFINES[name] = value
  end
end

return layout
