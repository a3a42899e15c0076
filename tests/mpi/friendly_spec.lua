local mpi = require "support.mpi"
local support = require "support"

if not mpi.available then return pending(mpi.MISSING) end

local START = 'local mpi = require "clengine.mpi" local world, rank, size = mpi.world, mpi.rank, mpi.size\n'

local function check(count, source)
  mpi.check(count, START .. source)
end

describe("clengine.mpi", function()
  it("is one rank without mpirun", function()
    local result =
      support.clengine { "-e", START .. 'print(rank, size, world:allreduce(5, "sum"), mpi.local_size)' }
    assert.are.same({ status = 0, output = "0\t1\t5\t1\n", errors = "" }, result)
  end)

  it("sends plain values exactly", function()
    check(
      2,
      [[
      math.randomseed(3)
      local function random_value(depth)
        local leaves = { true, false, math.mininteger, math.random(0), math.random(), -math.huge, "", ("\0\255"):rep(math.random(3000)) }
        if depth == 0 or math.random(3) == 1 then return leaves[math.random(#leaves)] end
        local made = {}
        for index = 1, math.random(0, 5) do made[index] = math.random(8) > 1 and random_value(depth - 1) or nil end
        for _ = 1, math.random(0, 3) do made[random_value(0)] = random_value(depth - 1) end
        return made
      end
      for tag = 1, 100 do
        local value = random_value(4)
        if rank == 0 then world:send(value, 1, tag) else same({ value, 0, tag }, { world:receive() }) end
      end
      local Body = cl.struct("Body", { { "mass", "float" } })
      local request = world:isend({ 1, 1.0, 0 / 0, cl.array("float2", { 1, 2 }), cl.array(Body, { { mass = 3 } }), ("y"):rep(5e6) }, 1 - rank)
      local got = world:receive(1 - rank, 0)
      same({ "integer", "float", true }, { math.type(got[1]), math.type(got[2]), got[3] ~= got[3] })
      same({ "float2", { 1, 2 }, 3, 5e6 }, { got[4].type, got[4][1], got[5][1].mass, #got[6] })
      request:wait()
      world:send(nil, 1 - rank, 4)
      same({ nil, 1 - rank, 4 }, { world:receive() })
      same(nil, world:probe(nil, nil, 0.01))]]
    )
  end)

  it("sends arrays, slices and mapped buffers", function()
    check(
      2,
      [[
      local ctx <close> = cl.context(mpi.device())
      local device, other = ctx:buffer("float", { rank, 2, 3 }), 1 - rank
      if rank == 0 then
        local mapping <close> = device:map "read"
        world:send_array(mapping:slice(1, 2), 1, 5)
        raises(function() world:receive_array(mapping) end, "read-only")
      else
        same({ 8, 0, 5 }, { world:probe() })
        local mapping <close> = device:map "write"
        same({ 2, 0, 5 }, { world:receive_array(mapping:slice(2)) })
      end
      same(rank == 0 and { 0, 2, 3 } or { 1, 0, 2 }, device:read():totable())

      local room = cl.array("int", 100000)
      local receiving = world:ireceive_array(room, other)
      same(false, receiving:test())
      world:barrier()
      world:isend_array(cl.array("int", 99999):fill(rank + 1), other, 3):wait()
      same({ 99999, other, 3 }, { receiving:wait() })
      same({ true, 99999, other + 1, 0 }, { receiving:test(), receiving:wait(), room[99999], room[100000] })]]
    )
  end)

  it("takes each short message from its own source, tag and communicator", function()
    check(
      2,
      [[
      local array = cl.array("int", 1)
      for _ = 1, 3 do
        local copy <close> = world:duplicate()
        local routes = { { world, 0, 1 }, { world, 0, 2 }, { world, 1, 2 }, { copy, 1, 2 }, { copy, 1, 2 } }
        for index, route in ipairs(routes) do
          if rank == route[2] then route[1]:isend_array(cl.array("int", { index }), 0, route[3]) end
        end
        for _, index in ipairs(rank == 0 and { 4, 3, 2, 1, 5 } or {}) do
          local comm, source, tag = table.unpack(routes[index])
          same({ { 1, source, tag }, index }, { { comm:receive_array(array, source, tag) }, array[1] })
        end
      end]]
    )
  end)

  for count = 1, 4 do
    it(("has collectives for %d ranks and every root"):format(count), function()
      check(
        count,
        [[
        local all, sum = {}, size * (size + 1) // 2
        for index = 1, size do all[index] = index end
        for root = 0, size - 1 do
          local function at_root(value) return rank == root and value or nil end
          same({ from = root }, world:broadcast({ from = rank }, root))
          same(at_root(all), world:gather(rank + 1, root))
          same(rank + 1, world:scatter(at_root(all), root))
          same(at_root(table.concat(all)), world:reduce(tostring(rank + 1), function(a, b) return a .. b end, root))

          local array, whole = cl.array("short2", { rank + 1, -rank }), cl.array("int", size)
          world:reduce_array(array, "sum", root)
          world:broadcast_array(array, root)
          same({ sum, size - sum }, array[1])
          local part = cl.array("int", { rank + 1 })
          world:gather_array(part, at_root(whole), root)
          world:scatter_array(at_root(whole), part:fill(0), root)
          world:allgather_array(part, whole:fill(0))
          same(all, whole:totable())
        end
        same({ all, sum, size }, { world:allgather(rank + 1), world:allreduce(rank + 1, "sum"), world:allreduce(rank + 1, "max") })
        local least = cl.array("double", { rank + 0.5 })
        world:allreduce_array(least, "min")
        world:broadcast_array(cl.array("int", 0))
        same({ 0.5, rank, size }, { least[1], mpi.local_rank, mpi.local_size })

        local even <close> = world:split(rank % 2 == 0 and 1 or nil, -rank)
        same(rank % 2 == 0 and (size - 1) // 2 * 2 or nil, even and even:broadcast(rank))
        local copy = world:duplicate()
        copy:isend("apart", rank)
        same({ nil, "apart" }, { world:probe(nil, nil, 0), (copy:receive()) })
        copy:close()
        copy:close()
        raises(function() copy:send_array(least, 0) end, "freed")]]
      )
    end)
  end

  it("reduces every integer type as Lua does, wrapping at the type's width", function()
    check(
      2,
      [[
      local MPI = require "MPI"
      local datatypes = {
        { "char", "SIGNED_CHAR", "INT8_T" }, { "uchar", "UNSIGNED_CHAR", "UINT8_T" },
        { "short", "SHORT", "INT16_T" }, { "ushort", "UNSIGNED_SHORT", "UINT16_T" },
        { "int", "INT", "INT32_T" }, { "uint", "UNSIGNED", "UINT32_T" },
        { "long", "LONG", "LONG_LONG", "INT64_T" }, { "ulong", "UNSIGNED_LONG", "UNSIGNED_LONG_LONG", "UINT64_T" },
      }
      local wrong = {}
      math.randomseed(1)
      for _, names in ipairs(datatypes) do
        local type = names[1]
        local format = (type:find "^u" and "<I" or "<i") .. cl.sizeof(type)
        local function wrap(number) return (format:unpack(("<i8"):pack(number))) end
        local function is_less(a, b) if type == "ulong" then return math.ult(a, b) end return a < b end
        for _, case in ipairs {
          { "sum", MPI.SUM, function(a, b) return a + b end },
          { "product", MPI.PROD, function(a, b) return a * b end },
          { "min", MPI.MIN, function(a, b) return is_less(a, b) and a or b end },
          { "max", MPI.MAX, function(a, b) return is_less(a, b) and b or a end },
        } do
          local given, expected = { {}, {} }, {}
          for index = 1, 203 do -- whole vectors and a rest
            given[1][index], given[2][index] = wrap(math.random(0)), wrap(math.random(0))
            expected[index] = wrap(case[3](given[1][index], given[2][index]))
          end
          for index, name in ipairs(names) do
            local array = cl.array(type, given[rank + 1])
            if index == 1 then
              world:allreduce_array(array, case[1])
            else
              MPI.Allreduce(MPI.IN_PLACE, array, #array, MPI[name], case[2], MPI.COMM_WORLD)
            end
            if array:tostring() ~= cl.array(type, expected):tostring() then wrong[#wrong + 1] = case[1] .. " of " .. name end
          end
        end
      end
      same("", table.concat(wrong, ", "))]]
    )
  end)

  it("lets a NaN win a minimum or maximum from any rank and place, and takes -0 for less than +0", function()
    check(
      3,
      [[
      local MPI, NAN, MINUS_ZERO = require "MPI", 0 / 0, -1 / math.huge
      for _, operation in ipairs { "min", "max" } do
        local zero = operation == "min" and -math.huge or math.huge
        for odd_rank = 0, 2 do
          local own_nan, own_zero = rank == odd_rank and NAN or rank, rank == odd_rank and MINUS_ZERO or 0.0
          for _, type in ipairs { "float", "double" } do
            local given = {}
            for index = 1, 111 do given[index] = ({ own_nan, own_zero, rank - 0.5 })[index % 3 + 1] end
            local array = cl.array(type, given)
            world:allreduce_array(array, operation)
            for index = 1, #array, 3 do
              same({ zero, operation == "min" and -0.5 or 1.5, true }, { 1 / array[index], array[index + 1], array[index + 2] ~= array[index + 2] })
            end
          end
          local value = world:allreduce(own_nan, operation)
          same({ true, zero }, { value ~= value, 1 / world:allreduce(own_zero, operation) })

          local pairs = cl.array("uchar", ("!8dididiXd"):pack(own_nan, rank, 7, 5 - rank, rank, rank))
          MPI.Allreduce(MPI.IN_PLACE, pairs, 3, MPI.DOUBLE_INT, MPI[operation:upper() .. "LOC"], world.handle)
          local _, nan_place, _, tie_place, _, place = ("!8dididi"):unpack(pairs:tostring())
          same({ odd_rank, 3, operation == "min" and 0 or 2 }, { nan_place, tie_place, place })
        end
      end]]
    )
  end)

  it("names the call that the script made, and a dot in place of the colon", function()
    check(
      2,
      [[
      local array, other = cl.array("int", rank + 1), 1 - rank
      for name, method in pairs(getmetatable(world)) do
        if not name:find "^__" then raises(function() method({}, 0) end, "job.lua:", "comm:" .. name .. ": ", "colon") end
      end
      raises(function() world.barrier() end, "comm:barrier: ", "colon")
      raises(function() world.send_array(array, other) end, "comm:send_array: ", "colon")
      raises(function() world.receive_array(array, other) end, "comm:receive_array: ", "colon")
      local request = world:isend(1, rank)
      raises(function() request.wait() end, "request:wait: ", "colon")
      raises(function() request.test() end, "request:test: ", "colon")
      world:receive(rank)

      raises(function() world:broadcast(print, rank) end, "job.lua:", "comm:broadcast: value is a function")
      raises(function() world:gather(print, other) end, "comm:gather: value is a function")
      raises(function() world:allreduce(1, "mean") end, "comm:allreduce: unknown operation")
      raises(function() world:allreduce(array, "sum") end, "comm:allreduce: ", "allreduce_array")
      raises(function() world:broadcast_array(array) end, "job.lua:", "comm:broadcast_array: the ranks give different")
      raises(function() world:allreduce_array(array, "sum") end, "comm:allreduce_array: the ranks give different")
      raises(function() world:split "red" end, "comm:split: ")
      local own = {}
      same(rank ~= 0 or own, select(2, pcall(function() return world:reduce(1, function() error(own) end) or true end)))]]
    )
  end)

  it("gives the line and the call for any array that a call cannot use", function()
    check(
      1,
      [[
      local MPI, ctx = require "MPI", cl.context()
      local good, closed, on_device = cl.array("int", 1), cl.array("int", 1), ctx:buffer("int", 1)
      local unmapped, read_only = on_device:map "write", ctx:buffer("int", 1):map "read"
      closed:close()
      on_device:unmap()
      local function blames(call, cause, action, ...)
        local arguments = table.pack(...)
        local message = raises(function() action(table.unpack(arguments, 1, arguments.n)) end, cause)
        assert(message:find("^[^\n]*job%.lua:%d+: " .. call .. ": "), message)
      end
      local function each_call(bad, cause, only_writers)
        local cases = {
          receive_array = { bad }, ireceive_array = { bad }, allreduce_array = { bad, "sum" },
          gather_array = { good, bad }, allgather_array = { good, bad }, scatter_array = { good, bad },
        }
        if not only_writers then
          cases.send_array, cases.isend_array = { bad, 0 }, { bad, 0 }
          cases.broadcast_array, cases.reduce_array = { bad }, { bad, "sum" }
        end
        for name, arguments in pairs(cases) do
          blames("comm:" .. name, cause, world[name], world, table.unpack(arguments))
        end
        blames("MPI.Recv", cause, MPI.Recv, bad, 1, MPI.INT, 0, 0, world.handle)
      end
      world:isend_array(cl.array("int", 2), 0)
      each_call(on_device, "expected an array")
      each_call(closed, "closed")
      each_call(unmapped, "")
      each_call(read_only, "read", true)
      blames("comm:isend", "closed", world.isend, world, { closed }, 0)
      local request = world:ireceive_array(good)
      blames("request:wait", "too short", request.wait, request)

      local ranks = require "clengine.ranks"
      for _, name in ipairs { "from_root", "share", "map", "race", "credit" } do
        blames("ranks." .. name, "expected", ranks[name], "many")
      end
      blames("mpi.launch", "a number of ranks", require "clengine.mpi.launch", "two", arg)]]
    )
  end)

  it("refuses to wait for a message that no other rank can send", function()
    check(
      1,
      [[
      local array = cl.array("int", 1)
      raises(function() world:receive() end, "job.lua:", "comm:receive: ", "only rank", "mpirun")
      raises(function() world:receive_array(array, 0) end, "comm:receive_array: ", "only rank")
      raises(function() world:probe() end, "comm:probe: ", "only rank")
      raises(function() world:receive(1) end, "comm:receive: ", "out of range")
      world:isend("here", 0, 3)
      raises(function() world:receive(0, 4) end, "only rank")
      same({ nil, "here" }, { world:probe(0, 4, 0), (world:receive()) })]]
    )
  end)

  it("names what cannot be sent or received", function()
    check(
      1,
      [[
      local loop = {}
      loop[1], loop[2] = loop, loop
      raises(function() world:send({ a = { 1, print } }, 0) end, "job.lua:", "comm:send: value.a[2] is a function")
      raises(function() world:send(cl.context(), 0) end, "value is a clengine.context")
      raises(function() world:send(loop, 0) end, "contains itself")
      raises(function() world:send(1, 1) end, "rank 1 is out of range")
      raises(function() world:send_array({ 1 }, 0) end, "expected an array")
      raises(function() world:broadcast(1, 3) end, "a root rank from 0 to 0")
      raises(function() world:allreduce(1, "summ") end, "sum")
      raises(function() world:scatter {} end, "0 values, and there are 1 ranks")
      raises(function() world:gather_array(cl.array("int", 2), cl.array("int", 3)) end, "do not make the whole")
      raises(function() world:allreduce_array(cl.array("half", 2), "sum") end, "no arithmetic for half")
      world:isend_array(cl.array("uchar", 6), 0)
      raises(function() world:receive_array(cl.array("int", 2)) end, "not a whole number")
      world:isend_array(cl.array("int", 6), 0)
      raises(function() world:receive_array(cl.array("int", 2)) end, "too short")
      mpi.finalize()
      raises(function() world:send(1, 0) end, "finalised")
      raises(function() world:barrier() end, "finalised")]]
    )
  end)

  it("never runs what it receives, and survives a damaged value", function()
    check(
      1,
      [[
      local function receive(bytes)
        world:isend_array(cl.array("uchar", bytes), 0)
        return world:receive()
      end
      for _, code in ipairs { "", "os.exit(3)", string.dump(function() os.exit(3) end) } do
        raises(function() receive(code) end, "not a Lua value")
      end
      world:isend({ 1, 2.5, { key = "text", [true] = cl.array("int", 2) } }, 0)
      local encoded = cl.array("uchar", world:probe() + 0)
      world:receive_array(encoded)
      same("text", receive(encoded)[3].key)
      for position = 1, #encoded do
        raises(function() receive(encoded:slice(1, position - 1)) end, "not a Lua value")
        for _, byte in ipairs { 0, 4, 6, 7, 127, 255 } do
          local damaged = encoded:copy()
          damaged[position] = byte
          pcall(receive, damaged)
        end
      end
      raises(function() receive("\xc1" .. ("\6\1\0\0\0"):rep(100000)) end, "not a Lua value")]]
    )
  end)

  it("delivers an array over 2 GiB whole, and refuses such a value", function()
    if not support.full then return pending "needs 5 GiB of memory: tests/run.sh --full" end
    check(
      2,
      [[
      local array = cl.array("uchar", (1 << 31) + 5)
      for mark, move in ipairs {
        function() if rank == 0 then world:send_array(array, 1) else same(#array, (world:receive_array(array))) end end,
        function() world:broadcast_array(array) end,
      } do
        if rank == 0 then array[1], array[1 << 30], array[#array] = mark, mark, mark end
        move()
        same({ mark, mark, mark }, { array[1], array[1 << 30], array[#array] })
      end
      raises(function() world:send(array, 0) end, "more than 2 GiB")]]
    )
  end)

  it("spreads a host's ranks over its devices", function()
    if not support.is_pocl() then return pending(support.ONE_DEVICE) end
    mpi.check(
      3,
      START
        .. [[
      same(rank % 2 + 1, mpi.device().index)
      same({ 1, rank % 2 + 1 }, { #mpi.devices "*", mpi.device("*").index })
      same(2, mpi.device(2).index)]],
      { env = { POCL_DEVICES = "pthread pthread", CLENGINE_DEVICE = "" } }
    )
  end)

  it("frees a rank from the one core that mpirun binds it to, unless that was asked for", function()
    local source = START .. 'print(mpi.cores, io.popen("nproc"):read "n")'
    local function cores(...)
      local words = { ... }
      table.move({ support.executable, "-e", source }, 1, 3, #words + 1, words)
      return mpi.run(1, words, { flags = "" }).output
    end
    assert.are.equal(cores("--bind-to", "none"), cores())
    assert.are.equal("1\t1\n", cores("--bind-to", "hwthread"))
    if mpi.library ~= "MPICH" then
      assert.are.equal("1\t1\n", cores("--map-by", "hwthread:PE=1", "--use-hwthread-cpus"))
    end
  end)

  it("refuses a launcher under which each rank would do the whole job", function()
    local other = os.getenv "CLENGINE_TEST_SYSTEM_MPIRUN"
    local words = { "knapsack", "--json" }
    local result = mpi.library == "MPICH" and other and mpi.clengine(2, words, { mpirun = other })
      or support.clengine(
        words,
        { env = { PMI_RANK = 1, [mpi.library == "MPICH" and "OMPI_COMM_WORLD_SIZE" or "PMI_SIZE"] = 2 } }
      )
    assert.are.same({ 1, "" }, { result.status, result.output })
    assert.is_nil(result.errors:find "traceback", result.errors)
    support.assert_contains(result.errors, "started 2 ranks", "built with " .. mpi.library, "mpirun")
  end)
end)

describe("the end of a job", function()
  it("is clean after os.exit, and after sends that were never waited for", function()
    local result = mpi.script(
      2,
      START
        .. [[
      if rank == 0 then world:isend(("x"):rep(1e6), 1) else assert(#world:receive() == 1e6) os.exit(0) end]]
    )
    assert.are.same({ status = 0, output = "", errors = "" }, result)
  end)

  it("comes with the message of the rank that failed, while the others wait", function()
    local result = mpi.script(
      3,
      START
        .. [[
      local array <close> = require("clengine").array("int", 1e5)
      world:ireceive_array(array)
      if rank == 2 then error "out of cheese" elseif rank == 1 then world:barrier() else world:receive() end]]
    )
    assert.are.equal(1, result.status)
    assert.is_truthy(result.errors:find "^clengine: rank 2: [^\n]*job.lua:4: out of cheese", result.errors)
  end)

  it("comes under the stock interpreter too", function()
    local source = 'require "clengine" ' .. START .. 'assert(rank == 0, "out of cheese") world:barrier()'
    local result = mpi.run(
      2,
      { "lua5.4", "-e", source },
      { env = { LUA_CPATH = support.build .. "/lib/lua/5.4/?.so" } }
    )
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "out of cheese")
  end)

  -- The pipes are kept, since closing one would wait for its command.
  local INTERRUPT = ([[
    local pipes = {}
    local function interrupt_soon() pipes[#pipes + 1] = io.popen %q end
  ]]):format(support.signal_command("INT", "$PPID"))

  it("comes after Ctrl-C on one rank", function()
    local result =
      mpi.script(2, START .. INTERRUPT .. "if rank == 1 then interrupt_soon() end world:receive()")
    support.assert_refused(result, 130, "rank 1: interrupted")
  end)

  it("does not come if the script catches Ctrl-C, in any wait", function()
    check(2, INTERRUPT .. [[
      local small, large = cl.array("int", 1), cl.array("uchar", 40 << 20):fill(7)
      local copy = world:duplicate()
      if rank == 0 then
        for _, wait in ipairs {
          function() world:receive_array(small) end,
          function() world:probe() end,
          function() copy:barrier() end,
          function() world:send_array(large, 1, 1) end,
        } do
          interrupt_soon()
          assert(cl.is_interruption(select(2, pcall(wait))))
        end
        raises(function() copy:barrier() end, "out of step")
        large:close()
      end
      world:barrier()
      if rank == 1 then
        world:receive_array(large:fill(0))
        world:send_array(small:fill(large[#large]), 0)
      else
        world:receive_array(small)
      end
      same(7, small[1])
      io.write "."
      os.exit(0)]])
  end)
end)
