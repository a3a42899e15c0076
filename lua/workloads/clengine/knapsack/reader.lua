--- Reads instances from text: a spreadsheet if it has a header, or else one of the published layouts.
local decimal = require "clengine.knapsack.decimal"
local declared = require "clengine.knapsack.options"
local errors = require "clengine.errors"
local instances = require "clengine.knapsack.instance"
local layouts = require "clengine.knapsack.layouts"
local mention = require("clengine.options").mention
local numbers = require "clengine.sheet.numbers"
local read_sheet = require "clengine.knapsack.sheet"
local text = require "clengine.text"

local reader = { MOST_BYTES = 64 << 20 }

--- The instances in a text.
---@param contents string
---@param path string what messages and the instances are called
---@param options clengine.knapsack.ReadOptions?
---@return clengine.knapsack.Instance[]
function reader.parse(contents, path, options)
  errors.expect(type(contents) == "string", "knapsack.parse", "a text", contents)
  errors.expect(type(path) == "string", "knapsack.parse", "a name for the text", path)
  options = declared.reading:check("knapsack.read", options)
  local capacity = decimal.parse_long(decimal.digits(options.capacity))
  contents = text.normalise(contents)
  local parts, mark = read_sheet(contents, path, options)
  if options.quantities and not parts then
    errors.raise(
      "%s: %s needs a spreadsheet, but none of the first lines is a header with profit and weight columns",
      path,
      mention "quantities"
    )
  end
  if parts and not capacity then
    errors.raise("%s lists items but no capacity: give one with %s", path, mention "capacity")
  end
  local given = options.capacity
  if mark == "," and type(given) == "string" and numbers.is_ambiguous(given) then
    errors.raise(
      "%s has decimal commas, so the capacity %s may have decimals or thousands; write %s0 or %s",
      path,
      given,
      given,
      (given:gsub("%.", ""))
    )
  end
  local list = {}
  for i, each in ipairs(parts and { parts } or layouts.parse(contents, path, options.decimals)) do
    each.capacity = capacity or each.capacity
    list[i] = instances.new(each)
  end
  return list
end

--- The instances in a file; "-" is standard input.
---@param path string
---@param options clengine.knapsack.ReadOptions?
---@return clengine.knapsack.Instance[]
function reader.read(path, options)
  errors.expect(type(path) == "string", "knapsack.read", "a path", path)
  return reader.parse(text.read(path, reader.MOST_BYTES), path, options)
end

return reader
