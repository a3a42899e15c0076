local fixture = require "engine.fixture"
local support = require "support"

-- A first launch has the driver compile the kernel, so that the second one runs at once.
local START_KERNEL = ([[
  local spin, state = program:kernel "spin", ctx:buffer("uint", 2)
  spin:enqueue(1, state, 1):wait()
  local event = spin:enqueue(1, state, %d); ]]):format(fixture.FOR_EVER)

-- The preprocessor would have to expand 2^40 macros.
local LONG_BUILD = [[
  local source = "#define M0 +0\n"
  for i = 1, 40 do source = source .. ("#define M%d M%d M%d\n"):format(i, i - 1, i - 1) end
  ctx:program(source .. "#if 1 M40\n#endif") ]]

local function interrupt(setup, code)
  return fixture.interrupt { support.executable, "-e", fixture.script(setup .. fixture.READY .. code) }
end

local function assert_ended(result, status, output)
  assert.are.same({ status, output }, { result.status, result.output })
  assert.is_true(result.seconds < 1, result.seconds .. " s")
end

describe("Ctrl-C", function()
  for name, case in pairs {
    ["a wait"] = { START_KERNEL, "event:wait()" },
    ["a blocking read"] = { START_KERNEL, "state:read()" },
    ["a build"] = { "", LONG_BUILD },
    ["a Lua loop"] = { "", "while true do end" },
    ["a coroutine's loop"] = { "", "coroutine.wrap(function() while true do end end)()" },
  } do
    it("ends " .. name .. " within a second", function()
      assert_ended(interrupt(case[1], case[2]), 130, "clengine: interrupted\n")
    end)

    it("can be caught in " .. name, function()
      local code =
        "local _, failure = pcall(function() %s end); print(cl.is_interruption(failure), cl.array('int', 1))"
      assert_ended(interrupt(case[1], code:format(case[2])), 0, "true\tint[1] {0}\n")
    end)
  end

  it("runs the handlers of variables that are to be closed, without waiting for the device", function()
    local code = [[
      local saver <close> = setmetatable({}, { __close = function() print "saved" end })
      local own <close> = ctx
      state:map()]]
    assert_ended(interrupt(START_KERNEL, code), 130, "saved\nclengine: interrupted\n")
  end)

  it("ends the wait at a script's end", function()
    assert_ended(interrupt(START_KERNEL, ""), 130, "")
  end)

  it("ends a long C call", function()
    assert_ended(interrupt("", '("a"):rep(99):find(("a*"):rep(20) .. "b")'), 130, "")
  end)

  it("ends a command that cli.run started", function()
    local code = 'require("clengine.cli").run("demo", function() ctx:finish() end)'
    assert_ended(interrupt(START_KERNEL, code), 130, "demo: interrupted\n")
  end)

  it("leaves the engine usable once caught", function()
    local code = [[
      pcall(function() while true do end end)
      local sum = ctx:buffer("float", { 5 })
      print(sum:read())]]
    assert.are.equal("float[1] {5}\n", interrupt("", code).output)
  end)

  it("reaches the stock interpreter's handler, which survives the driver's start", function()
    local code = fixture.script(
      START_KERNEL .. fixture.READY .. "print(cl.is_interruption(select(2, pcall(event.wait, event))))"
    )
    local result =
      fixture.interrupt { "env", "LUA_CPATH=" .. support.build .. "/lib/lua/5.4/?.so", "lua5.4", "-e", code }
    assert_ended(result, 0, "true\n")
  end)
end)

describe("a kernel that never ends", function()
  it("does not hold up an error or os.exit", function()
    for status, ending in pairs { [1] = 'error "gave up"', [0] = "os.exit(0)", [3] = "os.exit(3, true)" } do
      local code = fixture.script(START_KERNEL .. "print(event:wait(0.05)); " .. ending)
      local result = support.clengine({ "-e", code }, { timeout = 60 })
      assert.are.same({ status, "false\n" }, { result.status, result.output })
    end
  end)
end)
