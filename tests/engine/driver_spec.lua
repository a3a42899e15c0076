local cl = require "clengine"
local fixture = require "engine.fixture"
local support = require "support"
local raises = fixture.raises

local SAXPY = support.root .. "/examples/saxpy.lua"
local SAXPY_RESULT = { status = 0, output = "float[4] {12, 24, 36, 48}\n", errors = "" }

local function evaluate(expression, env)
  return support.clengine(
    { "-e", 'local cl = require "clengine"; print(' .. expression .. ")" },
    { env = env }
  )
end

describe("devices", function()
  it("have their names and limits", function()
    local device = cl.devices()[1]
    assert.are.equal(("%s (%s, %s)"):format(device.name, device.type, device.platform), tostring(device))
    assert.matches("^OpenCL %d", device.version)
    assert.is_true(device.max_allocation <= device.global_memory and device.compute_units >= 1)
    assert.is_true(device.platform_extensions.cl_khr_icd)
    assert.are.equal(device.double, device.extensions.cl_khr_fp64 == true)
    assert.are.equal(3, #device.max_group_sizes)
  end)

  it("are selected by table, index, type or part of a name", function()
    local device = cl.devices()[1]
    for _, selector in ipairs {
      device,
      1,
      "1",
      "*",
      device.type:upper(),
      device.name:sub(2):upper(),
      device.platform,
    } do
      local ctx <close> = cl.context(selector)
      assert.are.same(device.name, ctx.device.name)
    end
    assert.are.equal(#cl.devices(), #cl.select_devices "*")
  end)

  it("are listed for a selector that matches none", function()
    local listed = "1: " .. cl.devices()[1].name
    raises({ 'no device matches "abacus"', listed }, cl.context, "abacus")
    raises({ "no device matches 0", listed }, cl.context, 0)
    raises("expected a device, its index or part of its name, got true", cl.context, true)
    support.assert_contains(
      evaluate("cl.context()", { CLENGINE_DEVICE = "abacus" }).errors,
      "(from CLENGINE_DEVICE)",
      listed
    )
  end)

  it("work side by side, and CLENGINE_DEVICE chooses among them", function()
    if not support.is_pocl() then return pending(support.ONE_DEVICE) end
    local output = fixture.output_of(
      [[
      local other = cl.context(1)
      print(ctx.device.index, other.device.index)
      local sum, copy = ctx:buffer("float", 1), other:buffer("float", 1)
      program:kernel("add"):enqueue(1, sum, 1, 2)
      copy:write((sum:read { wait = false }))
      print(copy:read())]],
      { env = { POCL_DEVICES = "pthread basic", CLENGINE_DEVICE = "2" } }
    )
    assert.are.equal("2\t1\nfloat[1] {3}\n", output)
  end)

  it("have a vector width, which CLENGINE_WIDTH overrides", function()
    local widths =
      'cl.vector_width { type = "cpu", native_float_width = 8 }, cl.vector_width { type = "gpu", native_float_width = 8 }'
    assert.are.equal("8\t1\n", evaluate(widths, { CLENGINE_WIDTH = "" }).output)
    assert.are.equal("4\t4\n", evaluate(widths, { CLENGINE_WIDTH = "4" }).output)
    support.assert_contains(
      evaluate(widths, { CLENGINE_WIDTH = "3" }).errors,
      "CLENGINE_WIDTH: unknown width '3'"
    )
  end)
end)

describe("with no driver", function()
  it("arrays work, and a context says what to install", function()
    local env = { OCL_ICD_VENDORS = support.folder() }
    assert.are.equal("0\tint[1] {0}\n", evaluate('#cl.devices(), cl.array("int", 1)', env).output)
    support.assert_contains(evaluate("cl.context()", env).errors, "sudo apt install pocl-opencl-icd")
    support.assert_refused(support.clengine({ "--devices" }, { env = env }), 1, "pocl-opencl-icd")
  end)
end)

describe("the driver", function()
  it("is not started by require", function()
    local loaded = 'io.open("/proc/self/maps"):read("a"):find "lib%a+ocl%.so" ~= nil'
    assert.are.equal("false\ttrue\n", evaluate(loaded .. ", cl.devices() and " .. loaded).output)
  end)

  it("serves eight processes at once on a cold cache", function()
    local command = 'for i in 1 2 3 4 5 6 7 8; do "$@" & done; wait'
    local result = support.run(
      { "sh", "-c", command, "sh", support.executable, SAXPY },
      { env = { POCL_CACHE_DIR = support.folder() } }
    )
    assert.are.same({ SAXPY_RESULT.output:rep(8), "" }, { result.output, result.errors })
  end)

  it("works with a home folder that cannot be written", function()
    -- Permissions do not stop root, but a file in a folder's place does.
    local env = { HOME = support.write(support.folder() .. "/home", ""), TMPDIR = support.folder() }
    local words = { "env", "-u", "XDG_CACHE_HOME", "-u", "POCL_CACHE_DIR", support.executable, SAXPY }
    assert.are.same(SAXPY_RESULT, support.run(words, { env = env }))
  end)

  it("raises at once in a forked child, and goes on in the parent", function()
    local output = fixture.output_of(
      ([[
      local buffer, add = ctx:buffer("float", { 1 }), program:kernel "add"
      local event = add:enqueue(1, buffer, 1, 2)
      event:wait()
      local status = package.loadlib(%q, "luaopen_fork")()()
      if status then return print(status, buffer:read()) end
      for _, call in ipairs { { buffer.read, buffer }, { add.enqueue, add, 1 }, { event.wait, event }, { ctx.finish, ctx }, { cl.context }, { ctx.program, ctx, "" } } do
        local _, message = pcall(table.unpack(call))
        assert(message:find "in a process forked after the driver started", message)
      end]]):format(support.compile "fork"),
      { timeout = 60, env = { LSAN_OPTIONS = "detect_leaks=0" } } -- the leak checker cannot follow a fork
    )
    assert.are.equal("0\tfloat[1] {3}\n", output)
  end)
end)

describe("another kind of driver", function()
  local function output_with(kind, code)
    return fixture.output_of(code, { env = support.acting_driver(kind) })
  end

  it("that does not describe parameters takes typed values by position", function()
    local output = output_with(
      "no-arg-info",
      [[
      local add, sum = program:kernel "add", ctx:buffer("float", 1)
      add:enqueue(1, sum, cl.value("float", 3), cl.value("float", 2.5))
      print(add, sum:read(), pcall(add.set, add, 2, 1))
      print(pcall(add.set, add, "a", 1))]]
    )
    support.assert_contains(
      output,
      "float[1] {5.5}",
      "parameter 2: expected cl.value(type, value)",
      "set 'a' by position"
    )
  end)

  it("that spells types otherwise still has them checked", function()
    local output = output_with(
      "spelling",
      [[
      local count = program:kernel("count"):set(1, ctx:buffer("uint", 1))
      print(pcall(count.set, count, 1, ctx:buffer("int", 1)))]]
    )
    support.assert_contains(output, "(unsigned int *): expected uint elements, got int")
  end)

  it("that is no CPU gets zeroed buffers of its own, and is asked only for what it has", function()
    local output = output_with(
      "gpu",
      [[
      local y = ctx:buffer("float", 3)
      program:kernel("saxpy"):enqueue(3, 2, ctx:buffer("float", { 1, 2, 3 }), y)
      print(ctx.device.type, y:read(), ctx:buffer("char", 3):read(), ctx:buffer("int", 0):read())
      print(pcall(ctx.buffer, ctx, "double2", 1))
      print(pcall(ctx.image, ctx, { size = { 1, 1 } }))]]
    )
    support.assert_contains(
      output,
      "gpu\tfloat[3] {2, 4, 6}\tchar[3] {0, 0, 0}\tint[0] {}",
      "no double precision",
      "no images"
    )
  end)

  it("whose commands fail has the failure raised by a wait", function()
    local output = output_with(
      "failing",
      [[
      local event = ctx:buffer("int", 1):fill(1)
      print(pcall(event.wait, event))
      print(event:status(), pcall(ctx.finish, ctx))]]
    )
    support.assert_contains(
      output,
      "event:wait: the command failed with CL_OUT_OF_RESOURCES",
      "failed\tfalse\tcontext:finish: the command failed"
    )
  end)

  it("that loses a race for its cache builds again", function()
    assert.are.equal("add\n", output_with("racing", 'print(program:kernel("add").name)'))
  end)

  it("that runs out of memory is tried again after a collection", function()
    local output = output_with(
      "full",
      [[
      collectgarbage "stop"
      setmetatable({}, { __gc = function() print "collected" end })
      print(ctx:buffer("int", { 1 }):read())]]
    )
    assert.are.equal("collected\nint[1] {1}\n", output)
  end)
end)
