--- The volume ray caster. docs/raycast.md is the reference.
local Renderer = require "clengine.raycast.renderer"
local cl = require "clengine"
local errors = require "clengine.errors"
local phantom = require "clengine.raycast.phantom"
local settings = require "clengine.raycast.settings"

local raycast = {}

raycast.new = Renderer.new
raycast.phantom = phantom.generate

--- Checks options without a device, and fills in the defaults.
---@param options clengine.raycast.Options?
---@return clengine.raycast.Options
function raycast.options(options)
  return settings.merge(options)
end

--- Draws one frame. The pixels are a copy, so they last.
---@param context clengine.Context
---@param volume clengine.Volume
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function raycast.render(context, volume, options)
  local renderer <close> = Renderer.new(context, volume, options)
  local picture = renderer:render()
  picture.pixels = picture.pixels:copy()
  return picture
end

--- Writes a picture as a PNG file.
---@param picture clengine.raycast.Picture
---@param path string
function raycast.save(picture, path)
  errors.expect(
    type(picture) == "table" and cl.kind(picture.pixels),
    "raycast.save",
    "a picture first",
    picture
  )
  errors.expect(type(path) == "string", "raycast.save", "a path after the picture", path)
  if picture.pixels.closed then
    errors.raise "raycast.save: the picture is gone; save it before the renderer draws again or closes"
  end
  cl.write_png(path, picture.pixels, picture.width, picture.height)
end

return raycast
