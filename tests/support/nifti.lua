-- Writes NIfTI files for specs, straight from the format's byte offsets and with nothing of the reader's.
local cl = require "clengine"
local shell = require "clengine.shell"

local nifti = {}

-- The code, then the string.pack format of a number, then how many make a voxel.
local TYPES = {
  uchar = { 2, "I1" },
  short = { 4, "i2" },
  int = { 8, "i4" },
  float = { 16, "f" },
  float2 = { 32, "f", 2 },
  double = { 64, "d" },
  rgb = { 128, "I1", 3 },
  char = { 256, "i1" },
  ushort = { 512, "I2" },
  uint = { 768, "I4" },
  long = { 1024, "i8" },
  ulong = { 1280, "I8" },
}

-- Each field's offset and format, in version 1 and then in version 2.
local FIELDS = {
  size = { 0, "i4", 0, "i4" },
  magic = { 344, "c4", 4, "c8" },
  dim = { 40, "i2", 16, "i8" },
  intent = { 68, "i2", 504, "i4" },
  datatype = { 70, "i2", 12, "i2" },
  bitpix = { 72, "i2", 14, "i2" },
  pixdim = { 76, "f", 104, "d" },
  offset = { 108, "f", 168, "i8" },
  scaling = { 112, "f", 176, "d" },
  units = { 123, "I1", 500, "i4" },
  codes = { 252, "i2", 344, "i4" },
  quaternion = { 256, "f", 352, "d" },
  srow = { 280, "f", 400, "d" },
}

local function pack(format, values)
  local pieces = {}
  for position, value in ipairs(type(values) == "table" and values or { values }) do
    pieces[position] = format:pack(value)
  end
  return table.concat(pieces)
end

local function voxel_bytes(options, format)
  if options.voxels and not options.big_endian then return options.voxels:tostring() end
  local values = options.voxels and options.voxels:totable() or options.values or {}
  if type(values) ~= "function" then return pack(format, values) end
  local list, nx, ny, count = {}, options.dims[1], options.dims[2] or 1, 1
  for _, size in ipairs(options.dims) do
    count = count * size
  end
  local nz = options.dims[3] or 1
  for index = 0, count - 1 do
    list[index + 1] = values(index % nx, index // nx % ny, index // (nx * ny) % nz, index // (nx * ny * nz))
  end
  return pack(format, list)
end

local function geometry(options)
  local spacing, matrix, srow = options.spacing or { 1, 1, 1 }, options.affine, {}
  if matrix == nil and not options.quaternion then
    matrix = { { spacing[1], 0, 0, 0 }, { 0, spacing[2], 0, 0 }, { 0, 0, spacing[3], 0 } }
  end
  local pixdim = { options.qfac or 1, table.unpack(spacing) }
  for axis = 1, matrix and 3 or 0 do
    table.move(matrix[axis], 1, 4, #srow + 1, srow)
    if not options.spacing then
      pixdim[axis + 1] = math.sqrt(matrix[1][axis] ^ 2 + matrix[2][axis] ^ 2 + matrix[3][axis] ^ 2)
    end
  end
  return pixdim, srow
end

local function save(path, bytes)
  if not path:find "%.gz$" then
    cl.write_file(path, bytes)
    return path
  end
  local pipe = assert(io.popen("gzip -1 >" .. shell.quote(path), "w"))
  pipe:write(bytes)
  assert(pipe:close())
  return path
end

-- Writes a .nii or a .hdr with its .img, either with .gz, and returns the path. Options:
--   dims; type ("uchar", or that of voxels); slope, intercept
--   values: a list, or a function of x, y, z and t from 0; or voxels: an array
--   affine (the sform; false for none), spacing, quaternion { b, c, d, x, y, z } and qfac (the qform)
--   version (1 or 2), big_endian, units, padding (bytes before the voxels), extensions (their bytes, in a .nii)
--   header: any of FIELDS, written as given
function nifti.write(path, options)
  local version, order = options.version or 1, options.big_endian and ">" or "<"
  local code, format, parts =
    table.unpack(TYPES[options.type or options.voxels and options.voxels.type or "uchar"])
  local size, is_pair = version == 1 and 348 or 540, path:find "%.hdr$" or path:find "%.hdr%.gz$"
  local padding = ("\0"):rep((options.padding or 0) + (is_pair and 0 or 4))
  if options.extensions then padding = "\1\0\0\0" .. options.extensions end
  local pixdim, srow = geometry(options)
  local fields = {
    size = size,
    magic = (is_pair and "ni" or "n+") .. version .. (version == 2 and "\0\r\n\26\n" or ""),
    dim = table.move(options.dims, 1, #options.dims, 2, { #options.dims, 1, 1, 1, 1, 1, 1, 1 }),
    datatype = code,
    bitpix = 8 * format:packsize() * (parts or 1),
    pixdim = pixdim,
    offset = #padding + (is_pair and 0 or size),
    scaling = { options.slope or 1, options.intercept or 0 },
    units = options.units or 2,
    codes = { options.quaternion and 1 or 0, #srow > 0 and 1 or 0 },
    quaternion = options.quaternion,
    srow = srow,
  }
  local header = ("\0"):rep(size)
  for name, places in pairs(FIELDS) do
    local offset, field_format = table.unpack(places, 2 * version - 1)
    local bytes = pack(order .. field_format, (options.header or {})[name] or fields[name])
    header = header:sub(1, offset) .. bytes .. header:sub(offset + #bytes + 1)
  end
  local data = padding .. voxel_bytes(options, order .. format)
  if is_pair then save(path:gsub("%.hdr([.gz]*)$", ".img%1"), data) end
  return save(path, is_pair and header or header .. data)
end

return nifti
