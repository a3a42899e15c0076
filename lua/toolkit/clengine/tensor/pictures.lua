--- A tensor as a picture: bytes as they are, and any other field through a colour map.
local cl = require "clengine"
local errors = require "clengine.errors"
local object = require "clengine.tensor.object"

local pictures = {}

---@class clengine.Tensor
local Tensor = object.methods

local CHANNELS = { { 1, 1, 1 }, { 1, 1, 1, 2 }, { 1, 2, 3 }, { 1, 2, 3, 4 } }

--- Whether a tensor is a field of numbers, and not pixels already.
---@param self clengine.Tensor
---@param options table
---@return boolean
function pictures.is_field(self, options)
  local has_look = options.map or options.range or options.label or options.title
  return #self.dims == 2 and (self.element.element ~= "uchar" or has_look ~= nil)
end

--- Calls `figure.field` or `figure.colour`.
---@param call string
---@param name "field"|"colour"
---@param self clengine.Tensor
---@param options table
---@return any
local function draw(call, name, self, options)
  local shape = self.dims
  if #shape ~= 2 or shape.count == 0 or self.element.kind == "complex" then
    errors.raise("%s: a field has real numbers in rows and columns, got %s %s", call, self.type, shape.text)
  end
  local sized = { size = { shape[2], shape[1] } }
  for key, value in pairs(options) do
    sized[key] = value
  end
  local values <close> = self:read()
  return require("clengine.figure")[name](values, sized)
end

--- A page that shows a field with its colour bar.
---@param options table? as for figure.field
---@return clengine.Page
function Tensor:figure(options)
  object.check("tensor:figure", self)
  errors.expect(options == nil or type(options) == "table", "tensor:figure", "a table of options", options)
  return draw("tensor:figure", "field", self, options or {})
end

--- RGBA pixels, one for each element of a field, or of a uchar { height, width, channels }.
---@param options { map: string?, range: number[]? }?
---@return { pixels: clengine.Array, width: integer, height: integer }
function Tensor:picture(options)
  local call = "tensor:picture"
  object.check(call, self)
  options = errors.check_options(call, options, { "map", "range" })
  if pictures.is_field(self, options) then return draw(call, "colour", self, options) end
  local shape = self.dims
  local channels = (#shape == 2 or #shape == 3) and CHANNELS[shape[3] or 1]
  if not channels or self.element.element ~= "uchar" then
    local wanted = 'a field { rows, columns }, or { rows, columns, 1 to 4 } from 0 to 255 after cast "uchar"'
    errors.raise("%s: expected %s, got %s %s", call, wanted, self.type, shape.text)
  end
  local bytes = (self.type == "bool" and self:cast "uchar" * 255 or self):reshape {
    shape[1],
    shape[2],
    shape[3] or 1,
  }
  local chosen = (shape[3] or 1) < 3 and bytes:take(channels --[[@as any]], 3) or bytes
  local rgba <close> = chosen:pad({ 0, 0, { 0, 4 - #channels } }, { value = 255 }):read()
  return { pixels = cl.array("uchar4", rgba:view "uchar4"), width = shape[2], height = shape[1] }
end
object.metatable.__picture = Tensor.picture

return pictures
