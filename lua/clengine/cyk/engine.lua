--- One grammar on one device in one mode: chooses a layout, builds the kernels, and runs batches.
local cl = require "clengine"
local errors = require "clengine.errors"
local normal = require "clengine.cyk.normal"
local plan = require "clengine.cyk.plan"
local tables = require "clengine.cyk.tables"

local MAX_BIT_NODES = 512
local MANY_EDGES = 100000
local ALWAYS_DENSE_SYMBOLS, DENSE_PAIRS_PER_HEAD = 64, 16
local COALESCED = 16 -- neighbours that one-lane work-items read together
local DENSE_TEAM, BITS_TEAM, GPU_GROUP = 64, 8, 32

---@class clengine.cyk.Engine
---@field context clengine.Context
---@field mode "accept"|"count"|"best"
---@field layout "bits"|"dense"|"sparse"
---@field form clengine.cyk.Form
---@field tables clengine.cyk.Tables
---@field width integer
---@field team integer work-items to a cell
---@field value_bytes integer
---@field rule_costs table<clengine.cyk.Rule, number>
---@field empty_choices table<clengine.cyk.Symbol, clengine.cyk.Rule>
---@field empty_count clengine.cyk.Count
---@field has_run table<boolean, true> by schedule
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
    local is_dense = #form.symbols <= ALWAYS_DENSE_SYMBOLS or form.pair_count >= DENSE_PAIRS_PER_HEAD * heads
    layout = is_dense and "dense" or "sparse"
  end
  self.layout, self.width = layout, options.width or cl.vector_width(self.context.device)
  while layout == "dense" and not options.width and self.width > 4 and self.width >= 2 * most_pairs do
    self.width = self.width // 2 -- the other lanes would hold only padding
  end
  local has_teams = self.width == 1 and options.schedule ~= "sentences"
  self.team = has_teams and ({ dense = DENSE_TEAM, bits = BITS_TEAM })[layout] or 1
  local group = self.team * (layout == "bits" and GPU_GROUP or 1)
  if group > self.context.device.max_group then self.team = 1 end
end

---@param is_double boolean
---@return clengine.Buffer
function Engine:upload_weights(is_double)
  local weights = {}
  if self.mode == "count" then
    local count_of
    count_of, self.empty_count = normal.counts(self.form)
    for i, edge in ipairs(self.tables.edges) do
      local count = count_of(edge)
      weights[2 * i - 1], weights[2 * i] = count.digits, count.scale
    end
    self.value_bytes = 16
    return self.context:buffer("ulong", weights)
  end

  local cost_of
  if self.mode == "best" then
    cost_of, self.empty_choices = normal.costs(self.form, self.rule_costs)
  end
  for _, edges in ipairs { self.tables.edges, self.tables.strip_edges } do
    for _, edge in ipairs(edges) do
      weights[#weights + 1] = edge and cost_of and cost_of(edge) or 0
    end
  end
  self.value_bytes = is_double and 8 or 4
  return self.context:buffer(is_double and "double" or "float", weights)
end

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param mode "accept"|"count"|"best"
---@param options clengine.cyk.Options
---@return clengine.cyk.Engine
function Engine.new(context, grammar, mode, options)
  local self = setmetatable({ context = context, mode = mode, owned = {}, has_run = {} }, Engine)
  local rules = grammar.rules
  if mode == "best" then
    self.rule_costs, rules = grammar:costs()
  end
  self.form = normal.form(rules, grammar.start, mode == "best")
  self:choose_layout(options)
  local block = self.layout ~= "dense" and 1 or self.width == 1 and COALESCED or self.width
  local numbers
  self.tables, numbers = tables.build(self.form, self.layout, block)

  local precision = options.precision or (grammar.weights == "costs" and context.device.double and "double")
  local is_double = mode == "best" and precision == "double"
  if is_double and not context.device.double then
    errors.raise("%s has no double precision", context.device.name)
  end
  local owned = self.owned
  owned.weights, owned.tables = self:upload_weights(is_double), context:buffer("uint", numbers)
  -- Lua collects when its own memory runs out, but the driver's compiler aborts.
  if #self.tables.edges > MANY_EDGES then collectgarbage() end
  local program <close> =
    context:program_file(self.layout == "bits" and "clengine/cyk/bits.cl" or "clengine/cyk/cyk.cl", {
      structs = { plan.Plan, plan.Outcome },
      defines = {
        WIDTH = self.layout == "sparse" and 1 or self.width,
        TEAM = self.team,
        BLOCK = block,
        DENSE = self.layout == "dense" and 1 or 0,
        COUNTING = mode == "count" and 1 or 0,
        DOUBLE_COSTS = is_double and 1 or 0,
      },
    })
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

--- Launches every row, and waits for none.
---@param arguments any[]
---@param length integer
---@param sentences integer
function Engine:enqueue_rows(arguments, length, sentences)
  local fill_row, is_bits = self.owned.fill_row, self.layout == "bits"
  local starts_per_item = is_bits and 32 * self.width or 1
  local across = self.width == 1 and math.min(GPU_GROUP, fill_row.max_group) or 1
  local group = is_bits and { across, self.team, 1 } or { self.team > 1 and self.team or across, 1, 1 }
  for position, argument in ipairs(arguments) do
    fill_row:set(position, argument)
  end
  for span = 1, length do
    local items = (length - span) // starts_per_item + 1
    local columns = tables.round_up(is_bits and items or items * self.team, group[1])
    fill_row:set(#arguments + 1, cl.value("uint", span))
    fill_row:enqueue { global = { columns, group[2], sentences }, group = group }
  end
  self.owned.report_rows:enqueue({ global = { sentences }, group = { 1 } }, table.unpack(arguments))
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
---@field derivation integer[]? edge numbers
---@field is_crowded boolean? the entries ran out, so nothing else holds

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
  fields.sentences = #batch
  local plan_buffer <close> = context:buffer(plan.Plan, { fields })
  local sentences <close> = context:buffer("uint", numbers)
  local outcome_buffer <close> = context:buffer(plan.Outcome, #batch)
  local step_buffer <close> = context:buffer("uint", math.max(1, tokens * fields.steps_per_token))
  local arguments =
    { plan_buffer, self.owned.tables, self.owned.weights, sentences, memory, outcome_buffer, step_buffer }
  if batch.by_rows then
    self:enqueue_rows(arguments, #batch[1], #batch)
  else
    self.owned.parse_sentences:enqueue({ global = { batch.slots }, group = { 1 } }, table.unpack(arguments))
  end

  local outcomes = outcome_buffer:read():totable()
  local steps <close> = step_buffer:read()
  for i, outcome in ipairs(outcomes) do
    outcome.is_crowded = outcome.entries > (fields.entry_count or 0)
    if outcome.steps > 0 then
      outcome.derivation = steps:slice(numbers[i + 1] * fields.steps_per_token + 1, outcome.steps):totable()
    end
  end
  return outcomes
end

--- A driver may finish building a kernel only at its first launch. This gets that done, on one unknown word.
---@param by_rows boolean
---@param memory clengine.Buffer
---@return number seconds
function Engine:finish_building(by_rows, memory)
  if self.has_run[by_rows] then return 0 end
  self.context:finish()
  local started = cl.clock()
  self:run({ { 0 }, by_rows = by_rows, slots = 1, plan = plan.make(self, 1, by_rows) }, memory)
  self.has_run[by_rows] = true
  return cl.clock() - started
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
    return memory:read({ first = offset + 1, count = 4 * count }):view "uint"
  end
  local cells = read(batch.plan.cells, length * (length + 1))
  local entries = read(batch.plan.entries, outcome.entries * stride)
  local chart, at = {}, 1
  for start = 1, length do
    for span = 1, length - start + 1 do
      local names = {}
      for entry = cells[at] + 1, cells[at] + cells[at + 1] do
        names[#names + 1] = self.tables.nodes[entries[entry * stride - 1] + 1].name
      end
      table.sort(names, numbers_then_strings)
      chart[span], at = chart[span] or {}, at + 2
      chart[span][start] = names
    end
  end
  return chart
end

return Engine
