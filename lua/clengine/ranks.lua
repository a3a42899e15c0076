--- Shares a command's work among the ranks of an MPI job. Without mpirun there is one rank, and MPI is not
--- loaded. Every rank must make the same calls in the same order.
local cl = require "clengine"
local cli = require "clengine.cli"

-- What Open MPI, MPICH and Slurm tell the processes that they start.
local is_job = (os.getenv "OMPI_COMM_WORLD_SIZE" or os.getenv "PMIX_RANK" or os.getenv "PMI_RANK") ~= nil
local mpi = is_job and require "clengine.mpi" or nil
local world = mpi and mpi.world:duplicate() --[[@as clengine.mpi.Communicator]]

local RESULT, STOP, RECEIPT = 1, 2, 3
-- How many results of a rank may wait for their turn at rank 0.
local LEAD = 8
-- MPI delivers a short result unasked, and would hold any number of them at rank 0. So a rank starts a stretch of
-- this many pieces only with a receipt for the first of its last stretch.
local STRETCH = 512

local ranks = { is_job = is_job, rank = mpi and mpi.rank or 0, count = mpi and mpi.size or 1 }
ranks.is_root = ranks.rank == 0
if not ranks.is_root then cli.silence() end

local credit = 0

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
  local result, worth = work(piece)
  credit = credit + (math.type(worth) == "integer" and worth or 1)
  return result
end

---@param piece integer
---@return boolean
local function starts_stretch(piece)
  return (piece - 1) // ranks.count % STRETCH == 0
end

---@param count integer
---@param work clengine.ranks.Work
local function work_for_root(count, work)
  local sending = {}
  for piece = ranks.rank + 1, count, ranks.count do
    if piece > ranks.count and starts_stretch(piece) then world:receive(0, RECEIPT) end
    local result, slot = perform(work, piece), piece // ranks.count % LEAD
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
    local last = math.min(count, piece + LEAD * ranks.count)
    while own <= last and (own == piece or owner > 0 and not world:probe(owner, RESULT, 0)) do
      early[own], own = perform(work, own), own + ranks.count
    end
    local result = early[piece]
    early[piece] = nil
    if owner > 0 then
      result = world:receive(owner, RESULT)
      if starts_stretch(piece) and piece + STRETCH * ranks.count <= count then
        world:send(nil, owner, RECEIPT)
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
  if ranks.is_root then return work_and_collect(count, work, collect) end
  return work_for_root(count, work)
end

--- For work that is faster in batches. Deals a list that every rank has; `work` turns this rank's items, if
--- it has any, into a list of as many results. Rank 0 gets all results in the items' order, the others none.
---@generic Item, Result
---@param items Item[]
---@param work fun(own: Item[]): Result[]
---@return Result[]
function ranks.map(items, work)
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

return ranks
