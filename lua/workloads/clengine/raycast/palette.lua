--- Turns a transfer function into the kernel's terms: stored values, two bands that hold what is visible,
--- and the extent of a table that is fine enough.
local palette = {}

local VALUE, OPACITY = 1, 5
local FLOAT_MAX = 3.4e38
local FEWEST_ENTRIES, MOST_ENTRIES = 1024, 65536
local LARGEST_CHANGE = 1 / 256 -- from one entry to the next

---@param knots clengine.raycast.Knots
---@param grid clengine.raycast.Grid
---@return clengine.raycast.Knots
local function in_stored_units(knots, grid)
  local stored = {}
  for position, knot in ipairs(knots) do
    local value =
      math.max(-FLOAT_MAX / 2, math.min((knot[VALUE] - grid.intercept) / grid.slope, FLOAT_MAX / 2))
    stored[grid.slope > 0 and position or #knots + 1 - position] = { value, table.unpack(knot, 2, 5) }
  end
  return stored
end

--- Where the opacity is above 0. An end that is itself visible, as at a step, is `closed`.
---@param knots clengine.raycast.Knots
---@return { low: number, high: number, low_closed: boolean, high_closed: boolean }[]
local function visible_intervals(knots)
  local intervals, current = {}, nil
  for position, knot in ipairs(knots) do
    if knot[OPACITY] > 0 then
      local low = position > 1 and knots[position - 1][VALUE] or -FLOAT_MAX
      local high = position < #knots and knots[position + 1][VALUE] or FLOAT_MAX
      if not current or current.high < low then
        current = { low = low, low_closed = low == knot[VALUE] }
        intervals[#intervals + 1] = current
      end
      current.high, current.high_closed = high, high == knot[VALUE]
    end
  end
  return intervals
end

--- Only the widest gap between visible values is kept as one. The others are sampled like the rest.
---@param knots clengine.raycast.Knots
---@param grid clengine.raycast.Grid
---@return number[] bands
---@return number[] edges
local function find_bands(knots, grid)
  local intervals = visible_intervals(knots)
  if #intervals == 0 then return { 0, 0, 0, 0 }, { 0, 0, 0, 0 } end
  local before_gap, widest = #intervals, -math.huge
  for position = 1, #intervals - 1 do
    local gap = math.min(intervals[position + 1].low, grid.max) - math.max(intervals[position].high, grid.min)
    if gap > widest then
      before_gap, widest = position, gap
    end
  end

  local bands, edges = { [3] = FLOAT_MAX, [4] = FLOAT_MAX }, { [3] = FLOAT_MAX, [4] = FLOAT_MAX }
  local function add(slot, first, last)
    local function slack(edge, is_closed)
      return is_closed and 5e-7 * math.abs(edge) + 1e-37 or 0
    end
    edges[slot], edges[slot + 1] = first.low, last.high
    bands[slot] = first.low - slack(first.low, first.low_closed)
    bands[slot + 1] = last.high + slack(last.high, last.high_closed)
  end
  add(1, intervals[1], intervals[before_gap])
  if before_gap < #intervals then add(3, intervals[before_gap + 1], intervals[#intervals]) end
  return bands, edges
end

--- A step at a band's edge needs no entries: the band places it exactly.
---@param knots clengine.raycast.Knots
---@param edges number[]
---@param span number of the table's values
---@param step number in the length that opacities are for
---@return integer
local function count_entries(knots, edges, span, step)
  local is_edge, steepest = {}, 0
  for _, edge in ipairs(edges) do
    is_edge[edge] = true
  end
  for position = 2, #knots do
    local low, high = knots[position - 1], knots[position]
    local run = high[VALUE] - low[VALUE]
    for channel = 2, (run > 0 or not is_edge[low[VALUE]]) and OPACITY or 0 do
      local rise = math.abs(high[channel] - low[channel]) * (channel == OPACITY and math.max(step, 1) or 1)
      if rise > 0 then steepest = math.max(steepest, rise / run) end
    end
  end
  return span > 0
      and math.ceil(math.max(FEWEST_ENTRIES, math.min(span * steepest / LARGEST_CHANGE, MOST_ENTRIES)))
    or 1
end

--- Two open intervals of stored values that hold all that is visible.
---@param knots clengine.raycast.Knots
---@param grid clengine.raycast.Grid
---@return number[]
function palette.bands(knots, grid)
  return (find_bands(in_stored_units(knots, grid), grid))
end

--- The fields of a Palette, and its Knots.
---@param knots clengine.raycast.Knots
---@param grid clengine.raycast.Grid
---@param step number in the length that opacities are for
---@return table fields
---@return table[] knots
function palette.describe(knots, grid, step)
  knots = in_stored_units(knots, grid)
  local bands, edges = find_bands(knots, grid)
  local first = math.max(knots[1][VALUE], edges[1], grid.min)
  local last = math.min(knots[#knots][VALUE], edges[edges[3] < FLOAT_MAX and 4 or 2], grid.max)
  -- Beyond a step at either end lies a value of its own.
  local margin = math.max(last - first, math.abs(first) * 1e-3, 1e-30) / 500
  if first <= last then
    first, last = first - margin, last + margin
  end
  local entries = count_entries(knots, edges, last - first, step)

  local structs = {}
  for position, knot in ipairs(knots) do
    structs[position] = { value = knot[VALUE], colour = { table.unpack(knot, 2, 5) } }
  end
  local fields = {
    bands = bands,
    edges = edges,
    first_value = entries > 1 and first or grid.min,
    entries_per_value = entries > 1 and (entries - 1) / (last - first) or 1,
    last_entry = entries - 1,
    step = step,
    knot_count = #knots,
  }
  return fields, structs
end

return palette
