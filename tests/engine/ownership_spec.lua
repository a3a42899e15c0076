local cl = require "clengine"
local fixture = require "engine.fixture"
local support = require "support"
local holds, refuses = fixture.holds, fixture.refuses

local ctx, program = fixture.open()

-- Lua code for a function that gives the process's resident memory in MiB.
local RESIDENT = [[local function resident(name)
  local status <close> = io.open "/proc/self/status"
  return status:read("a"):match(name .. ":%s*(%d+)") / 1024
end ]]

describe("ownership", function()
  it("keeps a kernel's dropped arguments alive", function()
    local y = ctx:buffer("float", 2)
    local saxpy =
      program:kernel("saxpy"):set { a = 2, x = ctx:buffer("float", { 1, 2 }):view "float2", y = y }
    collectgarbage()
    collectgarbage()
    saxpy:enqueue(2)
    holds({ 2, 4 }, y)
  end)

  it("keeps what a slice or a mapping needs", function()
    local slice = cl.array("int", { 1, 2, 3 }):slice(2):slice(2)
    local mapped = cl.context():buffer("int", { 4, 5 }):view("uint"):map():slice(2)
    collectgarbage()
    collectgarbage()
    assert.are.same({ 3, 5 }, { slice[1], mapped[1] })
  end)

  it("closes all that a context made, but not arrays", function()
    local own = cl.context()
    local own_program = own:program ""
    local buffer = own:buffer("int", { 1 })
    local array = buffer:read { wait = false }
    local made =
      { own, own_program, buffer, own:queue(), own:marker(), own:sampler(), own:image { size = { 1, 1 } } }
    own:close()
    for _, object in ipairs(made) do
      assert.is_true(object.closed)
      assert.are.equal("closed " .. cl.kind(object), tostring(object))
      object:close()
    end
    refuses("context:buffer: the context is closed", own, "buffer", "int", 1)
    refuses("context:program: the context is closed", own, "program", "")
    refuses("the program is closed", own_program, "kernel", "k")
    holds({ 1 }, array)
  end)

  it("lets a running kernel outlive its object, program and buffer", function()
    local output = fixture.output_of(([[
      local spin, state = program:kernel "spin", ctx:buffer("uint", 2)
      program:close()
      local event = spin:enqueue(1, state, %d)
      spin:close()
      state:close()
      print(event:wait())]]):format(fixture.A_WHILE))
    assert.are.equal("true\n", output)
  end)

  it("closes the state cleanly with work in flight, and releases every handle", function()
    fixture.output_of(
      ([[
      local state, queue = ctx:buffer("uint", 1024), ctx:queue()
      local event = program:kernel("spin"):enqueue(1, state, %d)
      state:slice(513):fill(1)
      ctx:buffer(cl.struct("Odd", { { "a", "char", 3 } }), 9):fill {}
      state:write({ 1 }, { wait = false, queue = queue, after = event })
      KEPT = { state:read { wait = false }, state:map("write", { wait = false }) }
      program:kernel("sample"):enqueue(1, ctx:image { size = { 1, 1 } }, ctx:sampler(), { 0, 0 }, ctx:buffer("float", 4))
      pcall(ctx.program, ctx, "", { options = "-O9" })]]):format(fixture.A_WHILE),
      { env = support.acting_driver "" }
    )
  end)

  it("refuses, without a crash, what finalizers try as the state closes", function()
    local code = [[
      local cl
      EARLY = setmetatable({}, { __gc = function() print(pcall(cl.array, "int", 1)) end })
      cl = require "clengine"
      local ctx = cl.context()
      LATE = setmetatable({}, { __gc = function() KEPT = ctx:buffer("int", 1):map() end })]]
    assert.are.equal(0, support.clengine({ "-e", code }).status)
  end)

  it("stays bounded in a loop that drops 64 MiB buffers", function()
    local growth = fixture.output_of(RESIDENT .. [[
      local before = resident "VmRSS"
      for _ = 1, 24 do ctx:buffer("uchar", 64 << 20):fill(1):wait() end
      print(resident "VmHWM" - before)]])
    assert.is_true(tonumber(growth) < 6 * 64, growth)
  end)

  it("keeps memory flat over many launches", function()
    local growth = fixture.output_of(RESIDENT .. ([[
      local add, sum = program:kernel "add", ctx:buffer("float", 1)
      local function peak_after(launches)
        for i = 1, launches do add:enqueue(1, sum, i, 0) end
        assert(sum:read()[1] == launches)
        return resident "VmHWM"
      end
      local early = peak_after(50000)
      print(peak_after(%d) - early)]]):format(support.full and 1000000 or 300000))
    assert.is_true(tonumber(growth) < 16, growth)
  end)
end)

describe("random calls with random arguments, while finalizers close objects", function()
  for seed = 1, support.full and 20 or 2 do
    it("never crash or hang: seed " .. seed, function()
      local result = support.clengine(
        { support.root .. "/tests/engine/misuse.lua", seed, 12000 },
        { timeout = 120 }
      )
      local errors = result.errors:gsub("[^\n]*AddressSanitizer failed to allocate[^\n]*\n", "")
      assert.are.same({ 0, "" }, { result.status, errors })
      assert.is_true(tonumber(result.output) > 2000, "too few calls succeeded: " .. result.output)
    end)
  end
end)
