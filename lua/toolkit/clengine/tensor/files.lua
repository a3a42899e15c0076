--- Loads and saves tensors, by the ending of the file's name. The formats themselves are in formats/.
local create = require "clengine.tensor.create"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local errors = require "clengine.errors"
local formats = require "clengine.tensor.formats"
local object = require "clengine.tensor.object"
local pictures = require "clengine.tensor.pictures"
local sparse = require "clengine.tensor.sparse"
local types = require "clengine.tensor.types"

local files = {}

---@class clengine.Tensor
local Tensor = object.methods

--- Whether each kind of picture holds a figure's text as text, and so is always a figure.
local IS_VECTOR = { png = false, jpg = false, jpeg = false, svg = true, pdf = true }

---@param context clengine.Context
---@param path string
---@param options table? the format's
---@return clengine.Tensor loaded or a clengine.SparseMatrix, from a file that lists entries
---@return string[]? names of a table's columns
function files.load(context, path, options)
  local device = devices.of("tensor.load", context)
  local data = formats.read(path, options, function(name, shape)
    local element, limit = types.named[name], context.device.max_allocation
    local bytes = dims.of(dims.copy(shape)).count * (device.narrowed[element] or element).bytes
    if bytes > limit then
      errors.raise("%s needs %d bytes, over the device's limit of %d for one buffer", path, bytes, limit)
    end
  end)
  local element = types.named[data.type]
  local function upload(array, type, shape)
    local _ <close> = array
    return create.upload(device, array, type, shape or dims.of { #array })
  end
  if data.values then
    local rows, columns = upload(data.rows, types.named.long), upload(data.columns, types.named.long)
    return sparse.new(rows, columns, upload(data.values, element), data.shape) --[[@as any]]
  end
  if data.order ~= "F" then return upload(data.array, element, dims.of(data.shape)), data.names end
  local reversed = {}
  for axis, length in ipairs(data.shape) do
    reversed[#data.shape + 1 - axis] = length
  end
  return object.contiguous(upload(data.array, element, dims.of(reversed)):transpose()), data.names
end

--- Writes the file whole or not at all. A field that is saved as a picture goes through a colour map, and with a
--- `label` or a `title` it gets a colour bar.
---@param path string
---@param options table? the format's, or for a field those of figure.field
function Tensor:save(path, options)
  local call = "tensor:save"
  object.check(call, self)
  errors.expect(type(path) == "string", call, "a path", path)
  errors.expect(options == nil or type(options) == "table", call, "a table of options", options)
  local is_vector, look = IS_VECTOR[path:lower():match "%.(%w+)$"], {}
  for key, value in pairs(options or {}) do
    look[key] = key ~= "quality" and value or nil
  end
  local saved = self
  if is_vector or is_vector ~= nil and pictures.is_field(self, look) then
    options = { quality = (options or {}).quality }
    if is_vector or look.label or look.title then
      local page <close> = self:figure(look)
      return page:save(path, options)
    end
    local pixels <close> = self:picture(look).pixels
    saved = create.upload(self.device, pixels, types.named.uchar, dims.of { self.dims[1], self.dims[2], 4 })
  end
  -- On a CPU, a mapping is no copy.
  local whole = object.contiguous(saved)
  local array <close> = whole.count > 0
      and whole.storage.buffer:map("read", { first = whole.offset + 1, count = whole.count })
    or whole:read()
  formats.write(path, { array = array, type = whole.type, shape = whole.shape }, options)
end

return files
