-- A parser that shares nothing with the product: it tries every rule as written on every division of every span.
local naive = {}

-- Calls `visit` with each way to divide tokens from..to among a rule's right side, as a list of items.
local function divide(item_at, tokens, rule, position, from, to, parts, visit)
  local symbol = rule[position]
  if symbol == nil then return from == to and visit(table.move(parts, 1, #parts, 1, {})) end
  if type(symbol) == "table" then
    return from < to
      and tokens[from + 1] == symbol[1]
      and divide(item_at, tokens, rule, position + 1, from + 1, to, parts, visit)
  end
  for middle = from, to do
    table.insert(parts, item_at(symbol, from, middle))
    divide(item_at, tokens, rule, position + 1, middle, to, parts, visit)
    table.remove(parts)
  end
end

local function distinct(rules)
  local cheapest, list = {}, {}
  for _, rule in ipairs(rules) do
    local key = ""
    for _, symbol in ipairs(rule) do
      key = key .. (type(symbol) == "table" and " '" .. symbol[1] or " " .. symbol)
    end
    if not cheapest[key] then
      cheapest[key] = { rule = rule, cost = math.huge }
      list[#list + 1] = cheapest[key]
    end
    cheapest[key].cost = math.min(cheapest[key].cost, rule.weight or 0)
  end
  return list
end

local function relax(ways)
  repeat
    local changed = false
    for _, way in ipairs(ways) do
      local cost = way.cost
      for _, part in ipairs(way.parts) do
        cost = cost + part.cost
      end
      way.is_possible = cost < math.huge
      if cost < way.item.cost then
        way.item.cost, changed = cost, true
      end
    end
  until not changed
end

local function count(item)
  if item.count then return item.count end
  item.count = math.huge -- for whatever reaches it again from below
  local total = 0
  for _, way in ipairs(item) do
    if way.is_possible then
      local product = 1.0
      for _, part in ipairs(way.parts) do
        product = product * count(part)
      end
      total = total + product
    end
  end
  item.count = total
  return total
end

-- The total of 2^-cost over ever deeper trees, until deeper ones add nothing.
local function total(items, root)
  repeat
    local changed = false
    for _, item in ipairs(items) do
      local sum = 0
      for _, way in ipairs(item) do
        local product = 2 ^ -way.cost
        for _, part in ipairs(way.parts) do
          product = product * (part.total or 0)
        end
        sum = sum + product
      end
      item.total, changed = sum, changed or sum > (item.total or 0) * (1 + 1e-12)
    end
  until not changed
  return root.total
end

local function least(costs, most)
  table.sort(costs)
  return table.move(costs, 1, math.min(#costs, most), 1, {})
end

-- The least costs of ever deeper trees, from every choice of subtrees, until deeper ones change nothing.
local function least_costs(items, root, most)
  repeat
    local changed = false
    for _, item in ipairs(items) do
      local all = {}
      for _, way in ipairs(item) do
        local costs = { way.is_possible and way.cost or nil }
        for _, part in ipairs(way.parts) do
          local longer = {}
          for i, cost in ipairs(costs) do
            for j = 1, math.min(#(part.costs or {}), most // i) do
              longer[#longer + 1] = cost + part.costs[j]
            end
          end
          costs = least(longer, most)
        end
        table.move(costs, 1, #costs, #all + 1, all)
      end
      all = least(all, most)
      item.costs, changed = all, changed or table.concat(all, " ") ~= table.concat(item.costs or {}, " ")
    end
  until not changed
  return root.costs
end

-- Returns { accepted, count, weight, chart }, and functions for the total and the least costs. Weights are costs.
function naive.parse(rules, start, tokens)
  local items, ways, symbols = {}, {}, {}
  local function item_at(symbol, from, to)
    local key = ("%s %d %d"):format(symbol, from, to)
    items[key] = items[key] or { cost = math.huge }
    return items[key]
  end
  for _, entry in ipairs(distinct(rules)) do
    symbols[entry.rule[1]] = true
    for from = #tokens, 0, -1 do
      for to = from, #tokens do
        local item = item_at(entry.rule[1], from, to)
        divide(item_at, tokens, entry.rule, 2, from, to, {}, function(parts)
          ways[#ways + 1] = { item = item, parts = parts, cost = entry.cost }
          item[#item + 1] = ways[#ways]
        end)
      end
    end
  end
  relax(ways)

  local chart = {}
  for span = 1, #tokens do
    chart[span] = {}
    for first = 1, #tokens - span + 1 do
      local cell = {}
      for symbol in pairs(symbols) do
        if item_at(symbol, first - 1, first - 1 + span).cost < math.huge then cell[#cell + 1] = symbol end
      end
      table.sort(cell)
      chart[span][first] = cell
    end
  end
  local root = item_at(start, 0, #tokens)
  local accepted = root.cost < math.huge
  local result =
    { accepted = accepted, count = count(root), weight = accepted and root.cost or nil, chart = chart }
  local derived = {}
  for _, way in ipairs(ways) do
    if way.is_possible and not derived[way.item] then
      derived[way.item], derived[#derived + 1] = true, way.item
    end
  end
  function result.total()
    return root.total or total(derived, root)
  end
  function result.least_costs(most)
    return root.costs or least_costs(derived, root, most)
  end
  return result
end

return naive
