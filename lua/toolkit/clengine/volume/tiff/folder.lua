--- The order of a folder's numbered slices.
local file = require "clengine.volume.file"

local folder = {}

local MOST_FILES = 200000

--- A key under which slice2 comes before slice10.
---@param name string
---@return string
local function natural_key(name)
  local key = name:lower():gsub("%d+", function(digits)
    digits = digits:match "^0*(.*)"
    return ("%03d%s"):format(#digits, digits)
  end)
  return key .. "\0" .. name
end

--- The step from one name to the next, if they differ in one number alone.
---@param one string
---@param other string
---@return number? step
---@return integer? place which of the name's numbers it is
local function step_between(one, other)
  if one:lower():gsub("%d+", "0") ~= other:lower():gsub("%d+", "0") then return nil end
  local next_number, place, step, changed = other:gmatch "%d+", 0, nil, nil
  for digits in one:gmatch "%d+" do
    local difference = tonumber(next_number()) - tonumber(digits)
    place = place + 1
    if difference ~= 0 and step then return nil end
    if difference ~= 0 then
      step, changed = difference, place
    end
  end
  return step, changed
end

--- A missing slice, a stray picture and channels in files of their own all show as a break in the numbering.
---@param names string[]
---@param warnings string[]
local function check_numbering(names, warnings)
  local first_step, first_place
  for index = 2, #names do
    local step, place = step_between(names[index - 1], names[index])
    first_step, first_place = first_step or step, first_place or place
    if not step or step ~= first_step or place ~= first_place then
      local warning = "the files are not evenly numbered, as from %s to %s; taking each as the next slice"
      table.insert(warnings, (warning:format(names[index - 1], names[index]):gsub("%c", "?")))
      return
    end
  end
end

--- The paths of its TIFF files, in natural order.
---@param path string
---@param entries table<string, string> "file" or "folder" by name
---@param warnings string[]
---@return string[]
function folder.files(path, entries, warnings)
  local names, keys = {}, {}
  for name, kind in pairs(entries) do
    if kind == "file" and name:lower():find "%.tiff?$" then
      names[#names + 1], keys[name] = name, natural_key(name)
    end
  end
  if #names == 0 then file.refuse(path, "it has no TIFF files") end
  if #names > MOST_FILES then file.refuse(path, "it has more than %d files", MOST_FILES) end
  table.sort(names, function(one, other)
    return keys[one] < keys[other]
  end)
  check_numbering(names, warnings)
  for index, name in ipairs(names) do
    names[index] = path:gsub("/$", "") .. "/" .. name
  end
  return names
end

return folder
