--- Colour tables: TIFF's palette, and ImageJ's lookup tables.
local palette = {}

--- Tables are rounded to 8 bits, in more than one way.
local TOLERANCE = 3 / 255

--- The colour that a table leads to, if it is a straight ramp from black.
---@param colours number[][]
---@return number[]?
function palette.ramp(colours)
  local last = colours[#colours]
  for index, colour in ipairs(colours) do
    for primary = 1, 3 do
      if math.abs(colour[primary] - last[primary] * (index - 1) / (#colours - 1)) > TOLERANCE then
        return nil
      end
    end
  end
  return math.max(table.unpack(last)) > 0 and last or nil
end

--- Red, green and blue from 0 to 1 for each value.
---@param curves string all the reds, then the greens, then the blues
---@param size integer the bytes in each, in the host's order
---@return number[][]
function palette.unpack(curves, size)
  local colours, count, format = {}, #curves // (3 * size), "=I" .. size
  for index = 0, count - 1 do
    local colour = {}
    for primary = 0, 2 do
      -- Writers widen 8 bits by 256 or by 257, which agree in the high byte.
      colour[primary + 1] = (format:unpack(curves, (primary * count + index) * size + 1) >> 8 * (size - 1))
        / 255
    end
    colours[index + 1] = colour
  end
  return colours
end

return palette
