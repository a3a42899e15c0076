local metaimage = require "clengine.volume.metaimage"

local HEAD = "ObjectType = Image\nNDims = 3\nDimSize = 2 2 2\n"
local EIGHT_ZEROS_DEFLATED = "\x78\x9C\x63\x60\x80\x00\x00\x00\x08\x00\x01"

-- Its own file, which is always there, stands in for a header's data files.
return {
  seeds = {
    HEAD
      .. "ElementSpacing = 1 0.5 2\nOffset = 0 -4 9\nTransformMatrix = 0 1 0 1 0 0 0 0 1\nElementType = MET_SHORT\n"
      .. "BinaryDataByteOrderMSB = True\nElementDataFile = LOCAL\n0123456789abcdef",
    HEAD
      .. "CompressedData = True\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
      .. EIGHT_ZEROS_DEFLATED,
    HEAD
      .. "AnatomicalOrientation = LPS\nElementType = MET_FLOAT\nHeaderSize = -1\nElementDataFile = metaimage.current\n",
    "NDims = 4\nDimSize = 2 2 1 2\nElementType = MET_DOUBLE\nHeaderSize = 3\n"
      .. "ElementDataFile = LIST\nmetaimage.current\nmetaimage.current\n",
  },
  -- stylua: ignore
  words = {
    "LIST", "LOCAL", "slice%03d.raw 1 2 1", "%d 0 99999", "MET_LONG_LONG", "True", "False", "\nHeaderSize = 1\n",
    "\nElementNumberOfChannels = 3\n", "\nCompressedData = True\n", "\nNDims = 2\n", "\nElementSize = 1 1 1\n",
    "slice%d", "\nDistanceUnits = um\n", "\nElementToIntensityFunctionSlope = 2\n",
  },
  parse = function(_, path)
    local series = metaimage.open(path)
    series.each(1, series.count, function(volume)
      volume.voxels:close()
    end)
  end,
}
