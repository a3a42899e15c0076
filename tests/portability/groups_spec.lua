-- The parser's and the knapsack's work-groups, on inputs that span several of them. Each script checks itself.
local support = require "support"

local function agrees(driver, script, ...)
  local words = { support.root .. "/tests/portability/" .. script, ... }
  if driver == "oclgrind" then table.insert(words, 1, "--check") end
  -- Oclgrind is slow, and smaller work-groups make several tiles of a smaller input.
  local env = driver == "oclgrind" and { OCLGRIND_MAX_WGSIZE = 32 } or support.acting_driver(driver)
  local result = support.clengine(words, { env = env })
  assert.are.same({ 0, "agreed\n" }, { result.status, result.output }, result.errors)
end

for _, driver in ipairs { "gpu registers", support.full and "gpu small" or nil } do
  it("parses as the naive parser and as one work-item do, behind the layer " .. driver, function()
    agrees(driver, "parser_groups.lua", support.full and 100 or 12, 6)
  end)

  it("solves knapsacks as Bellman's table does, behind the layer " .. driver, function()
    agrees(driver, "knapsack_groups.lua", support.full and 30 or 4, 36, 4000)
  end)
end

it("parses with no race under Oclgrind", function()
  agrees("oclgrind", "parser_groups.lua", 1, 3)
end)

it("solves a knapsack with no race under Oclgrind", function()
  agrees("oclgrind", "knapsack_groups.lua", 1, 12, 500)
end)
