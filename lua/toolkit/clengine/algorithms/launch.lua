--- Builds the algorithms' programs once for each context, and splits their work to suit its device.
--- kernels/algorithms/spans.h describes the split.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local launch = {}

launch.ONE_ITEM = { global = { 1 }, group = { 1 } }

local GPU_GROUP = 256
local EVERYWHERE = { cpu = GPU_GROUP, gpu = GPU_GROUP }

-- A display's watchdog ends a launch after about two seconds. So on a GPU, one takes no more than this for each
-- compute unit, and an element counts as 8 bytes at least. Spans are short enough for a few to fit in that.
local LAUNCH_BYTES, LEAST_BYTES, SPANS_PER_LAUNCH = 1 << 23, 8, 4
local SPAN_MULTIPLE = 2048

--- A program refers to its context, but an entry lasts only while something else does too. Kernels are not kept,
--- since they would keep their last buffers alive.
---@type table<clengine.Context, table<string, clengine.Program>>
local programs = setmetatable({}, { __mode = "k" })

--- The lanes of a work-item. Those that share a span have one each.
---@param device clengine.Device
---@return integer
function launch.width(device)
  return shapes.is_cpu(device) and shapes.width(device) or 1
end

--- A program over one file of kernels/algorithms/. WIDTH and a GPU's GROUP suit the device, unless they are given.
---@param context clengine.Context
---@param file string
---@param defines table<string, string|number|boolean>
---@param extra { before: string, after: string, structs: clengine.Struct[] }? source around the file
---@return clengine.Program
function launch.program(context, file, defines, extra)
  extra = extra or { before = "", after = "", structs = {} }
  local device = context.device
  defines.WIDTH = defines.WIDTH or launch.width(device)
  defines.ON_CPU = shapes.is_cpu(device)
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
  local wanted = defines.ON_CPU and 1 or defines.GROUP or GPU_GROUP --[[@as integer]]
  built[key] = built[key]
    or shapes.build(device, wanted, function(group)
      defines.GROUP = group
      return context:program(
        source,
        { defines = defines, structs = extra.structs, name = "algorithms", options = "-w" }
      )
    end)
  return built[key]
end

--- How many elements of a size one launch may give each compute unit.
---@param device clengine.Device
---@param bytes integer
---@return integer? elements nil for no limit
local function unit_share(device, bytes)
  return not shapes.is_cpu(device) and math.max(LAUNCH_BYTES // math.max(bytes, LEAST_BYTES), 1) or nil
end

---@class clengine.algorithms.Split
---@field spans integer how many
---@field length integer of each but the last
---@field per_launch integer the most spans in one launch
---@field span clengine.Value that length, as a kernel's argument
---@field count clengine.Value the buffer's length, likewise

---@class clengine.algorithms.SplitOptions
---@field count integer? of the elements to cover, if not all
---@field bytes integer? that are moved for each, if not its own size
---@field most integer? a limit on the number of spans, which overrides that on their length
---@field longest integer? a limit on their length
---@field multiple integer? of which their length is one, if not 2,048

--- Cuts a buffer that is not empty into spans.
---@param buffer clengine.Buffer
---@param options clengine.algorithms.SplitOptions?
---@return clengine.algorithms.Split
function launch.split(buffer, options)
  options = options or {}
  local device, count = buffer.context.device, options.count or #buffer
  local share = unit_share(device, options.bytes or cl.sizeof(buffer.type))
  local _, length = shapes.spans(device, count, options.most)
  if share and not options.most then length = math.min(length, shapes.pieces(share, SPANS_PER_LAUNCH)) end
  length =
    math.min(length + -length % (options.multiple or SPAN_MULTIPLE), options.longest or math.maxinteger)
  local spans = shapes.pieces(count, length)
  return {
    spans = spans,
    length = length,
    per_launch = share and math.max(share * device.compute_units // length, 1) or spans,
    span = cl.value("ulong", length),
    count = cl.value("ulong", count),
  }
end

--- Launches work-groups, at most so many at a time. Each lot is flushed, or a driver could join them again.
---@param kernel clengine.Kernel
---@param group integer
---@param groups integer
---@param most integer
---@param ... any its arguments
local function launch_groups(kernel, group, groups, most, ...)
  for first = 0, groups - 1, most do
    if first > 0 then kernel.context:flush() end
    local items = math.min(most, groups - first) * group
    kernel:launch({ global = items, group = group, offset = first > 0 and first * group or nil }, ...)
  end
end

--- Launches a kernel without waiting.
---@param program clengine.Program
---@param name string
---@param range table
---@param ... any its arguments
function launch.run(program, name, range, ...)
  local kernel <close> = program:kernel(name)
  kernel:launch(range, ...)
end

--- The work-items that share a span.
---@param program clengine.Program
---@param name string
---@return integer
function launch.group_size(program, name)
  local kernel <close> = program:kernel(name)
  return shapes.group(kernel)
end

--- Launches one work-group.
---@param program clengine.Program
---@param name string
---@param ... any its arguments
function launch.group(program, name, ...)
  local kernel <close> = program:kernel(name)
  launch_groups(kernel, shapes.group(kernel), 1, 1, ...)
end

--- Launches a work-group for each span. The kernel's parameters start with a buffer, the count and the span.
---@param program clengine.Program
---@param name string
---@param split clengine.algorithms.Split
---@param buffer clengine.Buffer
---@param ... any its further arguments
function launch.spans(program, name, split, buffer, ...)
  local kernel <close> = program:kernel(name)
  launch_groups(
    kernel,
    shapes.group(kernel),
    split.spans,
    split.per_launch,
    buffer,
    split.count,
    split.span,
    ...
  )
end

--- Launches a work-item for every few elements. They have little to do, which a CPU too runs best in large groups.
---@param program clengine.Program
---@param name string
---@param elements { count: integer, per_item: integer, bytes: integer } `bytes` is the size of one
---@param ... any its arguments
function launch.each(program, name, elements, ...)
  local kernel <close> = program:kernel(name)
  local device, group = program.context.device, shapes.group(kernel, EVERYWHERE)
  local per_group, share = group * elements.per_item, unit_share(device, elements.bytes)
  local groups = shapes.pieces(elements.count, per_group)
  local most = share and share * device.compute_units // per_group or groups
  launch_groups(kernel, group, groups, math.max(most, 1), ...)
end

--- A small buffer's elements.
---@param buffer clengine.Buffer
---@return any[]
function launch.fetch(buffer)
  local array <close> = buffer:read()
  return array:totable()
end

--- Starts to read one element. The array waits for it only when it is used.
---@param buffer clengine.Buffer
---@param position integer
---@return clengine.Array
function launch.request(buffer, position)
  local array, event = buffer:read { first = position, count = 1, wait = false }
  assert(event):close()
  return array
end

return launch
