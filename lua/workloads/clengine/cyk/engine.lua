--- One grammar on one device in one mode: chooses a layout, builds the kernels, and runs batches.
local cl = require "clengine"
local counts = require "clengine.cyk.counts"
local errors = require "clengine.errors"
local normal = require "clengine.cyk.normal"
local plan = require "clengine.cyk.plan"
local ranked = require "clengine.cyk.ranked"
local shapes = require "clengine.shapes"
local sums = require "clengine.cyk.sums"
local tables = require "clengine.cyk.tables"

local MAX_BIT_NODES = 512
local MANY_RULES = 100000
local ALWAYS_DENSE_SYMBOLS, DENSE_PAIRS_PER_HEAD = 64, 16
-- Markovised rules share few pairs among many symbols, so a cell that has some symbols has most.
local DENSE_RULES_PER_SYMBOL, DENSE_RULES_PER_PAIR = 3, 4
local COALESCED = 16 -- neighbours that one-lane work-items read together
local CELL_GROUP = 64 -- one-lane work-items that share a cell
local GPU_CELLS = 32 -- in a work-group, where each has one work-item
-- From this length on, a work-group of the bits layout has neighbouring words of starts, with fewer work-items to each.
local LONG_FOR_BITS, LONG_BITS_GROUP, MEMBERS_PER_WORD = 512, 256, 8
local STEPS_PER_LEVEL = 1024 -- what a work-group's barrier and the latency before it are worth
local TRACE_SHARE = 64 -- one sentence's trace has one work-group, and so only this share of a launch's steps

---@class clengine.cyk.Engine
---@field context clengine.Context
---@field mode "accept"|"count"|"best"|"inside"
---@field layout "bits"|"dense"|"sparse"
---@field form clengine.cyk.Form
---@field tables clengine.cyk.Tables
---@field width integer
---@field work_group integer the work-items that share a cell
---@field value_bytes integer
---@field rule_costs table<clengine.cyk.Rule, number>
---@field empty_choices table<clengine.cyk.Symbol, clengine.cyk.Rule>
---@field empty_count clengine.cyk.Count
---@field empty_log2p number
---@field is_shown boolean? whether the chart may be read
---@field nbest integer?
---@field notation clengine.cyk.Notation
---@field openings (string|false)[] by arc, if trees are ranked
---@field arc_costs number[]
---@field owned table<string, any> kernels and buffers
local Engine = {}
Engine.__index = Engine

---@param form clengine.cyk.Form
---@return integer heads
---@return integer most pairs with one head
local function survey_heads(form)
  local heads, most = 0, 0
  for _, symbol in ipairs(form.symbols) do
    if symbol.pairs then
      heads, most = heads + 1, math.max(most, #symbol.pairs)
    end
  end
  return heads, most
end

---@param options clengine.cyk.Options
function Engine:choose_layout(options)
  local form, layout = self.form, options.layout
  local heads, most_pairs = survey_heads(form)
  local allows_bits = self.mode == "accept" and not options.chart
  if self.mode == "count" then
    layout = "sparse"
  elseif not layout and allows_bits and #form.symbols + form.pair_count <= MAX_BIT_NODES then
    layout = "bits"
  elseif not layout then
    local is_dense = #form.symbols <= ALWAYS_DENSE_SYMBOLS
      or form.pair_count >= DENSE_PAIRS_PER_HEAD * heads
      or form.phrase_rules
        >= math.max(DENSE_RULES_PER_SYMBOL * #form.symbols, DENSE_RULES_PER_PAIR * form.pair_count)
    layout = is_dense and "dense" or "sparse"
  end
  self.layout, self.width = layout, shapes.width(self.context.device, options.width)
  while layout == "dense" and not options.width and self.width > 4 and self.width >= 2 * most_pairs do
    self.width = self.width // 2 -- the other lanes would hold only padding
  end
  self.work_group = self.width == 1 and CELL_GROUP or 1
end

---@param is_double boolean
---@return clengine.Buffer
function Engine:upload_weights(is_double)
  local weights, edges, strip_edges = {}, self.tables.edges, self.tables.strip_edges
  edges = table.move(strip_edges, 1, #strip_edges, #edges + 1, table.move(edges, 1, #edges, 1, {}))
  if self.mode == "count" then
    local count_of
    count_of, self.empty_count = normal.counts(self.form)
    for i, edge in ipairs(edges) do
      local count = edge and count_of(edge) or counts.ONE
      weights[2 * i - 1], weights[2 * i] = count.digits, count.scale
    end
    self.value_bytes = 16
    return self.context:buffer("ulong", weights)
  end

  if self.mode == "inside" then
    for i, edge in ipairs(edges) do
      weights[2 * i - 1], weights[2 * i] = sums.encode(edge and edge.log2p or 0)
    end
    self.value_bytes = 8
    return self.context:buffer("float", weights)
  end

  local cost_of
  if self.mode == "best" then
    cost_of, self.empty_choices = normal.costs(self.form, self.rule_costs)
  end
  for i, edge in ipairs(edges) do
    weights[i] = edge and cost_of and cost_of(edge) or 0
  end
  local slacks = self.nbest and self.tables.arcs.slacks or {}
  table.move(slacks, 1, #slacks, #weights + 1, weights)
  self.value_bytes = is_double and 8 or 4
  return self.context:buffer(is_double and "double" or "float", weights)
end

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param mode "accept"|"count"|"best"|"inside"
---@param options clengine.cyk.Options
---@param notation clengine.cyk.Notation
---@return clengine.cyk.Engine
function Engine.new(context, grammar, mode, options, notation)
  local self = setmetatable({ context = context, mode = mode, notation = notation, owned = {} }, Engine)
  self.is_shown, self.nbest = options.chart, mode == "best" and options.nbest or nil
  local rules, is_weighted = grammar.rules, mode == "best" or mode == "inside"
  if is_weighted then
    self.rule_costs, rules = grammar:costs()
  end
  self.form = normal.form(rules, grammar.start, is_weighted)
  if mode == "inside" then self.empty_log2p = sums.prepare(self.form, self.rule_costs) end
  self:choose_layout(options)
  local block = self.layout ~= "dense" and 1 or self.width == 1 and COALESCED or self.width

  local precision = options.precision or (grammar.weights == "costs" and context.device.double and "double")
  local is_double = mode == "best" and precision == "double"
  if is_double and not context.device.double then
    errors.raise("%s has no double precision", context.device.name)
  end
  -- Lua collects when its own memory runs out, but the driver's compiler aborts.
  if #rules > MANY_RULES then collectgarbage() end
  local program <close>, work_group = shapes.build(context.device, self.work_group, function(group)
    return context:program_file(self.layout == "bits" and "clengine/cyk/bits.cl" or "clengine/cyk/cyk.cl", {
      structs = { plan.Plan, plan.Outcome },
      defines = {
        WIDTH = self.layout == "sparse" and 1 or self.width,
        WORK_GROUP = group,
        BLOCK = block,
        DENSE = self.layout == "dense" and 1 or 0,
        COUNTING = mode == "count" and 1 or 0,
        SUMMING = mode == "inside" and 1 or 0,
        RANKING = self.nbest and 1 or 0,
        DOUBLE_COSTS = is_double and 1 or 0,
      },
    })
  end)
  local owned = self.owned
  local numbers
  self.work_group = work_group
  self.tables, numbers =
    tables.build(self.form, self.layout, block, work_group > 1, self.nbest and self.rule_costs)
  if self.nbest then
    self.openings, self.arc_costs = ranked.describe_arcs(self)
  end
  owned.weights, owned.tables = self:upload_weights(is_double), context:buffer("uint", numbers)
  for _, name in ipairs(program.kernel_names) do
    owned[name] = program:kernel(name)
  end
  return self
end

function Engine:close()
  for _, object in pairs(self.owned) do
    object:close()
  end
end

--- The work-group of `fill_row`.
---@param length integer
---@return integer[]
function Engine:row_group(length)
  local fill_row, members = self.owned.fill_row, self.work_group
  if members == 1 then return { shapes.group(fill_row, { gpu = GPU_CELLS, width = self.width }), 1, 1 } end
  if self.layout ~= "bits" then return { members, 1, 1 } end
  if length < LONG_FOR_BITS then return { 1, members, 1 } end
  members = math.min(members, MEMBERS_PER_WORD)
  return { shapes.group(fill_row, { gpu = LONG_BITS_GROUP, width = 1 }) // members, members, 1 }
end

--- At most how many steps each work-item takes for a cell, short of further sweeps round a cycle.
---@param span integer
---@param members integer
---@return number
function Engine:cell_steps(span, members)
  local sizes = self.tables.sizes
  return (span * sizes.wide_pairs + sizes.nodes + sizes.edges + (sizes.levels or 0) * STEPS_PER_LEVEL)
    / members
end

--- Launches every cell, and waits for none.
---@param arguments any[]
---@param batch clengine.cyk.Batch
function Engine:enqueue_cells(arguments, batch)
  local fill_row, is_bits, length = self.owned.fill_row, self.layout == "bits", #batch[1]
  local group = self:row_group(length)
  for position, argument in ipairs(arguments) do
    fill_row:set(position, argument)
  end
  local function launch(span, items, offset)
    local range =
      { global = { tables.round_up(items, group[1]), group[2], #batch }, group = group, offset = offset }
    fill_row:set(#arguments + 1, cl.value("uint", span))
    for part in
      shapes.parts(self.context, range, self:cell_steps(span, is_bits and group[2] or self.work_group))
    do
      fill_row:launch(part)
    end
  end
  if batch.by_rows then
    for span = 1, length do
      launch(
        span,
        is_bits and (length - span) // (32 * self.width) + 1 or (length - span + 1) * self.work_group
      )
    end
    return
  end
  for stop = 1, length do
    for start = stop - 1, 0, -1 do
      launch(stop - start, self.work_group, { start * self.work_group, 0, 0 })
    end
  end
end

---@class clengine.cyk.Batch
---@field [integer] integer[] each sentence's word numbers, longest first
---@field by_rows boolean
---@field slots integer how many charts are in progress at once
---@field plan table<string, number>

---@class clengine.cyk.Outcome
---@field accepted integer
---@field digits integer
---@field scale integer
---@field entries integer
---@field steps integer
---@field height integer above 0 while the trace is unfinished
---@field derivation integer[]? edge numbers
---@field mantissa number
---@field exponent number
---@field lines integer
---@field is_ranking integer
---@field ranking integer[]? the lines of the ranked derivations
---@field has_overflowed boolean? the entries or derivations ran out, so nothing else holds

---@param batch clengine.cyk.Batch
---@return integer[] numbers
---@return integer tokens
local function pack_batch(batch)
  local numbers, tokens = { 0, 0 }, 0
  for i, words in ipairs(batch) do
    tokens = tokens + #words
    numbers[i + 2] = tokens
  end
  for _, words in ipairs(batch) do
    table.move(words, 1, #words, #numbers + 1, numbers)
  end
  return numbers, tokens
end

---@param batch clengine.cyk.Batch
---@param memory clengine.Buffer at least slots * slot_bytes
---@return clengine.cyk.Outcome[]
function Engine:run(batch, memory)
  local context, fields = self.context, batch.plan
  local numbers, tokens = pack_batch(batch)
  fields.sentences, fields.trace_quota = #batch, math.maxinteger
  if not shapes.is_cpu(context.device, self.width) then
    fields.trace_quota = shapes.pieces(shapes.LAUNCH_STEPS, math.max(#batch, TRACE_SHARE))
  end
  local plan_buffer <close> = context:buffer(plan.Plan, { fields })
  local sentences <close> = context:buffer("uint", numbers)
  local outcome_buffer <close> = context:buffer(plan.Outcome, #batch)
  local step_count, most_lines = tokens * fields.steps_per_token, math.floor(fields.derivation_count or 0)
  local step_buffer <close> = context:buffer("uint", math.max(1, step_count + 4 * most_lines * #batch))
  local arguments =
    { plan_buffer, self.owned.tables, self.owned.weights, sentences, memory, outcome_buffer, step_buffer }
  local is_by_cells = batch.by_rows or self.work_group > 1
  if is_by_cells then
    self:enqueue_cells(arguments, batch)
  else
    self.owned.parse_sentences:launch({ global = { batch.slots }, group = { 1 } }, table.unpack(arguments))
  end

  local steps <close> = cl.array("uint", #step_buffer)
  local group = self.layout == "bits" and 1 or self.work_group
  local outcomes
  repeat
    if is_by_cells then
      self.owned.report_rows:launch(shapes.padded(#batch * group, group), table.unpack(arguments))
    end
    select(2, step_buffer:read { into = steps, wait = false }):close()
    local reported <close> = outcome_buffer:read()
    local is_traced = true
    outcomes = reported:totable()
    for _, outcome in ipairs(outcomes) do
      is_traced = is_traced and outcome.height == 0 and outcome.is_ranking == 0
    end
  until is_traced
  for i, outcome in ipairs(outcomes) do
    outcome.has_overflowed = outcome.entries > (fields.entry_count or 0) or outcome.lines > most_lines
    if outcome.lines > 0 and not outcome.has_overflowed then
      outcome.ranking = steps:slice(step_count + 4 * most_lines * (i - 1) + 1, 4 * outcome.lines):totable()
    end
    if outcome.steps > 0 then
      outcome.derivation = steps:slice(numbers[i + 1] * fields.steps_per_token + 1, outcome.steps):totable()
    end
  end
  return outcomes
end

--- Warms up a schedule's kernels, on one unknown word.
---@param by_rows boolean
---@param memory clengine.Buffer
---@return number seconds
function Engine:finish_building(by_rows, memory)
  return shapes.warm_up(
    (by_rows or self.work_group > 1) and self.owned.fill_row or self.owned.parse_sentences,
    function()
      self:run({ { 0 }, by_rows = by_rows, slots = 1, plan = plan.make(self, 1, by_rows) }, memory)
    end
  )
end

---@param a clengine.cyk.Symbol
---@param b clengine.cyk.Symbol
---@return boolean
local function numbers_then_strings(a, b)
  if type(a) ~= type(b) then return type(a) == "number" end
  return a < b
end

--- The grammar's own nonterminals in each cell of a batch of one sentence, by span length and then by start.
---@param batch clengine.cyk.Batch
---@param memory clengine.Buffer
---@param outcome clengine.cyk.Outcome
---@return clengine.cyk.Symbol[][][]
function Engine:read_chart(batch, memory, outcome)
  local length, stride = #batch[1], plan.entry_bytes(self) // 4
  local function read(offset, count)
    local bytes <close> = memory:read { first = offset + 1, count = 4 * count }
    return cl.array("uint", bytes:tostring())
  end
  local cells <close> = read(batch.plan.cells, length * (length + 1))
  local entries <close> = read(batch.plan.entries, outcome.entries * stride)
  local chart, at = {}, 1
  for start = 1, length do
    for span = 1, length - start + 1 do
      local names, is_listed = {}, {}
      for entry = cells[at] + 1, cells[at] + cells[at + 1] do
        local nonterminal = self.tables.nodes[entries[entry * stride - 1] + 1].name
        local name = nonterminal and self.notation.symbols[nonterminal]
        local is_unnamed_root = name == "" and nonterminal ~= ""
        if name and not is_listed[name] and not is_unnamed_root then
          is_listed[name], names[#names + 1] = true, name
        end
      end
      table.sort(names, numbers_then_strings)
      chart[span], at = chart[span] or {}, at + 2
      chart[span][start] = names
    end
  end
  return chart
end

return Engine
