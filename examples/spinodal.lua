-- A mixture separates into two phases by the Cahn-Hilliard equation, and the ray caster draws one of them.
-- Run it with: clengine examples/spinodal.lua [STEPS]
local cl, raycast, tensor = require "clengine", require "clengine.raycast", require "clengine.tensor"

local function laplacian(a)
  return a:roll(1, 1) + a:roll(-1, 1) + a:roll(1, 2) + a:roll(-1, 2) + a:roll(1, 3) + a:roll(-1, 3) - 6 * a
end

local ctx <close> = cl.context()
local c = tensor.normal(ctx, { 96, 96, 96 }, { deviation = 0.1 })
for _ = 1, math.tointeger(arg[1]) or 4000 do
  c = c + 0.01 * laplacian(c ^ 3 - c - laplacian(c))
end
local look = { mode = "isosurface", iso = 0, lighting = "soft", size = { 768, 768 } }
raycast.save(raycast.render(ctx, c:volume(), look), "spinodal.png")
