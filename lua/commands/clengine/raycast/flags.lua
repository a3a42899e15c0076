--- The raycast command's flags: from words to the library's options.
local cl = require "clengine"
local cli = require "clengine.cli"
local declared = require "clengine.raycast.options"
local figure = require "clengine.figure"
local geometry = require "clengine.geometry"
local import = require "clengine.raycast.import"
local label_table = require "clengine.volume.label_table"
local limits = require "clengine.raycast.limits"
local movie = require "clengine.movie"
local options = require "clengine.options"
local output = require "clengine.raycast.output"
local ranks = require "clengine.ranks"
local raycast = require "clengine.raycast"
local settings = require "clengine.raycast.settings"
local shell = require "clengine.shell"
local volume_flags = require "clengine.volume.flags"
local volumes = require "clengine.volume"

local flags = {}

local MAX_WINDOW_SIDE = 16384
--- Options that we may choose otherwise than their defaults, so a saved command spells them out.
local ALWAYS = {}
for name in ("size background azimuth elevation projection mode step opacity"):gmatch "%a+" do
  ALWAYS[name] = true
end
--- From where radiologists see a slice across x, y or z.
local SLICE_SIDES = { "left", "front", "bottom" }

-- stylua: ignore
local OUTPUT = options.declare {
  "Output",
  { "output", options.of_type "string", default = "raycast.png", aliases = { "o" }, form = "FILE",
    help = ".png, .jpg, .svg or .pdf; for several frames also .mp4 or .gif; - is PNG on standard output." },
  { "frames", options.integer(1, limits.FRAMES), help = "A full turn in N pictures: out.png becomes out_000.png and so on." },
  { "time", options.boolean, help = "A frame for each volume of a 4-D file." },
  { "rate", options.number(0.01, 1000), help = "A movie's frames a second. By default 24, or 8 with --time." },
  { "sheet", options.boolean, help = "Several scans in one picture, by default as three slices each." },
  { "quality", options.integer(1, 100), default = 92, help = "A JPEG file's quality, from 1 to 100." },
  { "view", options.boolean, help = "Open a window to turn the volume in. Press H there for the keys." },
  { "info", options.boolean, help = "Describe the volume, and render nothing." },
}
local OVERLAY = declared.by_name.overlays[2].fields --[[@as clengine.Declaration]]
local LAYER = options.declare {
  "Labels",
  { "label_index", options.integer(1), help = "Which layer of a 4-D segmentation, from 1." },
}

local HELP = {
  examples = {
    {
      "clengine raycast -o head.png",
      "The built-in head. For your own scan, add its file or folder to any of these.",
    },
    {
      "clengine raycast --preset translucent --window 400,1600 --from left",
      "Another look, from another side.",
    },
    { "clengine raycast --panels 3d,ortho --title Phantom -o figure.pdf", "A figure with three slices." },
    { "clengine raycast --frames 60 --size 512x512 -o turn.mp4", "A full turn as a movie." },
    { "clengine raycast --view", "A window to turn it in." },
  },
  common = {
    "--output",
    "--size",
    "--from",
    "--preset",
    "--window",
    "--mode",
    "--clip",
    "--overlay",
    "--labels",
    "--panels",
    "--frames",
    "--view",
    "--info",
  },
}

--- Each --overlay starts an entry of the parsed `overlays`, and the flags after it fill that in.
---@param parser any
local function add_overlay_flags(parser)
  local first = parser:option(
    "--overlay",
    "A further volume, on any grid. Up to four, each followed by its --overlay- flags."
  )
  first:argname("FILE"):target("overlays"):count("*"):action(function(parsed, _, path)
    table.insert(parsed.overlays, { volume = path })
  end)
  local elements, ordered = cli.add_options(parser, OVERLAY), { first }
  for _, name in ipairs(OVERLAY.names) do
    local element = elements["overlay_" .. name]
    ordered[#ordered + 1] = element
      and element:count("*"):action(function(parsed, _, value)
        local last = parsed.overlays[#parsed.overlays]
        parsed.stray_overlay_flag = parsed.stray_overlay_flag or not last and name
        if last then last[name] = value end
      end)
  end
  parser:group("Overlays", table.unpack(ordered))
end

---@return any
function flags.parser()
  local parser = cli.parser(
    "raycast",
    "Draws a volume as a picture, a figure or a movie, or in a window. Places are in mm: +x right, +y front, +z up.",
    HELP
  )
  parser:usage "Usage: clengine raycast [VOLUME] [OPTIONS]"
  parser:argument("volume", "A scan, or a DICOM folder. Without one, a built-in head phantom."):args "?"
  parser:argument("others", "More scans, for --sheet."):args("*"):hidden(true)
  cli.add_options(parser, OUTPUT, declared, LAYER).pack_budget:hidden(true)
  add_overlay_flags(parser)
  volume_flags.add(parser)
  return parser
end

--- A line for a shell that gives some flags and options again. Defaults that are fixed are left out.
---@param values table by name, with files as their names
---@param reading clengine.LoadOptions
---@return string
function flags.command_line(values, reading)
  local line, overlays = "clengine raycast", {}
  for _, overlay in ipairs(values.overlays or {}) do
    table.insert(
      overlays,
      shell.word("--overlay=" .. overlay.volume) .. " " .. cli.command_line(OVERLAY, overlay, ALWAYS)
    )
  end
  local always = settings.with(ALWAYS, { label_opacity = values.preset == "atlas" })
  for _, words in ipairs {
    values.volume and shell.word((values.volume:gsub("^%-", "./-"))) or "",
    values.device and shell.word("--device=" .. values.device) or "",
    volume_flags.command_line(reading),
    cli.command_line(declared, values, always),
    table.concat(overlays, " "),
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

--- Makes the reader refuse what the ray caster could not hold.
---@param parsed table
---@param reading clengine.LoadOptions
function flags.set_limits(parsed, reading)
  reading.max_voxels, reading.max_axis = raycast.MAX_VOXELS, raycast.MAX_AXIS
  function reading.max_bytes(is_streamed)
    local device = cl.select_devices(parsed.device)[1]
    -- An eighth is left for the picture and the map. Shared memory holds a whole volume twice.
    return device.global_memory // 8 * 7 // (device.unified_memory and not is_streamed and 2 or 1)
  end
end

--- An overlay or a segmentation. The reader's advice must not name the scan's flags.
---@param path string
---@param reading clengine.LoadOptions
---@param index_flag string
---@return clengine.Volume
local function read_other(path, reading, index_flag)
  local spellings = options.spellings
  options.spellings = { index = index_flag, downsample = "a copy that is downsampled by" }
  local volume = volumes.load(path, settings.with({ channel = 1 }, reading))
  options.spellings = spellings
  -- With no spacing it takes the scan's grid, or else misses the scan, which gets its own warning.
  cli.warn(path, volume.unit == "px" and {} or volume.warnings)
  if volume.channel and not reading.channel then
    cli.warn(path, { "it has several channels; taking the first" })
  end
  return volume
end

---@param path string
---@return clengine.LabelTable
local function read_label_table(path)
  local labels, warnings = label_table.read(path)
  cli.warn(path, warnings)
  return labels
end

--- Checks the overlays' flags before any of their files is read.
---@param parsed table
---@return clengine.raycast.OverlayOptions[]?
local function read_overlays(parsed)
  local overlays = {}
  if #parsed.overlays > limits.OVERLAYS then
    cli.usage_error("--overlay: there may be up to %d, not %d", limits.OVERLAYS, #parsed.overlays)
  end
  for position, given in ipairs(parsed.overlays) do
    overlays[position] = cli.check_usage(OVERLAY.check, OVERLAY, "raycast", given)
  end
  for _, overlay in ipairs(overlays) do
    local path = overlay.volume --[[@as string]]
    local reading = { index = overlay.index, channel = overlay.channel }
    flags.set_limits(parsed, reading)
    overlay.volume = read_other(path, reading, "--overlay-index")
    -- A DICOM folder is often named after its patient.
    local stem = path:gsub("/+$", ""):match("[^/]*$"):gsub("%.gz$", ""):gsub("%.%a+$", "")
    local modality = overlay.volume.modality
    overlay.name = overlay.name
      or modality == "PT" and "PET"
      or modality
      or not stem:find("^", 1, true) and stem
      or nil
  end
  return overlays[1] and overlays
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
  if
    not given.labels
    and (parsed.label_index or given.preset ~= "atlas" and (given.label_opacity or given.label_colours))
  then
    cli.usage_error "there are no labels to colour; give a segmentation with --labels"
  end
  given.transfer, given.labels = parsed.transfer and ranks.from_root(read_knots, parsed.transfer), nil
  given.label_table = parsed.label_table and ranks.from_root(read_label_table, parsed.label_table)
  if parsed.colour_map and parsed.colour_map:find "[./]" then
    given.colour_map = ranks.from_root(read_knots, parsed.colour_map)
  end
  local checked = cli.check_usage(raycast.options, given)
  checked.overlays = read_overlays(parsed)
  checked.labels = parsed.labels
    and read_other(parsed.labels, { index = cli.options(LAYER, parsed).label_index }, "--label-index")
  return checked
end

--- Whether a flag says which values show.
---@param parsed table
---@return boolean
function flags.has_look(parsed)
  return (parsed.mode or parsed.iso or parsed.preset or parsed.transfer or parsed.ranges[1]) ~= nil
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
  local nearest = geometry.main_axis(geometry.cross(spanning[1], spanning[2]))
  local has_camera = parsed.from or parsed.azimuth or parsed.elevation or parsed.eye
  if volume.unit and nearest == 3 and not has_camera then
    return { azimuth = 180, elevation = -90, mode = not flags.has_look(parsed) and "maximum" or nil }
  end
  return {
    from = not has_camera and SLICE_SIDES[nearest] or nil,
    mode = not flags.has_look(parsed) and "maximum" or nil,
  }
end

--- Raises if flags that say what to do rule each other out.
---@param parsed table
function flags.check_together(parsed)
  if parsed.others[1] and not parsed.sheet then
    if figure.format_of(parsed.others[1]) or movie.is_movie(parsed.others[1]) then
      cli.usage_error("too many arguments: to write %s, put -o before it", parsed.others[1])
    end
    cli.usage_error("too many arguments: to draw %s beside %s, give --sheet", parsed.others[1], parsed.volume)
  end
  if #parsed.others >= limits.SCANS then
    cli.usage_error("--sheet: there may be up to %d scans, not %d", limits.SCANS, #parsed.others + 1)
  end
  if parsed.stray_overlay_flag then
    cli.usage_error(
      "--overlay-%s applies to the --overlay before it, and there is none",
      parsed.stray_overlay_flag
    )
  end
  for _, name in ipairs { "sheet", "time" } do
    if parsed[name] and not parsed.volume then cli.usage_error("--%s needs a scan", name) end
  end
  if parsed.frames and parsed.view then
    cli.usage_error "--view saves one picture at a time, so leave out --frames"
  end
  for _, pair in ipairs {
    "time frames",
    "time index",
    "time view",
    "sheet frames",
    "sheet time",
    "sheet view",
    "sheet info",
  } do
    local one, other = pair:match "(%a+) (%a+)"
    if parsed[one] and parsed[other] then cli.usage_error("give --%s or --%s, not both", one, other) end
  end
  if parsed.view and parsed.size and math.max(table.unpack(parsed.size)) > MAX_WINDOW_SIDE then
    cli.usage_error("--size: a window has at most %d pixels a side", MAX_WINDOW_SIDE)
  end
end

--- The files to write, once the first is known to be writable.
---@param parsed table
---@param frames integer? by default those of --frames
---@return string[]
function flags.paths(parsed, frames)
  return output.paths(cli.options(OUTPUT, parsed).output, parsed, frames or parsed.frames)
end

return flags
