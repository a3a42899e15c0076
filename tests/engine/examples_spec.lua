local support = require "support"

describe("examples/saxpy.lua", function()
  it("prints a * x + y", function()
    local result = support.clengine { support.root .. "/examples/saxpy.lua" }
    assert.are.same({ status = 0, output = "float[4] {12, 24, 36, 48}\n", errors = "" }, result)
  end)
end)
