--- MRC and CCP4 maps, after MRC2014. The voxels stay as stored: the axis order and the cell go into the affine.
local affine = require "clengine.volume.affine"
local file = require "clengine.volume.file"
local geometry = require "clengine.geometry"
local grid = require "clengine.volume.grid"
local series = require "clengine.volume.series"

local mrc = {}

local HEADER_BYTES, MM_PER_ANGSTROM = 1024, 1e-7
local IMOD_STAMP, IMOD_SIGNED_BYTES, IMOD_USUAL_ORIGIN, IMOD_FOUR_BITS = 1146047817, 1, 4, 16
local RGB_MODE = 16
local ELEMENTS = { [0] = "char", "short", "float", [6] = "ushort", [12] = "half", [RGB_MODE] = "uchar" }
local AXIS_ORDERS = { ["123"] = 1, ["132"] = 1, ["213"] = 1, ["231"] = 1, ["312"] = 1, ["321"] = 1 }

--- Each field's first word, from 1 as in the specification, and its format. `sizes`, `start` and `axes` go by
--- columns, rows and sections; the other triples by X, Y and Z.
local FIELDS = {
  sizes = { 1, "i4i4i4" },
  mode = { 4, "i4" },
  start = { 5, "i4i4i4" },
  sampling = { 8, "i4i4i4" },
  lengths = { 11, "fff" },
  angles = { 14, "fff" },
  axes = { 17, "i4i4i4" },
  range = { 20, "ff" },
  space_group = { 23, "i4" },
  extended_bytes = { 24, "i4" },
  skew_flag = { 25, "i4" },
  imod_stamp = { 39, "i4" },
  imod_flags = { 40, "i4" },
  origin = { 50, "fff" },
  mark = { 53, "c3" },
}

---@param bytes string
---@param is_big_endian boolean
---@return table? header nil if it makes no sense in that byte order
local function decode(bytes, is_big_endian)
  local header = { is_big_endian = is_big_endian }
  for name, field in pairs(FIELDS) do
    local values = { ((is_big_endian and ">" or "<") .. field[2]):unpack(bytes, 4 * field[1] - 3) }
    table.remove(values)
    header[name] = #values > 1 and values or values[1]
  end
  if header.imod_stamp ~= IMOD_STAMP then header.imod_flags = nil end
  return header.mode >> 16 == 0 and header.axes[1] >> 16 == 0 and header or nil
end

--- Old files have no machine stamp, and some have the wrong one.
---@param source clengine.VoxelFile
---@return table
local function read_header(source)
  local bytes = source:header(HEADER_BYTES)
  local is_stamped_big = bytes:byte(213) == 0x11
  return decode(bytes, is_stamped_big)
    or decode(bytes, not is_stamped_big)
    or file.refuse(source.path, "it is not an MRC or CCP4 map")
end

--- Bytes were often unsigned before MRC2014, and IMOD says whether its own are.
---@param path string
---@param header table
---@param warnings string[]
---@return string
local function choose_element(path, header, warnings)
  local element, flags = ELEMENTS[header.mode], header.imod_flags
  if not element then file.refuse(path, "its voxels are of mode %d, which is not supported", header.mode) end
  if element ~= "char" then return element end
  if flags and flags & IMOD_FOUR_BITS ~= 0 then
    file.refuse(path, "its voxels have four bits, which is not supported")
  end
  if flags then return flags & IMOD_SIGNED_BYTES ~= 0 and "char" or "uchar" end
  if not (header.range[1] >= 0 and header.range[2] > 127) then return "char" end
  warnings[#warnings + 1] = ("its header gives a maximum of %g; taking its bytes as unsigned"):format(
    header.range[2]
  )
  return "uchar"
end

--- Space groups 401 to 630 mark a stack of volumes, each of MZ sections.
---@param path string
---@param header table
---@return integer[]
local function check_dims(path, header)
  local dims, depth = series.check_dims(path, header.sizes), header.sampling[3]
  if header.space_group < 401 or header.space_group > 630 or depth == dims[3] then return dims end
  if depth < 1 or dims[3] % depth ~= 0 then
    file.refuse(path, "its %d sections are no stack of volumes of %d", dims[3], depth)
  end
  return { dims[1], dims[2], depth, dims[3] // depth }
end

--- The directions of the cell's edges, as crystallography lays them: a along X, and b in the plane of X and Y.
---@param angles number[] in degrees; 0 if the writer left them out
---@return number[][]
local function cell_edges(angles)
  local cosines = {}
  for axis, angle in ipairs(angles) do
    cosines[axis] = (angle == 0 or angle == 90) and 0 or math.cos(math.rad(angle))
  end
  local alpha, beta, gamma = table.unpack(cosines)
  local sine = math.sqrt(1 - gamma ^ 2)
  local along_y = (alpha - beta * gamma) / sine
  return { { 1, 0, 0 }, { gamma, sine, 0 }, { beta, along_y, math.sqrt(1 - beta ^ 2 - along_y ^ 2) } }
end

--- In mm along X, Y and Z, and the unit to show it in.
---@param header table
---@param assumed clengine.Assumptions
---@return number[]
---@return "Å"|"px"
local function cell_spacing(header, assumed)
  local known, spacing = {}, {}
  for axis = 1, 3 do
    local step = header.lengths[axis] / header.sampling[axis] * MM_PER_ANGSTROM
    known[axis] = grid.is_length(step) and step or nil
  end
  local other = known[1] or known[2] or known[3]
  for axis = 1, 3 do
    spacing[axis] = known[axis] or other or 1
  end
  if not (known[1] and known[2] and known[3]) then
    assumed.spacing = other and ("%g Å where the cell has no length"):format(other / MM_PER_ANGSTROM)
      or "1 mm"
  end
  return spacing, other and "Å" or "px"
end

--- ORIGIN, unless it is zero or the header is older than that field.
---@param header table
---@return number[]? in mm
local function stated_origin(header)
  if header.mark ~= "MAP" or geometry.length(header.origin) == 0 then return nil end
  local is_negated = header.imod_flags and header.imod_flags & IMOD_USUAL_ORIGIN == 0
  return geometry.scale(header.origin, is_negated and -MM_PER_ANGSTROM or MM_PER_ANGSTROM)
end

---@param path string
---@param header table
---@param spacing number[]
---@param warnings string[]
---@return clengine.Affine
local function place(path, header, spacing, warnings)
  local order = table.concat(header.axes) == "000" and { 1, 2, 3 } or header.axes
  if not AXIS_ORDERS[table.concat(order)] then
    file.refuse(path, "its axis order is %s; expected 1, 2 and 3 in any order", table.concat(order, ", "))
  end
  local edges, steps, start = cell_edges(header.angles), {}, {}
  for index, axis in ipairs(order) do
    steps[index] = geometry.scale(edges[axis], spacing[axis])
  end
  for row, components in ipairs(geometry.transpose(steps)) do
    start[row] = geometry.dot(components, header.start)
  end
  local origin = stated_origin(header)
  local gap = origin and geometry.length(start) > 0 and geometry.length(geometry.advance(origin, start, -1))
  if gap and gap > spacing[1] / 2 then
    warnings[#warnings + 1] = "its ORIGIN and its NSTART disagree; taking the ORIGIN"
  end
  if header.skew_flag == 1 then
    warnings[#warnings + 1] = "its skew transformation (LSKFLG) is not applied"
  end
  return affine.from_axes(steps, origin or start, "RAS")
end

---@param path string
---@return clengine.VolumeSeries
function mrc.open(path)
  local function open()
    return file.open(path, true)
  end
  local source <close> = open()
  local header, warnings, assumed = read_header(source), {}, {}
  if header.extended_bytes < 0 then
    file.refuse(path, "its extended header has the impossible size %d", header.extended_bytes)
  end
  local spacing, unit = cell_spacing(header, assumed)
  local layout = {
    path = path,
    dims = check_dims(path, header),
    element = choose_element(path, header, warnings),
    is_swapped = header.is_big_endian ~= series.HOST_IS_BIG_ENDIAN,
    affine = place(path, header, spacing, warnings),
    unit = unit,
    warnings = warnings,
    assumed = assumed,
  }
  if header.mode == RGB_MODE then series.interleave(layout, 3, true) end
  return series.contiguous(layout, HEADER_BYTES + header.extended_bytes, open)
end

return mrc
