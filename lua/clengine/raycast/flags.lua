--- The raycast command's flags: from words to the library's options.
local cli = require "clengine.cli"
local colours = require "clengine.raycast.colours"
local geometry = require "clengine.geometry"
local import = require "clengine.raycast.import"
local presets = require "clengine.raycast.presets"
local ranks = require "clengine.ranks"
local raycast = require "clengine.raycast"
local settings = require "clengine.raycast.settings"
local volume_flags = require "clengine.volume.flags"
local volumes = require "clengine.volume"

local flags = {}

local MAX_FRAMES, MAX_JPEG_SIDE, MAX_WINDOW_SIDE = 100000, 65500, 16384
--- From where radiologists see a slice across x, y or z.
local SLICE_SIDES = { "left", "front", "bottom" }
--- The options that gather a repeated flag.
flags.REPEATED = { ranges = "--range", label_colours = "--label-colour" }

---@param word string
---@return any range
---@return string? reason
local function range(word)
  local low_and_high = cli.numbers("--range", "LOW,HIGH")(word)
  if low_and_high then return low_and_high end
  return cli.numbers("--range", "LOW,HIGH,R,G,B")(word)
end

---@param word string
---@return any
local function colour(word)
  return cli.numbers("--background", "R,G,B")(word) or word
end

---@return any
function flags.parser()
  local parser = cli.parser(
    "raycast",
    "Renders a volume to PNG or JPEG, or in a window. Places are the patient's, in mm: +x right, +y front, +z up."
  )
  parser:usage "Usage: clengine raycast [VOLUME] [OPTIONS]"
  parser:argument("volume", "A scan, or a DICOM folder. Without one, a built-in head phantom."):args "?"
  local function named(flag, description)
    return parser:option(flag, description):argname "NAME"
  end

  parser:group(
    "Output",
    parser:option("-o --output", "The picture, .png or .jpg (default raycast.png)."):argname "FILE",
    cli.number_option(parser, "--size", "WxH", "In pixels (default 1024x1024)."),
    cli.whole_option(
      parser,
      "--frames",
      { 1, MAX_FRAMES },
      "A full turn in N pictures: out.png becomes out_000.png and so on."
    ),
    named("--background", "R,G,B from 0 to 1, #rrggbb, black (default), grey, white or transparent.")
      :argname("COLOUR")
      :convert(colour),
    cli.number_option(parser, "--supersample", "N", "N x N rays for each pixel, up to 4."),
    parser:flag("--marker", "Draw the patient's axes: R, L, A, P, S and I."),
    cli.whole_option(parser, "--quality", { 1, 100 }, "Of a JPEG file, from 1 to 100 (default 92)."),
    parser:flag("--view", "Open a window to turn the volume in. Press H there for the keys."),
    parser:flag("--info", "Describe the volume, and render nothing.")
  )
  parser:group(
    "Camera",
    named("--from", table.concat(settings.SIDES, ", ") .. ": a side of the patient."):argname "SIDE",
    cli.number_option(
      parser,
      "--azimuth",
      "DEG",
      "0 is from the front, 90 from the patient's right (default 30)."
    ),
    cli.number_option(parser, "--elevation", "DEG", "90 is from above (default 10)."),
    cli.number_option(parser, "--distance", "MM", "From the target (default: the whole volume is in view)."),
    cli.number_option(parser, "--eye", "X,Y,Z", "A place for the camera, instead of those three."),
    cli.number_option(parser, "--look-at", "X,Y,Z", "The target (default: the volume's centre)."),
    cli.number_option(parser, "--up", "X,Y,Z", "What is up in the picture (default 0,0,1)."),
    cli.number_option(parser, "--fov", "DEG", "The vertical field of view (default 30)."),
    named("--projection", "perspective (default) or parallel.")
  )
  parser:group(
    "What is shown",
    named("--mode", "composite (default), maximum (intensity), average (like an X-ray) or isosurface."),
    cli.number_option(
      parser,
      "--iso",
      "VALUE",
      "The isosurface at this value (default: the window's centre)."
    ),
    named("--preset", table.concat(presets.NAMES, ", ") .. " (default: chosen for the scan)."),
    named("--colour-map --colormap", table.concat(colours.MAP_NAMES, ", ") .. " or a file."):target "colour_map",
    parser
      :option(
        "--transfer",
        "A transfer function: 3D Slicer's .vp or .vp.json, ParaView's .json, or lines of value red green blue opacity-per-mm."
      )
      :argname "FILE",
    cli.number_option(
      parser,
      "--window",
      "CENTRE,WIDTH",
      "The values that the preset spans (default: chosen from the histogram)."
    ),
    parser
      :option("--range", "Show only these values, in this colour (0 to 1). Up to twice.")
      :argname("LOW,HIGH[,R,G,B]")
      :convert(range)
      :count("*")
      :target "ranges",
    cli.number_option(parser, "--clip", "X,Y,Z,X,Y,Z", "Keep only the box between two corners."),
    parser:flag("--cut", "Remove the clip box instead.")
  )
  parser:group(
    "Labels",
    parser:option("--labels", "A segmentation to show over the scan, a colour for each label."):argname "FILE",
    cli.whole_option(parser, "--label-index", { 1 }, "Which layer of a 4-D segmentation, from 1."),
    cli.number_option(parser, "--label-opacity", "K", "Of a label's surface, from 0 to 1 (default 0.8)."),
    cli
      .number_option(parser, "--label-colour", "LABEL,R,G,B", "One label's colour, from 0 to 1. Repeat it for others.")
      :count("*")
      :target "label_colours"
  )
  parser:group(
    "Shading",
    parser
      :flag("--no-shading", "Colours as the transfer function gives them.")
      :target("shading")
      :action "store_false",
    cli.number_option(parser, "--ambient", "K", "Default 0.2."),
    cli.number_option(parser, "--diffuse", "K", "Default 0.7."),
    cli.number_option(parser, "--specular", "K", "Default 0.3."),
    cli.number_option(parser, "--exponent", "N", "Of the highlight (default 20)."),
    cli.number_option(parser, "--light", "X,Y,Z", "The light's place (default: at the eye)."),
    cli.number_option(
      parser,
      "--attenuation",
      "C,L,Q",
      "Light falls as 1 / (C + L d + Q d^2), d in mm (default 1,0,0)."
    )
  )
  parser:group(
    "Sampling",
    cli.number_option(
      parser,
      "--step",
      "VOXELS",
      "Between samples, in units of the smallest spacing (default 0.5)."
    ),
    named("--sampling", "trilinear (default) or nearest."),
    cli.number_option(parser, "--tile", "N", "Pixels across one launch (default 512). It changes no pixel."),
    parser:flag("--no-skipping", "Sample empty space too."):target("skipping"):action "store_false",
    cli.number_option(
      parser,
      "--pack-budget",
      "MIB",
      "The most memory for the faster layout, four times the volume (default 512)."
    )
  )
  volume_flags.add(parser)
  return parser
end

---@param path string
---@return clengine.raycast.Knots
local function read_knots(path)
  local knots, warnings = import.read(path)
  cli.warn(path, warnings)
  return knots
end

--- The reader's advice names --index, which is the scan's.
---@param path string
---@param index integer?
---@return clengine.Volume
local function read_labels(path, index)
  local labels = volumes.load(path, { index = index })
  for _, warning in ipairs(labels.warnings) do
    cli.warn(path, { (warning:gsub("%-%-index", "--label-index")) })
  end
  return labels
end

--- The library's checked options. Each has the name of its flag. A bad file is a failure, and not wrong usage.
---@param parsed table
---@return clengine.raycast.Options
function flags.options(parsed)
  local options = { from = parsed.from }
  for _, name in ipairs(settings.NAMES) do
    if not (flags.REPEATED[name] and #parsed[name] == 0) then options[name] = parsed[name] end
  end
  if parsed.eye and (parsed.azimuth or parsed.elevation or parsed.distance) then
    cli.usage_error "--eye places the camera, so leave out --azimuth, --elevation and --distance"
  end
  if parsed.iso and parsed.mode and parsed.mode ~= "isosurface" then
    cli.usage_error("--iso draws an isosurface, so leave out --mode %s", parsed.mode)
  end
  if not parsed.labels and (parsed.label_opacity or parsed.label_index or options.label_colours) then
    cli.usage_error "there are no labels to colour; give a segmentation with --labels"
  end
  options.transfer = parsed.transfer and ranks.from_root(read_knots, parsed.transfer)
  if parsed.colour_map and parsed.colour_map:find "[./]" then
    options.colour_map = ranks.from_root(read_knots, parsed.colour_map)
  end
  options.labels = nil
  options = cli.check_usage(raycast.options, options)
  options.labels = parsed.labels and read_labels(parsed.labels, parsed.label_index)
  return options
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
  local path, frames, quality = parsed.output or "raycast.png", parsed.frames, parsed.quality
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
