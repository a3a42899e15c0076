--- NumPy's arrays as volumes. The axis that varies fastest in the file is x.
local affine = require "clengine.volume.affine"
local file = require "clengine.volume.file"
local npy = require "clengine.npy"
local series = require "clengine.volume.series"

local numpy = {}

---@param path string
---@param head string the file's first bytes
---@return clengine.VolumeSeries
function numpy.open(path, head)
  local header, sizes = npy.header(path), {}
  local shape = header.shape
  for axis, size in ipairs(shape) do
    sizes[header.order == "F" and axis or #shape + 1 - axis] = size
  end
  local samples = header.order == "C" and series.looks_like_rgb(header.type, shape) and table.remove(sizes, 1)

  local length, after = (head:byte(7) == 1 and "<I2" or "<I4"):unpack(head, 9)
  local layout = {
    path = path,
    dims = series.check_dims(path, sizes),
    element = header.type,
    is_swapped = header.big_endian ~= series.HOST_IS_BIG_ENDIAN,
    affine = affine.diagonal { 1, 1, 1 },
    warnings = {},
    assumed = { orientation = "RAS", spacing = "1 mm" },
  }
  if samples then series.interleave(layout, samples, true) end
  return series.contiguous(layout, after - 1 + length, function()
    return file.open(path, false)
  end)
end

return numpy
