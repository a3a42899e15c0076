--- NRRD, attached or detached. teem reads it, in engine/modules/nrrd/reader.c.
local affine = require "clengine.volume.affine"
local geometry = require "clengine.geometry"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local lengths = require "clengine.lengths"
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
local SPATIAL_KINDS = { [""] = true, domain = true, space = true }
local RGB_KINDS = { ["RGB-color"] = true, ["RGBA-color"] = true, ["3-color"] = true, ["4-color"] = true }
-- stylua: ignore
local AXIS_FIELDS = {
  size = true, kind = true, spacing = true, min = true, max = true, centring = true, unit = true, direction = true,
}
local LISTED_FIELDS = { data_file = "data_files", space_unit = "space_units", frame = "frames" }
--- The most bytes of voxels that a byte of each encoding can hold.
local BEST_RATIOS = { raw = 1, hex = 1, ASCII = 8, gzip = file.BEST_DEFLATE_RATIO }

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
  local header = { axes = {}, data_files = {}, space_units = {}, frames = {} }
  while true do
    local name = reader:receive()
    if name == "" then return header end
    local value = name and reader:receive() or refuse(path, nil)
    if name == "size" then table.insert(header.axes, { number = #header.axes }) end
    if LISTED_FIELDS[name] then table.insert(header[LISTED_FIELDS[name]], value) end
    local owner = AXIS_FIELDS[name] and header.axes[#header.axes] or header
    owner[name] = value
    if name == "direction" or name == "origin" then owner[name] = vector(value) end
  end
end

--- Makes numbers of an axis's fields, and finds its spacing and its first sample's place from its ends.
---@param axis table
local function measure(axis)
  axis.size = math.tointeger(tonumber(axis.size)) or 0
  local min, max, is_cell = tonumber(axis.min), tonumber(axis.max), axis.centring == "cell"
  local between_ends = min and max and (max - min) / (is_cell and axis.size or axis.size - 1)
  axis.spacing = tonumber(axis.spacing) or grid.is_length(math.abs(between_ends or 0)) and between_ends or nil
  axis.first = min and min + (is_cell and (axis.spacing or 1) / 2 or 0)
end

--- Those that have a direction; or else those of a spatial kind, where an axis with a spacing has the better claim.
---@param axes table[]
---@return table[]
local function spatial_axes(axes)
  local directed, plain = {}, {}
  for _, axis in ipairs(axes) do
    if axis.direction and geometry.dot(axis.direction, axis.direction) == 0 and #axes > 3 then
      axis.direction = nil -- time, in a space that has it
    end
    if axis.direction then table.insert(directed, axis) end
    if SPATIAL_KINDS[axis.kind] then table.insert(plain, axis) end
  end
  if #directed > 0 then return { table.unpack(directed, 1, 3) } end
  local first = axes[1]
  if #plain >= 3 and first.kind == "" and not first.spacing and first.size <= 4 and plain[2].spacing then
    table.remove(plain, 1) -- a vector's components
  end
  for position = #plain, 1, -1 do
    if #plain > 3 and not plain[position].spacing then table.remove(plain, position) end
  end
  return { table.unpack(plain, 1, 3) }
end

--- Splits the axes into up to three of space, one of colour, and those that count volumes.
---@param path string
---@param header table
---@return table[] spatial
---@return table[] others
---@return table? colour
local function sort_axes(path, header)
  for _, axis in ipairs(header.axes) do
    measure(axis)
  end
  local spatial, others, colour = spatial_axes(header.axes), {}, nil
  for _, axis in ipairs(header.axes) do
    local is_spatial = axis == spatial[1] or axis == spatial[2] or axis == spatial[3]
    local is_pixel = axis.kind:find "vector" and header.type == "unsigned char" and axis.number == 0
    local is_rgb = (RGB_KINDS[axis.kind] or is_pixel) and (axis.size == 3 or axis.size == 4)
    if is_rgb and not (colour or is_spatial) then
      colour = axis
    elseif axis.kind:find "color" then
      file.refuse(path, "its axis %d is of kind %s; expected one axis of RGB or RGBA", axis.number, axis.kind)
    elseif not is_spatial then
      table.insert(others, axis)
    end
  end
  return spatial, others, colour
end

--- Each of the space's coordinates has a unit of its own, and so has each axis without a direction.
---@param header table
---@param spatial table[]
---@param warnings string[]
---@return clengine.Affine
---@return string? unit if it is a specimen
---@return clengine.Assumptions
local function place(header, spatial, warnings)
  local axes, origin, shown, is_spaced = {}, {}, nil, true
  for row = 1, 3 do
    local axis = spatial[row] or { unit = "" }
    local mm, small = lengths.in_mm(axis.unit ~= "" and axis.unit or header.space_units[row], warnings)
    shown, origin[row] = shown or small, (header.origin and header.origin[row] or axis.first or 0) * mm
    for column = 1, 3 do
      local direction = (spatial[column] or {}).direction
      axes[column] = axes[column] or {}
      axes[column][row] = (direction and direction[row] or row == column and (axis.spacing or 1) or 0) * mm
    end
    is_spaced = is_spaced and (axis.direction or axis.spacing or not axis.size)
  end
  if #spatial == 2 and (spatial[1].direction or shown) then
    local normal = geometry.cross(axes[1], axes[2])
    axes[3] = geometry.scale(normal, (shown and geometry.length(axes[1]) or 1) / geometry.length(normal))
  end
  local space = spatial[1].direction and SPACES[header.space:gsub("%-time$", "")]
  shown = not space and shown or nil
  local assumed = {
    orientation = not (space or shown) and "LPS" or nil,
    spacing = not is_spaced and "1 where the header has none" or nil,
  }
  local own = shown and (header.space:find "^3D%-left" and "LAS" or "RAS")
  return affine.from_axes(axes, origin, space or own or "LPS"), shown, assumed
end

--- Names the fields that say more of the values than the stored numbers do.
---@param header table
---@param others table[] the axes that count volumes
---@param warnings string[]
local function note_unapplied(header, others, warnings)
  local low, high = tonumber(header.old_min), tonumber(header.old_max)
  if low and high then
    local notice = "its values are as stored, not from its old min of %g to its old max of %g"
    warnings[#warnings + 1] = notice:format(low, high)
  end
  local is_turned, kind = false, others[1] and others[1].kind or ""
  for row = 1, 3 do
    local along = vector(header.frames[row] or "")
    is_turned = is_turned or along ~= nil and math.abs(along[row] - 1) > 1e-3
  end
  if
    is_turned and (kind:find "vector" or kind:find "matrix" or kind:find "normal" or kind:find "gradient")
  then
    warnings[#warnings + 1] = "its components are as stored; its measurement frame is not applied"
  end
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
  local spatial, others, colour = sort_axes(path, header)
  local sizes, order, warnings = {}, {}, {}
  for position, axis in ipairs(spatial) do
    sizes[position], order[position] = axis.size, axis.number
  end
  local dims = series.check_dims(path, #sizes > 0 and sizes or { header.axes[1].size })
  order[#order + 1] = colour and colour.number
  for _, axis in ipairs(others) do
    dims[#dims + 1], order[#order + 1] = axis.size, axis.number
  end

  local matrix, unit, assumed = place(header, spatial, warnings)
  note_unapplied(header, others, warnings)
  local layout = {
    path = path,
    dims = dims,
    element = element,
    affine = matrix,
    unit = unit,
    warnings = warnings,
    assumed = assumed,
    modality = header.modality and header.modality:upper():gsub("^D?W?MRI$", "MR"):match "^%u%u$",
    labels = function(index)
      return segments(header, index - 1)
    end,
  }
  if colour then series.interleave(layout, colour.size, true) end
  check_size(path, header, series.stored_bytes(layout))
  local made, voxels = series.new(layout)
  -- teem sorts the samples into volumes, so with alpha it sends four for every three.
  local function part_of(index)
    return colour and (index - 1) // 3 * colour.size + (index - 1) % 3 or index - 1
  end
  function made.each(first, last, visit)
    local reader <close> = start(path, part_of(first), part_of(made.count + 1), table.unpack(order))
    for index = first, last do
      local stored = file.allocate(path, element, voxels)
      for _ = index > first and part_of(index - 1) + 1 or part_of(index), part_of(index) do
        if not reader:receive_into(stored) then refuse(path, nil) end
      end
      visit(series.volume(layout, stored, index))
    end
  end
  return made
end

return nrrd
