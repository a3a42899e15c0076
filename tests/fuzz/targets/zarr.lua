local zarr = require "clengine.volume.zarr"

local GROUP = [[{"multiscales":[{"version":"0.4","axes":[{"name":"c","type":"channel"},
{"name":"y","type":"space","unit":"nanometer"},{"name":"x","type":"space"}],"datasets":[{"path":"0",
"coordinateTransformations":[{"type":"scale","scale":[1,2,3]},{"type":"translation","translation":[0,1,1]}]}]}],
"omero":{"channels":[{"label":"a","color":"FF0000","window":{"start":0,"end":9}}]},
"image-label":{"colors":[{"label-value":1,"rgba":[1,2,3,4]}]}}]]
local FORMAT_2 = [[{"zarr_format":2,"shape":[2,3,3],"chunks":[2,2,2],"dtype":"|u1","order":"F","fill_value":7,
"filters":null,"dimension_separator":".","compressor":{"id":"%s"}}]]
local FORMAT_3 =
  [[{"zarr_format":3,"node_type":"array","shape":[2,2,3],"data_type":"float32","fill_value":"NaN",
"dimension_names":["z","y","x"],"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[2,1,2]}},
"chunk_key_encoding":{"name":"v2"},"codecs":[{"name":"transpose","configuration":{"order":[2,1,0]}},
{"name":"sharding_indexed","configuration":{"chunk_shape":[2,1,1],"index_location":"end","index_codecs":["bytes"],
"codecs":[{"name":"bytes","configuration":{"endian":"big"}}]}}]}]]

-- Missing chunks let a small folder stand for any size, which is slow but no fault.
local MOST_VOXELS = 1 << 12

local folder
local function write(name, contents)
  os.remove(folder .. name)
  if contents == "" then return end
  local file <close> = assert(io.open(folder .. name, "wb"))
  file:write(contents)
end

-- An input is a group's attributes, its array's metadata and the first chunk, with form feeds between them.
return {
  missing = not pcall(require, "clengine.zarr") and "this build has no Zarr reader" or nil,
  seeds = {
    GROUP .. "\f" .. FORMAT_2:format "zlib" .. "\f\x78\x9C\x63\x60\x80\x00\x00\x00\x08\x00\x01",
    "\f" .. FORMAT_2:format "blosc" .. "\f\2\1\2\1" .. ("<I4I4I4"):pack(8, 8, 24) .. "01234567",
    "\f" .. FORMAT_2:format "zstd" .. "\f\x28\xB5\x2F\xFD\x20\x08\x41\x00\x0001234567",
    "\f" .. FORMAT_3 .. "\f01234567" .. ("<i8i8i8i8"):pack(0, 8, -1, -1),
  },
  -- stylua: ignore
  words = {
    "null", "true", "[]", "{}", '"x"', '"time"', '"crc32c"', '"gzip"', '"start"', '"default"', '"0x7fc00000"', "../",
    '"plate":{},', '"labels":[1],', '"bioformats2raw.layout":3,', '"ome":{},', "<f2", ">u8", "1,", "1e999",
  },
  parse = function(input, path)
    if not folder then
      folder = path:gsub("%.%w*$", "") .. "-store/"
      assert(os.execute(("mkdir -p '%s0'"):format(folder:gsub("'", [['\'']]))))
    end
    local group, array, chunk = input:match "^([^\f]*)\f?([^\f]*)\f?(.*)$"
    write(".zattrs", group)
    write("0/.zarray", array)
    write("0/0.0.0", chunk)
    local series = zarr.open(folder .. (group == "" and "0" or ""), "", {})
    local x, y, z = table.unpack(series.grid_dims)
    if x * y * z * series.count > MOST_VOXELS then return end
    for _, layers in ipairs { z, 1 } do
      series.each(1, series.count, function(volume)
        volume.voxels:close()
      end, layers)
    end
  end,
}
