---@meta clengine.canvas

--- Places are in pixels from the top left. A colour is red, green, blue and perhaps alpha, from 0 to 1.
---@class clengine.Canvas
local Canvas = {}

---@param x number
---@param y number
---@param width number
---@param height number
---@param colour number[]
function Canvas:rectangle(x, y, width, height, colour) end

---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param thickness number
---@param colour number[]
function Canvas:line(x1, y1, x2, y2, thickness, colour) end

--- A rectangle whose colour changes from left to right.
---@param x number
---@param y number
---@param width number
---@param height number
---@param stops number[][] each `{ offset, red, green, blue }`, from 0 to 1
function Canvas:gradient(x, y, width, height, stops) end

--- Copies pixels, and stretches them over a rectangle.
---@param pixels clengine.Array of uchar4, with straight alpha
---@param columns integer
---@param rows integer
---@param x integer
---@param y integer
---@param width integer
---@param height integer
---@param is_blocky boolean? whether to take the nearest pixel, and not to filter
function Canvas:image(pixels, columns, rows, x, y, width, height, is_blocky) end

--- One line of plain text.
---@param text string
---@param size number
---@param x number
---@param baseline number
---@param align number what lies at x: 0 for the left end, 0.5 for the middle, 1 for the right end
---@param room number a wider text loses its middle
---@param colour number[]
---@param halo number[]?
function Canvas:text(text, size, x, baseline, align, room, colour, halo) end

---@param text string
---@param size number
---@return number width
function Canvas:measure(text, size) end

--- Whether any text so far had a character that no font has.
---@return boolean
function Canvas:lacks_glyphs() end

---@param is_over_black boolean?
---@return clengine.Array pixels of uchar4, with straight alpha
function Canvas:pixels(is_over_black) end

---@param format "svg"|"pdf"
---@return string
function Canvas:document(format) end

function Canvas:close() end

local canvas = {}

---@param width integer
---@param height integer
---@param background number[]? transparent without it
---@return clengine.Canvas
function canvas.new(width, height, background) end

--- The least and the greatest finite value, if there is one.
---@param values clengine.Array of a scalar type
---@return number?
---@return number?
function canvas.range(values) end

--- Each value's nearest colour. NaN is transparent.
---@param values clengine.Array of a scalar type
---@param colours clengine.Array of uchar4, evenly spaced from low to high
---@param low number
---@param high number
---@return clengine.Array pixels
function canvas.map(values, colours, low, high) end

return canvas
