-- The modules MPI and buffer, in lua-mpi's convention.
local mpi = require "support.mpi"
local support = require "support"

if not mpi.available then return pending(mpi.MISSING) end

local START = [[
local MPI, buffer = require "MPI", require "buffer"
local WORLD, INT, BYTE = MPI.COMM_WORLD, MPI.INT, MPI.BYTE
local function ints(...) return buffer.new_buffer(string.pack(("i"):rep(select("#", ...)), ...)) end
local function list(b) return cl.array("int", tostring(b)):totable() end
local function ask(question, ...)
  local arguments, answer = table.pack(...), ints(-1)
  arguments[arguments.n + 1] = answer
  same(MPI.SUCCESS, question(table.unpack(arguments)))
  return list(answer)[1]
end
MPI.Init()
local rank, size = ask(MPI.Comm_rank, WORLD), ask(MPI.Comm_size, WORLD)
]]

local function check(count, source)
  mpi.check(count, START .. source)
end

describe("buffer", function()
  local buffer = require "buffer"

  it("holds bytes and typed elements, from index 0", function()
    local bytes = buffer.new_buffer "abcdefgh"
    bytes[1] = 0x7a
    assert.are.same({ 8, 97, "azcdefgh" }, { #bytes, bytes[0], tostring(bytes) })
    assert.is_nil(bytes[8])
    for name, format in pairs { int = "i", char = "b", float = "f", double = "d" } do
      local type = buffer[name]
      local pair = buffer.new_buffer(2 * buffer.sizeof(type))
      buffer.set_typed(pair, type, 1, -7)
      assert.are.equal(string.pack(format .. format, 0, -7), tostring(pair))
      assert.are.equal(
        tostring((string.unpack(format, format:pack(-7)))),
        tostring(buffer.get_typed(pair, type, 1))
      )
    end
  end)

  it("refuses what lies outside it, even in part", function()
    local seven = buffer.new_buffer(7)
    for message, misuse in pairs {
      ["index 1 is out of range"] = { buffer.get_typed, seven, buffer.int, 1 },
      ["index -1 is out of range"] = { buffer.set_typed, seven, buffer.char, -1, 0 },
      ["int cannot hold"] = { buffer.set_typed, seven, buffer.int, 0, 2 ^ 31 },
      ["expected buffer.int"] = { buffer.sizeof, "int" },
      ["size: expected a whole number"] = { buffer.new_buffer, -1 },
      ["expected a buffer"] = { buffer.get_typed, io.stdout, buffer.int, 0 },
    } do
      support.assert_raises(function()
        misuse[1](table.unpack(misuse, 2))
      end, message)
    end
  end)
end)

describe("MPI", function()
  it("runs a ring under the stock interpreter, with no mention of the engine", function()
    local script = support.write(
      support.folder() .. "/ring.lua",
      [[
      local MPI, buffer = require "MPI", require "buffer"
      MPI.Init()
      local number, name = buffer.new_buffer(buffer.sizeof(buffer.int)), buffer.new_buffer(MPI.MAX_PROCESSOR_NAME)
      MPI.Get_processor_name(name, number)
      assert(#tostring(name):match "^[^%z]+" == buffer.get_typed(number, buffer.int, 0))
      MPI.Comm_rank(MPI.COMM_WORLD, number)
      local rank, status, start = buffer.get_typed(number, buffer.int, 0), MPI.Status(), MPI.Wtime()
      local word = buffer.new_buffer "---"
      if rank > 0 then MPI.Recv(word, #word, MPI.BYTE, rank - 1, 0, MPI.COMM_WORLD, status) end
      word[rank] = 97 + rank
      MPI.Send(word, #word, MPI.BYTE, (rank + 1) % 3, 0, MPI.COMM_WORLD)
      if rank == 0 then
        MPI.Recv(word, #word, MPI.BYTE, MPI.ANY_SOURCE, MPI.ANY_TAG, MPI.COMM_WORLD, status)
        print(word, status.source, MPI.Wtime() > start)
      end
      MPI.Finalize()]]
    )
    local result = mpi.run(
      3,
      { "lua5.4", script },
      { env = { LUA_CPATH = support.build .. "/lib/lua/5.4/?.so" } }
    )
    assert.are.same({ status = 0, output = "abc\t2\ttrue\n", errors = "" }, result)
  end)

  it("sends, probes, counts, waits and tests", function()
    check(
      2,
      [[
      local other, status, room = 1 - rank, MPI.Status(), ints(0, 0, 0, 0)
      if rank == 0 then
        MPI.Ssend(ints(1, 2, 3), 3, INT, 1, 7, WORLD)
      else
        MPI.Probe(MPI.ANY_SOURCE, MPI.ANY_TAG, WORLD, status)
        same({ 0, 7, 3 }, { status.MPI_SOURCE, status.tag, ask(MPI.Get_count, status, INT) })
        MPI.Recv(room, 4, INT, 0, 7, WORLD, MPI.STATUS_IGNORE)
        same({ 1, 2, 3, 0 }, list(room))
      end
      MPI.Sendrecv(ints(rank), 1, INT, other, 0, room, 1, INT, other, 0, WORLD, status)
      same(other, list(room)[1])
      MPI.Sendrecv_replace(room, 1, INT, other, 0, other, 0, WORLD, status)
      same(rank, list(room)[1])

      local requests, statuses, flag, first, second = MPI.Request(2), MPI.Status(2), ints(9), ints(0), ints(0)
      MPI.Irecv(first, 1, INT, other, 1, WORLD, requests[0])
      MPI.Irecv(second, 1, INT, other, 2, WORLD, requests[1])
      MPI.Test(requests[0], flag, status)
      same({ 0 }, list(flag))
      MPI.Barrier(WORLD)
      MPI.Send(ints(22), 1, INT, other, 2, WORLD)
      MPI.Waitany(2, requests, flag, status)
      same({ 1, 22, 2, true }, { list(flag)[1], list(second)[1], status.tag, requests[1] == MPI.REQUEST_NULL })
      MPI.Barrier(WORLD)
      local sending, indices = MPI.Request(), ints(9, 9)
      MPI.Issend(ints(11), 1, INT, other, 1, WORLD, sending)
      MPI.Waitsome(2, requests, flag, indices, statuses)
      same({ 1, 0, 11, 1 }, { list(flag)[1], list(indices)[1], list(first)[1], ask(MPI.Get_count, statuses, INT) })
      MPI.Waitall(2, { sending, requests }, statuses)
      MPI.Testall(2, requests, flag, statuses)
      same({ 1 }, list(flag))

      MPI.Irecv(first, 1, INT, other, 99, WORLD, requests)
      MPI.Cancel(requests)
      MPI.Wait(requests, status)
      same(1, ask(MPI.Test_cancelled, status))

      local pair = buffer.new_buffer(32)
      MPI.Sendrecv(string.pack("!8didiXd", 1.5, 2, 3.5, 4), 2, MPI.DOUBLE_INT, other, 0, pair, 2, MPI.DOUBLE_INT, other, 0, WORLD)
      same({ 1.5, 2, 3.5, 4, 29 }, { string.unpack("!8didi", tostring(pair)) })]]
    )
  end)

  it("has the collectives and their variants", function()
    check(
      3,
      [[
      local one, three, six = ints(0), ints(0, 0, 0), ints(0, 0, 0, 0, 0, 0)
      local value = ints(rank + 10)
      MPI.Bcast(value, 1, INT, 2, WORLD)
      same({ 12 }, list(value))
      MPI.Reduce(ints(rank + 2), one, 1, INT, MPI.PROD, 1, WORLD)
      same({ rank == 1 and 24 or 0 }, list(one))
      MPI.Allreduce(MPI.IN_PLACE, value, 1, INT, MPI.SUM, WORLD)
      same({ 36 }, list(value))
      MPI.Allreduce(ints(rank == 1 and -5 or 5, rank), three, 1, MPI["2INT"], MPI.MINLOC, WORLD)
      same({ -5, 1, 0 }, list(three))
      MPI.Scan(ints(rank + 1), one, 1, INT, MPI.SUM, WORLD)
      same(({ 1, 3, 6 })[rank + 1], list(one)[1])
      MPI.Exscan(ints(rank + 1), one, 1, INT, MPI.SUM, WORLD)
      if rank > 0 then same(({ 1, 3 })[rank], list(one)[1]) end
      MPI.Reduce_scatter_block(ints(1, 2, 3), one, 1, INT, MPI.SUM, WORLD)
      same({ 3 * (rank + 1) }, list(one))

      MPI.Gather(ints(rank * rank), 1, INT, rank == 0 and three or nil, 1, INT, 0, WORLD)
      MPI.Scatter(three, 1, INT, one, 1, INT, 0, WORLD)
      same({ rank * rank }, list(one))
      three = ints(rank, rank, rank)
      MPI.Allgather(MPI.IN_PLACE, 0, nil, three, 1, INT, WORLD)
      same({ 0, 1, 2 }, list(three))
      MPI.Alltoall(ints(10 * rank, 10 * rank + 1, 10 * rank + 2), 1, INT, three, 1, INT, WORLD)
      same({ rank, 10 + rank, 20 + rank }, list(three))

      local counts, places, own = ints(1, 2, 3), { 5, 3, 0 }, ints(rank, rank, rank)
      MPI.Gatherv(own, rank + 1, INT, six, counts, places, INT, 2, WORLD)
      if rank == 2 then same({ 2, 2, 2, 1, 1, 0 }, list(six)) end
      MPI.Allgatherv(own, rank + 1, INT, six, counts, places, INT, WORLD)
      same({ 2, 2, 2, 1, 1, 0 }, list(six))
      MPI.Scatterv(ints(1, 2, 3, 4, 5, 6), counts, places, INT, three, rank + 1, INT, 0, WORLD)
      same(({ 6, 5, 3 })[rank + 1], list(three)[rank + 1])
      six = ints(0, 0, 0, 0, 0, 0)
      MPI.Alltoallv(ints(7, 8, 9), { 0, 1, 2 }, { 0, 0, 1 }, INT, six, { rank, rank, rank }, { 0, 2, 4 }, INT, WORLD)
      same(({ { 0, 0, 0, 0, 0, 0 }, { 7, 0, 7, 0, 7, 0 }, { 8, 9, 8, 9, 8, 9 } })[rank + 1], list(six))

      local half, copy = MPI.Comm(), MPI.Comm()
      MPI.Comm_split(WORLD, rank == 1 and MPI.UNDEFINED or 4, -rank, half)
      same(rank == 1, half == MPI.COMM_NULL)
      if rank ~= 1 then same({ 2, 1 - rank // 2 }, { ask(MPI.Comm_size, half), ask(MPI.Comm_rank, half) }) end
      MPI.Comm_dup(WORLD, copy)
      same(MPI.CONGRUENT, ask(MPI.Comm_compare, WORLD, copy))
      MPI.Comm_free(copy)
      raises(function() MPI.Barrier(copy) end, "MPI.Barrier", "freed")]]
    )
  end)

  it("raises on every rank if they disagree in a collective, and goes on", function()
    check(
      2,
      [[
      local small, large = buffer.new_buffer(8), buffer.new_buffer(1 << 20)
      local own = rank == 0 and large or small
      raises(function() MPI.Bcast(own, #own, BYTE, 0, WORLD) end, "different counts, from 8 to 1048576")
      raises(function() MPI.Bcast(small, 8, BYTE, rank, WORLD) end, "different roots")
      raises(function() MPI.Allreduce(small, large, 1, rank == 0 and INT or MPI.DOUBLE, MPI.SUM, WORLD) end, "datatypes")
      raises(function() if rank == 0 then MPI.Barrier(WORLD) else MPI.Bcast(small, 0, BYTE, 0, WORLD) end end, "different collective")
      raises(function() MPI.Gatherv(large, 4 << 16 * rank, BYTE, small, { 4, 4 }, { 0, 4 }, BYTE, 0, WORLD) end, "another count")
      raises(function() MPI.Allreduce(small, large, 1, MPI.DOUBLE, MPI.BXOR, WORLD) end, "MPI.BXOR is not defined for MPI.DOUBLE")
      MPI.Allreduce(ints(1), small, 1, INT, MPI.SUM, WORLD)
      same(2, list(small)[1])]]
    )
  end)

  it("writes nothing past a short receive buffer, at any size", function()
    check(
      2,
      [[
      for _, bytes in ipairs { 1, 100, 3000, 20000, 1 << 20 } do
        for _, room in ipairs { 0, math.min(bytes // 3, 50), bytes - 1 } do
          for _, way in ipairs { "blocking", "posted first", "sent first", "from itself" } do
            local memory, sending, receiving = cl.array("uchar", bytes + 8), MPI.Request(), MPI.Request()
            local source = way == "from itself" and rank or 1 - rank
            if way == "posted first" then MPI.Irecv(memory, room, BYTE, source, 0, WORLD, receiving) end
            MPI.Barrier(WORLD)
            MPI.Isend(("x"):rep(bytes), bytes, BYTE, source, 0, WORLD, sending)
            if way == "sent first" then
              MPI.Probe(source, 0, WORLD)
              MPI.Irecv(memory, room, BYTE, source, 0, WORLD, receiving)
            end
            local message = raises(function()
              if way:find "first" then MPI.Wait(receiving) else MPI.Recv(memory, room, BYTE, source, 0, WORLD) end
            end, ("takes %d bytes, and the message from rank %d has "):format(room, source))
            -- MPICH does not tell the size of a message that it has cut short.
            local told = message:match "has (%w+)"
            assert(told == tostring(bytes) or way == "posted first" and told == "more", message)
            MPI.Wait(sending)
            same(nil, memory:tostring():find("x", room + 1, true))
          end
        end
      end]]
    )
  end)

  it("keeps the memory of a pending request, however the script lets go of it", function()
    check(
      2,
      [[
      local BYTES, ctx = 40 << 20, cl.context() -- so large that freeing it unmaps it
      local ways = {
        function() return cl.array("uchar", BYTES), function() end end,
        function() local array = cl.array("uchar", BYTES) return array:slice(1), function() array:close() end end,
        function() local device = ctx:buffer("uchar", BYTES) return device:map "write", function() device:close() end end,
        function() return ctx:buffer("uchar", BYTES):map "write", function() ctx:close() end end,
      }
      local function start(way, index, post)
        local array, let_go = way()
        array:fill(index)
        post(array, BYTES, BYTE, 1, index, WORLD, MPI.Request())
        let_go()
      end
      local whole = cl.array("uchar", BYTES)
      for index, way in ipairs(ways) do
        for _, post in ipairs { MPI.Isend, MPI.Irecv } do
          if rank == 0 then start(way, index, post) end
          if ctx.closed then ctx = cl.context() end
          collectgarbage()
          collectgarbage()
          MPI.Barrier(WORLD)
          if rank == 1 then
            (post == MPI.Isend and MPI.Recv or MPI.Ssend)(whole, BYTES, BYTE, 0, index, WORLD)
            same({ index, index }, { whole[1], whole[BYTES] })
          end
          MPI.Barrier(WORLD)
        end
      end]]
    )
  end)

  it("frees that memory once the message has gone", function()
    check(
      1,
      [[
      local function resident() return io.open("/proc/self/statm"):read("n", "n") * 4096 end
      local room, before = cl.array("uchar", 1 << 22), resident()
      for _ = 1, 200 do
        local array <close>, request = cl.array("uchar", #room), MPI.Request()
        MPI.Isend(array, #array, BYTE, 0, 0, WORLD, request)
        MPI.Request_free(request)
        array:close()
        MPI.Recv(room, #room, BYTE, 0, 0, WORLD)
      end
      assert(resident() - before < 100 << 20)]]
    )
  end)

  it("names each misuse", function()
    check(
      1,
      [[
      local four, eight = ints(0), ints(0, 0)
      local function refuses(part, call, ...)
        local arguments = table.pack(...)
        raises(function() MPI[call](table.unpack(arguments, 1, arguments.n)) end, "job.lua:", part)
      end
      refuses("MPI.Send: the send buffer is too short: it has 4 bytes, and 2 of MPI.INT take 8", "Send", four, 2, INT, 0, 0, WORLD)
      refuses("rank 1 is out of range", "Send", four, 1, INT, 1, 0, WORLD)
      refuses("rank 4294967296 is out of range", "Recv", four, 1, INT, 1 << 32, 0, WORLD)
      refuses("tag: expected a whole number from 0", "Send", four, 1, INT, 0, -5, WORLD)
      refuses("count: expected a whole number from 0 to 2147483647", "Send", four, (1 << 32) + 1, BYTE, 0, 0, WORLD)
      refuses("expected a datatype such as MPI.BYTE, got a MPI::Op", "Send", four, 1, MPI.SUM, 0, 0, WORLD)
      refuses("receive buffer: expected a buffer", "Recv", "text", 1, BYTE, 0, 0, WORLD)
      refuses("receive buffer is too short", "Gatherv", four, 1, INT, eight, { 1 }, { 2 }, INT, 0, WORLD)
      refuses("displacements", "Gatherv", four, 1, INT, eight, { 1 }, ints(-1), INT, 0, WORLD)
      refuses("overlap", "Allreduce", four, four, 1, INT, MPI.SUM, WORLD)
      refuses("more than the 1 requests", "Waitall", 2, MPI.Request())
      refuses("an int takes 4", "Comm_rank", WORLD, buffer.new_buffer(3))
      refuses("one of MPI's constants", "Comm_free", WORLD)
      refuses("null", "Barrier", MPI.Comm())
      local pending = MPI.Request()
      MPI.Irecv(four, 1, INT, 0, 0, WORLD, pending)
      MPI.Finalize()
      same(1, ask(MPI.Finalized))
      for _, call in ipairs { "Init", "Finalize", "Wtime" } do refuses("finalised", call) end
      refuses("finalised", "Wait", pending)
      refuses("finalised", "Barrier", WORLD)]]
    )
    support.assert_raises(require("MPI").Wtime, "call MPI.Init() first")
  end)

  it("survives any arguments to any call", function()
    check(
      1,
      [[
      math.randomseed(8)
      local closed, names = cl.array("int", 4), {}
      closed:close()
      local pool = { 0, 0, 0, 1, 1, 2, -1, -2, 1 << 31, 0.5, "text", true, {}, { 1 }, { 0 }, print, io.stdout, closed,
        ints(), ints(1), ints(0, 0, 0, 0), cl.array("double", 3), INT, MPI.DOUBLE_INT, MPI.SUM, MPI.IN_PLACE,
        WORLD, MPI.COMM_NULL, MPI.Comm(), MPI.Status(), MPI.Status(2)[1], MPI.Request(2) }
      -- The rest would wait for ever, or end the job.
      for name, value in pairs(MPI) do
        local waits = name:find "^Wait" or name:find "^Sendrecv" or name:find "^[RS]s?end" or name == "Recv" or name == "Probe"
        local is_skipped = waits or name == "Abort" or name == "Finalize" or name == "Request" or name == "Status"
        if type(value) == "function" and not is_skipped then names[#names + 1] = name end
      end
      table.sort(names)
      local a, b, one, none = ints(1), ints(0), { 1 }, { 0 }
      local right = {
        { a, 1, INT, 0, 0, WORLD, MPI.Request() }, { a, b, 1, INT, MPI.SUM, WORLD }, { a, b, 1, INT, MPI.SUM, 0, WORLD },
        { a, 1, INT, b, 1, INT, 0, WORLD }, { a, 1, INT, b, 1, INT, WORLD }, { a, 1, INT, b, one, none, INT, 0, WORLD },
        { a, one, none, INT, b, 1, INT, 0, WORLD }, { a, one, none, INT, b, one, none, INT, WORLD },
        { 1, MPI.Request(), a, b, MPI.Status() }, { WORLD, 0, 0, MPI.Comm() }, { MPI.Status(), INT, a }, { a, b },
      }
      local accepted = 0
      for _ = 1, 60000 do
        local arguments = { table.unpack(right[math.random(#right)]) }
        for _ = 1, math.random(2) do arguments[math.random(#arguments)] = pool[math.random(#pool)] end
        if pcall(MPI[ names[math.random(#names)] ], table.unpack(arguments)) then accepted = accepted + 1 end
      end
      assert(accepted > 1000 and accepted < 30000, accepted)]]
    )
  end)

  it("aborts the whole job with a status", function()
    local source = 'local MPI = require "MPI" MPI.Init() MPI.Abort(MPI.COMM_WORLD, 7)'
    assert.are.equal(7, mpi.script(2, source).status)
  end)
end)
