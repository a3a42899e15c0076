--- Arrays as Python's tifffile writes them, with their shape and perhaps their axes in the description.
local pages = require "clengine.volume.tiff.pages"

local shaped = {}

local SHAPE = '^{.-"shape": *%[([%d, ]*)%]'
local LONGEST_DESCRIPTION = 1 << 12

---@param description string
---@return boolean
function shaped.recognises(description)
  return description:sub(1, LONGEST_DESCRIPTION):find(SHAPE) ~= nil
end

--- The last axes are a page's. Of the others, the fastest is z unless they are named, and the rest count volumes.
---@param list clengine.TiffPage[]
---@param warnings string[]
---@return clengine.TiffStack
function shaped.stack(list, warnings)
  local page, planes, sizes = list[1], pages.primary(list), {}
  local description = page.description:sub(1, LONGEST_DESCRIPTION)
  for size in description:match(SHAPE):gmatch "%d+" do
    sizes[#sizes + 1] = tonumber(size)
  end
  local letters, in_page = description:match '"axes": *"(%u*)"' or "", 1.0
  local area = 1.0 * page.width * page.height * page.samples
  while sizes[1] and in_page < area do
    in_page = in_page * table.remove(sizes)
  end
  local axes, count, has_z = {}, 1.0, letters:find "Z" ~= nil
  for position = #sizes, 1, -1 do
    local letter, size = letters:sub(position, position), sizes[position]
    if not letter:find "[ZCT]" and size > 1 then
      letter, has_z = has_z and "T" or "Z", true
    end
    if size > 1 then table.insert(axes, { name = letter, size = size }) end
    count = count * size
  end
  -- A stack that was written a page at a time has the shape of one page.
  if in_page ~= area or count <= 1 then return { planes = planes } end
  return { planes = pages.take(planes, count, warnings), axes = axes }
end

return shaped
