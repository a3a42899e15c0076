if not pcall(require, "clengine.tiff") then return { missing = "this build has no TIFF reader" } end
local tiff = require "clengine.volume.tiff"

local PIXELS = ("\1\2\3\4"):rep(64)
local EIGHT_ZEROS_DEFLATED = "\x78\x9C\x63\x60\x80\x00\x00\x00\x08\x00\x01"
local ASCII, BYTE, LONG = 2, 1, 4

-- Pages of 4x2 bytes that share their pixels. A tag's value is a number, or a type and its bytes.
local function file(count, changes, pixels)
  local tags = { [256] = 4, [257] = 2, [258] = 8, [259] = 1, [262] = 1, [273] = 8, [278] = 2, [279] = 8 }
  for tag, value in pairs(changes) do
    tags[tag] = value or nil
  end
  local body, entries = (pixels or "") .. PIXELS, {}
  for tag, value in pairs(tags) do
    local kind, number = LONG, 1
    if type(value) == "table" then
      kind, number = value[1], #value[2] // (value[1] == LONG and 4 or 1)
      value, body = 8 + #body, body .. value[2]
    end
    entries[#entries + 1] = (">I2I2I4I4"):pack(tag, kind, number, value)
  end
  table.sort(entries)
  local whole = "MM\0*" .. (">I4"):pack(8 + #body) .. body
  for page = 1, count do
    whole = whole .. (">I2"):pack(#entries) .. table.concat(entries)
    whole = whole .. (">I4"):pack(page < count and #whole + 4 or 0)
  end
  return whole
end

local function described(description)
  return file(4, { [270] = { ASCII, description .. "\0" } })
end

return {
  -- A seed that is no TIFF is a description alone. It is put in a file after the damage, which thus goes deeper.
  seeds = {
    file(2, { [259] = 8, [279] = #EIGHT_ZEROS_DEFLATED }, EIGHT_ZEROS_DEFLATED),
    file(2, { [259] = 32773, [279] = 9, [258] = 4 }, "\1ab\1cd"),
    file(1, { [262] = 2, [277] = 3, [279] = 24 }),
    file(1, { [273] = false, [278] = false, [279] = false, [322] = 16, [323] = 16, [324] = 8, [325] = 256 }),
    file(1, {
      [270] = { ASCII, "ImageJ=1\nimages=4\nchannels=2\nslices=2\n\0" },
      [50838] = { LONG, (">I4I4"):pack(12, 32) },
      [50839] = { BYTE, "IJIJrang" .. (">I4dddd"):pack(1, 0, 9, 1, 5) },
    }),
    "ImageJ=1\nimages=4\nchannels=2\nframes=2\nunit=\\u00B5m\nspacing=2\nzorigin=1\ncf=0\nc0=1\nc1=2\nmin=0\nmax=9\n",
    '{"shape": [2, 2, 2, 4], "axes": "CZYX"}',
    '<OME UUID="a"><Pixels DimensionOrder="XYCZT" SizeX="4" SizeY="2" SizeZ="2" SizeC="2" SizeT="1" '
      .. 'PhysicalSizeX="1" PhysicalSizeXUnit="nm"><Channel Name="&#65;" Color="-1"/><TiffData PlaneCount="2"/>'
      .. '<TiffData IFD="2" FirstZ="1" PlaneCount="2"><UUID FileName="b">a</UUID></TiffData></Pixels></OME>',
  },
  words = {
    "<!--",
    "<![CDATA[",
    "<TiffData/>",
    "<Pixels/>",
    ' FirstC="1"',
    "\nslices=2",
    "\norder=zct",
    "\0\0\0\7",
  },
  parse = function(input, path)
    if not input:find "^MM" then
      os.remove(path)
      local whole <close> = assert(io.open(path, "wb"))
      whole:write(described(input))
    end
    local series = tiff.open(path)
    series.each(1, series.count, function(volume)
      volume.voxels:close()
    end)
  end,
}
