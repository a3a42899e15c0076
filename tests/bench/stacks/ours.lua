--- Times volume.load on a file.
local cl = require "clengine"
local volumes = require "clengine.volume"

local started = cl.clock()
local voxels = #volumes.load(arg[1]).voxels
print(('{"ms": %g, "voxels": %d}'):format(1000 * (cl.clock() - started), voxels))
