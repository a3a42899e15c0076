--- The volume ray caster. docs/raycast.md is the reference.
local Renderer = require "clengine.raycast.renderer"
local cl = require "clengine"
local errors = require "clengine.errors"
local figure = require "clengine.figure"
local layout = require "clengine.raycast.layout"
local panels = require "clengine.raycast.panels"
local phantom = require "clengine.raycast.phantom"
local series = require "clengine.raycast.series"
local settings = require "clengine.raycast.settings"
local sheet = require "clengine.raycast.sheet"

local raycast = {}

raycast.MAX_VOXELS, raycast.MAX_AXIS = layout.MAX_VOXELS, layout.MAX_AXIS

raycast.new = Renderer.new
raycast.phantom = phantom.generate
raycast.series = series.open
raycast.sheet = sheet.draw

--- Checks options without a device, and fills in the defaults.
---@param options clengine.raycast.Options?
---@return clengine.raycast.Options
function raycast.options(options)
  return settings.merge(options)
end

--- Draws one frame, or with panels their figure. The pixels are a copy, so they last.
---@param context clengine.Context
---@param volume clengine.Volume
---@param options clengine.raycast.Options?
---@return clengine.raycast.Picture
function raycast.render(context, volume, options)
  local renderer <close> = Renderer.new(context, volume, options)
  if renderer.options.panels then return panels.picture(renderer) end
  local picture = renderer:render()
  picture.pixels = picture.pixels:copy()
  return picture
end

--- Whether save would write a JPEG file.
---@param path string
---@return boolean
function raycast.is_jpeg(path)
  return figure.format_of(path) == "jpeg"
end

--- Writes a picture as a PNG file, or as JPEG, SVG or PDF if the name says so.
---@param picture clengine.raycast.Picture
---@param path string
---@param options { quality: integer? }? for JPEG, from 1 to 100
function raycast.save(picture, path, options)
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
  local quality = errors.check_options("raycast.save", options, { "quality" }).quality
  if panels.is_vector(path) then
    local shape, size = { width = picture.width, height = picture.height }, { picture.width, picture.height }
    local page <close> =
      figure.new { panels = { shape }, size = size, background = "transparent", annotation = false }
    page:draw(1, picture)
    return page:save(path)
  end
  if not raycast.is_jpeg(path) then
    return cl.write_png(path, picture.pixels, picture.width, picture.height)
  end
  if picture.is_transparent then
    errors.raise("raycast.save: JPEG has no transparency; save %s as PNG", path)
  end
  cl.write_jpeg(path, picture.pixels, picture.width, picture.height, quality)
end

return errors.strict("raycast", raycast)
