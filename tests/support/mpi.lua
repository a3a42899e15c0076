-- Real MPI jobs on this host, each under a time limit.
local assert = require "luassert"
local support = require "support"

local mpi = {}

-- `if not mpi.available then return pending(mpi.MISSING) end`
mpi.available = package.searchpath("clengine.mpi.native", package.cpath) ~= nil
mpi.MISSING = "this build has no MPI"

-- Ranks are unbound and yield while they wait, since other specs share the cores. -q drops mpirun's own
-- account of a failed job, and the last setting its second of grace for the other ranks.
local MPIRUN = "mpirun -q --allow-run-as-root --oversubscribe --bind-to none"
  .. " --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0"

-- Like support.run, on `count` ranks. The time limit defaults to 60 s, and reaching it fails the spec.
function mpi.run(count, words, options)
  local command = {}
  for word in MPIRUN:gmatch "%S+" do
    command[#command + 1] = word
  end
  table.move({ "-np", count, table.unpack(words) }, 1, #words + 2, #command + 1, command)
  local result =
    support.run(command, setmetatable({ timeout = options and options.timeout or 60 }, { __index = options }))
  assert.is_true(result.status ~= 124, "the job hung: " .. result.output .. result.errors)
  return result
end

-- Like support.clengine: mpi.clengine(2, { "raycast", "--json" }).
function mpi.clengine(count, words, options)
  return mpi.run(count, { support.executable, table.unpack(words) }, options)
end

-- Runs Lua source as a script.
function mpi.script(count, source, options)
  return mpi.clengine(count, { support.write(support.folder() .. "/job.lua", source) }, options)
end

local PRELUDE = [[
package.path = os.getenv "CLENGINE_ROOT" .. "/tests/?/init.lua;" .. package.path
local cl, same, raises = require "clengine", require("luassert").are.same, require("support").assert_raises
]]

-- Asserts that every rank runs the source to its end. It has `cl`, `same(expected, actual)` and
-- `raises(action, parts...)`.
function mpi.check(count, source, options)
  local result = mpi.script(count, PRELUDE .. source .. '\nio.write "."', options)
  assert.are.equal(0, result.status, result.errors)
  assert.are.equal(("."):rep(count), result.output)
  assert.are.equal("", result.errors)
end

return mpi
