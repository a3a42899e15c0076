--- raycast --view: the viewer, saving each picture beside a script that draws it again.
local cl = require "clengine"
local cli = require "clengine.cli"
local flags = require "clengine.raycast.flags"
local output = require "clengine.raycast.output"
local raycast = require "clengine.raycast"
local settings = require "clengine.raycast.settings"
local text = require "clengine.text"
local viewer = require "clengine.raycast.viewer"
local volumes = require "clengine.volume"

local command = {}

local WINDOW_SIZE = { 768, 768 }

---@param path string
---@return boolean
local function exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

--- The first numbered path that is free, for the picture and for what is saved beside it.
---@param first string
---@return string
local function free_path(first)
  for number = 1, math.maxinteger do
    local path = output.numbered(first, number)
    if not (exists(path) or exists(path .. ".sh") or exists(path .. ".txt")) then return path end
  end
  return first
end

--- The user may have changed a transfer function, so its knots are saved too.
---@param knots clengine.raycast.Knots
---@param path string
---@return string path
local function write_knots(knots, path)
  local lines = { "# value red green blue opacity" }
  for position, knot in ipairs(knots) do
    local cells = {}
    for column, number in ipairs(knot) do
      cells[column] = text.spell(number)
    end
    lines[position + 1] = table.concat(cells, " ")
  end
  cl.write_file(path, table.concat(lines, "\n") .. "\n")
  return path
end

--- The flags that draw the renderer's picture into `path`.
---@param parsed table
---@param options clengine.raycast.Options with every choice spelt out
---@param path string
---@return table
local function flags_for(parsed, options, path)
  local given = settings.with(
    options,
    { volume = parsed.volume, device = parsed.device, quality = parsed.quality, output = path }
  )
  given.labels, given.label_index, given.label_table = parsed.labels, parsed.label_index, parsed.label_table
  given.iso = options.mode == "isosurface" and options.iso or nil
  if type(options.colour_map) == "table" then given.colour_map = parsed.colour_map end
  given.transfer = options.transfer and write_knots(options.transfer --[[@as table]], path .. ".txt")
  for position, overlay in ipairs(given.overlays or {}) do
    overlay.volume = parsed.overlays[position].volume
  end
  -- The window's 3-D view alone is a bare picture.
  if not options.panels and (options.overlays or options.title) then given.annotation = false end
  return given
end

---@param parsed table the command's flags
---@param reading clengine.LoadOptions
---@param renderer clengine.raycast.Renderer
---@param first string the path that saved pictures are numbered after
function command.run(parsed, reading, renderer, first)
  local report =
    { files = {}, commands = {}, moving_ms = {}, moving_share = {}, device = renderer.context.device.name }
  local function save(picture)
    local path = free_path(first)
    raycast.save(picture, path, { quality = parsed.quality })
    local line = flags.command_line(flags_for(parsed, renderer:choices(), path), reading)
    cl.write_file(path .. ".sh", line .. "\n")
    table.insert(report.files, path)
    table.insert(report.commands, line)
    if not parsed.json then cli.print("Wrote %s. To draw it again:\n  %s", path, line) end
    return "Wrote " .. path
  end

  local series = parsed.volume
    and { count = volumes.count(parsed.volume, reading), index = reading.index or 1 }
  local function read(index)
    local volume = volumes.load(parsed.volume, settings.with(reading, { index = index }))
    reading.index = index
    return volume
  end
  series = series and series.count > 1 and settings.with(series, { read = read }) or nil

  renderer:set { size = parsed.size or WINDOW_SIZE }
  for _, frame in ipairs(viewer.run(renderer, { title = "clengine", save = save, series = series })) do
    if frame.is_coarse then
      table.insert(report.moving_ms, frame.seconds * 1000)
      table.insert(report.moving_share, frame.share)
    end
  end
  if parsed.json then cli.print_json(report) end
end

return command
