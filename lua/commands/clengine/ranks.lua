--- Shares a command's work among the ranks of an MPI job. Without mpirun there is one rank, and MPI is not
--- loaded. Every rank must make the same calls in the same order.
local cl = require "clengine"
local cli = require "clengine.cli"
local console = require "clengine.console"
local errors = require "clengine.errors"

-- What Open MPI, MPICH and Slurm tell the processes that they start.
local is_job = (os.getenv "OMPI_COMM_WORLD_SIZE" or os.getenv "PMIX_RANK" or os.getenv "PMI_RANK") ~= nil
local mpi
-- This comes before the command's own cli.run, and a wrong launcher or a missing library deserves one line too.
cli.run(console.program, function()
  mpi = is_job and require "clengine.mpi" or nil
end)
local world = mpi and mpi.world:duplicate() --[[@as clengine.mpi.Communicator]]

local RESULT, STOP, ACKNOWLEDGEMENT = 1, 2, 3
-- How many results of a rank may wait for their turn at rank 0.
local MAX_PENDING = 8
-- Flow control, since MPI sends short results eagerly and would hold any number of them at rank 0: a rank starts a
-- window of this many pieces only once rank 0 has acknowledged the first of the window before.
local WINDOW = 512

local ranks = { is_job = is_job, rank = mpi and mpi.rank or 0, count = mpi and mpi.size or 1 }
ranks.is_root = ranks.rank == 0
if not ranks.is_root then cli.silence() end

local credit = 0

---@param call string
---@param role string
---@param value any
local function check_function(call, role, value)
  errors.expect(
    type(value) == "function" or (getmetatable(value) or {}).__call,
    call,
    "a function " .. role,
    value
  )
end

--- This rank's share of the devices that a selector matches; never none.
---@param selector clengine.Selector?
---@return clengine.Device[]
function ranks.devices(selector)
  return (mpi and mpi.devices or cl.select_devices)(selector)
end

--- The first of those, for cl.context.
---@param selector clengine.Selector?
---@return clengine.Device
function ranks.device(selector)
  return ranks.devices(selector)[1]
end

--- Calls a function at rank 0 alone, and returns its results on every rank. Only rank 0 has standard input.
---@param produce function
---@param ... any its arguments
---@return any ...
function ranks.from_root(produce, ...)
  check_function("ranks.from_root", "to call", produce)
  if not world then return produce(...) end
  local results = world:broadcast(ranks.is_root and table.pack(produce(...)) or {})
  return table.unpack(results, 1, results.n)
end

--- Every rank's value, on every rank: rank 0's is first.
---@generic T
---@param value T
---@return T[]
function ranks.gather(value)
  return world and world:allgather(value) or { value }
end

--- Under mpirun, Ctrl-C no longer ends this rank at once, but makes the function that is returned say true. The
--- ranks then have a second to end together. Without mpirun, Ctrl-C raises as ever.
---@return fun(): boolean is_due
function ranks.defer_termination()
  return mpi and mpi.defer_termination() or function()
    return false
  end
end

--- Counts work that this rank did outside `share` and `map`.
---@param pieces integer
function ranks.credit(pieces)
  errors.expect(tonumber(pieces), "ranks.credit", "a number of pieces", pieces)
  credit = credit + pieces
end

--- How many pieces each rank has done so far, for --json. Nil without mpirun.
---@return integer[]?
function ranks.shares()
  return world and world:allgather(credit)
end

---@alias clengine.ranks.Work fun(piece: integer): any, integer?

---@param work clengine.ranks.Work
---@param piece integer
---@return any result
local function perform(work, piece)
  local result, weight = work(piece)
  credit = credit + (math.type(weight) == "integer" and weight or 1)
  return result
end

---@param piece integer
---@return boolean
local function starts_window(piece)
  return (piece - 1) // ranks.count % WINDOW == 0
end

---@param count integer
---@param work clengine.ranks.Work
local function work_for_root(count, work)
  local sending = {}
  for piece = ranks.rank + 1, count, ranks.count do
    if piece > ranks.count and starts_window(piece) then world:receive(0, ACKNOWLEDGEMENT) end
    local result, slot = perform(work, piece), piece // ranks.count % MAX_PENDING
    if sending[slot] then sending[slot]:wait() end
    sending[slot] = world:isend(result, 0, RESULT)
  end
  for _, request in pairs(sending) do
    request:wait()
  end
end

--- While the next result in order is late, rank 0 does later pieces of its own.
---@param count integer
---@param work clengine.ranks.Work
---@param collect fun(piece: integer, result: any)
local function work_and_collect(count, work, collect)
  local early, own = {}, 1
  for piece = 1, count do
    local owner = (piece - 1) % ranks.count
    local last = math.min(count, piece + MAX_PENDING * ranks.count)
    while own <= last and (own == piece or owner > 0 and not world:probe(owner, RESULT, 0)) do
      early[own], own = perform(work, own), own + ranks.count
    end
    local result = early[piece]
    early[piece] = nil
    if owner > 0 then
      result = world:receive(owner, RESULT)
      if starts_window(piece) and piece + WINDOW * ranks.count <= count then
        world:send(nil, owner, ACKNOWLEDGEMENT)
      end
    end
    collect(piece, result)
  end
end

--- Deals pieces 1 to `count` to the ranks in turn. `work` returns a piece's result, a plain value that it does
--- not change later, and optionally what the piece counts for in `shares`. Rank 0 calls `collect` in order.
---@param count integer
---@param work clengine.ranks.Work
---@param collect fun(piece: integer, result: any)
function ranks.share(count, work, collect)
  errors.expect(type(count) == "number", "ranks.share", "a number of pieces", count)
  check_function("ranks.share", "that does a piece", work)
  if not ranks.is_root then return work_for_root(count, work) end
  check_function("ranks.share", "that collects a result", collect)
  return work_and_collect(count, work, collect)
end

--- For work that is faster in batches. Deals a list that every rank has; `work` turns this rank's items, if
--- it has any, into a list of as many results. Rank 0 gets all results in the items' order, the others none.
---@generic Item, Result
---@param items Item[]
---@param work fun(own: Item[]): Result[]
---@return Result[]
function ranks.map(items, work)
  errors.expect(type(items) == "table" or cl.kind(items), "ranks.map", "a list of items", items)
  check_function("ranks.map", "that does a list of items", work)
  local results = {}
  ranks.share(math.min(#items, ranks.count), function(first)
    local own = {}
    for index = first, #items, ranks.count do
      own[#own + 1] = items[index]
    end
    return work(own), #own
  end, function(first, own)
    for position = 1, (#items - first) // ranks.count + 1 do
      results[first + (position - 1) * ranks.count] = own[position]
    end
  end)
  return results
end

--- Runs a search on every rank, until the first one returns. `search` should ask `is_over` often, and return
--- soon after it says true. Every rank gets what each search returned, as from `gather`.
---@generic T
---@param search fun(is_over: fun(): boolean): T
---@return T[]
function ranks.race(search)
  check_function("ranks.race", "that searches", search)
  local function is_over()
    return ranks.count > 1 and world:probe(nil, STOP, 0) ~= nil
  end
  local result = search(is_over)
  local is_first, notices = not is_over(), {}
  for rank = 0, is_first and ranks.count - 1 or -1 do
    if rank ~= ranks.rank then notices[#notices + 1] = world:isend(nil, rank, STOP) end
  end

  -- No notice may be left to stop the next race.
  local results = {}
  for index, entry in ipairs(ranks.gather { result = result, is_first = is_first }) do
    results[index] = entry.result
    if entry.is_first and index - 1 ~= ranks.rank then world:receive(index - 1, STOP) end
  end
  for _, notice in ipairs(notices) do
    notice:wait()
  end
  return results
end

return errors.strict("ranks", ranks)
