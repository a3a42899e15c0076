--- Renders a volume to a picture, a figure or a movie, or in a window. Try: clengine scripts/raycast.lua --help
local cl = require "clengine"
local cli = require "clengine.cli"
local draw = require "clengine.raycast.draw"
local geometry = require "clengine.geometry"
local lengths = require "clengine.lengths"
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
  local unit = info.unit or "mm"
  local function shown(vector)
    return table.unpack(geometry.scale(vector, 1 / lengths.unit(unit)))
  end
  local names = info.channel_names and ": " .. table.concat(info.channel_names, ", "):gsub("%c", " ") or ""
  if info.channels > 1 then cli.print("channels     %d%s", info.channels, names) end
  if info.levels then cli.print("level        %d of %d", info.level, info.levels) end
  cli.print("spacing      %s %s", ("%g x %g x %g"):format(shown(info.spacing)), unit)
  if not info.unit then cli.print("orientation  %s", info.orientation) end
  local low, high =
    ("%.5g,%.5g,%.5g"):format(shown(info.bounds[1])), ("%.5g,%.5g,%.5g"):format(shown(info.bounds[2]))
  cli.print("bounds       %s to %s %s", low, high, unit)
  if info.modality then cli.print("modality     %s", info.modality) end
  cli.print(
    "values       %s",
    info.min and ("%g to %g, mean %g"):format(info.min, info.max, info.mean) or "none but NaN"
  )
end

---@param flags table
---@param reading clengine.LoadOptions
local function render(flags, reading)
  raycast_flags.set_limits(flags, reading)
  -- A series has yet to be counted, but the check of its first file needs no more than one frame.
  local frames = flags.time and 1 or flags.frames
  local paths, options = ranks.from_root(raycast_flags.paths, flags, frames), raycast_flags.options(flags)
  if flags.view and not ranks.is_root then return end
  if flags.sheet then return draw.sheet(flags, reading, options, paths) end
  if flags.time then reading.index = 1 end
  local volume = flags.volume and volumes.stream(flags.volume, reading) or options.labels --[[@as clengine.Volume?]]
  if volume and volume == options.labels and not raycast_flags.has_look(flags) then
    options.preset = "atlas"
  end
  local context <close> = cl.context(ranks.device(flags.device))
  volume = volume or raycast.phantom(context)
  local renderer <close> = raycast.new(context, volume, options)
  if volume ~= options.labels then
    cli.warn(flags.volume, volume.warnings)
    volumes.close(volume) -- the device has its copy
  end
  renderer:set(raycast_flags.for_slice(flags, volume))
  if flags.view then
    require("clengine.raycast.view").run(flags, reading, renderer, paths[1])
  elseif flags.time then
    draw.series(flags, reading, renderer)
  else
    draw.turn(flags, renderer, paths)
  end
end

cli.run("raycast", function()
  local flags = cli.parse(raycast_flags.parser(), arg)
  raycast_flags.check_together(flags)
  local reading = volume_flags.take(flags)
  if flags.info then
    show_info(flags, reading)
  else
    render(flags, reading)
  end
end)
