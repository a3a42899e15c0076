--- Launch shapes: how many lanes, work-items and work-groups suit a device and a kernel.
---
--- A CPU runs a work-group on one core, so there it is one work-item with a vector register of lanes. A GPU runs
--- large work-groups of one-lane work-items. PoCL compiles a kernel again for each work-group size, so no size here
--- depends on the amount of work.
local cl = require "clengine"
local errors = require "clengine.errors"

local shapes = {}

--- The most steps in one launch on a GPU, where a step is a few reads of global memory. At 5 GB/s and 16 bytes a step,
--- they take under half a second, and a display's watchdog allows about two.
shapes.LAUNCH_STEPS = 1 << 27

local WIDTH = require("clengine.options").width
local GPU_GROUP = 256
local ROW_GROUP, STEPS_PER_PLACE = 64, 32
local DIVISIBLE = 1024 -- a driver can only choose among the divisors of a range, so it gets one that has good ones
local SPANS_PER_UNIT, MAX_SPANS = 4, 512
local CPU_LEAST_SPAN, GPU_LEAST_SPAN, MAX_SPAN = 1 << 15, 1 << 11, 1 << 30

---@type table<clengine.Kernel, true>
local warm = setmetatable({}, { __mode = "k" })

---@param call string
---@param value any
---@param least integer
---@return integer
local function whole(call, value, least)
  local number = type(value) == "number" and math.tointeger(value)
  if not (number and number >= least) then
    errors.expect(false, call, "a whole number from " .. least, value)
  end
  return number --[[@as integer]]
end

--- The lanes of a work-item: those that were asked for, or else the device's.
---@param device clengine.Device
---@param wanted integer?
---@return integer
function shapes.width(device, wanted)
  errors.expect(
    type(device) == "table" and device.compute_units,
    "shapes",
    "a device, such as ctx.device",
    device
  )
  errors.expect(not wanted or WIDTH.accept(wanted), "shapes: width", WIDTH.expected, wanted)
  return WIDTH.accept(wanted) or cl.vector_width(device)
end

--- Whether launches take a CPU's shape. At one lane a CPU takes a GPU's, so that this can be tested anywhere.
---@param device clengine.Device
---@param width integer? the kernel's lanes; by default the device's
---@return boolean
function shapes.is_cpu(device, width)
  return shapes.width(device, width) > 1 and device.type == "cpu"
end

---@param call string
---@param size any
---@param limit integer
---@param device clengine.Device
---@return integer
local function halve_to_fit(call, size, limit, device)
  size = whole(call .. ": a work-group size", size, 1)
  while size > math.min(limit, device.max_group_sizes[1]) do
    size = size // 2
  end
  return size
end

--- A work-group size that the kernel allows. Its registers can put its limit below the device's.
---@param kernel clengine.Kernel
---@param options { cpu: integer?, gpu: integer?, width: integer? }? the size wanted on each, by default 1 and 256
---@return integer
function shapes.group(kernel, options)
  local call = "shapes.group"
  errors.expect(cl.kind(kernel) == "kernel", call, "a kernel", kernel)
  options = errors.check_options(call, options, { "cpu", "gpu", "width" })
  local device, required = kernel.context.device, kernel.required_group
  if required then return required[1] end
  local wanted = shapes.is_cpu(device, options.width) and (options.cpu or 1) or options.gpu or GPU_GROUP
  return halve_to_fit(call, wanted, kernel.max_group, device)
end

--- Builds a program whose source fixes its work-group size, and again with a smaller one until every kernel allows it.
---@param device clengine.Device
---@param wanted integer
---@param build fun(group: integer): clengine.Program
---@return clengine.Program
---@return integer group
function shapes.build(device, wanted, build)
  local group = halve_to_fit("shapes.build", wanted, device.max_group, device)
  local program, allowed = build(group), group
  for _, name in ipairs(group > 1 and program.kernel_names or {}) do
    local kernel <close> = program:kernel(name)
    allowed = halve_to_fit("shapes.build", allowed, kernel.max_group, device)
  end
  if allowed == group then return program, group end
  program:close()
  return shapes.build(device, allowed, build)
end

--- How many pieces of a size it takes to hold a total.
---@param total integer
---@param size integer
---@return integer
function shapes.pieces(total, size)
  size = whole("shapes.pieces", size, 1)
  return (whole("shapes.pieces", total, 0) + size - 1) // size
end

--- A range of whole work-groups with at least so many work-items, for a kernel that ignores the surplus.
---@param items integer
---@param group integer 0 leaves the choice to the driver
---@return clengine.Range
function shapes.padded(items, group)
  items, group = whole("shapes.padded", items, 0), whole("shapes.padded: group", group, 0)
  return { global = items + -items % (group > 0 and group or DIVISIBLE), group = group }
end

--- A range of exactly so many work-items, each with much to do: on a CPU each is a work-group.
---@param device clengine.Device
---@param items integer[]
---@return clengine.Range
function shapes.exact(device, items)
  errors.expect(type(items) == "table", "shapes.exact", "a list of work-items for each axis", items)
  return { global = items, group = shapes.is_cpu(device) and { table.unpack({ 1, 1, 1 }, 1, #items) } or nil }
end

--- Launches a kernel on each row of a grid, with ids 1 and 2 as the row's y and z. Along id 0 it strides by the
--- global size: a CPU has one work-item there, and a GPU a work-group. A GPU's launches are bounded, as by `parts`.
---@param kernel clengine.Kernel
---@param dims integer[] work-items that a row could occupy, rows, and perhaps slices
---@param ... any the kernel's arguments
function shapes.by_rows(kernel, dims, ...)
  errors.expect(type(dims) == "table" and #dims >= 2, "shapes.by_rows", "two or three sizes", dims)
  local group = shapes.group(kernel, { gpu = ROW_GROUP })
  local range = { global = { group, dims[2], dims[3] or 1 }, group = { group, 1, 1 } }
  for part in shapes.parts(kernel.context, range, shapes.pieces(dims[1], group) * STEPS_PER_PLACE) do
    kernel:launch(part, ...)
  end
end

--- Cuts elements into spans for a work-group each: a few for each compute unit, so that a slow one holds up little.
---@param device clengine.Device
---@param count integer from 1
---@param most integer? a limit on their number
---@return integer spans
---@return integer length of each but the last
function shapes.spans(device, count, most)
  count = whole("shapes.spans", count, 1)
  local least = shapes.is_cpu(device) and CPU_LEAST_SPAN or GPU_LEAST_SPAN
  local wanted = math.min(device.compute_units * SPANS_PER_UNIT, MAX_SPANS, most or MAX_SPANS)
  local length = math.min(shapes.pieces(count, wanted * least) * least, MAX_SPAN)
  return shapes.pieces(count, length), length
end

--- Iterates over parts of a range that each stay within LAUNCH_STEPS, or are one work-group. A CPU gets it whole.
--- The parts have offsets, so their kernel must know its place by get_global_id alone.
---@param context clengine.Context
---@param range clengine.Range of whole work-groups, with `group` given
---@param steps number that one work-item takes
---@return fun(): clengine.Range?
function shapes.parts(context, range, steps)
  local waiting, is_long = { range }, false
  local has_watchdog = not shapes.is_cpu(context.device)
  local function axes(extent)
    return type(extent) == "table" and { table.unpack(extent) } or { extent }
  end
  return function()
    -- A driver may time together all that it submits together.
    if is_long then (range.queue or context):flush() end
    local part = table.remove(waiting)
    while part and has_watchdog do
      local global, group, total, longest =
        axes(part.global), axes(range.group ~= 0 and range.group or DIVISIBLE), steps + 0.0, 1
      for axis, items in ipairs(global) do
        total = total * items
        if items // group[axis] > global[longest] // group[longest] then longest = axis end
      end
      local half = global[longest] // group[longest] // 2 * group[longest]
      is_long = total > shapes.LAUNCH_STEPS / 64
      if total <= shapes.LAUNCH_STEPS or half == 0 then break end
      local offset = part.offset and axes(part.offset) or { table.unpack({ 0, 0, 0 }, 1, #global) }
      local rest = { global = axes(global), offset = axes(offset), group = range.group, queue = range.queue }
      rest.global[longest], rest.offset[longest] = global[longest] - half, offset[longest] + half
      waiting[#waiting + 1], global[longest] = rest, half
      part = { global = global, offset = offset, group = range.group, queue = range.queue }
    end
    return part
  end
end

--- A driver may finish compiling a kernel only at its first launch. This gets that done, once for each kernel.
---@param kernel clengine.Kernel
---@param launch function launches it on next to no work, in the work-groups that it will have
---@return number seconds
function shapes.warm_up(kernel, launch)
  errors.expect(cl.kind(kernel) == "kernel", "shapes.warm_up", "a kernel", kernel)
  if warm[kernel] then return 0 end
  kernel.context:finish()
  local started = cl.clock()
  launch()
  kernel.context:finish()
  warm[kernel] = true
  return cl.clock() - started
end

return errors.strict("shapes", shapes)
