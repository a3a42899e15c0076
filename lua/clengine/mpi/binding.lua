--- The native module, which a build may lack.
local errors = require "clengine.errors"

if not package.searchpath("clengine.mpi.native", package.cpath) then
  errors.raise "this clengine was built without MPI; install libopenmpi-dev and openmpi-bin, and build again"
end

---@type any
local native = require "clengine.mpi.native"
return native
