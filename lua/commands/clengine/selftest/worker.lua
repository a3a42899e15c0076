--- The process that runs one check. Its outcome is the last line of its output.
local catalogue = require "clengine.selftest.catalogue"
local cl = require "clengine"
local errors = require "clengine.errors"
local json = require "clengine.json"

---@class clengine.selftest.Outcome
---@field failure string?
---@field is_fault boolean? whether that is a wrong answer or a crash, and not a hang or a refusal
---@field skipped string? the reason
---@field rate number? for each second
---@field unit string?

---@param check clengine.selftest.Check
---@return clengine.selftest.Outcome
local function run(check)
  local context <close> = cl.context()
  local outcome = {}
  outcome.skipped = check.run(context, function(amount, unit, action)
    action()
    context:finish()
    local started = cl.clock()
    local result = action()
    context:finish()
    outcome.rate, outcome.unit = amount / (cl.clock() - started), unit
    return result
  end)
  assert(outcome.rate or outcome.skipped or check.advice, "the check measured nothing")
  return outcome
end

---@param name string
return function(name)
  math.randomseed(1)
  for _, check in ipairs(catalogue.all()) do
    if check.name == name then
      local passed, outcome = pcall(run, check)
      if not passed then
        local parts = errors.parts(outcome)
        outcome = {
          failure = parts and (parts.text or parts.cause) or tostring(outcome),
          is_fault = parts and rawget(parts, "is_fault"),
        }
      end
      print("\n" .. json.encode { outcome = outcome })
    end
  end
end
