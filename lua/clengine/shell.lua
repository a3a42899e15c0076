--- Words for a POSIX shell.
local shell = {}

--- The word in single quotes, so that the shell takes all of it as text.
---@param word string
---@return string
function shell.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

--- The same for people to read: quoted only if it needs to be.
---@param word string
---@return string
function shell.word(word)
  return word:find "^[%w%%+,./:=@_-]+$" and word or shell.quote(word)
end

return shell
