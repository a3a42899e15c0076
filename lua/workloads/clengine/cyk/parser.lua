--- Parses sentences under one grammar: tokens in, results out.
local Engine = require "clengine.cyk.engine"
local batches = require "clengine.cyk.batches"
local cl = require "clengine"
local class = require "clengine.class"
local counts = require "clengine.cyk.counts"
local errors = require "clengine.errors"
local penn = require "clengine.cyk.penn"
local ranked = require "clengine.cyk.ranked"
local sentences = require "clengine.cyk.sentences"
local sums = require "clengine.cyk.sums"
local trees = require "clengine.cyk.trees"

local MIB = 1 << 20
local MAX_CHART_TOKENS = 500

---@class clengine.cyk.Result
---@field accepted boolean
---@field length integer? in tokens; none for a line that was too long to split
---@field reason string? why it was rejected or refused
---@field unknown { word: clengine.cyk.Symbol, position: integer }? the first word that the grammar lacks
---@field refused boolean? it was too long to parse
---@field count string?
---@field approximate boolean?
---@field tree string?
---@field derivation clengine.cyk.Tree?
---@field labels any[]?
---@field log2p number?
---@field weight number?
---@field trees clengine.cyk.RankedTree[]?
---@field log2_inside number?
---@field tokens clengine.cyk.Symbol[]?
---@field chart clengine.cyk.Symbol[][][]? by span length, then by start

---@class clengine.cyk.Parser: clengine.Closable
---@field grammar clengine.cyk.Grammar
---@field options clengine.cyk.Options
---@field seconds number spent on parsing so far, without building kernels
---@field build_seconds number spent on those since it was made
---@field notation clengine.cyk.Notation
---@field private context clengine.Context
---@field private engines clengine.cyk.Engine[]
---@field private budget integer
---@field private memory clengine.Buffer? kept between batches, and shared by the engines
---@field private needs table<integer, number> bytes, by sentence length
local Parser = class.new "parser"

---@param context clengine.Context
---@param grammar clengine.cyk.Grammar
---@param options clengine.cyk.Options checked
---@param rename (fun(nonterminal: string): string?)? what trees and charts show for each, if anything
---@return clengine.cyk.Parser
function Parser.new(context, grammar, options, rename)
  local engines, notation = {}, trees.notation(options.penn and penn.escape or trees.escape, rename)
  local function add(mode)
    table.insert(engines, Engine.new(context, grammar, mode, options, notation))
  end
  if options.count then add "count" end
  if options.inside then add "inside" end
  if options.best or options.nbest then add "best" end
  if not engines[1] then add "accept" end
  local budget = math.min(math.floor(options.memory * MIB), context.device.max_allocation)
  return setmetatable({
    context = context,
    grammar = grammar,
    options = options,
    engines = engines,
    budget = budget,
    needs = {},
    notation = notation,
    seconds = 0,
    build_seconds = 0,
  }, Parser)
end

class.closable(Parser, function(self)
  for _, engine in ipairs(self.engines) do
    engine:close()
  end
  if self.memory then self.memory:close() end
  self.engines, self.memory = {}, nil
end)

--- The bytes that a sentence of this length needs.
---@private
---@param length integer
---@return number
function Parser:need(length)
  if not self.needs[length] then
    local most = 0
    for _, engine in ipairs(self.engines) do
      most = math.max(most, batches.least_memory(engine, length, self.options.schedule))
    end
    self.needs[length] = most
  end
  return self.needs[length]
end

--- The longest sentence that the budget allows.
---@private
---@param too_long integer a length that it does not
---@return integer
function Parser:longest(too_long)
  local fits = 0
  while too_long - fits > 1 do
    local middle = (fits + too_long) // 2
    if self:need(middle) <= self.budget then
      fits = middle
    else
      too_long = middle
    end
  end
  return fits
end

--- Why a sentence of this length cannot be parsed, if it cannot.
---@private
---@param length integer
---@param is_cut boolean? whether the sentence goes on after that many tokens
---@return string?
function Parser:refusal(length, is_cut)
  local function subject()
    return ("%s%d tokens"):format(is_cut and "the first " or "", length)
  end
  if self.options.chart and length > MAX_CHART_TOKENS then
    return ("%s are too many for a chart to be shown; the limit is %d"):format(subject(), MAX_CHART_TOKENS)
  end
  if length == 0 or self:need(length) <= self.budget then return nil end
  local mib = self:need(length) / MIB
  return ("%s need %s MiB; the limit is %d tokens within %s of %.6g MiB"):format(
    subject(),
    (mib < 1000 and "%.4g" or "%.0f"):format(mib),
    self:longest(length),
    self.budget == self.context.device.max_allocation and "the device's largest buffer" or "the memory budget",
    self.budget / MIB
  )
end

---@private
---@param batch clengine.cyk.Batch
---@return clengine.Buffer
function Parser:memory_for(batch)
  local bytes = batch.slots * batch.plan.slot_bytes
  if not self.memory or #self.memory < bytes then
    if self.memory then self.memory:close() end
    self.memory = nil
    self.memory = self.context:buffer("uchar", bytes)
  end
  return self.memory
end

---@private
---@param engine clengine.cyk.Engine
---@param job { result: clengine.cyk.Result, tokens: clengine.cyk.Symbol[] }
---@param outcome table
function Parser:record(engine, job, outcome)
  local result = job.result
  result.accepted = outcome.accepted == 1
  if engine.mode == "count" then
    local count, is_approximate = counts.format(outcome)
    result.count, result.approximate = count, is_approximate or nil
  elseif engine.mode == "inside" and result.accepted then
    result.log2_inside = #job.tokens == 0 and engine.empty_log2p
      or sums.decode(outcome.mantissa, outcome.exponent)
  elseif engine.mode == "best" and result.accepted then
    local cost
    result.derivation, result.labels, cost = trees.build(engine, job.tokens, outcome.derivation)
    result.tree = trees.format(result.derivation, self.notation.escape)
    if self.grammar.weights == "costs" then
      result.weight = cost
    else
      result.log2p = 0.0 - cost
    end
    if engine.nbest then result.trees = ranked.list(engine, job.tokens, outcome.ranking, result) end
  end
end

--- How much room ranking takes is known only from trying, so other engines may have answered already.
---@private
---@param result clengine.cyk.Result
function Parser:refuse_ranking(result)
  result.accepted, result.count, result.approximate, result.log2_inside = false, nil, nil, nil
  result.refused = true
  result.reason = ("the %d best trees need more than %.6g MiB"):format(self.options.nbest, self.budget / MIB)
end

--- Parses sentences in batches, and returns those whose charts need more room than they were given.
---@private
---@param engine clengine.cyk.Engine
---@param jobs table[] each the sentence's word numbers, with its `tokens` and `result`
---@param attempt integer
---@return table[]
function Parser:run_jobs(engine, jobs, attempt)
  local wants_chart = self.options.chart and engine == self.engines[1]
  local limits = {
    budget = self.budget,
    schedule = self.options.schedule,
    is_alone = wants_chart,
    attempt = attempt,
  }
  local first, overflowed = 1, {}
  while first <= #jobs do
    local batch = batches.next(engine, jobs, first, limits)
    if batch then
      local memory = self:memory_for(batch)
      self.build_seconds = self.build_seconds + engine:finish_building(batch.by_rows, memory)
      for i, outcome in ipairs(engine:run(batch, memory)) do
        local job = jobs[first + i - 1]
        if outcome.has_overflowed then
          overflowed[#overflowed + 1] = job
        else
          self:record(engine, job, outcome)
          if wants_chart then job.result.chart = engine:read_chart(batch, memory, outcome) end
        end
      end
    else
      self:refuse_ranking(jobs[first].result)
    end
    first = first + (batch and #batch or 1)
  end
  return overflowed
end

---@private
---@param engine clengine.cyk.Engine
---@param parsable { result: clengine.cyk.Result, sentence: clengine.cyk.Sentence }[] longest first
function Parser:run_engine(engine, parsable)
  local jobs, word_numbers = {}, engine.form.word_numbers
  for _, each in ipairs(parsable) do
    local tokens, terminals = each.sentence.tokens, each.sentence.terminals
    local job = { result = each.result, tokens = tokens }
    for i = 1, #tokens do
      job[i] = word_numbers[terminals[i]] or 0
    end
    if #tokens > 0 or engine.nbest and engine.form.start.is_nullable then
      jobs[#jobs + 1] = job
    else
      local count = engine.empty_count or counts.ZERO
      local accepted = engine.form.start.is_nullable and 1 or 0
      self:record(engine, job, { accepted = accepted, digits = count.digits, scale = count.scale })
    end
  end
  local attempt = 1
  while jobs[1] do
    jobs, attempt = self:run_jobs(engine, jobs, attempt), attempt + 1
  end
end

--- A sentence's result, as far as that is known without parsing.
---@private
---@param sentence clengine.cyk.Sentence
---@return clengine.cyk.Result
function Parser:first_result(sentence)
  local terminals, tokens, is_cut = self.grammar.terminals, sentence.tokens, sentence.is_cut
  local result = { accepted = false, length = not is_cut and #tokens or nil }
  for position, word in ipairs(sentence.terminals) do
    if not terminals[word] then
      result.unknown = { word = word, position = position }
      result.reason = ("unknown word %s at position %d"):format(errors.describe(word), position)
      local hint = sentences.hint(word, terminals)
      if hint then result.reason = ("%s (%s)"):format(result.reason, hint) end
      break
    end
  end
  local refusal = (self.options.chart or not result.unknown) and self:refusal(#tokens, is_cut)
  if refusal then
    result.refused, result.reason = true, refusal
  else
    result.count = self.options.count and "0" or nil
    if self.options.chart then
      result.tokens, result.chart = tokens, {}
    end
  end
  return result
end

---@param list clengine.cyk.Sentence[]
---@return clengine.cyk.Result[]
function Parser:parse_sentences(list)
  local results, by_length, lengths, parsable = {}, {}, {}, {}
  for i, sentence in ipairs(list) do
    local result, length = self:first_result(sentence), #sentence.tokens
    results[i] = result
    if result.chart or not result.reason then
      if not by_length[length] then
        by_length[length], lengths[#lengths + 1] = {}, length
      end
      table.insert(by_length[length], { sentence = sentence, result = result })
    end
  end
  table.sort(lengths)
  for i = #lengths, 1, -1 do
    local group = by_length[lengths[i]]
    table.move(group, 1, #group, #parsable + 1, parsable)
  end

  for _, engine in ipairs(self.engines) do
    self:run_engine(engine, parsable)
  end
  return results
end

--- Parses many sentences side by side.
---@param list (string|clengine.cyk.Symbol[])[]
---@return clengine.cyk.Result[]
function Parser:parse_all(list)
  class.check(Parser, self, "parse_all")
  local started = cl.clock() - self.build_seconds
  local results = self:parse_sentences(sentences.read_all(list, self.grammar.terminals, self.options.chars))
  self.seconds = self.seconds + cl.clock() - self.build_seconds - started
  return results
end

---@param sentence string|clengine.cyk.Symbol[]
---@return clengine.cyk.Result
function Parser:parse(sentence)
  class.check(Parser, self, "parse")
  errors.expect(sentence ~= nil, "parse", "a sentence: a string or a list of tokens", sentence)
  return self:parse_all({ sentence })[1]
end

return Parser
