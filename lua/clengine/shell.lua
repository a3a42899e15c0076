--- Words for a POSIX shell.
local shell = {}

--- The word in single quotes, so that the shell takes all of it as text.
---@param word string
---@return string
function shell.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

return shell
