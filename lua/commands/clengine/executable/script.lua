--- Finds the executable's script, and words its errors.
local errors = require "clengine.errors"
local native = require "clengine.native"

local script = {}

---@return string[]
function script.shipped()
  local names = {}
  for _, path in ipairs(native.embedded()) do
    names[#names + 1] = path:match "^scripts/(.*)%.lua$"
  end
  return names
end

--- The traceback has only the script's frames, unless the fault is in the engine's own Lua.
---@param failure any
---@return string
function script.trace(failure)
  if errors.is_interruption(failure) then return failure end
  local metatable = debug.getmetatable(failure)
  if metatable and metatable.__tostring then return tostring(failure) end
  local is_text = type(failure) == "string" or type(failure) == "number"
  local message = is_text and tostring(failure) or ("(error object is a %s value)"):format(type(failure))
  local is_deliberate = debug.getinfo(2, "S").what == "C"
  local traceback = debug.traceback(message, is_deliberate and select(2, errors.caller()) or 2)
  -- The last xpcall is the executable's own.
  return traceback:match "^(.*)\n\t%[C%]: in function 'xpcall'\n\tclengine/" or traceback
end

--- Whether there is such a file, as opposed to a folder or nothing.
---@param name string
---@return boolean
local function is_file(name)
  local file <close> = io.open(name)
  return file ~= nil and select(2, file:read(0)) == nil
end

--- Makes `require` look first in a file's folder.
---@param path string
function script.search_beside(path)
  local folder = path:match "^(.*/)" or "./"
  package.path = ("%s?.lua;%s?/init.lua;%s"):format(folder, folder, package.path)
  package.cpath = ("%s?.so;%s"):format(folder, package.cpath)
end

--- A bare name means a shipped script, unless a file has that name.
---@param name string
---@return function? chunk
---@return string? error
function script.load(name)
  if name == "-" then return loadfile() end
  -- A path is not tried first, since it may be a pipe, which can be read only once.
  if not name:find "/" and not is_file(name) then
    local shipped = native.embedded(("scripts/%s.lua"):format((name:gsub("%.lua$", ""))))
    if shipped then return load(shipped, "@" .. name) end
    if not name:find "%." then
      return nil,
        ("no file is named %s, and %s"):format(name, (native.unknown("script", name, script.shipped())))
    end
  end
  script.search_beside(name)
  return loadfile(name)
end

return script
