--- The ping-pong's options.
local options = require "clengine.options"

local LARGEST = 1 << 30
local SIZE = options.integer(1, LARGEST)

---@class clengine.pingpong.Options
---@field mode "direct"|"objects"|"device"|nil
---@field lower integer? bytes
---@field upper integer?
---@field perturbation integer?
---@field repeats integer?
---@field stop_time number? seconds for the whole run
---@field integrity boolean?

return options.declare {
  {
    "mode",
    options.choice { "direct", "objects", "device" },
    default = "direct",
    help = "Whether arrays, Lua values or OpenCL buffers travel.",
  },
  { "lower", SIZE, default = 1, aliases = { "l" }, form = "BYTES", help = "The first size." },
  { "upper", SIZE, default = LARGEST, aliases = { "u" }, form = "BYTES", help = "The last size." },
  {
    "perturbation",
    options.integer(0, LARGEST),
    default = 3,
    aliases = { "p" },
    form = "BYTES",
    help = "Also time this much less and more than each size.",
  },
  { "repeats", SIZE, aliases = { "n" }, help = "Round trips in a trial; without it, as many as take 25 ms." },
  {
    "stop_time",
    options.positive(),
    default = 45,
    form = "SECONDS",
    help = "Start no size that would end later than this.",
  },
  {
    "integrity",
    options.like(options.boolean, {
      accept = function(value)
        return value and true or false
      end,
    }),
    default = false,
    aliases = { "i" },
    help = "Check every byte instead of timing.",
  },
}
