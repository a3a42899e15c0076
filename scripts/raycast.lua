--- Renders a volume to a picture, or in a window. Try: clengine scripts/raycast.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local raycast = require "clengine.raycast"
local raycast_flags = require "clengine.raycast.flags"
local volume_flags = require "clengine.volume.flags"
local volumes = require "clengine.volume"

---@param flags table
---@param reading clengine.LoadOptions
local function show_info(flags, reading)
  local context <close> = cl.context(flags.device)
  local info = volumes.describe(context, flags.volume or raycast.phantom(context), reading)
  raycast_flags.warn(flags.volume, info.warnings)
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
  local look = report.preset
    and (", preset %s, window %.4g,%.4g"):format(report.preset, table.unpack(report.window))
  cli.print(
    "Wrote %s: %dx%d, %.1f ms a frame, %d samples%s",
    written,
    report.size[1],
    report.size[2],
    times[(#times + 1) // 2],
    report.samples,
    look or ""
  )
end

--- Draws one picture, or a turn of them.
---@param flags table
---@param renderer clengine.raycast.Renderer
---@param paths string[]
local function draw(flags, renderer, paths)
  local report = {
    files = paths,
    size = renderer.options.size,
    frame_ms = {},
    samples = 0,
    device = renderer.context.device.name,
  }
  local show_progress = cli.progress_bar(#paths, "frames")
  for index, path in ipairs(paths) do
    if #paths > 1 then show_progress(index - 1) end
    local picture = renderer:render { turn = 360 * (index - 1) / #paths }
    raycast.save(picture, path, { quality = flags.quality })
    report.frame_ms[index], report.samples = picture.seconds * 1000, report.samples + picture.samples
  end
  report.preset, report.window = renderer.preset, renderer.window
  raycast_flags.warn(flags.labels, renderer.warnings)
  if report.samples == 0 then
    cli.note "warning: the picture is empty: no visible value lies within the view and any clip box"
  end
  show_report(flags, report)
end

---@param flags table
---@param reading clengine.LoadOptions
local function render(flags, reading)
  local paths, options = raycast_flags.paths(flags), raycast_flags.options(flags)
  local volume = flags.volume and volumes.load(flags.volume, reading)
  local context <close> = cl.context(flags.device)
  volume = volume or raycast.phantom(context)
  raycast_flags.warn(flags.volume, volume.warnings)
  local renderer <close> = raycast.new(context, volume, options)
  volume.voxels:close() -- the device has its copy
  if flags.view then
    require("clengine.viewer.command").run(flags, reading, renderer, paths[1])
  else
    draw(flags, renderer, paths)
  end
end

cli.run("raycast", function()
  local flags = cli.parse(raycast_flags.parser(), arg)
  local reading = volume_flags.take(flags)
  if flags.info then
    show_info(flags, reading)
  else
    render(flags, reading)
  end
end)
