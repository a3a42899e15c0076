--- The range, mean and histogram of a volume's stored values, found on the device.
local cl = require "clengine"
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"

local statistics = {}

---@class clengine.VolumeStatistics
---@field count integer how many values are finite; with none, the other three are 0
---@field min number
---@field max number
---@field mean number

local RUN, RUNS_PER_ITEM, RESULTS_PER_ITEM = 16, 1024, 5 -- as in kernels/volume/statistics.cl
local MAX_SAMPLED_RUNS = (1 << 21) // RUN
local MAX_BINS, MAX_ROWS = 1 << 16, 16
local GPU_GROUP = 64

---@param total integer
---@param size integer
---@return integer
local function pieces(total, size)
  return (total + size - 1) // size
end

--- The program that serves both functions for one type of voxel.
---@param context clengine.Context
---@param voxel_type clengine.Type
---@return clengine.Program
function statistics.build(context, voxel_type)
  return context:program_file("clengine/volume/statistics.cl", { defines = { VOXEL = tostring(voxel_type) } })
end

---@param call string
---@param context any
---@param buffer any
---@param program any
local function check(call, context, buffer, program)
  errors.expect(cl.kind(context) == "context", call, "a context", context)
  errors.expect(cl.kind(buffer) == "buffer", call, "a buffer", buffer)
  errors.expect(grid.TYPES[buffer.type], call, "a buffer of char, uchar, short, ushort or float", buffer.type)
  errors.expect(program == nil or cl.kind(program) == "program", call, "a program or nil", program)
end

--- A CPU thread reads best alone and in order; a GPU's neighbouring items read neighbouring runs.
---@param context clengine.Context
---@param kernel clengine.Kernel
---@return integer
local function group_size(context, kernel)
  return cl.vector_width(context.device) > 1 and 1 or math.min(GPU_GROUP, kernel.max_group)
end

---@param bits integer
---@param voxel_type clengine.Type
---@return number
local function value_of(bits, voxel_type)
  return voxel_type == "float" and string.unpack("f", string.pack("i4", bits)) or bits
end

---@param results integer[]
---@param voxel_type clengine.Type
---@return clengine.VolumeStatistics
local function combine(results, voxel_type)
  local count, sum, low, high = 0, 0.0, math.huge, -math.huge
  for first = 1, #results, RESULTS_PER_ITEM do
    local own_count, own_low, own_high, own_sum, shift =
      table.unpack(results, first, first + RESULTS_PER_ITEM - 1)
    if own_count > 0 then
      count, sum = count + own_count, sum + own_sum * 2.0 ^ -shift
      low, high = math.min(low, value_of(own_low, voxel_type)), math.max(high, value_of(own_high, voxel_type))
    end
  end
  if count == 0 then return { count = 0, min = 0, max = 0, mean = 0 } end
  return { count = count, min = low, max = high, mean = sum / count }
end

--- The range and mean of a buffer's finite values.
---@param context clengine.Context
---@param buffer clengine.Buffer
---@param program clengine.Program? one that includes "clengine/volume/statistics.cl", to spare a build
---@return clengine.VolumeStatistics
function statistics.summarise(context, buffer, program)
  check("volume.statistics", context, buffer, program)
  local own <close> = not program and statistics.build(context, buffer.type) or nil
  local kernel <close> = assert(program or own):kernel "volume_statistics"
  local group = group_size(context, kernel)
  local items = pieces(#buffer, group * RUNS_PER_ITEM * RUN) * group
  local results <close> = context:buffer("long", items * RESULTS_PER_ITEM)
  kernel:enqueue({ global = { items }, group = { group } }, buffer, cl.value("ulong", #buffer), results)
  local found <close> = results:read()
  return combine(found:totable(), buffer.type)
end

---@param rows integer[] each with one bin more, for what was left out
---@param bins integer
---@return integer[]
local function add_rows(rows, bins)
  local counts = {}
  for bin = 1, bins do
    local count = 0
    for position = bin, #rows, bins + 1 do
      count = count + rows[position]
    end
    counts[bin] = count
  end
  return counts
end

--- Counts values in equal bins from `low` to `high`, both included. Of a buffer with more than 2^21 values, at
--- most that many are counted, spread evenly over it.
---@param context clengine.Context
---@param buffer clengine.Buffer
---@param low number
---@param high number
---@param bins integer
---@param program clengine.Program? one that includes "clengine/volume/statistics.cl", to spare a build
---@return integer[]
function statistics.histogram(context, buffer, low, high, bins, program)
  local call = "volume.histogram"
  check(call, context, buffer, program)
  errors.expect(grid.is_finite(low), call .. ": low", "a finite number", low)
  errors.expect(grid.is_finite(high) and high >= low, call .. ": high", "a finite number, low or more", high)
  errors.expect(grid.is_count(bins) and bins <= MAX_BINS, call .. ": bins", "1 to " .. MAX_BINS, bins)
  bins = math.floor(bins)

  local own <close> = not program and statistics.build(context, buffer.type) or nil
  local kernel <close> = assert(program or own):kernel "volume_histogram"
  local runs = pieces(#buffer, RUN)
  local every = math.max(1, pieces(runs, MAX_SAMPLED_RUNS))
  local largest = math.max(math.abs(low), math.abs(high))
  local scale = largest > 2 ^ 64 and 2 ^ -64 or largest < 2 ^ -64 and 2 ^ 64 or 1
  local group, groups = group_size(context, kernel), math.min(context.device.compute_units, MAX_ROWS)
  local rows <close> = context:buffer("uint", groups * (bins + 1))
  kernel:enqueue(
    { global = { groups * group }, group = { group } },
    buffer,
    cl.value("ulong", #buffer),
    cl.value("uint", pieces(runs, every)),
    cl.value("uint", every),
    cl.value("float", scale),
    cl.value("float", low * scale),
    cl.value("float", high * scale),
    cl.value("int", bins),
    rows
  )
  local found <close> = rows:read()
  return add_rows(found:totable(), bins)
end

return statistics
