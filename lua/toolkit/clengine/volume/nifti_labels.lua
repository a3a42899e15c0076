--- The label tables in a NIfTI header's extensions.
local errors = require "clengine.errors"
local label_xml = require "clengine.volume.label_xml"
local series = require "clengine.volume.series"

local nifti_labels = {}

local MOST_BYTES = 4 << 20
local PREFIX_BYTES = 8 -- an extension's size, which counts these, and its code

--- The code is no guide: Workbench writes Caret's, 30, and TotalSegmentator writes 0. Damage means no labels.
---@param source clengine.VoxelFile
---@param start integer where the extensions begin
---@param header table
---@return clengine.LabelTable[] tables one for each volume, or one for all, or none
function nifti_labels.read(source, start, header)
  local room = header.is_single_file and header.offset - start or MOST_BYTES
  if room ~= room or room <= PREFIX_BYTES then return {} end
  local is_read, bytes = pcall(source.part, source, start, math.floor(math.min(room, MOST_BYTES)))
  if errors.is_interruption(not is_read and bytes) then error(bytes, 0) end
  local is_big_endian = header.is_swapped ~= series.HOST_IS_BIG_ENDIAN
  local position = 1
  while is_read and position + PREFIX_BYTES <= #bytes do
    local size = (is_big_endian and ">i4" or "<i4"):unpack(bytes, position)
    if size < PREFIX_BYTES or position + size - 1 > #bytes then break end
    local contents = bytes:sub(position + PREFIX_BYTES, position + size - 1)
    if contents:find("<LabelTable", 1, true) then return label_xml.parse(contents) end
    position = position + size
  end
  return {}
end

return nifti_labels
