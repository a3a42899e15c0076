local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local support = require "support"

local function collect()
  for _ = 1, 3 do
    collectgarbage()
  end
end

describe("the algorithms", function()
  it("build a program once for each context", function()
    local build, builds = cl.methods.context.program, 0
    cl.methods.context.program = function(...)
      builds = builds + 1
      return build(...)
    end
    finally(function()
      cl.methods.context.program = build
    end)
    for expected = 1, 2 do
      local ctx <close> = cl.context()
      for count = 1, 3 do
        assert.are.equal(0, algorithms.reduce(ctx:buffer("uint", count)))
        collect()
      end
      assert.are.equal(expected, builds)
    end
  end)

  it("name the call to use for one that they lack", function()
    support.assert_raises(function()
      return algorithms.sum
    end, "context_spec.lua", [[unknown function 'sum'; use algorithms.reduce(buffer, "sum")]])
    support.assert_raises(function()
      return algorithms.histgram
    end, "did you mean 'histogram'?")
    assert.is_nil(algorithms.convolve)
  end)

  it("keep neither buffers nor contexts alive", function()
    collect()
    local open, seen = cl.open_objects(), setmetatable({}, { __mode = "v" })
    local held = { cl.context() }
    local function use()
      seen.context, seen.buffer = held[1], held[1]:buffer("uint", { 2, 1 })
      assert.are.equal(3, algorithms.reduce(algorithms.sort(seen.buffer)))
    end
    collectgarbage "stop"
    use()
    collectgarbage "restart"
    collect()
    assert.is_nil(seen.buffer)
    assert.is_not_nil(seen.context)
    held[1] = nil
    collect()
    assert.is_nil(seen.context)
    assert.are.equal(open, (cl.open_objects()))
  end)
end)

describe("examples/monte_carlo.lua", function()
  it("estimates pi and an option's price within their standard errors", function()
    local result = support.clengine { support.root .. "/examples/monte_carlo.lua" }
    assert.are.equal(0, result.status, result.errors)
    for name, exact in pairs { pi = math.pi, price = 10.450584 } do
      local estimate, spread = result.output:match(name .. " +([%d.]+) %+/%- ([%d.]+)")
      assert.is_near(exact, tonumber(estimate), 4 * tonumber(spread))
      assert.is_true(tonumber(spread) < exact / 1000)
    end
  end)
end)
