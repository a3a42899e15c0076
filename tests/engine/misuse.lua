-- Usage: misuse.lua SEED CALLS. Calls the API at random, with arguments that are often wrong, while
-- finalizers close objects in the middle of calls. Prints how many calls succeeded.
local cl = require "clengine"

math.randomseed(tonumber(arg[1]))
collectgarbage("incremental", 100, 400, 8)

-- Each of these kernels is harmless with any arguments that the engine accepts.
local SOURCE =
  "kernel void idle(global int *a, local float *b, float2 c, read_only image2d_t d, sampler_t e) {}"
local Triple = cl.struct("Triple", { { "a", "char", 3 }, { "b", "char" }, { "c", "char" } })
local TYPES = { "int", "int", "int", "float", "float4", "uchar", "half3", Triple }
local NUMBERS =
  { 0, 1, 1, 1, 2, 2, 4, 33, 64, -1, 0.5, 0 / 0, math.huge, 1 << 53, math.maxinteger, math.mininteger }
local JUNK = {
  true,
  "",
  "abcd",
  "read",
  "write",
  "a\0b",
  {},
  { {} },
  { 1, 2 },
  { a = { 1, 2, 3 } },
  print,
  io.stdout,
  Triple,
  Triple {},
  cl.value("int", 1),
}
local KINDS = { "array", "buffer", "context", "event", "image", "kernel", "queue", "sampler" }

local pool = {}
for _, kind in ipairs(KINDS) do
  pool[kind] = {}
end

local function pick(list)
  return list[math.random(math.max(#list, 1))]
end

local function keep(...)
  for _, object in ipairs { ... } do
    local list = pool[cl.kind(object)]
    if list then list[math.random(math.min(#list + 1, 4))] = object end
  end
end

local makers = {}

-- A value of the given sort, or now and then of any other.
local function make(sort)
  if math.random(12) == 1 then sort = pick { "junk", "number", "none", pick(KINDS) } end
  if pool[sort] then return pick(pool[sort]) end
  if type(sort) == "string" then return makers[sort]() end
  local options = {}
  for _, entry in ipairs(sort) do
    local name, required, value_sort = entry:match "^([%w_]+)(!?)=(.*)"
    if required == "!" or math.random(4) == 1 then options[name] = make(value_sort) end
  end
  return options
end

for sort, choices in pairs {
  junk = JUNK,
  number = NUMBERS,
  type = TYPES,
  flag = { true, false },
  access = { "read", "write", "discard" },
  parameter = { 1, 2, 3, 4, 5, "a", "d" },
  none = {},
} do
  makers[sort] = function()
    return pick(choices)
  end
end
function makers.pair()
  return { make "number", make "number" }
end
function makers.data()
  return make(pick { "array", "array", "pair", "junk" })
end
function makers.memory()
  return make(pick { "array", "buffer" })
end
function makers.local_memory()
  return cl.local_memory("float", math.random(0, 64))
end

local function command(...)
  return { "queue=queue", "after=event", "wait=flag", ... }
end

-- The object's kind, the method, and the sorts of its arguments.
local CALLS = {
  { "context", "buffer", "type", "number" },
  { "context", "buffer", "type", "data" },
  { "context", "image", { "size!=pair", "channels=number", "data=data" } },
  { "context", "sampler", { "normalized=flag" } },
  { "context", "queue" },
  { "context", "marker", { "queue=queue", "after=event" } },
  { "context", "finish", "number" },
  { "queue", "marker", { "after=event" } },
  { "queue", "finish" },
  { "event", "wait", "number" },
  { "event", "times" },
  { "array", "slice", "number", "number" },
  { "array", "view", "type" },
  { "array", "fill", "number" },
  { "array", "copy", "data", { "first=number" } },
  { "array", "totable" },
  { "buffer", "read", command("first=number", "count=number", "into=array") },
  { "buffer", "write", "data", command "first=number" },
  { "buffer", "fill", "number", command("first=number", "count=number") },
  { "buffer", "fill", "junk", command() },
  { "buffer", "copy", "buffer", command("first=number", "from=number", "count=number") },
  { "buffer", "map", "access", command("first=number", "count=number") },
  { "buffer", "unmap" },
  { "buffer", "slice", "number", "number" },
  { "buffer", "view", "type" },
  { "image", "read", command("offset=pair", "size=pair", "into=memory") },
  { "image", "write", "memory", command("offset=pair", "size=pair") },
  { "image", "fill", "number", command("offset=pair", "size=pair") },
  { "image", "copy", "image", command("offset=pair", "from=pair", "size=pair") },
  { "kernel", "set", "parameter", "memory" },
  { "kernel", "enqueue", command "global!=one", "buffer", "local_memory", "pair", "image", "sampler" },
  { "kernel", "enqueue", command "global!=one" },
  { "cl", "array", "type", "number" },
  { "cl", "array", "type", "data" },
  {
    "cl",
    "copy_rect",
    command("size!=pair", "source!=memory", "target!=memory", "source_shape=pair", "target_offset=pair"),
  },
}
function makers.one()
  return 1
end

local function call_at_random()
  local call = pick(CALLS)
  local kind, name = call[1], call[2]
  local arguments, count = {}, 0
  for i = kind == "cl" and 3 or 2, #call do
    count = count + 1
    arguments[count] = make(i == 2 and kind or call[i])
  end
  keep((cl.methods[kind] or cl)[name](table.unpack(arguments, 1, count)))
  return tostring(arguments[1])
end

local function close_one()
  local object = pick(pool[pick { "array", "buffer", "buffer", "event", pick(KINDS) }])
  if object and (cl.kind(object) ~= "context" or math.random(4) == 1) then object:close() end
end

local function replenish()
  local ctx = cl.context()
  keep(ctx, ctx:program(SOURCE):kernel "idle")
  for _ = 1, 8 do
    keep(ctx, ctx:buffer("int", 64), ctx:image { size = { 2, 2 } }, ctx:sampler(), ctx:queue(), ctx:marker())
  end
end

local succeeded = 0
for step = 0, tonumber(arg[2]) - 1 do
  if step % 500 == 0 then pcall(replenish) end
  if step % 25 == 0 then setmetatable({}, { __gc = close_one }) end
  succeeded = succeeded + (pcall(call_at_random) and 1 or 0)
end
print(succeeded)
