--- NIfTI-1 and -2, as one file or a pair, and their forerunner Analyze 7.5.
local affine = require "clengine.volume.affine"
local file = require "clengine.volume.file"
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"
local lengths = require "clengine.lengths"
local series = require "clengine.volume.series"

local nifti = {}

local LARGEST_HEADER, EXTENSION_FLAG_BYTES = 540, 4
local UNITS = { [0] = "mm", "m", "mm", "um" }
local COLOUR_INTENTS = { [2003] = 3, [2004] = 4 } -- the size of the fifth dimension
local FIRST_CIFTI_INTENT, LAST_CIFTI_INTENT = 3000, 3099

--- By NIfTI's code. `part` is the type of half a complex number; without `element`, it cannot be read.
local DATATYPES = {
  [1] = { name = "1-bit" },
  [2] = { name = "uint8", element = "uchar" },
  [4] = { name = "int16", element = "short" },
  [8] = { name = "int32", element = "int" },
  [16] = { name = "float32", element = "float" },
  [32] = { name = "complex64", element = "float2", part = "float" },
  [64] = { name = "float64", element = "double" },
  [128] = { name = "RGB", element = "uchar", samples = 3 },
  [256] = { name = "int8", element = "char" },
  [512] = { name = "uint16", element = "ushort" },
  [768] = { name = "uint32", element = "uint" },
  [1024] = { name = "int64", element = "long" },
  [1280] = { name = "uint64", element = "ulong" },
  [1536] = { name = "float128" },
  [1792] = { name = "complex128", element = "double2", part = "double" },
  [2048] = { name = "complex256" },
  [2304] = { name = "RGBA", element = "uchar", samples = 4 },
}

--- Splits "scan.hdr.gz" into "scan", "hdr" and ".gz".
---@param path string
---@return string? stem
---@return string extension
---@return string suffix
local function split_name(path)
  local suffix = path:match "%.[gG][zZ]$" or ""
  local stem, extension = path:sub(1, #path - #suffix):match "^(.*)%.(%a+)$"
  return stem, extension or "", suffix
end

--- Opens the other half of a pair, which may be compressed or not whatever the named half is.
---@param path string
---@param wanted "hdr"|"img"
---@return clengine.VoxelFile
local function open_partner(path, wanted)
  local stem, extension, suffix = split_name(path)
  local name = stem .. "." .. (extension:find "^%u+$" and wanted:upper() or wanted)
  local partner, reason = file.try_open(name .. suffix, suffix ~= "")
  partner = partner or file.try_open(suffix == "" and name .. ".gz" or name, suffix == "")
  if not partner then
    local role = wanted == "hdr" and "header" or "data"
    file.refuse(path, "its %s file %s: %s", role, (name .. suffix):gsub("%c", "?"), reason)
  end
  return assert(partner)
end

---@param source clengine.VoxelFile
---@return table
local function read_header(source)
  local bytes = source:head(LARGEST_HEADER + EXTENSION_FLAG_BYTES)
  local header, size =
    errors.require_optional("clengine.nifti", "NIfTI reader", "libnifti2-dev").header(bytes)
  if #bytes == 0 then file.refuse(source.path, "the file is empty") end
  if size then
    file.refuse(source.path, "the file is truncated: it has %d of the header's %d bytes", #bytes, size)
  end
  if not header then
    file.refuse(source.path, "it is not a NIfTI volume (.nii, .nii.gz, or .hdr with .img)")
  end
  -- Analyze spells its unit out, where NIfTI has an intent's parameter.
  header.unit = header.version == 0 and bytes:sub(57, 60):match "^%a%a+"
    or UNITS[header.units or 0]
    or "code " .. header.units
  local has_extensions = header.version > 0 and (bytes:byte(header.size + 1) or 0) ~= 0
  header.label_tables = has_extensions
      and require("clengine.volume.nifti_labels").read(source, header.size + EXTENSION_FLAG_BYTES, header)
    or {}
  return header
end

---@param path string
---@param header table
---@return { name: string, element: string, part: string?, samples: integer? }
local function check_datatype(path, header)
  local datatype = DATATYPES[header.datatype]
  if not datatype then file.refuse(path, "its header has the unknown data type %d", header.datatype) end
  if header.intent and header.intent >= FIRST_CIFTI_INTENT and header.intent <= LAST_CIFTI_INTENT then
    file.refuse(path, "it is a CIFTI matrix, not a volume")
  end
  if not datatype.element then
    file.refuse(path, "its voxels are %s, which is not supported", datatype.name)
  end
  return datatype
end

--- The sizes as stored, and at least three.
---@param path string
---@param header table
---@return integer[]
local function check_dims(path, header)
  if header.rank < 1 or header.rank > 7 then
    file.refuse(path, "its header gives %d dimensions; expected 1 to 7", header.rank)
  end
  return series.check_dims(path, table.move(header.dims, 1, header.rank, 1, {}))
end

---@param header table
---@param warnings string[]
---@return number[]
local function stored_spacing(header, warnings)
  local spacing = {}
  for axis, stored in ipairs(header.spacing) do
    local is_given = grid.is_length(math.abs(stored))
    spacing[axis] = is_given and math.abs(stored) or 1
    if not is_given and axis <= header.rank then
      warnings[#warnings + 1] = ("the spacing along axis %d is %g; taking 1"):format(axis, stored)
    end
  end
  return spacing
end

--- As in nibabel and SPM: Analyze's LAS, about the volume's centre.
---@param spacing number[]
---@param dims integer[]
---@return clengine.Affine
local function assumed_affine(spacing, dims)
  local matrix = affine.diagonal { -spacing[1], spacing[2], spacing[3] }
  for axis = 1, 3 do
    matrix[axis][4] = -matrix[axis][axis] * (dims[axis] - 1) / 2
  end
  return matrix
end

--- The sform, else the qform, else an assumption; in the file's units.
---@param header table
---@param dims integer[]
---@param warnings string[]
---@param is_microscopic boolean
---@return clengine.Affine
---@return boolean is_stated
local function choose_affine(header, dims, warnings, is_microscopic)
  local sform, qform = header.sform, header.unit_qform
  if sform and affine.is_usable(sform) then
    if qform and affine.handedness(sform) * affine.handedness(qform) < 0 then
      warnings[#warnings + 1] =
        "the sform and the qform mirror each other, so left and right may be swapped; taking the sform"
    end
    return sform, true
  end
  if sform then warnings[#warnings + 1] = "the sform cannot be inverted, and is ignored" end
  local spacing = stored_spacing(header, warnings)
  qform = qform and affine.scale_columns(qform, spacing)
  if qform and affine.is_usable(qform) then return qform, true end
  return is_microscopic and affine.diagonal(spacing) or assumed_affine(spacing, dims), false
end

---@param path string
---@param header table
---@return number
local function check_offset(path, header)
  local offset = header.offset
  -- nifti1.h: in a single file, any offset inside the header means right after it.
  local least = header.size + EXTENSION_FLAG_BYTES
  if header.is_single_file and offset < least then return least end
  if offset % 1 ~= 0 or offset < 0 then
    file.refuse(path, "its header puts the voxels at the impossible offset %g", offset)
  end
  return offset
end

--- The header, and the file that has the voxels.
---@param path string
---@return table
---@return fun(): clengine.VoxelFile
local function locate(path)
  local _, extension, suffix = split_name(path)
  local is_data = extension:lower() == "img"
  local function open_named()
    return file.open(path, not is_data or suffix ~= "")
  end
  local named <close> = open_named()
  local partner <close> = is_data and open_partner(path, "hdr") or nil
  local header = read_header(partner or named)
  if is_data and header.is_single_file then
    file.refuse(path, "the header beside it is that of a single .nii file, not of a pair")
  end
  if is_data or header.is_single_file then return header, open_named end
  if extension:lower() ~= "hdr" then
    file.refuse(path, "it is not a single-file NIfTI volume; if it is the header of a pair, name it .hdr")
  end
  return header, function()
    return open_partner(path, "img")
  end
end

---@param header table
---@return number slope
---@return number intercept
local function scaling(header)
  if header.slope == 0 or not grid.is_finite(header.slope) then return 1, 0 end
  return header.slope, grid.is_finite(header.intercept) and header.intercept or 0
end

--- Colours are a data type, whose numbers are never scaled, or else a fifth dimension.
---@param layout clengine.VoxelLayout
---@param header table
---@param samples integer?
local function add_colours(layout, header, samples)
  local dims, planes = layout.dims, COLOUR_INTENTS[header.intent]
  if samples then
    layout.slope, layout.intercept = 1, 0
    series.interleave(layout, samples, true)
    if header.version > 0 then return end
    table.insert(layout.warnings, "Analyze may store each colour as a plane; taking them side by side")
  elseif planes then
    if #dims ~= 5 or dims[4] ~= 1 or dims[5] ~= planes then
      local shown = table.concat(dims, "x")
      file.refuse(layout.path, "it is a colour image of size %s; expected XxYxZx1x%d", shown, planes)
    end
    layout.dims = { table.unpack(dims, 1, 3) }
    series.add_rgb(layout)
  end
end

--- Reads a header, and checks it against the file's size.
---@param path string
---@return clengine.VolumeSeries
function nifti.open(path)
  local header, open_data = locate(path)
  local datatype, dims, start =
    check_datatype(path, header), check_dims(path, header), check_offset(path, header)
  local warnings = {}
  local mm, shown = lengths.in_mm(header.unit, warnings)
  local matrix, is_stated = choose_affine(header, dims, warnings, shown ~= nil)
  local slope, intercept = scaling(header)
  if datatype.part then
    if intercept ~= 0 then
      file.refuse(path, "its voxels are complex and have an intercept, which is not supported")
    end
    slope, warnings[#warnings + 1] = math.abs(slope), "the voxels are complex; taking their magnitude"
  end

  local layout = {
    path = path,
    dims = dims,
    element = datatype.element,
    part = datatype.part,
    is_swapped = header.is_swapped,
    affine = affine.scale_columns(matrix, { mm, mm, mm, mm }),
    unit = not is_stated and shown or nil,
    slope = slope,
    intercept = intercept,
    warnings = warnings,
    assumed = { orientation = not (is_stated or shown) and "LAS" or nil },
    labels = function(index)
      return header.label_tables[header.label_tables[2] and index or 1]
    end,
  }
  add_colours(layout, header, datatype.samples)
  local made = series.contiguous(layout, start, open_data)
  made.type = datatype.name
  return made
end

return nifti
