--- The jobs whose growth is measured. Usage: mpirun -np N clengine jobs.lua array|table|pieces SIZE
local cl = require "clengine"
local ranks = require "clengine.ranks"
local world = require("clengine.mpi").world

local ROUND_TRIPS = 3

---@param send fun(to: integer)
---@param receive fun(from: integer)
local function there_and_back(send, receive)
  for sender = 0, 2 * ROUND_TRIPS - 1 do
    (sender % 2 == world.rank and send or receive)(1 - world.rank)
  end
end

local jobs = {}

function jobs.array(mebibytes)
  local array = cl.array("uchar", mebibytes << 20):fill(1)
  there_and_back(function(to)
    world:send_array(array, to)
  end, function(from)
    assert(world:receive_array(array, from) == #array)
  end)
end

function jobs.table(count)
  local records = {}
  for index = 1, world.rank == 0 and count or 0 do
    records["record " .. index] = { index, weight = index / 2 }
  end
  there_and_back(function(to)
    world:send(records, to)
  end, function(from)
    records = world:receive(from)
    assert(records["record " .. count][1] == count)
  end)
end

function jobs.pieces(count)
  ranks.share(count, function(piece)
    if piece == 2 then os.execute "sleep 0.3" end
    return piece
  end, function(piece, result)
    assert(result == piece)
  end)
end

jobs[arg[1]](math.tointeger(arg[2]))
