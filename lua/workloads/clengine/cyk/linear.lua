--- Sums over the paths of a graph with cycles, by sparse Gaussian elimination. Weights are log2 probabilities, so
--- none underflows; infinity is a divergent sum.
local errors = require "clengine.errors"

local linear = {}

local HUGE = math.huge
local MAX_STEPS = 20000000
local NEARLY_CERTAIN = -1e-14 -- a cycle of probability 1 may be rounded to this

---@param a number
---@param b number
---@return number
function linear.plus(a, b)
  if a < b then
    a, b = b, a
  end
  if b == -HUGE or a == HUGE then return a end
  return a + math.log(1 + 2 ^ (b - a), 2)
end

--- Trees of probability 0 add up to 0, however many they are.
---@param a number
---@param b number
---@return number
function linear.times(a, b)
  return (a == -HUGE or b == -HUGE) and -HUGE or a + b
end

local plus, times = linear.plus, linear.times

---@param set table<integer, any>
---@return integer[]
local function sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@alias clengine.cyk.Link { [1]: integer, [2]: integer, [3]: number } from, to and weight

--- Factors x = b + Ax into a graph without cycles. Vertex i takes b[i], and vertex 2 * size + 1 - i then has x[i].
---@param size integer
---@param links clengine.cyk.Link[] the entries of A, which add up
---@return clengine.cyk.Link[] factors each leads to a later vertex, and comes after all that lead to its source
function linear.factor(size, links)
  local from, into, forward, backward, steps = {}, {}, {}, {}, 0
  for i = 1, size do
    from[i], into[i] = {}, {}
  end
  local function add(source, target, weight)
    from[source][target], into[target][source] = plus(from[source][target] or -HUGE, weight), true
  end
  for _, link in ipairs(links) do
    add(link[1], link[2], link[3])
  end
  for pivot = 1, size do
    local loop, solved = from[pivot][pivot] or -HUGE, 2 * size + 1 - pivot
    local rounds = loop > NEARLY_CERTAIN and HUGE or -math.log(1 - 2 ^ loop, 2)
    from[pivot][pivot], into[pivot][pivot] = nil, nil
    local sources, targets = sorted_keys(into[pivot]), sorted_keys(from[pivot])
    steps = steps + #sources * #targets
    if steps > MAX_STEPS then
      errors.raise("cycles of unary or empty rules join %d symbols too densely to be summed", size)
    end
    forward[#forward + 1] = { pivot, solved, rounds }
    for _, target in ipairs(targets) do
      forward[#forward + 1], into[target][pivot] = { pivot, target, times(rounds, from[pivot][target]) }, nil
    end
    for _, source in ipairs(sources) do
      local weight = times(from[source][pivot], rounds)
      backward[#backward + 1], from[source][pivot] = { 2 * size + 1 - source, solved, weight }, nil
      for _, target in ipairs(targets) do
        add(source, target, times(weight, from[pivot][target]))
      end
    end
  end
  for i = #backward, 1, -1 do
    forward[#forward + 1] = backward[i]
  end
  return forward
end

--- The least x with x = b + Ax.
---@param links clengine.cyk.Link[]
---@param b number[]
---@return number[]
function linear.solve(links, b)
  local values, x = table.move(b, 1, #b, 1, {}), {}
  for _, link in ipairs(linear.factor(#b, links)) do
    values[link[2]] = plus(values[link[2]] or -HUGE, times(values[link[1]], link[3]))
  end
  for i = 1, #b do
    x[i] = values[2 * #b + 1 - i]
  end
  return x
end

return linear
