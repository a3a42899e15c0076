--- Compaction: the elements that meet a condition.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local expression = require "clengine.algorithms.expression"
local inputs = require "clengine.algorithms.inputs"
local launch = require "clengine.algorithms.launch"
local types = require "clengine.algorithms.types"

local CALL = "algorithms.compact"

---@param buffer clengine.Buffer
---@param condition any
---@param given any
---@return string source
---@return clengine.algorithms.Inputs inputs
local function as_expression(buffer, condition, given)
  if cl.kind(condition) == "buffer" then
    check.scalars(CALL .. ": flags", condition, "read")
    errors.expect(given == nil, CALL, "no inputs after a buffer of flags", given)
    return "flags != 0", { flags = condition }
  end
  errors.expect(
    type(condition) == "string",
    CALL,
    'a condition such as "x > 0", or a buffer of flags',
    condition
  )
  local all = { x = buffer }
  for _, name in ipairs(inputs.names(CALL, given == nil and {} or given)) do
    all[name] = given[name]
  end
  return condition, all
end

--- A new buffer of the elements for which a condition holds, in their order.
---@param buffer clengine.Buffer
---@param condition string|clengine.Buffer an expression in `x`, `i` and the inputs; or flags, of which 0 drops
---@param given clengine.algorithms.Inputs?
---@return clengine.Buffer
return function(buffer, condition, given)
  check.buffer(CALL, buffer, "read")
  local context, source, all = buffer.context, as_expression(buffer, condition, given)
  local bound = inputs.bind(CALL, all, buffer, "the buffer")
  local program = expression.program(
    context,
    "compact.cl",
    types.add_cargo(buffer.type, bound.defines),
    { call = CALL, text = source, result = "bool", parameters = bound.parameters, structs = bound.structs }
  )
  if #buffer == 0 then return context:buffer(buffer.type, 0) end

  local split = launch.split(buffer)
  local counts <close> = context:buffer("uint", split.spans)
  launch.spans(program, "count_kept", split, counts, table.unpack(bound.arguments))
  local starts = { 0 }
  for span, count in ipairs(launch.fetch(counts)) do
    starts[span + 1] = starts[span] + count
  end
  local kept = context:buffer(buffer.type, starts[#starts])
  if #kept == 0 then return kept end
  local places <close> = context:buffer("ulong", starts)
  launch.spans(program, "move_kept", split, buffer, kept, places, table.unpack(bound.arguments))
  return kept
end
