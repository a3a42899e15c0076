--- Counts of events, kept in the order of their first sight so that training gives the same file every time.
local Tally = {}
Tally.__index = Tally

--- Its list holds the events.
---@class clengine.cyk.Tally
---@field [integer] any
---@field counts table<any, number>
---@field total number
---@field add fun(self: clengine.cyk.Tally, event: any, count: number?)
---@field share fun(self: clengine.cyk.Tally, event: any): number
---@field smoothed fun(self: clengine.cyk.Tally, prior: clengine.cyk.Tally?, mass: number, least: number): clengine.cyk.Tally

---@return clengine.cyk.Tally
function Tally.new()
  return setmetatable({ counts = {}, total = 0 }, Tally)
end

--- The tally under a key, which is made if need be.
---@param tallies table<any, clengine.cyk.Tally>
---@param key any
---@return clengine.cyk.Tally
function Tally.at(tallies, key)
  local tally = tallies[key] or Tally.new()
  tallies[key] = tally
  return tally
end

---@param event any
---@param count number? 1 by default
function Tally:add(event, count)
  local known = self.counts[event]
  if not known then self[#self + 1] = event end
  count = count or 1
  self.counts[event], self.total = (known or 0) + count, self.total + count
end

---@param event any
---@return number
function Tally:share(event)
  return self.counts[event] / self.total
end

--- A copy with `mass` more counts, spread as in the prior. An unseen event is left out unless it would have `least`
--- of the total, since each is a rule for the parser to try.
---@param prior clengine.cyk.Tally?
---@param mass number
---@param least number
---@return clengine.cyk.Tally
function Tally:smoothed(prior, mass, least)
  if not prior or mass == 0 then return self end
  local copy = Tally.new()
  for _, event in ipairs(self) do
    copy:add(event, self.counts[event])
  end
  for _, event in ipairs(prior) do
    local count = mass * prior:share(event)
    if self.counts[event] or count >= least * (self.total + mass) then copy:add(event, count) end
  end
  return copy
end

return Tally
