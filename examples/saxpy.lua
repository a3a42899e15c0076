-- y = a * x + y on the device. Run it with: clengine examples/saxpy.lua
local cl = require "clengine"

local ctx <close> = cl.context()
local saxpy = ctx
  :program([=[
  kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }]=])
  :kernel "saxpy"

local x = ctx:buffer("float", { 1, 2, 3, 4 })
local y = ctx:buffer("float", { 10, 20, 30, 40 })
saxpy:enqueue(#x, 2, x, y) -- the range, then the kernel's arguments
print(y:read()) --> float[4] {12, 24, 36, 48}
