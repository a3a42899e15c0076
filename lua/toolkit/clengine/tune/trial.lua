--- Runs one configuration of a sweep: builds, launches, checks and times it.
local cl = require "clengine"
local errors = require "clengine.errors"
local results = require "clengine.tune.results"
local space = require "clengine.tune.space"
local testing = require "clengine.testing"
local timing = require "clengine.tune.timing"

local trial = {}

--- What a plan's `setup` returns: either `global` and `arguments` for the plan's kernel, or `run`.
---@class clengine.Trial
---@field global clengine.Extent?
---@field group clengine.Extent? the configuration's by default
---@field arguments clengine.Argument[]?
---@field run clengine.Timed?
---@field output any a buffer, or a function that gives the answer, after one run
---@field fields table<string, any>|(fun(answer: any, seconds: number): table<string, any>)|nil further columns

local TRIAL_FIELDS = { "global", "group", "arguments", "run", "output", "fields" }

---@class clengine.Bench
---@field plan clengine.SweepPlan
---@field context clengine.Context?
---@field built { key: string, program: clengine.Program? , failure: any }? the last build, which the next groups share
---@field known { key: string, answer: any }? the last reference answer
local Bench = {}
Bench.__index = Bench

--- Holds what successive configurations share.
---@param plan clengine.SweepPlan
---@return clengine.Bench
function trial.bench(plan)
  return setmetatable({ plan = plan }, Bench)
end

--- Closing waits for the device, so after an interruption that is left to the collector.
---@param failure any
function Bench:__close(failure)
  if self.context and not cl.is_interruption(failure) then self.context:close() end
end

--- The reference's answer, which depends only on the size and the parameters.
---@param configuration clengine.Configuration
---@return any
function Bench:expected(configuration)
  local reference = self.plan.reference
  if type(reference) ~= "function" then return reference end
  local key = space.key(configuration, { "size", table.unpack(space.names(self.plan.parameters)) })
  if not self.known or self.known.key ~= key then
    self.known = { key = key, answer = reference(configuration) }
    errors.expect(self.known.answer ~= nil, "tune.sweep: reference", "it to return the right answer", nil)
  end
  return self.known.answer
end

---@param configuration clengine.Configuration
---@return clengine.Kernel? kernel if the plan has a source
function Bench:kernel(configuration)
  local plan, context = self.plan, self.context --[[@as clengine.Context]]
  if not plan.kernel then return nil end
  local names = space.names(plan.defines)
  local key = space.key(configuration, names)
  if not self.built or self.built.key ~= key then
    local options = { defines = {}, options = plan.options, include = plan.include, structs = plan.structs }
    for _, name in ipairs(names) do
      options.defines[name] = configuration[name]
    end
    local built, outcome =
      pcall(plan.file and context.program_file or context.program, context, plan.file or plan.source, options)
    self.built = { key = key, program = built and outcome or nil, failure = not built and outcome or nil }
  end
  if self.built.failure then error(self.built.failure, 0) end
  return self.built.program:kernel(plan.kernel)
end

---@param given clengine.Trial
---@param kernel clengine.Kernel?
---@param configuration clengine.Configuration
---@return clengine.Timed
local function launcher(given, kernel, configuration)
  if given.run then return given.run end
  if not (kernel and given.global) then
    errors.raise "setup must return run, or global and arguments for the plan's kernel"
  end
  ---@cast kernel -nil
  local range, arguments =
    { global = given.global, group = given.group or configuration.group }, given.arguments or {}
  return function()
    return kernel:enqueue(range, table.unpack(arguments))
  end
end

--- The answer is that of the first run, so a kernel may work in place. That run is also the first of the warm-up.
---@param configuration clengine.Configuration
---@param expected any
---@return table outcome
function Bench:measure(configuration, expected)
  local plan = self.plan
  if not self.context or self.context.device.index ~= configuration.device_index then
    self:__close()
    self.context, self.built = nil, nil
    self.context = cl.context(configuration.device_index)
  end
  local kernel <close> = self:kernel(configuration)
  local given = plan.setup(self.context, configuration, kernel)
  errors.expect(type(given) == "table", "setup", "it to return a table", given)
  errors.check_options("setup", given, TRIAL_FIELDS)
  local run = launcher(given, kernel, configuration)
  local first_seconds = timing.duration((run()))

  local answer = given.output
  if type(answer) == "function" then answer = answer() end
  local fetched <close> = cl.kind(answer) == "buffer" and answer:read() or nil
  answer = fetched or answer
  errors.expect(expected == nil or answer ~= nil, "setup", "an output to compare with the reference", answer)
  local difference = expected ~= nil and testing.difference(answer, expected, plan.tolerance)
  if difference then return { status = "wrong", reason = difference } end

  local warmup, repeats = plan.warmup, plan.repeats
  local pending = warmup == 0 and first_seconds or nil
  local time = timing.time(function()
    local outcome = pending or run()
    pending = nil
    return outcome
  end, { warmup = math.max(warmup - 1, 0), repeats = repeats })
  local outcome =
    { status = "ok", seconds = time.seconds, min = time.min, max = time.max, spread = time.spread }
  local fields = given.fields
  if type(fields) == "function" then fields = fields(answer, time.seconds) end
  for name, value in pairs(fields or {}) do
    errors.expect(type(name) == "string", "fields", "names as keys", name)
    if results.is_reserved(name) or configuration[name] ~= nil then
      errors.raise("fields: there is already a column named '%s'", name)
    end
    outcome[name] = value
  end
  return outcome
end

--- A failure of the reference ends the sweep; one of the configuration is its outcome.
---@param configuration clengine.Configuration
---@return table outcome
function Bench:run(configuration)
  local ran, outcome = pcall(self.measure, self, configuration, self:expected(configuration))
  if ran then return outcome end
  if type(outcome) ~= "string" or cl.is_interruption(outcome) then error(outcome, 0) end
  -- The engine's errors all carry the position of the sweep's call, which says nothing.
  local caller, reason = errors.caller(), outcome
  local position = caller and ("%s:%d: "):format(caller.short_src, caller.currentline) or ""
  return {
    status = "failed",
    reason = reason:sub(1, #position) == position and reason:sub(#position + 1) or reason,
  }
end

return trial
