--- The flags that say how to read a volume, for any command that takes one.
local cl = require "clengine"
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local reading = require "clengine.volume.options"

local flags = {}

--- Adds them to a parser, as a group.
---@param parser any
function flags.add(parser)
  cli.add_options(parser, reading.LOAD, reading.RAW)
end

--- Takes them out of the parsed flags, and gives the options for volume.load and volume.describe.
--- These also show progress, and refuse a volume that the chosen device cannot hold.
---@param parsed table
---@return clengine.LoadOptions
function flags.take(parsed)
  local taken, raw, selector = cli.given(reading.LOAD, parsed), cli.given(reading.RAW, parsed), parsed.device
  for name in pairs(taken) do
    parsed[name] = nil
  end
  for name in pairs(raw) do
    taken.raw, parsed["raw_" .. name] = raw, nil
  end
  function taken.max_bytes()
    return cl.select_devices(selector)[1].max_allocation
  end
  function taken.on_progress(done, total, noun)
    if done == total then return cli.end_progress() end
    cli.progress("%s %d of %d", noun, done, total)
  end
  return cli.check_usage(reading.check, "volume.load", taken)
end

--- The flags that give those options again.
---@param taken clengine.LoadOptions
---@return string
function flags.command_line(taken)
  local words = cli.command_line(reading.LOAD, taken) .. " " .. cli.command_line(reading.RAW, taken.raw or {})
  return words:match "^ ?(.-) ?$"
end

return errors.strict("volume.flags", flags)
