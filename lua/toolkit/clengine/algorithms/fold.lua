--- Reductions and scans.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"
local operators = require "clengine.algorithms.operators"
local options = require "clengine.options"
local shapes = require "clengine.shapes"
local types = require "clengine.algorithms.types"

local fold = {}

local NOT_FOUND = 0xFFFFFFFF -- no span is that long

local SAFE_SCALE = 2.0 ^ -64 -- no sum of finite terms overflows under it
local CACHED_BYTES = 1 << 16 -- two such spans fit any core's second-level cache
local EMPTY = { sum = 0, product = 1 }

--- Room for a total for each span and one for them all. A compensated total is a value and its error.
---@param plan clengine.algorithms.Plan
---@param spans integer
---@return clengine.Buffer
local function new_totals(plan, spans)
  return plan.program.context:buffer(plan.compensated and plan.total .. "2" or plan.total, spans + 1)
end

--- Finds the total of all spans, and if there are several, the total before each.
---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param split clengine.algorithms.Split
---@param totals clengine.Buffer
---@param scale number
---@return integer whole where the total of all is, from 0
local function total_spans(plan, buffer, split, totals, scale)
  launch.spans(plan.program, "total_spans", split, buffer, plan.identity, cl.value("float", scale), totals)
  if split.spans == 1 then return 0 end
  launch.group(plan.program, "scan_totals", totals, cl.value("uint", split.spans), plan.identity)
  return split.spans
end

---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param scale number
---@return any
local function total(plan, buffer, scale)
  local split = launch.split(buffer)
  local totals <close> = new_totals(plan, split.spans)
  local whole = total_spans(plan, buffer, split, totals, scale)
  local found <close> = totals:read { first = whole + 1, count = 1 }
  if not plan.compensated then return found[1] end
  local value, lost = found[1][1], found[1][2]
  if types.is_finite(lost) then return (lost == 0 and value or value + lost) / scale end
  -- Either a term is not finite, or a partial sum overflowed that the whole may not.
  return scale == 1 and total(plan, buffer, SAFE_SCALE) or value
end

--- All elements joined by an operator.
---@param buffer clengine.Buffer
---@param operator "sum"|"product"|"min"|"max"|string? or an associative expression in `a` and `b`; by default "sum"
---@param given { identity: any, type: string? }? for an expression: what changes nothing, and the type of `a` and `b`
---@return any
function fold.reduce(buffer, operator, given)
  local call = "algorithms.reduce"
  check.buffer(call, buffer, "read")
  given = errors.check_options(call, given, { "identity", "type" })
  operator = operator == nil and "sum" or operator
  local plan =
    operators.plan(call, buffer, { operator = operator, identity = given.identity, type = given.type })
  if #buffer > 0 then return total(plan, buffer, 1) end
  local empty = EMPTY[operator] or given.identity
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
  local split = launch.split(buffer)
  local totals <close> = new_totals(plan, split.spans)
  local firsts <close> = buffer.context:buffer("uint", split.spans)
  firsts:fill(NOT_FOUND):close()
  local whole = total_spans(plan, buffer, split, totals, 1)
  launch.spans(
    plan.program,
    "find_first",
    split,
    buffer,
    plan.identity,
    totals,
    cl.value("uint", whole),
    firsts
  )
  local extreme <close> = launch.request(totals, whole + 1)
  local position = #buffer + 1
  for span, offset in ipairs(launch.fetch(firsts)) do
    if offset ~= NOT_FOUND then position = math.min(position, (span - 1) * split.length + offset + 1) end
  end
  return position, extreme[1]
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
  local totals <close> = new_totals(plan, split.spans)
  if split.spans > 1 then total_spans(plan, buffer, split, totals, 1) end
  launch.spans(plan.program, "scan_spans", split, buffer, plan.identity, totals, exclusive, target)
end

---@param plan clengine.algorithms.Plan
---@param buffer clengine.Buffer
---@param exclusive clengine.Value
---@param target clengine.Buffer
local function scan_in_one_pass(plan, buffer, exclusive, target)
  local context, span = buffer.context, CACHED_BYTES // cl.sizeof(buffer.type)
  local spans = shapes.pieces(#buffer, span)
  local totals <close> = new_totals(plan, spans)
  local marks <close> = context:buffer("uint", 1 + spans)
  local range = shapes.exact(context.device, { math.min(context.device.compute_units, spans) })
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

local SCAN_OPTIONS = options.declare {
  { "exclusive", options.boolean },
  { "into", options.any },
  { "operator", options.any, default = "sum" },
  { "identity", options.any },
  { "type", options.any },
}

--- Replaces each element by the total of those up to it.
---@param buffer clengine.Buffer
---@param given clengine.algorithms.ScanOptions?
---@return clengine.Buffer results
function fold.scan(buffer, given)
  local call = "algorithms.scan"
  local chosen = SCAN_OPTIONS:check(call, given)
  local target = chosen.into or buffer
  chosen.target = target
  check.buffer(call, buffer, chosen.into and "read" or "read_write")
  check.buffer(call .. ": into", target, "write")
  check.alike(call, "the buffer", buffer, "into", target)
  local plan = operators.plan(call, buffer, chosen)
  if #buffer == 0 then return target end
  local scan = shapes.is_cpu(buffer.context.device) and scan_in_one_pass or scan_in_two_passes
  scan(plan, buffer, cl.value("uint", chosen.exclusive and 1 or 0), target)
  return target
end

return fold
