--- Runs jobs: plans each, builds its kernel the first time, and launches it.
local binding = require "clengine.tensor.binding"
local chains = require "clengine.tensor.chains"
local cl = require "clengine"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local loops = require "clengine.tensor.loops"
local plan = require "clengine.tensor.plan"
local shapes = require "clengine.shapes"
local source = require "clengine.tensor.source"

local run = {}

local MOST_RESULTS, MOST_KERNELS = 8, 1024
--- A script may queue so many launches, and as many again, ahead of the device.
local QUEUED_LAUNCHES = 256
local LARGE = 1 << 16
local NO_AXES, WEAK_KEYS = {}, { __mode = "k" }

--- Where elements lie: at offset + the sum of stride * position, all from 0.
---@class clengine.tensor.Layout
---@field storage clengine.tensor.Storage?
---@field offset integer
---@field strides integer[]

--- With no storage it gets a new one, which has a copy of the result for each part of a cut reduction.
---@class clengine.tensor.Target: clengine.tensor.Layout
---@field type clengine.tensor.Type

---@class clengine.tensor.Job
---@field dims clengine.tensor.Dims that it loops over, to which its nodes broadcast
---@field nodes clengine.tensor.Node[] with a reduction, the values and perhaps their positions
---@field targets clengine.tensor.Target[] for the last nodes
---@field is_reduced table<integer, true>
---@field length integer of the elements that reduce to one
---@field reduction string? the operation that does that
---@field is_whole boolean? whether it computes again what other kernels have, and stores no part of that
---@field is_running boolean? whether each total so far is stored

---@param device clengine.tensor.Device
---@param form clengine.tensor.Form
---@return { kernel: clengine.Kernel, group: integer }
local function kernel_for(device, form)
  if device.built >= MOST_KERNELS then
    device.kernels, device.built = {}, 0
  end
  local found = binding.find(device.kernels, form)
  if found.kernel then return found end
  local program <close> = device.context:program(source(form, device.width), { name = "tensor", options = "-w" })
  local kernel = program:kernel "fused"
  found.group, device.built = shapes.group(kernel, { width = device.width }), device.built + 1
  found.kernel = kernel
  return found
end

--- Counts a queued command, and now and then waits, so that the driver's queue stays short.
---@param device clengine.tensor.Device
function run.pace(device)
  device.launches = device.launches + 1
  if device.launches % QUEUED_LAUNCHES > 0 then return end
  local earlier <close> = device.marker
  device.marker = device.context:marker()
  if earlier then earlier:wait() end
end

---@param device clengine.tensor.Device
---@param form clengine.tensor.Form
---@param items integer
---@param steps number of the whole job
local function launch(device, form, items, steps)
  local built, arguments = kernel_for(device, form), form.arguments
  local kernel = built.kernel
  if device.width > 1 then
    kernel:launch({ global = items, group = 1 }, table.unpack(arguments))
  else
    for part in shapes.parts(device.context, shapes.padded(items, built.group), steps / items) do
      kernel:launch(part, table.unpack(arguments))
    end
  end
  -- A kernel keeps its last arguments alive.
  for position, argument in ipairs(arguments) do
    if type(argument) == "userdata" and #argument > LARGE then kernel:set(position, cl.null) end
  end
  run.pace(device)
end

--- Makes a load count on a storage's present contents.
---@param node clengine.tensor.Node
---@param layout clengine.tensor.Layout
function run.attach(node, layout)
  local storage, before = layout.storage, node.storage ---@cast storage -?
  if before and before.readers then before.readers[node] = nil end
  storage.readers = storage.readers or setmetatable({}, WEAK_KEYS)
  node.storage, node.offset, node.strides, storage.readers[node] = storage, layout.offset, layout.strides, true
end

--- Computes nodes of one shape, or that broadcast to it, into targets.
---@param device clengine.tensor.Device
---@param shape clengine.tensor.Dims
---@param nodes clengine.tensor.Node[]
---@param targets clengine.tensor.Target[]
function run.map(device, shape, nodes, targets)
  run.job(device, { dims = shape, nodes = nodes, targets = targets, is_reduced = NO_AXES, length = 1 })
end

--- Gives a load a copy of its elements, in which one axis is the fastest.
---@param device clengine.tensor.Device
---@param node clengine.tensor.Node
---@param fastest integer?
function run.relocate(device, node, fastest)
  local shape = node.dims
  local strides = shape.strides
  if fastest then
    strides = dims.copy(dims.with(shape, fastest, 1).strides)
    for axis, stride in ipairs(strides) do
      strides[axis] = axis == fastest and 1 or stride * shape[fastest]
    end
  end
  local target = { offset = 0, strides = strides, type = node.type }
  run.map(device, shape, { node }, { target })
  run.attach(node, target)
end

--- Turns a node into a load of its result. Only one that is an operand needs to know where that is.
---@param node clengine.tensor.Node
---@param result clengine.tensor.Layout
local function become_load(node, result)
  node.op, node[1], node[2], node[3], node.weight, node.oldest = "load", nil, nil, nil, 1.0, math.huge
  node.serial, node.runs = nil, nil
  node.home = result.storage
  if node.uses > 0 then run.attach(node, result) end
end

--- Computes pending nodes, in one kernel for those of each shape.
---@param device clengine.tensor.Device
---@param nodes clengine.tensor.Node[]
---@param is_whole boolean?
function run.evaluate(device, nodes, is_whole)
  for position, first in ipairs(nodes) do
    local shape, group, targets = first.dims, {}, {}
    for index = position, first[1] and #nodes or 0 do
      local node = nodes[index]
      if node[1] and node.dims == shape and #group < MOST_RESULTS then
        group[#group + 1], node.runs = node, 0
        targets[#group] = { offset = 0, strides = shape.strides, type = node.type, storage = nil }
      end
    end
    if group[1] then
      run.job(device, { dims = shape, nodes = group, targets = targets, is_reduced = NO_AXES, length = 1, is_whole = is_whole })
    end
    for index, node in ipairs(group) do
      if node[1] then become_load(node, targets[index]) end
    end
  end
end

--- Computes pending nodes that others are waiting for.
---@param device clengine.tensor.Device
---@param nodes clengine.tensor.Node[]
function run.first(device, nodes)
  for _, node in ipairs(nodes) do
    node.uses = node.uses + 1
  end
  run.evaluate(device, nodes, true)
end

---@param device clengine.tensor.Device
---@param access clengine.tensor.Access
---@param lane integer
local function reorder(device, access, lane)
  local node, fastest = access.node, nil ---@cast node -?
  for axis, length in ipairs(node.dims) do
    if length > 1 and access.map[#node.dims + 1 - axis].axis == lane then fastest = axis end
  end
  node.is_reordered = true
  run.relocate(device, node, fastest)
end

--- Queues a job, after whatever it needs first.
---@param device clengine.tensor.Device
---@param job clengine.tensor.Job
---@return integer parts of a cut reduction, whose totals have the nodes' types
function run.job(device, job)
  local count = job.dims.count
  if count == 0 then
    for _, target in ipairs(job.targets) do
      target.storage = target.storage or devices.allocate(device, target.type, 0)
    end
    return 1
  end
  local planned = plan.new(job)
  local first = planned.needs and { planned.needs }
  if not first then
    local nest = loops.new(planned, job, device)
    if nest.misordered then
      reorder(device, nest.misordered, nest.lane)
      return run.job(device, job)
    end
    if nest.cut and #job.targets < #job.nodes then
      table.insert(job.targets, 1, { offset = 0, strides = job.targets[1].strides, type = job.nodes[1].type })
      return run.job(device, job)
    end
    for index, target in ipairs(job.targets) do
      local type = nest.cut and job.nodes[#job.nodes - #job.targets + index].type or target.type
      local outputs = job.is_running and count or count // job.length * nest.parts
      planned.accesses[index].storage = target.storage or devices.allocate(device, type, outputs)
    end
    local form = binding.new(planned, nest, job, device.width)
    first = not binding.fits(form) and chains.halve(job.nodes) or nil
    if not (first and first[1]) then
      launch(device, form, nest.items, (count + 0.0) * #planned.accesses)
      for index, target in ipairs(job.targets) do
        target.storage = planned.accesses[index].storage --[[@as clengine.tensor.Storage]]
      end
      for _, step in ipairs(planned.steps) do
        if step[1] then step.node.runs = step.node.runs + 1 end
      end
      return nest.parts
    end
  end
  run.first(device, first)
  return run.job(device, job)
end

return run
