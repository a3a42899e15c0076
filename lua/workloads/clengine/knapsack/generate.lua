--- Makes instances of the classes that knapsack benchmarks use.
local column = require "clengine.knapsack.column"
local options = require "clengine.options"

local generate = { CLASS = "uncorrelated", SEED = 1 }

local RANGE = 1000

---@alias clengine.knapsack.Draw fun(low: integer, high: integer): integer

--- SplitMix64, which leaves the script's own math.random alone.
---@param state integer
---@return clengine.knapsack.Draw
local function seeded(state)
  return function(low, high)
    state = state + 0x9E3779B97F4A7C15
    local bits = (state ~ state >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ~ bits >> 27) * 0x94D049BB133111EB
    return low + ((bits ~ bits >> 31) >> 1) % (high - low + 1)
  end
end

--- Each gives an item's profit from a weight in 1 to RANGE, and another weight if the class needs one.
--- `shared` lasts through an instance.
---@type table<string, fun(weight: integer, draw: clengine.knapsack.Draw, shared: table): integer, integer?>
local CLASSES = {
  uncorrelated = function(_, draw)
    return draw(1, RANGE)
  end,
  ["weakly-correlated"] = function(weight, draw)
    return draw(math.max(1, weight - RANGE // 10), weight + RANGE // 10)
  end,
  ["strongly-correlated"] = function(weight)
    return weight + RANGE // 10
  end,
  ["inverse-correlated"] = function(weight)
    return weight, weight + RANGE // 10
  end,
  ["subset-sum"] = function(weight)
    return weight
  end,
  -- Multiples of two strongly correlated items.
  spanner = function(weight, draw, shared)
    local which, multiple = draw(1, 2), draw(1, 10)
    shared[which] = shared[which] or weight
    return multiple * math.ceil((shared[which] + RANGE // 10) / 5), multiple * math.ceil(shared[which] / 5)
  end,
  ["profit-ceiling"] = function(weight)
    return 3 * math.ceil(weight / 3)
  end,
  circle = function(weight)
    return math.floor(2 / 3 * math.sqrt(4 * RANGE ^ 2 - (weight - 2 * RANGE) ^ 2))
  end,
}

generate.CLASSES = {}
for name in pairs(CLASSES) do
  table.insert(generate.CLASSES, name)
end
table.sort(generate.CLASSES)

local ARGUMENTS = options.declare {
  { "count", options.integer(0, column.MOST_ITEMS), required = true },
  { "class", options.choice(generate.CLASSES), default = generate.CLASS },
  { "seed", options.integer(), default = generate.SEED },
}

--- An instance whose capacity is half its weight. The same arguments give the same instance everywhere.
---@param count integer
---@param class string?
---@param seed integer?
---@return { profits: integer[], weights: integer[], capacity: integer }
function generate.instance(count, class, seed)
  local checked = ARGUMENTS:check("knapsack.generate", { count = count, class = class, seed = seed })
  local draw, shared, profits, weights, total = seeded(checked.seed), {}, {}, {}, 0
  for i = 1, checked.count do
    local drawn = draw(1, RANGE)
    local profit, weight = CLASSES[checked.class](drawn, draw, shared)
    profits[i], weights[i] = profit, weight or drawn
    total = total + weights[i]
  end
  return { profits = profits, weights = weights, capacity = total // 2 }
end

return generate
