local dicom = require "clengine.volume.dicom"
local writer = dofile(debug.getinfo(1, "S").source:match "^@(.*/)" .. "../../support/dicom.lua")

local VALUES = { 0, 1, 1, 0, 1, 0 }

local function seed(options)
  options.columns, options.rows, options.unsigned = 3, 2, true
  options.frames = options.frames or { { position = { 0, 0, 0 }, values = VALUES } }
  local path = writer.write(os.tmpname(), options)
  local written <close> = assert(io.open(path, "rb"))
  os.remove(path)
  return written:read "a"
end

local function segmentation(kind, bits, syntax)
  local frames = {}
  for number, z in ipairs { 0, bits == 1 and 0 or 2, 6 } do
    frames[number] = { position = { 0, 0, z }, segment = number, values = VALUES }
  end
  local segment =
    { { 0x00620004, "US", 1 }, { 0x00620005, "LO", "Liver" }, { 0x0062000D, "US", { 9, 9, 9 } } }
  local extra = { { 0x00620001, "CS", kind }, { 0x00620002, "SQ", { segment } } }
  return seed { bits = bits, syntax = syntax, slice_spacing = 2, frames = frames, extra = extra }
end

local LUT = { { 0x00283002, "US", { 2, 0, 16 } }, { 0x00283006, "US", { 5, 6 } } }
local TILE = { { 0x00200032, "DS", { 0, 0, 1 } } }

local seeds = {
  segmentation("BINARY", 1),
  segmentation("BINARY", 1, "deflated"),
  segmentation("FRACTIONAL", 8, "rle"),
  segmentation("LABELMAP", 16, "implicit"),
  seed { bits = 64, is_float = true, extra = { { 0x00409096, "SQ", { { { 0x00409225, "FD", 2 } } } } } },
  seed { extra = { { 0x00283000, "SQ", { LUT } }, { 0x00540080, "US", 1 }, { 0x00280120, "US", 7 } } },
  seed { image_type = "VFRAME", extra = { { 0x00651051, "SQ", { TILE } } } },
}

local function parse(_, path)
  local series = dicom.open(path)
  series.each(1, series.count, function(volume)
    volume.voxels:close()
  end)
end

local is_built, reader = pcall(require("clengine.volume.dicom.attributes").start_reader, "a seed")
if is_built then reader:close() end

return {
  missing = not is_built and "this build has no DICOM reader" or nil,
  seeds = seeds,
  words = { "BINARY", "LABELMAP", "MOSAIC", "1e300", "\\", "\xFF\xFF", "\0\0" },
  parse = parse,
}
