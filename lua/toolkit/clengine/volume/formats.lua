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
local PICTURE_MARKS = { "^\x89PNG", "^\xFF\xD8\xFF" }
local TIFF_MARKS = { ["II*\0"] = true, ["MM\0*"] = true, ["II+\0"] = true, ["MM\0+"] = true }
local BY_EXTENSION =
  { mgh = "mgh", mgz = "mgh", mrc = "mrc", mrcs = "mrc", map = "mrc", ccp4 = "mrc", rec = "mrc", st = "mrc" }
local ZARR_FILES = { ["zarr.json"] = true, [".zattrs"] = true, [".zarray"] = true, [".zgroup"] = true }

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
  if TIFF_MARKS[head:sub(1, 4)] then return "tiff" end
  if BY_EXTENSION[extension] then return BY_EXTENSION[extension] end
  if ZARR_FILES[path:match "[^/]*$"] then return "zarr" end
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
    if head:find(mark) then file.refuse(path, "it is a PNG or JPEG picture, not a volume") end
  end
  if path:lower():find "%.nhdr$" or path:lower():find "%.nrrd$" then
    file.refuse(path, "it does not start with a line such as NRRD0005, as a NRRD header must")
  end
  return file.refuse(
    path,
    "it is not DICOM, NIfTI, Analyze, NRRD, MetaImage, TIFF, Zarr, MGH, MRC or .npy. If it is bare voxels, name their header, "
      .. "or give %s and %s",
    mention "raw.dims",
    mention "raw.type"
  )
end

--- A folder is a Zarr, TIFF slices if most of its names say so, or else DICOM.
---@param path string
---@return string? name nil for a file
local function recognise_folder(path)
  local entries, count, slices = grid.native().list(path), 0, 0
  if not entries then return nil end
  for name in pairs(ZARR_FILES) do
    local marker <close> = io.open(path .. "/" .. name)
    if marker then return "zarr" end
  end
  for name in pairs(entries) do
    count, slices = count + 1, slices + (name:lower():find "%.tiff?$" and 1 or 0)
  end
  return 2 * slices > count and "tiff" or "dicom"
end

--- Each reader but DICOM's has `open(path, head, options)`, where `head` is a file's first bytes.
---@param path string
---@param options clengine.LoadOptions
---@return clengine.VolumeSeries
function formats.open(path, options)
  local name, head = options.raw and "raw" or recognise_folder(path), ""
  if not name then
    local source <close> = file.open(path, false)
    head = source:head(HEAD_BYTES)
    name = recognise(path, head) or refuse(path, head)
  end
  if name == "dicom" then return reader(name).open(path, options.series, options.on_progress) end
  if options.series then file.refuse(path, "it is not DICOM, so it has no series to choose from") end
  if options.level and name ~= "zarr" then
    file.refuse(path, "it is not a Zarr, so it has no levels to choose from")
  end
  return reader(name).open(path, options.raw or head, options)
end

return formats
