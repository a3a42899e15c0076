--- Chooses the reader for a path, by the file's first bytes where a format has a mark, and else by its name.
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local mention = require("clengine.options").mention
local text = require "clengine.text"

local formats = {}

local HEAD_BYTES = 132
local NIFTI_NAMES = { nii = true, hdr = true, img = true }
local TEXT_HEADER_NAMES = { nrrd = true, nhdr = true, mha = true, mhd = true }
local NIFTI_SIZES = { [348] = true, [540] = true }
local PICTURE_MARKS = { "^\x89PNG", "^\xFF\xD8\xFF", "^II%*\0", "^MM\0%*" }

--- A reader is loaded only for its own files.
---@param name string
---@return any
local function reader(name)
  return (require("clengine.volume." .. name))
end

---@param path string
---@param head string
---@return string? name
local function recognise(path, head)
  local extension = path:lower():gsub("%.gz$", ""):match "%.(%w+)$"
  if head:sub(129) == "DICM" then return "dicom" end
  if NIFTI_NAMES[extension] then return "nifti" end
  if text.normalise(head):find "^%s*NRRD" then return "nrrd" end
  if TEXT_HEADER_NAMES[extension] and head:find "^.?.?.?\0[%g%s]\0" then
    file.refuse(path, "its header is UTF-16; expected text in UTF-8")
  end
  if head:find "^\x93NUMPY" or extension == "npy" or extension == "npz" then return "numpy" end
  if extension == "mha" or extension == "mhd" then return "metaimage" end
  if extension ~= "raw" and reader("dicom.header").may_lack_preamble(head) then return "dicom" end
  local inflated <close> = file.open(path, true)
  local start = inflated:head(4)
  return #start == 4
      and (NIFTI_SIZES[("<i4"):unpack(start)] or NIFTI_SIZES[(">i4"):unpack(start)])
      and "nifti"
    or nil
end

---@param path string
---@param head string
---@return any never
local function refuse(path, head)
  if head == "" then file.refuse(path, "the file is empty") end
  if head:find "^PK\3\4" then file.refuse(path, "it is a zip archive; unzip it first") end
  for _, mark in ipairs(PICTURE_MARKS) do
    if head:find(mark) then file.refuse(path, "it is a PNG, JPEG or TIFF picture, not a volume") end
  end
  if path:lower():find "%.nhdr$" or path:lower():find "%.nrrd$" then
    file.refuse(path, "it does not start with a line such as NRRD0005, as a NRRD header must")
  end
  return file.refuse(
    path,
    "it is not DICOM, NIfTI, Analyze, NRRD, MetaImage or .npy. If it is bare voxels, name their header, "
      .. "or give %s and %s",
    mention "raw.dims",
    mention "raw.type"
  )
end

---@param path string
---@param options clengine.LoadOptions
---@return clengine.VolumeSeries
function formats.open(path, options)
  local name, head = options.raw and "raw" or grid.native().list(path) and "dicom", ""
  if not name then
    local source <close> = file.open(path, false)
    head = source:head(HEAD_BYTES)
    name = recognise(path, head) or refuse(path, head)
  end
  if name == "dicom" then return reader(name).open(path, options.series, options.on_progress) end
  if options.series then file.refuse(path, "it is not DICOM, so it has no series to choose from") end
  return reader(name).open(path, options.raw or head)
end

return formats
