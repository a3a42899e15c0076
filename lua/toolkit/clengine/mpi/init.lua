--- MPI for Lua values and arrays. Requiring it starts MPI, and a successful end of the process finalises it.
local calls = require "clengine.mpi.calls"
local cl = require "clengine"
local communicator = require "clengine.mpi.communicator"
local errors = require "clengine.errors"
local native = require "clengine.mpi.binding"
local selection = require "clengine.selection"

local MPI = native.MPI

-- How long a failing rank waits to hear that rank 0 has already said the same.
local ECHO_SECONDS = 1

MPI.Init()

---@return string
local function processor_name()
  local name, length = cl.array("uchar", MPI.MAX_PROCESSOR_NAME), cl.array("int", 1)
  MPI.Get_processor_name(name, length)
  return name:tostring():sub(1, length[1])
end

---@return integer rank
---@return integer size
local function place_on_host()
  local host = MPI.Comm()
  MPI.Comm_split_type(MPI.COMM_WORLD, MPI.COMM_TYPE_SHARED, 0, nil, host)
  local rank, size = communicator.ask(MPI.Comm_rank, host), communicator.ask(MPI.Comm_size, host)
  MPI.Comm_free(host)
  return rank, size
end

local world = communicator.wrap(communicator.duplicate(MPI.COMM_WORLD))
local last_words = communicator.duplicate(MPI.COMM_WORLD)

local mpi = { world = world, rank = world.rank, size = world.size, processor_name = processor_name() }
mpi.local_rank, mpi.local_size = place_on_host()
mpi.cores = native.share_cores(mpi.local_size)

--- This rank's share of the devices that a selector matches; never none. Without a selector or
--- CLENGINE_DEVICE, the host's ranks share the default device and those of its kind on its platform.
---@param selector clengine.Selector?
---@return clengine.Device[]
function mpi.devices(selector)
  local devices = cl.select_devices(selector)
  if selector == nil and (os.getenv "CLENGINE_DEVICE" or "") == "" then
    local default, alike = devices[1], {}
    for _, device in ipairs(cl.devices()) do
      local is_alike = device.type == default.type and device.platform == default.platform
      if is_alike and selection.is_too_old(device) == selection.is_too_old(default) then
        alike[#alike + 1] = device
      end
    end
    return { alike[mpi.local_rank % #alike + 1] }
  end
  local own = {}
  for index = mpi.local_rank % #devices + 1, #devices, mpi.local_size do
    own[#own + 1] = devices[index]
  end
  return own
end

--- The first of those.
---@param selector clengine.Selector?
---@return clengine.Device
function mpi.device(selector)
  return mpi.devices(selector)[1]
end

--- Ends every rank at once.
---@param status integer? default 1
function mpi.abort(status)
  calls.as("mpi.abort", MPI.Abort, MPI.COMM_WORLD, status or 1)
end

--- From now on, a first SIGTERM or SIGINT only makes the function that is returned say true.
---@return fun(): boolean is_due
function mpi.defer_termination()
  return native.defer_termination()
end

--- Ends MPI early, once every rank has called this. A script need not.
function mpi.finalize()
  local has_ended <close> = cl.array("int", 1)
  MPI.Finalized(has_ended)
  if has_ended[1] == 0 then MPI.Finalize() end
end

---@param message string?
local function tell_the_rest(message)
  for rank = 1, mpi.size - 1 do
    native.isend(last_words, message, rank, 0)
  end
end

---@param message string?
---@return boolean
local function has_rank_0_said(message)
  return native.probe(last_words, 0, 0, ECHO_SECONDS) ~= nil and native.receive(last_words, 0, 0) == message
end

-- A mistake that every rank meets, such as a wrong flag, is reported once. MPI may have ended by now.
local report = errors.report
function errors.report(program, message) ---@diagnostic disable-line: duplicate-set-field
  if mpi.rank == 0 then
    report(program, message)
    pcall(tell_the_rest, message)
    return
  end
  local has_asked, answer = pcall(has_rank_0_said, message)
  -- mpirun interrupts the wait once another rank has failed, and that one has had its say.
  local is_overtaken = not has_asked and cl.is_interruption(answer) and not cl.is_interruption(message)
  if has_asked and answer or is_overtaken then return end
  report(program, message and ("rank %d: %s"):format(mpi.rank, message))
end

return errors.strict("mpi", mpi)
