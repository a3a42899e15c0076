--- Classes for unknown words, by shape and ending. Which endings matter is left to the treebank.
local classes = { ANY = "(unknown)" }

local LONGEST_ENDING = 3

-- The first that matches. Bytes beyond ASCII count as letters with no case.
local SHAPES = {
  { "^[^%w\128-\255]*%d[^%a\128-\255]*$", "number" },
  { "%d", "digits" },
  { "^%p+$", "marks" },
  { "^%u[%u%p]*$", "upper" },
  { "^%u", "capital" },
  { "%p", "compound" },
  { "", "lower" },
}

--- A word's classes, each narrower than the one before.
---@param word string
---@param is_first boolean whether it begins its sentence, where a capital says little
---@return string[]
function classes.of(word, is_first)
  local shape
  for _, case in ipairs(SHAPES) do
    shape = shape or word:find(case[1]) and case[2]
  end
  if is_first and shape == "capital" then shape = "first" end
  local list = { classes.ANY, ("(unknown:%s)"):format(shape) }
  local length = utf8.len(word)
  for letters = 1, math.min(LONGEST_ENDING, (length or #word) - 2) do
    local ending = word:sub(length and utf8.offset(word, -letters) or -letters):lower():gsub("%d", "0")
    list[#list + 1] = ("(unknown:%s:%s)"):format(shape, ending)
  end
  return list
end

return classes
