--- OME-TIFF: XML in the description, whose TiffData elements say which page holds each plane.
local file = require "clengine.volume.file"
local pages = require "clengine.volume.tiff.pages"
local text = require "clengine.text"
local units = require "clengine.volume.tiff.units"
local xml_text = require "clengine.volume.xml_text"

local ome = {}

local ORDERS = { XYZCT = true, XYZTC = true, XYCZT = true, XYCTZ = true, XYTCZ = true, XYTZC = true }
local WANTED = { OME = true, Pixels = true, Channel = true, TiffData = true, UUID = true, BinaryOnly = true }
local LARGEST_NUMBER = (1 << 31) - 1
local LONGEST_NAME = 200

---@alias clengine.OmeElement table<string, any> attributes, whose names are capitalised, and children

---@param tag string
---@param position integer where its name ends
---@return clengine.OmeElement
local function parse_attributes(tag, position)
  local element = {}
  while true do
    local _, stop, key, quote = tag:find("^%s+([^%s=>]+)%s*=%s*([\"'])", position)
    local close = stop and tag:find(quote, stop + 1, true)
    if not close then return element end
    if key:find "^%u" then element[key] = xml_text.unescape(tag:sub(stop + 1, close - 1)) end
    position = close + 1
  end
end

--- Each element that matters belongs to the last Pixels before it, so nesting is never followed.
---@param xml string
---@return clengine.OmeElement root with `images`, which are Pixels with `channels` and `blocks`, which are TiffData
local function parse(xml)
  local root, image, block = { images = {} }, nil, nil
  for tag in xml_text.simplify(xml):gmatch "<([^<]*)" do
    local name, position = tag:match "^[%w_]*:(%w+)()"
    if not name then
      name, position = tag:match "^(%w+)()"
    end
    local element = WANTED[name] and parse_attributes(tag, position) or {}
    if name == "OME" then
      root.UUID = root.UUID or element.UUID
    elseif name == "BinaryOnly" then
      root.companion = element.MetadataFile
    elseif name == "Pixels" then
      image, element.channels, element.blocks = element, {}, {}
      table.insert(root.images, image)
    elseif name == "Channel" and image then
      table.insert(image.channels, element)
    elseif name == "TiffData" and image then
      block = element
      table.insert(image.blocks, block)
    elseif name == "UUID" and block then
      block.file_name, block.uuid = element.FileName, tag:match ">%s*(%S+)"
    elseif name and name:find "^ModuloAlong" then
      root.has_modulo = true
    end
    root.is_whole = root.is_whole or tag:find "^/[%w_:]*OME%s*>" ~= nil
  end
  return root
end

---@param path string
---@param element clengine.OmeElement
---@param key string
---@param least integer
---@param default integer?
---@return integer
local function whole(path, element, key, least, default)
  local value = math.tointeger(tonumber(element[key] or default or ""))
  if value and value >= least and value <= LARGEST_NUMBER then return value end
  return file.refuse(path, 'its OME-XML gives the impossible %s="%s"', key, element[key] or "")
end

--- An image's TiffData that point into this file. A renamed file is still known by its UUID.
---@param path string
---@param root clengine.OmeElement
---@param image clengine.OmeElement
---@return clengine.OmeElement[]
---@return string? other a file that has more of the image
local function own_blocks(path, root, image)
  local own, other, name = {}, nil, path:match "[^/]*$"
  for _, block in ipairs(image.blocks[1] and image.blocks or { {} }) do
    local is_own = (block.file_name or name) == name
    if block.uuid and root.UUID then is_own = block.uuid == root.UUID end
    if is_own then
      own[#own + 1] = block
    else
      other = other or block.file_name or block.uuid
    end
  end
  return own, other
end

--- The page of each plane, by its place in the DimensionOrder from 0.
---@param list clengine.TiffPage[]
---@param blocks clengine.OmeElement[]
---@param axes clengine.TiffAxis[]
---@param total integer
---@return table<integer, clengine.TiffPage>
local function place_pages(list, blocks, axes, total)
  local path, placed, used = list[1].path, {}, 0
  for _, block in ipairs(blocks) do
    local place, stride = 0, 1
    for _, axis in ipairs(axes) do
      local first = whole(path, block, "First" .. axis.name, 0, 0)
      if first >= axis.size then
        file.refuse(path, "its OME-XML has a First%s outside the image", axis.name)
      end
      place, stride = place + first * stride, stride * axis.size
    end
    local skipped = whole(path, block, "IFD", 0, 0)
    block.PlaneCount = block.PlaneCount or block.NumPlanes -- its name until 2008
    local count = math.min(whole(path, block, "PlaneCount", 0, block.IFD and 1 or #list), total - place)
    used = used + count
    if math.max(used, skipped + count) > #list then
      file.refuse(
        path,
        "its OME-XML promises %d pages, but it holds %d",
        math.max(used, skipped + count),
        #list
      )
    end
    for index = 0, count - 1 do
      placed[place + index] = list[skipped + index + 1]
    end
  end
  return placed
end

--- Shrinks the axes to the box around the planes that are there.
---@param placed table<integer, clengine.TiffPage>
---@param axes clengine.TiffAxis[]
---@return clengine.TiffPage[] planes in order
---@return table<string, integer>? corner the box's first index along each axis; nil if the box is not full
local function crop(placed, axes)
  local places, planes, corner, stride, room = {}, {}, {}, 1, 1
  for place in pairs(placed) do
    places[#places + 1] = place
  end
  table.sort(places)
  for index, place in ipairs(places) do
    planes[index] = placed[place]
  end
  for _, axis in ipairs(axes) do
    local low, high = axis.size - 1, 0
    for _, place in ipairs(places) do
      low, high = math.min(low, place // stride % axis.size), math.max(high, place // stride % axis.size)
    end
    stride, corner[axis.name] = stride * axis.size, low
    axis.size = math.max(1, high - low + 1)
    room = room * axis.size
  end
  return planes, room == #planes and corner or nil
end

--- SizeC counts samples, of which a page may have several.
---@param path string
---@param image clengine.OmeElement
---@param samples integer
---@return clengine.TiffAxis[]
---@return integer planes
local function read_axes(path, image, samples)
  local order, axes, total = image.DimensionOrder or "", {}, 1.0
  if not ORDERS[order] then
    file.refuse(path, 'its OME-XML gives the impossible DimensionOrder="%s"', order)
  end
  for name in order:sub(3):gmatch "." do
    local size = whole(path, image, "Size" .. name, 1)
    if name == "C" and size % samples == 0 then size = size // samples end
    axes[#axes + 1], total = { name = name, size = size }, total * size
  end
  if total > LARGEST_NUMBER then file.refuse(path, "its OME-XML promises %.15g planes", total) end
  return axes, math.floor(total)
end

---@param element clengine.OmeElement
---@return clengine.Channel
local function read_channel(element)
  local name = (element.Name or element.Fluor or ""):gsub("%c", " ")
  local rgba = math.tointeger(tonumber(element.Color or "")) or 0
  local colour = { (rgba >> 24 & 255) / 255, (rgba >> 16 & 255) / 255, (rgba >> 8 & 255) / 255 }
  return {
    name = name ~= "" and #name <= LONGEST_NAME and utf8.len(name) and name or nil,
    colour = math.max(table.unpack(colour)) > 0 and colour or nil,
  }
end

---@param list clengine.TiffPage[]
---@param image clengine.OmeElement
---@param blocks clengine.OmeElement[]
---@param other string?
---@param warnings string[]
---@return clengine.TiffStack
local function read_image(list, image, blocks, other, warnings)
  local path = list[1].path
  local sample_page = list[whole(path, blocks[1], "IFD", 0, 0) + 1] or list[1]
  local axes, total = read_axes(path, image, sample_page.samples)
  local planes, corner = crop(place_pages(list, blocks, axes, total), axes)
  if not corner or #planes < total and not other then
    local rest = other and "; others are in " .. other or ""
    file.refuse(path, "its OME-XML promises %d planes, but it holds %d%s", total, #planes, rest)
  elseif #planes < total then
    local warning = "it holds %d of its image's %d planes; those in other files, such as %s, are left out"
    table.insert(warnings, warning:format(#planes, total, (other or ""):sub(1, LONGEST_NAME):gsub("%c", "?")))
  end
  local width, height, page = whole(path, image, "SizeX", 1), whole(path, image, "SizeY", 1), planes[1]
  if width ~= page.width or height ~= page.height then
    file.refuse(
      path,
      "its OME-XML says %dx%d, but its pages are %dx%d",
      width,
      height,
      page.width,
      page.height
    )
  end
  ---@cast corner -nil
  local stack = { planes = planes, axes = axes, spacing = {}, channels = {}, origin = { 0, 0, -corner.Z } }
  for axis, key in ipairs { "PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ" } do
    stack.spacing[axis] =
      units.millimetres(text.number(image[key] or ""), image[key .. "Unit"] or "µm", warnings)
  end
  for index = corner.C + 1, #image.channels do
    table.insert(stack.channels, read_channel(image.channels[index]))
  end
  return stack
end

---@param description string
---@return boolean
function ome.recognises(description)
  return description:find "<[%w_:]*OME[%s>]" ~= nil
end

--- The first image that has planes in this file.
---@param list clengine.TiffPage[]
---@param warnings string[]
---@param is_slice boolean? whether the file is one of a folder's, so that other files' planes are read too
---@return clengine.TiffStack
function ome.stack(list, warnings, is_slice)
  local path, root = list[1].path, parse(list[1].description)
  if not root.is_whole then file.refuse(path, "its OME-XML is cut short") end
  if root.companion then
    local warning = "its axes and spacing are in %s, which is not read; taking each page as a slice"
    table.insert(warnings, warning:format((root.companion:sub(1, LONGEST_NAME):gsub("%c", "?"))))
    return { planes = pages.primary(list) }
  end
  if root.has_modulo then
    table.insert(
      warnings,
      "its Modulo annotation is not applied, so an axis may hold angles, phases or lifetimes too"
    )
  end
  local elsewhere
  for number, image in ipairs(root.images) do
    local blocks, other = own_blocks(path, root, image)
    if blocks[1] then
      if #root.images > 1 then
        table.insert(warnings, ("its OME-XML has %d images; taking number %d"):format(#root.images, number))
      end
      local is_stack = tonumber(image.SizeC or "") == list[1].samples and tonumber(image.SizeT or "") == 1
      local stack, held =
        read_image(list, image, blocks, other, is_slice and is_stack and {} or warnings), #pages.primary(list)
      if #root.images == 1 and held > #stack.planes then
        local warning =
          "it holds %d pages, but its OME-XML places only %d, so channels and slices may be mixed up"
        table.insert(warnings, warning:format(held, #stack.planes))
      end
      return stack
    end
    elsewhere = elsewhere or other
  end
  return file.refuse(
    path,
    "its OME-XML has %s",
    elsewhere and "only planes in other files, such as " .. elsewhere or "no image"
  )
end

return ome
