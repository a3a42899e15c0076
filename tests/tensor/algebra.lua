-- Runs the self-test's algebra checks in this process, where `clengine --check` sees their kernels.
local cl = require "clengine"

local ctx <close> = cl.context()
for _, check in ipairs(require "clengine.selftest.checks.algebra") do
  check.run(ctx, function(_, _, action)
    return action()
  end)
end
print "agreed"
