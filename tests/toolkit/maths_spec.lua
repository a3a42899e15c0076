local cl = require "clengine"
local maths = require "support.maths"
local support = require "support"

local SOURCE = [[
  #include "clengine/maths.h"
  kernel void apply(global const float *xs, global const float *ys, global float *results, int choice) {
    const size_t first = get_global_id(0) * WIDTH;
    const floatv x = simd_load(xs + first), y = simd_load(ys + first);
    const floatv all[] = {%s};
    simd_store(all[choice], results + first);
  }]]

local xs, ys = maths.arguments()

local function assert_accurate(width, prelude)
  local calls = {}
  for position, entry in ipairs(maths.FUNCTIONS) do
    calls[position] = ("simd_%s(%s)"):format(entry.name, entry.parameters)
  end
  local ctx <close> = cl.context()
  local source = prelude .. "\n" .. SOURCE:format(table.concat(calls, ", "))
  local kernel = ctx:program(source, { defines = { WIDTH = width } }):kernel "apply"
  local x, y, results = ctx:buffer(xs), ctx:buffer(ys), ctx:buffer("float", #xs)
  for position, entry in ipairs(maths.FUNCTIONS) do
    kernel:enqueue(#xs // width, x, y, results, position - 1)
    maths.assert_accurate(entry, xs, ys, results:read())
  end
end

describe("maths.h", function()
  for _, width in ipairs(support.widths) do
    it(("keeps OpenCL's bounds and special values in %d lanes"):format(width), function()
      assert_accurate(width, "")
    end)
  end

  it("adds no warning to a program's log", function()
    local ctx <close> = cl.context()
    local program = ctx:program '#include "clengine/maths.h"\nkernel void nothing(void) {}'
    assert.is_nil(program.log:find "maths%.h", program.log)
  end)

  it("keeps them in a program that forbids contraction", function()
    assert_accurate(8, "#pragma OPENCL FP_CONTRACT OFF")
  end)

  it("keeps them with the built-in functions, where there is no fused multiply-add", function()
    assert_accurate(1, "#undef __FMA__")
  end)
end)
