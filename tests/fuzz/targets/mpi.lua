-- A lone rank sends itself bytes, and receives them as a value.
local cl = require "clengine"

local module = package.searchpath("clengine.mpi.native", package.cpath)
if not (module and package.loadlib(module, "luaopen_clengine_mpi_native")) then
  return { missing = "needs a build with MPI, and its library" }
end
local world = require("clengine.mpi").world

local function encode(value)
  world:isend(value, 0)
  local bytes <close> = cl.array("uchar", world:probe() + 0)
  world:receive_array(bytes)
  return bytes:tostring()
end

return {
  seeds = {
    encode { 1, -2.5, "text", false, { key = { [true] = 3 } } },
    encode { cl.array("float4", 2), [0.5] = cl.array("uchar", 3) },
    encode(cl.array("int", { 1, 2 })),
    encode "text",
  },
  words = { "\6\1\0\0\0", "\6\0\x40\0\0", "\7", "\5", "\4", "double16", "half", "int3" },
  parse = function(input)
    world:isend_array(cl.array("uchar", input), 0)
    world:receive()
  end,
}
