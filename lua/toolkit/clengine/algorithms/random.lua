--- Reproducible random numbers from Philox4x32-10.
local check = require "clengine.algorithms.check"
local cl = require "clengine"
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"
local shapes = require "clengine.shapes"
local types = require "clengine.algorithms.types"

--- Its three numbers are its whole state.
---@class clengine.algorithms.Generator
---@field seed integer
---@field stream integer
---@field block integer the next block of four words that it will use
local Generator = {}
Generator.__index = Generator

---@param call string
---@param generator any
---@param buffer any
---@return clengine.algorithms.Scalar
local function check_fill(call, generator, buffer)
  errors.check_receiver(getmetatable(generator) == Generator, call, "a generator", generator)
  local scalar = check.scalars(call, buffer, "write")
  check.supported(call, buffer.context, scalar.name)
  return scalar
end

---@param generator clengine.algorithms.Generator
---@param buffer clengine.Buffer
---@param distribution "BITS"|"RANGE"|"UNIFORM"|"NORMAL"
---@param first number
---@param second number
---@return clengine.Buffer
local function fill(generator, buffer, distribution, first, second)
  local scalar = types.scalars[buffer.type]
  local per_block = (scalar.bytes == 8 and 2 or 4) // (distribution == "RANGE" and 2 or 1)
  local parameter, blocks = scalar.floating and scalar.value or "ulong", shapes.pieces(#buffer, per_block)
  if blocks == 0 then return buffer end
  local program = launch.program(buffer.context, "random.cl", {
    [distribution] = true,
    ELEMENT = scalar.name,
    STORAGE = scalar.storage,
    VALUE = scalar.value,
    PER_BLOCK = per_block,
    PARAMETER = parameter,
  })
  launch.each(
    program,
    "fill_random",
    { count = #buffer, per_item = per_block * launch.width(buffer.context.device), bytes = scalar.bytes },
    buffer,
    cl.value("ulong", #buffer),
    cl.value("ulong", generator.seed),
    cl.value("ulong", generator.stream),
    cl.value("ulong", generator.block),
    cl.value(parameter, first),
    cl.value(parameter, second)
  )
  generator.block = generator.block + blocks
  return buffer
end

---@param what string
---@param scalar clengine.algorithms.Scalar
---@param given any
---@param default number
---@return number
local function parameter(what, scalar, given, default)
  if given == nil then return default end
  local number = scalar.floating and given or types.whole(given)
  local fits = types.is_finite(number)
    and (scalar.name == "ulong" or (number >= scalar.least and number <= scalar.most))
  errors.expect(
    fits,
    what,
    ("a %s number that fits %s"):format(scalar.floating and "finite" or "whole", scalar.name),
    given
  )
  return number --[[@as number]]
end

--- Fills a buffer evenly: with floats from `low` (0) up to but not including `high` (1), or with integers from
--- `low` to `high` inclusive, by default the type's whole range.
---@param buffer clengine.Buffer
---@param options { low: number?, high: number? }?
---@return clengine.Buffer buffer
function Generator:uniform(buffer, options)
  local call = "generator:uniform"
  local scalar = check_fill(call, self, buffer)
  options = errors.check_options(call, options, { "low", "high" })
  local low = parameter(call .. ": low", scalar, options.low, scalar.floating and 0 or scalar.least)
  local high = parameter(call .. ": high", scalar, options.high, scalar.floating and 1 or scalar.most)
  if scalar.floating then
    local least, bound = types.round_up(scalar, low), types.round_up(scalar, high)
    if least >= bound then
      errors.raise("%s: no %s is at least %s and below %s", call, scalar.name, low, high)
    end
    return fill(self, buffer, "UNIFORM", least, bound)
  end
  if types.less(scalar, high, low) then
    errors.raise("%s: low is %s, above high, which is %s", call, low, high)
  end
  local is_whole_range = low == scalar.least and high == scalar.most
  return fill(self, buffer, is_whole_range and "BITS" or "RANGE", low, high - low + 1)
end

--- Fills a buffer of half, float or double from a normal distribution.
---@param buffer clengine.Buffer
---@param options { mean: number?, deviation: number? }? 0 and 1 by default
---@return clengine.Buffer buffer
function Generator:normal(buffer, options)
  local call = "generator:normal"
  local scalar = check_fill(call, self, buffer)
  errors.expect(scalar.floating, call, "a buffer of half, float or double", scalar.name)
  options = errors.check_options(call, options, { "mean", "deviation" })
  local deviation = parameter(call .. ": deviation", scalar, options.deviation, 1)
  errors.expect(deviation >= 0, call .. ": deviation", "0 or more", deviation)
  return fill(self, buffer, "NORMAL", parameter(call .. ": mean", scalar, options.mean, 0), deviation)
end

--- A generator. Each fill goes on from where the last one ended.
---@param seed integer? 0 by default
---@param options { stream: integer?, block: integer? }? one of the seed's independent sequences, and where to start
---@return clengine.algorithms.Generator
return function(seed, options)
  local call, ulong = "algorithms.random", types.scalars.ulong
  options = errors.check_options(call, options, { "stream", "block" })
  return setmetatable({
    seed = parameter(call .. ": seed", ulong, seed, 0),
    stream = parameter(call .. ": stream", ulong, options.stream, 0),
    block = parameter(call .. ": block", ulong, options.block, 0),
  }, Generator)
end
