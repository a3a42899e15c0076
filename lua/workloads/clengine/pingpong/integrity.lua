--- Checks every byte of messages whose contents both ranks can work out.
local errors = require "clengine.errors"

local integrity = {}

-- A prime, so that a misplaced page or fragment cannot match.
local PERIOD = 4093

---@return string
local function noise()
  local characters, state = {}, 1
  for index = 1, PERIOD do
    state = state * 6364136223846793005 + 1442695040888963407
    characters[index] = string.char(state >> 56)
  end
  return table.concat(characters)
end
local NOISE = noise():rep(2)

---@param bytes integer
---@param serial integer tells one message from the next
---@return string
local function pattern(bytes, serial)
  local first = (bytes + serial) % PERIOD + 1
  local period = NOISE:sub(first, first + PERIOD - 1)
  return period:rep(bytes // PERIOD) .. period:sub(1, bytes % PERIOD)
end

---@param a string
---@param b string
---@return integer position from 1
local function first_difference(a, b)
  local position = 1
  for _, step in ipairs { PERIOD, 1 } do
    while a:sub(position, position + step - 1) == b:sub(position, position + step - 1) do
      position = position + step
    end
  end
  return position
end

--- Sends messages both ways, and raises on the rank that receives a wrong one.
---@param link clengine.pingpong.Link
---@param rank integer
---@param bytes integer
---@param repeats integer round trips
function integrity.check(link, rank, bytes, repeats)
  for serial = 0, 2 * repeats - 1 do
    local expected = pattern(bytes, serial)
    if serial % 2 == rank then
      link.send(expected)
    else
      local received = link.receive()
      if received ~= expected then
        local message = "a message of %d bytes arrived damaged: the first wrong byte is at offset %d"
        errors.raise(message, bytes, first_difference(received, expected) - 1)
      end
    end
  end
end

return integrity
