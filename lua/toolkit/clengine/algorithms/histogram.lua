--- Histograms.
local bins = require "clengine.algorithms.bins"
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"
local options = require "clengine.options"
local shapes = require "clengine.shapes"
local statistics = require "clengine.algorithms.statistics"
local types = require "clengine.algorithms.types"

local histogram = {}

local CALL = "algorithms.histogram"
local DEFAULT_BINS, MAX_BINS = 10, 1 << 20
local FINITE = options.kind("a finite number", function(value)
  return types.is_finite(value) and value or nil
end)

---@class clengine.algorithms.HistogramOptions
---@field bins integer? how many equal bins; 10 by default
---@field low number? by default the least finite element
---@field high number? by default the greatest finite element
---@field edges number[]|clengine.Array? in place of those three
---@field sample integer? the most elements to count

local OPTIONS = options.declare {
  { "bins", options.integer(1, MAX_BINS) },
  { "low", FINITE },
  { "high", FINITE },
  { "edges", options.any },
  { "sample", options.integer(statistics.RUN) },
}

---@param buffer clengine.Buffer
---@param scalar clengine.algorithms.Scalar
---@param chosen clengine.algorithms.HistogramOptions
---@return number[]
local function equal_edges(buffer, scalar, chosen)
  local found = not (chosen.low and chosen.high) and statistics.summarise(buffer)
  local range = found and found.count > 0 and found or {}
  local low = chosen.low or range.min or chosen.high or 0
  local high = chosen.high or range.max or low
  if types.less(scalar, high, low) then
    if chosen.low and chosen.high then
      errors.raise("%s: low is %s, above high, which is %s", CALL, low, high)
    end
    low = chosen.low or high
    high = low
  end
  return bins.equal_edges(scalar, low, high, chosen.bins or DEFAULT_BINS)
end

---@param scalar clengine.algorithms.Scalar
---@param chosen clengine.algorithms.HistogramOptions
---@return number[]
local function given_edges(scalar, chosen)
  local what, given = CALL .. ": edges", chosen.edges --[[@as any]]
  if chosen.bins or chosen.low or chosen.high then
    errors.raise("%s: give either edges, or bins, low and high", CALL)
  end
  local is_list = type(given) == "table" or cl.kind(given) == "array"
  errors.expect(is_list, what, "a list of numbers", given)
  errors.expect(
    #given >= 2 and #given <= MAX_BINS + 1,
    what,
    ("2 to %d of them"):format(MAX_BINS + 1),
    #given
  )
  local edges = {}
  for position = 1, #given do
    local edge = given[position]
    errors.expect(type(edge) == "number" and edge == edge, what, "numbers", edge)
    if position > 1 and types.less(scalar, edge, edges[position - 1]) then
      errors.raise("%s: expected an ascending order, but %s follows %s", what, edge, edges[position - 1])
    end
    edges[position] = edge
  end
  return edges
end

--- The line from a value's distance above the first start to its bin, were the bins equal.
---@param scalar clengine.algorithms.Scalar
---@param edges number[]
---@param found clengine.algorithms.Bins
---@return clengine.Value scale
---@return clengine.Value bias
local function guess(scalar, edges, found)
  local low = types.real(scalar, edges[1])
  local scale = (#edges - 1) / (types.real(scalar, edges[#edges]) - low)
  local bias = (types.real(scalar, found.starts[1]) - low) * scale - found.first
  local function usable(number)
    return cl.value("float", number > 0 and number < types.scalars.float.most and number or 0)
  end
  return usable(scale), usable(bias)
end

---@param buffer clengine.Buffer of scalars
---@param chosen clengine.algorithms.HistogramOptions already checked
---@param program clengine.Program? one that includes statistics.cl for the buffer's type
---@return clengine.Array counts
---@return number[] edges
function histogram.count(buffer, chosen, program)
  local context, scalar = buffer.context, types.scalars[buffer.type]
  local edges = chosen.edges ~= nil and given_edges(scalar, chosen) or equal_edges(buffer, scalar, chosen)
  local found = #buffer > 0 and bins.resolve(scalar, edges)
  if not found then return cl.array("long", #edges - 1), edges end

  local used, runs = #found.starts, shapes.pieces(#buffer, statistics.RUN)
  local is_sampled = #buffer > (chosen.sample or #buffer)
  local every = is_sampled and shapes.pieces(runs, chosen.sample // statistics.RUN) or 1
  -- A lone work-item has a row of counters for its span, and together they take no more room than the input.
  program = program or statistics.program(buffer)
  local has_rows = launch.group_size(program, "cle_count_bins") == 1
  local split = launch.split(buffer, {
    count = shapes.pieces(runs, every) * statistics.RUN,
    most = has_rows and math.max(buffer.bytes // (4 * used), 1) or nil,
  })
  local rows <close> = context:buffer("uint", has_rows and split.spans * used or 0)
  found.starts[used + 1] = found.top
  local starts <close> = context:buffer(scalar.value, found.starts)
  local counts <close> = context:buffer("long", #edges - 1)
  local scale, bias = guess(scalar, edges, found)
  launch.spans(
    program,
    "cle_count_bins",
    split,
    buffer,
    cl.value("ulong", #buffer),
    cl.value("uint", every),
    starts,
    cl.value("uint", used),
    scale,
    bias,
    rows,
    counts,
    cl.value("uint", found.first)
  )
  return counts:read(), edges
end

--- Counts the elements in each bin. A bin includes its lower edge, and the last its upper edge too.
---@param buffer clengine.Buffer
---@param given clengine.algorithms.HistogramOptions?
---@return clengine.Array counts of long
---@return number[] edges one more than there are bins
function histogram.histogram(buffer, given)
  local scalar = check.scalars(CALL, buffer, "read")
  check.supported(CALL, buffer.context, scalar.name)
  return histogram.count(buffer, OPTIONS:check(CALL, given))
end

return histogram
