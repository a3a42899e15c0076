-- The sample workload of docs/architecture.md, laid out beside its script so that it needs no build.
local support = require "support"

it("the architecture's sample workload runs", function()
  local folder, page = support.folder(), support.read(support.root .. "/docs/architecture.md")
  assert.are.equal(0, support.run({ "mkdir", "-p", folder .. "/clengine/collatz" }).status)
  for path, place in pairs {
    ["kernels/collatz/steps.cl"] = "clengine/collatz/steps.cl",
    ["lua/workloads/clengine/collatz/init.lua"] = "clengine/collatz/init.lua",
    ["lua/commands/clengine/collatz/flags.lua"] = "clengine/collatz/flags.lua",
    ["scripts/collatz.lua"] = "collatz.lua",
  } do
    support.write(folder .. "/" .. place, assert(page:match("`" .. path .. "`:\n\n```%l+\n(.-)```"), path))
  end
  for _, env in ipairs { {}, support.acting_driver "gpu small no-arg-info" } do
    local result = support.clengine({ folder .. "/collatz.lua" }, { env = env })
    assert.are.same({ status = 0, output = "871 takes 178 steps\n", errors = "" }, result)
  end
end)
