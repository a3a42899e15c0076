--- A stable radix sort, with one spare copy of its input.
---
--- Only the digits that vary get a pass, lowest first. A CPU does better by dealing the keys into buckets that fit
--- its cache, if they share out evenly among the cores.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"
local types = require "clengine.algorithms.types"

local sort = {}

-- As in kernels/algorithms/keys.h.
local DIGIT_BITS, DIGITS, BY_CHART, CHART_BYTES = 8, 256, 64, 16 + (1 << 16)
local MAX_BUCKET = (1 << 32) - 1

---@class clengine.algorithms.Side
---@field keys clengine.Buffer
---@field values clengine.Buffer the keys again, if there are no values

---@class clengine.algorithms.Sorting
---@field program clengine.Program
---@field split clengine.algorithms.Split
---@field flip clengine.Value
---@field counts clengine.Buffer
---@field chart clengine.Buffer any buffer at all, until one is drawn
---@field from clengine.algorithms.Side where the data are now
---@field to clengine.algorithms.Side

--- The fewest digits that cover every bit in which keys differ, as their shifts, lowest first.
---@param job clengine.algorithms.Sorting
---@return integer[]
local function varying_digits(job)
  local split, varying = job.split, 0
  local found <close> = job.counts.context:buffer("ulong", split.spans)
  launch.spans(job.program, "find_varying_bits", split, job.from.keys, job.flip, found)
  for _, bits in ipairs(launch.fetch(found)) do
    varying = varying | bits
  end
  local shifts = {}
  for bit = 63, 0, -1 do
    if varying >> bit & 1 == 1 and bit < (shifts[1] or 64) then
      table.insert(shifts, 1, math.max(bit - DIGIT_BITS + 1, 0))
    end
  end
  return shifts
end

---@param job clengine.algorithms.Sorting
---@param shift integer
local function count_digits(job, shift)
  local split, by = job.split, cl.value("uint", shift)
  launch.spans(job.program, "count_digits", split, job.from.keys, job.flip, by, job.chart, job.counts)
end

---@param job clengine.algorithms.Sorting
---@param shift integer
local function move_by_digit(job, shift)
  local split, from, to, by = job.split, job.from, job.to, cl.value("uint", shift)
  launch.spans(
    job.program,
    "move_by_digit",
    split,
    from.keys,
    job.flip,
    by,
    job.chart,
    job.counts,
    to.keys,
    from.values,
    to.values
  )
  job.from, job.to = to, from
end

--- Whether the digit just counted leaves no core with much more than its share.
---@param job clengine.algorithms.Sorting
---@return boolean
local function shares_evenly(job)
  if job.split.spans == 1 then return true end
  local counts, sizes = launch.fetch(job.counts), {}
  for position, count in ipairs(counts) do
    sizes[position % DIGITS + 1] = (sizes[position % DIGITS + 1] or 0) + count
  end
  local share = #job.from.keys / math.min(job.counts.context.device.compute_units, job.split.spans)
  return math.max(table.unpack(sizes)) <= math.min(share / 4, MAX_BUCKET)
end

--- Deals the keys by a digit and sorts each bucket, or returns false and moves nothing.
---@param job clengine.algorithms.Sorting
---@param shift integer
---@return boolean
local function try_buckets(job, shift)
  count_digits(job, shift)
  if not shares_evenly(job) then return false end
  move_by_digit(job, shift)
  local dealt, home, spans = job.from, job.to, cl.value("uint", job.split.spans)
  local range = { global = { DIGITS }, group = { 1 } }
  launch.run(
    job.program,
    "sort_buckets",
    range,
    dealt.keys,
    home.keys,
    dealt.values,
    home.values,
    job.counts,
    spans,
    job.flip
  )
  job.from, job.to = home, dealt
  return true
end

--- The highest digit serves for integers that are spread evenly. Other keys need a chart.
---@param job clengine.algorithms.Sorting
---@param shifts integer[]
---@return boolean sorted
local function sort_in_buckets(job, shifts)
  local keys, is_small = job.from.keys, job.split.spans == 1
  if #shifts <= 2 or launch.group(keys.context.device) > 1 then return false end
  if (is_small or not types.scalars[keys.type].floating) and try_buckets(job, shifts[#shifts]) then
    return true
  end
  local chart <close> = keys.context:buffer("uchar", CHART_BYTES)
  launch.run(job.program, "draw_chart", launch.ONE_ITEM, keys, job.split.count, job.flip, chart)
  job.chart = chart
  local sorted = try_buckets(job, BY_CHART)
  job.chart = job.counts
  return sorted
end

---@param scalar clengine.algorithms.Scalar
---@param values clengine.Buffer?
---@return table
local function defines_for(scalar, values)
  local defines = { KEY = types.UNSIGNED[scalar.bytes] }
  if scalar.floating then
    local magnitude = -1 >> 65 - 8 * scalar.bytes
    defines.INFINITY_BITS = ("%#xu"):format(magnitude >> scalar.fraction_bits << scalar.fraction_bits)
  end
  return values and types.add_cargo(values.type, defines) or defines
end

---@param call string
---@param keys clengine.Buffer
---@param values clengine.Buffer?
---@param options any
local function sort_buffers(call, keys, values, options)
  local descending =
    check.flag(call .. ": descending", errors.check_options(call, options, { "descending" }).descending)
  if #keys < 2 then return end
  local context, scalar, split = keys.context, types.scalars[keys.type], launch.split(keys)
  local flip = scalar.signed and 1 << 8 * scalar.bytes - 1 or 0
  local counts <close> = context:buffer("uint", split.spans * DIGITS)
  local home = { keys = keys, values = values or keys }
  local job = {
    program = launch.program(context, "sort.cl", defines_for(scalar, values)),
    split = split,
    flip = cl.value("ulong", descending and ~flip or flip),
    counts = counts,
    chart = counts,
    from = home,
    to = home,
  }
  local shifts = varying_digits(job)
  if #shifts == 0 then return end

  local spare_keys <close> = context:buffer(keys.type, #keys)
  local spare_values <close> = values and context:buffer(values.type, #values)
  job.to = { keys = spare_keys, values = spare_values or spare_keys }
  if not sort_in_buckets(job, shifts) then
    for _, shift in ipairs(shifts) do
      count_digits(job, shift)
      move_by_digit(job, shift)
    end
  end
  if job.from == home then return end
  keys:copy(spare_keys):close()
  if values then values:copy(job.from.values):close() end
end

--- Sorts a buffer in place, ascending by default. -0 is less than +0, and NaNs come last.
---@param buffer clengine.Buffer
---@param options { descending: boolean? }?
---@return clengine.Buffer buffer
function sort.sort(buffer, options)
  check.scalars("algorithms.sort", buffer, "read_write")
  sort_buffers("algorithms.sort", buffer, nil, options)
  return buffer
end

--- Sorts keys in place, and moves values of any type with them. Equal keys keep their order.
---@param keys clengine.Buffer
---@param values clengine.Buffer
---@param options { descending: boolean? }?
---@return clengine.Buffer keys
---@return clengine.Buffer values
function sort.sort_by_key(keys, values, options)
  local call = "algorithms.sort_by_key"
  check.scalars(call .. ": keys", keys, "read_write")
  check.buffer(call .. ": values", values, "read_write")
  check.alike(call, "the keys", keys, "the values", values)
  sort_buffers(call, keys, values, options)
  return keys, values
end

return sort
