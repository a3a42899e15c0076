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

-- Its writer says nothing, and ends when the pipe is closed.
local SILENT_PIPE =
  [[local pipe = io.popen "exec perl -MIO::Poll -e '$p = IO::Poll->new; $p->mask(STDOUT, POLLERR); $p->poll'"; ]]

local function interrupt_once(setup, code)
  return fixture.interrupt { support.executable, "-e", fixture.script(setup .. fixture.READY .. code) }
end

-- If the machine stalls, the executable's deadline ends it without a word. A fault would do so every time.
local function interrupt(setup, code)
  local result
  for _ = 1, 3 do
    result = interrupt_once(setup, code)
    if result.output ~= "" then break end
  end
  return result
end

local function assert_ended(result, status, output)
  assert.are.same({ status, output }, { result.status, result.output })
end

describe("Ctrl-C", function()
  for name, case in pairs {
    ["a wait"] = { START_KERNEL, "event:wait()" },
    ["a blocking read"] = { START_KERNEL, "state:read()" },
    ["a build"] = { "", LONG_BUILD },
    ["file:lines"] = { SILENT_PIPE, "for _ in pipe:lines() do end" },
    ["io.lines"] = { SILENT_PIPE .. "io.input(pipe); ", "for _ in io.lines() do end" },
    ["a Lua loop"] = { "", "while true do end" },
    ["a coroutine's loop"] = { "", "coroutine.wrap(function() while true do end end)()" },
  } do
    it("ends " .. name, function()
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
    assert_ended(interrupt_once(START_KERNEL, ""), 130, "")
  end)

  it("ends a long C call", function()
    assert_ended(interrupt_once("", '("a"):rep(99):find(("a*"):rep(20) .. "b")'), 130, "")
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

describe("SIGTERM", function()
  local function terminate(code)
    local result = fixture.interrupt({ support.executable, "-e", fixture.script(code) }, "TERM")
    return { result.status, result.output }
  end

  it("runs the handlers as Ctrl-C does, and gives 143", function()
    local saver = 'local saver <close> = setmetatable({}, { __close = function() print "saved" end }); '
    assert.are.same(
      { 143, "saved\nclengine: interrupted\n" },
      terminate(saver .. START_KERNEL .. fixture.READY .. "event:wait()")
    )
  end)

  it("lets a script save its work though it is sent twice, as by timeout", function()
    local code = [[
      local _, failure = pcall(function() while true do end end)
      os.execute "kill -TERM $PPID; sleep 1" -- longer than an interruption may go unraised
      print(cl.is_interruption(failure))]]
    assert.are.same({ 143, "true\n" }, terminate(fixture.READY .. code))
  end)

  it("ends a script that catches it and goes on", function()
    assert.are.same(
      { 143, "" },
      terminate(fixture.READY .. "pcall(function() while true do end end) while true do end")
    )
  end)

  it("ends the prompt, to which Ctrl-C returns", function()
    local code = 'print "ready"; io.stdout:flush(); for _ = 1, 1e18 do end\nprint "went on"\n'
    local input = support.write(support.folder() .. "/input", code)
    local command = [[exec "$0" -e 'print "ready"; io.stdout:flush()' -i <"$1"]]
    local result = fixture.interrupt({ "sh", "-c", command, support.executable, input }, "TERM")
    assert.are.equal(143, result.status)
    assert.is_nil(result.output:find "went on")
  end)

  it("keeps a sweep's finished rows", function()
    local path = support.folder() .. "/rows.csv"
    local code = [[
      require("clengine.tune").sweep { sizes = { 1, 2, 3 }, output = %q, setup = function(_, configuration)
        if configuration.size == 3 then %s while true do end end
        return { run = function() return 0.25 end }
      end }]]
    assert.are.same({ 143, "clengine: interrupted\n" }, terminate(code:format(path, fixture.READY)))
    assert.are.equal(2, select(2, support.read(path):gsub(",ok,", "")))
  end)

  it("has the miner say how to resume", function()
    local code = [[
      local progress = require "clengine.cli"
      function progress.progress() progress.progress = function() end; %s end]]
    local words = { support.executable, "-e", code:format(fixture.READY), "miner", "--work", "1" }
    local result = fixture.interrupt(words, "TERM")
    assert.are.equal(143, result.status)
    support.assert_contains(result.output, "resume with", "--base")
  end)
end)

describe("io.lines in the executable", function()
  it("gives what Lua's own does, errors included", function()
    local script = support.write(
      support.folder() .. "/lines.lua",
      [[
      print(select("#", io.lines(arg[0])), io.type(select(4, io.lines(arg[0]))))
      for number, rest in io.lines(nil, "n", "L") do print(number, rest) end
      local file = io.open(arg[0])
      local next_line = file:lines(2)
      print(next_line(), file:close(), pcall(function() return (next_line()) end))
      print(pcall(function() for _ in io.lines "/" do end end))
      print(pcall(function() for _ in io.lines "absent" do end end))
      print(pcall(function() for _ in io.stdin.lines() do end end))]]
    )
    local options = { input = "1 a\n2 b" }
    assert.are.same(support.run({ "lua5.4", script }, options), support.clengine({ script }, options))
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
