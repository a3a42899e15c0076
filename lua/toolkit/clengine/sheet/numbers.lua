--- Numbers as spreadsheets write them: with decimal and thousands separators, a currency or a percent sign.
local numbers = {}

local CURRENCIES = { "%$", "€", "£", "¥" }
local SPELLINGS = { ["\u{A0}"] = " ", ["\u{202F}"] = " ", ["\u{2212}"] = "-" }
-- The same signs as Excel's plain CSV has them in the West.
local FROM_WINDOWS_1252 = { ["\x80"] = "€", ["\xA3"] = "£", ["\xA5"] = "¥", ["\xA0"] = " " }
local OTHER_MARK = { ["."] = ",", [","] = "." }

--- Text with plain spaces and hyphens for no-break spaces and minus signs.
---@param contents string
---@return string
function numbers.plain_signs(contents)
  return (contents:gsub("\u{A0}", SPELLINGS):gsub("\xE2[\x80\x88].", SPELLINGS))
end

--- A cell without its currency and the spaces between its thousands, and with an exponent for a percent sign.
---@param cell string
---@return string word
function numbers.bare(cell)
  if cell:find "^%-?[%d.,]*$" then return cell end
  cell = numbers.plain_signs(utf8.len(cell) and cell or cell:gsub(".", FROM_WINDOWS_1252))
  for _, currency in ipairs(CURRENCIES) do
    cell = cell:gsub("^(%-?)" .. currency .. " ?", "%1"):gsub(" ?" .. currency .. "$", "")
  end
  cell = cell:gsub("%f[%D][ '](%d%d%d)%f[%D]", "%1")
  local digits, exponent = cell:match "^([-+]?[%d.,]+)[eE]([-+]?%d%d?%d?) *%%$"
  digits = digits or cell:match "^([-+]?[%d.,]+) *%%$"
  return digits and ("%se%d"):format(digits, (exponent or 0) - 2) or cell
end

--- Whether a word's mark may be for decimals or for thousands, as in 1,234 and 1.234.
---@param word string
---@return boolean
function numbers.is_ambiguous(word)
  return word:find "^[-+]?[1-9]%d?%d?[.,]%d%d%d$" ~= nil
end

--- The decimal mark that a word shows to be in use.
---@param word string
---@param is_small boolean? whether it is known to be under a thousand
---@return string?
function numbers.mark_of(word, is_small)
  local mark = word:match "([.,])[^.,]*$"
  if not mark or not is_small and numbers.is_ambiguous(word) then return nil end
  return word:find("%" .. mark .. ".*%" .. mark) and OTHER_MARK[mark] or mark
end

--- A word with a decimal point and no thousands marks, if it is a finite number.
---@param word string
---@param mark string? the decimal mark, if the word has a point or a comma
---@return string?
function numbers.digits(word, mark)
  if mark and word:find(OTHER_MARK[mark], 1, true) then
    local group, whole, rest = "%" .. OTHER_MARK[mark], word:match("^([^eE%" .. mark .. "]*)(.*)$")
    if not whole:gsub(group .. "%d%d%d", "g"):find "^[-+]?[1-9]%d?%d?g+$" or rest:find(group) then
      return nil
    end
    word = whole:gsub(group, "") .. rest
  end
  if mark == "," then word = word:gsub(",", ".") end
  local number = tonumber(word)
  return number and math.abs(number) < math.huge and not word:find "[xX]" and word or nil
end

--- Whether a cell is a number by either decimal mark.
---@param cell string
---@return boolean
function numbers.is_number(cell)
  if cell:find "^%d+%.?%d*$" then return true end
  local word = cell:find "%d" and numbers.bare(cell) or ""
  return numbers.digits(word, numbers.mark_of(word, true)) ~= nil
end

return require("clengine.errors").strict("numbers", numbers)
