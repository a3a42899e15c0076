--- Runs the present command line again under mpirun, on this host. It does not start MPI.
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local shell = require "clengine.shell"

local COMMAND_NOT_FOUND = 127

-- Whoever started this process has already chosen its user, and a host with one core still gets its ranks.
-- The ranks report their own failures, so mpirun need not, though Open MPI 5's does.
local SETTINGS = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"
  .. " OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_orte_execute_quiet=1"
  .. " PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_prte_execute_quiet=1"

---@param words string[] as `arg` has them
---@return string
local function command_line(words)
  local first, quoted = 0, {}
  while words[first - 1] do
    first = first - 1
  end
  for index = first, #words do
    quoted[#quoted + 1] = shell.quote(words[index])
  end
  return table.concat(quoted, " ")
end

---@param job file*
local function relay(job)
  for line in job:lines() do
    cli.print("%s", line)
  end
end

--- The job has a session of its own, so Ctrl-C reaches it only from here: twice would abort it untidily.
--- It also ends if this process is killed.
---@param count integer ranks
---@param words string[] as `arg` has them
---@return integer status
return function(count, words)
  errors.expect((math.tointeger(count) or -1) >= 0, "mpi.launch", "a number of ranks", count)
  errors.expect(type(words) == "table", "mpi.launch", "the command line, as arg has it", words)
  require "clengine.mpi.binding" -- so that a build without it says so once, and not in each rank
  local script =
    "command -v mpirun >/dev/null || exit %d; echo $$; exec env %s setsid setpriv --pdeathsig TERM mpirun -np %d %s </dev/null"
  local job = assert(io.popen(script:format(COMMAND_NOT_FOUND, SETTINGS, count, command_line(words))))
  local process = job:read "l"
  local has_ended, failure = pcall(relay, job)
  if process and not has_ended then os.execute("kill " .. process) end
  local _, how, status = job:close()
  if not has_ended then error(failure, 0) end
  if not process then errors.raise "mpirun is missing. On Debian: sudo apt install openmpi-bin" end
  return how == "exit" and status or 1
end
