--- What grammars, sentences and charts need to know about characters beyond ASCII.
local errors = require "clengine.errors"

local lpeg = errors.require("lpeg", "lua-lpeg")

local unicode = {}

-- Unicode's spaces, and two that do not show: the zero-width space, and the byte-order mark of a joined file.
local SPACES = "\u{85}\u{A0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\u{2008}"
  .. "\u{2009}\u{200A}\u{200B}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}"

--- An LPeg pattern for one space beyond ASCII.
unicode.space = lpeg.P(false)
for space in SPACES:gmatch(utf8.charpattern) do
  unicode.space = unicode.space + space
end

local blank = (lpeg.S " \t\n\v\f\r" + unicode.space) ^ 0 * -1
local plainly_spaced = lpeg.Cs((unicode.space / " " + 1) ^ 0)

---@param text string
---@return boolean
function unicode.is_blank(text)
  return blank:match(text) ~= nil
end

---@param text string
---@return string
function unicode.with_plain_spaces(text)
  return plainly_spaced:match(text)
end

-- First, last and columns: combining accents, then the main East Asian and emoji blocks.
local COLUMNS = {
  { 0x300, 0x36F, 0 },
  { 0x1100, 0x115F, 2 },
  { 0x2E80, 0xA4CF, 2 },
  { 0xAC00, 0xD7A3, 2 },
  { 0xF900, 0xFAFF, 2 },
  { 0xFF01, 0xFF60, 2 },
  { 0x1F300, 0x1FAFF, 2 },
  { 0x20000, 0x3FFFD, 2 },
}

--- How many columns of a terminal the text takes.
---@param text string
---@return integer
function unicode.width(text)
  local width = utf8.len(text) or #text
  if width == #text then return width end
  for _, code in utf8.codes(text) do
    for _, range in ipairs(COLUMNS) do
      if code >= range[1] and code <= range[2] then width = width + range[3] - 1 end
    end
  end
  return width
end

--- UTF-8 for Latin-1 and the reverse; nil for text that Latin-1 cannot hold.
---@param text string
---@return string?
function unicode.in_other_encoding(text)
  if not utf8.len(text) then
    return (text:gsub(".", function(byte)
      return utf8.char(byte:byte())
    end))
  end
  if text:find "[\xC4-\xFF]" then return nil end
  return (
    text:gsub(utf8.charpattern, function(character)
      return string.char(utf8.codepoint(character))
    end)
  )
end

return unicode
