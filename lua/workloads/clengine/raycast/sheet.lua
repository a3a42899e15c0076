--- Many scans in one picture, each in a captioned cell, for quality control.
local Renderer = require "clengine.raycast.renderer"
local cl = require "clengine"
local errors = require "clengine.errors"
local figure = require "clengine.figure"
local limits = require "clengine.raycast.limits"
local options = require "clengine.options"
local settings = require "clengine.raycast.settings"
local volumes = require "clengine.volume"

local sheet = {}

---@class clengine.raycast.SheetOptions
---@field read (fun(path: string): clengine.Volume|clengine.VolumeStream)? by default volume.stream
---@field ranks table? clengine.ranks, which all call this and take scans in turn
---@field on_cell fun(index: integer, cell: clengine.raycast.Cell)? at rank 0, in order

---@class clengine.raycast.Cell
---@field file string
---@field box integer[]
---@field error string? why the scan could not be drawn
---@field warnings string[]

---@class clengine.raycast.Sheet: clengine.Page
---@field cells clengine.raycast.Cell[]

local MAX_DEPTH = 8
--- Pixels across a cell's panel: as many as there is room for, within these.
local LEAST_PANEL, MOST_PANEL, WANTED_PIXELS = 128, 320, 4e6
--- The panels that each word makes, across and down. Their captions and bars take a little more height.
local SHAPES, HEIGHT = { ortho = { 3, 1 }, mosaic = { 4, 3 } }, 1.15

local OWN = options.declare {
  { "read", options.of_type "function", default = volumes.stream },
  { "ranks", options.of_type "table" },
  { "on_cell", options.of_type "function" },
}

--- The ends of the paths, as short as still tells them apart. DICOM writes a person's name with a ^, and folders
--- are often named so: such a path gives way to its place in the list.
---@param paths string[]
---@return string[]
local function captions_of(paths)
  local captions = {}
  for depth = 1, MAX_DEPTH do
    local owners, are_apart = {}, true
    for index, path in ipairs(paths) do
      local parts = {}
      for part in path:gmatch "[^/]+" do
        parts[#parts + 1] = part
      end
      local caption = table.concat(parts, "/", math.max(#parts - depth + 1, 1))
      owners[caption] = owners[caption] or path
      captions[index] = caption:find("^", 1, true) and ("scan %d"):format(index) or caption
      are_apart = are_apart and owners[caption] == path
    end
    if are_apart then break end
  end
  return captions
end

---@param count integer
---@param given clengine.raycast.Options
---@return clengine.raycast.Sheet
local function lay_out(count, given)
  local across, down, cells = 0, 1, {}
  for _, word in
    ipairs(given.panels --[[@as table]])
  do
    local shape = SHAPES[word:match "^[^=]*"] or { 1, 1 }
    across, down = across + shape[1], math.max(down, shape[2])
  end
  for index = 1, count do
    cells[index] = { width = across, height = down * HEIGHT }
  end
  local side =
    math.max(LEAST_PANEL, math.min(math.sqrt(WANTED_PIXELS / (count * across * down * HEIGHT)), MOST_PANEL))
  local page = figure.new {
    panels = cells,
    size = settings.given(given, "size") or nil,
    panel_size = math.floor(side * math.max(across, down)),
    columns = given.columns,
    title = given.title,
    background = given.background,
    annotation = given.annotation,
  }
  return page --[[@as clengine.raycast.Sheet]]
end

---@param count integer
---@param work fun(index: integer): table
---@param collect fun(index: integer, result: table)
local function do_alone(count, work, collect)
  for index = 1, count do
    collect(index, work(index))
  end
end

--- A scan that fails gets a marked cell, and the rest go on. One renderer serves all, so one scan is in memory at a time.
---@param context clengine.Context
---@param paths string[]
---@param drawing clengine.raycast.Options? for each cell, by default with three slices; size, columns and title are the sheet's
---@param own clengine.raycast.SheetOptions?
---@return clengine.raycast.Sheet? sheet with ranks, only at rank 0
function sheet.draw(context, paths, drawing, own)
  local call, listed = "raycast.sheet", options.list(options.of_type "string", 1, limits.SCANS)
  errors.expect(cl.kind(context) == "context", call, "a context", context)
  errors.expect(listed.accept(paths), call, ("a list of 1 to %d files"):format(limits.SCANS), paths)
  own, drawing = OWN:check(call, own), settings.merge(drawing)
  drawing = settings.merge({ panels = drawing.panels or { "ortho" } }, drawing)
  local page, captions, renderer = lay_out(#paths, drawing), captions_of(paths), nil
  local _ <close> = setmetatable({}, {
    __close = function()
      if renderer then renderer:close() end
    end,
  })

  local function draw_cell(index)
    local volume, box = own.read(paths[index]), page.boxes[index]
    errors.expect(type(volume) == "table", call .. ": read", "a volume", volume)
    if renderer then renderer:replace(volume) end
    renderer = renderer or Renderer.new(context, volume, drawing)
    volumes.close(volume)
    local cell <close> =
      assert(renderer:figure { size = { box.width, box.height }, title = false, columns = false })
    local warnings = { table.unpack(volume.warnings) }
    return {
      picture = cell:picture(),
      warnings = table.move(renderer.warnings, 1, #renderer.warnings, #warnings + 1, warnings),
    }
  end
  local function try_cell(index)
    local is_drawn, result = pcall(draw_cell, index)
    if is_drawn then return result end
    if cl.is_interruption(result) then error(result, 0) end
    local parts = errors.parts(result)
    return { error = parts and parts.text or tostring(result), warnings = {} }
  end

  page.cells = {}
  local share = own.ranks and own.ranks.share or do_alone
  share(#paths, try_cell, function(index, result)
    local _ <close> = result.picture and result.picture.pixels
    page:draw(index, result.picture, { caption = captions[index] })
    local box = page.boxes[index]
    page.cells[index] = {
      file = paths[index],
      box = { box.x, box.y, box.width, box.height },
      error = result.error,
      warnings = result.warnings,
    }
    if own.on_cell then own.on_cell(index, page.cells[index]) end
  end)
  if not own.ranks or own.ranks.is_root then return page end
  page:close()
end

return sheet
