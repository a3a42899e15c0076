-- The interference of two wave sources, as a figure with a colour bar.
-- Run it with: clengine examples/field.lua [FILE.png|FILE.svg|FILE.pdf]
local cl = require "clengine"
local figure = require "clengine.figure"

local source = [=[
  float wave(float2 place, float2 origin) {
    float r = distance(place, origin);
    return cos(r * 0.25f) * rsqrt(1 + r * 0.05f);
  }

  kernel void interfere(global float *height) {
    float2 place = (float2)(get_global_id(0), get_global_id(1));
    height[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
        wave(place, (float2)(270, 200)) + wave(place, (float2)(370, 200));
  }]=]

local size, path = { 640, 400 }, arg[1] or "field.png"

local ctx <close> = cl.context()
local height = ctx:buffer("float", size[1] * size[2])
ctx:program(source):kernel("interfere"):enqueue({ global = size }, height)

local page <close> = figure.field(height, {
  size = size,
  map = "cool-warm",
  title = "Two sources in phase",
  label = "height (mm)",
  mm_per_pixel = 0.5,
  background = { 1, 1, 1 },
})
page:save(path)
print("Wrote " .. path)
