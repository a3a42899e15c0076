-- One step of rod.c, which loads this file again before each.
local cl = require "clengine"

local SOURCE = [=[
  kernel void diffuse(global const float *before, global float *after) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    after[i] = 0.25f * before[max(i - 1, 0)] + 0.5f * before[i] + 0.25f * before[min(i + 1, last)];
  }]=]

-- What is slow to make outlives a reload here, and is made again only if the source changes.
local kept = package.loaded["rod.kept"] or { context = cl.context() }
package.loaded["rod.kept"] = kept
if kept.source ~= SOURCE then
  kept.diffuse, kept.source = kept.context:program(SOURCE):kernel "diffuse", SOURCE
end
local ctx, diffuse = kept.context, kept.diffuse

---@param temperature clengine.Array the host's own memory
return function(temperature)
  local before <close> = ctx:buffer(temperature)
  local after <close> = ctx:buffer("float", #temperature)
  diffuse:enqueue(#temperature, before, after)
  after:read { into = temperature }
end
