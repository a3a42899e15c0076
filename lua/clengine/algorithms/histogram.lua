--- Histograms.
local bins = require "clengine.algorithms.bins"
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local fold = require "clengine.algorithms.fold"
local launch = require "clengine.algorithms.launch"
local types = require "clengine.algorithms.types"

local CALL = "algorithms.histogram"
local DEFAULT_BINS, MAX_BINS = 10, 1 << 20

--- The least or greatest finite element; nil if there is none.
---@param buffer clengine.Buffer
---@param operator "min"|"max"
---@return number?
local function finite_extreme(buffer, operator)
  if #buffer == 0 then return nil end
  local found = fold.reduce(buffer, operator)
  if types.is_finite(found) then return found end
  local source = ("!isfinite(b) ? a : !isfinite(a) ? b : f%s(a, b)"):format(operator)
  found = fold.reduce(buffer, source, { identity = math.huge })
  return types.is_finite(found) and found or nil
end

---@param buffer clengine.Buffer
---@param scalar clengine.algorithms.Scalar
---@param options clengine.algorithms.HistogramOptions
---@return number[]
local function equal_edges(buffer, scalar, options)
  local count = types.whole(options.bins == nil and DEFAULT_BINS or options.bins) or 0
  errors.expect(
    count >= 1 and count <= MAX_BINS,
    CALL .. ": bins",
    "a whole number from 1 to " .. MAX_BINS,
    options.bins
  )
  for _, name in ipairs { "low", "high" } do
    errors.expect(
      options[name] == nil or types.is_finite(options[name]),
      CALL .. ": " .. name,
      "a finite number",
      options[name]
    )
  end
  local low = options.low or finite_extreme(buffer, "min") or options.high or 0
  local high = options.high or finite_extreme(buffer, "max") or low
  if types.less(scalar, high, low) then
    if options.low and options.high then
      errors.raise("%s: low is %s, above high, which is %s", CALL, low, high)
    end
    low = options.low or high
    high = low
  end
  return bins.equal_edges(scalar, low, high, count)
end

---@param scalar clengine.algorithms.Scalar
---@param options clengine.algorithms.HistogramOptions
---@return number[]
local function given_edges(scalar, options)
  local what, given = CALL .. ": edges", options.edges --[[@as any]]
  if options.bins or options.low or options.high then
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

---@param buffer clengine.Buffer
---@param scalar clengine.algorithms.Scalar
---@param edges number[]
---@param found clengine.algorithms.Bins
---@return clengine.Array
local function count_bins(buffer, scalar, edges, found)
  local context, used = buffer.context, #found.starts
  local program = launch.program(context, "histogram.cl", {
    ELEMENT = scalar.name,
    STORAGE = scalar.storage,
    VALUE = scalar.value,
    DISTANCE = scalar.floating and scalar.value or scalar.bytes == 8 and "ulong" or "long",
  })
  -- Each span has a row of counters, and together they take no more room than the input.
  local split = launch.split(buffer, math.max(buffer.bytes // (4 * used), 1))
  local rows <close> = context:buffer("uint", split.spans * used)
  local starts <close> = context:buffer(scalar.value, used + 1)
  local counts <close> = context:buffer("long", #edges - 1)
  starts:write(found.starts)
  local size, top, scale, bias =
    cl.value("uint", used), cl.value(scalar.value, found.top), guess(scalar, edges, found)
  launch.spans(program, "count_bins", split, buffer, starts, size, top, scale, bias, rows)
  launch.each(
    program,
    "add_rows",
    used,
    rows,
    cl.value("uint", split.spans),
    size,
    counts,
    cl.value("uint", found.first)
  )
  return (counts:read())
end

---@class clengine.algorithms.HistogramOptions
---@field bins integer? how many equal bins; 10 by default
---@field low number? by default the least finite element
---@field high number? by default the greatest finite element
---@field edges number[]|clengine.Array? in place of the other three

--- Counts the elements in each bin. A bin includes its lower edge, and the last its upper edge too.
---@param buffer clengine.Buffer
---@param options clengine.algorithms.HistogramOptions?
---@return clengine.Array counts of long
---@return number[] edges one more than there are bins
return function(buffer, options)
  local scalar = check.scalars(CALL, buffer, "read")
  check.supported(CALL, buffer.context, scalar.name)
  options = errors.check_options(CALL, options, { "bins", "low", "high", "edges" })
  local edges = options.edges ~= nil and given_edges(scalar, options) or equal_edges(buffer, scalar, options)
  local found = #buffer > 0 and bins.resolve(scalar, edges)
  return found and count_bins(buffer, scalar, edges, found) or cl.array("long", #edges - 1), edges
end
