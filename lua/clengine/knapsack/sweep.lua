--- Times the whole table on the split schedule, for each device, instance size and work-group size.
local bounds = require "clengine.knapsack.bounds"
local cl = require "clengine"
local errors = require "clengine.errors"
local generate = require "clengine.knapsack.generate"
local items = require "clengine.knapsack.items"
local row = require "clengine.knapsack.row"
local solver = require "clengine.knapsack.solver"
local tables = require "clengine.knapsack.tables"
local tune = require "clengine.tune"

local sweep = {}

local MOST_ITEMS, LARGEST_GROUP, MOST_REPEATS = 100000, 1 << 20, 1000
local DEFAULTS = {
  sizes = { 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000 },
  groups = { 0, 64, 128, 256, 512, 1024 },
  devices = "*",
  class = "uncorrelated",
  seed = 1,
  repeats = 3,
}

---@class clengine.knapsack.SweepOptions
---@field sizes integer[]? numbers of items
---@field groups integer[]? work-group sizes; 0 is the driver's choice
---@field devices clengine.Selector|clengine.Selector[]|nil
---@field class string?
---@field seed integer?
---@field repeats integer? timed runs, after one that is checked
---@field share (fun(configuration: clengine.Configuration): any)? as in tune.sweep
---@field on_row (fun(row: clengine.Row))? as in tune.sweep

---@param what string
---@param list any
---@param low integer
---@param high integer
local function check_counts(what, list, low, high)
  errors.expect(type(list) == "table" and #list > 0, what, "a list", list)
  local seen = {}
  for _, count in ipairs(list) do
    local is_valid = math.type(count) == "integer" and count >= low and count <= high
    errors.expect(is_valid, what, ("a whole number from %d to %d"):format(low, high), count)
    if seen[count] then errors.raise("%s: %d is there twice", what, count) end
    seen[count] = true
  end
end

--- Checks options, and returns a copy with the defaults filled in.
---@param given clengine.knapsack.SweepOptions?
---@return clengine.knapsack.SweepOptions
function sweep.options(given)
  local names, options = { "sizes", "groups", "devices", "class", "seed", "repeats", "share", "on_row" }, {}
  given = errors.check_options("knapsack.sweep", given, names)
  for _, name in ipairs(names) do
    options[name] = given[name] or DEFAULTS[name]
  end
  check_counts("sizes", options.sizes, 1, MOST_ITEMS)
  check_counts("groups", options.groups, 0, LARGEST_GROUP)
  check_counts("repeats", { options.repeats }, 1, MOST_REPEATS)
  errors.check_choice("class", "class", options.class, generate.CLASSES)
  errors.expect(math.type(options.seed) == "integer", "seed", "a whole number", options.seed)
  return options
end

--- Fills a table once.
---@param kernels clengine.knapsack.TableKernels
---@param whole clengine.knapsack.Half
---@param group integer
---@return clengine.Event[] first_and_last
---@return integer optimum
local function fill(kernels, whole, group)
  local capacity = whole.highs[0]
  local current <close> = row.new(kernels, whole, { allowance = capacity + 1 })
  kernels.context:finish()
  local done, first = current:advance(0, group)
  local last = first
  while done < #whole.items do
    done, last = current:advance(done, group)
  end
  return { first, last }, current.cells:read({ first = capacity + 1, count = 1 })[1]
end

---@param kernels clengine.knapsack.TableKernels
---@param whole clengine.knapsack.Half
---@param group integer
---@return clengine.Trial
local function trial(kernels, whole, group)
  local largest = math.min(kernels.advance.max_group, kernels.context.device.max_group_sizes[1])
  if group > largest then errors.raise("the device allows at most %d work-items in a group", largest) end
  local capacity, optimum = whole.highs[0], nil
  return {
    run = function()
      local events, value = fill(kernels, whole, group)
      if value ~= (optimum or value) then errors.raise("one run gave %d and another %d", optimum, value) end
      optimum = value
      return events
    end,
    output = function()
      return optimum
    end,
    fields = function(value, seconds)
      return { value = value, capacity = capacity, cells_per_second = #whole.items * (capacity + 1) / seconds }
    end,
  }
end

--- Runs the sweep. Each answer is compared with that of the sparse table, which shares no kernel with the dense one,
--- and runs on a CPU if there is one.
---@param given clengine.knapsack.SweepOptions?
---@return clengine.Sweep
function sweep.run(given)
  local options, built = sweep.options(given), {}
  local referee_device
  for _, device in ipairs(cl.devices()) do
    referee_device = referee_device or device.type == "cpu" and device or nil
  end
  local referee_context <close> = cl.context(referee_device)
  local referee <close> = solver.new(referee_context, { method = "sparse" })

  return tune.sweep {
    devices = options.devices,
    sizes = options.sizes,
    groups = options.groups,
    repeats = options.repeats,
    share = options.share,
    on_row = options.on_row,
    reference = function(configuration)
      return referee:solve(generate.instance(configuration.size, options.class, options.seed)).value
    end,
    setup = function(context, configuration)
      local problem, list = generate.instance(configuration.size, options.class, options.seed), {}
      for i, weight in ipairs(problem.weights) do
        list[i] = { profit = problem.profits[i], weight = weight }
      end
      -- Cells have 32 bits at every size, so that sizes compare.
      assert(items.total(list, "profit") < 1 << 32)
      built[context] = built[context] or tables.build(context, "uint", cl.vector_width(context.device), false)
      return trial(
        built[context],
        bounds.whole(list, problem.capacity),
        configuration.group --[[@as integer]]
      )
    end,
  }
end

return sweep
