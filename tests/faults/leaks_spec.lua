-- The workloads close what they make. The collector is stopped, since it would hide a forgotten close.
local cl = require "clengine"
local mpi = require "support.mpi"
local support = require "support"

local ctx = cl.context()

-- The first run may fill the context's cache of kernels.
local function left_open(work)
  work()
  collectgarbage "stop"
  local before = cl.open_objects()
  work()
  local left = cl.open_objects() - before
  collectgarbage "restart"
  return left
end

local LIBRARIES = {}

function LIBRARIES.raycast()
  local raycast = require "clengine.raycast"
  local voxels <close> = cl.array("short", ("\0\1\0\0\0\3"):rep(72))
  local volume = require("clengine.volume").new { voxels = voxels, dims = { 6, 6, 6 } }
  local renderer <close> = raycast.new(ctx, volume, { size = { 8, 8 } })
  for _, options in ipairs {
    {},
    { size = { 12, 10 }, supersample = 2 },
    { transfer = { { 0, 0, 0, 0, 0 }, { 700, 1, 1, 1, 1 } } },
    { mode = "maximum", background = "transparent" },
  } do
    raycast.save(renderer:render(options), support.folder() .. "/a.png")
  end
  raycast.render(ctx, volume, { size = { 8, 8 } }).pixels:close()
  raycast.phantom(ctx).voxels:close()
end

function LIBRARIES.cyk()
  local cyk = require "clengine.cyk"
  local grammar = cyk.grammar "S -> S S [0.4] | 'a' [0.6]"
  for _, options in ipairs { { chart = true }, { best = true, count = true, schedule = "rows" } } do
    local parser <close> = cyk.parser(ctx, grammar, options)
    parser:parse "a a"
    parser:parse_all { "a", "b", "", ("a "):rep(70) }
  end
end

function LIBRARIES.knapsack()
  local knapsack = require "clengine.knapsack"
  for _, method in ipairs(knapsack.METHODS) do
    local solver <close> = knapsack.new(ctx, { method = method })
    solver:solve(knapsack.generate(20))
    solver:solve(knapsack.generate(60, "spanner"))
  end
  knapsack.sweep { sizes = { 10 }, groups = { 0 }, repeats = 1, devices = 1 }
end

function LIBRARIES.miner()
  local miner = require "clengine.miner"
  local job = { address = "kexample00", block = "000000000000", work = 1 << 32 }
  local search <close> = miner.new(ctx, job)
  search:set { block = search:run().hash, work = 0 }
  search:run { seconds = 0.02 }
  miner.mine(ctx, job)
end

describe("with the collector stopped,", function()
  it("a buffer that is dropped shows", function()
    assert.are.equal(
      1,
      left_open(function()
        ctx:buffer("int", 1)
      end)
    )
  end)

  for name, work in pairs(LIBRARIES) do
    it(name .. "'s library leaves nothing open", function()
      assert.are.equal(0, left_open(work))
    end)
  end

  it("pingpong's library leaves nothing open", function()
    if not mpi.available then return pending(mpi.MISSING) end
    mpi.check(
      2,
      [[
      local ctx <close> = cl.context()
      local pingpong = require "clengine.pingpong"
      pingpong.run { upper = 1, repeats = 1 } -- MPI keeps a few arrays from its first use
      collectgarbage "stop"
      for _, mode in ipairs { "direct", "objects", "device" } do
        for _, integrity in ipairs { false, true } do
          local before = cl.open_objects()
          pingpong.run({ mode = mode, upper = 8, repeats = 2, integrity = integrity }, { context = ctx })
          same({ mode, before }, { mode, (cl.open_objects()) })
        end
      end]]
    )
  end)
end)

-- Closing a context closes all that was made in it, so a command's leak shows only before that, as growth.
local COUNT_AT_CLOSE = [[
  collectgarbage "stop"
  local cl = require "clengine"
  local probe <close> = cl.context()
  local close = probe.close
  local function count_and_close(context)
    if context ~= probe then io.stderr:write(("open: %d\n"):format((cl.open_objects()))) end
    close(context)
  end
  cl.methods.context.close, debug.getmetatable(probe).__close = count_and_close, count_and_close]]

describe("with the collector stopped, more work leaves no more open in", function()
  local folder = support.folder()
  local grammar = support.write(folder .. "/a.pcfg", "S -> S S [0.4] | 'a' [0.6]")
  local items = support.write(folder .. "/items.txt", "3 10\n5 4\n4 6\n3 5\n")

  -- Each gives the arguments for so many units of work.
  local COMMANDS = {
    raycast = function(count)
      return { "--size", "8x8", "--frames", count }
    end,
    cyk = function(count)
      return { grammar, support.write(folder .. "/lines", ("a a\n"):rep(3000 * count)), "--best" }
    end,
    knapsack = function(count)
      return { "--method", "dense", table.unpack({ items, items, items, items, items }, 1, count) }
    end,
    miner = function(count)
      return { "--address", "kexample00", "--block", "000000000000", "--work", 1 << 32, "--blocks", count }
    end,
    pingpong = function(count)
      return { "--mode", "device", "--upper", 1 << count, "--repeats", count, "--no-chart" }
    end,
  }

  for name, arguments in pairs(COMMANDS) do
    it("clengine " .. name, function()
      if name == "pingpong" and not mpi.available then return pending(mpi.MISSING) end
      local function count_open(count)
        local words = { "-e", COUNT_AT_CLOSE, name, table.unpack(arguments(count)) }
        local result = name == "pingpong" and mpi.clengine(2, words) or support.clengine(words)
        assert.are.equal(0, result.status, result.errors)
        local total = 0
        for open in result.errors:gmatch "open: (%d+)" do
          total = total + tonumber(open)
        end
        assert.is_true(total > 0, "the command did not close its context")
        return total
      end
      assert.are.equal(count_open(2), count_open(5))
    end)
  end
end)
