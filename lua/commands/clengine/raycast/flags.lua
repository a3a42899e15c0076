--- The raycast command's flags: from words to the library's options.
local cli = require "clengine.cli"
local declared = require "clengine.raycast.options"
local geometry = require "clengine.geometry"
local import = require "clengine.raycast.import"
local options = require "clengine.options"
local ranks = require "clengine.ranks"
local raycast = require "clengine.raycast"
local settings = require "clengine.raycast.settings"
local shell = require "clengine.shell"
local volume_flags = require "clengine.volume.flags"
local volumes = require "clengine.volume"

local flags = {}

local MAX_JPEG_SIDE, MAX_WINDOW_SIDE = 65500, 16384
--- From where radiologists see a slice across x, y or z.
local SLICE_SIDES = { "left", "front", "bottom" }

-- stylua: ignore
local OUTPUT = options.declare {
  "Output",
  { "output", options.of_type "string", default = "raycast.png", aliases = { "o" }, form = "FILE",
    help = "The picture, .png or .jpg." },
  { "frames", options.integer(1, 100000), help = "A full turn in N pictures: out.png becomes out_000.png and so on." },
  { "quality", options.integer(1, 100), default = 92, help = "Of a JPEG file, from 1 to 100." },
  { "view", options.boolean, help = "Open a window to turn the volume in. Press H there for the keys." },
  { "info", options.boolean, help = "Describe the volume, and render nothing." },
}
local LAYER = options.declare {
  "Labels",
  { "label_index", options.integer(1), help = "Which layer of a 4-D segmentation, from 1." },
}

---@return any
function flags.parser()
  local parser = cli.parser(
    "raycast",
    "Renders a volume to PNG or JPEG, or in a window. Places are the patient's, in mm: +x right, +y front, +z up."
  )
  parser:usage "Usage: clengine raycast [VOLUME] [OPTIONS]"
  parser:argument("volume", "A scan, or a DICOM folder. Without one, a built-in head phantom."):args "?"
  cli.add_options(parser, OUTPUT, declared, LAYER)
  volume_flags.add(parser)
  return parser
end

--- A line for a shell that gives some flags and options again. Those at their defaults are left out.
---@param values table by name, with files as their names
---@param reading clengine.LoadOptions
---@param is_slice boolean? a slice has other defaults, so its camera and mode are always spelt out
---@return string
function flags.command_line(values, reading, is_slice)
  local line = "clengine raycast"
  for _, words in ipairs {
    values.volume and shell.word((values.volume:gsub("^%-", "./-"))) or "",
    values.device and shell.word("--device=" .. values.device) or "",
    volume_flags.command_line(reading),
    cli.command_line(
      declared,
      values,
      { azimuth = is_slice, mode = is_slice, step = settings.given_step(values) ~= false }
    ),
    cli.command_line(LAYER, values),
    cli.command_line(OUTPUT, values),
  } do
    line = words == "" and line or line .. " " .. words
  end
  return line
end

---@param path string
---@return clengine.raycast.Knots
local function read_knots(path)
  local knots, warnings = import.read(path)
  cli.warn(path, warnings)
  return knots
end

--- The reader's advice is about this file's index, and not the scan's.
---@param path string
---@param index integer?
---@return clengine.Volume
local function read_labels(path, index)
  local spellings = options.spellings
  options.spellings = { index = spellings.label_index }
  local labels = volumes.load(path, { index = index })
  options.spellings = spellings
  cli.warn(path, labels.warnings)
  return labels
end

--- The library's checked options. A bad file is a failure, and not wrong usage.
---@param parsed table
---@return clengine.raycast.Options
function flags.options(parsed)
  local given = cli.given(declared, parsed)
  if given.eye and (given.azimuth or given.elevation or given.distance) then
    cli.usage_error "--eye places the camera, so leave out --azimuth, --elevation and --distance"
  end
  if given.iso and given.mode and given.mode ~= "isosurface" then
    cli.usage_error("--iso draws an isosurface, so leave out --mode %s", given.mode)
  end
  if not given.labels and (given.label_opacity or parsed.label_index or given.label_colours) then
    cli.usage_error "there are no labels to colour; give a segmentation with --labels"
  end
  given.transfer, given.labels = parsed.transfer and ranks.from_root(read_knots, parsed.transfer), nil
  if parsed.colour_map and parsed.colour_map:find "[./]" then
    given.colour_map = ranks.from_root(read_knots, parsed.colour_map)
  end
  local checked = cli.check_usage(raycast.options, given)
  checked.labels = parsed.labels and read_labels(parsed.labels, cli.options(LAYER, parsed).label_index)
  return checked
end

--- A single slice has no surface, and the usual camera sees little but its edge.
---@param parsed table
---@param volume clengine.Volume
---@return clengine.raycast.Options? changes nil unless the volume is one slice
function flags.for_slice(parsed, volume)
  local axes, spanning = geometry.transpose(volume.affine), {}
  for axis, size in ipairs(volume.dims) do
    if size > 1 then table.insert(spanning, axes[axis]) end
  end
  if #spanning ~= 2 then return nil end
  local normal, nearest = geometry.cross(spanning[1], spanning[2]), 1
  for axis = 2, 3 do
    if math.abs(normal[axis]) > math.abs(normal[nearest]) then nearest = axis end
  end
  local has_camera = parsed.from or parsed.azimuth or parsed.elevation or parsed.eye
  local has_look = parsed.mode or parsed.iso or parsed.preset or parsed.transfer or parsed.ranges[1]
  return { from = not has_camera and SLICE_SIDES[nearest] or nil, mode = not has_look and "maximum" or nil }
end

--- A path with a number before its extension.
---@param path string
---@param number integer
---@param digits integer? at least 3
---@return string
function flags.numbered(path, number, digits)
  local stem, extension = cli.split_path(path)
  return ("%s_%0" .. math.max(3, digits or 3) .. "d%s"):format(stem, number, extension)
end

--- The files to write, once the first is known to be writable.
---@param parsed table
---@return string[]
function flags.paths(parsed)
  local path, frames, quality = cli.options(OUTPUT, parsed).output, parsed.frames, parsed.quality
  if parsed.view and parsed.size and math.max(table.unpack(parsed.size)) > MAX_WINDOW_SIDE then
    cli.usage_error("--size: a window has at most %d pixels a side", MAX_WINDOW_SIDE)
  end
  if frames and parsed.view then
    cli.usage_error "--view saves one picture at a time, so leave out --frames"
  end
  local extension, is_jpeg = select(2, cli.split_path(path)), raycast.is_jpeg(path)
  if extension ~= "" and extension:lower() ~= ".png" and not is_jpeg then
    cli.usage_error("-o: pictures are PNG or JPEG, and %s is named as neither", path)
  end
  if is_jpeg and parsed.background == "transparent" then
    cli.usage_error "JPEG has no transparency; write a .png file, or give --background a colour"
  end
  if is_jpeg and parsed.size and math.max(table.unpack(parsed.size)) > MAX_JPEG_SIDE then
    cli.usage_error("--size: JPEG has at most %d pixels a side; write a .png file", MAX_JPEG_SIDE)
  end
  if quality and not is_jpeg then cli.usage_error("--quality is for JPEG, and %s is not named so", path) end

  local paths = { path }
  for index = 1, frames or 0 do
    paths[index] = flags.numbered(path, index - 1, #tostring(frames - 1))
  end
  if not parsed.view then cli.check_outputs { paths[1] } end
  return paths
end

return flags
