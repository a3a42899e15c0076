--- OME-Zarr's groups: where the image is, and how its channels and labels are shown.
local colours = require "clengine.colours"
local grid = require "clengine.volume.grid"
local json = require "clengine.json"

local ome = {}

local MAX_LEVELS = 64
local reach = json.reach

--- Version 0.5 keeps under one key what earlier ones have at the top.
---@param node clengine.ZarrNode
---@return table
local function attributes_of(node)
  return type(node.attributes.ome) == "table" and node.attributes.ome or node.attributes
end

--- Groups of several images, with the keys that lead to the first one's path.
local COLLECTIONS = {
  { noun = "a plate", keys = { "plate", "wells", 1, "path" }, suffix = "/0" },
  { noun = "a well of a plate", keys = { "well", "images", 1, "path" } },
  { noun = "a group of labels", keys = { "labels", 1 } },
}

---@param store clengine.ZarrStore
---@param root clengine.ZarrNode
---@param warnings string[]
---@return clengine.ZarrNode
local function find_group(store, root, warnings)
  local attributes = attributes_of(root)
  if attributes.multiscales then return root end
  for _, collection in ipairs(COLLECTIONS) do
    local keys = collection.keys
    if attributes[keys[1]] then
      local first = reach(attributes, table.unpack(keys))
      local example = type(first) == "string" and ", such as " .. first .. (collection.suffix or "") or ""
      store:refuse("it is %s; name the folder of one image in it%s", collection.noun, example)
    end
  end
  if not attributes["bioformats2raw.layout"] then
    store:refuse "it is a group without OME's multiscales; name the folder of one array in it"
  end
  local listing = store:node("", "OME")
  local paths = listing and attributes_of(listing).series
  local first = reach(paths, 1) or "0"
  if reach(paths, 2) or not paths and store:node("", "1") then
    warnings[#warnings + 1] = "there are several images; taking the first, and another's folder picks that"
  end
  return store:node("", first) or store:refuse("its first image, %s, is missing", first)
end

--- An image at several resolutions, from the finest.
---@class clengine.ZarrImage
---@field prefix string of its group
---@field multiscale table OME's, with at least one of `datasets`
---@field attributes table

---@param store clengine.ZarrStore
---@param root clengine.ZarrNode
---@param warnings string[]
---@return clengine.ZarrImage
function ome.find_image(store, root, warnings)
  local group = find_group(store, root, warnings)
  local attributes = attributes_of(group)
  local multiscale = reach(attributes.multiscales, 1)
  local version = attributes.version and attributes ~= group.attributes and attributes.version
    or reach(multiscale, "version")
  if version and not tostring(version):find "^0%.[45]%f[%D]" then
    store:refuse(
      "it is OME-Zarr %s; expected 0.4 or 0.5, or name the folder of one level",
      json.encode(version)
    )
  end
  if not reach(multiscale, "datasets", 1) then store:refuse "its multiscales list no datasets" end
  if #multiscale.datasets > MAX_LEVELS then
    store:refuse("it has %d levels, and the limit is %d", #multiscale.datasets, MAX_LEVELS)
  end
  if #attributes.multiscales > 1 then
    warnings[#warnings + 1] = ("there are %d multiscales; taking the first"):format(#attributes.multiscales)
  end
  return { prefix = group.prefix, multiscale = multiscale, attributes = attributes }
end

---@param image clengine.ZarrImage
---@param count integer
---@return clengine.Channel[]? nil for one channel of which nothing is said
function ome.channels(image, count)
  local channels = {}
  for position = 1, count do
    local listed = reach(image.attributes, "omero", "channels", position)
    local name, colour = reach(listed, "label"), reach(listed, "color")
    local low, high = reach(listed, "window", "start"), reach(listed, "window", "end")
    channels[position] = {
      name = type(name) == "string" and name ~= "" and name:gsub("%c", " ") or nil,
      colour = type(colour) == "string" and colours.parse(colour) or nil,
      range = grid.is_finite(low) and grid.is_finite(high) and low < high and { low, high } or nil,
    }
  end
  return (count > 1 or next(channels[1])) and channels or nil
end

--- The colours of a label image.
---@param image clengine.ZarrImage
---@return clengine.LabelTable
function ome.labels(image)
  local listed, rows = reach(image.attributes, "image-label", "colors"), {}
  for _, entry in ipairs(type(listed) == "table" and listed or {}) do
    local label = reach(entry, "label-value")
    local row = { grid.is_count(label) and math.tointeger(label) or nil }
    for part = 1, row[1] and 3 or 0 do
      local value = reach(entry, "rgba", part)
      row[#row + 1] = grid.is_finite(value) and value >= 0 and value <= 255 and value / 255 or nil
    end
    rows[#rows + 1] = #row == 4 and row or nil
  end
  return { names = {}, colours = rows }
end

return ome
