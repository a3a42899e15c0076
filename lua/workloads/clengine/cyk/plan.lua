--- Where everything lies in the memory of one chart, as kernels/cyk/ reads it.
local cl = require "clengine"
local tables = require "clengine.cyk.tables"

local plan = {}

local ALIGNMENT = 128 -- that of the widest vector, double16
local USUAL_ENTRIES_PER_CELL = 64
local DERIVATIONS_PER_TOKEN, DERIVATIONS_PER_TREE = 32, 48 -- enough for most sentences
local DERIVATION_LINKS = 16 -- the uints of a cyk_derivation

---@param names string
---@param type string
---@param fields table[]
---@return table[]
local function add_fields(names, type, fields)
  for name in names:gmatch "%S+" do
    fields[#fields + 1] = { name, type }
  end
  return fields
end

local GRAMMAR_FIELDS = "pairs wide_pairs first_symbol nodes start edges strips strip_depth relays levels forward_levels "
  .. "wide_head_count stage_count empty_start empty_slacks "
  .. table.concat(tables.NAMES, " ")
local MEMORY_FIELDS = "slot_bytes cells entries drafts heads head_stride tails divisions stack steps_per_token "
  .. "draft_bytes draft_values draft_edges draft_strips trace_quota ranking items derivations"

plan.Plan = cl.struct(
  "cyk_plan",
  add_fields(
    GRAMMAR_FIELDS .. " sentences entry_count by_rows is_shown nbest derivation_count",
    "uint",
    add_fields(MEMORY_FIELDS, "ulong", {})
  )
)

plan.Outcome = cl.struct(
  "cyk_outcome",
  add_fields(
    "accepted steps entries height lines is_ranking",
    "uint",
    { { "digits", "ulong" }, { "scale", "long" }, { "mantissa", "float" }, { "exponent", "float" } }
  )
)

--- Places parts one after another, and returns their total. Sizes may be floats, which cannot wrap round.
---@param fields table<string, number>
---@param parts { [1]: string, [2]: number }[]
---@param offset number
---@return number
local function place(fields, parts, offset)
  for _, part in ipairs(parts) do
    fields[part[1]] = tables.round_up(offset --[[@as integer]], ALIGNMENT)
    offset = fields[part[1]] + part[2]
  end
  return tables.round_up(offset --[[@as integer]], ALIGNMENT)
end

--- The bytes of a cyk_entry, and also of a cyk_division.
---@param engine clengine.cyk.Engine
---@return integer
function plan.entry_bytes(engine)
  return engine.value_bytes + 8
end

--- The fields of a cyk_plan for sentences of up to `length` tokens.
---@param engine clengine.cyk.Engine
---@param length number
---@param by_rows boolean
---@param attempt integer? the first gives a sparse chart the entries that most sentences need, not all that it
--- could; each gives more room for ranking than the last
---@return table<string, number>
function plan.make(engine, length, by_rows, attempt)
  local sizes, value, fields = engine.tables.sizes, engine.value_bytes, {}
  for name, size in pairs(sizes) do
    fields[name] = size
  end
  length = length + 0.0
  fields.steps_per_token = engine.mode == "best" and 2 * engine.form.longest_chain or 0
  if engine.layout == "bits" then
    local blocks = length // (32 * engine.width) + 1
    local words = length * (blocks + 1) * engine.width + blocks * (length // 32 + 1)
    fields.slot_bytes = place({}, { { "bits", sizes.nodes * words * 4 } }, 0)
    return fields
  end

  local is_dense, symbols, cells =
    engine.layout == "dense", sizes.nodes - sizes.first_symbol, length * (length + 1) / 2
  fields.entry_count = cells * symbols
  if attempt == 1 and not is_dense then
    fields.entry_count = math.min(fields.entry_count, cells * USUAL_ENTRIES_PER_CELL + 4 * symbols)
  end
  fields.head_stride = cells // 2 * 2 + 1 -- odd, to spread the symbols over the cache's sets
  fields.by_rows, fields.is_shown = by_rows and 1 or 0, engine.is_shown and 1 or 0
  local flag_bytes = 8 + 16 * ((sizes.nodes + 63) // 64)
  if engine.work_group > 1 then
    flag_bytes = symbols + sizes.relays + (is_dense and 0 or sizes.nodes + sizes.relays)
  end
  fields.draft_bytes = place(fields, {
    { "draft_values", (sizes.nodes + sizes.relays) * value },
    {
      "draft_edges",
      (engine.mode == "count" or engine.mode == "inside") and 0 or (symbols + sizes.relays) * 4,
    },
    { "draft_strips", 2 * sizes.strips * value },
  }, flag_bytes)

  local columns = by_rows and cells or length
  local drafts = is_dense and (by_rows and 2 * length or 2) or columns
  if engine.nbest then
    local usual = DERIVATIONS_PER_TOKEN * length + DERIVATIONS_PER_TREE * engine.nbest
    drafts, fields.nbest, fields.derivation_count = cells, engine.nbest, usual * 4 ^ ((attempt or 1) - 1)
  end
  local traced = engine.mode == "best" and length + 1 or 0
  fields.slot_bytes = place(fields, {
    { "cells", cells * 8 },
    { "entries", fields.entry_count * plan.entry_bytes(engine) },
    { "drafts", drafts * fields.draft_bytes },
    { "heads", is_dense and symbols * fields.head_stride * value or 0 },
    { "tails", is_dense and columns * sizes.wide_pairs * value or 0 },
    { "divisions", traced * (math.min(engine.form.longest_rule, length) + 1) * plan.entry_bytes(engine) },
    { "stack", traced * 16 },
    { "ranking", engine.nbest and 16 or 0 },
    { "items", engine.nbest and (cells + 1) * 4 or 0 },
    { "derivations", (fields.derivation_count or 0) * (2 * value + 4 * DERIVATION_LINKS) },
  }, 0)
  return fields
end

return plan
