--- What the tensors of one context share: its kernels, and a pool of buffers.
---
--- A new buffer costs a page fault for each page, which is more than most kernels do. So the buffer of a storage
--- that the collector finds dead serves the next one of its size. One that nothing takes goes at the next collection.
local cl = require "clengine"
local errors = require "clengine.errors"
local shapes = require "clengine.shapes"
local signature = require "clengine.tensor.signature"
local types = require "clengine.tensor.types"

local devices = {}

--- A collection takes about as long as faulting in a few times the heap's size.
local BYTES_PER_HEAP_BYTE = 8
local MOST_BYTES_AHEAD = 1 << 26
local WEAK_VALUES = { __mode = "v" }

---@class clengine.tensor.Device
---@field context clengine.Context
---@field width integer lanes of a work-item; 1 gives a GPU's launches
---@field units integer
---@field narrowed table<clengine.tensor.Type, clengine.tensor.Type> what stands in for a type that it lacks
---@field kernels table a trie over the tokens of plans
---@field built integer how many kernels that holds
---@field jobs table a trie over the signatures of recent jobs
---@field planned integer how many have been planned
---@field waiting clengine.tensor.Node[] a ring of small pending results of large inputs
---@field waited integer the latest place in it
---@field lent table<clengine.Buffer, true> keeps a dead storage's buffer from dying with it
---@field spare table<clengine.tensor.Type, table<integer, table>> stacks of buffers, by type and weakly by count
---@field taken_bytes number by new storages since the last collection here
---@field bytes_ahead number allocated since the last wait here

--- The memory of a tensor and its views.
---@class clengine.tensor.Storage
---@field device clengine.tensor.Device
---@field buffer clengine.Buffer
---@field type clengine.tensor.Type
---@field count integer
---@field is_shared boolean whether a script has the buffer, and so may write it
---@field readers table<clengine.tensor.Node, true>|false the loads that count on its present contents

---@type table<clengine.Context, clengine.tensor.Device>
local known = setmetatable({}, { __mode = "k" })

---@param call string
---@param context any
---@return clengine.tensor.Device
function devices.of(call, context)
  if not known[context] then errors.expect(cl.kind(context) == "context", call, "a context", context) end
  if context.closed then errors.raise("%s: the context is closed", call) end
  local facts, named = context.device, types.named
  known[context] = known[context]
    or {
      context = context,
      width = shapes.is_cpu(facts) and shapes.width(facts) or 1,
      units = facts.compute_units,
      narrowed = facts.double and {} or { [named.double] = named.float, [named.cdouble] = named.cfloat },
      kernels = signature.trie(),
      built = 0,
      jobs = signature.trie(),
      planned = 0,
      waiting = setmetatable({}, WEAK_VALUES),
      waited = 0,
      lent = {},
      spare = {},
      taken_bytes = 0,
      bytes_ahead = 0,
    }
  return known[context]
end

--- Collects garbage if that is quicker than moving so many bytes, unless the script has stopped the collector.
---@param device clengine.tensor.Device
---@param bytes number
---@return boolean collected
function devices.collect_if_cheaper(device, bytes)
  local is_cheaper = bytes > BYTES_PER_HEAP_BYTE * 1024 * (collectgarbage "count" or math.huge)
  if not (is_cheaper and collectgarbage "isrunning") then return false end
  collectgarbage()
  device.taken_bytes = 0
  return true
end

local Storage = {}

---@param storage clengine.tensor.Storage
function Storage.__gc(storage)
  local device, buffer = storage.device, storage.buffer
  if storage.is_shared then return end
  local by_count = device.spare[storage.type] or setmetatable({}, WEAK_VALUES)
  local stack = by_count[storage.count] or {}
  device.lent[buffer], device.spare[storage.type], by_count[storage.count] = nil, by_count, stack
  stack[#stack + 1] = buffer
end

---@param device clengine.tensor.Device
---@param type clengine.tensor.Type
---@param count integer
---@return clengine.Buffer?
local function take_spare(device, type, count)
  local stack = device.spare[type] and device.spare[type][count]
  return stack and table.remove(stack)
end

--- Goes before an allocation. A dead buffer lasts until the commands that use it are done, so only so much is
--- allocated ahead of the device.
---@param device clengine.tensor.Device
---@param bytes number
function devices.reserve(device, bytes)
  if device.bytes_ahead > MOST_BYTES_AHEAD then
    device.context:finish()
    device.bytes_ahead = 0
  end
  device.bytes_ahead = device.bytes_ahead + bytes
end

--- A storage whose contents are arbitrary, unless they are given.
---@param device clengine.tensor.Device
---@param type clengine.tensor.Type
---@param count integer
---@param contents any? as context:buffer takes them, or the count for zeros
---@return clengine.tensor.Storage
function devices.allocate(device, type, count, contents)
  local buffer = not contents and take_spare(device, type, count)
  device.taken_bytes = device.taken_bytes + count * type.bytes
  if not (buffer or contents) and devices.collect_if_cheaper(device, device.taken_bytes) then
    buffer = take_spare(device, type, count)
  end
  if not buffer then
    devices.reserve(device, count * type.bytes)
    buffer = device.context:buffer(type.element, contents or count)
  end
  device.lent[buffer] = true
  return setmetatable(
    { device = device, buffer = buffer, type = type, count = count, is_shared = false, readers = false },
    Storage
  )
end

--- A storage over a script's own buffer.
---@param device clengine.tensor.Device
---@param type clengine.tensor.Type
---@param buffer clengine.Buffer
---@return clengine.tensor.Storage
function devices.borrow(device, type, buffer)
  return { device = device, buffer = buffer, type = type, count = #buffer, is_shared = true, readers = false }
end

--- Gives a storage's buffer up to the script, which may keep it for longer.
---@param storage clengine.tensor.Storage
function devices.share(storage)
  storage.is_shared, storage.device.lent[storage.buffer] = true, nil
end

return devices
