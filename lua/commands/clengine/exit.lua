--- How the process ends: its statuses, its last line, and what must come before the end.
local errors = require "clengine.errors"

--- After SIGTERM, the executable leaves with 143 whatever the status.
local exit = { DONE = 0, FAILED = 1, WRONG_USAGE = 2, INTERRUPTED = 130 }

---@class clengine.Process the executable's own
---@field leave fun(status: integer, close: any)
---@field is_terminating fun(): boolean

---@type clengine.Process?
local process

--- Runs once, however the script ends, and gives the status to leave with.
---@type (fun(status: integer): integer)?
exit.last_step = nil

--- Whether SIGTERM has come.
---@return boolean
function exit.is_terminating()
  return process ~= nil and process.is_terminating()
end

--- Writes a failure's line. Among ranks, a bare interruption by SIGTERM gets none: mpirun sends that to all the
--- others when one fails, and the cause would be lost among their lines.
---@param program string
---@param status integer
---@param message string?
---@return integer status
function exit.report(program, status, message)
  local is_echo = package.loaded["clengine.mpi"] and exit.is_terminating() and errors.is_interruption(message)
  if not is_echo then errors.report(program, message) end
  return status
end

---@param status integer
---@return integer status
function exit.conclude(status)
  local step = exit.last_step
  exit.last_step = nil
  return step and step(status) or status
end

--- Gives the executable its os.exit.
---@param own clengine.Process
function exit.install(own)
  process = own
  rawset(os, "exit", function(given, close)
    local status = (given == nil or given == true) and exit.DONE
      or not given and exit.FAILED
      or math.tointeger(given)
    errors.expect(status, "os.exit", "a whole number or a boolean", given)
    status = exit.conclude(status --[[@as integer]])
    -- Leaving may skip the C library's exit handlers, and mpirun takes a rank that has not finalised for a failed one.
    local mpi = package.loaded["clengine.mpi"]
    if status == exit.DONE and type(mpi) == "table" then mpi.finalize() end
    own.leave(status, close)
  end)
end

return exit
