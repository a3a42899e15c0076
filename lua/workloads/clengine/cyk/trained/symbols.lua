--- The names in a trained grammar. All that training adds stands in brackets, which no treebank's label or word has.
---
--- NP(=DT)(^S) is an NP that begins with a DT and lies under an S. A name that begins with a bracket is hidden from
--- trees, as is (NP)(rest)(>DT), the rest of an NP after a DT.
local symbols = { START = "(start)" }

local UNNAMED_ROOT = "()"

---@param label string
---@return string
function symbols.of_label(label)
  return label == "" and UNNAMED_ROOT or label
end

--- The treebank's label for a symbol; nil for a hidden one.
---@param symbol string
---@return string?
function symbols.label(symbol)
  return symbol == UNNAMED_ROOT and "" or symbol:match "^[^(]+"
end

--- The hidden symbol through which all forms of a tag share their rare words.
---@param symbol string a tag, or a form of one
---@return string
function symbols.rare(symbol)
  return "(" .. symbols.tag(symbol) .. ")(rare)"
end

--- The tag of a symbol that derives words.
---@param symbol string
---@return string
function symbols.tag(symbol)
  return symbol:match "[^()]+" or symbol
end

return symbols
