--- Works out what the kernel needs to know about one frame.
local camera = require "clengine.raycast.camera"
local errors = require "clengine.errors"
local finish = require "clengine.raycast.finish"
local geometry = require "clengine.geometry"
local layout = require "clengine.raycast.layout"
local look = require "clengine.raycast.look"

local frame = {}

--- Beyond this a float no longer counts a ray's steps finely enough.
local MAX_STEPS = 1 << 20
--- The opacities per mm between which matter comes to have a face where it is cut.
local THIN, DENSE = 0.08, 0.25
--- With this, shared lighting stays 40 dB from exact lighting even in white noise. Longer steps and stronger
--- light make the error greater.
local FAINT = 0.006
local FLOAT_MAX, FAR = 3.4e38, 1e18
--- Where soft lighting has its key light, in radii of the volume: to the right, down and forward.
local KEY = { -55, -62, -56 }

---@param fields table
---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@param view clengine.raycast.Camera
local function add_rays(fields, options, grid, view)
  local eye = geometry.advance(view.eye, grid.centre, -1)
  local depth = -geometry.dot(eye, view.forward)
  local angle = 2 * math.tan(math.rad(options.fov) / 2) / fields.size[2]
  local is_parallel = options.projection == "parallel"
  fields.origin, fields.nearest_depth = geometry.advance(eye, view.forward, depth), -depth
  fields.right, fields.down, fields.forward = view.right, view.down, view.forward
  fields.divergence = is_parallel and 0 or angle
  fields.pitch = angle * (is_parallel and view.distance or depth)

  local widest_pitch = math.abs(fields.pitch) + fields.divergence * grid.radius
  local across, down =
    geometry.transform(grid.to_voxels, view.right), geometry.transform(grid.to_voxels, view.down)
  fields.pixel_reach = 0
  for axis = 1, 3 do
    fields.pixel_reach =
      math.max(fields.pixel_reach, widest_pitch * (math.abs(across[axis]) + math.abs(down[axis])))
  end
end

--- The fields of a Region.
---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@return table
function frame.region(options, grid)
  local region = { low = { -FAR, -FAR, -FAR }, high = { FAR, FAR, FAR }, plane = { 0, 0, 1, FAR } }
  local box, plane = options.clip, options.plane
  if box then
    local low, high = geometry.bounds { box, { table.unpack(box, 4) } }
    region.low, region.high = geometry.advance(low, grid.centre, -1), geometry.advance(high, grid.centre, -1)
    region.has_box, region.cuts = 1, options.cut and 1 or 0
  end
  if plane then
    region.has_plane, region.plane = 1, geometry.unit { table.unpack(plane, 4) }
    region.plane[4] = geometry.dot(region.plane, geometry.advance(plane, grid.centre, -1))
  end
  return region
end

--- Normals are scaled to the data and the spacing, so that their squares neither overflow nor vanish.
---@param fields table
---@param grid clengine.raycast.Grid
local function add_normals(fields, grid)
  local is_float = grid.voxel == "float"
  local largest = is_float and math.max(math.abs(grid.min), math.abs(grid.max), 1e-30) or 1
  local shortest = math.huge
  fields.to_normal = geometry.transpose(grid.to_voxels)
  for axis = 1, 3 do
    fields.to_normal[axis] = geometry.scale(fields.to_normal[axis], grid.finest_spacing / largest)
    shortest = math.min(shortest, geometry.length(grid.to_voxels[axis]) * grid.finest_spacing)
  end
  fields.least_square = (shortest * (is_float and 1e-15 or 0.03)) ^ 2
  local to_gradient = geometry.invert(fields.to_normal)
  fields.face_gradients = geometry.transpose(to_gradient)
  fields.face_gradients[4] = geometry.transform(to_gradient, fields.region.plane)
  fields.label_gain = largest / 64
end

--- What faces and projections need, in stored values.
---@param fields table
---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@param chosen clengine.raycast.Look
local function add_look(fields, options, grid, chosen)
  local function bounded(number)
    return math.max(-FLOAT_MAX, math.min(number, FLOAT_MAX))
  end
  local step = fields.step / chosen.unit
  local thin, dense = 1 - (1 - THIN) ^ step, 1 - (1 - DENSE) ^ step
  fields.face_density = { math.min(thin, 0.5), bounded(1 / (dense - math.min(thin, 0.5))) }
  local greys = chosen.face_greys
  fields.face_greys = greys and { grid:stored(greys[1]), bounded(grid.slope / (greys[2] - greys[1])) }
  fields.averages = options.mode == "average" and 1 or 0
  fields.sign = (grid.slope > 0) ~= (options.mode == "minimum") and 1 or -1
  fields.least_value = chosen.least_value and fields.sign * grid:stored(chosen.least_value) or -FLOAT_MAX
end

--- Which of the kernel's lights the options need.
---@param options clengine.raycast.Options
---@return "UNLIT"|"AT_EYE"|"PLACED"|"SOFT"
function frame.lighting(options)
  if not options.shading or look.projects(options) and not options.labels then return "UNLIT" end
  if options.lighting == "soft" then return "SOFT" end
  local constant, linear, quadratic = table.unpack(options.attenuation)
  return not options.light and constant == 1 and linear == 0 and quadratic == 0 and "AT_EYE" or "PLACED"
end

---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@param view clengine.raycast.Camera
---@return clengine.Vector
local function place_light(options, grid, view)
  if options.light or options.lighting ~= "soft" then
    return geometry.advance(options.light or view.eye, grid.centre, -1)
  end
  local axes = geometry.transpose { view.right, view.down, view.forward }
  return geometry.transform(axes, geometry.scale(KEY, grid.radius))
end

--- Whether the longest ray can be sampled at a step.
---@param grid clengine.raycast.Grid
---@param step number voxels
---@return boolean
function frame.allows(grid, step)
  return 2 * grid.radius / (step * grid.finest_spacing) <= MAX_STEPS
end

--- The fields of a Frame.
---@param options clengine.raycast.Options
---@param grid clengine.raycast.Grid
---@param chosen clengine.raycast.Look
---@param sampling clengine.raycast.Sampling
---@return table
function frame.describe(options, grid, chosen, sampling)
  local view = camera.place(options)
  local fields = {
    size = finish.ray_size(options),
    least_alpha = finish.is_needed(options) and 0 or 0xff000000,
    keeps_depths = options.overlays and 1 or 0,
    region = frame.region(options, grid),
    step = sampling.step * grid.finest_spacing,
    voxel = grid.finest_spacing,
    seek_steps = sampling.seek_steps,
    sampling = layout.SAMPLINGS[options.sampling:upper()],
    lighting = layout.LIGHTINGS[frame.lighting(options)],
    faint = FAINT
      / (math.max(sampling.step, 1) * math.max(options.diffuse / 2 + 2 * options.specular, 1)) ^ 2,
    projects = look.projects(options) and 1 or 0,
    to_voxels = grid.to_voxels,
    last_voxel = geometry.advance(grid.dims, { 1, 1, 1 }, -1),
    light = place_light(options, grid, view),
    attenuation = options.attenuation,
    ambient = options.ambient,
    diffuse = options.diffuse,
    specular = options.specular,
    exponent = options.exponent,
  }
  if not frame.allows(grid, sampling.step) then
    errors.raise(
      "step: %g voxels would take %.3g steps through this volume, and the limit is %d",
      sampling.step,
      2 * grid.radius / fields.step,
      MAX_STEPS
    )
  end
  add_rays(fields, options, grid, view)
  add_normals(fields, grid)
  add_look(fields, options, grid, chosen)
  return fields
end

return frame
