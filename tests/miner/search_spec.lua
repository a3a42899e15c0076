local cl = require "clengine"
local miner = require "clengine.miner"
local oracle = require "miner.oracle"
local support = require "support"

local EVERY_SCORE = (1 << 48) - 1
local ctx = cl.context()

local function job(fields)
  fields.address, fields.block = fields.address or "kexample00", fields.block or "0000001b099b"
  return fields
end

local function essentials(solution)
  return { nonce = solution.nonce, hash = solution.hash, score = solution.score, counter = solution.counter }
end

-- Runs to the end, and returns the solutions. `after` is called with each and how many there are.
local function collect(search, after)
  local found = {}
  local _, ending = search:run {
    on_solution = function(solution)
      found[#found + 1] = essentials(solution)
      if after then after(solution, #found) end
    end,
  }
  assert.are.equal("exhausted", ending)
  return found
end

-- Calls `action` while every launch is followed by `tamper(found)`, on its buffer of candidates.
local function intercepting(tamper, action)
  local enqueue = cl.methods.kernel.enqueue
  local _ <close> = setmetatable({}, {
    __close = function()
      cl.methods.kernel.enqueue = enqueue
    end,
  })
  cl.methods.kernel.enqueue = function(...)
    local event = enqueue(...)
    tamper((select(-1, ...)))
    return event
  end
  return action()
end

-- PoCL alone takes assembly in a kernel.
local HAS_SHA = support.is_pocl() and support.run({ "grep", "-qw", "sha_ni", "/proc/cpuinfo" }).status == 0

it("takes the SHA instructions where they exist, unless a width is given or AVX-512 is there", function()
  local function file_for(tuning, forced_width)
    local last, program_file, getenv = nil, cl.methods.context.program_file, stub(os, "getenv", forced_width)
    cl.methods.context.program_file = function(context, path, options)
      last = path:match "[^/]*$"
      return program_file(context, path, options)
    end
    local ok, search = pcall(miner.new, ctx, job {}, tuning)
    cl.methods.context.program_file = program_file
    getenv:revert()
    if not ok then return search:match "has no SHA instructions" or search end
    search:close()
    return last
  end
  local is_best = HAS_SHA and cl.vector_width(ctx.device) < 16
  assert.are.equal(is_best and "instructions.cl" or "lanes.cl", file_for {})
  assert.are.equal("lanes.cl", file_for { width = 8 })
  assert.are.equal("lanes.cl", file_for({}, "8"))
  assert.are.equal("lanes.cl", file_for { sha_instructions = false })
  assert.are.equal(
    HAS_SHA and "instructions.cl" or "has no SHA instructions",
    file_for { sha_instructions = true }
  )
end)

for seed, tuning in ipairs {
  { width = 1, streams = 1 },
  { width = 4, streams = 1 },
  { width = 8, streams = 1 },
  { width = 16, streams = 1 },
  { width = 16, streams = 2 },
  { sha_instructions = true, streams = 1 },
  { sha_instructions = true, streams = 2 },
} do
  local method = tuning.width and "at width " .. tuning.width or "by the SHA instructions"
  describe(("%s with %d streams, a search"):format(method, tuning.streams), function()
    if tuning.sha_instructions and not HAS_SHA then
      return it("agrees with the oracle", function()
        pending "needs those instructions, and PoCL"
      end)
    end
    local search
    setup(function()
      search = miner.new(ctx, job {}, tuning)
    end)

    local function assert_exact(fields)
      local before = search:progress().hashes
      search:set(job(fields))
      local found = collect(search)
      assert.are.same(oracle.solutions(fields), found)
      assert.are.equal(fields.last - fields.base + 1, search:progress().hashes - before)
      assert.are.same({ fields.last + 1 }, search:progress().bases)
      return found
    end

    it("finds exactly the oracle's solutions, over many batches", function()
      assert.is_true(#assert_exact { work = 1 << 43, prefix = "~ ", base = 5, last = 20002 } > 500)
    end)

    it("tries each nonce once across every carry, and up to the last counter", function()
      for _, edge in ipairs { 1 << 12, 1 << 31, 1 << 32, 1 << 36, 1 << 54 } do
        assert.are.equal(
          141,
          #assert_exact { work = EVERY_SCORE, prefix = "00", base = edge - 70, last = edge + 70 }
        )
      end
      assert_exact { work = EVERY_SCORE, prefix = "00", base = (1 << 60) - 1500, last = (1 << 60) - 1 }
    end)

    it("finds a score that equals the work, and not one above it", function()
      local fields = job { work = EVERY_SCORE, prefix = "eq", base = 0, last = 999 }
      for _, solution in ipairs(oracle.solutions(fields)) do
        fields.work = math.min(fields.work, solution.score)
      end
      assert.are.equal(1, #assert_exact(fields))
      fields.work = fields.work - 1
      assert.are.equal(0, #assert_exact(fields))
    end)

    it("agrees with the oracle on random jobs", function()
      math.randomseed(seed)
      for _ = 1, 8 do
        local base = math.random(0, (1 << 60) - 1000)
        assert_exact {
          address = ("k%09x"):format(math.random(0, (1 << 36) - 1)),
          block = ("%012x"):format(math.random(0, EVERY_SCORE)),
          work = math.random(0, EVERY_SCORE),
          prefix = string.char(math.random(32, 126), math.random(32, 126)),
          base = base,
          last = base + math.random(0, 1) * math.random(300),
        }
      end
    end)
  end)
end

describe("a search's method", function()
  it("asks for the colon when it is called with a dot", function()
    local search <close> = miner.new(ctx, job {})
    for _, method in ipairs { "run", "set", "stop", "progress", "close" } do
      support.assert_raises(search[method], "search:" .. method, "colon")
      support.assert_raises(function()
        search[method] { seconds = 1 }
      end, "search:" .. method, "colon")
    end
  end)
end)

describe("a search", function()
  local EASY = job { work = 1 << 42, last = 9999 }
  local expected = oracle.solutions(EASY)

  it("ends at the first solution, and each later run gives the next without hashing twice", function()
    local search <close> = miner.new(ctx, EASY)
    for _, wanted in ipairs(expected) do
      local solution, ending = search:run()
      assert.are.same({ wanted, "solved" }, { essentials(solution), ending })
      assert.are.same({ wanted.counter + 1 }, search:progress().bases)
    end
    assert.are.same({ nil, "exhausted" }, { search:run() })
    assert.are.equal(10000, search:progress().hashes)
    assert.are.same(expected[1], essentials(miner.mine(ctx, EASY)))
  end)

  it("stops from either callback", function()
    local search <close> = miner.new(ctx, EASY)
    local function stop()
      search:stop()
    end
    local solution, ending = search:run { on_solution = stop }
    assert.are.same({ expected[1], "stopped" }, { essentials(solution), ending })
    search:set { work = 0, last = (1 << 60) - 1 }
    assert.are.same({ nil, "stopped" }, { search:run { on_progress = stop } })
  end)

  it("loses no solution to an error in a callback", function()
    local search <close> = miner.new(ctx, EASY)
    support.assert_raises(function()
      collect(search, function(_, count)
        assert(count < 3, "no room")
      end)
    end, "no room")
    assert.are.same({ table.unpack(expected, 3) }, collect(search))
  end)

  describe("whose run yields", function()
    local function suspend(search, callback)
      local thread = coroutine.create(search.run)
      assert(coroutine.resume(thread, search, { [callback or "on_solution"] = coroutine.yield }))
      return thread
    end

    it("runs again once the coroutine is dropped, and loses no solution", function()
      local search <close> = miner.new(ctx, EASY)
      suspend(search)
      collectgarbage()
      assert.are.same(expected, collect(search))
    end)

    it("runs again after an error has killed the coroutine", function()
      local search <close> = miner.new(ctx, EASY)
      local thread = coroutine.create(search.run)
      assert.is_false((coroutine.resume(thread, search, { on_solution = error })))
      assert.are.same(expected, collect(search))
      assert.are.equal("dead", coroutine.status(thread))
    end)

    it("goes on when it is resumed, and gives way to another run only after a stop", function()
      local search <close> = miner.new(ctx, EASY)
      local thread = suspend(search)
      assert.has_error(function()
        search:run()
      end, "search:run: the search is already running")
      assert.are.same(expected[2], essentials(select(2, coroutine.resume(thread))))
      search:stop()
      assert.are.same(expected[2], essentials(search:run()))
      support.assert_contains(select(2, coroutine.resume(thread)), "was run again")
      coroutine.close(thread)
      assert.are.same({ table.unpack(expected, 3) }, collect(search))
    end)

    it("closes from either callback's yield, and the run then raises", function()
      for callback, work in pairs { on_solution = EASY.work, on_progress = 0 } do
        local search = miner.new(ctx, job { work = work })
        local thread = suspend(search, callback)
        search:close()
        assert.is_true(search.closed)
        support.assert_contains(select(2, coroutine.resume(thread)), "search:run: the search was closed")
      end
    end)
  end)

  it("loses none to Ctrl-C while it waits for the batch behind the solution", function()
    local search <close> = miner.new(ctx, EASY)
    local wait = cl.methods.event.wait
    cl.methods.event.wait = function(event, timeout)
      return wait(event, timeout or error("interrupted", 0)) -- only that wait has no timeout
    end
    local _, failure = pcall(search.run, search)
    cl.methods.event.wait = wait
    assert.are.same({ "interrupted", { expected[1].counter } }, { failure, search:progress().bases })
    assert.are.same(expected, collect(search))
  end)

  it("takes a new block while it runs, and reports nothing more for the old one", function()
    local search <close> =
      miner.new(ctx, job { work = EASY.work, base = 100, last = EASY.last, block = ("f"):rep(12) })
    local found = collect(search, function()
      search:set { block = EASY.block } -- the same block again changes nothing
    end)
    assert.are.same(expected, { table.unpack(found, 2) })
  end)

  it("takes new work while it runs, and goes on counting", function()
    local search <close> = miner.new(ctx, EASY)
    local found = collect(search, function()
      search:set { work = 1 << 40 }
    end)
    local harder = job { work = 1 << 40, base = expected[1].counter + 1, last = EASY.last }
    assert.are.same({ expected[1], table.unpack(oracle.solutions(harder)) }, found)
    assert.are.equal(10000, search:progress().hashes)

    search:set { work = 0, last = (1 << 60) - 1 }
    local solution = search:run {
      on_progress = function()
        search:set { work = 1 << 40 }
      end,
    }
    oracle.assert_solves(solution, EASY.address, EASY.block, 1 << 40)
    assert.is_true(solution.counter > EASY.last)
  end)

  it("gives each context its own prefix and base", function()
    local other <close> = cl.context()
    local search <close> =
      miner.new({ ctx, other }, job { work = EASY.work, last = 4999, prefix = "a9", base = { 7, 2000 } })
    local by_device = { {}, {} }
    collect(search, function(solution)
      table.insert(by_device[solution.device], essentials(solution))
    end)
    assert.are.same({
      oracle.solutions(job { work = EASY.work, last = 4999, prefix = "a9", base = 7 }),
      oracle.solutions(job { work = EASY.work, last = 4999, prefix = "aA", base = 2000 }),
    }, by_device)
    assert.are.equal(4993 + 3000, search:progress().hashes)
  end)

  it(
    "checks all that it hashed before a time limit, and holds no more objects at the end than at the start",
    function()
      collectgarbage()
      local before, most = cl.open_objects(), 0
      collectgarbage "stop"
      finally(function()
        collectgarbage "restart"
      end)
      local search = miner.new(ctx, job { work = 1 << 28, base = 3 })
      local solutions, runs = 0, 0
      local function on_solution()
        solutions, most = solutions + 1, math.max(most, (cl.open_objects()))
      end
      while solutions < 20 do
        assert.are.equal("time", select(2, search:run { seconds = 0.25, on_solution = on_solution }))
        runs = runs + 1
      end
      local progress = search:progress()
      assert.are.same({ 3 + progress.hashes }, progress.bases)
      assert.is_true(progress.seconds >= 0.25 * runs)
      assert.is_near(2 ^ 20, progress.expected_seconds * progress.hashes / progress.seconds, 1)
      assert.is_true(most > before and most < before + 12, most - before)
      search:close()
      assert.are.equal(before, (cl.open_objects()))
    end
  )

  it("queues the next batch before it reads the last", function()
    local search <close> = miner.new(ctx, EASY)
    local launches = 0
    intercepting(function()
      launches = launches + 1
    end, function()
      search:run()
    end)
    assert.is_true(expected[1].counter < 1024)
    assert.are.equal(2, launches)
  end)

  it("refuses misuse, and stays usable", function()
    local search = miner.new(ctx, EASY)
    for part, misuse in pairs {
      ["a context or a list"] = { miner.new, "cpu", EASY },
      ["only contexts"] = { miner.new, { ctx, 1 }, EASY },
      ["1, 4, 8 or 16"] = { miner.new, ctx, EASY, { width = 2 } },
      ["true or false"] = { miner.new, ctx, EASY, { sha_instructions = 1 } },
      ["either width or"] = { miner.new, ctx, EASY, { sha_instructions = true, width = 8 } },
      ["for each of 1 devices, got 2"] = { search.set, search, { base = { 1, 2 } } },
      ["work: expected"] = { search.set, search, { block = ("f"):rep(12), work = -1 } },
      ["seconds: expected"] = { search.run, search, { seconds = 0 / 0 } },
      ["on_progress: expected a function"] = { search.run, search, { on_progress = true } },
      ["already running"] = {
        collect,
        search,
        function()
          search:run()
        end,
      },
      ["stop it first"] = {
        collect,
        search,
        function()
          search:close()
        end,
      },
    } do
      support.assert_raises(function()
        misuse[1](table.unpack(misuse, 2))
      end, part)
    end
    assert.are.same(expected, collect(search))
    search:close()
    support.assert_raises(function()
      search:run()
    end, "closed")
  end)

  describe("reports a device fault, never a solution, when the device", function()
    local function writing(words)
      return function(found)
        found:write(words)
      end
    end
    for name, case in pairs {
      ["offers a false candidate"] = { writing { 1, 5 }, "00000000000-----------5, whose score" },
      ["lists one twice"] = { writing { 2, expected[1].counter, expected[1].counter }, "twice" },
      ["lists one outside the batch"] = { writing { 1, 1 << 30 }, "outside its batch" },
      ["lists too many"] = { writing { 5000 }, "claims 5000 solutions" },
    } do
      it(name, function()
        local search <close> = miner.new(ctx, EASY)
        support.assert_raises(function()
          intercepting(case[1], function()
            search:run { on_solution = error }
          end)
        end, "device fault: " .. ctx.device.name, case[2])
        assert.are.same(expected, collect(search))
      end)
    end

    it("finds nothing", function()
      support.assert_raises(function()
        intercepting(writing { 0 }, function()
          miner.new(ctx, EASY)
        end)
      end, "device fault", "self-test")
    end)
  end)
end)
