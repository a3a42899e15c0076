-- Runs before a script under Oclgrind, and lists each kernel that it launches in the file $LAUNCHED. Oclgrind counts as
-- a GPU, so at a vector width this calls it a CPU, which has kernels of its own.
local cl = require "clengine"

local open = cl.context
local list = assert(io.open(os.getenv "LAUNCHED", "a"))

function cl.context(...)
  local context = open(...)
  if cl.vector_width(context.device) > 1 then context.device.type = "cpu" end
  return context
end

for _, method in ipairs { "enqueue", "launch" } do
  local original = cl.methods.kernel[method]
  cl.methods.kernel[method] = function(kernel, ...)
    list:write(kernel.name, "\n"):flush()
    return original(kernel, ...)
  end
end
