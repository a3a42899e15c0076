--- A stable radix sort, with one spare copy of its input.
---
--- Only the digits that vary get a pass, lowest first. A CPU does better by dealing the keys into buckets that fit
--- its cache, if they share out evenly among the cores.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local fold = require "clengine.algorithms.fold"
local launch = require "clengine.algorithms.launch"
local options = require "clengine.options"
local shapes = require "clengine.shapes"
local types = require "clengine.algorithms.types"

local sort = {}

-- As in kernels/algorithms/keys.h.
local DIGIT_BITS, DIGITS, BY_SPLITTERS, SPLITTER_BYTES = 8, 256, 64, 16 + (1 << 16)
local MAX_TILE = 4096 -- as in scatter.h
local MAX_BUCKET = (1 << 32) - 1

--- The longest row for `sort.rows`, whose tile then fits a GPU's local memory.
sort.LONGEST_ROW = 2048
local MOST_LANES = 8 -- each has a row in the tile, which should stay in the cache

sort.OPTIONS = options.declare { { "descending", options.boolean } }

---@class clengine.algorithms.Side
---@field keys clengine.Buffer
---@field values clengine.Buffer the keys again, if there are no values

---@class clengine.algorithms.Sorting
---@field program clengine.Program
---@field split clengine.algorithms.Split
---@field flip clengine.Value
---@field counts clengine.Buffer
---@field splitters clengine.Buffer any buffer at all, until they are picked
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
  launch.spans(job.program, "count_digits", split, job.from.keys, job.flip, by, job.splitters, job.counts)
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
    job.splitters,
    job.counts,
    to.keys,
    from.values,
    to.values
  )
  job.from, job.to = to, from
end

--- The same on a GPU, where a scan of the counts comes first, so that a work-group reads only its own.
---@param job clengine.algorithms.Sorting
---@param shift integer
local function scatter_tiles(job, shift)
  local from, to, by = job.from, job.to, cl.value("uint", shift)
  local places <close> = job.counts.context:buffer("ulong", #job.counts)
  fold.scan(job.counts, { exclusive = true, into = places })
  launch.spans(
    job.program,
    "scatter_tiles",
    job.split,
    from.keys,
    job.flip,
    by,
    places,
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

--- The highest digit serves for integers that are spread evenly. Other keys need splitters from a sample.
---@param job clengine.algorithms.Sorting
---@param shifts integer[]
---@return boolean sorted
local function sort_in_buckets(job, shifts)
  local keys, is_small = job.from.keys, job.split.spans == 1
  if #shifts <= 2 or not shapes.is_cpu(keys.context.device) then return false end
  if (is_small or not types.scalars[keys.type].floating) and try_buckets(job, shifts[#shifts]) then
    return true
  end
  local splitters <close> = keys.context:buffer("uchar", SPLITTER_BYTES)
  launch.run(job.program, "pick_splitters", launch.ONE_ITEM, keys, job.split.count, job.flip, splitters)
  job.splitters = splitters
  local sorted = try_buckets(job, BY_SPLITTERS)
  job.splitters = job.counts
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
  return values and types.add_payload(values.type, defines) or defines
end

--- What keys.h turns a key into its rank with.
---@param scalar clengine.algorithms.Scalar
---@param descending boolean?
---@return clengine.Value
local function flip_for(scalar, descending)
  local flip = scalar.signed and 1 << 8 * scalar.bytes - 1 or 0
  return cl.value("ulong", descending and ~flip or flip)
end

---@param call string
---@param keys clengine.Buffer
---@param values clengine.Buffer?
---@param given any
local function sort_buffers(call, keys, values, given)
  local descending = sort.OPTIONS:check(call, given).descending
  if #keys < 2 then return end
  local context, scalar = keys.context, types.scalars[keys.type]
  local bytes = scalar.bytes + (values and cl.sizeof(values.type) or 0)
  local split = launch.split(keys, { bytes = bytes, multiple = MAX_TILE })
  local counts <close> = context:buffer("uint", split.spans * DIGITS)
  local home = { keys = keys, values = values or keys }
  local job = {
    program = launch.program(context, "sort.cl", defines_for(scalar, values)),
    split = split,
    flip = flip_for(scalar, descending),
    counts = counts,
    splitters = counts,
    from = home,
    to = home,
  }
  local shifts = varying_digits(job)
  if #shifts == 0 then return end

  local spare_keys <close> = context:buffer(keys.type, #keys)
  local spare_values <close> = values and context:buffer(values.type, #values)
  job.to = { keys = spare_keys, values = spare_values or spare_keys }
  if not sort_in_buckets(job, shifts) then
    local move = shapes.is_cpu(context.device) and move_by_digit or scatter_tiles
    for _, shift in ipairs(shifts) do
      count_digits(job, shift)
      move(job, shift)
    end
  end
  if job.from == home then return end
  keys:copy(spare_keys):close()
  if values then values:copy(job.from.values):close() end
end

--- Sorts a buffer in place, ascending by default. -0 is less than +0, and NaNs come last.
---@param buffer clengine.Buffer
---@param given { descending: boolean? }?
---@return clengine.Buffer buffer
function sort.sort(buffer, given)
  check.scalars("algorithms.sort", buffer, "read_write")
  sort_buffers("algorithms.sort", buffer, nil, given)
  return buffer
end

--- Sorts keys in place, and moves values of any type with them. Equal keys keep their order.
---@param keys clengine.Buffer
---@param values clengine.Buffer
---@param given { descending: boolean? }?
---@return clengine.Buffer keys
---@return clengine.Buffer values
function sort.sort_by_key(keys, values, given)
  local call = "algorithms.sort_by_key"
  check.scalars(call .. ": keys", keys, "read_write")
  check.buffer(call .. ": values", values, "read_write")
  check.alike(call, "the keys", keys, "the values", values)
  sort_buffers(call, keys, values, given)
  return keys, values
end

--- Sorts each row of a buffer into another, or gives the positions that would. It checks nothing.
---@param keys clengine.Buffer of scalars, in whole rows and not empty
---@param length integer of a row, from 2 to LONGEST_ROW
---@param results clengine.Buffer like the keys; or of long, for positions from 1
---@param wanted { descending: boolean?, positions: boolean? }
function sort.rows(keys, length, results, wanted)
  local context, scalar = keys.context, types.scalars[keys.type]
  local defines, rows = defines_for(scalar), math.min(launch.width(context.device), MOST_LANES)
  defines.WIDTH, defines.TILE, defines.POSITIONS = rows, sort.LONGEST_ROW, wanted.positions or false
  defines.RANK = types.UNSIGNED[math.max(scalar.bytes, 4)]
  while 2 * rows * length <= sort.LONGEST_ROW do
    rows = 2 * rows
  end
  launch.spans(
    launch.program(context, "sort_rows.cl", defines),
    "sort_rows",
    launch.split(keys, { longest = rows * length }),
    keys,
    cl.value("uint", length),
    cl.value("uint", rows),
    flip_for(scalar, wanted.descending),
    results
  )
end

return sort
