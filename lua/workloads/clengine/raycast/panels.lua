--- A figure: 3-D views and slices side by side, with what a reader needs to read them.
local figure = require "clengine.figure"
local geometry = require "clengine.geometry"
local lengths = require "clengine.lengths"
local look = require "clengine.raycast.look"
local settings = require "clengine.raycast.settings"
local slices = require "clengine.raycast.slices"
local transfer = require "clengine.raycast.transfer"

local panels = {}

--- One of a figure's panels. A slice has a Placing's fields too.
---@class clengine.raycast.Panel: clengine.raycast.Placing
---@field name string such as "3d", "left" or "z=12.5"
---@field box integer[] x, y, width and height in pixels, from the top left and from 0

---@class clengine.raycast.Figure: clengine.Page
---@field panels clengine.raycast.Panel[]
---@field samples integer of its 3-D views
---@field seconds number
---@field exchange_seconds number?

--- What a panel shows: a view, or a slice.
---@class clengine.raycast.Content
---@field name string
---@field caption string?
---@field from string? the side that a view is from, if not the camera's
---@field point clengine.Vector? of a slice
---@field normal clengine.Vector?
---@field has_scale boolean?
---@field has_crosshair boolean? at the point

local AXES = { x = 1, y = 2, z = 3 }
local NORMALS = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
local TOWARD, AWAY = { "R", "A", "S" }, { "L", "P", "I" }
local MOSAIC_SLICES = 12
--- A direction gets a second letter for a component of at least this.
local SLANTED = 0.45

--- Whether options ask for more than a bare picture.
---@param options clengine.raycast.Options
---@return boolean
function panels.are_wanted(options)
  return (options.panels or options.annotation and (options.title or options.overlays)) and true or false
end

--- Whether a file's format needs a figure, even for a bare picture.
---@param path string
---@return boolean
function panels.is_vector(path)
  local format = figure.format_of(path)
  return format == "svg" or format == "pdf"
end

--- To a power of ten that is no more than a length.
---@param coordinate number
---@param length number
---@return number
local function rounded(coordinate, length)
  local exponent = math.floor(math.log(length, 10))
  return assert(tonumber(("%.0fe%d"):format(coordinate / 10 ^ exponent, exponent))) + 0.0
end

---@param grid clengine.raycast.Grid
---@param axis integer
---@param point clengine.Vector
---@return clengine.raycast.Content
local function slice_across(grid, axis, point)
  local letter, unit = ("xyz"):sub(axis, axis), grid.unit or grid.radius < 1 and "µm" or "mm"
  local shown = rounded(point[axis], grid.finest_spacing / 3) / lengths.unit(unit) + 0.0
  return {
    name = ("%s=%g"):format(letter, point[axis] + 0.0),
    caption = ("%s = %g %s"):format(letter, shown, unit):gsub("%-", "−"),
    point = point,
    normal = NORMALS[axis],
  }
end

--- What each of the options' words stands for.
---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return clengine.raycast.Content[]
local function expand(scene, options)
  local contents, grid = {}, scene.grid
  local function add_slice(axis, coordinate)
    local point = { table.unpack(grid.centre) }
    point[axis] = coordinate
    table.insert(contents, slice_across(grid, axis, point))
  end
  for _, word in ipairs(options.panels or { "3d" }) do
    local name, value = word:match "^([^=]*)=?(.*)"
    if AXES[name] then
      add_slice(AXES[name], tonumber(value))
    elseif name == "ortho" then
      for axis = 1, 3 do
        table.insert(contents, slice_across(grid, axis, options.at or slices.focus(scene, options)))
        contents[#contents].has_crosshair = true
      end
    elseif name == "mosaic" then
      local axis, low, high = AXES[value] or 3, geometry.bounds(slices.subject(scene))
      local fineness = math.max((high[axis] - low[axis]) / (3 * MOSAIC_SLICES), grid.finest_spacing / 3)
      for step = 1, MOSAIC_SLICES do
        local coordinate = low[axis] + (high[axis] - low[axis]) * step / (MOSAIC_SLICES + 1)
        add_slice(axis, math.max(low[axis], math.min(rounded(coordinate, fineness), high[axis])))
      end
    elseif name == "plane" then
      local plane = options.plane --[[@as table]]
      table.insert(
        contents,
        { name = name, caption = "oblique", point = plane, normal = { table.unpack(plane, 4) } }
      )
    else
      local from = name ~= "3d" and name or nil
      table.insert(contents, { name = name, from = from, caption = from and "from the " .. from })
    end
  end
  local last_slice = {}
  for _, content in ipairs(contents) do
    last_slice = content.point and content or last_slice
  end
  last_slice.has_scale = true
  return contents
end

--- Where a direction leads in the patient, such as "L" or "LA".
---@param direction clengine.Vector of unit length
---@param sign 1|-1
---@return string
local function letters_of(direction, sign)
  local main, letters = geometry.main_axis(direction), ""
  for _, axis in ipairs { main, main % 3 + 1, (main + 1) % 3 + 1 } do
    if axis == main or math.abs(direction[axis]) >= SLANTED then
      letters = letters .. (sign * direction[axis] > 0 and TOWARD or AWAY)[axis]
    end
  end
  return letters
end

--- A specimen has no left or right, and without a spacing no scale.
---@param notes clengine.FigureNotes
---@param grid clengine.raycast.Grid
---@param right clengine.Vector
---@return clengine.FigureNotes
local function for_subject(notes, grid, right)
  notes.letters = not grid.unit and { left = letters_of(right, -1), right = letters_of(right, 1) } or nil
  notes.mm_per_pixel, notes.unit =
    grid.unit ~= "px" and notes.mm_per_pixel or nil, grid.unit == "Å" and "Å" or nil
  return notes
end

--- The overlays' bars, and the scan's where its colours stand for values.
---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options
---@param has_slices boolean
---@return table[]
local function colour_bars(scene, options, has_slices)
  local bars, overlays = {}, scene:overlays(options)
  if scene.channel then
    for _, channel in ipairs(scene.channel.is_rgb and {} or scene:channels()) do
      table.insert(bars, {
        knots = channel:ramp(options),
        label = channel.described.name
          or not channel.is_alone and ("channel %d"):format(channel.number)
          or nil,
      })
    end
  elseif has_slices and (options.colour_map or #overlays == 0) and not options.labels then
    local knots = slices.knots(scene.scan, options)
    bars[1] = knots and { knots = transfer.opaque(knots), label = scene.scan:survey().is_ct and "HU" or nil }
  elseif not has_slices and (options.colour_map or look.projects(options)) then
    bars[1] = { knots = transfer.opaque(scene:look(options).knots) }
  end
  for _, overlay in ipairs(overlays) do
    table.insert(bars, { knots = overlay.knots, label = overlay.options.name })
  end
  return bars
end

---@param labels clengine.raycast.Labels?
---@return table[]
local function legend_of(labels)
  local legend = {}
  for _, label in ipairs(labels and labels.described or {}) do
    legend[#legend + 1] = not label.is_hidden
        and { colour = label.colour, label = label.name or tostring(label.number) }
      or nil
  end
  return legend
end

---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options
---@param contents clengine.raycast.Content[]
---@param size integer[]?
---@return clengine.raycast.Figure
local function lay_out(scene, options, contents, size)
  local shapes, tallest, has_captions = {}, 0, false
  for index, content in ipairs(contents) do
    if content.point then
      local section = slices.section(scene.grid, content.point, content.normal)
      shapes[index], tallest =
        { width = section.width, height = section.height }, math.max(tallest, section.height)
    end
    has_captions = has_captions or content.caption ~= nil
  end
  for index in ipairs(contents) do
    local side = tallest > 0 and tallest or 1
    shapes[index] = shapes[index] or { width = side, height = side, fills = true }
  end
  local bars, legend = colour_bars(scene, options, tallest > 0), legend_of(scene:labels(options))
  local page = figure.new {
    panels = shapes,
    size = size,
    panel_size = #contents == 1 and 1024 or #contents > 6 and 400 or 600,
    columns = options.columns,
    title = options.title,
    background = options.background,
    annotation = options.annotation,
    captions = has_captions,
    bars = bars[1] and bars,
    legend = legend[1] and legend,
  }
  return page --[[@as clengine.raycast.Figure]]
end

---@param renderer clengine.raycast.Renderer
---@param page clengine.raycast.Figure
---@param index integer
---@param content clengine.raycast.Content
---@return clengine.raycast.Picture
local function draw_slice(renderer, page, index, content)
  local picture, panel = renderer:slice(content.point, content.normal), page.panels[index]
  panel.origin, panel.right, panel.down = picture.origin, picture.right, picture.down
  local pitch, offset = geometry.length(picture.right), geometry.advance(content.point, picture.origin, -1)
  local notes = {
    caption = content.caption,
    mm_per_pixel = content.has_scale and pitch or nil,
    crosshair = content.has_crosshair
        and { geometry.dot(offset, picture.right) / pitch ^ 2, geometry.dot(offset, picture.down) / pitch ^ 2 }
      or nil,
  }
  page:draw(index, picture, for_subject(notes, renderer.scene.grid, geometry.unit(picture.right)))
  return picture
end

--- The 3-D view, drawn alone or with other ranks.
---@param renderer clengine.raycast.Renderer
---@param ranks clengine.raycast.Ranks?
---@return clengine.raycast.Picture? picture with ranks, only at rank 0
function panels.render(renderer, ranks)
  if ranks then return renderer:render_together(ranks) end
  return renderer:render()
end

--- Only a parallel view has one scale.
---@param renderer clengine.raycast.Renderer
---@param page clengine.raycast.Figure
---@param index integer
---@param content clengine.raycast.Content
---@param ranks clengine.raycast.Ranks?
---@return clengine.raycast.Picture?
local function draw_view(renderer, page, index, content, ranks)
  local picture = panels.render(renderer, ranks)
  if not picture then return nil end
  local options, view = renderer:resolve(), renderer:camera()
  local pitch = 2 * view.distance * math.tan(math.rad(options.fov) / 2) / picture.height
  local notes =
    { caption = content.caption, mm_per_pixel = options.projection == "parallel" and pitch or nil }
  page:draw(index, picture, for_subject(notes, renderer.scene.grid, view.right))
  return picture
end

--- Draws the figure that a renderer's options describe, and leaves those as they were.
---@param renderer clengine.raycast.Renderer
---@param ranks clengine.raycast.Ranks? that all call this, and share the views' tiles
---@return clengine.raycast.Figure? figure only at rank 0
function panels.draw(renderer, ranks)
  local given, options = renderer.options, renderer:resolve()
  local contents, is_root = expand(renderer.scene, options), not ranks or ranks.is_root
  local page = lay_out(
    renderer.scene,
    options,
    contents,
    (not given.panels or settings.given(given, "size")) and given.size or nil
  )
  page.panels, page.samples, page.seconds = {}, 0, 0
  local is_done = false
  local _ <close> = setmetatable({}, {
    __close = function()
      renderer.options = given
      if not (is_done and is_root) then page:close() end
    end,
  })
  for index, content in ipairs(contents) do
    local box = page.boxes[index]
    page.panels[index] = { name = content.name, box = { box.x, box.y, box.width, box.height } }
    renderer.options = settings.merge({ size = { box.width, box.height }, from = content.from }, given)
    local picture
    if not content.point then
      picture = draw_view(renderer, page, index, content, ranks)
    elseif is_root then
      picture = draw_slice(renderer, page, index, content)
    end
    if picture then
      page.samples, page.seconds = page.samples + picture.samples, page.seconds + picture.seconds
      if picture.exchange_seconds then
        page.exchange_seconds = (page.exchange_seconds or 0) + picture.exchange_seconds
      end
    end
  end
  is_done = true
  return is_root and page or nil
end

--- The same as pixels, which are the caller's own.
---@param renderer clengine.raycast.Renderer
---@return clengine.raycast.Picture
function panels.picture(renderer)
  local page <close> = assert(panels.draw(renderer))
  return settings.with(
    page:picture(),
    { samples = page.samples, seconds = page.seconds, panels = page.panels }
  ) --[[@as table]]
end

return panels
