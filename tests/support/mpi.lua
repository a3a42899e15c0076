-- Real MPI jobs on this host, each under a time limit.
local assert = require "luassert"
local support = require "support"

local mpi = {}

-- "Open MPI 4", "Open MPI 5" or "MPICH"; nil if the launcher is absent.
function mpi.library_of(mpirun)
  local version = support.run({ mpirun, "--version" }).output
  local major = version:match "%) (%d+)%."
  return version:find "HYDRA" and "MPICH" or major and "Open MPI " .. major
end
mpi.library = mpi.library_of "mpirun"

-- `if not mpi.available then return pending(mpi.MISSING) end`
local module = package.searchpath("clengine.mpi.native", package.cpath)
mpi.available = mpi.library and module and package.loadlib(module, "luaopen_clengine_mpi_native") ~= nil
mpi.MISSING = module and "needs mpirun and its library" or "this build has no MPI"

-- -q drops Open MPI 4's own account of a failed job. The others' are dropped below.
local FLAGS = {
  ["Open MPI 4"] = "--allow-run-as-root -q",
  ["Open MPI 5"] = "--allow-run-as-root",
  MPICH = "-print-all-exitcodes",
}
-- Open MPI's ranks are unbound and yield while they wait, since other specs share the cores. The last setting
-- drops its second of grace for the other ranks.
local SHARING = "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0"

-- MPICH's launcher mixes its own account into the output, and its killing of the other ranks into the status.
local function drop_mpich_account(result)
  local codes = result.output:match "%[mpiexec@[^\n]*Exit codes: %[.-%] ([%d,]+)"
  result.output = result.output:gsub("%[mpiexec@[^\n]*\n", ""):gsub("\n=+\n=   BAD TERMINATION.-\n=+\n", "")
  result.output = result.output:gsub("YOUR APPLICATION TERMINATED.-suggestions\n", "")
  for code in (codes or ""):gmatch "%d+" do
    if tonumber(code) >> 8 > 0 then result.status = tonumber(code) >> 8 end
  end
end

-- Like support.run, on `count` ranks. The time limit defaults to 60 s, and reaching it fails the spec. The option
-- `mpirun` names another launcher, and `flags` replaces SHARING.
function mpi.run(count, words, options)
  options = options or {}
  local command = { options.mpirun or "mpirun" }
  local library = options.mpirun and mpi.library_of(options.mpirun) or mpi.library
  local flags = FLAGS[library] .. " " .. (library == "MPICH" and "" or options.flags or SHARING)
  for word in flags:gmatch "%S+" do
    command[#command + 1] = word
  end
  table.move({ "-np", count, table.unpack(words) }, 1, #words + 2, #command + 1, command)
  local result =
    support.run(command, setmetatable({ timeout = options.timeout or 60 }, { __index = options }))
  assert.is_true(result.status ~= 124, "the job hung: " .. result.output .. result.errors)
  if library == "MPICH" then drop_mpich_account(result) end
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
