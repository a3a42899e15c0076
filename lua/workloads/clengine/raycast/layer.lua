--- One volume that is drawn, the scan or an overlay: what is known about its values, and the tables that colour them.
local Cache = require "clengine.raycast.cache"
local Grid = require "clengine.raycast.grid"
local Magnitudes = require "clengine.raycast.magnitudes"
local Survey = require "clengine.raycast.survey"
local cl = require "clengine"
local layout = require "clengine.raycast.layout"
local outliers = require "clengine.raycast.outliers"
local palette = require "clengine.raycast.palette"
local shapes = require "clengine.shapes"
local subject = require "clengine.raycast.subject"
local texture = require "clengine.raycast.texture"

---@class clengine.raycast.Layer
---@field grid clengine.raycast.Grid
---@field programs clengine.raycast.Programs
---@field cache clengine.raycast.Cache
local Layer = {}
Layer.__index = Layer

--- A transfer function on the device.
---@class clengine.raycast.Painting
---@field palette clengine.Buffer one Palette struct
---@field colours clengine.Buffer
---@field bands number[] the palette's

---@param context clengine.Context
---@param programs clengine.raycast.Programs
---@param volume clengine.Volume|clengine.VolumeStream
---@return clengine.raycast.Layer
function Layer.new(context, programs, volume)
  return setmetatable(
    { grid = Grid.upload(context, volume), programs = programs, cache = Cache.new() },
    Layer
  )
end

--- Those of the program that prepares a volume. It draws plain pictures too, unless that may be done from an
--- image, which only the volume's measures can decide.
---@param device clengine.Device
---@return table
function Layer.preparing_defines(device)
  local may_filter = texture.is_offered(device)
  return { PREPARES = true, DRAWS = not may_filter, FILTERED = may_filter }
end

--- That program, once the range of the values is known.
---@return clengine.Program
function Layer:preparer()
  return self.cache:get("preparer", {}, function()
    local grid = self.grid
    local program = self.programs:get(grid, "raycast.cl", Layer.preparing_defines(grid.context.device))
    grid:find_range(program)
    if outliers.blank(grid, self.programs) then grid:find_range(program) end
    return { program }
  end)[1]
end

--- The program with the kernels for slices and overlays.
---@param width integer?
---@return clengine.Program
function Layer:blender(width)
  local lanes = shapes.width(self.grid.context.device, width)
  return self.programs:get(self.grid, "layers.cl", { GENERAL = true, WIDTH = lanes })
end

---@param self clengine.raycast.Layer
---@return fun(low: number, high: number): integer[]
local function histogram_of(self)
  local program = self:preparer()
  return function(low, high)
    return self.grid:histogram(program, low, high)
  end
end

---@return clengine.raycast.Survey
function Layer:survey()
  return self.cache:get("survey", {}, function()
    local histogram = histogram_of(self)
    local min, max = self.grid:range()
    return Survey.take(min, max, histogram, self.grid.modality)
  end)
end

---@return clengine.raycast.Magnitudes
function Layer:magnitudes()
  return self.cache:get("magnitudes", {}, function()
    local histogram = histogram_of(self)
    local min, max = self.grid:range()
    return Magnitudes.take(min, max, histogram)
  end)
end

---@return clengine.raycast.Subject
function Layer:subject()
  return self.cache:get("subject", {}, function()
    return subject.recognise(self)
  end)
end

---@param painting clengine.raycast.Painting
local function close_painting(painting)
  painting.palette:close()
  painting.colours:close()
end

--- It lasts until another is made for the same purpose.
---@param purpose string
---@param knots clengine.raycast.Knots
---@param step number in the length that the opacities are for
---@return clengine.raycast.Painting
function Layer:paint(purpose, knots, step)
  local program, context = self:preparer(), self.grid.context
  return self.cache:get("painting " .. purpose, { knots, step }, function()
    local fields, structs = palette.describe(knots, self.grid, step)
    local painting = {
      palette = context:buffer(layout.Palette, { fields }),
      colours = context:buffer("float4", fields.last_entry + 2),
      bands = fields.bands,
      close = close_painting,
    }
    local listed <close> = context:buffer(layout.Knot, structs)
    local kernel <close> = program:kernel "tabulate"
    local entries = shapes.exact(context.device, { fields.last_entry + 1 })
    kernel:launch(entries, painting.palette, listed, painting.colours)
    return painting
  end)
end

--- A buffer that holds one struct until the next is staged. The write does not wait.
---@param struct clengine.Struct
---@param fields table
---@return clengine.Buffer
function Layer:stage(struct, fields)
  local staged = self.cache:get("staged " .. struct.name, {}, function()
    return cl.array(struct, 1)
  end)
  local buffer = self.cache:get(struct.name, {}, function()
    return self.grid.context:buffer(struct, 1)
  end)
  staged[1] = fields
  buffer:write(staged, { wait = false }):close()
  return buffer
end

--- Brings the grid's map of empty space up to date.
---@param painting clengine.raycast.Painting? nil for a map with no empty space
function Layer:map_for(painting)
  self.cache:get("map", painting and painting.bands or {}, function()
    if painting then return self.grid:map_empty_space(self:preparer(), painting.palette) end
    self.grid.map:fill(0):close()
  end)
end

function Layer:close()
  self.cache:close()
  self.grid:close()
end

return Layer
