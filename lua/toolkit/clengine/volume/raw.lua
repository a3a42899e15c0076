--- Bare voxels, laid out as the user says.
local affine = require "clengine.volume.affine"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"

local raw = {}

---@param path string
---@param given clengine.RawLayout
---@return clengine.VolumeSeries
function raw.open(path, given)
  local layout = {
    path = path,
    dims = series.check_dims(path, given.dims),
    element = grid.ELEMENTS[given.type],
    is_swapped = (given.endian == "big") ~= series.HOST_IS_BIG_ENDIAN,
    affine = affine.diagonal(given.spacing),
    warnings = {},
    assumed = { orientation = "RAS" },
  }
  local function open()
    return file.open(path, path:lower():find "%.gz$" ~= nil)
  end
  local data <close> = open()
  local needed = given.offset + series.bytes(layout)
  local sizes = ("%s voxels of %s from offset %d need %.15g bytes, and the file has %d"):format(
    table.concat(given.dims, "x"),
    given.type,
    given.offset,
    needed,
    data.size
  )
  if not data.is_gzip and data.size < needed then file.refuse(path, "%s", sizes) end
  if not data.is_gzip and data.size > needed then
    table.insert(layout.warnings, sizes .. "; check the dimensions, the type and the offset")
  end
  return series.contiguous(layout, given.offset, open)
end

return raw
