--- Renders a volume to a picture, or in a window. Try: clengine scripts/raycast.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local distributed = require "clengine.raycast.distributed"
local ranks = require "clengine.ranks"
local raycast = require "clengine.raycast"
local raycast_flags = require "clengine.raycast.flags"
local volume_flags = require "clengine.volume.flags"
local volumes = require "clengine.volume"

---@param flags table
---@param reading clengine.LoadOptions
---@return table
local function describe(flags, reading)
  local context <close> = cl.context(flags.device)
  ranks.credit(1)
  return volumes.describe(context, flags.volume or raycast.phantom(context), reading)
end

---@param flags table
---@param reading clengine.LoadOptions
local function show_info(flags, reading)
  local info = ranks.from_root(describe, flags, reading)
  info.shares = ranks.shares()
  cli.warn(flags.volume, info.warnings)
  if flags.json then return cli.print_json(info) end
  cli.print("dims         %s, %s", table.concat(info.dims, " x "), info.type)
  cli.print("spacing      %g x %g x %g mm", table.unpack(info.spacing))
  cli.print("orientation  %s", info.orientation)
  if info.modality then cli.print("modality     %s", info.modality) end
  cli.print(
    "values       %s",
    info.min and ("%g to %g, mean %g"):format(info.min, info.max, info.mean) or "none but NaN"
  )
end

---@param flags table
---@param report table
local function show_report(flags, report)
  if flags.json then return cli.print_json(report) end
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

--- A picture as its file's contents, so that each rank compresses its own frames.
---@param picture clengine.raycast.Picture
---@param path string
---@param quality integer?
---@return string
local function encode(picture, path, quality)
  if raycast.is_jpeg(path) then
    return cl.encode_jpeg(picture.pixels, picture.width, picture.height, quality)
  end
  return cl.encode_png(picture.pixels, picture.width, picture.height)
end

--- Ranks take whole frames if there is one for each, and else share the tiles of every frame.
---@param flags table
---@param renderer clengine.raycast.Renderer
---@param paths string[]
---@param record fun(index: integer, figures: table) called at rank 0, once the file is written
local function draw_frames(flags, renderer, paths, record)
  local function turned(index)
    return { turn = 360 * (index - 1) / #paths }
  end
  if #paths >= ranks.count then
    return ranks.share(#paths, function(index)
      local picture = renderer:render(turned(index))
      local frame = { seconds = picture.seconds, samples = picture.samples }
      if ranks.is_root then
        raycast.save(picture, paths[index], { quality = flags.quality })
      else
        frame.contents = encode(picture, paths[index], flags.quality)
      end
      return frame
    end, function(index, frame)
      if frame.contents then cl.write_file(paths[index], frame.contents) end
      record(index, frame)
    end)
  end
  renderer:set {
    tile = flags.tile or distributed.tile_side(renderer.options.size, ranks.count, renderer.options.tile),
  }
  for index, path in ipairs(paths) do
    local picture = renderer:render_together(ranks, turned(index))
    if picture then
      raycast.save(picture, path, { quality = flags.quality })
      record(index, picture)
    end
  end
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
    warnings = cli.warnings,
    device = renderer.context.device.name,
  }
  local show_progress = cli.progress_bar(#paths, "frames")
  local building = "building the kernels, which takes a few seconds the first time"
  if #paths > 1 then
    cli.progress_bar(#paths, "frames; " .. building)(0)
  else
    cli.progress("%s", building)
  end
  draw_frames(flags, renderer, paths, function(index, frame)
    if #paths > 1 then show_progress(index) end
    report.frame_ms[index], report.samples = frame.seconds * 1000, report.samples + frame.samples
    if frame.exchange_seconds then
      report.exchange_ms = (report.exchange_ms or 0) + frame.exchange_seconds * 1000
    end
  end)
  report.shares = ranks.shares()
  if not ranks.is_root then return end
  report.preset, report.window, report.step = renderer.preset, renderer.window, renderer.options.step
  cli.warn(flags.labels, renderer.warnings)
  if report.samples == 0 then
    local cause = "no visible value lies within the view and any clip box"
    if flags.preset and not flags.window and not renderer:suits(flags.preset) then
      cause = flags.preset
        .. " needs Hounsfield units, which the scan lacks; give --window, or another preset"
    end
    cli.warn(nil, { "the picture is empty: " .. cause })
  end
  show_report(flags, report)
end

---@param flags table
---@param reading clengine.LoadOptions
local function render(flags, reading)
  local paths, options = ranks.from_root(raycast_flags.paths, flags), raycast_flags.options(flags)
  if flags.view and not ranks.is_root then return end
  reading.max_voxels, reading.max_axis = raycast.MAX_VOXELS, raycast.MAX_AXIS
  function reading.max_bytes(is_streamed)
    local device = cl.select_devices(flags.device)[1]
    -- An eighth is left for the picture and the map. Shared memory holds a whole volume twice.
    return device.global_memory // 8 * 7 // (device.unified_memory and not is_streamed and 2 or 1)
  end
  local volume = flags.volume and volumes.stream(flags.volume, reading)
  local context <close> = cl.context(ranks.device(flags.device))
  volume = volume or raycast.phantom(context)
  local renderer <close> = raycast.new(context, volume, options)
  cli.warn(flags.volume, volume.warnings)
  if volume.voxels then volume.voxels:close() end -- the device has its copy
  local for_slice = raycast_flags.for_slice(flags, volume)
  renderer:set(for_slice)
  if flags.view then
    require("clengine.raycast.view").run(flags, reading, renderer, paths[1], for_slice ~= nil)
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
