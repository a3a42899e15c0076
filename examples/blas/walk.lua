-- A random walk on a ring, by CLBlast's matrix-vector product. It needs blas.so, built from blas.c.
local cl = require "clengine" -- first, since the module takes its functions from the engine

local blas = require "blas"

local PLACES, STEPS = 16, 4
local ctx <close> = cl.context()
local ring = ctx:program [=[
  kernel void ring(global float *chances) {
    int from = get_global_id(0), to = get_global_id(1), n = get_global_size(0);
    chances[to * n + from] = (from + 1) % n == to || (to + 1) % n == from ? 0.5f : 0.0f;
  }]=]
local chances = ctx:buffer("float", PLACES * PLACES)
ring:kernel("ring"):launch({ PLACES, PLACES }, chances)

local now, later = ctx:buffer("float", PLACES), ctx:buffer("float", PLACES)
now:write { 1 }
for _ = 1, STEPS do
  blas.gemv(chances, now, later)
  now, later = later, now
end
print(table.concat(now:read():totable(), " "))
