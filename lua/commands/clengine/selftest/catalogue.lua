--- Every check and probe. Each file in checks/ returns the list for one family of kernels.
local native = require "clengine.native"

local catalogue = {}

--- Calls the action once, which builds its kernels, and again against the clock. Returns what it gave the second time.
---@alias clengine.selftest.Measure fun(amount: number, unit: string, action: fun(): any): any

---@class clengine.selftest.Check
---@field name string
---@field run fun(context: clengine.Context, measure: clengine.selftest.Measure): string? raises at a wrong answer, or
--- returns why it does not apply to the device
---@field advice string? which makes it a probe: the way around the driver's fault

---@return clengine.selftest.Check[]
function catalogue.all()
  local checks = {}
  for _, path in ipairs(native.embedded()) do
    local family = path:match "/selftest/checks/(.*)%.lua$"
    for _, check in ipairs(family and require("clengine.selftest.checks." .. family) or {}) do
      checks[#checks + 1] = { name = family .. ": " .. check.name, run = check.run }
    end
  end
  local probes = require "clengine.selftest.probes"
  return table.move(probes, 1, #probes, #checks + 1, checks)
end

return catalogue
