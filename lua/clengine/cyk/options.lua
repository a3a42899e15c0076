--- A parser's options.
local errors = require "clengine.errors"

local DEFAULT_MEMORY, MAX_MEMORY = 1024, 32768 -- MiB; the most keeps a chart's entries countable in 32 bits
local SWITCHES = { "count", "best", "chart", "chars" }
local CHOICES = {
  schedule = { "rows", "sentences" },
  layout = { "bits", "dense", "sparse" },
  precision = { "single", "double" },
}

---@class clengine.cyk.Options
---@field count boolean?
---@field best boolean?
---@field chart boolean?
---@field chars boolean? whether a sentence given as a string is split into characters
---@field memory number? MiB for charts
---@field schedule "rows"|"sentences"|nil
---@field layout "bits"|"dense"|"sparse"|nil
---@field precision "single"|"double"|nil
---@field width integer?

local parser_options = {}

--- Checks options without a device, and returns a copy with the defaults.
---@param given clengine.cyk.Options?
---@return clengine.cyk.Options
function parser_options.check(given)
  local names = { "memory", "width", "schedule", "layout", "precision", table.unpack(SWITCHES) }
  local options = { memory = DEFAULT_MEMORY }
  for name, value in pairs(errors.check_options("cyk.parser", given, names)) do
    options[name] = value
    if CHOICES[name] then errors.check_choice(name, name, value, CHOICES[name]) end
  end
  for _, name in ipairs(SWITCHES) do
    errors.expect(not options[name] or options[name] == true, name, "true or false", options[name])
  end
  local memory, width = options.memory, options.width
  local is_size = type(memory) == "number" and memory > 0 and memory <= MAX_MEMORY
  errors.expect(is_size, "memory", ("more than 0 and at most %d MiB"):format(MAX_MEMORY), memory)
  local is_width = math.type(width) == "integer" and (width == 1 or width == 4 or width == 8 or width == 16)
  errors.expect(width == nil or is_width, "width", "1, 4, 8 or 16", width)
  if options.layout == "bits" and (options.count or options.best or options.chart) then
    errors.raise "layout: bits can only accept or reject"
  end
  return options
end

return parser_options
