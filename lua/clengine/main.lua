--- The command line of the clengine executable.
local errors = require "clengine.errors"
local native = require "clengine.native"

local DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130

local USAGE = [[
Usage: clengine [OPTIONS] SCRIPT [ARGS]

Runs a Lua 5.4 script that can `require "clengine"`.
SCRIPT is a file, - for standard input, or a shipped script: %s.
Each of those has its own --help.

Options:
  -e CODE     Run CODE first; a script is then optional.
  --devices   List the OpenCL devices.
  --version   Print the version.
  -h, --help  Show this help.
]]

---@return string[]
local function shipped_scripts()
  local names = {}
  for _, path in ipairs(native.embedded()) do
    names[#names + 1] = path:match "^scripts/(.*)%.lua$"
  end
  return names
end

---@param status integer
---@param message string
---@return integer status
local function complain(status, message)
  errors.report("clengine", message)
  return status
end

---@param bytes integer
---@return string
local function in_units(bytes)
  local power = bytes >= 1 << 30 and 3 or bytes >= 1 << 20 and 2 or 1
  return ("%.4g %siB"):format(bytes / (1 << 10 * power), ("KMG"):sub(power, power))
end

local function list_devices()
  local selection = require "clengine.selection"
  local devices = selection.devices "*"
  local has_default, default = pcall(selection.devices)
  for _, device in ipairs(devices) do
    print(
      ("%d: %s%s"):format(
        device.index,
        device,
        has_default and default[1].index == device.index and " [default]" or ""
      )
    )
    print(("   %s; driver %s"):format(device.language_version, device.driver_version))
    print(
      ("   %d compute units, work-groups to %d, vector width %d, %s double precision"):format(
        device.compute_units,
        device.max_group,
        selection.vector_width(device),
        device.double and "with" or "no"
      )
    )
    print(
      ("   %s of memory, %s in one allocation, %s local"):format(
        in_units(device.global_memory),
        in_units(device.max_allocation),
        in_units(device.local_memory)
      )
    )
  end
end

--- What each option that runs no script does.
---@type table<string, fun()>
local actions = {
  ["--devices"] = list_devices,
  ["--help"] = function()
    io.write(USAGE:format(table.concat(shipped_scripts(), ", ")))
  end,
  ["--version"] = function()
    print("clengine " .. native.version)
  end,
}
actions["-h"], actions["-v"] = actions["--help"], actions["--version"]

--- The traceback has only the script's frames, unless the fault is in the engine's own Lua.
---@param failure any
---@return string
local function trace(failure)
  if errors.is_interruption(failure) then return failure end
  local metatable = debug.getmetatable(failure)
  if metatable and metatable.__tostring then return tostring(failure) end
  local is_text = type(failure) == "string" or type(failure) == "number"
  local message = is_text and tostring(failure) or ("(error object is a %s value)"):format(type(failure))
  local is_deliberate = debug.getinfo(2, "S").what == "C"
  local traceback = debug.traceback(message, is_deliberate and select(2, errors.caller()) or 2)
  return (traceback:gsub("\n\t%[C%]: in function 'xpcall'\n\tclengine/main%.lua.*", ""))
end

---@param chunk function?
---@param load_error string?
---@param ... string
---@return integer status
local function run(chunk, load_error, ...)
  if not chunk then
    return complain(FAILED, load_error --[[@as string]])
  end
  local ran, failure = xpcall(chunk, trace, ...)
  if ran then return DONE end
  return errors.is_interruption(failure) and complain(INTERRUPTED, "interrupted") or complain(FAILED, failure)
end

--- Whether there is such a file, as opposed to a folder or nothing.
---@param name string
---@return boolean
local function is_file(name)
  local file <close> = io.open(name)
  return file ~= nil and select(2, file:read(0)) == nil
end

--- A bare name means a shipped script, unless a file has that name.
---@param name string
---@return function? chunk
---@return string? error
local function load_script(name)
  if name == "-" then return loadfile() end
  -- A path is not tried first, since it may be a pipe, which can be read only once.
  if not name:find "/" and not is_file(name) then
    local shipped = native.embedded(("scripts/%s.lua"):format((name:gsub("%.lua$", ""))))
    if shipped then return load(shipped, "@" .. name) end
    if not name:find "%." then
      return nil,
        ("no file is named %s, and %s"):format(name, (native.unknown("script", name, shipped_scripts())))
    end
  end
  local folder = name:match "^(.*/)" or "./"
  package.path = ("%s?.lua;%s?/init.lua;%s"):format(folder, folder, package.path)
  package.cpath = ("%s?.so;%s"):format(folder, package.cpath)
  return loadfile(name)
end

---@param words string[] the command line, with the executable at 0
---@return integer status
return function(words)
  local snippets, position = {}, 1
  while words[position] and words[position]:find "^%-." do
    local word = words[position]
    position = position + 1
    if word == "--" then break end
    if actions[word] then
      local done, failure = pcall(actions[word])
      return done and DONE or complain(FAILED, tostring(failure))
    elseif word == "-e" then
      if not words[position] then return complain(WRONG_USAGE, "-e needs Lua code after it") end
      snippets[#snippets + 1], position = words[position], position + 1
    elseif word:find "^%-e" then
      snippets[#snippets + 1] = word:sub(3)
    else
      return complain(
        WRONG_USAGE,
        (native.unknown("option", word, { "-e", "--devices", "--version", "--help" }))
      )
    end
  end
  local script = words[position]
  if not script and #snippets == 0 then
    return complain(WRONG_USAGE, "expected a script; see clengine --help")
  end

  local zero = script and position or 0
  rawset(_G, "arg", table.move(words, 0, #words, -zero, {}))
  for _, snippet in ipairs(snippets) do
    local status = run(load(snippet, "=(command line)"))
    if status ~= DONE then return status end
  end
  if not script then return DONE end
  local chunk, load_error = load_script(script)
  return run(chunk, load_error, table.unpack(words, position + 1))
end
