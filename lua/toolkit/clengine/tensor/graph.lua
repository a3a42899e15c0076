--- The values that tensors stand for, before they are computed, and the rules for how far fusion goes.
---
--- A node's value never changes. Evaluating it only turns it into a load of its result, and before a storage is
--- written, the loads that still count on it get a copy.
local chains = require "clengine.tensor.chains"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local run = require "clengine.tensor.run"
local types = require "clengine.tensor.types"

local graph = {}

--- Weights count a node's steps as a tree. Each view or shift of a node computes it anew, so only a light one is
--- fused into a stencil, and no heavy one is shifted.
local LIGHT, HEAVY = 8, 48
--- A pending node keeps its inputs alive. If one of them is large, it may keep only so many of so much, and only so many
--- far smaller results may wait.
local MOST_HELD, MOST_HELD_BYTES, FAR_SMALLER, MOST_WAITING = 6, 1 << 26, 4, 16
--- A node with more elements is stored unasked only if an input is as large.
local MODEST = 1 << 24
local NEVER, SPAN, MOST_FLOAT = math.huge, chains.SPAN, types.named.float.most

---@class clengine.tensor.Node
---@field [integer] clengine.tensor.Node its operands
---@field op string|clengine.tensor.Operation
---@field type clengine.tensor.Type
---@field dims clengine.tensor.Dims
---@field weight number at most; a float, which cannot wrap around
---@field serial integer? unless it is a leaf
---@field oldest number at least the serial of the first pending node that it needs
---@field largest integer? the bytes of its largest input, if that is large
---@field runs integer how often kernels have computed it
---@field uses integer how often it has been an operand
---@field is_shifted boolean? whether one of those moved its elements
---@field home clengine.tensor.Storage? that evaluating it filled, until its tensor takes that over
---@field storage clengine.tensor.Storage? of a load
---@field offset integer? of a load or a range
---@field strides integer[]? likewise
---@field is_reordered boolean? of a load
---@field value number? of a constant
---@field axis integer? of a roll, a concatenation or a take
---@field shift integer? of a roll, from 1
---@field reduction string? of a row's total
---@field compute? fun(): clengine.tensor.Storage evaluates that on its own
---@field axes clengine.tensor.Along[]? of a view

--- How a view moves along one of its source's axes.
---@class clengine.tensor.Along
---@field axis integer? of the view; nil for one position
---@field start integer from 0
---@field step integer

---@param op string|clengine.tensor.Operation
---@param type clengine.tensor.Type
---@param shape clengine.tensor.Dims
---@param a clengine.tensor.Node?
---@param b clengine.tensor.Node?
---@param c clengine.tensor.Node?
---@return clengine.tensor.Node
function graph.node(op, type, shape, a, b, c)
  if not a then return { op = op, type = type, dims = shape, weight = 1.0, oldest = NEVER } end
  local serial = chains.number(op)
  local weight, oldest = a.weight + 1, a.oldest < serial and a.oldest or serial
  if b then
    weight, oldest = weight + b.weight, b.oldest < oldest and b.oldest or oldest
  end
  if c then
    weight, oldest = weight + c.weight, c.oldest < oldest and c.oldest or oldest
  end
  -- stylua: ignore
  local node = {
    a, b, c, op = op, type = type, dims = shape, weight = weight, serial = serial, oldest = oldest, runs = 0, uses = 0,
  }
  if a.largest or b and b.largest or c and c.largest then
    node.largest = math.max(a.largest or 0, b and b.largest or 0, c and c.largest or 0)
  end
  return node
end
local node_of = graph.node

---@param node clengine.tensor.Node
---@return boolean
function graph.is_worth_storing(node)
  return node.dims.count <= MODEST or chains.is_compact(node)
end

---@param device clengine.tensor.Device
---@param node clengine.tensor.Node
local function limit_memory(device, node)
  local storages, bytes = chains.held(node)
  if storages > MOST_HELD and bytes > MOST_HELD_BYTES and graph.is_worth_storing(node) then
    return run.evaluate(device, { node }, true)
  end
  if node.dims.count * node.type.bytes * FAR_SMALLER > node.largest then return end
  local waiting, place = device.waiting, device.waited % MOST_WAITING + 1
  local earlier = waiting[place]
  waiting[place], device.waited = node, place
  if earlier and earlier[1] and earlier.uses == 0 then run.evaluate(device, { earlier }, true) end
end

--- Evaluates the older part of a new node's chain, if that has grown too long, and whatever holds too much memory.
---@param device clengine.tensor.Device
---@param node clengine.tensor.Node
function graph.limit(device, node)
  if node.largest then limit_memory(device, node) end
  if node.weight <= HEAVY or node.serial - node.oldest < SPAN then return end
  chains.weigh(node)
  if node.weight <= HEAVY or node.serial - node.oldest < SPAN then return end
  run.first(device, (chains.cut({ node }, chains.boundary())))
  chains.weigh(node)
end

--- Notes that a node is about to be an operand, and evaluates it if that makes it the input of a stencil.
---@param device clengine.tensor.Device
---@param node clengine.tensor.Node
---@param shifts boolean? whether the operation moves its elements
function graph.use(device, node, shifts)
  local most = (node.is_shifted or shifts and node.uses > 0) and LIGHT or shifts and HEAVY or NEVER
  node.uses = node.uses + 1
  if shifts then node.is_shifted = true end
  if node.weight <= most then return end
  chains.weigh(node)
  if node.weight > most and graph.is_worth_storing(node) then run.evaluate(device, { node }) end
end

---@param type clengine.tensor.Type
---@param value number
---@return clengine.tensor.Node
function graph.constant(type, value)
  if type.lane == "float" and (value > MOST_FLOAT or value < -MOST_FLOAT) then value = value * math.huge end
  return { op = "constant", type = type, dims = dims.SCALAR, value = value, weight = 1.0, oldest = NEVER }
end

---@param node clengine.tensor.Node
---@param type clengine.tensor.Type
---@return clengine.tensor.Node
function graph.cast(node, type)
  return node.type == type and node or node_of("cast", type, node.dims, node)
end

--- Whole numbers: the first, plus a stride for each step along an axis.
---@param type clengine.tensor.Type int or long
---@param shape clengine.tensor.Dims
---@param first integer
---@param strides integer[]
---@return clengine.tensor.Node
function graph.range(type, shape, first, strides)
  local node = node_of("range", type, shape)
  node.offset, node.strides = first, strides
  return node
end

---@param shape integer[]
---@param layout clengine.tensor.Layout
---@return integer first
---@return integer last
local function extent(shape, layout)
  local first, last = layout.offset, layout.offset
  for axis, length in ipairs(shape) do
    local reach = (length - 1) * layout.strides[axis]
    first, last = first + math.min(reach, 0), last + math.max(reach, 0)
  end
  return first, last
end

--- The loads that need some of a storage's elements, and what they read.
---@param storage clengine.tensor.Storage
---@param first integer
---@param last integer
---@return clengine.tensor.Node[] loads
---@return integer from
---@return integer length
---@return integer count of their elements
local function readers_of(storage, first, last)
  local loads, low, high, count = {}, math.maxinteger, 0, 0
  for node in pairs(storage.readers or loads) do
    local from, to = extent(node.dims, node --[[@as any]])
    if from <= last and to >= first and node.dims.count > 0 then
      loads[#loads + 1], low, high, count =
        node, math.min(low, from), math.max(high, to), count + node.dims.count
    end
  end
  return loads, low, loads[1] and high + 1 - low or 0, count
end

--- Most such loads are garbage, but only the collector can tell which.
---@param storage clengine.tensor.Storage
---@param first integer
---@param last integer
local function copy_for_readers(storage, first, last)
  local device, bytes = storage.device, storage.type.bytes
  devices.collect_if_cheaper(device, select(3, readers_of(storage, first, last)) * bytes)
  local loads, from, length, count = readers_of(storage, first, last)
  if length == 0 then return end
  local copy = count > length // 8 and devices.allocate(device, storage.type, length)
  if copy then copy.buffer:copy(storage.buffer, { from = from + 1, count = length }):close() end
  for _, node in ipairs(loads) do
    if copy then
      run.attach(node, { storage = copy, offset = node.offset - from, strides = node.strides })
    else
      run.relocate(device, node)
    end
  end
end

---@param storage clengine.tensor.Storage
local function before_foreign_write(storage)
  copy_for_readers(storage, 0, storage.count)
end

--- Lets a script write a storage's buffer as it likes.
---@param storage clengine.tensor.Storage
function graph.share(storage)
  devices.share(storage)
  if storage.readers and next(storage.readers) then storage.buffer:watch(storage, before_foreign_write) end
end

--- Goes before our own write to some elements of a storage. If they are all, the readers just keep the old buffer.
---@param shape clengine.tensor.Dims
---@param layout clengine.tensor.Layout
function graph.prepare_write(shape, layout)
  local storage = layout.storage ---@cast storage -?
  if storage.is_shared then
    -- This tells the watchers of every storage over that memory.
    return storage.buffer:copy(storage.buffer, { count = 0 }):close()
  end
  if shape.count < storage.count then return copy_for_readers(storage, extent(shape, layout)) end
  local loads = readers_of(storage, 0, storage.count)
  if not loads[1] then return end
  local old = devices.allocate(storage.device, storage.type, storage.count)
  old.buffer, storage.buffer = storage.buffer, old.buffer
  for _, node in ipairs(loads) do
    run.attach(node, { storage = old, offset = node.offset, strides = node.strides })
  end
end

---@param shape clengine.tensor.Dims
---@param layout clengine.tensor.Layout
---@return clengine.tensor.Node
function graph.load(shape, layout)
  local storage = layout.storage ---@cast storage -?
  if storage.is_shared then storage.buffer:watch(storage, before_foreign_write) end
  -- stylua: ignore
  local node = {
    op = "load", type = storage.type, dims = shape, weight = 1.0, oldest = NEVER, storage = false, offset = 0, strides = false,
  }
  run.attach(node, layout)
  return node
end

return graph
