--- Times work on a device by its events.
local cl = require "clengine"
local declarations = require "clengine.options"
local errors = require "clengine.errors"

local timing = {}

---@class clengine.Timing
---@field seconds number the median
---@field min number
---@field max number
---@field spread number the distance between the quartiles, in seconds
---@field samples number[] in the order they were taken

--- Starts work, and returns its event, a list of events, or seconds that it measured itself.
---@alias clengine.Timed fun(): clengine.Event|clengine.Event[]|number

--- From the start of the first command to the end of the last.
---@param outcome any what a timed function returned
---@return number seconds
function timing.duration(outcome)
  if type(outcome) == "number" then
    errors.expect(
      outcome >= 0 and outcome < math.huge,
      "the timed function",
      "finite seconds from 0",
      outcome
    )
    return outcome
  end
  local events = type(outcome) == "table" and outcome or { outcome }
  local started, ended = math.maxinteger, math.mininteger
  for position = 1, math.max(#events, 1) do
    local event = events[position]
    errors.expect(cl.kind(event) == "event", "the timed function", "it to return events or seconds", event)
    local times = event:times()
    started, ended = math.min(started, times.started), math.max(ended, times.ended)
  end
  return (ended - started) * 1e-9
end

---@param sorted number[]
---@param fraction number
---@return number
local function quantile(sorted, fraction)
  local position = 1 + (#sorted - 1) * fraction
  local below, above = sorted[math.floor(position)], sorted[math.ceil(position)]
  return below + (above - below) * (position % 1)
end

--- The numbers of runs, which a sweep's plan has too.
timing.COUNTS = declarations.declare {
  {
    "warmup",
    declarations.integer(0),
    default = 1,
    about = "Untimed runs, of which the checked one is the first",
  },
  { "repeats", declarations.integer(1), default = 7, about = "Timed runs" },
}

local TIMING = {
  __tostring = function(self)
    return ("%.4g ms (spread %.2g ms, %d runs)"):format(self.seconds * 1e3, self.spread * 1e3, #self.samples)
  end,
}

--- Warms up, repeats, and reports the median and the spread.
---@param run clengine.Timed
---@param options { warmup: integer?, repeats: integer? }?
---@return clengine.Timing
function timing.time(run, options)
  errors.expect(type(run) == "function", "tune.time", "a function that starts the work", run)
  local counts = timing.COUNTS:check("tune.time", options)
  local samples, repeats = {}, counts.repeats
  for position = 1 - counts.warmup, repeats do
    local seconds = timing.duration((run()))
    if position > 0 then samples[position] = seconds end
  end
  local sorted = table.move(samples, 1, repeats, 1, {})
  table.sort(sorted)
  return setmetatable({
    seconds = quantile(sorted, 0.5),
    min = sorted[1],
    max = sorted[repeats],
    spread = quantile(sorted, 0.75) - quantile(sorted, 0.25),
    samples = samples,
  }, TIMING)
end

return timing
