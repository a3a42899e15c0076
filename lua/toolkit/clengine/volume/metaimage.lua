--- MetaImage, as ITK writes it: .mha with its voxels, or .mhd with the names of their files.
local affine = require "clengine.volume.affine"
local cl = require "clengine"
local errors = require "clengine.errors"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local lengths = require "clengine.lengths"
local series = require "clengine.volume.series"
local text = require "clengine.text"

local metaimage = {}

local LARGEST_HEADER, MOST_FILES, LONGEST_PATTERN = 1 << 20, 100000, 512
-- stylua: ignore
local ELEMENTS = {
  CHAR = "char", UCHAR = "uchar", SHORT = "short", USHORT = "ushort", INT = "int", UINT = "uint",
  LONG = "int", ULONG = "uint", LONG_LONG = "long", ULONG_LONG = "ulong", FLOAT = "float", DOUBLE = "double",
}
-- stylua: ignore
local SYNONYMS = {
  position = "offset", origin = "offset", rotation = "transformmatrix", orientation = "transformmatrix",
  imageposition = "offset", binarydatabyteordermsb = "elementbyteordermsb",
}
--- MetaImage's letters say where an axis comes from. These are where it then leads, in LPS.
-- stylua: ignore
local LEADS = {
  R = { 1, 0, 0 }, L = { -1, 0, 0 }, A = { 0, 1, 0 }, P = { 0, -1, 0 }, I = { 0, 0, 1 }, S = { 0, 0, -1 },
}

---@class clengine.MetaHeader
---@field path string
---@field fields table<string, string> by their names in lower case
---@field size integer
---@field rest string some of what follows the last field
---@field is_whole boolean whether that is all of it
local Header = {}
Header.__index = Header

---@param path string
---@return clengine.MetaHeader
local function read_header(path)
  local source <close> = file.open(path, false)
  local head, fields = source:head(math.min(source.size, LARGEST_HEADER)), {}
  for line, after in head:gmatch "([^\r\n]*)\r?\n?()" do
    local name, value = text.normalise(line):match "^%s*(%w+)%s*[=:]%s*(.*)"
    name = name and name:lower()
    if name then fields[SYNONYMS[name] or name] = value:match "^.*%S" or "" end
    if name == "elementdatafile" then
      local header = { path = path, fields = fields, size = after - 1, rest = head:sub(after) }
      header.is_whole = #head == source.size
      return setmetatable(header, Header)
    end
  end
  if source.size > LARGEST_HEADER then
    file.refuse(path, "it has no ElementDataFile within the limit of %d bytes for a header", LARGEST_HEADER)
  end
  return file.refuse(path, "it has no ElementDataFile, so it is truncated or not a MetaImage header")
end

---@param name string
---@return boolean? nil if it is absent
function Header:flag(name)
  local value = self.fields[name:lower()]
  return value and value:find "^[Tt1]" ~= nil
end

--- The first `count` numbers of a field, if it is there.
---@param name string
---@param count integer
---@return number[]?
function Header:numbers(name, count)
  local value, numbers = self.fields[name:lower()], {}
  if not value then return nil end
  local cells = text.cells(value, " ")
  for position = 1, count do
    local number = text.number((cells[position] or ""):gsub(",$", ""))
    if not number then
      file.refuse(self.path, "its %s is %s; expected %d numbers", name, errors.describe(value), count)
    end
    numbers[position] = math.tointeger(number) or number
  end
  return numbers
end

---@param name string
---@param count integer
---@return number[]
function Header:required(name, count)
  return self:numbers(name, count) or file.refuse(self.path, "its header has no %s", name)
end

--- Where each index leads in LPS, and whether the file says so. Writers that do not know give the identity.
---@param header clengine.MetaHeader
---@param rank integer
---@return number[][]
---@return boolean
local function directions(header, rank)
  local letters = (header.fields.anatomicalorientation or ""):upper():match "^[RLAPIS][RLAPIS][RLAPIS]"
  local matrix, axes = header:numbers("TransformMatrix", rank * rank), {}
  local is_known = letters ~= nil
  for axis = 1, 3 do
    axes[axis] = { table.unpack(LEADS[(not matrix and letters or "RAI"):sub(axis, axis)]) }
    for component = 1, matrix and axis <= rank and math.min(rank, 3) or 0 do
      local given = assert(matrix)[(axis - 1) * rank + component]
      is_known, axes[axis][component] = is_known or given ~= axes[axis][component], given
    end
  end
  return axes, is_known
end

---@param header clengine.MetaHeader
---@param rank integer
---@param warnings string[]
---@return clengine.Affine
---@return string? unit if it is a specimen
---@return clengine.Assumptions
local function place(header, rank, warnings)
  local in_space, unit = math.min(rank, 3), header.fields.distanceunits
  local spacing = header:numbers("ElementSpacing", in_space) or header:numbers("ElementSize", in_space) or {}
  local axes, is_known = directions(header, rank)
  local mm, shown = lengths.in_mm(unit ~= "?" and unit or nil, warnings)
  shown = not is_known and shown or nil
  local assumed = { orientation = not (is_known or shown) and "LPS" or nil }
  if is_known and (header.fields.centerofrotation or ""):find "[1-9]" then
    warnings[#warnings + 1] = "its CenterOfRotation is not applied"
  end
  local matrix = affine.from_axes(axes, header:numbers("Offset", in_space), shown and "RAS" or "LPS")
  return affine.scale_columns(affine.scale_columns(matrix, spacing), { mm, mm, mm, mm }), shown, assumed
end

---@param header clengine.MetaHeader
---@return clengine.VoxelLayout
local function read_layout(header)
  local path, fields = header.path, header.fields
  local rank = header:required("NDims", 1)[1]
  if not grid.is_count(rank) or rank > 10 then
    file.refuse(path, "its header gives %s dimensions; expected 1 to 10", rank)
  end
  local dims = series.check_dims(path, header:required("DimSize", rank))
  local channels = (header:numbers("ElementNumberOfChannels", 1) or { 1 })[1]
  if math.type(channels) ~= "integer" or channels < 1 then
    file.refuse(path, "its header gives the impossible ElementNumberOfChannels %s", channels)
  end
  local element = ELEMENTS[(fields.elementtype or ""):upper():gsub("^MET_", ""):gsub("_ARRAY$", "")]
  if not element then
    file.refuse(path, "its ElementType is %s, which is not supported", fields.elementtype or "missing")
  end
  if header:flag "BinaryData" == false then
    file.refuse(path, "its voxels are text, which is not supported")
  end

  for _, name in ipairs { "HeaderSizePerSlice", "HeaderSizesPerDataFile" } do
    if (fields[name:lower()] or ""):find "[1-9]" then file.refuse(path, "its %s is not supported", name) end
  end

  local warnings = {}
  local matrix, unit, assumed = place(header, rank, warnings)
  local layout = {
    path = path,
    dims = dims,
    element = element,
    is_swapped = (header:flag "ElementByteOrderMSB" or false) ~= series.HOST_IS_BIG_ENDIAN,
    affine = matrix,
    unit = unit,
    slope = (header:numbers("ElementToIntensityFunctionSlope", 1) or {})[1],
    intercept = (header:numbers("ElementToIntensityFunctionOffset", 1) or {})[1],
    warnings = warnings,
    assumed = assumed,
    modality = (fields.modality or ""):match "^MET_MOD_(%u%u)$",
  }
  if channels > 1 then
    series.interleave(layout, channels, element == "uchar" and (channels == 3 or channels == 4))
  end
  return layout
end

--- The files that a pattern names, with up to three numbers after it: the first, the last and the step. As in MetaIO,
--- they start at 1, and there is one for each place on the last axis.
---@param header clengine.MetaHeader
---@return string[]? nil if ElementDataFile is no pattern
local function numbered_names(header)
  local pattern, numbers = header.fields.elementdatafile, {}
  if #pattern > LONGEST_PATTERN then return nil end
  while #numbers < 3 do
    local before, number = pattern:match "^(.*%S)%s+(%d+)$"
    if not before or #number >= 10 then break end
    pattern = before
    table.insert(numbers, 1, tonumber(number))
  end
  if not pattern:find "^[^%%]*%%%d?%d?d[^%%]*$" then return nil end
  local rank = header:required("NDims", 1)[1]
  local count, names = header:required("DimSize", rank)[rank], {}
  local first = numbers[1] or 1
  local last = numbers[2] or first + math.min(count, MOST_FILES + 1) - 1
  local step = numbers[3] or (last - first) // math.max(1, count - 1)
  for number = first, last, math.max(1, step) do
    names[#names + 1] = pattern:format(number)
    if #names > MOST_FILES then file.refuse(header.path, "it names over %d data files", MOST_FILES) end
  end
  return names
end

--- The files that hold the voxels, in equal parts; none if the header's own does.
---@param header clengine.MetaHeader
---@return string[]
local function data_names(header)
  local value, names = header.fields.elementdatafile, {}
  if value:upper() == "LOCAL" then return names end
  if value:find "^LIST%f[%s\0]" then
    if not header.is_whole then
      file.refuse(header.path, "its list of files passes the limit of %d bytes for a header", LARGEST_HEADER)
    end
    for name in header.rest:gmatch "%S[^\r\n]*" do
      names[#names + 1] = name:match "^.*%S"
    end
  elseif value ~= "" then
    names = numbered_names(header) or { value:match '^"(.*)"$' or value }
  end
  if #names == 0 then file.refuse(header.path, "its ElementDataFile names no file") end
  return names
end

--- Opens one part of the voxels, and finds where it starts.
---@param header clengine.MetaHeader
---@param name string? nil for the header's own file
---@param bytes number
---@return clengine.VoxelFile
---@return integer start
local function open_part(header, name, bytes)
  local skipped = (header:numbers("HeaderSize", 1) or { 0 })[1]
  if math.type(skipped) ~= "integer" or skipped < -1 then
    file.refuse(header.path, "its header gives the impossible HeaderSize %s", skipped)
  end
  local is_compressed = header:flag "CompressedData"
  local data = name and file.open_beside(header.path, name) or file.open(header.path, false)
  local least = name and 0 or header.size
  if skipped == -1 and not is_compressed then return data, math.floor(math.max(least, data.size - bytes)) end
  return data, math.max(least, skipped)
end

--- All the voxels, from compressed data or several files.
---@param header clengine.MetaHeader
---@param names string[]
---@param bytes integer in each part
---@param whole clengine.Array? nil only checks the sizes
local function read_parts(header, names, bytes, whole)
  for part = 1, math.max(#names, 1) do
    local opened, start = open_part(header, names[part], bytes)
    local data <close> = opened
    local is_compressed = header:flag "CompressedData"
    data:expect(start + bytes, is_compressed)
    local room = whole and whole:slice((part - 1) * bytes + 1, bytes)
    if room and is_compressed then
      data:inflate(start, room)
    elseif room and data:read_some(start, room) < bytes then
      data:refuse_as_short(start + bytes, "fewer")
    end
  end
end

---@param path string
---@return clengine.VolumeSeries
function metaimage.open(path)
  local header = read_header(path)
  local layout, names = read_layout(header), data_names(header)
  local made, voxels = series.new(layout)
  local bytes, parts = math.floor(series.stored_bytes(layout)), math.max(#names, 1)
  if parts == 1 and not header:flag "CompressedData" then
    local data, start = open_part(header, names[1], bytes)
    data:close()
    return series.contiguous(layout, start, function()
      return (open_part(header, names[1], bytes))
    end)
  end

  local slices = layout.dims[3] * made.count // (layout.samples and layout.dims[4] or 1)
  if slices % parts ~= 0 then file.refuse(path, "it names %d data files for %d slices", parts, slices) end
  read_parts(header, names, bytes // parts)
  function made.each(first, last, visit)
    local whole = file.allocate(path, layout.element, bytes // cl.sizeof(layout.element))
    local _ <close> = made.count > 1 and whole or nil
    read_parts(header, names, bytes // parts, whole:view "uchar")
    local function read(skipped, count)
      return made.count > 1 and whole:slice(skipped + 1, count):copy() or whole
    end
    for index = first, last do
      visit(series.volume(layout, series.gather(layout, index, 0, voxels, read)))
    end
  end
  return made
end

return metaimage
