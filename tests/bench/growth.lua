--- How a command's time and memory grow when its input does.
local harness = require "bench.harness"

local growth = {}

--- Runs a command at its usual size and at ten times that, in turns, and adds a row for time and one for peak memory.
---@param label string what is counted, with %s for the two sizes
---@param usual integer
---@param command_for fun(size: integer): bench.Command which also writes the input
---@param at_most { time: number, memory: number } the ratios
function growth.measure(label, usual, command_for, at_most)
  local contenders, peaks = {}, {}
  for name, size in pairs { usual = usual, large = 10 * usual } do
    local command = command_for(size)
    harness.run(command) -- compiling a kernel would set the time and the peak
    contenders[name] = function()
      local result = harness.run(command)
      peaks[name] = math.min(peaks[name] or math.huge, result.peak_mib)
      return result.seconds
    end
  end
  local seconds, subject = harness.in_turns(contenders), label:format(usual .. " to " .. 10 * usual)
  local function add_row(format, figures, kind)
    harness.limit {
      label = format:format(subject, figures.usual, figures.large),
      unit = "times",
      figure = figures.large / figures.usual,
      at_most = at_most[kind],
      growth = kind,
    }
  end
  add_row("%s: %.2f to %.2f s", seconds, "time")
  add_row("%s: %.0f to %.0f MiB", peaks, "memory")
end

return growth
