--- Points around the voxels that have some values, as near to their convex hull as a camera needs.
local cl = require "clengine"
local frame = require "clengine.raycast.frame"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local shapes = require "clengine.shapes"

local hull = {}

--- What is searched: a volume's own voxels, or labels on its grid.
---@class clengine.raycast.Searched
---@field program clengine.Program with the kernels of hull.cl for those voxels
---@field voxels clengine.raycast.Store
---@field bands number[] of stored values
---@field map clengine.Buffer? of empty space, if there is one in which the bands are not empty

local MOST_BUNDLES = 1 << 13
local DIRECTIONS = geometry.directions(60)
for _, axis in ipairs { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } do
  table.insert(DIRECTIONS, axis)
  table.insert(DIRECTIONS, geometry.scale(axis, -1))
end

--- The centres of the voxels that lie farthest in each direction, within a region.
---@param grid clengine.raycast.Grid
---@param searched clengine.raycast.Searched
---@param options clengine.raycast.Options? for their clip box and plane
---@return clengine.Vector[] none if there is no such voxel
function hull.extremes(grid, searched, options)
  local context, dims = grid.context, grid.dims
  local bundle = math.ceil(math.sqrt(dims[2] * dims[3] / MOST_BUNDLES))
  local bundles = { shapes.pieces(dims[2], bundle), shapes.pieces(dims[3], bundle) }
  local search <close> = context:buffer(layout.Search, {
    {
      region = frame.region(options or {}, grid),
      axes = grid.axes,
      bands = searched.bands,
      reach = grid.coarsest_spacing,
      bundle = bundle,
      leaps = searched.map and 1 or 0,
    },
  })
  local ends <close> = context:buffer("float4", 2 * bundles[1] * bundles[2])
  local finder <close> = searched.program:kernel "find_row_ends"
  local arguments = searched.voxels:append_to { search, ends, grid.description, searched.map or grid.map }
  finder:launch(shapes.exact(context.device, bundles), table.unpack(arguments))
  local directions <close> = context:buffer("float3", DIRECTIONS)
  local extremes <close> = directions:view "float4"
  local chooser <close> = searched.program:kernel "find_extremes"
  chooser:launch(shapes.exact(context.device, { #DIRECTIONS }), ends, cl.value("int", #ends), extremes)
  local found <close> = extremes:read()
  local points = {}
  for index = 1, found[1][4] > 0 and #found or 0 do
    points[index] = geometry.advance(grid.centre, found[index], 1)
  end
  return points
end

--- The same, a voxel further out, since values fade between voxels; but within the volume and any box that is kept.
---@param grid clengine.raycast.Grid
---@param searched clengine.raycast.Searched
---@param options clengine.raycast.Options
---@return clengine.Vector[]
function hull.around(grid, searched, options)
  local points, from_voxels = hull.extremes(grid, searched, options), geometry.transpose(grid.axes)
  local region = frame.region(options, grid)
  for index, point in ipairs(points) do
    local outward = geometry.unit(geometry.transform(grid.axes, DIRECTIONS[index]))
    local voxel = geometry.advance(grid:position(point), outward, 1)
    for axis, size in ipairs(grid.dims) do
      voxel[axis] = math.max(0, math.min(voxel[axis], size - 1)) - (size - 1) / 2
    end
    local offset = geometry.transform(from_voxels, voxel)
    for axis = 1, options.cut and 0 or 3 do
      offset[axis] = math.max(region.low[axis], math.min(offset[axis], region.high[axis]))
    end
    points[index] = geometry.advance(grid.centre, offset, 1)
  end
  return points
end

return hull
