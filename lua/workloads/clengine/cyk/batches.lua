--- Divides sentences into batches within a memory budget, and chooses each batch's schedule.
local plan = require "clengine.cyk.plan"
local shapes = require "clengine.shapes"

local batches = {}

-- Besides its charts, a batch has its tokens and the steps of its derivations.
local MAX_SENTENCES, MAX_BATCH_NUMBERS = 8192, 1 << 21
-- On a CPU, smaller charts gain less from more cores than they lose to launches.
local SHORTEST_FOR_ROWS, LEAST_WORK_IN_A_ROW = 128, 1 << 21
-- About how many times more a core takes by rows, which pass over the whole chart instead of staying in its cache.
local ROW_COST = { bits = 1.5, dense = 5, sparse = 5 }

---@param engine clengine.cyk.Engine
---@param wanted string? the schedule that the user asked for
---@return boolean[] by_rows the schedules that may be used
local function schedules(engine, wanted)
  if wanted == "rows" or engine.work_group > 1 and engine.layout == "bits" then return { true } end
  return wanted and { false } or { false, true }
end

--- The least budget under which a sentence can be parsed.
---@param engine clengine.cyk.Engine
---@param length integer
---@param wanted string?
---@return number bytes
function batches.least_memory(engine, length, wanted)
  return plan.make(engine, length, schedules(engine, wanted)[1]).slot_bytes
end

--- Rows suit a GPU, and a long sentence that would keep one core busy after the others had parsed all the rest.
---@param engine clengine.cyk.Engine
---@param sentences integer[][]
---@param first integer
---@return boolean
local function prefers_rows(engine, sentences, first)
  local length, cores = #sentences[first], engine.context.device.compute_units
  if not shapes.is_cpu(engine.context.device, engine.width) then return true end
  local row_work = length ^ 2 * engine.form.pair_count / (engine.layout == "bits" and 32 * engine.width or 1)
  if length < SHORTEST_FOR_ROWS or row_work < LEAST_WORK_IN_A_ROW then return false end
  local spare_work = length ^ 3 * (cores - ROW_COST[engine.layout])
  for i = first + 1, #sentences do
    spare_work = spare_work - (#sentences[i]) ^ 3
    if spare_work <= 0 then break end
  end
  return spare_work > 0
end

--- The batch that begins with `sentences[first]`.
---@param engine clengine.cyk.Engine
---@param sentences integer[][] longest first; none is empty unless trees are ranked
---@param first integer
---@param options { budget: integer, schedule: string?, is_alone: boolean?, attempt: integer? }
---@return clengine.cyk.Batch? batch none if that sentence does not fit the budget
function batches.next(engine, sentences, first, options)
  local length, allowed = #sentences[first], schedules(engine, options.schedule)
  local by_rows = allowed[1]
  if #allowed > 1 and prefers_rows(engine, sentences, first) then
    by_rows = plan.make(engine, length, true, engine.nbest and options.attempt).slot_bytes <= options.budget
  end
  local fields = plan.make(engine, length, by_rows, options.attempt)
  if fields.slot_bytes > options.budget then return nil end
  local slots, cores = math.floor(options.budget / fields.slot_bytes), engine.context.device.compute_units
  local has_slot_each = by_rows or engine.work_group > 1
  local most = options.is_alone and 1 or math.min(has_slot_each and slots or MAX_SENTENCES, MAX_SENTENCES)
  -- Much shorter sentences wait for a batch with smaller slots, if that lets more of them run at once.
  local shortest = (has_slot_each or slots < cores) and length * 3 // 4 or 0

  local batch, numbers = { by_rows = by_rows, plan = fields }, 0
  for i = first, math.min(#sentences, first + most - 1) do
    numbers = numbers + #sentences[i] * (1 + fields.steps_per_token) + 4 * (fields.derivation_count or 0)
    if i > first and (numbers > MAX_BATCH_NUMBERS or #sentences[i] < shortest) then break end
    batch[#batch + 1] = sentences[i]
  end
  batch.slots = has_slot_each and #batch or math.min(#batch, slots, cores)
  return batch
end

return batches
