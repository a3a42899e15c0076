--- The algorithms' statistics and histogram of a volume's stored values, from a program that the caller may bring.
local cl = require "clengine"
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"
local histogram = require "clengine.algorithms.histogram"
local summarise = require("clengine.algorithms.statistics").summarise

local statistics = { MAX_SAMPLE = 1 << 21 }

local MAX_BINS = 1 << 16

---@param call string
---@param context any
---@param buffer any
---@param program any
local function check(call, context, buffer, program)
  errors.expect(cl.kind(context) == "context", call, "a context", context)
  errors.expect(cl.kind(buffer) == "buffer", call, "a buffer", buffer)
  errors.expect(grid.TYPES[buffer.type], call, "a buffer of char, uchar, short, ushort or float", buffer.type)
  errors.expect(program == nil or cl.kind(program) == "program", call, "a program or nil", program)
end

--- The range and mean of a buffer's finite values.
---@param context clengine.Context
---@param buffer clengine.Buffer
---@param program clengine.Program? one that includes "clengine/volume/statistics.cl", to spare a build
---@return clengine.algorithms.Statistics
function statistics.summarise(context, buffer, program)
  check("volume.statistics", context, buffer, program)
  return summarise(buffer, program)
end

--- The nearest float, so that a bound of 0.1 includes a voxel of 0.1. A whole one gives exact edges.
---@param bound number
---@return number
local function as_stored(bound)
  local rounded = ("f"):unpack(("f"):pack(bound))
  return grid.is_finite(rounded) and (math.tointeger(rounded) or rounded) or bound
end

--- Counts values in equal bins from `low` to `high`, both included. Of a buffer with more than 2^21 values, at
--- most that many are counted, spread evenly over it.
---@param context clengine.Context
---@param buffer clengine.Buffer
---@param low number
---@param high number
---@param bins integer
---@param program clengine.Program? one that includes "clengine/volume/statistics.cl", to spare a build
---@return integer[]
function statistics.histogram(context, buffer, low, high, bins, program)
  local call = "volume.histogram"
  check(call, context, buffer, program)
  errors.expect(grid.is_finite(low), call .. ": low", "a finite number", low)
  errors.expect(grid.is_finite(high) and high >= low, call .. ": high", "a finite number, low or more", high)
  errors.expect(grid.is_count(bins) and bins <= MAX_BINS, call .. ": bins", "1 to " .. MAX_BINS, bins)
  low, high = as_stored(low), as_stored(high)
  local options = { bins = math.floor(bins), low = low, high = high, sample = statistics.MAX_SAMPLE }
  local found <close> = histogram.count(buffer, options, program)
  local counts = found:totable()
  if low == high then -- here a lone value belongs to the first bin
    counts[1], counts[#counts] = counts[#counts], counts[1]
  end
  return counts
end

return statistics
