--- SHA-256 on the host, to check what a device finds. It shares nothing with the kernel, not even the constants.
local sha256 = {}

local WORD = 0xffffffff

--- FIPS 180-4 takes its constants from the fractions of the roots of the first primes.
---@param count integer
---@param degree integer
---@return integer[]
local function root_fractions(count, degree)
  local fractions, number = {}, 1
  while #fractions < count do
    number = number + 1
    local divisor = 2
    while number % divisor ~= 0 do
      divisor = divisor + 1
    end
    if divisor == number then fractions[#fractions + 1] = math.floor(number ^ (1 / degree) % 1 * 2 ^ 32) end
  end
  return fractions
end

local INITIAL_STATE, ROUND_CONSTANTS = root_fractions(8, 2), root_fractions(64, 3)

--- Three rotations to the right, joined. The bits above the 32nd are left for the caller to drop.
---@param word integer
---@param first integer
---@param second integer
---@param third integer
---@return integer
local function big_sigma(word, first, second, third)
  local twice = word << 32 | word
  return twice >> first ~ twice >> second ~ twice >> third
end

--- The same with two rotations and a shift.
---@param word integer
---@param first integer
---@param second integer
---@param shift integer
---@return integer
local function small_sigma(word, first, second, shift)
  local twice = word << 32 | word
  return twice >> first ~ twice >> second ~ word >> shift
end

---@param state integer[] changed in place
---@param block string of 64 bytes
local function compress(state, block)
  local w = { string.unpack(">" .. ("I4"):rep(16), block) }
  for i = 17, 64 do
    w[i] = (w[i - 16] + small_sigma(w[i - 15], 7, 18, 3) + w[i - 7] + small_sigma(w[i - 2], 17, 19, 10))
      & WORD
  end
  local a, b, c, d, e, f, g, h = table.unpack(state)
  for i = 1, 64 do
    local t1 = h + big_sigma(e, 6, 11, 25) + (e & f ~ ~e & g) + ROUND_CONSTANTS[i] + w[i]
    local t2 = big_sigma(a, 2, 13, 22) + (a & b ~ a & c ~ b & c)
    a, b, c, d, e, f, g, h = (t1 + t2) & WORD, a, b, c, (d + t1) & WORD, e, f, g
  end
  for i, word in ipairs { a, b, c, d, e, f, g, h } do
    state[i] = (state[i] + word) & WORD
  end
end

---@param message string
---@return string digest 64 lower-case hex digits
function sha256.hex(message)
  local padded = message .. "\x80" .. ("\0"):rep((55 - #message) % 64) .. string.pack(">I8", 8 * #message)
  local state = { table.unpack(INITIAL_STATE) }
  for first = 1, #padded, 64 do
    compress(state, padded:sub(first, first + 63))
  end
  return ("%08x"):rep(8):format(table.unpack(state))
end

return sha256
