--- Renders a volume to PNG. Try: clengine scripts/raycast.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local knots = require "clengine.raycast.knots"
local raycast = require "clengine.raycast"
local volume_flags = require "clengine.volume.flags"
local volumes = require "clengine.volume"

local MAX_FRAMES = 100000

---@return any
local function make_parser()
  local parser = cli.parser(
    "raycast",
    "Renders a volume to PNG. Places are the patient's, in mm: +x right, +y front, +z up."
  )
  parser:usage "Usage: clengine raycast [VOLUME] [OPTIONS]"
  parser:argument("volume", "A scan, or a DICOM folder. Without one, a built-in head phantom."):args "?"
  local function numbers(flag, form, description)
    return parser:option(flag, description):argname(form):convert(cli.numbers(flag, form))
  end
  local function range(word)
    local low_and_high = cli.numbers("--range", "LOW,HIGH")(word)
    if low_and_high then return low_and_high end
    return cli.numbers("--range", "LOW,HIGH,R,G,B")(word)
  end

  parser:group(
    "Output",
    parser:option("-o --output", "The picture (default raycast.png)."):argname "FILE",
    numbers("--size", "WxH", "In pixels (default 1024x1024)."),
    numbers("--frames", "N", "A full turn in N pictures: out.png becomes out_000.png and so on."),
    parser:flag("--info", "Describe the volume, and render nothing.")
  )
  parser:group(
    "Camera",
    numbers("--azimuth", "DEG", "0 is from the front, 90 from the patient's right (default 30)."),
    numbers("--elevation", "DEG", "90 is from above (default 10)."),
    numbers("--distance", "MM", "From the target (default: the whole volume is in view)."),
    numbers("--eye", "X,Y,Z", "A place for the camera, instead of those three."),
    numbers("--look-at", "X,Y,Z", "The target (default: the volume's centre)."),
    numbers("--up", "X,Y,Z", "What is up in the picture (default 0,0,1)."),
    numbers("--fov", "DEG", "The vertical field of view (default 30)."),
    parser:option("--projection", "perspective (default) or parallel."):argname "NAME"
  )
  parser:group(
    "What is shown",
    parser
      :option("--transfer", "A transfer function: lines of value red green blue opacity-per-mm.")
      :argname "FILE",
    numbers("--window", "CENTRE,WIDTH", "Clear below and solid above (default: chosen from the histogram)."),
    parser
      :option("--range", "Show only these values, in this colour (0 to 1). Up to twice.")
      :argname("LOW,HIGH[,R,G,B]")
      :convert(range)
      :count("*")
      :target "ranges",
    numbers("--clip", "X,Y,Z,X,Y,Z", "Keep only the box between two corners."),
    parser:flag("--cut", "Remove the clip box instead.")
  )
  parser:group(
    "Shading",
    parser
      :flag("--no-shading", "Colours as the transfer function gives them.")
      :target("shading")
      :action "store_false",
    numbers("--ambient", "K", "Default 0.2."),
    numbers("--diffuse", "K", "Default 0.7."),
    numbers("--specular", "K", "Default 0.3."),
    numbers("--exponent", "N", "Of the highlight (default 20)."),
    numbers("--light", "X,Y,Z", "The light's place (default: at the eye)."),
    numbers("--attenuation", "C,L,Q", "Light falls as 1 / (C + L d + Q d^2), d in mm (default 1,0,0).")
  )
  parser:group(
    "Sampling",
    numbers("--step", "VOXELS", "Between samples, in units of the smallest spacing (default 0.5)."),
    parser:option("--sampling", "trilinear (default) or nearest."):argname "NAME",
    numbers("--tile", "N", "Pixels across one launch (default 512). It changes no pixel."),
    parser:flag("--no-skipping", "Sample empty space too."):target("skipping"):action "store_false",
    numbers(
      "--pack-budget",
      "MIB",
      "The most memory for the faster layout, four times the volume (default 512)."
    )
  )
  volume_flags.add(parser)
  return parser
end

--- Every flag but the command's own is a library option of the same name.
---@param flags table
---@return clengine.raycast.Options
local function options_from(flags)
  local own =
    { volume = true, output = true, frames = true, info = true, device = true, json = true, transfer = true }
  local options = {}
  for name, value in pairs(flags) do
    if not own[name] and not (name == "ranges" and #value == 0) then options[name] = value end
  end
  if flags.eye and (flags.azimuth or flags.elevation or flags.distance) then
    cli.usage_error "--eye places the camera, so leave out --azimuth, --elevation and --distance"
  end
  options.transfer = flags.transfer and knots.read(flags.transfer)
  return cli.check_usage(raycast.options, options)
end

---@param flags table
---@return string[]
local function output_paths(flags)
  local path, frames = flags.output or "raycast.png", flags.frames
  if frames and (math.type(frames) ~= "integer" or frames < 1 or frames > MAX_FRAMES) then
    cli.usage_error("--frames: expected a whole number from 1 to %d, got %s", MAX_FRAMES, frames)
  end
  local stem, extension = path:match "^(.*[^/])(%.%a[^./]*)$"
  if extension and extension:lower() ~= ".png" then
    cli.usage_error("-o: pictures are PNG, and %s is not named so", path)
  end
  local paths = { path }
  for index = 1, frames or 0 do
    paths[index] = ("%s_%0" .. math.max(3, #tostring(frames - 1)) .. "d%s"):format(
      stem or path,
      index - 1,
      extension or ""
    )
  end
  local can_write, reason = cl.can_write(paths[1])
  if not can_write then cli.stop(1, reason) end
  return paths
end

---@param flags table
---@param warnings string[]
local function warn_of(flags, warnings)
  for _, warning in ipairs(warnings) do
    cli.note("warning: %s: %s", flags.volume, warning)
  end
end

---@param flags table
local function show_info(flags)
  local reading = volume_flags.take(flags)
  local context <close> = cl.context(flags.device)
  local info = volumes.describe(context, flags.volume or raycast.phantom(context), reading)
  warn_of(flags, info.warnings)
  if flags.json then return cli.print("%s", cli.json(info)) end
  cli.print("dims         %s, %s", table.concat(info.dims, " x "), info.type)
  cli.print("spacing      %g x %g x %g mm", table.unpack(info.spacing))
  cli.print("orientation  %s", info.orientation)
  cli.print(
    "values       %s",
    info.min and ("%g to %g, mean %g"):format(info.min, info.max, info.mean) or "none but NaN"
  )
end

---@param flags table
---@param report table
local function show_report(flags, report)
  if flags.json then return cli.print("%s", cli.json(report)) end
  local files, times = report.files, table.move(report.frame_ms, 1, #report.frame_ms, 1, {})
  table.sort(times)
  local written = #files == 1 and files[1] or ("%s to %s"):format(files[1], files[#files])
  local window = report.window and (", window %.4g,%.4g"):format(table.unpack(report.window)) or ""
  cli.print(
    "Wrote %s: %dx%d, %.1f ms a frame, %d samples%s",
    written,
    report.size[1],
    report.size[2],
    times[(#times + 1) // 2],
    report.samples,
    window
  )
end

---@param flags table
local function render(flags)
  local reading = volume_flags.take(flags)
  local options, paths = options_from(flags), output_paths(flags)
  local volume = flags.volume and volumes.load(flags.volume, reading)
  local context <close> = cl.context(flags.device)
  volume = volume or raycast.phantom(context)
  warn_of(flags, volume.warnings)
  local renderer <close> = raycast.new(context, volume, options)
  volume.voxels:close() -- the device has its copy

  local report =
    { files = paths, size = options.size, frame_ms = {}, samples = 0, device = context.device.name }
  for index, path in ipairs(paths) do
    cli.progress("frame %d of %d", index, #paths)
    local picture = renderer:render { turn = 360 * (index - 1) / #paths }
    raycast.save(picture, path)
    report.frame_ms[index], report.samples = picture.seconds * 1000, report.samples + picture.samples
  end
  report.window = renderer.window
  if report.samples == 0 then
    cli.note "warning: the picture is empty: no visible value lies within the view and any clip box"
  end
  show_report(flags, report)
end

cli.run("raycast", function()
  local flags = cli.parse(make_parser(), arg)
  if flags.info then
    show_info(flags)
  else
    render(flags)
  end
end)
