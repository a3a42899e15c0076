--- Finds the images in a folder, groups them into stacks of like frames, and chooses one.
local attributes = require "clengine.volume.dicom.attributes"
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local header = require "clengine.volume.dicom.header"
local mention = require("clengine.options").mention

local catalogue = {}

--- Frames of one series with one size and orientation.
---@class clengine.DicomStack
---@field frames clengine.DicomFrame[] as stored
---@field warnings string[]
---@field fault string? why it is no volume

local MOST_FILES = 200000
local HEAD_BYTES = 256
local DIRECTORY_CLASS = "1.2.840.10008.1.3.10"
--- With fewer frames, an orientation within a series is a locator and no stack of its own.
local FEWEST_FRAMES = 3
local TOLERANCE = 1e-3
local OTHER_FORMATS = { nii = true, hdr = true, nrrd = true, nhdr = true, mha = true, mhd = true, npy = true }

---@param folder string
---@param paths string[]
---@param root string
local function list_files(folder, paths, root)
  local kinds, reason = grid.native().list(folder)
  if not kinds then file.refuse(folder, "%s", reason) end
  local prefix = folder:gsub("/+$", "") .. "/"
  for name, kind in pairs(kinds) do
    local path = prefix .. name
    if kind == "folder" then
      list_files(path, paths, root)
    elseif #paths < MOST_FILES then
      paths[#paths + 1] = path
    else
      file.refuse(root, "it holds over %d files; name the folder of one study", MOST_FILES)
    end
  end
end

--- Such a file cannot tell its series, so any of them may lack a slice.
---@param path string
---@param root string
local function refuse_as_damaged(path, root)
  local advice = path ~= root and "; move it out of the folder to read the rest" or ""
  file.refuse(path, "the file is truncated or damaged within its DICOM header%s", advice)
end

--- The images among some files. Only the mark of DICOM makes an unreadable file a fault.
---@param root string
---@param paths string[]
---@param progress function
---@return clengine.DicomImage[]
---@return string[] blanks files that may be images cut short before their mark
local function read_images(root, paths, progress)
  local images, blanks = {}, {}
  local running <close> = setmetatable({}, {
    __close = function(self)
      if self.reader then self.reader:close() end
    end,
  })
  for position, path in ipairs(paths) do
    progress(position, #paths, "file")
    local source <close> = file.open(path, false)
    local head = source:head(HEAD_BYTES)
    local is_marked = head:sub(129, 132) == "DICM"
    if (is_marked or header.may_lack_preamble(head)) and not head:find(DIRECTORY_CLASS, 1, true) then
      running.reader = running.reader or attributes.start_reader(root)
      local image, is_damaged = header.read(running.reader, source)
      if is_damaged and is_marked then refuse_as_damaged(path, root) end
      if is_damaged then running.reader = running.reader:close() end
      images[#images + 1] = image
    elseif #head < 132 and path:lower():find "%.dcm$" then
      refuse_as_damaged(path, root)
    elseif #head < 132 and head:find "^%z*D?I?C?$" and not path:find "/%.[^/]*$" then
      blanks[#blanks + 1] = path
    end
  end
  return images, blanks
end

--- A lost slice at either end of a stack leaves no gap to notice.
---@param stack clengine.DicomStack
---@param blanks string[]
local function warn_of_blanks(stack, blanks)
  local folder = stack.frames[1].image.path:match "^.*/"
  for _, path in ipairs(blanks) do
    if path:match "^.*/" == folder then
      return table.insert(stack.warnings, ("%s holds no data, so a slice may be missing"):format(path))
    end
  end
end

--- One of each kind that its images have, whatever numbers they name.
---@param stack clengine.DicomStack
local function gather_warnings(stack)
  local seen = {}
  for _, frame in ipairs(stack.frames) do
    for _, warning in ipairs(seen[frame.image] and {} or frame.image.warnings) do
      local kind = warning:gsub("[-%d.]+", "")
      if not seen[kind] then table.insert(stack.warnings, warning) end
      seen[kind] = true
    end
    seen[frame.image] = true
  end
end

--- Advice for one who named the folder of a scan in another format.
---@param paths string[]
---@return string
local function other_format(paths)
  for _, path in ipairs(paths) do
    if OTHER_FORMATS[path:lower():gsub("%.gz$", ""):match "%.(%w+)$"] then
      return "; for other formats name one file, such as " .. path
    end
  end
  return ""
end

---@param one number[]?
---@param other number[]?
---@return boolean
local function is_near(one, other)
  if not (one and other) then return one == other end
  for position, value in ipairs(one) do
    if math.abs(value - other[position]) > TOLERANCE then return false end
  end
  return true
end

---@param one clengine.DicomFrame
---@param other clengine.DicomFrame
---@return boolean
local function is_alike(one, other)
  return one.width == other.width
    and one.height == other.height
    and one.image.values.mosaic == other.image.values.mosaic
    and is_near(one.spacing, other.spacing)
    and is_near(one.across, other.across)
    and is_near(one.down, other.down)
end

--- The stacks of one series.
---@param frames clengine.DicomFrame[]
---@return clengine.DicomStack[]
local function split(frames)
  local groups, stacks, strays = {}, {}, 0
  for _, frame in ipairs(frames) do
    local position = 1
    while groups[position] and not is_alike(groups[position][1], frame) do
      position = position + 1
    end
    groups[position] = groups[position] or {}
    table.insert(groups[position], frame)
  end
  for _, group in ipairs(groups) do
    if #groups == 1 or #group >= FEWEST_FRAMES then
      stacks[#stacks + 1] = { frames = group, warnings = {} }
    else
      strays = strays + #group
    end
  end
  for _, stack in ipairs(strays > 0 and stacks or {}) do
    stack.warnings[1] = ("left out %d of the series' images, of another orientation or size"):format(strays)
  end
  local fault = ("its %d images have mixed orientations or sizes, so it is not a volume"):format(#frames)
  return #stacks > 0 and stacks or { { frames = frames, warnings = {}, fault = fault } }
end

--- Every stack, by series number. A second copy of a file is left out.
---@param images clengine.DicomImage[]
---@return clengine.DicomStack[]
local function group(images)
  local by_uid, all_series, seen, stacks = {}, {}, {}, {}
  for _, image in ipairs(images) do
    local values, first = image.values, image.frames[1]
    -- Each segmentation numbers its segments afresh, so it is a series of its own.
    local uid = (values.series_uid or "")
      .. (values.segmentation and " " .. (values.instance_uid or image.path) or "")
    if not by_uid[uid] then
      by_uid[uid] = { uid = uid, number = values.series_number or math.huge }
      table.insert(all_series, by_uid[uid])
    end
    local place = first.position and table.concat(first.position, " ") or image.path
    local key = table.concat({ uid, values.instance_uid or image.path, place, table.unpack(first.time) }, " ")
    if not seen[key] then table.move(image.frames, 1, #image.frames, #by_uid[uid] + 1, by_uid[uid]) end
    seen[key] = true
  end
  table.sort(all_series, function(one, other)
    if one.number ~= other.number then return one.number < other.number end
    return one.uid < other.uid
  end)
  for _, frames in ipairs(all_series) do
    local own = split(frames)
    table.move(own, 1, #own, #stacks + 1, stacks)
  end
  return stacks
end

--- The description is free text, in which some sites repeat who the patient is.
---@param values table
---@return string?
local function safe_description(values)
  local description = values.description and values.description:gsub("%c", " ")
  for word in ((values.patient_name or "") .. " " .. (values.patient_id or "")):gmatch "[^%s%p]+" do
    if description and #word > 1 and description:lower():find(word:lower(), 1, true) then return nil end
  end
  return description
end

--- The modality, if it is a code and not free text.
---@param stack clengine.DicomStack
---@return string?
function catalogue.modality(stack)
  return (stack.frames[1].image.values.modality or ""):match "^%u+$"
end

---@param stack clengine.DicomStack
---@return clengine.ListedSeries
local function entry_for(stack)
  local first = stack.frames[1]
  return {
    uid = (first.image.values.series_uid or ""):match "^[%d.]+$",
    modality = catalogue.modality(stack),
    description = safe_description(first.image.values),
    dims = { first.width, first.height, #stack.frames },
    fault = stack.fault or first.image.fault,
  }
end

---@param entries clengine.ListedSeries[]
---@param separator string
---@return string
local function show(entries, separator)
  local lines = {}
  for position, entry in ipairs(entries) do
    lines[position] = ("%d: %s %s%s%s"):format(
      position,
      entry.modality or "image",
      table.concat(entry.dims, "x"),
      entry.description and (' "%s"'):format(entry.description) or "",
      entry.fault and " (no volume)" or ""
    )
  end
  return table.concat(lines, separator)
end

--- Of those that match, the volume with most slices. A scan goes before its segmentation.
---@param stacks clengine.DicomStack[]
---@param wanted (integer|string)?
---@return integer?
local function choose(stacks, wanted)
  local best, best_merit = nil, -1
  for position, stack in ipairs(stacks) do
    local values = stack.frames[1].image.values
    local is_grey = (values.photometric or "MONO"):find "^MONO"
    local merit = is_grey and not stack.fault and #stack.frames or 0
    if values.segmentation then merit = stack.frames[1].image.fault and 0 or 0.5 end
    if (not wanted or wanted == position or wanted == values.series_uid) and merit > best_merit then
      best, best_merit = position, merit
    end
  end
  return best
end

--- A DICOMDIR stands for its folder.
---@param path string
---@return string[]
---@return boolean is_folder
local function paths_of(path)
  local folder, paths = grid.native().list(path) and path, {}
  if not folder then
    local source <close> = file.open(path, false)
    if not source:head(HEAD_BYTES):find(DIRECTORY_CLASS, 1, true) then return { path }, false end
    folder = path:match "^.*/" or "."
  end
  list_files(folder, paths, path)
  table.sort(paths)
  return paths, true
end

--- The chosen stack of a file or folder, and a list of all.
---@param path string
---@param wanted (integer|string)?
---@param progress function
---@return clengine.DicomStack
---@return clengine.ListedSeries[]
function catalogue.open(path, wanted, progress)
  local paths, is_folder = paths_of(path)
  local images, blanks = read_images(path, paths, progress)
  local stacks, entries = group(images), {}
  if #stacks == 0 then
    if not is_folder then file.refuse(path, "it holds no DICOM image") end
    file.refuse(path, "it is a folder with no DICOM images%s", other_format(paths))
  end
  for position, stack in ipairs(stacks) do
    entries[position] = entry_for(stack)
  end
  local chosen = choose(stacks, wanted)
    or file.refuse(path, "there is no series %s; it has %s", wanted, show(entries, ", "))
  local stack = stacks[chosen]
  entries[chosen].taken = true
  if stack.fault then file.refuse(path, "series %d: %s", chosen, stack.fault) end
  for _, frame in ipairs(stack.frames) do
    if frame.image.fault then file.refuse(frame.image.path, "%s", frame.image.fault) end
  end
  if #stacks > 1 and not wanted then
    local notice = "there are %d series; taking series %d, and %s picks another:\n  %s"
    table.insert(
      stack.warnings,
      1,
      notice:format(#stacks, chosen, mention("series", "N"), show(entries, "\n  "))
    )
  end
  local values = stack.frames[1].image.values
  if not is_folder and #stack.frames == 1 and not (values.mosaic or values.segmentation) then
    table.insert(stack.warnings, "the file is one slice; name its folder to read a whole series")
  end
  warn_of_blanks(stack, blanks)
  gather_warnings(stack)
  return stack, entries
end

return catalogue
