--- The range and mean of the finite elements.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local launch = require "clengine.algorithms.launch"
local types = require "clengine.algorithms.types"

-- As in kernels/algorithms/statistics.cl.
local statistics = { RUN = 16 }
local SUMMARY_WORDS = 6

local PER_ITEM = 1 << 14 -- at most; they stay in a CPU's cache for the second pass
local FORMATS = { half = "<f", float = "<f", double = "<d", uint = "<I4" }

---@class clengine.algorithms.Statistics
---@field count integer how many elements are finite; with none, the other three are 0
---@field min number
---@field max number
---@field mean number

--- The program for a buffer's statistics and histograms.
---@param buffer clengine.Buffer
---@return clengine.Program
function statistics.program(buffer)
  return launch.program(buffer.context, "statistics.cl", {
    CLE_ELEMENT = tostring(buffer.type),
    CLE_VALUE = types.scalars[buffer.type].value,
    CLE_HALF = buffer.type == "half",
    CLE_DOUBLE = buffer.type == "double",
    CLE_WIDE = cl.sizeof(buffer.type) == 8,
  })
end

---@param scalar clengine.algorithms.Scalar
---@param words integer[] each span's cle_summary
---@return clengine.algorithms.Statistics
local function combine(scalar, words)
  local format, scale = FORMATS[scalar.name], scalar.name == "double" and 2.0 ^ -64 or 1 -- so that no sum overflows
  local count, sum, min, max = 0, 0.0, 0, 0
  for first = 1, #words, SUMMARY_WORDS do
    local own, low, high, upper, lower, shift = table.unpack(words, first, first + SUMMARY_WORDS - 1)
    if own > 0 then
      if format then
        low, high = format:unpack(("<i8"):pack(low)), format:unpack(("<i8"):pack(high))
      end
      if count == 0 or types.less(scalar, low, min) then min = low end
      if count == 0 or types.less(scalar, max, high) then max = high end
      count, sum = count + own, sum + (upper * 2.0 ^ 32 + lower) * scale * 2.0 ^ -shift
    end
  end
  return { count = count, min = min, max = max, mean = count > 0 and sum / count / scale or 0 }
end

---@param buffer clengine.Buffer of scalars
---@param program clengine.Program? one that includes statistics.cl for the buffer's type
---@return clengine.algorithms.Statistics
function statistics.summarise(buffer, program)
  if #buffer == 0 then return combine(types.scalars[buffer.type], {}) end
  program = program or statistics.program(buffer)
  local split = launch.split(buffer, { longest = launch.group_size(program, "cle_summarise") * PER_ITEM })
  local summaries <close> = buffer.context:buffer("long", split.spans * SUMMARY_WORDS)
  launch.spans(program, "cle_summarise", split, buffer, summaries)
  return combine(types.scalars[buffer.type], launch.fetch(summaries))
end

--- The count, range and mean of the finite elements.
---@param buffer clengine.Buffer
---@return clengine.algorithms.Statistics
function statistics.statistics(buffer)
  local call = "algorithms.statistics"
  local scalar = check.scalars(call, buffer, "read")
  check.supported(call, buffer.context, scalar.name)
  return statistics.summarise(buffer)
end

return statistics
