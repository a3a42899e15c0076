--- FreeSurfer's MGH, plain or as .mgz. It is big-endian, and the tags after the voxels do not place them.
local affine = require "clengine.volume.affine"
local file = require "clengine.volume.file"
local geometry = require "clengine.geometry"
local series = require "clengine.volume.series"

local mgh = {}

local HEADER_BYTES = 284
local ELEMENTS = { [0] = "uchar", [1] = "int", [3] = "float", [4] = "short", [10] = "ushort" }
--- What nibabel takes if the header's own is not valid: the spacing, each index's direction, and the centre.
local ASSUMED_PLACE = { 1, 1, 1, -1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 0, 0 }

---@param place number[] as ASSUMED_PLACE
---@param dims integer[]
---@return clengine.Affine
local function place_about_centre(place, dims)
  local axes, centre = {}, { dims[1] / 2, dims[2] / 2, dims[3] / 2 }
  for axis = 1, 3 do
    axes[axis] = geometry.scale({ table.unpack(place, 3 * axis + 1, 3 * axis + 3) }, place[axis])
  end
  local matrix = affine.from_axes(axes, nil, "RAS")
  for row = 1, 3 do
    matrix[row][4] = place[12 + row] - geometry.dot(matrix[row], centre)
  end
  return matrix
end

---@param path string
---@return clengine.VolumeSeries
function mgh.open(path)
  local function open()
    return file.open(path, true)
  end
  local source <close> = open()
  local header = source:header(HEADER_BYTES)
  local version, x, y, z, frames, code, _, is_placed, after = (">i4 i4i4i4i4 i4 i4 i2"):unpack(header)
  -- The version's higher bytes may hold an intent code.
  if version & 0xFF ~= 1 then file.refuse(path, "it is not an MGH volume of version 1") end
  if not ELEMENTS[code] then file.refuse(path, "its voxels are of type %d, which is not supported", code) end
  local dims = series.check_dims(path, { x, y, z, frames ~= 1 and frames or nil })
  local place = is_placed == 0 and ASSUMED_PLACE
    or { (">" .. ("f"):rep(#ASSUMED_PLACE)):unpack(header, after) }
  local layout = {
    path = path,
    dims = dims,
    element = ELEMENTS[code],
    is_swapped = not series.HOST_IS_BIG_ENDIAN,
    affine = place_about_centre(place, dims),
    warnings = {},
    assumed = is_placed == 0 and { orientation = "LSP", spacing = "1 mm" } or {},
  }
  return series.contiguous(layout, HEADER_BYTES, open)
end

return mgh
