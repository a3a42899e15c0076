local support = require "support"

local FOLDER = support.root .. "/tests/fuzz/"
local judge = dofile(FOLDER .. "judge.lua")

describe("the fuzzer", function()
  it("finds a planted fault, and keeps the input", function()
    local stem = support.folder() .. "/planted"
    local target = support.write(
      stem .. ".lua",
      [[return { seeds = { "n 12" }, words = { "n" }, parse = function(input) return #input:match "%d+" end }]]
    )
    local result = support.clengine { FOLDER .. "main.lua", target, stem, 0.3, 1 }
    assert.are.equal(1, result.status, result.errors)
    support.assert_contains(
      result.output,
      "planted.1: Lua's own error",
      "attempt to get length of a nil value"
    )
    assert.is_nil(support.read(stem .. ".1"):find "%d")
  end)

  it("tells each kind of finding from a result and a refusal", function()
    for source, outcome in pairs {
      ["return 1"] = "accepted",
      ["error 'line 3: expected a number'"] = "refused",
      ["error 'one\\ntwo'"] = "not one plain line",
      ["return ('%d'):format(0.5)"] = "Lua's own error",
      ["return 1 // 0"] = "Lua's own error",
      ["local function f() return ('a'):gsub('a', f) end f()"] = "Lua's own error",
      ["while true do end"] = "slow",
      ["local held = ('a'):rep(1 << 20):rep(140) for _ = 1, 1e5 do end return held"] = "too much memory",
    } do
      collectgarbage()
      assert.are.equal(outcome, (judge(load(source), "")), source)
    end
  end)

  it("has targets that accept their seeds", function()
    for name in support.run({ "ls", FOLDER .. "targets" }).output:gmatch "(%w+)%.lua" do
      local target = FOLDER .. "targets/" .. name .. ".lua"
      local result = support.clengine { FOLDER .. "main.lua", target, support.folder() .. "/" .. name, 0, 1 }
      assert.are.equal(0, result.status, result.output .. result.errors)
    end
  end)
end)
