--- Prints the seconds that a volume takes to load.
local cl = require "clengine"
local volumes = require "clengine.volume"

local started = cl.clock()
volumes.load(arg[1])
print(cl.clock() - started)
