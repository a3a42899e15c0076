local mpi = require "support.mpi"
local support = require "support"

-- The first device is a GPU of OpenCL 1.1.
local function beside_clover(devices, others, named)
  local env = support.acting_driver("clover " .. others)
  env.POCL_DEVICES, env.CLENGINE_DEVICE = devices, named or ""
  return { env = env }
end

local function chosen(options, selector)
  local code = ('print(require("clengine").context(%s).device.index)'):format(selector or "")
  return tonumber(support.clengine({ "-e", code }, options).output)
end

describe("a GPU below OpenCL 1.2", function()
  if not support.is_pocl() then
    return it("is passed over", function()
      pending(support.ONE_DEVICE)
    end)
  end

  it("is passed over for a CPU or a later GPU, and --devices says why", function()
    for _, others in ipairs { "", "gpu" } do
      assert.are.equal(2, chosen(beside_clover("basic pthread", others)))
    end
    local listed = support.clengine({ "--devices" }, beside_clover("basic pthread", "")).output
    assert.matches(
      "^1: [^\n]*%)\n   passed over as the default: it has OpenCL 1.1 Mesa, and clengine needs 1.2\n",
      listed
    )
    assert.matches("\n2: [^\n]*%[default%]\n   OpenCL C", listed)
  end)

  it("is used if it is named, or the only device", function()
    assert.are.equal(1, chosen(beside_clover("basic pthread", ""), "'gpu'"))
    assert.are.equal(1, chosen(beside_clover("basic pthread", "", "1")))
    assert.are.equal(1, chosen(beside_clover("basic", "")))
  end)

  it("is left out of a kind that has a usable device too", function()
    assert.are.equal(2, chosen(beside_clover("basic pthread", "gpu"), "'gpu'"))
    assert.are.equal(2, chosen(beside_clover("basic pthread", ""), "'*'"))
    local listed = support.clengine({ "--devices", "--json" }, beside_clover("basic pthread", "")).output
    local report = require("dkjson").decode(listed)
    assert.are.same({ 2, 2, "gpu" }, { #report.devices, report.default, report.devices[1].type })
  end)

  it("is dealt to no rank", function()
    if not mpi.available then return pending(mpi.MISSING) end
    local source = 'local mpi = require "clengine.mpi" print(mpi.device().index - mpi.rank)'
    assert.are.equal("2\n2\n", mpi.script(2, source, beside_clover("basic pthread pthread", "gpu")).output)
  end)
end)
