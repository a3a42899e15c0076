--- The ray caster's first pictures, with nothing in the driver's cache of kernels.
local harness = require "bench.harness"

local HEAD = harness.scans .. "/ch2.nii.gz"
local CHANGES = {
  { "--clip=-50,-50,-50,50,50,50" },
  { "--light", "100,200,300" },
  { "--sampling", "nearest" },
  { "--labels", harness.scans .. "/aal.nii.gz" },
  { "--mode", "maximum" },
  { "--no-shading" },
  { "--marker" },
  { "--info" },
}
--- Machines differ, so the targets are in builds of the smallest example, which is the driver's own cost.
local MOST_FOR_FIRST, MOST_FOR_CHANGES = 1.75, 11

---@param cache string
---@param ... string|bench.Command
---@return number
local function seconds(cache, ...)
  local caches = { "POCL_CACHE_DIR=" .. cache, "CUDA_CACHE_PATH=" .. cache, "XDG_CACHE_HOME=" .. cache }
  return harness.run({ "env", caches, harness.clengine, ... }).seconds
end

return function()
  local changes = {}
  local medians = harness.in_turns {
    driver = function()
      return seconds(harness.folder(), harness.root .. "/examples/saxpy.lua")
    end,
    first = function()
      local cache, total, output = harness.folder(), 0, { "-o", harness.work .. "/cold.png" }
      local first = seconds(cache, "raycast", HEAD, output)
      for _, flags in ipairs(CHANGES) do
        total = total + seconds(cache, "raycast", HEAD, flags[1] == "--info" and {} or output, flags)
      end
      changes[#changes + 1] = total
      return first
    end,
  }
  for _, row in ipairs {
    { "first picture", medians.first, MOST_FOR_FIRST },
    { "eight changes of flags", harness.median(changes), MOST_FOR_CHANGES },
  } do
    harness.limit {
      label = ("No kernels cached: %s (%.1f s) over the simplest script (%.1f s)"):format(
        row[1],
        row[2],
        medians.driver
      ),
      unit = "times",
      figure = row[2] / medians.driver,
      at_most = row[3],
    }
  end
end
