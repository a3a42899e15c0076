--- Compaction: the elements that meet a condition.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local expression = require "clengine.algorithms.expression"
local fold = require "clengine.algorithms.fold"
local inputs = require "clengine.algorithms.inputs"
local launch = require "clengine.algorithms.launch"
local shapes = require "clengine.shapes"
local types = require "clengine.algorithms.types"

local CALL = "algorithms.compact"

-- A GPU moves the elements into room for them all while their count travels to the host, and they are then copied to
-- a buffer of the right length. Beyond this size, the room and the copy cost more than waiting for the count.
local SPARE_BYTES = 1 << 25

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

--- Where each span's elements go, and last how many there are.
---@param counts clengine.Buffer one for each span, and a zero
---@return clengine.Buffer places
---@return integer? total if it is known already
local function find_places(counts)
  local context = counts.context
  if not shapes.is_cpu(context.device) then
    return fold.scan(counts, { exclusive = true, into = context:buffer("ulong", #counts) })
  end
  local places, before = launch.fetch(counts), 0
  for span, count in ipairs(places) do
    places[span], before = before, before + count
  end
  return context:buffer("ulong", places), places[#places]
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
    types.add_payload(buffer.type, bound.defines),
    { call = CALL, text = source, result = "bool", parameters = bound.parameters, structs = bound.structs }
  )
  if #buffer == 0 then return context:buffer(buffer.type, 0) end

  local split = launch.split(buffer, { bytes = bound.bytes })
  local counts <close> = context:buffer("uint", split.spans + 1)
  launch.spans(program, "count_kept", split, counts, table.unpack(bound.arguments))
  local places <close>, total = find_places(counts)
  local function move_into(room)
    local moved = context:buffer(buffer.type, room)
    if room > 0 then
      launch.spans(program, "move_kept", split, buffer, moved, places, table.unpack(bound.arguments))
    end
    return moved
  end
  if total then return move_into(total) end

  local counted <close> = launch.request(places, #places)
  if buffer.bytes > SPARE_BYTES then return move_into(counted[1]) end
  local spare <close> = move_into(#buffer)
  local kept = context:buffer(buffer.type, counted[1])
  kept:copy(spare, { count = #kept }):close()
  return kept
end
