--- Words for a POSIX shell.
local errors = require "clengine.errors"

local shell = {}

--- The word in single quotes, so that the shell takes all of it as text.
---@param word string
---@return string
function shell.quote(word)
  errors.expect_types("shell.quote", "string", word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

--- The same for people to read: quoted only if it needs to be.
---@param word string
---@return string
function shell.word(word)
  errors.expect_types("shell.word", "string", word)
  return word:find "^[%w%%+,./:=@_-]+$" and word or shell.quote(word)
end

return errors.strict("shell", shell)
