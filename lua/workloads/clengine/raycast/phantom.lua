--- A head to render when there is no scan at hand.
local cl = require "clengine"
local volumes = require "clengine.volume"

local phantom = {}

local DIMS, SPACING = { 160, 200, 200 }, 1.2

--- Values are like a CT scan's: air at -1000, soft tissue near 50 and bone near 1000.
---@param context clengine.Context
---@return clengine.Volume
function phantom.generate(context)
  local program <close> =
    context:program_file("clengine/raycast/phantom.cl", { defines = { SPACING = SPACING .. "f" } })
  local kernel <close> = program:kernel "phantom"
  local voxels <close> = context:buffer("short", DIMS[1] * DIMS[2] * DIMS[3])
  kernel:launch({ DIMS[1] // cl.vector_width(context.device), DIMS[2], DIMS[3] }, voxels)
  return volumes.new { voxels = voxels:read(), dims = DIMS, spacing = { SPACING, SPACING, SPACING } }
end

return phantom
