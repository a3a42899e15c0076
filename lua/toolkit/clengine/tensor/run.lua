--- Runs jobs: plans each, builds its kernel the first time, and launches it.
local binding = require "clengine.tensor.binding"
local chains = require "clengine.tensor.chains"
local cl = require "clengine"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local loops = require "clengine.tensor.loops"
local plan = require "clengine.tensor.plan"
local shapes = require "clengine.shapes"
local signature = require "clengine.tensor.signature"
local source = require "clengine.tensor.source"

local run = {}

local MOST_RESULTS, MOST_KERNELS, MOST_JOBS = 8, 1024, 128
local LARGE = 1 << 20 -- bytes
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
---@return { kernel: clengine.Kernel, group: integer, is_undescribed: boolean }
local function kernel_for(device, form)
  if device.built >= MOST_KERNELS then
    device.kernels, device.built = signature.trie(), 0
  end
  local found = binding.find(device.kernels, form)
  if rawget(found, "kernel") then return found end
  local program <close> = device.context:program(source.write(form), { name = "tensor", options = "-w" })
  local kernel = program:kernel "fused"
  found.group, device.built = shapes.group(kernel, { width = device.width }), device.built + 1
  found.kernel, found.is_undescribed = kernel, kernel.parameters[1].kind == "unknown"
  return found
end

--- A job's launch, less its buffers and numbers.
---@class clengine.tensor.Launch
---@field kernel clengine.Kernel
---@field range clengine.Range
---@field steps number of a work-item
---@field arguments any[]
---@field sources table<integer, integer> by position: the number of an input, or the negative one of a target
---@field types clengine.tensor.Type[] of the targets' new storages
---@field wrapped table<integer, string> the types of the numbers, if the driver does not tell the engine
---@field outputs integer their count
---@field parts integer

---@param device clengine.tensor.Device
---@param job clengine.tensor.Job
---@param survey clengine.tensor.Survey
---@param ready clengine.tensor.Launch
---@return integer parts
local function launch(device, job, survey, ready)
  local kernel, targets, inputs = ready.kernel, job.targets, survey.inputs
  local arguments, has_large = { table.unpack(ready.arguments) }, false
  for index = 1, #targets do
    targets[index].storage = targets[index].storage
      or devices.allocate(device, ready.types[index], ready.outputs)
  end
  for position, number in next, ready.sources do
    local input = inputs[number] or targets[-number].storage ---@cast input -?
    arguments[position], has_large =
      input.value or input.buffer, has_large or (input.count or 0) * input.type.bytes >= LARGE
  end
  for position, name in next, ready.wrapped do
    arguments[position] = cl.value(name, arguments[position])
  end
  if device.width > 1 then
    kernel:launch(ready.range, table.unpack(arguments))
  else
    for part in shapes.parts(device.context, ready.range, ready.steps) do
      kernel:launch(part, table.unpack(arguments))
    end
  end
  -- A kernel keeps its last arguments alive.
  for position in next, has_large and ready.sources or NO_AXES do
    if type(arguments[position]) == "userdata" then kernel:set(position, cl.null) end
  end
  for _, node in ipairs(survey.pending) do
    node.runs = node.runs + 1
  end
  return ready.parts
end

--- Makes a load count on a storage's present contents.
---@param node clengine.tensor.Node
---@param layout clengine.tensor.Layout
function run.attach(node, layout)
  local storage, before = layout.storage, node.storage ---@cast storage -?
  if before and before.readers then before.readers[node] = nil end
  storage.readers = storage.readers or setmetatable({}, WEAK_KEYS)
  local bytes = storage.count * storage.type.bytes
  node.largest = bytes >= LARGE and bytes or nil
  node.storage, node.offset, node.strides, storage.readers[node] =
    storage, layout.offset, layout.strides, true
end

--- Computes nodes of one shape, or that broadcast to it, into targets.
---@param device clengine.tensor.Device
---@param shape clengine.tensor.Dims
---@param nodes clengine.tensor.Node[]
---@param targets clengine.tensor.Target[]
---@param is_whole boolean?
function run.map(device, shape, nodes, targets, is_whole)
  run.job(
    device,
    { dims = shape, nodes = nodes, targets = targets, is_reduced = NO_AXES, length = 1, is_whole = is_whole }
  )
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
  node.serial, node.runs, node.compute = nil, nil, nil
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
    if first.compute then
      become_load(first, { storage = first.compute(), offset = 0, strides = shape.strides })
    end
    for index = position, first[1] and #nodes or 0 do
      local node = nodes[index]
      if node[1] and not node.compute and node.dims == shape and #group < MOST_RESULTS then
        group[#group + 1], node.runs = node, 0
        targets[#group] = { offset = 0, strides = shape.strides, type = node.type, storage = nil }
      end
    end
    if group[1] then run.map(device, shape, group, targets, is_whole) end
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

--- Plans a job, or else does what must come first.
---@param device clengine.tensor.Device
---@param job clengine.tensor.Job
---@param survey clengine.tensor.Survey
---@return clengine.tensor.Launch?
local function prepare(device, job, survey)
  local planned, count, nodes, targets = plan.new(job), job.dims.count, job.nodes, job.targets
  if planned.needs then return run.first(device, { planned.needs }) end
  local nest = loops.new(planned, job, device)
  if nest.misordered then return reorder(device, nest.misordered, nest.lane) end
  if nest.cut and #targets < #nodes then
    return table.insert(targets, 1, { offset = 0, strides = targets[1].strides, type = nodes[1].type })
  end
  local outputs, types, numbers = job.is_running and count or count // job.length * nest.parts, {}, {}
  for index, target in ipairs(targets) do
    types[index] = nest.cut and nodes[index].type or target.type
    local stand_in = { type = types[index], count = target.storage and target.storage.count or outputs }
    planned.accesses[index].storage, numbers[stand_in] = stand_in, -index
  end
  local form = binding.new(planned, nest, job)
  local half = not binding.fits(form) and chains.halve(nodes)
  if half and half[1] then return run.first(device, half) end

  local built, sources, wrapped = kernel_for(device, form), {}, {}
  for position, argument in ipairs(form.arguments) do
    local name = form.types[position]
    if built.is_undescribed and type(name) == "string" then
      wrapped[position] = name == "INDEX" and form.header[2] or name
    end
    if type(argument) == "table" then
      sources[position], form.arguments[position] = numbers[argument] or survey.numbers[argument], false
    end
  end
  return {
    kernel = built.kernel,
    range = device.width > 1 and { global = nest.items, group = 1 } or shapes.padded(nest.items, built.group),
    steps = count / nest.items * #planned.accesses,
    arguments = form.arguments,
    sources = sources,
    wrapped = wrapped,
    types = types,
    outputs = outputs,
    parts = nest.parts,
  }
end

--- Queues a job, after whatever it needs first.
---@param device clengine.tensor.Device
---@param job clengine.tensor.Job
---@return integer parts of a cut reduction, whose totals have the nodes' types
function run.job(device, job)
  if job.dims.count == 0 then
    for _, target in ipairs(job.targets) do
      target.storage = target.storage or devices.allocate(device, target.type, 0)
    end
    return 1
  end
  local survey = signature.survey(device.jobs, job)
  local place = survey.place
  if survey.reused then
    run.first(device, { survey.reused })
    return run.job(device, job)
  end
  local ready = rawget(place, "launch")
  if not ready then
    device.planned = device.planned + 1
    if device.planned % MOST_JOBS == 0 then device.jobs = signature.trie() end
    ready = prepare(device, job, survey)
    place.launch = ready
  end
  if ready then return launch(device, job, survey, ready) end
  return run.job(device, job)
end

return run
