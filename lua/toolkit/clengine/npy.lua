--- NumPy's .npy files. It needs no device.
local cl = require "clengine"
local errors = require "clengine.errors"

local npy = {}

---@class clengine.NpyHeader
---@field type string the engine's name for the elements
---@field shape integer[] as NumPy gives it; empty for a single number
---@field order "C"|"F" whether the file's last axis or its first varies fastest
---@field big_endian boolean
---@field count integer

local MAGIC = "\x93NUMPY"
local MAX_HEADER_BYTES, MAX_AXES, PIECE_BYTES = 1 << 16, 64, 1 << 16
local HOST_IS_BIG_ENDIAN = ("=I2"):pack(1) == "\0\1"

-- stylua: ignore
local CODES = {
  char = "i1", uchar = "u1", short = "i2", ushort = "u2", int = "i4", uint = "u4", long = "i8", ulong = "u8",
  half = "f2", float = "f4", double = "f8",
}
--- What only `read` and `write` keep apart: each kind's code, and the type of the array that holds it.
local KINDS = { bool = { "b1", "uchar" }, cfloat = { "c8", "float2" }, cdouble = { "c16", "double2" } }
local TYPES, KIND_NAMES = {}, {}
for name, code in pairs(CODES) do
  TYPES[code] = name
end
for name, kind in pairs(KINDS) do
  KIND_NAMES[kind[1]], TYPES[kind[1]] = name, kind[2]
end
-- stylua: ignore
local FOREIGN_KINDS = {
  c = "complex numbers", f = "long doubles", O = "Python objects", S = "text", U = "text", V = "records",
  M = "dates", m = "durations",
}
--- Elements are moved as integers of their size, so that every NaN keeps its bits.
local BITS = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong" }

--- A float, which cannot wrap around.
---@param shape integer[]
---@return number
local function product(shape)
  local count = 1.0
  for _, length in ipairs(shape) do
    if length == 0 then return 0 end
    count = count * length
  end
  return count
end

---@param path string
---@param dictionary string a Python literal
---@param takes_complex boolean?
---@return clengine.NpyHeader
---@return string code NumPy's for the elements
local function parse_header(path, dictionary, takes_complex)
  local function field(name, pattern)
    return dictionary:match(("['\"]%s['\"]%%s*:%%s*%s"):format(name, pattern))
      or errors.raise("%s has a damaged header, with no readable '%s'", path, name)
  end
  local description = field("descr", "(['\"[][^'\"]*)")
  if description:find "^%[" then errors.raise("%s holds records; save one numeric field at a time", path) end
  local byte_order, code = description:match "^.([<>|=]?)(.*)"
  if not TYPES[code] or code:find "^c" and not takes_complex then
    local kind = FOREIGN_KINDS[code:sub(1, 1)] or "elements of an unknown type"
    if takes_complex and code == "c32" then kind = "complex long doubles" end
    errors.raise("%s holds %s (%s); expected integers, floats or booleans", path, kind, errors.describe(code))
  end

  local shape = {}
  for word in field("shape", "%((.-)%)"):gmatch "[^,%s]+" do
    local length = math.tointeger(tonumber(word:match "^(%d+)L?$" or ""))
    if not length then
      errors.raise("%s has a damaged header, with %s in its shape", path, errors.describe(word))
    end
    shape[#shape + 1] = length
  end
  if #shape > MAX_AXES then errors.raise("%s has %d axes, over the limit of %d", path, #shape, MAX_AXES) end
  if product(shape) >= 2 ^ 53 then
    errors.raise("%s claims an impossible %g elements", path, product(shape))
  end

  local order = ({ True = "F", False = "C" })[field("fortran_order", "(%a+)")]
  if not order then
    errors.raise("%s has a damaged header: 'fortran_order' is neither True nor False", path)
  end
  return {
    type = TYPES[code],
    shape = shape,
    order = order,
    big_endian = byte_order == ">" or (byte_order ~= "<" and HOST_IS_BIG_ENDIAN),
    count = math.tointeger(product(shape)) --[[@as integer]],
  },
    code
end

---@param file file*
---@param path string
---@param takes_complex boolean?
---@return clengine.NpyHeader
---@return string code
local function read_header(file, path, takes_complex)
  local function take(bytes)
    local piece = file:read(bytes) or ""
    if #piece < bytes then errors.raise("%s is truncated within its header", path) end
    return piece
  end
  local start, reason = file:read(#MAGIC)
  if not start then errors.raise(reason and "cannot read %s: %s" or "%s is empty", path, reason) end
  if start:find "^PK" then
    errors.raise("%s is a zip archive, such as .npz; unzip it for its .npy files", path)
  end
  if start ~= MAGIC:sub(1, #start) then errors.raise("%s is not a NumPy .npy file", path) end
  local major, minor = take(2):byte(1, 2)
  if major < 1 or major > 3 or minor ~= 0 then
    errors.raise("%s is in .npy version %d.%d; expected 1.0, 2.0 or 3.0", path, major, minor)
  end
  local length = major == 1 and ("<I2"):unpack(take(2)) or ("<I4"):unpack(take(4))
  if length > MAX_HEADER_BYTES then
    errors.raise("%s has a header of %d bytes, over the limit of %d", path, length, MAX_HEADER_BYTES)
  end
  return parse_header(path, take(length), takes_complex)
end

---@param call string
---@param path string
---@return file*
local function open(call, path)
  errors.expect(type(path) == "string", call, "a path", path)
  local file, reason = io.open(path, "rb")
  if not file then errors.raise("cannot read %s", reason) end
  return file --[[@as file*]]
end

--- Swaps in batches, since one call of pack takes only so many values.
---@param piece string
---@param size integer
---@return string
local function swap_bytes(piece, size)
  local swapped, batch = {}, 512
  local layout = ("i" .. size):rep(batch)
  for start = 1, #piece, batch * size do
    local format = layout:sub(1, (#piece - start + 1) // size * 2)
    swapped[#swapped + 1] = ("<" .. format):pack((">" .. format):unpack(piece, start))
  end
  return table.concat(swapped)
end

---@param file file*
---@param path string
---@param header clengine.NpyHeader
---@return clengine.Array
local function read_elements(file, path, header)
  local size = cl.sizeof(header.type)
  local wanted = header.count * size
  local function truncated(present)
    errors.raise("%s is truncated: it has %d bytes of data, and its shape needs %d", path, present, wanted)
  end
  -- A file that can be measured is refused before memory is taken for it.
  local start = file:seek()
  local present = start and file:seek "end" - start
  if present and present < wanted then truncated(present) end
  if start then file:seek("set", start) end

  local array = cl.array(header.type, header.count)
  local bytes <close> = array:view "uchar"
  local scalars <close> = array:view(header.type:match "%a+")
  local is_swapped = size > 1 and header.big_endian ~= HOST_IS_BIG_ENDIAN
  -- The volume readers' loops are faster than Lua's, but their module is optional, and takes no pipe.
  local has_voxels, voxels = pcall(require, "clengine.voxels")
  local stream <close> = has_voxels and start and voxels.open(path, false) or nil
  if stream and stream:seek(start) and stream:read(bytes) == wanted then
    if is_swapped then voxels.swap(scalars) end
    return array
  end
  for offset = 0, wanted - 1, PIECE_BYTES do
    local length = math.min(PIECE_BYTES, wanted - offset)
    local piece = file:read(length) or ""
    if #piece < length then truncated(offset + #piece) end
    if is_swapped then piece = swap_bytes(piece, cl.sizeof(scalars.type)) end
    bytes:copy(piece, { first = offset + 1 })
  end
  return array
end

--- The same elements with the last axis varying fastest instead of the first.
---@param stored clengine.Array
---@param shape integer[]
---@return clengine.Array
local function to_c_order(stored, shape)
  local array, bits = cl.array(stored.type, #stored), BITS[cl.sizeof(stored.type)]
  local source <close> = stored:view(bits)
  local target <close> = array:view(bits)
  local filled = 0
  local function walk(axis, first, stride)
    for position = first, first + (shape[axis] - 1) * stride, stride do
      if axis < #shape then
        walk(axis + 1, position, stride * shape[axis])
      else
        filled = filled + 1
        target[filled] = source[position]
      end
    end
  end
  walk(1, 1, 1)
  return array
end

--- What a file holds, without reading its elements.
---@param path string
---@return clengine.NpyHeader
function npy.header(path)
  local file <close> = open("npy.header", path)
  return (read_header(file, path))
end

--- Reads a file. The elements are in C order, last axis fastest, unless `keep_order` leaves them as stored.
---@param path string
---@param options { keep_order: boolean? }?
---@return clengine.Array array
---@return integer[] shape
---@return "C"|"F" order the file's
function npy.load(path, options)
  options = errors.check_options("npy.load", options, { "keep_order" })
  local file <close> = open("npy.load", path)
  local header = read_header(file, path)
  local array = read_elements(file, path, header)
  if header.order == "F" and not options.keep_order and #header.shape > 1 and #array > 1 then
    local stored <close> = array
    array = to_c_order(stored, header.shape)
  end
  return array, header.shape, header.order
end

--- Reads a file as it is stored, with booleans and complex numbers as such.
---@param path string
---@param check clengine.TensorCheck? called before the elements are read
---@return clengine.TensorData
function npy.read(path, check)
  local file <close> = open("npy.read", path)
  local header, code = read_header(file, path, true)
  local name = KIND_NAMES[code] or header.type
  if check then check(name, header.shape) end
  return { array = read_elements(file, path, header), shape = header.shape, type = name, order = header.order }
end

--- The file's shape. A vector's components are a last axis, unless the given shape already counts them.
---@param shape integer[]
---@param count integer
---@param components integer
---@return integer[]
local function stored_shape(shape, count, components)
  errors.expect(type(shape) == "table", "npy.save: shape", "a list of lengths", shape)
  local lengths = {}
  for axis, given in ipairs(shape) do
    lengths[axis] = type(given) == "number" and given >= 0 and math.tointeger(given)
    errors.expect(lengths[axis], "npy.save: shape", "whole numbers from 0", given)
  end
  if components > 1 and product(lengths) == count then lengths[#lengths + 1] = components end
  if #lengths > MAX_AXES then
    errors.raise("npy.save: %d axes are over the limit of %d", #lengths, MAX_AXES)
  end
  if product(lengths) ~= count * components then
    local shown = table.concat(lengths, ", ")
    errors.raise(
      "npy.save: the shape (%s) has %.0f elements, and the array has %d",
      shown,
      product(lengths),
      count
    )
  end
  return lengths
end

---@param path string
---@param code string
---@param shape integer[]
---@param order "C"|"F"
---@param bytes clengine.Array|string
local function write(path, code, shape, order, bytes)
  local dictionary = ("{'descr': '%s%s', 'fortran_order': %s, 'shape': (%s%s), }"):format(
    code:sub(2) == "1" and "|" or HOST_IS_BIG_ENDIAN and ">" or "<",
    code,
    order == "F" and "True" or "False",
    table.concat(shape, ", "),
    #shape == 1 and "," or ""
  )
  -- NumPy pads the header so that the elements start at a multiple of 64 bytes.
  local header = MAGIC .. ("<BBs2"):pack(1, 0, dictionary .. (" "):rep(-(#dictionary + 11) % 64) .. "\n")
  local contents <close> = cl.array("uchar", #header + #bytes):copy(header)
  if #bytes > 0 then contents:copy(bytes, { first = #header + 1 }) end
  cl.write_file(path, contents)
end

--- Writes an array or a buffer, whole or not at all.
---@param path string
---@param data clengine.Array|clengine.Buffer
---@param shape integer[]? one axis by default
---@param options { order: "C"|"F"|nil }? the order that the elements are already in
function npy.save(path, data, shape, options)
  errors.expect(type(path) == "string", "npy.save", "a path", path)
  local order = errors.check_options("npy.save", options, { "order" }).order or "C"
  errors.check_choice("npy.save", "order", order, { "C", "F" })
  errors.expect(
    cl.kind(data) == "array" or cl.kind(data) == "buffer",
    "npy.save",
    "an array or a buffer",
    data
  )
  local scalar, lanes = (type(data.type) == "string" and data.type or "") --[[@as string]]:match "^(%a+)(%d*)$"
  if not CODES[scalar] then errors.raise("npy.save: cannot save structs; view the data as a numeric type") end
  local components = math.tointeger(lanes) or 1
  if components > 1 and order == "F" then
    errors.raise('npy.save: vectors are a last axis, which needs order "C"; view the data as "%s"', scalar)
  end
  shape = stored_shape(shape or { #data }, #data, components)

  local fetched <close> = cl.kind(data) == "buffer" and (data --[[@as clengine.Buffer]]):read() or nil
  local array = fetched or data --[[@as clengine.Array]]
  local bytes <close> = array:view "uchar"
  local used, stride = components * cl.sizeof(scalar), cl.sizeof(array.type)
  local elements = used == stride and bytes
    or bytes:tostring():gsub(("(%s)%s"):format(("."):rep(used), ("."):rep(stride - used)), "%1")
  write(path, CODES[scalar], shape, order, elements)
end

--- Writes what `read` returns, whole or not at all.
---@param path string
---@param data clengine.TensorData
function npy.write(path, data)
  errors.expect_types("npy.write", "string table", path, data)
  local array, order = data.array, data.order or "C" ---@cast array -nil
  errors.expect(cl.kind(array) == "array", "npy.write", "an array", array)
  errors.check_choice("npy.write", "order", order, { "C", "F" })
  local code = KINDS[data.type] and KINDS[data.type][1] or CODES[data.type]
  errors.expect(code and TYPES[code] == array.type, "npy.write: type", "that of the array", data.type)
  local bytes <close> = array:view "uchar"
  write(path, code, stored_shape(data.shape, #array, 1), order, bytes)
end

return errors.strict("npy", npy)
