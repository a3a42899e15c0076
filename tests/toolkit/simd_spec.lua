local cl = require "clengine"
local support = require "support"

-- Each store lands at an odd element, with a neighbour on either side that it must leave alone.
local STORES = [[
  #include "simd.h"
  #define THROUGH_EACH_SPACE(T) \
    kernel void through_##T(global const T *input, global T *output, global T *sixteen) { \
      local T shared[WIDTH + 1]; \
      T own[WIDTH + 1]; \
      int evaluations = 0; \
      simd_store(simd_load(input + 1), own + 1); \
      simd_store(simd_load(own + 1), shared + 1); \
      simd_store(simd_load(shared + 1), output + ++evaluations); \
      simd_store16(vload16(0, input + 1), sixteen + evaluations); \
    }
  THROUGH_EACH_SPACE(uchar) THROUGH_EACH_SPACE(short) THROUGH_EACH_SPACE(float) THROUGH_EACH_SPACE(long)]]

local function counting(last)
  local values = {}
  for position = 1, 18 do
    values[position] = position <= last + 1 and position - 1 or 0
  end
  return values
end

describe("simd.h", function()
  for _, width in ipairs(support.full and support.widths or { 8, 16 }) do
    it(("stores %d lanes, and no more, in every address space"):format(width), function()
      local ctx <close> = cl.context()
      local program = ctx:program(STORES, { defines = { WIDTH = width } })
      for _, type in ipairs(support.full and { "uchar", "short", "float", "long" } or { "uchar", "float" }) do
        local output, sixteen = ctx:buffer(type, 18), ctx:buffer(type, 18)
        program:kernel("through_" .. type):enqueue(1, ctx:buffer(type, counting(17)), output, sixteen)
        assert.are.same(
          { counting(width), counting(16) },
          { output:read():totable(), sixteen:read():totable() }
        )
      end
    end)
  end
end)
