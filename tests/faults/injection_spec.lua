local support = require "support"

local function fail_in_turn(library, name, env)
  local stride = support.full and 1 or 7
  local result = support.clengine(
    { support.root .. "/tests/faults/fail_in_turn.lua", library, name, stride },
    { env = env }
  )
  assert.are.same({ 0, "" }, { result.status, result.errors })
  local in_work, in_build = result.output:match "^(%d+)\t(%d+)\n$"
  assert.is_true(tonumber(in_work) > 50 and tonumber(in_build) > 50 // stride, result.output)
end

describe("a script gets an error, and nothing leaks or crashes, when", function()
  it("each Lua allocation fails in turn", function()
    fail_in_turn(support.compile "allocator", "allocator")
  end)

  it("each OpenCL call fails in turn", function()
    local env = support.acting_driver ""
    fail_in_turn(env.LD_PRELOAD, "driver_shim", env)
  end)
end)
