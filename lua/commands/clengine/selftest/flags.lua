--- The self-test's flags.
local cli = require "clengine.cli"
local options = require "clengine.options"

local flags = {}

flags.OPTIONS = options.declare {
  {
    "only",
    options.of_type "string",
    form = "TEXT",
    help = "Run only the checks and probes with this in their names.",
  },
  { "jobs", options.integer(1, 256), default = 2, form = "N", help = "How many run side by side." },
  {
    "time_limit",
    options.integer(1, 86400),
    default = 120,
    form = "SECONDS",
    help = "After this long, a check counts as hung.",
  },
}

local EXAMPLES = {
  { "clengine --selftest", "Checks the default device." },
  { "clengine --selftest --device cpu --only miner", "Checks one family of kernels on the CPU." },
  { "clengine --selftest --only engine --json", "Reports as JSON." },
}

---@return any
function flags.parser()
  local description = "Checks the shipped kernels on a device, against the host's answers."
  local parser = cli.parser("--selftest", description, { examples = EXAMPLES })
  cli.add_options(parser, flags.OPTIONS)
  return parser
end

return flags
