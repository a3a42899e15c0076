-- Launches whose size has no good divisor.
local cl = require "clengine"
local support = require "support"

local ctx = cl.context()
if ctx.device.type ~= "cpu" then return pending "only a CPU device splits launches" end

local PRIME = 65537

local function assert_all(buffer, expected)
  local values = buffer:read()
  for i = 1, #values do
    if values[i] ~= expected(i - 1) then assert.are.equal(expected(i - 1), values[i], "at " .. i - 1) end
  end
end

-- Whether --profile finds that a kernel with this body ran whole, in small groups.
local function is_left_whole(opening, body, size)
  local source = ("%s\nkernel void work(global int *x) { %s; }"):format(opening, body)
  local code = ([[local ctx <close> = require("clengine").context()
    ctx:program(%q):kernel("work"):launch(%d, ctx:buffer("int", %d))]]):format(source, size or PRIME, PRIME)
  local result = support.clengine { "--profile", "-e", code }
  assert.are.equal(0, result.status, result.errors)
  return result.errors:find "Kernel 'work' ran in small.* 65537%.\nPad that to 65792," ~= nil
end

describe("a launch of a prime size", function()
  local visit = ctx
    :program([[
    kernel void visit(global int *counts, int width, int height) {
      counts[(get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0)] += get_work_dim();
    }]])
    :kernel "visit"

  for _, range in ipairs {
    { global = { PRIME }, offset = { 0 } },
    { global = { 2 * PRIME }, offset = { 77 } },
    { global = { 1031, 67 }, offset = { 3, 2 } },
    { global = { 1, PRIME }, offset = { 1, 5 } },
    { global = { 2, 4099, 7 }, offset = { 0, 1, 2 } },
  } do
    it("runs each work-item once: " .. table.concat(range.global, "x"), function()
      local low, high = { 0, 0, 0 }, { 1, 1, 1 }
      for axis, size in ipairs(range.global) do
        low[axis], high[axis] = range.offset[axis], range.offset[axis] + size
      end
      local width, height = high[1] + 1, high[2] + 1
      local counts <close> = ctx:buffer("int", width * height * (high[3] + 1))
      visit:launch(range, counts, width, height)
      assert_all(counts, function(i)
        for axis, at in ipairs { i % width, i // width % height, i // width // height } do
          if at < low[axis] or at >= high[axis] then return 0 end
        end
        return #range.global
      end)
    end)
  end

  it("has one event, which spans both parts", function()
    local out = ctx:buffer("uint", PRIME)
    local spin = ctx
      :program([[
      kernel void spin(global volatile uint *out, uint slow) {
        for (int n = get_global_id(0) == slow ? 30000000 : 1; n--;) out[get_global_id(0)]++;
      }]])
      :kernel "spin"
    spin:enqueue(PRIME, out, PRIME):wait()
    for _, slow in ipairs { 0, PRIME - 1 } do
      out:fill(0)
      local event = spin:enqueue(PRIME, out, slow)
      assert.are.equal(30000000, out:read({ queue = ctx:queue(), after = event })[slow + 1])
      assert.is_true(event:seconds() > 0.002)
    end
  end)

  for name, case in pairs {
    ["its size"] = { "", "get_global_size(0)", PRIME },
    ["its offset"] = { "", "get_global_offset(0) + 1", 1 },
    ["its groups"] = { "", "get_num_groups(0) * get_local_size(0)", PRIME },
    ["its size, by pasting"] = { "#define ASK(a, b, c) a##b##c(0)", "ASK(g, et_global_s, ize)", PRIME },
    ["its size, by a digraph"] = { "#define ASK(a, b) a%:%:b(0)", "ASK(get_global_, size)", PRIME },
    ["its size, across lines"] = { "", "get_glo\\\nbal_size(0)", PRIME },
    ["its size, in a flag"] = { "", "SIZE(0)", PRIME, "-DSIZE=get_global_size" },
    ["its size, in a file that the driver includes"] = { '#/**/include "%s"', "SIZE", PRIME },
  } do
    it("is seen whole by a kernel that asks for " .. name, function()
      local header = support.write(support.folder() .. "/size.h", "#define SIZE get_global_size(0)\n")
      local source = ("%s\nkernel void ask(global int *out) { out[get_global_id(0)] = %s; }"):format(
        case[1]:gsub("%%s", header),
        case[2]
      )
      local out <close> = ctx:buffer("int", PRIME)
      ctx:program(source, { options = case[4] }):kernel("ask"):launch(PRIME, out)
      assert_all(out, function()
        return case[3]
      end)
    end)
  end

  it("is split where the kernel cannot tell, and otherwise --profile says how to pad it", function()
    assert.is_false(is_left_whole("", "x[get_global_id(0)]++"))
    assert.is_false(is_left_whole('#include "clengine/simd.h"', "int g = get_global_id(0); x[g]++"))
    assert.is_true(is_left_whole("", "x[get_global_id(0)] = get_global_size(0)"))
    assert.is_true(is_left_whole("", "atomic_inc(x)"))
    assert.is_false(is_left_whole("", "atomic_inc(x)", PRIME - 1))
  end)
end)
