-- The Mandelbrot set as a picture. Run it with: clengine examples/mandelbrot.lua [WIDTH]
local cl = require "clengine"

local source = [=[
  kernel void mandelbrot(float2 centre, float pixel_size, int limit, global uchar4 *pixels) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int2 size = (int2)(get_global_size(0), get_global_size(1));
    float2 c = centre + (convert_float2(2 * at + 1 - size) * 0.5f) * pixel_size, z = 0;
    int steps = 0;
    for (; steps < limit && dot(z, z) < 256; steps++)
      z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

    // A fractional count of steps leaves no bands.
    float escape = steps + 4 - log2(log2(dot(z, z)));
    float3 colour = steps < limit ? 0.5f + 0.5f * cos(3 + 0.15f * escape + (float3)(0, 0.6f, 1)) : 0;
    pixels[at.y * size.x + at.x] = convert_uchar4_sat_rte(255 * (float4)(colour, 1));
  }]=]

local width = tonumber(arg[1]) or 1200
local height = width * 3 // 4

local ctx <close> = cl.context()
local mandelbrot = ctx:program(source):kernel "mandelbrot"
local pixels = ctx:buffer("uchar4", width * height)
mandelbrot:set { centre = { -0.65, 0 }, pixel_size = 3.2 / width, limit = 256, pixels = pixels }
local event = mandelbrot:enqueue { width, height }

cl.write_png("mandelbrot.png", pixels:read(), width, height)
print(("Wrote mandelbrot.png; the kernel took %.1f ms"):format(event:seconds() * 1e3))
