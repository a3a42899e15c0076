-- A cloud of stars collapsing under gravity, with its energy as a check.
-- Run it with: clengine examples/nbody.lua [STARS]
local cl = require "clengine"

local source = [=[
  kernel void kick(float dt, global Star *stars) {
    size_t i = get_global_id(0);
    float3 here = stars[i].position, pull = 0;
    float potential = 0;
    for (size_t j = 0; j < get_global_size(0); j++) {
      float3 to = stars[j].position - here;
      float nearness = j == i ? 0 : rsqrt(dot(to, to) + SOFTENING * SOFTENING);
      pull += stars[j].mass * nearness * nearness * nearness * to;
      potential -= stars[j].mass * nearness;
    }
    float3 velocity = stars[i].velocity += dt * pull;
    stars[i].energy = stars[i].mass * (dot(velocity, velocity) + potential) / 2;
  }

  kernel void drift(float dt, global Star *stars) {
    stars[get_global_id(0)].position += dt * stars[get_global_id(0)].velocity;
  }]=]

local fields =
  { { "position", "float3" }, { "velocity", "float3" }, { "mass", "float" }, { "energy", "float" } }
local Star = cl.struct("Star", fields)
local count, dt, cloud = tonumber(arg[1]) or 1024, 0.005, {}
math.randomseed(1)
for i = 1, count do
  cloud[i] = { position = { math.random(), math.random(), math.random() }, mass = 1 / count }
end

local ctx <close> = cl.context()
local program = ctx:program(source, { structs = { Star }, defines = { SOFTENING = "0.1f" } })
local kick, drift, stars = program:kernel "kick", program:kernel "drift", ctx:buffer(Star, cloud)

for step = 0, 200 do
  if step % 40 == 0 then
    kick:enqueue(count, 0, stars) -- a kick of no length only updates the energies
    local energy = 0
    for _, star in ipairs(stars:read()) do
      energy = energy + star.energy
    end
    print(("time %.1f  energy %.5f"):format(step * dt, energy))
  end
  drift:enqueue(count, dt / 2, stars) -- leapfrog
  kick:enqueue(count, dt, stars)
  drift:enqueue(count, dt / 2, stars)
end
