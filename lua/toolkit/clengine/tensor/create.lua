--- New tensors: from numbers, lists, arrays, buffers and scans, and ranges and random fills.
local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local devices = require "clengine.tensor.device"
local dims = require "clengine.tensor.dims"
local elementwise = require "clengine.tensor.elementwise"
local errors = require "clengine.errors"
local graph = require "clengine.tensor.graph"
local object = require "clengine.tensor.object"
local types = require "clengine.tensor.types"

local create = {}

local named = types.named

--- A tensor's contents on the host, as files, `t:plain()` and MPI have them.
---@class clengine.tensor.Plain
---@field array clengine.Array
---@field type string
---@field shape integer[]

--- The numbers of nested lists, in order, and their shape.
---@param call string
---@param list any
---@return number[] numbers
---@return integer[] lengths
---@return boolean is_boolean whether they all were
local function flatten(call, list)
  local lengths, numbers, is_boolean = {}, {}, true
  local inner = list
  while type(inner) == "table" and not getmetatable(inner) and #lengths <= dims.MAX_AXES do
    lengths[#lengths + 1], inner = #inner, inner[1]
  end
  dims.of(dims.copy(lengths))
  local path = {}
  local function walk(value, axis)
    local length = lengths[axis]
    if not length and (type(value) == "number" or type(value) == "boolean") then
      is_boolean = is_boolean and type(value) == "boolean"
      numbers[#numbers + 1] = value == true and 1 or value or 0
      return
    end
    local is_list = type(value) == "table" and not getmetatable(value) and (#value > 0 or not next(value))
    if not (is_list and #value == length) then
      local place = axis > 1 and ("the data at [%s]"):format(table.concat(path, "][", 1, axis - 1))
        or "the data"
      local got = is_list and "a list of " .. #value
        or object.is_tensor(value) and "a tensor; join tensors with tensor.stack"
      local wanted = length and length > 0 and "a list of " .. length
        or "a number" .. (axis == 1 and " or a list" or "")
      errors.raise("%s: %s: expected %s, got %s", call, place, wanted, got or errors.describe(value))
    end
    for index = 1, length do
      path[axis] = index
      walk(value[index], axis + 1)
    end
  end
  walk(list, 1)
  return numbers, lengths, is_boolean and #numbers > 0
end

---@param call string
---@param shape clengine.tensor.Dims
---@param count integer of the data's elements
local function check_count(call, shape, count)
  if count == shape.count then return end
  errors.raise("%s: the shape %s has %d elements, and the data %d", call, shape.text, shape.count, count)
end

--- The type and the shape that an array or a buffer has as a tensor. A vector's components are a last axis, but pairs
--- of floats or doubles are complex numbers unless a shape counts them apart.
---@param call string
---@param memory clengine.Array|clengine.Buffer
---@param shape any
---@return clengine.tensor.Type
---@return clengine.tensor.Dims
local function layout_of(call, memory, shape)
  local scalar, suffix = tostring(memory.type):match "^(%l+)(%d*)$"
  if not named[scalar] or suffix == "3" then
    errors.raise("%s: a tensor cannot hold %s; view the memory as a scalar type", call, memory.type)
  end
  local lanes, pair = math.tointeger(suffix) or 1, suffix == "2" and named["c" .. scalar]
  local wanted = shape and dims.check(call, shape, #memory * (pair and 1 or lanes))
  if pair and (not wanted or wanted.count == #memory) then return pair, wanted or dims.of { #memory } end
  if wanted then check_count(call, wanted, #memory * lanes) end
  return named[scalar], wanted or dims.of { #memory, lanes > 1 and lanes or nil }
end

--- Uploads an array. A device with no doubles gets floats.
---@param device clengine.tensor.Device
---@param array clengine.Array
---@param element clengine.tensor.Type
---@param shape clengine.tensor.Dims
---@return clengine.Tensor
function create.upload(device, array, element, shape)
  local elements <close> = array:view(element.element)
  element = device.narrowed[element] or element
  local narrowed <close> = elements.type ~= element.element and cl.array(element.element, elements) or nil
  return object.over(devices.allocate(device, element, shape.count, narrowed or elements), shape)
end

---@param call string
---@param device clengine.tensor.Device
---@param list any a number or nested lists
---@param element clengine.tensor.Type? float by default, or bool for booleans
---@param shape clengine.tensor.Dims? by default that of the lists
---@return clengine.Tensor
function create.from_list(call, device, list, element, shape)
  local numbers, lengths, is_boolean = flatten(call, list)
  element, shape = element or is_boolean and named.bool or named.float, shape or dims.of(dims.copy(lengths))
  local has_pairs = element.kind == "complex" and #numbers == 2 * shape.count and #numbers > 0
  if not has_pairs then check_count(call, shape, #numbers) end
  local stored = has_pairs and element
    or element == named.bool and not is_boolean and named.double
    or element.real
  local has_fitted, array = pcall(cl.array, stored.real.element, numbers)
  if not has_fitted then
    errors.raise("%s: %s", call, errors.parts(array) and errors.parts(array).cause or array)
  end
  local made = create.upload(device, array, stored, shape)
  array:close()
  return stored == element and made or made:cast(element.name)
end

--- A scan's values, as { slices, rows, columns }.
---@param call string
---@param device clengine.tensor.Device
---@param volume clengine.Volume
---@return clengine.Tensor
local function from_volume(call, device, volume)
  local lengths = { volume.dims[3], volume.dims[2], volume.dims[1] }
  local voxels = create.upload(device, volume.voxels, layout_of(call, volume.voxels, lengths))
  local slope, intercept = volume.slope or 1, volume.intercept or 0
  if slope == 1 and intercept == 0 then return voxels end
  return (voxels.element == named.double and voxels or voxels:cast "float") * slope + intercept
end

---@param call string
---@param device clengine.tensor.Device
---@param data any
---@return clengine.Tensor? tensor nil for a number or lists
local function from_object(call, device, data)
  if cl.kind(data) == "array" then return create.upload(device, data, layout_of(call, data)) end
  if cl.kind(data) == "buffer" then return from_object(call, device, create.view(data)) end
  if type(data) ~= "table" then return nil end
  if object.is_tensor(data) then
    if data.device == device then return data:copy() end
    data = data:plain()
  end
  if cl.kind(data.voxels) == "array" then return from_volume(call, device, data) end
  if cl.kind(data.array) ~= "array" then return nil end
  local element, shape = layout_of(call, data.array, data.shape)
  local made = create.upload(device, data.array, element, shape)
  return data.type == "bool" and made:cast "bool" or made
end

--- A tensor of zeros, or of one number, or with a copy of some data. With data alone, it has their type and shape.
---@param context clengine.Context
---@param name string the type
---@param shape integer[]|integer
---@param data any? a number, lists, an array, a buffer, a string of bytes, a tensor, a scan or a message
---@return clengine.Tensor
---@overload fun(context: clengine.Context, data: any): clengine.Tensor
function create.new(context, name, shape, data)
  local call = "tensor.new"
  local device = devices.of(call, context)
  if type(name) ~= "string" then
    errors.expect(shape == nil, call, 'a type such as "float" before the shape', name)
    return from_object(call, device, name) or create.from_list(call, device, name)
  end
  local element, wanted = types.check(call, name, device), dims.check(call, shape)
  if data == nil then
    return object.over(devices.allocate(device, element, wanted.count, wanted.count), wanted)
  end
  if type(data) == "number" or type(data) == "boolean" then
    return object.over(devices.allocate(device, element, wanted.count), wanted):assign(data)
  end
  local given = from_object(call, device, type(data) == "string" and cl.array(element.element, data) or data)
  if not given then return create.from_list(call, device, data, element, wanted) end
  if element.kind == "complex" and given.element == element.real and given.count == 2 * wanted.count then
    local pairs = given:reshape { wanted.count, 2 }:transpose()
    given = elementwise.complex(pairs:slice(1, 1, 1), pairs:slice(1, 2, 2))
  end
  check_count(call, wanted, given.count)
  given = given:reshape(wanted)
  return given.element == element and given or given:cast(name)
end

--- A tensor over a buffer's own memory.
---@param buffer clengine.Buffer
---@param shape integer[]? one axis by default
---@return clengine.Tensor
function create.view(buffer, shape)
  local call = "tensor.view"
  errors.expect(cl.kind(buffer) == "buffer", call, "a buffer", buffer)
  if buffer.closed then errors.raise("%s: the buffer is closed", call) end
  if buffer.access == "write" then errors.raise("%s: the buffer is write-only for kernels", call) end
  local element, wanted = layout_of(call, buffer, shape)
  if buffer.type ~= element.element then buffer = buffer:view(element.element) end
  return object.over(devices.borrow(devices.of(call, buffer.context), element, buffer), wanted)
end

---@param call string
---@param what string
---@param number any
local function check_finite(call, what, number)
  errors.expect(
    type(number) == "number" and number - number == 0,
    call,
    "a finite number as " .. what,
    number
  )
end

--- first + step * (0, 1, 2 and so on)
---@param device clengine.tensor.Device
---@param element clengine.tensor.Type
---@param count integer
---@param first number
---@param step number
---@return clengine.Tensor
local function progression(device, element, count, first, step)
  local shape = dims.of { count }
  local index = count < named.int.most and named.int or named.long
  local is_whole = element.is_integer and math.type(first) == "integer" and math.type(step) == "integer"
  local wide = is_whole and named.long
    or element.real == named.double and named.double
    or element.is_integer and (device.narrowed[named.double] or named.double)
    or named.float
  local steps =
    object.lazy(device, graph.node("cast", wide, shape, graph.range(index, shape, 0, shape.strides)))
  local values = steps * step + first
  return wide == element and values or (element.is_integer and values:floor() or values):cast(element.name)
end

--- The numbers that a `for` loop would give: long if all three are integers, and else float.
---@param context clengine.Context
---@param first number
---@param last number? included; with none, the range is from 1 to `first`
---@param step number?
---@param options { type: string? }?
---@return clengine.Tensor
function create.range(context, first, last, step, options)
  local call = "tensor.range"
  local device, given = devices.of(call, context), { first, last, step, options }
  local count = options and 4 or step and 3 or last and 2 or 1
  options = errors.check_options(
    call,
    type(given[count]) == "table" and table.remove(given, count) or nil,
    { "type" }
  )
  first, last, step = given[2] and given[1] or 1, given[2] or given[1], given[3] or 1
  check_finite(call, "the first", first)
  check_finite(call, "the last", last)
  check_finite(call, "the step", step)
  errors.expect(step ~= 0, call, "a step other than 0", step)
  local is_whole = math.type(first + last + step) == "integer"
  -- A step such as 0.1 is not exact, and the last number should not be lost to that.
  local steps = is_whole and (last - first) // step or math.floor((last - first) / step * (1 + 1e-12))
  local element = types.check(call, options.type or is_whole and "long" or "float", device)
  for _, bound in ipairs(element.is_integer and steps >= 0 and { first, first + steps * step } or {}) do
    if
      not types.holds(element, bound --[[@as integer]])
    then
      errors.raise("%s: %s does not fit the type %s", call, bound, element.name)
    end
  end
  return progression(device, element, dims.check(call, math.max(steps + 1, 0)).count, first, step)
end

--- So many evenly spaced numbers, with both ends.
---@param context clengine.Context
---@param first number
---@param last number
---@param count integer
---@param options { type: string? }? float by default
---@return clengine.Tensor
function create.linspace(context, first, last, count, options)
  local call = "tensor.linspace"
  local device = devices.of(call, context)
  local element = types.check(call, errors.check_options(call, options, { "type" }).type or "float", device)
  check_finite(call, "the first", first)
  check_finite(call, "the last", last)
  count = dims.check(call, dims.check_whole(call, "the count", count)).count
  local spaced = progression(device, element, count, first, (last - first) / math.max(count - 1, 1))
  if count < 2 then return spaced end
  return elementwise.where(
    progression(device, named.int, count, count - 1, -1),
    spaced,
    element.is_integer and last // 1 | 0 or last
  )
end

--- Each context's own stream, for fills with no seed.
---@type table<clengine.tensor.Device, clengine.algorithms.Generator>
local generators = setmetatable({}, { __mode = "k" })

---@param name "uniform"|"normal"
---@param parameters string[]
---@return fun(context: clengine.Context, shape: integer[]|integer, options: table?): clengine.Tensor
local function random(name, parameters)
  return function(context, shape, options)
    local call = "tensor." .. name
    local device = devices.of(call, context)
    options = errors.check_options(call, options, { "type", "seed", table.unpack(parameters) })
    local element, wanted = types.check(call, options.type or "float", device), dims.check(call, shape)
    errors.expect(
      element.element == element.name,
      call .. ": type",
      "an integer or floating type",
      element.name
    )
    generators[device] = generators[device] or algorithms.random(0, { stream = 1 })
    local generator = options.seed and algorithms.random(options.seed) or generators[device]
    local storage = devices.allocate(device, element, wanted.count)
    generator[name](
      generator,
      storage.buffer,
      { [parameters[1]] = options[parameters[1]], [parameters[2]] = options[parameters[2]] }
    )
    return object.over(storage, wanted)
  end
end

create.uniform = random("uniform", { "low", "high" })
create.normal = random("normal", { "mean", "deviation" })

return create
