--- How the miner spells a nonce: a prefix of two characters, then a 60-bit counter in ten digits of six bits.
--- Filler sets the last digit as late in the message as it can go, since the rounds before it are shared.
local nonces = {}

--- None of them needs quoting in a shell.
nonces.DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._"
nonces.FILLER = "-"
nonces.LAST_COUNTER = (1 << 60) - 1

local PRINTABLE = nonces.DIGITS .. " !\"#$%&'()*+,-/:;<=>?@[\\]^`{|}~"
nonces.PREFIXES = #PRINTABLE * #PRINTABLE

---@param number integer
---@param alphabet string
---@param length integer
---@return string digits the last `length` of the number, most significant first
local function spell(number, alphabet, length)
  local codes = {}
  for place = length, 1, -1 do
    codes[place], number = alphabet:byte(number % #alphabet + 1), number // #alphabet
  end
  return string.char(table.unpack(codes))
end

---@param prefix string
---@param counter integer
---@return string
function nonces.spell(prefix, counter)
  local digits = spell(counter, nonces.DIGITS, 10)
  return prefix .. digits:sub(1, 9) .. nonces.FILLER:rep(11) .. digits:sub(10)
end

--- The prefix so many places on: 00, 01, 02 and so on through every printable pair, and round again.
---@param prefix string
---@param places integer
---@return string
function nonces.prefix_after(prefix, places)
  local high, low = PRINTABLE:find(prefix:sub(1, 1), 1, true), PRINTABLE:find(prefix:sub(2, 2), 1, true)
  return spell((high - 1) * #PRINTABLE + low - 1 + places, PRINTABLE, 2)
end

return nonces
