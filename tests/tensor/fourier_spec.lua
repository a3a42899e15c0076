local assert_close = require("clengine.testing").assert_close
local backend = require "clengine.tensor.backend"
local cl = require "clengine"
local fourier = require "clengine.tensor.fourier"
local support = require "support"

-- Each axis of each case takes a second or so to build. The inputs are real, unless they are said to be complex.
local QUICK = {
  { { 3, 2, 32 }, { 1, 3 } },
  { { 3, 2, 32 }, { 3 }, inverse = true },
  { { 3, 2, 16 }, { 1, 3 }, width = 1 },
  { { 3, 2, 16 }, { 3 }, inverse = true, complex = true },
  { { 17 }, { 1 } },
  { { 1, 5, 1 }, { 1, 3 }, complex = true },
  { {}, {} },
}
local SLOW = {
  { { 17 }, { 1 }, inverse = true, complex = true },
  { { 3, 4, 5, 34 }, { 1, 2, 3, 4 }, inverse = true, real = "double" },
  { { 2, 1, 2, 1, 2, 1, 2, 1, 3, 32 }, { 1, 9, 10 } },
  { { 2, 19, 5 }, { 2 }, complex = true, real = "double" },
  { { 360, 1009 }, { 1, 2 } },
  { { 1 << 18 }, { 1 } },
  { { 1 << 17, 3 }, { 1 }, inverse = true, complex = true },
  { { 3, 65537 }, { 2 }, complex = true },
  { { 65537, 2 }, { 1 }, inverse = true, real = "double" },
}

local NUMPY = [[
import numpy as np
shape, axes, parts, inverse = (%s), [%s], %d, %d
numbers = np.random.default_rng(1).integers(-9, 10, (int(np.prod(shape)) + 3) * parts).astype(float)
x = (numbers if parts == 1 else numbers.view(complex))[3:].reshape(shape)
y = (np.fft.ifftn if inverse else np.fft.fftn)(x, axes=[axis - 1 for axis in axes])
numbers.tofile("input")
np.ravel(y).astype(complex).tofile("expected")
]]

describe("a Fourier transform", function()
  if not backend.find "vkfft" then return pending "this build has no VkFFT" end

  for _, case in ipairs(table.move(SLOW, 1, support.full and #SLOW or 0, #QUICK + 1, QUICK)) do
    local shape, axes, real = table.concat(case[1], ", "), table.concat(case[2], ", "), case.real or "float"
    it(("of (%s) along (%s) is NumPy's"):format(shape, axes), function()
      local ctx <close> = cl.context()
      if real == "double" and not ctx.device.double then return pending "no double precision" end
      local folder, parts = support.folder(), case.complex and 2 or 1
      local code = NUMPY:format(shape .. (#shape > 0 and "," or ""), axes, parts, case.inverse and 1 or 0)
      local result = support.run({ "/usr/bin/python3", "-c", code }, { folder = folder })
      assert.are.equal(0, result.status, result.errors)
      local numbers = cl.array("double", support.read(folder .. "/input")):totable()
      local expected = cl.array("double", support.read(folder .. "/expected")):totable()

      local buffer, output = ctx:buffer(real, numbers), ctx:buffer(real .. "2", #expected // 2)
      output:fill(0 / 0)
      local input = { buffer = case.complex and buffer:view(output.type) or buffer, offset = 3 }
      fourier.transform(output, input, case[1], case[2], case.inverse, case.width)
      local largest = 0
      for _, value in ipairs(expected) do
        largest = math.max(largest, math.abs(value))
      end
      assert_close(
        output:view(real),
        expected,
        { absolute = largest * (real == "float" and 2e-6 or 1e-13), relative = 0 }
      )
      assert_close(buffer, numbers, 0)
    end)
  end

  it("refuses a buffer that does not fit its plan", function()
    local ctx <close> = cl.context()
    local vkfft, buffer = require "clengine.vkfft", ctx:buffer("float2", 96)
    local function refused(message, call, ...)
      support.assert_contains(select(2, pcall(call, ...)), message)
    end
    refused("float2 or double2", vkfft.plan, buffer:view "float", 16, 1)
    refused("a length from 2", vkfft.plan, buffer, 0, 1)
    refused("a length from 2", vkfft.plan, buffer, 7, 1)
    refused("a stride", vkfft.plan, buffer, 16, 4)
    local plan = vkfft.plan(buffer, 16, 1)
    refused("the plan's", plan.transform, plan, ctx:buffer("float2", 48))
    refused("the plan's", plan.transform, plan, buffer:view "double2")
    refused("the plan's", plan.transform, plan, cl.context():buffer("float2", 96))
    plan:close()
    refused("closed", plan.transform, plan, buffer)
  end)
end)

describe("a cache of plans", function()
  local closed
  local function use(cache, context, key)
    return cache(context, key, function()
      return {
        context = context,
        close = function()
          closed[#closed + 1] = key
        end,
      }
    end)
  end
  before_each(function()
    closed = {}
  end)

  it("closes the one that was used least recently", function()
    local ctx <close> = cl.context()
    local cache = backend.cache(2)
    for key in ("abacab"):gmatch "." do
      use(cache, ctx, key)
    end
    assert.are.same({ "b", "c" }, closed)
  end)

  it("lets go of a context that is closed or dropped", function()
    local cache, other = backend.cache(2), cl.context()
    use(cache, other, "a")
    other:close()
    local weak = setmetatable({ use(cache, cl.context(), "b") }, { __mode = "v" })
    collectgarbage()
    collectgarbage()
    assert.are.same({ { "a" }, {} }, { closed, weak })
  end)
end)
