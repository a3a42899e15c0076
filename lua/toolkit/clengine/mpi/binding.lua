--- The native module, which a build may lack.
local errors = require "clengine.errors"

local path = package.searchpath("clengine.mpi.native", package.cpath)
if not path then errors.not_built("MPI module", "libopenmpi-dev openmpi-bin") end
local opener, cause = package.loadlib(path --[[@as string]], "luaopen_clengine_mpi_native")
if not opener then
  errors.raise("the MPI library that clengine was built with must be on LD_LIBRARY_PATH: %s", cause)
end

---@type any
local native = require "clengine.mpi.native"
return native
