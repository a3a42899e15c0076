--- NRRD, attached or detached. teem reads it, in engine/modules/nrrd/reader.c.
local affine = require "clengine.volume.affine"
local geometry = require "clengine.geometry"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"
local text = require "clengine.text"

local nrrd = {}

-- stylua: ignore
local ELEMENTS = {
  ["signed char"] = "char", ["unsigned char"] = "uchar", short = "short", ["unsigned short"] = "ushort",
  int = "int", ["unsigned int"] = "uint", ["long long int"] = "long", ["unsigned long long int"] = "ulong",
  float = "float", double = "double",
}
local SPACES = {
  ["right-anterior-superior"] = "RAS",
  ["left-anterior-superior"] = "LAS",
  ["left-posterior-superior"] = "LPS",
}
local MM_PER_UNIT = { m = 1000, cm = 10, um = 1e-3, ["µm"] = 1e-3, micron = 1e-3, microns = 1e-3, nm = 1e-6 }
local SPATIAL_KINDS = { [""] = true, domain = true, space = true }
local AXIS_FIELDS = { size = true, kind = true, spacing = true, unit = true, direction = true }
--- The most bytes of voxels that a byte of each encoding can hold.
local BEST_RATIOS = { raw = 1, hex = 1, ASCII = 8, gzip = 1032 }

local SEARCHED_BYTES = 1 << 16

--- Where the header's line is that teem could not parse, as the start of a message.
---@param path string
---@param account string
---@return string
local function locate(path, account)
  local field = account:match "trouble parsing ([%a ]+) info"
  local start = field and field .. ":" or account:match 'field identifier from in "([^\n]*)"'
  if not start then return "" end
  local source <close> = file.open(path, false)
  start = start:lower():gsub("%s", "")
  for number, line in text.lines(text.normalise(source:head(SEARCHED_BYTES))) do
    if line:lower():gsub("%s", ""):sub(1, #start) == start then return ("line %d: "):format(number) end
  end
  return ""
end

--- teem's account has a line for each function that failed, and the cause in the last.
---@param path string
---@param account string? nil if the program died
---@return any never
local function refuse(path, account)
  if not account then file.refuse(path, "the file is damaged: the NRRD library could not get through it") end
  local name = assert(account):match 'couldn\'t open "(.-)" %(data file'
  if name then file.open_beside(path, name, true):close() end
  local cause =
    assert(account):match("[^\n]*%f[\n\0]%s*$"):gsub("^%[%w+%] ", ""):gsub("^[%w_]+: ", ""):gsub("%c", " ")
  local is_short = cause:find "got only" or cause:find "but received" or cause:find "EOF"
  local fault = is_short and "the file is truncated" or "it is not a sound NRRD file"
  local wanted, given = cause:match "space dimension is (%d+), but seem to have (%d+)"
  local hint = given and tonumber(given) > tonumber(wanted) and "; if a comma marks decimals, write a point"
    or ""
  cause = cause:match "^%s*(.-)%s*$":sub(1, 200)
  return file.refuse(path, "%s: %s%s%s", fault, locate(path, assert(account)), cause, hint)
end

---@param path string
---@param ... integer
---@return any process
local function start(path, ...)
  local reader = grid.start_reader(path, "NRRD", "libteem-dev", path, ...)
  local account = reader:receive()
  if account == "" then return reader end
  reader:close()
  return refuse(path, account)
end

---@param words string
---@return number[]? nil if the file gives none
local function vector(words)
  local x, y, z = words:match "(%S+) (%S+) (%S+)"
  x, y, z = tonumber(x), tonumber(y), tonumber(z)
  return x and y and z and { x, y, z } or nil
end

---@param path string
---@return table
local function read_header(path)
  local reader <close> = start(path)
  local header = { axes = {}, data_files = {} }
  while true do
    local name = reader:receive()
    if name == "" then return header end
    local value = name and reader:receive() or refuse(path, nil)
    if name == "size" then table.insert(header.axes, { number = #header.axes }) end
    if name == "data_file" then table.insert(header.data_files, value) end
    local owner = AXIS_FIELDS[name] and header.axes[#header.axes] or header
    owner[name] = value
    if name == "direction" or name == "origin" then owner[name] = vector(value) end
  end
end

--- Splits the axes into up to three of space, and those that count volumes.
---@param path string
---@param header table
---@return table[] spatial
---@return table[] others
local function sort_axes(path, header)
  local has_directions, spatial, others = false, {}, {}
  for _, axis in ipairs(header.axes) do
    axis.size = math.tointeger(tonumber(axis.size)) or 0
    if axis.direction and geometry.dot(axis.direction, axis.direction) == 0 and #header.axes > 3 then
      axis.direction = nil -- time, in a space that has it
    end
    has_directions = has_directions or axis.direction ~= nil
  end
  for _, axis in ipairs(header.axes) do
    local is_spatial = axis.direction or (not has_directions and SPATIAL_KINDS[axis.kind])
    local is_pixel = axis.kind:find "vector" and header.type == "unsigned char" and axis.number == 0
    if axis.kind:find "color" or (is_pixel and (axis.size == 3 or axis.size == 4)) then
      series.refuse_colour(path)
    end
    table.insert(is_spatial and #spatial < 3 and spatial or others, axis)
  end
  return spatial, others
end

---@param header table
---@param spatial table[]
---@param warnings string[]
---@return clengine.Affine
local function place(header, spatial, warnings)
  local axes, unit = {}, MM_PER_UNIT[header.space_unit] or 1
  for position = 1, 3 do
    local axis, along = spatial[position] or {}, { 0, 0, 0 }
    local spacing = tonumber(axis.spacing or "")
    along[position] = spacing and spacing * (MM_PER_UNIT[axis.unit] or 1) or 1
    axes[position] = axis.direction or along
  end
  if #spatial == 2 and spatial[1].direction then
    local normal = geometry.cross(axes[1], axes[2])
    axes[3] = geometry.scale(normal, 1 / geometry.length(normal) / unit)
  end
  local space = spatial[1].direction and SPACES[header.space:gsub("%-time$", "")]
  warnings[#warnings + 1] = not space and series.unknown_orientation "LPS" or nil
  local matrix = affine.from_axes(axes, header.origin, space or "LPS")
  return affine.scale_columns(matrix, { unit, unit, unit, unit })
end

--- The names and colours that 3D Slicer gave the segments of one layer. Its older files have a layer for each segment.
---@param header table
---@param layer integer from 0
---@return clengine.LabelTable
local function segments(header, layer)
  local names, colours = {}, {}
  for segment = 0, math.maxinteger do
    local prefix = ("Segment%d_"):format(segment)
    local name, shade = header[prefix .. "Name"], header[prefix .. "Color"]
    if not (name or shade) then break end
    local colour, label = vector(shade or ""), math.tointeger(tonumber(header[prefix .. "LabelValue"] or "1"))
    if label and label > 0 and (tonumber(header[prefix .. "Layer"] or "") or segment) == layer then
      names[label] = name and name ~= "" and utf8.len(name) and name:gsub("%c", " ") or nil
      if colour and math.min(table.unpack(colour)) >= 0 and math.max(table.unpack(colour)) <= 1 then
        colours[#colours + 1] = { label, table.unpack(colour) }
      end
    end
  end
  return { names = names, colours = colours }
end

--- teem would set aside all that a header promises before it finds the data short.
---@param path string
---@param header table
---@param bytes number
local function check_size(path, header, bytes)
  local ratio, names = BEST_RATIOS[header.encoding], header.data_files
  if header.data_pattern or not ratio then return end
  for part = 1, math.max(#names, 1) do
    local data <close> = names[part] and file.open_beside(path, names[part]) or file.open(path, false)
    local share = bytes / math.max(#names, 1)
    if share > data.size * ratio then
      data:refuse_as_short(share, (names[part] and ratio == 1 and "" or "at most ") .. data.size * ratio)
    end
  end
end

---@param path string
---@return clengine.VolumeSeries
function nrrd.open(path)
  local header = read_header(path)
  local element = ELEMENTS[header.type]
  if not element then file.refuse(path, "its voxels are of type %s, which is not supported", header.type) end
  local spatial, others = sort_axes(path, header)
  local sizes, order, warnings = {}, {}, {}
  for position, axis in ipairs(spatial) do
    sizes[position], order[position] = axis.size, axis.number
  end
  local dims = series.check_dims(path, #sizes > 0 and sizes or { others[1].size })
  for _, axis in ipairs(others) do
    dims[#dims + 1], order[#order + 1] = axis.size, axis.number
  end

  local layout = {
    path = path,
    dims = dims,
    element = element,
    affine = place(header, spatial, warnings),
    warnings = warnings,
    modality = header.modality and header.modality:upper():gsub("^D?W?MRI$", "MR"):match "^%u%u$",
    labels = function(index)
      return segments(header, index - 1)
    end,
  }
  check_size(path, header, series.bytes(layout))
  local made, voxels = series.new(layout)
  function made.each(first, last, visit)
    local reader <close> = start(path, first - 1, made.count, table.unpack(order))
    for index = first, last do
      local stored = file.allocate(path, element, voxels)
      if not reader:receive_into(stored) then refuse(path, nil) end
      visit(series.volume(layout, stored, index))
    end
  end
  return made
end

return nrrd
