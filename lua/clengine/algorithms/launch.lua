--- Builds the algorithms' programs once for each context, and splits their work to suit its device.
--- kernels/algorithms/spans.h describes the split.
local cl = require "clengine"

local launch = {}

launch.ONE_ITEM = { global = { 1 }, group = { 1 } }

local MAX_GROUP = 256
local SPANS_PER_UNIT, MAX_SPANS = 4, 512
local CPU_LEAST_SPAN, GPU_LEAST_SPAN, MAX_SPAN = 1 << 15, 1 << 11, 1 << 30

--- A program refers to its context, but an entry lasts only while something else does too. Kernels are not kept,
--- since they would keep their last buffers alive.
---@type table<clengine.Context, table<string, clengine.Program>>
local programs = setmetatable({}, { __mode = "k" })

---@param total integer
---@param size integer
---@return integer
function launch.pieces(total, size)
  return (total + size - 1) // size
end

---@param device clengine.Device
---@return integer
local function largest_group(device)
  local group = MAX_GROUP
  while group > math.min(device.max_group, device.max_group_sizes[1]) do
    group = group // 2
  end
  return group
end

--- How many items share a span.
---@param device clengine.Device
---@return integer
function launch.group(device)
  return cl.vector_width(device) > 1 and 1 or largest_group(device)
end

--- A program over one file of kernels/algorithms/. WIDTH and GROUP suit the device, unless WIDTH is given.
---@param context clengine.Context
---@param file string
---@param defines table<string, string|number|boolean>
---@param extra { before: string, after: string, structs: clengine.Struct[] }? source around the file
---@return clengine.Program
function launch.program(context, file, defines, extra)
  extra = extra or { before = "", after = "", structs = {} }
  defines.WIDTH, defines.GROUP =
    defines.WIDTH or cl.vector_width(context.device), launch.group(context.device)
  local source = ('%s\n#include "clengine/algorithms/%s"\n%s'):format(extra.before, file, extra.after)
  local parts = {}
  for name, value in pairs(defines) do
    parts[#parts + 1] = name .. " " .. tostring(value)
  end
  for _, struct in ipairs(extra.structs) do
    parts[#parts + 1] = struct:declaration()
  end
  table.sort(parts)
  local key = table.concat(parts, "\n") .. source
  local built = programs[context] or {}
  programs[context] = built
  built[key] = built[key]
    or context:program(
      source,
      { defines = defines, structs = extra.structs, name = "algorithms", options = "-w" }
    )
  return built[key]
end

---@class clengine.algorithms.Split
---@field spans integer how many
---@field length integer of each but the last
---@field span clengine.Value that length, as a kernel's argument
---@field count clengine.Value the buffer's length, likewise
---@field range table one work-group for each span

--- Cuts a buffer that is not empty into spans: a few for each compute unit, so that a slow one holds up little.
---@param buffer clengine.Buffer
---@param most integer? a limit on their number
---@return clengine.algorithms.Split
function launch.split(buffer, most)
  local device = buffer.context.device
  local group = launch.group(device)
  local least = group == 1 and CPU_LEAST_SPAN or GPU_LEAST_SPAN
  local wanted = math.min(device.compute_units * SPANS_PER_UNIT, MAX_SPANS, most or MAX_SPANS)
  local span = math.min(launch.pieces(#buffer, wanted * least) * least, MAX_SPAN)
  local spans = launch.pieces(#buffer, span)
  return {
    spans = spans,
    length = span,
    span = cl.value("ulong", span),
    count = cl.value("ulong", #buffer),
    range = { global = { spans * group }, group = { group } },
  }
end

--- Launches a kernel without waiting.
---@param program clengine.Program
---@param name string
---@param range table
---@param ... any its arguments
function launch.run(program, name, range, ...)
  local kernel <close> = program:kernel(name)
  kernel:enqueue(range, ...):close()
end

--- Launches a work-group for each span. The kernel's parameters start with a buffer, the count and the span.
---@param program clengine.Program
---@param name string
---@param split clengine.algorithms.Split
---@param buffer clengine.Buffer
---@param ... any its further arguments
function launch.spans(program, name, split, buffer, ...)
  launch.run(program, name, split.range, buffer, split.count, split.span, ...)
end

--- Launches at least `count` items, in groups of one size, since PoCL compiles a kernel again for each size.
---@param program clengine.Program
---@param name string
---@param count integer
---@param ... any its arguments
function launch.each(program, name, count, ...)
  local kernel <close> = program:kernel(name)
  local group = math.min(largest_group(program.context.device), kernel.max_group)
  kernel:enqueue({ global = { launch.pieces(count, group) * group }, group = { group } }, ...):close()
end

--- A small buffer's elements.
---@param buffer clengine.Buffer
---@return any[]
function launch.fetch(buffer)
  local array <close> = buffer:read()
  return array:totable()
end

return launch
