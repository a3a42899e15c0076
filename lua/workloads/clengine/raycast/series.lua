--- Takes a renderer through the volumes of a 4-D file. All get the choices of one, so that brightness and size
--- mean the same in every frame.
local class = require "clengine.class"
local errors = require "clengine.errors"
local framing = require "clengine.raycast.framing"
local limits = require "clengine.raycast.limits"
local volumes = require "clengine.volume"

local series = {}

---@class clengine.raycast.Series: clengine.Closable
---@field count integer of the file's volumes
---@field package renderer clengine.raycast.Renderer
---@field package reader thread
---@field package index integer of the volume that the renderer has
local Series = class.new "series"

--- Leaves the renderer with the volume whose values are greatest on average, since the first may come before any signal.
---@param renderer clengine.raycast.Renderer
---@param path string
---@param reading clengine.LoadOptions?
---@return integer count
local function take_strongest(renderer, path, reading)
  local strongest, total = -math.huge, 0
  volumes.each(path, reading, function(volume, _, count)
    if count > limits.FRAMES then
      errors.raise("%s has %d volumes, and the limit is %d", path, count, limits.FRAMES)
    end
    total = count
    local mean = volumes.describe(renderer.context, volume).mean or -math.huge
    if mean <= strongest then return end
    renderer:replace(volume)
    strongest = mean
  end)
  return total
end

--- Fixes the renderer's options. The subject may move, so the camera frames the volume's box.
---@param renderer clengine.raycast.Renderer
---@param path string
---@param reading clengine.LoadOptions?
---@return clengine.raycast.Series
function series.open(renderer, path, reading)
  errors.expect(type(renderer) == "table" and renderer.replace, "raycast.series", "a renderer", renderer)
  local count = take_strongest(renderer, path, reading)
  local choices = renderer:choices()
  if framing.is_free(renderer.options) then
    choices.look_at, choices.distance = renderer:sphere(), nil
  end
  renderer:set(choices)
  local reader = coroutine.create(function()
    volumes.each(path, reading, coroutine.yield)
  end)
  return setmetatable({ renderer = renderer, reader = reader, index = 0, count = count }, Series)
end

--- Gives the renderer a later volume. The file is read once, so there is no going back.
---@param index integer from 1
function Series:go_to(index)
  class.check(Series, self, "go_to")
  errors.expect(
    math.type(index) == "integer" and index >= math.max(self.index, 1),
    "series:go_to",
    "a later volume's number",
    index
  )
  while self.index < index do
    local is_read, volume = coroutine.resume(self.reader)
    if not is_read then error(volume, 0) end
    if not volume then
      errors.raise("series:go_to: there is no volume %d; the file has %d", index, self.index)
    end
    self.index = self.index + 1
    if self.index == index then self.renderer:replace(volume) end
  end
end

class.closable(Series, function(self)
  coroutine.close(self.reader)
end)

return series
