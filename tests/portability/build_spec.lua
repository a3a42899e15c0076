-- The project builds without a warning under both compilers, and works with every optional module off.
local support = require "support"

local OPTIONS = {}
for option in
  support
    .run({ "grep", "-rh", "^clengine_option", support.root .. "/engine/modules" }).output
    :gmatch "%((%S+)"
do
  OPTIONS[#OPTIONS + 1] = option
end

-- Returns the executable.
local function build(c, cxx, modules)
  local folder = support.folder()
  local words = { "cmake", "-S", support.root, "-B", folder, "-DCMAKE_BUILD_TYPE=Release" }
  for _, option in ipairs(OPTIONS) do
    words[#words + 1] = ("-D%s=%s"):format(option, modules)
  end
  local env = { CC = c, CXX = cxx, CFLAGS = "-Werror", CXXFLAGS = "-Werror" }
  local configured = support.run(words, { env = env })
  assert.are.same({ 0, "" }, { configured.status, configured.errors })
  local built = support.run({ "cmake", "--build", folder }, { timeout = 500 })
  assert.are.same({ 0, "" }, { built.status, built.errors })
  return folder .. "/bin/clengine"
end

describe("a build by Clang with every module off", function()
  local executable
  setup(function()
    executable = build("clang", "clang++", "OFF")
  end)

  it("runs the workloads that need none", function()
    local items = support.write(support.folder() .. "/items.txt", "3 10\n5 4\n4 6\n3 5\n")
    for expected, words in pairs {
      ["Wrote raycast.png"] = { "raycast", "--size", "16x16" },
      ["1: accepted"] = { "cyk" },
      ["value 9"] = { "knapsack", items },
      ["Block 1: nonce"] = { "miner", "--work", 1 << 40 },
    } do
      local result = support.run { executable, table.unpack(words) }
      assert.are.equal(0, result.status, result.errors)
      support.assert_contains(result.output, expected)
    end
  end)

  it("names the package that the others need", function()
    local scan = support.folder() .. "/scan.nii"
    require("support.nifti").write(scan, { dims = { 1, 1, 2 }, type = "uchar", values = { 1, 2 } })
    support.assert_refused(support.run { executable, "raycast", scan }, 1, "zlib1g-dev")
    support.assert_refused(support.run { executable, "raycast", "--view" }, 1, "libsdl2-dev")
    support.assert_refused(support.run { executable, "pingpong" }, 1, "libopenmpi-dev")
  end)
end)

for _, compiler in ipairs { { "gcc", "g++" }, { "clang", "clang++" } } do
  it(("%s builds every module without a warning"):format(compiler[1]), function()
    if not support.full then return pending "only with --full" end
    assert.are.equal(0, support.run({ build(compiler[1], compiler[2], "ON"), "raycast", "--info" }).status)
  end)
end
