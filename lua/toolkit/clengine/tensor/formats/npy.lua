--- NumPy's .npy files.
local file = require "clengine.tensor.formats.file"
local npy = require "clengine.npy"

local format = {}

---@param path string
---@param options table?
---@param check clengine.TensorCheck?
---@return clengine.TensorData
function format.read(path, options, check)
  file.check_no_options("tensor.load", path, options)
  return npy.read(path, check)
end

---@param path string
---@param data clengine.TensorData
---@param options table?
function format.write(path, data, options)
  file.check_no_options("tensor:save", path, options)
  npy.write(path, data)
end

return format
