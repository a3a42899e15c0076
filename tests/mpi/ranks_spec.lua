local mpi = require "support.mpi"
local support = require "support"

local COMMAND = [[
local cli, ranks = require "clengine.cli", require "clengine.ranks"
cli.run("squares", function()
  local flags = cli.parse(cli.parser("squares", "Squares numbers."), arg)
  local count, squares = ranks.from_root(io.read, "n"), {}
  cli.note "starting"
  ranks.share(count, function(piece)
    if piece == tonumber(flags.device) then cli.stop(5, "bad piece") end
    return piece * piece
  end, function(_, square) squares[#squares + 1] = square end)
  cli.print("%s", cli.json { squares = squares, shares = ranks.shares(), has_mpi = package.loaded["clengine.mpi"] ~= nil })
end)]]

describe("clengine.ranks", function()
  local script = support.write(support.folder() .. "/squares.lua", COMMAND)

  it("does not load MPI without mpirun", function()
    local result = support.clengine({ script }, { input = "3" })
    assert.are.equal('{"has_mpi":false,"squares":[1,4,9]}\n', result.output)
  end)

  if not mpi.available then return pending(mpi.MISSING) end

  it("shares standard input and pieces, and only rank 0 prints", function()
    assert.are.same({
      status = 0,
      output = '{"has_mpi":true,"shares":[2,2,1],"squares":[1,4,9,16,25]}\n',
      errors = "squares: starting\n",
    }, mpi.clengine(3, { script }, { input = "5" }))
    assert.are.same(support.clengine { script, "--help" }, mpi.clengine(2, { script, "--help" }))
  end)

  it("reports a mistake that all ranks meet once", function()
    support.assert_refused(mpi.clengine(3, { script, "--bad" }), 2, "squares: unknown option")
  end)

  it("ends the job with the message and status of the one rank that fails", function()
    local result = mpi.clengine(3, { script, "--device", "5" }, { input = "1000" })
    assert.are.same(
      { status = 5, output = "", errors = "squares: starting\nsquares: rank 1: bad piece\n" },
      result
    )
  end)

  it("holds a quick rank back while rank 0 waits for a slow one", function()
    mpi.check(
      3,
      [[
      local ranks, world = require "clengine.ranks", require("clengine.mpi").world
      -- The counts end on each side of a window's start, where an acknowledgement could be missing or left over.
      for _, count in ipairs { 3072, 3074, 3075, 9000 } do
        local sum = 0
        ranks.share(count, function(piece)
          if piece == 1536 then world:isend("halfway", 1) end
          if piece == 1539 + 1536 then world:isend("too far", 1) end
          if piece == 2 then same({ "halfway" }, { (world:receive()), (world:probe(nil, nil, 0.1)) }) end
          return piece
        end, function(_, result) sum = sum + result end)
        if ranks.rank == 1 and count >= 3075 then same("too far", (world:receive())) end
        same(ranks.is_root and count * (count + 1) // 2 or 0, sum)
        world:barrier()
      end]]
    )
  end)

  for _, count in ipairs { 1, 4 } do
    it(("keeps order and ends races on %d ranks"):format(count), function()
      mpi.check(
        count,
        [[
        local ranks = require "clengine.ranks"
        local collected = 0
        ranks.share(150, function(piece)
          assert(not ranks.is_root or piece <= collected + 1 + 8 * ranks.count, "rank 0 ran too far ahead")
          if piece == 2 then os.execute "sleep 0.1" end
          return piece % 7 > 0 and ("x"):rep(100 * piece) or nil
        end, function(piece, result)
          collected = collected + 1
          same({ collected, piece % 7 > 0 and 100 * piece or nil }, { piece, result and #result })
        end)
        same(ranks.is_root and 150 or 0, collected)

        for _, items in ipairs { {}, { 1, 2 }, { 1, 2, 3, 4, 5, 6, 7, 8, 9 } } do
          same(ranks.is_root and items or {}, ranks.map(items, function(own) return assert(own[1]) and own end))
        end
        ranks.credit(ranks.rank == 0 and 100 or 0)
        same(ranks.count == 1 and { 261 } or { 142, 41, 39, 39 }, ranks.shares())

        for finder = 0, ranks.count - 1 do
          local results = ranks.race(function(is_over)
            local due = cl.clock() + 0.05
            repeat until is_over() or ranks.rank == finder and cl.clock() > due
            return not is_over()
          end)
          for index = 1, ranks.count do same(index == finder + 1, results[index]) end
          ranks.race(function() end) -- all at once, which must leave no notice behind
        end]]
      )
    end)
  end
end)
