--- The three ways in which a message of some size travels between two ranks.
local cl = require "clengine"

local OUT <const> = 142
local BACK <const> = 242
local ALIGNMENT = 16 << 10
-- Arrays this large get huge pages. Shorter messages use the start of one, so all sizes have the same kind.
local LEAST_BLOCK = 4 << 20

---@class clengine.pingpong.Link
---@field ping fun(repeats: integer) rank 0's timed loop
---@field pong fun(repeats: integer) rank 1's
---@field send fun(bytes: string) for checking: the same route, with given contents
---@field receive fun(): string
---@field memory clengine.Array|clengine.Buffer|nil to close afterwards

---@alias clengine.pingpong.Mode fun(comm: clengine.mpi.Communicator, bytes: integer, context: clengine.Context?): clengine.pingpong.Link

---@type table<string, clengine.pingpong.Mode>
local modes = {}

---@param comm clengine.mpi.Communicator
---@return integer peer
---@return integer tag_sent
---@return integer tag_received
local function route(comm)
  if comm.rank == 0 then return 1, OUT, BACK end
  return 0, BACK, OUT
end

function modes.direct(comm, bytes)
  local block = cl.array("uchar", math.max(bytes, LEAST_BLOCK), { alignment = ALIGNMENT })
  local array = block:slice(1, bytes):fill(1)
  local peer, tag_sent, tag_received = route(comm)
  return {
    memory = block,
    ping = function(repeats)
      for _ = 1, repeats do
        comm:send_array(array, 1, OUT)
        comm:receive_array(array, 1, BACK)
      end
    end,
    pong = function(repeats)
      for _ = 1, repeats do
        comm:receive_array(array, 0, OUT)
        comm:send_array(array, 0, BACK)
      end
    end,
    send = function(contents)
      comm:send_array(array:copy(contents), peer, tag_sent)
    end,
    receive = function()
      comm:receive_array(array, peer, tag_received)
      return array:tostring()
    end,
  }
end

function modes.objects(comm, bytes)
  local text = comm.rank == 0 and ("x"):rep(bytes)
  local peer, tag_sent, tag_received = route(comm)
  return {
    ping = function(repeats)
      for _ = 1, repeats do
        comm:send(text, 1, OUT)
        comm:receive(1, BACK)
      end
    end,
    pong = function(repeats)
      for _ = 1, repeats do
        comm:send(comm:receive(0, OUT), 0, BACK)
      end
    end,
    send = function(contents)
      comm:send(contents, peer, tag_sent)
    end,
    receive = function()
      return (comm:receive(peer, tag_received))
    end,
  }
end

function modes.device(comm, bytes, context)
  ---@cast context clengine.Context
  local buffer = context:buffer("uchar", bytes)
  local peer, tag_sent, tag_received = route(comm)
  local function send()
    local mapping <close> = buffer:map "read"
    comm:send_array(mapping, peer, tag_sent)
  end
  local function receive()
    local mapping <close> = buffer:map "discard"
    comm:receive_array(mapping, peer, tag_received)
  end
  local function loop(first, second)
    return function(repeats)
      for _ = 1, repeats do
        first()
        second()
      end
      context:finish()
    end
  end
  return {
    memory = buffer,
    ping = loop(send, receive),
    pong = loop(receive, send),
    send = function(contents)
      buffer:write(contents):close()
      send()
    end,
    receive = function()
      receive()
      local array <close> = buffer:read()
      return array:tostring()
    end,
  }
end

return modes
