--- Gives each check a process of its own, so that a driver's crash or hang ends only that one.
local json = require "clengine.json"
local native = require "clengine.native"
local shell = require "clengine.shell"

local processes = {}

--- timeout leads a process group of its own, to which it passes a signal on. So one kill ends every worker.
local RUN_ALL = "echo $$; exec timeout 0 sh -c %s 2>/dev/null"

local TIMED_OUT, KILLED, SIGNALLED = 124, 137, 128

--- Takes the executable and the time limit, then a check's position, its code and its log. In the foreground, it stays
--- in the process group of the rest.
local RUN_ONE = 'timeout --foreground -k 1 "$1" "$0" -e "$3" >>"$4" 2>&1 </dev/null; echo "$2 $?"'

---@param log string
---@param status integer
---@param is_late boolean
---@return clengine.selftest.Outcome
local function outcome_of(log, status, is_late)
  local line = status == 0 and log:match '\n({"outcome":[^\n]*)'
  if line then return json.decode(line).outcome end
  if is_late then return { failure = "hung" } end
  local ending = status > SIGNALLED and "signal " .. status - SIGNALLED or "status " .. status
  local last_words = log:match "^%s*([^\n]+)"
  return {
    failure = ("crashed with %s%s"):format(ending, last_words and ": " .. last_words or ""),
    is_fault = status > SIGNALLED,
  }
end

---@param executable string
---@param device clengine.Device
---@param checks clengine.selftest.Check[]
---@param options { jobs: integer, time_limit: integer }
---@param progress fun(done: integer)
---@return clengine.selftest.Outcome[]
function processes.run(executable, device, checks, options, progress)
  local logs, words = {}, {}
  -- The slowest families are last in the alphabet, and should not start last.
  for position = #checks, 1, -1 do
    local log, path = native.memory_file()
    local code = ('require "clengine.selftest.worker"(%q)'):format(checks[position].name)
    logs[position], words[#words + 1] = log, ("%d %s %s"):format(position, shell.quote(code), path)
  end
  local command = ("printf '%%s\\0' %s | CLENGINE_DEVICE=%d xargs -0 -n 3 -P %d sh -c %s %s %d"):format(
    table.concat(words, " "),
    device.index,
    options.jobs,
    shell.quote(RUN_ONE),
    shell.quote(executable),
    options.time_limit
  )
  local started, outcomes, done = native.clock(), {}, 0
  local endings <close> = assert(io.popen(RUN_ALL:format(shell.quote(command))))
  local leader = endings:read "l"
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      if failure then os.execute(("kill %s 2>/dev/null"):format(leader)) end
    end,
  })
  for line in endings:lines() do
    local position, status = tonumber(line:match "^%d+"), tonumber(line:match "%d+$")
    assert(position and status, line)
    local log <close> = assert(logs[position])
    local is_late = status == TIMED_OUT or status == KILLED and native.clock() - started > options.time_limit
    outcomes[position], done = outcome_of(log:read "a", status --[[@as integer]], is_late), done + 1
    progress(done)
  end
  assert(done == #checks, "the checks could not all be started; they need sh, xargs and timeout")
  return outcomes
end

return processes
