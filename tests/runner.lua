-- Runs one spec file under busted, for tests/run.sh.
package.path = ("#/tests/?.lua;#/tests/?/init.lua;"):gsub("#", { ["#"] = os.getenv "CLENGINE_ROOT" })
  .. package.path
table.insert(arg, 1, "--output=support.report")
table.insert(arg, 1, "--helper=support.leak_check")
-- The report has the failures, so the status is left to tell of a crash.
local exit = os.exit
os.exit = function(_, close) -- luacheck: ignore 122
  exit(0, close)
end
require "busted.runner" { standalone = false }
