--- Times the whole table on the split schedule, for each device, instance size and work-group size.
local bounds = require "clengine.knapsack.bounds"
local cl = require "clengine"
local declared = require "clengine.knapsack.options"
local errors = require "clengine.errors"
local generate = require "clengine.knapsack.generate"
local items = require "clengine.knapsack.items"
local row = require "clengine.knapsack.row"
local shapes = require "clengine.shapes"
local solver = require "clengine.knapsack.solver"
local tables = require "clengine.knapsack.tables"
local tune = require "clengine.tune"

local sweep = {}

--- Checks options, and returns a copy with the defaults filled in.
---@param given clengine.knapsack.SweepOptions?
---@return clengine.knapsack.SweepOptions
function sweep.options(given)
  local options = declared.sweep:check("knapsack.sweep", given)
  for _, name in ipairs { "sizes", "groups" } do
    local seen = {}
    for _, count in ipairs(options[name]) do
      if seen[count] then errors.refuse("knapsack.sweep", name, "%d is there twice", count) end
      seen[count] = true
    end
  end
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
    if last ~= first then last:close() end
    done, last = current:advance(done, group)
  end
  local best <close> = current.cells:read { first = capacity + 1, count = 1 }
  return { first, last }, best[1]
end

---@param kernels clengine.knapsack.TableKernels
---@param whole clengine.knapsack.Half
---@param group integer
---@return clengine.Trial
local function trial(kernels, whole, group)
  local largest = math.min(kernels.advance.max_group, kernels.context.device.max_group_sizes[1])
  if group > largest then
    errors.raise("the device allows at most %d work-items in a group of this kernel", largest)
  end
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
  local reference_device
  for _, device in ipairs(cl.devices()) do
    reference_device = reference_device or device.type == "cpu" and device or nil
  end
  local reference_context <close> = cl.context(reference_device)
  local sparse <close> = solver.new(reference_context, { method = "sparse" })

  return tune.sweep {
    devices = options.devices,
    sizes = options.sizes,
    groups = options.groups,
    repeats = options.repeats,
    share = options.share,
    on_row = options.on_row,
    reference = function(configuration)
      return sparse:solve(generate.instance(configuration.size, options.class, options.seed)).value
    end,
    setup = function(context, configuration)
      local problem, list = generate.instance(configuration.size, options.class, options.seed), {}
      for i, weight in ipairs(problem.weights) do
        list[i] = { profit = problem.profits[i], weight = weight }
      end
      -- Cells have 32 bits at every size, so that sizes compare.
      assert(items.total(list, "profit") < 1 << 32)
      built[context] = built[context] or tables.build(context, "uint", shapes.width(context.device), false)
      return trial(
        built[context],
        bounds.whole(list, problem.capacity),
        configuration.group --[[@as integer]]
      )
    end,
  }
end

return sweep
