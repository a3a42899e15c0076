--- Reductions and scans.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"
local operators = require "clengine.algorithms.operators"
local types = require "clengine.algorithms.types"

local fold = {}

local NOT_FOUND = 0xFFFFFFFF -- no span is that long

local SAFE_SCALE = 2.0 ^ -64 -- no sum of finite terms overflows under it
local CACHED_BYTES = 1 << 16 -- two such spans fit any core's second-level cache
local EMPTY = { sum = 0, product = 1 }

---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param split clengine.algorithms.Split
---@param totals clengine.Buffer a value and its error for each span
---@param scale number
local function total_spans(plan, buffer, split, totals, scale)
  local scaled = cl.value("float", scale)
  launch.spans(plan.program, "total_spans", split, buffer, plan.identity, scaled, totals)
end

---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param scale number
---@return any
local function total(plan, buffer, scale)
  local split = launch.split(buffer)
  local totals <close> = buffer.context:buffer(plan.total, 2 * split.spans)
  total_spans(plan, buffer, split, totals, scale)
  if split.spans > 1 then
    launch.run(
      plan.program,
      "total_all",
      launch.ONE_ITEM,
      totals,
      cl.value("uint", split.spans),
      plan.identity
    )
  end
  local found <close> = totals:read { count = 2 }
  local value, lost = found[1], found[2]
  if not plan.compensated then return value end
  if types.is_finite(lost) then return (lost == 0 and value or value + lost) / scale end
  -- Either a term is not finite, or a partial sum overflowed that the whole may not.
  return scale == 1 and total(plan, buffer, SAFE_SCALE) or value
end

--- All elements joined by an operator.
---@param buffer clengine.Buffer
---@param operator "sum"|"product"|"min"|"max"|string? or an associative expression in `a` and `b`; by default "sum"
---@param options { identity: any, type: string? }? for an expression: what changes nothing, and the type of `a` and `b`
---@return any
function fold.reduce(buffer, operator, options)
  local call = "algorithms.reduce"
  check.buffer(call, buffer, "read")
  options = errors.check_options(call, options, { "identity", "type" })
  operator = operator == nil and "sum" or operator
  local plan =
    operators.plan(call, buffer, { operator = operator, identity = options.identity, type = options.type })
  if #buffer > 0 then return total(plan, buffer, 1) end
  local empty = EMPTY[operator] or options.identity
  if not empty then errors.raise("%s: an empty buffer has no %simum", call, operator) end
  return cl.array(plan.total, { empty })[1]
end

---@param operator "min"|"max"
---@param buffer clengine.Buffer
---@return integer position
---@return number value
local function find_extreme(operator, buffer)
  local call = "algorithms.arg" .. operator
  check.buffer(call, buffer, "read")
  local plan = operators.plan(call, buffer, { operator = operator })
  if #buffer == 0 then errors.raise("%s: an empty buffer has no %simum", call, operator) end
  local value, split = total(plan, buffer, 1), launch.split(buffer)
  local firsts <close> = buffer.context:buffer("uint", split.spans)
  firsts:fill(NOT_FOUND):close()
  local wanted = cl.value(plan.total, value)
  launch.spans(plan.program, "find_first", split, buffer, plan.identity, wanted, firsts)
  local position = #buffer + 1
  for span, offset in ipairs(launch.fetch(firsts)) do
    if offset ~= NOT_FOUND then position = math.min(position, (span - 1) * split.length + offset + 1) end
  end
  return position, value
end

--- The first position of the least element, from 1, and that element.
---@param buffer clengine.Buffer
---@return integer position
---@return number value
function fold.argmin(buffer)
  return find_extreme("min", buffer)
end

--- The first position of the greatest element, from 1, and that element.
---@param buffer clengine.Buffer
---@return integer position
---@return number value
function fold.argmax(buffer)
  return find_extreme("max", buffer)
end

---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param exclusive clengine.Value
---@param target clengine.Buffer
local function scan_in_two_passes(plan, buffer, exclusive, target)
  local split = launch.split(buffer)
  local totals <close> = buffer.context:buffer(plan.total, 2 * split.spans)
  if split.spans > 1 then total_spans(plan, buffer, split, totals, 1) end
  launch.spans(plan.program, "scan_spans", split, buffer, plan.identity, totals, exclusive, target)
end

---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param exclusive clengine.Value
---@param target clengine.Buffer
local function scan_in_one_pass(plan, buffer, exclusive, target)
  local context, span = buffer.context, CACHED_BYTES // cl.sizeof(buffer.type)
  local spans = launch.pieces(#buffer, span)
  local totals <close> = context:buffer(plan.total, 2 * spans)
  local marks <close> = context:buffer("uint", 1 + spans)
  local range = { global = { math.min(context.device.compute_units, spans) }, group = { 1 } }
  local count, length = cl.value("ulong", #buffer), cl.value("ulong", span)
  launch.run(
    plan.program,
    "scan_in_one_pass",
    range,
    buffer,
    count,
    length,
    plan.identity,
    totals,
    exclusive,
    target,
    marks
  )
end

---@class clengine.algorithms.ScanOptions
---@field exclusive boolean? whether each result leaves its own element out
---@field into clengine.Buffer? takes the results, in its own type, in place of the input
---@field operator string? as for `reduce`
---@field identity any as for `reduce`
---@field type string? as for `reduce`

--- Replaces each element by the total of those up to it.
---@param buffer clengine.Buffer
---@param options clengine.algorithms.ScanOptions?
---@return clengine.Buffer results
function fold.scan(buffer, options)
  local call = "algorithms.scan"
  options = errors.check_options(call, options, { "exclusive", "into", "operator", "identity", "type" })
  local target, exclusive = options.into or buffer, check.flag(call .. ": exclusive", options.exclusive)
  check.buffer(call, buffer, options.into and "read" or "read_write")
  check.buffer(call .. ": into", target, "write")
  check.alike(call, "the buffer", buffer, "into", target)
  local plan = operators.plan(call, buffer, {
    operator = options.operator == nil and "sum" or options.operator,
    identity = options.identity,
    type = options.type,
    target = target,
    exclusive = exclusive,
  })
  if #buffer == 0 then return target end
  local device = buffer.context.device
  local scan = device.type == "cpu" and launch.group(device) == 1 and scan_in_one_pass or scan_in_two_passes
  scan(plan, buffer, cl.value("uint", exclusive and 1 or 0), target)
  return target
end

return fold
