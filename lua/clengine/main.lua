--- The command line of the clengine executable. Each tool is loaded only when it is asked for.
local errors = require "clengine.errors"
local native = require "clengine.native"
local script = require "clengine.executable.script"

local DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130

local USAGE = [=[
Usage: clengine [OPTIONS] [SCRIPT [ARGS]]

Runs a Lua 5.4 script that can `require "clengine"`, or with none, opens a prompt.
SCRIPT is a file, - for standard input, or a shipped script: %s.
Each of those has its own --help.

Options:
  -e CODE        Run CODE first.
  -i             Open the prompt afterwards.
  --profile      Print the time taken by each kernel and transfer.
  --trace FILE   The same, and write a trace that ui.perfetto.dev opens.
  --check        Run under Oclgrind, and fail on a stray access or a race.
  --test [ARGS]  Run busted specs: those in spec/, or as ARGS tell busted.
  --devices      List the OpenCL devices.
  --version      Print the version.
  -h, --help     Show this help.
]=]

---@class clengine.Invocation
---@field snippets string[]
---@field position integer of the script among the words
---@field action function? which runs instead of any script
---@field interactive boolean?
---@field profile boolean?
---@field trace string?
---@field test boolean?
---@field check table<integer, boolean>? the positions of --check

---@param status integer
---@param message string
---@return integer status
local function complain(status, message)
  errors.report("clengine", message)
  return status
end

--- What each option that runs no script does.
---@type table<string, fun()>
local ACTIONS = {
  ["--devices"] = function()
    require "clengine.executable.devices"()
  end,
  ["--help"] = function()
    io.write(USAGE:format(table.concat(script.shipped(), ", ")))
  end,
  ["--version"] = function()
    print("clengine " .. native.version)
  end,
}
ACTIONS["-h"], ACTIONS["-v"] = ACTIONS["--help"], ACTIONS["--version"]

local SWITCHES = { ["-i"] = "interactive", ["--profile"] = "profile", ["--test"] = "test" }
local VALUES = { ["-e"] = "Lua code", ["--trace"] = "a file's name" }
local NAMES = { "-e", "-i", "--profile", "--trace", "--check", "--test", "--devices", "--version", "--help" }

---@param words string[]
---@return clengine.Invocation?
---@return string? mistake
local function parse(words)
  local invocation = { snippets = {}, position = 1 } ---@type clengine.Invocation
  local position = 1
  while words[position] and words[position]:find "^%-." and not (invocation.action or invocation.test) do
    local word = words[position]
    local option, value = word:match "^(%-e)(.+)"
    if not option then
      option, value = word:match "^(%-%-trace)=(.*)"
    end
    option, position = option or word, position + 1
    if VALUES[option] and not value then
      value, position = words[position], position + 1
    end
    if VALUES[option] and not value then
      return nil, ("%s needs %s after it"):format(option, VALUES[option])
    end

    if option == "--" then
      break
    elseif option == "-e" then
      table.insert(invocation.snippets, value)
    elseif option == "--trace" then
      -- Otherwise a forgotten name would have the script overwritten.
      if value:find "%.lua$" then
        return nil, ("--trace needs a file's name, such as trace.json, before %s"):format(value)
      end
      invocation.trace, invocation.profile = value, true
    elseif option == "--check" then
      invocation.check = invocation.check or {}
      invocation.check[position - 1] = true
    elseif SWITCHES[option] then
      rawset(invocation, SWITCHES[option], true)
    elseif ACTIONS[option] then
      invocation.action = ACTIONS[option]
    else
      return nil, (native.unknown("option", option, NAMES))
    end
  end
  invocation.position = position
  return invocation
end

---@param chunk function?
---@param load_error string?
---@param ... string
---@return integer status
local function run(chunk, load_error, ...)
  if not chunk then
    return complain(FAILED, load_error --[[@as string]])
  end
  local ran, failure = xpcall(chunk, script.trace, ...)
  if ran then return DONE end
  return errors.is_interruption(failure) and complain(INTERRUPTED, "interrupted") or complain(FAILED, failure)
end

--- Runs one of the executable's own tools, whose failure is one line.
---@param tool fun(...): integer?
---@param ... any
---@return integer status
local function attempt(tool, ...)
  local done, outcome = pcall(tool, ...)
  if done then return outcome or DONE end
  return errors.is_interruption(outcome) and complain(INTERRUPTED, "interrupted")
    or complain(FAILED, tostring(outcome))
end

--- Busted reads its flags from `arg`, and exits if a spec fails.
local function run_busted()
  require("clengine.cli").require("busted.runner", "lua-busted") { standalone = false }
end

---@param invocation clengine.Invocation
---@param words string[]
---@return integer status
local function execute(invocation, words)
  local position = invocation.position
  local name = not invocation.test and words[position] or nil
  local zero = invocation.test and position - 1 or name and position or 0
  rawset(_G, "arg", table.move(words, 0, #words, -zero, {}))
  for _, snippet in ipairs(invocation.snippets) do
    local status = run(load(snippet, "=(command line)"))
    if status ~= DONE then return status end
  end
  if invocation.test then return attempt(run_busted) end
  if name then
    local chunk, load_error = script.load(name)
    local status = run(chunk, load_error, table.unpack(words, position + 1))
    if status ~= DONE then return status end
  end
  if not invocation.interactive and (name or #invocation.snippets > 0) then return DONE end
  return attempt(require "clengine.executable.prompt", invocation.interactive)
end

--- The profile is printed however the script ends, os.exit included.
---@param invocation clengine.Invocation
---@param words string[]
---@return integer status
local function execute_profiled(invocation, words)
  local finish = require("clengine.profile").start(invocation.trace)
  local function conclude(status)
    local reported = attempt(finish, status == DONE)
    return status == DONE and reported or status
  end
  local exit = os.exit
  rawset(os, "exit", function(status, close)
    exit(conclude((status == nil or status == true) and DONE or status or FAILED), close)
  end)
  return conclude(execute(invocation, words))
end

---@param words string[] the command line, with the executable at 0
---@return integer status
return function(words)
  local invocation, mistake = parse(words)
  if not invocation then
    return complain(WRONG_USAGE, mistake --[[@as string]])
  end
  if invocation.action then return attempt(invocation.action) end
  if invocation.check then
    local command = {}
    for position = 0, #words do
      command[#command + 1] = not invocation.check[position] and words[position] or nil
    end
    if #command == 1 then return complain(WRONG_USAGE, "--check needs a script after it") end
    return attempt(require "clengine.executable.check", command)
  end
  if invocation.profile then return attempt(execute_profiled, invocation, words) end
  return execute(invocation, words)
end
