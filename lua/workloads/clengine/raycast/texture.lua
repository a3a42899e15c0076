--- A volume as a 3-D image, where the device's texture units can do the rays' blending well enough.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local texture = {}

--- Each type's format, and its least and greatest value there. A signed format lacks its type's very least.
local FORMATS = {
  char = { "snorm8", -127, 127 },
  uchar = { "unorm8", 0, 255 },
  short = { "snorm16", -32767, 32767 },
  ushort = { "unorm16", 0, 65535 },
  float = { "float", -1e38, 1e38 },
}
local PROBE_SAMPLES = 1000
--- Of the way from one voxel to the next. Weights of eight bits, which most GPUs have, stay within it.
local TOLERANCE = 1 / 64

--- A CPU's driver filters in software, far more slowly than the kernel does.
---@param device clengine.Device
---@return boolean
function texture.is_offered(device)
  return device.images and device.type ~= "cpu" and cl.vector_width(device) == 1
end

--- Whether an image is worth trying. It is a second copy, since the preparing kernels read the first.
---@param grid clengine.raycast.Grid
---@return boolean
function texture.suits(grid)
  local device, dims, format = grid.context.device, grid.dims, FORMATS[grid.voxel]
  return texture.is_offered(device)
    and #grid.voxels.parts == 1
    and dims[1] <= device.max_image3d_width
    and dims[2] <= device.max_image3d_height
    and dims[3] <= device.max_image3d_depth
    and 4 * grid.count * cl.sizeof(grid.voxel) <= device.global_memory
    and grid.is_finite
    and grid.min >= format[2]
    and grid.max <= format[3]
end

---@param grid clengine.raycast.Grid
---@param size integer[]
---@return clengine.Image? nil if the device lacks the format, or the room
local function try_image(grid, size)
  local context = grid.context
  local wanted = { size = size, format = FORMATS[grid.voxel][1], channels = 1, access = "read" }
  local made, image = pcall(context.image, context, wanted)
  if cl.is_interruption(image) then error(image, 0) end
  return made and image or nil
end

--- Some devices round a blend to the format's own levels, or to half precision, which would draw terraces.
--- So this blends across a step of a few levels, near the volume's greatest value.
---@param grid clengine.raycast.Grid
---@param program clengine.Program
---@return boolean
local function blends_precisely(grid, program)
  local image <close> = try_image(grid, { 2, 2, 2 })
  if not image then return false end
  local rise = grid.voxel == "float" and math.max(math.abs(grid.max) / 4096, 1e-30)
    or 4 * cl.sizeof(grid.voxel)
  local low = math.max(grid.max - rise, FORMATS[grid.voxel][2])
  local corners <close> = cl.array(grid.voxel, { low, low, low, low, low, low, low, low + rise })
  image:write(corners):close()
  local values <close> = grid.context:buffer("float", PROBE_SAMPLES)
  local kernel <close> = program:kernel "probe_filter"
  kernel:launch(shapes.exact(grid.context.device, { #values }), image, values)
  local found <close> = values:read()
  for sample = 1, #found do
    local share = ((sample - 1) / (#found - 1)) ^ 3
    local is_near = math.abs(found[sample] - low - share * rise) <= TOLERANCE * rise
    if not is_near then return false end
  end
  return true
end

---@param grid clengine.raycast.Grid that an image suits
---@param program clengine.Program one that prepares it
---@return clengine.Image?
function texture.make(grid, program)
  local image = blends_precisely(grid, program) and try_image(grid, grid.dims)
  if not image then return nil end
  grid.voxels:each(function(voxels)
    image:write(voxels):close()
  end)
  return image
end

return texture
