local cl = require "clengine"
local support = require "support"

local function assert_prints(output, result)
  assert.are.same({ status = 0, output = output, errors = "" }, result)
end

describe("the executable", function()
  it("runs a script with its arguments, as lua does", function()
    local script =
      support.write(support.folder() .. "/s.lua", "#!/usr/bin/env clengine\nprint(arg[0], #arg, ...)")
    assert_prints(script .. "\t2\t--help\tb c\n", support.clengine { script, "--help", "b c" })
    assert_prints("", support.clengine { support.write(support.folder() .. "/empty.lua", "") })
  end)

  it("runs -e, standard input and a pipe", function()
    assert_prints(
      "1\n2\ta\n",
      support.clengine({ "-e", "X = 1", "-eprint(X)", "-", "a" }, { input = "print(X + 1, ...)" })
    )
    assert_prints(
      "3\n",
      support.run { "sh", "-c", "echo 'print(3)' | \"$0\" /dev/stdin", support.executable }
    )
  end)

  it("finds modules and kernel files beside a script, from any folder", function()
    local folder = support.folder() .. "/my project"
    os.execute("mkdir " .. support.quote(folder))
    support.write(folder .. "/settings.lua", "return { name = 'fill.cl' }")
    support.write(folder .. "/name.h", "#define NAME from_header")
    support.write(folder .. "/fill.cl", '#include "name.h"\nkernel void NAME() {}')
    support.write(
      folder .. "/main.lua",
      'print(require("clengine").context():program_file(require("settings").name))'
    )
    assert_prints("program with from_header\n", support.clengine({ folder .. "/main.lua" }, { folder = "/" }))
  end)

  it("reports a failed build at the user's file and line, even in a folder named clengine", function()
    local folder = support.folder()
    os.execute("mkdir " .. support.quote(folder .. "/clengine"))
    support.write(
      folder .. "/clengine/s.lua",
      'local ctx = require("clengine").context()\nctx:program [[\n\n\noops;]]'
    )
    local result = support.clengine({ "clengine/s.lua" }, { folder = folder })
    assert.are.equal(1, result.status)
    -- Releases of Lua 5.4 differ on whether a call lies on its first line or its last.
    assert.matches(
      "clengine: clengine/s.lua:[25]: context:program: the build failed.*\n.*clengine/s.lua:5:",
      result.errors
    )
  end)

  it("reports an error with the script's part of the traceback", function()
    local result = support.clengine { "-e", 'require("clengine").array("int", -1)' }
    assert.are.equal(1, result.status)
    assert.matches("^clengine: %(command line%):1: cl.array: count.*stack traceback", result.errors)
    assert.matches("traceback:\n\t%(command line%):1: in main chunk\n$", result.errors)
    assert.is_nil(support.clengine({ "-e", 'require("clengine").context(0)' }).errors:find "clengine/")
    support.assert_contains(support.clengine({ "-e", "error {}" }).errors, "error object is a table value")
    support.assert_contains(
      support.clengine({ "-e", 'require("clengine").contxt()' }).errors,
      "did you mean 'context'?"
    )
  end)

  it("refuses wrong usage and missing scripts in one line", function()
    support.assert_refused(support.clengine { "-e" }, 2, "-e needs Lua code")
    support.assert_refused(support.clengine { "--device" }, 2, "did you mean '--devices'?")
    support.assert_refused(support.clengine { "nowhere.lua" }, 1, "cannot open nowhere.lua")
    support.assert_refused(support.clengine { "nowhere" }, 1, "no file is named nowhere")
    support.assert_refused(support.clengine { "/" }, 1, "cannot read /")
    support.assert_refused(support.clengine { "-e", "x =" }, 1, "(command line):1:")
  end)

  it("has --version, --help and --devices", function()
    assert_prints(("clengine %s\n"):format(cl.version), support.clengine { "--version" })
    support.assert_contains(support.clengine({ "--help" }).output, "Usage: clengine", "--devices")
    support.assert_contains(
      support.clengine({ "--devices" }).output,
      "1: " .. cl.devices()[1].name,
      "[default]"
    )
  end)

  it("reads its own Lua from CLENGINE_SOURCE_DIR", function()
    local checkout = support.folder()
    support.run { "cp", "-r", support.root .. "/lua", checkout }
    support.write(checkout .. "/lua/toolkit/clengine/tiles.lua", "return 'edited'")
    local words = { "-e", 'print((require "clengine.tiles"))' }
    assert_prints("edited\n", support.clengine(words, { env = { CLENGINE_SOURCE_DIR = checkout } }))
  end)
end)

describe("clengine.so under a stock lua5.4", function()
  local options = { env = { LUA_CPATH = support.build .. "/lib/lua/5.4/?.so" } }

  it("runs the example", function()
    assert_prints(
      "float[4] {12, 24, 36, 48}\n",
      support.run({ "lua5.4", support.root .. "/examples/saxpy.lua" }, options)
    )
  end)

  it("has the submodules, even before the module itself, and the same errors", function()
    local code =
      'print(require("clengine.tiles").cover(3, 3, 2)().global[1]); require("clengine").sizeof "flot"'
    local result = support.run({ "lua5.4", "-e", code }, options)
    assert.are.equal("2\n", result.output)
    support.assert_contains(result.errors, "(command line):1: cl.sizeof: unknown type 'flot'")
  end)
end)
