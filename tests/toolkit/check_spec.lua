local support = require "support"

local KERNELS = [[
kernel void fine(global int *x) { x[get_global_id(0)] = 1; }
kernel void overrun(global int *x) {
  x[get_global_id(0) + 2] = 1;
}
kernel void race(global int *x) {
  x[0] += get_global_id(0);
}]]

-- The second context is there because Oclgrind opens its log anew for each.
local SCRIPT = [[
local cl = require "clengine"
local ctx = cl.context()
ctx:program_file("k.cl"):kernel(arg[1]):enqueue(4, ctx:buffer("int", 4)):wait()
cl.context()
print(arg[2], io.read "l")
os.exit(tonumber(arg[3]) or 0)]]

local function check(...)
  local folder = support.folder()
  support.write(folder .. "/k.cl", KERNELS)
  local words = { "--check", support.write(folder .. "/s.lua", SCRIPT), ... }
  return support.clengine(words, { input = "typed\n", env = { CLENGINE_DEVICE = "pocl" } }), folder
end

describe("clengine --check", function()
  it("passes a sound script, with its arguments, streams and status", function()
    local result = check("fine", "it's $HOME")
    support.assert_refused(result, 0, "found no stray access or race")
    assert.are.equal("it's $HOME\ttyped\n", result.output)
    assert.are.equal(3, check("fine", "", 3).status)
  end)

  it("reports an overrun once, at its file and line", function()
    local result, folder = check "overrun"
    assert.are.equal(1, result.status)
    local first = folder
      .. "/k.cl:3: invalid write of size 4 in global memory, in kernel 'overrun', 2 times\n"
    support.assert_contains(result.errors, first, "x[get_global_id(0) + 2] = 1;", "found 1 fault\n")
  end)

  it("reports a race", function()
    local result = check "race"
    assert.are.equal(1, result.status)
    assert.matches("k.cl:6: %S+ data race in global memory, in kernel 'race'", result.errors)
  end)

  it("places a build's errors in the user's files", function()
    local folder = support.folder()
    support.write(
      folder .. '/a "b".cl',
      '#if 0\n#include "h.h"\n#endif\n#include "h.h"\nkernel void k(void) { zip; }'
    )
    support.write(folder .. "/h.h", "\nvoid f(void) { nope; }\n")
    local code = [[require("clengine").context():program_file('a "b".cl', { defines = { N = 1 } })]]
    local result = support.clengine({ "--check", "-e", code }, { folder = folder })
    support.assert_contains(result.errors, "\nh.h:2:16: error", '\na "b".cl:5:23: error')
  end)

  it("checks a value for a typedef in silence", function()
    local code = [[
      local cl = require "clengine"
      local ctx = cl.context()
      local kernel = ctx:program("typedef float T; kernel void k(global T *x, T v) { *x = v; }"):kernel "k"
      kernel:enqueue(1, ctx:buffer("float", 1), cl.value("float", 1)):wait()]]
    assert.are.equal(
      "clengine: --check found no stray access or race\n",
      support.clengine({ "--check", "-e", code }).errors
    )
  end)

  it("names the package, and needs a script", function()
    local folder = support.folder()
    support.run { "ln", "-s", "/bin/cat", folder }
    local result = support.run { "env", "PATH=" .. folder, support.executable, "--check", "-e", "" }
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "apt install oclgrind")
    support.assert_refused(support.clengine { "--check" }, 2, "needs a script")
  end)
end)
