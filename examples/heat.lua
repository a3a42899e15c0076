-- Heat spreading from a point in a square plate, beside the exact answer.
-- Run it with: clengine examples/heat.lua [STEPS]
local chart = require "clengine.chart"
local cl = require "clengine"
local npy = require "clengine.npy"

local source = [=[
  // One explicit step, which is stable for a rate up to 0.25. The edge is not launched, and stays cold.
  kernel void diffuse(float rate, global const float *now, global float *next) {
    size_t i = get_global_id(1) * SIDE + get_global_id(0);
    next[i] = now[i] + rate * (now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE] - 4 * now[i]);
  }]=]

local side, rate, steps = 258, 0.2, tonumber(arg[1]) or 1000
local middle = side // 2

local ctx <close> = cl.context()
local diffuse = ctx:program(source, { defines = { SIDE = side } }):kernel "diffuse"
local now, next = ctx:buffer("float", side * side), ctx:buffer("float", side * side)
now:write({ 1 }, { first = middle * side + middle + 1 })

local interior = { global = { side - 2, side - 2 }, offset = { 1, 1 } }
for _ = 1, steps do
  diffuse:enqueue(interior, rate, now, next) -- launches queue up; only the read below waits
  now, next = next, now
end
local plate = now:read()

-- Far from the edge, the exact answer is a Gaussian.
local rows, variance = {}, 2 * rate * steps
for x = -middle + 1, middle - 2 do
  local exact = math.exp(-x * x / (2 * variance)) / (2 * math.pi * variance)
  rows[#rows + 1] = { x = x, computed = plate[middle * side + middle + x + 1], exact = exact }
end
print(("At the centre: computed %.4e, exact %.4e"):format(rows[middle].computed, rows[middle].exact))

npy.save("heat.npy", plate, { side, side })
chart.line("heat.png", rows, { x = "x", y = { "computed", "exact" }, y_label = "temperature" })
print "Wrote heat.npy and heat.png"
