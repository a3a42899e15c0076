--- Finds which values of a type belong to each bin of a histogram, exactly.
---
--- Integers are handled as ranks: the value itself, or for ulong the value less 2^63, which Lua can compare.
local types = require "clengine.algorithms.types"

local bins = {}

---@class clengine.algorithms.Bins
---@field first integer how many bins lie wholly below the type's range
---@field starts number[] the least value of each bin from there on, as far as the type reaches
---@field top number the greatest value of the last of them

--- The edges of equal bins. Between integers and for integers, they are rounded up without any other error.
---@param scalar clengine.algorithms.Scalar
---@param low number
---@param high number
---@param count integer
---@return number[]
function bins.equal_edges(scalar, low, high, count)
  local edges = { low }
  if not scalar.floating and math.type(low) == "integer" and math.type(high) == "integer" then
    local width = high - low -- unsigned, and so divided in two steps
    local step = (width >> 1) // count << 1
    local rest = width - step * count
    for bin = 1, count - 1 do
      edges[bin + 1] = low + step * bin + (rest * bin + count - 1) // count
    end
  else
    local from, to = types.real(scalar, low), types.real(scalar, high)
    local shrink = types.is_finite(to - from) and 1 or 2
    local step = (to / shrink - from / shrink) / count
    for bin = 1, count - 1 do
      edges[bin + 1] = math.min((from / shrink + step * bin) * shrink, to)
    end
  end
  edges[count + 1] = high
  return edges
end

--- The rank of a bound after rounding, as a float if it is beyond 64 bits.
---@param scalar clengine.algorithms.Scalar
---@param bound number
---@param round fun(x: number): number
---@return number
local function rank(scalar, bound, round)
  local whole = round(bound)
  if scalar.name ~= "ulong" then return whole end
  if math.type(bound) == "float" and bound >= 2.0 ^ 63 then return round(bound - 2.0 ^ 63) end
  if math.type(bound) == "float" and whole < 0 then return -math.huge end
  return whole ~ math.mininteger
end

--- Nil if no value of the type lies within the edges.
---@param scalar clengine.algorithms.Scalar
---@param edges number[] in order
---@return clengine.algorithms.Bins?
function bins.resolve(scalar, edges)
  local starts, first = {}, 0
  if scalar.floating then
    local top = -types.round_up(scalar, -edges[#edges])
    for bin = 1, #edges - 1 do
      local start = types.round_up(scalar, edges[bin])
      starts[#starts + 1] = start <= top and start or nil
    end
    return starts[1] and { first = first, starts = starts, top = top }
  end

  local offset = scalar.name == "ulong" and math.mininteger or 0
  local least, top =
    scalar.least ~ offset, math.min(rank(scalar, edges[#edges], math.floor), scalar.most ~ offset)
  for bin = 1, #edges - 1 do
    local start = math.max(least, rank(scalar, edges[bin], math.ceil))
    if start > top then break end
    if start == least then
      starts, first = {}, bin - 1
    end
    starts[#starts + 1] = start ~ offset
  end
  return starts[1] and { first = first, starts = starts, top = top ~ offset }
end

return bins
