--- The flags that say how to read a volume, for any command that takes one.
local cl = require "clengine"
local cli = require "clengine.cli"
local options = require "clengine.volume.options"

local flags = {}

local RAW_FIELDS = { "dims", "type", "endian", "offset", "spacing" }

--- Adds them to a parser, as a group.
---@param parser any
function flags.add(parser)
  local function dims(word)
    return cli.numbers("--raw-dims", "XxYxZxT")(word) or cli.numbers("--raw-dims", "XxYxZ")(word)
  end
  parser:group(
    "Reading",
    parser:option("--series", "Of a DICOM folder: its number in the list, or its UID."):argname "N",
    cli.number_option(parser, "--index", "N", "Which volume of a 4-D file, from 1."),
    cli.number_option(parser, "--downsample", "N", "Average blocks of N x N x N voxels, to fit in memory."),
    parser:option("--raw-dims", "Read bare voxels, with x fastest."):argname("XxYxZ[xT]"):convert(dims),
    parser:option("--raw-type", "Such as uint8, int16, uint16 or float32."):argname "NAME",
    parser:option("--raw-endian", "little (default) or big."):argname "NAME",
    cli.number_option(parser, "--raw-offset", "BYTES", "Before the first voxel (default 0)."),
    cli.number_option(parser, "--raw-spacing", "X,Y,Z", "In mm (default 1,1,1).")
  )
end

--- Takes them out of the parsed flags, and gives the options for volume.load and volume.describe.
--- These also refuse a volume that the chosen device cannot hold.
---@param parsed table
---@return clengine.LoadOptions
function flags.take(parsed)
  local series = parsed.series and (math.tointeger(parsed.series:match "^%d+$") or parsed.series)
  local taken = { series = series, index = parsed.index, downsample = parsed.downsample }
  parsed.series, parsed.index, parsed.downsample = nil, nil, nil
  for _, name in ipairs(RAW_FIELDS) do
    local flag = "raw_" .. name
    if parsed[flag] ~= nil then
      taken.raw = taken.raw or {}
      taken.raw[name], parsed[flag] = parsed[flag], nil
    end
  end
  local selector = parsed.device
  function taken.max_bytes()
    return cl.select_devices(selector)[1].max_allocation
  end
  return cli.check_usage(options.check, taken, function(name)
    return "--" .. name:gsub("%.", "-")
  end)
end

return flags
