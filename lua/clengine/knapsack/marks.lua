--- The marks that a spreadsheet puts in a number: for decimals, for thousands, and for a currency.
local marks = {}

local CURRENCIES = { "%$", "€", "£", "¥" }
local GROUP_SPACES = { " ", "\u{A0}", "\u{202F}", "'" }
-- The same signs as Excel's plain CSV has them in the West.
local FROM_WINDOWS_1252 = { ["\x80"] = "€", ["\xA3"] = "£", ["\xA5"] = "¥", ["\xA0"] = "\u{A0}" }
local OTHER_MARK = { ["."] = ",", [","] = "." }

--- A cell without its currency sign and the spaces between its thousands.
---@param cell string
---@return string
function marks.bare(cell)
  if cell:find "^[%d.,]*$" then return cell end
  if not utf8.len(cell) then cell = cell:gsub(".", FROM_WINDOWS_1252) end
  for _, currency in ipairs(CURRENCIES) do
    cell = cell
      :gsub("^(%-?)" .. currency .. " ?", "%1")
      :gsub("\u{A0}" .. currency .. "$", "")
      :gsub(" ?" .. currency .. "$", "")
  end
  for _, space in ipairs(GROUP_SPACES) do
    cell = cell:gsub("%f[%D]" .. space .. "(%d%d%d)%f[%D]", "%1")
  end
  return cell
end

--- The decimal mark that a number shows to be in use. 1,234 and 1.234 show none.
---@param word string
---@return string?
function marks.shown(word)
  local mark = word:match "([.,])[^.,]*$"
  if not mark or word:find "^[1-9]%d?%d?[.,]%d%d%d$" then return nil end
  return word:find("%" .. mark .. ".*%" .. mark) and OTHER_MARK[mark] or mark
end

---@param word string with a point or a comma
---@param mark string? the decimal mark, if it is known
---@return string? plain with a decimal point and no thousands marks
---@return string? fault
function marks.plain(word, mark)
  if not mark then return nil, "may have decimals or thousands: give the decimal mark with --decimal-mark" end
  if not word:find(OTHER_MARK[mark], 1, true) then return (word:gsub(",", ".", 1)) end
  local whole, rest = word:match("^([^%" .. mark .. "]*)(.*)$")
  local group = "%" .. OTHER_MARK[mark]
  if whole:find(group) and not whole:gsub(group .. "%d%d%d", "g"):find "^%-?[1-9]%d?%d?g+$" then
    return nil, ("is not a number with the decimal mark '%s'"):format(mark)
  end
  return whole:gsub(group, "") .. rest:gsub("^,", ".")
end

return marks
