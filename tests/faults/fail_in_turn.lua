-- Usage: fail_in_turn.lua LIBRARY NAME STRIDE. Runs a representative script once for each allocation or driver call
-- that the library can fail. Each run must raise or be right, and must leave nothing open.
local cl = require "clengine"

local fail_after = assert(package.loadlib(arg[1], "luaopen_" .. arg[2]))()
local Pair = cl.struct("Pair", { { "key", "int" }, { "weight", "float3" } })
local SOURCE = [[
  kernel void scale(global float4 *x, float by, local int *scratch) { x[get_global_id(0)] *= by; }
  kernel void peek(read_only image2d_t image, sampler_t sampler, global float4 *x) {
    x[0] = read_imagef(image, sampler, (int2)(0, 0));
  }]]

local function build()
  return cl.context():program(SOURCE, { structs = { Pair }, defines = { UNUSED = 1 } })
end

local program = build()

local function work()
  local ctx, scale = program.context, program:kernel "scale"
  local queue, x = ctx:queue(), ctx:buffer("float4", { 1, 2, 3, 4, 5, 6, 7, 8 })
  local written = x:write({ { 2, 2, 2, 2 } }, { wait = false, queue = queue })
  scale:enqueue({ global = 2, after = { written } }, x, 3, cl.local_memory("int", 4)):seconds()
  local copy = ctx:buffer("float", 8)
  copy:fill(9)
  copy:copy(x)
  do
    local mapped <close> = copy:map "write"
    assert(mapped[1] == 6 and mapped:slice(8)[1] == 24, "wrong result")
  end
  local image = ctx:image { size = { 1, 1 }, data = { 7, 7, 7, 7 } }
  program:kernel("peek"):enqueue(1, image, ctx:sampler(), x:slice(1, 1))
  assert(x:read():totable()[1][4] == 7 and image:read()[1][1] == 7, "wrong result")
  local pairs_read = ctx:buffer(Pair, { { key = 5, weight = { 1, 2, 3 } } }):read()
  assert(tostring(pairs_read):find "key = 5" and tostring(scale):find "scratch", "wrong result")
  ctx:marker { queue = queue }
  ctx:finish()
end

-- The last command of a queue stays referenced, so counts are taken after one.
local function settle()
  collectgarbage()
  collectgarbage()
  program.context:marker():close()
  program.context:finish()
  return cl.open_objects(), select(2, fail_after(0)) or 0
end

-- Returns how many runs raised.
local function fail_in_turn(script, stride)
  script()
  local objects, references = settle()
  local raised = 0
  for position = 1, math.huge, stride do
    fail_after(position)
    local succeeded, message = pcall(script)
    local left = fail_after(0)
    message = succeeded and "no error" or message -- and not a result that holds objects
    assert(succeeded or message:find "memory" or message:find "CL_OUT_OF_RESOURCES", message)
    local objects_now, references_now = settle()
    assert(
      objects_now == objects and references_now == references,
      ("failure %d (%s) left %d objects and %d references"):format(
        position,
        message,
        objects_now - objects,
        references_now - references
      )
    )
    if left > 0 then return assert(succeeded, message) and raised end
    raised = raised + (succeeded and 0 or 1)
  end
end

print(fail_in_turn(work, 1), fail_in_turn(build, tonumber(arg[3])))
