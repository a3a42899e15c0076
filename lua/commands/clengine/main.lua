--- The command line of the clengine executable. Each tool is loaded only when it is asked for.
local errors = require "clengine.errors"
local exit = require "clengine.exit"
local native = require "clengine.native"
local script = require "clengine.executable.script"

local DONE, FAILED, WRONG_USAGE, INTERRUPTED = exit.DONE, exit.FAILED, exit.WRONG_USAGE, exit.INTERRUPTED

local USAGE = [=[
Usage: clengine [OPTIONS] [SCRIPT [ARGS]]

Runs a Lua 5.4 script that can `require "clengine"`, or with none, opens a prompt.
SCRIPT is a file, - for standard input, or a shipped script: %s.
Each of those has its own --help.

Examples:
  clengine --devices        List the OpenCL devices.
  clengine raycast          Draw the built-in head.
  clengine --profile cyk    Parse the built-in sentences, and time each kernel.

Options:
  -e CODE        Run CODE first.
  -i             Open the prompt afterwards.
  --profile      Print the time taken by each kernel and transfer.
  --trace FILE   The same, and write a trace that ui.perfetto.dev opens.
  --check        Run under Oclgrind, and fail on a stray access or a race.
  --test [ARGS]  Run busted specs: those in spec/, or as ARGS tell busted.
  --selftest     Check the shipped kernels on a device. It has its own --help.
  --devices      List the OpenCL devices; with --json after it, as one object.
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
  return exit.report("clengine", status, message)
end

--- What each option that runs no script does.
---@type table<string, fun(executable: string, rest: string[])>
local ACTIONS = {
  ["--devices"] = function(_, rest)
    require "clengine.executable.devices"(rest[1] == "--json")
  end,
  ["--help"] = function()
    io.write(USAGE:format(table.concat(script.shipped(), ", ")))
  end,
  ["--selftest"] = function(executable, rest)
    require "clengine.selftest"(executable, rest)
  end,
  ["--version"] = function()
    print("clengine " .. native.version)
  end,
}
ACTIONS["-h"], ACTIONS["-v"] = ACTIONS["--help"], ACTIONS["--version"]

local SWITCHES = { ["-i"] = "interactive", ["--profile"] = "profile", ["--test"] = "test" }
local VALUES = { ["-e"] = "Lua code", ["--trace"] = "a file's name" }
local NAMES = {
  "-e",
  "-i",
  "--profile",
  "--trace",
  "--check",
  "--test",
  "--selftest",
  "--devices",
  "--version",
  "--help",
}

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
      local is_early = option == "--device" or option == "--json"
      local hint = is_early and (" (%s goes after a script's name, or after --selftest)"):format(option) or ""
      return nil, native.unknown("option", option, NAMES) .. hint
    end
  end
  if invocation.action == ACTIONS["--selftest"] and (invocation.check or invocation.profile) then
    return nil, "--selftest runs each check in a process of its own, so leave out --check and --profile"
  end
  invocation.position = position
  return invocation
end

---@param failure any
---@return integer status
local function report_failure(failure)
  if errors.is_interruption(failure) then return complain(INTERRUPTED, "interrupted") end
  return complain(FAILED, tostring(failure))
end

---@param chunk function?
---@param load_error string?
---@param ... string
---@return integer status
local function run(chunk, load_error, ...)
  if not chunk then return report_failure(load_error) end
  local ran, failure = xpcall(chunk, script.trace, ...)
  return ran and DONE or report_failure(failure)
end

--- Runs one of the executable's own tools, whose failure is one line.
---@param tool fun(...): integer?
---@param ... any
---@return integer status
local function attempt(tool, ...)
  local done, outcome = pcall(tool, ...)
  if done then return outcome or DONE end
  return report_failure(outcome)
end

--- Busted reads its flags from `arg`, and exits if a spec fails.
local function run_busted()
  for _, word in ipairs(arg) do
    if word:find "^[^-].*%.lua$" then script.search_beside(word) end
  end
  errors.require("busted.runner", "lua-busted") { standalone = false }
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
  function exit.last_step(status)
    local reported = attempt(finish, status == DONE)
    return status == DONE and reported or status
  end
  return exit.conclude(execute(invocation, words))
end

---@param words string[] the command line, with the executable at 0
---@param process clengine.Process
---@return integer status
return function(words, process)
  exit.install(process)
  local invocation, mistake = parse(words)
  if not invocation then
    return complain(WRONG_USAGE, mistake --[[@as string]])
  end
  if invocation.action then
    return attempt(invocation.action, words[0], { table.unpack(words, invocation.position) })
  end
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
