--- Words and files for a POSIX shell.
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

--- Lua cannot tell a file's descriptor, so a shell finds it.
local FIND_DESCRIPTOR = 'for path in /proc/$PPID/fd/*; do [ "$path" -ef %s ] && echo "$path"; done'

--- An empty temporary file that is in no folder, so that a kill leaves nothing behind.
---@return file* file open for reading and writing
---@return string path by which other programs reach it until it is closed
function shell.scratch()
  local name = os.tmpname()
  local _ <close> = setmetatable({}, {
    __close = function()
      os.remove(name)
    end,
  })
  local file = assert(io.open(name, "w+b"))
  local finder <close> = assert(io.popen(FIND_DESCRIPTOR:format(shell.quote(name))))
  return file, assert(finder:read "l", "a temporary file needs /proc to be mounted")
end

return shell
