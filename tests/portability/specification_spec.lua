-- What a GPU's driver may need, and PoCL does not.
local fixture = require "engine.fixture"
local support = require "support"

local STRICT = support.compile "strict_shim"
local START = [=[
  local cl = require "clengine"
  local ctx = cl.context()
  local spin = ctx:program([[kernel void spin(volatile global uint *x, ulong n) {
    for (ulong i = 0; i < n; i++) x[0] = x[0] * 3 + 1; }]]):kernel "spin"
  local state = ctx:buffer("uint", 1)
  spin:enqueue(1, state, 1):wait(); ]=]

local function output_of(code, env)
  local result = support.clengine(
    { "-e", START .. code },
    { env = env or { LD_PRELOAD = STRICT }, timeout = 100 }
  )
  assert.are.same({ 0, "" }, { result.status, result.errors })
  return result.output
end

describe("the engine", function()
  it("uses a slice while its sibling is mapped, and never their parent", function()
    local code = [[
      local whole = ctx:buffer("uint", 2048)
      local first, second = whole:slice(1, 1024), whole:slice(1025, 1024)
      local mapping = second:map("write", { first = 2 })
      mapping[1] = 7
      first:fill(5)
      spin:enqueue(1, first, 1):wait()
      mapping:close()
      local all = whole:read()
      print(all[1], all[1024], all[1025], all[1026])]]
    assert.are.equal("16\t5\t0\t7\n", output_of(code))
  end)

  it("flushes a queue before another waits for its event", function()
    local code = [[
      local other = ctx:queue()
      state:fill(2, { queue = other, after = state:fill(1) })
      state:map("write", { queue = other }):close()
      state:fill(3, { queue = other }):wait()
      print(state:read()[1])]]
    assert.are.equal("3\n", output_of(code))
  end)

  it("does not take 20 ms for each wait where callbacks come late", function()
    local code = [[
      local least = math.huge
      for _ = 1, 50 do
        local started = cl.clock()
        local event = spin:enqueue(1, state, 100000)
        event:wait()
        least = math.min(least, cl.clock() - started)
      end
      print(least)]]
    local without_leaks = (os.getenv "ASAN_OPTIONS" or "") .. ":detect_leaks=0"
    local env = { LD_PRELOAD = STRICT, LATE_CALLBACKS = 1, ASAN_OPTIONS = without_leaks }
    assert.is_true(tonumber(output_of(code, env)) < 0.015)
  end)

  it("makes a GPU's buffer without waiting for the queue", function()
    local code =
      'local event = spin:enqueue(1, state, %d); ctx:buffer("int", 9); print(event:wait(0)); os.exit(0)'
    assert.are.equal("false\n", output_of(code:format(fixture.FOR_EVER), support.acting_driver "gpu"))
  end)

  it("zeroes that buffer before another queue writes it", function()
    local code = [[
      local early = ctx:queue()
      for _, get_queue in ipairs { function() return early end, function() return ctx:queue() end } do
        spin:launch(1, state, 100000000)
        local fresh = ctx:buffer("int", 2)
        fresh:fill(4, { queue = get_queue(), count = 1 })
        ctx:finish()
        print(fresh:read())
      end]]
    assert.are.equal(("int[2] {4, 0}\n"):rep(2), output_of(code, support.acting_driver "gpu"))
  end)
end)

describe("a steady frame on a GPU", function()
  it("waits for the device once, and bounds each launch", function()
    local code = [[
      local raycast, scenes = require "clengine.raycast", require "support.scenes"
      local volume = scenes.sample("uchar", { 9, 9, 9 }, { 1, 1, 1 }, scenes.constant(9))
      local options = { size = { 64, 64 }, transfer = scenes.fog(1), marker = true, step = 0.001 }
      local renderer <close> = raycast.new(ctx, volume, options)
      renderer:render()
      local launch, largest, held = cl.methods.kernel.launch, 0, nil
      function cl.methods.kernel.launch(kernel, range, ...)
        if kernel.name == "render" then largest = math.max(largest, range.global[1] * range.global[2]) end
        return launch(kernel, range, ...)
      end
      -- The queue is held up for good, so the frame gets to its map only if nothing waits before that.
      function cl.methods.buffer.map()
        print(held:wait(0), largest * 13856 <= (1 << 22) * ctx.device.compute_units)
        os.exit(0)
      end
      held = spin:enqueue(1, state, %d)
      renderer:render { turn = 9 }]]
    local env = support.acting_driver "gpu"
    env.LUA_PATH = support.root .. "/tests/?.lua;" .. support.root .. "/tests/?/init.lua;;"
    assert.are.equal("false\ttrue\n", output_of(code:format(fixture.FOR_EVER), env))
  end)
end)
