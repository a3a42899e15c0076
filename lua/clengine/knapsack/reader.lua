--- Reads instances from text: a spreadsheet if it has a header, or else one of the published layouts.
local column = require "clengine.knapsack.column"
local errors = require "clengine.errors"
local instances = require "clengine.knapsack.instance"
local layouts = require "clengine.knapsack.layouts"
local sheet = require "clengine.knapsack.sheet"
local text = require "clengine.text"

local reader = { MOST_BYTES = 64 << 20 }

---@class clengine.knapsack.ReadOptions
---@field capacity number|string|nil needed for a spreadsheet; it replaces that of any other file
---@field decimal_mark "."|","|nil a spreadsheet's, where its numbers leave that open
---@field decimals integer? rounds profits and weights to this many places

--- The instances in a text.
---@param contents string
---@param path string what messages and the instances are called
---@param options clengine.knapsack.ReadOptions?
---@return clengine.knapsack.Instance[]
function reader.parse(contents, path, options)
  errors.expect(type(contents) == "string", "knapsack.parse", "a text", contents)
  errors.expect(type(path) == "string", "knapsack.parse", "a name for the text", path)
  options = errors.check_options("knapsack.read", options, { "capacity", "decimal_mark", "decimals" })
  local decimals = column.check_decimals("knapsack.read", options.decimals)
  if options.decimal_mark then
    errors.check_choice("knapsack.read", "decimal mark", options.decimal_mark, { ".", "," })
  end
  local capacity = options.capacity and instances.capacity(options.capacity, "the capacity")
  contents = text.normalise(contents)
  local parts, mark = sheet.parse(contents, path, options.decimal_mark, decimals)
  if parts and not capacity then
    errors.raise("%s lists items but no capacity: give one with --capacity", path)
  end
  local given = options.capacity
  if mark == "," and type(given) == "string" and given:find "^[1-9]%d?%d?%.%d%d%d$" then
    errors.raise(
      "%s has decimal commas, so the capacity %s may have decimals or thousands; write %s0 or %s",
      path,
      given,
      given,
      (given:gsub("%.", ""))
    )
  end
  local list = {}
  for i, each in ipairs(parts and { parts } or layouts.parse(contents, path, decimals)) do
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
