--- The programs for preparing items and for the sparse table. They are built at first use, apart from a solution's time.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local kernels = {}

local GROUP, PER_ITEM = 256, 4 -- as in kernels/knapsack/merge_path.cl
local LONGEST_ALONE = 1 << 14
local WORKER_GROUP, MOST_WORKERS, CPU_SHARE, GPU_SHARE = 64, 1 << 10, 1 << 11, 8
local ONE = { global = 1, group = 1 }

---@class clengine.knapsack.Kernels
---@field context clengine.Context
---@field is_cpu boolean
---@field width integer
---@field units integer
---@field group integer work-items that merge states together
---@field longest_alone integer the longest list that `advance` merges itself
---@field named table<string, clengine.Kernel>
---@field is_warm table<string, true>
---@field build_seconds number
local Kernels = {}
Kernels.__index = Kernels

---@param context clengine.Context
---@param width integer
---@return clengine.knapsack.Kernels
function kernels.new(context, width)
  local is_cpu = shapes.is_cpu(context.device, width)
  local self = {
    context = context,
    is_cpu = is_cpu,
    width = width,
    units = context.device.compute_units,
    named = {},
    is_warm = {},
    build_seconds = 0,
  }
  return setmetatable(self, Kernels)
end

---@param program clengine.Program
function Kernels:keep(program)
  for _, name in ipairs(program.kernel_names) do
    self.named[name] = program:kernel(name)
  end
  program:close()
end

function Kernels:build_preparation()
  if self.named.prepare then return end
  local started = cl.clock()
  self:keep(self.context:program_file("clengine/knapsack/prepare.cl", { defines = { WIDTH = self.width } }))
  self.build_seconds = self.build_seconds + cl.clock() - started
end

function Kernels:build_states()
  if self.named.advance then return end
  local started, file =
    cl.clock(), self.is_cpu and "clengine/knapsack/states.cl" or "clengine/knapsack/merge_path.cl"
  local program, group = shapes.build(self.context.device, self.is_cpu and 1 or GROUP, function(group)
    local defines = { GROUP = group, PER_ITEM = PER_ITEM, LONGEST_ALONE = LONGEST_ALONE }
    return self.context:program_file(file, { defines = defines })
  end)
  self:keep(program)
  self.group, self.longest_alone = group, self.is_cpu and LONGEST_ALONE or group * PER_ITEM // 2
  self.build_seconds = self.build_seconds + cl.clock() - started
end

---@param kernel clengine.Kernel
---@param range clengine.Range
---@param scale integer of the numbers
---@param arguments any[]
local function launch(kernel, range, scale, arguments)
  for position = 1, #arguments do
    local argument = arguments[position]
    if type(argument) ~= "userdata" then
      arguments[position] = cl.value("long", scale * (argument == true and 1 or argument or 0))
    end
  end
  kernel:launch(range, table.unpack(arguments))
end

--- Launches a kernel whose numbers are all longs.
---@param name string
---@param range clengine.Range
---@param ... integer|boolean|clengine.Buffer
function Kernels:launch(name, range, ...)
  local kernel = self.named[name]
  if not self.is_warm[name] then
    local idle = { ... }
    self.build_seconds = self.build_seconds
      + shapes.warm_up(kernel, function()
        launch(kernel, range, 0, idle)
      end)
    self.is_warm[name] = true
  end
  launch(kernel, range, 1, { ... })
end

--- The same on one work-item.
---@param name string
---@param ... integer|boolean|clengine.Buffer
function Kernels:alone(name, ...)
  self:launch(name, ONE, ...)
end

--- How many work-items should share some elements, and their range.
---@param name string of their kernel
---@param count integer
---@param most integer? on a GPU
---@return integer workers
---@return clengine.Range
function Kernels:workers(name, count, most)
  local share, limit =
    self.is_cpu and CPU_SHARE or GPU_SHARE, self.is_cpu and 4 * self.units or most or MOST_WORKERS
  local workers = math.max(math.min(count // share, limit), 1)
  if self.is_cpu then return workers, { global = workers, group = 1 } end
  return workers, shapes.padded(workers, shapes.group(self.named[name], { gpu = WORKER_GROUP, width = 1 }))
end

function Kernels:close()
  for _, kernel in pairs(self.named) do
    kernel:close()
  end
end

return kernels
