--- Cuts a 2-D range into tiles, so that no one launch holds the device for long.
local errors = require "clengine.errors"

local tiles = {}

--- A tile is itself a range for kernel:enqueue.
---@class clengine.Tile
---@field offset integer[] its first work-item, from 0
---@field global integer[] its size, which is smaller at the right and bottom edges

--- Iterates row by row over tiles that hold each point exactly once.
---@param width integer
---@param height integer
---@param side integer
---@return fun(): clengine.Tile?
function tiles.cover(width, height, side)
  errors.expect(
    math.type(width) == "integer" and width >= 0,
    "tiles.cover: width",
    "an integer, 0 or more",
    width
  )
  errors.expect(
    math.type(height) == "integer" and height >= 0,
    "tiles.cover: height",
    "an integer, 0 or more",
    height
  )
  errors.expect(math.type(side) == "integer" and side > 0, "tiles.cover: side", "a positive integer", side)
  local columns, rows, count = -(-width // side), -(-height // side), 0
  return function()
    if count == columns * rows then return nil end
    local left, top = count % columns * side, count // columns * side
    count = count + 1
    return { offset = { left, top }, global = { math.min(side, width - left), math.min(side, height - top) } }
  end
end

return errors.strict("tiles", tiles)
