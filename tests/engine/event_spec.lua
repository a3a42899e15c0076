local cl = require "clengine"
local fixture = require "engine.fixture"
local holds, refuses = fixture.holds, fixture.refuses

local ctx, program = fixture.open()

-- Returns the event, and a buffer whose first element becomes 1 when the kernel ends.
local function start_slow_kernel(queue, after)
  local state, range = ctx:buffer("uint", 2), { global = 1, queue = queue, after = after }
  return program:kernel("spin"):enqueue(range, state, fixture.A_WHILE), state
end

describe("a wait", function()
  it("gives false after its timeout, and the kernel goes on", function()
    local queue, gate, open = ctx:queue(), fixture.gate(ctx)
    local event, state = start_slow_kernel(queue, gate)
    local ended, status = { event:wait(0.001), queue:finish(0), ctx:finish(0.001) }, event:status()
    open()
    assert.are.same({ false, false, false }, ended)
    assert.is_truthy(status == "queued" or status == "submitted", status)
    assert.is_true(ctx:finish())
    assert.are.same({ true, "event (complete)" }, { event:wait(0), tostring(event) })
    assert.are.equal(1, state:read()[1])
  end)

  it("refuses a timeout that is no time", function()
    for _, timeout in ipairs { -1, 0 / 0, "1" } do
      refuses("timeout: expected seconds, 0 or more", ctx, "finish", timeout)
    end
    assert.is_true(ctx:marker():wait(math.huge))
  end)
end)

describe("an event", function()
  it("has profiled times that lie within the host's", function()
    local began = cl.clock()
    local event = start_slow_kernel()
    local times = event:times()
    assert.is_true(times.queued <= times.submitted and times.submitted <= times.started)
    assert.is_near((times.ended - times.started) * 1e-9, event:seconds(), 1e-9)
    assert.is_true(event:seconds() > 0.01 and event:seconds() <= cl.clock() - began)
  end)

  it("may be closed before its queue is waited for, or used after its queue is closed", function()
    local queue = ctx:queue()
    local dropped, state = start_slow_kernel(queue)
    dropped:close()
    queue:finish()
    holds({ 1 }, state:read { count = 1 })
    local kept = queue:marker()
    queue:close()
    assert.are.equal("complete", kept:status())
  end)

  it("orders commands across queues", function()
    local event, state = start_slow_kernel(ctx:queue())
    holds({ 1 }, state:read { count = 1, queue = ctx:queue(), after = { event } })
  end)

  it("orders commands through a marker and a barrier", function()
    local first, second = ctx:queue(), ctx:queue()
    local _, state = start_slow_kernel(first)
    second:barrier { after = ctx:marker { queue = first } }
    first:flush()
    ctx:flush()
    holds({ 1 }, state:read { count = 1, queue = second })
    assert.are.equal("queue of the context on " .. ctx.device.name, tostring(first))
  end)

  it("orders commands across contexts", function()
    local other <close> = cl.context()
    local event = start_slow_kernel()
    other:marker({ after = event }):wait()
    assert.are.equal("complete", event:status())
  end)

  it("must be an open event, on a queue of the same context", function()
    local closed = ctx:marker()
    closed:close()
    refuses("the event in 'after' is closed", ctx, "marker", { after = closed })
    refuses("after: expected an event, got 1", ctx, "marker", { after = { 1 } })
    refuses("after: expected an event or a list of them", ctx, "marker", { after = { first = ctx:marker() } })
    refuses("queue: expected a queue, got a context", ctx, "marker", { queue = ctx })
    refuses("the queue belongs to another context", ctx, "marker", { queue = cl.context():queue() })
    refuses("wait: expected true or false, got 0", ctx:buffer("int", 1), "read", { wait = 0 })
  end)
end)

describe("a launch without an event", function()
  it("returns nothing, opens nothing, and is waited for by finish", function()
    local spin, state, queue = program:kernel "spin", ctx:buffer("uint", 2), ctx:queue()
    local gate, open = fixture.gate(ctx)
    collectgarbage()
    local before = cl.open_objects()
    local results =
      select("#", spin:launch({ global = 1, queue = queue, after = gate }, state, fixture.A_WHILE))
    local opened, has_ended = cl.open_objects() - before, queue:finish(0)
    open()
    assert.are.same({ 0, 0, false, true }, { results, opened, has_ended, ctx:finish() })
    assert.are.equal(1, state:read()[1])
  end)

  it("follows 'after' and obeys 'wait', even over no items", function()
    local event, state = start_slow_kernel(ctx:queue())
    program:kernel("spin"):launch({ global = 0, after = event, wait = true }, state, 1)
    assert.are.equal("complete", event:status())
  end)

  it("passes a number again after any other argument in its place", function()
    local source = "kernel void add(global float *sum, float x) { sum[0] += x; sum[1] = 1 / x; }"
    local add, sum = ctx:program(source):kernel "add", ctx:buffer("float", 2)
    for _, x in ipairs { 2, 2, cl.value("float", 8), 2, 0.0, -0.0 } do
      add:launch(1, sum, x)
    end
    holds({ 14, -math.huge }, sum)
  end)

  it("checks its arguments", function()
    refuses("kernel:launch: kernel 'spin', parameter 1", program:kernel "spin", "launch", 1)
  end)
end)

describe("a transfer that is not waited for", function()
  it("is waited for by the first access to its array", function()
    local gate, open = fixture.gate(ctx)
    local _, state = start_slow_kernel(nil, gate)
    local array = state:read { wait = false }
    open()
    assert.are.equal(1, array[1])
  end)

  it("sends what the array held at the call", function()
    local array, buffer = cl.array("int", { 1 }), ctx:buffer("int", 1)
    start_slow_kernel()
    buffer:write(array, { wait = false })
    array[1] = 2
    holds({ 1 }, buffer)
  end)

  it("arrives though its array and event are dropped", function()
    local buffer = ctx:buffer("int", 1 << 20)
    start_slow_kernel()
    buffer:write(cl.array("int", #buffer):fill(7), { wait = false })
    collectgarbage()
    collectgarbage()
    assert.are.equal(string.pack("i4", 7):rep(#buffer), buffer:read():tostring())
  end)
end)
