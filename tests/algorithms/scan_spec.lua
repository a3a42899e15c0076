local algorithms = require "clengine.algorithms"
local fixture = require "algorithms.fixture"
local support = require "support"

local NAN, INFINITY = 0 / 0, math.huge

describe("algorithms.scan", function()
  fixture.each(it, "gives running sums", {
    native = "short uint long float double",
    ["width 4"] = "uint",
    ["width 8"] = "float",
    gpu = "char half",
    ["small gpu"] = "double",
  }, function(ctx, type)
    for _, count in ipairs(fixture.LENGTHS) do
      local values, sums = fixture.values(type, count), { 0 }
      for i = 1, count do
        if fixture.FLOATS[type] then
          sums[i + 1] = math.random(0, 999) / 4
          values[i] = sums[i + 1] - sums[i]
        else
          sums[i + 1] = fixture.wrap(type, sums[i] + values[i])
        end
      end
      local buffer = ctx:buffer(type, values)
      assert.are.equal(buffer, algorithms.scan(buffer))
      fixture.assert_holds(table.move(sums, 2, count + 1, 1, {}), buffer)
      fixture.assert_holds(
        table.move(sums, 1, count, 1, {}),
        algorithms.scan(ctx:buffer(type, values), { exclusive = true })
      )
    end
  end)

  fixture.each(
    it,
    "does not drift, and passes edge values on",
    { native = "float double", gpu = "float" },
    function(ctx, type)
      if type ~= "float" and type ~= "double" then return end
      local buffer = ctx:buffer(type, 1 << 21)
      buffer:fill(0.1)
      local term, epsilon = buffer:read({ count = 1 })[1], type == "float" and 2 ^ -23 or 2 ^ -52
      local sums = algorithms.scan(buffer):read()
      for i = 1, #sums, 997 do
        assert.is_near(term * i, sums[i], 2 * epsilon * term * i)
      end
      local values = fixture.list(70001, function(i)
        return i == 40 and INFINITY or i == 50000 and -INFINITY or -0.0
      end)
      local expected = fixture.list(#values, function(i)
        return i < 40 and -0.0 or i < 50000 and INFINITY or NAN
      end)
      fixture.assert_holds(expected, algorithms.scan(ctx:buffer(type, values)))
    end
  )

  it("sums into a wider buffer, and leaves the input", function()
    local ctx <close> = fixture.context()
    local values = fixture.list(70001, function()
      return -2 ^ 31
    end)
    local buffer, into = ctx:buffer("int", values, { access = "read" }), ctx:buffer("long", #values)
    assert.are.equal(into, algorithms.scan(buffer, { into = into }))
    fixture.assert_holds(
      fixture.list(#values, function(i)
        return -i << 31
      end),
      into
    )
    fixture.assert_holds(values, buffer)
  end)

  it("is right when its threads keep losing their cores", function()
    local script = [[
      local algorithms, ctx = require "clengine.algorithms", require("clengine").context()
      local ones = ctx:buffer("uint", 1 << 23)
      for _ = 1, 10 do
        ones:fill(1)
        local sums <close> = algorithms.scan(ones):map()
        for i = 1, #sums, 4001 do assert(sums[i] == i) end
      end]]
    local result = support.clengine({ "-e", script }, { env = { POCL_MAX_PTHREAD_COUNT = 64 } })
    assert.are.equal(0, result.status, result.errors)
  end)

  it("gives running maxima", function()
    local ctx <close> = fixture.context()
    local values = { -0.0, -1, 0.0, 3, 2, NAN, 4 }
    fixture.assert_holds(
      { -0.0, -0.0, 0.0, 3, 3, NAN, NAN },
      algorithms.scan(ctx:buffer("half", values), { operator = "max" })
    )
    fixture.assert_holds(
      { -INFINITY, -0.0, -0.0, 0.0, 3, 3, NAN },
      algorithms.scan(ctx:buffer("half", values), { operator = "max", exclusive = true })
    )
  end)

  it("names what is wrong", function()
    local ctx <close> = fixture.context()
    local other <close> = fixture.context()
    local buffer = ctx:buffer("float", { 1, 2, 3 })
    for expected, options in pairs {
      ["unequal lengths: 3 for the buffer and 4 for into"] = { into = ctx:buffer("float", 4) },
      ["different contexts"] = { into = other:buffer("float", 3) },
      ["a buffer of int cannot hold the results for one of float"] = { into = ctx:buffer("int", 3) },
      ["exclusive: expected true or false, got 0"] = { exclusive = 0 },
      ["'exclusive'"] = { exclusiv = true },
    } do
      support.assert_raises(function()
        algorithms.scan(buffer, options)
      end, "algorithms.scan", expected)
    end
    fixture.assert_holds({ 1, 2, 3 }, buffer)
  end)
end)
