--- The programs that a renderer has built, so that going back to one, or on to another volume, costs no build.
local cl = require "clengine"
local layout = require "clengine.raycast.layout"

---@class clengine.raycast.Programs
---@field private built table<string, clengine.Program>
local Programs = {}
Programs.__index = Programs

---@return clengine.raycast.Programs
function Programs.new()
  return setmetatable({ built = {} }, Programs)
end

---@param grid clengine.raycast.Grid
---@param file string
---@param defines table<string, any>
---@return string
local function key_of(grid, file, defines)
  local words = { file, grid.voxel, tostring(layout.part_slots(grid.voxels.partition)) }
  for name, value in pairs(defines) do
    words[#words + 1] = value and ("%s=%s"):format(name, value) or nil
  end
  table.sort(words)
  return table.concat(words, " ")
end

--- What `get` would return without building.
---@param grid clengine.raycast.Grid
---@param file string
---@param defines table<string, any>
---@return clengine.Program?
function Programs:peek(grid, file, defines)
  return self.built[key_of(grid, file, defines)]
end

--- A file of kernels/raycast/, built for a volume.
---@param grid clengine.raycast.Grid
---@param file string
---@param defines table<string, any> beyond those of every program; VOXEL is the volume's unless it is here
---@return clengine.Program
function Programs:get(grid, file, defines)
  local key = key_of(grid, file, defines)
  if not self.built[key] then
    local all = { VOXEL = defines.VOXEL or grid.voxel, PARTS = layout.part_slots(grid.voxels.partition) }
    all.VOXEL_BYTES = cl.sizeof(all.VOXEL)
    for _, more in ipairs { layout.DEFINES, defines } do
      for name, value in pairs(more) do
        all[name] = value
      end
    end
    self.built[key] =
      grid.context:program_file("clengine/raycast/" .. file, { structs = layout.STRUCTS, defines = all })
  end
  return self.built[key]
end

function Programs:close()
  for _, program in pairs(self.built) do
    program:close()
  end
end

return Programs
