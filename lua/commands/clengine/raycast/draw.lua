--- What the raycast command draws into files: one picture, a turn, a series in time, or a sheet.
local cl = require "clengine"
local cli = require "clengine.cli"
local distributed = require "clengine.raycast.distributed"
local movie = require "clengine.movie"
local output = require "clengine.raycast.output"
local panels = require "clengine.raycast.panels"
local ranks = require "clengine.ranks"
local raycast = require "clengine.raycast"
local raycast_flags = require "clengine.raycast.flags"
local series = require "clengine.raycast.series"
local settings = require "clengine.raycast.settings"
local volumes = require "clengine.volume"

local draw = {}

local TURN_RATE, SERIES_RATE = 24, 8
local BUILDING = "building the kernels, which takes a few seconds the first time"

---@param flags table
---@param report table
---@param details string
local function show_report(flags, report, details)
  local files = report.files
  if flags.json then return cli.print_json(report) end
  if output.is_standard(files[1]) then return cli.end_progress() end
  local written = #files == 1 and files[1] or ("%s to %s"):format(files[1], files[#files])
  cli.print("Wrote %s: %dx%d, %s", written, report.size[1], report.size[2], details)
end

--- One frame, ready for its file.
---@param flags table
---@param renderer clengine.raycast.Renderer
---@param path string
---@param sharing table? the ranks, if they share its tiles
---@return table? frame with those, only at rank 0
local function draw_frame(flags, renderer, path, sharing)
  local is_figure = panels.are_wanted(renderer.options) or panels.is_vector(path)
  local page <close> = is_figure and renderer:figure(nil, sharing) or nil
  local drawn = page ---@type any
  if not is_figure then drawn = panels.render(renderer, sharing) end
  if not drawn then return nil end
  return {
    encoded = output.encode(drawn, path, flags.quality),
    size = page and page.size or renderer.options.size,
    panels = page and page.panels,
    warnings = page and page:warnings() or {},
    seconds = drawn.seconds,
    samples = drawn.samples,
    exchange_seconds = drawn.exchange_seconds,
  }
end

--- Ranks take whole frames if there is one for each, and else share the tiles of every frame.
---@param flags table
---@param renderer clengine.raycast.Renderer
---@param paths string[]
---@param count integer
---@param go_to fun(index: integer) sets the renderer up for a frame, in rising order
---@param collect fun(index: integer, frame: table) called at rank 0
local function draw_frames(flags, renderer, paths, count, go_to, collect)
  if count >= ranks.count then
    return ranks.share(count, function(index)
      go_to(index)
      return draw_frame(flags, renderer, paths[1])
    end, collect)
  end
  renderer:set {
    tile = flags.tile or distributed.tile_side(renderer.options.size, ranks.count, renderer.options.tile),
  }
  for index = 1, count do
    go_to(index)
    local frame = draw_frame(flags, renderer, paths[1], ranks)
    if frame then collect(index, frame) end
  end
end

---@param flags table
---@param renderer clengine.raycast.Renderer
---@return string
local function why_empty(flags, renderer)
  if flags.preset and flags.preset:find "^ct%-" and not flags.window and not renderer:suits(flags.preset) then
    return flags.preset .. " needs Hounsfield units, which the scan lacks; give --window, or another preset"
  end
  return "no visible value lies within the view and any clip box"
end

---@param flags table
---@param renderer clengine.raycast.Renderer
---@param report table
local function conclude(flags, renderer, report)
  report.preset, report.window, report.step = renderer.preset, renderer.window, renderer.step
  cli.warn(nil, renderer.warnings)
  if renderer.step and report.samples == 0 and not renderer.options.overlays then
    cli.warn(nil, { "the picture is empty: " .. why_empty(flags, renderer) })
  end
  local times = table.move(report.frame_ms, 1, #report.frame_ms, 1, {})
  table.sort(times)
  local details = ("%.1f ms a frame"):format(times[(#times + 1) // 2])
  if renderer.step then details = ("%s, %d samples"):format(details, report.samples) end
  if report.preset and report.preset ~= "atlas" and not renderer.scene.channel then
    details = ("%s, preset %s, window %.4g,%.4g"):format(details, report.preset, table.unpack(report.window))
  end
  show_report(flags, report, details)
end

---@param flags table
---@param renderer clengine.raycast.Renderer
---@param paths string[]
---@param count integer
---@param go_to fun(index: integer)
local function run(flags, renderer, paths, count, go_to)
  local report = {
    files = paths,
    frame_ms = {},
    samples = 0,
    warnings = cli.warnings,
    device = renderer.context.device.name,
  }
  local rate = flags.rate or flags.time and SERIES_RATE or TURN_RATE
  local film <close> = ranks.is_root and movie.is_movie(paths[1]) and movie.open(paths[1], { rate = rate })
    or nil
  local show_progress = cli.progress_bar(count, "frames")
  if count > 1 then
    cli.progress_bar(count, "frames; " .. BUILDING)(0)
  else
    cli.progress("%s", BUILDING)
  end
  draw_frames(flags, renderer, paths, count, go_to, function(index, frame)
    if film then
      film:add(frame.encoded)
    else
      output.write(paths[index], frame.encoded)
    end
    if index == 1 then cli.warn(nil, frame.warnings) end
    if count > 1 then show_progress(index) end
    report.size, report.panels = frame.size, report.panels or frame.panels
    report.frame_ms[index], report.samples = frame.seconds * 1000, report.samples + frame.samples
    if frame.exchange_seconds then
      report.exchange_ms = (report.exchange_ms or 0) + frame.exchange_seconds * 1000
    end
  end)
  if film then film:finish() end
  report.shares = ranks.shares()
  if ranks.is_root then conclude(flags, renderer, report) end
end

--- One picture, or a turn of them.
---@param flags table
---@param renderer clengine.raycast.Renderer
---@param paths string[]
function draw.turn(flags, renderer, paths)
  run(flags, renderer, paths, flags.frames or 1, function(index)
    if flags.frames then renderer:set { turn = 360 * (index - 1) / flags.frames } end
  end)
end

--- A frame for each volume of a 4-D file.
---@param flags table
---@param reading clengine.LoadOptions
---@param renderer clengine.raycast.Renderer
function draw.series(flags, reading, renderer)
  local playback <close> = series.open(renderer, flags.volume, settings.with(reading, { index = false }))
  local paths = ranks.from_root(raycast_flags.paths, flags, playback.count)
  run(flags, renderer, paths, playback.count, function(index)
    playback:go_to(index)
  end)
end

--- Ends with the status for failure if any scan could not be drawn.
---@param flags table
---@param reading clengine.LoadOptions
---@param options clengine.raycast.Options
---@param paths string[]
function draw.sheet(flags, reading, options, paths)
  local context <close> = cl.context(ranks.device(flags.device))
  local scans, failures = { flags.volume, table.unpack(flags.others) }, 0
  local show_progress = cli.progress_bar(#scans, "scans")
  cli.progress("%s", BUILDING)
  local page <close> = raycast.sheet(context, scans, options, {
    ranks = ranks,
    read = function(path)
      return volumes.stream(path, reading)
    end,
    on_cell = function(index, cell)
      cli.warn(cell.file, cell.warnings)
      if cell.error then
        cli.note("%s%s", cell.error:find(cell.file, 1, true) and "" or cell.file .. ": ", cell.error)
        failures = failures + 1
      end
      show_progress(index)
    end,
  })
  local report =
    { files = paths, warnings = cli.warnings, device = context.device.name, shares = ranks.shares() }
  if not page then return end
  output.write(paths[1], output.encode(page, paths[1], flags.quality) --[[@as string]])
  cli.warn(nil, page:warnings())
  report.size, report.cells = page.size, page.cells
  show_report(
    flags,
    report,
    ("%d scans%s"):format(#scans, failures > 0 and (", of which %d failed"):format(failures) or "")
  )
  if failures > 0 then cli.stop(cli.FAILED) end
end

return draw
