-- Seeded random programs give what NumPy gives. Each step builds a kernel, so most of them are left to --full.
local support = require "support"

local folder = support.root .. "/tests/tensor/"

local function agree(seed, count, width, ...)
  local written = support.run { "/usr/bin/python3", folder .. "programs.py", seed, count }
  assert.are.equal(0, written.status, written.errors)
  local words = { ... }
  table.insert(words, folder .. "agreement.lua")
  table.insert(words, support.write(support.folder() .. "/programs.lua", written.output))
  local options = { env = { CLENGINE_WIDTH = width }, timeout = 900 }
  local result = support.clengine(words, options)
  -- PoCL 6 aborts on a rare kernel, and this is the way around it that docs/devices.md gives.
  if result.errors:find "did not reach a fixpoint" then
    options.env.POCL_WORK_GROUP_METHOD = "cbs"
    result = support.clengine(words, options)
  end
  local _, checks = written.output:gsub("\ncheck%(", "")
  assert.are.same({ 0, checks .. " checked\n" }, { result.status, result.output }, result.errors)
end

describe("random tensor programs", function()
  for _, width in ipairs { 1, 4, 8, 16 } do
    it("agree with NumPy at width " .. width, function()
      agree(100 * width, support.full and 60 or 2, width)
    end)
  end

  for _, width in ipairs(support.full and { 1, 8 } or { 8 }) do
    it("are clean under Oclgrind at width " .. width, function()
      agree(5000 + 100 * width, support.full and 15 or 1, width, "--check")
    end)
  end
end)
