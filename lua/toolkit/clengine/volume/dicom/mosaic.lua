--- Mosaics by Siemens and United Imaging: a volume's slices, laid out as the tiles of one image.
local geometry = require "clengine.geometry"
local cl = require "clengine"

local mosaic = {}

local NAME_BYTES, ENTRY_BYTES, ITEM_BYTES = 64, 84, 16

--- The first numbers of an entry in Siemens' private header.
---@param private string
---@param name string
---@param count integer
---@return number[]?
local function entry(private, name, count)
  local start, numbers = private:find(name .. "\0", 1, true), {}
  if not start or #private < start + NAME_BYTES then return nil end
  local position = start + ENTRY_BYTES
  for item = 1, count do
    if #private < position + ITEM_BYTES then return nil end
    local length = ("<I4"):unpack(private, position + 4)
    position = position + ITEM_BYTES
    numbers[item] = tonumber(private:sub(position, position + length - 1):match "^[^\0]*")
    if not numbers[item] then return nil end
    position = position + (length + 3) // 4 * 4
  end
  return numbers
end

--- United Imaging gives each tile's position, and leaves out rows that would be empty.
---@param whole clengine.DicomFrame
---@return clengine.DicomFrame[]?
local function united_imaging_tiles(whole)
  local items, tiles = whole.image.values.tiles or {}, {}
  if #items == 0 or not whole.across then return nil end
  local columns = math.ceil(math.sqrt(#items))
  local rows = (#items + columns - 1) // columns
  if whole.width % columns ~= 0 or whole.height % rows ~= 0 then return nil end
  for number, item in ipairs(items) do
    if #(item.position or {}) ~= 3 then return nil end
    tiles[number] = setmetatable({
      tile = number - 1,
      width = whole.width // columns,
      height = whole.height // rows,
      position = item.position,
    }, { __index = whole })
  end
  return tiles
end

--- A frame for each tile.
---@param whole clengine.DicomFrame
---@return clengine.DicomFrame[]? nil if the file does not say how many there are, or which way they are stacked
function mosaic.tiles(whole)
  if whole.image.values.mosaic ~= "Siemens" then return united_imaging_tiles(whole) end
  local private = whole.image.values.siemens or ""
  local count = math.tointeger((entry(private, "NumberOfImagesInMosaic", 1) or {})[1])
  local normal = entry(private, "SliceNormalVector", 3)
  if not (count and count > 0 and normal and whole.position and whole.spacing and whole.thickness) then
    return nil
  end
  local side = math.ceil(math.sqrt(count))
  local is_unit = math.abs(geometry.length(normal) - 1) < 0.1
  if not is_unit or whole.width % side ~= 0 or whole.height % side ~= 0 then return nil end

  -- The stored position is the corner of the whole image, as if it were centred on the first slice.
  local width, height, tiles = whole.width // side, whole.height // side, {}
  local corner = geometry.advance(whole.position, whole.across, (whole.width - width) / 2 * whole.spacing[1])
  corner = geometry.advance(corner, whole.down, (whole.height - height) / 2 * whole.spacing[2])
  for tile = 0, count - 1 do
    local position = geometry.advance(corner, normal, tile * whole.thickness)
    tiles[tile + 1] = setmetatable(
      { tile = tile, width = width, height = height, position = position },
      { __index = whole }
    )
  end
  return tiles
end

--- A new array with one tile's pixels.
---@param pixels clengine.Array the whole image
---@param frame clengine.DicomFrame
---@return clengine.Array
function mosaic.cut(pixels, frame)
  local stride, tile = frame.image.values.columns, cl.array(pixels.type, frame.width * frame.height)
  local side = stride // frame.width
  local corner = frame.tile // side * frame.height * stride + frame.tile % side * frame.width
  for row = 0, frame.height - 1 do
    local line <close> = pixels:slice(corner + row * stride + 1, frame.width)
    tile:copy(line, { first = row * frame.width + 1 })
  end
  return tile
end

return mosaic
